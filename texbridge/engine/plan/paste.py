"""The passes of the paste kernel, which puts many batch items onto one picture."""

import functools
import itertools
import math
import struct
from collections.abc import Iterator

import numpy as np

from texbridge.engine.plan.job import Job
from texbridge.engine.plan.method import (
    MOST_TAPS,
    Method,
    grid,
    group_for,
    serial_groups,
    shaped,
    variant,
)
from texbridge.engine.plan.passes import Pass, Schedule, Window, Work
from texbridge.engine.plan.windows import split
from texbridge.engine.regions import (
    REACHED,
    SPANS,
    STEPS,
    TABLE_TEXELS,
    Regions,
    filter_width,
    fixed_taps,
    widens,
)
from texbridge.engine.software.blocks import run_of
from texbridge.engine.spec import Spec
from texbridge.errors import LimitError
from texbridge.geometry.arithmetic import ARRAYS, FLOATS, Ops, Size
from texbridge.gl import barriers
from texbridge.gl.kernel import Uniforms
from texbridge.gl.shader_source import Variant

MOST_REGIONS = 16384

_BAND_PIXELS = 16
_BITS_IN_A_TEXEL = 128
_PROGRESS_BYTES = 64  # Of the shader's struct Progress.
_ALL_AT_ONCE = "regionCorners", 0


def _method(spec: Spec, taps: int, in_stages: bool = False) -> Method:
    """With `taps` 0, the kernel loops over a filter of any width."""
    return Method("paste", spec.sample.filter, taps, rotated=True, sliced=in_stages)


def _any_taps(spec: Spec) -> int:
    """Return the `taps` that serve all regions."""
    return 0 if widens(spec.sample) else fixed_taps(spec.sample)


def methods(spec: Spec) -> list[Method]:
    general = _any_taps(spec)
    taps = dict.fromkeys([fixed_taps(spec.sample), general])
    return [*(_method(spec, each) for each in taps), _method(spec, general, in_stages=True)]


def kernels(spec: Spec, method: Method) -> tuple[Variant, ...]:
    own = (*shaped(group_for(spec)), ("BAND_PIXELS", _BAND_PIXELS))
    if method.sliced:
        return (variant(spec, method, "kernels/paste_stages.comp", spec.store.least_run, own),)
    return (variant(spec, method, "kernels/paste.comp", run_of(spec), own),)


