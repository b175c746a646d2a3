"""What a Transform means for one kind of source: the tensor's form, the Spec and the Params."""

from typing import NamedTuple

import numpy as np

from texbridge.convert.transform import REC_601, Depth, Transform
from texbridge.convert.values import NEEDS_TRANSPARENCY, Values
from texbridge.engine.elements import Element
from texbridge.engine.params import Params
from texbridge.engine.regions import FAR, PICTURE, SHOWN, new_regions
from texbridge.engine.sources.base import check_sides
from texbridge.engine.spec import (
    GREY,
    ONE,
    ZERO,
    Fetch,
    Hardware,
    Pixels,
    Sample,
    Shade,
    Spec,
    Store,
    check_channel_count,
)
from texbridge.errors import BadIndexError, BadValueError
from texbridge.geometry.mapping import Size
from texbridge.geometry.placement import rotations
from texbridge.tensor import dtypes


class Form(NamedTuple):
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
        if layout == "NHWC":
            return count, height, width, channels
        return count, channels, height, width


class Traits(NamedTuple):
    """The facts about scale, bias, pad and background that shape a plan, without their numbers."""

    is_scaled: bool
    pad_mode: str
    has_background: bool
    insists_on_background: bool  # It was passed to this call, and did not come with a Transform.
    has_large_pad: bool = False  # The pad is so large that float32 could round it.


class Request(NamedTuple):
    """Everything besides the Transform that decides a Spec."""

    pixels: Pixels
    traits: Traits
    offered: Form | None  # The form of out=, which supplies what no option gives.
    to_channel: int | None
    hardware: Hardware
    is_texture_list: bool


def tensor_spec(
    transform: Transform, request: Request, size: Size, regions: str
) -> tuple[Form, Spec]:
    pixels, traits, offered, to_channel, hardware, is_texture_list = request
    _check_source(pixels, transform, traits)
    check_sides("The tensor", size)
    swizzle, count = _channels(transform, request)
    element = _output_element(transform, request)
    layout = transform.layout or (offered.layout if offered else "NHWC")
    form = Form(
        size,
        count if offered is None or to_channel is None else offered.channels,
        layout,
        element.dtype,
    )
    if to_channel is not None and not 0 <= to_channel <= form.channels - count:
        raise BadIndexError(
            f"{count} channels from to_channel={to_channel} on do not fit out's {form.channels}."
        )

    alpha, flatten = _alpha(transform, request, swizzle)
    decode, source = transform.transfer == "srgb_to_linear", pixels.element
    repeats = regions != "fixed" and traits.pad_mode != "constant"
    is_rotated = regions == "fixed" and transform.rotates(*pixels.size)
    border = traits.pad_mode if repeats or transform.margin else "edge" if is_rotated else None
    if border == "constant" and (transform.transfer or transform.argmax or alpha != "data"):
        raise BadValueError(
            f"margin={transform.margin!r} mixes a colour into the picture's edge, which cannot go "
            "with transfer=, argmax= or an alpha channel that is kept. Use fit='letterbox'."
        )
    fetch = Fetch(
        pixels,
        range(pixels.channels),
        flipped=pixels.from_gl and transform.origin == "bottom",
        textures=hardware.textures if is_texture_list else 1,
        shares_picture=pixels.layers == 1 and not is_texture_list,
        depth=_depth(transform.depth) if transform.depth else None,
        decode_srgb=decode,
        alpha=alpha,
        flatten=flatten,
        border=border,
        quarter_turn=is_rotated,
    )
    sample = Sample(
        "nearest" if source.is_integer else transform.filter,
        transform.antialias,
        regions,
        round_8bit=transform.round_8bit and source.one == 255 and not decode,
        isolate=transform.isolate and regions != "fixed",
        pad_mode=traits.pad_mode,
        argmax=transform.argmax,
    )
    sample = _with_model_filter(sample, transform, pixels.size[::-1] if is_rotated else pixels.size)
    # Labels, and the levels of 8 and 16 bits, are small enough for float32.
    stays_small = (
        not traits.has_large_pad
        and element.dtype != np.float64
        and (
            transform.argmax
            or (element.is_integer and source.dtype.kind in "iub" and not traits.is_scaled)
        )
    )
    shade = Shade(
        True,
        swizzle,
        double=source.outgrows_float or (element.outgrows_float and not stays_small),
        is_scaled=traits.is_scaled,
        grey_weights=transform.grey_weights,
        transfer=None if decode else transform.transfer,
    )
    is_planar = layout == "NCHW" and form.channels > 1
    store = Store(
        "buffer", size, count, element, size[0], form.channels, to_channel or 0, is_planar
    )
    # Each picture then takes its own dispatch, which a list of regions must not.
    if regions != "list" and size[0] * size[1] >= hardware.tuning.least_padded_pixels:
        store = store.with_padded_rows()
    return form, Spec(fetch, sample, shade, store, hardware)


