"""The figures behind a report, kept beside it as JSON so that a later run can replace some rows."""

import json
import os
import platform
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import texbridge as tb
from benchmarks import catalogue, report

_MODULES = ("moderngl", "numpy", "PIL", "cv2", "torch", "kornia", "PyOpenColorIO", "av")


class Machine:
    """Describes the machine. It opens a GL context, so make it in a worker's process."""

    def facts(self):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        models = (line.split(": ")[1] for line in lines if line.startswith("model name"))
        present = filter(find_spec, _MODULES)
        versions = ", ".join(f"{name} {import_module(name).__version__}" for name in present)
        return {
            "renderer": tb.context().info["GL_RENDERER"],
            "cpu": f"{next(models, platform.machine())}, {os.cpu_count()} cores",
            "packages": f"Python {platform.python_version()}, {versions}",
        }


def _key(row):
    return row["section"], row["case"], row["size"]


def _rounded(text):
    return float(f"{float(text):.4g}")


class Records:
    """The rows of one report, all from one machine and beside one release."""

    def __init__(self, path, machine, revision=None):
        self._path, self._data, self._machine = path, path.with_suffix(".json"), machine
        stored = json.loads(self._data.read_text("utf-8")) if self._data.exists() else [machine]
        if any(stored[0][part] != machine[part] for part in ("renderer", "cpu")):
            raise SystemExit(
                f"{self._data} holds figures from {stored[0]['renderer']} on {stored[0]['cpu']}. "
                "Name another file after --report, or delete that one."
            )
        self._rows = {
            _key(row): row
            for row in stored[1:]
            if revision is None or row.get("revision", revision) == revision
        }

    @property
    def rows(self):
        """The rows in the catalogue's order, without those of cases that it no longer has."""
        names = [*catalogue.CALLS, *catalogue.cases()]

        def order(row):
            return row["section"], names.index(row["case"]), catalogue.dimensions(row["size"]) or ()

        return sorted((row for row in self._rows.values() if row["case"] in names), key=order)

    def update(self, row):
        """Add or replace a row and save both files, so that an interrupted run loses nothing."""
        self._rows[_key(row)] = json.loads(json.dumps(row), parse_float=_rounded)
        rows = self.rows
        lines = (json.dumps(item, ensure_ascii=False) for item in [self._machine, *rows])
        self._data.write_text("[\n" + ",\n".join(lines) + "\n]\n", "utf-8")
        self._path.write_text(report.markdown(rows, self._machine), "utf-8")
