"""Pictures to tensors."""

import functools
import itertools
from typing import Any, NamedTuple

import numpy as np

from texbridge import checks
from texbridge.convert import options, pipeline
from texbridge.convert.elements import Element
from texbridge.convert.geometry import Roi, Size, place
from texbridge.convert.reading import Reading
from texbridge.convert.sampling import Region, Resize, Sampling
from texbridge.convert.sinks import Output, TensorSink
from texbridge.convert.sources import (
    Pixels,
    Source,
    check_sides,
    device_for,
    open_source,
)
from texbridge.convert.transform import Transform
from texbridge.errors import BadIndexError, BadTypeError, BadValueError, named_in_errors
from texbridge.gl.device import Device
from texbridge.tensor import dtypes
from texbridge.tensor.layout import picture_shape
from texbridge.tensor.tensor import Tensor

_PLAIN = Transform()

Regions = Roi | tuple[Roi, ...] | None


class _Form(NamedTuple):
    """What the pictures of one tensor have in common."""

    size: Size
    channels: int
    layout: str
    dtype: np.dtype

    def __str__(self) -> str:
        (width, height), channels, layout, dtype = self
        return f"{width}×{height} with {channels} channels, {layout} {dtype}"

    def shape(self, count: int) -> tuple[int, ...]:
        (width, height), channels, layout, _ = self
        return (
            (count, height, width, channels)
            if layout == "NHWC"
            else (count, channels, height, width)
        )


class _Job(NamedTuple):
    """The plan for one source."""

    form: _Form
    pictures: int
    output: Output
    plan: pipeline.Plan | None


@named_in_errors
def to_tensor(
    source: Any,
    transform: Transform | None = None,
    *,
    out: Tensor | None = None,
    batch: int = 0,
    roi: Roi | list[Roi] | tuple[Roi, ...] | None = None,
    **overrides: Any,
) -> Tensor:
    """Turn pictures into a tensor, on the GPU.

        x = tb.to_tensor(texture, size=(224, 224), layout="NCHW")

    `source` is a moderngl Texture, TextureArray or Framebuffer, a Pillow image, an array, a tensor,
    a path, a `tb.Yuv` frame, or a list of these. Keywords override the options of `transform`.
    `out` receives the result from slot `batch` on, and supplies what no option gives. `roi` is one
    region, or a list that gives a batch. It does not wait for the GPU.
    """
    if not isinstance(transform, Transform | None):
        raise BadTypeError(f"transform is {transform!r}; expected a tb.Transform or a preset.")
    if not isinstance(out, Tensor | None):
        raise BadTypeError(f"out is a {type(out).__name__}; expected a tb.Tensor.")
    transform = transform or _PLAIN
    if overrides:
        transform = options.cached(Transform.replace, transform, **overrides)
    things = source if isinstance(source, list | tuple) else (source,)
    if not things:
        raise BadValueError("The list of sources is empty; expected at least one picture.")
    device = device_for(*things, out)
    with device.guard:
        sources = [open_source(device, thing, depth=bool(transform.depth)) for thing in things]
        room, offered = (0, None) if out is None else _form_of(out.shape, out.layout, out.dtype)
        jobs = [
            _plan(each.pixels, transform, offered, regions, device.tuning.software)
            for each, regions in zip(sources, _share_out(roi, sources), strict=True)
        ]
        form, count = jobs[0].form, sum(job.pictures for job in jobs)
        _check_agreement(jobs, offered)
        if out is None:
            if checks.whole("batch", batch) != 0:
                raise BadValueError(f"batch={batch} names a slot of out=, which was not given.")
            out, room = Tensor.empty(form.shape(count), form.dtype, layout=form.layout), count
        elif not 0 <= checks.whole("batch", batch) <= room - count:
            raise BadIndexError(
                f"{count} pictures from slot {batch} on do not fit out's batch of {room}."
            )
        if count:
            _fill(device, out, batch, count == room, sources, jobs)
    return out


def _fill(
    device: Device, out: Tensor, slot: int, whole: bool, sources: list[Source], jobs: list[_Job]
) -> None:
    with out._writing_on(device, whole) as buffer:
        if any(source.buffer == buffer.name for source in sources):
            raise BadValueError("out shares its memory with the source. Write into another tensor.")
        for source, job in zip(sources, jobs, strict=True):
            if job.plan:
                sink = TensorSink(buffer, job.output, slot)
                pipeline.run(device, job.plan, source, sink, job.pictures, {})
                slot += job.pictures


@functools.lru_cache(256)
def _form_of(shape: tuple[int, ...], layout: str, dtype: np.dtype) -> tuple[int, _Form]:
    count, height, width, channels = picture_shape(shape, layout)
    if not 1 <= channels <= 4 or 0 in (width, height):
        raise BadValueError(
            f"out is {width}×{height} with {channels} channels (shape {tuple(shape)} as {layout}); "
            "expected 1 to 4 channels and at least one pixel. Is its layout= right?"
        )
    return count, _Form((width, height), channels, layout, dtype)


