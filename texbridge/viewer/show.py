"""`tb.show`: the viewer, in a process of its own.

glfw's hints cannot be read back, its events are shared by all windows, and it wants the main
thread. So only another process leaves a host, and its choice of toolkit, untouched.
"""

import os
import pickle
import subprocess
import sys
from typing import Any

from texbridge import checks
from texbridge.errors import (
    BadTypeError,
    BadValueError,
    DriverError,
    TexbridgeError,
    named_in_errors,
)
from texbridge.viewer.sources import captured


@named_in_errors
def show(
    tensor: Any, *, title: str = "texbridge", frames: int | None = None, **options: Any
) -> None:
    """Open a viewer on a tensor or any other source, and wait until it is closed.

        tb.show(y, mean=0.5, std=0.5)

    It shows the values as of the call, and closes by itself after `frames` if that is given. The
    other options are those of `to_image`. Any thread may call it, inside any host.
    """
    if not isinstance(title, str):
        raise BadTypeError(f"title is {title!r}; expected a str.")
    if frames is not None and checks.whole("frames", frames) < 1:
        raise BadValueError(f"frames is {frames}; expected 1 or more, or None.")
    _run_viewer((*captured(tensor, options), title, frames))


def _run_viewer(request: tuple[Any, ...]) -> None:
    message = pickle.dumps(request, pickle.HIGHEST_PROTOCOL)
    # The child must find the same packages as we did, and none from the current folder.
    path = os.pathsep.join(entry for entry in sys.path if entry)
    child = subprocess.run(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        input=message,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": path},
        check=False,
    )
    if child.returncode:
        raise DriverError(
            f"The viewer ended with status {child.returncode}; its message is on stderr. Run "
            "`texbridge info` to check the driver."
        )
    if child.stdout:
        raise pickle.loads(child.stdout)


def serve() -> None:
    """Be the viewer's process: the request comes on stdin, and a refusal leaves on stdout."""
    reply = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a driver prints must not end up in the reply.
    from texbridge.viewer.viewer import view

    source, options, title, frames = pickle.load(sys.stdin.buffer)
    with reply:
        try:
            view(source, options, title, frames=frames)
        except TexbridgeError as error:
            pickle.dump(error, reply)
        except KeyboardInterrupt:
            pass  # The calling process gets the same interrupt.
