"""The options that are numbers for the channels: scale and bias, mean and std, pad, background."""

from typing import Any, NamedTuple

import numpy as np

from texbridge import checks
from texbridge.color.colours import rgba_of
from texbridge.engine.params import ONES, ZEROS, Four, Params
from texbridge.errors import BadValueError

Numbers = tuple[float, ...]

PAD_MODES = ("edge", "reflect", "symmetric")
NEEDS_TRANSPARENCY = (
    "background= needs transparency, but this source's fourth channel counts as data: a render "
    "target's alpha is often 0. Pass alpha='straight' or 'premultiplied'."
)


class Values(NamedTuple):
    scale: Numbers | None = None
    bias: Numbers | None = None
    mean: Numbers | None = None
    std: Numbers | None = None
    background: Numbers | None = None
    pad: Numbers | str = (0.0,)

    @classmethod
    def checked(
        cls,
        scale: Any = None,
        bias: Any = None,
        mean: Any = None,
        std: Any = None,
        background: Any = None,
        pad: Any = 0.0,
    ) -> "Values":
        if (scale is not None or bias is not None) and (mean is not None or std is not None):
            raise BadValueError("Give scale= and bias=, or mean= and std=, but not both pairs.")
        given = ("scale", scale), ("bias", bias), ("mean", mean), ("std", std)
        found = [None if value is None else checks.numbers(name, value) for name, value in given]
        if 0 in (found[3] or ()):
            raise BadValueError(f"std is {std!r}; expected numbers other than 0.")
        if isinstance(pad, str):
            checks.one_of("pad", pad, PAD_MODES)
        else:
            pad = (pad,) if type(pad) is float else checks.numbers("pad", pad, finite=False)
        colour = None if background is None else _colour(background)
        return cls(found[0], found[1], found[2], found[3], colour, pad)

    def changed(self, changes: dict[str, Any]) -> "Values":
        """Return a copy with some options replaced. Only those are checked."""
        given, new = Values.checked(**changes), list(self)
        if given.scale or given.bias:
            new[2:4] = None, None
        elif given.mean or given.std:
            new[0:2] = None, None
        for index, name in enumerate(self._fields):
            if name in changes:
                new[index] = given[index]
        return Values._make(new)

    @property
    def is_scaled(self) -> bool:
        return self[:4] != (None, None, None, None)

    def to_params(self, count: int, *, undo: bool, factor: float = 1) -> Params:
        """Return the Params for `count` channels, which are multiplied by `factor` first.

        `undo` reverses a normalisation by mean and std.
        """
        subtrahend = ZEROS
        if self.mean is None and self.std is None:
            scale = per_channel("scale", self.scale, 1.0, count)
            bias = per_channel("bias", self.bias, 0.0, count)
        else:
            scale = std = per_channel("std", self.std, 1.0, count)
            bias = mean = per_channel("mean", self.mean, 0.0, count)
            if not undo:
                # The bias makes up for what a float32 cannot hold of the mean.
                subtrahend = tuple(np.array(mean, np.float32).tolist())
                scale = tuple(1 / each for each in std)
                bias = tuple((s - m) / d for s, m, d in zip(subtrahend, mean, std, strict=True))
        if factor != 1:
            scale = tuple(factor * each for each in scale)
        return Params(
            subtrahend,
            scale,
            bias,
            scale == ONES and bias == subtrahend == ZEROS,
            ZEROS if isinstance(self.pad, str) else per_channel("pad", self.pad, 0.0, count),
            self.background or ZEROS[:3],
        )


def with_displaced(changes: dict[str, Any]) -> dict[str, Any]:
    """Add to some changes that a new `scale` or `bias` ends `mean` and `std`, and the reverse."""
    for given, displaced in (
        (("scale", "bias"), ("mean", "std")),
        (("mean", "std"), ("scale", "bias")),
    ):
        if any(changes.get(name) is not None for name in given):
            changes = dict.fromkeys(displaced) | changes
    return changes


def per_channel(name: str, values: Numbers | None, default: float, count: int) -> Four:
    """Return four values, of which the first `count` are the channels'."""
    if values is None or len(values) == 1:
        return (default if values is None else values[0],) * 4
    if len(values) != count:
        remedy = (
            f"or {count}, or choose the channels with channels=" if 1 < count <= 4 else "for all"
        )
        raise BadValueError(
            f"{name} has {len(values)} values but there are {count} channels. Give one value "
            f"{remedy}."
        )
    return (*values, *(default,) * (4 - count))


def _colour(value: Any) -> Numbers:
    """Return a name, a grey or an RGB as three numbers. Whole numbers above 1 count to 255."""
    colour = rgba_of(value) if isinstance(value, str) else checks.numbers("background", value)
    if not isinstance(value, str) and max(colour) > 1:
        if max(colour) > 255 or any(each % 1 for each in colour):
            raise BadValueError(
                f"background is {value!r}; expected numbers from 0 to 1, or whole ones up to 255."
            )
        colour = tuple(each / 255 for each in colour)
    if len(colour) == 2 or colour[3:] not in ((), (1,)) or min(colour) < 0:
        raise BadValueError(
            f"background is {value!r}; expected an opaque colour: a name, a grey, or red, green "
            "and blue."
        )
    return (colour * 3)[:3]
