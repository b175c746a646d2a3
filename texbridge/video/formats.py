"""Where each pixel format keeps its samples. To add a format, add a row to `_formats`."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from texbridge.gl.shader_source import Defines


class Component(NamedTuple):
    """Where Y, U, V or alpha (or R, G, B) lies. `offset` and `step` count samples along a row."""

    plane: int
    offset: int
    step: int


class PixelFormat(NamedTuple):
    """A layout of planes, under FFmpeg's name for it."""

    name: str
    model: str  # "yuv", "rgb" or "grey"
    components: tuple[Component, ...]
    chroma_shift: tuple[int, int] = (0, 0)  # 1 where chroma has half the columns, or half the rows
    bits: int = 8
    low_padding: int = 0  # the unused bits below a sample, as in P010
    is_float: bool = False

    @property
    def dtype(self) -> np.dtype:
        """The type of one stored sample."""
        return np.dtype(f"<{'f' if self.is_float else 'u'}{-(-self.bits // 8)}")

    def plane_shapes(self, size: tuple[int, int]) -> tuple[tuple[int, int], ...]:
        """Return each plane's rows, and the bytes in a row without padding."""
        return _plane_shapes(self, size)

    def defines(self, side: str) -> Defines:
        """Return the format as the settings of a shader whose "FRAME" or "SINK" it is."""
        unused = [self.components[0]] * (4 - len(self.components))
        planes, offsets, steps = zip(*self.components, *unused, strict=True)
        vectors = {
            "PLANES": planes,
            "OFFSETS": offsets,
            "STEPS": steps,
            "CHROMA_SHIFT": self.chroma_shift,
        }
        return (
            (f"{side}_COMPONENTS", len(self.components)),
            *((f"{side}_{name}", ",".join(map(str, values))) for name, values in vectors.items()),
        )


@functools.lru_cache(256)
def _plane_shapes(format: PixelFormat, size: tuple[int, int]) -> tuple[tuple[int, int], ...]:
    shapes: dict[int, tuple[int, int]] = {}
    for index, (plane, _, step) in enumerate(format.components):
        across, down = format.chroma_shift if index in (1, 2) else (0, 0)
        shape = -(-size[1] >> down), -(-size[0] >> across) * step * format.dtype.itemsize
        shapes[plane] = max(shape, shapes.get(plane, shape))
    return tuple(shapes[plane] for plane in sorted(shapes))


def _components(planes: str, letters: str) -> tuple[Component, ...]:
    """Read a layout such as "y uv": a word for each plane, and a letter for each of its samples."""
    return tuple(
        Component(plane, word.index(letter), len(word) // word.count(letter))
        for letter in letters
        for plane, word in enumerate(planes.split())
        if letter in word
    )


def _formats() -> Iterator[PixelFormat]:
    def yuv(name: str, planes: str, chroma: str, bits: int = 8, padding: int = 0) -> PixelFormat:
        shift = {"444": (0, 0), "422": (1, 0), "440": (0, 1), "420": (1, 1)}[chroma]
        return PixelFormat(name, "yuv", _components(planes, "yuva"), shift, bits, padding)

    def rgb(name: str, planes: str, bits: int = 8, is_float: bool = False) -> PixelFormat:
        return PixelFormat(name, "rgb", _components(planes, "rgba"), (0, 0), bits, 0, is_float)

    for bits in (8, 9, 10, 12, 14, 16):
        depth = "" if bits == 8 else f"{bits}le"
        for chroma in ("420", "422", "444"):
            yield yuv(f"yuv{chroma}p{depth}", "y u v", chroma, bits)
            if bits in (8, 10, 16):
                yield yuv(f"yuva{chroma}p{depth}", "y u v a", chroma, bits)
        if bits in (8, 10, 12):
            yield yuv(f"yuv440p{depth}", "y u v", "440", bits)
        yield rgb(f"gbrp{depth}", "g b r", bits)
        if bits != 9:
            yield rgb(f"gbrap{depth}", "g b r a", bits)
        yield PixelFormat(f"gray{depth}", "grey", _components("y", "y"), bits=bits)
    for bits in (10, 12, 16):
        for digit, chroma in (("0", "420"), ("2", "422"), ("4", "444")):
            yield yuv(f"p{digit}{bits}le", "y uv", chroma, bits, 16 - bits)
        yield yuv(f"y2{bits}le", "yuyv", "422", bits, 16 - bits)
    yield yuv("yuva444p12le", "y u v a", "444", 12)  # ProRes 4444 decodes to this.
    yield yuv("nv12", "y uv", "420")
    yield yuv("nv21", "y vu", "420")
    yield yuv("nv16", "y uv", "422")
    yield yuv("nv24", "y uv", "444")
    yield yuv("nv42", "y vu", "444")
    yield yuv("yv12", "y v u", "420")  # FFmpeg has no name for this one.
    yield yuv("vuyx", "vuyx", "444")  # The fourth byte is unused.
    for order in ("yuyv", "uyvy", "yvyu"):
        yield yuv(f"{order}422", order, "422")
    for order in ("rgb", "bgr"):
        yield rgb(f"{order}24", order)
        yield rgb(f"{order}48le", order, 16)
        yield rgb(f"{order}a64le", f"{order}a", 16)
        for name in (f"{order}a", f"a{order}", f"{order}0", f"0{order}"):
            yield rgb(name, name)
    for bits in (16, 32):
        yield rgb(f"gbrpf{bits}le", "g b r", bits, is_float=True)
        yield rgb(f"gbrapf{bits}le", "g b r a", bits, is_float=True)
        yield PixelFormat(f"grayf{bits}le", "grey", _components("y", "y"), (0, 0), bits, 0, True)


FORMATS = {format.name: format for format in _formats()}
# Like FFmpeg, we take a name without "le" as little-endian. Its "yuvj" formats are full range.
FORMATS |= {name.removesuffix("le"): format for name, format in FORMATS.items()}
FORMATS |= {f"yuvj{each}p": FORMATS[f"yuv{each}p"] for each in ("420", "422", "440", "444")}
FORMATS |= {f"i{each}": FORMATS[f"yuv{each}p"] for each in ("420", "422", "444")}
FORMATS |= {order: FORMATS[f"{order}422"] for order in ("yuyv", "uyvy", "yvyu")}
FORMATS |= {"yuy2": FORMATS["yuyv422"]}
