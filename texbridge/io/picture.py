"""A decoded picture, and the steps that the readers and writers of all formats share."""

from __future__ import annotations

import functools
from dataclasses import dataclass, replace
from typing import IO, Any, Self

import numpy as np
from numpy.typing import NDArray

from texbridge.errors import BadTypeError, BadValueError, LimitError

MAX_PIXELS = 2**27  # As float32 RGBA, these fill the largest tensor that converts.
MAX_BYTES = 2**31
TRANSPOSING = (5, 6, 7, 8)  # The EXIF orientations that swap width and height.


@dataclass(frozen=True)
class Picture:
    """An (H, W, C) array, top row first, and what its file says about it.

    `alpha` is "straight" or "premultiplied" if a fourth channel is alpha, and otherwise "data".
    `orientation` is the EXIF code of the turn that the pixels still need. `has_colour` is false for
    bands that are not grey or RGB, such as a satellite's. `layout` is "NCHW" if the file stores
    one band after another.
    """

    pixels: NDArray[Any]
    alpha: str = "data"
    orientation: object = 1
    has_colour: bool = True
    layout: str = "NHWC"

    @classmethod
    def of_colours(
        cls, pixels: NDArray[Any], alpha: str = "straight", orientation: object = 1
    ) -> Self:
        """Describe a decoder's grey or RGB, with or without alpha. Grey with alpha becomes RGBA."""
        pixels = np.atleast_3d(pixels)
        if pixels.shape[2] == 2:
            pixels = pixels.take([0, 0, 0, 1], axis=2)
        return cls(pixels, alpha if pixels.shape[2] == 4 else "data", orientation)

    @property
    def is_transposed(self) -> bool:
        return self.orientation in TRANSPOSING

    def check_colours(self) -> None:
        """Refuse measurements or labels where a LUT needs colours."""
        dtype, bands = self.pixels.dtype, self.pixels.shape[2]
        if not self.has_colour:
            raise BadValueError(
                f"The picture's {bands} bands are not grey or RGB, so a LUT has no colours to "
                "change. Save the bands that you mean as an RGB picture."
            )
        if dtype.kind != "f" and dtype.name not in ("uint8", "uint16"):
            raise BadTypeError(
                f"The picture holds {dtype} integers; expected colours. Save it as unsigned 8-bit "
                "or 16-bit, or as float."
            )

    def upright(self) -> Self:
        if self.orientation not in range(2, 9):
            return self
        pixels, dtype = self.pixels, self.pixels.dtype
        if pixels.strides[2] == dtype.itemsize:
            # NumPy moves whole pixels twice as fast as it moves their channels one by one.
            pixels = pixels.view(f"V{pixels.shape[2] * dtype.itemsize}")
        if self.is_transposed:
            pixels = pixels.swapaxes(0, 1)
        if self.orientation in (2, 3, 6, 7):
            pixels = pixels[:, ::-1]
        if self.orientation in (3, 4, 7, 8):
            pixels = pixels[::-1]
        return replace(self, pixels=pixels.copy().view(dtype), orientation=1)

    def glow(self) -> NDArray[np.bool_]:
        """Return where premultiplied colours have no alpha: light that is added, such as a glow."""
        return np.asarray((self.pixels[..., 3] <= 0) & self.pixels[..., :3].any(axis=2))

    def check_no_glow(self, remedy: str) -> None:
        """Refuse a render's light that straight alpha would hide."""
        if self.alpha == "premultiplied" and self.pixels.dtype.kind == "f" and self.glow().any():
            raise BadValueError(
                f"The picture has light where its alpha is 0, which straight alpha hides. {remedy}."
            )

    def straight(self) -> Self:
        """Divide premultiplied colours by alpha. Where alpha is 0, the colour stays as it is.

        float16 becomes float32, since a small alpha takes the quotient past its range.
        """
        if self.alpha != "premultiplied":
            return self
        return replace(self, pixels=self._times_alpha(-1), alpha="straight")

    def premultiplied(self) -> Self:
        """Multiply straight colours by alpha."""
        if self.alpha != "straight":
            return self
        return replace(self, pixels=self._times_alpha(1), alpha="premultiplied")

    def _times_alpha(self, power: int) -> NDArray[Any]:
        dtype, white = self.pixels.dtype, white_level(self.pixels.dtype)
        pixels = self.pixels.astype(np.float32 if power < 0 and dtype == np.float16 else dtype)
        alpha = pixels[..., 3:4] / np.float32(white)
        colours = pixels[..., :3]
        colours = colours * alpha if power == 1 else colours / np.where(alpha > 0, alpha, 1)
        pixels[..., :3] = colours if white == 1 else np.rint(colours).clip(max=white)
        return pixels


def white_level(dtype: np.dtype[Any]) -> int:
    return 1 if dtype.kind == "f" else int(np.iinfo(dtype).max)


def to_full_range(values: NDArray[Any], top: int) -> NDArray[Any]:
    """Stretch 0..top over all of uint8 or uint16, so that a 10-bit white also reads as 1."""
    dtype = np.dtype(np.uint8 if top <= 255 else np.uint16)
    white = white_level(dtype)
    if top == white:
        return values.astype(dtype, copy=False)
    levels: NDArray[Any] = np.rint(np.arange(top + 1) * (white / top)).astype(dtype)
    return levels.take(values, mode="clip")


def check_size(width: int, height: int, pixel_bytes: int = 1) -> None:
    """Refuse a picture by its header, before any memory is spent on it."""
    if width * height > MAX_PIXELS:
        raise LimitError(
            f"the picture is {width}×{height}; the limit is {MAX_PIXELS:,} pixels. Make it smaller."
        )
    if width * height * pixel_bytes > MAX_BYTES:
        raise LimitError(
            f"the picture is {width}×{height} with {pixel_bytes:,} bytes in each pixel; the limit "
            "is 2 GiB. Make it smaller, or save fewer channels."
        )
    if width < 1 or height < 1:
        raise BadValueError(f"the picture is {width}×{height}; expected at least one pixel.")


def unsupported(what: str, remedy: str = "Save it as PNG or TIFF") -> BadValueError:
    """Return the refusal of a file that may well be sound."""
    return BadValueError(f"this is {what}, which texbridge does not read. {remedy}.")


def contents(file: IO[bytes], count: int = -1) -> bytes:
    """Read a file from its start, and leave its position alone, as Pillow may be reading it too."""
    position = file.tell()
    file.seek(0)
    data = file.read(count)
    file.seek(position)
    return data


@functools.cache
def codecs() -> Any:
    """Return imagecodecs, which is slow to import."""
    import logging

    import imagecodecs

    # Without a handler, these libraries' remarks on sound files are printed to stderr.
    for library in ("imagecodecs", "tifffile"):
        logging.getLogger(library).addHandler(logging.NullHandler())
    return imagecodecs
