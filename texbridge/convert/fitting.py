"""The options that decide a tensor's size and where the picture lies in it."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from texbridge import checks
from texbridge.convert import options
from texbridge.errors import BadValueError

Size = tuple[int, int]


class Placement(NamedTuple):
    """Where a region of the source lies in its tensor.

    `window` is (x, y, width, height) in the region's own pixels. It is scaled onto the box of
    `resized` tensor pixels that starts at `offset`, and the rest of the tensor is padding. In a
    crop the offset is negative.
    """

    size: Size
    offset: tuple[int, int]
    resized: Size
    window: tuple[float, float, float, float]


@dataclass(frozen=True, kw_only=True, repr=False)
class Fitting:
    """The size options of a `Transform`, and their arithmetic.

    Every field has a plain default, which also serves pickles that were made before the field.
    """

    size: Size | None = None
    fit: str = "stretch"
    resize: int | Size | None = None
    max_side: int | None = None
    crop_rounding: str = "floor"

    def __post_init__(self) -> None:
        fields = vars(self)
        checks.one_of("fit", self.fit, options.FITS)
        checks.one_of("crop_rounding", self.crop_rounding, ("floor", "even"))
        if self.size is not None:
            fields["size"] = checks.picture_size("size", self.size)
        if isinstance(self.resize, list | tuple):
            fields["resize"] = checks.picture_size("resize", self.resize)
        elif self.resize is not None:
            fields["resize"] = checks.picture_size(
                "resize", [checks.whole("resize", self.resize)] * 2
            )[0]
        if self.max_side is not None:
            fields["max_side"] = checks.whole("max_side", self.max_side)
            if not isinstance(self.resize, int) or self.max_side < self.resize:
                raise BadValueError(
                    f"max_side={self.max_side} needs resize= to give a short side up to that."
                )
        if self.resize is not None and self.size is None and self.fit != "stretch":
            raise BadValueError(f"fit={self.fit!r} needs a size to fit into; pass size=.")
        if self.resize is not None and self.size is not None and self.fit != "crop":
            raise BadValueError(
                f"With resize={self.resize}, size={self.size} is a centre crop, so it needs "
                f"fit='crop'. To {self.fit} to that size, pass resize=None, max_side=None."
            )

    @property
    def is_plain_stretch(self) -> bool:
        """Whether each whole region just fills the tensor, where `fixed_size` gives a size."""
        return self.fit == "stretch" and self.resize is None

    def fixed_size(self, offered: Size | None) -> Size | None:
        """Return the size that the tensor has whatever the source, if there is one.

        `offered` serves where the options give no size. It is the size of `out=`, for example.
        """
        if self.resize is None:
            return self.size or offered
        return self.size or (self.resize if isinstance(self.resize, tuple) else None)

    def placement(self, width: float, height: float, offered_size: Size | None) -> Placement:
        """Return where a region of `width` × `height` source pixels lies in its tensor."""
        size = self.fixed_size(offered_size)
        resized = self._resized(width, height, size)
        size = size or resized
        if self.resize is not None and (resized[0] < size[0] or resized[1] < size[1]):
            raise BadValueError(
                f"The crop is {size[0]}×{size[1]}, but resize={self.resize} leaves only "
                f"{resized[0]}×{resized[1]}. Raise resize= with size=, or pass resize=None."
            )
        offset = self._offset(size[0], resized[0]), self._offset(size[1], resized[1])
        return Placement(size, offset, resized, (0, 0, width, height))

    def _adjusted(self, changes: dict[str, Any]) -> dict[str, Any]:
        """Return the changes of `replace`, with those that must follow to keep the same view."""
        return changes

    def _resized(self, width: float, height: float, size: Size | None) -> Size:
        """Return the size that the whole region is scaled to, before any crop or padding."""
        if isinstance(self.resize, int):
            return _by_short_side(width, height, self.resize, self.max_side)
        if self.resize is not None:
            return self.resize
        if size is None:
            return max(round(width), 1), max(round(height), 1)
        if self.fit == "letterbox":
            ratio = min(size[0] / width, size[1] / height)
            return max(round(width * ratio), 1), max(round(height * ratio), 1)
        if self.fit == "crop":
            return max(size[0], int(size[1] * width / height)), max(
                size[1], int(size[0] * height / width)
            )
        return size

    def _offset(self, side: int, resized: int) -> int:
        """Return where the resized region starts in the tensor: negative in a crop."""
        if resized <= side:
            return (side - resized) // 2
        return -(round if self.crop_rounding == "even" else math.floor)((resized - side) / 2)


def _by_short_side(width: float, height: float, side: int, max_side: int | None) -> Size:
    """Resize as torchvision and transformers do, down to the order of their float operations."""
    short, long = sorted((width, height))
    exact: float = side
    if max_side is not None and long / short * side > max_side:
        exact = max_side * short / long
    new_short = max(round(exact), 1)
    new_long = max(int(long if new_short == short else exact * long / short), 1)
    return (new_short, new_long) if width < height else (new_long, new_short)
