"""Keypoints, and the lines between them."""

from collections.abc import Sequence
from typing import Any, Unpack

import moderngl
import numpy as np

from texbridge.convert.opening import device_for
from texbridge.convert.to_picture.outputs import check_target
from texbridge.draw import options, shapes
from texbridge.draw.canvas import Canvas, placed
from texbridge.draw.colours import colours_for
from texbridge.errors import BadIndexError, BadValueError, named_in_errors
from texbridge.geometry.mapping import Mapping

_MOST_SHAPES = 2**18


@named_in_errors
def draw_keypoints(
    target: moderngl.Texture | moderngl.Framebuffer | None,
    points: Any,
    *,
    edges: Any = None,
    visible: Any = None,
    colours: Any = None,
    classes: Any = None,
    width: float = 2,
    radius: float = 4,
    mapping: Mapping | Sequence[Mapping] | None = None,
    **framing: Unpack[options.TargetKeywords],
) -> None:
    """Draw the (N, K, 2) points of N instances over a texture or a framebuffer.

        tb.draw_keypoints(frame, [[[20, 20], [60, 40], [30, 90]]], edges=[(0, 1), (1, 2)])

    `edges` are the pairs of points to join. A point that is NaN or not `visible` is left out with
    its lines. A target of None is the framebuffer that is bound. docs/drawing.md describes the
    options. It does not wait for the GPU, unless the coordinates are there.
    """
    check_target(target)
    how = options.framing_of(framing, ("edges", "visible", "width", "radius"))
    given = _instances(points, visible)
    count, joints = given.shape[:2]
    pairs = _pairs(edges, joints if count else None)
    options.check_count(count * (joints + len(pairs)), "points and lines", _MOST_SHAPES)
    sizes = options.length("width", width) / 2, options.length("radius", radius)
    rgba = colours_for(colours, classes, count, "instances")
    mapped = options.mapping_for(mapping, count, "instances")
    device = device_for(target)
    with device.guard:
        canvas = Canvas(device, target, options.frame_of(mapping, mapped), how)
        if not (layout := canvas.layout):
            return
        if not given.size:
            shapes.paint(canvas, [])
            return
        given, dots = placed(given, layout, mapped), np.arange(joints)
        starts, ends = (given.take(np.concatenate([each, dots]), 1) for each in pairs.T)
        radii = np.array(sizes).repeat((len(pairs), joints))
        shapes.paint(canvas, [shapes.lines(starts, ends, rgba, radii)])


def _instances(points: Any, visible: Any) -> np.ndarray:
    """Return (N, K, 2) points, with NaN for those that are hidden."""
    given = options.numbers_of(points)
    if given.shape == (0,):
        return given.reshape(0, 0, 2)
    if given.ndim not in (2, 3) or given.shape[-1] != 2:
        raise BadValueError(
            f"points has shape {given.shape}; expected (N, K, 2) or (K, 2). For a third column of "
            "scores, pass points[..., :2] and visible=points[..., 2] > 0.5."
        )
    if visible is not None:
        flags = options.numbers_of(visible)
        if flags.shape != given.shape[:-1] and (flags.size or given.size):
            raise BadValueError(f"visible has shape {flags.shape}; expected {given.shape[:-1]}.")
        if (flags != flags.round()).any():
            raise BadValueError("visible holds fractions. Compare scores first: scores > 0.5.")
        given = np.where(flags.reshape(*given.shape[:-1], 1) > 0, given, np.nan)
    return given if given.ndim == 3 else given[None]


def _pairs(edges: Any, joints: int | None) -> np.ndarray:
    """`joints` is None where there are no instances to count them in."""
    given = options.numbers_of(
        () if edges is None else list(edges) if isinstance(edges, set | frozenset) else edges
    )
    if not given.size:
        return np.empty((0, 2), np.intp)
    if given.shape[1:] != (2,) or (given != given.round()).any():
        raise BadValueError(f"edges has shape {given.shape}; expected (E, 2) whole numbers.")
    if joints is None:
        return np.empty((0, 2), np.intp)
    if not 0 <= given.min() <= given.max() < joints:
        raise BadIndexError(
            f"edges names points {given.min():.0f} to {given.max():.0f}, but there are {joints}, "
            "numbered from 0."
        )
    return given.astype(np.intp)
