"""Checks of the options that both directions share."""

import difflib
import functools
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar

from texbridge import checks
from texbridge.errors import BadTypeError, BadValueError
from texbridge.tensor.shape import check_layout

ORIGINS = ("bottom", "top")
FITS = ("stretch", "letterbox", "crop")
FILTERS = ("nearest", "bilinear", "bicubic", "lanczos", "area")
# Only a Transform has these, to match what particular models were trained on.
MODEL_FILTERS = ("gaussian", "nearest_float32", "bicubic_two_pass")
TRANSFERS = (None, "srgb_to_linear", "linear_to_srgb")
ALPHAS = (None, "straight", "premultiplied", "data")
FLIPS = (None, "horizontal", "vertical", "both")

T = TypeVar("T")

_IMMUTABLE_TYPES = (int, float, str, type, type(None))


def refuse_unknown(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            close = difflib.get_close_matches(name, known, 1)
            hint = f"Did you mean {close[0]}=?" if close else f"There are {', '.join(known)}."
            raise BadTypeError(f"There is no option {name}= here. {hint}")


def checked_in_common(given: Any) -> dict[str, Any]:
    """Check what a Transform and a PictureOptions share, and return the fields that are tidied."""
    checks.one_of("origin", given.origin, ORIGINS)
    checks.one_of("transfer", given.transfer, TRANSFERS)
    checks.one_of("alpha", given.alpha, ALPHAS)
    checks.one_of("flip", given.flip, FLIPS)
    return {
        "antialias": checks.flag("antialias", given.antialias),
        "channels": _channels(given.channels),
        "layout": None if given.layout is None else check_layout(given.layout),
    }


def _channels(value: Any) -> int | str | None:
    """Check a channel count, or an order such as "bgr"."""
    if isinstance(value, str):
        value = value.lower()
        valid = 1 <= len(value) <= 4 and set(value) <= set("rgba")
    else:
        value = None if value is None else checks.whole("channels", value)
        valid = value is None or 1 <= value <= 4
    if not valid:
        raise BadValueError(f"channels is {value!r}; expected 1 to 4, or an order such as 'bgr'.")
    return value  # type: ignore[no-any-return]


class _MutableError(Exception):
    """Keeps a call out of a cache."""


def remembered(function: Callable[..., T]) -> Callable[..., T]:
    """Cache a function of the user's options, for the calls in which none of them can change.

    Being hashable is not enough: a PyTorch tensor is, and it can change. Positional arguments are
    taken to be frozen.
    """

    @functools.lru_cache(256, typed=True)
    def if_immutable(*arguments: Any, **keywords: Any) -> T:
        if not all(map(_is_immutable, keywords.values())):
            raise _MutableError
        return function(*arguments, **keywords)

    def call(*arguments: Any, **keywords: Any) -> T:
        try:
            return if_immutable(*arguments, **keywords)
        except (_MutableError, TypeError):  # A list or an array cannot be hashed.
            pass
        return function(*arguments, **keywords)

    return call


def _is_immutable(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_is_immutable, value))
    return isinstance(value, _IMMUTABLE_TYPES) or hasattr(type(value), "__dataclass_params__")
