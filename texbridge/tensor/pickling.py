"""A tensor's stored form: plain values with a version, the same on every machine."""

from typing import Any

import numpy as np

from texbridge.errors import BadValueError
from texbridge.tensor import dtypes
from texbridge.tensor.shape import Shape

_VERSION = 3


def _little_endian(dtype: np.dtype) -> np.dtype:
    return dtype if np.little_endian else dtype.newbyteorder("<")


def stored_form(values: np.ndarray, layout: str | None, name: str) -> dict[str, Any]:
    return {
        "version": _VERSION,
        "shape": values.shape,
        "dtype": values.dtype.name,
        "layout": layout,
        "name": name,
        "data": values.astype(_little_endian(values.dtype), copy=False).tobytes(),
    }


def restored(state: Any) -> tuple[np.ndarray, str | None, str]:
    """Return the values, the layout (None if nobody stated one) and the name."""
    version = state.get("version") if isinstance(state, dict) else None
    if version not in (1, 2, _VERSION):
        raise BadValueError(
            f"This tensor was pickled in format {version!r}, but this texbridge reads formats "
            f"up to {_VERSION}. Load it with the release that wrote it, or a newer one."
        )
    try:
        dtype = _little_endian(dtypes.resolve(state["dtype"]))
        values = np.frombuffer(state["data"], dtype).reshape(Shape(state["shape"]))
        layout = state["layout"]
        if version == 1 and layout == "NHWC":  # Format 1 wrote this for the default too.
            layout = None
        return values, layout, state["name"]
    except (KeyError, TypeError, ValueError) as error:
        raise BadValueError(
            f"This pickled tensor is damaged ({error!r}). Save it again from its source."
        ) from None
