"""A conversion to a picture: open the source, find its conversion, and run it."""

import dataclasses
import functools
from typing import Any, NamedTuple

import numpy as np

from texbridge import checks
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
from texbridge.engine.spec import Hardware
from texbridge.errors import BadValueError
from texbridge.geometry.arithmetic import Size
from texbridge.geometry.mapping import Mapping, Mappings, checked_mapping
from texbridge.gl import barriers
from texbridge.gl.device import Device
from texbridge.gl.formats import FORMATS
from texbridge.gl.kernel import Uniforms
from texbridge.gl.scratch import scratch_buffer

_FADES = Blending(has_opacity=True)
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


class Extras(NamedTuple):
    """The options that name other data, or that may change on every frame, once they are opened."""

    batch: int | None = None
    mapping: Mapped = None
    remap: Remap | None = None
    lookup: Lookup = NO_LOOKUP
    mask: Mask | None = None
    feather: float = 0.0
    placing: Placing = WHOLE
    blending: Blending = Blending()
    uniforms: Uniforms = ("opacity", 1.0), ("feather", 0.0)


_NO_EXTRAS = Extras()
_EXTRA_NAMES = {"batch", "mapping", "remap", "lut", "mask", "mask_mapping", "feather", "opacity"}


def prepare(
    device: Device,
    tensor: Any,
    target: Target,
    keywords: dict[str, Any],
    target_name: int = 0,
    frame: Size | None = None,
) -> Call | None:
    """Find the conversion, inside the guard. Whatever can be refused is refused here.

    `target_name` is the target's GL texture, if it has one. `frame` is a size that the tensor is
    stretched to before it is fitted. None means that there is nothing to draw.
    """
    runner, extras = device.singletons[Runner], _NO_EXTRAS
    hardware = runner.hardware
    if not _EXTRA_NAMES.isdisjoint(keywords):
        extras, keywords = _open_extras(device, target, hardware, frame, **keywords)
    batch, mapping, remap, lookup, mask, feather, placing, blending, own = extras
    options, is_sequence = options_for(None, keywords), type(mapping) is Mappings
    expect = functools.partial(_expected, options, target, extras)
    source = open_source(
        device, tensor, options.reading, expect, None if is_sequence else batch or 0
    )
    if target_name and source.texture_name == target_name:
        blending = blending._replace(is_source=True)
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

    total, values = source.taken_from or source.items, options.values
    if mapping is not None and is_sequence:
        first = layer = _first_pasted(count := len(mapping.rows), total, batch)
    else:
        first, count = batch_index(batch or 0, total) if batch or not total else 0, 1
        layer = 0 if source.taken_from else first
    if options.traits.table:
        values = values.of_pasted(first, count, total)
    identity = mapping is not None and mapping.identity
    schedule, params, doubt = conversion.numbers_for(values, lookup.range, identity, mapping)
    if doubt:
        doubts.raise_if_due(doubt, source.bare_array, lookup.look.colours)
    if feather and not conversion.spec.sample.soft_edges:
        raise BadValueError("feather= needs a mapping= to fade, and a target of colours.")
    if not schedule.steps:  # It misses the target now, but may not on the next frame.
        runner.prepare(conversion.plan)
        return None
    masks: Call | ItemMasks | None = None
    if mask and mask.is_per_item:
        masks = (
            mask.item_masks(device, options.transform.origin, first, total, count)
            if count
            else None
        )
    elif mask:
        masks = _prepare_mask(device, mask, conversion, first)
    own = *own, ("firstLayer", layer)
    return Call(conversion, conversion.plan, schedule, params, own, source, lookup, masks, remap)


def _open_extras(
    device: Device,
    target: Target,
    hardware: Hardware,
    frame: Size | None,
    /,
    *,
    batch: Any = None,
    lut: Any = None,
    mapping: Any = None,
    remap: Any = None,
    feather: Any = None,
    opacity: Any = None,
    mask: Any = None,
    mask_mapping: Any = None,
    **others: Any,
) -> tuple[Extras, dict[str, Any]]:
    """Return the extras, and the other keywords."""
    placing, blending = WHOLE, _NO_EXTRAS.blending if opacity is None else _FADES
    if mapping is not None and type(mapping) is not Mapping:
        mapping = checked_mapping("mapping", mapping)
        mapping = _NO_MAPPINGS if mapping is None else mapping
    if remap is not None:
        if mapping is not None:
            raise BadValueError("mapping= and remap= each say what is sampled. Give one of them.")
        remap = open_remap(device, remap, others.get("origin", "bottom"), hardware, as_plain_floats)
    if mask is not None:
        size = target.viewport_size or others.get("size")
        mask = open_mask(device, mask, mask_mapping, mapping, size, hardware)
        blending = mask.blending(opacity is not None)
    elif mask_mapping is not None:
        raise BadValueError("mask_mapping= places a mask, but mask= was not given.")
    if mapping is not None or remap or frame:
        placing = _placing(mapping, remap, frame, mask)
    if feather and (feather := checks.number("feather", feather)) < 0:
        raise BadValueError(f"feather is {feather!r}; expected 0 or more pixels.")
    batch = None if batch is None else checks.whole("batch", batch)
    lookup = NO_LOOKUP if lut is None else open_lookup(device, lut)
    uniforms = ("opacity", check_opacity(opacity)), ("feather", feather or 0.0)
    return Extras(batch, mapping, remap, lookup, mask, feather, placing, blending, uniforms), others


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


def _expected(options: Options, target: Target, extras: Extras) -> Expected:
    size, shape = target.viewport_size or options.transform.size, extras.placing.mapped_size
    if classes := extras.lookup.look.colours:
        return Expected(size, shape, range(options.transform.from_channel + classes + 1), True)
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


def _prepare_mask(device: Device, mask: Mask, of: Conversion, item: int) -> Call | None:
    """Prepare the conversion that resizes a mask to the same part of the target."""
    transform, target = of.request.transform, of.request.target
    resized = Target(
        "mask",
        target.size or of.canvas.size,
        FORMATS["r32f"],
        target.viewport,
        is_clipped_later=mask.is_on_tensor,
    )
    # On the tensor, it stands alone even if the tensor is one of some tiles.
    mapping = dataclasses.replace(mask.mapping) if mask.is_on_tensor else mask.mapping  # type: ignore[type-var]
    keywords = {name: getattr(transform, name) for name in ("fit", "flip", "origin")}
    keywords |= {"filter": "bilinear", "mapping": mapping, "batch": mask.item(item)}
    frame = of.frame if mask.mapping is None else None
    return prepare(device, mask.reader, resized, keywords, frame=frame)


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
