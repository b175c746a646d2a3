"""How reference preprocessors choose a resized picture's size while they keep its shape.

They all mean nearly the same, but they round differently, and one pixel more or less moves every
value of the result. So each rule keeps its reference's order of float operations.
"""

import math

from texbridge.geometry.arithmetic import Box, Size
from texbridge.geometry.rules import (
    MARGINS,
    SIZE_RULES,
    SizeRule,
    by_short_side,
    ratio_inside,
    short_side,
)
from texbridge.geometry.steps import Sides

_JANUS_MIN_SIDE = 14


def _yolos(width: float, height: float, box: Size, max_side: int | None) -> Sides:
    """A tall picture gets a new height even where its width is right already."""
    if width >= height:
        return by_short_side(width, height, box, max_side)
    exact = short_side(width, height, min(box), max_side)
    return round(exact), int(exact * height / width)


def _vilt(width: float, height: float, box: Size, max_side: int | None) -> Sides:
    side = min(box)
    ratio = side / min(width, height)
    sides = (width * ratio, side) if height < width else (side, height * ratio)
    shrink = min((max_side or math.inf) / max(sides), 1)
    return int(sides[0] * shrink + 0.5), int(sides[1] * shrink + 0.5)


def _sam(width: float, height: float, box: Size, _: int | None) -> Sides:
    ratio = ratio_inside(width, height, box)
    return int(width * ratio + 0.5), int(height * ratio + 0.5)


def _janus(width: float, height: float, box: Size, _: int | None) -> Sides:
    ratio = ratio_inside(width, height, box)
    return max(width * ratio, _JANUS_MIN_SIDE), max(height * ratio, _JANUS_MIN_SIDE)


def _pixtral(width: float, height: float, box: Size, _: int | None) -> Sides:
    """Shrink into the box, but never enlarge."""
    shrink = max(width / box[0], height / box[1], 1)
    return int(width / shrink), int(height / shrink)


def _timm_inside(width: float, height: float, box: Size, _: int | None) -> Sides:
    shrink = max(width / box[0], height / box[1])
    return width / shrink, height / shrink


def _timm_cover(width: float, height: float, box: Size, _: int | None) -> Sides:
    shrink = min(width / box[0], height / box[1])
    return width / shrink, height / shrink


def _dpt(width: float, height: float, box: Size, _: int | None) -> Sides:
    """Match whichever side of the box changes the picture's scale less."""
    ratio = min(box[1] / height, box[0] / width, key=lambda each: abs(1 - each))
    return width * ratio, height * ratio


def _dpt_stretch(width: float, height: float, box: Size, _: int | None) -> Sides:
    """The box, with the float error that decides DPT's rounding halfway between two multiples."""
    return box[0] / width * width, box[1] / height * height


def _donut(width: float, height: float, box: Size, _: int | None) -> Sides:
    """Resize by the short side, and then a second time until the long side fits the box."""
    width, height = by_short_side(width, height, box, None)
    if height > width:
        new_height = min(height, box[1])
        return int(width * new_height / height), new_height
    new_width = min(width, box[0])
    return new_width, int(height * new_width / width)


def _zoedepth_margin(width: float, height: float, _: bool) -> Box:
    left, top = (int(math.sqrt(side / 2) * 3) for side in (width, height))
    return -left, -top, width + left, height + top


def register() -> None:
    """Make the rules known to `Transform`, under their models' names."""
    MARGINS["zoedepth"] = _zoedepth_margin
    SIZE_RULES.update(
        {
            "yolos": SizeRule(_yolos, is_by_short_side=True),
            "vilt": SizeRule(_vilt, is_by_short_side=True),
            "sam": SizeRule(_sam),
            "janus": SizeRule(_janus),
            "pixtral": SizeRule(_pixtral),
            "timm_inside": SizeRule(_timm_inside),
            "timm_cover": SizeRule(_timm_cover),
            "dpt": SizeRule(_dpt),
            "dpt_stretch": SizeRule(_dpt_stretch),
            "donut": SizeRule(_donut, first_sides=by_short_side),
        }
    )
