"""The package's structure."""

import ast
import graphlib
import re

from support.windows import ROOT, python

PACKAGE = ROOT / "texbridge"
LAYERS = {
    "errors": 0,
    "checks": 1,
    "files": 1,
    "stored": 1.5,
    "geometry": 2,
    "gl": 2,
    "tensor": 3,
    "io": 4,
    "color": 5,
    "video": 5,
    "engine": 6,
    "convert": 7,
    "models": 8,
    "draw": 8,
    "grading": 8,
    "viewer": 9,
    "the package": 9,  # `texbridge check` calls it as a user would.
    "cli": 10,
}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [(prefix + alias.name).split(".") for alias in node.names]
            yield from ([*name, "the package"][1] for name in names if name[0] == "texbridge")


def test_imports_point_one_way():
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        if not part.startswith("__"):
            for used in set(imported_parts(path)) - {part}:
                assert LAYERS.get(used, 99) < LAYERS[part], f"{path} imports {used}"


def test_no_modules_import_each_other_in_a_circle():
    modules = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): path
        for path in PACKAGE.rglob("*.py")
    }

    def imported(path):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield from (node.module, *(f"{node.module}.{each.name}" for each in node.names))
            elif isinstance(node, ast.Import):
                yield from (each.name for each in node.names)

    graph = {name: set(imported(path)) & modules.keys() for name, path in modules.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(modules)


def test_importing_loads_nothing_heavy():
    loaded = python("-c", "import sys, texbridge; print(*sys.modules)").stdout.split()
    heavy = {"PIL", "asyncio", "click", "cmap", "cuda", "glfw", "imagecodecs", "ml_dtypes", "torch"}
    assert heavy.isdisjoint(loaded)


def test_every_shader_file_is_used():
    sources = [path for path in PACKAGE.rglob("*.*") if path.suffix not in (".pyc", ".typed")]
    named = set(
        re.findall(r'"([\w/]+\.\w+)"', "".join(path.read_text("utf-8") for path in sources))
    )
    folder = PACKAGE / "glsl"
    assert {path.relative_to(folder).as_posix() for path in folder.rglob("*.*")} - named == set()
