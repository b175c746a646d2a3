"""Plans for the paste kernel, which puts many batch items onto one picture in one dispatch."""

import dataclasses

import numpy as np

from texbridge.convert.plan import regions as columns
from texbridge.convert.plan.job import Job
from texbridge.convert.plan.method import GROUP, Method, serial_groups, shaped, variant
from texbridge.convert.plan.passes import Plan
from texbridge.convert.plan.regions import filter_width
from texbridge.convert.plan.spec import Spec
from texbridge.errors import LimitError
from texbridge.gl.shader_source import Variant

MOST_REGIONS = 16384

_BAND_PIXELS = 16
_BITS_IN_A_TEXEL = 128


def kernels(spec: Spec, method: Method) -> tuple[Variant, ...]:
    is_whole = spec.sample.filter == "nearest" and (
        spec.store.element.is_integer
        or spec.fetch.pixels.element.is_integer
        or (spec.shade.look.kind == "palette" and not spec.sample.argmax)
    )
    own = (*shaped(GROUP), ("BAND_PIXELS", _BAND_PIXELS), ("WHOLE_NUMBERS", is_whole))
    return (variant(spec, method, "kernels/paste.comp", spec.store.least_run, own),)


def plan(job: Job, method: Method) -> Plan:
    spec, regions = job.spec, job.regions
    if len(regions) > MOST_REGIONS:
        raise LimitError(f"There are {len(regions):,} mappings; the limit is {MOST_REGIONS:,}.")
    across, down = _bands(regions, spec.store.size, 0), _bands(regions, spec.store.size, 1)
    texels = -(-len(regions) // _BITS_IN_A_TEXEL)
    sets = np.zeros((len(across) + len(down), texels * 16), np.uint8)
    bits = np.packbits(np.concatenate([across, down]), axis=1, bitorder="little")
    sets[:, : bits.shape[1]] = bits
    first = len(regions) * columns.TABLE_TEXELS
    most_span, fetches = _within_budget(job, method, across, down, texels)
    own = (
        ("bandSets", (first, first + len(across) * texels)),
        ("setTexels", texels),
        ("isOpaque", spec.shade.compose == "replace" or _cover_all(job)),
        ("mostSpan", most_span),
    )
    (kernel,) = kernels(spec, method)
    steps = [
        (window, (job.storing_pass(kernel, window, fetches, own),)) for window in job.windows()
    ]
    plan = Plan(job.area, tuple(steps), (kernel,))
    return dataclasses.replace(
        plan, region_table=columns.packed(regions).tobytes() + sets.tobytes()
    )


def _bands(regions: np.ndarray, size: tuple[int, int], axis: int) -> np.ndarray:
    """Return, for each band of columns or of rows, which regions reach into it."""
    reached = regions[:, columns.REACHED]
    starts = np.arange(0, size[axis], _BAND_PIXELS)[:, None]
    return (reached[:, axis] < starts + _BAND_PIXELS) & (reached[:, axis + 2] > starts)


def _cover_all(job: Job) -> bool:
    """Say whether the regions are tiles of the whole picture, which must not fade out."""
    shown, size = job.regions[:, columns.SHOWN], job.spec.store.size
    whole = np.concatenate([shown[:, :2].min(0), shown[:, 2:].max(0)]).clip(0, size * 2)
    # A pixel belongs to the regions that hold its centre.
    boxes = np.ceil(job.regions[:, columns.REACHED] - 0.5).clip(
        np.tile(whole[:2], 2), np.tile(whole[2:], 2)
    )
    if job.extent.rotated or not (boxes == whole).reshape(-1, 2, 2).all(2).any(0).all():
        return False
    (xs, x), (ys, y) = (np.unique(boxes[:, axis::2], return_inverse=True) for axis in (0, 1))
    x, y = x.reshape(-1, 2), y.reshape(-1, 2)
    corners = np.zeros((len(ys), len(xs)), np.int16)
    np.add.at(corners, (y[:, [0, 0, 1, 1]], x[:, [0, 1, 0, 1]]), [1, -1, -1, 1])
    return bool(corners.cumsum(0, np.int16).cumsum(1, np.int16)[:-1, :-1].all())


def _within_budget(
    job: Job, method: Method, across: np.ndarray, down: np.ndarray, texels: int
) -> tuple[float, int]:
    """Return the span past which regions must skip taps, and a pixel's fetches then."""
    spec = job.spec
    # The lanes of one SIMD vector can lie in three bands, and llvmpipe counts all their rounds.
    budget = spec.hardware.tuning.most_rounds // (3 * spec.store.least_run * serial_groups(spec))
    spans = columns.spans_of(job.regions).max(1) * (1.5 if job.extent.rotated else 1)
    most_span, per_span = float(spans.max()) + 1, filter_width(spec.sample, 1)
    is_widened = method.taps == 0 and (spec.sample.antialias or spec.sample.filter == "area")
    while True:
        sides = per_span * (np.clip(spans, 1, most_span) if is_widened else np.ones_like(spans)) + 2
        sides = np.minimum(sides, max(spec.fetch.pixels.size) + 1)
        rounds = (np.ones_like(sides) if method.taps else sides * sides).astype(np.float32)
        most = rounds.sum()
        if most + texels > budget:
            most = ((down * rounds) @ across.T.astype(np.float32)).max()
        if most + texels <= budget:
            return most_span, int(most)
        if most_span <= 1 or not is_widened:
            raise LimitError(
                "So many of these mappings overlap that one shader cannot average them. Paste them "
                "in several calls."
            )
        most_span = max(most_span / 2, 1)
