"""A conversion to a picture: open the source, find its conversion, and run it."""

from typing import Any, NamedTuple

import numpy as np

from texbridge import checks
from texbridge.color.colours import Palette
from texbridge.convert import doubts
from texbridge.convert.layout import Expected
from texbridge.convert.opening import open_source
from texbridge.convert.remap import Remap, open_remap
from texbridge.convert.to_picture.conversion import Conversion, conversion_for
from texbridge.convert.to_picture.masks import ItemMasks, Mapped, Mask, open_mask
from texbridge.convert.to_picture.options import Options, check_opacity, options_for
from texbridge.convert.to_picture.regions import tiles_around
from texbridge.convert.to_picture.spec import WHOLE, Blending, Placing
from texbridge.convert.to_picture.targets import Target
from texbridge.convert.to_tensor.call import as_plain_floats
from texbridge.engine import units
from texbridge.engine.lookups import NO_LOOKUP, Lookup, open_lookup
from texbridge.engine.params import Params
from texbridge.engine.plan.passes import Plan, Schedule
from texbridge.engine.run import Runner, Sink
from texbridge.engine.sinks.buffer import BufferSink
from texbridge.engine.sources.base import Reader, batch_index
from texbridge.errors import BadValueError
from texbridge.geometry.arithmetic import Size
from texbridge.geometry.mapping import Mapping, Mappings, checked_mapping
from texbridge.gl import barriers
from texbridge.gl.device import Device
from texbridge.gl.formats import FORMATS
from texbridge.gl.kernel import Uniforms
from texbridge.gl.scratch import scratch_buffer

_REPLACES, _FADES = Blending(), Blending(has_opacity=True)
_NO_MAPPINGS = Mappings((1, 1), (1, 1), np.empty((0, 13)))


class Call(NamedTuple):
    """A call, ready to run."""

    conversion: Conversion
    plan: Plan
    schedule: Schedule
    params: Params
    own: Uniforms
    source: Reader
    lookup: Lookup
    mask: "Call | ItemMasks | None"
    remap: Remap | None


def prepare(
    device: Device,
    tensor: Any,
    target: Target,
    target_name: int = 0,
    frame: Size | None = None,
    /,
    *,
    batch: Any = None,
    lut: Any = None,
    mapping: Any = None,
    remap: Any = None,
    feather: Any = 0.0,
    opacity: Any = None,
    mask: Any = None,
    mask_mapping: Any = None,
    **keywords: Any,
) -> Call | None:
    """Find the conversion, inside the guard. Whatever can be refused is refused here.

    `target_name` is the target's GL texture, if it has one. `frame` is a size that the tensor is
    stretched to before it is fitted. None means that there is nothing to draw.
    """
    options, runner = options_for(None, keywords), device.singletons[Runner]
    hardware, item = runner.hardware, 0 if batch is None else checks.whole("batch", batch)
    if mapping is not None and type(mapping) is not Mapping:
        mapping = checked_mapping("mapping", mapping)
        mapping = _NO_MAPPINGS if mapping is None else mapping
    is_sequence = type(mapping) is Mappings
    expected = _expected(options, target, mapping, lut)
    source = open_source(device, tensor, options.reading, expected, None if is_sequence else item)
    first = (
        _first_pasted(len(mapping), source.items, batch)
        if is_sequence
        else batch_index(item, source.taken_from or source.items)
    )
    lookup = NO_LOOKUP if lut is None else open_lookup(device, lut)
    if remap is not None:
        if mapping is not None:
            raise BadValueError("mapping= and remap= each say what is sampled. Give one of them.")
        remap = open_remap(device, remap, hardware, as_plain_floats)
    if mask is not None:
        mask = open_mask(device, mask, mask_mapping, mapping, expected.size, hardware)
    elif mask_mapping is not None:
        raise BadValueError("mask_mapping= places a mask, but mask= was not given.")

    placing = (
        WHOLE
        if mapping is None and remap is None and frame is None
        else _placing(mapping, remap, frame, mask)
    )
    blending = _REPLACES if opacity is None else _FADES
    if mask or (target_name and source.texture_name == target_name):
        blending = _blending(
            opacity, mask, bool(target_name) and source.texture_name == target_name
        )
    conversion = conversion_for(
        options.transform,
        options.traits,
        source.kind,
        source.facts,
        lookup.look,
        placing,
        target,
        blending,
        hardware,
    )
    if conversion is None:
        return None

    values, count = options.values, len(mapping) if is_sequence else 1
    if options.traits.table:
        values = values.of_pasted(first, count, source.taken_from or source.items)
    params, doubt = conversion.params_for(values, lookup.range)
    if doubt:
        doubts.raise_if_due(doubt, source.bare_array, lookup.look.colours)
    if type(opacity) is not float or not 0 <= opacity <= 1:
        opacity = check_opacity(opacity)
    feather = _checked_feather(feather, conversion) if feather else 0.0
    layer = 0 if source.taken_from and not is_sequence else first
    own = ("opacity", opacity), ("feather", feather), ("firstLayer", layer)
    schedule = conversion.plan.fixed or conversion.schedule_for(
        mapping is not None and mapping.identity, mapping, values.blur
    )
    if not schedule.steps:  # It misses the target now, but may not on the next frame.
        runner.prepare(conversion.plan)
    if mask and mask.is_per_item:
        total = source.taken_from or source.items
        mask = (
            mask.item_masks(device, options.transform.origin, first, total, count)
            if count
            else None
        )
    elif mask:
        mask = _prepare_mask(device, mask, conversion, first)
    return (
        Call(conversion, conversion.plan, schedule, params, own, source, lookup, mask, remap)
        if schedule.steps
        else None
    )


