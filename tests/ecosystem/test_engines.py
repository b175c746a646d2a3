"""The engines of docs/hosts.md. Each is a program of its own, in engines/."""

from pathlib import Path

import pytest

from support.windows import display as display
from support.windows import python, without_display

FOLDER = Path(__file__).with_name("engines")


def passes(environment, engine, *arguments):
    done = python(FOLDER / f"in_{engine}.py", *arguments, env=environment)
    return "passed" in done.stdout.splitlines()


@pytest.mark.parametrize("engine", ["imgui_bundle", "kivy", "panda3d", "raylib", "vispy", "vtk"])
def test_its_textures_are_read_and_written_the_right_way_up(display, tmp_path, engine):
    assert passes(display | {"KIVY_HOME": str(tmp_path), "KIVY_NO_ARGS": "1"}, engine)


def test_panda3d_with_a_thread_that_draws(display):
    assert passes(display, "panda3d", "Cull/Draw")


def test_mujoco_with_no_display():
    assert passes(without_display() | {"MUJOCO_GL": "egl"}, "mujoco")
