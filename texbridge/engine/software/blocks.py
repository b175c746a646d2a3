"""The passes of glsl/software/blocks.comp, which llvmpipe runs wherever it can do the job."""

import math

import numpy as np

from texbridge.engine.elements import Element
from texbridge.engine.plan.job import Job
from texbridge.engine.plan.method import Method, serial_groups, taps_along, variant, warp
from texbridge.engine.plan.passes import Pass, Schedule, Window
from texbridge.engine.software.copies import Band, bands_of, copy_pays
from texbridge.engine.spec import GREY, Fetch, Shade, Spec
from texbridge.gl.buffer import TEXEL_BYTES, round_up
from texbridge.gl.kernel import flat_groups
from texbridge.gl.shader_source import Variant

_FUSED_FILTERS = ("bilinear", "bicubic", "lanczos", "area", "two_tap_area")
_MOST_FUSED_ROUNDS = 16384
_TINY_PIXELS = 16 * 16

_BYTES, _BYTES_BLOCK = Element(np.dtype(np.uint8), 255), 16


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
    is_sparse = is_sparse or spec.sample.projective or spec.sample.remap_bytes > 0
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
    return method._replace(copied=_copies_texture(spec) and copy_pays(job))


def _moves_bytes(spec: Spec) -> bool:
    """Say whether a same-size conversion changes no value, and suits glsl/software/bytes.comp."""
    fetch, sample, shade, store, hardware, _ = spec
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
        and pixels.white is None
        and is_in_buffer
        and pixels.stride <= 4
        and store.row_length % _BYTES_BLOCK == 0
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


def moving_methods(spec: Spec, on_gpu: list[Method]) -> list[Method]:
    """Return all that `adapt` can come to as the regions move."""
    if on_gpu[0].kernel == "paste":
        return on_gpu
    if on_gpu[0].kernel == "direct":
        return [on_gpu[0]._replace(kernel="blocks")] if _suits(spec) else on_gpu
    methods = [method for method in on_gpu if method.kernel == "warp"]
    if methods and _fuses(spec, methods[0]):
        fused = _fused(methods[0], True)
        methods.append(fused._replace(copied=_copies_texture(spec)))
        if spec.sample.regions == "list":
            methods.append(fused)
    return methods


def _copies_texture(spec: Spec) -> bool:
    return spec.fetch.pixels.is_copied and spec.fetch.pixels.from_gl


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


def _block_alignment(spec: Spec, method: Method) -> int:
    """Return the bytes that each block of bytes.comp starts at a multiple of."""
    pixels = spec.fetch.pixels
    row = round_up(pixels.size[0], 4) if method.copied else pixels.size[0]
    return math.gcd(TEXEL_BYTES, row * pixels.stride) if method.moves_bytes else 0


def kernels(spec: Spec, method: Method) -> tuple[Variant, ...]:
    own = (
        ("GROUP_SIZE", _group_size(spec, method)),
        ("ROWS", _block_rows(spec, method)),
        ("FUSED", method.fused),
        ("LINES_AT_ONCE", 2),
        ("BLOCK_ALIGNMENT", _block_alignment(spec, method)),
    )
    file = "software/bytes.comp" if method.moves_bytes else "software/blocks.comp"
    return (variant(spec, method, file, 4, own),)


def schedule(job: Job, method: Method) -> Schedule:
    (kernel,), windows = job.plan.kernels[method], job.windows()
    bands = bands_of(job, method) if windows else []
    steps = [(window, _passes(job, method, kernel, window, bands)) for window in windows]
    return Schedule(job.area, tuple(steps))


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
