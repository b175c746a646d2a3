"""Laying regions of a source on a tensor. The shader and the user's Mapping get these numbers."""

from typing import Any

import numpy as np

from texbridge.errors import BadValueError
from texbridge.geometry.fitting import Fitting, Size
from texbridge.geometry.mapping import FARTHEST


def flipped_axes(flip: str | None) -> tuple[bool, bool]:
    return flip in ("horizontal", "both"), flip in ("vertical", "both")


def whole_picture(size: Size) -> np.ndarray:
    return np.array([[0, 0, *size, 0]], np.float64)


def rotations(rois: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the cosine and the sine of each region's angle. Those of quarter turns are exact."""
    radians = np.radians(rois[:, 4] % 360)
    return np.cos(radians).round(15), np.sin(radians).round(15)


def _with_long_axes_aligned(fitting: Fitting, rois: np.ndarray) -> np.ndarray:
    """Return regions that cover the same pixels. Those that are to be rotated lie on their side."""
    x, y, width, height, angle = rois.T
    shift = (width - height) / 2
    on_side = np.column_stack([x + shift, y - shift, height, width, angle - 90])
    return np.where(np.reshape(fitting.rotates(width, height), (-1, 1)), on_side, rois)


def place(
    fitting: Fitting,
    rois: np.ndarray,
    offered: Size | None = None,
    flip: str | None = None,
    *,
    without_margin: bool = False,
) -> tuple[Size, np.ndarray, np.ndarray]:
    """Lay each region on a tensor. `offered` serves where the options give no size.

    Returns the tensor's size and, for each region, its affine map from the tensor to the source and
    the box that it fills in the tensor. In a crop, that box reaches outside the tensor. It holds
    the region's margin too, unless `without_margin` is set.
    """
    if fitting.align_long_axis:
        rois = _with_long_axes_aligned(fitting, rois)
    # Each array here has a column for each region, because NumPy is slow on many short rows.
    fields = rois.T.copy()
    corner, sides, is_empty = fields[:2], fields[2:4], None
    if sides.min(initial=1) < 1 / FARTHEST:
        is_empty = sides.min(0) < 1 / FARTHEST
        sides[:, is_empty] = sides.max(1, keepdims=True).clip(1)
    size: Any = fitting.fixed_size(offered)
    affines, filled = np.zeros((6, len(rois))), np.zeros((4, len(rois)))
    start, step = affines[:2], affines[2::3]  # In the region's own pixels, until it is rotated.
    if size and (fitting.is_plain_stretch or not len(rois)):
        filled[2], filled[3] = size
        np.divide(sides, filled[2:], out=step)
    else:
        placements = [
            fitting.placement(w, h, offered) for w, h in zip(*sides.tolist(), strict=True)
        ]
        sizes: set[Size | None] = {each.size for each in placements} or {offered}
        if len(sizes) > 1 or (size := sizes.pop()) is None:
            raise BadValueError("These regions do not have one size between them; pass size=.")
        table = np.array([each[1] + each[2] + each[3] for each in placements])
        offset, resized, window_corner, window_size = table.T.reshape(4, 2, -1)
        filled[:2], filled[2:] = offset, offset + resized
        step[:] = window_size / resized
        start[:] = window_corner - offset * step
        if without_margin and fitting.margin:
            filled[:2] = np.floor((-start / step).round(6))
            filled[2:] = np.ceil(((sides - start) / step).round(6))
    for axis, is_flipped in enumerate(flipped_axes(flip)):
        if is_flipped:
            start[axis] += step[axis] * size[axis]
            step[axis] *= -1
            filled[axis::2] = size[axis] - filled[[axis + 2, axis]]
    if is_empty is not None:
        filled[:, is_empty] = 0
    if fields[4].any():
        cos, sin = rotations(rois)
        start -= sides / 2
        x, y = affines[0::2].copy(), affines[1::2].copy()
        affines[0::2], affines[1::2] = cos * x - sin * y, sin * x + cos * y
        start += sides / 2
    start += corner
    return size, affines.T, filled.T
