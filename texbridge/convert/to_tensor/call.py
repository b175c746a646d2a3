"""`to_tensor`: open the sources, find each one's conversion, and run them."""

import functools
import reprlib
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from texbridge import checks
from texbridge.convert import doubts
from texbridge.convert.keywords import TransformKeywords
from texbridge.convert.layout import Expected, tensor_layout
from texbridge.convert.opening import as_list, device_for, open_source, open_sources
from texbridge.convert.remap import Remap, open_remap
from texbridge.convert.source import Source
from texbridge.convert.to_tensor import regions
from texbridge.convert.to_tensor.conversion import Call, conversion_for
from texbridge.convert.to_tensor.mappings import mapping_of
from texbridge.convert.to_tensor.options import Options, Transform, options_for
from texbridge.convert.to_tensor.regions import WHOLE, Located, Placing
from texbridge.convert.to_tensor.spec import Target
from texbridge.engine.lookups import NO_LOOKUP, Lookup, open_lookup
from texbridge.engine.run import Runner
from texbridge.engine.sinks.buffer import BufferSink
from texbridge.engine.sources.base import Reader
from texbridge.engine.spec import Hardware
from texbridge.errors import BadIndexError, BadTypeError, BadValueError, named_in_errors
from texbridge.geometry.mapping import Mapping, Mappings, checked_mapping
from texbridge.geometry.roi import Roi
from texbridge.gl import barriers
from texbridge.gl.device import Device
from texbridge.gl.kernel import Uniforms
from texbridge.tensor.layout import picture_shape
from texbridge.tensor.tensor import Tensor

_OWN_UNIFORMS: Uniforms = (("firstLayer", 0),)


@named_in_errors
def to_tensor(
    source: Any,
    transform: Transform | None = None,
    *,
    out: Tensor | None = None,
    batch: int = 0,
    to_channel: int | None = None,
    roi: Roi | Sequence[Roi] | np.ndarray | None = None,
    mapping: Mapping | Sequence[Mapping] | None = None,
    remap: Any = None,
    attachment: int | None = None,
    **overrides: Unpack[TransformKeywords],
) -> Tensor:
    """Turn pictures into a tensor, on the GPU.

        x = tb.to_tensor(texture, size=(224, 224), layout="NCHW")

    `source` is a moderngl Texture, TextureArray or Framebuffer, a Pillow image, an array, a tensor,
    a path, a video frame, a `Source` of one, or a list of these. Keywords override the options of
    `transform`. `out` receives the result from slot `batch` and from channel `to_channel` on, and
    supplies what no option gives. `roi` is one region, or several that give a batch; `mapping` or
    `remap` takes the place of all other geometry. `attachment` picks one of a framebuffer's colour
    attachments. The result's `mapping` is the way back. It does not wait for the GPU.
    """
    if transform is not None and not isinstance(transform, Transform):
        raise BadTypeError(
            f"transform is {reprlib.repr(transform)}; expected a tb.Transform or a preset."
        )
    lut = overrides.pop("lut") if "lut" in overrides else transform and transform.lut
    options = options_for(transform, overrides)
    target, reading = None if out is None else _target(out, to_channel), options.reading
    if batch or type(batch) is not int or to_channel is not None or attachment is not None:
        batch, attachment = _checked_places(out, batch, to_channel, attachment)
        reading = reading._replace(attachment=attachment)

    listed = as_list(source) if isinstance(source, (list, tuple, Source)) else None
    device = device_for(source, out) if listed is None else device_for(*listed, out)
    if out is not None and out._device not in (device, None):
        device = device_for(out)  # A source that was made headless can follow it there.
    with device.guard:
        runner = device.singletons[Runner]
        hardware = runner.hardware
        expect = functools.partial(_expected, options, target)
        if listed is None:
            sources = [open_source(device, source, reading, expect)]
        else:
            sources = open_sources(device, listed, reading, expect, hardware)
        lookup = NO_LOOKUP if lut is None else open_lookup(device, lut)
        if remap is not None:
            remap = open_remap(device, remap, options.transform.origin, hardware, as_plain_floats)
        places = None
        if roi is not None or mapping is not None or remap:
            places = _locate(options, target, sources, roi, mapping, remap)
        calls = prepare(options, sources, places, lookup, target, hardware)
        out = run(device, calls, sources, lookup, remap, out, batch)
    if listed is None and places is None and sources[0].items == 1:
        out._mapping = calls[0].conversion.mapping
    else:
        given = roi if mapping is None else mapping
        out._mapping = (
            None if remap else functools.partial(mapping_of, calls, listed is None, given)
        )
    return out


def as_plain_floats(source: Any, origin: Any) -> Tensor:
    """Return a mask or a `remap=` in the one form that kernels read beside their source."""
    return to_tensor(source, dtype="float32", origin=origin)


def _target(out: Any, to_channel: Any) -> Target:
    if not isinstance(out, Tensor):
        raise BadTypeError(f"out is a {type(out).__name__}; expected a tb.Tensor.")
    to_channel = None if to_channel is None else checks.whole("to_channel", to_channel)
    return Target(out._shape, tensor_layout(out), out._dtype, to_channel)


def _checked_places(out: Tensor | None, batch: Any, to_channel: Any, attachment: Any) -> Any:
    batch = checks.whole("batch", batch)
    if out is None and (batch or to_channel is not None):
        name = (
            f"batch={batch} names a slot" if batch else f"to_channel={to_channel} names a channel"
        )
        raise BadValueError(f"{name} of out=, which was not given.")
    return batch, None if attachment is None else checks.whole("attachment", attachment)


