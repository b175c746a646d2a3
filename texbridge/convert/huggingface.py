"""Reading a model's `preprocessor_config.json` into a `Transform`."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from texbridge import checks
from texbridge.convert.transform import Transform
from texbridge.convert.values import per_channel
from texbridge.errors import BadValueError, LimitError, TexbridgeError
from texbridge.files import as_path, reading

MODEL_INPUT = Transform(channels=3, layout="NCHW", round_8bit=True)
IMAGENET_VALUES: dict[str, Any] = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
HALF_VALUES: dict[str, Any] = {"mean": 0.5, "std": 0.5}
CLIP_VALUES: dict[str, Any] = {
    "mean": (0.48145466, 0.4578275, 0.40821073),
    "std": (0.26862954, 0.26130258, 0.27577711),
}

_MAX_FILE_BYTES = 2**20
_FILTERS: dict[int, Any] = {
    0: "nearest",
    1: "lanczos",
    2: "bilinear",
    3: "bicubic",
}  # Pillow's numbers
_CLIP_LIKE = {"size": 224, "resample": 3, "do_center_crop": True, "crop_size": 224}
# Each family's values, its other defaults, and whether a lone number as `size` means a square.
_FAMILIES: dict[str, tuple[Mapping[str, Any], Mapping[str, Any], bool]] = {
    "vit": (HALF_VALUES, {"size": 224, "resample": 2}, True),
    "deit": (HALF_VALUES, _CLIP_LIKE | {"size": 256}, True),
    "clip": (CLIP_VALUES, _CLIP_LIKE, False),
    "bit": (CLIP_VALUES, _CLIP_LIKE, False),
    "siglip": (HALF_VALUES, {"size": {"height": 224, "width": 224}, "resample": 3}, False),
    "convnext": (HALF_VALUES, {"size": 384, "resample": 3, "crop_pct": 224 / 256}, False),
    "detr": (IMAGENET_VALUES, {"size": 800, "max_size": 1333, "resample": 2}, False),
}
_TYPE_KEYS = ("image_processor_type", "feature_extractor_type")
_HONOURED = {
    "do_resize", "size", "default_to_square", "resample", "do_center_crop", "crop_size",
    "do_rescale", "rescale_factor", "do_normalize", "image_mean", "image_std",
}  # fmt: skip
# Settings that leave the pixels of one picture as they are.
_HARMLESS = {
    *_TYPE_KEYS, "processor_class", "transformers_version", "do_convert_rgb", "format",
    "do_convert_annotations", "do_pad", "pad_and_return_pixel_mask", "return_tensors", "device",
    "disable_grouping", "image_seq_length", "input_data_format", "model_input_names",
}  # fmt: skip


def from_huggingface(config: str | os.PathLike[str] | Mapping[str, Any]) -> Transform:
    """Return the `Transform` of a `preprocessor_config.json`, its folder, or its contents.

        tb.presets.from_huggingface({"image_processor_type": "ViTImageProcessor", "size": 384})

    It covers the ViT, DeiT, CLIP, SigLIP, BiT (DINOv2), ConvNeXt and DETR processors, and refuses
    by name a setting that it cannot honour.
    """
    if isinstance(config, Mapping):
        return _to_transform(config)
    path = as_path(config)
    if path.is_dir():
        path /= "preprocessor_config.json"
    with reading(path) as file:
        content = file.read(_MAX_FILE_BYTES + 1)
    if len(content) > _MAX_FILE_BYTES:
        raise LimitError(f"{path} is larger than 1 MiB, so it is no preprocessor_config.json.")
    try:
        settings = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise BadValueError(f"{path} is not JSON: {error}.") from None
    if not isinstance(settings, dict):
        raise BadValueError(f"{path} holds a {type(settings).__name__}; expected a JSON object.")
    try:
        return _to_transform(settings)
    except TexbridgeError as error:
        raise type(error)(f"{path}: {error}") from None


def _family(config: Mapping[str, Any]) -> str:
    kind = next((config[key] for key in _TYPE_KEYS if config.get(key)), None)
    if kind is None:
        # The first ViT configs name no processor. Anything more could mean several things.
        if config.keys() & {"size", "image_mean"} and not config.keys() & {
            "crop_size",
            "do_center_crop",
        }:
            return "vit"
        raise BadValueError(
            "The config has no image_processor_type, so its meaning is unclear. Is it a "
            "preprocessor_config.json? If so, add that key."
        )
    family = re.sub("(ImageProcessor(Fast|Pil)?|FeatureExtractor)$", "", str(kind)).lower()
    if family not in _FAMILIES:
        raise BadValueError(
            f"image_processor_type {kind!r} is not supported; ViT, DeiT, CLIP, Siglip, Bit, "
            "ConvNext and Detr are. Describe the model with tb.Transform instead."
        )
    return family


def _to_transform(config: Mapping[str, Any]) -> Transform:
    if isinstance(config.get("image_processor"), Mapping):  # a processor_config.json
        config = config["image_processor"]
    family = _family(config)
    values, defaults, square = _FAMILIES[family]
    given = {key: value for key, value in config.items() if value is not None}
    for key in given.keys() - _HONOURED - _HARMLESS - defaults.keys():
        if not (str(key).startswith("_") or given[key] is False or given[key] == "channels_first"):
            raise BadValueError(f"The setting {key}={given[key]!r} cannot be honoured.")
    settings = {"image_mean": values["mean"], "image_std": values["std"], **defaults, **given}
    settings.setdefault("default_to_square", square)
    resample = _whole("resample", settings["resample"])
    if resample not in _FILTERS:
        raise BadValueError(f"The setting resample={resample} cannot be honoured; 0 to 3 can.")
    return MODEL_INPUT.replace(
        filter=_FILTERS[resample], **_geometry(family, settings), **_values(settings)
    )


def _whole(key: str, value: Any) -> int:
    """Some JSON writers spell 224 as 224.0."""
    return checks.whole(
        key, int(value) if isinstance(value, float) and value.is_integer() else value
    )


def _enabled(settings: Mapping[str, Any], key: str, default: bool = True) -> bool:
    return checks.flag(key, settings.get(key, default))


def _sides(key: str, value: Any, square: bool) -> dict[str, int]:
    """Return a size in the new spelling."""
    if isinstance(value, list | tuple) and len(value) == 2:
        value = {"height": value[0], "width": value[1]}
    elif not isinstance(value, Mapping):
        value = {"height": value, "width": value} if square else {"shortest_edge": value}
    sides = {name: _whole(key, side) for name, side in value.items() if side is not None}
    spellings = [{"height", "width"}, {"shortest_edge"}, {"shortest_edge", "longest_edge"}]
    if set(sides) not in spellings[: 1 if key == "crop_size" else None]:
        raise BadValueError(f"The setting {key}={value!r} cannot be honoured.")
    return sides


def _geometry(family: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    crop = None
    if _enabled(settings, "do_center_crop", False):
        sides = _sides("crop_size", settings.get("crop_size"), True)
        crop = sides["width"], sides["height"]
    if not _enabled(settings, "do_resize"):
        if crop:
            raise BadValueError("do_center_crop without do_resize cannot be honoured; use roi=.")
        return {}
    sides = _sides("size", settings["size"], _enabled(settings, "default_to_square"))
    if family == "detr" and isinstance(settings["size"], int | float):
        sides["longest_edge"] = _whole("max_size", settings["max_size"])
    resize: Any = sides.get("shortest_edge") or (sides.get("width"), sides.get("height"))
    if family == "convnext":
        if set(sides) != {"shortest_edge"} or crop:
            raise BadValueError("ConvNext takes only size.shortest_edge, and no do_center_crop.")
        side, share = sides["shortest_edge"], checks.number("crop_pct", settings["crop_pct"])
        if not 0 < share <= 1:
            raise BadValueError(f"The setting crop_pct={share} cannot be honoured; 0 to 1 can.")
        resize, crop = (int(side / share), (side, side)) if side < 384 else ((side, side), None)
    if crop is None and isinstance(resize, tuple):
        return {"size": resize}
    if crop and any(np.greater(crop, resize)):
        raise BadValueError(f"crop_size {crop} is larger than size, which cannot be honoured.")
    fit = "crop" if crop else "stretch"
    return {"resize": resize, "max_side": sides.get("longest_edge"), "size": crop, "fit": fit}


def _values(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Fold the rescaling of 0..255 into mean and std, since we read pixels as 0..1."""
    factor = 1.0
    if _enabled(settings, "do_rescale"):
        factor = checks.number("rescale_factor", settings.get("rescale_factor", 1 / 255))
    if factor == 0:
        raise BadValueError("The setting rescale_factor=0 cannot be honoured.")
    if not _enabled(settings, "do_normalize"):
        return {"scale": factor * 255}
    found = {}
    for name in ("mean", "std"):
        key = f"image_{name}"
        values = per_channel(key, checks.numbers(key, settings[key]), 0, 3)[:3]
        found[name] = [value / (factor * 255) for value in values]
    return found
