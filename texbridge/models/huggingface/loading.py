"""Finding a model's config: in an object, a file, a folder or on the Hugging Face Hub."""

import json
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from texbridge.convert.to_tensor.options import Transform
from texbridge.errors import (
    BadTypeError,
    BadValueError,
    FileError,
    LimitError,
    MissingFileError,
    MissingPackageError,
    TexbridgeError,
)
from texbridge.files import as_path, reading
from texbridge.models.huggingface import processors, timm

# A model's config.json can list tens of thousands of labels.
_MAX_FILE_BYTES = 2**24
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(?<!\.json)", re.ASCII | re.IGNORECASE)

# Returns the path of a model's file, given its name, or None if the model has no such file.
Finder = Callable[[str], Path | None]


def from_huggingface(config: Any) -> Transform:
    """Return the `Transform` that prepares a picture as a Hugging Face or timm model expects.

        tb.presets.from_huggingface({"image_processor_type": "SamImageProcessor"})

    `config` is a model's name on the Hub, its folder, a config file, that file's contents, or a
    processor object. A processor or a setting that cannot be matched is refused by name.
    docs/models.md lists the processors.
    """
    if isinstance(config, str | os.PathLike):
        return _from_name(config)
    if not isinstance(config, Mapping):
        processor = getattr(config, "image_processor", config)
        if isinstance(processor, type) or not hasattr(processor, "to_dict"):
            raise BadTypeError(
                f"from_huggingface got a {type(config).__name__}; expected a model's name or "
                "folder, a config as a path or a dict, or a processor object."
            )
        config = processor.to_dict()
    return _from_contents(config, lambda _: None)


def _from_name(name: str | os.PathLike[str]) -> Transform:
    path = as_path(name)
    # os.path answers False where pathlib raises, as for a name that is too long.
    if os.path.isdir(path):  # noqa: PTH112
        return _from_model(name, _in_folder(path))
    if isinstance(name, str) and _HUB_NAME.fullmatch(name) and not os.path.lexists(path):
        return _from_model(name, _on_hub(name))
    return _from_file(path, _read(path), _in_folder(path.parent))


def _from_model(name: str | os.PathLike[str], find: Finder) -> Transform:
    """Try a model's files in the order in which transformers does."""
    for file_name, is_usable in (
        ("processor_config.json", lambda contents: "image_processor" in contents),
        ("preprocessor_config.json", lambda _: True),
        ("config.json", timm.find_settings),
    ):
        if (path := find(file_name)) and is_usable(contents := _read(path)):
            return _from_file(path, contents, find)
    raise MissingFileError(
        f"Found no preprocessor_config.json, processor_config.json or timm config.json for {name}. "
        "Check that it is an image model's folder or its name on the Hub, and that the Hub can be "
        "reached."
    )


def _from_file(path: Path, contents: Mapping[str, Any], find: Finder) -> Transform:
    try:
        return _from_contents(contents, find)
    except TexbridgeError as error:
        raise type(error)(f"{path}: {error}") from None


def _from_contents(config: Mapping[str, Any], find: Finder) -> Transform:
    if (timm_settings := timm.find_settings(config)) is not None:
        return timm.to_transform(timm_settings)
    if isinstance(config.get("image_processor"), Mapping):  # a processor_config.json
        config = config["image_processor"]
    if "model_type" in config:
        raise BadValueError(
            "This is a model's config.json; expected its preprocessor_config.json. Pass that, or "
            "the model's folder."
        )
    if processors.names_processor(config) or not (path := find("config.json")):
        return processors.to_transform(config)
    return processors.to_transform(config, _read(path).get("model_type"))


def _in_folder(folder: Path) -> Finder:
    return lambda name: folder / name if os.path.lexists(folder / name) else None


def _on_hub(model: str) -> Finder:
    try:
        import huggingface_hub
    except ImportError:
        raise MissingPackageError(
            f"There is no file or folder {model}. To fetch it from the Hugging Face Hub, run "
            "`pip install huggingface_hub`."
        ) from None

    def find(name: str) -> Path | None:
        try:
            return Path(huggingface_hub.hf_hub_download(model, name))
        except huggingface_hub.errors.EntryNotFoundError:
            return None
        except (OSError, ValueError) as error:
            raise FileError(
                f"There is no file or folder {model}, and the Hugging Face Hub did not give it: "
                f"{error}"
            ) from error

    return find


def _read(path: Path) -> dict[str, Any]:
    with reading(path) as file:
        content = file.read(_MAX_FILE_BYTES + 1)
    if len(content) > _MAX_FILE_BYTES:
        raise LimitError(f"{path} is larger than 16 MiB; expected a model's JSON config.")
    try:
        settings = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise BadValueError(f"{path} is not JSON: {error}.") from None
    if not isinstance(settings, dict):
        raise BadValueError(f"{path} holds a {type(settings).__name__}; expected a JSON object.")
    return settings
