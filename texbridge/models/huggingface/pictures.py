"""A processor's sources: how they nest into samples or videos, and opening them."""

from typing import Any, NamedTuple

import numpy as np

from texbridge import checks
from texbridge.convert.opening import Reading, as_list, open_source
from texbridge.convert.source import pixels_of
from texbridge.engine.pixels import Pixels
from texbridge.engine.sources.base import Reader
from texbridge.engine.spec import Hardware
from texbridge.errors import BadValueError
from texbridge.gl.device import Device


class StandIn(np.ndarray):
    """Carries a source past transformers' checks, which let only arrays and Pillow images by.

    It has no pixels, so that nothing can mistake them for the source's.
    """

    source: Any


def with_stand_ins(things: Any) -> Any:
    if (listed := as_list(things)) is not None:
        return [with_stand_ins(each) for each in listed]
    image, tensor = checks.loaded("PIL.Image", "Image"), checks.loaded("torch", "Tensor")
    if isinstance(things, (np.ndarray, image, tensor)):
        return things
    stand_in = np.empty((0, 0, 3), np.uint8).view(StandIn)
    stand_in.source = things
    return stand_in


def leaves(things: Any) -> list[Any]:
    if (listed := as_list(things)) is not None:
        return [leaf for each in listed for leaf in leaves(each)]
    return [things.source if type(things) is StandIn else things]


class Picture(NamedTuple):
    reader: Reader
    item: int
    pixels: Pixels


def refuse_floats(pictures: list[Picture]) -> None:
    """We read floats from 0 to 1, so without do_rescale they would come out 255 times too large."""
    for _, _, pixels in pictures:
        if pixels.element.dtype.kind in "fV" and pixels.white is None:
            raise BadValueError(
                "do_rescale is off, but the source holds floats, which are read from 0 to 1. Leave "
                "do_rescale on, or say what white is with tb.Source(x, white=255)."
            )


class Opener(NamedTuple):
    """Use it inside the guard."""

    device: Device
    hardware: Hardware
    reading: Reading
    nests: bool  # Whether a flat list is one sample or video, and not one for each picture.

    def samples(self, things: Any) -> list[list[Picture]]:
        found, _ = self._groups(things)
        if not any(found):
            raise BadValueError("The list of sources is empty; expected at least one picture.")
        if self.nests or any(as_list(each) is not None for each in as_list(things) or ()):
            return found
        return [[picture] for group in found for picture in group]

    def _groups(self, things: Any) -> tuple[list[list[Picture]], bool]:
        """Each innermost list and each batch is a group. Also say if this is just one picture."""
        if (listed := as_list(things)) is None:
            return self._opened(things)
        parts = [self._groups(each) for each in listed]
        groups = [group for own, _ in parts for group in own]
        if all(is_single for _, is_single in parts):
            return [[picture for (picture,) in groups]], False
        is_flat = all(as_list(each) is None for each in listed)
        if self.nests and is_flat and len(groups) > 1 and max(map(len, groups)) == 1:
            raise BadValueError(
                "These batches of one picture could be one video or sample, or one each. Take the "
                "batch axis away with x.reshape(x.shape[1:]), and put each video's in a list."
            )
        return groups, False

    def _opened(self, thing: Any) -> tuple[list[list[Picture]], bool]:
        source = leaves(thing)[0]
        reader = open_source(self.device, source, self.reading)
        if source is not thing and reader.items != 1:
            raise BadValueError(
                f"transformers counts this batch of {reader.items} as one picture. Pass a list of "
                "pictures, or a NumPy array."
            )
        if reader.bare_array is None or reader.items == 1:
            pictures = self._pictures(reader)
        else:  # Each conversion uploads what its reader holds.
            pictures = [
                self._pictures(open_source(self.device, source, self.reading, item=item))[0]
                for item in range(reader.items)
            ]
        leading: tuple[int, ...] = getattr(reader.kind, "shape", ())[:-3]
        if len(leading) == 2 and pictures:
            starts = range(0, len(pictures), leading[1])
            return [pictures[start : start + leading[1]] for start in starts], False
        is_batch = leading or pictures[0].pixels.storage == "texture array"
        return [pictures], source is not thing or not is_batch

    def _pictures(self, reader: Reader) -> list[Picture]:
        pixels = pixels_of(reader.kind, reader.facts, None, self.hardware)
        return [Picture(reader, item, pixels) for item in range(reader.items)]