def _with_model_filter(sample: Sample, transform: Transform, picture: Size) -> Sample:
    """Add what the options of particular models ask of the filter. They need the whole picture."""
    is_whole = sample.regions == "fixed"
    for name, needs_whole in (
        ("margin", transform.margin),
        ("filter", sample.filter == "gaussian"),
        ("resize_rule", transform.resize_rule == "donut"),
    ):
        if needs_whole and not is_whole:
            raise BadValueError(
                f"{name}={getattr(transform, name)!r} is for a whole picture, so roi= cannot "
                "apply. Cut the region out first, with to_tensor(source, roi=..., dtype='uint8')."
            )
    if sample.filter == "nearest_float32":
        as_pytorch = is_whole and not transform.align_corners
        return sample._replace(filter="nearest", float32_nearest=as_pytorch)
    if sample.filter == "bicubic_two_pass":
        return sample._replace(filter="bicubic", two_pass=True)
    intermediate = transform.intermediate_size(*transform.canvas(*picture)[2:])
    if intermediate and sample.filter == "bilinear" and sample.antialias:
        return sample._replace(filter="bilinear_twice", intermediate_size=intermediate)
    return sample


def _check_source(pixels: Pixels, transform: Transform, traits: Traits) -> None:
    check_channel_count(pixels.channels)
    if pixels.channels > 4 or transform.argmax:
        what = "an argmax" if transform.argmax else f"{pixels.channels} channels{pixels.read_as}"
        for name in ("channels", "transfer", "depth"):
            if getattr(transform, name) is not None:
                raise BadValueError(
                    f"{name}={getattr(transform, name)!r} is for a picture of up to 4 channels, so "
                    f"it cannot apply to {what}. Leave it out, or slice the channels first."
                )
    if transform.argmax and (traits.is_scaled or pixels.channels < 2):
        raise BadValueError(
            f"argmax= picks one of several channels, so it needs at least 2 (there are "
            f"{pixels.channels}), and scale=, bias=, mean= and std= cannot apply."
        )
    if transform.depth and (pixels.channels > 1 or pixels.element.dtype.kind != "f"):
        raise BadValueError(
            f"depth= needs a depth texture or one float channel, but the source has "
            f"{pixels.channels} of {pixels.element.dtype}."
        )
    if transform.transfer and (pixels.element.is_integer or transform.depth):
        raise BadValueError("transfer= applies to colours, not to integers or depth.")


def _channels(transform: Transform, request: Request) -> tuple[tuple[int, ...], int]:
    """Return where each output channel of a group comes from, and how many there are in all."""
    have, offered = request.pixels.channels, request.offered
    wanted = transform.channels or have
    if transform.argmax:
        swizzle, count = [0], 1
    elif have > 4:
        swizzle, count = [0, 1, 2, 3], have
    else:
        if offered and request.to_channel is None and offered.channels <= 4:
            wanted = transform.channels or offered.channels
        rgba = [0, 0, 0, ONE] if have == 1 else [*range(have), ZERO, ZERO]
        rgba[3] = 3 if have == 4 else ONE
        if isinstance(wanted, str):
            swizzle = [rgba["rgba".index(letter)] for letter in wanted]
        else:
            swizzle = [GREY] if wanted == 1 < have else rgba[:wanted]
        count = len(swizzle)
    if transform.grey_weights != REC_601 and (wanted != 1 or transform.argmax):
        raise BadValueError("grey_weights= applies only with channels=1.")
    return tuple(swizzle), count


def _output_element(transform: Transform, request: Request) -> Element:
    source, offered = request.pixels.element, request.offered
    if transform.dtype or offered:
        dtype = dtypes.resolve(transform.dtype or (offered and offered.dtype))
    elif transform.argmax:
        dtype = np.dtype(np.int32)
    else:
        keeps_type = source.is_integer and not request.traits.is_scaled
        dtype = source.dtype if keeps_type else np.dtype(np.float32)
    element = Element.of_tensor(dtype)
    if transform.argmax:
        last = request.pixels.channels - 1
        if np.arange(last - 1, last + 1).astype(dtype).astype(int).tolist() != [last - 1, last]:
            raise BadValueError(f"The labels reach {last}, which {dtype} cannot hold. Use int32.")
    holds_whole_numbers = source.is_integer or transform.argmax
    return Element(dtype) if holds_whole_numbers and dtype.kind != "b" else element


def _alpha(
    transform: Transform, request: Request, swizzle: tuple[int, ...]
) -> tuple[str, str | None]:
    """Return what the filter must know of the fourth channel, and by what alpha to flatten."""
    pixels, traits = request.pixels, request.traits
    kind = transform.alpha or pixels.alpha
    if pixels.channels != 4:
        return "data", None
    if pixels.element.is_integer or transform.argmax:
        if transform.alpha not in (None, "data") or traits.insists_on_background:
            raise BadValueError(
                "alpha= and background= apply to colours, not to integers or logits."
            )
        return "data", None
    if traits.has_background:
        kind = kind or (None if pixels.from_gl else "straight")
        if kind in ("straight", "premultiplied"):
            return "data", kind
        if traits.insists_on_background:
            raise BadValueError(NEEDS_TRANSPARENCY)
    is_dropped = kind == "straight" and 3 not in swizzle
    return "data" if kind is None or is_dropped else kind, None


