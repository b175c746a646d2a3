"""Choosing a kernel for some regions, and naming its variant."""

import math
from typing import NamedTuple

from texbridge.engine.regions import (
    AFFINE,
    FAR,
    PICTURE,
    SHOWN,
    TABLE_FILTERS,
    Extent,
    Regions,
    fixed_taps,
    widens,
)
from texbridge.engine.spec import Spec
from texbridge.errors import LimitError
from texbridge.gl.shader_source import Defines, Variant

GROUP = 32, 8  # The threads of a work group, across and down.
# The most loop rounds of one thread. llvmpipe silently ends all loops after 65,535, and a GPU takes
# hundredths of a second for so many.
MOST_TAPS = 60000
MOST_WARP_TAPS = 12000  # For one pixel. A thread that makes four stays within llvmpipe's limit.
_FEW_TAPS = 64  # Up to here, a pixel's own taps cost less than a second pass and a weight table.


class Method(NamedTuple):
    """How a conversion samples. `kernel` is "direct", "separable", "warp", "paste" and so on."""

    kernel: str
    filter: str
    # The taps along each axis, where their number is fixed. In the direct kernel, 0 means that
    # each output pixel is the source pixel at the same place.
    taps: int = 0
    rotated: bool = False
    padded: bool = True
    sliced: bool = False  # See glsl/kernels/warp.comp and paste_stages.comp.
    # The rest are for software/blocks.comp.
    fused: bool = False  # Both axes are filtered in one pass.
    copied: bool = False  # The source texture is copied to a buffer first.
    aligned_quads: bool = False  # Each read of four pixels starts at a multiple of four.
    moves_bytes: bool = False  # See glsl/software/bytes.comp.


def taps_along(spec: Spec, extent: Extent, axis: int, pixels: int = 1) -> int:
    """Return the most source pixels on an axis that so many neighbouring output pixels read."""
    stretch = (pixels - 1) * extent.span[axis] + extent.width(spec.sample, axis)
    count = math.floor(stretch) + 2
    return count if spec.fetch.border else min(count, spec.fetch.pixels.size[axis])


def serial_groups(spec: Spec) -> int:
    """Return how many groups of channels one thread goes through."""
    return spec.fetch.groups if spec.sample.argmax else 1


def choose(spec: Spec, regions: Regions, extent: Extent) -> Method:
    """Return the method that suits a GPU. A paste has only one; see paste.py."""
    sample = spec.sample
    name, taps = sample.filter, fixed_taps(sample)
    is_widened = widens(sample)
    if sample.regions != "fixed":
        if taps and (sample.remap_bytes or not is_widened):
            return Method("direct", name, taps, rotated=True)
        across, down = taps_along(spec, extent, 0), taps_along(spec, extent, 1)
        if not extent.rotated and across * down > _FEW_TAPS and is_separable(spec, extent):
            return Method("separable", name)
        return warp(spec, extent)

    padded = _is_padded(spec, regions)
    if name in TABLE_FILTERS:
        _check_table_work(spec, extent)
        return Method("separable", name, padded=padded)
    x, y, across_x, _, _, down_y = regions.table[0, AFFINE].tolist()
    # On a pixel's centre, a filter that is not widened gives that pixel, as in 1080p to YOLO's 640.
    is_on_centres = x % 1 == y % 1 == 0.5 and across_x % 1 == down_y % 1 == 0
    if is_on_centres and (extent.span == (1, 1) or not is_widened):
        is_same = (x, y, across_x, down_y) == (0.5, 0.5, 1, 1) and not (padded or spec.fetch.border)
        is_same = is_same and spec.store.size == spec.fetch.pixels.size
        return Method("direct", "nearest", 0 if is_same else 1, padded=padded)
    if taps and (not is_widened or max(extent.span) <= 1):
        return Method("direct", name, taps, padded=padded)
    if name == "area" and min(extent.span) < 1 < max(extent.span):
        name = "two_tap_area"
    if is_separable(spec, extent):
        return Method("separable", name, padded=padded)
    return warp(spec, extent)._replace(filter=name, padded=padded)


