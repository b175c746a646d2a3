"""Checks of plain arguments, shared by every layer. Each returns the value in its usual form."""

import math
import operator
import sys
from collections.abc import Collection
from typing import Any

import numpy as np

from texbridge.errors import BadTypeError, BadValueError


def loaded(module: str, name: str, default: Any = ()) -> Any:
    """Return a name from a library, without importing it. Another thread may be halfway there."""
    return getattr(sys.modules.get(module), name, default)


def one_of(name: str, value: Any, choices: Collection[Any]) -> Any:
    if not isinstance(value, str | None) or value not in choices:
        raise BadValueError(f"{name} is {value!r}; expected {' or '.join(map(repr, choices))}.")
    return value


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise BadTypeError(f"{name} is {value!r}; expected True or False.")
    return bool(value)


def whole(name: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise BadTypeError(f"{name} is {value!r}; expected a whole number.") from None


def number(name: str, value: Any, *, finite: bool = True) -> float:
    try:
        # Not float(): that would take the text "1" too.
        fine = math.isfinite(value) or not finite
    except (TypeError, ValueError):
        raise BadTypeError(f"{name} is {value!r}; expected a number.") from None
    except OverflowError:
        raise BadValueError(f"{name} is too large for a float.") from None
    if not fine:
        raise BadValueError(f"{name} is {value!r}; expected a finite number.")
    return float(value)


def numbers(name: str, value: Any, *, finite: bool = True) -> tuple[float, ...]:
    """One number, or one for each of up to four channels."""
    if type(value) is float and math.isfinite(value):
        return (value,)
    if hasattr(value, "tolist"):
        value = value.tolist()
    values = value if isinstance(value, list | tuple) else (value,)
    if not 1 <= len(values) <= 4:
        raise BadValueError(f"{name} has {len(values)} values; expected one, or one per channel.")
    return tuple(number(name, each, finite=finite) for each in values)


def picture_size(name: str, value: Any) -> tuple[int, int]:
    try:
        width, height = map(operator.index, value)
    except (TypeError, ValueError):
        raise BadTypeError(f"{name} is {value!r}; expected (width, height) in pixels.") from None
    if not (0 < width < 2**31 and 0 < height < 2**31):
        raise BadValueError(f"{name} is {value!r}; expected sides of at least 1, and below 2³¹.")
    return width, height


def pickled_fields(name: str, state: dict[str, Any], newest: int) -> dict[str, Any]:
    """Return a pickle's state without its "version", or refuse a format that is too new."""
    fields = dict(state)
    version = fields.pop("version", 0)  # The first pickles of some classes had none.
    if version > newest:
        raise BadValueError(
            f"This {name} was pickled in format {version}, but this texbridge reads up to "
            f"{newest}. Upgrade texbridge."
        )
    return fields
