"""Regions as one array, with a row for each. The twin of glsl/lib/region.glsl."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from texbridge.engine.spec import Sample
from texbridge.geometry.arithmetic import Ops, Size
from texbridge.gl.kernel import Uniforms

Area = tuple[int, int, int, int]  # Output pixels: left, top, right and bottom.

# Where the centre of the output's first pixel lies in the source, then one step across and one
# step down. Then the two steps of what those are divided by, and its first value.
AFFINE, STEPS = slice(0, 6), slice(2, 6)
_POSITIONS = slice(0, 10)
# Each of these is a left, a top, a right and a bottom.
PICTURE = slice(10, 14)  # The part of the source that may be read.
SHOWN = slice(14, 18)  # The part of the output that is not padding.
MARGINS = slice(18, 22)  # Huge for each edge of the picture that a feather leaves alone.
REACHED = slice(22, 26)  # The part of the output that the picture can touch.
SPANS = slice(26, 28)  # The most source pixels that an output pixel spans, along x and along y.
SLANT = 28  # Above 0 unless the output's axes are the source's.

FAR = 2.0**25  # No region reaches this far.
TABLE_TEXELS = 10

_SUPPORT = {"nearest": 0, "bilinear": 1, "bicubic": 2, "lanczos": 3}
# Only the separable kernel has these. See glsl/lib/table_filters.glsl.
TABLE_FILTERS = ("gaussian", "bilinear_twice")


def region_row(
    ops: Ops,
    affine: Sequence[Any],
    divisor: Sequence[Any] | None,
    corners: Sequence[Any],
    *boxes: Any,
) -> tuple[Any, ...]:
    """Return a region's row. `boxes` are the sixteen numbers from PICTURE to REACHED.

    `affine` and `divisor` start from the output's corner, as a Mapping's do. With a divisor,
    `corners` are the four (x, y) of the output between which the picture lies.
    """
    x, y, across_x, across_y, down_x, down_y = affine
    first, across, down = divisor or (1, 0, 0)
    if divisor is None:
        spans = ops.hypot(across_x, down_x), ops.hypot(across_y, down_y)
        slant = abs(across_y) + abs(down_x)
    else:
        # The steps at a point are these lengths over the divisor. Both are extreme at a corner.
        divisors, lengths = [], []
        for u, v in corners:
            divisors.append(first + across * u + down * v)
            at_x = (x + across_x * u + down_x * v) / divisors[-1]
            at_y = (y + across_y * u + down_y * v) / divisors[-1]
            lengths.append(ops.hypot(across_x - at_x * across, down_x - at_x * down))
            lengths.append(ops.hypot(across_y - at_y * across, down_y - at_y * down))
        least, slant = ops.least(*divisors), 1
        spans = ops.most(*lengths[0::2]) / least, ops.most(*lengths[1::2]) / least
    centre = x + (across_x + down_x) / 2, y + (across_y + down_y) / 2
    first = first + (across + down) / 2
    return *centre, *affine[2:], across, down, first, 0, *boxes, *spans, slant


class Extent(NamedTuple):
    """What the choice of a kernel depends on, over all regions."""

    rotated: bool
    span: tuple[float, float]
    picture: tuple[float, float] = (0, 0)  # For "bilinear_twice", the size of the PICTURE.

    def width(self, sample: Sample, axis: int) -> float:
        """Return how many source pixels one output pixel's taps stretch over, at most."""
        if sample.filter == "bilinear_twice":
            first_span = self.picture[axis] / sample.intermediate_size[axis]
            return 2 * (max(first_span, 1) + max(self.span[axis], first_span))
        if not self.rotated:
            return filter_width(sample, self.span[axis])
        return math.sqrt(2) * filter_width(sample, math.hypot(*self.span))


class Regions:
    """The regions of one call. There is one for all `count` items, or one for each.

    A paste's table may start with `earlier` tiles, which other calls have pasted.
    """

    __slots__ = ("_high", "_low", "are_tiles", "count", "earlier", "extent", "table")

    def __init__(
        self, table: np.ndarray, count: int, earlier: int = 0, are_tiles: bool = False
    ) -> None:
        self.table, self.count, self.earlier, self.are_tiles = table, count, earlier, are_tiles
        if len(table) == 1:
            self._low = self._high = table[0].tolist()
        else:
            own = table[earlier:]
            self._low, self._high = own.min(0).tolist(), own.max(0).tolist()
        left, top, right, bottom = self.readable
        span_x, span_y = self._high[SPANS]
        self.extent = Extent(self._high[SLANT] > 0, (span_x, span_y), (right - left, bottom - top))

    def _around(self, columns: slice) -> list[float]:
        return self._low[columns][:2] + self._high[columns][2:]  # type: ignore[no-any-return]

    @property
    def readable(self) -> list[float]:
        """The box around all that may be read of the source."""
        return self._around(PICTURE)

    def reaches(self, box: Sequence[float]) -> bool:
        """Say whether the regions together reach all four edges of a box of the output."""
        left, top, right, bottom = self._around(REACHED)
        return max(left - box[0], top - box[1], box[2] - right, box[3] - bottom) < 0.5

    def area(self, size: Size) -> Area:
        """Return the output pixels that some region can touch. The left edge starts a quad."""
        left, top, right, bottom = self._around(REACHED)
        left, top = max(math.floor(left), 0), max(math.floor(top), 0)
        return left - left % 4, top, min(math.ceil(right), size[0]), min(math.ceil(bottom), size[1])

    def words(self) -> np.ndarray:
        """Return each region as the texels that the shader unpacks."""
        scaled = self.table[:, _POSITIONS] * 2.0**32
        if self._high[SPANS.start] + self._high[SPANS.start + 1] > 32:
            # A huge number wraps around. So does the shader's sum, which is right on the picture.
            scaled -= np.rint(scaled * 2.0**-64) * 2.0**64
        fixed = np.floor(scaled)
        words = np.empty((len(scaled), 4 * TABLE_TEXELS), np.float32)
        words.view(np.int64)[:, :10] = fixed
        words[:, 20:28] = (scaled - fixed)[:, 2:]
        words[:, 28:] = self.table[:, PICTURE.start : MARGINS.stop]
        return words

    def uniforms(self) -> Uniforms:
        """Return what stands for a table of one region."""
        return (("regionWords", self.words().tobytes()),)

    def source_boxes(self, area: tuple[float, ...]) -> np.ndarray:
        """Return the box of the source that each upright region maps an area of the output to."""
        table = self.table
        corners = table[:, None, :2] + table[:, None, 2:6:3] * (np.reshape(area, (2, 2)) - 0.5)
        return np.concatenate([corners.min(1), corners.max(1)], axis=1)


def filter_width(sample: Sample, span: float) -> float:
    """Return how many source pixels the filter's taps stretch over."""
    if sample.filter == "area":
        return span + 1
    if sample.filter == "gaussian":
        return 3 * max(span - 1, 0) + 4
    return 2 * _SUPPORT[sample.filter] * (max(span, 1) if sample.antialias else 1)


def fixed_taps(sample: Sample) -> int:
    """Return the taps a side of a filter that is not widened, if the direct kernel has it."""
    return {"nearest": 1, "bilinear": 2, "bicubic": 4}.get(sample.filter, 0)


def widens(sample: Sample) -> bool:
    """Say whether the filter takes more taps the more it shrinks."""
    return sample.filter == "area" or (sample.antialias and sample.filter != "nearest")
