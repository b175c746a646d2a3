"""Boxes and rotated regions, with their labels."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

import moderngl
import numpy as np

from texbridge.convert.opening import device_for
from texbridge.convert.to_picture.outputs import check_target
from texbridge.draw import options, shapes
from texbridge.draw.canvas import Canvas, Layout, placed
from texbridge.draw.colours import colours_for
from texbridge.draw.lettering import checked_labels, lettering_for
from texbridge.errors import BadValueError, named_in_errors
from texbridge.geometry.mapping import Mapping, Mappings
from texbridge.geometry.points import CORNERS
from texbridge.geometry.roi import Roi, region_rows

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont

_CORNERS = np.array(CORNERS)


@named_in_errors
def draw_boxes(
    target: moderngl.Texture | moderngl.Framebuffer | None,
    xyxy: Any,
    *,
    labels: Sequence[str | None] | None = None,
    colours: Any = None,
    classes: Any = None,
    width: float = 2,
    font: "str | os.PathLike[str] | FreeTypeFont | None" = None,
    font_size: float | None = None,
    mapping: Mapping | Sequence[Mapping] | None = None,
    **framing: Unpack[options.TargetKeywords],
) -> None:
    """Draw boxes, with text on a plate, over a texture or a framebuffer.

        tb.draw_boxes(frame, [[10, 40, 90, 120]], labels=["cup 97%"], colours="gold")

    `xyxy` is (N, 4) lefts, tops, rights and bottoms; or, for rotated regions, `Roi`s or (N, 4, 2)
    corners. A target of None is the framebuffer that is bound. docs/drawing.md describes the
    options. It does not wait for the GPU, unless the coordinates are there.
    """
    check_target(target)
    how = options.framing_of(framing, ("labels", "width", "font", "font_size"))
    given = _boxes_or_corners(xyxy)
    count, radius = len(given), options.length("width", width) / 2
    options.check_count(count, "boxes")
    rgba = colours_for(colours, classes, count, "boxes")
    texts = None if labels is None else checked_labels(labels, count)
    if texts is None and (font is not None or font_size is not None):
        raise BadValueError("font= and font_size= are for labels=, which was not given.")
    mapped = options.mapping_for(mapping, count, "boxes")
    device = device_for(target)
    with device.guard:
        canvas = Canvas(device, target, options.frame_of(mapping, mapped), how)
        if not (layout := canvas.layout):
            return
        corners = placed(given, layout, mapped)
        if corners.shape[1] == 2 and _stays_upright(mapped):
            first, second = corners[:, 0], corners[:, 1]
            boxes = np.concatenate([np.minimum(first, second), np.maximum(first, second)], 1)
            layers = [shapes.outlines(boxes, rgba, radius)]
            anchors = boxes[:, :2]
        else:
            if corners.shape[1] == 2:
                corners = placed(given.reshape(-1, 4)[:, _CORNERS], layout, mapped)
            boxes = np.concatenate([corners.min(1), corners.max(1)], 1)
            corners[np.isnan(boxes).any(1)] = np.nan
            layers = [shapes.lines(corners, corners[:, [1, 2, 3, 0]], rgba, radius)]
            # The highest corner, or of two that are nearly level, the left one.
            anchors = corners[np.arange(count), (corners @ (0.25, 1)).argmin(1)]
        if texts is None:
            shapes.paint(canvas, layers)
            return
        lettering = lettering_for(font, font_size, layout.frame_size)
        plates = lettering.plates(texts)
        nbytes = np.fromiter(map(len, plates), np.int64, count)
        places = _plate_boxes(
            boxes, anchors - radius, nbytes // lettering.height, lettering.height, layout
        )
        layers.append(shapes.plates(places, rgba, nbytes.cumsum() - nbytes))
        shapes.paint(canvas, layers, b"".join(plates))


def _boxes_or_corners(xyxy: Any) -> np.ndarray:
    """Return (N, 2, 2) opposite corners of upright boxes, or else all (N, 4, 2) corners."""
    is_list = isinstance(xyxy, list | tuple)
    if isinstance(xyxy, Roi) or (is_list and xyxy and isinstance(xyxy[0], Roi)):
        return _corners_of(np.asarray(region_rows(xyxy)[0]))
    given = options.numbers_of(xyxy)
    if given.shape[1:] == (4, 2):
        return given
    if given.shape not in ((0,), (4,)) and given.shape[1:] != (4,):
        raise BadValueError(
            f"xyxy has shape {given.shape}; expected (N, 4), or (N, 4, 2) corners. Leave scores "
            "out, as in boxes[:, :4], and give rotated regions as tb.Roi."
        )
    pairs = given.reshape(-1, 2, 2)
    is_inverted = pairs[:, :1] > pairs[:, 1:]
    return (
        np.where(is_inverted.any(2, keepdims=True), np.nan, pairs) if is_inverted.any() else pairs
    )


def _corners_of(regions: np.ndarray) -> np.ndarray:
    x, y, width, height, angle = regions.T[..., None]
    offsets = width / 2 * (-1, 1, 1, -1) + 1j * height / 2 * (-1, -1, 1, 1)
    corners = x + width / 2 + 1j * (y + height / 2) + offsets * np.exp(1j * np.radians(angle))
    return np.stack([corners.real, corners.imag], 2)


def _stays_upright(mapping: Mapping | Mappings | None) -> bool:
    if mapping is None:
        return True
    if isinstance(mapping, Mapping) and not mapping.perspective:
        return not any(mapping.affine[3:5])
    return not mapping.matrix[..., (0, 1, 2, 2), (1, 0, 0, 1)].any()


def _plate_boxes(
    boxes: np.ndarray, anchors: np.ndarray, widths: np.ndarray, height: int, layout: Layout
) -> np.ndarray:
    """Stand each plate on its anchor, and move it into the frame if its box shows there."""
    left, top, right, bottom = layout.shown
    plates = np.empty((4, len(boxes)))
    plates[0] = np.maximum(np.minimum(np.floor(anchors[:, 0] + 0.5), right - widths), left)
    plates[1] = np.maximum(np.minimum(np.ceil(anchors[:, 1]), bottom) - height, top)
    shows = (boxes * (1, 1, -1, -1) <= (right, bottom, -left, -top)).all(1)
    plates[2], plates[3] = plates[0] + widths * shows, plates[1] + height
    return plates.T
