"""The matrices between a frame's stored samples and RGB, as ITU-T H.273 defines them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from texbridge.video.formats import PixelFormat


class Matrix(NamedTuple):
    tag: int  # H.273's MatrixCoefficients, which is also FFmpeg's AVColorSpace
    red: float  # red's share of luma
    blue: float


MATRICES = {
    "bt601": Matrix(6, 0.299, 0.114),
    "bt709": Matrix(1, 0.2126, 0.0722),
    "bt2020": Matrix(9, 0.2627, 0.0593),
    "fcc": Matrix(4, 0.30, 0.11),
    "smpte240m": Matrix(7, 0.212, 0.087),
    # These are FFmpeg's names for the first and the third.
    "bt470bg": Matrix(5, 0.299, 0.114),
    "smpte170m": Matrix(6, 0.299, 0.114),
    "bt2020nc": Matrix(9, 0.2627, 0.0593),
    # It is read as FFmpeg reads it at any size, and stays untagged when it is written again.
    "unspecified": Matrix(2, 0.299, 0.114),
}
# A YUV frame that is tagged as "RGB" or "reserved" counts as untagged. Our own names come first.
NAMES_BY_TAG = dict.fromkeys((0, 3), "unspecified") | {
    matrix.tag: name for name, matrix in reversed(MATRICES.items())
}
# Each name, ours or FFmpeg's, and whether it is full range.
RANGES = {"limited": False, "full": True, "tv": False, "pc": True, "mpeg": False, "jpeg": True}


def from_rgb(format: PixelFormat, matrix: str, full_range: bool) -> NDArray[np.float64]:
    """Return the 4×4 matrix that takes (r, g, b, 1) to a pixel's three codes, and 1."""
    largest, scale = 2**format.bits - 1, 2 ** (format.bits - 8)
    result = np.eye(4)
    result[:3, :3] *= largest if full_range else 219 * scale
    result[:3, 3] = 0 if full_range else 16 * scale
    if format.model == "yuv":
        _, red, blue = MATRICES[matrix]
        luma = np.array([red, 1 - red - blue, blue])
        chroma = np.array([((0, 0, 1) - luma) / (1 - blue), ((1, 0, 0) - luma) / (1 - red)]) / 2
        result[0, :3] = luma * result[0, 0]
        result[1:3, :3] = chroma * (largest if full_range else 224 * scale)
        result[1:3, 3] = 128 * scale
    return result


def as_mat4x3(matrix: np.ndarray) -> tuple[float, ...]:
    """Return an affine matrix's three rows as GLSL takes them: column by column."""
    return tuple(matrix[:3].T.ravel().tolist())
