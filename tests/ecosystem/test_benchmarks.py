"""The benchmark runs, and its peers agree with texbridge. No time is asserted."""

import json
import sys

import pytest

from support.windows import ROOT, python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark needs Linux")


def benchmark(*arguments, status=0):
    return python("-m", "benchmarks", "--seconds", 0, *arguments, cwd=ROOT, status=status)


def stored_rows(report):
    rows = json.loads(report.with_suffix(".json").read_text("utf-8"))[1:]
    return {(row["section"], row["case"], row["size"]): row for row in rows}


def test_every_case_agrees_with_its_peers():
    assert "[peers] tiles out and back, 258x195" in benchmark("--sizes", "258x195").stdout


def test_a_run_replaces_only_its_own_rows(tmp_path):
    report = tmp_path / "results.md"
    benchmark("--report", report, "--only", "^colormap|^upload", "--sizes", 64)
    before = stored_rows(report)
    benchmark("--report", report, "--only", "^upload", "--sizes", 64)
    benchmark("--report", report, "--only", "opacity|to CLIP", "--sizes", 64, "--against", "HEAD")
    after = stored_rows(report)
    assert after["peers", "colormap", "64"] == before["peers", "colormap", "64"]
    assert after["peers", "upload", "64"] != before["peers", "upload", "64"]
    assert {key[0] for key, row in after.items() if "old" in row} == {"calls", "first", "rows"}
    text = report.read_text("utf-8")
    assert all(part in text for part in ("### Colormap", "a changing opacity", "geometric mean"))


def test_figures_of_two_machines_are_not_mixed(tmp_path):
    (tmp_path / "results.json").write_text('[{"renderer": "another GPU", "cpu": "another CPU"}]')
    done = benchmark("--report", tmp_path / "results.md", status=1)
    assert "holds figures from another GPU" in done.stderr


def test_the_gpu_report_holds_tests_and_timings(tmp_path):
    report, tests = tmp_path / "report.md", "tests/convert/test_tunings.py"
    python("-m", "benchmarks.gpu_report", report, "--size", 64, "--tests", tests, cwd=ROOT)
    text = report.read_text("utf-8")
    assert "2 passed" in text
    assert "| texture to YOLO | reading the texture once |" in text
