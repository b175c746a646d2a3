"""A `Processor`'s settings: its config, then what was set since, then a call's keywords."""

import dataclasses
import enum
from collections.abc import Mapping
from typing import Any

import numpy as np

from texbridge import checks
from texbridge.convert.options import refuse_unknown
from texbridge.errors import BadValueError
from texbridge.models.huggingface import configs, steps, timm
from texbridge.models.huggingface.families import (
    COMMON_DEFAULTS,
    PICTURE_PROCESSORS,
    VIDEO_PROCESSORS,
    Family,
)
from texbridge.models.huggingface.layouts import Layouts
from texbridge.models.huggingface.loading import Found
from texbridge.models.huggingface.settings import Settings

ARRAY_LAYOUTS = {None: None, "channels_first": "NCHW", "channels_last": "NHWC"}

_TIMM = "TimmWrapperImageProcessor"
_MOST_REMEMBERED = 32
_DEEPEST_SETTING = 4
# What any call may state, beside its family's settings.
_KEYWORDS = ("data_format", "input_data_format", "disable_grouping", "image_seq_length")
_SAMPLING = ("do_sample_frames", "fps", "num_frames")


class Recipe:
    """It refuses what cannot be matched when it is made, and does not change."""

    def __init__(
        self, kind: str, is_video: bool, config: dict[str, Any], changes: dict[str, Any]
    ) -> None:
        self.kind, self.is_video, self.config, self.changes = kind, is_video, config, changes
        self.family = _family(kind, is_video)
        self.defaults = {} if kind == _TIMM else configs.defaults_of(self.family)
        self.names = [*self.defaults, *self.family.aliases, *(_KEYWORDS if self.defaults else ())]
        self._layouts: dict[str, Layouts] = {}
        self.layouts({})

    @classmethod
    def of(cls, found: Found) -> "Recipe":
        config = _plain(found.config)
        if timm.find_settings(config) is not None:
            return cls(_TIMM, False, config, {})
        kind = configs.kind_of(config, found.model_type, found.is_video)
        family = _family(kind, found.is_video)
        if family.at_start and found.processor is None:  # An object has done that already.
            config |= family.at_start(Settings(configs.defaults_of(family) | config))
        return cls(kind, found.is_video, config, {})

    def changed(self, name: str, value: Any) -> "Recipe":
        return Recipe(self.kind, self.is_video, self.config, self.changes | {name: _plain(value)})

    def layouts(self, keywords: dict[str, Any]) -> Layouts:
        keywords = keywords and _plain(keywords)
        key = repr(keywords)  # Unlike equality, this tells 1 from True.
        if (found := self._layouts.get(key)) is None:
            if len(self._layouts) >= _MOST_REMEMBERED:
                self._layouts.clear()
            found = self._layouts[key] = self._new_layouts(Settings(self.changes | keywords))
        return found

    def _new_layouts(self, changes: Settings) -> Layouts:
        family = self.family
        refuse_unknown(
            [name for name in changes if not name.startswith(family.ignores)], self.names
        )
        if self.kind == _TIMM:
            transform = timm.to_transform(timm.find_settings(self.config) or {})
            return Layouts(family, Settings(COMMON_DEFAULTS), transform)
        for name in changes:
            if name in _SAMPLING and changes[name]:
                raise changes.refusal(name, "pass only the frames that you have chosen")
            if name in family.config_only or name in family.aliases:
                raise changes.refusal(name, "it means something else here. Put it in the config")
        if "size" not in changes:  # It only says how the size that comes with it is read.
            changes.pop("default_to_square", None)
        settings = configs.settings_of(self.config | changes, family)
        checks.one_of("input_data_format", settings.get("input_data_format"), ARRAY_LAYOUTS)
        for output, switch in family.lacks.items():
            if switch is None or settings.is_on(switch):
                remedy = f"Set {switch} to false in the config, or use" if switch else "Use"
                raise BadValueError(
                    f"{self.kind} also returns {output}, which texbridge does not make. {remedy} "
                    "tb.to_tensor with tb.presets.from_huggingface for its pixel_values."
                )
        return Layouts(family, settings)


def _family(kind: str, is_video: bool) -> Family:
    if kind == _TIMM:
        return Family({}, dtype=steps.always_floats)
    family = configs.family_of(kind, VIDEO_PROCESSORS if is_video else PICTURE_PROCESSORS)
    if family is None:
        raise BadValueError(
            f"The {'video ' * is_video}processor {kind!r} is not supported; docs/models.md lists "
            "those that are. Keep transformers' own, and give it tb.to_image(source)."
        )
    return family


def _plain(value: Any, depth: int = 0) -> Any:
    """Return a copy of some settings as JSON would hold them."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):  # transformers' SizeDict
        value = {name: each for name, each in vars(value).items() if each is not None}
    if isinstance(value, Mapping) and depth < _DEEPEST_SETTING:
        return {name: _plain(each, depth + 1) for name, each in value.items()}
    if isinstance(value, list | tuple) and depth < _DEEPEST_SETTING:
        return [_plain(each, depth + 1) for each in value]
    if isinstance(value, (np.ndarray, np.generic, checks.loaded("torch", "Tensor"))):
        return value.tolist()
    return value.value if isinstance(value, enum.Enum) else value
