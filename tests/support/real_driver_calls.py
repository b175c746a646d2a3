"""Real calls, under scripts/with-driver. Nothing executes there, but GL's errors are real."""

import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import texbridge as tb
from support.debug_output import DebugOutput
from texbridge.cli.check.cases import CHECKS, Unavailable
from texbridge.cli.check.timings import timings
from texbridge.cli.main import cli
from texbridge.gl.context import current_device


def demo():
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "demo.png")
        cli(["demo", "--sample", "coffee", "-o", str(output)], standalone_mode=False)
        yield output.stat()


def main():
    renderer = tb.context().info["GL_RENDERER"]
    assert not current_device().tuning.software, f"the context is on {renderer}"
    output = DebugOutput()
    for title, steps in {**CHECKS, "timings": timings, "demo": demo}.items():
        # Under AMD's stand-in, a fence that is only polled never signals.
        with suppress(Unavailable, TimeoutError):
            list(steps())
        assert not output.errors, f"{title}: {output.errors}"

    done = subprocess.run([sys.executable, "-m", "texbridge", "check"], capture_output=True)
    report = done.stdout.decode()
    assert done.returncode == 1 and "checks failed" in report and " ok " not in report, done
    print(f"No GL error on {renderer}, and `texbridge check` sees that nothing executes.")


if __name__ == "__main__":
    main()
