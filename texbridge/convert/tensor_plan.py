"""Planning a call of `to_tensor`. Each step is cached, so a steady frame costs two lookups."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from texbridge.convert.options import remembered
from texbridge.convert.tensor_spec import (
    Form,
    Request,
    Traits,
    tensor_params,
    tensor_regions,
    tensor_spec,
)
from texbridge.convert.transform import Transform
from texbridge.convert.values import Values, with_displaced
from texbridge.engine.params import Params
from texbridge.engine.plan.passes import Plan
from texbridge.engine.plan.planner import plan
from texbridge.engine.spec import Hardware, Pixels, Spec
from texbridge.errors import BadValueError
from texbridge.geometry.mapping import Roi, Size, region_array
from texbridge.geometry.placement import place, whole_picture
from texbridge.tensor.layout import picture_shape

VALUE_NAMES = frozenset(Values._fields)

# What a source holds, and whether it is a list of textures that are bound together.
SourceKind = tuple[Pixels, bool]


class Options:
    """A Transform with a call's keywords applied. It hashes by identity, which is cheap."""

    __slots__ = ("traits", "transform", "values")

    def __init__(self, transform: Transform) -> None:
        self.transform = transform
        self.values = Values(*(getattr(transform, name) for name in Values._fields))
        self.traits = _traits(self.values, False)


class Conversion:
    """What a Transform does to one kind of source, wherever the regions lie. Hashes by identity."""

    __slots__ = ("form", "spec", "transform")

    def __init__(self, transform: Transform, form: Form, spec: Spec) -> None:
        self.transform, self.form, self.spec = transform, form, spec


class SourcePlan(NamedTuple):
    conversion: Conversion
    pictures: int  # The number of batch slots that this source fills.
    plan: Plan | None  # None where an empty list of regions leaves nothing to do.


class CallPlan(NamedTuple):
    sources: tuple[SourcePlan, ...]
    shape: tuple[int, ...]  # The shape of a tensor that holds just the result.
    form: Form
    last_batch: int  # The highest batch= at which the result still fits into out=.
    is_whole: bool  # Whether every element of the tensor is written.
    params: tuple[Params, ...] | None  # One for each source, or None if the call brings values.
    # The indices of the sources that hold floats where the transform expects 8 bits. Their values
    # are checked, since they may count to 255.
    float_sources: tuple[int, ...]


def _traits(values: Values, insists_on_background: bool) -> Traits:
    pad, has_background = values.pad, values.background is not None
    return Traits(
        values.is_scaled,
        pad if isinstance(pad, str) else "constant",
        has_background,
        has_background and insists_on_background,
        not isinstance(pad, str) and max(map(abs, pad)) > 2**20,
    )


@remembered
def options_for(transform: Transform | None, /, **changes: Any) -> Options:
    transform = transform or Transform()
    return Options(transform.replace(**changes) if changes else transform)


def options_and_values(transform: Transform | None, overrides: Any) -> tuple[Options, Any, Any]:
    """Apply the keywords, and keep those that may change on every frame out of the plan's key."""
    changes = {name: overrides.pop(name) for name in VALUE_NAMES.intersection(overrides)}
    if transform is not None and "channels" in overrides:
        # The values that are given anew need not follow their colours to the new order.
        overrides |= {name: 0.0 if name == "pad" else None for name in with_displaced(changes)}
    options = options_for(transform, **overrides)
    values = options.values.changed(changes)
    return options, values, _traits(values, "background" in changes)


def call_plan(
    options: Options,
    traits: Traits | None,
    kinds: tuple[SourceKind, ...],
    out: tuple[tuple[int, ...], str, np.dtype] | None,
    to_channel: int | None,
    roi: Any,
    hardware: Hardware,
) -> CallPlan:
    """Plan every source, and check that together they make one batch.

    `traits` is given where the call has its own scale, bias or the like. `out` holds the shape,
    layout and dtype of out=.
    """
    slots, offered = _form_of(*out) if out else (None, None)
    plans = []
    for (pixels, is_list), regions in zip(kinds, _regions_by_source(roi, kinds), strict=True):
        request = Request(pixels, traits or options.traits, offered, to_channel, hardware, is_list)
        if type(regions) is np.ndarray:  # An array cannot be a cache key, and is seldom repeated.
            plans.append(_source_plan(options, request, regions, "list"))
        else:
            plans.append(_cached_source_plan(options, request, regions))
    form, count = plans[0].conversion.form, sum(each.pictures for each in plans)
    _check_agreement(plans, kinds, offered)
    last_batch = 0 if slots is None else slots - count
    return CallPlan(
        tuple(plans),
        form.shape(count),
        form,
        last_batch,
        last_batch == 0 and plans[0].conversion.spec.store.channels == form.channels,
        None if traits else tuple(params_for(each.conversion, options.values) for each in plans),
        tuple(
            index
            for index, (pixels, _) in enumerate(kinds)
            if options.transform.round_8bit and not traits and pixels.element.dtype.kind == "f"
        ),
    )


