"""Plans for llvmpipe, which run glsl/software/blocks.comp wherever it can do the job.

llvmpipe gathers a texture's texels one SIMD lane at a time, but loads 16 bytes of a buffer at once.
So a large source is copied into a buffer first, in bands that stay in the CPU's cache.
"""

import math

import numpy as np

from texbridge.engine.elements import Element
from texbridge.engine.plan.job import Job
from texbridge.engine.plan.method import Method, serial_groups, taps_along, variant, warp
from texbridge.engine.plan.passes import WHOLE_SOURCE, Copy, Pass, Plan, SourcePart, Window
from texbridge.engine.plan.windows import split
from texbridge.engine.regions import source_boxes
from texbridge.engine.spec import GREY, Fetch, Shade, Spec, stored_rows
from texbridge.gl.buffer import TEXEL_BYTES, round_up
from texbridge.gl.kernel import Uniforms, flat_groups
from texbridge.gl.shader_source import Variant

_FUSED_FILTERS = ("bilinear", "bicubic", "lanczos", "area", "two_tap_area")
_MOST_FUSED_ROUNDS = 16384
_TINY_PIXELS = 16 * 16
# A list of regions is one dispatch, so the box around them all is copied at once.
_MOST_WASTE, _MOST_LIST_BYTES = 8, 64 * 2**20

_BYTES, _BYTES_BLOCK = Element(np.dtype(np.uint8), 255), 16

Band = tuple[range, SourcePart, Uniforms | None]


def _suits(spec: Spec) -> bool:
    is_plain = spec.sample.pad_mode == "constant" and not spec.fetch.border
    return is_plain and spec.fetch.textures == 1 and spec.store.kind != "image"


def run_of(spec: Spec) -> int:
    """Return how many neighbours a thread should make, in a kernel in which they share work."""
    in_quads = spec.hardware.tuning.software and spec.store.kind != "image"
    return 4 if in_quads else spec.store.least_run


def _fuses(spec: Spec, method: Method) -> bool:
    """Say whether neighbouring output pixels share enough taps to be filtered together."""
    is_sparse = method.filter == "lanczos" and not spec.sample.antialias
    return _suits(spec) and method.filter in _FUSED_FILTERS and not is_sparse


def adapt(job: Job, method: Method) -> Method:
    """Return llvmpipe's counterpart of a GPU's method."""
    spec, extent, sample = job.spec, job.extent, job.spec.sample
    grows = not job.is_moving and max(extent.span) <= 1
    shares_taps = method.kernel != "direct" or (
        method.taps > 1
        and grows
        and (sample.antialias or (method.taps == 2 and not sample.round_8bit))
    )
    if not shares_taps:
        if not _suits(spec):
            return method
        is_same = method.taps == 0
        method = method._replace(kernel="blocks", aligned_quads=is_same)
        return method._replace(
            copied=is_same and _copies_texture(spec), moves_bytes=is_same and _moves_bytes(spec)
        )
    rounds = (taps_along(spec, extent, 0, 4) + 1) * (taps_along(spec, extent, 1, 4) + 1) + 8
    if (
        extent.rotated
        or not _fuses(spec, method)
        or rounds * serial_groups(spec) > _MOST_FUSED_ROUNDS
    ):
        return warp(spec, extent) if job.is_moving else method
    # Starting at a whole quad saves a load for each, but wastes taps where there are few.
    method = _fused(method, job.is_moving or extent.span[0] > 1)
    return method._replace(copied=_copies_texture(spec) and _copy_pays(job))


