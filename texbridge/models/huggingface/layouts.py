"""From the sizes of a call's pictures to its conversions and their places. It needs no GL."""

import functools
import itertools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from texbridge.convert.to_tensor import regions
from texbridge.convert.to_tensor.options import Transform
from texbridge.errors import BadValueError
from texbridge.geometry.arithmetic import Size
from texbridge.geometry.placing import place, whole_picture
from texbridge.gl.buffer import check_size
from texbridge.models.huggingface import cutting, poses, steps
from texbridge.models.huggingface.families import Family
from texbridge.models.huggingface.outputs import Batch, Cut
from texbridge.models.huggingface.pieces import Cutter, Piece, target_of, whole_transform
from texbridge.models.huggingface.settings import Settings
from texbridge.tensor import dtypes

Sizes = tuple[tuple[Size, ...], ...]  # Of each picture of each sample or video.


class Layout(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype
    pieces: list[list[Piece]]  # For each picture.
    gaps: list[range]  # The elements that are zero.
    outputs: Mapping[str, Any]  # Beside the pixels.
    channel_axis: str | None  # As a tensor's `layout`.


class Layouts:
    """The layouts of one family at some settings, all of which are checked here."""

    def __init__(self, family: Family, settings: Settings, whole: Transform | None = None) -> None:
        """`whole` stands in for the settings of a family that does not cut."""
        self.family, self.settings = family, settings
        self._dtype = dtypes.resolve(family.dtype(settings))
        self.of_sizes = functools.lru_cache(32)(self._of_sizes)
        if family.cutting:
            self._cutter = Cutter(family, family.cutting, settings, self._dtype)
            self._room = family.cutting.room and family.cutting.room(settings)
        else:
            self._whole = whole or whole_transform(family, settings, self._dtype)
        if family.takes_boxes:
            self._box_unit = settings.positive("normalize_factor")

    def _of_sizes(self, samples: Sizes) -> Layout:
        if self.family.is_video:
            for frames in samples:
                _only(set(frames), "A video's frames have the sizes", "Resize them first")
        return self._of_cut(samples) if self.family.cutting else self._of_whole(samples)

    def _of_whole(self, samples: Sizes) -> Layout:
        transform, settings, family = self._whole, self.settings, self.family
        sizes = {place(transform, whole_picture(size)).size for size in set().union(*samples)}
        if len(sizes) > 1 and family.padding is steps.PAD_TO_SIZE and settings.is_on("do_pad"):
            width, height = map(max, zip(*sizes, strict=True))
            padded = Settings(settings, pad_size=[height, width])
            transform, sizes = whole_transform(family, padded, self._dtype), {(width, height)}
        size = _only(sizes, "The results would have the sizes", "Pass one source at a time")
        if family.is_video:
            _only(set(map(len, samples)), "The videos have the lengths", "Pass one at a time")
        stacking = cutting.by_sample if family.is_video else cutting.joined
        leading, starts = stacking([[1] * len(sample) for sample in samples], 1)
        target = target_of(size, self._dtype, channels=1 if transform.channels == 1 else 3)
        elements = math.prod(target.shape)
        pieces = [[Piece((), transform, target, start=start * elements)] for start in starts]
        cuts = [[Cut(size, (1, 1), 1) for size in sample] for sample in samples]
        return self._finished(leading + target.shape[1:], pieces, [], cuts)

    def of_boxes(self, samples: Sizes, boxes: Any) -> Layout:
        sizes, size = list(itertools.chain(*samples)), self._cutter.order.block_size
        target, pieces, count = target_of(size, self._dtype), [], 0
        for source_size, own in zip(sizes, poses.checked_boxes(boxes, len(sizes)), strict=True):
            located = regions.by_mapping(poses.box_mappings(own, source_size, size, self._box_unit))
            start = count * math.prod(target.shape)
            pieces.append([Piece((), self._cutter.plain, target, located, start)][: len(own)])
            count += len(own)
        return self._finished((count, *target.shape[1:]), pieces, [], [])

    def _of_cut(self, samples: Sizes) -> Layout:
        cutter, order = self._cutter, self._cutter.order
        cut_up = functools.cache(cutter.cut_up)
        made = [[cut_up(size, len(sample)) for size in sample] for sample in samples]
        cuts = [[cut for cut, _ in sample] for sample in made]
        # Some frames of a video may share their blocks. Then the first stands for them all.
        counts = [[cut.blocks for cut in sample[:: order.length("frame")]] for sample in cuts]
        most = max(itertools.chain(*counts))
        if most > (self._room or most):
            raise BadValueError(
                f"A picture has {most} patches, but there is room for {self._room}. Leave "
                "do_resize on, or pass a smaller picture."
            )
        leading, starts = cutter.how.stacking(counts, self._room or most)
        pieces = self._placed([[own for _, own in sample] for sample in made], starts)
        ends = map(sum, zip(starts, itertools.chain(*counts), strict=True))
        gaps = [
            range(end * order.block_elements, start * order.block_elements)
            for end, start in zip([0, *ends], [*starts, math.prod(leading)], strict=True)
            if start > end
        ]
        rows, *row_shape = cutter.block_shape
        return self._finished((*leading[:-1], leading[-1] * rows, *row_shape), pieces, gaps, cuts)

    def _placed(self, samples: list[list[list[Piece]]], starts: list[int]) -> list[list[Piece]]:
        """Move each picture's pieces to its blocks. A video's last frame fills its blocks up."""
        order, firsts = self._cutter.order, iter(starts)
        depth, placed = order.length("frame"), []
        for sample in samples:
            own: list[list[Piece]] = [[] for _ in sample]
            for group, first in zip(range(0, len(sample), depth), firsts, strict=False):
                for frame in range(depth):
                    index = min(group + frame, len(sample) - 1)
                    start = first * order.block_elements + frame * order.stride("frame")
                    own[index] += [
                        each._replace(start=start + each.start) for each in sample[index]
                    ]
            placed += own
        return placed

    def _finished(
        self,
        shape: tuple[int, ...],
        pieces: list[list[Piece]],
        gaps: list[range],
        cuts: list[list[Cut]],
    ) -> Layout:
        check_size(math.prod(shape) * self._dtype.itemsize, "The result")
        batch, outputs, how = Batch(self.settings, cuts, shape), {}, self.family.cutting
        for name, output in self.family.outputs.items():
            if (value := output(batch)) is not None:
                outputs[name] = value
            if isinstance(value, np.ndarray):
                value.flags.writeable = False  # Later calls return it again.
        channel_axis = None if how and how.in_patches else "NCHW"
        return Layout(shape, self._dtype, pieces, gaps, outputs, channel_axis)


def _only(values: set[Any], problem: str, remedy: str) -> Any:
    if len(values) > 1:
        raise BadValueError(f"{problem} {sorted(values)}; expected one. {remedy}.")
    return values.pop()
