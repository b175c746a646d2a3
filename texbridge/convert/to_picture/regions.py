"""Where a tensor's pictures lie on a target, as the engine's regions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from texbridge.engine.regions import FAR, Regions, region_row
from texbridge.engine.spec import Spec
from texbridge.errors import BadValueError
from texbridge.geometry.arithmetic import FLOATS, Box, Ops, Size, for_each
from texbridge.geometry.fitting import Fitting
from texbridge.geometry.mapping import Mapping, Mappings
from texbridge.geometry.steps import fold
from texbridge.geometry.tiles import Tiles

_ROUNDING = 1e-6  # An edge this near a pixel's is on it.


class Fit(NamedTuple):
    """How a frame lies on the target."""

    corner: tuple[float, float]  # The point of the frame at the target's top left corner.
    step: tuple[float, float]  # How far one target pixel moves in the frame, along x and y.
    shown: Box  # The part of the target that the frame fills.


def fit_frame(fitting: Fitting, frame: Size, cut: Size) -> Fit:
    """Fit a frame to a viewport, of which the target lacks the first `cut` columns and rows."""
    (width, height), (x, y, across, _, _, down), filled = fold(fitting.steps(), *frame)
    left, top = max(filled[0], 0) - cut[0], max(filled[1], 0) - cut[1]
    shown = left, top, min(filled[2], width) - cut[0], min(filled[3], height) - cut[1]
    return Fit((x + across * cut[0], y + down * cut[1]), (across, down), shown)


def fixed_region(size: Size, frame: Size, fit: Fit) -> tuple[float, ...]:
    """Return the row of a picture of `size` that is stretched over the whole frame."""
    across, down = size[0] / frame[0], size[1] / frame[1]
    affine = (
        fit.corner[0] * across,
        fit.corner[1] * down,
        fit.step[0] * across,
        0,
        0,
        fit.step[1] * down,
    )
    return region_row(FLOATS, affine, None, (), 0, 0, *size, *fit.shown, 0, 0, 0, 0, *fit.shown)


def tiles_around(mapping: Mapping | Mappings) -> Tiles | None:
    """Return the tiles that a mapping or a slice is only a part of, if it is."""
    if mapping.part_of is None or len(whole := mapping.part_of[0]) == len(mapping.rows):
        return None
    tiles = whole.tiles if whole.has_one_source else None
    return tiles if tiles and tiles.are_alike else None


def moving_regions(spec: Spec, fit: Fit, mapping: Mapping | Mappings) -> Regions:
    """Tiles that are pasted in order find the average of the earlier ones on the target.

    Those that they overlap therefore come first in the table, where their weights count too.
    """
    rows, count, earlier = mapping.rows, len(mapping.rows), 0
    tiles = tiles_around(mapping) if spec.sample.regions == "paste" else None
    if tiles and mapping.part_of and spec.shade.compose != "replace":
        _check_adds_up(spec, tiles)
        whole, start = mapping.part_of
        before = tiles.earlier_neighbours(range(start, start + count))
        rows, earlier = np.concatenate([whole.rows[before], rows]), len(before)
    sizes = spec.fetch.pixels.size, mapping.size, spec.store.size
    if not count:  # One empty region gives a new picture its backdrop.
        rows = [(0, 0, 1, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0)]
    table = for_each(_region, rows, fit, *sizes, mapping.is_projective)
    regions = Regions(table, count, earlier, tiles is not None)
    if (
        not tiles
        and isinstance(mapping, Mappings)
        and regions.reaches(_clipped(fit.shown, spec.store.size))
    ):
        regions.are_tiles = count > 1 and mapping.tiles is not None
    return regions


def _clipped(box: Box, size: Size) -> Box:
    return max(box[0], 0), max(box[1], 0), min(box[2], size[0]), min(box[3], size[1])


def _check_adds_up(spec: Spec, tiles: Tiles) -> None:
    """Refuse tiles in several calls where those would not give the picture of one call."""
    shade, sample = spec.shade, spec.sample
    is_averaged = tiles.overlap and not sample.picks_winner
    is_curved = shade.recolours or spec.fetch.alpha == "straight"
    has_own_state = shade.look.auto_range or sample.blurs or (shade.blends and tiles.overlap)
    if has_own_state or (is_averaged and is_curved):
        raise BadValueError(
            "These are some of a picture's tiles, and each call would apply its own opacity, mask, "
            "blur, lut=, transfer= or alpha before they are averaged. Paste them all in one call, "
            "or first into a float texture with none of those."
        )


def _region(
    ops: Ops,
    row: Sequence[Any],
    fit: Fit,
    size: Size,
    mapped_size: Size,
    target_size: Size,
    is_projective: bool,
) -> tuple[Any, ...]:
    """Turn a mapping's row around. The tensor has `size`, which need not be the mapping's."""
    least, most, where = ops.least, ops.most, ops.where
    x, y, across_x, across_y, down_x, down_y, w, across_w, down_w, left, top, right, bottom = row
    (corner_x, corner_y), (step_x, step_y), shown = fit
    # First comes the map from the tensor's own pixels to the target's.
    wider, taller = size[0] / mapped_size[0], size[1] / mapped_size[1]
    x, y = (x - corner_x * w) / step_x, (y - corner_y * w) / step_y
    across_x = (across_x - corner_x * across_w) / step_x / wider
    across_y = (across_y - corner_y * across_w) / step_y / wider
    down_x = (down_x - corner_x * down_w) / step_x / taller
    down_y = (down_y - corner_y * down_w) / step_y / taller
    across_w, down_w = across_w / wider, down_w / taller
    left, right = left * size[0] / mapped_size[0], right * size[0] / mapped_size[0]
    top, bottom = top * size[1] / mapped_size[1], bottom * size[1] / mapped_size[1]
    divisors, corners = [], []
    for u, v in ((left, top), (right, top), (right, bottom), (left, bottom)):
        divisor = w + across_w * u + down_w * v if is_projective else 1
        divisors.append(divisor)
        corners.append(
            ((x + across_x * u + down_x * v) / divisor, (y + across_y * u + down_y * v) / divisor)
        )
    (x0, y0), (x1, y1), (x2, y2), (x3, y3) = corners

    # Its inverse is its cofactors over its determinant, scaled to divide by at most 1.
    minor = across_x * down_y - across_y * down_x
    back_across_w, back_down_w = (
        across_y * down_w - down_y * across_w,
        down_x * across_w - across_x * down_w,
    )
    determinant = w * minor + x * back_across_w + y * back_down_w
    if ops.any((determinant == 0) | (determinant * 0 != 0)):
        raise BadValueError("A mapping covers no area. Take it from x.mapping, or from a matrix.")
    if is_projective:
        determinant = determinant / least(*divisors)
    back = [
        (down_x * y - down_y * x) / determinant,
        (across_y * x - across_x * y) / determinant,
        (down_y * w - y * down_w) / determinant,
        (y * across_w - across_y * w) / determinant,
        (x * down_w - down_x * w) / determinant,
        (across_x * w - x * across_w) / determinant,
    ]
    back_w = [minor / determinant, back_across_w / determinant, back_down_w / determinant]

    low_x, low_y = least(x0, x1, x2, x3) + _ROUNDING, least(y0, y1, y2, y3) + _ROUNDING
    high_x, high_y = most(x0, x1, x2, x3) - _ROUNDING, most(y0, y1, y2, y3) - _ROUNDING
    touches = (
        (low_x < shown[0] + 1)
        | (low_y < shown[1] + 1)
        | (high_x > shown[2] - 1)
        | (high_y > shown[3] - 1)
    )
    margins = _margins(corners, shown) if ops.any(touches) else (0, 0, 0, 0)
    # Antialiasing lets a slanted edge touch the pixels next to it.
    fringe = 1 * (is_projective | (across_x * across_y != 0) | (down_x * down_y != 0))
    reached = (
        most(low_x - fringe, shown[0], 0),
        most(low_y - fringe, shown[1], 0),
        least(high_x + fringe, shown[2], target_size[0]),
        least(high_y + fringe, shown[3], target_size[1]),
    )
    boxes = left, top, right, bottom, *shown, *margins, *reached
    found = region_row(ops, back, back_w if is_projective else None, corners, *boxes)
    is_empty = (
        (right <= left) | (bottom <= top) | (reached[2] <= reached[0]) | (reached[3] <= reached[1])
    )
    if ops.any(is_empty):
        boxes = 0, 0, 1, 1, *(0,) * 8, *target_size, 0, 0
        empty = region_row(FLOATS, (0, 0, 1, 0, 0, 1), None, (), *boxes)
        return tuple(
            [where(is_empty, nothing, own) for nothing, own in zip(empty, found, strict=True)]
        )
    return found


def _margins(corners: Sequence[tuple[Any, Any]], shown: Box) -> list[Any]:
    """Return FAR for each edge on or beyond the frame's border, which has nothing to fade into."""
    left, top, right, bottom = shown
    sides = [
        (x <= left + _ROUNDING)
        + 2 * (y <= top + _ROUNDING)
        + 4 * (x >= right - _ROUNDING)
        + 8 * (y >= bottom - _ROUNDING)
        for x, y in corners
    ]
    return [FAR * (sides[index - 1] & sides[index] != 0) for index in range(4)]
