"""The options that decide a tensor's size and where the picture lies in it, and their steps."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from texbridge import checks
from texbridge.errors import BadValueError
from texbridge.geometry import steps
from texbridge.geometry.arithmetic import Box, Size
from texbridge.geometry.rules import MARGINS, SIZE_RULES, ratio_inside
from texbridge.geometry.steps import Sides, Step

FITS = ("stretch", "letterbox", "crop", "pad", "crop_or_pad")
FLIPS = (None, "horizontal", "vertical", "both")

_UNSCALED_FITS = ("pad", "crop_or_pad")
_Rounding = Callable[[float], int]
_CROP_ROUNDINGS: dict[str, _Rounding] = {"floor": math.floor, "even": round}
_RESIZE_ROUNDINGS: dict[str, _Rounding] = {"nearest": round, "down": math.floor, "up": math.ceil}


@dataclass(frozen=True, kw_only=True, repr=False)
class Fitting:
    """The geometric options of a `Transform`.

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
    flip: str | None = None

    def __post_init__(self) -> None:
        self._check_values()
        self._check_combination()

    def _check_values(self) -> None:
        checks.one_of("fit", self.fit, FITS)
        checks.one_of("anchor", self.anchor, ("centre", "top_left"))
        checks.one_of("crop_rounding", self.crop_rounding, _CROP_ROUNDINGS)
        checks.one_of("resize_rule", self.resize_rule, SIZE_RULES)
        checks.one_of("resize_rounding", self.resize_rounding, _RESIZE_ROUNDINGS)
        checks.one_of("margin", self.margin, (None, *MARGINS))
        checks.one_of("flip", self.flip, FLIPS)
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
        by_short = isinstance(resize, int) and SIZE_RULES[self.resize_rule].is_by_short_side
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

        if isinstance(self.resize, tuple) or not SIZE_RULES[self.resize_rule].is_by_short_side:
            return {"resize": (scaled(self._box[0], 0), scaled(self._box[1], 1))} | changes
        lengths = {"resize": self.resize, "max_side": self.max_side}
        return {
            name: choose(scaled(length, 0), scaled(length, 1))
            for name, length in lengths.items()
            if length
        } | changes

    def steps(self, offered: Size | None = None) -> list[Step]:
        """Return the steps from a region to its tensor.

        `offered` serves where the options give no size. It is the size of `out=`, for example.
        """
        target = self._target(offered)
        found: list[Step] = []
        if self.align_long_axis:
            found.append(partial(steps.turn, self.turns))
        if self.margin:
            found.append(partial(steps.frame, self.with_margin))
        resize = steps.resize_between_corners if self.align_corners else steps.resize
        rule = self._stretched if self.fit == "stretch" else self._resized
        found.append(partial(resize, partial(rule, target)))
        if self.fit != "stretch":
            found.append(partial(steps.frame, partial(self._window, target)))
        if self.flip:
            found.append(partial(steps.flip, self.flip))
        return found

    def only_stretches(self, offered: Size | None) -> bool:
        """Say whether no step looks at the region's size, so that they take arrays of sizes too."""
        others = self.margin or self.align_corners or self.align_long_axis
        return self.fit == "stretch" and not others and self._target(offered) is not None

    def fixed_size(self, offered: Size | None) -> Size | None:
        """Return the size that the tensor has whatever the source, if there is one."""
        size = None if self._follows_picture else self._target(offered)
        if size is None and isinstance(self.resize, tuple) and self.resize_rule is None:
            return self._around(self._resized(None, 1, 1))
        return size

    def turns(self, width: float, height: float) -> bool:
        """Say whether a region is first rotated 90° clockwise."""
        across, down = self.size or self._box
        return self.align_long_axis and (width - height) * (across - down) < 0

    def with_margin(self, width: float, height: float) -> Box:
        """Return the picture that is resized, in the region's own pixels."""
        if self.margin is None:
            return 0, 0, width, height
        return MARGINS[self.margin](width, height, self.anchor == "centre")

    @property
    def resizes_twice(self) -> bool:
        return SIZE_RULES[self.resize_rule].first_sides is not None

    def intermediate_size(self, width: float, height: float) -> Size | None:
        """Return the size after the first of two resizes, unless either changes nothing."""
        rule = SIZE_RULES[self.resize_rule].first_sides
        first = rule and rule(width, height, self._box, None)
        return None if first in ((width, height), self._resized(None, width, height)) else first

    @property
    def _follows_picture(self) -> bool:
        """Whether a letterbox is padded only up to the next multiple."""
        return self.fit == "letterbox" and bool(self.multiple_of and self.size)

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

    def _stretched(self, size: Size | None, width: float, height: float) -> Size:
        return size or self._around(self._resized(None, width, height))

    def _resized(self, size: Size | None, width: float, height: float) -> Size:
        """Return the size that the whole region is scaled to, before any crop or padding."""
        sides: Sides = width, height
        if isinstance(self.resize, tuple) and self.resize_rule is None:
            sides = self.resize
        elif self.resize is not None:
            sides = SIZE_RULES[self.resize_rule].sides(width, height, self._box, self.max_side)
        elif size is not None and self.fit == "letterbox":
            ratio = ratio_inside(width, height, size)
            sides = width * ratio, height * ratio
        elif size is not None and self.fit == "crop":
            across, down = int(size[1] * width / height), int(size[0] * height / width)
            sides = max(size[0], across), max(size[1], down)
        rounding = _RESIZE_ROUNDINGS[self.resize_rounding]
        return _multiples(sides, self.resize_multiple or 1, rounding)

    def _window(self, size: Size | None, width: Any, height: Any) -> Box:
        """Return the tensor's box, in the pixels of the resized picture."""
        if size is None or self._follows_picture:
            size = self._around((width, height))
        if self.fit in ("crop", "pad"):
            self._check_fits((width, height), size)
        left, top = -self._offset(size[0], width), -self._offset(size[1], height)
        return left, top, left + size[0], top + size[1]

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
