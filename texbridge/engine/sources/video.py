"""Video frames: a `Yuv`, or PyAV's."""

import math
from typing import Any, NamedTuple

import numpy as np

from texbridge.engine import units
from texbridge.engine.elements import Element
from texbridge.engine.pixels import Pixels
from texbridge.engine.plan.passes import SourcePart
from texbridge.engine.sources.base import Reader, check_sides
from texbridge.engine.spec import Hardware
from texbridge.gl.buffer import TEXEL_BYTES, check_size
from texbridge.gl.device import Device
from texbridge.gl.scratch import scratch_buffer
from texbridge.video import gather, matrices
from texbridge.video.frame import Frame, FrameLayout


class VideoKind(NamedTuple):
    layout: FrameLayout

    def pixels(self, hardware: Hardware) -> Pixels:
        return _describe(self.layout)


class VideoReader(Reader):
    def __init__(self, device: Device, frame: Frame) -> None:
        self.device, self.frame = device, frame  # The frame keeps its tensors out of the pool.
        self.kind = VideoKind(frame.layout)
        self._parts = gather.locate_parts(device, frame)
        own = gather.own_buffer(self._parts)
        self.buffer_name = own.name if own else 0

    def bind(self, part: SourcePart) -> None:
        buffer = gather.own_buffer(self._parts)
        if buffer is None:
            offsets = self.frame.layout.plane_offsets()
            buffer = scratch_buffer(self.device, "source", offsets[-1])
            gather.gather(self.device, self._parts, offsets, buffer)
        buffer.bind_texels(units.SOURCE)


def _describe(layout: FrameLayout) -> Pixels:
    """Return the frame as glsl/lib/source_video.glsl reads it."""
    format, offsets, orientation = layout.format, layout.plane_offsets(), layout.orientation
    check_sides("The frame", layout.size)
    check_size(offsets[-1], "The frame")
    element, itemsize = Element.of_tensor(format.dtype), format.dtype.itemsize
    # The shader reads a sample as a fraction of its type's largest value.
    to_code = (element.one or 1) / 2**format.low_padding
    to_rgb = np.linalg.inv(matrices.from_rgb(format, layout.matrix, layout.full_range))
    to_rgb[:, :3] *= to_code
    top_rows = [
        start if stride > 0 else end + stride
        for start, end, stride in zip(offsets[:-1], offsets[1:], layout.strides, strict=True)
    ]

    def in_samples(nbytes: Any) -> tuple[int, ...]:
        return (*(each // itemsize % 2**32 for each in nbytes), 0, 0, 0)[:4]

    defines = (
        ("SOURCE_GLSL", "lib/source_video.glsl"),
        *format.defines("FRAME"),
        ("ROW_ALIGNMENT", math.gcd(TEXEL_BYTES, *top_rows, *layout.strides)),
        ("INTERLACED", layout.is_interlaced and format.chroma_shift[1] > 0),
        *((name.upper(), value) for name, value in orientation._asdict().items()),
    )
    uniforms = (
        ("planeFirst", in_samples(top_rows)),
        ("planeRowStride", in_samples(layout.strides)),
        ("samplesToRgb", matrices.as_mat4x3(to_rgb)),
        ("alphaScale", to_code / (2**format.bits - 1)),
        ("lastTexel", (offsets[-1] - 1) // TEXEL_BYTES),
    )
    channels = len(format.components)
    alpha = "straight" if channels == 4 else None
    return Pixels(
        "video",
        layout.shown_size,
        1,
        channels,
        element,
        alpha=alpha,
        defines=defines,
        uniforms=uniforms,
    )
