"""Checks of the options that both directions share."""

import difflib
import inspect
from collections.abc import Collection, Iterable
from typing import Any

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


def refuse_unknown(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            close = difflib.get_close_matches(name, known, 1)
            hint = f"Did you mean {close[0]}=?" if close else f"There are {', '.join(known)}."
            raise BadTypeError(f"There is no option {name}= here. {hint}")


def checked_in_common(given: Any) -> dict[str, Any]:
    """Check the options that both directions have, and return those that are tidied."""
    checks.one_of("origin", given.origin, ORIGINS)
    checks.one_of("transfer", given.transfer, TRANSFERS)
    checks.one_of("alpha", given.alpha, ALPHAS)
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


def checked_viewport(viewport: Any) -> tuple[int, int, int, int]:
    if not isinstance(viewport, list | tuple) or len(viewport) != 4:
        raise BadTypeError(f"viewport is {viewport!r}; expected (x, y, width, height).")
    corner = checks.whole("viewport", viewport[0]), checks.whole("viewport", viewport[1])
    return *corner, *checks.picture_size("viewport", viewport[2:])


class KnownKeywords(type):
    """Makes a class refuse a misspelt option by name, where Python would raise a bare TypeError."""

    def __call__(cls, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            return super().__call__(*arguments, **keywords)
        except TypeError as error:
            if isinstance(error, BadTypeError):
                raise
            refuse_unknown(keywords, [*inspect.signature(cls.__init__).parameters][1:])  # type: ignore[misc]
            raise BadTypeError(f"{cls.__name__} takes its options by name: {error}.") from None