def schedule(job: Job) -> Schedule:
    spec, regions = job.spec, job.regions
    if regions.count > MOST_REGIONS:
        raise LimitError(f"There are {regions.count:,} mappings; the limit is {MOST_REGIONS:,}.")
    bands, count = _Bands(regions, spec.store.size), len(regions.table)
    first = count * TABLE_TEXELS
    own: Uniforms = (
        ("bandSets", (first, first + bands.longest * bands.texels)),
        ("setTexels", bands.texels),
        ("earlierRegions", regions.earlier),
        ("isOpaque", regions.are_tiles),
    )
    method, run = _usual_method(job), run_of(spec)
    (kernel,) = job.plan.kernels[method]
    budget = MOST_TAPS // (run * serial_groups(spec)) - bands.texels
    most = count * _rounds(FLOATS, spec, method, max(job.extent.span), job.extent.rotated)
    if most > budget or most * job.width * job.height > spec.hardware.tuning.most_fetches:
        made = _by_load(job, method, (*own, _ALL_AT_ONCE), bands.reaches, budget)
        return made._replace(region_table=bands.sets)
    fetches, windows = int(most) * serial_groups(spec), job.windows()
    # Regions that are small and far apart get threads for themselves, and the gaps get none.
    if len(windows) == job.store_groups == bands.texels == 1 and not job.is_whole:
        (width, height), corners = _on_bands(regions)
        if 3 * count * width * height < 2 * job.width * job.height:
            own += (("regionCorners", first + len(bands.sets) // 16),)
            shape = width // run, height, count
            by_region = job.storing_pass(kernel, windows[0], fetches, own, run, shape=shape)
            table = bands.sets + corners
            return Schedule(job.area, ((windows[0], (by_region,)),), region_table=table)
    own += (_ALL_AT_ONCE,)
    steps = [(each, (job.storing_pass(kernel, each, fetches, own, run),)) for each in windows]
    return Schedule(job.area, tuple(steps), region_table=bands.sets)


def _usual_method(job: Job) -> Method:
    spec, table = job.spec, job.regions.table
    # Tiles of the target's own resolution need no filter. They stay so from frame to frame.
    if job.regions.are_tiles and (table[:, STEPS] == (1, 0, 0, 1)).all() and not job.extent.rotated:
        shifts = _method(spec, 1)
        if (table[:, :2] % 1 == 0.5).all():
            if shifts not in job.plan.kernels:
                job.plan.kernels[shifts] = kernels(spec, shifts)
            return shifts
    shrinks = max(job.extent.span) > 1 + 1e-6 or spec.sample.projective
    return _method(spec, _any_taps(spec) if shrinks else fixed_taps(spec.sample))


class _Bands:
    """Which regions reach into each band of the target's columns, and of its rows."""

    def __init__(self, regions: Regions, size: Size) -> None:
        edges = np.ascontiguousarray(regions.table[:, REACHED].T)[:, None]
        starts, ends = _band_edges(max(size))
        # By axis, band and region. Both axes have as many bands as the longer one needs.
        self.reaches = (edges[:2] < ends) & (edges[2:] > starts)
        self.longest, self.texels = len(starts), -(-len(regions.table) // _BITS_IN_A_TEXEL)
        bits = np.packbits(self.reaches, 2, bitorder="little")
        sets = np.zeros((2, self.longest, 16 * self.texels), np.uint8)
        sets[..., : bits.shape[2]] = bits
        self.sets = sets.tobytes()


@functools.lru_cache(16)
def _band_edges(length: int) -> tuple[np.ndarray, np.ndarray]:
    starts = np.arange(0, length, _BAND_PIXELS, dtype=np.float64)[:, None]
    return starts, starts + _BAND_PIXELS


def _on_bands(regions: Regions) -> tuple[Size, bytes]:
    """Return a size that holds the bands of any region, and a texel with each one's corner."""
    corners: list[int] = []
    width = height = _BAND_PIXELS
    for left, top, right, bottom in regions.table[:, REACHED].tolist():
        x, y = int(left) & -_BAND_PIXELS, int(top) & -_BAND_PIXELS
        corners += x, y, 0, 0
        width, height = max(width, right - x), max(height, bottom - y)
    width, height = (math.ceil(side / _BAND_PIXELS) * _BAND_PIXELS for side in (width, height))
    return (width, height), struct.pack(f"{len(corners)}i", *corners)


def _sides(ops: Ops, spec: Spec, method: Method, span: float, rotated: bool) -> list[float]:
    """Return the taps a side of each filter that is a loop: the picture's, and its mask's."""
    source, masks, sides = spec.fetch.pixels.size, spec.shade.item_masks, []
    if not method.taps:
        shrink = ops.most(span * (1.5 if rotated else 1), 1) if widens(spec.sample) else 1
        sides.append(ops.least(filter_width(spec.sample, 1) * shrink + 2, max(source) + 1))
    if masks:
        ratio = max(masks[0] / source[0], masks[1] / source[1])
        across_frame = max(masks[0] / spec.store.size[0], masks[1] / spec.store.size[1], 1)
        sides.append(ops.least(2 * ops.most(span * ratio, across_frame) + 2, max(masks) + 1))
    return sides


def _rounds(ops: Ops, spec: Spec, method: Method, span: float, rotated: bool) -> float:
    """Return the loop rounds that one pixel spends on a region."""
    return sum((side**2 for side in _sides(ops, spec, method, span, rotated)), 1 + 0 * span)


def _by_load(job: Job, method: Method, own: Uniforms, reaches: np.ndarray, budget: int) -> Schedule:
    """Look at how the regions overlap. Rows in which a thread has too much to do go in stages."""
    spec, table, (across, down) = job.spec, job.regions.table, reaches
    spans = table[:, SPANS].max(1)
    rounds = np.asarray(_rounds(ARRAYS, spec, method, spans, job.extent.rotated), np.float32)
    loads = (down * rounds).sum(1)
    if loads.max() > budget:  # A whole row of regions is too much, but they may lie side by side.
        # The lanes of one SIMD vector can lie in three bands, and all their rounds count.
        near = across.copy()
        near[1:] |= across[:-1]
        near[:-1] |= across[1:]
        loads = ((down * rounds) @ near.T.astype(np.float32)).max(1)
    taps = max(method.taps, 1) ** 2 * serial_groups(spec)
    sides = np.maximum(table[:, REACHED][:, 2:] - table[:, REACHED][:, :2] + 2 * _BAND_PIXELS, 0)
    total = float((rounds * sides[:, 0] * sides[:, 1]).sum()) * taps
    (kernel,), stages = job.plan.kernels[method], _Stages(job, own, spans, down)

    def passes(window: Window) -> Iterator[Pass]:
        first, end = window.rows.start // _BAND_PIXELS, -(-window.rows.stop // _BAND_PIXELS)
        for is_heavy, same in itertools.groupby((loads[first:end] > budget).tolist()):
            start, first = first, first + len(list(same))
            rows = range(
                max(start * _BAND_PIXELS, window.rows.start),
                min(first * _BAND_PIXELS, window.rows.stop),
            )
            if is_heavy:
                yield from stages.passes(window, rows)
            else:
                most = int(loads[start:first].max()) * taps
                light = job.storing_pass(kernel, window, most, own, run_of(spec), rows)
                yield light._replace(all_fetches=int(min(total, light.threads * light.fetches)))

    steps = tuple((window, tuple(passes(window))) for window in job.windows())
    return Schedule(job.area, steps, (Work("work", stages.capacity),))


class _Stages:
    """The passes of glsl/kernels/paste_stages.comp."""

    def __init__(self, job: Job, own: Uniforms, spans: np.ndarray, down: np.ndarray) -> None:
        self.job, self.own, self.spans, self.down = job, own, spans, down
        self.method = _method(job.spec, _any_taps(job.spec), in_stages=True)
        (self.kernel,) = job.plan.kernels[self.method]
        self.row_bytes = max(job.width, 1) * job.spec.fetch.groups * _PROGRESS_BYTES
        self.capacity = job.spec.hardware.tuning.work_bytes

    def passes(self, window: Window, rows: range) -> Iterator[Pass]:
        job, reach = self.job, self.job.spec.hardware.largest_range
        if self.row_bytes > reach:
            raise LimitError(
                f"These mappings shrink or overlap too much for a target of {job.width:,} columns "
                f"and {len(job.spec.fetch.channels):,} channels. Shrink the tensor first."
            )
        self.capacity = max(self.capacity, self.row_bytes)
        for part in split(rows, min(self.capacity, reach) // self.row_bytes):
            last = job.storing_pass(
                self.kernel, window, 4 * serial_groups(job.spec), self.own, 0, part
            )
            last = last._replace(
                writes=("work", 0, len(part) * self.row_bytes), barrier=barriers.SHADER_USES
            )
            shape = job.width, len(part), job.spec.fetch.groups
            for index, (stage, fetches) in enumerate(self._stages(part)):
                yield last._replace(
                    groups=grid(group_for(job.spec), *shape),
                    uniforms=(*last.uniforms, ("stage", stage), ("isFirstStage", index == 0)),
                    threads=math.prod(shape),
                    fetches=fetches,
                )
            yield last._replace(uniforms=(*last.uniforms, ("stage", (0, 0, 0, 0))))

    def _stages(self, rows: range) -> Iterator[tuple[tuple[int, int, int, int], int]]:
        """Yield some regions, a slice of their taps and the number of slices, and the rounds."""
        job, bands = self.job, slice(rows.start // _BAND_PIXELS, -(-rows.stop // _BAND_PIXELS))
        budget, first, queued = MOST_TAPS - MOST_REGIONS // 64, 0, 0
        for index in np.flatnonzero(self.down[bands].any(0)).tolist():
            sides = _sides(FLOATS, job.spec, self.method, self.spans[index], job.extent.rotated)
            rounds = 1 + int(sum(side**2 for side in sides))
            if queued and queued + rounds > budget:
                yield (first, index, 0, 1), queued
                first, queued = index, 0
            if rounds <= budget:
                queued += rounds
                continue
            if 2 * sum(sides) > budget:
                raise LimitError(
                    f"Each pixel of mapping {index - job.regions.earlier} would gather "
                    f"{max(sides):,.0f} taps a side, more than one shader can. Shrink in two steps."
                )
            slices = math.ceil(rounds / (budget - sum(sides)))
            yield from (((index, index + 1, each, slices), budget) for each in range(slices))
            first = index + 1
        yield (first, len(self.spans), 0, 1), queued