def _moves_bytes(spec: Spec) -> bool:
    """Say whether a same-size conversion changes no value, and suits glsl/software/bytes.comp."""
    fetch, sample, shade, store, hardware = spec
    pixels, least = fetch.pixels, hardware.tuning.least_copied_pixels or 0
    is_in_buffer = pixels.storage == "interleaved" or pixels.is_copied
    # These are the stages as they would be if no option asked for arithmetic.
    first_channels = range(len(fetch.channels))
    plain_fetch = Fetch(
        pixels, first_channels, fetch.flipped, 1, fetch.shares_picture, alpha=fetch.alpha
    )
    plain_shade = Shade(
        shade.to_tensor, shade.swizzle, grey_weights=shade.grey_weights, alpha=shade.alpha
    )
    return (
        pixels.element == store.element == _BYTES
        and is_in_buffer
        and pixels.stride <= 4
        and pixels.size[0] % _BYTES_BLOCK == store.row_length % _BYTES_BLOCK == 0
        and math.prod(pixels.size) >= least
        and store.corner == (0, 0)
        and not store.planar
        and store.channels == store.all_channels
        and GREY not in shade.swizzle
        and fetch == plain_fetch
        and fetch.alpha != "premultiplied"
        and shade == plain_shade
        and not sample.argmax
    )


def _fused(method: Method, aligned_quads: bool) -> Method:
    return Method(
        "blocks", method.filter, padded=method.padded, fused=True, aligned_quads=aligned_quads
    )


def later_methods(spec: Spec, on_gpu: list[Method]) -> list[Method]:
    """Return what `adapt` can come to as the regions move."""
    methods = [method for method in on_gpu if method.kernel == "warp"]
    if methods and _fuses(spec, methods[0]):
        fused = _fused(methods[0], True)
        methods.append(fused._replace(copied=_copies_texture(spec)))
        if spec.sample.regions == "list":
            methods.append(fused)
    return methods


def _copies_texture(spec: Spec) -> bool:
    return spec.fetch.pixels.is_copied and spec.fetch.pixels.from_gl


def _copy_pays(job: Job) -> bool:
    if not job.has_table:
        return True
    boxes = source_boxes(job.regions, job.area)
    read = (boxes[:, 2:] - boxes[:, :2]).prod(1).sum()
    copy, nbytes, _ = _copy(job, range(job.area[1], job.area[3]), 1, 0)
    return (
        bool(len(copy.columns) * len(copy.rows) < _MOST_WASTE * read) and nbytes <= _MOST_LIST_BYTES
    )


def _block_rows(spec: Spec, method: Method) -> int:
    if method.fused or method.moves_bytes:
        return 4 if method.fused else 1
    # Many planes are enough streams of memory for one invocation as it is.
    return 2 if method.taps == 0 and spec.fetch.groups == 1 else 1


def _group_size(spec: Spec, method: Method) -> int:
    if math.prod(spec.store.size) <= _TINY_PIXELS:
        return 8  # One SIMD vector. llvmpipe runs all of a group, however little of it has work.
    # llvmpipe's threads share out whole groups, and a band of a shrink has few blocks.
    return 32 if method.fused else 128


def kernels(spec: Spec, method: Method) -> tuple[Variant, ...]:
    own = (
        ("GROUP_SIZE", _group_size(spec, method)),
        ("ROWS", _block_rows(spec, method)),
        ("FUSED", method.fused),
        ("LINES_AT_ONCE", 2),
    )
    file = "software/bytes.comp" if method.moves_bytes else "software/blocks.comp"
    return (variant(spec, method, file, 4, own),)


def plan(job: Job, method: Method) -> Plan:
    (kernel,), windows = kernels(job.spec, method), job.windows()
    bands = _bands(job, method) if windows else []
    steps = [(window, _passes(job, method, kernel, window, bands)) for window in windows]
    return Plan(job.area, tuple(steps), (kernel,))


