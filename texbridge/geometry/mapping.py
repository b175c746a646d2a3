"""The geometry between a source and its tensor."""

import functools
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from texbridge import checks
from texbridge.errors import BadTypeError, BadValueError
from texbridge.geometry import matrices, tiles
from texbridge.geometry.arithmetic import Affine, Box, Rows, Size
from texbridge.geometry.points import coordinates, projected, projected_boxes
from texbridge.geometry.roi import first_of_run
from texbridge.stored import Versioned

# A mapping as a row of numbers: `affine`, `perspective` and `content`.
AFFINE, PERSPECTIVE, CONTENT = slice(0, 6), slice(6, 9), slice(9, 13)
NO_PERSPECTIVE = 1.0, 0.0, 0.0

_MATRIX_ENTRIES = [[2, 4, 0], [3, 5, 1], [7, 8, 6]]  # Where each lies in a row.


class _Projecting:
    """What one mapping and a sequence do with coordinates. Item i goes through mapping i."""

    @property
    def rows(self) -> Rows:
        raise NotImplementedError

    @property
    def matrix(self) -> np.ndarray:
        raise NotImplementedError

    def _source_sizes(self, rank: int) -> Any:
        raise NotImplementedError

    def to_source(self, points: Any) -> np.ndarray:
        """Map an array of (x, y) from the tensor to the source. Further columns pass unchanged."""
        return projected(self.matrix, coordinates(points, 2, takes_more=True))

    def to_tensor(self, points: Any) -> np.ndarray:
        """Map an array of (x, y) from the source to the tensor. Further columns pass unchanged."""
        return projected(np.linalg.inv(self.matrix), coordinates(points, 2, takes_more=True))

    def boxes_to_source(self, xyxy: Any, *, clip: bool = False) -> np.ndarray:
        """Map (left, top, right, bottom) boxes to the upright source boxes that hold them."""
        boxes = projected_boxes(self.matrix, coordinates(xyxy, 4, takes_more=True))
        if clip:
            boxes[..., :4] = boxes[..., :4].clip(0, np.tile(self._source_sizes(boxes.ndim), 2))
        return boxes


