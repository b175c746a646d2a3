"""The `Transform` of one of transformers' image processors, from its settings and its row."""

from collections.abc import Iterator, Mapping
from typing import Any

from texbridge.convert.to_tensor.options import Transform
from texbridge.errors import BadValueError
from texbridge.models.huggingface import configs
from texbridge.models.huggingface.families import (
    FAMILIES,
    PICTURE_PROCESSORS,
    VIDEO_PROCESSORS,
    Family,
)
from texbridge.models.huggingface.settings import Settings, spelling_of
from texbridge.models.huggingface.steps import Step

MODEL_INPUT: dict[str, Any] = {"channels": 3, "layout": "NCHW", "round_8bit": True}
OVER_WHITE: dict[str, Any] = {"background": 1.0, "background_optional": True}

_FILTERS = {0: "nearest_float32", 1: "lanczos", 2: "bilinear", 3: "bicubic"}  # Pillow's numbers


def to_transform(config: Mapping[str, Any], model_type: Any, is_video: bool) -> Transform:
    """`model_type`, from the model's config.json, serves where the config names no processor."""
    kind = configs.kind_of(config, model_type, is_video)
    family = None if is_video else configs.family_of(kind, FAMILIES)
    served = configs.family_of(kind, VIDEO_PROCESSORS if is_video else PICTURE_PROCESSORS)
    if served and (family is None or (served.cutting and config.get("crop_to_patches"))):
        cause = " with crop_to_patches" * (family is not None)
        raise BadValueError(
            f"The processor {kind!r}{cause} gives more than one plain picture, which a Transform "
            "cannot. Use tb.presets.Processor in place of from_huggingface."
        )
    if family is None:
        raise BadValueError(
            f"The processor {kind!r} is not supported; docs/models.md lists those that are. "
            "Describe the model's input with tb.Transform instead."
        )
    return of_settings(configs.settings_of(config, family), family)


def of_settings(settings: Settings, family: Family) -> Transform:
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


def without_sizes(settings: Settings, family: Family) -> Transform:
    """Return what all conversions of a family that cuts have in common."""
    over_white = OVER_WHITE if settings.is_on("do_convert_rgb") else {}
    options = MODEL_INPUT | _values(settings) | over_white | dict(family.always)
    return Transform(filter=_filter(settings), **options)


def _values(settings: Settings) -> dict[str, Any]:
    gain = settings.gain()
    if not settings.is_on("do_normalize"):
        return {"scale": gain}
    return {
        name: [value / gain for value in settings.colour(f"image_{name}")]
        for name in ("mean", "std")
    }


def _filter(settings: Settings) -> str:
    resample = settings["resample"]
    if isinstance(resample, bool) or resample not in list(_FILTERS):
        raise settings.refusal("resample", "expected Pillow's number of a filter, 0 to 3")
    return _FILTERS[resample]


def _resizing(settings: Settings, family: Family) -> dict[str, Any]:
    options: dict[str, Any] = {"filter": _filter(settings)}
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
