"""Handing a processor's outputs over in the form that the caller asked for."""

import copy
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from texbridge.errors import BadValueError
from texbridge.models.huggingface.layouts import Sizes
from texbridge.tensor.tensor import Tensor

KINDS = ("pt", "np", "tb")


def converted(outputs: Mapping[str, Any], kind: str, device: Any) -> dict[str, Any]:
    """The pixels come first, so `to_torch` has checked the device, and imported PyTorch."""

    def convert(value: Any) -> Any:
        if isinstance(value, list):
            return copy.deepcopy(value)
        if kind == "tb":
            return value
        if isinstance(value, Tensor):
            return value.download() if kind == "np" else value.to_torch(device)
        return value.copy() if kind == "np" else _to_torch(value, device)

    device = "cpu" if device is None else device
    return {name: convert(value) for name, value in outputs.items()}


def _to_torch(array: np.ndarray, device: Any) -> Any:
    """What a view only repeats is sent to the device once."""
    distinct = array[tuple(slice(None if stride else 1) for stride in array.strides)]
    return sys.modules["torch"].tensor(distinct, device=device).expand(array.shape).contiguous()


def _from_transformers(module: str, name: str) -> Any:
    """Return a class of transformers if the caller has imported that, and otherwise `dict`."""
    if sys.modules.get("transformers") is None:
        return dict
    return getattr(__import__(f"transformers.{module}", fromlist=[name]), name)


def batch_feature(outputs: dict[str, Any]) -> Any:
    return _from_transformers("feature_extraction_utils", "BatchFeature")(outputs)


def video_metadata(given: Any, videos: Sizes) -> list[Any]:
    """Return what the caller said of each video, or else the little that its frames tell."""
    if given is None:
        given = [
            {"total_num_frames": len(sizes), "frames_indices": list(range(len(sizes)))}
            | {"width": sizes[0][0], "height": sizes[0][1]}
            for sizes in videos
        ]
    listed = list(given) if isinstance(given, list | tuple) else [given]
    listed = [each for part in listed for each in (part if isinstance(part, list) else [part])]
    if len(listed) != len(videos) or not all(isinstance(each, Mapping) for each in listed):
        raise BadValueError(
            f"video_metadata has {len(listed)} entries; expected a dict or a VideoMetadata for "
            f"each of {len(videos)} videos."
        )
    kind = _from_transformers("video_utils", "VideoMetadata")
    return [kind(**each) for each in listed]
