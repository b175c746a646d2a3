"""Formulas that serve one region, as floats, and many at once, as arrays.

NumPy takes longer to start an operation than Python takes for twenty floats. So a formula is
written once, with the few functions that differ taken from `Ops`, and `for_each` runs it either
way.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

Size = tuple[int, int]
Box = tuple[float, float, float, float]  # Left, top, right and bottom.
Affine = tuple[float, float, float, float, float, float]  # A corner, a step across, a step down.
Rows = np.ndarray | Sequence[Sequence[float]]

FARTHEST = 2.0**24  # The limit on a region's position and sides, in pixels.

_FEW_ROWS = 16


class Ops(NamedTuple):
    least: Callable[..., Any]
    most: Callable[..., Any]
    hypot: Callable[[Any, Any], Any]
    where: Callable[[Any, Any, Any], Any]
    any: Callable[[Any], Any]
    cos: Callable[[Any], Any]
    sin: Callable[[Any], Any]


def _pairwise(function: np.ufunc) -> Callable[..., Any]:
    def reduce(first: Any, *others: Any) -> Any:
        for other in others:
            first = function(first, other)
        return first

    return reduce


FLOATS = Ops(min, max, math.hypot, lambda test, a, b: a if test else b, bool, math.cos, math.sin)
ARRAYS = Ops(
    _pairwise(np.minimum),
    _pairwise(np.maximum),
    np.hypot,
    np.where,
    np.count_nonzero,
    np.cos,
    np.sin,
)


def for_each(formula: Callable[..., Sequence[Any]], rows: Rows, *shared: Any) -> np.ndarray:
    """Return `formula(ops, row, *shared)` for each of one or more rows, as the rows of an array."""
    if len(rows) <= _FEW_ROWS:
        listed = rows.tolist() if isinstance(rows, np.ndarray) else rows
        return np.array([formula(FLOATS, row, *shared) for row in listed], np.float64)
    columns = formula(ARRAYS, np.ascontiguousarray(np.transpose(rows)), *shared)
    table = np.empty((len(columns), len(rows)))
    for index, column in enumerate(columns):
        table[index] = column
    return table.T


def cos_and_sin(ops: Ops, degrees: Any) -> tuple[Any, Any]:
    """Those of quarter turns are exact."""
    radians = degrees % 360 * (math.pi / 180)
    cos, sin = ops.cos(radians), ops.sin(radians)
    return cos * (abs(cos) > 1e-15), sin * (abs(sin) > 1e-15)


def have_one_shape(first: Size, second: Size) -> bool:
    """Say whether the first size is the second at some stride, give or take its rounding."""
    (width, height), (across, down) = first, second
    is_too_wide = (width - 1) * down > (height + 1) * across
    is_too_tall = (height - 1) * across > (width + 1) * down
    return (1, 1) in (first, second) or not (is_too_wide or is_too_tall)
