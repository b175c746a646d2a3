"""Real windows on a virtual display: opening them, pressing keys and looking at them."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageGrab

ROOT = Path(__file__).parents[2]
PATIENCE = 90  # seconds before a wait counts as a hang
BAR = 52  # the status bar's height


@pytest.fixture(scope="session")
def display():
    """The environment for processes that open windows, with DISPLAY naming a private Xvfb."""
    if sys.platform == "win32":  # Windows has no other display than the desktop.
        yield without_display()
        return
    if not shutil.which("Xvfb"):
        pytest.fail("Xvfb is missing. On Debian or Ubuntu, run `apt-get install xvfb xdotool`.")
    command = "Xvfb -displayfd 1 -screen 0 1280x900x24 -nolisten tcp -noreset"
    with subprocess.Popen(
        command.split(), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            number = server.stdout.readline().strip()
            assert number, "Xvfb did not start"
            x11 = {"DISPLAY": f":{number}", "XDG_SESSION_TYPE": "x11", "QT_QPA_PLATFORM": "xcb"}
            yield without_display() | x11
        finally:
            server.terminate()


def without_display():
    """Return the environment for a program with no display, which can import `support`."""
    kept = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY")}
    folders = filter(None, [str(ROOT / "tests"), kept.get("PYTHONPATH")])
    return kept | {"PYTHONPATH": os.pathsep.join(folders)}


def python(*arguments, env=None, cwd=None, status=0):
    """Run Python to its end, check its exit status, and return the finished process."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=env or without_display(),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=5 * PATIENCE,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


class OnScreen:
    """A running program's window, driven from outside as a person would."""

    def __init__(self, env, process, title):
        self._env, self._process = env, process
        search = ("search", "--onlyvisible", "--name", f"^{title} [|]")
        self._id = self.until(lambda: self._xdotool(*search), f"a window named {title}")
        self._xdotool("windowmove", self._id, 0, 0, "windowfocus", "--sync", self._id)

    def _xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        done = subprocess.run(command, env=self._env, capture_output=True, timeout=PATIENCE)
        return done.stdout.decode().strip()

    def until(self, condition, what):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert self._process.poll() is None, f"the program ended before {what}"
            assert time.monotonic() < deadline, f"never saw {what}"
            time.sleep(0.03)
        return result

    @property
    def title(self):
        return self._xdotool("getwindowname", self._id)

    def expect(self, text):
        """Wait for the status, which the title repeats once the frame is on screen."""
        self.until(lambda: text in self.title, f"{text!r} in the title")

    def press(self, *keys, expect=None):
        self._xdotool("key", *keys)
        if expect:
            self.expect(expect)

    def mouse(self, x, y, *then):
        self._xdotool("mousemove", x, y, *then)

    def resize(self, width, height):
        """Resize the part above the status bar."""
        self._xdotool("windowsize", "--sync", self._id, width, height + BAR)

    def grab(self):
        """Return what the X server shows of the window."""
        lines = self._xdotool("getwindowgeometry", "--shell", self._id).split()
        facts = dict(line.split("=") for line in lines)
        box = 0, 0, int(facts["WIDTH"]), int(facts["HEIGHT"])
        return np.asarray(ImageGrab.grab(box, xdisplay=self._env["DISPLAY"]))

    def expect_picture(self, expected, tolerance=0, left=0, top=0):
        """Wait until these pixels are on screen."""

        def matches():
            seen = self.grab()[top : top + expected.shape[0], left : left + expected.shape[1]]
            difference = seen.shape == expected.shape and np.abs(seen - expected.astype(float))
            return difference is not False and difference.max() <= tolerance

        self.until(matches, "the expected picture")


@contextmanager
def on_screen(env, title, *arguments, cwd=None):
    """Start a Python program and yield its window. Q must then end it cleanly."""
    subprocess.run(["xdotool", "mousemove", "1279", "899"], env=env, check=True)
    command = [sys.executable, *map(str, arguments)]
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, env=env, cwd=cwd, stderr=log, start_new_session=True) as process,
    ):
        try:
            window = OnScreen(env, process, title)
            yield window
            window.press("q")
            assert process.wait(PATIENCE) == 0
        finally:
            if process.poll() is None:
                os.killpg(process.pid, 9)  # with the viewer that it may have started
            log.seek(0)
            print(log.read())
