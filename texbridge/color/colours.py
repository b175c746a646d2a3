"""Colormaps and palettes: the lists of colours that single values are shown in."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from texbridge import checks
from texbridge.errors import BadTypeError, BadValueError, LimitError

MAX_COLOURS = 65536

_PICKLE_VERSION = 1


def _named_map(name: str) -> Any:
    import cmap

    try:
        return cmap.Colormap(name)
    except ValueError:
        raise BadValueError(
            f"There is no colormap {name!r}. Try 'viridis', 'magma', 'turbo', 'gray', 'coolwarm', "
            "'tab20', or any other name in the cmap package's catalog."
        ) from None


@functools.lru_cache(64)
def _named_gradient(name: str) -> bytes:
    return _to_bytes(_named_map(name).lut(256))


@functools.lru_cache(64)
def _named_colours(name: str) -> bytes:
    return _to_bytes(_named_map(name).color_stops.color_array)


def _to_bytes(colours: Any) -> bytes:
    return np.asarray(colours, "<f4").tobytes()


def _rgba_of(text: str | None) -> tuple[float, ...]:
    import cmap

    try:
        return tuple(cmap.Color(text).rgba)
    except ValueError:
        raise BadValueError(
            f"{text!r} is not a colour; expected a CSS name or '#rrggbb'."
        ) from None


def _given_colours(colours: Any, least: int) -> bytes:
    return _to_bytes(rgba_rows(colours, least))


def rgba_rows(colours: Any, least: int = 1) -> np.ndarray:
    """Return RGBA floats for names, None (transparent), and RGB or RGBA numbers."""
    if not isinstance(colours, list | tuple | np.ndarray) or getattr(colours, "ndim", 1) == 0:
        raise BadTypeError(f"The colours are {colours!r}; expected a name or a list of colours.")
    if len(colours) > MAX_COLOURS:
        raise LimitError(f"There are {len(colours):,} colours; the limit is {MAX_COLOURS:,}.")
    if len(colours) < least:
        raise BadValueError(f"There are {len(colours)} colours; expected at least {least}.")
    numeric = {
        n: np.asarray(each) for n, each in enumerate(colours) if not isinstance(each, str | None)
    }
    for n, each in numeric.items():
        if each.shape not in ((3,), (4,)) or each.dtype.kind not in "uif":
            raise BadValueError(
                f"Colour {n} is {colours[n]!r}; expected 3 or 4 numbers, or a name."
            )
    values = np.concatenate([np.zeros(0, np.uint8), *numeric.values()])
    full = 1 if values.dtype.kind == "f" else 255
    if not ((values >= 0) & (values <= full)).all():
        raise BadValueError(
            f"The colours reach from {values.min()} to {values.max()}; expected whole numbers "
            "from 0 to 255 throughout, or floats from 0 to 1."
        )
    if full == 255 and values.dtype != np.uint8 and values.max() == 1:
        raise BadValueError(
            "The colours are whole numbers no larger than 1, which on the scale of 0 to 255 is "
            "nearly black. Write 1.0 or 255 for full intensity."
        )
    table = np.ones((len(colours), 4))
    for n, each in enumerate(colours):
        rgba = numeric[n] / full if n in numeric else _rgba_of(each)
        table[n, : len(rgba)] = rgba
    return table


@dataclass(frozen=True, init=False, repr=False)
class _Colours:
    table: bytes

    @property
    def colours(self) -> np.ndarray:
        """The colours, as read-only RGBA rows in 0..1."""
        return np.frombuffer(self.table, "<f4").reshape(-1, 4)

    def __len__(self) -> int:
        return len(self.table) // 16

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} colours>"

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _PICKLE_VERSION, **vars(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(checks.pickled_fields(type(self).__name__, state, _PICKLE_VERSION))


@dataclass(frozen=True, init=False, repr=False)
class Colormap(_Colours):
    """Shows one channel through a gradient.

        tb.to_image(depth, lut=tb.Colormap("turbo", range="auto"))

    `colours` is a name from the cmap package, or colours to space evenly. `range` gives the values
    at the two ends; "auto" takes the lowest and the highest finite value. `sigmoid` turns logits
    into probabilities first. NaN is transparent.
    """

    range: tuple[float, float] | str
    sigmoid: bool

    def __init__(
        self, colours: Any = "viridis", range: Any = (0, 1), *, sigmoid: bool = False
    ) -> None:
        ends = (
            checks.one_of("range", range, ["auto"])
            if isinstance(range, str)
            else checks.numbers("range", range)
        )
        if ends != "auto" and (len(ends) != 2 or ends[0] == ends[1]):
            raise BadValueError(f"range is {range!r}; expected two different numbers, or 'auto'.")
        table = _named_gradient(colours) if isinstance(colours, str) else _given_colours(colours, 2)
        vars(self).update(table=table, range=ends, sigmoid=checks.flag("sigmoid", sigmoid))


@dataclass(frozen=True, init=False, repr=False)
class Palette(_Colours):
    """Shows labels, or the argmax over all channels, as colours.

        tb.to_image(logits, lut=tb.Palette([None, "red", (0, 128, 255)]))

    `colours` is a list, or a name such as "tab20". None is transparent, and so is a label that has
    no colour.
    """

    def __init__(self, colours: Any) -> None:
        table = _named_colours(colours) if isinstance(colours, str) else _given_colours(colours, 1)
        vars(self).update(table=table)
