"""What the options of the way back mean for one kind of source and target: a Spec and Params."""

from typing import NamedTuple

from texbridge.convert.picture_options import PictureOptions
from texbridge.convert.values import NEEDS_TRANSPARENCY, Values
from texbridge.engine.elements import Element
from texbridge.engine.params import Params
from texbridge.engine.spec import (
    ONE,
    ZERO,
    Fetch,
    Hardware,
    Look,
    Pixels,
    Sample,
    Shade,
    Spec,
    Store,
    check_channel_count,
)
from texbridge.errors import BadValueError
from texbridge.geometry.mapping import Size
from texbridge.gl.buffer import round_up
from texbridge.gl.formats import Format

RESIZED_MASK = 0, 0


class Target(NamedTuple):
    """All that a plan needs to know of the picture that is written."""

    kind: str  # As in Store.
    size: Size  # The size of the part of the viewport that lies inside the texture.
    format: Format
    viewport_size: Size
    is_new: bool = False  # Then it has no pixels to keep or to blend over.
    is_screen: bool = False  # Then nothing shows through it, and bars are black.
    is_source: bool = False  # The call also reads this picture as its source.
    wants_straight: bool = False  # The result must have straight alpha, as a Pillow image does.
    corner: Size = (0, 0)  # The texel at which the written part starts.
    cut: Size = (0, 0)  # The columns and rows that the viewport loses at its left and its top.
    row_length: int = 0  # The pixels in a buffer's row. 0 means the width, rounded up to four.
    is_padded: bool = True  # Whether RGB takes four channels in the buffer, as in a texture.
    is_mask: bool = False  # The result is the mask of another conversion.


class Request(NamedTuple):
    """Everything that decides a Spec."""

    options: PictureOptions
    pixels: Pixels
    look: Look
    target: Target
    hardware: Hardware
    regions: str  # As in Sample.
    has_opacity: bool
    # The size of the masks where each pasted item has one, RESIZED_MASK where a single mask was
    # resized to the target beforehand, and None where there is no mask.
    mask: Size | None
    has_background: bool
    is_scaled: bool


def picture_spec(request: Request) -> Spec:
    options, pixels, look, target, hardware, regions, *_ = request
    format = target.format.in_memory if target.is_padded else target.format
    element, read = Element.of_format(format), options.channels_read(pixels, look)
    argmax = look.kind == "palette" and len(read) > 1
    is_labels = look.kind == "palette" and not argmax
    _check(request, element, len(read) if argmax else 0)

    swizzle = _swizzle(options.channels, min(len(read), 4))
    blends = request.has_opacity or request.mask is not None
    reads_target = request.has_opacity or (request.mask is not None and not request.has_background)
    keeps_target = reads_target or (regions != "fixed" and not target.is_new)
    # Without alpha, transparent shows as black. So a gradient that fades out must fade to black.
    hides_alpha = (target.format.channels < 4 or target.is_screen) and not (
        blends or request.has_background
    )
    source_alpha = _source_alpha(request, element, swizzle)
    colour_alpha = source_alpha
    if look.kind in ("colormap", "palette"):  # Even an opaque one has NaN or no colour to show.
        stays_premultiplied = look.kind == "colormap" and (hides_alpha or not look.has_alpha)
        colour_alpha = "premultiplied" if stays_premultiplied else "straight"
    is_all_covered = regions == "fixed" and options.fit != "letterbox" and request.mask is None
    if request.has_background and colour_alpha == "data" and swizzle[3] != ONE and is_all_covered:
        raise BadValueError(NEEDS_TRANSPARENCY)
    compose = "over" if reads_target and colour_alpha != "data" else "mix"

    whole_numbers = (pixels.element.is_integer and pixels.from_gl) or (
        element.is_integer and pixels.element.dtype.kind in "iub"
    )
    is_dropped = source_alpha == "straight" and target.format.channels < 4 and hides_alpha
    fetch = Fetch(
        pixels,
        read,
        flipped=pixels.from_gl and options.origin == "bottom",
        shares_picture=regions != "paste" or pixels.layers == 1,
        alpha="data" if is_dropped else source_alpha,
    )
    can_fade = (
        regions == "paste" or (keeps_target and regions == "one")
    ) and not element.is_integer
    sample = Sample(
        "nearest" if is_labels or whole_numbers else options.filter or "bilinear",
        options.antialias,
        regions,
        soft_edges=can_fade,
        argmax=argmax,
    )
    # A palette has fewer colours than float32 has whole numbers.
    are_small = is_labels and pixels.element.is_integer and not request.is_scaled
    shade = Shade(
        False,
        swizzle,
        double=(pixels.element.outgrows_float and not are_small) or element.outgrows_float,
        is_scaled=request.is_scaled,
        look=look,
        transfer=options.transfer,
        alpha=colour_alpha,
        over_background=request.has_background,
        masked=request.mask == RESIZED_MASK,
        item_masks=None if request.mask == RESIZED_MASK else request.mask,
        is_mask=target.is_mask,
        blends=blends,
        compose=compose if keeps_target else "replace",
        dither_levels=_dither_levels(target.format) if options.dither else (0, 0),
    )
    store = Store(
        target.kind,
        target.size,
        format.channels,
        element,
        target.row_length or round_up(target.size[0], 4),
        format.channels,
        flipped=target.kind != "buffer" and options.origin == "bottom",
        corner=target.corner,
        image_layout=target.format.image_layout or "",
        holds_all=keeps_target or target.is_source,
        wants_straight=target.wants_straight and not hides_alpha,
    )
    return Spec(fetch, sample, shade, store, hardware)