def _share_out(roi: Any, sources: list[Source]) -> list[Regions]:
    """Give each source its regions: all of them if there is one picture, else one for each."""
    if isinstance(roi, Roi | None):
        return [roi] * len(sources)
    if not isinstance(roi, list | tuple) or not all(isinstance(each, Roi) for each in roi):
        raise BadTypeError(
            f"roi is {roi!r}; expected tb.Roi(x, y, width, height) or a list of them."
        )
    ends = np.cumsum([0] + [source.pixels.layers for source in sources]).tolist()
    if ends[-1] == 1 == len(sources):
        return [tuple(roi)]
    if ends[-1] != len(roi):
        raise BadValueError(
            f"There are {len(roi)} regions for {ends[-1]} pictures. Give one picture, one region "
            "for all, or a region for each."
        )
    return [tuple(roi[start:end]) for start, end in itertools.pairwise(ends)]


def _check_agreement(jobs: list[_Job], offered: _Form | None) -> None:
    first = jobs[0].form
    for index, job in enumerate(jobs):
        if job.form != first:
            raise BadValueError(
                f"Source 0 gives {first}, but source {index} gives {job.form}. To make one batch "
                "of them, set size=, channels= or dtype=."
            )
    if offered is not None and first != offered:
        raise BadValueError(f"The options give {first}, but out is {offered}. Make them agree.")


def _picks(have: int, wanted: int | str) -> list[int]:
    """Return where each output channel comes from."""
    rgba = [0, 0, 0, pipeline.ONE] if have == 1 else [*range(have), pipeline.ZERO, pipeline.ONE]
    rgba[3] = 3 if have == 4 else pipeline.ONE
    if isinstance(wanted, str):
        return [rgba["rgba".index(letter)] for letter in wanted]
    return [pipeline.GREY] if wanted == 1 < have else rgba[:wanted]


def _check_source(pixels: Pixels, transform: Transform) -> None:
    if pixels.channels > 4:
        raise BadValueError(
            f"The picture has {pixels.channels} channels; expected 1 to 4. An array is read as "
            "(height, width, channels); wrap a channel-first one in tb.Tensor(x, layout='NCHW')."
        )
    if transform.depth and (pixels.channels > 1 or pixels.element.dtype.kind != "f"):
        raise BadValueError(
            f"depth= needs a depth texture or one float channel, but the source has "
            f"{pixels.channels} of {pixels.element.dtype}."
        )
    if transform.transfer and (pixels.element.is_integer or transform.depth):
        raise BadValueError("transfer= applies to colours, not to integers or depth.")


def _output_element(pixels: Pixels, transform: Transform, offered: _Form | None) -> Element:
    integers = pixels.element.is_integer
    if transform.dtype or offered:
        dtype = dtypes.resolve(transform.dtype or (offered and offered.dtype))
    elif integers and not (transform.scale or transform.bias or transform.mean or transform.std):
        dtype = pixels.element.dtype
    else:
        dtype = np.dtype(np.float32)
    element = Element.of_tensor(dtype)
    return Element(dtype) if integers and dtype.kind != "b" else element


@functools.lru_cache(256)
def _plan(
    pixels: Pixels, transform: Transform, offered: _Form | None, roi: Regions, software: bool
) -> _Job:
    _check_source(pixels, transform)
    default_size = offered.size if offered else None
    sized = transform.fixed_size(default_size)
    if transform.fit != "stretch" and not sized and transform.resize is None:
        raise BadValueError(f"fit={transform.fit!r} needs a size to fit into; pass size= or out=.")
    rois = roi if isinstance(roi, tuple) else (roi,)
    mappings = [place(transform, pixels.size, each, default_size) for each in rois]
    sizes: set[Size | None] = {mapping.size for mapping in mappings} or {sized or default_size}
    if len(sizes) > 1 or (size := sizes.pop()) is None:
        raise BadValueError("These regions do not have one size between them; pass size=.")
    check_sides("The tensor", size)

    choices = _picks(pixels.channels, transform.channels or (offered or pixels).channels)
    if transform.grey_weights != _PLAIN.grey_weights and (transform.channels or len(choices)) != 1:
        raise BadValueError("grey_weights= applies only with channels=1.")
    element = _output_element(pixels, transform, offered)
    layout = transform.layout or (offered.layout if offered else "NHWC")
    form = _Form(size, len(choices), layout, element.dtype)
    output = Output(size, len(choices), element, layout == "NCHW" and len(choices) > 1, size[0])
    values = options.scale_and_bias(transform, len(choices), undo=False) | {
        "pad": options.per_channel("pad", transform.pad, 0.0, len(choices)),
        "greyWeights": transform.grey_weights,
        "firstLayer": 0,
        "layerStep": int(pixels.layers > 1),
    }
    count = len(roi) if isinstance(roi, tuple) else pixels.layers
    if count == 0:
        return _Job(form, 0, output, None)

    decode = transform.transfer == "srgb_to_linear"
    resize = Resize(
        "nearest" if pixels.element.is_integer else transform.filter,
        transform.antialias,
        round_8bit=transform.round_8bit and pixels.element.one == 255 and not decode,
        moving=roi is not None,
        listed=isinstance(roi, tuple),
    )
    regions = [Region(each.affine, (0, 0, *pixels.size), each.content) for each in mappings]
    sampling = Sampling(pixels.size, size, regions, resize)
    reading = Reading(pixels, transform.origin, range(pixels.channels), transform.depth, decode)
    defines: dict[str, Any] = output.defines() | {
        "TO_TENSOR": True,
        "DOUBLE": pixels.element.outgrows_float or element.outgrows_float,
        "PICKS": pipeline.picks(choices),
        "ENCODE_SRGB": transform.transfer == "linear_to_srgb",
    }
    return _Job(form, count, output, pipeline.plan(reading, sampling, defines, values, software))
