"""Sorting shapes into the tiles that they reach, for glsl/kernels/draw.comp. This needs no GL."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from texbridge.engine.plan.method import MOST_TAPS
from texbridge.gl.kernel import MOST_GROUPS
from texbridge.gl.tuning import Tuning

TILE = 64

_SHIFT = 6
_MOST_ENTRIES = 2**20  # That are sorted at a time.
_FEW_ENTRIES = 4096
_PIXEL_FETCHES = 8  # With what the rest of its work is counted as.


class Table(NamedTuple):
    """What one dispatch reads. The places count 16-byte texels."""

    data: bytes
    tiles: int
    first_list: int
    first_shape: int


def group_size(tuning: Tuning) -> tuple[int, int]:
    """The threads that share a tile. llvmpipe's are one vector, which a thin line nearly fills."""
    return (4, 2) if tuning.software else (16, 16)


def tables(shapes: np.ndarray, tuning: Tuning) -> Iterator[Table]:
    """Yield the dispatches for rows of float32 that each start with a box of pixels, not empty.

    There is one, unless it would outlast a driver's patience or a thread's loop budget.
    """
    boxes = shapes[:, :4].astype(np.int32).T
    sides = boxes[2:] - boxes[:2]
    firsts = boxes[:2] >> _SHIFT
    spans = ((boxes[2:] + (TILE - 1)) >> _SHIFT) - firsts
    entries = int(np.dot(spans[0], spans[1].astype(np.int64)))
    excess, most_tiles = entries / _MOST_ENTRIES, tuning.most_fetches / (TILE**2 * _PIXEL_FETCHES)
    if entries > most_tiles:
        visited = sides.prod(0, np.int64).sum() + entries * math.prod(group_size(tuning))
        excess = max(excess, visited / TILE**2 / most_tiles)
    if excess <= 1 or len(shapes) == 1:
        if entries > _FEW_ENTRIES and (boxes == boxes[:, :1]).all():  # As masks on the GPU have.
            tiles, lists = _sorted(firsts[:, :1], spans[:, :1])[0], np.arange(len(shapes))
            tiles[:, 2:] = 0, len(shapes)
        else:
            tiles, lists = _sorted(firsts, spans)
        step = MOST_GROUPS if excess <= 1 else int(max(min(most_tiles, MOST_GROUPS), 1))
        excess = _most_rounds(tiles, lists, sides, tuning) / MOST_TAPS
        if excess <= 1:
            listed = lists.astype(np.int32).tobytes() + bytes(-len(lists) % 4 * 4)
            for start in range(0, len(tiles), step):
                part = tiles[start : start + step]
                data = b"".join((part.tobytes(), listed, shapes.tobytes()))
                yield Table(data, len(part), len(part), len(part) + len(listed) // 16)
            return
    for part in np.array_split(shapes, min(math.ceil(excess), len(shapes))):
        yield from tables(part, tuning)


def _sorted(firsts: np.ndarray, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each tile's corner and the ends of its list, and the lists of shapes end to end."""
    counts = spans[0] * spans[1]
    ends = counts.cumsum()
    numbers = np.arange(len(counts)).repeat(counts)
    rows, columns = np.divmod(np.arange(ends[-1]) - (ends - counts)[numbers], spans[0][numbers])
    places = (firsts[1] << 16 | firsts[0])[numbers] + (rows << 16) + columns
    keys = places << 32 | numbers
    keys.sort()
    lists, places = keys.view(np.int32)[0::2], keys.view(np.int32)[1::2]
    starts = (places[1:] != places[:-1]).nonzero()[0] + 1
    tiles = np.empty((len(starts) + 1, 4), np.int32)
    tiles[0, 2], tiles[1:, 2], tiles[:-1, 3], tiles[-1, 3] = 0, starts, starts, len(keys)
    tiles[:, :2] = places[tiles[:, 2]].view(np.int16).reshape(-1, 2)
    tiles[:, :2] <<= _SHIFT
    return tiles, lists


def _most_rounds(tiles: np.ndarray, lists: np.ndarray, sides: np.ndarray, tuning: Tuning) -> int:
    """Return a bound on the rounds of any thread's loops."""
    width, height = group_size(tuning)
    others = 8  # For each shape: its turn in the list, and the loops of the other kinds.
    most = int((tiles[:, 3] - tiles[:, 2]).max()) * (TILE**2 // (width * height) + others)
    if most <= MOST_TAPS:
        return most
    across, down = -(-np.minimum(sides, TILE) // [[width], [height]])
    so_far = np.append(0, (across * down + others)[lists].cumsum())
    return int((so_far[tiles[:, 3]] - so_far[tiles[:, 2]]).max())
