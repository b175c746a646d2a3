"""The kernels that cast and rearrange elements between buffers. Call them inside the guard."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from texbridge.gl import constants as GL
from texbridge.gl.buffer import TEXEL_BYTES, Buffer, largest_range
from texbridge.gl.kernel import Defines, kernel
from texbridge.gl.scratch import scratch_buffer
from texbridge.tensor import software
from texbridge.tensor.shape import MAX_RANK, Shape

_KINDS = {"b": "BOOL", "i": "INT", "u": "UINT", "f": "FLOAT", "c": "FLOAT", "V": "BFLOAT"}


def merge_axes(sizes: Sequence[int], strides: Sequence[int]) -> list[tuple[int, int]]:
    """Return the fewest (size, stride) pairs that visit the same elements, innermost first."""
    merged: list[tuple[int, int]] = []
    for size, stride in zip(reversed(sizes), reversed(strides), strict=True):
        if merged and stride == merged[-1][0] * merged[-1][1]:
            merged[-1] = merged[-1][0] * size, merged[-1][1]
        elif size != 1:
            merged.append((size, stride))
    return merged


def is_contiguous(merged: Sequence[tuple[int, int]]) -> bool:
    return not merged or (len(merged) == 1 and merged[0][1] == 1)


def cast(source: Buffer, old: np.dtype, target: Buffer, new: np.dtype, size: int) -> None:
    """Convert `size` elements between buffers."""
    if old == new or not size:
        target.copy_from(source, size * new.itemsize)
        return
    if target.device.tuning.software and software.casts_faster(source, old, target, new):
        software.cast(source, old, target, new, size)
        return
    program = kernel(
        target.device, "kernels/cast.comp", _defines("FROM", old) + _defines("TO", new)
    )
    # An invocation reads and writes whole texels, so it writes several if the elements widen.
    texels_each = max(new.itemsize // old.itemsize, 1)
    _start_reading(source)
    for texels, piece in _pieces(target, size * new.itemsize, texels_each):
        program.run(-(-texels // texels_each), piece)


def gather(
    source: Buffer,
    target: Buffer,
    dtype: np.dtype,
    size: int,
    merged: Sequence[tuple[int, int]],
    start: int = 0,
) -> None:
    """Pack the elements that `merged` axes reach from element `start`."""
    if is_contiguous(merged) or not size:
        target.copy_from(source, size * dtype.itemsize)
        return
    padded = [*merged, *[(1, 0)] * (MAX_RANK - len(merged))]
    sizes, strides = zip(*padded, strict=True)
    walk = {
        "start": start,
        "innerSizes": sizes[:4],
        "outerSizes": sizes[4:],
        "innerStrides": strides[:4],
        "outerStrides": strides[4:],
    }
    program = kernel(
        target.device, "kernels/permute.comp", (("BYTES", dtype.itemsize), ("RANK", len(merged)))
    )
    _start_reading(source)
    for texels, piece in _pieces(target, size * dtype.itemsize, 1):
        program.run(texels, walk | piece)


def roll(buffer: Buffer, nbytes: int, count: int, item_bytes: int, shift: int) -> None:
    """Rotate each run of `count` items in place, by `shift` items, which is less than `count`."""
    old, shifted = scratch_buffer(buffer.device, "roll", nbytes), shift * item_bytes
    old.copy_from(buffer, nbytes)
    if count * item_bytes == nbytes:
        buffer.copy_from(old, nbytes - shifted, offset=shifted)
        buffer.copy_from(old, shifted, source_offset=nbytes - shifted)
        return
    unit = math.gcd(item_bytes, TEXEL_BYTES)
    row = {"rowLength": count * item_bytes // unit, "shift": shifted // unit}
    program = kernel(buffer.device, "kernels/roll.comp", (("BYTES", unit),))
    _start_reading(old)
    for texels, piece in _pieces(buffer, nbytes, 1):
        program.run(texels, row | piece)


def _start_reading(source: Buffer) -> None:
    # An earlier shader may still be reading the target, which can have come from the pool.
    source.device.barrier(GL.SHADER_STORAGE_BARRIER_BIT)
    source.bind_texels(0)


def _defines(side: str, dtype: np.dtype) -> Defines:
    return (
        (f"{side}_KIND", _KINDS[dtype.kind]),
        (f"{side}_BYTES", dtype.itemsize),
        (f"{side}_PARTS", 2 if dtype.kind == "c" else 1),
    )


def _pieces(target: Buffer, nbytes: int, texels_each: int) -> Iterator[tuple[int, dict[str, int]]]:
    """Bind each piece in turn, and yield its texels and the uniforms of texel_buffers.glsl."""
    unit = texels_each * TEXEL_BYTES
    step = largest_range(target.device) // unit * unit
    for offset in range(0, nbytes, step):
        length = min(step, nbytes - offset)
        lead = target.bind_range(0, offset, length)
        piece = {"firstTexel": offset // TEXEL_BYTES, "leadTexels": lead // TEXEL_BYTES}
        yield -(-length // TEXEL_BYTES), piece | {"pieceBytes": length}


def move_channels(
    source: Buffer, target: Buffer, itemsize: int, shape: Shape, axes: Sequence[int]
) -> bool:
    """Change a picture's layout by whole texels, or return False if its shape does not allow it."""
    if itemsize > 4 or list(axes) == sorted(axes):
        return False
    device, to_planes = target.device, axes[-1] == len(axes) - 2
    batch, height, width, channels = shape.as_pictures("NHWC" if to_planes else "NCHW")
    texels, rest = divmod(height * width * itemsize, TEXEL_BYTES)
    nbytes = shape.size * itemsize
    if rest or not 2 <= channels <= 4 or not 0 < nbytes <= largest_range(device):
        return False
    defines = ("BYTES", itemsize), ("CHANNELS", channels), ("TO_PLANES", to_planes)
    program, invocations = kernel(device, "kernels/permute_channels.comp", defines), batch * texels
    _start_reading(source)
    target.bind_range(0, 0, nbytes)
    program.run(invocations, {"planeTexels": texels, "invocations": invocations})
    return True
