"""The presets, against the reference preprocessors."""

import cv2
import numpy as np
import pytest
from PIL import Image

import texbridge as tb
from support.pictures import noise, texture_of
from support.references import assert_like_processor, assert_model_exact, cut_outs, harsh_picture
from texbridge import presets


def tiled(photo, width, height):
    return np.tile(photo, (height // len(photo) + 1, width // photo.shape[1] + 1, 1))[
        :height, :width
    ]


@pytest.mark.parametrize(
    "name", ["imagenet", "vit", "clip", "detr", "yolo", "vit.json", "detr.json", "resnet50.json"]
)
def test_stored_reference_outputs(ctx, tuning, data, name):
    model, _, from_file = name.partition(".")
    config = data / "presets" / f"{model}.preprocessor_config.json"
    transform = presets.from_huggingface(config) if from_file else getattr(presets, model.upper())
    references = np.load(data / "presets" / f"{model}.npz")
    cases = [key for key in references if not key.endswith("_shape")]
    assert cases
    for case in cases:
        photo, size = case.split("_")
        picture = np.asarray(Image.open(data / "photos" / f"{photo}.png").convert("RGB"))
        texture = texture_of(ctx, tiled(picture, *map(int, size.split("x"))))
        result = tb.to_tensor(texture, transform).numpy()
        texture.release()
        assert result.shape == tuple(references[f"{case}_shape"])
        assert_model_exact(result[0, :, ::7, ::7], references[case], transform)


SIZES = [(333, 517), (1001, 251), (97, 96), (1334, 750)]


@pytest.mark.parametrize("size", SIZES)
def test_imagenet_equals_pillow_with_torchvisions_rules(ctx, size):
    picture = harsh_picture(size)
    width, height = (256 * side // min(size) for side in size)
    left, top = round((width - 224) / 2), round((height - 224) / 2)
    small = np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling.BILINEAR))
    expected = (small[top : top + 224, left : left + 224] / 255 - (0.485, 0.456, 0.406)) / (
        0.229,
        0.224,
        0.225,
    )
    result = tb.to_tensor(picture, presets.IMAGENET).numpy()[0]
    assert_model_exact(result, expected.transpose(2, 0, 1), presets.IMAGENET)


@pytest.mark.parametrize("size", SIZES)
def test_yolo_equals_opencvs_letterbox(ctx, size):
    picture = harsh_picture(size)
    width, height = (round(side * 640 / max(size)) for side in size)
    left, top = (640 - width) // 2, (640 - height) // 2
    expected = np.full((640, 640, 3), 114)
    expected[top : top + height, left : left + width] = cv2.resize(picture, (width, height))
    result = tb.to_tensor(texture_of(ctx, picture), presets.YOLO).numpy()[0]
    assert_model_exact(result, expected.transpose(2, 0, 1) / 255, presets.YOLO)


@pytest.mark.parametrize(
    ("source", "size", "content"),
    [
        ((1920, 1080), (640, 384), (0, 12, 640, 372)),
        ((810, 1080), (480, 640), (0, 0, 480, 640)),
        ((333, 517), (416, 640), (2, 0, 414, 640)),
        ((1001, 251), (640, 160), (0, 0, 640, 160)),
        ((1000, 255), (640, 192), (0, 14, 640, 177)),
    ],
)
def test_yolo_in_multiples_of_32_is_ultralytics_rect(ctx, source, size, content):
    rect = presets.YOLO.replace(multiple_of=32)
    mapping = rect.mapping(source)
    assert (mapping.size, mapping.content) == (size, content)
    np.testing.assert_allclose(mapping.boxes_to_source(content), (0, 0, *source), atol=1e-9)
    left, top, right, bottom = content
    picture = harsh_picture(source)
    expected = np.full((*size[::-1], 3), 114)
    expected[top:bottom, left:right] = cv2.resize(picture, (right - left, bottom - top))
    result = tb.to_tensor(picture, rect).numpy()[0]
    assert_model_exact(result, expected.transpose(2, 0, 1) / 255, rect)


@pytest.mark.ecosystem
@pytest.mark.parametrize(
    ("name", "processor"), [("VIT", "ViT"), ("CLIP", "CLIP"), ("DETR", "Detr")]
)
def test_presets_equal_their_processors_on_cut_outs_too(ctx, name, processor):
    import transformers

    preset = getattr(presets, name)
    processor = getattr(transformers, f"{processor}ImageProcessor")()
    for picture in [*(Image.fromarray(harsh_picture(size)) for size in SIZES), *cut_outs()]:
        assert_like_processor(picture, preset, processor)


@pytest.mark.parametrize("name", ["IMAGENET", "YOLO"])
def test_presets_whose_loaders_drop_alpha(ctx, name):
    preset = getattr(presets, name)
    for picture in cut_outs():
        expected = tb.to_tensor(picture.convert("RGBA").convert("RGB"), preset).numpy()
        assert_model_exact(tb.to_tensor(picture, preset).numpy(), expected, preset)


def test_clip_flattens_files_and_arrays_but_not_a_cleared_framebuffer(ctx, tmp_path):
    clear = np.zeros((8, 8, 4), np.uint8)
    Image.fromarray(clear).save(tmp_path / "clear.png")
    values = presets.CLIP.replace(scale=1)
    for source in (clear, Image.fromarray(clear), tmp_path / "clear.png"):
        np.testing.assert_allclose(tb.to_tensor(source, values).numpy(), 1, atol=1e-6)
    framebuffer = ctx.simple_framebuffer((8, 8))
    framebuffer.clear(0.2, 0.2, 0.2, 0)
    np.testing.assert_allclose(tb.to_tensor(framebuffer, values).numpy(), 0.2, atol=1e-6)


@pytest.mark.parametrize("name", ["IMAGENET", "VIT", "CLIP", "DETR", "YOLO"])
def test_grey_and_rgba_sources(ctx, name):
    preset, rgba = getattr(presets, name), noise((50, 70, 4))
    for source, rgb in [(rgba, rgba[..., :3]), (rgba[..., 0], rgba[..., [0, 0, 0]])]:
        expected = tb.to_tensor(rgb, preset).numpy()
        np.testing.assert_allclose(
            tb.to_tensor(texture_of(ctx, source), preset).numpy(), expected, atol=0.018
        )
