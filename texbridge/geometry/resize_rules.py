"""How reference preprocessors choose a resized picture's size while they keep its shape.

They all mean nearly the same, but they round differently, and one pixel more or less moves every
value of the result. So each rule keeps its reference's order of float operations.
"""

import math
from collections.abc import Callable

Size = tuple[int, int]
Sides = tuple[float, float]
# A rule takes the picture's width and height, `resize` as a (width, height), and `max_side`.
Rule = Callable[[float, float, Size, int | None], Sides]

_JANUS_MIN_SIDE = 14


def by_short_side(width: float, height: float, box: Size, max_side: int | None) -> Size:
    """Set the short side and truncate the long one, as torchvision and transformers do."""
    short, long = sorted((width, height))
    exact = _short_side(short, long, min(box), max_side)
    new_short = max(round(exact), 1)
    new_long = max(int(long if new_short == short else exact * long / short), 1)
    return (new_short, new_long) if width < height else (new_long, new_short)


def _short_side(short: float, long: float, side: int, max_side: int | None) -> float:
    if max_side is not None and long / short * side > max_side:
        return max_side * short / long
    return side


def _yolos(width: float, height: float, box: Size, max_side: int | None) -> Sides:
    """A tall picture gets a new height even where its width is right already."""
    if width >= height:
        return by_short_side(width, height, box, max_side)
    exact = _short_side(width, height, min(box), max_side)
    return round(exact), int(exact * height / width)


def _vilt(width: float, height: float, box: Size, max_side: int | None) -> Sides:
    side = min(box)
    ratio = side / min(width, height)
    sides = (width * ratio, side) if height < width else (side, height * ratio)
    shrink = min((max_side or math.inf) / max(sides), 1)
    return int(sides[0] * shrink + 0.5), int(sides[1] * shrink + 0.5)


def _ratio_inside(width: float, height: float, box: Size) -> float:
    return min(box[0] / width, box[1] / height)


def _inside(width: float, height: float, box: Size, _: int | None) -> Sides:
    ratio = _ratio_inside(width, height, box)
    return int(width * ratio), int(height * ratio)


def _sam(width: float, height: float, box: Size, _: int | None) -> Sides:
    ratio = _ratio_inside(width, height, box)
    return int(width * ratio + 0.5), int(height * ratio + 0.5)


def _janus(width: float, height: float, box: Size, _: int | None) -> Sides:
    ratio = _ratio_inside(width, height, box)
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


def _cover(width: float, height: float, box: Size, _: int | None) -> Sides:
    ratio = max(box[0] / width, box[1] / height)
    return round(width * ratio), round(height * ratio)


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


SHORT_SIDE_RULES: dict[str | None, Rule] = {None: by_short_side, "yolos": _yolos, "vilt": _vilt}
BOX_RULES: dict[str | None, Rule] = {
    "inside": _inside,
    "cover": _cover,
    "sam": _sam,
    "janus": _janus,
    "pixtral": _pixtral,
    "timm_inside": _timm_inside,
    "timm_cover": _timm_cover,
    "dpt": _dpt,
    "dpt_stretch": _dpt_stretch,
    "donut": _donut,
}
RULES = SHORT_SIDE_RULES | BOX_RULES
