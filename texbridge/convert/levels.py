"""Refusing pictures that count to 255 in a type that is read as it is.

Only values that are on the CPU can be looked at, and only a spread-out sample of them is.
"""

import numpy as np

from texbridge.engine.sources.base import Source
from texbridge.errors import BadValueError

_SAMPLES = 1009


def _sample(source: Source) -> np.ndarray:
    values = source.host_values()
    if values is None:
        return np.zeros(0)
    return values.flat[:: max(values.size // _SAMPLES, 1) | 1].astype(np.float64)


def refuse_wide_integers(source: Source) -> None:
    """For a picture or a mask whose every value above 1 would come out as 1."""
    highest = _sample(source).max(initial=0)
    if highest > 1:
        raise BadValueError(
            f"The array holds {source.pixels.element.dtype} values up to {highest:.0f} or more, "
            "which are read as they are, but 0..1 is expected. For a picture or a mask, convert it "
            "to uint8; for labels, pass lut=tb.Palette(...); or pass scale=."
        )


def refuse_float_levels(source: Source) -> None:
    """For a model's input. Real HDR values are not all whole numbers."""
    sample = _sample(source)
    if 16 < sample.max(initial=0) <= 255 and sample.min() >= 0 and not (sample % 1).any():
        raise BadValueError(
            f"The array holds whole numbers up to {sample.max():.0f} as "
            f"{source.pixels.element.dtype}, but this transform expects colours from 0 to 1. "
            "Convert it to uint8 first, or divide it by 255."
        )
