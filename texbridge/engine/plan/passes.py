"""Plans and their dispatches, as plain data."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from texbridge.engine.regions import Area
from texbridge.engine.spec import Spec
from texbridge.gl.kernel import Uniforms
from texbridge.gl.shader_source import Variant


class SourcePart(NamedTuple):
    """What of the source must be bound: the textures of some items, a copy, or else all of it."""

    items: range | None = None
    copy: Any = None  # See software/copies.py.


WHOLE_SOURCE = SourcePart()


class Work(NamedTuple):
    """A buffer of working memory, and the texture unit on which passes read it."""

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
    all_fetches: int | None = None  # Of all threads, where most make fewer than `fetches`.
    reads: str | None = None  # Working memory to bind on the unit of the filtered rows.
    flushes: bool = False  # Whether earlier work is sent off first; see watchdog.py.


class Window(NamedTuple):
    """A part of the output that the driver can bind at once."""

    items: range
    rows: range
    uniforms: Uniforms
    offset: int = 0  # In bytes, from the first item's start.
    nbytes: int = 0
    first: int = 0  # The element, counted from `offset`, of the window's top left pixel.
    is_aside: bool = False  # Whether it is made in working memory, and copied into place.


Steps = tuple[tuple[Window, tuple[Pass, ...]], ...]


class Schedule(NamedTuple):
    """The dispatches of one call: a plan's passes, sized for its regions."""

    area: Area
    steps: Steps  # The passes that fill each window of the output.
    work: tuple[Work, ...] = ()
    # Several regions go in a table, and a single one in uniforms.
    region_table: bytes | None = None
    region_uniforms: Uniforms = ()
    # These fill a weight table of `weight_bytes`, which is kept for as long as the plan is used.
    weight_passes: tuple[Pass, ...] = ()
    weight_bytes: int = 0
    # These find the source's range for a colormap, before all others.
    range_passes: tuple[Pass, ...] = ()
    # A blur first samples the source into working memory, and then filters that.
    sampling: "tuple[Plan, Schedule] | None" = None
    blur_passes: tuple[Pass, ...] = ()

    @property
    def passes(self) -> list[Pass]:
        windowed = [each for _, passes in self.steps for each in passes]
        return [*self.range_passes, *self.weight_passes, *self.blur_passes, *windowed]


@dataclass(frozen=True, eq=False)
class Plan:
    """All that follows from a Spec, wherever its regions lie."""

    spec: Spec
    uniforms: Uniforms  # That every pass takes.
    addresses: Uniforms  # That find pixels in the source's own buffer.
    # For each method that the regions may call for, its kernels. All are compiled at first.
    kernels: dict[Any, tuple[Variant, ...]] = field(default_factory=dict)
    work: tuple[Work, ...] = ()  # What they may call for of working memory. It is made at first.
    fixed: Schedule | None = None  # Where the regions cannot move.
    sampling: "Plan | None" = None  # The plan that comes before a blur.
    # On the way to a tensor, passes depend only on the count and on how far taps reach.
    by_reach: dict[Any, Schedule] = field(default_factory=dict)
