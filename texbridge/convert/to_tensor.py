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
from texbridge.convert.plan.planner import plan
from texbridge.convert.plan.spec import Spec
from texbridge.convert.run import runner_of
from texbridge.convert.sinks.buffer import BufferSink
from texbridge.convert.sources.base import Source
from texbridge.convert.sources.gl import gather_textures
from texbridge.convert.sources.opening import device_for, open_source, tensor_layout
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
from texbridge.gl.device import Device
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
    options, values, traits = _resolve(transform, overrides)
    room, offered = (0, None) if out is None else _room_in(out)
    if type(batch) is not int or to_channel is not None or attachment is not None:
        batch = checks.whole("batch", batch)
        to_channel = None if to_channel is None else checks.whole("to_channel", to_channel)
        attachment = None if attachment is None else checks.whole("attachment", attachment)
    if out is None and (batch or to_channel is not None):
        name = (
            f"batch={batch} names a slot" if batch else f"to_channel={to_channel} names a channel"
        )
        raise BadValueError(f"{name} of out=, which was not given.")
    things = source if isinstance(source, (list, tuple)) else (source,)
    if not things:
        raise BadValueError("The list of sources is empty; expected at least one picture.")

    device = device_for(out, *things)
    with device.guard:
        depth, alpha = options.transform.depth is not None, options.transform.alpha
        sources = [
            open_source(device, thing, depth=depth, attachment=attachment, alpha=alpha)
            for thing in things
        ]
        if len(sources) > 1:
            sources = gather_textures(sources)
        hardware = runner_of(device).hardware
        jobs, count = [], 0
        for each, regions in zip(sources, _share_out(roi, sources), strict=True):
            request = Request(each.pixels, traits, offered, to_channel, hardware, each.is_list)
            job = (_moving_job if type(regions) is np.ndarray else _job)(options, request, regions)
            jobs.append(job)
            count += job.pictures
        form = jobs[0].layout.form
        if len(jobs) > 1 or (offered and form != offered):
            _check_agreement(jobs, sources, offered)
        params = [_params(job.layout, values) for job in jobs]
        if out is None:
            out, room = Tensor.empty(form.shape(count), form.dtype, layout=form.layout), count
        elif not 0 <= batch <= room - count:
            raise BadIndexError(
                f"{count} pictures from slot {batch} on do not fit out's batch of {room}."
            )
        if count:
            is_whole = count == room and jobs[0].layout.spec.store.channels == form.channels
            _fill(device, out, batch, is_whole, sources, jobs, params)
    return out


def _fill(
    device: Device,
    out: Tensor,
    slot: int,
    is_whole: bool,
    sources: list[Source],
    jobs: list[_Job],
    params: list[Params],
) -> None:
    runner = runner_of(device)
    for job in jobs[1:]:
        if job.plan:
            runner.prepare(job.plan)
    with out._writing_on(device, is_whole) as buffer:
        for source in sources:
            if source.buffer_name == buffer.name:
                raise BadValueError(
                    "out shares its memory with the source. Write into another tensor."
                )
        device.barrier(barriers.CONVERSION_USES)
        for source, job, each in zip(sources, jobs, params, strict=True):
            if job.plan:
                runner.run(job.plan, source, BufferSink(job.layout.spec.store, buffer, slot), each)
                slot += job.pictures
        device.barrier(barriers.BUFFER_USES)


def _traits(values: Values, insists_on_background: bool) -> Traits:
    pad_mode = values.pad if isinstance(values.pad, str) else "constant"
    has_background = values.background is not None
    return Traits(
        values.is_scaled, pad_mode, has_background, has_background and insists_on_background
    )


@remembered
def _options(transform: Transform | None, /, **changes: Any) -> _Options:
    transform = transform or Transform()
    return _Options(transform.replace(**changes) if changes else transform)


@remembered
def _values(options: _Options, /, **changes: Any) -> tuple[Values, Traits]:
    values = Values.checked(**options.values._asdict() | with_displaced(changes))
    return values, _traits(values, "background" in changes)


def _resolve(transform: Transform | None, overrides: Any) -> tuple[_Options, Values, Traits]:
    """Apply the keywords. Those that may change on every frame are kept out of the plan's key."""
    if _VALUE_NAMES.isdisjoint(overrides):
        options = _options(transform, **overrides)
        return options, options.values, options.traits
    changes = {name: overrides.pop(name) for name in _VALUE_NAMES.intersection(overrides)}
    if transform is not None and "channels" in overrides:
        # The values that are given anew need not follow their colours to the new order.
        overrides |= {name: 0.0 if name == "pad" else None for name in with_displaced(changes)}
    options = _options(transform, **overrides)
    return options, *_values(options, **changes)


def _room_in(out: Any) -> tuple[int, Form]:
    if not isinstance(out, Tensor):
        raise BadTypeError(f"out is a {type(out).__name__}; expected a tb.Tensor.")
    return _form_of(out.shape, tensor_layout(out), out.dtype)


@functools.lru_cache(256)
def _form_of(shape: tuple[int, ...], layout: str, dtype: np.dtype) -> tuple[int, Form]:
    count, height, width, channels = picture_shape(shape, layout)
    if 0 in (width, height, channels):
        raise BadValueError(f"out has shape {tuple(shape)}, so its pictures have no pixels.")
    return count, Form((width, height), channels, layout, dtype)


def _share_out(roi: Any, sources: list[Source]) -> list[Any]:
    """Give each source its regions: all of them if there is one picture, else one for each."""
    if roi is None or isinstance(roi, Roi):
        return [roi] * len(sources)
    rois, is_list = region_array(roi)
    if not is_list:
        return [tuple(rois[0].tolist())] * len(sources)
    ends = [0, *itertools.accumulate(source.pixels.layers for source in sources)]
    if ends[-1] == 1 == len(sources):
        return [rois]
    if ends[-1] != len(rois):
        raise BadValueError(
            f"There are {len(rois)} regions for {ends[-1]} pictures. Give one picture, one region "
            "for all, or a region for each."
        )
    return [rois[start:end] for start, end in itertools.pairwise(ends)]


def _check_agreement(jobs: list[_Job], sources: list[Source], offered: Form | None) -> None:
    first, index = jobs[0].layout.form, 0
    for job, source in zip(jobs, sources, strict=True):
        if job.layout.form != first:
            raise BadValueError(
                f"Source 0 gives {first}, but source {index} gives {job.layout.form}. To make one "
                "batch of them, set size=, channels= or dtype=."
            )
        index += source.pixels.layers if source.is_list else 1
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
    return _Job(layout, count, plan(layout.spec, regions, count))
