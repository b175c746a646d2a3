"""The conversions that turn one picture into its tiles or patches."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from texbridge.convert.to_tensor import regions
from texbridge.convert.to_tensor.options import Transform
from texbridge.convert.to_tensor.regions import Located
from texbridge.convert.to_tensor.spec import Target
from texbridge.engine.store import Order
from texbridge.errors import BadValueError
from texbridge.geometry.arithmetic import Size
from texbridge.gl.buffer import check_size
from texbridge.models.huggingface import steps, transforms
from texbridge.models.huggingface.cutting import Cutting
from texbridge.models.huggingface.families import Family
from texbridge.models.huggingface.outputs import Cut
from texbridge.models.huggingface.settings import Settings

_UNSCALED: dict[str, Any] = {"scale": None, "mean": None, "std": None}
# What a picture is between two resizes. The fourth channel only makes each pixel a whole word.
STAGE: dict[str, Any] = _UNSCALED | {"channels": "rgbb", "layout": "NHWC"}


class Piece(NamedTuple):
    """One conversion of a picture."""

    stages: tuple[Transform, ...]  # What the picture goes through first.
    transform: Transform
    target: Target
    located: Located | None = None
    start: int = 0  # Its first element.


def target_of(size: Size, dtype: np.dtype, order: Order | None = None, channels: int = 3) -> Target:
    return Target((1, channels, size[1], size[0]), "NCHW", dtype, None, order)


def whole_transform(family: Family, settings: Settings, dtype: np.dtype) -> Transform:
    return _suited(transforms.of_settings(settings, family), dtype)


def _suited(transform: Transform, dtype: np.dtype) -> Transform:
    """Bytes count to 255 by themselves."""
    return transform.replace(**_UNSCALED) if dtype == np.uint8 else transform


class Cutter:
    """One family at some settings, all of which are checked here."""

    def __init__(self, family: Family, how: Cutting, settings: Settings, dtype: np.dtype) -> None:
        self._family, self.how, self._settings, self._dtype = family, how, settings, dtype
        self.order = order = how.order(settings)
        self.plain = _suited(transforms.without_sizes(settings, family), dtype)
        self._patches_a_side = side = order.digits("x")[1][0]
        # What one block is in the result: some rows, and the shape of each.
        self.block_shape: tuple[int, ...] = 1, 3, *order.block_size[::-1]
        if how.in_patches:
            self.block_shape = side**2, order.block_elements // side**2
        if how.canvas:
            how.canvas(settings, order.block_size, 1)

    def cut_up(self, size: Size, count: int) -> tuple[Cut, list[Piece]]:
        """`count` is the number of pictures in its sample or video."""
        how, order, plain, block = self.how, self.order, self.plain, self.order.block_size
        assert how.canvas
        canvas, one_block = (
            how.canvas(self._settings, size, count),
            target_of(block, self._dtype, order),
        )
        if canvas.is_squared:
            pad = steps.mean_as_bytes(self._settings)
            squared = plain.replace(size=block, margin="square", pad=pad)
            return Cut(size, (1, 1), 1), [Piece((), squared, one_block)]
        across, down = -(-canvas.size[0] // block[0]), -(-canvas.size[1] // block[1])
        blocks = across * down
        check_size(blocks * order.block_elements * self._dtype.itemsize, "The result")

        _, *resizes = (each for each, _ in itertools.groupby((size, *canvas.stages)))
        stages = tuple(plain.replace(size=each, **STAGE) for each in resizes)
        fitted = plain.replace(size=canvas.size)
        if canvas.picture:
            fitted = plain.replace(
                size=canvas.size, resize=canvas.picture, fit="pad", anchor=how.anchor
            )
        if (across * block[0], down * block[1]) == canvas.size:
            pieces = [Piece(stages, fitted, target_of(canvas.size, self._dtype, order))]
        elif how.in_patches:
            raise BadValueError(
                f"The picture is {size[0]}×{size[1]}, which is no multiple of {block[0]} pixels. "
                "Leave do_resize on."
            )
        else:
            pieces = [self._in_uneven_tiles(canvas.size, fitted.replace(**STAGE))]

        overview = Piece(stages, plain.replace(size=block), one_block)
        if how.overview == "first":
            pieces = [overview, pieces[0]._replace(start=order.block_elements)]
        elif how.overview and blocks > 1:
            pieces.append(overview._replace(start=blocks * order.block_elements))
        grid = across * self._patches_a_side, down * self._patches_a_side
        return Cut(size, grid, blocks + len(pieces) - 1), pieces

    def _in_uneven_tiles(self, size: Size, stage: Transform) -> Piece:
        """The tiles at the edges are smaller, so each is resized and cropped as a picture is."""
        tile = self.order.block_size
        each = whole_transform(self._family, self._settings, self._dtype).replace(isolate=True)
        if each.fixed_size(None) != tile:
            raise self._settings.refusal(
                "image_grid_pinpoints", "they leave smaller tiles, which needs do_center_crop"
            )
        corners = np.mgrid[: size[1] : tile[1], : size[0] : tile[0]][::-1].reshape(2, -1).T
        boxes = np.hstack([corners, np.minimum(tile, size - corners)])
        located = regions.by_roi(each, boxes, None)
        return Piece((stage,), each, target_of(tile, self._dtype), located)
