"""The set-up scripts, in a copy of the project and with fakes for the commands that install."""

import os
import shutil
import subprocess
import sys

import pytest

from support.windows import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the scripts are for Linux")

FAKES = {
    "id": "echo 0",
    "apt-get": 'echo apt-get "$@" >>"$LOG"',
    # One package is present, one is provided by another, and one was removed.
    "dpkg-query": "echo installed libegl1; echo 'installed libgl1t64 libgl1 (= 1), other';"
    "echo config-files libgl1-mesa-dri",
    "python": 'echo python "$@" >>"$LOG"',
    "pip": "true",
    "pytest": 'echo pytest "$@" "$HF_HUB_OFFLINE" >>"$LOG"',
    "texbridge": 'echo texbridge "$@" >>"$LOG"',
}


def write_program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "a clone"
    shutil.copytree(ROOT / "scripts", root / "scripts")
    (root / "pyproject.toml").write_text("first")
    (root / "constraints.txt").write_text("numpy==2")
    for name, body in FAKES.items():
        write_program(root / ".venv/bin" / name, body)
    return root


def run(project, script, *arguments, **env):
    """Return the finished process, and the commands that the fakes received."""
    log = project / "log"
    log.write_text("")
    path = f"{project}/.venv/bin:{os.defpath}"
    done = subprocess.run(
        [project / "scripts" / script, *arguments],
        env={"PATH": path, "LOG": log, **env},
        capture_output=True,
        text=True,
    )
    return done, log.read_text().splitlines()


def test_the_demo_installs_only_what_is_missing(project):
    done, (pip, update, install, demo) = run(project, "demo")
    assert done.returncode == 0
    assert pip.endswith(f"--constraint /dev/null --editable {project}[samples]")
    assert update.startswith("apt-get update")
    assert [word for word in install.split() if word.startswith("lib")] == ["libgl1-mesa-dri"]
    assert demo == "texbridge demo --sample coffee"


def test_pip_runs_again_only_once_the_dependencies_change(project):
    run(project, "demo")
    commands = run(project, "demo", "mine.jpg")[1]
    assert "pip" not in commands[0]
    assert commands[-1] == "texbridge demo mine.jpg"
    (project / "pyproject.toml").write_text("second")
    assert "pip install" in run(project, "demo")[1][0]


def test_an_old_python_is_refused_before_anything_is_installed(project):
    (project / ".venv/bin/pip").unlink()
    write_program(project / "old", '[ "$1" = --version ] && echo Python 3.10.12')
    done, commands = run(project, "demo", PYTHON=project / "old")
    assert (done.returncode, commands) == (1, [])
    assert "needs Python 3.11 or newer" in done.stderr
    assert "Python 3.10.12" in done.stderr
    assert "PYTHON=" in done.stderr


def test_the_core_tests_get_pinned_packages_and_no_model(project):
    pip, *_, tests = commands = run(project, "test", "-x")[1]
    assert pip.endswith(f"--constraint {project}/constraints.txt --editable {project}[test]")
    assert tests.endswith(" -x ") and not any("models" in each for each in commands)
    (project / "constraints.txt").write_text("numpy==3")
    assert "pip install" in run(project, "test")[1][0]


def test_all_tests_run_offline_on_pinned_models(project):
    pip, *_, models, tests = run(project, "test", "--all")[1]
    assert pip.endswith("[dev]") and models.endswith("pinned_models.py")
    assert tests.endswith(" --all 1")