def _depth(depth: Depth) -> tuple[str, tuple[float, float]]:
    near, far = (depth.far, depth.near) if depth.reversed_z else (depth.near, depth.far)
    # In perspective, stored depth is linear in the reciprocal of the distance.
    ends = (1 / near, 1 / far) if depth.projection == "perspective" else (near, far)
    return depth.projection, ends


def tensor_regions(
    spec: Spec, transform: Transform, rois: np.ndarray, affines: np.ndarray, filled: np.ndarray
) -> np.ndarray:
    """Return the planner's regions, for what `placement.place` gave."""
    size = spec.fetch.pixels.size
    if spec.fetch.quarter_turn:
        # The source's (x, y) is (height - y, x) in the rotated picture.
        affines = affines[:, [1, 0, 3, 2, 5, 4]] * ((-1, 1) * 3) + (size[1], 0, 0, 0, 0, 0)
        size = size[::-1]
    if spec.sample.regions == "fixed":
        x, y, width, height = transform.canvas(*size)
        readable = x, y, x + width, y + height
    else:
        readable = (-FAR, -FAR, FAR, FAR) if spec.fetch.border else (0, 0, *size)
    regions = new_regions(affines, readable, filled, spec.store.size)
    if spec.sample.isolate:
        cos, sin = np.abs(rotations(rois)).reshape(2, -1, 1)
        half = (cos * rois[:, 2:4] + sin * rois[:, 3:1:-1]) / 2
        centre = rois[:, :2] + rois[:, 2:4] / 2
        boxes = np.hstack([centre - half, centre + half]).round(6)
        boxes = boxes.clip(readable[:2] * 2, readable[2:] * 2)
        is_inside = (boxes[:, 2:].astype(np.float32) > boxes[:, :2].astype(np.float32)).all(1)
        regions[is_inside, PICTURE] = boxes[is_inside]
        regions[~is_inside, SHOWN] = 0
    return regions


def tensor_params(spec: Spec, transform: Transform, values: Values) -> Params:
    source, target = spec.fetch.pixels.element, spec.store.element
    # An integer type holds no fractions of 1, so it gets an 8- or 16-bit picture's own numbers.
    in_levels = source.one > 1 and target.is_integer and not (values.is_scaled or transform.argmax)
    if in_levels and not isinstance(values.pad, str):  # The pad then counts in the same numbers.
        values = values._replace(pad=tuple(each / source.one for each in values.pad))
    else:
        _check_units(spec, transform, values)
    limits = np.iinfo(target.dtype) if in_levels else None
    if limits and (limits.max < source.one or (limits.min == 0 and source.dtype.kind == "i")):
        raise BadValueError(
            f"The picture is {source.dtype}, whose numbers {target.dtype} cannot hold. Use a wider "
            "dtype, or say how to scale them from 0..1, such as scale=255, bias=-128."
        )
    return values.to_params(spec.store.channels, undo=False, factor=source.one if in_levels else 1)


def _undoes_levels(scale: float) -> bool:
    return 0 < scale < 0.01 and any(abs(scale * top - 1) < 1e-3 for top in (255, 127.5, 65535))


def _check_units(spec: Spec, transform: Transform, values: Values) -> None:
    """Refuse numbers that were plainly written for another range than the source's."""
    source = spec.fetch.pixels.element
    is_for_fractions = values.mean is not None and max(map(abs, values.std or (1,))) < 1
    if source.is_integer and (transform.round_8bit or is_for_fractions):
        raise BadValueError(
            f"The source holds {source.dtype} integers, which are read as they are, but this "
            "transform expects colours from 0 to 1. If it is a picture, convert it to uint8 first."
        )
    if source.one <= 1 or transform.argmax:
        return
    pad = () if isinstance(values.pad, str) else values.pad
    in_levels = {
        "pad": any(1 < each < np.inf for each in pad),
        "mean": min(values.mean or (0,)) > 2,
        "bias": values.scale is None and min(map(abs, values.bias or (0,))) > 16,
        "std": min(values.std or (0,)) > 32,
        "scale": all(_undoes_levels(each) for each in values.scale or (1,)),
    }
    for name, is_wrong in in_levels.items():
        if is_wrong:
            given, change = getattr(values, name), "Multiply" if name == "scale" else "Divide"
            raise BadValueError(
                f"{name}={given[0] if len(given) == 1 else given} is meant for values up to "
                f"{source.one}, but this {source.dtype} picture reads as 0..1. {change} it by "
                f"{source.one}."
            )
