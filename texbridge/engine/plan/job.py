"""What the passes of all kernels share: one call's regions, windows and uniforms."""

from texbridge.engine.plan.method import GROUP, grid, group_for
from texbridge.engine.plan.passes import WHOLE_SOURCE, Pass, Plan, SourcePart, Window
from texbridge.engine.plan.windows import windows
from texbridge.engine.regions import Extent, Regions
from texbridge.gl.kernel import MOST_GROUPS, Uniforms
from texbridge.gl.shader_source import Variant

ANY_ROWS = MOST_GROUPS * GROUP[1]


class Job:
    """A plan at some regions."""

    def __init__(self, plan: Plan, regions: Regions, extent: Extent | None = None) -> None:
        self.plan, self.regions, self.extent = plan, regions, extent or regions.extent
        spec = self.spec = plan.spec
        self.is_moving = spec.sample.regions != "fixed"
        # A target that is composed with keeps its pixels wherever no region reaches.
        self.is_whole = spec.shade.compose == "replace" or spec.store.samples_only
        size = spec.store.size
        area = self.area = (0, 0, *size) if self.is_whole else regions.area(size)
        self.width, self.height = area[2] - area[0], area[3] - area[1]
        self.count = 1 if spec.sample.regions == "paste" else regions.count  # Of output items.
        # A wide tensor has a layer of the dispatch for each group of an item's channels.
        self.store_groups = spec.fetch.groups if spec.store.is_wide else 1

    def windows(self, most_items: int = MOST_GROUPS, most_rows: int = ANY_ROWS) -> list[Window]:
        spec = self.spec
        if self.width <= 0 or self.height <= 0:
            return []
        most_items = min(most_items, MOST_GROUPS // spec.fetch.groups)
        if spec.fetch.textures > 1:
            most_items = min(most_items, spec.fetch.textures)
        most_rows = min(most_rows, ANY_ROWS)
        return windows(spec.store, spec.hardware, self.area, self.count, most_items, most_rows)

    def source_of(self, window: Window) -> SourcePart:
        return SourcePart(window.items) if self.spec.fetch.textures > 1 else WHOLE_SOURCE

    def uniforms(
        self, window: Window, rows: range | None = None, addresses: Uniforms | None = None
    ) -> Uniforms:
        """Return what every kernel takes, to make a window or only some rows of it."""
        rows = rows or window.rows
        return (
            *self.plan.uniforms,
            *(self.plan.addresses if addresses is None else addresses),
            *window.uniforms,
            ("firstItem", window.items.start),
            ("outputBox", (self.area[0], rows.start, self.area[2], rows.stop)),
        )

    def storing_pass(
        self,
        kernel: Variant,
        window: Window,
        fetches: int,
        own: Uniforms = (),
        run: int = 0,
        rows: range | None = None,
        shape: tuple[int, int, int] | None = None,
    ) -> Pass:
        """Return the pass in which each thread makes one run of a window's pixels.

        `shape` is the box of threads, where that is not all the window's.
        """
        run, rows = run or self.spec.store.least_run, rows or window.rows
        shape = shape or (-(-self.width // run), len(rows), len(window.items) * self.store_groups)
        return Pass(
            kernel,
            grid(group_for(self.spec), *shape),
            (*self.uniforms(window, rows), *own),
            shape[0] * shape[1] * shape[2],
            fetches * run,
            self.source_of(window),
        )
