"""Finding a model's config: in an object, a file, a folder or on the Hugging Face Hub."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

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
from texbridge.models.huggingface import configs, timm, transforms

# A model's config.json can list tens of thousands of labels.
_MAX_FILE_BYTES = 2**24
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(?<!\.json)", re.ASCII | re.IGNORECASE)

# Returns the path of a model's file, given its name, or None if the model has no such file.
Finder = Callable[[str], Path | None]

_VIDEO_FILE = "video_preprocessor_config.json"
# A model's files, in the order in which transformers tries them, and what each must hold.
_PICTURE_FILES = (
    ("processor_config.json", lambda contents: "image_processor" in contents),
    ("preprocessor_config.json", lambda _: True),
    ("config.json", timm.find_settings),
)
_VIDEO_FILES = (
    ("processor_config.json", lambda contents: "video_processor" in contents),
    (_VIDEO_FILE, lambda _: True),
)


class Found(NamedTuple):
    config: Mapping[str, Any]
    is_video: bool = False
    model_type: Any = None  # From the model's config.json, where the config names no processor.
    path: Path | None = None
    processor: Any = None  # The object that the config came from.

    @contextmanager
    def in_errors(self) -> Iterator[None]:
        """Name the file in whatever is refused."""
        try:
            yield
        except TexbridgeError as error:
            if self.path is None:
                raise
            raise type(error)(f"{self.path}: {error}") from None


def from_huggingface(config: Any) -> Transform:
    """Return the `Transform` that prepares a picture as a Hugging Face or timm model expects.

        tb.presets.from_huggingface({"image_processor_type": "SamImageProcessor"})

    `config` is a model's name on the Hub, its folder, a config file, that file's contents, or a
    processor object. A processor or a setting that cannot be matched is refused by name.
    docs/models.md lists the processors.
    """
    found = find(config, "from_huggingface")
    with found.in_errors():
        if (timm_settings := timm.find_settings(found.config)) is not None:
            return timm.to_transform(timm_settings)
        return transforms.to_transform(found.config, found.model_type, found.is_video)


def find(config: Any, caller: str, video: bool = False) -> Found:
    """Return the config for pictures, or for video if that is asked for or is the only one."""
    if isinstance(config, str | os.PathLike):
        return _from_name(config, video)
    if isinstance(config, Mapping):
        return _from_contents(config, lambda _: None, video)
    parts = ["video_processor"] if video else ["image_processor", "video_processor"]
    processor = next((getattr(config, part) for part in parts if hasattr(config, part)), config)
    if isinstance(processor, type) or not hasattr(processor, "to_dict"):
        raise BadTypeError(
            f"{caller} got a {type(config).__name__}; expected a model's name or folder, a config "
            "as a path or a dict, or a processor object."
        )
    return _from_contents(processor.to_dict(), lambda _: None, video)._replace(processor=processor)


def _from_name(name: str | os.PathLike[str], video: bool) -> Found:
    path = as_path(name)
    # os.path answers False where pathlib raises, as for a name that is too long.
    if os.path.isdir(path):  # noqa: PTH112
        return _from_model(name, _in_folder(path), video)
    if isinstance(name, str) and _HUB_NAME.fullmatch(name) and not os.path.lexists(path):
        return _from_model(name, _on_hub(name), video)
    return _from_file(path, _read(path), _in_folder(path.parent), video)


def _from_model(name: str | os.PathLike[str], find: Finder, video: bool) -> Found:
    files = (*_VIDEO_FILES, _PICTURE_FILES[1]) if video else _PICTURE_FILES + _VIDEO_FILES
    for file_name, is_usable in files:
        if (path := find(file_name)) and is_usable(contents := _read(path)):
            return _from_file(path, contents, find, video)
    raise MissingFileError(
        f"Found no preprocessor_config.json, processor_config.json, {_VIDEO_FILE} or timm "
        f"config.json for {name}. Check that it is a vision model's folder or its name on the Hub, "
        "and that the Hub can be reached."
    )


def _from_file(path: Path, contents: Mapping[str, Any], find: Finder, video: bool) -> Found:
    with Found(contents, path=path).in_errors():
        return _from_contents(contents, find, video or path.name == _VIDEO_FILE)._replace(path=path)


def _from_contents(config: Mapping[str, Any], find: Finder, video: bool) -> Found:
    if not video and timm.find_settings(config) is not None:
        return Found(config)
    for part in ["video_processor"] if video else ["image_processor", "video_processor"]:
        if isinstance(config.get(part), Mapping):  # a processor_config.json
            config, video = config[part], part == "video_processor"
            break
    if "model_type" in config:
        raise BadValueError(
            "This is a model's config.json; expected its preprocessor_config.json. Pass that, or "
            "the model's folder."
        )
    if configs.names_processor(config):
        return Found(config, video or not any(map(config.get, configs.PICTURE_TYPE_KEYS)))
    path = find("config.json")
    return Found(config, video, path and _read(path).get("model_type"))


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
