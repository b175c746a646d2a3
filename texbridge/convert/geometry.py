"""Where a tensor lies on its source. The shader and the user get the same `Mapping`."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from texbridge import checks
from texbridge.convert.fitting import Fitting
from texbridge.convert.fitting import Size as Size
from texbridge.errors import BadValueError

Box = tuple[float, float, float, float]  # left, top, right and bottom
Affine = tuple[float, float, float, float, float, float]  # a corner, a step across, a step down

_FARTHEST = 2.0**24


@dataclass(frozen=True)
class Roi:
    """A region of the source, in pixels from its top left.

    It is turned clockwise by `angle` degrees about its centre, and may reach outside the picture.
    """

    x: float
    y: float
    width: float
    height: float
    angle: float = 0.0

    def __post_init__(self) -> None:
        fields = vars(self)
        fields.update({name: checks.number(f"Roi: {name}", fields[name]) for name in fields})
        if min(self.width, self.height) < 1 / _FARTHEST:
            raise BadValueError(f"{self} is empty; expected a width and a height above 0.")
        if max(abs(self.x), abs(self.y), self.width, self.height) > _FARTHEST:
            raise BadValueError(f"{self} passes the limit of {_FARTHEST:,.0f} pixels.")


@dataclass(frozen=True)
class Mapping:
    """The geometry between a source and its tensor.

        boxes = tb.presets.YOLO.mapping((1920, 1080)).boxes_to_source([[0, 140, 640, 500]])

    Coordinates are continuous, from the top left: the first pixel covers 0..1. `content` is the
    tensor's box that is not letterbox padding.
    """

    source_size: Size
    size: Size
    affine: Affine
    content: Box

    @property
    def matrix(self) -> np.ndarray:
        """The 3×3 matrix that takes a column (x, y, 1) of the tensor to the source."""
        return to_matrix(self.affine)

    def to_source(self, points: Any) -> np.ndarray:
        """Map an array of (x, y) from the tensor to the source."""
        return _apply(self.matrix, _coordinates(points, 2))

    def to_tensor(self, points: Any) -> np.ndarray:
        """Map an array of (x, y) from the source to the tensor."""
        return _apply(np.linalg.inv(self.matrix), _coordinates(points, 2))

    def boxes_to_source(self, xyxy: Any, *, clip: bool = False) -> np.ndarray:
        """Map (left, top, right, bottom) boxes to the upright source boxes that hold them."""
        corners = self.to_source(_coordinates(xyxy, 4)[..., [[0, 1], [2, 1], [0, 3], [2, 3]]])
        boxes = np.concatenate([corners.min(axis=-2), corners.max(axis=-2)], axis=-1)
        return boxes.clip(0, self.source_size * 2) if clip else boxes


def to_matrix(affine: Affine) -> np.ndarray:
    x, y, across_x, across_y, down_x, down_y = affine
    return np.array([[across_x, down_x, x], [across_y, down_y, y], [0, 0, 1]], np.float64)


def to_affine(matrix: np.ndarray) -> Affine:
    (across_x, down_x, x), (across_y, down_y, y), _ = matrix.tolist()
    return x, y, across_x, across_y, down_x, down_y


def _coordinates(values: Any, count: int) -> np.ndarray:
    try:
        array = np.asarray(values.tolist() if hasattr(values, "detach") else values, np.float64)
    except (TypeError, ValueError) as error:
        raise BadValueError(f"The coordinates are not an array of numbers: {error}") from None
    if array.shape == (0,):
        return array.reshape(0, count)
    if array.shape[-1:] != (count,):
        raise BadValueError(f"The coordinates have shape {array.shape}; expected (..., {count}).")
    return array


def _apply(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.asarray(points @ matrix[:2, :2].T + matrix[:2, 2])


def place(
    fitting: Fitting, source_size: Size, roi: Roi | None, default_size: Size | None = None
) -> Mapping:
    """Work out the geometry. `default_size` serves where the options give no size."""
    x, y, width, height, angle = vars(roi).values() if roi else (0, 0, *source_size, 0)
    size, (left, top), resized, window = fitting.placement(width, height, default_size)
    step_x, step_y = window[2] / resized[0], window[3] / resized[1]
    # Rounding makes quarter turns exact.
    cos, sin = (
        (round(f(math.radians(angle % 360)), 15) for f in (math.cos, math.sin)) if angle else (1, 0)
    )
    from_centre_x = window[0] - left * step_x - width / 2
    from_centre_y = window[1] - top * step_y - height / 2
    affine = (
        x + width / 2 + cos * from_centre_x - sin * from_centre_y,
        y + height / 2 + sin * from_centre_x + cos * from_centre_y,
        cos * step_x,
        sin * step_x,
        -sin * step_y,
        cos * step_y,
    )
    content = (
        max(left, 0),
        max(top, 0),
        min(left + resized[0], size[0]),
        min(top + resized[1], size[1]),
    )
    return Mapping(source_size, size, affine, content)
