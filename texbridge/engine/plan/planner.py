"""From a Spec to a Plan, and from a Plan and a call's regions to its dispatches."""

import dataclasses
import functools
import math
from typing import Any

import numpy as np

from texbridge.engine.plan import blur, extremes, paste, pointwise, separable, watchdog
from texbridge.engine.plan.job import Job
from texbridge.engine.plan.method import Method, choose, moving_methods
from texbridge.engine.plan.passes import Plan, Schedule, Work
from texbridge.engine.regions import Extent, Regions
from texbridge.engine.software import blocks
from texbridge.engine.spec import Spec

# Each has `kernels(spec, method)` and `schedule(job, method)`.
_KERNELS: dict[str, Any] = {
    "direct": pointwise,
    "warp": pointwise,
    "separable": separable,
    "paste": paste,
    "blocks": blocks,
}
_MOST_REACHES = 256


@functools.lru_cache(256)
def plan_for(spec: Spec) -> Plan:
    """Return the plan of a Spec. Nothing that changes between frames leads to a new one."""
    return _plan(spec)


def _plan(spec: Spec) -> Plan:
    plan = Plan(spec, _uniforms(spec), spec.fetch.addresses())
    if spec.shade.look.auto_range and not spec.store.samples_only:
        plan.kernels["extremes"] = (extremes.kernel(spec),)
    if spec.sample.blurs and not spec.store.samples_only:
        sampled = blur.sampled_spec(spec, _fixed_regions(spec) if spec.region else None)
        plan.kernels["blur"] = blur.kernels(spec, sampled)
        return dataclasses.replace(plan, sampling=sampled and _plan(sampled))
    if spec.region:
        job = Job(plan, _fixed_regions(spec))
        method = _method(job)
        plan.kernels[method] = _KERNELS[method.kernel].kernels(spec, method)
        return dataclasses.replace(plan, fixed=_finished(job, _passes(job)))
    methods = paste.methods(spec) if spec.sample.regions == "paste" else moving_methods(spec)
    if spec.hardware.tuning.software:
        methods = blocks.moving_methods(spec, methods)
    plan.kernels.update({each: _KERNELS[each.kernel].kernels(spec, each) for each in methods})
    work = []
    if any(method.sliced or method.kernel == "separable" for method in methods):
        work.append(Work("work", spec.hardware.tuning.work_bytes))
    if any(method.kernel == "separable" for method in methods):
        work.append(Work("weights", separable.MOVING_WEIGHT_BYTES))
    return dataclasses.replace(plan, work=tuple(work))


def _uniforms(spec: Spec) -> Any:
    return (
        *spec.fetch.uniforms(),
        ("classCount", len(spec.fetch.channels)),
        ("roundedSpan", _fixed_regions(spec).extent.span if spec.region else (1, 1)),
        ("intermediateSize", spec.sample.intermediate_size),
        ("greyWeights", spec.shade.grey_weights),
        ("maskRowTexels", -(-spec.store.size[0] // 4)),
        ("firstGroup", (0, 0, 0)),
    )


def _fixed_regions(spec: Spec) -> Regions:
    count = spec.fetch.pixels.items if spec.shade.to_tensor else 1
    return Regions(np.array([spec.region]), count)


def schedule(plan: Plan, regions: Regions | None, sigma: float | None = None) -> Schedule:
    """Size a plan's passes for some regions, or None where those are fixed, and for a blur."""
    spec = plan.spec
    if "blur" in plan.kernels:
        job = Job(plan, regions or _fixed_regions(spec))
        sampling = (plan.sampling, schedule(plan.sampling, regions)) if plan.sampling else None
        return _finished(job, _bounded(job, blur.schedule(job, sampling, sigma or 0)))
    if regions is None:
        assert plan.fixed
        return plan.fixed
    if not spec.shade.to_tensor or spec.fetch.pixels.is_copied:
        job = Job(plan, regions)
        return _finished(job, _passes(job))
    # Spans are rounded up to a quarter of an octave, so that most frames find their passes here.
    rotated, (across, down), _ = regions.extent
    reach = math.ceil(4 * math.log2(max(across, 1))), math.ceil(4 * math.log2(max(down, 1)))
    key = regions.count, rotated, reach
    if (found := plan.by_reach.get(key)) is None:
        if len(plan.by_reach) >= _MOST_REACHES:
            plan.by_reach.clear()
        extent = Extent(rotated, (2 ** (reach[0] / 4), 2 ** (reach[1] / 4)))
        found = plan.by_reach[key] = _passes(Job(plan, regions, extent))
    return _with_regions(spec, found, regions)


def _method(job: Job) -> Method:
    method = choose(job.spec, job.regions, job.extent)
    return blocks.adapt(job, method) if job.spec.hardware.tuning.software else method


def _passes(job: Job) -> Schedule:
    if job.spec.sample.regions == "paste":
        return _bounded(job, paste.schedule(job))
    method = _method(job)
    return _bounded(job, _KERNELS[method.kernel].schedule(job, method))


def _bounded(job: Job, made: Schedule) -> Schedule:
    if "extremes" in job.plan.kernels:
        made = made._replace(range_passes=extremes.passes(job))
    return watchdog.bounded(made, job.spec.hardware.tuning.most_fetches)


def _finished(job: Job, made: Schedule) -> Schedule:
    return _with_regions(job.spec, made, job.regions)


def _with_regions(spec: Spec, made: Schedule, regions: Regions) -> Schedule:
    """Add the regions themselves. A paste has already put its sets of regions to follow them."""
    if spec.sample.has_table:
        return made._replace(region_table=regions.words().tobytes() + (made.region_table or b""))
    return made._replace(region_uniforms=regions.uniforms())
