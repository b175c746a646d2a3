"""DLPack for what NumPy's own support lacks: bfloat16 and CUDA memory.

NumPy makes and consumes the capsules, so their lifetime is handled in C. We only relabel them.
"""

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from types import SimpleNamespace
from typing import Any

import numpy as np

from texbridge.errors import BadTypeError, BadValueError
from texbridge.tensor import dtypes

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
ON_CPU = (CPU, 0)

_UINT, _BFLOAT = 1, 4
_KINDS = {0: "int", _UINT: "uint", 2: "float", _BFLOAT: "bfloat", 5: "complex", 6: "bool"}
# A versioned capsule has its version, context, deleter and flags before the DLTensor.
_VERSIONED = b"dltensor_versioned"
_FLAGS_OFFSET = 8 + 2 * ctypes.sizeof(c_void_p)
_HEADER_OFFSETS = {b"dltensor": 0, _VERSIONED: _FLAGS_OFFSET + 8}
_IS_COPIED = 1 << 1

_capsule_name = ctypes.PYFUNCTYPE(c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class ExportError(BadValueError, BufferError):
    """A DLPack request cannot be met. Consumers expect a BufferError."""


class Header(ctypes.Structure):
    """A capsule's DLTensor. It is valid while the capsule lives."""

    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )

    @classmethod
    def of(cls, capsule: Any) -> "Header":
        name = _capsule_name(capsule)
        return cls.from_address(_capsule_pointer(capsule, name) + _HEADER_OFFSETS[name])

    @property
    def dtype(self) -> np.dtype:
        kind = _KINDS.get(self.code, f"DLPack type {self.code} of width ")
        name = kind if kind == "bool" else f"{kind}{self.bits}"
        return dtypes.resolve(name if self.lanes == 1 else f"{name}x{self.lanes}")


def export(
    array: np.ndarray,
    device: tuple[int, int],
    max_version: tuple[int, int] | None,
    *,
    copied: bool = False,
) -> Any:
    """Return a capsule that describes `array` as memory of `device`.

    `copied` tells the consumer that nobody else has the memory, so that it need not copy again.
    """
    bfloat = dtypes.is_bfloat16(array.dtype)
    capsule = (array.view(np.uint16) if bfloat else array).__dlpack__(max_version=max_version)
    header = Header.of(capsule)
    header.device_type, header.device_id = device
    if bfloat:
        header.code = _BFLOAT
    if copied and _capsule_name(capsule) == _VERSIONED:
        flags = c_uint64.from_address(_capsule_pointer(capsule, _VERSIONED) + _FLAGS_OFFSET)
        flags.value |= _IS_COPIED
    return capsule


def capsule_of(source: Any, **request: Any) -> Any:
    """Ask a DLPack object for its capsule."""
    try:
        try:
            return source.__dlpack__(max_version=(1, 0), **request)
        except TypeError:  # Producers from before DLPack 1.0 do not know `max_version`.
            return source.__dlpack__(**request)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise BadTypeError(
            f"This {type(source).__name__} does not share its memory through DLPack ({error}). "
            "Convert it to a plain dense array first."
        ) from error


def host_array(source: Any) -> np.ndarray:
    """Return an array on the memory of a DLPack object that lives on the CPU."""
    capsule = capsule_of(source)
    header = Header.of(capsule)
    dtype = header.dtype
    if header.code == _BFLOAT:
        header.code = _UINT
    relabelled: Any = SimpleNamespace(__dlpack__=lambda **_: capsule)
    return np.from_dlpack(relabelled).view(dtype)


def array_at(address: int, nbytes: int) -> np.ndarray:
    """Return the bytes at an address as an array that does not own them."""
    interface = {"version": 3, "data": (address, False), "shape": (nbytes,), "typestr": "|u1"}
    return np.asarray(SimpleNamespace(__array_interface__=interface))
