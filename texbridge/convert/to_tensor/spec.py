"""What a Transform means for one kind of source and target: a Spec."""

from typing import NamedTuple

import numpy as np

from texbridge.convert import remap
from texbridge.convert.options import FILTERS
from texbridge.convert.to_tensor.options import REC_601, Depth, Transform
from texbridge.convert.to_tensor.regions import Placing
from texbridge.convert.values import NEEDS_TRANSPARENCY, Traits
from texbridge.engine.elements import Element
from texbridge.engine.params import with_precision
from texbridge.engine.pixels import Pixels
from texbridge.engine.software.padded_rows import with_padded_rows
from texbridge.engine.sources.base import check_sides
from texbridge.engine.spec import (
    GREY,
    ONE,
    ZERO,
    Fetch,
    Hardware,
    Look,
    Sample,
    Shade,
    Spec,
    check_channel_count,
)
from texbridge.engine.store import Order, Store
from texbridge.errors import BadIndexError, BadValueError
from texbridge.geometry.arithmetic import Size
from texbridge.tensor import dtypes
from texbridge.tensor.layout import picture_shape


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


class Target(NamedTuple):
    """What `out=` is. It supplies what no option gives."""

    shape: tuple[int, ...]
    layout: str
    dtype: np.dtype
    to_channel: int | None
    order: Order | None = None  # How a picture is stored, if not as `layout` says.

    def form(self) -> Form:
        _, height, width, channels = picture_shape(self.shape, self.layout)
        if 0 in (width, height, channels):
            raise BadValueError(
                f"out has shape {tuple(self.shape)}, so its pictures have no pixels."
            )
        return Form((width, height), channels, self.layout, self.dtype)


class Request(NamedTuple):
    """Everything that decides a Spec."""

    transform: Transform
    traits: Traits
    pixels: Pixels
    look: Look
    placing: Placing
    offered: Form | None
    to_channel: int | None
    hardware: Hardware

    @property
    def recolours(self) -> bool:
        """Whether colours go through a curve or a table, before the resize or after it."""
        return bool(self.look.kind or self.transform.transfer)


def spec_for(request: Request, size: Size) -> tuple[Form, Spec]:
    transform, traits, pixels, look, placing, offered, to_channel, hardware = request
    check_sides("The tensor", size)
    if look.kind and pixels.channels == 1:  # A LUT colours grey.
        pixels = pixels._replace(picked=(pixels.bands[0],) * 3)
        request = request._replace(pixels=pixels)
    swizzle, count = _channels(transform, request)
    element = _output_element(transform, request)
    layout = transform.layout or (offered.layout if offered else "NHWC")
    channels = count if offered is None or to_channel is None else offered.channels
    form = Form(size, channels, layout, element.dtype)
    if to_channel is not None and not 0 <= to_channel <= form.channels - count:
        raise BadIndexError(
            f"{count} channels from to_channel={to_channel} on do not fit out's {form.channels}."
        )

    # One channel of 8 or 16 bits, on its way to an integer type as it is, holds labels.
    levels = own_levels(request, element)
    is_labels = pixels.is_labels or bool(
        levels and pixels.levels and count == 1 and swizzle[0] < GREY
    )
    if is_labels and (traits.blurs or transform.blend_pad):
        raise BadValueError(
            "blur= and blend_pad= would blend labels or IDs. If these are amounts, pass "
            "tb.Source(x, white=1)."
        )
    alpha, flatten = _alpha(transform, request, swizzle)
    decode, is_fixed = transform.transfer == "srgb_to_linear", placing.regions == "fixed"
    is_turned = is_fixed and transform.turns(*pixels.size)
    fetch = Fetch(
        pixels,
        range(pixels.channels),
        flipped=pixels.is_flipped(transform.origin),
        textures=hardware.textures if pixels.is_list else 1,
        shares_picture=pixels.items == 1,
        depth=_depth(transform.depth) if transform.depth else None,
        decode_srgb=decode,
        alpha=alpha,
        flatten=flatten,
        border=_border(request, alpha, is_turned),
        quarter_turn=is_turned,
    )
    is_8bit = pixels.element.one == 255 and pixels.white in (None, 255)
    sample = Sample(
        "nearest"
        if is_labels or (placing.only_shifts and transform.filter in FILTERS)
        else transform.filter,
        transform.antialias,
        placing.regions,
        round_8bit=transform.round_8bit and is_8bit and not decode,
        isolate=transform.isolate and not is_fixed,
        pad_mode=traits.pad_mode,
        argmax=transform.argmax,
        projective=placing.is_projective,
        remap_bytes=placing.remap_bytes,
        blurs=traits.blurs,
    )
    sample = _with_model_filter(sample, transform, pixels.size[::-1] if is_turned else pixels.size)
    shade = Shade(
        to_tensor=True,
        swizzle=swizzle,
        is_scaled=traits.is_scaled or bool(levels and traits.has_large_pad),
        grey_weights=transform.grey_weights,
        look=look,
        transfer=None if decode else transform.transfer,
    )
    is_planar = layout == "NCHW" and form.channels > 1
    store = Store(
        "buffer", size, count, element, size[0], form.channels, to_channel or 0, is_planar
    )
    if (
        placing.regions != "list"
    ):  # Each picture takes its own dispatch then, which a list must not.
        store = with_padded_rows(store, hardware.tuning)
    spec = Spec(fetch, sample, shade, store, hardware)
    return form, with_precision(spec, traits.table, traits.has_large_pad)


