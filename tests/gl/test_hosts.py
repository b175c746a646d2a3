"""Inside other people's windows. Each case is a program of its own, in tests/support/."""

import sys

import pytest

from support.windows import ROOT, python
from support.windows import display as display

PYGAME, PYGLET, QT, MODERNGL_WINDOW = (
    pytest.param(name, marks=pytest.mark.ecosystem)
    for name in ("pygame", "pyglet", "qt", "moderngl_window")
)
TOOLKITS = ["glfw", PYGAME, PYGLET, QT]
# These make glfw, SDL and Qt use EGL on X11. pyglet has only GLX there.
EGL = {"HOST_API": "egl", "SDL_VIDEO_X11_FORCE_EGL": "1", "QT_XCB_GL_INTEGRATION": "xcb_egl"}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it is about EGL and X11")


def passes(environment, *arguments, program="context_programs.py"):
    done = python(ROOT / "tests" / "support" / program, *arguments, env=environment)
    assert "Traceback" not in done.stderr, done.stderr  # Qt and threads print errors, and go on.
    return done.stdout.endswith("passed\n")


@pytest.mark.parametrize("host", [*TOOLKITS, MODERNGL_WINDOW])
def test_a_host_is_undisturbed_through_resizing_closing_and_reopening(display, host):
    assert passes(display, f"in_{host}", program="hosts.py")


@pytest.mark.parametrize("work", ["tensors", "moderngl_objects"])
@pytest.mark.parametrize("host", TOOLKITS)
def test_a_window_opens_after_headless_work(display, host, work):
    assert passes(display, f"window_after_{work}", host)


@linux_only
@pytest.mark.parametrize("host", ["glfw", PYGAME, QT])
def test_an_egl_window_opens_after_headless_work(display, host):
    assert passes(display | EGL, "window_after_moderngl_objects", host)


@linux_only
@pytest.mark.parametrize("host", ["glfw", PYGLET])
def test_a_window_opens_on_a_driver_whose_context_cannot_be_hidden(display, host):
    assert passes(display, "window_after_tensors", host, "another")


@linux_only
@pytest.mark.parametrize("first", ["context", "bind", "load_texture", "to_render_texture"])
@pytest.mark.sweep
def test_moderngl_calls_work_on_such_a_driver(display, first):
    assert passes(display, "moderngl_objects_on_another_driver", first)


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_window_keeps_its_context_when_the_headless_one_is_released(display, when):
    assert passes(display, "releasing_headless", when)


@pytest.mark.parametrize("toolkit", ["glfw", PYGLET])
def test_sharing_windows_accept_each_others_objects_and_leak_none(display, toolkit):
    assert passes(display, "sharing_windows", toolkit)


@pytest.mark.ecosystem
@pytest.mark.parametrize("kind", ["widget", "multisampled", "window"])
def test_the_screen_is_what_qt_shows(display, kind):
    assert passes(display, "the_screen_in_qt", kind)


@pytest.mark.parametrize("place", ["headless", "window", "sharing"])
@pytest.mark.sweep
def test_an_interrupt_in_the_first_call(display, place):
    assert passes(display, "an_interrupt_in_the_first_call", place)


@linux_only
@pytest.mark.parametrize("environment", [{}, EGL], ids=["glx", "egl"])
def test_gles_is_named(display, environment):
    assert passes(display | environment, "gles")


@pytest.mark.parametrize(
    "case",
    [
        "headless_objects_in_a_window",
        "a_thread_with_its_own_window",
        "no_window",
        "unrelated_windows",
        "a_new_window_at_an_old_address",
        "sharing_windows_with_the_hosts_wrappers",
        pytest.param("sharing_windows_one_after_another", marks=pytest.mark.ecosystem),
        "sharing_windows_on_two_threads",
        "the_screen_beside_an_offscreen_pass",
        "a_first_call_with_a_multisampled_texture_bound",
        "show_inside_glfw",
    ],
)
def test_contexts_take_turns(display, case):
    assert passes(display, case)
