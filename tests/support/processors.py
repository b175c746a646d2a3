"""Holding `tb.presets.Processor` against transformers' own."""

import functools

import numpy as np
import torch
import transformers
from huggingface_hub.errors import StrictDataclassError
from PIL import Image

from support.references import harsh_picture
from texbridge.models.huggingface.families import FAMILIES, PICTURE_PROCESSORS, VIDEO_PROCESSORS

# Each row, under the name of the class that it stands for.
ROWS = {f"{name}ImageProcessor": row for name, row in PICTURE_PROCESSORS.items()} | {
    f"{name}VideoProcessor": row for name, row in VIDEO_PROCESSORS.items()
}
TRANSFORMS = sorted(f"{name}ImageProcessor" for name in FAMILIES)
CUTTING_OR_VIDEO = sorted(name for name, row in ROWS.items() if row.cutting or row.is_video)

_REJECTIONS = (
    StrictDataclassError,
    ValueError,
    TypeError,
    RuntimeError,
    AttributeError,
    LookupError,
    ArithmeticError,
)


def config_of(name, settings=()):
    key = "video_processor_type" if name.endswith("VideoProcessor") else "image_processor_type"
    return {key: name, **dict(settings)}


def reference_of(name, settings=()):
    return getattr(transformers, name).from_dict(config_of(name, copy_of(dict(settings))))


def copy_of(settings):
    """Some processors change the dicts that they are given."""
    return {
        key: dict(value) if isinstance(value, dict) else value for key, value in settings.items()
    }


def unless_rejected(function, *arguments, **keywords):
    """Return what transformers gives, or None where it fails."""
    try:
        return function(*arguments, **keywords)
    except _REJECTIONS:
        return None


@functools.cache
def picture(size, frame=0):
    return Image.fromarray(np.roll(harsh_picture(size), 7 * frame, axis=(0, 1)))


def call_on(name, sizes, frames=3):
    """Return the arguments for some pictures, or for a video of each size."""
    if ROWS[name].is_video:
        return ([[picture(size, frame) for frame in range(frames)] for size in sizes],)
    pictures = [picture(size) for size in sizes]
    if name.startswith("VitPose"):
        return pictures, [[[w * 0.3, h * 0.2, w * 0.2, h * 0.5], [0, 0, w, h]] for w, h in sizes]
    return (pictures,)


def run(processor, arguments, **keywords):
    """The caller has chosen the frames."""
    if "do_sample_frames" in processor.valid_kwargs.__annotations__:
        keywords = {"do_sample_frames": False} | keywords
    return processor(*arguments, **{"return_tensors": "pt"} | copy_of(keywords))


def levels_apart(name, result, expected, level):
    """Return the differences in levels of 255. `level` is one of those in each channel."""
    error = np.abs(result.float().numpy() - expected.float().numpy())
    if name.startswith(("Siglip2", "Gemma4")):
        return error.reshape(-1, 3) / level
    is_patches = error.ndim == 2
    plane = error.shape[-1] // 3 if is_patches else error.shape[-1] * error.shape[-2]
    return error.reshape(-1, 3, plane) / np.reshape(level, (-1, 1))


def level_of(reference, **keywords):
    settings = (
        {"do_rescale": None, "do_normalize": None, "image_std": None} | vars(reference) | keywords
    )
    level = settings["rescale_factor"] if settings["do_rescale"] else 1
    return np.divide(level, settings["image_std"] if settings["do_normalize"] else 1)


def assert_same_outputs(name, result, expected, level, case=""):
    """Hold the pixels to 2 levels everywhere and to 0.35 on average. All else must be equal."""
    assert result.keys() == expected.keys(), case
    for key, value in expected.items():
        ours = result[key]
        assert type(ours) is type(value), (key, case)
        if not isinstance(value, torch.Tensor):
            assert ours == value, (key, case)
            continue
        assert (ours.dtype, ours.shape) == (value.dtype, value.shape), (ours.dtype, key, case)
        if key.startswith("pixel_values"):
            levels = levels_apart(name, ours, value, level)
            assert levels.max() <= 2.001, (levels.max(), case)
            assert levels.mean() < 0.35, (levels.mean(), case)
        else:
            assert torch.equal(ours, value), (key, case)
