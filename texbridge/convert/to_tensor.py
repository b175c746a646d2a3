"""Pictures to tensors."""

import functools
import itertools
import reprlib
from collections.abc import Sequence
from typing import Any, NamedTuple, Unpack

import numpy as np

from texbridge import checks
from texbridge.convert.geometry import Roi, Size, place, region_array, whole_picture
from texbridge.convert.keywords import TransformKeywords
from texbridge.convert.options import remembered
from texbridge.convert.plan.params import Params
from texbridge.convert.plan.passes import Plan
from texbridge.convert.plan.planner import plan as make_plan
from texbridge.convert.plan.spec import Hardware, Pixels, Spec
from texbridge.convert.run import runner_of
from texbridge.convert.sinks.buffer import BufferSink
from texbridge.convert.sources.levels import refuse_float_levels
from texbridge.convert.sources.opening import device_for, open_source, open_sources, tensor_layout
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
from texbridge.errors import BadIndexError, BadTypeError, BadValueError, named_in_errors
from texbridge.gl import barriers
from texbridge.tensor.layout import picture_shape
from texbridge.tensor.tensor import Tensor

_VALUE_NAMES = frozenset(Values._fields)


class _Options:
    """A Transform with the keywords that shape the plan. It hashes by identity, which is cheap."""

    __slots__ = ("traits", "transform", "values")

    def __init__(self, transform: Transform) -> None:
        self.transform = transform
        self.values = Values(*(getattr(transform, name) for name in Values._fields))
        self.traits = _traits(self.values, False)


class _Layout:
    """A Spec and the form of its tensor. It hashes by identity, too."""

    __slots__ = ("form", "spec", "transform")

    def __init__(self, transform: Transform, form: Form, spec: Spec) -> None:
        self.transform, self.form, self.spec = transform, form, spec


class _Job(NamedTuple):
    """The work for one source."""

    layout: _Layout
    pictures: int
    plan: Plan | None


class _Work(NamedTuple):
    """The work of one call."""

    jobs: tuple[_Job, ...]
    shape: tuple[int, ...]  # Of a tensor that holds just the result.
    form: Form
    spare_slots: int  # That out= has besides.
    is_whole: bool  # Whether every element of the tensor is written.
    params: tuple[Params, ...] | None  # Of each job, unless this call has numbers of its own.
    float_pictures: tuple[int, ...]  # The sources that give floats where 8 bits are usual.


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
    if _VALUE_NAMES.isdisjoint(overrides):
        options, values, traits = _options(transform, **overrides), None, None
    else:
        options, values, traits = _with_values(transform, overrides)
    if out is None:
        held = None
    elif isinstance(out, Tensor):
        held = out._shape, tensor_layout(out), out._dtype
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
        runner = runner_of(device)
        plan_work: Any = _cached_work if roi is None or type(roi) is Roi else _work
        jobs, shape, form, spare_slots, is_whole, params, float_pictures = plan_work(
            options, traits, kinds, held, to_channel, roi, runner.hardware
        )
        for index in float_pictures:
            refuse_float_levels(sources[index])
        if params is None:
            params = tuple([_params(job.layout, values) for job in jobs])
        if not 0 <= batch <= spare_slots:
            raise BadIndexError(
                f"{shape[0]} pictures from slot {batch} on do not fit out's batch of "
                f"{shape[0] + spare_slots}."
            )
        if out is None:
            out = Tensor.empty(shape, form.dtype, layout=form.layout)
        if not shape[0]:
            return out
        if is_list:  # A shader that fails to compile must not leave `out` half written.
            runner.prepare(*(job.plan for job in jobs if job.plan))
        with out._writing_on(device, is_whole) as buffer:
            for each in sources:
                if each.buffer_name == buffer.name:
                    raise BadValueError(
                        "out shares its memory with the source. Write into another tensor."
                    )
            device.gl.MemoryBarrier(barriers.CONVERSION_USES)
            for index, (layout, pictures, plan) in enumerate(jobs):
                if plan:
                    sink = BufferSink(layout.spec.store, buffer, batch)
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
def _options(transform: Transform | None, /, **changes: Any) -> _Options:
    transform = transform or Transform()
    return _Options(transform.replace(**changes) if changes else transform)