def run(device: Device, call: Call, sink: Sink) -> None:
    """Dispatch a call. The caller puts the barriers before and after."""
    conversion, plan, schedule, params, own, source, lookup, mask, remap = call
    if isinstance(mask, ItemMasks):
        own += mask.bind(conversion.fit, conversion.frame)
    elif mask:
        store = mask.conversion.spec.store
        resized = scratch_buffer(device, "mask", store.size[1] * store.row_bytes)
        run(device, mask, BufferSink(store, resized))
        device.barrier(barriers.SHADER_USES)
        resized.bind_texels(units.MASK)
    if lookup is not NO_LOOKUP:
        own += lookup.bind(device)
    if remap:
        own += remap.bind(conversion.canvas.cut)
    device.singletons[Runner].run(plan, schedule, source, sink, params, own)


def _expected(options: Options, target: Target, mapping: Mapped, lut: Any) -> Expected:
    shape = mapping.size if mapping is not None and mapping is not _NO_MAPPINGS else None
    size = target.viewport_size or options.transform.size
    if type(lut) is Palette:
        return Expected(size, shape, range(options.transform.from_channel + len(lut) + 1), True)
    format = target.format
    return Expected(size, shape, None, bool(format and format.channels == 1 and format.is_integer))


def _placing(
    mapping: Mapped, remap: Remap | None, frame: Size | None, mask: Mask | None
) -> Placing:
    if remap:
        return Placing("one", remap.size, remap_bytes=remap.itemsize)
    if mapping is None:
        return Placing("fixed", frame)
    if mapping is _NO_MAPPINGS:
        return Placing("paste")
    # One mapping also needs the paste kernel for a mask of its own, or to join other tiles.
    pastes = type(mapping) is Mappings or (mask and mask.is_per_item) or tiles_around(mapping)
    return Placing(
        "paste" if pastes else "one", mapping.source_size, mapping.size, mapping.is_projective
    )


def _blending(opacity: Any, mask: Mask | None, is_source: bool) -> Blending:
    if mask is None or not mask.is_per_item:
        return Blending(opacity is not None, mask is not None, is_source=is_source)
    return Blending(
        opacity is not None, True, mask.pixels.size, mask.pixels.kind == "logits", is_source
    )


def _prepare_mask(device: Device, mask: Mask, of: Conversion, item: int) -> Call | None:
    """Prepare the conversion that resizes a mask to the same part of the target."""
    transform, target = of.request.transform, of.request.target
    resized = Target("mask", target.size or of.canvas.size, FORMATS["r32f"], target.viewport)
    shaping = {"fit": transform.fit, "flip": transform.flip, "origin": transform.origin}
    frame = of.frame if mask.mapping is None else None
    place = {"mapping": mask.mapping, "batch": mask.item(item)}
    return prepare(device, mask.reader, resized, 0, frame, filter="bilinear", **place, **shaping)


def _first_pasted(count: int, items: int, batch: Any) -> int:
    """Return the batch item that the first of `count` mappings takes."""
    if (batch is None and count == items) or (batch == 0 and items == 1):
        return 0
    if batch is None or not 0 <= batch <= items - count:
        raise BadValueError(
            f"There are {count} mappings for a batch of {items}. Give one for each item, or pass "
            "batch= to say which item the first one takes."
        )
    return int(batch)


def _checked_feather(feather: Any, conversion: Conversion) -> float:
    width = checks.number("feather", feather)
    if width < 0 or not conversion.spec.sample.soft_edges:
        raise BadValueError(
            f"feather is {feather!r}; expected 0 or more pixels, a mapping= to fade, and a target "
            "of colours."
        )
    return width
