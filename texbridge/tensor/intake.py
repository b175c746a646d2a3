"""Turning what users pass as data into arrays."""

import reprlib
from typing import Any

import numpy as np

from texbridge import checks
from texbridge.errors import BadTypeError, BadValueError, TexbridgeError
from texbridge.tensor import dlpack, dtypes

_PYTHON_NUMBERS = (bool, int, float, complex)
_NARROWED = {"f": np.float32, "c": np.complex64}


def _device_type(source: Any) -> int | None:
    """Return where a DLPack object lives: 0 if it cannot say, None if it is no such object."""
    if isinstance(source, np.ndarray | type) or not hasattr(source, "__dlpack_device__"):
        return None
    try:
        return int(source.__dlpack_device__()[0])
    except (BufferError, ValueError):
        return 0


def is_on_cuda(source: Any) -> bool:
    """Say whether `source` is a DLPack object in CUDA memory."""
    return _device_type(source) in (dlpack.CUDA, dlpack.CUDA_MANAGED)


def is_torch(source: Any) -> bool:
    return isinstance(source, checks.loaded("torch", "Tensor"))


def exportable(source: Any) -> Any:
    """Strip a PyTorch tensor of what DLPack cannot express: gradients and lazy sign flips."""
    return source.detach().resolve_conj().resolve_neg() if is_torch(source) else source


def as_host_array(source: Any, dtype: np.dtype | None = None) -> np.ndarray:
    """Return an array, nested lists or a CPU DLPack object as an array, with no copy if possible.

    Python numbers are read as `dtype`, or else floats as float32. Arrays keep their own type.
    """
    if isinstance(source, list | tuple | range) or type(source) in _PYTHON_NUMBERS:
        array = _from_python(source, dtype)
    elif (place := _device_type(source)) is None or hasattr(source, "_read_on"):
        array = _as_array(source)  # Our own tensors show their cache, where DLPack would copy it.
    elif place in (dlpack.CPU, dlpack.CUDA_HOST):
        array = dlpack.host_array(exportable(source))
    else:
        raise BadTypeError(
            f"This {type(source).__name__} is not in CPU memory (DLPack device type {place}). "
            "Move it there first, for example with .cpu()."
        )
    if array.dtype.kind in "OSUMmT":
        raise BadTypeError(
            f"The data is {reprlib.repr(source)}; expected an array of numbers, nested lists of "
            "them, or a DLPack object such as a PyTorch tensor. For a texture or a picture file, "
            "use tb.to_tensor()."
        )
    return array.astype(dtypes.resolve(array.dtype), copy=False)


def check_assignable(source: np.dtype, target: np.dtype) -> None:
    if source.kind == "c" and target.kind not in "cb":
        raise BadTypeError(
            f"The data is {source}, and storing it as {target} would lose the imaginary part. "
            "Pass its .real, or use a complex dtype."
        )


def as_element(value: Any, dtype: np.dtype) -> np.ndarray:
    """Return one number as a scalar array of `dtype`."""
    array = as_host_array(value, dtype)
    if array.size != 1:
        raise BadValueError(
            f"The value has shape {array.shape}; expected one number. To set many, use upload()."
        )
    check_assignable(array.dtype, dtype)
    return array.reshape(()).astype(dtype)


def _as_array(source: Any, dtype: np.dtype | None = None) -> np.ndarray:
    try:
        return np.asarray(source, dtype)
    except TexbridgeError:
        raise
    except (ValueError, TypeError, OverflowError, RuntimeError) as error:
        kind = BadTypeError if isinstance(error, TypeError) else BadValueError
        raise kind(
            f"The data {reprlib.repr(source)} does not form an array of "
            f"{'numbers' if dtype is None else dtype}: {error}. Its items must have equal shapes, "
            "and values that the dtype can hold."
        ) from None


def _from_python(source: Any, dtype: np.dtype | None) -> np.ndarray:
    leaf = source
    for _ in range(64):  # A list can contain itself, so stop at NumPy's deepest nesting.
        if isinstance(leaf, list | tuple | range) and leaf:
            leaf = leaf[0]
    typed = hasattr(leaf, "__array__") or hasattr(leaf, "__dlpack__")
    if typed and not np.isscalar(leaf):
        return _as_array([as_host_array(x) for x in source])
    array = _as_array(source)
    if dtype is not None and array.dtype.kind in "biuf":
        return _as_array(source, dtype)  # NumPy checks the range of Python numbers, not of arrays.
    if dtype is None and not typed and array.dtype.kind in _NARROWED:
        return array.astype(_NARROWED[array.dtype.kind])
    return array
