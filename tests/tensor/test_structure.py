"""How the tensor's modules depend on each other."""

import ast
import graphlib
from pathlib import Path

import texbridge.tensor

FOLDER = Path(texbridge.tensor.__file__).parent


def test_no_imports_form_a_circle():
    graph = {}
    for path in FOLDER.rglob("*.py"):
        module = ".".join(path.relative_to(FOLDER.parents[1]).with_suffix("").parts)
        nodes = ast.walk(ast.parse(path.read_text("utf-8")))
        graph[module] = {
            name
            for node in nodes
            if isinstance(node, ast.ImportFrom)
            for name in (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
        }
    order = list(graphlib.TopologicalSorter(graph).static_order())  # A circle raises here.
    assert order.index("texbridge.tensor.storage") < order.index("texbridge.tensor.tensor")
