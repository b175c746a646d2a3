"""Pictures to tensors."""

import reprlib
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from texbridge import checks
from texbridge.convert.keywords import TransformKeywords
from texbridge.convert.levels import refuse_float_levels
from texbridge.convert.opening import device_for, open_source, open_sources, tensor_layout
from texbridge.convert.tensor_plan import (
    VALUE_NAMES,
    cached_call_plan,
    call_plan,
    options_and_values,
    options_for,
    params_for,
)
from texbridge.convert.transform import Transform
from texbridge.engine.run import Runner
from texbridge.engine.sinks.buffer import BufferSink
from texbridge.errors import BadIndexError, BadTypeError, BadValueError, named_in_errors
from texbridge.geometry.mapping import Roi
from texbridge.gl import barriers
from texbridge.tensor.tensor import Tensor


@named_in_errors
def to_tensor(
    source: Any,
    transform: Transform | None = None,
    *,
    out: Tensor | None = None,
    batch: int = 0,
    to_channel: int | None = None,
    roi: Roi | Sequence[Roi] | np.ndarray | None = None,
    attachment: int | None = None,
    **overrides: Unpack[TransformKeywords],
) -> Tensor:
    """Turn pictures into a tensor, on the GPU.

        x = tb.to_tensor(texture, size=(224, 224), layout="NCHW")

    `source` is a moderngl Texture, TextureArray or Framebuffer, a Pillow image, an array, a tensor,
    a path, a video frame, or a list of these. Keywords override the options of `transform`. `out`
    receives the result from slot `batch` and from channel `to_channel` on, and supplies what no
    option gives. `roi` is one region, or several that give a batch. `attachment` picks one of a
    framebuffer's colour attachments. It does not wait for the GPU.
    """
    if transform is not None and not isinstance(transform, Transform):
        raise BadTypeError(
            f"transform is {reprlib.repr(transform)}; expected a tb.Transform or a preset."
        )
    if VALUE_NAMES.isdisjoint(overrides):
        options, values, traits = options_for(transform, **overrides), None, None
    else:
        options, values, traits = options_and_values(transform, overrides)
    if out is None:
        out_format = None
    elif isinstance(out, Tensor):
        out_format = out._shape, tensor_layout(out), out._dtype
    else:
        raise BadTypeError(f"out is a {type(out).__name__}; expected a tb.Tensor.")
    if batch or type(batch) is not int or to_channel is not None or attachment is not None:
        batch, to_channel, attachment = _checked_places(out, batch, to_channel, attachment)

    is_list = isinstance(source, (list, tuple))
    device = device_for(*source, out) if is_list else device_for(source, out)
    if out is not None and out._device not in (device, None):
        device = device_for(out)  # A source that was made headless can follow it there.
    with device.guard:
        depth, alpha = options.transform.depth is not None, options.transform.alpha
        if is_list:
            sources = open_sources(device, source, depth=depth, attachment=attachment, alpha=alpha)
            kinds = tuple((each.pixels, each.is_list) for each in sources)
        else:
            only = open_source(device, source, depth, attachment, alpha)
            sources, kinds = [only], ((only.pixels, False),)
        runner = device.singletons[Runner]
        plan_call: Any = cached_call_plan if roi is None or type(roi) is Roi else call_plan
        plans, shape, form, last_batch, is_whole, params, float_sources = plan_call(
            options, traits, kinds, out_format, to_channel, roi, runner.hardware
        )
        for index in float_sources:
            refuse_float_levels(sources[index])
        if params is None:
            params = tuple([params_for(each.conversion, values) for each in plans])
        if not 0 <= batch <= last_batch:
            raise BadIndexError(
                f"{shape[0]} pictures from slot {batch} on do not fit out's batch of "
                f"{shape[0] + last_batch}."
            )
        if out is None:
            out = Tensor.empty(shape, form.dtype, layout=form.layout)
        if not shape[0]:
            return out
        if is_list:  # A shader that fails to compile must not leave `out` half written.
            runner.prepare(*(each.plan for each in plans if each.plan))
        with out._writing_on(device, is_whole) as buffer:
            for each in sources:
                if each.buffer_name == buffer.name:
                    raise BadValueError(
                        "out shares its memory with the source. Write into another tensor."
                    )
            device.gl.MemoryBarrier(barriers.CONVERSION_USES)
            for index, (conversion, pictures, plan) in enumerate(plans):
                if plan:
                    sink = BufferSink(conversion.spec.store, buffer, batch)
                    runner.run(plan, sources[index], sink, params[index])
                    batch += pictures
            device.gl.MemoryBarrier(barriers.BUFFER_USES)
    return out


def _checked_places(out: Tensor | None, batch: Any, to_channel: Any, attachment: Any) -> Any:
    batch = checks.whole("batch", batch)
    if out is None and (batch or to_channel is not None):
        name = (
            f"batch={batch} names a slot" if batch else f"to_channel={to_channel} names a channel"
        )
        raise BadValueError(f"{name} of out=, which was not given.")
    return (
        batch,
        None if to_channel is None else checks.whole("to_channel", to_channel),
        None if attachment is None else checks.whole("attachment", attachment),
    )
