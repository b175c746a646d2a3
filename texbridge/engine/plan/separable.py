"""The passes of the separable kernel: a weight table, then rows, then columns."""

from texbridge.engine import units
from texbridge.engine.plan.job import Job
from texbridge.engine.plan.method import (
    Method,
    grid,
    group_for,
    serial_groups,
    shaped,
    taps_along,
    variant,
)
from texbridge.engine.plan.passes import Pass, Schedule, Window, Work
from texbridge.engine.plan.windows import split
from texbridge.engine.spec import Spec
from texbridge.gl import barriers
from texbridge.gl.buffer import TEXEL_BYTES
from texbridge.gl.kernel import MOST_GROUPS, Uniforms
from texbridge.gl.shader_source import Variant

MOVING_WEIGHT_BYTES = 4 * 2**20

_WEIGHT_GROUP = 64, 1
_ROW_GROUP = 16, 8  # Neighbours in a row read far apart, so a tall group uses the cache better.


def kernels(spec: Spec, method: Method) -> tuple[Variant, ...]:
    return tuple(
        variant(
            spec,
            method,
            "kernels/separable.comp",
            spec.store.least_run,
            (*shaped(group), ("PASS", name)),
        )
        for name, group in (
            ("WEIGHTS", _WEIGHT_GROUP),
            ("ROWS", _ROW_GROUP),
            ("COLUMNS", group_for(spec)),
        )
    )


def schedule(job: Job, method: Method) -> Schedule:
    return _Passes(job, method).schedule()


class _Passes:
    def __init__(self, job: Job, method: Method) -> None:
        self.job, self.spec = job, job.spec
        spec, size = job.spec, job.spec.store.size
        self.kernels = job.plan.kernels[method]
        self.taps = taps_along(spec, job.extent, 0), taps_along(spec, job.extent, 1)
        self.entry_texels = 1 + -(-self.taps[0] // 4), 1 + -(-self.taps[1] // 4)
        self.table_texels = size[0] * self.entry_texels[0] + size[1] * self.entry_texels[1]
        self.pixel_bytes = 4 if spec.sample.round_8bit else TEXEL_BYTES
        self.line_bytes = max(job.width, 1) * spec.fetch.groups * self.pixel_bytes
        self.table_uniforms: Uniforms = (
            ("entryTexels", self.entry_texels),
            ("outputSize", size),
            ("tableItemStride", self.table_texels if job.spec.sample.has_table else 0),
        )

    def schedule(self) -> Schedule:
        job, hardware = self.job, self.spec.hardware
        table_bytes = self.table_texels * TEXEL_BYTES
        budget = hardware.tuning.work_bytes
        # The rows of one window share source rows with the next, which are then filtered twice.
        # So a window gets at least as many source rows of its own as it shares.
        rows = max(job.height, 1)
        while rows > 1 and self._lines(rows) > max(budget // self.line_bytes, 2 * self.taps[1]):
            if self._lines(rows) == self._lines(1):
                break
            rows = -(-rows // 2)
        item_bytes = self._lines(rows) * self.line_bytes
        items = min(budget, hardware.largest_range) // item_bytes
        if job.spec.sample.has_table:
            items = min(items, min(MOVING_WEIGHT_BYTES, hardware.largest_range) // table_bytes)
        windows = job.windows(max(items, 1), rows)
        steps = [(window, self._filtering(window)) for window in windows]
        if not job.is_moving:
            most_items = max((len(window.items) for window in windows), default=1)
            return Schedule(
                job.area,
                tuple(steps),
                (Work("work", most_items * item_bytes, units.LINE),),
                weight_passes=self._weighing(windows[0]) if windows else (),
                weight_bytes=table_bytes,
            )
        steps = [(window, (*self._weighing(window), *passes)) for window, passes in steps]
        work = (
            Work("work", max(budget, item_bytes), units.LINE),
            Work("weights", max(MOVING_WEIGHT_BYTES, table_bytes), units.WEIGHT),
        )
        return Schedule(job.area, tuple(steps), work)

    def _lines(self, rows: int) -> int:
        """Return the most source rows that so many output rows read."""
        if self.spec.sample.pad_mode != "constant":  # The padding may copy any row.
            rows = self.spec.store.size[1]
        return taps_along(self.spec, self.job.extent, 1, rows)

    def _weighing(self, window: Window) -> tuple[Pass, ...]:
        items = len(window.items) if self.spec.sample.has_table else 1
        common, start = (*self.job.uniforms(window), *self.table_uniforms), 0
        passes: list[Pass] = []
        alignment = self.spec.hardware.alignment // TEXEL_BYTES
        for axis, side in enumerate(self.spec.store.size):
            texels = self.entry_texels[axis]
            most = max(self.spec.hardware.largest_range // (texels * TEXEL_BYTES), 1)
            for entries in split(range(side), most):
                lead = start % alignment
                length = lead + (items - 1) * self.table_texels + len(entries) * texels
                own = ("axis", axis), ("entries", (entries.start, entries.stop, lead))
                passes.append(
                    Pass(
                        self.kernels[0],
                        grid(_WEIGHT_GROUP, len(entries), 1, items),
                        (*common, *own),
                        len(entries) * items,
                        0,
                        writes=("weights", (start - lead) * TEXEL_BYTES, length * TEXEL_BYTES),
                        barrier=0 if passes else barriers.SHADER_USES,
                    )
                )
                start += len(entries) * texels
        return tuple(passes)

    def _filtering(self, window: Window) -> tuple[Pass, ...]:
        job, hardware = self.job, self.spec.hardware
        lines, items = self._lines(len(window.rows)), len(window.items)
        own = (*self.table_uniforms, ("linesPerItem", lines))
        most = min(hardware.largest_range // self.line_bytes, MOST_GROUPS * _ROW_GROUP[1])
        passes: list[Pass] = []
        for part in split(range(lines), max(most, 1)):
            start = part.start * self.line_bytes
            start -= start % hardware.alignment
            end = ((items - 1) * lines + part.stop) * self.line_bytes
            shape = job.width, len(part), items * self.spec.fetch.groups
            place = "lines", (part.start, part.stop, start // self.pixel_bytes)
            passes.append(
                Pass(
                    self.kernels[1],
                    grid(_ROW_GROUP, *shape),
                    (*job.uniforms(window), *own, place),
                    shape[0] * shape[1] * shape[2],
                    self.taps[0] + self.entry_texels[0] + 2,
                    job.source_of(window),
                    ("work", start, end - start),
                    0 if passes else barriers.SHADER_USES,
                )
            )
        fetches = (self.taps[1] + self.entry_texels[1] + 2) * serial_groups(self.spec)
        columns = job.storing_pass(self.kernels[2], window, fetches, own)
        return *passes, columns._replace(source=None, barrier=barriers.SHADER_USES)
