"""What the viewer shows: a source and its options, as the library reads them."""

import functools
import math
from collections.abc import Sized
from typing import Any

import numpy as np

from texbridge.color.colours import Colormap, Palette
from texbridge.convert.source import Facts, Source
from texbridge.convert.to_picture.outputs import to_array
from texbridge.convert.values import NO_VALUES, split_keywords
from texbridge.engine.sources.base import batch_index
from texbridge.errors import LimitError
from texbridge.gl.buffer import check_size
from texbridge.viewer.sources import rehearse, stored_values

_PLACING_OPTIONS = {"size", "fit", "flip", "mapping", "remap"}


class Subject:
    """Takes the two results of `captured`."""

    def __init__(self, source: Source, options: dict[str, Any]) -> None:
        self._source, self._options = source, options
        call = rehearse(source, "rgba8", options)
        self._pixels = call.conversion.request.pixels
        self._pasted = len(mappings) if isinstance(mappings := options.get("mapping"), Sized) else 1
        self._stored_items = call.source.taken_from or call.source.items
        self.array = stored_values(source)
        self.lut = options.get("lut")
        self.alpha = self._pixels.alpha or "data"
        self.channels = self._pixels.channels
        self.read = call.conversion.spec.fetch.channels
        # A sequence of mappings shows several items at once, from one of these on.
        self.items = max(self._stored_items - max(self._pasted - 1, 0), 1)
        self.first_item = batch_index(options.get("batch") or 0, self.items)

    def picture(self, item: int, channel: int | None, lut: Any, alpha: str) -> np.ndarray:
        """Return straight RGBA at the picture's own size. A `channel` of None is all of them."""
        source = Source.of(self._source.data, self._source.facts._replace(alpha=alpha))
        options = self._options | {"batch": item, "lut": lut}
        if channel is not None:
            return to_array(source, "rgba8", **self._of_channel(options, channel))
        pixels = to_array(source, "rgba8", **options)
        spec = rehearse(source, "rgba8", options).conversion.spec
        if spec.shade.alpha == "data" and spec.shade.swizzle[3] < len(spec.fetch.channels):
            # Data must not hide the colours. One channel alone is transparent only where it ends.
            grey = self._of_channel(options, self.read.start)
            pixels[..., 3] = to_array(source, "rgba8", **grey)[..., 3]
        return pixels

    def _of_channel(self, options: dict[str, Any], channel: int) -> dict[str, Any]:
        """Return the options that show one channel, with its own scale and bias."""
        given = split_keywords(options)[1]
        values = NO_VALUES.changed(given)
        if channel in self.read:
            place = self.read.index(channel)
            values = values.of_channels(range(place, place + 1), len(self.read))
        elif not values.lengths() <= {1, self.channels}:  # They are for the channels in `read`.
            values = values._replace(scale=None, bias=None, mean=None, std=None)
        lut = options["lut"]
        if isinstance(lut, Palette) and len(self.read) > 1:
            lut = None  # One channel has no argmax.
        count = None if isinstance(lut, Colormap | Palette) else 1
        own = {"lut": lut, "from_channel": channel, "channels": count}
        return options | {name: getattr(values, name) for name in given} | own

    def values_at(self, item: int, point: np.ndarray) -> tuple[int, int, np.ndarray] | None:
        """Return the x, the y and the stored channels of the pixel that lies behind a point."""
        column, row = map(math.floor, point)
        rows, columns = self._pixel_numbers.shape
        if not (0 <= column < columns and 0 <= row < rows and self._pixel_numbers[row, column]):
            return None
        shape = self._pasted, *self._pixels.size[::-1]
        offset, y, x = map(int, np.unravel_index(self._pixel_numbers[row, column] - 1, shape))
        index = (item + offset) % self._stored_items
        picture = self.array[np.unravel_index(index, self.array.shape[:-3])]
        stored = picture[..., y, x] if self._source.facts.layout == "NCHW" else picture[y, x]
        return x, y, np.atleast_1d(stored)[list(self._pixels.bands)]

    @functools.cached_property
    def _pixel_numbers(self) -> np.ndarray:
        """Number the source's pixels from 1, and place those numbers as the picture is placed."""
        shape = max(self._pasted, 1), *self._pixels.size[::-1], 1
        placing = {name: self._options[name] for name in self._options.keys() & _PLACING_OPTIONS}
        facts = Facts(layout="NHWC", origin=self._source.facts.origin)
        try:
            check_size(4 * math.prod(shape), "The numbers")
        except LimitError:  # The picture is still worth showing.
            return np.zeros((0, 0), np.int32)
        numbers = np.arange(1, math.prod(shape) + 1, dtype=np.int32).reshape(shape)
        placed = to_array(Source.of(numbers, facts), "r32i", batch=0, filter="nearest", **placing)
        return placed[..., 0]
