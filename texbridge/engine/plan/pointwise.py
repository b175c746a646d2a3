"""The passes of the direct and the warp kernel, in which each thread samples its own pixels."""

from texbridge.engine.plan.job import Job
from texbridge.engine.plan.method import (
    MOST_TAPS,
    Method,
    grid,
    group_for,
    serial_groups,
    shaped,
    taps_along,
    variant,
)
from texbridge.engine.plan.passes import Pass, Schedule, Window, Work
from texbridge.engine.spec import Spec
from texbridge.errors import LimitError
from texbridge.gl import barriers
from texbridge.gl.kernel import MOST_GROUPS
from texbridge.gl.shader_source import Variant

_TAPS_IN_A_SLICE = 4096
_FILES = {"direct": "kernels/direct.comp", "warp": "kernels/warp.comp"}
_SUM_BYTES = 32  # Of the shader's struct Sum.


def kernels(spec: Spec, method: Method) -> tuple[Variant, ...]:
    own = (*shaped(group_for(spec)), ("SLICED", method.sliced))
    return (variant(spec, method, _FILES[method.kernel], spec.store.least_run, own),)


def schedule(job: Job, method: Method) -> Schedule:
    spec, (kernel,) = job.spec, job.plan.kernels[method]
    if method.sliced:
        return _in_slices(job, kernel)
    taps = max(method.taps, 1) ** 2
    if method.kernel == "warp":
        taps = taps_along(spec, job.extent, 0) * taps_along(spec, job.extent, 1)
    fetches = taps * serial_groups(spec)
    steps = [(window, (job.storing_pass(kernel, window, fetches),)) for window in job.windows()]
    return Schedule(job.area, tuple(steps))


def _in_slices(job: Job, kernel: Variant) -> Schedule:
    spec, hardware = job.spec, job.spec.hardware
    across, down = taps_along(spec, job.extent, 0), taps_along(spec, job.extent, 1)
    slices = -(-down // max(_TAPS_IN_A_SLICE // across, 1))
    row_bytes = max(job.width, 1) * slices * spec.fetch.groups * _SUM_BYTES
    adding = (slices + 2) * serial_groups(spec) * spec.store.least_run
    if (
        max(2 * across, adding) > MOST_TAPS
        or row_bytes > hardware.largest_range
        or job.width * slices > MOST_GROUPS * group_for(spec)[0]
    ):
        raise LimitError(
            f"Each output pixel would gather {across:,}×{down:,} source pixels of "
            f"{len(spec.fetch.channels):,} channels, more than one shader can. Shrink in two steps."
        )
    capacity = max(hardware.tuning.work_bytes, row_bytes)
    rows = min(capacity, hardware.largest_range) // row_bytes

    def passes(window: Window) -> tuple[Pass, Pass]:
        nbytes = len(window.items) * len(window.rows) * row_bytes
        adds = job.storing_pass(
            kernel, window, slices, (("sliceCount", slices), ("summing", False))
        )
        adds = adds._replace(writes=("work", 0, nbytes), barrier=barriers.SHADER_USES)
        shape = job.width * slices, len(window.rows), len(window.items) * spec.fetch.groups
        sums = adds._replace(
            groups=grid(group_for(spec), *shape),
            uniforms=(*adds.uniforms[:-1], ("summing", True)),
            threads=nbytes // _SUM_BYTES,
            fetches=across * -(-down // slices),
        )
        return sums, adds

    windows = job.windows(max(rows // max(job.height, 1), 1), rows)
    steps = tuple((window, passes(window)) for window in windows)
    return Schedule(job.area, steps, (Work("work", capacity),))
