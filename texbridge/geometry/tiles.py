"""Telling whether some regions are tiles of a picture, and which of them overlap."""

from typing import NamedTuple

import numpy as np

from texbridge.geometry.arithmetic import Size

_MOST_CELLS = 2**24


class Tiles(NamedTuple):
    """Upright boxes that together cover a picture."""

    edges: np.ndarray  # Four rows: each box's left, top, right and bottom.
    are_alike: bool  # Whether all have one size, as those of a grid do.
    overlap: bool

    def earlier_neighbours(self, part: range) -> np.ndarray:
        """Return the indices of the tiles before `part` that overlap one of its own."""
        own = self.edges[:, part.start : part.stop]
        around = np.concatenate([own[:2].min(1), own[2:].max(1)])
        (near,) = _overlap(self.edges[:, : part.start], around).nonzero()
        if len(near) * len(part) > _MOST_CELLS:
            return near
        return np.asarray(near[_overlap(self.edges[:, near, None], own[:, None]).any(1)])


def _overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    across = (first[0] < second[2]) & (first[2] > second[0])
    return np.asarray(across & (first[1] < second[3]) & (first[3] > second[1]))


def covering(matrices: np.ndarray, boxes: np.ndarray, size: Size) -> Tiles | None:
    """Return the boxes of some mappings as Tiles, unless they are slanted or leave a gap."""
    clipped = boxes.round(6).clip(0, size * 2)
    shows = (clipped[:, 2:] > clipped[:, :2]).all(1)
    shown, steps = clipped[shows], matrices[shows]
    is_slanted = (steps[:, 0, :2] * steps[:, 1, :2]).any() or steps[:, 2, :2].any()
    if is_slanted or (shown[:, 2:] - shown[:, :2]).prod(1).sum() < size[0] * size[1] * 0.999:
        return None
    # Count the boxes over each cell of the grid that their edges make, with a summed-area table.
    xs, ys = (np.unique([0, size[axis], *shown[:, axis::2].ravel()]) for axis in (0, 1))
    if len(xs) * len(ys) > _MOST_CELLS:  # Tiles share their edges, and scattered boxes do not.
        return None
    x, y = xs.searchsorted(shown[:, 0::2]), ys.searchsorted(shown[:, 1::2])
    corners = np.zeros((len(ys), len(xs)), np.int32)
    np.add.at(corners, (y[:, [0, 0, 1, 1]], x[:, [0, 1, 0, 1]]), [1, -1, -1, 1])
    counts = corners.cumsum(0, np.int32).cumsum(1, np.int32)[:-1, :-1]
    if not counts.all():
        return None
    sides = np.hypot(steps[:, 0, :2], steps[:, 1, :2])
    edges = np.where(shows, clipped.T, 0)
    return Tiles(edges, bool(np.allclose(sides, sides[0])), bool(counts.max() > 1))
