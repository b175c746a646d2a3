"""Where a source lies in its tensor, as the engine's regions."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from texbridge.engine.regions import FAR, PICTURE, SHOWN, Regions, region_row
from texbridge.engine.spec import Spec
from texbridge.errors import BadValueError
from texbridge.geometry.arithmetic import (
    ARRAYS,
    FLOATS,
    Box,
    Ops,
    Rows,
    Size,
    cos_and_sin,
    for_each,
)
from texbridge.geometry.fitting import Fitting
from texbridge.geometry.mapping import AFFINE, CONTENT, PERSPECTIVE, Mapping, Mappings
from texbridge.geometry.placing import FILLED, place
from texbridge.geometry.roi import Grid, region_rows

_NO_MARGINS = (0,) * 4


class Placing(NamedTuple):
    """How the source is placed, without the numbers that may change."""

    regions: str = "fixed"  # As in Sample.
    size: Size | None = None  # The tensor's, unless it follows from the source's.
    source_size: Size | None = None  # Where a mapping states one.
    is_projective: bool = False
    remap_bytes: int = 0
    only_shifts: bool = False  # Whether the regions are tiles that keep their pixels as they are.


WHOLE = Placing()


class Located(NamedTuple):
    """Where some pictures of the tensor come from, by `roi=`, `mapping=` or `remap=`."""

    placing: Placing
    rows: Rows  # Those of `placing.place`, or of a mapping.
    rois: Rows | None = None

    def __eq__(self, other: object) -> bool:
        """Arrays are seldom repeated, so they are not compared."""
        if type(self.rows) is not list or not isinstance(other, Located):
            return self is other
        return type(other.rows) is list and tuple.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    @property
    def is_list(self) -> bool:
        return self.placing.regions == "list"

    def of_items(self, part: slice) -> "Located":
        return Located(
            self.placing, self.rows[part], None if self.rois is None else self.rois[part]
        )


def by_roi(fitting: Fitting, roi: Any, offered: Size | None) -> Located:
    rois, is_list = region_rows(roi)
    size, rows = place(fitting, rois, offered)
    if is_list:
        only_shifts = type(roi) is Grid and bool(roi.part_of) and _are_shifts(rows)
        return Located(Placing("list", size, only_shifts=only_shifts), rows, rois)
    listed = rois.tolist() if isinstance(rois, np.ndarray) else rois
    return Located(Placing("one", size), rows.tolist(), listed)


def _are_shifts(rows: np.ndarray) -> bool:
    return bool((rows[:, 2:6] == (1, 0, 0, 1)).all() and not (rows[:, :2] % 1).any())


def by_mapping(mapping: Mapping | Mappings) -> Located:
    kind = "list" if isinstance(mapping, Mappings) else "one"
    return Located(
        Placing(kind, mapping.size, mapping.source_size, mapping.is_projective), mapping.rows
    )


def shares(count: int, items: Sequence[int]) -> list[slice]:
    """Give each source its part of some regions: all if there is one picture, else one each."""
    ends = [0, *itertools.accumulate(items)]
    if ends == [0, 1]:
        return [slice(None)]
    if ends[-1] != count:
        raise BadValueError(
            f"There are {count} regions for {ends[-1]} pictures. Give one picture, one region for "
            "all, or a region for each."
        )
    return [slice(*each) for each in itertools.pairwise(ends)]


def readable_part(spec: Spec) -> Box:
    """With a border, taps may lie anywhere."""
    return (-FAR, -FAR, FAR, FAR) if spec.fetch.border else (0, 0, *spec.fetch.pixels.size)


def fixed_region(spec: Spec, fitting: Fitting, placed: Sequence[float]) -> tuple[float, ...]:
    """Return the row of a whole picture's region, for a row of `placing.place`."""
    size = spec.fetch.pixels.size
    if spec.fetch.quarter_turn:
        # The source's (x, y) is (height - y, x) in the rotated picture.
        x, y, across_x, across_y, down_x, down_y = placed[AFFINE]
        turned = size[1] - y, x, -across_y, across_x, -down_y, down_x
        placed, size = (*turned, *placed[AFFINE.stop :]), size[::-1]
    return _region(FLOATS, placed, fitting.with_margin(*size), spec.store.size, False)


def moving_regions(spec: Spec, located: Located) -> Regions:
    readable, size = readable_part(spec), spec.store.size
    table = for_each(_region, located.rows, readable, size, located.placing.is_projective)
    if spec.sample.isolate:
        _isolate(table, np.asarray(located.rois), readable)
    return Regions(table, len(table) if located.is_list else spec.fetch.pixels.items)


def _region(
    ops: Ops, row: Sequence[Any], readable: Box, size: Size, is_projective: bool
) -> tuple[Any, ...]:
    shown = row[FILLED] if len(row) > CONTENT.stop else row[CONTENT]
    width, height = size
    divisor = row[PERSPECTIVE] if is_projective else None
    corners = (0, 0), (width, 0), (0, height), size
    boxes = *readable, *shown, *_NO_MARGINS, 0, 0, width, height
    return region_row(ops, row[AFFINE], divisor, corners, *boxes)


def _isolate(table: np.ndarray, rois: np.ndarray, readable: Box) -> None:
    """Let each region read only the upright box around it."""
    cos, sin = np.abs(cos_and_sin(ARRAYS, rois[:, 4:]))
    half = (cos * rois[:, 2:4] + sin * rois[:, 3:1:-1]) / 2
    centre = rois[:, :2] + rois[:, 2:4] / 2
    boxes = np.hstack([centre - half, centre + half]).round(6)
    boxes = boxes.clip(readable[:2] * 2, readable[2:] * 2)
    is_inside = (boxes[:, 2:].astype(np.float32) > boxes[:, :2].astype(np.float32)).all(1)
    table[is_inside, PICTURE] = boxes[is_inside]
    table[~is_inside, SHOWN] = 0
