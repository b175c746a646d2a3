"""Checked access to the settings of one config."""

import reprlib
from collections.abc import Collection, Mapping
from typing import Any

from texbridge import checks
from texbridge.errors import BadValueError
from texbridge.geometry.arithmetic import Size

Colour = tuple[float, ...]

_MOST_COUNT = 256


class Settings(dict[str, Any]):
    """A config's settings over its family's defaults. Each error names the setting at fault."""

    def refusal(self, key: str, reason: str) -> BadValueError:
        value = reprlib.repr(self.get(key))
        return BadValueError(f"The setting {key}={value} cannot be honoured: {reason}.")

    def is_on(self, key: str) -> bool:
        """Read a switch. In transformers, null turns it off; it does not ask for the default."""
        return self.get(key) is not None and checks.flag(key, self[key])

    def positive(self, key: str) -> float:
        value = checks.number(key, self.get(key))
        if isinstance(self[key], bool) or not 2**-31 < value < 2**31:
            raise self.refusal(key, "expected a number above 0 and below 2³¹")
        return value

    def pixels(self, key: str) -> int:
        return self._length(key, self.get(key))

    def count(self, key: str) -> int:
        """Read a number of tiles, frames or patches a side."""
        if (count := self.pixels(key)) > _MOST_COUNT:
            raise self.refusal(key, f"expected at most {_MOST_COUNT}")
        return count

    def _length(self, key: str, value: Any) -> int:
        # Some JSON writers spell 224 as 224.0.
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        if not (is_number and 0 < value < 2**31 and value == int(value)):
            raise self.refusal(key, "expected whole numbers of pixels, from 1 to 2³¹")
        return int(value)

    def sides(self, key: str, spellings: Collection[str], *, square: bool = True) -> dict[str, int]:
        """Read a size as named sides. Their names, sorted and joined, must be among `spellings`.

        Older configs give [height, width], or one number, which is a square or the short side.
        """
        value = self.get(key)
        if isinstance(value, list | tuple) and len(value) == 2:
            value = {"height": value[0], "width": value[1]}
        elif not isinstance(value, Mapping):
            side = self._length(key, value)
            value = {"height": side, "width": side} if square else {"shortest_edge": side}
            if not square and self.get("max_size") is not None:
                value["longest_edge"] = self.pixels("max_size")
        sides = {name: self._length(key, side) for name, side in value.items() if side is not None}
        if spelling_of(sides) not in spellings:
            raise self.refusal(key, f"expected the keys {' or '.join(map(repr, spellings))}")
        return sides

    def resize_sides(self, spellings: Collection[str]) -> dict[str, int]:
        return self.sides("size", spellings, square=self.is_on("default_to_square"))

    def size(self, key: str) -> Size:
        sides = self.sides(key, ["height width"])
        return sides["width"], sides["height"]

    def listed_sizes(self, key: str) -> list[Size]:
        """Read a list of [height, width]."""
        pairs = self.get(key)
        is_list = isinstance(pairs, list | tuple) and len(pairs) > 0
        if not (
            is_list and all(isinstance(each, list | tuple) and len(each) == 2 for each in self[key])
        ):
            raise self.refusal(key, "expected a list of [height, width]")
        return [
            (self._length(key, width), self._length(key, height)) for height, width in self[key]
        ]

    def colour(self, key: str, channels: int = 3) -> Colour:
        """Read one number, or one for each channel."""
        values = checks.numbers(key, self.get(key))
        if len(values) not in (1, channels):
            raise self.refusal(key, f"expected one number or {channels}")
        if key.endswith("std") and 0 in values:
            raise self.refusal(key, "expected numbers other than 0")
        return values * (channels // len(values))

    def gain(self) -> float:
        """Return what a white pixel is rescaled to. References start from 255, and we from 1."""
        return 255 * (self.positive("rescale_factor") if self.is_on("do_rescale") else 1)


def spelling_of(sides: Mapping[str, int]) -> str:
    return " ".join(sorted(map(str, sides)))
