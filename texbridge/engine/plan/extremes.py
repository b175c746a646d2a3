"""The passes that find a picture's lowest and highest value, for a colormap's automatic range."""

import math

from texbridge.engine.plan.job import Job
from texbridge.engine.plan.method import GROUP, grid, shaped
from texbridge.engine.plan.passes import WHOLE_SOURCE, Pass
from texbridge.engine.spec import Spec
from texbridge.gl import barriers
from texbridge.gl.shader_source import Variant

RANGE_BYTES = 16

_TILE_ROWS = 16


def kernel(spec: Spec) -> Variant:
    defines = (*spec.defines(), *shaped(GROUP), ("ALIGNED_QUADS", True), ("TILE_ROWS", _TILE_ROWS))
    return Variant.of("kernels/extremes.comp", defines, spec.hardware.tuning)


def passes(job: Job) -> tuple[Pass, ...]:
    spec, (left, top, right, bottom) = job.spec, job.regions.readable
    width, height = spec.fetch.pixels.size
    part = int(left), int(top), min(math.ceil(right), width), min(math.ceil(bottom), height)
    shape = -(-part[2] // 4), -(-part[3] // _TILE_ROWS), job.regions.count
    uniforms = *spec.fetch.uniforms(), *job.plan.addresses, ("firstGroup", (0, 0, 0))
    return tuple(
        Pass(
            job.plan.kernels["extremes"][0],
            grid(GROUP, *shape),
            (*uniforms, ("shownPart", part), ("secondRound", second)),
            math.prod(shape),
            4 * _TILE_ROWS,
            WHOLE_SOURCE,
            ("range", 0, RANGE_BYTES),
            barriers.SHADER_USES if second else 0,
        )
        for second in range(1 + (spec.shade.baseline == "lowest"))
    )
