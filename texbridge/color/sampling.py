"""Sampling a function of colours into a table, through a shaper where the domain is wide."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from texbridge.color.tables import MAX_SHAPER, as_numbers
from texbridge.errors import BadValueError

Function = Callable[[NDArray[np.float64]], ArrayLike]

_LAST = MAX_SHAPER - 1
_RAMP_LENGTH = 1024
# Even spacing is kept if it follows the function within half an 8-bit level.
_CLOSE_ENOUGH = 0.5 / 255
# A function is refused if it strays by this share of its range inside the shaper's first step.
_MOST_HIDDEN = 0.03


def sample(fn: Function, size: int, domain: NDArray[np.float64]) -> dict[str, Any]:
    """Return the fields of the Lut that follows `fn` with size³ samples."""
    low, high = domain
    nodes = _uneven_nodes(fn, size, domain) if (high - low).max() > 1 else None
    axes = np.linspace(low, high, size) if nodes is None else _greys(nodes, domain)
    colours = np.stack(np.meshgrid(*axes.T, indexing="ij", copy=False), axis=-1).reshape(-1, 3)
    table = _call(fn, colours).reshape(size, size, size, 3)
    if nodes is None:
        return {"table": table, "domain": domain}
    # The shaper is straight between nodes, so a linear function still comes out exactly.
    shaper = np.interp(np.arange(MAX_SHAPER), nodes, np.linspace(0, 1, size))
    return {"table": table, "shaper": shaper, "shaper_domain": domain}


def _call(fn: Function, colours: NDArray[np.float64]) -> NDArray[Any]:
    result = as_numbers(fn(colours), "the function's result")
    if result.shape != colours.shape:
        raise BadValueError(
            f"Lut: the function returned shape {result.shape} for colours of shape "
            f"{colours.shape}. Return one RGB triple per colour."
        )
    return result


def _greys(entries: NDArray[Any], domain: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the colours, along the domain's diagonal, that these entries of a shaper stand for."""
    return np.asarray(domain[0] + entries[:, None] / _LAST * (domain[1] - domain[0]))


def _logarithmic(black: int, toe: float, count: int) -> NDArray[np.float64]:
    """Return entries that are spaced evenly within `toe` of black, and by ratio further out."""
    first, last = np.arcsinh([-black / toe, (_LAST - black) / toe])
    return np.unique(np.rint(black + toe * np.sinh(np.linspace(first, last, count))))


def _uneven_nodes(fn: Function, size: int, domain: NDArray[np.float64]) -> NDArray[Any] | None:
    """Return the shaper's entries at which to sample, or None if even spacing does as well."""
    black = round(np.clip(-domain[0] / (domain[1] - domain[0]), 0, 1).mean() * _LAST)
    ramp = _logarithmic(black, 1, _RAMP_LENGTH)
    # The function is followed along grey, and along each primary.
    greys, dark = _greys(ramp, domain), _greys(np.array([black]), domain)
    lines = np.concatenate([greys, *(np.where(own, greys, dark) for own in np.eye(3, dtype=bool))])
    curves = np.hstack(np.split(_call(fn, lines).astype(np.float64), 4)).T
    if not np.isfinite(curves).all():
        return None  # The table's own check names the entry, if it has such a one.

    def errors(nodes: NDArray[Any]) -> NDArray[np.float64]:
        joined = [np.interp(ramp, nodes, np.interp(nodes, ramp, curve)) for curve in curves]
        return np.asarray((np.abs(joined - curves) / np.maximum(1, np.abs(curves))).max(axis=0))

    even_error = errors(np.linspace(0, _LAST, size)).max()
    if even_error <= _CLOSE_ENOUGH:
        return None
    _check_shadows(fn, min(black, _LAST - 1), domain, np.ptp(curves))
    # A third of the nodes are spaced by ratio, for the bends that those lines do not show. Each of
    # the others goes where the error is largest.
    chosen = np.zeros(len(ramp), bool)
    chosen[np.searchsorted(ramp, _logarithmic(black, _LAST / 256, max(2, size // 3)))] = True
    while chosen.sum() < size:
        chosen[np.where(chosen, -1, errors(ramp[chosen])).argmax()] = True
    return ramp[chosen] if errors(ramp[chosen]).max() < even_error / 4 else None


def _check_shadows(fn: Function, black: int, domain: NDArray[np.float64], span: float) -> None:
    """Refuse a domain so wide that the function's shadows fit between two entries of a shaper."""
    greys = _greys(black + np.linspace(0, 1, 9), domain)
    step = (greys[-1] - greys[0]).max()
    values = _call(fn, greys).astype(np.float64)
    if np.abs(values - np.linspace(values[0], values[-1], 9)).max() > _MOST_HIDDEN * max(1, span):
        raise BadValueError(
            f"Lut: the function bends sharply within {step:.3g} of black, and that is the finest "
            "step that a LUT over this domain has. Pass a narrower domain; inputs past it are "
            "clamped."
        )
