"""Refusing what was plainly meant otherwise. A doubt never changes a result.

A stated fact, such as `white=`, switches off the doubt about it. Only bare arrays on the CPU are
looked at, so that a verdict does not depend on where a tensor's values are.
"""

from collections.abc import Callable

import numpy as np

from texbridge.convert.values import Values, flat
from texbridge.engine.pixels import Pixels
from texbridge.errors import BadValueError

Doubt = Callable[[np.ndarray], None]

_SAMPLES = 1009
# What people divide 8-bit levels by.
_DIVISORS = (127, 127.5, 128, 255, 256)


def _sample(values: np.ndarray) -> np.ndarray:
    sample = values.flat[:: max(values.size // _SAMPLES, 1) | 1].astype(np.float64)
    return sample[np.isfinite(sample)]


def refuse_wide_integers(values: np.ndarray) -> None:
    """For a picture or a mask whose every value above 1 would come out as 1."""
    if (highest := _sample(values).max(initial=0)) > 1:
        raise BadValueError(
            f"The array holds {values.dtype} values up to {highest:.0f} or more, which are read as "
            "they are, but 0..1 is expected. For a picture or a mask, convert it to uint8 or pass "
            "tb.Source(x, white=255); for labels, pass lut=tb.Palette(...)."
        )


def refuse_float_levels(values: np.ndarray) -> None:
    """For the input of a model that was trained on 8-bit pictures."""
    if (highest := _sample(values).max(initial=0)) > 16:
        raise BadValueError(
            f"The array holds {values.dtype} values up to {highest:.0f} or more, but this "
            "transform expects colours from 0 to 1. Pass tb.Source(x, white=255), or divide it by "
            "255. If it really is that bright, pass tb.Source(x, white=1)."
        )


def refuse_mask_of_ones(values: np.ndarray) -> None:
    """For an 8- or 16-bit mask. A sample could miss a small object, so all values may be read."""
    if _sample(values).max(initial=0) <= 1 and values.max(initial=0) == 1:
        raise BadValueError(
            f"The {values.dtype} mask holds only 0 and 1, but counts to "
            f"{np.iinfo(values.dtype).max}, so it would not show. Pass tb.Source(mask, white=1)."
        )


def of_mask(pixels: Pixels) -> Doubt | None:
    if pixels.white or pixels.kind == "logits":
        return None
    if pixels.element.is_integer:
        return refuse_wide_integers
    return refuse_mask_of_ones if pixels.levels > 1 else None


def raise_if_due(doubt: Doubt, bare_array: np.ndarray | None, colours: int = 0) -> None:
    """Floats that cannot be looked at are doubted only by a palette that one logit would suit."""
    if bare_array is not None:
        doubt(bare_array)
    elif doubt is refuse_fractional_labels and colours <= 2:
        raise _labels_or_logits()


def refuse_fractional_labels(values: np.ndarray) -> None:
    if (_sample(values) % 1).any():
        raise _labels_or_logits()


def _labels_or_logits() -> BadValueError:
    return BadValueError(
        "A Palette takes one channel as labels, but this one holds floats. Pass tb.Source(x, "
        "kind='logits') to show class 1 above 0, or kind='labels' if they are class numbers."
    )


def shrinks_levels(values: Values) -> bool:
    """Say whether the options bring values that count to 255 down to about 1."""
    if values.std:
        return min(map(abs, flat(values.std))) > 16
    return values.scale is not None and max(map(abs, flat(values.scale))) < 1 / 16


def check_scale(values: Values, pixels: Pixels) -> None:
    """Refuse a scale that was written for a picture's stored levels, and not for 0..1."""
    if pixels.levels <= 1 or not values.scale:
        return
    scales = flat(values.scale)
    if max(scales) >= 1 / 32 or min(scales) <= 0:
        return
    is_for_levels = max(flat(values.bias) or (0,)) < -0.25 or all(
        each < 1 / 200 if pixels.levels > 255 else _is_reciprocal(each) for each in scales
    )
    if is_for_levels:
        raise meant_for_levels("scale", values, pixels)


def _is_reciprocal(scale: float) -> bool:
    return any(abs(scale * divisor - 1) < 1e-3 for divisor in _DIVISORS)


def meant_for_levels(name: str, values: Values, pixels: Pixels) -> BadValueError:
    given, change = flat(getattr(values, name)), "Multiply" if name == "scale" else "Divide"
    return BadValueError(
        f"{name}={given[0] if len(given) == 1 else given[:4]} is meant for values up to "
        f"{pixels.levels}, but this {pixels.element.dtype} picture reads as 0..1. {change} it by "
        f"{pixels.levels}, or pass tb.Source(x, white=1) to read the stored numbers."
    )
