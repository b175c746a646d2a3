"""The passes of a Gaussian blur, whose cost does not grow with sigma.

A Gaussian is two narrower ones in a row. After the first, the picture is so smooth that a grid of
cells 0.8 sigma apart holds all of it. So the first filters down to that grid and the second back
up, and each takes about three taps for a pixel along each axis.
"""

import math
from typing import NamedTuple

from texbridge.engine import units
from texbridge.engine.elements import Element
from texbridge.engine.plan.job import ANY_ROWS, Job
from texbridge.engine.plan.method import GROUP, Method, choose, grid, group_for, shaped, variant
from texbridge.engine.plan.passes import WHOLE_SOURCE, Pass, Plan, Schedule, Work
from texbridge.engine.plan.windows import split
from texbridge.engine.regions import Regions
from texbridge.engine.spec import Spec
from texbridge.engine.store import Store
from texbridge.errors import LimitError
from texbridge.gl import barriers
from texbridge.gl.buffer import TEXEL_BYTES, check_size
from texbridge.gl.formats import FORMATS
from texbridge.gl.kernel import MOST_GROUPS, Uniforms
from texbridge.gl.shader_source import Variant

MOST_SIGMA = 4096

_REACH = 3.6  # In sigmas. What lies beyond is a twelfth of one level of 255.
_CELL = 0.8  # In sigmas. The grid's aliasing is then a fifth of a level.
_LEAST_GRID_SIGMA = 2.5  # Below it, one pass along each axis takes fewer taps.
_SPARE_CELLS = math.ceil(_REACH / math.sqrt(2) / _CELL) + 1  # Beyond each edge of the picture.
_FLOAT = Element.of_format(FORMATS["r32f"])


def sampled_spec(spec: Spec, fixed: Regions | None) -> Spec | None:
    """Return the Spec that resamples the source before the blur, unless it can be read in place."""
    method = fixed and choose(spec, fixed, fixed.extent)
    if method and (method.kernel, method.taps, spec.fetch.textures) == ("direct", 0, 1):
        return None
    # Where the picture does not fill the output, another group of channels says where it lies.
    channels = 4 * spec.fetch.groups
    all_channels = channels + 4 * (not method or method.padded)
    size = spec.store.size
    store = Store("buffer", size, channels, _FLOAT, size[0], all_channels, samples_only=True)
    return spec._replace(sample=spec.sample._replace(argmax=False), store=store)


def kernels(spec: Spec, sampled: Spec | None) -> tuple[Variant, ...]:
    has_coverage = sampled is not None and sampled.store.all_channels > sampled.store.channels
    method = Method("blur", "bilinear", padded=False)
    return tuple(
        variant(
            spec,
            method,
            "kernels/blur.comp",
            spec.store.least_run,
            (*shaped(group), ("PASS", name), ("HAS_COVERAGE", has_coverage)),
        )
        for name, group in (
            ("FROM_BUFFER" if sampled else "FROM_SOURCE", GROUP),
            ("FROM_BUFFER", GROUP),
            ("LAST", group_for(spec)),
        )
    )


class _Filter(NamedTuple):
    """A Gaussian along one axis. Output i lies at `start + i * step` of the input."""

    axis: int
    length: int  # Of the output.
    start: float
    step: float
    sigma: float  # In the input's cells.

    @property
    def taps(self) -> int:
        """Of four neighbours together."""
        return math.floor(2 * _REACH * self.sigma + 3 * self.step) + 2

    def uniforms(self, size: list[int]) -> Uniforms:
        along = self.start, self.step, self.sigma, _REACH * self.sigma
        return ("blurAxis", self.axis), ("blurAlong", along), ("blurInput", tuple(size))


