"""A colormap's table as llvmpipe reads it fastest."""

import numpy as np


def packed_gradient(colours: np.ndarray) -> np.ndarray:
    """Return an opaque gradient as glsl/software/packed_gradient.glsl reads it."""
    levels = np.rint(colours[:, :3].astype(np.float64) * (2**21 - 1)).astype(np.uint32)
    start, end = levels[:-1], levels[1:]
    low_bits = (end & 1023) @ np.array([1, 2**10, 2**20], np.uint32)
    return np.column_stack([start << 11 | end >> 10, low_bits])
