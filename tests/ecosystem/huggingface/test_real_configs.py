"""Configs as transformers, timm and the Hub give them."""

import json
import sys

import huggingface_hub
import pytest
import transformers
from PIL import Image
from timm.data import create_transform, resolve_data_config

import texbridge as tb
from support.references import assert_like_processor, assert_model_exact, harsh_picture
from texbridge.models.huggingface.families import BORROWERS, FAMILIES
from texbridge.models.presets import from_huggingface

PICTURES = [Image.fromarray(harsh_picture(size)) for size in [(333, 517), (1001, 251), (37, 30)]]


def named(name, **settings):
    return {"image_processor_type": f"{name}ImageProcessor", **settings}


def write(folder, **files):
    for name, contents in files.items():
        (folder / f"{name}.json").write_text(json.dumps(contents))
    return folder


@pytest.fixture
def rows_first(monkeypatch):
    """Keep the order of passes of PyTorch and Pillow 12; Pillow 13 swaps it for tall pictures."""
    resize = Image.Image.resize

    def in_two_passes(image, size, resample, **_):
        return resize(resize(image, (size[0], image.height), resample), size, resample)

    monkeypatch.setattr(Image.Image, "resize", in_two_passes)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("ViT", {"do_normalize": None}),
        ("ViT", {"do_rescale": None, "do_resize": None}),
        ("CLIP", {"do_center_crop": None, "do_convert_rgb": None}),
        ("Detr", {"max_size": 900}),
        ("Detr", {"size": 200, "max_size": 300, "pad_and_return_pixel_mask": True}),
        ("Mask2Former", {"max_size": 900, "reduce_labels": False, "size_divisibility": 32}),
        ("OwlViT", {"size": [96, 96], "crop_size": 96, "rescale": False}),
        ("Swin2SR", {"pad_size": 16}),
        ("MobileViT", {"size": 288, "crop_size": 256, "do_flip_channels": True}),
        ("Donut", {"size": [96, 128]}),
        ("Donut", {"size": [480, 640], "do_align_long_axis": True}),
        ("Owlv2", {"size": 200}),
        ("DPT", {"size": 518, "keep_aspect_ratio": True, "ensure_multiple_of": 14}),
        ("DPT", {"size": 400, "ensure_multiple_of": 32}),
        ("ZoeDepth", {"ensure_multiple_of": 32}),
        ("Llava", {"do_pad": True}),
    ],
)
def test_nulls_older_spellings_and_published_settings(ctx, tuning, name, settings):
    processor = getattr(transformers, f"{name}ImageProcessor").from_dict(settings)
    for picture in PICTURES:
        assert_like_processor(picture, from_huggingface(named(name, **settings)), processor)


@pytest.mark.parametrize("name", sorted(set(FAMILIES) - {"ViT"}))
def test_a_config_without_a_name_is_not_read_as_vits(name):
    config = getattr(transformers, f"{name}ImageProcessor")().to_dict()
    del config["image_processor_type"]
    with pytest.raises(ValueError, match="no image_processor_type"):
        from_huggingface(config)


def test_a_folder_is_read_in_the_order_of_transformers(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no preprocessor_config\.json"):
        from_huggingface(tmp_path)
    write(tmp_path, preprocessor_config=named("ViT", size=32), processor_config={"patch_size": 14})
    assert from_huggingface(tmp_path).size == (32, 32)
    write(tmp_path, processor_config={"image_processor": named("Blip", size=48)})
    processor = transformers.AutoImageProcessor.from_pretrained(tmp_path)
    assert from_huggingface(tmp_path) == from_huggingface(processor)
    assert from_huggingface(tmp_path / "processor_config.json").size == (48, 48)


@pytest.mark.parametrize(
    "model_type",
    ["owlv2", "grounding-dino", "rt_detr", *(t for types in BORROWERS.values() for t in types)],
)
def test_the_models_type_stands_for_a_missing_name(tmp_path, model_type):
    write(tmp_path, preprocessor_config={"do_resize": True}, config={"model_type": model_type})
    expected = from_huggingface(transformers.AutoImageProcessor.from_pretrained(tmp_path))
    assert from_huggingface(tmp_path) == expected
    assert from_huggingface(tmp_path / "preprocessor_config.json") == expected


def test_a_whole_processor_and_one_that_was_changed():
    processor = transformers.SamProcessor(transformers.SamImageProcessor())
    assert from_huggingface(processor) == from_huggingface(named("Sam"))
    processor.image_processor.do_pad = False
    assert from_huggingface(processor).mapping((200, 100)).size == (1024, 512)


@pytest.mark.parametrize(
    "model", ["google/vit-base-patch16-224", "facebook/dinov2-small", "timm/resnet18.a1_in1k"]
)
def test_hub_names(ctx, rows_first, model):
    processor = transformers.AutoImageProcessor.from_pretrained(model)
    transform = from_huggingface(model)
    assert transform == from_huggingface(processor)
    for picture in PICTURES:
        expected = processor(picture, return_tensors="pt")["pixel_values"].numpy()
        assert_model_exact(tb.to_tensor(picture, transform).numpy(), expected, transform)
        for config in (model, processor):
            result = tb.presets.Processor(config)(picture, return_tensors="np")
            assert_model_exact(result.pixel_values, expected, transform)


def test_names_that_the_hub_cannot_answer(monkeypatch, tmp_path):
    def unreachable(*_):
        raise ConnectionError("no route")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)
    with pytest.raises(tb.TexbridgeError, match=r"no file or folder some/model.*no route"):
        from_huggingface("some/model")
    for path in ("some/preprocessor_config.json", "./some/model", tmp_path / "model"):
        with pytest.raises(FileNotFoundError, match="does not exist"):
            from_huggingface(path)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(ImportError, match="pip install huggingface_hub"):
        from_huggingface("some/model")


@pytest.mark.parametrize("crop_mode", ["center", "squash", "border"])
@pytest.mark.parametrize(
    "settings",
    [
        {"input_size": [3, 96, 96], "crop_pct": 0.95},
        {"input_size": [3, 64, 101], "interpolation": "bilinear", "crop_pct": None},
        {"input_size": [3, 75, 75], "interpolation": "lanczos", "crop_pct": 1.15},
        {"input_size": [1, 80, 80], "mean": [0.4], "std": [0.3], "crop_pct": 1.0},
    ],
)
def test_timm_configs(ctx, rows_first, tmp_path, settings, crop_mode):
    settings = settings | {"crop_mode": crop_mode}
    transform = from_huggingface(write(tmp_path, config={"pretrained_cfg": settings}))
    reference = create_transform(**resolve_data_config(settings))
    for picture in PICTURES:
        picture = picture.convert("L" if settings["input_size"][0] == 1 else "RGB")
        result = tb.to_tensor(picture, transform).numpy()[0]
        assert_model_exact(result, reference(picture).numpy(), transform)
