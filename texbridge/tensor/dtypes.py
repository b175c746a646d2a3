"""The element types that a tensor can hold."""

from typing import Any

import numpy as np

from texbridge import checks
from texbridge.errors import BadTypeError, MissingPackageError

NAMES = (
    "float16", "float32", "float64", "int8", "int16", "int32", "int64",
    "uint8", "uint16", "uint32", "uint64", "bool", "complex64", "complex128", "bfloat16",
)  # fmt: skip

# Keyed by name and by dtype. bfloat16 joins on first use, since importing ml_dtypes is slow.
_known: dict[Any, np.dtype] = {
    key: np.dtype(name) for name in NAMES[:-1] for key in (name, np.dtype(name))
}


def resolve(dtype: Any) -> np.dtype:
    """Return the NumPy dtype, in native byte order, for a name or a NumPy or PyTorch dtype."""
    try:
        return _known[dtype]
    except (KeyError, TypeError):
        name = _name(dtype)
    if name not in NAMES:
        raise BadTypeError(f"dtype is {dtype!r}; expected one of {', '.join(NAMES)}.")
    if name not in _known:
        try:
            import ml_dtypes
        except ImportError:
            raise MissingPackageError(
                "bfloat16 needs the ml_dtypes package: pip install ml_dtypes."
            ) from None
        found = np.dtype(ml_dtypes.bfloat16)
        _known[name] = _known[found] = found
    return _known[name]


def _name(dtype: Any) -> str | None:
    if isinstance(dtype, checks.loaded("torch", "dtype")):
        return str(dtype).removeprefix("torch.")
    if isinstance(dtype, str) and dtype in NAMES:
        return dtype
    try:
        return None if dtype is None else str(np.dtype(dtype).name)
    except (TypeError, ValueError, SyntaxError):
        return None


def castable(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Drop the imaginary part if a cast to `dtype` would, so that NumPy does not warn of it."""
    return values.real if values.dtype.kind == "c" and dtype.kind not in "cb" else values


def is_bfloat16(dtype: np.dtype) -> bool:
    return dtype.kind == "V"  # NumPy has no kind for it, and `dtype.name` is slow.
