"""What processors return beside the pixels. All of it follows from the pictures' sizes.

An array becomes the caller's kind of tensor, a list stays one, and None is left out.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from texbridge.geometry.arithmetic import Size
from texbridge.models.huggingface.canvases import grid_number
from texbridge.models.huggingface.settings import Settings


class Cut(NamedTuple):
    """What became of one picture."""

    size: Size  # Its own.
    grid: Size  # Its tiles or patches, across and down.
    blocks: int  # With its overview.


class Batch(NamedTuple):
    settings: Settings
    samples: list[list[Cut]]
    shape: tuple[int, ...]  # Of the pixels.

    @property
    def cuts(self) -> list[Cut]:
        return [cut for sample in self.samples for cut in sample]


Output = Callable[[Batch], Any]


def _integers(values: Any) -> np.ndarray:
    return np.array(values, np.int64)


def _filled(counts: Any, room: int) -> np.ndarray:
    """Return a row for each count, which starts with so many ones."""
    return _integers(np.arange(room) < _integers(counts)[..., None])


def _padded(batch: Batch, value: Callable[[Cut], int], filler: int) -> np.ndarray:
    """Return a row for each sample, with a value for each of its pictures."""
    most = batch.shape[1]
    return _integers(
        [[*map(value, cuts), *[filler] * (most - len(cuts))] for cuts in batch.samples]
    )


def sizes(batch: Batch) -> np.ndarray:
    return _integers([cut.size[::-1] for cut in batch.cuts])


def video_sizes(batch: Batch) -> np.ndarray:
    return _integers([frames[0].size[::-1] for frames in batch.samples])


def resized_video_sizes(batch: Batch) -> np.ndarray:
    return _integers([batch.settings.size("size")[::-1]] * len(batch.samples))


def grids(batch: Batch) -> np.ndarray:
    return _integers([cut.grid[::-1] for cut in batch.cuts])


def still_grids(batch: Batch) -> np.ndarray:
    return _integers([(1, *cut.grid[::-1]) for cut in batch.cuts])


def video_grids(batch: Batch) -> np.ndarray:
    depth = batch.settings.count("temporal_patch_size")
    return _integers([(-(-len(cuts) // depth), *cuts[0].grid[::-1]) for cuts in batch.samples])


def block_counts(batch: Batch) -> np.ndarray:
    return _integers([cut.blocks for cut in batch.cuts])


def picture_counts(batch: Batch) -> np.ndarray:
    return _integers([len(cuts) for cuts in batch.samples if cuts])


def no_crops(batch: Batch) -> np.ndarray:
    return _integers([0] * len(batch.cuts))


def patch_mask(batch: Batch) -> np.ndarray:
    return _filled(block_counts(batch), batch.shape[1]).astype(np.int32)


def patch_positions(batch: Batch) -> np.ndarray:
    positions = np.full((*batch.shape[:2], 2), -1, np.int64)
    for row, cut in zip(positions, batch.cuts, strict=True):
        row[: cut.blocks, 1], row[: cut.blocks, 0] = np.divmod(range(cut.blocks), cut.grid[0])
    return positions


def pooled_counts(batch: Batch) -> np.ndarray:
    pooled = batch.settings.count("pooling_kernel_size") ** 2
    return _integers([cut.blocks // pooled for cut in batch.cuts])


def pixel_mask(batch: Batch) -> np.ndarray:
    """It is two thirds as large as the pixels, so it is only a view of one value for each tile."""
    mask = _filled([sum(cut.blocks for cut in cuts) for cuts in batch.samples], batch.shape[1])
    return np.broadcast_to(mask[..., None, None], mask.shape + batch.shape[-2:])


def splits(axis: int) -> Output:
    def output(batch: Batch) -> list[list[int]] | None:
        counts = [[cut.grid[axis] * (cut.blocks > 1) for cut in cuts] for cuts in batch.samples]
        return counts if batch.settings.is_on("return_row_col_info") else None

    return output


def tile_counts(batch: Batch) -> list[list[int]]:
    return [[cut.blocks for cut in cuts] for cuts in batch.samples]


def grid_numbers(batch: Batch) -> np.ndarray:
    return _padded(batch, lambda cut: grid_number(cut.grid, batch.shape[2]), 0)


def tile_mask(batch: Batch) -> np.ndarray:
    """A picture that is only padding still has its first tile."""
    return _filled(_padded(batch, lambda cut: cut.blocks, 1), batch.shape[2])
