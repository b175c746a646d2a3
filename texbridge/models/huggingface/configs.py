"""Finding a config's row in families.py, and laying the config over that row's defaults."""

import re
from collections.abc import Mapping
from typing import Any

from texbridge.errors import BadValueError
from texbridge.models.huggingface.families import BORROWERS, COMMON_DEFAULTS, Family
from texbridge.models.huggingface.settings import Settings

PICTURE_TYPE_KEYS, VIDEO_TYPE_KEY = (
    ("image_processor_type", "feature_extractor_type"),
    "video_processor_type",
)

_TYPE_KEYS = (*PICTURE_TYPE_KEYS, VIDEO_TYPE_KEY)
# The beginnings of names that leave the pixels of one picture as they are, in every family.
_HARMLESS = (
    *_TYPE_KEYS, "_", "processor_class", "transformers_version", "return_tensors", "device",
    "disable_grouping", "image_seq_length", "input_data_format", "model_input_names",
)  # fmt: skip
_OWN_CODE = {"AutoImageProcessor", "AutoFeatureExtractor", "AutoVideoProcessor"}
_FIRST_VIT_KEYS = {"do_resize", "size", "resample", "do_normalize", "image_mean", "image_std"}


def names_processor(config: Mapping[str, Any]) -> bool:
    return any(config.get(key) for key in _TYPE_KEYS)


def kind_of(config: Mapping[str, Any], model_type: Any, is_video: bool) -> str:
    """Return what a config calls its processor. `model_type` serves where it names none."""
    keys = (VIDEO_TYPE_KEY, *PICTURE_TYPE_KEYS) if is_video else PICTURE_TYPE_KEYS
    kind = next((config[key] for key in keys if config.get(key)), model_type)
    if kind is None and not _is_first_vit_config(config):
        raise BadValueError(
            "The config has no image_processor_type, and its settings mean different things to "
            "different processors. Add that key, or pass the model's folder or name."
        )
    return "ViT" if kind is None else str(kind)


def family_of(kind: str, families: Mapping[str, Family]) -> Family | None:
    name = next((lender for lender, types in BORROWERS.items() if kind in types), kind)
    name = re.sub("((Image|Video)Processor(Fast|Pil)?|FeatureExtractor)$|[-_]", "", name).lower()
    return next((family for known, family in families.items() if known.lower() == name), None)


def _is_first_vit_config(config: Mapping[str, Any]) -> bool:
    """The first ViT models were published with a handful of settings and no processor's name."""
    # A number that is spelled wrongly is refused by its own name.
    if not (config.keys() <= _FIRST_VIT_KEYS and isinstance(config.get("size"), int | float | str)):
        return False
    values = Settings({"image_mean": 0.5, "image_std": 0.5, **config})
    return (
        "resample" in config
        or values.colour("image_mean") == values.colour("image_std") == (0.5,) * 3
    )


def defaults_of(family: Family) -> dict[str, Any]:
    return {**COMMON_DEFAULTS, **family.defaults, **family.requires}


def settings_of(config: Mapping[str, Any], family: Family) -> Settings:
    """Lay the config over the family's defaults, and refuse what the row does not account for."""
    given, defaults = Settings(config), defaults_of(family)
    for old, new in family.aliases.items():
        if given.get(old) is not None and given.setdefault(new, given[old]) != given[old]:
            raise given.refusal(old, f"it is an older name of {new}, which has another value")
    for key, value in given.items():
        if key in family.requires and (False if value is None else value) != family.requires[key]:
            raise given.refusal(key, f"only {family.requires[key]} can")
        if not (key in defaults or key in family.aliases or _is_harmless(key, value, family)):
            raise given.refusal(key, "it is unknown. If it has no effect, leave it out")
    settings = Settings({**defaults, **given, **family.fixed})
    if family.restate:
        settings.update(family.restate(settings))
    return settings


def _is_harmless(key: str, value: Any, family: Family) -> bool:
    if key == "auto_map" and isinstance(value, Mapping):
        return not value.keys() & _OWN_CODE  # It lists the classes that the model brings code for.
    is_off = value is None or value is False or (key == "data_format" and value == "channels_first")
    return is_off or str(key).startswith(_HARMLESS + family.ignores)
