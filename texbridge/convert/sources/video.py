"""Video frames."""

import numpy as np

from texbridge.convert.plan import units
from texbridge.convert.plan.elements import Element
from texbridge.convert.plan.passes import SourcePart
from texbridge.convert.plan.spec import Pixels
from texbridge.convert.sources.base import Source, check_sides
from texbridge.convert.yuv import Yuv
from texbridge.gl.buffer import TEXEL_BYTES, check_size
from texbridge.gl.device import Device
from texbridge.gl.scratch import scratch_buffer


class YuvSource(Source):
    __slots__ = ("_offsets", "_planes")

    def __init__(self, device: Device, frame: Yuv) -> None:
        check_sides("The frame", frame.size)
        offsets = np.cumsum([0] + [plane.size for plane in frame.planes]).tolist()
        check_size(offsets[-1], "The frame")
        u, v = min(1, len(frame.planes) - 1), len(frame.planes) - 1
        self.device, self._planes, self._offsets = device, frame.planes, offsets
        self.pixels = Pixels(
            "yuv",
            frame.size,
            1,
            3,
            Element.of_tensor(np.dtype(np.uint8)),
            defines=(("SOURCE_GLSL", "lib/source_yuv.glsl"), ("YUV_FORMAT", frame.format.upper())),
            uniforms=(
                ("sourceRowStride", frame.strides[0]),
                ("chromaFirst", (offsets[u], offsets[v])),
                ("chromaRowStride", (frame.strides[u], frame.strides[v])),
                ("yuvToRgb", frame.to_rgb_columns()),
                ("lastTexel", (offsets[-1] - 1) // TEXEL_BYTES),
            ),
        )

    def bind(self, part: SourcePart) -> None:
        buffer = scratch_buffer(self.device, "source", self._offsets[-1])
        for plane, offset in zip(self._planes, self._offsets, strict=False):
            buffer.write(np.ascontiguousarray(plane), offset)
        buffer.bind_texels(units.SOURCE)
