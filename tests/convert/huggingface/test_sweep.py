"""Every image processor that transformers exports is matched, or refused by name.

The settings to try come from each processor's own declaration, not from our table.
"""

import json
import re

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

import texbridge as tb
from support.references import (
    assert_like_processor,
    assert_model_exact,
    cut_outs,
    harsh_picture,
    pixel_values,
)
from support.windows import ROOT
from texbridge.models.huggingface.families import FAMILIES
from texbridge.models.presets import from_huggingface

NOT_PROCESSORS = {"Auto", "Base"}
EXPORTED = sorted(
    {
        name.removesuffix("ImageProcessor")
        for name in dir(transformers)
        if name.endswith("ImageProcessor")
    }
    - NOT_PROCESSORS
)
WIDE, TALL, TINY, ODD = (413, 150), (96, 350), (21, 13), (131, 133)
PICTURES = [WIDE, TALL, TINY, ODD]

COMMON_CHANGES = [
    {},
    {"size": 75},
    {"size": 75, "max_size": 110},
    {"size": [70, 90]},
    {"size": {"height": 85, "width": 58}},
    {"size": {"shortest_edge": 67}},
    {"size": {"shortest_edge": 67, "longest_edge": 140}},
    {"size": {"longest_edge": 91}},
    {"size": {"max_height": 70, "max_width": 101}},
    {"size": None},
    {"size": 75, "default_to_square": False},
    {"size": 75, "default_to_square": True},
    {"do_center_crop": True, "crop_size": 41},
    {"do_center_crop": True, "crop_size": {"height": 50, "width": 161}},
    {"do_center_crop": True, "crop_size": 41, "do_resize": False},
    {"do_center_crop": True, "crop_size": 41, "do_pad": True, "pad_size": 48},
    {"do_center_crop": False, "do_pad": True, "pad_size": {"height": 430, "width": 500}},
    {"do_pad": True, "size_divisor": 7},
    {"do_pad": True, "size_divisor": 14, "ensure_multiple_of": 4, "keep_aspect_ratio": True},
    {"do_pad": True, "do_normalize": False, "do_resize": False, "size_divisor": 5},
    {"do_normalize": True, "image_mean": [0.2, 0.4, 0.7], "image_std": [0.3, 0.5, 0.9]},
    {"do_normalize": True, "image_mean": 0.3, "image_std": 0.6, "rescale_factor": 1 / 127.5},
    {"do_rescale": False, "image_mean": [120, 110, 100], "image_std": [60, 61, 62]},
    {"do_rescale": False, "do_normalize": False},
    {"do_rescale": False, "do_normalize": False, "resample": 3},
    {"do_pad": True, "resample": 0},
    {"do_pad": True},
    {"rescale_factor": 1 / 127.5, "rescale_offset": True, "include_top": False},
    *({"resample": number} for number in range(6)),
]


def processor_class(name):
    return getattr(transformers, f"{name}ImageProcessor")


def small_settings(name):
    """The processor's own sizes at about a hundred pixels, which keeps the sweep quick."""
    default = processor_class(name)().to_dict()
    sizes = {key: default[key] for key in ("size", "crop_size", "pad_size") if default.get(key)}
    shrink = max((max(sides.values()) for sides in sizes.values()), default=0) / 128
    small = {
        key: {side: round(length / shrink) for side, length in sides.items()}
        for key, sides in sizes.items()
    }
    # Reading the words of a document needs Tesseract, and is no part of the pixels.
    return small | ({"apply_ocr": False} if "apply_ocr" in default else {})


def changed_settings(name):
    """Yield the common changes, and other values and null for each setting that it declares."""
    kind = processor_class(name)
    declared = kind.valid_kwargs.__annotations__
    yield from (
        change for change in COMMON_CHANGES if change.keys() - {"max_size"} <= declared.keys()
    )
    for key, annotation in declared.items():
        default = getattr(kind, key, None)
        if default is not None:
            yield {key: None}
        if "bool" in str(annotation):
            yield {key: not default}
        elif type(default) in (int, float) and key != "resample":
            yield {key: max(default - 3, 5) if type(default) is int else default * 0.8}


def compare(name, settings, pictures):
    """Return how many pictures matched. Those that transformers itself rejects do not count."""
    config = {"image_processor_type": f"{name}ImageProcessor", **settings}
    try:
        transform = from_huggingface(config)
    except tb.TexbridgeError as error:
        declared = processor_class(name).valid_kwargs.__annotations__
        assert set(re.findall(r"\w+", str(error))) & {*declared, *settings}, settings
        return 0
    matched = 0
    for picture in pictures:
        try:
            processor = processor_class(name).from_dict(settings)
            expected = pixel_values(processor, picture)
        except (
            ValueError,
            TypeError,
            RuntimeError,
            AttributeError,
            LookupError,
            ZeroDivisionError,
        ):
            continue
        case = f"{settings} on {picture.mode} {picture.size}"
        if expected.shape[1] == 3:  # without do_convert_rgb, some pass alpha on as a channel
            assert from_huggingface(processor) == transform, case
            assert_model_exact(tb.to_tensor(picture, transform).numpy(), expected, transform, case)
            matched += 1
    return matched


