"""Real photographs for the demos. scikit-image ships them, so nothing is downloaded."""

import numpy as np

from texbridge.errors import MissingPackageError

CREDITS = {
    "astronaut": "Eileen Collins, by NASA (public domain)",
    "chelsea": "Chelsea the cat, by Stefan van der Walt (CC0)",
    "coffee": "Coffee cup, by Rachel Michetti (CC0)",
    "rocket": "Launch of DSCOVR on Falcon 9, by SpaceX (public domain)",
}


def sample(name: str) -> np.ndarray:
    """Return one of the photographs in `CREDITS` as (H, W, 3) uint8."""
    try:
        from skimage import data
    except ImportError:
        raise MissingPackageError(
            f"The sample {name!r} comes with scikit-image, which is not installed. Run "
            "`pip install scikit-image`, or name a picture of your own."
        ) from None
    return np.asarray(getattr(data, name)())
