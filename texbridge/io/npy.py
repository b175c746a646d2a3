"""NumPy's .npy files. They are never unpickled, and their headers are not trusted."""

import math
import os
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy_format

from texbridge.errors import BadTypeError, BadValueError
from texbridge.files import reading
from texbridge.gl.buffer import check_size


def read_npy(path: Path) -> np.ndarray:
    """Return a file's array of real numbers, mapped, so that only what is used is read."""
    with reading(path) as file:
        shape, by_columns, dtype = _header(file, path)
        if dtype.kind not in "biuf":
            raise BadTypeError(
                f"{path} holds {dtype}; expected real numbers, and objects are never unpickled. "
                "Save a plain array with numpy.save."
            )
        if not 2 <= len(shape) <= 5 or min(shape) < 1:
            raise BadValueError(
                f"{path} has shape {shape}; expected 2 to 5 axes, none of them empty. Reshape it."
            )
        nbytes = math.prod(shape) * dtype.itemsize
        check_size(nbytes, str(path))
        held = os.fstat(file.fileno()).st_size - file.tell()
        if held < nbytes:
            raise BadValueError(
                f"{path} is cut short: shape {shape} needs {nbytes:,} bytes, but it has {held:,}. "
                "Copy or save it again."
            )
        mapped = np.memmap(file, dtype, "r", file.tell(), shape, "F" if by_columns else "C")
        return np.asarray(mapped)


def write_npy(file: BinaryIO, array: np.ndarray) -> None:
    """Write an array. `numpy.save` would bypass `file`, and miss a write that fails at the end."""
    array = np.ascontiguousarray(array)
    npy_format.write_array_header_1_0(file, npy_format.header_data_from_array_1_0(array))
    file.write(array.data)


def _header(file: BinaryIO, path: Path) -> tuple[tuple[int, ...], bool, np.dtype]:
    try:
        if npy_format.read_magic(file) == (1, 0):
            return npy_format.read_array_header_1_0(file)
        return npy_format.read_array_header_2_0(file)
    except Exception:  # The header is a Python literal, and parsing one fails in many ways.
        raise BadValueError(
            f"{path} is not a .npy file, or its header is damaged. Save it with numpy.save."
        ) from None
