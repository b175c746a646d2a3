"""Where ViTPose samples the box around each person."""

from typing import Any

import numpy as np

from texbridge.errors import BadValueError
from texbridge.geometry.arithmetic import FARTHEST, Size
from texbridge.geometry.mapping import NO_PERSPECTIVE, Mappings
from texbridge.tensor import intake

_MARGIN, _UNIT = 1.25, 200.0
_DOUBLE = np.dtype(np.float64)


def checked_boxes(boxes: Any, pictures: int) -> list[np.ndarray]:
    """Return an (N, 4) array for each picture. Further columns, such as a score, are dropped."""
    expected = f"expected a list of (x, y, width, height) boxes for each of {pictures} pictures"
    try:
        lists = [intake.as_host_array(each, _DOUBLE).astype(_DOUBLE) for each in boxes]
    except (TypeError, ValueError):
        raise BadValueError(f"boxes is a {type(boxes).__name__}; {expected}.") from None
    lists = [each if each.size else np.empty((0, 4)) for each in lists]
    if len(lists) != pictures or any(each.ndim != 2 or each.shape[1] < 4 for each in lists):
        raise BadValueError(f"boxes has the shapes {[each.shape for each in lists]}; {expected}.")
    every = np.concatenate([each[:, :4] for each in lists])
    if not (len(every) and abs(every).max() < FARTHEST and every[:, 2:].max(1).min() > 1e-3):
        raise BadValueError(
            "boxes has no box, or one that is empty, not finite or past 2²⁴ pixels. Leave such "
            "boxes out, and call the processor only if some remain."
        )
    return [each[:, :4] for each in lists]


def box_mappings(boxes: np.ndarray, source_size: Size, size: Size, unit: float) -> Mappings:
    """Widen each box to the tensor's shape, add a margin, and put the corner pixels on its corners.

    The reference leaves black all that lies outside the centres of the picture's edge pixels. Its
    float32 decides for a sample on that line, so the roundings here are the same.
    """
    centre = (boxes[:, :2] + boxes[:, 2:] * 0.5).astype(np.float32)
    shape = size[0] / size[1]
    sides = np.maximum(boxes[:, 2:], np.stack([boxes[:, 3] * shape, boxes[:, 2] / shape], 1))
    sides = (sides / unit).astype(np.float32) * _MARGIN * _UNIT
    zoom = np.maximum(np.subtract(size, 1), 1) / sides
    step = 1 / zoom.astype(np.float32).astype(np.float64)
    first = -(zoom * (sides * 0.5 - centre)).astype(np.float32) * step
    rows = np.zeros((len(boxes), 13))
    rows[:, :2], rows[:, 2:6:3], rows[:, 6:9] = first + (1 - step) / 2, step, NO_PERSPECTIVE
    for axis in (0, 1):
        places = first[:, axis, None] + step[:, axis, None] * np.arange(size[axis])
        rows[:, 9 + axis] = (places < 0).sum(1)
        rows[:, 11 + axis] = (places <= source_size[axis] - 1).sum(1)
    return Mappings(source_size, size, rows)
