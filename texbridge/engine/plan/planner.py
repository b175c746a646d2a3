"""From a Spec and its regions to a Plan."""

import dataclasses
import functools
import math
from typing import Any

import numpy as np

from texbridge.engine import units
from texbridge.engine.plan import paste, pointwise, separable
from texbridge.engine.plan.job import Job
from texbridge.engine.plan.method import GROUP, choose, grid, later_methods, shaped
from texbridge.engine.plan.passes import WHOLE_SOURCE, Pass, Plan, Work
from texbridge.engine.regions import COLUMNS, PICTURE, Extent, pack_regions, region_uniforms
from texbridge.engine.software import blocks as software
from texbridge.engine.spec import Spec
from texbridge.gl import barriers
from texbridge.gl.shader_source import Variant

_PLANNERS: dict[str, Any] = {
    "direct": pointwise,
    "warp": pointwise,
    "separable": separable,
    "blocks": software,
}
_TILE_ROWS = 16
RANGE_BYTES = 16


def plan(spec: Spec, regions: np.ndarray, count: int, first: int = 0) -> Plan:
    """Plan `count` output items. There is one region for all of them, or one for each.

    In a paste, the items' regions start at `first`, among others that other calls paste.
    """
    kind, extent = spec.sample.regions, Extent.of(regions)
    if kind == "paste":
        made = paste.plan(spec, regions, range(first, first + count))
        job = Job(spec, regions[first : first + max(count, 1)], count, extent)
        return _completed(job, made)
    if kind != "fixed" and spec.shade.to_tensor and not spec.fetch.pixels.is_copied:
        # Here the passes depend only on how far the taps reach, so most frames reuse them.
        across, down = (2 ** (math.ceil(4 * math.log2(max(s, 1))) / 4) for s in extent.span)
        made = _for_extent(spec, count, Extent(extent.rotated, (across, down)))
    else:
        made = _for_job(Job(spec, regions, count, extent))
    if kind == "list":
        return dataclasses.replace(made, region_table=pack_regions(regions).tobytes())
    return dataclasses.replace(made, region_uniforms=region_uniforms(regions))


@functools.lru_cache(256)
def _for_extent(spec: Spec, count: int, extent: Extent) -> Plan:
    return _for_job(Job(spec, np.empty((0, COLUMNS)), count, extent))


def _for_job(job: Job) -> Plan:
    method = choose(job.spec, job.regions, job.extent)
    if job.spec.hardware.tuning.software:
        method = software.adapt(job, method)
    return _completed(job, _PLANNERS[method.kernel].plan(job, method))


def _completed(job: Job, made: Plan) -> Plan:
    """Add to a kernel's plan what is the same for all kernels."""
    later_kernels, later_work = _for_later(job.spec)
    range_passes = _range_passes(job) if job.spec.shade.look.auto_range else ()
    kernels = *later_kernels, *made.kernels, *(each.kernel for each in range_passes)
    in_use = [work.purpose for work in made.work]
    return dataclasses.replace(
        made,
        kernels=tuple(dict.fromkeys(kernels)),
        work=(*made.work, *(work for work in later_work if work.purpose not in in_use)),
        range_passes=range_passes,
    )


@functools.lru_cache(256)
def _for_later(spec: Spec) -> tuple[tuple[Variant, ...], tuple[Work, ...]]:
    """Return the kernels and the memory that moving regions may need, to make them in advance."""
    methods, tuning = later_methods(spec), spec.hardware.tuning
    if tuning.software:
        methods = software.later_methods(spec, methods)
    kernels = [each for m in methods for each in _PLANNERS[m.kernel].kernels(spec, m)]
    work = []
    if any(method.sliced or method.kernel == "separable" for method in methods):
        work.append(Work("work", tuning.work_bytes))
    if any(method.kernel == "separable" for method in methods):
        work.append(Work("weights", separable.MOVING_WEIGHT_BYTES))
    return tuple(kernels), tuple(work)


@functools.lru_cache(64)
def _range_kernel(spec: Spec) -> Variant:
    defines = (
        *units.DEFINES,
        *spec.fetch.defines(),
        *spec.sample.defines(),
        *spec.shade.defines(),
        *shaped(GROUP),
        ("ALIGNED_QUADS", True),
        ("TILE_ROWS", _TILE_ROWS),
    )
    return Variant.of("kernels/extremes.comp", defines, spec.hardware.tuning)


def _range_passes(job: Job) -> tuple[Pass, ...]:
    spec, pictures = job.spec, job.regions[:, PICTURE]
    left, top = map(int, pictures[:, :2].min(0))
    right, bottom = np.minimum(np.ceil(pictures[:, 2:].max(0)), spec.fetch.pixels.size).astype(int)
    shape = -(-int(right) // 4), -(-int(bottom) // _TILE_ROWS), job.count
    uniforms = (
        *spec.fetch.uniforms(),
        *spec.fetch.addresses(),
        ("shownPart", (left, top, int(right), int(bottom))),
    )
    return tuple(
        Pass(
            _range_kernel(spec),
            grid(GROUP, *shape),
            (*uniforms, ("secondRound", second)),
            shape[0] * shape[1] * shape[2],
            4 * _TILE_ROWS,
            WHOLE_SOURCE,
            ("range", 0, RANGE_BYTES),
            barriers.SHADER_USES if second else 0,
        )
        for second in range(1 + spec.shade.double)
    )
