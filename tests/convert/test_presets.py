"""The presets, against the reference preprocessors."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image

import texbridge as tb
from support.pictures import noise, texture_of
from texbridge import presets


def assert_model_exact(result, expected, transform):
    assert result.shape == expected.shape
    levels = np.abs(result - expected) * np.reshape(transform.std or 1, (-1, 1, 1)) * 255
    assert levels.max() <= 2.001
    assert levels.mean() < 0.35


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


def harsh_picture(size):
    """Noise with hard edges, which makes the bicubic filter overshoot."""
    blocks = noise((size[1] // 5 + 1, size[0] // 5 + 1, 3)) // 128 * 255
    picture = blocks.repeat(5, 0).repeat(5, 1)[: size[1], : size[0]]
    return picture ^ (noise(picture.shape, seed=1) // 16)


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


CONFIGS = [
    ("ViT", {}, presets.VIT),
    ("CLIP", {}, presets.CLIP),
    ("Detr", {}, presets.DETR),
    ("ViT", {"size": {"height": 96, "width": 128}, "do_normalize": False, "resample": 1}, None),
    (
        "ViT",
        {"size": 64, "do_rescale": False, "image_mean": [120, 110, 100], "image_std": [60, 61, 62]},
        None,
    ),
    ("DeiT", {}, None),
    ("DeiT", {"size": 100, "crop_size": 81}, None),
    ("CLIP", {"size": 112, "crop_size": 112}, None),
    ("Siglip", {"size": {"height": 128, "width": 128}}, None),
    ("Bit", {"size": {"shortest_edge": 256}, "crop_size": {"height": 224, "width": 224}}, None),
    ("ConvNext", {"size": 224, "crop_pct": 0.9}, None),
    ("ConvNext", {"size": {"shortest_edge": 384}}, None),
    ("Detr", {"size": 200, "max_size": 300}, None),
]


@pytest.fixture
def rows_first(monkeypatch):
    """Keep the order of passes of PyTorch and Pillow 12; Pillow 13 swaps it for tall pictures."""
    resize = Image.Image.resize

    def in_two_passes(image, size, resample, **_):
        return resize(resize(image, (size[0], image.height), resample), size, resample)

    monkeypatch.setattr(Image.Image, "resize", in_two_passes)


@pytest.mark.parametrize(("family", "settings", "preset"), CONFIGS)
def test_huggingface_configs_equal_their_processors(ctx, rows_first, family, settings, preset):
    import transformers

    processor = getattr(transformers, f"{family}ImageProcessorPil")(**settings)
    old = presets.from_huggingface(
        {"feature_extractor_type": f"{family}FeatureExtractor", **settings}
    )
    assert presets.from_huggingface(json.loads(processor.to_json_string())) == old
    for size in SIZES:
        picture = harsh_picture(size)
        expected = processor(Image.fromarray(picture), return_tensors="np")["pixel_values"][0]
        for transform in filter(None, (old, preset)):
            assert_model_exact(tb.to_tensor(picture, transform).numpy()[0], expected, transform)


@pytest.mark.parametrize("name", ["IMAGENET", "VIT", "CLIP", "DETR", "YOLO"])
def test_grey_and_rgba_sources(ctx, name):
    preset, rgba = getattr(presets, name), noise((50, 70, 4))
    for source, rgb in [(rgba, rgba[..., :3]), (rgba[..., 0], rgba[..., [0, 0, 0]])]:
        expected = tb.to_tensor(rgb, preset).numpy()
        np.testing.assert_allclose(
            tb.to_tensor(texture_of(ctx, source), preset).numpy(), expected, atol=0.018
        )


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"do_flip_channel_order": True}, "do_flip_channel_order"),
        ({"pad_size": {"height": 9, "width": 9}}, "pad_size"),
        ({"resample": 5}, "resample"),
        ({"size": {"max_height": 9, "max_width": 9}}, "size"),
        ({"size": 100, "do_center_crop": True, "crop_size": 200}, "crop_size"),
        ({"image_mean": [1, 2]}, "image_mean"),
        ({"do_resize": "yes"}, "do_resize"),
        ({"image_processor_type": "DonutImageProcessor"}, "Donut"),
        ({"image_processor_type": None, "hidden_size": 768}, "image_processor_type"),
    ],
)
def test_settings_are_refused_by_name(settings, named):
    with pytest.raises(tb.TexbridgeError, match=named):
        presets.from_huggingface({"image_processor_type": "ViTImageProcessor"} | settings)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_config_files_and_folders(tmp_path, encoding):
    path = tmp_path / "preprocessor_config.json"
    path.write_text('{"size": 32.0,\r\n "image_mean": [0.5, 0.5, 0.5]}', encoding)
    assert presets.from_huggingface(tmp_path).size == (32, 32)
    path.write_text('{"size": 32,\n}', encoding)
    with pytest.raises(ValueError, match=r"preprocessor_config\.json is not JSON.*line"):
        presets.from_huggingface(path)
