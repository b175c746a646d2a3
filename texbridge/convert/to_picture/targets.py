"""What a conversion to a picture writes, as its Spec needs to know it."""

from typing import NamedTuple

from texbridge.engine.software.padded_rows import ROW_PIXELS
from texbridge.engine.sources.gl import Viewport
from texbridge.engine.spec import Hardware
from texbridge.geometry.arithmetic import Size
from texbridge.gl.buffer import round_up
from texbridge.gl.formats import Format

_GIVEN_ROLES = ("texture", "surface", "screen")


class Target(NamedTuple):
    """A target as the call names it.

    `role` is "texture", "surface" or "screen" for one that exists. One that is made is a "new
    texture", an "image" for Pillow, an "array", a "frame" on its way to YUV, or the "mask" of
    another conversion. Its size and its format follow from the source where they are None.
    """

    role: str
    size: Size | None = None
    format: Format | None = None
    viewport: Viewport | None = None
    accepts_stores: bool = False  # Whether a shader may store to it.
    is_clipped_later: bool = False  # Whether it is a mask whose picture has the same edges.

    @property
    def is_new(self) -> bool:
        """Whether it has no pixels to keep or to blend over."""
        return self.role not in _GIVEN_ROLES

    @property
    def viewport_size(self) -> Size | None:
        return self.viewport[2:] if self.viewport else self.size


class Canvas(NamedTuple):
    """The part of a target that is drawn on."""

    kind: str  # As in Store.
    size: Size
    format: Format
    viewport_size: Size
    corner: Size  # The texel at which it starts.
    cut: Size  # The columns and rows that the viewport loses at its left and its top.
    row_length: int


def canvas_of(
    target: Target, size: Size, format: Format, origin: str, is_source: bool, hardware: Hardware
) -> Canvas | None:
    """Return None for a minimised window, or a viewport that misses the target."""
    x, y, width, height = target.viewport or (0, 0, *size)
    left, low = max(x, 0), max(y, 0)
    right, high = min(x + width, size[0]), min(y + height, size[1])
    if right <= left or high <= low:
        return None
    kind, row = "buffer", right - left
    if target.role in (*_GIVEN_ROLES, "new texture"):
        accepts = bool(format.image_layout) if target.is_new else target.accepts_stores
        is_small = size[0] * size[1] < hardware.tuning.least_uploaded_pixels
        kind = "image" if accepts and is_small and not is_source else "upload"
        row = round_up(row if hardware.downloads_boxes else size[0], ROW_PIXELS)
    cut = left - x, y + height - high if origin == "bottom" else low - y
    drawn = right - left, high - low
    return Canvas(kind, drawn, format, (width, height), (left, low), cut, round_up(row, 4))
