"""What the options of the way back mean for one kind of source and target: a Spec."""

from typing import NamedTuple

from texbridge.convert.to_picture.options import PictureTransform
from texbridge.convert.to_picture.targets import Canvas, Target
from texbridge.convert.values import NEEDS_TRANSPARENCY, Traits
from texbridge.engine.elements import Element
from texbridge.engine.params import with_precision
from texbridge.engine.pixels import Pixels
from texbridge.engine.spec import (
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
from texbridge.engine.store import Store
from texbridge.errors import BadIndexError, BadValueError
from texbridge.geometry.arithmetic import Size, have_one_shape
from texbridge.gl import formats
from texbridge.gl.formats import Format


class Placing(NamedTuple):
    """How the tensor is placed, without the numbers that may change."""

    regions: str = "fixed"  # As in Sample.
    frame: Size | None = None  # What is fitted to the target, if not the tensor itself.
    mapped_size: Size | None = None
    is_projective: bool = False
    remap_bytes: int = 0


WHOLE = Placing()


class Blending(NamedTuple):
    """How the picture meets what the target holds."""

    has_opacity: bool = False
    has_mask: bool = False
    item_masks: Size | None = None  # Their size, where each pasted item has a mask.
    mask_logits: bool = False
    is_source: bool = False  # Whether the call also reads the target as its source.


class Request(NamedTuple):
    """Everything that decides a Spec."""

    transform: PictureTransform
    traits: Traits
    pixels: Pixels
    look: Look
    placing: Placing
    target: Target
    blending: Blending
    hardware: Hardware


def _channels_read(transform: PictureTransform, pixels: Pixels, look: Look) -> range:
    first, total, channels = transform.from_channel, pixels.channels, transform.channels
    if not 0 <= first < total:
        raise BadIndexError(f"from_channel is {first}, but the tensor has {total} channels.")
    if look.kind in ("colormap", "palette"):
        if channels is not None:
            raise BadValueError(
                "channels= cannot apply to a Colormap or a Palette; use from_channel=."
            )
        return range(first, first + 1 if look.kind == "colormap" else total)
    count = len(channels) if isinstance(channels, str) else channels
    if count and first + count > total:
        raise BadIndexError(
            f"channels={channels!r} reads {count} channels from {first} on, but the tensor has "
            f"{total}."
        )
    return range(first, first + count if count else min(first + 4, total))


def natural_format(request: Request) -> Format:
    look, order = request.look, request.transform.channels
    count = len(_channels_read(request.transform, request.pixels, look))
    if look.kind in ("colormap", "palette"):
        has_alpha = look.has_alpha
    else:
        has_alpha = "a" in order if isinstance(order, str) else count == 4
    if (has_alpha or request.blending.has_mask) and not request.traits.has_background:
        return formats.named("rgba8")
    is_coloured = look.kind or isinstance(order, str) or request.traits.has_background
    return formats.named("r8" if count == 1 and not is_coloured else "rgb8")


def spec_for(request: Request, canvas: Canvas) -> Spec:
    transform, traits, pixels, look, placing, target, blending, hardware = request
    format = canvas.format if target.role == "array" else canvas.format.in_memory
    element, read = Element.of_format(format), _channels_read(transform, pixels, look)
    argmax = look.kind == "palette" and len(read) > 1

    shows_labels = look.kind == "palette" and not argmax and pixels.kind != "logits"
    holds_whole_numbers = element.is_integer and pixels.element.dtype.kind in "iub"
    is_labels = shows_labels or (holds_whole_numbers and pixels.white is None)
    is_labels = is_labels or (pixels.is_labels and target.role != "mask")
    if is_labels and traits.blurs:
        raise BadValueError(
            "blur= would blend labels or IDs. If these are amounts, pass tb.Source(x, white=1)."
        )
    if pixels.levels > 1 and (shows_labels or element.is_integer):
        pixels = pixels._replace(white=1.0)  # Here 8 and 16 bits hold whole numbers.

    swizzle = _swizzle(transform.channels, min(len(read), 4))
    blends = blending.has_opacity or blending.has_mask
    has_alpha = canvas.format.channels == 4 and target.role != "screen"
    reads_target = blending.has_opacity or (blending.has_mask and not traits.has_background)
    keeps_target = (reads_target or placing.regions != "fixed") and not target.is_new
    # Without alpha, transparent shows as black. So a gradient that fades out must fade to black.
    hides_alpha = not (has_alpha or blends or traits.has_background)
    source_alpha = colour_alpha = _source_alpha(request, element, swizzle)
    if look.kind in ("colormap", "palette"):  # Even an opaque one has NaN or no colour to show.
        stays_premultiplied = look.kind == "colormap" and (hides_alpha or not look.has_alpha)
        colour_alpha = "premultiplied" if stays_premultiplied else "straight"
    is_all_covered = (
        placing.regions == "fixed" and transform.fit != "letterbox" and not blending.has_mask
    )
    if traits.has_background and colour_alpha == "data" and swizzle[3] != ONE and is_all_covered:
        raise BadValueError(NEEDS_TRANSPARENCY)

    is_dropped = source_alpha == "straight" and canvas.format.channels < 4 and hides_alpha
    fetch = Fetch(
        pixels,
        read,
        flipped=pixels.is_flipped(transform.origin),
        shares_picture=placing.regions != "paste" or pixels.items == 1,
        alpha="data" if is_dropped else source_alpha,
    )
    filter = "nearest" if is_labels else transform.filter or "bilinear"
    is_mapped = placing.regions != "fixed" and not placing.remap_bytes
    sample = Sample(
        filter,
        transform.antialias,
        placing.regions,
        soft_edges=is_mapped and not element.is_integer,
        argmax=argmax,
        projective=placing.is_projective,
        remap_bytes=placing.remap_bytes,
        blurs=traits.blurs,
        extends=target.is_clipped_later,
        picks_winner=is_labels or (filter == "nearest" and element.is_integer),
    )
    is_transparent = target.is_new and has_alpha and not traits.has_background
    shade = Shade(
        to_tensor=False,
        swizzle=swizzle,
        is_scaled=traits.is_scaled,
        logits=pixels.kind == "logits",
        look=look,
        transfer=transform.transfer,
        alpha=colour_alpha,
        over_background=traits.has_background,
        masked=blending.has_mask and not blending.item_masks,
        item_masks=blending.item_masks,
        mask_logits=blending.mask_logits,
        is_mask=target.role == "mask",
        blends=blends,
        cuts_out=is_transparent and (blending.has_mask or sample.soft_edges),
        compose=("over" if reads_target and colour_alpha != "data" else "mix")
        if keeps_target
        else "replace",
        dither_levels=_dither_levels(canvas.format) if transform.dither else (0, 0),
    )
    wants_straight = target.role in ("image", "array") or (is_transparent and blending.has_mask)
    store = Store(
        canvas.kind,
        canvas.size,
        format.channels,
        element,
        canvas.row_length,
        format.channels,
        flipped=canvas.kind != "buffer" and transform.origin == "bottom",
        corner=canvas.corner if target.role == "texture" else (0, 0),
        image_layout=canvas.format.image_layout or "",
        holds_all=keeps_target or blending.is_source,
        wants_straight=wants_straight and not hides_alpha,
    )
    has_item_table = traits.table == "item table" and placing.regions == "paste"
    if has_item_table and element.outgrows_float:
        raise BadValueError("Values for each item cannot be pasted into 32-bit integers.")
    return with_precision(
        Spec(fetch, sample, shade, store, hardware), "item table" if has_item_table else None
    )


def check(request: Request, canvas: Canvas) -> None:
    transform, traits, pixels, look, placing, target, blending, _ = request
    read = _channels_read(transform, pixels, look)
    classes = len(read) if look.kind == "palette" and len(read) > 1 else 0
    if canvas.format.depth or canvas.format.compressed:
        raise BadValueError("The target is a depth or a compressed texture; expected plain colour.")
    if transform.size not in (None, canvas.viewport_size):
        raise BadValueError(f"size is {transform.size}, but the target is {canvas.viewport_size}.")
    if target.is_new and blending.has_opacity:
        raise BadValueError("opacity= blends over what a target holds, but there is no target.")
    if (
        target.is_new
        and blending.has_mask
        and not (traits.has_background or canvas.format.channels == 4)
    ):
        raise BadValueError(
            "mask= cuts the picture out, but the result has no alpha. Pass a target or a "
            "background= to blend over, or a format with alpha."
        )
    colouring = blending.has_opacity or blending.has_mask or traits.has_background
    if canvas.format.is_integer and (look.kind or transform.transfer or colouring):
        raise BadValueError(
            "lut=, transfer=, opacity=, mask= and background= work on colours, but the target "
            "holds integers."
        )
    if placing.mapped_size and not have_one_shape(pixels.size, placing.mapped_size):
        (width, height), (across, down) = pixels.size, placing.mapped_size
        raise BadValueError(
            f"The {'mask' if target.role == 'mask' else 'tensor'} is {width}×{height}"
            f"{pixels.read_as}, another shape than its mapping's {across}×{down}. Use "
            "x.mapping of the model's own input. If the model stretches its output, resize that."
        )
    check_channel_count(classes)
    if classes > look.colours:
        raise BadValueError(
            f"The tensor has {classes} channels to take the argmax of, but the Palette has only "
            f"{look.colours} colours. Add colours (None is transparent), or check the layout."
        )
    if classes and (traits.is_scaled or pixels.kind == "labels"):
        raise BadValueError(
            "A Palette takes the argmax of several channels, so scale=, bias=, mean=, std= and "
            "kind='labels' cannot apply."
        )


def _swizzle(order: int | str | None, count: int) -> tuple[int, ...]:
    """Return where red, green, blue and alpha come from."""
    if not isinstance(order, str):
        if count == 1:
            return 0, 0, 0, ONE
        order = "rgba"[:count]
    return tuple(
        order.index(name) if name in order else fill
        for name, fill in zip("rgba", (ZERO, ZERO, ZERO, ONE), strict=True)
    )


def _source_alpha(request: Request, element: Element, swizzle: tuple[int, ...]) -> str:
    """Return what the source's alpha is. Where none is read, that is "data"."""
    pixels = request.pixels
    if swizzle[3] == ONE or request.look.kind in ("colormap", "palette") or element.is_integer:
        return "data"
    is_used = request.blending.has_opacity or (request.traits.has_background and not pixels.from_gl)
    return pixels.alpha or ("straight" if is_used else "data")


def _dither_levels(format: Format) -> tuple[int, int]:
    if format.kind != "unorm":
        raise BadValueError(
            f"dither= hides the steps of a normalised format, but the target holds {format.kind}."
        )
    red, green = format.packed_bits or (format.bits,) * 2
    return 2**red - 1, 2**green - 1
