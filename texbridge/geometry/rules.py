"""Rules that choose a resized picture's size, or its margin. models/ adds those of its own."""

from collections.abc import Callable
from typing import NamedTuple

from texbridge.geometry.arithmetic import Box, Size
from texbridge.geometry.steps import Sides


class SizeRule(NamedTuple):
    """Its functions take the picture's width and height, `resize` as a box, and `max_side`."""

    sides: Callable[[float, float, Size, int | None], Sides]
    is_by_short_side: bool = False  # Or else `resize` is a box.
    first_sides: Callable[[float, float, Size, int | None], Size] | None = None  # Of two resizes.


def by_short_side(width: float, height: float, box: Size, max_side: int | None) -> Size:
    """Set the short side and truncate the long one, as torchvision and transformers do."""
    short, long = sorted((width, height))
    exact = short_side(short, long, min(box), max_side)
    new_short = max(round(exact), 1)
    new_long = max(int(long if new_short == short else exact * long / short), 1)
    return (new_short, new_long) if width < height else (new_long, new_short)


def short_side(short: float, long: float, side: int, max_side: int | None) -> float:
    if max_side is not None and long / short * side > max_side:
        return max_side * short / long
    return side


def ratio_inside(width: float, height: float, box: Size) -> float:
    return min(box[0] / width, box[1] / height)


def _inside(width: float, height: float, box: Size, _: int | None) -> Sides:
    ratio = ratio_inside(width, height, box)
    return int(width * ratio), int(height * ratio)


def _cover(width: float, height: float, box: Size, _: int | None) -> Sides:
    ratio = max(box[0] / width, box[1] / height)
    return round(width * ratio), round(height * ratio)


def _square(width: float, height: float, is_centred: bool) -> Box:
    side = max(width, height)
    left, top = (-((side - width) // 2), -((side - height) // 2)) if is_centred else (0, 0)
    return left, top, left + side, top + side


SIZE_RULES: dict[str | None, SizeRule] = {
    None: SizeRule(by_short_side, is_by_short_side=True),
    "inside": SizeRule(_inside),
    "cover": SizeRule(_cover),
}
# Each gives the picture with its margin, in the picture's own pixels.
MARGINS: dict[str, Callable[[float, float, bool], Box]] = {"square": _square}
