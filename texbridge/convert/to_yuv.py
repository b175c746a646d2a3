"""Tensors to YUV frames, for an encoder."""

from typing import Any, Unpack

from texbridge import checks
from texbridge.convert.keywords import PictureKeywords
from texbridge.convert.opening import device_for
from texbridge.convert.to_picture.call import Call, run
from texbridge.convert.to_picture.outputs import prepare_new
from texbridge.engine.plan import yuv as yuv_plan
from texbridge.engine.sinks.buffer import BufferSink
from texbridge.engine.sinks.yuv import YuvSink
from texbridge.engine.sources.video import VideoReader
from texbridge.errors import BadValueError, named_in_errors
from texbridge.gl import barriers
from texbridge.gl.buffer import round_up
from texbridge.gl.device import Device
from texbridge.tensor.tensor import Tensor
from texbridge.video.formats import FORMATS
from texbridge.video.frame import FrameLayout
from texbridge.video.tags import inherit
from texbridge.video.yuv import Yuv, check_encoding

# What the options mean is what they mean for a new texture of this format.
_PICTURE = "rgb16"


@named_in_errors
def to_yuv(
    tensor: Any,
    format: str = "nv12",
    *,
    matrix: str | None = None,
    range: str | None = None,
    **options: Unpack[PictureKeywords],
) -> Yuv:
    """Turn a tensor, or any other source, into a YUV frame on the GPU.

        frame = tb.to_yuv(y, "yuv420p", matrix="bt709", mean=0.5, std=0.5).to_av()

    `format`, `matrix` and `range` are those of `Yuv`, and the other options those of
    `to_render_texture`. A video frame passes its tags on. It does not wait for the GPU.
    """
    dither = checks.flag("dither", options.pop("dither", False))
    device = device_for(tensor)
    with device.guard:
        call = prepare_new(device, tensor, "frame", _PICTURE, options)
        frame = call.source.frame if isinstance(call.source, VideoReader) else None
        tags = inherit(frame, format, matrix, range, options)
        format, matrix, range = check_encoding(format, tags["matrix"], tags["range"])
        stored = FORMATS[format]
        if len(stored.components) == 4:
            raise BadValueError(
                f"format is {format!r}; expected one without alpha, such as 'yuv420p'."
            )
        width, height = size = call.conversion.canvas.size
        padded = stored.plane_shapes((round_up(width, yuv_plan.BLOCK_WIDTH), height))
        strides = tuple(length for _, length in padded)
        layout = FrameLayout(stored, size, strides, matrix, range == "full")
        if not yuv_plan.takes(call.plan.spec, bool(options.get("flip"))):
            call = _finished_picture(device, call)
        plan = yuv_plan.plan(call.plan.spec, layout, dither)
        samples = Tensor.empty((layout.plane_offsets()[-1] // stored.dtype.itemsize,), stored.dtype)
        with samples._writing_on(device, True) as buffer:
            device.barrier(barriers.CONVERSION_USES)
            run(device, call._replace(plan=plan, schedule=plan.fixed), YuvSink(buffer))  # type: ignore[arg-type]
            device.barrier(barriers.BUFFER_USES)
    return Yuv(samples, size, format, stride=strides, **tags)


def _finished_picture(device: Device, call: Call) -> Call:
    """Run a conversion into 16-bit RGB, and return a plain conversion that reads the result."""
    store = call.plan.spec.store
    shape = 1, store.size[1], store.row_length, store.all_channels
    picture = Tensor.empty(shape, store.element.dtype, layout="NHWC")
    with picture._writing_on(device, True) as buffer:
        device.barrier(barriers.CONVERSION_USES)
        run(device, call, BufferSink(store, buffer))
    return prepare_new(device, picture, "frame", _PICTURE, {"channels": 3})
