"""Running a layout's conversions, each straight into its place in one tensor."""

import functools
import math

import numpy as np

from texbridge.convert.opening import open_source
from texbridge.convert.source import Source
from texbridge.convert.to_tensor.call import prepare
from texbridge.convert.to_tensor.options import Transform, options_for
from texbridge.convert.to_tensor.spec import Target
from texbridge.engine.lookups import NO_LOOKUP
from texbridge.engine.run import Runner
from texbridge.engine.sinks.buffer import BufferSink, OrderedSink
from texbridge.engine.store import Order
from texbridge.gl import barriers
from texbridge.gl.buffer import Buffer
from texbridge.gl.device import Device
from texbridge.models.huggingface.layouts import Layout
from texbridge.models.huggingface.pictures import Picture
from texbridge.models.huggingface.pieces import STAGE, Piece
from texbridge.tensor.tensor import Tensor

# Only a store with an order can take one picture out of a batch.
_PIXEL_BY_PIXEL = Order((("channel", 4),))
_COLOURS = Source(None, order="rgbx").facts


def write(device: Device, layout: Layout, pictures: list[Picture]) -> Tensor:
    """Call inside the guard."""
    out = Tensor.empty(layout.shape, layout.dtype, layout=layout.channel_axis)
    itemsize = layout.dtype.itemsize
    with out._writing_on(device, True) as buffer:
        device.gl.MemoryBarrier(barriers.CONVERSION_USES)
        for gap in layout.gaps:
            buffer.fill(bytes(itemsize), len(gap) * itemsize, gap.start * itemsize)
        for picture, pieces in zip(pictures, layout.pieces, strict=True):
            staged: dict[tuple[Transform, ...], Picture] = {(): picture}
            for piece in pieces:
                stages = piece.stages
                if piece.located and not stages and picture.reader.items > 1:
                    stages = (_alone(piece.transform, picture.pixels.size),)
                for done in range(len(stages)):
                    if stages[: done + 1] not in staged:
                        before = staged[stages[:done]]
                        staged[stages[: done + 1]] = _staged(device, before, stages[done])
                _convert(device, staged[stages], piece, buffer)
        device.gl.MemoryBarrier(barriers.BUFFER_USES)
    return out


@functools.lru_cache(32)
def _alone(transform: Transform, size: tuple[int, int]) -> Transform:
    """Return the stage that copies a picture out of its batch, as regions need."""
    return transform.replace(size=size, **STAGE)


def _staged(device: Device, picture: Picture, stage: Transform) -> Picture:
    """Return a resized picture, which like the reference's has 8 bits if its source has."""
    assert stage.size
    pixels, shape = picture.pixels, (1, stage.size[1], stage.size[0], 4)
    is_8bit = pixels.element.one == 255 and pixels.white in (None, 255)
    dtype = np.dtype(np.uint8 if is_8bit else np.float32)
    tensor = Tensor.empty(shape, dtype, layout="NHWC")
    with tensor._writing_on(device, True) as buffer:
        device.gl.MemoryBarrier(barriers.SHADER_USES)  # The last picture may have had this buffer.
        target = Target(shape, "NHWC", dtype, None, _PIXEL_BY_PIXEL)
        _convert(device, picture, Piece((), stage, target), buffer)
    device.gl.MemoryBarrier(barriers.SHADER_USES)
    return Picture(open_source(device, Source.of(tensor, _COLOURS)), 0, pixels)


def _convert(device: Device, picture: Picture, piece: Piece, buffer: Buffer) -> None:
    runner, (reader, item, _), target = device.singletons[Runner], picture, piece.target
    if item and not target.order:
        return  # Whole pictures lie side by side, so the first of a batch has brought them all.
    options, places = options_for(piece.transform, {}), piece.located and [piece.located]
    (call,) = prepare(options, [reader], places, NO_LOOKUP, target, runner.hardware)
    store = call.conversion.spec.store
    if target.order:
        sink: BufferSink | OrderedSink = OrderedSink(store, buffer, piece.start)
    else:
        sink = BufferSink(store, buffer, piece.start // math.prod(target.shape))
    assert call.schedule
    own = (("firstLayer", item),)
    runner.run(call.conversion.plan, call.schedule, reader, sink, call.params, own)
