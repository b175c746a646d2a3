"""Inside other people's windows. Each case is a program of its own, in hosts.py."""

import pytest

from support.windows import ROOT, python
from support.windows import display as display

HOSTS = ROOT / "tests" / "support" / "hosts.py"


@pytest.mark.parametrize("host", ["glfw", "moderngl_window", "pygame", "pyglet", "qt"])
def test_a_host_is_undisturbed_through_resizing_closing_and_reopening(display, host):
    done = python(HOSTS, f"in_{host}", env=display)
    assert done.stdout.endswith("passed\n")
    assert "Traceback" not in done.stderr  # Qt prints what its callbacks raise, and goes on


@pytest.mark.parametrize(
    "case",
    ["two_windows", "headless_then_window", "headless_beside_egl_window", "show_inside_glfw"],
)
def test_contexts_take_turns(display, case):
    assert python(HOSTS, case, env=display).stdout.endswith("passed\n")
