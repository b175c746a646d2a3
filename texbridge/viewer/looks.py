"""A few built-in LUTs, so that the command line and the viewer work before you have a LUT file."""

import functools
from pathlib import Path

import numpy as np

from texbridge.color.lut import Lut
from texbridge.convert.to_tensor.options import REC_601
from texbridge.errors import MissingFileError

# For each look: the share of the colour that stays, and the tints of black, mid-grey and white.
_RECIPES = {
    "teal-orange": (1.15, [(0.0, 0.07, 0.11), (0.44, 0.53, 0.54), (1.1, 0.94, 0.74)]),
    "sunset": (0.75, [(0.1, 0.0, 0.2), (0.68, 0.36, 0.42), (1.1, 0.96, 0.66)]),
    "cyanotype": (0.0, [(0.0, 0.04, 0.16), (0.16, 0.48, 0.72), (0.97, 1.0, 1.0)]),
    "noir": (0.0, [(-0.12,) * 3, (0.48,) * 3, (1.12,) * 3]),
}
LOOKS = tuple(_RECIPES)


@functools.cache
def look(name: str) -> Lut:
    """Return the built-in LUT of that name, one of `LOOKS`."""
    saturation, tints = _RECIPES[name]
    curves = np.polynomial.polynomial.polyfit([0, 0.5, 1], tints, 2)

    def grade(rgb: np.ndarray) -> np.ndarray:
        grey = (rgb @ REC_601)[:, None]
        return np.asarray(grey ** np.arange(3) @ curves + saturation * (rgb - grey)).clip(0, 1)

    return Lut.from_function(grade, title=name)


def find_lut(name: str, layout: str | None = None, interpolation: str = "tetrahedral") -> Lut:
    """Return a built-in look or the LUT in a file."""
    if name in LOOKS and layout is None:
        return Lut(look(name).table, interpolation=interpolation, title=name)
    if not Path(name).suffix:
        raise MissingFileError(
            f"{name!r} is not a LUT file; name one, such as look.cube, or one of "
            f"{', '.join(LOOKS)} with no layout."
        )
    return Lut.load(name, layout, interpolation=interpolation)