cached_call_plan = functools.lru_cache(256)(call_plan)


@functools.lru_cache(256)
def _form_of(shape: tuple[int, ...], layout: str, dtype: np.dtype) -> tuple[int, Form]:
    count, height, width, channels = picture_shape(shape, layout)
    if 0 in (width, height, channels):
        raise BadValueError(f"out has shape {tuple(shape)}, so its pictures have no pixels.")
    return count, Form((width, height), channels, layout, dtype)


def _regions_by_source(roi: Any, sources: Sequence[SourceKind]) -> list[Any]:
    """Give each source its regions: all of them if there is one picture, else one for each."""
    if roi is None or isinstance(roi, Roi):
        return [roi] * len(sources)
    rois, is_list = region_array(roi)
    if not is_list:
        return [tuple(rois[0].tolist())] * len(sources)
    ends = [0, *itertools.accumulate(pixels.layers for pixels, _ in sources)]
    if ends[-1] == 1 == len(sources):
        return [rois]
    if ends[-1] != len(rois):
        raise BadValueError(
            f"There are {len(rois)} regions for {ends[-1]} pictures. Give one picture, one region "
            "for all, or a region for each."
        )
    return [rois[start:end] for start, end in itertools.pairwise(ends)]


def _check_agreement(
    plans: list[SourcePlan], sources: Sequence[SourceKind], offered: Form | None
) -> None:
    first, index = plans[0].conversion.form, 0
    for each, (pixels, is_list) in zip(plans, sources, strict=True):
        if each.conversion.form != first:
            raise BadValueError(
                f"Source 0 gives {first}, but source {index} gives {each.conversion.form}. To "
                "make one batch of them, set size=, channels= or dtype=."
            )
        index += pixels.layers if is_list else 1
    if offered is not None and first != offered:
        hint = " To fill only some of its channels, pass to_channel=; else check its layout=."
        raise BadValueError(
            f"The options give {first}, but out is {offered}. Make them agree."
            + hint * (offered.channels > max(first.channels, 4))
        )


@functools.lru_cache(256)
def _conversion(options: Options, request: Request, size: Size, regions: str) -> Conversion:
    return Conversion(options.transform, *tensor_spec(options.transform, request, size, regions))


@functools.lru_cache(256)
def params_for(conversion: Conversion, values: Values) -> Params:
    return tensor_params(conversion.spec, conversion.transform, values)


@functools.lru_cache(256)
def _cached_source_plan(
    options: Options, request: Request, roi: Roi | tuple[float, ...] | None
) -> SourcePlan:
    if roi is None:
        return _source_plan(options, request, whole_picture(request.pixels.size), "fixed")
    rois = region_array(roi)[0] if isinstance(roi, Roi) else np.array([roi])
    return _source_plan(options, request, rois, "one")


def _source_plan(options: Options, request: Request, rois: np.ndarray, kind: str) -> SourcePlan:
    """`kind` is one of the values of `Sample.regions`."""
    transform, offered_size = options.transform, request.offered and request.offered.size
    has_size = transform.size or offered_size or transform.resize or transform.multiple_of
    if transform.fit != "stretch" and not has_size:
        raise BadValueError(f"fit={transform.fit!r} needs a size to fit into; pass size= or out=.")
    size, affines, filled = place(transform, rois, offered_size, transform.flip)
    conversion = _conversion(options, request, size, kind)
    count = len(rois) if kind == "list" else request.pixels.layers
    if count == 0:
        return SourcePlan(conversion, 0, None)
    regions = tensor_regions(conversion.spec, transform, rois, affines, filled)
    return SourcePlan(conversion, count, plan(conversion.spec, regions, count))
