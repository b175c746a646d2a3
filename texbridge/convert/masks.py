"""The `mask=` of a conversion to a picture. A mask reaches the shader in one of two ways.

In a paste, the masks of the batch items become one float32 tensor, which the paste kernel samples
beside each item (glsl/lib/item_masks.glsl). Any other mask is first resized to the target by a
conversion of its own, and is then read pixel for pixel.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from texbridge.convert.levels import refuse_wide_integers
from texbridge.convert.picture_regions import fit_frame
from texbridge.convert.picture_spec import Request
from texbridge.convert.to_tensor import to_tensor
from texbridge.engine.sources.base import Source
from texbridge.engine.spec import Pixels
from texbridge.errors import BadTypeError, BadValueError
from texbridge.geometry.mapping import Size
from texbridge.gl.kernel import Uniforms
from texbridge.tensor.tensor import Tensor


class ItemMasks(NamedTuple):
    """In a paste, a mask for each batch item."""

    values: Tensor
    size: Size
    items: tuple[int, int]  # See `mask_items`.
    spans_frame: bool  # Whether each lies over the whole frame, and not on its item.

    def uniforms(self, request: Request, frame: Size) -> Uniforms:
        place = np.zeros(4)
        if self.spans_frame:
            corner, step, _ = fit_frame(request, frame, True)
            place = np.concatenate([corner, step]) * np.tile(np.divide(self.size, frame), 2)
        return (
            ("maskSize", self.size),
            ("maskItems", self.items),
            ("maskFrame", tuple(place.tolist())),
        )


def normalised_mask(mask: Any, mask_mapping: Any, mapping: Any) -> tuple[Any, Any]:
    """Return a mask and its mapping, with two special cases put into the usual form."""
    if mask_mapping is not None and not mask_mapping:  # With no masks, nothing shows.
        return np.zeros((1, 1), np.float32), None
    is_paste = isinstance(mapping if mask_mapping is None else mask_mapping, Sequence)
    if isinstance(mask, list | tuple) and mask and not isinstance(mask[0], list | tuple):
        raise BadTypeError("mask= is a list of pictures. Stack them first: tb.to_tensor(masks).")
    shape = tuple(getattr(mask, "shape", ()))
    if is_paste and len(shape) == 3 and shape[2] > 1:  # Detectors give their masks as (N, H, W).
        is_tensor = isinstance(mask, Tensor)
        mask = mask.reshape((*shape, 1), layout="NHWC") if is_tensor else mask[..., None]
    return mask, mask_mapping


def count_masks(mask: Any, pixels: Pixels) -> int:
    """Return how many masks there are. `pixels` may describe only the first of an array's."""
    if pixels.channels != 1:
        raise BadValueError(
            f"The mask has {pixels.channels} channels{pixels.read_as}; expected one. Pick it "
            "with tb.to_tensor(mask, channels=...)."
        )
    shape = tuple(getattr(mask, "shape", ()))
    return int(shape[0]) if len(shape) == 4 else pixels.layers


def mask_items(masks: int, pictures: int, mappings: int, first_picture: int) -> tuple[int, int]:
    """Return the index of the first pasted item's mask, and the step to the next item's."""
    if masks not in (1, pictures, mappings):
        raise BadValueError(f"There are {masks} masks for {mappings} mappings.")
    if masks == 1:
        return 0, 0
    return first_picture if masks == pictures else 0, 1


def mask_tensor(mask: Any, source: Source, origin: Any) -> Tensor:
    """Return the masks, which `source` has opened, as the paste kernel reads them."""
    if source.pixels.element.is_integer:
        refuse_wide_integers(source)
    return to_tensor(mask, dtype="float32", origin=origin)
