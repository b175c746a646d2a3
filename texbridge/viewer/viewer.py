"""The viewer: what its keys do, and what it draws."""

import functools
from typing import Any

import numpy as np

from texbridge.color.colours import Colormap
from texbridge.convert.source import Source
from texbridge.convert.to_picture.outputs import to_screen
from texbridge.convert.to_tensor.call import to_tensor
from texbridge.errors import TexbridgeError
from texbridge.geometry.roi import Roi
from texbridge.tensor.tensor import Tensor
from texbridge.viewer.glfw_window import Input
from texbridge.viewer.looks import LOOKS, look
from texbridge.viewer.subject import Subject
from texbridge.viewer.window import Window

SIZE = 880, 560
HINTS = (
    "left/right: item    up/down: channel    C: colormap    R: range    L: LUT    A: alpha    "
    "+/-/wheel: zoom    drag: pan    0: fit    Q: quit"
)
_COLORMAPS = (None, "viridis", "magma", "turbo", "vik", "gray")
_MOST_ZOOM, _LEAST_ZOOM = 4096, 1 / 4  # Relative to the size that fits the window.
_MOST_VALUES_SHOWN = 4


def view(source: Source, options: dict[str, Any], title: str, **window_options: Any) -> None:
    """Show what `captured` gave, in this process, until its window closes."""
    with Window(title, SIZE, hints=HINTS, **window_options) as window:
        viewer = Viewer(Subject(source, options))
        for _ in window.frames():
            viewer.draw(window)


class Viewer:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._item = subject.first_item
        self._channel: int | None = None  # None shows all the channels together.
        self._colormap: str | None = None
        self._auto_range = True
        self._luts = [None, *LOOKS] if subject.lut is None else ["given", None, *LOOKS]
        self._lut = self._luts[0]
        self._alphas = [subject.alpha, "straight" if subject.alpha == "data" else "data"]
        self._alpha = subject.alpha
        self._zoom, self._centre = 1.0, np.array([0.5, 0.5])
        self._picture, self._is_stale = self._render(), False
        self._refusal = ""

    def draw(self, window: Window) -> None:
        for key in window.input.keys:
            self._press(key)
        if self._is_stale:
            self._refresh()
        if self._refusal:
            window.status = "    ".join([*self._describe(), self._refusal])
            return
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
        window.status = "    ".join([*self._describe(), f"{scale:.0%}", under]).rstrip()

    def _refresh(self) -> None:
        self._is_stale, self._refusal = False, ""
        try:
            self._picture = self._render()
        except TexbridgeError as error:  # Such as labels with no palette. Another key may do.
            self._refusal = str(error)

    def _render(self) -> Tensor:
        lut: Any = self._subject.lut
        if self._colormap:
            lut = Colormap(self._colormap, "auto" if self._auto_range else (0, 1))
        elif self._lut != "given":
            lut = look(self._lut) if self._lut else None
        pixels = self._subject.picture(self._item, self._single_channel(), lut, self._alpha)
        return Tensor(pixels[None])

    def _press(self, key: str) -> None:
        if key in ("+", "=", "-"):
            self._zoom_by(0.5 if key == "-" else 2)
            return
        if key == "0":
            self._zoom, self._centre = 1.0, np.array([0.5, 0.5])
            return
        if key in ("left", "right"):
            self._item = _after(self._item, range(self._subject.items), 1 if key == "right" else -1)
        elif key in ("up", "down"):
            choices = [None, *range(self._subject.channels)]
            self._channel = _after(self._channel, choices, 1 if key == "up" else -1)
        elif key == "c":
            self._colormap = _after(self._colormap, _COLORMAPS)
        elif key == "r":
            self._auto_range = not self._auto_range
        elif key == "l":
            self._lut, self._colormap = _after(self._lut, self._luts), None
        elif key == "a":
            self._alpha = _after(self._alpha, self._alphas)
        else:
            return
        self._is_stale = True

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
            return self._subject.read.start
        return self._channel

    def _describe(self) -> list[str]:
        channel, colours = self._single_channel(), f"LUT {self._lut or 'off'}"
        if self._colormap:
            colours = f"{self._colormap} {'auto' if self._auto_range else '0..1'}"
        subject = self._subject
        parts = [
            f"{subject.array.shape} {subject.array.dtype.name}",
            f"item {self._item}" * (subject.items > 1),
            f"channel {'all' if channel is None else channel}",
            colours,
            f"alpha {self._alpha}" * (subject.channels > 3),
        ]
        return list(filter(None, parts))

    def _values_at(self, point: np.ndarray) -> str:
        """Describe the stored values behind a point of the picture."""
        if (found := self._subject.values_at(self._item, point)) is None:
            return ""
        x, y, values = found
        channel = self._single_channel()
        first = self._subject.read.start if channel is None else channel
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
