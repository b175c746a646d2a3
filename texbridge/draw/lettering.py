"""Labels as grey levels. Pillow draws each word and each digit once, and labels are made of those.

Pixels are stored column by column, so that joining bytes sets pieces side by side.
"""

import functools
import math
import os
import re
import reprlib
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from texbridge import checks
from texbridge.errors import BadTypeError, BadValueError, FileError, LimitError

_MOST_CHARACTERS = 256
_SIZES = range(4, 257)
_MOST_BYTES = 2**27  # Of one call's labels, counting each character as a square.
_CACHE_BYTES = 4 * 2**20
_ENTRY_BYTES = 200  # What Python needs beside an entry's pixels.

# Scores and IDs change on every frame. Other text stays whole, with its kerning and its ligatures.
_PIECES = re.compile(r"[0-9]|[^0-9]+")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
# Pillow's own font has little more than ASCII. These come with Linux's desktops and with Windows.
_SYSTEM_FONTS = ("DejaVuSans.ttf", "NotoSans-Regular.ttf", "segoeui.ttf")


class _Cache(dict[str, bytes]):
    """Pixels by their text. It starts again when it is full."""

    def __init__(self, draw: Callable[[str], bytes]) -> None:
        self._draw, self.nbytes = draw, 0

    def __missing__(self, text: str) -> bytes:
        pixels = self._draw(text)
        self.nbytes += len(pixels) + _ENTRY_BYTES
        if self.nbytes > _CACHE_BYTES:
            self.clear()
            self.nbytes = 0
        else:
            self[text] = pixels
        return pixels


class Lettering:
    """One font at one size. `labels[text]` is a plate of `height` bytes for each column."""

    def __init__(self, font: Any, size: int) -> None:
        self._font, self._has_own_font, self.size = _opened(font, size), font is not None, size
        ascent, descent = self._font.getmetrics()
        margin = round(size / 16)
        self._baseline, self.height = ascent + margin, max(ascent + descent, 1) + 2 * margin
        self._margin = bytes(round(size * 0.3) * self.height)
        self.pieces, self.labels = _Cache(self._piece), _Cache(self._label)

    def _label(self, text: str) -> bytes:
        if not text:
            return b""
        text = _CONTROLS.sub(" ", text)
        is_whole = not text.isascii() and any(
            unicodedata.bidirectional(each) in ("R", "AL") for each in text
        )
        pieces = [text] if is_whole else _PIECES.findall(text)
        return b"".join([self._margin, *map(self.pieces.__getitem__, pieces), self._margin])

    def _piece(self, text: str) -> bytes:
        from PIL import Image, ImageDraw

        font = self._font
        if not (self._has_own_font or text.isascii()):
            font = _system_font(self.size) or font
        left, _, right, _ = font.getbbox(text, anchor="ls")
        start = max(-math.floor(left), 0)
        width = start + max(round(font.getlength(text)), math.ceil(right))
        if width * self.height > _MOST_BYTES // 2:  # Some single characters are very wide.
            raise LimitError(f"A label is {width:,} pixels wide. Use a smaller font_size.")
        image = Image.new("L", (width, self.height))
        ImageDraw.Draw(image).text((start, self._baseline), text, 255, font, anchor="ls")
        return image.transpose(Image.Transpose.TRANSPOSE).tobytes()

    def plates(self, labels: list[str]) -> list[bytes]:
        if (characters := sum(map(len, labels))) * self.size**2 > _MOST_BYTES:
            raise LimitError(
                f"The labels have {characters:,} characters; at this font size the limit is "
                f"{_MOST_BYTES // self.size**2:,}. Use several calls."
            )
        return list(map(self.labels.__getitem__, labels))


def _opened(font: Any, size: int) -> Any:
    from PIL import ImageFont

    if font is None:
        return ImageFont.load_default(size)
    if isinstance(font, ImageFont.FreeTypeFont):
        return font if round(font.size) == size else font.font_variant(size=size)
    try:
        return ImageFont.truetype(font, size)
    except (OSError, ValueError) as error:
        raise FileError(
            f"Cannot open the font {os.fspath(font)!r}: {error}. Give a .ttf or an .otf file."
        ) from None


@functools.lru_cache(8)
def _system_font(size: int) -> Any:
    for name in _SYSTEM_FONTS:
        with suppress(FileError):
            return _opened(name, size)
    return None


_lettering = functools.lru_cache(8)(Lettering)


def lettering_for(font: Any, size: Any, frame_size: tuple[int, int]) -> Lettering:
    """Without a size, a Pillow font keeps its own, and others grow with the frame."""
    is_open = isinstance(font, checks.loaded("PIL.ImageFont", "FreeTypeFont"))
    if not (font is None or is_open or isinstance(font, str | os.PathLike)):
        raise BadTypeError(f"font is {reprlib.repr(font)}; expected a path or a FreeTypeFont.")
    if size is None:
        size = font.size if is_open else min(max(min(frame_size) / 54, 12), _SIZES[-1])
    if (whole := round(checks.number("font_size", size))) not in _SIZES:
        raise BadValueError(f"font_size is {size}; expected {_SIZES[0]} to {_SIZES[-1]} pixels.")
    return _lettering(font, whole)


def checked_labels(labels: Any, count: int) -> list[str]:
    """Return a string for each of `count` boxes. An empty one has no plate."""
    texts = labels.tolist() if hasattr(labels, "tolist") else labels
    if not isinstance(texts, list | tuple) or not all(
        issubclass(kind, str | None) for kind in set(map(type, texts))
    ):
        raise BadTypeError(
            f"labels is {reprlib.repr(labels)}; expected a list with a string, or None, for each "
            "box."
        )
    if len(texts) != count:
        raise BadValueError(f"There are {len(texts)} labels for {count} boxes.")
    texts = [text or "" for text in texts]
    if (longest := max(map(len, texts), default=0)) > _MOST_CHARACTERS:
        raise LimitError(f"A label has {longest:,} characters; the limit is {_MOST_CHARACTERS}.")
    return texts
