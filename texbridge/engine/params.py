"""What may change on every frame without a new plan. The twin of glsl/lib/params.glsl."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from texbridge.engine.spec import GREY, ONE, ZERO, Spec
from texbridge.gl.kernel import Uniforms

ZEROS, ONES = (0.0,) * 4, (1.0,) * 4

_RECORD_TEXELS = 10
_LARGEST_INTEGER = 2.0**64 - 2048


class Params(NamedTuple):
    uniforms: Uniforms = ()
    table: np.ndarray | None = None  # Values that uniforms cannot hold; see lib/params.glsl.


class ChannelValues(NamedTuple):
    """A pixel becomes `(pixel - mean) * scale + bias`. So does `pad`, on the way to a tensor.

    Each has a number for all four channels, or is an array of (items, groups, 4).
    """

    mean: Any = ZEROS
    scale: Any = ONES
    bias: Any = ZEROS
    pad: Any = ZEROS


def params_for(
    spec: Spec,
    values: ChannelValues,
    background: Sequence[float],
    backdrop: Sequence[float] = ZEROS,
) -> Params:
    """`backdrop` is what a picture shows where nothing is drawn."""
    uniforms: Uniforms = ("background", tuple(background)), ("backdrop", tuple(backdrop))
    if spec.shade.values != "uniforms":
        table = _table(spec, *np.broadcast_arrays(*(np.array(v, ndmin=3) for v in values)))
        items, groups = table.shape[:2]
        steps = groups * _RECORD_TEXELS * (items > 1), _RECORD_TEXELS * (groups > 1)
        is_unscaled = not (spec.shade.is_scaled or spec.shade.baseline) or spec.shade.exact
        return Params((*uniforms, ("valueSteps", steps), ("unscaled", int(is_unscaled))), table)
    mean, scale, bias, pad = values
    if mean != ZEROS:
        mean, bias = (tuple(each.tolist()) for each in _rounded_mean(np.array(mean), scale, bias))
    is_unscaled = scale == ONES and bias == mean == ZEROS
    return Params(
        (
            *uniforms,
            ("subtrahend", mean),
            ("scale", scale),
            ("bias", bias),
            ("pad", pad),
            ("unscaled", int(is_unscaled)),
        )
    )


def _rounded_mean(mean: np.ndarray, scale: Any, bias: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean as float32, and a bias that makes up for what that cannot hold."""
    rounded = mean.astype(np.float32)
    return rounded, bias + (rounded - mean) * scale


def _table(
    spec: Spec, mean: np.ndarray, scale: np.ndarray, bias: np.ndarray, pad: np.ndarray
) -> np.ndarray:
    table = np.zeros((*mean.shape[:2], _RECORD_TEXELS, 4), np.float32)
    with np.errstate(all="ignore"):
        if spec.shade.exact:
            exact = np.stack([scale, bias - mean * scale, pad], 2).astype(np.float64)
            halves = exact.view(np.uint32).reshape(*exact.shape, 2).swapaxes(-1, -2)
            table.view(np.uint32)[:, :, 4:] = halves.reshape(*mean.shape[:2], 6, 4)
        elif spec.shade.baseline == "table":
            mean, scale, bias, pad = _from_baseline(spec, table, mean, scale, bias, pad)
        table[:, :, 0], table[:, :, 2] = _rounded_mean(mean, scale, bias)
        table[:, :, 1], table[:, :, 3] = scale, pad
    return table


def _from_baseline(
    spec: Spec, table: np.ndarray, mean: np.ndarray, scale: np.ndarray, bias: np.ndarray, pad: Any
) -> tuple[np.ndarray, ...]:
    """Put a baseline into the table, and return the values for pixels that count from there.

    The baseline is the stored value that gives 0. Its distance from a pixel is exact in the shader,
    so float32 does for the rest, however large the two are.
    """
    zero = np.nan_to_num(mean - bias / scale, nan=0, posinf=0, neginf=0)
    mixing, white = _mixing(spec), spec.fetch.pixels.white or 1
    baseline, shift = zero[..., (mixing != 0).argmax(0)] * white, np.zeros((1, 1, 1), np.int32)
    if spec.fetch.pixels.element.dtype.kind == "f":
        # For values beyond float32's range, a power of two moves from the scale into the reading.
        read = np.asarray(mixing.any(1))
        exponent = np.frexp(abs(scale[..., read]).max(-1, keepdims=True, initial=0))[1]
        if read[: len(spec.shade.swizzle)].all() or not spec.shade.to_tensor:
            shift = exponent * (abs(exponent) > 32)
        moved = np.ldexp(baseline, shift)
        units = [np.ldexp(1.0, np.frexp(moved)[1] - bits) for bits in (24, 48)]
    else:
        moved = baseline = np.trunc(baseline.clip(-_LARGEST_INTEGER, _LARGEST_INTEGER))
        units = [2.0**42, 2.0**21]
    high, upper = (np.trunc(moved / unit) * unit for unit in units)
    table[:, :, 4], table[:, :, 5], table[:, :, 6] = high, upper - high, moved - upper
    table[:, :, 7] = shift
    seen = baseline @ mixing.T / white
    bias = bias + (seen - mean) * scale
    return 0 * mean, np.ldexp(scale, -shift), bias, np.ldexp(pad - seen, shift)


def _mixing(spec: Spec) -> np.ndarray:
    """Return how much of each stored channel (a column) is in each that is scaled (a row)."""
    choices, lanes = np.zeros((ONE + 1, 4)), spec.fetch.lanes
    choices[range(len(lanes)), lanes] = 1
    choices[GREY] = np.dot(spec.shade.grey_weights, choices[:3])
    order = [*spec.shade.swizzle, ZERO, ZERO, ZERO][:4] if spec.shade.to_tensor else range(4)
    return choices[order]


def with_precision(spec: Spec, needs_table: str | None, has_large_pad: bool = False) -> Spec:
    """Choose how numbers of more than 24 bits are worked with, and where the values are kept.

    `needs_table` is "table" or "item table" where uniforms cannot hold scale and bias.
    """
    shade, source, target = spec.shade, spec.fetch.pixels.element, spec.store.element
    # Class numbers, and the levels of 8 and 16 bits, are small enough for float32.
    is_small = spec.sample.argmax or (
        source.dtype.kind in "iub" and not source.outgrows_float and not shade.is_scaled
    )
    is_float64 = target.dtype == np.float64
    is_small = is_small and not (has_large_pad or is_float64 or (spec.fetch.pixels.white or 1) < 1)
    exact, baseline = target.outgrows_float and not is_small, None
    if source.outgrows_float and not exact and not spec.sample.argmax:
        if shade.look.auto_range and not (shade.look.sigmoid or needs_table):
            baseline = "lowest"
        elif shade.is_scaled or shade.look.kind == "colormap":
            # On the way to a tensor, all other arithmetic comes before scale and bias.
            baseline = "table" if spec.is_linear or not shade.to_tensor else None
    has_table = baseline == "table" or (exact and (shade.is_scaled or has_large_pad or is_float64))
    values = needs_table or ("table" if has_table else "uniforms")
    return spec._replace(shade=shade._replace(values=values, baseline=baseline, exact=exact))
