"""Regions of a source, and the mappings between a source and its tensor."""

import itertools
import operator
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from texbridge import checks
from texbridge.errors import BadTypeError, BadValueError, LimitError
from texbridge.geometry.fitting import Size as Size

Box = tuple[float, float, float, float]  # Left, top, right and bottom.
Affine = tuple[float, float, float, float, float, float]  # A corner, a step across, a step down.

FARTHEST = 2.0**24  # The limit on a region's position and sides, in pixels.
_LEAST = np.array([-FARTHEST, -FARTHEST, 0, 0, -FARTHEST])
_MOST_TILES = 2**20


class Versioned:
    """Gives a frozen dataclass's pickle a format version. Fields that it lacks take defaults."""

    def __getstate__(self) -> dict[str, Any]:
        return {"version": 1, **vars(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        fields = checks.pickled_fields(type(self).__name__, state, 1)
        for name in getattr(self, "__dataclass_fields__", fields):
            vars(self)[name] = fields[name] if name in fields else getattr(type(self), name)


@dataclass(frozen=True)
class Roi(Versioned):
    """A region of the source, in pixels from its top left.

    It is rotated clockwise by `angle` degrees about its centre, and may reach outside the picture.
    """

    x: float
    y: float
    width: float
    height: float
    angle: float = 0.0

    def __post_init__(self) -> None:
        fields = vars(self)
        x, y, width, height, angle = fields.values()
        # Hundreds of regions can be made on each frame, so plain floats skip the conversion.
        if not float is type(x) is type(y) is type(width) is type(height) is type(angle) or (
            (x + y + width + height + angle) * 0 != 0
        ):
            fields.update({name: checks.number(f"Roi: {name}", fields[name]) for name in fields})
            x, y, width, height, angle = fields.values()
        if width < 1 / FARTHEST or height < 1 / FARTHEST:
            raise BadValueError(
                f"{self} is empty; expected a width and a height above 0. For a detector's boxes, "
                "which may be empty, use Roi.from_xyxy()."
            )
        if max(abs(x), abs(y), width, height) > FARTHEST:
            raise BadValueError(f"{self} passes the limit of {FARTHEST:,.0f} pixels.")

    @staticmethod
    def from_xyxy(boxes: Any) -> np.ndarray:
        """Return (left, top, right, bottom) boxes as an array of regions, for `roi=`.

            crops = tb.to_tensor(frame, size=(64, 64), roi=tb.Roi.from_xyxy([[0, 0, 9, 9]]))

        An empty or inverted box keeps its place in the batch. Its crop is all padding, and nothing
        is pasted back for it.
        """
        corners = _coordinates(boxes, 4)
        sizes = np.maximum(corners[..., 2:] - corners[..., :2], 0)
        return np.concatenate([corners[..., :2], sizes], axis=-1)

    @staticmethod
    def grid(source_size: Size, tile_size: Size | int, overlap: Size | int = 0) -> np.ndarray:
        """Return an array of equal tiles that cover a picture of (width, height), row by row.

        Neighbours overlap by at least `overlap` pixels. The last tile of a row or a column moves
        back to end at the picture's edge. Only a tile larger than the picture reaches outside it.
        """
        sides = checks.picture_size("grid: source_size", source_size)
        tile = checks.picture_size("grid: tile_size", _pair(tile_size))
        shared = [checks.whole("grid: overlap", each) for each in _pair(overlap)]
        if len(shared) != 2 or not all(0 <= s < t for s, t in zip(shared, tile, strict=True)):
            raise BadValueError(
                f"grid: overlap is {overlap!r}; expected at least 0, and less than the tile's "
                f"{tile[0]}×{tile[1]}."
            )
        starts = [range(0, max(sides[n] - tile[n], 0), tile[n] - shared[n]) for n in (0, 1)]
        if (len(starts[0]) + 1) * (len(starts[1]) + 1) > _MOST_TILES:
            raise LimitError(f"grid: that makes more than {_MOST_TILES:,} tiles. Use larger ones.")
        x, y = np.meshgrid(*([*starts[n], starts[n].stop] for n in (0, 1)))
        return np.column_stack([x.ravel(), y.ravel(), np.full((x.size, 2), tile, np.float64)])


_ROI_FIELDS = operator.attrgetter("x", "y", "width", "height", "angle")


def _pair(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


def region_array(roi: Any) -> tuple[np.ndarray, bool]:
    """Return a `roi=` as rows of x, y, width, height and angle, and whether it is a list."""
    if isinstance(roi, Roi):
        return np.array([_ROI_FIELDS(roi)]), False
    if isinstance(roi, list | tuple) and all(issubclass(kind, Roi) for kind in set(map(type, roi))):
        fields = itertools.chain.from_iterable(map(_ROI_FIELDS, roi))
        return np.fromiter(fields, np.float64, 5 * len(roi)).reshape(-1, 5), True
    # Four bare numbers could as well be two corners, so they are not taken.
    is_nested = isinstance(roi, list | tuple) and hasattr(roi[0], "__len__")
    if not (is_nested or (hasattr(roi, "shape") and not np.isscalar(roi))):
        raise BadTypeError(
            f"roi is {reprlib.repr(roi)}; expected tb.Roi(x, y, width, height), a list of them, or "
            "an (N, 4) or (N, 5) array. For boxes given by their corners, use tb.Roi.from_xyxy()."
        )
    given = _numbers(roi)
    given = given.reshape(0, 4) if given.shape == (0,) else given
    if given.ndim not in (1, 2) or given.shape[-1] not in (4, 5):
        raise BadValueError(
            f"roi has shape {given.shape}; expected (N, 4) or (N, 5): x, y, width, height, angle."
        )
    rows = np.zeros((given.size // given.shape[-1], 5))
    rows[:, : given.shape[-1]] = given
    is_valid = (rows <= FARTHEST) & (rows >= _LEAST)
    if not is_valid.all():
        index = int(is_valid.argmin()) // 5
        raise BadValueError(
            f"Region {index} is {rows[index].tolist()}; expected finite numbers up to "
            f"{FARTHEST:,.0f}, and a width and a height that are not negative."
        )
    return rows, given.ndim == 2


@dataclass(frozen=True)
class Mapping(Versioned):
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
        x, y, across_x, across_y, down_x, down_y = self.affine
        return np.array([[across_x, down_x, x], [across_y, down_y, y], [0, 0, 1]], np.float64)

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


class Mappings(Versioned, Sequence[Mapping]):
    """The mappings of several regions of one source. They are held as arrays, for speed."""

    # For a slice, the whole sequence and where in it the slice starts. Tiles that are pasted a
    # slice at a time are blended by the weights of them all.
    part_of: "tuple[Mappings, int] | None" = None

    def __init__(self, source_size: Size, size: Size, affines: np.ndarray, contents: np.ndarray):
        self.source_size, self.size = source_size, size
        self.affines, self.contents = affines, contents
        affines.flags.writeable = contents.flags.writeable = False

    @classmethod
    def of(cls, mappings: Sequence[Mapping]) -> "Mappings":
        """Stack one or more mappings."""
        sizes = {(each.source_size, each.size) for each in mappings}
        if len(sizes) > 1:
            raise BadValueError("These mappings do not all have one source_size and one size.")
        affines, contents = zip(*((each.affine, each.content) for each in mappings), strict=True)
        return cls(*sizes.pop(), np.array(affines, np.float64), np.array(contents, np.float64))

    @property
    def are_alike(self) -> bool:
        """Whether all regions have one size, as tiles do."""
        sizes = np.hypot(self.affines[:, 2::2], self.affines[:, 3::2])
        return bool(np.allclose(sizes, sizes[0]))

    def __len__(self) -> int:
        return len(self.affines)

    @overload
    def __getitem__(self, index: int) -> Mapping: ...

    @overload
    def __getitem__(self, index: slice) -> "Mappings": ...

    def __getitem__(self, index: Any) -> "Mapping | Mappings":
        affines, contents = self.affines[index], self.contents[index]
        if affines.ndim > 1:
            part = Mappings(self.source_size, self.size, affines, contents)
            if isinstance(index, slice) and index.step in (None, 1) and len(part):
                whole, start = self.part_of or (self, 0)
                part.part_of = whole, start + index.indices(len(self))[0]
            return part
        affine, content = tuple(affines.tolist()), tuple(map(int, contents))
        return Mapping(self.source_size, self.size, affine, content)  # type: ignore[arg-type]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self)} mappings between {self.source_size} and {self.size}>"


def _numbers(values: Any) -> np.ndarray:
    try:
        return np.asarray(values.tolist() if hasattr(values, "detach") else values, np.float64)
    except (TypeError, ValueError) as error:
        raise BadValueError(f"The coordinates are not an array of numbers: {error}") from None


def _coordinates(values: Any, count: int) -> np.ndarray:
    array = _numbers(values)
    if array.shape == (0,):
        return array.reshape(0, count)
    if array.shape[-1:] != (count,):
        raise BadValueError(f"The coordinates have shape {array.shape}; expected (..., {count}).")
    return array


def _apply(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.asarray(points @ matrix[:2, :2].T + matrix[:2, 2])