def _check(request: Request, element: Element, classes: int) -> None:
    options, _, look, target, *_ = request
    if target.format.depth or target.format.compressed:
        raise BadValueError("The target is a depth or a compressed texture; expected plain colour.")
    if options.size not in (None, target.viewport_size):
        raise BadValueError(f"size is {options.size}, but the target is {target.viewport_size}.")
    if target.is_new and request.has_opacity:
        raise BadValueError("opacity= blends over what a target holds, but there is no target.")
    if target.is_new and request.mask is not None and not request.has_background:
        raise BadValueError(
            "mask= blends over what a target holds, but there is no target. Pass one, or a "
            "background= to blend over."
        )
    colouring = request.has_opacity or request.mask is not None or request.has_background
    if element.is_integer and (look.kind or options.transfer or colouring):
        raise BadValueError(
            "lut=, transfer=, opacity=, mask= and background= work on colours, but the target "
            "holds integers."
        )
    check_channel_count(classes)
    pixels = request.pixels
    is_guessed = options.layout is None and pixels.storage == "interleaved"
    if is_guessed and pixels.size[1] == look.colours > classes > 4:
        raise BadValueError(
            f"The tensor{pixels.read_as} has {classes} channels and {look.colours} rows, as many "
            "as the Palette has colours. Say which is meant with layout='NCHW' or layout='NHWC'."
        )
    if classes > look.colours:
        raise BadValueError(
            f"The tensor has {classes} channels to take the argmax of, but the Palette has only "
            f"{look.colours} colours. Add colours (None is transparent), or check the layout."
        )
    if classes and request.is_scaled:
        raise BadValueError("scale=, bias=, mean= and std= cannot apply to an argmax.")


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
    options, pixels, look, *_ = request
    if swizzle[3] == ONE or look.kind in ("colormap", "palette") or element.is_integer:
        return "data"
    is_used = request.has_opacity or (request.has_background and not pixels.from_gl)
    return options.alpha or pixels.alpha or ("straight" if is_used else "data")


def _dither_levels(format: Format) -> tuple[int, int]:
    if format.kind != "unorm":
        raise BadValueError(
            f"dither= hides the steps of a normalised format, but the target holds {format.kind}."
        )
    red, green = format.packed_bits or (format.bits,) * 2
    return 2**red - 1, 2**green - 1


def picture_params(spec: Spec, request: Request, values: Values, wide_range: bool) -> Params:
    """`wide_range` says that a colormap's range reaches 2 or more."""
    source, target, look = spec.fetch.pixels.element, spec.store.element, request.look
    count = 1 if spec.sample.argmax else len(spec.fetch.channels)
    # A target with fewer channels drops the rest, so they need no values.
    kept = request.target.format.channels
    if kept < count and not (look.kind or request.options.channels):
        count = kept if kept in {len(each or ()) for each in values[:4]} else count
    to_levels = all(127 <= each <= 128 for each in (values.scale or (1,)) + (values.bias or (0,)))
    if target.one > 1 and not look.kind and (to_levels or min(values.mean or (0,)) > 2):
        names = "scale and bias" if to_levels else "mean and std"
        raise BadValueError(
            f"These {names} are meant for values up to 255, but the target takes 0..1. Divide "
            f"{names} by 255."
        )
    # In these cases 8 and 16 bits hold whole numbers, not fractions of 1.
    in_levels = (
        (look.kind == "palette" and not spec.sample.argmax)
        or target.is_integer
        or (wide_range and not values.is_scaled)
    )
    params = values.to_params(count, undo=True, factor=source.one or 1 if in_levels else 1)
    is_opaque = request.target.is_screen or request.has_background
    return params._replace(pad=(*params.background, float(is_opaque)))
