"""Opening instance masks: what their numbers mean, and how they reach the shader.

An array is cut down to a box around each mask before it is uploaded. Masks that are on the GPU
stay there, and a kernel finds their boxes.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from texbridge.convert.opening import is_array, open_source
from texbridge.convert.source import NO_FACTS, Source, pixels_of
from texbridge.convert.to_tensor.call import as_plain_floats
from texbridge.draw import options
from texbridge.draw.canvas import Canvas
from texbridge.engine import units
from texbridge.engine.elements import Element
from texbridge.engine.pixels import Pixels
from texbridge.engine.run import Runner
from texbridge.engine.sources.base import MAX_SIDE, Reader
from texbridge.engine.sources.memory import BufferKind, TensorReader
from texbridge.errors import BadValueError
from texbridge.geometry.arithmetic import Size
from texbridge.gl import barriers
from texbridge.gl.buffer import Buffer
from texbridge.gl.device import Device
from texbridge.gl.kernel import kernel
from texbridge.gl.scratch import scratch_buffer
from texbridge.gl.shader_source import Defines
from texbridge.tensor import intake
from texbridge.tensor.tensor import Tensor

_LEAST_CROPPED_PIXELS = 128 * 128
_BAND_ROWS = 4
_STRETCH = 512  # The pixels that a thread of mask_bounds.comp looks at.
_BOUNDS_BYTES = 16 * options.MOST_INSTANCES


class Stored(NamedTuple):
    """Masks in a buffer. Places and strides count elements."""

    buffer: Buffer
    boxes: np.ndarray  # For each, or for all: the pixels that need to be read.
    firsts: np.ndarray  # Where each one's pixel (0, 0) would be.
    row_strides: Any
    pixel_stride: int
    defines: Defines


class Instances:
    """A stack of masks, inside the guard. `threshold` is None where all but 0 is inside."""

    def __init__(self, device: Device, masks: Any, origin: str) -> None:
        self._device, self._reader = device, _opened(device, masks)
        self.count, self.is_flipped = 0, False
        self.size: Size | None = None
        self.threshold: float | None = None
        if self._reader is None:
            return
        reader, hardware = self._reader, device.singletons[Runner].hardware
        pixels = self._pixels = pixels_of(reader.kind, reader.facts, None, hardware)
        if pixels.channels != 1:
            raise BadValueError(
                f"The masks have {pixels.channels} channels{pixels.read_as}; expected (N, H, W) "
                "or one channel. Index a batch, or pick a channel with tb.Source(masks, bands=...)."
            )
        options.check_count(pixels.items, "masks")
        self.count, self.threshold = pixels.items, _threshold(pixels)
        self.size = pixels.size
        is_readable = isinstance(reader, TensorReader) and pixels.element.dtype.itemsize <= 4
        if reader.bare_array is None and not is_readable and self.count:
            self._reader = TensorReader(device, as_plain_floats(reader, origin), "NHWC")
            self._pixels = self._reader.kind.pixels(hardware)
            self.threshold = self.threshold and 0.5
        else:
            self.is_flipped = pixels.is_flipped(origin)
        if reader.bare_array is not None and self.threshold and not pixels.white:
            _check_probabilities(reader.bare_array)

    def store(self, canvas: Canvas) -> Stored:
        reader = self._reader
        if isinstance(reader, TensorReader):
            return self._measured(reader.buffer())
        if reader is None or reader.bare_array is None:
            return _cropped(canvas, np.zeros((0, 1, 1), bool), None)
        assert isinstance(reader.kind, BufferKind)
        array, axis = reader.bare_array, -1 if reader.kind.layout == "NHWC" else -3
        if array.ndim > 2:
            array = np.moveaxis(array, axis, 0)[self._pixels.bands[0]]
        return _cropped(canvas, array.reshape(self.count, *array.shape[-2:]), self.threshold)

    def _measured(self, buffer: Buffer) -> Stored:
        device, pixels = self._device, self._pixels
        (width, height), band = pixels.size, pixels.bands[0]
        first = band * width * height if pixels.storage == "planar" else band
        strides = pixels.stride, width * pixels.stride, width * height * pixels.stored_channels
        defines = _defines(pixels.element.dtype, self.threshold is None, True)
        finder = kernel(
            device,
            "kernels/mask_bounds.comp",
            (*defines, ("STRETCH", _STRETCH), ("SOURCE_UNIT", units.SOURCE)),
        )
        bounds = scratch_buffer(device, "mask bounds", _BOUNDS_BYTES)
        if self.count:
            device.barrier(barriers.SHADER_USES)
            bounds.fill(bytes(16), 16 * self.count)
            bounds.bind_range(0, 0, 16 * self.count)
            buffer.bind_texels(units.SOURCE)
            uniforms = {"size": (width, height, self.count), "strides": strides}
            finder.run(
                -(-width // _STRETCH) * height * self.count,
                {**uniforms, "firstElement": first, "threshold": self.threshold or 0.0},
            )
        bounds.bind_texels(units.MASK)
        firsts = first + np.arange(self.count) * strides[2]
        whole = np.array([[0, 0, width, height]])
        return Stored(buffer, whole, firsts, strides[1], strides[0], defines)


def _opened(device: Device, masks: Any) -> Reader | None:
    """Return None for an empty list, which has no size."""
    data, facts = (masks.data, masks.facts) if type(masks) is Source else (masks, NO_FACTS)
    if isinstance(data, list | tuple):
        options.check_count(len(data), "masks")
        if not data:
            return None
    if is_array(data) and not hasattr(data, "shape"):
        data = Tensor(data) if intake.is_on_cuda(data) else intake.as_host_array(data)
    shape = tuple(getattr(data, "shape", ()))
    if shape[:1] == (0,) and (len(shape) < 3 or 0 in shape[1:]):
        return None
    if len(shape) == 3 and not (facts.layout or facts.has_bands):  # (N, H, W)
        facts = facts._replace(layout="NHWC")
        is_ours = isinstance(data, Tensor)
        data = data.reshape((*shape, 1), layout="NHWC") if is_ours else data[..., None]
    elif len(shape) == 4 and shape[1] == 1 < shape[3] and not isinstance(data, Tensor):
        facts = facts._replace(layout=facts.layout or "NCHW")
    return open_source(device, Source.of(data, facts))


def _threshold(pixels: Pixels) -> float | None:
    if pixels.kind == "logits":
        return 0.0
    if pixels.kind == "labels" or not (pixels.white or pixels.element.dtype.kind in "fV"):
        return None
    return (pixels.white or 1) / 2


def _check_probabilities(values: np.ndarray) -> None:
    sample = values.flat[:: max(values.size // 1009, 1) | 1].astype(np.float64)
    if (strays := sample[abs(sample - 0.5) > 1]).size:
        raise BadValueError(
            f"The masks hold floats such as {strays[0]:.3g}, but floats are probabilities. Pass "
            "tb.Source(masks, kind='logits'), or white= with the value that means 1."
        )


@functools.lru_cache(64)
def _defines(dtype: np.dtype, is_binary: bool, is_measured: bool) -> Defines:
    flags = ("BINARY", is_binary), ("MEASURED", is_measured), ("MAX_SIDE", MAX_SIDE)
    return *Element(dtype).defines("SOURCE"), *flags


def _cropped(canvas: Canvas, masks: np.ndarray, threshold: float | None) -> Stored:
    count, height, width = masks.shape
    if width * height < _LEAST_CROPPED_PIXELS:
        boxes, crops = _boxes_around(_inside(masks, threshold)), [masks]
        held = np.tile((0, 0, width, height), (count, 1))
    else:
        found = [_box_around(_inside(mask, threshold)) for mask in masks]
        crops = [mask[y0:y1, x0:x1] for mask, (x0, y0, x1, y1) in zip(masks, found, strict=True)]
        boxes = held = np.array(found, np.int64).reshape(-1, 4)
    dtype = np.dtype(bool if threshold is None else np.float32)
    with np.errstate(over="ignore"):
        data = b"".join([np.ascontiguousarray(crop, dtype).data for crop in crops if crop.size])
    widths, heights = (held[:, 2:] - held[:, :2]).T
    firsts = (widths * heights).cumsum() - widths * (heights + held[:, 1]) - held[:, 0]
    defines = _defines(dtype, threshold is None, False)
    return Stored(canvas.upload("drawn source", data), boxes, firsts, widths, 1, defines)


def _inside(masks: np.ndarray, threshold: float | None) -> np.ndarray:
    """Return bytes that are 0 outside."""
    if threshold is not None:
        masks = masks > threshold
    elif masks.itemsize > 1:
        masks = masks != 0
    return masks.view(np.uint8)


def _boxes_around(masks: np.ndarray) -> np.ndarray:
    """Return `_box_around` of many small masks at once."""
    hits = [np.maximum.reduce(masks, axis) > 0 for axis in (1, 2)]
    lows = [np.maximum(each.argmax(1) - 1, 0) for each in hits]
    highs = [each.shape[1] - np.maximum(each[:, ::-1].argmax(1) - 1, 0) for each in hits]
    return np.asarray(np.array(lows + highs) * hits[0].any(1)).T


def _box_around(mask: np.ndarray) -> tuple[int, int, int, int]:
    """Return a box around what is inside, with the pixels next to it, which shape its outline."""
    height, width = mask.shape
    # NumPy reads long runs several times as fast as single rows, so it looks at bands of them.
    starts = np.arange(0, mask.size, _BAND_ROWS * width)
    bands = np.maximum.reduceat(mask.reshape(-1), starts).nonzero()[0]
    if not len(bands):
        return 0, 0, 0, 0
    top, bottom = int(bands[0]) * _BAND_ROWS, (int(bands[-1]) + 1) * _BAND_ROWS
    columns = np.maximum.reduce(mask[top:bottom]).nonzero()[0]
    left, right = int(columns[0]), int(columns[-1]) + 1
    return max(left - 1, 0), max(top - 1, 0), min(right + 1, width), min(bottom + 1, height)
