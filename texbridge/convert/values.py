"""The options that are numbers, which may change on every frame without a new plan."""

import math
from typing import Any, NamedTuple

import numpy as np

from texbridge import checks
from texbridge.color.colours import rgba_rows
from texbridge.engine.params import ONES, ZEROS, ChannelValues
from texbridge.engine.plan.blur import MOST_SIGMA
from texbridge.errors import BadValueError, LimitError
from texbridge.tensor.intake import is_torch

# One number, one for each channel, or a row of those for each item.
Numbers = tuple[Any, ...]

PAD_MODES = ("edge", "reflect", "symmetric")
NEEDS_TRANSPARENCY = (
    "background= needs transparency, but this source's fourth channel counts as data: a render "
    "target's alpha is often 0. Pass alpha='straight' or 'premultiplied'."
)

_SCALING = ("scale", "bias", "mean", "std")


class Traits(NamedTuple):
    """The facts about some Values that shape a plan, without their numbers."""

    is_scaled: bool = False
    table: str | None = None  # Where uniforms cannot hold them; see Shade.values.
    pad_mode: str = "constant"
    has_large_pad: bool = False  # The pad is so large that float32 could round it.
    has_background: bool = False
    blurs: bool = False


class Values(NamedTuple):
    scale: Numbers | None = None
    bias: Numbers | None = None
    mean: Numbers | None = None
    std: Numbers | None = None
    pad: Numbers | str = (0.0,)
    background: Numbers | None = None
    blur: float | None = None

    def changed(self, changes: dict[str, Any]) -> "Values":
        """Return a copy with some options replaced, which are checked."""
        fields = self._asdict() | with_displaced(changes)
        for name, value in changes.items():
            if value is not None or name == "pad":
                fields[name] = _CHECKS.get(name, _numbers)(name, value)
        new = Values(**fields)
        if (new.scale or new.bias) and (new.mean or new.std):
            raise BadValueError("Give scale= and bias=, or mean= and std=, but not both pairs.")
        if "std" in changes and 0 in flat(new.std):
            raise BadValueError(f"std is {changes['std']!r}; expected numbers other than 0.")
        return new

    def traits(self) -> Traits:
        pad, table, is_scaled = self.pad, None, False
        for numbers in (self.scale, self.bias, self.mean, self.std):
            if numbers:
                is_scaled = True
                if _is_per_item(numbers):
                    table = "item table"
                elif len(numbers) > 4:
                    table = table or "table"
        mode, pad = (pad, ZEROS) if isinstance(pad, str) else ("constant", pad)
        table = table or ("table" if len(pad) > 4 else None)
        is_large = max(map(abs, pad)) > 2**20
        return Traits(
            is_scaled, table, mode, is_large, bool(self.background), self.blur is not None
        )

    def of_items(self, items: range, total: int) -> "Values":
        """Keep the rows of some items, in those values that have one for each of `total`."""
        if not items:
            return self._replace(scale=None, bias=None, mean=None, std=None)
        kept: dict[str, Any] = {}
        for name in _SCALING:
            if (rows := getattr(self, name)) and _is_per_item(rows):
                if len(rows) not in (1, total):
                    raise BadValueError(
                        f"{name} has {len(rows)} rows, but there are {total} items."
                    )
                rows = rows[items.start : items.stop] if len(rows) > 1 else rows
                kept[name] = rows[0] if len(rows) == 1 else rows
        return self._replace(**kept)

    def of_pasted(self, first: int, count: int, total: int) -> "Values":
        """Like `of_items`, where rows may also be given for the `count` mappings alone."""
        given = (getattr(self, name) for name in _SCALING)
        if count != total and any(
            rows and _is_per_item(rows) and len(rows) == count for rows in given
        ):
            return self.of_items(range(count), count)
        return self.of_items(range(first, first + count), total)

    def of_channels(self, channels: range, total: int) -> "Values":
        """Keep the numbers of some channels, in those values that have one for each of `total`."""
        part = slice(channels.start, channels.stop)
        kept: dict[str, Any] = {}
        for name in _SCALING:
            if (numbers := getattr(self, name)) and _length(numbers) == total:
                is_per_item = _is_per_item(numbers)
                kept[name] = tuple(row[part] for row in numbers) if is_per_item else numbers[part]
        return self._replace(**kept)

    def lengths(self) -> set[int]:
        """Return the numbers of channels that the values are given for."""
        return {_length(numbers) for name in _SCALING if (numbers := getattr(self, name))}

    def for_channels(self, count: int, *, undo: bool) -> ChannelValues:
        """Return the numbers for `count` channels. `undo` reverses a normalisation."""
        pad = ZEROS if isinstance(self.pad, str) else _spread("pad", self.pad, ZEROS, count)
        if self.mean is None and self.std is None:
            scale = _spread("scale", self.scale, ONES, count)
            return ChannelValues(ZEROS, scale, _spread("bias", self.bias, ZEROS, count), pad)
        mean, std = _spread("mean", self.mean, ZEROS, count), _spread("std", self.std, ONES, count)
        if undo:
            return ChannelValues(ZEROS, std, mean, pad)
        scale = tuple([1 / each for each in std]) if type(std) is tuple else 1 / std
        return ChannelValues(mean, scale, ZEROS, pad)


