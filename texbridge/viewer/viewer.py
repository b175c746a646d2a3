"""The viewer: what its keys do, and what it draws."""

import functools
import math
from collections.abc import Sized
from typing import Any

import numpy as np

from texbridge.color.colours import Colormap, Palette
from texbridge.convert.layout import Expected, array_layout
from texbridge.convert.to_picture.outputs import to_array, to_screen
from texbridge.convert.to_tensor.call import to_tensor
from texbridge.convert.to_tensor.options import Transform
from texbridge.engine.sources.base import batch_index
from texbridge.geometry.mapping import Mapping
from texbridge.geometry.roi import Roi
from texbridge.tensor.layout import picture_shape
from texbridge.tensor.tensor import Tensor
from texbridge.viewer.glfw_window import Input
from texbridge.viewer.looks import LOOKS, look
from texbridge.viewer.window import Window

SIZE = 880, 560
HINTS = (
    "left/right: item    up/down: channel    C: colormap    R: range    L: LUT    "
    "+/-/wheel: zoom    drag: pan    0: fit    Q: quit"
)
_COLORMAPS = (None, "viridis", "magma", "turbo", "vik", "gray")
_MOST_ZOOM, _LEAST_ZOOM = 4096, 1 / 4  # Relative to the size that fits the window.
_MOST_VALUES_SHOWN = 4
_PLACING_OPTIONS = {"size", "fit", "flip"}


def view(array: np.ndarray, options: dict[str, Any], title: str, **window_options: Any) -> None:
    """Show an array in this process until its window closes. `options` are `tb.to_image`'s."""
    viewer = Viewer(array, options)
    with Window(title, SIZE, hints=HINTS, **window_options) as window:
        for _ in window.frames():
            viewer.draw(window)