@dataclass(frozen=True)
class Mapping(Versioned, _Projecting):
    """The geometry between a source and its tensor.

        boxes = tb.to_tensor(frame, tb.presets.YOLO).mapping.boxes_to_source([[0, 140, 640, 500]])

    Coordinates are continuous, from the top left: the first pixel covers 0..1. `content` is the
    tensor's box that is not letterbox padding.
    """

    _FORMAT = 2

    source_size: Size
    size: Size
    affine: Affine
    content: Box
    # What x and y are divided by: at the corner, and for a step across and a step down. A mapping
    # that was made from a matrix or from points has it, so all of those share their shaders.
    perspective: tuple[float, float, float] | None = None

    # The sequence that it was taken from, and its index. See `Mappings.part_of`.
    part_of = None  # type: tuple[Mappings, int] | None

    @staticmethod
    def from_matrix(matrix: Any, source_size: Size, size: Size) -> "Mapping | Mappings":
        """Make a mapping from a 2×3 or 3×3 matrix that takes the tensor's (x, y, 1) to the source.

            sheared = tb.Mapping.from_matrix([[2, 0.5, 10], [0, 2, 10]], frame.size, (64, 64))

        N matrices give a sequence.
        """
        source_size = checks.picture_size("source_size", source_size)
        size = checks.picture_size("size", size)
        checked = matrices.normalised(matrices.square(matrix), size)
        rows = np.zeros((checked.size // 9, CONTENT.stop))
        rows[:, _MATRIX_ENTRIES], rows[:, -2:] = checked, size
        mappings = Mappings(source_size, size, rows, is_projective=True)
        return mappings if checked.ndim == 3 else mappings.alone(0)

    @staticmethod
    def from_opencv(matrix: Any, source_size: Size, size: Size) -> "Mapping | Mappings":
        """Make a mapping from the matrix that `warpAffine` or `warpPerspective` would take."""
        return Mapping.from_matrix(matrices.from_opencv(matrix), source_size, size)

    @staticmethod
    def from_points(
        source_points: Any,
        tensor_points: Any,
        source_size: Size,
        size: Size,
        kind: str = "similarity",
    ) -> "Mapping | Mappings":
        """Fit a "similarity", "affine" or "perspective" mapping to (K, 2) points, by least squares.

        (N, K, 2) points on either side give a sequence.
        """
        fitted = matrices.fitted(source_points, tensor_points, kind)
        return Mapping.from_matrix(fitted, source_size, size)

    @staticmethod
    def of_row(source_size: Size, size: Size, row: Any, is_projective: bool = False) -> "Mapping":
        left, top, right, bottom = row[CONTENT]
        content = int(left), int(top), int(right), int(bottom)
        perspective = tuple(row[PERSPECTIVE]) if is_projective else None
        return Mapping(source_size, size, tuple(row[AFFINE]), content, perspective)

    @property
    def rows(self) -> Rows:
        return [(*self.affine, *(self.perspective or NO_PERSPECTIVE), *self.content)]

    @property
    def identity(self) -> object:
        """What tells it from an equal mapping that is a tile of another grid, or of none."""
        return self.part_of and (id(self.part_of[0]), self.part_of[1])

    @property
    def is_projective(self) -> bool:
        return self.perspective is not None

    @property
    def matrix(self) -> np.ndarray:
        """The 3×3 matrix that takes a column (x, y, 1) of the tensor to the source."""
        return np.array(self.rows[0], np.float64)[_MATRIX_ENTRIES]

    def _source_sizes(self, rank: int) -> Any:
        return self.source_size

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"part_of": _if_tiles(self.part_of)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        vars(self)["part_of"] = state.get("part_of")


class Mappings(_Projecting, Sequence[Mapping]):
    """A sequence of mappings to tensors of one size. They are held as one array, for speed."""

    _FORMAT = 2

    # For a slice, the whole sequence and where in it the slice starts. Tiles that are pasted a
    # slice at a time are blended by the weights of them all.
    part_of: "tuple[Mappings, int] | None" = None

    def __init__(
        self,
        source_size: Size | list[Size],
        size: Size,
        rows: np.ndarray,
        is_projective: bool = False,
    ) -> None:
        """`source_size` is a list where the sources differ in size."""
        self._sources, self.size, self.is_projective = source_size, size, is_projective
        self._rows = rows
        rows.flags.writeable = False

    @classmethod
    def of(cls, mappings: Sequence[Mapping]) -> "Mappings":
        """Stack one or more mappings. Neighbours from one sequence are a slice of it again."""
        first = mappings[0]
        if first.part_of:
            whole, start = first.part_of
            if all(
                each.part_of and each.part_of[0] is whole and each.part_of[1] == index
                for index, each in enumerate(mappings, start)
            ):
                return whole[start : start + len(mappings)]
        if any(each.size != first.size for each in mappings):
            raise BadValueError("These mappings do not all have one source_size and one size.")
        sources = [each.source_size for each in mappings]
        return cls(
            sources if len(set(sources)) > 1 else first.source_size,
            first.size,
            np.array([each.rows[0] for each in mappings], np.float64),
            any(each.perspective for each in mappings),
        )

    @property
    def rows(self) -> np.ndarray:
        return self._rows

    @property
    def has_one_source(self) -> bool:
        return not isinstance(self._sources, list)

    @property
    def identity(self) -> object:
        return id(self)

    @property
    def source_size(self) -> Size:
        if isinstance(self._sources, list):
            raise BadValueError("These mappings do not all have one source_size. Index one.")
        return self._sources

    def _source_sizes(self, rank: int) -> Any:
        return np.reshape(self._sources, (-1, *(1,) * (rank - 2), 2))

    @property
    def matrix(self) -> np.ndarray:
        """The (N, 3, 3) matrices from the tensors to the source."""
        return self._rows[:, _MATRIX_ENTRIES]

    @functools.cached_property
    def tiles(self) -> "tiles.Tiles | None":
        """How these mappings lie, if they are upright and leave nothing of the source uncovered."""
        boxes = projected_boxes(self.matrix, self._rows[:, CONTENT])
        return tiles.covering(self.matrix, boxes, self.source_size)

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Mapping: ...

    @overload
    def __getitem__(self, index: slice) -> "Mappings": ...

    def __getitem__(self, index: Any) -> "Mapping | Mappings":
        rows, sources = self._rows[index], self._sources
        part: Mapping | Mappings
        if rows.ndim == 1:
            part = self.alone(index)
        else:
            if isinstance(sources, list):
                sources = [sources[n] for n in np.arange(len(self))[index]]
                sources = sources[0] if len(set(sources)) == 1 else sources
            part = Mappings(sources, self.size, rows, self.is_projective)
        if len(rows) and (first := first_of_run(index, len(self))) is not None:
            whole, start = self.part_of or (self, 0)
            vars(part)["part_of"] = whole, start + first
        return part

    def alone(self, index: int) -> Mapping:
        """Return one mapping, which does not remember the others."""
        row, sources = self._rows[index].tolist(), self._sources
        source_size = sources[index] if isinstance(sources, list) else sources
        return Mapping.of_row(source_size, self.size, row, self.is_projective)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self)} mappings between {reprlib.repr(self._sources)} and {self.size}>"

    def __getstate__(self) -> dict[str, Any]:
        return {
            "version": self._FORMAT,
            "source_size": self._sources,
            "size": self.size,
            "affines": self._rows[:, AFFINE],
            "contents": self._rows[:, CONTENT],
            "perspectives": self._rows[:, PERSPECTIVE] if self.is_projective else None,
            "part_of": _if_tiles(self.part_of),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        fields = checks.pickled_fields("Mappings", state, self._FORMAT)
        perspectives, rows = fields.get("perspectives"), np.empty((len(fields["affines"]), 13))
        rows[:, AFFINE], rows[:, CONTENT] = fields["affines"], fields["contents"]
        rows[:, PERSPECTIVE] = NO_PERSPECTIVE if perspectives is None else perspectives
        Mappings.__init__(
            self, fields["source_size"], fields["size"], rows, perspectives is not None
        )
        self.part_of = fields.get("part_of")


def _if_tiles(part_of: tuple[Mappings, int] | None) -> tuple[Mappings, int] | None:
    """Only tiles need the rest of their sequence, so no other pickle is burdened with it."""
    is_needed = part_of and part_of[0].has_one_source and part_of[0].tiles
    return part_of if is_needed else None


def checked_mapping(name: str, value: Any) -> Mapping | Mappings | None:
    """Return an option as one mapping or a sequence. An empty list, which has no sizes, is None."""
    if isinstance(value, (Mapping, Mappings)):
        return value
    if not isinstance(value, list | tuple) or not all(isinstance(m, Mapping) for m in value):
        raise BadTypeError(
            f"{name} is {reprlib.repr(value)}; expected a tb.Mapping or a sequence of them, such "
            "as the x.mapping of a tensor from to_tensor."
        )
    return Mappings.of(value) if value else None
