"""Reading pictures from .npy files, which are never unpickled and whose headers are not trusted."""

import math
import os
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy_format

from texbridge.errors import BadTypeError, BadValueError
from texbridge.files import reading
from texbridge.gl.buffer import check_size
from texbridge.tensor.layout import picture_shape


def read_npy(path: Path) -> np.ndarray:
    """Return a file's array of real numbers, mapped, so that only what is used is read."""
    with reading(path) as file:
        shape, by_columns, dtype = _header(file, path)
        if dtype.kind not in "biuf":
            raise BadTypeError(
                f"{path} holds {dtype}; expected real numbers, and objects are never unpickled. "
                "Save a plain array with numpy.save."
            )
        if not 2 <= len(shape) <= 4 or min(shape) < 1:
            raise BadValueError(
                f"{path} has shape {shape}; expected 2 to 4 axes, none of them empty. Reshape it."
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


def _header(file: BinaryIO, path: Path) -> tuple[tuple[int, ...], bool, np.dtype]:
    try:
        if npy_format.read_magic(file) == (1, 0):
            return npy_format.read_array_header_1_0(file)
        return npy_format.read_array_header_2_0(file)
    except Exception:  # the header is a Python literal, and parsing one fails in many ways
        raise BadValueError(
            f"{path} is not a .npy file, or its header is damaged. Save it with numpy.save."
        ) from None


def likely_layout(shape: tuple[int, ...]) -> str:
    """Guess what a .npy file does not record: the channels are on the shorter axis."""
    _, _, _, last = picture_shape(shape, "NHWC")
    _, _, _, first = picture_shape(shape, "NCHW")
    return "NCHW" if last > 4 and first < last else "NHWC"
