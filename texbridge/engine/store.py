"""The last stage of a conversion: where its pixels go."""

import math
from typing import NamedTuple

from texbridge.engine.elements import Element
from texbridge.geometry.arithmetic import Size
from texbridge.gl.shader_source import Defines


def row_order(height: int, flipped: bool) -> tuple[int, int]:
    """Return where a picture's top row is stored, and the step to the next."""
    return (height - 1, -1) if flipped else (0, 1)


def stored_rows(rows: range, height: int, flipped: bool) -> range:
    return range(height - rows.stop, height - rows.start) if flipped else rows


class Order(NamedTuple):
    """A way to store a picture as patches or tiles.

    The picture is cut into blocks, which are stored row after row. `axes` are those of one block,
    outermost first, as names and lengths. "y" and "x" come up to twice each, and "channel" once.
    The innermost "x" comes last, or before "channel". Along "copy", each value is repeated. Any
    other axis leaves room for other pictures.
    """

    axes: tuple[tuple[str, int], ...]

    def length(self, name: str) -> int:
        return math.prod(length for axis, length in self.axes if axis == name)

    def digits(self, name: str) -> list[tuple[int, int]]:
        """Return the radix and the stride of each axis of that name, innermost first."""
        found, stride = [], 1
        for axis, length in reversed(self.axes):
            if axis == name:
                found.append((length, stride))
            stride *= length
        return [*found, (1, 0), (1, 0)][:2]

    def stride(self, name: str) -> int:
        return self.digits(name)[0][1]

    @property
    def block_size(self) -> Size:
        return self.length("x"), self.length("y")

    @property
    def block_elements(self) -> int:
        return math.prod(length for _, length in self.axes)

    def defines(self) -> Defines:
        x, y = (",".join(f"{r},{stride}" for r, stride in self.digits(name)) for name in "xy")
        return ("X_DIGITS", x), ("Y_DIGITS", y), ("SINK_COPIES", self.length("copy"))


class Store(NamedTuple):
    """Where the pixels go, and in what form.

    `kind` is "buffer" for pictures that stay in one, "image" for a texture that the shader stores
    to, and "upload" for a texture that is written through a buffer.
    """

    kind: str
    size: Size
    channels: int  # That are written.
    element: Element
    row_length: int  # The pixels from one row of the buffer to the next.
    all_channels: int  # That the buffer holds.
    first_channel: int = 0
    planar: bool = False
    flipped: bool = False  # Whether the bottom row is stored first.
    corner: Size = (0, 0)  # The texture's texel at which the picture's stored rows start.
    image_layout: str = ""
    holds_all: bool = False  # An upload's buffer takes the whole picture, not a band at a time.
    wants_straight: bool = False  # Whether a premultiplied colour must be divided by its alpha.
    drops_padding: bool = False  # See software/padded_rows.py.
    samples_only: bool = False  # Whether the pixels are stored before shading, for a blur.
    # With an order, a plan makes one picture, from the source's item `firstLayer`.
    order: Order | None = None

    def in_order(self, order: Order) -> "Store":
        """Return a store for the same pixels. They must fill whole blocks."""
        is_planar = order.stride("channel") > 1
        return self._replace(
            order=order, planar=is_planar, row_length=self.size[0], drops_padding=False
        )

    @property
    def is_wide(self) -> bool:
        return self.channels > 4

    @property
    def row_bytes(self) -> int:
        """Of one row, in all channels."""
        return self.row_length * self.all_channels * self.element.dtype.itemsize

    @property
    def _is_dense(self) -> bool:
        return not self.planar and self.channels == self.all_channels <= 4

    @property
    def _holds_quads(self) -> bool:
        length = self.row_length
        if self.order and self.order.block_elements > self.channels:
            length = self.order.digits("x")[0][0]
        return length % 4 == 0 and (self.planar or self._is_dense)

    @property
    def _holds_words(self) -> bool:
        return self._is_dense and self.channels * self.element.dtype.itemsize % 4 == 0

    @property
    def shares_words(self) -> bool:
        """Whether two threads write parts of one word, which only an image can do."""
        return self.element.dtype.itemsize < 4 and not (self._holds_quads or self._holds_words)

    @property
    def least_run(self) -> int:
        """The neighbours that one thread has to make, so as to store whole words."""
        is_narrow = self.element.dtype.itemsize < 4 and not self._holds_words
        return 4 if self.kind != "image" and is_narrow and self._holds_quads else 1

    def defines(self, run: int, exact: bool = False) -> Defines:
        """For a kernel whose threads store `run` neighbours at a time. See Shade for `exact`."""
        common = (
            *self.element.defines("SINK"),
            ("RUN", run),
            ("SINK_CHANNELS", min(self.channels, 4)),
            ("SINK_WIDE", self.is_wide),
            ("SINK_STRAIGHT", self.wants_straight),
        )
        if self.samples_only:
            has_coverage = self.all_channels > self.channels
            return (*common, ("SAMPLES_ONLY", True), ("HAS_COVERAGE", has_coverage))
        if self.kind == "image":
            return (
                *common,
                ("SINK_GLSL", "lib/sink_image.glsl"),
                ("IMAGE_LAYOUT", self.image_layout),
                ("IMAGE_TYPE", f"{self.element.glsl_prefix}image2D"),
                ("IMAGE_TEXEL", f"{self.element.glsl_prefix}vec4"),
            )
        in_quads = run == 4 and self._holds_quads and not exact
        return (
            *common,
            ("SINK_GLSL", "lib/sink_quads.glsl" if in_quads else "lib/sink_pixels.glsl"),
            ("SINK_PLANAR", self.planar),
            ("SINK_WORDS", self._holds_words),
            *(self.order.defines() if self.order else ()),
        )
