"""Outlines, lines and labels, as the rows of numbers that glsl/lib/draw_shapes.glsl reads.

Each function returns (N, K, 16) floats: K shapes for each of N things, which have a colour each. A
shape whose box of pixels is empty or NaN is not drawn.
"""

from typing import Any

import numpy as np

from texbridge.draw.canvas import Canvas

_BOX, _COLOUR, _PLACE, _KIND, _RADIUS, _FIRST_BYTE = slice(4), slice(4, 8), slice(8, 12), 12, 13, 14
_OUTLINE, _LINE, _LABEL = range(3)
_DEFINES = (("SHAPES_GLSL", "lib/draw_shapes.glsl"),)

# Within this distance, float32 places a line to a hundredth of a pixel.
_FAR = 2.0**16
_OUTWARDS = np.array([-1.0, -1, 1, 1])
# The top, the bottom, the left and the right side, from an outline's outer box and then its hole.
_SIDES = np.array([[0, 1, 2, 5], [0, 7, 2, 3], [0, 5, 4, 7], [6, 5, 2, 7]])


def _rows(kind: int, boxes: np.ndarray, colours: np.ndarray, places: Any, radius: float) -> Any:
    rows = np.empty((*boxes.shape[:2], 16), np.float32)
    rows[..., _BOX], rows[..., _COLOUR], rows[..., _PLACE] = boxes, colours[:, None], places
    rows[..., _KIND:] = kind, radius, 0, 0
    return rows


def outlines(boxes: np.ndarray, colours: np.ndarray, radius: float) -> np.ndarray:
    """Return strokes around (N, 4) upright boxes. Their four sides share no pixel."""
    boxes = np.minimum(np.maximum(boxes, -_FAR), _FAR)
    outwards = boxes * _OUTWARDS
    outer, hole = np.ceil(outwards + radius) * _OUTWARDS, np.floor(outwards - radius) * _OUTWARDS
    edges = np.concatenate([outer, hole], 1)
    np.maximum(edges[:, 6:], edges[:, 4:6], out=edges[:, 6:])  # A small box has no hole.
    return _rows(_OUTLINE, edges[:, _SIDES], colours, boxes[:, None], radius)  # type: ignore[no-any-return]


def lines(starts: np.ndarray, ends: np.ndarray, colours: np.ndarray, radius: Any) -> np.ndarray:
    """Return lines with round ends between (N, K, 2) points. `radius` is one, or one for each K."""
    places = np.concatenate([starts, ends], 2)
    if (abs(places) > _FAR).any():
        starts, ends = _cut_short(starts, ends), _cut_short(ends, starts)
        places = np.concatenate([starts, ends], 2)
    reach = np.reshape(radius, (-1, 1))
    lows, highs = np.minimum(starts, ends) - reach, np.maximum(starts, ends) + reach
    rows = _rows(_LINE, np.concatenate([np.floor(lows), np.ceil(highs)], 2), colours, places, 0)
    rows[..., _RADIUS] = radius
    return rows  # type: ignore[no-any-return]


def _cut_short(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Move far points along their lines to where float32 is precise. Lines that stay far go."""
    with np.errstate(all="ignore"):
        shares = (points.clip(-_FAR, _FAR) - points) / (others - points)
        share = np.where(abs(points) > _FAR, shares, 0).max(2, keepdims=True)
        moved = points + (others - points) * share
    return np.where((abs(moved) <= _FAR + 1) & (share <= 1), moved, np.nan)


def plates(boxes: np.ndarray, colours: np.ndarray, first_bytes: np.ndarray) -> np.ndarray:
    """Return labels that fill (N, 4) boxes of whole pixels, with lettering from those bytes on."""
    rows = _rows(_LABEL, boxes[:, None], colours, boxes[:, None], 0)
    rows.view(np.int32)[:, 0, _FIRST_BYTE] = first_bytes
    return rows  # type: ignore[no-any-return]


def paint(canvas: Canvas, layers: list[np.ndarray], lettering: bytes = b"") -> None:
    rows = [layer.reshape(-1, 16) for layer in layers] or [np.empty((0, 16), np.float32)]
    canvas.paint(np.concatenate(rows), _DEFINES, canvas.upload("drawn source", lettering))
