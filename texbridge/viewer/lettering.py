"""Text as pictures, in the font that Pillow carries."""

import functools

from PIL import Image, ImageDraw, ImageFont

BACKGROUND, BRIGHT, DIM = (22, 24, 29), (236, 238, 242), (146, 153, 166)
LINE_HEIGHT = 26

_MARGIN = 10


@functools.cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(14)


@functools.lru_cache(64)
def text_line(
    text: str, width: int | None = None, colour: tuple[int, int, int] = BRIGHT
) -> Image.Image:
    """Return one line of text on a dark strip, as wide as the text unless `width` is given."""
    text = " ".join(text.splitlines())[:400]
    if width is None:
        width = round(_font().getlength(text)) + 2 * _MARGIN
    strip = Image.new("RGB", (width, LINE_HEIGHT), BACKGROUND)
    ImageDraw.Draw(strip).text((_MARGIN, LINE_HEIGHT // 2), text, colour, _font(), anchor="lm")
    return strip
