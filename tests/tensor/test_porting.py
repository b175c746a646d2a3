"""Runs each spelling in docs/porting.md, and checks the result that the page gives for it."""

import ast
import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "porting.md").read_text(encoding="utf-8")
SETUP = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
CELLS = [line.split("|")[2].strip() for line in PAGE.splitlines() if line.startswith("|")]


@pytest.mark.parametrize("cell", [cell for cell in CELLS if cell not in ("texbridge", "---")])
def test_spelling(cell):
    code, expected = re.fullmatch(r"`([^`]+)`(?: → `([^`]+)`)?", cell).groups()
    names = {}
    exec(SETUP, names)
    if expected is None:
        exec(code, names)
    else:
        statements, _, expression = code.rpartition("; ")
        exec(statements, names)
        assert eval(expression, names) == ast.literal_eval(expected)
