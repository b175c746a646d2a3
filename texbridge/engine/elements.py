"""Number types as the shaders name them; the twin of glsl/lib/elements.glsl."""

from typing import NamedTuple

import numpy as np

from texbridge.errors import BadTypeError
from texbridge.gl.formats import Format
from texbridge.gl.shader_source import Defines

_KINDS = {"u": "UNSIGNED", "b": "UNSIGNED", "i": "SIGNED", "f": "FLOATING", "V": "BFLOAT"}


class Element(NamedTuple):
    """A dtype, and the stored value that stands for 1.0 (0 where values are taken as they are)."""

    dtype: np.dtype
    one: int = 0

    @classmethod
    def of_tensor(cls, dtype: np.dtype) -> "Element":
        """uint8, uint16 and bool are pictures; other types hold plain values."""
        if dtype.kind == "c":
            raise BadTypeError(
                f"The dtype is {dtype}, but a picture needs real numbers. Use the real part or the "
                "magnitude."
            )
        if dtype.kind == "u" and dtype.itemsize <= 2:
            return cls(dtype, 256**dtype.itemsize - 1)
        return cls(dtype, int(dtype.kind == "b"))

    @classmethod
    def of_format(cls, format: Format) -> "Element":
        ones = {"unorm": 2**format.bits - 1, "snorm": 2 ** (format.bits - 1) - 1}
        return cls(format.dtype, ones.get(format.kind, 0))

    @property
    def is_integer(self) -> bool:
        """Whether the values are whole numbers such as IDs, and not fractions of 1."""
        return self.dtype.kind in "iu" and not self.one

    @property
    def outgrows_float(self) -> bool:
        """Whether a value can need more than float32's 24 bits."""
        return self.dtype.itemsize == 8 or (self.dtype.itemsize == 4 and self.is_integer)

    def defines(self, side: str) -> Defines:
        return (
            (f"{side}_KIND", _KINDS[self.dtype.kind]),
            (f"{side}_BYTES", self.dtype.itemsize),
            (f"{side}_ONE", self.one),
        )

    @property
    def glsl_prefix(self) -> str:
        """What goes before `sampler`, `image` and `vec4` for such a texture."""
        return self.dtype.kind if self.is_integer else ""