def images(sizes):
    return [Image.fromarray(harsh_picture(size)) for size in sizes]


def test_the_reference_is_torchvision():
    assert transformers.CLIPImageProcessor().backend == "torchvision"


@pytest.mark.parametrize("name", sorted(FAMILIES))
def test_defaults_match(ctx, name):
    settings = {"apply_ocr": False} if name.startswith("LayoutLM") else {}
    assert compare(name, settings, images([(1301, 517), (150, 611), (41, 35), (333, 331)])) == 4


@pytest.mark.parametrize("name", sorted(FAMILIES))
def test_changed_settings_match_or_are_refused_by_name(ctx, name):
    small = small_settings(name)
    counts = [compare(name, small | change, images(PICTURES)) for change in changed_settings(name)]
    assert np.count_nonzero(counts) > len(counts) / 3


@pytest.mark.parametrize("name", sorted(FAMILIES))
def test_cut_outs_match(ctx, tuning, name):
    processor = processor_class(name).from_dict(small_settings(name))
    transform = from_huggingface(processor)
    if name == "SegGpt":
        processor.do_convert_rgb = False  # there it is about masks
    for picture in cut_outs():
        assert_like_processor(picture, transform, processor)


@pytest.mark.parametrize("name", sorted(FAMILIES))
@pytest.mark.parametrize("size", [WIDE, TALL])
def test_mappings_say_where_the_real_processor_took_each_pixel(name, size):
    """A picture whose values are its own coordinates shows where each result came from."""
    settings = {"do_rescale": False, "do_normalize": False, "include_top": False, "resample": 2}
    kind = processor_class(name)
    settings = {k: v for k, v in settings.items() if k in kind.valid_kwargs.__annotations__}
    settings |= {"apply_ocr": False} if name.startswith("LayoutLM") else {}
    settings |= {"do_pad": True} if name in ("Llava", "Eomt", "Sapiens2") else {}
    settings |= {"do_align_long_axis": True} if name == "Donut" else {}
    transform = from_huggingface({"image_processor_type": kind.__name__, **settings})
    mapping = transform.mapping(size)
    x, y = np.meshgrid(np.arange(size[0]) + 0.5, np.arange(size[1]) + 0.5)
    # One processor clamps floats to 255.
    picture = torch.tensor(np.stack([x / 2, y / 2, x / 2]), dtype=torch.float32)
    found = kind(**settings)(picture, return_tensors="pt")["pixel_values"][0].numpy() * 2
    assert found.shape[:0:-1] == mapping.size
    left, top, right, bottom = mapping.content
    corners = mapping.boxes_to_source(mapping.content)
    pixel = max(np.abs(mapping.affine[2:]))  # The content ends within one pixel of the picture.
    assert (corners[:2] >= -pixel).all()
    assert (corners[2:] <= np.add(size, pixel)).all()
    for share in (0.1, 0.5, 0.9):
        column, row = int(left + share * (right - left)), int(top + share * (bottom - top))
        expected = mapping.to_source([column + 0.5, row + 0.5])
        np.testing.assert_allclose(found[:2, row, column], expected, atol=0.1)


@pytest.mark.parametrize("name", sorted(FAMILIES))
def test_every_spelling_of_a_processor_gives_one_transform(name):
    processor = processor_class(name)()
    configs = [
        json.loads(processor.to_json_string()),
        {"image_processor": processor.to_dict(), "processor_class": "AnyProcessor"},
        {"feature_extractor_type": f"{name}FeatureExtractor"},
        {"image_processor_type": f"{name}ImageProcessorFast"},
    ]
    if hasattr(transformers, f"{name}ImageProcessorPil"):
        configs.append(getattr(transformers, f"{name}ImageProcessorPil")())
    assert {from_huggingface(config) for config in configs} == {from_huggingface(processor)}


@pytest.mark.parametrize("name", sorted(set(EXPORTED) - set(FAMILIES) - {"TimmWrapper"}))
def test_other_processors_are_refused_by_name(name):
    with pytest.raises(tb.TexbridgeError, match=f"'{name}ImageProcessor' is not supported"):
        from_huggingface({"image_processor_type": f"{name}ImageProcessor"})


def test_the_manual_lists_the_processors_that_match():
    page = (ROOT / "docs" / "models.md").read_text("utf-8")
    table = "".join(
        re.findall(r"^\|.*", page.partition("### Processors")[2].partition("\n#")[0], re.M)
    )
    assert set(re.findall(r"`(\w+)`", table)) == {*FAMILIES, "TimmWrapper"}
    assert f"{len(FAMILIES) + 1} of the" in page
