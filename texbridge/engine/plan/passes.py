"""A plan: the dispatches of a conversion, as plain data."""

from dataclasses import dataclass
from typing import NamedTuple

from texbridge.gl.kernel import Uniforms
from texbridge.gl.shader_source import Variant

Area = tuple[int, int, int, int]  # Output pixels: left, top, right and bottom.


class Copy(NamedTuple):
    """A box of a source, as it is stored, that is copied into a buffer and read there."""

    columns: range
    rows: range
    row_length: int
    capacity: int  # Of the buffer. It is the same on every frame, even if the box is not.


class SourcePart(NamedTuple):
    """What of the source must be bound: the textures of some items, a copy, or else all of it."""

    items: range | None = None
    copy: Copy | None = None


WHOLE_SOURCE = SourcePart()


class Work(NamedTuple):
    """A buffer of working memory, and the texture unit on which later passes read it."""

    purpose: str
    nbytes: int
    unit: int | None = None


class Pass(NamedTuple):
    """One dispatch."""

    kernel: Variant
    groups: tuple[int, int, int]
    uniforms: Uniforms
    threads: int  # That have work to do.
    fetches: int  # The most texels of the source, the weights and the filtered rows for a thread.
    source: SourcePart | None = None
    writes: tuple[str, int, int] | None = None  # Working memory: its purpose, an offset and a size.
    barrier: int = 0  # What must come before it.


class Window(NamedTuple):
    """A part of the output that the driver can bind at once."""

    items: range
    rows: range
    uniforms: Uniforms
    offset: int = 0  # In bytes, from the first item's start.
    nbytes: int = 0
    first: int = 0  # The element, counted from `offset`, of the window's top left pixel.
    is_aside: bool = False  # Whether it is made in working memory, and copied into place.


@dataclass(frozen=True, eq=False)
class Plan:
    """The passes that fill each window of the output."""

    area: Area
    steps: tuple[tuple[Window, tuple[Pass, ...]], ...]
    # Every kernel that may run, also once the regions have moved. All are compiled at first.
    kernels: tuple[Variant, ...]
    work: tuple[Work, ...] = ()
    # Several regions go in a table, and a single one in uniforms.
    region_table: bytes | None = None
    region_uniforms: Uniforms = ()
    # These fill a weight table of `weight_bytes`, which is kept for as long as the plan is used.
    weight_passes: tuple[Pass, ...] = ()
    weight_bytes: int = 0
    # These find the source's range for a colormap, before all others.
    range_passes: tuple[Pass, ...] = ()

    @property
    def passes(self) -> list[Pass]:
        windowed = [each for _, passes in self.steps for each in passes]
        return [*self.range_passes, *self.weight_passes, *windowed]