def _expected(options: Options, target: Target | None) -> Expected:
    if target is None:
        return Expected(takes_labels=options.transform.gives_labels(None, options.traits))
    transform, channels = options.transform, picture_shape(target.shape, target.layout)[3]
    if channels > 4 and target.to_channel is None:
        return Expected(channels=range(channels, channels + 1))
    if target.dtype.kind == "f":
        return Expected()
    is_one_channel = channels == 1 or target.to_channel is not None
    return Expected(
        takes_labels=is_one_channel and transform.gives_labels(target.dtype, options.traits)
    )


def _locate(
    options: Options,
    target: Target | None,
    sources: list[Reader],
    roi: Any,
    mapping: Any,
    remap: Remap | None,
) -> list[Located]:
    """Return where each source is sampled."""
    if (roi is not None) + (mapping is not None) + (remap is not None) > 1:
        raise BadValueError("roi=, mapping= and remap= each say what is sampled. Give one of them.")
    if remap:
        return [Located(Placing("one", remap.size, remap_bytes=remap.itemsize), [])] * len(sources)
    mapping = None if mapping is None else checked_mapping("mapping", mapping)
    if type(mapping) is Mappings:
        parts = regions.shares(len(mapping), [each.items for each in sources])
        return [regions.by_mapping(mapping[part] if len(parts) > 1 else mapping) for part in parts]
    offered = None if target is None or options.transform.size else target.form().size
    if mapping is not None:
        located = regions.by_mapping(mapping)
    elif type(roi) is Roi:
        located = options.locate(roi, offered)
    else:  # An empty list of mappings is an empty list of regions.
        located = regions.by_roi(options.transform, [] if roi is None else roi, offered)
    if not located.is_list:
        return [located] * len(sources)
    parts = regions.shares(len(located.rows), [each.items for each in sources])
    return [located.of_items(part) for part in parts] if len(parts) > 1 else [located]


def prepare(
    options: Options,
    sources: list[Reader],
    places: list[Located] | None,
    lookup: Lookup,
    target: Target | None,
    hardware: Hardware,
) -> list[Call]:
    """Find each source's conversion. Whatever can be refused of a source is refused here."""
    transform, _, values, traits, _ = options
    calls: list[Call] = []
    first = 0
    for source in sources:
        located = places[len(calls)] if places else None
        placing = located.placing if located else WHOLE
        conversion = conversion_for(
            transform, traits, source.kind, source.facts, lookup.look, placing, target, hardware
        )
        if traits.table:
            items = conversion.count(located)
            total = items if len(sources) == 1 else sum(each.items for each in sources)
            values, first = (
                options.values.of_items(range(first, first + items), total),
                first + items,
            )
        call = conversion.call_for(values, located)
        if call.doubt:
            doubts.raise_if_due(call.doubt, source.bare_array)
        calls.append(call)
    return calls


def run(
    device: Device,
    calls: list[Call],
    sources: list[Reader],
    lookup: Lookup,
    remap: Remap | None,
    out: Tensor | None,
    batch: int,
) -> Tensor:
    """Check that the calls make one batch that fits `out`, and dispatch them."""
    first, runner = calls[0].conversion, device.singletons[Runner]
    count, alpha = (calls[0].items, first.alpha) if len(calls) == 1 else _agreed(calls, sources)
    slots = count if out is None else first.slots
    if not 0 <= batch <= slots - count:
        raise BadIndexError(
            f"{count} pictures from slot {batch} on do not fit out's batch of {slots}."
        )
    if out is None:
        out = Tensor.empty(first.form.shape(count), first.form.dtype, layout=first.form.layout)
    for each in calls:  # A shader that fails to compile must not leave `out` half written.
        runner.prepare(each.conversion.plan)
    if not count:
        return out
    is_whole = count == slots and first.writes_all_channels
    with out._writing_on(device, is_whole) as buffer:
        for source in (*sources, remap.reader) if remap else sources:
            if source.buffer_name == buffer.name:
                raise BadValueError(
                    "out shares its memory with the source. Write into another tensor."
                )
        device.gl.MemoryBarrier(barriers.CONVERSION_USES)
        own = _OWN_UNIFORMS
        if remap or lookup is not NO_LOOKUP:
            own += lookup.bind(device) + (remap.bind() if remap else ())
        for index, (conversion, schedule, params, _, items, _) in enumerate(calls):
            if schedule:
                sink = BufferSink(conversion.spec.store, buffer, batch)
                runner.run(conversion.plan, schedule, sources[index], sink, params, own)
                batch += items
        device.gl.MemoryBarrier(barriers.BUFFER_USES)
    storage = out._storage or out._live
    storage.alpha = alpha if is_whole else _joined_alpha(storage.alpha, alpha)
    return out


def _agreed(calls: list[Call], sources: list[Reader]) -> tuple[int, str | None]:
    """Return how many pictures several sources give, and their alpha, or refuse unlike ones."""
    first, index, alpha = calls[0].conversion.form, 0, None
    for each in calls:
        if each.conversion.form != first:
            raise BadValueError(
                f"Source 0 gives {first}, but source {index} gives {each.conversion.form}. To "
                "make one batch of them, set size=, channels= or dtype=."
            )
        pixels = each.conversion.spec.fetch.pixels
        index += pixels.items if pixels.is_list else 1
        alpha = _joined_alpha(alpha, each.conversion.alpha)
    return sum(each.items for each in calls), alpha


def _joined_alpha(first: str | None, second: str | None) -> str | None:
    return "mixed" if first and second and first != second else first or second
