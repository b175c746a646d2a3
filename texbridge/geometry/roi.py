"""Regions of a source."""

import itertools
import operator
import reprlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from texbridge import checks
from texbridge.errors import BadTypeError, BadValueError, LimitError
from texbridge.geometry.arithmetic import FARTHEST, Rows, Size
from texbridge.geometry.points import as_numbers, coordinates
from texbridge.stored import Versioned

_LEAST = np.array([-FARTHEST, -FARTHEST, 0, 0, -FARTHEST])
_MOST_TILES = 2**20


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
    def from_xyxy(boxes: Any, square: bool = False, scale: float = 1) -> np.ndarray:
        """Return (left, top, right, bottom) boxes as an array of regions, for `roi=`.

            crops = tb.to_tensor(frame, size=(64, 64), roi=tb.Roi.from_xyxy([[0, 0, 9, 9]]))

        `square` and `scale` enlarge each about its centre. An empty or inverted box keeps its place
        in the batch. Its crop is all padding, and nothing is pasted back for it.
        """
        corners = coordinates(boxes, 4)
        sizes = np.maximum(corners[..., 2:] - corners[..., :2], 0)
        if (factor := checks.number("from_xyxy: scale", scale)) <= 0:
            raise BadValueError(f"from_xyxy: scale is {scale}; expected a number above 0.")
        enlarged = sizes * factor
        if checks.flag("from_xyxy: square", square):
            enlarged[...] = enlarged.max(-1, keepdims=True) * sizes.all(-1, keepdims=True)
        return np.concatenate([corners[..., :2] + (sizes - enlarged) / 2, enlarged], axis=-1)

    @staticmethod
    def grid(source_size: Size, tile_size: Size | int, overlap: Size | int = 0) -> np.ndarray:
        """Return an array of equal tiles that cover a picture of (width, height), row by row.

        Neighbours overlap by at least `overlap` pixels. The last tile of a row or a column moves
        back to end at the picture's edge. Only a tile larger than the picture reaches outside it.
        A slice of the array remembers it, so tiles may be pasted back a few at a time.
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
        tiles = np.column_stack([x.ravel(), y.ravel(), np.full((x.size, 2), tile, np.float64)])
        return Grid.of(tiles)


class Tiling:
    """The tiles of one `Roi.grid`, which all slices of it share."""

    def __init__(self, tiles: np.ndarray) -> None:
        self.tiles = tiles
        self.placed: tuple[Any, Any] = None, None  # What placing.py last worked out for them all.


class Grid(np.ndarray):
    """An array of regions that knows which tiles of a grid it holds. Other arrays do not."""

    part_of: tuple[Tiling, int] | None = None  # The grid, and the first of its tiles here.

    @classmethod
    def of(cls, tiles: np.ndarray, part_of: tuple[Tiling, int] | None = None) -> "Grid":
        grid = tiles.view(cls)
        grid.part_of = part_of or (Tiling(tiles), 0)
        return grid

    def __getitem__(self, key: Any) -> Any:
        part = np.asarray(self)[key]
        first = first_of_run(key, len(self))
        if self.part_of is None or first is None or self.ndim < 2:
            return part
        return Grid.of(part, (self.part_of[0], self.part_of[1] + first))

    def __reduce__(self) -> Any:
        return np.asarray(self).__reduce__()


def first_of_run(key: Any, length: int) -> int | None:
    """Return where an index or a slice of neighbours starts. Other keys give None."""
    if isinstance(key, slice):
        return key.indices(length)[0] if key.step in (None, 1) else None
    return int(key) % length if isinstance(key, int | np.integer) else None


_ROI_FIELDS = operator.attrgetter("x", "y", "width", "height", "angle")


def _pair(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


def region_rows(roi: Any) -> tuple[Rows, bool]:
    """Return a `roi=` as rows of x, y, width, height and angle, and whether it is a list."""
    if isinstance(roi, Roi):
        return [_ROI_FIELDS(roi)], False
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
    given = as_numbers(roi)
    given = given.reshape(0, 4) if given.shape == (0,) else given
    if given.ndim not in (1, 2) or given.shape[-1] not in (4, 5):
        raise BadValueError(
            f"roi has shape {given.shape}; expected (N, 4) or (N, 5): x, y, width, height, angle."
        )
    rows = np.zeros((given.size // given.shape[-1], 5))
    rows[:, : given.shape[-1]] = given
    is_valid = (rows <= FARTHEST) & (rows >= _LEAST)
    if np.count_nonzero(is_valid) < rows.size:
        index = int(is_valid.argmin()) // 5
        raise BadValueError(
            f"Region {index} is {rows[index].tolist()}; expected finite numbers up to "
            f"{FARTHEST:,.0f}, and a width and a height that are not negative."
        )
    return rows, given.ndim == 2
