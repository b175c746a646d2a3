"""Regions as one array, with a row for each. The twin of glsl/lib/region.glsl."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from texbridge.engine.plan.passes import Area
from texbridge.engine.spec import Sample, Size
from texbridge.gl.kernel import Uniforms

# Where the output's corner lies in the source, then one step across and one step down.
AFFINE = slice(0, 6)
STEPS = slice(2, 6)
# Each of these is a left, a top, a right and a bottom.
PICTURE = slice(6, 10)  # The part of the source that may be read.
SHOWN = slice(10, 14)  # The part of the output that is not padding.
MARGINS = slice(14, 18)  # Huge for each edge of the picture that a feather leaves alone.
REACHED = slice(18, 22)  # The part of the output that the picture can touch.
COLUMNS = 22

FAR = 2.0**25  # No region reaches this far.
TABLE_TEXELS = 7

_SUPPORT = {"nearest": 0, "bilinear": 1, "bicubic": 2, "lanczos": 3}
# Only the separable kernel has these. See glsl/lib/table_filters.glsl.
TABLE_FILTERS = ("gaussian", "bilinear_twice")
_ROUNDING = np.array([[0], [0.5], [0.5]])
_UNIFORM_NAMES = ("Origin", "Across", "Down", "Residuals", "Picture", "Shown", "Margins")


def new_regions(
    affines: np.ndarray, picture: ArrayLike, shown: ArrayLike, size: Size
) -> np.ndarray:
    """Return regions with no feather margins, which may touch all of an output of `size`."""
    regions = np.zeros((len(affines), COLUMNS))
    regions[:, AFFINE], regions[:, PICTURE], regions[:, SHOWN] = affines, picture, shown
    regions[:, REACHED.start + 2 :] = size
    return regions


def pack_regions(regions: np.ndarray) -> np.ndarray:
    """Return each region as the 28 words of the shader's struct."""
    numbers = regions[:, AFFINE].reshape(-1, 3, 2).copy()
    numbers[:, 0] += 0.5 * (numbers[:, 1] + numbers[:, 2])
    whole = np.floor(numbers + _ROUNDING)  # Only the steps' fractions have a sign.
    scaled = (numbers - whole) * 2**32
    fraction = np.minimum(np.floor(scaled), 2**32 - 1)
    words = np.empty((len(regions), TABLE_TEXELS, 4), np.int32)
    # A huge number wraps around, and so does the shader's sum, which is right wherever it counts.
    words[:, :3, :2] = np.fmod(whole, 2**32).astype(np.int64)
    words[:, :3, 2:] = fraction.astype(np.int64)
    floats = words.view(np.float32)
    floats[:, 3] = ((scaled - fraction)[:, 1:] * 2**-32).reshape(-1, 4)
    floats[:, 4:] = regions[:, PICTURE.start : MARGINS.stop].reshape(-1, 3, 4)
    return words


def region_uniforms(regions: np.ndarray) -> Uniforms:
    """Return the uniforms that stand for a table of one region."""
    words = pack_regions(regions)[0]
    rows = words[:3].tolist() + words[3:].view(np.float32).tolist()
    return tuple(
        ("region" + name, tuple(row)) for name, row in zip(_UNIFORM_NAMES, rows, strict=True)
    )


def reached_area(regions: np.ndarray, size: Size) -> Area:
    """Return the output pixels that some region can touch. The left edge starts a quad."""
    reached = regions[:, REACHED]
    (left, top), (right, bottom) = reached[:, :2].min(0).tolist(), reached[:, 2:].max(0).tolist()
    left, top = max(math.floor(left), 0), max(math.floor(top), 0)
    return left - left % 4, top, min(math.ceil(right), size[0]), min(math.ceil(bottom), size[1])


def source_boxes(regions: np.ndarray, area: tuple[float, ...]) -> np.ndarray:
    """Return the box of the source that each upright region maps an area of the output to."""
    corners = regions[:, None, :2] + regions[:, None, 2:6:3] * np.reshape(area, (2, 2))
    return np.concatenate([corners.min(1), corners.max(1)], axis=1)


def spans_of(regions: np.ndarray) -> np.ndarray:
    """Return how many source pixels an output pixel of each region spans, along x and along y."""
    return np.asarray(np.hypot(regions[:, 2:4], regions[:, 4:6]))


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


class Extent(NamedTuple):
    """What the choice of a kernel depends on, over all regions."""

    rotated: bool
    span: tuple[float, float]
    picture: tuple[float, float] = (0, 0)  # The size of the first region's PICTURE.

    @classmethod
    def of(cls, regions: np.ndarray) -> "Extent":
        across, down = spans_of(regions).max(0).tolist()
        left, top, right, bottom = regions[0, PICTURE].tolist()
        return cls(bool(regions[:, 3:5].any()), (across, down), (right - left, bottom - top))

    def width(self, sample: Sample, axis: int) -> float:
        """Return how many source pixels one output pixel's taps stretch over, at most."""
        if sample.filter == "bilinear_twice":
            first_span = self.picture[axis] / sample.intermediate_size[axis]
            return 2 * (max(first_span, 1) + max(self.span[axis], first_span))
        if not self.rotated:
            return filter_width(sample, self.span[axis])
        return math.sqrt(2) * filter_width(sample, math.hypot(*self.span))
