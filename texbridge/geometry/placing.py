"""Laying regions of a source on a tensor. The shader and the user's Mapping get these numbers."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from texbridge.errors import BadValueError
from texbridge.geometry.arithmetic import FARTHEST, FLOATS, Ops, Rows, Size, cos_and_sin, for_each
from texbridge.geometry.fitting import Fitting
from texbridge.geometry.mapping import CONTENT, NO_PERSPECTIVE, Mapping, Mappings
from texbridge.geometry.roi import Grid, region_rows
from texbridge.geometry.steps import Step, fold

# After a mapping's own numbers comes the box that the resized picture fills, with its margin. In a
# crop, it reaches outside the tensor. Then comes the tensor's size.
FILLED, _SIZE = slice(13, 17), slice(17, 19)


class Placed(NamedTuple):
    """Regions in tensors of one size."""

    size: Size
    rows: np.ndarray

    def mappings(self, source_size: Size) -> Mappings:
        return Mappings(source_size, self.size, self.rows[:, : CONTENT.stop])


def whole_picture(size: Size) -> Rows:
    return [(0, 0, *size, 0)]


def place(fitting: Fitting, rois: Rows, offered: Size | None = None) -> Placed:
    """Lay rows of x, y, width, height and angle on a tensor of the fitting's size, or `offered`."""
    if not len(rois):
        size = fitting.fixed_size(offered) or offered
        if size is None:
            raise BadValueError("There are no regions to take a size from; pass size=.")
        return Placed(size, np.empty((0, _SIZE.stop)))
    shared = fitting.steps(offered), fitting.margin is not None, _largest(rois)
    if fitting.only_stretches(offered):
        rows = for_each(_placed, rois, *shared)
    else:
        listed = rois.tolist() if isinstance(rois, np.ndarray) else rois
        found = [_placed(FLOATS, roi, *shared) for roi in listed]
        if len({row[_SIZE] for row in found}) > 1:
            raise BadValueError("These regions do not have one size between them; pass size=.")
        rows = np.array(found, np.float64)
    width, height = rows[0, _SIZE].tolist()
    return Placed((int(width), int(height)), rows)


def _largest(rois: Rows) -> list[float] | None:
    """Return the sides that an empty region stands in with, if there is one. A Roi is never so."""
    if not isinstance(rois, np.ndarray) or not np.count_nonzero(rois[:, 2:4] < 1 / FARTHEST):
        return None
    return rois[:, 2:4].max(0).clip(1).tolist()  # type: ignore[no-any-return]


def _placed(
    ops: Ops, roi: Sequence[Any], steps: list[Step], has_margin: bool, largest: list[float] | None
) -> tuple[Any, ...]:
    left, top, width, height, angle = roi
    shows = True
    if largest:
        shows = ops.least(width, height) >= 1 / FARTHEST
        width, height = ops.where(shows, width, largest[0]), ops.where(shows, height, largest[1])
    size, affine, filled = fold(steps, width, height)
    x, y, across_x, across_y, down_x, down_y = affine
    inner = _without_margin(affine, width, height) if has_margin else filled
    content = max(inner[0], 0), max(inner[1], 0), min(inner[2], size[0]), min(inner[3], size[1])
    if largest:
        content, filled = ([side * shows for side in box] for box in (content, filled))  # type: ignore[assignment]
    if ops.any(angle):
        cos, sin = cos_and_sin(ops, angle)
        x, y = x - width / 2, y - height / 2
        x, y = cos * x - sin * y + width / 2, sin * x + cos * y + height / 2
        across_x, across_y = cos * across_x - sin * across_y, sin * across_x + cos * across_y
        down_x, down_y = cos * down_x - sin * down_y, sin * down_x + cos * down_y
    affine = left + x, top + y, across_x, across_y, down_x, down_y
    return *affine, *NO_PERSPECTIVE, *content, *filled, *size


def _without_margin(affine: Sequence[float], width: float, height: float) -> tuple[int, ...]:
    """Return the tensor's box that shows the region itself."""
    steps = np.reshape(affine[2:], (2, 2))
    corners = ((np.array([[0, 0], [width, height]]) - affine[:2]) @ np.linalg.inv(steps)).round(6)
    return *map(math.floor, corners.min(0)), *map(math.ceil, corners.max(0))


def mapping_of(
    fitting: Fitting, source_size: Size, roi: Any, offered: Size | None = None
) -> Mapping | Mappings:
    """Return the mapping of a whole picture or of a `roi=`. Several regions give a sequence."""
    rois, is_list = (whole_picture(source_size), False) if roi is None else region_rows(roi)
    if (tiles := grid_mappings(fitting, source_size, roi, offered)) is not None:
        return tiles if is_list else tiles[0]
    offered = offered if len(rois) else offered or source_size
    mappings = place(fitting, rois, offered).mappings(source_size)
    return mappings if is_list else mappings.alone(0)


def grid_mappings(
    fitting: Fitting, source_size: Size, roi: Any, offered: Size | None
) -> Mappings | None:
    """If `roi` is some tiles of a grid, return their slice of the whole grid's mappings."""
    if not isinstance(roi, Grid) or not roi.part_of or not roi.size:
        return None
    tiling, start = roi.part_of
    # The grid keeps its mappings, or each slice would place all tiles again. It may be edited.
    key = fitting, source_size, offered, tiling.tiles.tobytes()
    known, whole = tiling.placed
    if known != key:
        whole = place(fitting, region_rows(tiling.tiles)[0], offered).mappings(source_size)
        tiling.placed = key, whole
    part: Mappings = whole[start : start + (len(roi) if roi.ndim == 2 else 1)]
    return part
