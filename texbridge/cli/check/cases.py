"""What a check is, and the pictures that the checks share.

A check makes calls, and yields each result with its answer, and with a tolerance unless it must be
exact. No answer is all zeros, which is what a driver gives when it does nothing.
"""

from collections.abc import Callable, Iterator
from typing import Any

import moderngl
import numpy as np

import texbridge as tb

Results = Iterator[tuple[Any, Any] | tuple[Any, Any, float]]
Check = Callable[[], Results]

SIZE = WIDTH, HEIGHT = 96, 64
FLOAT32 = 2e-6  # The tolerance for a few steps of arithmetic on values up to 1.
FILTERED = 1e-4  # And for a resize.
BLURRED = 0.3 / 255  # A blur cuts off its tails, and a wide one has some aliasing.
HALF_LEVEL = 0.501

CHECKS: dict[str, Check] = {}


class Unavailable(Exception):
    """This machine lacks what a check needs. The message says what."""


def check(title: str) -> Callable[[Check], Check]:
    def register(function: Check) -> Check:
        CHECKS[title] = function
        return function

    return register


def centres(width: int = WIDTH, height: int = HEIGHT) -> np.ndarray:
    """Return the (x, y) of each pixel's centre."""
    return np.dstack(np.meshgrid(np.arange(width) + 0.5, np.arange(height) + 0.5))


def ramp_at(points: np.ndarray) -> np.ndarray:
    """Return the colours of a picture of SIZE that is linear, and so the same once filtered."""
    x, y = points[..., 0] / WIDTH, points[..., 1] / HEIGHT
    return np.stack([x, y, 1 - (x + y) / 2], axis=-1).astype(np.float32)


def ramp() -> np.ndarray:
    return ramp_at(centres())


def noise(*shape: int, dtype: str = "uint8", seed: int = 0) -> np.ndarray:
    """Return integers from their type's whole range."""
    limits = np.iinfo(dtype)
    return np.random.default_rng(seed).integers(limits.min, limits.max, shape, limits.dtype, True)


def texture_of(picture: np.ndarray) -> moderngl.Texture:
    """Upload a picture with moderngl alone, so that two faults of ours cannot cancel."""
    dtype = "f1" if picture.dtype == np.uint8 else picture.dtype.str[1:]
    height, width, channels = picture.shape
    return tb.context().texture((width, height), channels, picture[::-1].tobytes(), dtype=dtype)


def picture_of(texture: moderngl.Texture) -> np.ndarray:
    """Read a texture with moderngl alone."""
    dtype = "u1" if texture.dtype == "f1" else texture.dtype.removeprefix("n")
    return np.frombuffer(texture.read(), dtype).reshape(texture.height, texture.width, -1)[::-1]


def on_gpu(values: np.ndarray) -> tb.Tensor:
    tensor = tb.Tensor(values)
    tensor.flush_cache()
    return tensor