NO_VALUES = Values()
VALUE_NAMES = frozenset(Values._fields)


def split_keywords(keywords: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the keywords that shape a plan, and those that are Values."""
    shaping = {name: value for name, value in keywords.items() if name not in VALUE_NAMES}
    return shaping, {name: value for name, value in keywords.items() if name in VALUE_NAMES}


def with_displaced(changes: dict[str, Any]) -> dict[str, Any]:
    """Add to some changes that a new `scale` or `bias` ends `mean` and `std`, and the reverse."""
    if changes.get("scale") is not None or changes.get("bias") is not None:
        return {"mean": None, "std": None} | changes
    if changes.get("mean") is not None or changes.get("std") is not None:
        return {"scale": None, "bias": None} | changes
    return changes


def flat(numbers: Numbers | None) -> tuple[float, ...]:
    """Return all the numbers of an option, for whichever item."""
    if numbers and _is_per_item(numbers):
        return tuple([each for row in numbers for each in row])
    return numbers or ()


def _is_per_item(numbers: Numbers) -> bool:
    return type(numbers[0]) is tuple


def _length(numbers: Numbers) -> int:
    return len(numbers[0] if _is_per_item(numbers) else numbers)


def _spread(name: str, numbers: Numbers | None, default: Numbers, count: int) -> Any:
    """Return four numbers for a group of channels, or an array of (items, groups, 4)."""
    if numbers is None:
        return default
    is_per_item, length = _is_per_item(numbers), _length(numbers)
    if length not in (1, count):
        remedy = f"or {count}, or choose the channels with channels=" if count > 1 else "for all"
        raise BadValueError(
            f"{name} has {length} values but there are {count} channels. Give one value {remedy}."
            + " For one value for each item, give the shape (N, 1)." * (not is_per_item)
        )
    if not is_per_item and length <= 4:
        return numbers * 4 if length == 1 else numbers + default[length:]
    rows = np.array(numbers, ndmin=2)
    spread = np.full((len(rows), -(-count // 4) * 4), default[0])
    spread[:, :count] = rows
    return spread.reshape(len(rows), -1, 4)


def _numbers(name: str, value: Any, *, finite: bool = True) -> Numbers:
    if type(value) is float and math.isfinite(value):
        return (value,)
    value = value.tolist() if hasattr(value, "tolist") else value
    listed = value if isinstance(value, list | tuple) else (value,)
    if listed and finite and isinstance(listed[0], list | tuple | np.ndarray):
        rows = tuple([_numbers(name, row) for row in listed])
        if len(set(map(len, rows))) > 1 or any(map(_is_per_item, rows)):
            raise BadValueError(f"{name} is no table of numbers; expected (N, C) or (N, 1).")
        return rows
    if not listed:
        raise BadValueError(f"{name} has 0 values; expected one, or one per channel.")
    return tuple([checks.number(name, each, finite=finite) for each in listed])


def _pad(name: str, value: Any) -> Numbers | str:
    if isinstance(value, str):
        return checks.one_of(name, value, PAD_MODES)  # type: ignore[no-any-return]
    return _numbers(name, value, finite=False)


def _colour(name: str, value: Any) -> Numbers:
    """Return a name, a grey or an RGB as three numbers, by the rule of a Palette's colours."""
    colour = value
    if not isinstance(value, str):
        checks.numbers(name, value)
        colour = np.ravel(value.tolist() if is_torch(value) else value)
        colour = colour.repeat(3) if len(colour) == 1 else colour
    try:
        *rgb, alpha = rgba_rows([colour])[0].tolist()
    except BadValueError as error:
        raise BadValueError(f"{name} is {value!r}. {error}") from None
    if alpha != 1:
        raise BadValueError(f"{name} is {value!r}; expected an opaque colour.")
    return tuple(rgb)


def _sigma(name: str, value: Any) -> float:
    if (sigma := checks.number(name, value)) < 0:
        raise BadValueError(f"{name} is {value!r}; expected a sigma of 0 or more pixels.")
    if sigma > MOST_SIGMA:
        raise LimitError(f"{name} is {value!r}; the limit is {MOST_SIGMA:,} pixels.")
    return sigma


_CHECKS: dict[str, Any] = {"pad": _pad, "background": _colour, "blur": _sigma}
