"""The `remap=` of both conversions: a source position for each output pixel."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from texbridge.convert.opening import open_source
from texbridge.convert.source import pixels_of
from texbridge.engine import units
from texbridge.engine.regions import SLANT, Regions, region_row
from texbridge.engine.sources.memory import ArrayReader, TensorReader
from texbridge.engine.spec import Hardware
from texbridge.errors import BadValueError
from texbridge.geometry.arithmetic import FLOATS, Box, Size
from texbridge.gl.device import Device
from texbridge.gl.kernel import Uniforms
from texbridge.tensor.tensor import Tensor


class Remap(NamedTuple):
    reader: ArrayReader | TensorReader
    size: Size
    itemsize: int

    def bind(self, corner: Size = (0, 0)) -> Uniforms:
        """Bind the positions, and return the uniforms for an output that starts at `corner`."""
        self.reader.buffer("remap").bind_texels(units.REMAP)
        return (("remapBox", (*corner, *self.size)),)


def open_remap(
    device: Device,
    positions: Any,
    origin: Any,
    hardware: Hardware,
    convert: Callable[[Any, Any], Tensor],
) -> Remap:
    """Open the positions. `convert` makes a float32 tensor of those that are stored otherwise."""
    reader = open_source(device, positions)
    pixels = pixels_of(reader.kind, reader.facts, None, hardware)
    if pixels.channels != 2 or pixels.items != 1 or pixels.levels:
        raise BadValueError(
            f"remap has {pixels.items} pictures of {pixels.channels} {pixels.element.dtype} "
            f"channels{pixels.read_as}; expected one (H, W, 2) of floats: an x and a y, in pixels."
        )
    dtype = pixels.element.dtype
    is_ready = pixels.storage == "interleaved" and dtype in (np.float32, np.float64)
    if is_ready and not reader.facts and isinstance(reader, ArrayReader | TensorReader):
        return Remap(reader, pixels.size, dtype.itemsize)
    return Remap(TensorReader(device, convert(reader, origin), "NHWC"), pixels.size, 4)


def check_filter(name: str | None) -> None:
    if name not in (None, "nearest", "bilinear", "bicubic", "lanczos"):
        raise BadValueError(
            f"remap= samples at points, so filter={name!r} cannot apply; expected 'nearest', "
            "'bilinear', 'bicubic' or 'lanczos'."
        )


def remap_regions(readable: Box, size: Size, count: int) -> Regions:
    """Return the one region of a remap, which only says what may be read."""
    whole = 0, 0, *size
    row = np.array(
        [region_row(FLOATS, (0, 0, 1, 0, 0, 1), None, (), *readable, *whole, *(0,) * 4, *whole)],
        float,
    )
    row[0, SLANT] = 1  # No part of the source is sure to stay unread.
    return Regions(row, count)
