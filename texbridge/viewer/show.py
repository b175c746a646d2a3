"""`tb.show`: the viewer, in a process of its own.

glfw's hints cannot be read back, its events are shared by all windows, and it wants the main
thread. So only another process leaves a host, and its choice of toolkit, untouched.
"""

import os
import pickle
import subprocess
import sys
from typing import Any

import moderngl
import numpy as np

from texbridge import checks
from texbridge.color.lut import Lut
from texbridge.convert.layout import Expected, array_layout, tensor_layout
from texbridge.convert.opening import (
    is_array,
    is_picture_file,
    to_host_array,
)
from texbridge.convert.to_picture.options import check_keywords
from texbridge.convert.to_picture.outputs import to_array
from texbridge.convert.to_tensor.call import to_tensor
from texbridge.errors import (
    BadTypeError,
    BadValueError,
    DriverError,
    TexbridgeError,
    named_in_errors,
)
from texbridge.gl.buffer import check_size
from texbridge.io.pictures import load_picture
from texbridge.tensor import intake
from texbridge.tensor.tensor import Tensor


@named_in_errors
def show(
    tensor: Any, *, title: str = "texbridge", frames: int | None = None, **options: Any
) -> None:
    """Open a viewer on a tensor, a texture or a picture, and wait until it is closed.

        tb.show(y, mean=0.5, std=0.5)

    It shows the values as of the call, and closes by itself after `frames` if that is given. The
    other options are those of `to_render_texture`. Any thread may call it, inside any host.
    """
    if not isinstance(title, str):
        raise BadTypeError(f"title is {title!r}; expected a str.")
    if frames is not None and checks.whole("frames", frames) < 1:
        raise BadValueError(f"frames is {frames}; expected 1 or more, or None.")
    options = check_keywords(**options)
    options["batch"] = checks.whole("batch", options.get("batch", 0))
    if isinstance(options.get("lut"), moderngl.Texture3D):
        options["lut"] = _download_lut(options["lut"])
    array = _download(tensor, options)
    check_size(array.nbytes, "The array")
    _run_viewer((array, options, title, frames))


def _download(source: Any, options: dict[str, Any]) -> np.ndarray:
    """Return the source's values, and put into `options` what the bare array no longer says."""
    layout, mapped_size = options.get("layout"), getattr(options.get("mapping"), "size", None)
    if is_picture_file(source):
        array, options["alpha"] = load_picture(source, options.get("alpha"))
    elif isinstance(source, Tensor):
        options["layout"] = tensor_layout(source, layout, lambda: Expected(shape=mapped_size))
        return source.numpy()
    elif not is_array(source):  # It is a texture, a framebuffer or a video frame.
        array = to_tensor(source, origin=options.get("origin", "bottom")).numpy()
        options["alpha"] = options.get("alpha") or "data"  # A render target's alpha is often 0.
    else:
        array = Tensor(source).numpy() if intake.is_on_cuda(source) else to_host_array(source)
        options["layout"] = layout or array_layout(array.shape, lambda: Expected(shape=mapped_size))
        return array
    if layout not in (None, "NHWC"):
        raise BadValueError(f"layout is {layout}, but only arrays need one. Leave it out.")
    options["layout"] = "NHWC"
    return array


def _download_lut(texture: moderngl.Texture3D) -> Lut:
    """Return a 3D texture's table, by grading the colours that land on its texels."""
    axes = [np.linspace(0, 1, side, dtype=np.float32) for side in texture.size]
    colours = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    table = to_array(colours.reshape(texture.width, -1, 3), "rgb32f", lut=texture)
    return Lut(table.reshape(colours.shape), interpolation="trilinear")


def _run_viewer(request: tuple[Any, ...]) -> None:
    try:
        message = pickle.dumps(request, pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise BadTypeError(
            f"An option cannot be sent to the viewer ({error}). lut= takes a Lut, a Colormap, a "
            "Palette or a Texture3D, mapping= takes a Mapping, and mask= an array or a tensor."
        ) from None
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

    array, options, title, frames = pickle.load(sys.stdin.buffer)
    with reply:
        try:
            view(array, options, title, frames=frames)
        except TexbridgeError as error:
            pickle.dump(error, reply)
        except KeyboardInterrupt:
            pass  # The calling process gets the same interrupt.