def _passes(
    job: Job, method: Method, kernel: Variant, window: Window, bands: list[Band]
) -> tuple[Pass, ...]:
    spec, block_rows = job.spec, _block_rows(job.spec, method)
    columns = -(-job.width // (_BYTES_BLOCK if method.moves_bytes else 4))
    depth = len(window.items) * job.store_groups
    fetches = taps_along(spec, job.extent, 0, 4) * taps_along(spec, job.extent, 1, block_rows)
    passes = []
    for band, source, addresses in bands:
        if rows := range(max(band.start, window.rows.start), min(band.stop, window.rows.stop)):
            strips = -(-len(rows) // block_rows)
            blocks = columns * strips * depth
            groups = (*flat_groups(blocks, _group_size(spec, method)), 1)
            own = ("blocks", (columns, strips, depth)), ("perBlocks", (1 / columns, 1 / strips))
            uniforms = (*job.uniforms(window, rows, addresses), *own)
            passes.append(Pass(kernel, groups, uniforms, blocks, fetches, source))
    return tuple(passes)


def _bands(job: Job, method: Method) -> list[Band]:
    """Split the output's rows, and say what to copy for each part."""
    pixels, rows = job.spec.fetch.pixels, range(job.area[1], job.area[3])
    # An array has to be copied in any case, so only the rows that are needed are.
    is_array = pixels.is_copied and not pixels.from_gl and not job.extent.rotated
    if not method.copied and not (is_array and _copy_pays(job)):
        return [(rows, WHOLE_SOURCE, None)]
    margin = int(method.taps > 0 or method.fused)
    row_bytes = round_up(pixels.size[0], 4) * pixels.stride * pixels.element.dtype.itemsize
    whole_bytes = pixels.size[1] * row_bytes
    least, most = job.spec.hardware.tuning.band_bytes
    band_bytes = min(max(whole_bytes // 2, least), most)
    count = 1 if job.has_table else -(-_copy(job, rows, margin, 0)[1] // band_bytes)
    # Moving regions always ask for the same buffer, so that they allocate nothing later.
    usual = _MOST_LIST_BYTES if job.has_table else 2 * band_bytes
    capacity = min(whole_bytes, usual) if job.is_moving else 0
    parts = split(rows, round_up(-(-len(rows) // count), 4))
    copies = [_copy(job, part, margin, capacity) for part in parts]
    capacity = max(copy.capacity for copy, _, _ in copies)
    return [
        (part, SourcePart(None, copy._replace(capacity=capacity)), addresses)
        for part, (copy, _, addresses) in zip(parts, copies, strict=True)
    ]


def _copy(job: Job, output_rows: range, margin: int, capacity: int) -> tuple[Copy, int, Uniforms]:
    """Return what to copy for some rows of the output, its bytes, and the uniforms to read it."""
    fetch, pixels = job.spec.fetch, job.spec.fetch.pixels
    boxes = source_boxes(
        job.regions, (job.area[0], output_rows.start, job.area[2], output_rows.stop)
    )
    lows, highs = boxes[:, :2].min(0).tolist(), boxes[:, 2:].max(0).tolist()

    def needed(axis: int) -> range:
        reach = margin * (job.extent.width(job.spec.sample, axis) / 2 + 1)
        first = min(max(math.floor(lows[axis] - reach), 0), pixels.size[axis] - 1)
        return range(first, min(max(math.ceil(highs[axis] + reach), first + 1), pixels.size[axis]))

    columns, rows = needed(0), stored_rows(needed(1), pixels.size[1], fetch.flipped)
    if pixels.from_gl:
        columns = range(columns.start - columns.start % 4, columns.stop)
        row_length = round_up(len(columns), 4)
    else:  # Only whole rows of an array are in one piece.
        columns, row_length = range(pixels.size[0]), pixels.size[0]
    nbytes = len(rows) * row_length * pixels.stride * pixels.element.dtype.itemsize
    first = fetch.first_element - (rows.start * row_length + columns.start) * pixels.stride
    addresses = (
        ("sourceFirst", first % 2**32),
        ("sourceLayerStride", 0),
        ("sourceRowStride", row_length * pixels.stride),
        ("sourcePixelStride", pixels.stride),
        ("sourcePlaneStride", 1),
        ("lastTexel", (nbytes - 1) // TEXEL_BYTES),
    )
    return Copy(columns, rows, row_length, max(nbytes, capacity)), nbytes, addresses