class Viewer:
    def __init__(self, array: np.ndarray, options: dict[str, Any]) -> None:
        mapped_size = getattr(options.get("mapping"), "size", None)
        self._layout = options.get("layout") or array_layout(
            array.shape, lambda: Expected(shape=mapped_size)
        )
        self._array = array
        self._options: dict[str, Any] = options | {"layout": self._layout}
        self._items, self._height, self._width, self._channels = picture_shape(
            array.shape, self._layout
        )
        if isinstance(mappings := options.get("mapping"), Sized):  # Each shows one batch item.
            self._items = max(self._items - max(len(mappings) - 1, 0), 1)
        self._item = batch_index(options.get("batch", 0), self._items)
        self._channel: int | None = None  # None shows all the channels together.
        self._colormap: str | None = None
        self._auto_range = True
        self._luts = [None, *LOOKS] if options.get("lut") is None else ["given", None, *LOOKS]
        self._lut = self._luts[0]
        self._zoom, self._centre = 1.0, np.array([0.5, 0.5])
        self._picture: Tensor | None = None

    def draw(self, window: Window) -> None:
        for key in window.input.keys:
            self._press(key)
        if self._picture is None:
            self._picture = self._render()
        size = np.array([self._picture.width, self._picture.height])
        area = np.array(window.area[2:])
        fitted = (area / size).min()
        self._move(window.input, area, size * fitted)
        scale = fitted * self._zoom
        corner = self._centre * size - area / scale / 2
        visible = to_tensor(
            self._picture,
            roi=Roi(*corner, *(area / scale)),
            size=window.area[2:],
            filter="nearest" if scale >= 1 else "bilinear",
            alpha="straight",
        )
        to_screen(_checkerboard(window.area[2:]), viewport=window.area)
        to_screen(visible, viewport=window.area, opacity=1.0)
        cursor = window.input.cursor
        under = self._values_at(corner + (np.array(cursor) + 0.5) / scale) if cursor else ""
        window.status = "    ".join(filter(None, [*self._describe(), f"{scale:.0%}", under]))

    def _render(self) -> Tensor:
        """Return the current item and channels as straight RGBA, at the picture's own size."""
        options = self._rendering()
        pixels = to_array(self._array, "rgba8", **options)
        # Only four channels pass for RGBA unasked. Logits would otherwise hide each other.
        alpha = options.get("alpha") or ("data" if self._channels > 4 else "straight")
        is_lookup = isinstance(options.get("lut"), Colormap | Palette)
        if alpha == "data" and self._channels >= 4 and not is_lookup:
            pixels[..., 3] = 255
        return Tensor(pixels[None])

    def _press(self, key: str) -> None:
        if key in ("+", "=", "-"):
            self._zoom_by(0.5 if key == "-" else 2)
            return
        if key == "0":
            self._zoom, self._centre = 1.0, np.array([0.5, 0.5])
            return
        if key in ("left", "right"):
            self._item = _after(self._item, range(self._items), 1 if key == "right" else -1)
        elif key in ("up", "down"):
            choices = [None, *range(self._channels)]
            self._channel = _after(self._channel, choices, 1 if key == "up" else -1)
        elif key == "c":
            self._colormap = _after(self._colormap, _COLORMAPS)
        elif key == "r":
            self._auto_range = not self._auto_range
        elif key == "l":
            self._lut, self._colormap = _after(self._lut, self._luts), None
        else:
            return
        self._picture = None

    def _zoom_by(self, factor: float) -> None:
        self._zoom = min(max(self._zoom * factor, _LEAST_ZOOM), _MOST_ZOOM)

    def _move(self, events: Input, area: np.ndarray, fitted_size: np.ndarray) -> None:
        """Drag, and zoom so that the point under the cursor stays there."""
        offset = np.array(events.cursor or area / 2) - area / 2
        anchor = self._centre + (offset - events.drag) / (fitted_size * self._zoom)
        self._zoom_by(2 ** min(events.scroll / 2, 16))
        self._centre = (anchor - offset / (fitted_size * self._zoom)).clip(0, 1)

    def _single_channel(self) -> int | None:
        if self._channel is None and self._colormap:
            return int(self._options.get("from_channel", 0))
        return self._channel

    def _rendering(self) -> dict[str, Any]:
        options: dict[str, Any] = self._options | {"batch": self._item}
        if self._colormap:
            options["lut"] = Colormap(self._colormap, "auto" if self._auto_range else (0, 1))
        elif self._lut != "given":
            options["lut"] = look(self._lut) if self._lut else None
        channel = self._single_channel()
        if channel is None:
            return options
        if isinstance(options["lut"], Palette) and self._channels > 1:
            options["lut"] = None  # One channel of logits has no argmax.
        place = channel - options.get("from_channel", 0)
        for name in ("scale", "bias", "mean", "std"):
            if len(values := options.get(name) or ()) > 1:
                options[name] = values[place] if 0 <= place < len(values) else None
        count = None if isinstance(options["lut"], Colormap | Palette) else 1
        return options | {"from_channel": channel, "channels": count}

    def _describe(self) -> list[str]:
        channel, colours = self._single_channel(), f"LUT {self._lut or 'off'}"
        if self._colormap:
            colours = f"{self._colormap} {'auto' if self._auto_range else '0..1'}"
        return [
            f"{self._array.shape} {self._array.dtype.name}",
            f"item {self._item}" * (self._items > 1),
            f"channel {'all' if channel is None else channel}",
            colours,
        ]

    def _values_at(self, point: np.ndarray) -> str:
        """Describe the stored values behind a point of the picture."""
        size = self._width, self._height
        mapping = self._options.get("mapping")
        if not isinstance(mapping, Mapping | None):
            return ""  # Several batch items may lie behind one point.
        placing = {name: self._options[name] for name in self._options.keys() & _PLACING_OPTIONS}
        point = (
            Transform(**placing).mapping(mapping.source_size if mapping else size).to_source(point)
        )
        if mapping:
            point = mapping.to_tensor(point) * size / mapping.size
        x, y = map(math.floor, point)
        if not (0 <= x < self._width and 0 <= y < self._height):
            return ""
        item = self._array[self._item] if self._array.ndim == 4 else self._array
        values = np.atleast_1d(item[..., y, x] if self._layout == "NCHW" else item[y, x])
        channel = self._single_channel()
        first = self._options.get("from_channel", 0) if channel is None else channel
        shown = values[first : first + (_MOST_VALUES_SHOWN if channel is None else 1)].tolist()
        texts = (f"{value:.5g}" if isinstance(value, float) else str(value) for value in shown)
        return f"x {x}, y {y}: {', '.join(texts)}"


def _after(current: Any, choices: Any, step: int = 1) -> Any:
    return choices[(choices.index(current) + step) % len(choices)]


@functools.lru_cache(1)
def _checkerboard(size: tuple[int, int]) -> np.ndarray:
    """Return the backdrop that tells transparent from black."""
    rows, columns = np.ogrid[: size[1], : size[0]]
    return np.where((rows // 12 + columns // 12) % 2, np.uint8(38), np.uint8(32))
