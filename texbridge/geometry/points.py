"""Users' points and boxes, and taking them through matrices."""

from typing import Any

import numpy as np

from texbridge import checks
from texbridge.errors import BadValueError

# These index a (left, top, right, bottom) box to give its corners, clockwise from the top left.
CORNERS = [[0, 1], [2, 1], [2, 3], [0, 3]]


def as_numbers(values: Any) -> np.ndarray:
    """PyTorch's tensors come as lists, since NumPy cannot read them on a GPU or with gradients."""
    try:
        is_torch = isinstance(values, checks.loaded("torch", "Tensor"))
        return np.asarray(values.tolist() if is_torch else values, np.float64)
    except (TypeError, ValueError) as error:
        raise BadValueError(f"The coordinates are not an array of numbers: {error}") from None


def coordinates(values: Any, count: int, *, takes_more: bool = False) -> np.ndarray:
    """Return an array whose last axis has `count` numbers, or at least so many."""
    array = as_numbers(values)
    if array.shape == (0,):
        return array.reshape(0, count)
    found = array.shape[-1] if array.ndim else 0
    if found < count or (found > count and not takes_more):
        raise BadValueError(f"The coordinates have shape {array.shape}; expected (..., {count}).")
    return array


def projected(matrices: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Apply one 3×3 matrix to all points, or one of N to each item along their first axis.

    Columns after x and y pass unchanged. A point on or beyond the horizon becomes NaN.
    """
    if matrices.ndim == 3:
        if points.ndim < 2 or len(points) != len(matrices):
            raise BadValueError(
                f"The coordinates have shape {points.shape}, but there are {len(matrices)} "
                "mappings. Give each its own along the first axis, or index one of the mappings."
            )
        matrices = np.expand_dims(matrices, tuple(range(1, points.ndim - 1)))
    moved = points[..., :1] * matrices[..., 0] + points[..., 1:2] * matrices[..., 1]
    moved += matrices[..., 2]
    result = points.copy()
    result[..., :2] = moved[..., :2] / np.where(moved[..., 2:] > 0, moved[..., 2:], np.nan)
    return result


def projected_boxes(matrices: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Return the upright boxes that hold these ones. Columns after the first four pass."""
    if matrices.ndim == 3 and boxes.ndim < 2:
        raise BadValueError("There is one box for a sequence of mappings. Index one of them.")
    corners, result = projected(matrices, boxes[..., CORNERS]), boxes.copy()
    result[..., :2], result[..., 2:4] = corners.min(-2), corners.max(-2)
    return result
