"""`tb.presets.Processor` beside transformers' own processors."""

import numpy as np
import torch
import transformers
from PIL import Image

import texbridge as tb
from benchmarks.harness import OURS, OURS_ON_CPU, Case
from benchmarks.scenes import LEVEL, Frame

TRANSFORMERS = "transformers"
SOURCES = "texture", "Pillow image"

_FRAMES, _PEOPLE = 4, 4
_CLIP = {"do_sample_frames": False}
_QWEN_CLIP = _CLIP | {"cap_pixels_per_frame": False}
# Each class, with the settings of a published model where its defaults are none.
FAMILIES = {
    "CLIP": (transformers.CLIPImageProcessor, {}),
    "Qwen2-VL": (transformers.Qwen2VLImageProcessor, {}),
    "GLM-4V": (transformers.Glm4vImageProcessor, {}),
    "SigLIP 2": (transformers.Siglip2ImageProcessor, {}),
    "Gemma 4": (transformers.Gemma4ImageProcessor, {}),
    "Idefics3": (transformers.Idefics3ImageProcessor, {}),
    "LLaVA-NeXT": (transformers.LlavaNextImageProcessor, {"size": 336, "crop_size": 336}),
    "LLaVA-OneVision": (transformers.LlavaOnevisionImageProcessor, {}),
    "InternVL": (transformers.GotOcr2ImageProcessor, {"size": 448, "crop_to_patches": True}),
    "Llama 4": (transformers.Llama4ImageProcessor, {}),
    "Mllama": (transformers.MllamaImageProcessor, {"size": 560}),
    "ViTPose": (transformers.VitPoseImageProcessor, {}),
    "VideoMAE": (transformers.VideoMAEVideoProcessor, _CLIP),
    "V-JEPA 2": (transformers.VJEPA2VideoProcessor, _CLIP),
    "Qwen2-VL video": (transformers.Qwen2VLVideoProcessor, _QWEN_CLIP),
    "Qwen3-VL video": (transformers.Qwen3VLVideoProcessor, _QWEN_CLIP),
    "SAM 2 video": (transformers.Sam2VideoVideoProcessor, _CLIP),
}


def _pixels(outputs):
    values = next(value for name, value in outputs.items() if name.startswith("pixel_values"))
    return np.asarray(values.float() if isinstance(values, torch.Tensor) else values, np.float32)


def processor(size, family, source):
    """One picture, or a video of four. On the CPU, both sides give PyTorch tensors."""
    kind, settings = FAMILIES[family]
    theirs, is_video = kind(**settings), kind.__name__.endswith("VideoProcessor")
    ours, boxes = tb.presets.Processor(theirs), {}
    frames = [Frame(size, seed) for seed in range(_FRAMES if is_video else 1)]
    clip = np.stack([frame.pixels for frame in frames])
    images = [Image.fromarray(each).convert("RGB") for each in clip]
    given = [tb.Source(frame.texture, origin="top") for frame in frames]
    given = given if source == "texture" else images

    def peer():
        pictures = images
        if source == "texture":
            for frame, pixels in zip(frames, clip, strict=True):
                frame.texture.read_into(pixels)
            pictures = torch.from_numpy(clip)[..., :3].permute(0, 3, 1, 2)
        return theirs(pictures, return_tensors="pt", **boxes)

    def next_frame(rng):
        boxes["boxes"] = [rng.uniform(0.2, 0.4, (_PEOPLE, 4)) * (size * 2)]

    contenders = {
        OURS: lambda: ours(given, return_tensors="tb", **boxes),
        OURS_ON_CPU: lambda: ours(given, return_tensors="pt", **boxes),
        TRANSFORMERS: peer,
    }
    level = LEVEL / (np.min(theirs.image_std) if theirs.do_normalize else 1)
    moving = next_frame if family == "ViTPose" else None
    return Case(contenders, _pixels, 3.001 * level, next_frame=moving, io_bytes=clip.nbytes)
