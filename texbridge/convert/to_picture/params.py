"""What scale, bias and the like come to on the way back to a picture: its Params."""

import numpy as np

from texbridge.convert import doubts
from texbridge.convert.to_picture.spec import Request
from texbridge.convert.values import Values, flat
from texbridge.engine.params import ZEROS, ChannelValues, Params, params_for
from texbridge.engine.spec import (
    Spec,
)
from texbridge.errors import BadValueError
from texbridge.gl.formats import Format


def params_of(
    spec: Spec, request: Request, format: Format, values: Values, ends: tuple[float, float] | None
) -> tuple[Params, doubts.Doubt | None]:
    """Return the Params, and what to check of a bare array. `ends` is a colormap's range."""
    _check_units(spec, request, values, ends)
    numbers, ends = _with_range(spec, _channel_values(spec, request, format, values), ends)
    background = values.background or ZEROS[:3]
    is_opaque = request.target.role == "screen" or request.traits.has_background
    uniforms, table = params_for(spec, numbers, background, (*background, float(is_opaque)))
    if ends:
        uniforms += ("rangeStart", ends[0]), ("halfRangeSpan", ends[1] / 2 - ends[0] / 2)
    return Params(uniforms, table), _doubt(spec, request)


def _channel_values(spec: Spec, request: Request, format: Format, values: Values) -> ChannelValues:
    read, total = spec.fetch.channels, request.pixels.channels
    count = 1 if spec.sample.argmax else len(read)
    if count < total:
        values = values.of_channels(read, total)
    # A target with fewer channels drops the rest, so they need no values.
    if format.channels < count and not (request.look.kind or request.transform.channels):
        count = format.channels if format.channels in values.lengths() else count
    return values.for_channels(count, undo=True)


def _with_range(
    spec: Spec, numbers: ChannelValues, ends: tuple[float, float] | None
) -> tuple[ChannelValues, tuple[float, float] | None]:
    """For a source of more than 24 bits, take a colormap's range into the numbers."""
    if spec.shade.baseline == "lowest":  # A bias moves an automatic range along with the values.
        return numbers._replace(bias=ZEROS), ends
    scale = np.asarray(numbers.scale) if spec.shade.baseline and ends else None
    if scale is None or ends is None or spec.shade.look.sigmoid or not scale.all():
        return numbers, ends
    half_span = ends[1] / 2 - ends[0] / 2
    start = (ends[0] - np.asarray(numbers.bias)) / scale
    return ChannelValues(start, scale / 2 / half_span), (0, 1)


def _check_units(
    spec: Spec, request: Request, values: Values, ends: tuple[float, float] | None
) -> None:
    """Refuse numbers that were plainly written for another range of values."""
    pixels, look = spec.fetch.pixels, request.look
    if not request.traits.is_scaled:
        if ends and pixels.levels > 1 and max(map(abs, ends)) >= 2 and not look.sigmoid:
            raise BadValueError(
                f"The Colormap's range is {ends}, but this {pixels.element.dtype} picture reads as "
                "0..1. To count its stored numbers, pass tb.Source(x, white=1)."
            )
        return
    if spec.store.element.one > 1 and not look.kind:
        to_levels = all(
            127 <= each <= 128
            for each in (flat(values.scale) or (1,)) + (flat(values.bias) or (0,))
        )
        if to_levels or min(flat(values.mean) or (0,)) > 2:
            names = "scale and bias" if to_levels else "mean and std"
            raise BadValueError(
                f"These {names} are meant for values up to 255, but the target takes 0..1. Divide "
                f"{names} by 255."
            )
    doubts.check_scale(values, pixels)


def _doubt(spec: Spec, request: Request) -> doubts.Doubt | None:
    pixels, look, is_mask = request.pixels, request.look, request.target.role == "mask"
    if is_mask:
        return doubts.of_mask(pixels)
    if pixels.white or request.traits.is_scaled or pixels.kind == "logits":
        return None
    if look.kind == "palette" and not spec.sample.argmax and not pixels.kind:
        return doubts.refuse_fractional_labels if pixels.element.dtype.kind in "fV" else None
    takes_fractions = spec.store.element.one > 1 and look.kind not in ("colormap", "palette")
    return doubts.refuse_wide_integers if takes_fractions and pixels.element.is_integer else None
