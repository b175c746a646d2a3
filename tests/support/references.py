"""Comparing a conversion with what a model's own preprocessor gives."""

import functools
import io

import numpy as np
from PIL import Image

import texbridge as tb
from support.pictures import noise


@functools.cache
def harsh_picture(size):
    """Noise with hard edges, which makes the bicubic filter overshoot."""
    blocks = noise((size[1] // 5 + 1, size[0] // 5 + 1, 3)) // 128 * 255
    picture = blocks.repeat(5, 0).repeat(5, 1)[: size[1], : size[0]]
    return picture ^ (noise(picture.shape, seed=1) // 16)


def cut_outs():
    """Transparency as Pillow holds it: RGBA, LA, a palette with alpha, and one clear index."""
    rgba = Image.fromarray(np.dstack([harsh_picture((131, 133)), noise((133, 131), seed=2)]))
    rgba.paste((0, 0, 0, 0), (0, 0, 50, 60))
    keyed = rgba.convert("RGB").quantize(8)
    keyed.info["transparency"] = 2
    saved = io.BytesIO()
    rgba.quantize(32).save(saved, "PNG")
    return [rgba, rgba.convert("LA"), Image.open(saved), keyed]


def assert_model_exact(result, expected, transform, case=""):
    """Hold an NCHW result to 2 levels of 255 everywhere, and to 0.35 on average."""
    assert result.shape == expected.shape, case
    level = np.divide(transform.scale or 1, transform.std or 1) / 255
    levels = np.abs(result - expected) / np.reshape(level, (-1, 1, 1))
    assert levels.max() <= 2.001, case
    assert levels.mean() < 0.35, case


def pixel_values(processor, picture):
    return processor(picture, return_tensors="pt")["pixel_values"].numpy()


def assert_like_processor(picture, transform, processor):
    """A processor that does not flatten transparency needs its caller to drop alpha first."""
    rgba = picture.convert("RGBA")
    # Pillow 13.1 keeps a PNG palette's alpha in the palette, where transformers does not look.
    is_overlooked = picture.palette is not None and picture.palette.mode == "RGBA"
    whole = rgba if is_overlooked else picture
    expected = pixel_values(processor, whole if processor.do_convert_rgb else rgba.convert("RGB"))
    result = tb.to_tensor(picture, transform).numpy()
    assert_model_exact(result, expected, transform, (picture.mode, picture.size))
