"""Writing a storage with our own shaders: the block around them, copies, casts and transposes."""

from collections.abc import Iterator, Sequence

import numpy as np

from texbridge.gl.buffer import TEXEL_BYTES, Buffer, largest_range
from texbridge.gl.device import Device
from texbridge.gl.kernel import Defines, kernel
from texbridge.tensor.ledger import CPU, GPU, ZEROS
from texbridge.tensor.shape import MAX_RANK, Shape
from texbridge.tensor.storage import Storage

_KINDS = {"b": "BOOL", "i": "INT", "u": "UINT", "f": "FLOAT", "c": "FLOAT", "V": "BFLOAT"}


class ShaderWrite:
    """A block in which our own shaders write a storage's first `nbytes`."""

    __slots__ = ("_buffer", "_device", "_nbytes", "_storage", "_was_on_gpu", "_whole")

    def __init__(self, storage: Storage, device: Device, nbytes: int, whole: bool) -> None:
        self._storage, self._device, self._nbytes, self._whole = storage, device, nbytes, whole

    def __enter__(self) -> Buffer:
        storage = self._storage
        self._was_on_gpu = storage.buffer is not None
        keep = 0 if self._whole and not storage.loan else self._nbytes
        self._buffer = storage.for_shaders(self._device, keep)
        return self._buffer

    def __exit__(self, failure: object, *_: object) -> None:
        storage = self._storage
        if failure is None:
            if storage.loan and self._buffer is not storage.loan.buffer:
                storage.loan.buffer.copy_from(self._buffer, self._nbytes)
            storage.wrote(GPU, self._nbytes)
        elif self._was_on_gpu:
            storage.ledger.forget(GPU)
        else:
            storage.drop_buffer()


def copy(source: Storage, target: Storage, size: int) -> None:
    """Give `target` the first `size` elements of `source`, converted as by NumPy's `astype`."""
    nbytes = size * source.dtype.itemsize
    device = _working_device(source, target, nbytes)
    if source is target:
        target.require_free()
    elif device is None:
        values = source.array(Shape(size))
        with np.errstate(all="ignore"):  # the shader does not warn either
            target.replace(values if target.dtype.kind in "cb" else values.real)
    else:
        with device.guard:
            values_on_gpu = source.for_shaders(device, nbytes)
            with ShaderWrite(target, device, size * target.dtype.itemsize, True) as buffer:
                cast(values_on_gpu, source.dtype, buffer, target.dtype, size)


def transpose(source: Storage, target: Storage, shape: Shape, axes: Sequence[int]) -> None:
    """Give `target` the values of `source` in the order of `Shape.axes_between`."""
    nbytes = shape.size * source.dtype.itemsize
    device = _working_device(source, target, nbytes)
    if device is None:
        target.replace(source.array(shape).transpose(axes))
        return
    strides = shape.strides
    steps = merge_axes([(shape[axis], strides[axis]) for axis in axes])
    with device.guard:
        values = source.for_shaders(device, nbytes)
        with ShaderWrite(target, device, nbytes, True) as buffer:
            if not _move_channels(values, buffer, source.dtype.itemsize, shape, axes):
                gather(values, buffer, source.dtype, shape.size, steps)


def _move_channels(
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
    defines = (
        ("BYTES", itemsize),
        ("CHANNELS", channels),
        ("TO_PLANES", to_planes),
        ("WIDE_STORES", device.tuning.software),
    )
    program, runs = kernel(device, "permute_channels.comp", defines), batch * texels
    source.bind_texels(0)
    target.bind_range(0, 0, nbytes)
    program.run(runs, {"planeTexels": texels, "runs": runs})
    return True


def _working_device(source: Storage, target: Storage, nbytes: int) -> Device | None:
    """Return the source's Device if the work is best done there, or None for the CPU."""
    if source.buffer is None:
        return None
    device = source.buffer.device
    if target.buffer is not None and target.buffer.device is not device:
        return None
    if not source.ledger.holds(CPU | ZEROS, nbytes):
        return device
    usable = source.ledger.holds(GPU, nbytes) and device.is_current()
    return device if usable else None


def merge_axes(axes: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Reduce (size, stride) pairs to the fewest that visit the same elements, innermost first."""
    merged: list[tuple[int, int]] = []
    for size, stride in reversed(axes):
        if merged and stride == merged[-1][0] * merged[-1][1]:
            merged[-1] = merged[-1][0] * size, merged[-1][1]
        elif size != 1:
            merged.append((size, stride))
    return merged


def is_contiguous(merged: Sequence[tuple[int, int]]) -> bool:
    return not merged or (len(merged) == 1 and merged[0][1] == 1)


def cast(source: Buffer, old: np.dtype, target: Buffer, new: np.dtype, size: int) -> None:
    """Convert `size` elements between buffers. Call inside the guard."""
    if old == new:
        target.copy_from(source, size * new.itemsize)
        return
    program = kernel(target.device, "cast.comp", _defines("FROM", old) + _defines("TO", new))
    # An invocation reads and writes whole texels, so it writes several if the elements widen.
    texels_each = max(new.itemsize // old.itemsize, 1)
    source.bind_texels(0)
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
    """Pack the elements that `merged` axes reach from element `start`. Call inside the guard."""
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
        target.device, "permute.comp", (("BYTES", dtype.itemsize), ("RANK", len(merged)))
    )
    source.bind_texels(0)
    for texels, piece in _pieces(target, size * dtype.itemsize, 1):
        program.run(texels, walk | piece)


def _defines(side: str, dtype: np.dtype) -> Defines:
    return (
        (f"{side}_KIND", _KINDS[dtype.kind]),
        (f"{side}_BYTES", dtype.itemsize),
        (f"{side}_PARTS", 2 if dtype.kind == "c" else 1),
    )


def _pieces(target: Buffer, nbytes: int, texels_each: int) -> Iterator[tuple[int, dict[str, int]]]:
    """Bind each piece in turn, and yield its texels and the uniforms of cast_texels.glsl."""
    unit = texels_each * TEXEL_BYTES
    step = largest_range(target.device) // unit * unit
    for offset in range(0, nbytes, step):
        length = min(step, nbytes - offset)
        lead = target.bind_range(0, offset, length)
        piece = {"firstTexel": offset // TEXEL_BYTES, "leadTexels": lead // TEXEL_BYTES}
        yield -(-length // TEXEL_BYTES), piece | {"pieceBytes": length}
