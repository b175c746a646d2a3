"""The `mask=` of a conversion to a picture. A mask reaches the shader in one of two ways.

Masks that belong to mapped items become one float32 tensor, which the paste kernel samples beside
each item (glsl/lib/item_masks.glsl). Any other mask is first resized to the target by a conversion
of its own, and is then read pixel for pixel.
"""

from typing import Any, NamedTuple

import numpy as np

from texbridge.convert import doubts
from texbridge.convert.opening import open_source
from texbridge.convert.source import Source, pixels_of
from texbridge.convert.to_picture.regions import Fit
from texbridge.convert.to_picture.spec import Blending
from texbridge.convert.to_tensor.call import as_plain_floats
from texbridge.engine import units
from texbridge.engine.pixels import Pixels
from texbridge.engine.sources.base import Reader, batch_index
from texbridge.engine.sources.memory import TensorReader
from texbridge.engine.spec import Hardware
from texbridge.errors import BadTypeError, BadValueError
from texbridge.geometry.arithmetic import Size, have_one_shape
from texbridge.geometry.mapping import NO_PERSPECTIVE, Mapping, Mappings, checked_mapping
from texbridge.gl.device import Device
from texbridge.gl.kernel import Uniforms
from texbridge.tensor.tensor import Tensor

Mapped = Mapping | Mappings | None


class Mask(NamedTuple):
    """A mask that has been opened, and where it lies."""

    reader: Reader
    pixels: Pixels
    mapping: Mapped
    is_on_frame: bool
    is_per_item: bool  # Whether the paste kernel samples it.
    is_on_tensor: bool = False

    def blending(self, has_opacity: bool) -> Blending:
        if not self.is_per_item:
            return Blending(has_opacity, True)
        return Blending(has_opacity, True, self.pixels.size, self.pixels.kind == "logits")

    def item_masks(
        self, device: Device, origin: str, first: int, pictures: int, count: int
    ) -> "ItemMasks":
        """For `count` mappings, which take the items from `first` on out of so many pictures."""
        masks = self.pixels.items
        if masks not in (1, pictures, count):
            raise BadValueError(f"There are {masks} masks for {count} mappings.")
        if (doubt := doubts.of_mask(self.pixels)) and self.reader.bare_array is not None:
            doubt(self.reader.bare_array)
        reader = self.reader
        is_ready = self.pixels.element.dtype == np.float32 and not reader.facts
        if not (is_ready and isinstance(reader, TensorReader)):
            reader = TensorReader(device, as_plain_floats(reader, origin), "NHWC")
        items = (0, 0) if masks == 1 else (first if masks == pictures else 0, 1)
        return ItemMasks(reader, self.pixels.size, items, self.is_on_frame)

    def item(self, batch: int) -> int | None:
        """Return the `batch=` of the conversion that resizes it."""
        if isinstance(self.mapping, Mappings):
            return 0 if self.pixels.items == 1 else None
        return batch_index(batch, self.pixels.items) if self.pixels.items > 1 else 0


class ItemMasks(NamedTuple):
    reader: TensorReader
    size: Size
    items: tuple[int, int]  # The mask of the first pasted item, and the step to the next item's.
    is_on_frame: bool

    def bind(self, fit: Fit, frame: Size) -> Uniforms:
        self.reader.buffer().bind_texels(units.MASK)
        across, down = self.size[0] / frame[0], self.size[1] / frame[1]
        place = (
            fit.corner[0] * across,
            fit.corner[1] * down,
            fit.step[0] * across,
            fit.step[1] * down,
        )
        place = place if self.is_on_frame else (0, 0, 0, 0)
        return ("maskSize", self.size), ("maskItems", self.items), ("maskFrame", place)


def open_mask(
    device: Device,
    mask: Any,
    mask_mapping: Any,
    mapping: Mapped,
    target_size: Size | None,
    hardware: Hardware,
) -> Mask:
    is_on_frame = isinstance(mask_mapping, str) and mask_mapping == "frame"
    own = (
        None
        if mask_mapping is None or is_on_frame
        else checked_mapping("mask_mapping", mask_mapping)
    )
    is_sequence = isinstance(mapping if own is None else own, Mappings)
    if mask_mapping is not None and not is_on_frame and not own:  # With no masks, nothing shows.
        mask, own, is_on_frame = np.zeros((1, 1), np.float32), None, True
    reader = open_source(device, _as_pictures(mask, is_sequence))
    pixels = pixels_of(reader.kind, reader.facts, None, hardware)
    if pixels.channels != 1:
        raise BadValueError(
            f"The mask has {pixels.channels} channels{pixels.read_as}; expected one. Pick it with "
            "tb.Source(mask, bands=...)."
        )
    if mapping is None or own is not None:
        return Mask(reader, pixels, own, own is None, False)
    is_on_frame = is_on_frame or _only_fits_frame(pixels.size, mapping, target_size)
    if is_on_frame:
        return Mask(reader, pixels, None, True, is_sequence and pixels.items > 1)
    # Beyond a horizon, a mask could not go on outwards. Only the paste kernel samples it within.
    return Mask(reader, pixels, mapping, False, is_sequence or mapping.is_projective, True)


def _as_pictures(mask: Any, is_sequence: bool) -> Any:
    data = mask.data if type(mask) is Source else mask
    if isinstance(data, list | tuple) and data and not isinstance(data[0], list | tuple):
        raise BadTypeError("mask= is a list of pictures. Stack them first: tb.to_tensor(masks).")
    shape = tuple(getattr(data, "shape", ()))
    is_stated = type(mask) is Source and (mask.facts.layout or mask.facts.has_bands)
    if not is_sequence or len(shape) != 3 or shape[2] == 1 or is_stated:
        return mask
    # Detectors give their masks as (N, H, W).
    data = data.reshape((*shape, 1), layout="NHWC") if isinstance(data, Tensor) else data[..., None]
    return Source(Source.of(data, mask.facts) if type(mask) is Source else data, layout="NHWC")


def _only_fits_frame(size: Size, mapping: Mapping | Mappings, target_size: Size | None) -> bool:
    """Say whether a mask is the frame's and not the tensor's. Refuse one that could be either."""
    if not len(mapping.rows):
        return False
    frame = mapping.source_size
    steps = frame[0] / mapping.size[0], 0, 0, frame[1] / mapping.size[1]
    stretched = 0, 0, *steps, *NO_PERSPECTIVE, 0, 0, *mapping.size
    if abs(mapping.rows[0][0]) < 1e-6 and np.allclose(mapping.rows, stretched):
        return False  # The tensor is the frame, so both places are the same.
    fits_frame, fits_tensor = size in (frame, target_size), have_one_shape(size, mapping.size)
    if fits_frame == fits_tensor:
        both, conjunction = ("both", "and") if fits_frame else ("neither", "nor")
        raise BadValueError(
            f"The mask is {size[0]}×{size[1]}, which fits {both} the frame's {frame[0]}×{frame[1]} "
            f"{conjunction} the tensor's {mapping.size[0]}×{mapping.size[1]}. Say where it lies: "
            "mask_mapping='frame' or mask_mapping=x.mapping."
        )
    return fits_frame