def _border(request: Request, alpha: str, is_turned: bool) -> str | None:
    """Return what a filter's taps find outside the source."""
    transform, mode = request.transform, request.traits.pad_mode
    is_moving = request.placing.regions != "fixed"
    if transform.blend_pad and not (is_moving and mode == "constant"):
        raise BadValueError(
            "blend_pad= blends a constant pad across the edge of the source, so it needs a number "
            "as pad=, and roi=, mapping= or remap=."
        )
    if not (transform.margin or transform.blend_pad or (is_moving and mode != "constant")):
        return "edge" if is_turned else None
    if mode == "constant" and (request.recolours or transform.argmax or alpha != "data"):
        raise BadValueError(
            f"{'margin' if transform.margin else 'blend_pad'}= mixes a colour into the picture's "
            "edge, which cannot go with transfer=, lut=, argmax= or transparency that is kept. "
            "Leave it out, or use fit='letterbox'."
        )
    return mode


def _with_model_filter(sample: Sample, transform: Transform, picture: Size) -> Sample:
    """Add what the options of particular models ask of the filter. They need the whole picture."""
    is_whole = sample.regions == "fixed"
    for name, needs_whole in (
        ("margin", transform.margin),
        ("filter", sample.filter == "gaussian"),
        ("resize_rule", transform.resizes_twice),
    ):
        if needs_whole and not is_whole:
            raise BadValueError(
                f"{name}={getattr(transform, name)!r} is for a whole picture, so a region cannot "
                "apply. Cut the region out first, with to_tensor(source, roi=..., dtype='uint8')."
            )
    if sample.filter == "nearest_float32":
        as_pytorch = is_whole and not transform.align_corners
        return sample._replace(filter="nearest", float32_nearest=as_pytorch)
    if sample.filter == "bicubic_two_pass":
        return sample._replace(filter="bicubic", two_pass=True)
    left, top, right, bottom = transform.with_margin(*picture)
    intermediate = transform.intermediate_size(right - left, bottom - top)
    if intermediate and sample.filter == "bilinear" and sample.antialias:
        return sample._replace(filter="bilinear_twice", intermediate_size=intermediate)
    return sample


