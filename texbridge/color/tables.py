"""The arrays of a LUT: their limits, and the checks that turn arguments into frozen copies."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from texbridge.errors import BadTypeError, BadValueError, LimitError

MAX_SIDE = 256
MAX_SHAPER = 65536


def is_unit(domain: Any) -> bool:
    """Say whether a domain is 0..1 on every channel."""
    return bool(np.all(domain[0] == 0) and np.all(domain[1] == 1))


def check_size(size: int, limit: int, what: str) -> None:
    """Refuse a number of entries along one axis that is below 2 or above `limit`."""
    if size < 2:
        raise BadValueError(f"{what} is {size}; a LUT needs at least 2 entries to interpolate.")
    if size > limit:
        raise LimitError(f"{what} is {size}; the limit is {limit}. Use a smaller LUT.")


def as_numbers(values: Any, name: str) -> NDArray[Any]:
    if isinstance(values, str) or hasattr(values, "__fspath__"):
        raise BadTypeError(f"Lut: {name} is {values!r}, not an array. For a file, use Lut.load.")
    try:
        array = np.asarray(values)
    except (TypeError, ValueError, RuntimeError) as error:
        raise BadValueError(f"Lut: {name} is not a regular array of numbers: {error}") from None
    if array.dtype.kind not in "fiub":
        raise BadTypeError(f"Lut: {name} has dtype {array.dtype}; pass real numbers.")
    return array


def as_table(values: ArrayLike) -> NDArray[np.float32]:
    array = as_numbers(values, "table")
    if array.ndim != 4 or array.shape[3] != 3:
        raise BadValueError(
            f"Lut: the table has shape {array.shape}; expected (R, G, B, 3). "
            "Pass 1D curves as shaper=."
        )
    for side in array.shape[:3]:
        check_size(side, MAX_SIDE, "Lut: a side of the table")
    return _entries(array, "table")


def as_shaper(values: ArrayLike) -> NDArray[np.float32]:
    array = as_numbers(values, "shaper")
    if array.ndim == 1:
        array = np.broadcast_to(array[:, None], (len(array), 3))
    if array.ndim != 2 or array.shape[1] != 3:
        raise BadValueError(f"Lut: the shaper has shape {array.shape}; expected (N, 3) or (N,).")
    check_size(len(array), MAX_SHAPER, "Lut: the shaper's length")
    return _entries(array, "shaper")


def _entries(array: NDArray[Any], name: str) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        values = array.astype(np.float32, copy=False)
    if array.dtype.kind == "u" and array.itemsize <= 2:
        values /= np.iinfo(array.dtype).max
    finite = np.isfinite(values)
    if not finite.all():
        index = [int(i) for i in np.unravel_index(finite.argmin(), finite.shape)]
        raise BadValueError(
            f"Lut: {name}{index} is {array[tuple(index)]}; every entry must be a finite float32."
        )
    return _frozen(values)


def as_domain(value: Any, name: str) -> NDArray[np.float64]:
    try:
        low, high = (0, 1) if value is None else value
        bounds = np.array([np.broadcast_to(end, 3) for end in (low, high)], np.float64)
    except (TypeError, ValueError, OverflowError):
        raise BadValueError(
            f"Lut: {name} is {value!r}; expected (min, max), each one number or three."
        ) from None
    check_domain(bounds, f"Lut: {name}")
    return _frozen(bounds)


def check_domain(bounds: NDArray[np.float64], what: str) -> None:
    """Refuse a domain by whose width a shader, in float32, could not divide."""
    with np.errstate(over="ignore", invalid="ignore"):
        low, high = bounds.astype(np.float32)
        width = high - low
    if not np.all(np.isfinite(width) & (width >= np.finfo(np.float32).tiny)):
        raise BadValueError(
            f"{what} runs from {bounds[0].tolist()} to {bounds[1].tolist()}, which is empty or "
            "not finite. Each channel's max must be above its min."
        )


def _frozen(array: NDArray[Any]) -> NDArray[Any]:
    # An array over bytes cannot be made writable again, so an uploaded copy never goes stale.
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def to_plain(array: NDArray[np.float32]) -> tuple[tuple[int, ...], bytes]:
    """Return an array's pickled form, which depends on neither NumPy's release nor the machine."""
    return array.shape, array.astype("<f4").tobytes()


def from_plain(shape: tuple[int, ...], values: bytes) -> NDArray[np.float32]:
    return np.frombuffer(values, "<f4").reshape(shape)