def _with_values(transform: Transform | None, overrides: Any) -> tuple[_Options, Any, Any]:
    """Apply the keywords, and keep those that may change on every frame out of the plan's key."""
    changes = {name: overrides.pop(name) for name in _VALUE_NAMES.intersection(overrides)}
    if transform is not None and "channels" in overrides:
        # The values that are given anew need not follow their colours to the new order.
        overrides |= {name: 0.0 if name == "pad" else None for name in with_displaced(changes)}
    options = _options(transform, **overrides)
    values = options.values.changed(changes)
    return options, values, _traits(values, "background" in changes)


def _work(
    options: _Options,
    traits: Traits | None,
    kinds: tuple[tuple[Pixels, bool], ...],
    held: tuple[tuple[int, ...], str, np.dtype] | None,
    to_channel: int | None,
    roi: Any,
    hardware: Hardware,
) -> _Work:
    """`traits` are those of the call's own numbers, if it has any. `held` describes out=."""
    room, offered = _form_of(*held) if held else (None, None)
    jobs = []
    for (pixels, is_list), regions in zip(kinds, _share_out(roi, kinds), strict=True):
        request = Request(pixels, traits or options.traits, offered, to_channel, hardware, is_list)
        jobs.append(
            (_moving_job if type(regions) is np.ndarray else _job)(options, request, regions)
        )
    form, count = jobs[0].layout.form, sum(job.pictures for job in jobs)
    _check_agreement(jobs, kinds, offered)
    spare_slots = 0 if room is None else room - count
    return _Work(
        tuple(jobs),
        form.shape(count),
        form,
        spare_slots,
        spare_slots == 0 and jobs[0].layout.spec.store.channels == form.channels,
        None if traits else tuple(_params(job.layout, options.values) for job in jobs),
        tuple(
            index
            for index, (pixels, _) in enumerate(kinds)
            if options.transform.round_8bit and not traits and pixels.element.dtype.kind == "f"
        ),
    )


_cached_work = functools.lru_cache(256)(_work)


@functools.lru_cache(256)
def _form_of(shape: tuple[int, ...], layout: str, dtype: np.dtype) -> tuple[int, Form]:
    count, height, width, channels = picture_shape(shape, layout)
    if 0 in (width, height, channels):
        raise BadValueError(f"out has shape {tuple(shape)}, so its pictures have no pixels.")
    return count, Form((width, height), channels, layout, dtype)


def _share_out(roi: Any, sources: Sequence[tuple[Pixels, bool]]) -> list[Any]:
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
    jobs: list[_Job], sources: Sequence[tuple[Pixels, bool]], offered: Form | None
) -> None:
    first, index = jobs[0].layout.form, 0
    for job, (pixels, is_list) in zip(jobs, sources, strict=True):
        if job.layout.form != first:
            raise BadValueError(
                f"Source 0 gives {first}, but source {index} gives {job.layout.form}. To make one "
                "batch of them, set size=, channels= or dtype=."
            )
        index += pixels.layers if is_list else 1
    if offered is not None and first != offered:
        hint = " To fill only some of its channels, pass to_channel=; else check its layout=."
        raise BadValueError(
            f"The options give {first}, but out is {offered}. Make them agree."
            + hint * (offered.channels > max(first.channels, 4))
        )


@functools.lru_cache(256)
def _layout(options: _Options, request: Request, size: Size, regions: str) -> _Layout:
    return _Layout(options.transform, *tensor_spec(options.transform, request, size, regions))


@functools.lru_cache(256)
def _params(layout: _Layout, values: Values) -> Params:
    return tensor_params(layout.spec, layout.transform, values)


@functools.lru_cache(256)
def _job(options: _Options, request: Request, roi: Roi | tuple[float, ...] | None) -> _Job:
    if roi is None:
        return _moving_job(options, request, whole_picture(request.pixels.size), "fixed")
    rois = region_array(roi)[0] if isinstance(roi, Roi) else np.array([roi])
    return _moving_job(options, request, rois, "one")


def _moving_job(options: _Options, request: Request, rois: np.ndarray, kind: str = "list") -> _Job:
    transform, offered_size = options.transform, request.offered and request.offered.size
    has_size = transform.size or offered_size or transform.resize or transform.multiple_of
    if transform.fit != "stretch" and not has_size:
        raise BadValueError(f"fit={transform.fit!r} needs a size to fit into; pass size= or out=.")
    size, affines, filled = place(transform, rois, offered_size, transform.flip)
    layout = _layout(options, request, size, kind)
    count = len(rois) if kind == "list" else request.pixels.layers
    if count == 0:
        return _Job(layout, 0, None)
    regions = tensor_regions(layout.spec, transform, rois, affines, filled)
    return _Job(layout, count, make_plan(layout.spec, regions, count))