def check(request: Request) -> None:
    transform, traits, pixels, look, placing, offered, _, _ = request
    has_size = transform.size or offered or transform.resize or transform.multiple_of
    if transform.fit != "stretch" and not has_size:
        raise BadValueError(f"fit={transform.fit!r} needs a size to fit into; pass size= or out=.")
    if placing.source_size not in (None, pixels.size):
        raise BadValueError(
            f"The mapping is for a source of {placing.source_size}, but this one is {pixels.size}."
        )
    if placing.remap_bytes:
        remap.check_filter(transform.filter)
    if transform.isolate and (placing.source_size or placing.remap_bytes):
        raise BadValueError("isolate= is for roi=, so it cannot apply to mapping= or remap=.")
    has_colours = pixels.channels in (1, 3, 4) and not (pixels.is_labels or transform.argmax)
    if look.kind and not (look.kind == "lut" and has_colours):
        raise BadValueError(
            "On the way to a tensor, lut= takes a tb.Lut and a picture of grey, RGB or RGBA."
        )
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
    if transform.transfer and (pixels.is_labels or transform.depth):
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
    pixels, offered = request.pixels, request.offered
    if transform.dtype or offered:
        dtype = dtypes.resolve(transform.dtype or (offered and offered.dtype))
    elif transform.argmax:
        dtype = np.dtype(np.int32)
    else:
        is_whole = pixels.is_labels and pixels.element.dtype.kind in "iub"
        keeps_type = is_whole and not request.traits.is_scaled
        dtype = pixels.element.dtype if keeps_type else np.dtype(np.float32)
    element = Element.of_tensor(dtype)
    if transform.argmax:
        last = request.pixels.channels - 1
        if np.arange(last - 1, last + 1).astype(dtype).astype(int).tolist() != [last - 1, last]:
            raise BadValueError(f"The labels reach {last}, which {dtype} cannot hold. Use int32.")
    holds_whole_numbers = pixels.is_labels or transform.argmax
    return Element(dtype) if holds_whole_numbers and dtype.kind != "b" else element


def _alpha(
    transform: Transform, request: Request, swizzle: tuple[int, ...]
) -> tuple[str, str | None]:
    """Return what the filter must know of the fourth channel, and by what alpha to flatten."""
    pixels, traits = request.pixels, request.traits
    kind, insists = pixels.alpha, traits.has_background and not transform.background_optional
    if pixels.channels != 4:
        return "data", None
    if pixels.is_labels or transform.argmax:
        if transform.alpha not in (None, "data") or insists:
            raise BadValueError(
                "alpha= and background= apply to colours, not to integers or logits."
            )
        return "data", None
    if traits.has_background:
        kind = kind or (None if pixels.from_gl else "straight")
        if kind in ("straight", "premultiplied"):
            return "data", kind
        if insists:
            raise BadValueError(NEEDS_TRANSPARENCY)
    is_dropped = kind == "straight" and 3 not in swizzle
    return "data" if kind is None or is_dropped else kind, None


def _depth(depth: Depth) -> tuple[str, tuple[float, float]]:
    near, far = (depth.far, depth.near) if depth.reversed_z else (depth.near, depth.far)
    # In perspective, stored depth is linear in the reciprocal of the distance.
    ends = (1 / near, 1 / far) if depth.projection == "perspective" else (near, far)
    return depth.projection, ends


def own_levels(request: Request, target: Element) -> float:
    """An integer type holds no fractions of 1, so it gets an 8- or 16-bit picture's own numbers.

    Returns the number that white then has, or 0 in all other cases.
    """
    pixels, source = request.pixels, request.pixels.element
    is_plain = not (request.traits.is_scaled or request.transform.argmax)
    if source.one <= 1 or not (target.is_integer and is_plain):
        return 0
    limits = np.iinfo(target.dtype)
    holds_all = limits.max >= source.one and (limits.min < 0 or source.dtype.kind != "i")
    if not (holds_all or (pixels.white and limits.max >= pixels.white > 1)):
        raise BadValueError(
            f"The picture is {source.dtype}, whose numbers {target.dtype} cannot hold. Use a wider "
            "dtype, or say how to scale them from 0..1, such as scale=255, bias=-128."
        )
    return pixels.white or source.one
