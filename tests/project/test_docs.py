"""The README and the manual against the product."""

import os
import re
import sys
from pathlib import Path

import pytest

import texbridge as tb
from support.windows import ROOT, python
from support.windows import display as display
from texbridge.convert.keywords import PictureKeywords

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# test_install.py and test_benchmarks.py cover these commands, and scripts/test is what runs this.
SETS_UP = re.compile(r"pip install|scripts/|-m benchmarks")


def programs():
    """Yield the code blocks that run as one program: a page's, or a recipe's."""
    for page in PAGES:
        text = page.read_text("utf-8")
        for part in text.split("\n## ") if page.name == "recipes.md" else [text]:
            name = page.name if part == text else part.splitlines()[0]
            if blocks := BLOCK.findall(part):
                yield pytest.param(blocks, id=name)


def as_python(language, code):
    assert language in ("python", "sh", "text"), "name each block's language"
    if language == "python":
        return code
    if language == "text" or SETS_UP.search(code):
        return ""
    return f"__import__('subprocess').run(['bash', '-euc', {code!r}], check=True)\n"


@pytest.mark.ecosystem
@pytest.mark.parametrize("blocks", list(programs()))
def test_every_code_block_runs(blocks, display, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(as_python(*block) for block in blocks), "utf-8")
    (tmp_path / "demos").symlink_to(ROOT / "demos")
    path = os.pathsep.join([str(Path(sys.executable).parent), display["PATH"]])
    python("page.py", env=display | {"PATH": path}, cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_named_scripts_and_tests_exist(page):
    named = re.findall(r"\b(?:benchmarks|demos|scripts|tests)/[\w./-]*\w", page.read_text("utf-8"))
    assert [path for path in named if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_reference_is_complete():
    listed = set(re.findall(r"`(\w+)", (ROOT / "docs" / "api.md").read_text("utf-8")))
    members = {name for name in dir(tb.Tensor) if not name.startswith("_")}
    assert (set(tb.__all__) | members) - listed == set()
    pages = "".join(
        (ROOT / "docs" / name).read_text("utf-8") for name in ("inputs.md", "models.md")
    )
    options = set(re.findall(r"`(\w+)`", pages))
    assert vars(tb.Transform()).keys() - options == set()
    options = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "outputs.md").read_text("utf-8")))
    assert PictureKeywords.__annotations__.keys() - options == set()
