"""The colour of each thing that is drawn."""

import functools
import numbers
from typing import Any

import numpy as np

from texbridge.color.colours import Palette, rgba_rows
from texbridge.draw.options import numbers_of
from texbridge.errors import BadIndexError, BadValueError
from texbridge.tensor.tensor import Tensor

# Neighbours differ much in hue, and each stands out on light and on dark frames.
_DISTINCT = (
    "8b45f7 ff3d57 00c2a8 ffb000 2f7bff f550c8 7ed321 ff6f1e 19c8ff c2185b "
    "00a152 ffe033 5a4fe0 ff9ab0 00838f c77dff b5651d 5cf2b0 d50000 8ab4ff"
)


def _default_colours() -> np.ndarray:
    """Return those 20, and then darker and lighter rounds of them, for COCO's 91 classes."""
    levels = np.frombuffer(bytes.fromhex(_DISTINCT), np.uint8).reshape(-1, 3)
    shades = (1, 0), (0.75, 0), (0.8, 51), (0.55, 0), (0.6, 102)
    rounds = [
        np.roll(levels, 7 * n, 0) * float(gain) + lift for n, (gain, lift) in enumerate(shades)
    ]
    return np.pad(np.concatenate(rounds).round() / 255, ((0, 0), (0, 1)), constant_values=1)


_DEFAULT = _default_colours()


def colours_for(colours: Any, classes: Any, count: int, what: str) -> np.ndarray:
    """Return straight RGBA rows: one, or one for each of the `count` things that `what` names."""
    if colours is None:
        return np.asarray(_DEFAULT[_indices(classes, count, what) % len(_DEFAULT)])
    if isinstance(colours, Palette):
        indices = _indices(classes, count, what)
        if count and not 0 <= indices.min() <= indices.max() < len(colours):
            raise BadIndexError(
                f"The {what} need colours {indices.min()} to {indices.max()}, but the Palette has "
                f"{len(colours)}. Add colours, or pass classes= within that range."
            )
        return colours.colours.take(indices, 0)
    if classes is not None:
        raise BadValueError("classes= picks from a palette. Pass colours=tb.Palette(...), or none.")
    if isinstance(colours, Tensor):
        colours = colours.numpy()
    elif not isinstance(colours, np.ndarray) and hasattr(colours, "tolist"):
        colours = colours.tolist()
    is_list = isinstance(colours, list | tuple) or getattr(colours, "ndim", 0) > 0
    if not is_list:
        return _rows([colours])
    if len(colours) and isinstance(colours[0], numbers.Real):
        is_plain = len(colours) <= 4 and all(isinstance(each, numbers.Real) for each in colours)
        return _one(*colours) if is_plain else rgba_rows([colours])
    if len(colours) != count:
        raise BadValueError(
            f"There are {len(colours)} colours for {count} {what}. Give one colour, one for each, "
            "or a tb.Palette."
        )
    return _rows(colours) if count else _DEFAULT[:0]


def _indices(classes: Any, count: int, what: str) -> np.ndarray:
    if classes is None:
        return np.arange(count)
    given = classes
    if type(given) is not np.ndarray or given.dtype.kind not in "iu":
        given = numbers_of(classes)  # Many detectors give their classes as floats.
        if not (abs(given) < 2**53).all() or (given % 1).any():
            raise BadValueError("classes holds fractions or NaN; expected whole numbers.")
    if given.shape != (count,):
        raise BadValueError(f"classes has shape {given.shape}, but there are {count} {what}.")
    return np.asarray(given, np.int64)


@functools.lru_cache(1024, typed=True)  # 1 is not 1.0 here.
def _one(*name_or_numbers: Any) -> np.ndarray:
    first = name_or_numbers[0]
    return rgba_rows([first if isinstance(first, str) else name_or_numbers])


def _rows(colours: Any) -> np.ndarray:
    """Return what `rgba_rows` would. That takes microseconds for each colour."""
    if all(type(each) is str for each in colours):
        return np.concatenate([_one(each) for each in colours])
    try:
        values = np.asarray(colours)
    except ValueError:
        return rgba_rows(colours)
    if values.dtype.kind not in "uif" or values.shape[1:] not in ((3,), (4,)):
        return rgba_rows(colours)
    rgba_rows(np.array([[values.min(), values.max(), 0]], values.dtype))  # It judges the range.
    rows = np.ones((len(values), 4))
    rows[:, : values.shape[1]] = values / (1 if values.dtype.kind == "f" else 255)
    return rows