def is_separable(spec: Spec, extent: Extent) -> bool:
    down = (taps_along(spec, extent, 1) + 8) * serial_groups(spec)
    return max(taps_along(spec, extent, 0), down) <= MOST_TAPS


def _check_table_work(spec: Spec, extent: Extent) -> None:
    """Refuse what would take one thread too many rounds, as there is no other kernel for it."""
    rounds = 0.0
    for axis in (0, 1):
        # For every four taps, "bilinear_twice" goes through the intermediate pixels around them.
        between = spec.sample.intermediate_size[axis] / extent.picture[axis]
        rounds = max(rounds, (taps_along(spec, extent, axis) / 4 + 1) * (6 * between + 5))
    if rounds > MOST_TAPS or not is_separable(spec, extent):
        width, height = spec.fetch.pixels.size
        raise LimitError(
            f"A {width:,}×{height:,} picture is too far from the tensor's size for this model's "
            "filter. Resize it to nearer that size first."
        )


def warp(spec: Spec, extent: Extent) -> Method:
    rounds = (taps_along(spec, extent, 0) + 1) * taps_along(spec, extent, 1) * serial_groups(spec)
    rotated = spec.sample.regions != "fixed"
    return Method("warp", spec.sample.filter, rotated=rotated, sliced=rounds > MOST_WARP_TAPS)


def moving_methods(spec: Spec) -> list[Method]:
    """Return all that `choose` can come to as the regions move."""
    sample, taps = spec.sample, fixed_taps(spec.sample)
    if taps and (sample.remap_bytes or not widens(sample)):
        return [Method("direct", sample.filter, taps, rotated=True)]
    heaviest = warp(spec, Extent(True, (FAR, FAR)))
    upright = (
        [] if sample.projective or sample.remap_bytes else [Method("separable", sample.filter)]
    )
    return [heaviest._replace(sliced=False), heaviest, *upright]


def _is_padded(spec: Spec, regions: Regions) -> bool:
    width, height = spec.store.size
    x0, y0, x1, y1 = regions.table[0, SHOWN].tolist()
    if x0 > 0 or y0 > 0 or x1 < width or y1 < height:
        return True
    left, top, right, bottom = regions.source_boxes((0.5, 0.5, width - 0.5, height - 0.5))[0]
    x0, y0, x1, y1 = regions.table[0, PICTURE].tolist()
    return not (x0 <= left and y0 <= top and right < x1 and bottom < y1)


def variant(spec: Spec, method: Method, file: str, run: int, own: Defines) -> Variant:
    """Return a kernel's variant. `own` are the settings that only that kernel has."""
    defines = (
        *spec.defines(method.copied),
        *spec.store.defines(run, spec.shade.exact),
        ("FILTER", method.filter.upper() if method.filter != "nearest" else 0),
        ("FILTERS", method.filter != "nearest"),
        ("MIXES", method.filter != "nearest" or _mixes_later(spec)),
        ("TAPS", method.taps),
        ("ROTATED", method.rotated),
        ("PADDED", method.padded and not spec.sample.extends),
        ("ALIGNED_QUADS", method.aligned_quads),
        *own,
    )
    return Variant.of(file, defines, spec.hardware.tuning)


def _mixes_later(spec: Spec) -> bool:
    """Say whether samples may be averaged, also where the filter only picks them."""
    is_pasted = spec.sample.regions != "fixed" and not spec.shade.to_tensor
    return spec.sample.blurs or (is_pasted and not spec.sample.picks_winner)


def group_for(spec: Spec) -> tuple[int, int]:
    """Return the work group of a kernel that stores. A narrow picture cannot fill GROUP."""
    return GROUP if spec.store.size[0] > 16 * spec.store.least_run else (8, GROUP[1])


def shaped(group: tuple[int, int]) -> Defines:
    return ("GROUP_WIDTH", group[0]), ("GROUP_HEIGHT", group[1])


def grid(group: tuple[int, int], width: int, height: int, depth: int) -> tuple[int, int, int]:
    """Return the work groups that give a thread to each cell of a box."""
    return -(-width // group[0]), -(-height // group[1]), depth
