"""Texture formats, as GL names them and as the shaders need to know them."""

import functools
from typing import NamedTuple

import numpy as np

from texbridge.errors import BadValueError
from texbridge.gl import constants as GL

_NUMPY_KINDS = {"unorm": "u", "snorm": "i", "float": "f", "uint": "u", "int": "i"}
_MODERNGL_KINDS = {"unorm": "nu", "snorm": "ni", "float": "f", "uint": "u", "int": "i"}
_COMPONENT_TYPES = {
    GL.UNSIGNED_NORMALIZED: "unorm",
    GL.SIGNED_NORMALIZED: "snorm",
    GL.FLOAT: "float",
    GL.UNSIGNED_INT: "uint",
    GL.INT: "int",
}
_PIXEL_TYPES = {
    "i1": GL.BYTE,
    "u1": GL.UNSIGNED_BYTE,
    "i2": GL.SHORT,
    "u2": GL.UNSIGNED_SHORT,
    "i4": GL.INT,
    "u4": GL.UNSIGNED_INT,
    "f2": GL.HALF_FLOAT,
    "f4": GL.FLOAT,
}
_PIXEL_FORMATS = (GL.RED, GL.RG, GL.RGB, GL.RGBA)
_INTEGER_PIXEL_FORMATS = (GL.RED_INTEGER, GL.RG_INTEGER, GL.RGB_INTEGER, GL.RGBA_INTEGER)


class Format(NamedTuple):
    """What a texture holds. `bits` is the narrowest of 8, 16 and 32 that holds every channel."""

    kind: str
    bits: int
    channels: int
    internal: int = 0
    srgb: bool = False
    depth: bool = False
    compressed: bool = False
    packed_bits: tuple[int, ...] = ()  # Of red and of green, in a format such as RGB10_A2.
    legacy: bool = False  # Luminance, intensity or alpha, from the compatibility profile.

    @property
    def is_integer(self) -> bool:
        return self.kind in ("int", "uint")

    @property
    def dtype(self) -> np.dtype:
        """The type of one channel in memory."""
        return np.dtype(f"{_NUMPY_KINDS[self.kind]}{self.bits // 8}")

    @property
    def moderngl_dtype(self) -> str:
        code = f"{_MODERNGL_KINDS[self.kind]}{self.bits // 8}"
        return "f1" if code == "nu1" else code

    @property
    def image_layout(self) -> str | None:
        """The GLSL name under which a shader can store to this format, if it can."""
        return None if self.channels == 3 or self.srgb else _NAMES.get(self.internal)

    @property
    @functools.cache  # noqa: B019 (there are only a few formats)
    def pixel_transfer(self) -> tuple[int, int]:
        """The format and type with which GL uploads such pixels unchanged."""
        formats = _INTEGER_PIXEL_FORMATS if self.is_integer else _PIXEL_FORMATS
        return formats[self.channels - 1], _PIXEL_TYPES[self.dtype.str[1:]]

    @property
    def is_plain(self) -> bool:
        """Whether the channels are stored as they are transferred: neither packed nor depth."""
        return self.internal in _NAMES

    @property
    @functools.cache  # noqa: B019 (there are only a few formats)
    def in_memory(self) -> "Format":
        """The form in which pixels pass between a texture and a buffer. Drivers pad RGB to RGBA."""
        return self.plain(4 if self.channels == 3 else self.channels)

    def plain(self, channels: int) -> "Format":
        """Return the ordinary format with this kind of value and so many channels."""
        return _PLAIN.get((self.kind, self.bits, channels)) or _PLAIN["float", 32, channels]


# The suffix of the name, the kind, the bits, and the enums for 1 to 4 channels.
_FAMILIES = (
    ("8", "unorm", 8, (GL.R8, GL.RG8, GL.RGB8, GL.RGBA8)),
    ("16", "unorm", 16, (GL.R16, GL.RG16, GL.RGB16, GL.RGBA16)),
    ("8_snorm", "snorm", 8, (GL.R8_SNORM, GL.RG8_SNORM, GL.RGB8_SNORM, GL.RGBA8_SNORM)),
    ("16_snorm", "snorm", 16, (GL.R16_SNORM, GL.RG16_SNORM, GL.RGB16_SNORM, GL.RGBA16_SNORM)),
    ("16f", "float", 16, (GL.R16F, GL.RG16F, GL.RGB16F, GL.RGBA16F)),
    ("32f", "float", 32, (GL.R32F, GL.RG32F, GL.RGB32F, GL.RGBA32F)),
    ("8i", "int", 8, (GL.R8I, GL.RG8I, GL.RGB8I, GL.RGBA8I)),
    ("8ui", "uint", 8, (GL.R8UI, GL.RG8UI, GL.RGB8UI, GL.RGBA8UI)),
    ("16i", "int", 16, (GL.R16I, GL.RG16I, GL.RGB16I, GL.RGBA16I)),
    ("16ui", "uint", 16, (GL.R16UI, GL.RG16UI, GL.RGB16UI, GL.RGBA16UI)),
    ("32i", "int", 32, (GL.R32I, GL.RG32I, GL.RGB32I, GL.RGBA32I)),
    ("32ui", "uint", 32, (GL.R32UI, GL.RG32UI, GL.RGB32UI, GL.RGBA32UI)),
)
FORMATS = {
    "rgba"[:channels] + suffix: Format(kind, bits, channels, internal)
    for suffix, kind, bits, internals in _FAMILIES
    for channels, internal in enumerate(internals, 1)
}
_PLAIN = {(each.kind, each.bits, each.channels): each for each in FORMATS.values()}
FORMATS["srgb8"] = Format("unorm", 8, 3, GL.SRGB8, srgb=True)
FORMATS["srgb8_alpha8"] = Format("unorm", 8, 4, GL.SRGB8_ALPHA8, srgb=True)
_NAMES = {each.internal: name for name, each in FORMATS.items()}


def named(name: object) -> Format:
    """Return the format that a user names, such as "rgba16f"."""
    if isinstance(name, str) and name.lower() in FORMATS:
        return FORMATS[name.lower()]
    suffixes = ", ".join(family[0] for family in _FAMILIES)
    raise BadValueError(
        f"format is {name!r}; expected r, rg, rgb or rgba followed by one of {suffixes} "
        "(such as 'rgba16f'), or 'srgb8' or 'srgb8_alpha8'."
    )


def from_sizes(sizes: list[int], component_type: int, internal: int, srgb: bool) -> Format:
    """Describe any colour format from the bits of its red, green, blue and alpha."""
    if not sizes[0]:
        raise BadValueError(
            f"The GL format {internal:#06x} has no red channel, as a stencil or a framebuffer of "
            "alpha alone. Use R8, RG8, RGB8, RGBA8 or a wider one."
        )
    bits = next(bits for bits in (8, 16, 32) if bits >= max(sizes))
    channels = sum(size > 0 for size in sizes)
    kind, packed_bits = _COMPONENT_TYPES[component_type], () if sizes[0] == bits else sizes[:2]
    return Format(kind, bits, channels, internal, srgb, packed_bits=tuple(packed_bits))


def depth_format(internal: int) -> Format:
    return Format("float", 32, 1, internal, depth=True)
