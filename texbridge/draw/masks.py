"""Instance masks."""

from collections.abc import Sequence
from typing import Any, Unpack

import moderngl
import numpy as np

from texbridge.convert.opening import device_for
from texbridge.convert.to_picture.options import check_opacity
from texbridge.convert.to_picture.outputs import check_target
from texbridge.draw import options
from texbridge.draw.canvas import Canvas, Layout
from texbridge.draw.colours import colours_for
from texbridge.draw.instances import Instances, Stored
from texbridge.errors import BadValueError, named_in_errors
from texbridge.geometry.arithmetic import have_one_shape
from texbridge.geometry.mapping import CONTENT, Mapping, Mappings
from texbridge.geometry.points import projected_boxes

_ROUNDING = 1e-6  # An edge this near a pixel's is on it.
_OUTWARDS = np.array([-1, -1, 1, 1])


@named_in_errors
def draw_masks(
    target: moderngl.Texture | moderngl.Framebuffer | None,
    masks: Any,
    *,
    colours: Any = None,
    classes: Any = None,
    opacity: float = 0.5,
    mapping: Mapping | Sequence[Mapping] | None = None,
    **framing: Unpack[options.TargetKeywords],
) -> None:
    """Colour in (N, H, W) instances over a texture or a framebuffer.

        tb.draw_masks(frame, tb.Source(logits, kind="logits"), mapping=x.mapping)

    In bool and integers, all but 0 is inside. Floats are probabilities, and inside above one half.
    A target of None is the framebuffer that is bound. docs/drawing.md describes the options. It
    does not wait for the GPU.
    """
    check_target(target)
    how, share = options.framing_of(framing, ("opacity",)), check_opacity(opacity)
    device = device_for(target)
    with device.guard:
        instances = Instances(device, masks, how.origin)
        count, size = instances.count, instances.size
        rgba = colours_for(colours, classes, count, "masks") * (1, 1, 1, share)
        mapped = options.mapping_for(mapping, count, "masks")
        if mapped is not None and size and count and not have_one_shape(size, mapped.size):
            raise BadValueError(
                f"The masks are {size[0]}×{size[1]}, another shape than their mapping's "
                f"{mapped.size[0]}×{mapped.size[1]}. Use x.mapping of the model's own input."
            )
        frame = mapped.source_size if mapped else size if size and count else options.ANY_FRAME
        canvas = Canvas(device, target, frame, how)
        if not canvas.layout:
            return
        stored = instances.store(canvas)
        rows = np.zeros((count, 32), np.float32)
        if count:
            rows[:, 4:8] = rgba
            _place(rows, instances, stored, mapped, canvas.layout)
        is_projective = mapped is not None and mapped.is_projective
        own = ("SHAPES_GLSL", "lib/draw_masks.glsl"), ("PROJECTIVE", is_projective)
        uniforms = ("threshold", instances.threshold or 0.0), ("pixelStride", stored.pixel_stride)
        canvas.paint(rows, stored.defines + own, stored.buffer, uniforms)


def _place(
    rows: np.ndarray,
    instances: Instances,
    stored: Stored,
    mapping: Mapping | Mappings | None,
    layout: Layout,
) -> None:
    """Fill in the geometry of the rows that glsl/lib/draw_masks.glsl reads."""
    assert instances.size
    width, height = instances.size
    # `forth` takes a mask's stored pixels to the canvas.
    forth, content = layout.matrix[None], np.array([[0.0, 0, width, height]])
    if mapping is not None:
        across, down = mapping.size[0] / width, mapping.size[1] / height
        forth = forth @ mapping.matrix * (across, down, 1)
        content = np.asarray(mapping.rows)[:, CONTENT] / (across, down, across, down)
    if instances.is_flipped:
        forth = forth @ [[1, 0, 0], [0, -1, height], [0, 0, 1]]
        content = content[:, [0, 3, 2, 1]] * (1, -1, 1, -1) + (0, height, 0, height)
    is_flat = np.linalg.det(forth) == 0
    if is_flat.any():
        forth = np.where(is_flat[:, None, None], np.eye(3), forth)
    back = np.linalg.inv(forth)
    # Whole steps along the axes, from a whole pixel, need no interpolation.
    is_aligned = (abs(abs(back[:, :, :2]) - np.eye(3, 2)) < 1e-9).all((1, 2))
    whole = np.concatenate([back[:, :, 2], content], 1)
    is_aligned &= (abs(whole - whole.round()) < _ROUNDING).all(1) & (whole[:, 2].round() == 1)

    # Boxes are cut to one another with their lefts and tops negated.
    shown = np.minimum(stored.boxes * _OUTWARDS, content * _OUTWARDS)
    held = np.ceil(shown - _ROUNDING) * _OUTWARDS
    is_empty = (shown[:, :2] + shown[:, 2:] <= 0).any(1) | is_flat
    reached = projected_boxes(np.broadcast_to(forth, (len(shown), 3, 3)), shown * _OUTWARDS)
    fringe = np.where(is_aligned, -_ROUNDING, 0.5)[:, None]
    reached = np.ceil(reached * _OUTWARDS + fringe) * _OUTWARDS
    rows[:, :4] = np.where(is_empty[:, None], 0, reached)
    rows[:, 8:12], rows[:, 12:16] = content, held - (0, 0, 1, 1)
    numbers = rows.view(np.int32)[:, 16:20].T
    numbers[0], numbers[1] = stored.firsts, stored.row_strides
    numbers[2], numbers[3] = np.arange(len(rows)), is_aligned
    rows[:, 20:].reshape(-1, 3, 4)[..., :3] = back.mT
