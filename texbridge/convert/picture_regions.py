"""Where a tensor's pictures lie on a target."""

import functools

import numpy as np

from texbridge.convert.picture_spec import Request
from texbridge.engine.regions import FAR, MARGINS, PICTURE, REACHED, STEPS, new_regions
from texbridge.errors import BadValueError
from texbridge.geometry.fitting import Fitting
from texbridge.geometry.mapping import Mappings, Size
from texbridge.geometry.placement import place, whole_picture

# These index a (left, top, right, bottom) box to give its corners, clockwise from the top left.
_CORNERS = [[0, 1], [2, 1], [2, 3], [0, 3]]
# These index those corners to give the two ends of the left, top, right and bottom edge.
_EDGE_ENDS = [[3, 0], [0, 1], [1, 2], [2, 3]]


def picture_regions(request: Request, frame: Size, mappings: Mappings | None) -> np.ndarray:
    """Return the planner's regions. A picture of size `frame` is what is fitted to the target.

    Without `mappings`, the tensor is stretched over that frame.
    """
    pixels, target = request.pixels, request.target
    origin, step, shown = fit_frame(request, frame, mappings is not None)
    if mappings is None:
        ratio = np.divide(pixels.size, frame)
        affine = np.array([[*origin * ratio, step[0] * ratio[0], 0, 0, step[1] * ratio[1]]])
        regions = new_regions(affine, (0, 0, *pixels.size), shown, target.size)
        regions[:, REACHED] = shown
        return regions

    # A model's output often has fewer pixels than its input, or more.
    ratio = np.divide(pixels.size, mappings.size)
    start = (mappings.affines[:, :2] - origin) / step
    forward = mappings.affines[:, 2:].reshape(-1, 2, 2) / step / ratio[:, None]
    (across_x, across_y), (down_x, down_y) = forward.transpose(1, 2, 0)
    determinant = across_x * down_y - across_y * down_x
    if not (np.isfinite(determinant) & (determinant != 0)).all():
        raise BadValueError("A mapping covers no area. Make it with transform.mapping().")
    backward = (np.array([down_y, -across_y, -down_x, across_x]) / determinant).T.reshape(-1, 2, 2)
    affines = np.hstack([-(start[:, None] @ backward)[:, 0], backward.reshape(-1, 4)])
    pictures = mappings.contents * np.tile(pixels.size, 2) / np.tile(mappings.size, 2)
    corners = start[:, None] + pictures[:, _CORNERS] @ forward
    regions = new_regions(affines, pictures, shown, target.size)

    # An edge on or beyond the frame's border has nothing to fade into.
    ends = corners[:, _EDGE_ENDS]
    is_outer = (ends.max(2) <= shown[:2] + 1e-6) | (ends.min(2) >= shown[2:] - 1e-6)
    regions[:, MARGINS] = is_outer.any(2) * FAR
    # Antialiasing lets a slanted edge touch the pixels next to it.
    fringe = (forward[:, 0, 0] * forward[:, 0, 1] != 0)[:, None]
    reached = np.hstack([corners.min(1) - fringe, corners.max(1) + fringe]).round(6)
    reached = reached.clip(np.tile(shown[:2], 2), np.tile(shown[2:], 2))
    regions[:, REACHED] = reached
    is_empty = ((pictures[:, 2:] <= pictures[:, :2]) | (reached[:, 2:] <= reached[:, :2])).any(1)
    if is_empty.any():
        regions[is_empty] = 0
        regions[is_empty, STEPS] = 1, 0, 0, 1
        regions[is_empty, PICTURE] = 0, 0, 1, 1
        regions[is_empty, REACHED] = *target.size, 0, 0
    return regions


@functools.lru_cache(256)
def fit_frame(request: Request, frame: Size, is_mapped: bool) -> tuple[np.ndarray, ...]:
    """Fit a frame to the target, by the call's `fit` and `flip`.

    Returns the point of the frame that lies at the target's top left corner, how far one target
    pixel moves in the frame along x and y, and the box of the target that the frame fills.
    """
    options, pixels, _, target, *_ = request
    (width, height), (across, down) = frame, target.viewport_size
    is_enlarged = is_mapped and across % width == 0 and across // width * height == down
    if frame != target.viewport_size and options.filter is None and not is_enlarged:
        name, note = ("The mapping's source", "") if is_mapped else ("The tensor", pixels.read_as)
        other = "NCHW" if "NHWC" in note else "NHWC"
        fits_otherwise = note and pixels.channels in target.viewport_size
        hint = f"If its layout is {other}, say so with layout=. " if fits_otherwise else ""
        raise BadValueError(
            f"{name} is {width}×{height}{note} but the target is {across}×{down}. {hint}To resize, "
            "pass filter=."
        )
    if options.fit != "stretch" and options.filter is None:
        raise BadValueError(f"fit={options.fit!r} applies to a resize; pass filter= too.")
    fitting = Fitting(size=target.viewport_size, fit=options.fit)
    _, (affine,), (filled,) = place(fitting, whole_picture(frame), None, options.flip)
    step = affine[2::3]
    return affine[:2] + step * target.cut, step, filled.clip(0, (across, down) * 2) - target.cut * 2
