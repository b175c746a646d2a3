"""The `Transform` that timm evaluates a model with, from its `pretrained_cfg`."""

from collections.abc import Mapping
from typing import Any

from texbridge.convert.to_tensor.options import Transform
from texbridge.models.huggingface.families import IMAGENET_MEAN, IMAGENET_STD
from texbridge.models.huggingface.settings import Settings
from texbridge.models.huggingface.transforms import MODEL_INPUT

_DEFAULTS = {
    "input_size": (3, 224, 224),
    "interpolation": "bicubic",
    "crop_pct": 0.875,
    "crop_mode": "center",
    "mean": IMAGENET_MEAN,
    "std": IMAGENET_STD,
}


def find_settings(config: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """Return timm's settings from a config.json, from transformers' wrapper, or given bare."""
    for key in ("pretrained_cfg", "data_config"):
        if isinstance(nested := config.get(key), Mapping):
            return nested
    return config if {"input_size", "mean", "std"} <= config.keys() else None


def to_transform(config: Mapping[str, Any]) -> Transform:
    # Unlike transformers, timm takes the default in place of null.
    settings = Settings({key: config.get(key) or value for key, value in _DEFAULTS.items()})
    shape = settings["input_size"]
    if not (isinstance(shape, list | tuple) and len(shape) == 3 and shape[0] in (1, 3)):
        raise settings.refusal("input_size", "expected [1 or 3 channels, height, width]")
    if settings["interpolation"] not in ("bilinear", "bicubic", "lanczos"):
        raise settings.refusal("interpolation", "expected bilinear, bicubic or lanczos")
    channels, size = int(shape[0]), Settings(input_size=shape[1:]).size("input_size")
    box = tuple(int(side / settings.positive("crop_pct")) for side in size)
    mean = settings.colour("mean", channels)
    is_square = box[0] == box[1]
    modes: dict[str, dict[str, Any]] = {
        "center": {"resize": box[0]} if is_square else {"resize_rule": "timm_cover"},
        "squash": {},
        "border": {
            "resize_rule": "timm_inside",
            "fit": "crop_or_pad",
            "pad": [round(255 * each) / 255 for each in mean],
        },
    }
    if settings["crop_mode"] not in list(modes):
        raise settings.refusal("crop_mode", "expected center, squash or border")
    options = {
        "channels": channels,
        "resize": box,
        "size": size,
        "fit": "crop" if settings["crop_pct"] <= 1 else "crop_or_pad",
        "crop_rounding": "even",
        "filter": settings["interpolation"],
        "mean": mean,
        "std": settings.colour("std", channels),
    }
    return Transform(**MODEL_INPUT | options | modes[settings["crop_mode"]])
