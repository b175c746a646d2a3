"""Plans for the paste kernel, which puts many batch items onto one picture in one dispatch."""

import functools

import numpy as np

from texbridge.engine.plan.job import Job
from texbridge.engine.plan.method import Method, group_for, serial_groups, shaped, variant
from texbridge.engine.plan.passes import Plan
from texbridge.engine.regions import (
    REACHED,
    SHOWN,
    STEPS,
    TABLE_TEXELS,
    Extent,
    filter_width,
    fixed_taps,
    pack_regions,
    spans_of,
)
from texbridge.engine.software import blocks as software
from texbridge.engine.spec import Spec
from texbridge.errors import BadValueError, LimitError
from texbridge.gl.shader_source import Variant

MOST_REGIONS = 16384

_BAND_PIXELS = 16
_BITS_IN_A_TEXEL = 128


@functools.lru_cache(256)
def _kernel(spec: Spec, taps: int) -> Variant:
    """With `taps` 0, the kernel loops over a filter of any width."""
    is_whole = spec.sample.filter == "nearest" and (
        spec.store.element.is_integer
        or spec.fetch.pixels.element.is_integer
        or (spec.shade.look.kind == "palette" and not spec.sample.argmax)
    )
    method = Method("paste", spec.sample.filter, taps, rotated=True)
    own = (*shaped(group_for(spec)), ("BAND_PIXELS", _BAND_PIXELS), ("WHOLE_NUMBERS", is_whole))
    return variant(spec, method, "kernels/paste.comp", software.run_of(spec), own)


