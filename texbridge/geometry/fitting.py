"""The options that decide a tensor's size and where the picture lies in it.

A region goes through three steps, each optional: it gets a `margin`, it is resized, and it is
cropped or padded to the tensor's size. They are only arithmetic here: a conversion does all three
at once.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from texbridge import checks
from texbridge.errors import BadValueError
from texbridge.geometry.resize_rules import BOX_RULES, RULES, Sides, by_short_side
from texbridge.geometry.resize_rules import Size as Size

FITS = ("stretch", "letterbox", "crop", "pad", "crop_or_pad")

Window = tuple[float, float, float, float]  # x, y, width and height, in a region's own pixels

_UNSCALED_FITS = ("pad", "crop_or_pad")
_Rounding = Callable[[float], int]
_CROP_ROUNDINGS: dict[str, _Rounding] = {"floor": math.floor, "even": round}
_RESIZE_ROUNDINGS: dict[str, _Rounding] = {"nearest": round, "down": math.floor, "up": math.ceil}


class Placement(NamedTuple):
    """Where a region of the source lies in its tensor.

    `window` is scaled onto the box of `resized` tensor pixels that starts at `offset`, and the rest
    of the tensor is padding. In a crop the offset is negative.
    """

    size: Size
    offset: tuple[int, int]
    resized: Size
    window: Window


@dataclass(frozen=True, kw_only=True, repr=False)
class Fitting:
    """The size options of a `Transform`, and their arithmetic.

    Every field has a plain default, which also serves pickles that were made before the field.
    """

    size: Size | None = None
    fit: str = "stretch"
    multiple_of: int | None = None
    anchor: str = "centre"
    crop_rounding: str = "floor"
    min_padding: int = 0
    resize: int | Size | None = None
    max_side: int | None = None
    resize_rule: str | None = None
    resize_multiple: float | None = None
    resize_rounding: str = "nearest"
    align_corners: bool = False
    align_long_axis: bool = False
    margin: str | None = None

    def __post_init__(self) -> None:
        self._check_values()
        self._check_combination()

    def _check_values(self) -> None:
        checks.one_of("fit", self.fit, FITS)
        checks.one_of("anchor", self.anchor, ("centre", "top_left"))
        checks.one_of("crop_rounding", self.crop_rounding, _CROP_ROUNDINGS)
        checks.one_of("resize_rule", self.resize_rule, RULES)
        checks.one_of("resize_rounding", self.resize_rounding, _RESIZE_ROUNDINGS)
        checks.one_of("margin", self.margin, (None, "square", "zoedepth"))
        fields = vars(self)
        for name in ("align_corners", "align_long_axis"):
            fields[name] = checks.flag(name, fields[name])
        fields["min_padding"] = _pixels("min_padding", self.min_padding, least=0)
        for name in ("size", "resize", "max_side", "multiple_of"):
            value = fields[name]
            if value is not None:
                is_pair = name == "size" or (name == "resize" and isinstance(value, list | tuple))
                fields[name] = (checks.picture_size if is_pair else _pixels)(name, value)
        multiple = self.resize_multiple
        if multiple is not None and not 2**-16 < checks.number("resize_multiple", multiple) < 2**31:
            raise BadValueError(f"resize_multiple is {multiple}; expected a number of pixels.")

    def _check_combination(self) -> None:
        resize, size, fit = self.resize, self.size, self.fit
        by_short = isinstance(resize, int) and self.resize_rule not in BOX_RULES
        if self.max_side is not None and not (by_short and self.max_side >= min(self._box)):
            raise BadValueError(
                f"max_side={self.max_side} needs resize= to give a short side up to that."
            )
        if resize is not None and size is None and fit != "stretch" and not self.multiple_of:
            raise BadValueError(f"fit={fit!r} needs a size to fit into; pass size=.")
        if resize is not None and size is not None and fit in ("stretch", "letterbox"):
            raise BadValueError(
                f"With resize={resize}, size={size} is a centre crop, so it needs fit='crop' (or "
                f"'pad'). To {fit} to that size, pass resize=None. To scale the picture "
                "differently, change resize= and leave size= out."
            )
        scaled_by_fit = resize is None and size is not None and fit not in _UNSCALED_FITS
        pads_to_multiple = fit == "pad" and size is None and self.multiple_of
        for name, applies, needs in (
            ("resize_rule", resize is not None, "resize="),
            ("align_long_axis", size or isinstance(resize, tuple), "size="),
            ("resize_multiple", not scaled_by_fit, "resize= in place of size="),
            ("resize_rounding", self.resize_multiple, "resize_multiple="),
            ("min_padding", pads_to_multiple, "fit='pad' and multiple_of=, with no size="),
        ):
            if not applies and getattr(self, name) != getattr(Fitting, name):
                raise BadValueError(f"{name}={getattr(self, name)!r} needs {needs}.")

    def _adjusted(self, changes: dict[str, Any]) -> dict[str, Any]:
        """Return the changes of `replace`, with those that must follow to keep the same view."""
        if self.resize is None:
            return changes
        if "resize" in changes:
            if changes["resize"] is not None:
                return changes
            dependent = ("max_side", "resize_rule", "resize_multiple", "resize_rounding")
            return {name: getattr(Fitting, name) for name in dependent} | changes
        if self.size is None or changes.get("size") is None:
            return changes
        new_size = checks.picture_size("size", changes["size"])
        # A crop must stay inside the resized picture, and a padded picture inside the tensor.
        choose = min if self.fit == "pad" else max

        def scaled(length: int, axis: int) -> int:
            return max(round(length * new_size[axis] / (self.size or new_size)[axis]), 1)

        if isinstance(self.resize, tuple) or self.resize_rule in BOX_RULES:
            return {"resize": (scaled(self._box[0], 0), scaled(self._box[1], 1))} | changes
        lengths = {"resize": self.resize, "max_side": self.max_side}
        return {
            name: choose(scaled(length, 0), scaled(length, 1))
            for name, length in lengths.items()
            if length
        } | changes

    @property
    def is_plain_stretch(self) -> bool:
        """Whether each whole region just fills the tensor, where `fixed_size` gives a size."""
        others = self.resize or self.resize_multiple or self.margin or self.align_corners
        return self.fit == "stretch" and not others

    def fixed_size(self, offered: Size | None) -> Size | None:
        """Return the size that the tensor has whatever the source, if there is one.

        `offered` serves where the options give no size. It is the size of `out=`, for example.
        """
        if self.fit == "letterbox" and self.multiple_of and self.size:
            return None
        size = self._target(offered)
        if size is None and isinstance(self.resize, tuple) and self.resize_rule is None:
            return self.placement(1, 1, None).size
        return size

    def placement(self, width: float, height: float, offered_size: Size | None) -> Placement:
        """Return where a region of `width` × `height` source pixels lies in its tensor."""
        window = self.canvas(width, height)
        size = self._target(offered_size)
        resized = self._resized(window[2], window[3], size)
        if size is None or (self.fit == "letterbox" and self.multiple_of and self.size):
            size = self._around(resized)
        if self.fit == "stretch":
            resized = size
        elif self.fit in ("crop", "pad"):
            self._check_fits(resized, size)
        if self.align_corners:
            x, width = _aligned(window[0], window[2], resized[0])
            y, height = _aligned(window[1], window[3], resized[1])
            window = x, y, width, height
        offset = self._offset(size[0], resized[0]), self._offset(size[1], resized[1])
        return Placement(size, offset, resized, window)

    def rotates(self, width: Any, height: Any) -> Any:
        """Say whether a region is first rotated 90° clockwise. It takes arrays as well."""
        across, down = self.size or self._box
        return self.align_long_axis & ((width - height) * (across - down) < 0)

    def canvas(self, width: float, height: float) -> Window:
        """Return the region with its margin: the picture that is resized."""
        if self.margin is None:
            return 0, 0, width, height
        if self.margin == "zoedepth":
            left, top = (int(math.sqrt(side / 2) * 3) for side in (width, height))
            return -left, -top, width + 2 * left, height + 2 * top
        side = max(width, height)
        if self.anchor == "top_left":
            return 0, 0, side, side
        return -((side - width) // 2), -((side - height) // 2), side, side

    def intermediate_size(self, width: float, height: float) -> Size | None:
        """Return the size after the first of two resizes, where the reference makes two."""
        if self.resize_rule != "donut":
            return None
        first = by_short_side(width, height, self._box, None)
        return None if first in ((width, height), self._resized(width, height, None)) else first

    @property
    def _box(self) -> Size:
        """`resize` as a (width, height)."""
        return self.resize if isinstance(self.resize, tuple) else (self.resize or 0,) * 2

    def _target(self, offered: Size | None) -> Size | None:
        """Return the size to fit into, if there is one."""
        size = self.size or (None if self.resize or self.resize_multiple else offered)
        return size and (
            _multiples(size, self.multiple_of, math.ceil) if self.multiple_of else size
        )

    def _resized(self, width: float, height: float, size: Size | None) -> Size:
        """Return the size that the whole region is scaled to, before any crop or padding."""
        sides: Sides = width, height
        if isinstance(self.resize, tuple) and self.resize_rule is None:
            sides = self.resize
        elif self.resize is not None:
            sides = RULES[self.resize_rule](width, height, self._box, self.max_side)
        elif size is not None and self.fit == "letterbox":
            ratio = min(size[0] / width, size[1] / height)
            sides = width * ratio, height * ratio
        elif size is not None and self.fit == "crop":
            across, down = int(size[1] * width / height), int(size[0] * height / width)
            sides = max(size[0], across), max(size[1], down)
        rounding = _RESIZE_ROUNDINGS[self.resize_rounding]
        return _multiples(sides, self.resize_multiple or 1, rounding)

    def _around(self, resized: Size) -> Size:
        """Return the size of a tensor that follows the resized picture."""
        if not self.multiple_of:
            return resized
        rounding = {"stretch": "nearest", "crop": "down"}.get(self.fit, "up")
        sides = resized[0] + self.min_padding, resized[1] + self.min_padding
        return _multiples(sides, self.multiple_of, _RESIZE_ROUNDINGS[rounding])

    def _check_fits(self, resized: Size, size: Size) -> None:
        inner, outer = (size, resized) if self.fit == "crop" else (resized, size)
        if inner[0] > outer[0] or inner[1] > outer[1]:
            problem = "leaves only" if self.fit == "crop" else "leaves a picture of"
            raise BadValueError(
                f"The size to {self.fit} to is {size[0]}×{size[1]}, but resize={self.resize} "
                f"{problem} {resized[0]}×{resized[1]}. Change resize= or size=, or pass "
                "fit='crop_or_pad'."
            )

    def _offset(self, side: int, resized: int) -> int:
        """Return where the resized region starts in the tensor: negative in a crop."""
        if self.anchor == "top_left":
            return 0
        if resized <= side:
            return (side - resized) // 2
        return -_CROP_ROUNDINGS[self.crop_rounding]((resized - side) / 2)


def _pixels(name: str, value: Any, least: int = 1) -> int:
    count = checks.whole(name, value)
    if not least <= count < 2**31:
        raise BadValueError(f"{name} is {value!r}; expected at least {least}, and below 2³¹.")
    return count


def _multiples(sides: Sides, multiple: float, rounding: _Rounding) -> Size:
    """Round both sides to multiples, and never down to nothing."""
    across, down = rounding(sides[0] / multiple) or 1, rounding(sides[1] / multiple) or 1
    return int(across * multiple) or 1, int(down * multiple) or 1


def _aligned(start: float, length: float, count: int) -> tuple[float, float]:
    """Return the span whose `count` samples run from the first pixel's centre to the last one's."""
    if length <= 1:
        return start, length
    step = (length - 1) / (count - 1) if count > 1 else 1
    return start + (1 - step) / 2, step * count
