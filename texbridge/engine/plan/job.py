"""What the planners of all kernels share: one conversion's regions, windows and uniforms."""

import numpy as np

from texbridge.engine.plan.method import GROUP, grid, group_for
from texbridge.engine.plan.passes import WHOLE_SOURCE, Pass, SourcePart, Window
from texbridge.engine.plan.windows import windows
from texbridge.engine.regions import Extent, reached_area
from texbridge.engine.spec import Spec
from texbridge.gl.kernel import MOST_GROUPS, Uniforms
from texbridge.gl.shader_source import Variant

ANY_ROWS = MOST_GROUPS * GROUP[1]


class Job:
    """`count` pictures of a Spec, at some regions."""

    def __init__(self, spec: Spec, regions: np.ndarray, count: int, extent: Extent) -> None:
        self.spec, self.regions, self.count = spec, regions, count
        self.extent = extent
        self.is_moving = spec.sample.regions != "fixed"
        size = spec.store.size
        # A target that is composed with keeps its pixels wherever no region reaches.
        is_whole = spec.shade.compose == "replace"
        self.area = (0, 0, *size) if is_whole else reached_area(regions, size)
        self.width, self.height = self.area[2] - self.area[0], self.area[3] - self.area[1]
        self.has_table = spec.sample.regions in ("list", "paste")
        # A wide tensor has a layer of the dispatch for each group of an item's channels.
        self.store_groups = spec.fetch.groups if spec.store.is_wide else 1
        self._uniforms = (
            *spec.fetch.uniforms(),
            ("classCount", len(spec.fetch.channels)),
            ("roundedSpan", self.extent.span),
            ("intermediateSize", spec.sample.intermediate_size),
            ("greyWeights", spec.shade.grey_weights),
            ("maskRowTexels", -(-size[0] // 4)),
        )

    def windows(self, most_items: int = MOST_GROUPS, most_rows: int = ANY_ROWS) -> list[Window]:
        spec = self.spec
        if self.width <= 0 or self.height <= 0:
            return []
        most_items = min(most_items, MOST_GROUPS // spec.fetch.groups)
        if spec.fetch.textures > 1:
            most_items = min(most_items, spec.fetch.textures)
        count = 1 if spec.sample.regions == "paste" else self.count
        most_rows = min(most_rows, ANY_ROWS)
        return windows(spec.store, spec.hardware, self.area, count, most_items, most_rows)

    def source_of(self, window: Window) -> SourcePart:
        return SourcePart(window.items) if self.spec.fetch.textures > 1 else WHOLE_SOURCE

    def uniforms(
        self, window: Window, rows: range | None = None, addresses: Uniforms | None = None
    ) -> Uniforms:
        """Return what every kernel takes, to make a window or only some rows of it."""
        rows = rows or window.rows
        return (
            *self._uniforms,
            *(self.spec.fetch.addresses() if addresses is None else addresses),
            *window.uniforms,
            ("firstItem", window.items.start),
            ("outputBox", (self.area[0], rows.start, self.area[2], rows.stop)),
        )

    def storing_pass(
        self, kernel: Variant, window: Window, fetches: int, own: Uniforms = (), run: int = 0
    ) -> Pass:
        """Return the pass in which each thread makes one run of a window's pixels."""
        run = run or self.spec.store.least_run
        shape = -(-self.width // run), len(window.rows), len(window.items) * self.store_groups
        return Pass(
            kernel,
            grid(group_for(self.spec), *shape),
            (*self.uniforms(window), *own),
            shape[0] * shape[1] * shape[2],
            fetches * run,
            self.source_of(window),
        )