def plan(spec: Spec, regions: np.ndarray, pasted: range) -> Plan:
    """Paste some of the regions. The others are those of the same sequence that other calls paste.

    Where all of them tile the picture, the target already holds the average of the earlier ones.
    Their weights then count too, so that tiles give the same picture in any number of calls.
    """
    if len(regions) > MOST_REGIONS:
        raise LimitError(f"There are {len(regions):,} mappings; the limit is {MOST_REGIONS:,}.")
    is_new, size = spec.shade.compose == "replace", spec.store.size
    are_tiles = not is_new and _cover_all(regions, size)
    own_regions = regions[pasted.start : max(pasted.stop, 1)]
    job = Job(spec, own_regions, len(pasted), Extent.of(own_regions))
    earlier = pasted.start if are_tiles else 0
    if earlier and (spec.shade.blends or spec.shade.look.auto_range):
        raise BadValueError(
            "Feathered tiles that are pasted in several calls cannot take opacity=, mask= or an "
            "automatic range, since each call would apply its own. Paste them all in one call."
        )
    regions = regions[pasted.start - earlier : pasted.start + len(own_regions)]

    across, down = _bands(regions, size, 0), _bands(regions, size, 1)
    texels = -(-len(regions) // _BITS_IN_A_TEXEL)
    sets = np.zeros((len(across) + len(down), texels * 16), np.uint8)
    bits = np.packbits(np.concatenate([across, down]), axis=1, bitorder="little")
    sets[:, : bits.shape[1]] = bits
    first = len(regions) * TABLE_TEXELS

    fixed = fixed_taps(spec.sample)
    may_widen = not fixed or (spec.sample.antialias and fixed > 1)
    taps = 0 if may_widen and max(job.extent.span) > 1 + 1e-6 else fixed
    # Tiles of the target's own resolution need no filter. They stay so from frame to frame.
    if _are_shifts(regions) and (_cover_all(regions, size) if is_new else are_tiles):
        taps = 1
    most_span, fetches = _within_budget(job, regions, taps, across, down, texels)
    own = (
        ("bandSets", (first, first + len(across) * texels)),
        ("setTexels", texels),
        ("earlierRegions", earlier),
        ("isOpaque", is_new or are_tiles),
        ("mostSpan", most_span),
    )
    kernel = _kernel(spec, taps)
    return Plan(
        job.area,
        tuple(
            (each, (job.storing_pass(kernel, each, fetches, own, software.run_of(spec)),))
            for each in job.windows()
        ),
        (kernel, _kernel(spec, fixed), _kernel(spec, 0 if may_widen else fixed)),
        region_table=pack_regions(regions).tobytes() + sets.tobytes(),
    )


def _are_shifts(regions: np.ndarray) -> bool:
    """Say whether several regions only move their pictures, by whole pixels."""
    is_unscaled = len(regions) > 1 and (regions[:, STEPS] == (1, 0, 0, 1)).all()
    return bool(is_unscaled and not (regions[:, :2] % 1).any())


def _bands(regions: np.ndarray, size: tuple[int, int], axis: int) -> np.ndarray:
    """Return, for each band of columns or of rows, which regions reach into it."""
    reached = regions[:, REACHED]
    starts = np.arange(0, size[axis], _BAND_PIXELS)[:, None]
    return (reached[:, axis] < starts + _BAND_PIXELS) & (reached[:, axis + 2] > starts)


def _cover_all(regions: np.ndarray, size: tuple[int, int]) -> bool:
    """Say whether the regions are tiles of the whole picture, which must not fade out."""
    shown = regions[:, SHOWN]
    whole = np.concatenate([shown[:, :2].min(0), shown[:, 2:].max(0)]).clip(0, size * 2)
    # A pixel belongs to the regions that hold its centre.
    boxes = np.ceil(regions[:, REACHED] - 0.5).clip(np.tile(whole[:2], 2), np.tile(whole[2:], 2))
    is_slanted = (regions[:, 2] * regions[:, 3]).any()
    reaches_both_corners = (boxes == whole).reshape(-1, 2, 2).all(2).any(0).all()
    if is_slanted or not reaches_both_corners:
        return False
    # Count the boxes over each cell of the grid that their edges make, with a summed-area table.
    (xs, x), (ys, y) = (np.unique(boxes[:, axis::2], return_inverse=True) for axis in (0, 1))
    x, y = x.reshape(-1, 2), y.reshape(-1, 2)
    corners = np.zeros((len(ys), len(xs)), np.int16)
    np.add.at(corners, (y[:, [0, 0, 1, 1]], x[:, [0, 1, 0, 1]]), [1, -1, -1, 1])
    return bool(corners.cumsum(0, np.int16).cumsum(1, np.int16)[:-1, :-1].all())


def _within_budget(
    job: Job, regions: np.ndarray, taps: int, across: np.ndarray, down: np.ndarray, texels: int
) -> tuple[float, int]:
    """Return the span past which regions must skip taps, and a pixel's fetches then."""
    spec = job.spec
    budget = spec.hardware.tuning.most_rounds // (software.run_of(spec) * serial_groups(spec))
    spans = spans_of(regions).max(1) * (1.5 if job.extent.rotated else 1)
    source, masks = spec.fetch.pixels.size, spec.shade.item_masks
    filters = []  # For each loop: its taps a side without a shrink, the shrinks, and a limit.
    if not taps:
        widens = spec.sample.antialias or spec.sample.filter == "area"
        filters.append((filter_width(spec.sample, 1), spans * widens, max(source)))
    if masks:
        ratio = max(masks[0] / source[0], masks[1] / source[1])
        across_frame = max(np.divide(masks, spec.store.size))
        filters.append((2, np.maximum(spans * ratio, across_frame), max(masks)))
    most_span = max((float(shrinks.max()) for _, shrinks, _ in filters), default=0) + 1
    while True:
        rounds = np.ones(len(regions), np.float32)
        for width, shrinks, side in filters:
            rounds += np.minimum(width * np.clip(shrinks, 1, most_span) + 2, side + 1) ** 2
        most = rounds.sum()
        if most + texels > budget:
            # The lanes of one SIMD vector can lie in three bands, and all their rounds count.
            near = across | np.roll(across, 1, 0) | np.roll(across, -1, 0)
            most = ((down * rounds) @ near.T.astype(np.float32)).max()
        if most + texels <= budget:
            return most_span, int(most)
        if most_span <= 1:
            raise LimitError(
                "So many of these mappings overlap that one shader cannot average them. Paste them "
                "in several calls."
            )
        most_span = max(most_span * 0.75, 1)
