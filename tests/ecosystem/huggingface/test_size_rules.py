"""The size rules against transformers' own, on far more sizes than pixels could be compared for."""

import numpy as np
import pytest
import torch

from support.processors import config_of, reference_of
from texbridge.models.presets import Processor

_RANDOM = np.random.default_rng(3)
SIZES = [
    *map(tuple, _RANDOM.integers(14, 2700, (1500, 2)).tolist()),
    *map(tuple, (_RANDOM.integers(1, 40, (500, 2)) * 56).tolist()),  # These give ties.
    *[(1920, 1080), (3840, 2160), (640, 480), (9000, 50), (20, 3900), (1, 1), (3, 500)],
]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("Qwen2VLImageProcessor", {}),
        ("Qwen2VLVideoProcessor", {"cap_pixels_per_frame": True, "max_video_tokens": 900}),
        ("Qwen3VLVideoProcessor", {"cap_pixels_per_frame": False}),
        ("Glm4vImageProcessor", {}),
        ("Siglip2ImageProcessor", {}),
        ("Gemma4ImageProcessor", {"max_soft_tokens": 70}),
        ("GotOcr2ImageProcessor", {"crop_to_patches": True}),
        ("Idefics3ImageProcessor", {}),
        ("Idefics3ImageProcessor", {"size": {"longest_edge": 5000}}),
        ("LlavaOnevisionImageProcessor", {}),
        ("Llama4ImageProcessor", {}),
        ("Llama4ImageProcessor", {"resize_to_max_canvas": True}),
        ("MllamaImageProcessor", {}),
    ],
)
def test_sizes_equal_transformers(monkeypatch, name, settings):
    reference, theirs = reference_of(name, settings), []
    is_video = name.endswith("VideoProcessor")

    class Resized(Exception):
        pass

    def resize(image, size, *_, **__):
        """Note the size, and stop before anything touches pixels."""
        theirs.append((int(size[1]), int(size[0])))
        if name.startswith("Idefics3") and len(theirs) < 2:
            return torch.empty(1, dtype=torch.uint8).expand(*image.shape[:-2], *size)
        raise Resized

    monkeypatch.setattr("torchvision.transforms.v2.functional.resize", resize)
    monkeypatch.setattr(torch.Tensor, "contiguous", lambda tensor: tensor)
    layouts = Processor(config_of(name, settings))._recipe.layouts({})
    for size in SIZES:
        theirs.clear()
        empty = torch.empty(1, dtype=torch.uint8).expand(3, size[1], size[0])
        keywords = {"do_sample_frames": False} if is_video else {"disable_grouping": True}
        try:
            reference(
                empty.expand(3, -1, -1, -1) if is_video else empty,
                input_data_format="channels_first",
                **keywords,
            )
        except Resized:
            pass
        else:
            theirs.append(size)
        canvas = layouts.family.cutting.canvas(layouts.settings, size, 3 if is_video else 1)
        assert theirs[-1] == (canvas.picture or canvas.size), size
