"""What scale, bias and the like come to on the way to a tensor: its Params."""

import numpy as np

from texbridge.convert import doubts
from texbridge.convert.to_tensor.spec import Request, own_levels
from texbridge.convert.values import Values, flat
from texbridge.engine.params import ZEROS, Params, params_for
from texbridge.engine.spec import (
    Spec,
)
from texbridge.errors import BadValueError


def params_of(spec: Spec, request: Request, values: Values) -> tuple[Params, doubts.Doubt | None]:
    """Return the Params, and what to check of a bare array."""
    if levels := own_levels(request, spec.store.element):  # The pad counts in them too.
        pad = values.pad if isinstance(values.pad, str) else tuple(p / levels for p in values.pad)
        values = values._replace(scale=(levels,), pad=pad)
    else:
        _check_units(spec, request, values)
    numbers = values.for_channels(spec.store.channels, undo=False)
    return params_for(spec, numbers, values.background or ZEROS[:3]), _doubt(request, values)


def _check_units(spec: Spec, request: Request, values: Values) -> None:
    """Refuse numbers that were plainly written for another range of values."""
    pixels, transform, target = request.pixels, request.transform, spec.store.element
    mean, std = flat(values.mean), flat(values.std)
    is_for_fractions = bool(mean) and max(map(abs, std or (1,))) < 1
    expects_fractions = transform.round_8bit and not doubts.shrinks_levels(values)
    if pixels.is_labels and not pixels.kind and (expects_fractions or is_for_fractions):
        raise BadValueError(
            f"The source holds {pixels.element.dtype} integers, which are read as they are, but "
            "this transform expects colours from 0 to 1. If it is a picture, convert it to uint8 "
            "first, or pass tb.Source(x, white=255)."
        )
    if mean and target.dtype.kind in "iub" and max(mean) > 0:
        is_coarse = target.is_integer and is_for_fractions and min(map(abs, std)) > 1 / 8
        if target.dtype.kind != "i" or is_coarse:
            raise BadValueError(
                f"mean= and std= give small numbers about 0, which {target.dtype} cannot hold. Use "
                "a float dtype, or pass mean=None, std=None for the picture's own levels."
            )
    if pixels.levels <= 1 or transform.argmax:
        return
    pad = () if isinstance(values.pad, str) else values.pad
    if any(1 < each < np.inf for each in pad):
        raise doubts.meant_for_levels("pad", values, pixels)
    if min(mean or (0,)) > 2 or min(std or (0,)) > 32:
        raise doubts.meant_for_levels("mean" if min(mean or (0,)) > 2 else "std", values, pixels)
    if values.bias and values.scale is None and min(map(abs, flat(values.bias))) > 16:
        raise doubts.meant_for_levels("bias", values, pixels)
    doubts.check_scale(values, pixels)


def _doubt(request: Request, values: Values) -> doubts.Doubt | None:
    """`round_8bit` marks the input of a model that was trained on 8-bit pictures."""
    transform, pixels = request.transform, request.pixels
    is_unstated = pixels.element.dtype.kind in "fV" and not (pixels.white or pixels.kind)
    is_tamed = request.recolours or doubts.shrinks_levels(values)
    return (
        doubts.refuse_float_levels
        if transform.round_8bit and is_unstated and not is_tamed
        else None
    )
