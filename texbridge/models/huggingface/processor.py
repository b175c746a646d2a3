"""`tb.presets.Processor`: all that one of transformers' processors returns, made on the GPU."""

import copy
import warnings
from types import MappingProxyType
from typing import Any, TypedDict

from texbridge import checks
from texbridge.convert.opening import Reading, device_for
from texbridge.engine.run import Runner
from texbridge.errors import BadTypeError
from texbridge.models.huggingface import configs, loading, pictures, results
from texbridge.models.huggingface.layouts import Layouts, Sizes
from texbridge.models.huggingface.recipe import ARRAY_LAYOUTS, Recipe
from texbridge.models.huggingface.writing import write


class Processor:
    """Does the job of one of transformers' image or video processors, on any source.

        inputs = tb.presets.Processor({"image_processor_type": "Qwen2VLImageProcessor"})(texture)

    `config` is what `from_huggingface` takes, or a video processor. `video=True` picks that where a
    model has both. Its settings are attributes, and may be set. docs/models.md lists the families.
    """

    _recipe: Recipe
    _original: Any  # A copy of the transformers processor that it was made from, if any.

    def __init__(self, config: Any, *, video: bool = False) -> None:
        found = loading.find(config, "Processor", checks.flag("video", video))
        with found.in_errors():
            recipe = Recipe.of(found)
        vars(self).update(_recipe=recipe, _original=copy.deepcopy(found.processor))

    def __call__(
        self,
        images: Any = None,
        boxes: Any = None,
        *,
        videos: Any = None,
        return_tensors: str | None = "pt",
        device: Any = None,
        video_metadata: Any = None,
        **settings: Any,
    ) -> Any:
        """Return the model's inputs for a picture, a list, or a list of samples or of videos.

        `return_tensors` is "pt" for PyTorch tensors on `device`, "np", or "tb", which waits for
        nothing: the pixels are a `Tensor`, and the rest are read-only arrays. Other keywords
        change settings for this call. `boxes` are ViTPose's.
        """
        recipe, family = self._recipe, self._recipe.family
        kind = checks.one_of("return_tensors", return_tensors or "pt", results.KINDS)
        for name, value, applies, needs in (
            ("boxes", boxes, family.takes_boxes, "ViTPose"),
            ("videos", videos, family.is_video and images is None, "a video processor's source"),
            ("video_metadata", video_metadata, family.is_video, "a video processor"),
            ("device", device, kind == "pt", "return_tensors='pt'"),
        ):
            if value is not None and not applies:
                raise BadTypeError(f"{name}= is for {needs}, not for this call of {recipe.kind}.")
        layouts = recipe.layouts(settings)
        outputs, sizes = _run(layouts, images if videos is None else videos, boxes)
        device = layouts.settings.get("device") if device is None else device
        outputs = results.converted(outputs, kind, device)
        if family.is_video and layouts.settings.is_on("do_sample_frames"):
            warnings.warn(
                "transformers would pick some of these frames, but texbridge takes them all. Pass "
                "do_sample_frames=False once you have chosen them.",
                stacklevel=2,
            )
        if family.is_video and layouts.settings.is_on("return_metadata"):
            outputs["video_metadata"] = results.video_metadata(video_metadata, sizes)
        return results.batch_feature(outputs)

    preprocess = __call__

    # What a transformers processor asks of the one inside it

    def fetch_images(self, sources: Any) -> Any:
        """Return the sources in a form that transformers' processors pass on to this one."""
        return pictures.with_stand_ins(sources)

    @property
    def valid_kwargs(self) -> Any:
        declared = getattr(getattr(self._original, "valid_kwargs", None), "__annotations__", ())
        names = dict.fromkeys([*self._recipe.names, *declared], Any)
        return TypedDict("Settings", names, total=False)  # type: ignore[operator]

    @property
    def model_input_names(self) -> list[str]:
        family = self._recipe.family
        own = [
            family.pixels_name,
            *(name for name in family.outputs if name not in ("rows", "cols")),
        ]
        return list(getattr(self._original, "model_input_names", own))

    def to_dict(self) -> dict[str, Any]:
        """Return the config, with the settings as they are now."""
        recipe = self._recipe
        key = configs.VIDEO_TYPE_KEY if recipe.is_video else configs.PICTURE_TYPE_KEYS[0]
        return copy.deepcopy(recipe.config | recipe.changes | {key: recipe.kind})

    def __getattr__(self, name: str) -> Any:
        """Return a setting, or else what the processor that this was made from has."""
        if not name.startswith("__") and (recipe := vars(self).get("_recipe")):
            for settings in (recipe.changes, recipe.config, recipe.defaults):
                if name in settings:
                    return _frozen(settings[name])
            if hasattr(self._original, name):
                return getattr(self._original, name)
        raise AttributeError(
            f"This Processor has no {name}. To keep the methods of a transformers processor, make "
            "it from that object."
        )

    def __setattr__(self, name: str, value: Any) -> None:
        vars(self)["_recipe"] = self._recipe.changed(name, value)
        if self._original is not None:
            setattr(self._original, name, value)

    def __getstate__(self) -> dict[str, Any]:
        names = "kind", "is_video", "config", "changes"
        fields = {name: getattr(self._recipe, name) for name in names}
        return {"version": 1, "original": self._original, **fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        fields = checks.pickled_fields("Processor", state, 1)
        vars(self).update(_original=copy.copy(fields.pop("original")), _recipe=Recipe(**fields))

    def __repr__(self) -> str:
        return f"Processor({self.to_dict()!r}{', video=True' * self._recipe.is_video})"


# Pickles name it by its public path.
Processor.__module__, Processor.__qualname__ = "texbridge", "presets.Processor"


def _run(layouts: Layouts, sources: Any, boxes: Any) -> tuple[dict[str, Any], Sizes]:
    family, settings = layouts.family, layouts.settings
    reading = Reading(layout=ARRAY_LAYOUTS[settings.get("input_data_format")])
    device = device_for(*pictures.leaves(sources))
    with device.guard:
        opener = pictures.Opener(device, device.singletons[Runner].hardware, reading, family.nests)
        samples = [each for each in opener.samples(sources) if each or not family.is_video]
        every = [picture for sample in samples for picture in sample]
        if not settings.is_on("do_rescale"):
            pictures.refuse_floats(every)
        sizes = tuple([tuple([each.pixels.size for each in sample]) for sample in samples])
        layout = layouts.of_boxes(sizes, boxes) if family.takes_boxes else layouts.of_sizes(sizes)
        return {family.pixels_name: write(device, layout, every), **layout.outputs}, sizes


def _frozen(value: Any) -> Any:
    """A setting that was changed in place would have no effect."""
    if isinstance(value, dict):
        return MappingProxyType(value)
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
