"""The `Transform` of one of transformers' image processors, from its settings and its row."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from texbridge.convert.to_tensor.options import Transform
from texbridge.errors import BadValueError
from texbridge.models.huggingface.families import BORROWERS, COMMON_DEFAULTS, FAMILIES, Family
from texbridge.models.huggingface.settings import Settings, spelling_of
from texbridge.models.huggingface.steps import Step

MODEL_INPUT: dict[str, Any] = {"channels": 3, "layout": "NCHW", "round_8bit": True}
OVER_WHITE: dict[str, Any] = {"background": 1.0, "background_optional": True}

_FILTERS = {0: "nearest_float32", 1: "lanczos", 2: "bilinear", 3: "bicubic"}  # Pillow's numbers
_TYPE_KEYS = ("image_processor_type", "feature_extractor_type")
# The beginnings of names that leave the pixels of one picture as they are, in every family.
_HARMLESS = (
    *_TYPE_KEYS, "_", "processor_class", "transformers_version", "return_tensors", "device",
    "disable_grouping", "image_seq_length", "input_data_format", "model_input_names",
)  # fmt: skip
_FIRST_VIT_KEYS = {"do_resize", "size", "resample", "do_normalize", "image_mean", "image_std"}


def names_processor(config: Mapping[str, Any]) -> bool:
    return any(config.get(key) for key in _TYPE_KEYS)


def to_transform(config: Mapping[str, Any], model_type: Any = None) -> Transform:
    """`model_type`, from the model's config.json, serves where the config names no processor."""
    family = _family(config, model_type)
    settings = _settings(config, family)
    options = MODEL_INPUT | _values(settings) | dict(family.always)
    if settings.is_on("do_resize"):
        options |= _resizing(settings, family)
    asked_by: dict[str, str] = {}
    for switch, step in _switched_steps(settings, family, dict(options)):
        for name, value in step.items():
            if name in asked_by and options[name] != value:
                raise settings.refusal(switch, f"not together with {asked_by[name]}")
            options[name], asked_by[name] = value, switch
    if settings.is_on("do_convert_rgb"):
        options |= OVER_WHITE
    if options["channels"] == "bgr":
        # The references normalise before they reverse the channels.
        options |= {name: options[name][::-1] for name in ("mean", "std") if name in options}
    if _is_plain_resize(options):
        options["size"] = options.pop("resize")
    return Transform(**options)


def _family(config: Mapping[str, Any], model_type: Any) -> Family:
    kind = next((config[key] for key in _TYPE_KEYS if config.get(key)), None)
    if kind is not None:
        name = re.sub("(ImageProcessor(Fast|Pil)?|FeatureExtractor)$", "", str(kind))
    elif model_type is not None:
        kind = str(model_type)
        name = next((lender for lender, types in BORROWERS.items() if kind in types), kind)
    elif _is_first_vit_config(config):
        name = "ViT"
    else:
        raise BadValueError(
            "The config has no image_processor_type, and its settings mean different things to "
            "different processors. Add that key, or pass the model's folder or name."
        )
    for known, family in FAMILIES.items():
        if known.lower() == re.sub("[-_]", "", name).lower():
            return family
    raise BadValueError(
        f"The processor {kind!r} is not supported; docs/models.md lists those that are. "
        "Describe the model's input with tb.Transform instead."
    )


def _is_first_vit_config(config: Mapping[str, Any]) -> bool:
    """The first ViT models were published with a handful of settings and no processor's name."""
    halves = all(config.get(key, 0.5) in (0.5, [0.5] * 3) for key in ("image_mean", "image_std"))
    return (
        config.keys() <= _FIRST_VIT_KEYS
        and isinstance(config.get("size"), int | float)
        and (halves or "resample" in config)
    )


def _settings(config: Mapping[str, Any], family: Family) -> Settings:
    """Lay the config over the family's defaults, and refuse what the row does not account for."""
    given = Settings(config)
    for old, new in family.aliases.items():
        if given.get(old) is not None and given.setdefault(new, given[old]) != given[old]:
            raise given.refusal(old, f"it is an older name of {new}, which has another value")
    defaults = {**COMMON_DEFAULTS, **family.defaults, **family.requires}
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
        # It lists the classes that the model brings its own code for.
        return not value.keys() & {"AutoImageProcessor", "AutoFeatureExtractor"}
    is_off = value is None or value is False or (key == "data_format" and value == "channels_first")
    return is_off or str(key).startswith(_HARMLESS + family.ignores)


def _values(settings: Settings) -> dict[str, Any]:
    gain = settings.gain()
    if not settings.is_on("do_normalize"):
        return {"scale": gain}
    return {
        name: [value / gain for value in settings.colour(f"image_{name}")]
        for name in ("mean", "std")
    }


def _resizing(settings: Settings, family: Family) -> dict[str, Any]:
    resample = settings["resample"]
    if isinstance(resample, bool) or resample not in list(_FILTERS):
        raise settings.refusal("resample", "expected Pillow's number of a filter, 0 to 3")
    options: dict[str, Any] = {"filter": _FILTERS[resample]}
    if family.sizes:
        sides = settings.resize_sides(family.sizes)
        options["resize_rule"] = family.sizes[spelling_of(sides)]
        if "shortest_edge" in sides:
            options |= {"resize": sides["shortest_edge"], "max_side": sides.get("longest_edge")}
            if max(sides.values()) > sides.get("longest_edge", sides["shortest_edge"]):
                raise settings.refusal("size", "its longest edge is below its shortest")
        else:
            # In every spelling, the height's name sorts before the width's.
            lengths = [sides[name] for name in sorted(sides)]
            options["resize"] = lengths[-1], lengths[0]
    for step in family.resizing:
        options |= _resolved(step, settings)
    return options


def _switched_steps(
    settings: Settings, family: Family, resizing: Mapping[str, Any]
) -> Iterator[tuple[str, Step]]:
    if family.crops and settings.is_on("do_center_crop"):
        yield "do_center_crop", _crop(settings, resizing)
    for switch, step in {"do_pad": family.padding, **family.switches}.items():
        if step and settings.is_on(switch):
            yield switch, _resolved(step, settings)


def _crop(settings: Settings, resizing: Mapping[str, Any]) -> Step:
    """transformers pads with black where the crop is larger than the resized picture."""
    crop = settings.size("crop_size")
    resize = resizing.get("resize", 0)
    least = resize if isinstance(resize, tuple) else (resize, resize)
    may_be_smaller = any(map(resizing.get, ("max_side", "resize_rule", "resize_multiple")))
    if may_be_smaller or least[0] < crop[0] or least[1] < crop[1]:
        return {"size": crop, "fit": "crop_or_pad", "pad": 0.0}
    return {"size": crop, "fit": "crop"}


def _resolved(step: Step, settings: Settings) -> dict[str, Any]:
    options = {name: value(settings) if callable(value) else value for name, value in step.items()}
    return {} if None in options.values() else options


def _is_plain_resize(options: Mapping[str, Any]) -> bool:
    """Whether `size=` says the same as `resize=`. It is the option that users expect to find."""
    others = ("size", "multiple_of", "resize_rule", "resize_multiple")
    return isinstance(options.get("resize"), tuple) and not any(map(options.get, others))