def _filters(size: tuple[int, int], sigma: float) -> list[_Filter]:
    if sigma < _LEAST_GRID_SIGMA:
        return [_Filter(axis, size[axis], 0, 1, max(sigma, 0.01)) for axis in (0, 1)]
    cell, half = math.floor(_CELL * sigma), sigma / math.sqrt(2)
    spare = math.ceil(_REACH * half / cell) + 1
    down = [
        _Filter(axis, (size[axis] - 1) // cell + 2 + 2 * spare, -spare * cell, cell, half)
        for axis in (1, 0)
    ]
    return [*down, *(_Filter(axis, size[axis], spare, 1 / cell, half / cell) for axis in (0, 1))]


def schedule(job: Job, sampling: tuple[Plan, Schedule] | None, sigma: float) -> Schedule:
    spec, (first, middle, last) = job.spec, job.plan.kernels["blur"]
    groups = sampling[0].spec.store.all_channels // 4 if sampling else spec.fetch.groups
    *filters, final = _filters(spec.store.size, sigma)
    # Each buffer has one size for all sigmas, so that a new sigma allocates nothing.
    (width, height), margin = spec.store.size, 4 * _SPARE_CELLS + 2
    pixel_bytes = groups * job.count * TEXEL_BYTES
    wide, tall = width // 2 + margin, height // 2 + margin
    work = (
        Work("blurred", width * max(height, tall) * pixel_bytes),
        Work("blurred cells", wide * tall * pixel_bytes),
    )
    check_size(work[0].nbytes, "A blur of this size")
    if (
        4 * max(width, wide) * groups * TEXEL_BYTES > spec.hardware.largest_range
        or groups > MOST_GROUPS
    ):
        raise LimitError(f"A row of {width:,} pixels has too many channels to blur. Take fewer.")
    size, passes, read = [width, height], [], "samples" if sampling else None
    for index, each in enumerate(filters):
        own = (*each.uniforms(size), ("blurGroups", groups))
        size[each.axis], written = each.length, work[index % 2].purpose
        passes += _writing(job, middle if index else first, own, each, size, groups, read, written)
        read = written
    own = (*final.uniforms(size), ("blurGroups", groups), ("blurOutput", spec.store.size))
    fetches = final.taps * (2 * spec.fetch.groups if spec.sample.argmax else 2)
    steps = []
    for window in job.windows():
        strips = range(-(-len(window.rows) // 4))
        storing = job.storing_pass(last, window, fetches, own, rows=strips)._replace(
            uniforms=(*job.uniforms(window), *own),
            source=None,
            reads=read,
            barrier=barriers.SHADER_USES,
        )
        steps.append((window, (storing,)))
    if sampling:
        work += (Work("samples", width * height * pixel_bytes, units.WEIGHT),)  # type: ignore[assignment]
    return Schedule(job.area, tuple(steps), work, sampling=sampling, blur_passes=tuple(passes))


def _writing(
    job: Job,
    kernel: Variant,
    own: Uniforms,
    blurring: _Filter,
    size: list[int],
    groups: int,
    read: str | None,
    written: str,
) -> list[Pass]:
    """Return the passes that fill one buffer. The rows of all items lie one after another."""
    hardware, (width, height) = job.spec.hardware, size
    row_bytes, (across, down) = width * groups * TEXEL_BYTES, ((4, 1), (1, 4))[blurring.axis]
    per_item, columns = -(-height // down), -(-width // across)

    def first_row(strip: int) -> int:
        return strip // per_item * height + strip % per_item * down

    passes: list[Pass] = []
    most = min(hardware.largest_range // (down * row_bytes), ANY_ROWS)
    shared = (
        *job.plan.uniforms,
        *job.plan.addresses,
        *own,
        ("firstItem", 0),
        ("blurOutput", (width, height)),
    )
    for strips in split(range(job.count * per_item), most):
        start = first_row(strips.start) * row_bytes // hardware.alignment * hardware.alignment
        passes.append(
            Pass(
                kernel,
                grid(GROUP, columns, len(strips), groups),
                (*shared, ("blurStrips", (strips.start, strips.stop, start // TEXEL_BYTES))),
                columns * len(strips) * groups,
                blurring.taps,
                None if read else WHOLE_SOURCE,
                (written, start, first_row(strips.stop) * row_bytes - start),
                0 if passes else barriers.SHADER_USES,
                reads=read,
            )
        )
    return passes
