"""Every processor that transformers exports is matched, or refused by name.

The settings to try come from each processor's own declaration, not from our table.
"""

import functools
import json
import re

import numpy as np
import pytest
import torch
import transformers

import texbridge as tb
from support.expected_refusals import (
    IN_A_CONFIG,
    LACKING_OUTPUTS,
    ONLY_IN_A_CALL,
    expected_for,
    label_of,
)
from support.processors import (
    CUTTING_OR_VIDEO,
    ROWS,
    TRANSFORMS,
    assert_same_outputs,
    call_on,
    config_of,
    level_of,
    reference_of,
    run,
    unless_rejected,
)
from support.references import assert_like_processor, assert_model_exact, cut_outs
from support.windows import ROOT
from texbridge.models.huggingface.families import FAMILIES, PICTURE_PROCESSORS, VIDEO_PROCESSORS
from texbridge.models.presets import Processor, from_huggingface

pytestmark = pytest.mark.filterwarnings("ignore:Passing `min_pixels`")

EXPORTED = {
    name
    for name in dir(transformers)
    if re.fullmatch(r"(?!Auto|Base|Timm).*(Image|Video)Processor", name)
}
WIDE, TALL, TINY, ODD = (413, 150), (96, 350), (21, 13), (131, 133)
PICTURES = [WIDE, TALL, TINY, ODD]

COMMON_CHANGES = [
    {},
    {"size": 75},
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
    {"do_rescale": False, "image_mean": [120.0, 110.0, 100.0], "image_std": [60.0, 61.0, 62.0]},
    {"do_rescale": False, "do_normalize": False},
    {"do_rescale": False, "do_normalize": False, "resample": 3},
    {"do_pad": True, "resample": 0},
    {"do_pad": True},
    {"do_pad": True, "image_mean": [0.9, 0.1, 0.3]},
    {"rescale_factor": 1 / 127.5, "rescale_offset": True, "include_top": False},
    *({"resample": number} for number in range(6)),
]


NOT_GEOMETRIC = {
    "do_convert_rgb", "do_rescale", "rescale_factor", "do_normalize", "image_mean", "image_std",
    "disable_grouping",
}  # fmt: skip
# What the declared settings and the changes above would not try.
OWN_CHANGES = [
    {"min_pixels": 20000},
    {"max_pixels": 3000, "min_pixels": 900},
    {"size": {"shortest_edge": 9000, "longest_edge": 30000}, "patch_size": 8, "merge_size": 3},
    {"temporal_patch_size": 3, "merge_size": 1},
    {"cap_pixels_per_frame": True, "max_video_tokens": 16},
    {"max_soft_tokens": 140, "pooling_kernel_size": 2},
    {"size": {"longest_edge": 150}, "max_image_size": {"longest_edge": 37}},
    {"size": {"longest_edge": 30}, "return_row_col_info": True},
    {"do_image_splitting": False, "do_resize": False, "return_row_col_info": True},
    {"image_grid_pinpoints": [[50, 140], [200, 64]]},
    {"image_grid_pinpoints": [[60, 120], [180, 60], [120, 120]], "size": 60, "crop_size": 60},
    {"crop_to_patches": True, "size": [30, 45], "min_patches": 3},
    {"max_patches": 1},
    {"max_image_tiles": 9},
]
# Sizes at which the sweep is quick, where they are no scaled copy of `size`.
SMALL = {
    "Gemma4": {"patch_size": 4, "max_soft_tokens": 70},
    "Glm": {"size": {"shortest_edge": 6000, "longest_edge": 50000}},
    "Idefics3|SmolVLM": {"size": {"longest_edge": 120}, "max_image_size": {"longest_edge": 40}},
    "Llama4": {"size": {"height": 48, "width": 48}},
    "LlavaNext|LlavaOne": {"image_grid_pinpoints": [[128, 256], [256, 128], [128, 128]]},
    "Qwen": {"size": {"shortest_edge": 3000, "longest_edge": 40000}},
    "Siglip2": {"max_num_patches": 49},
}


def processor_class(name):
    return getattr(transformers, f"{name}ImageProcessor")


def without_ocr(name):
    """Reading the words of a document needs Tesseract, and is no part of the pixels."""
    return {"apply_ocr": False} if name.startswith("LayoutLM") else {}


def small_settings(name):
    """The processor's own sizes at about a hundred pixels, which keeps the sweep quick."""
    default = reference_of(name).to_dict()
    sizes = {key: default[key] for key in ("size", "crop_size", "pad_size") if default.get(key)}
    shrink = max((max(sides.values()) for sides in sizes.values()), default=0) / 128
    small = {
        key: {side: round(length / shrink) for side, length in sides.items()}
        for key, sides in sizes.items()
    }
    own = next((each for pattern, each in SMALL.items() if re.match(pattern, name)), {})
    return small | own | without_ocr(name)


def changed_settings(name):
    """Yield the common changes, and other values and null for each setting that it declares."""
    kind = getattr(transformers, name)
    declared = kind.valid_kwargs.__annotations__
    changes = COMMON_CHANGES + OWN_CHANGES * (name in CUTTING_OR_VIDEO)
    yield from (change for change in changes if change.keys() <= declared.keys())
    if "max_size" in ROWS[name].defaults:  # No processor declares it.
        yield {"size": 75, "max_size": 110}
    for key, annotation in declared.items():
        default = getattr(kind, key, None)
        if default is not None:
            yield {key: None}
        if "bool" in str(annotation) and key != "apply_ocr":
            yield {key: not default}
        elif type(default) in (int, float) and key != "resample":
            yield {key: max(default - 3, 5) if type(default) is int else default * 0.8}


class Comparison:
    """One processor at some settings: transformers', our `Processor` and our `Transform`."""

    def __init__(self, name, settings):
        self.name, self.config, self.refusals = name, config_of(name, settings), []
        self.reference = unless_rejected(reference_of, name, settings)

    @functools.cached_property
    def processor(self):
        return Processor(self.config)

    @functools.cached_property
    def transform(self):
        transform = from_huggingface(self.config)
        assert from_huggingface(self.reference) == transform, self.config
        return transform

    def check(self, sizes, **keywords):
        """Return whether transformers takes these pictures. Note what we then refuse."""
        name, reference, arguments = self.name, self.reference, call_on(self.name, sizes)
        expected = reference and unless_rejected(run, reference, arguments, **keywords)
        if not expected:
            return False
        case = f"{self.config} with {keywords} on {sizes}"
        try:
            if name not in TRANSFORMS or (
                name in CUTTING_OR_VIDEO and len(expected["pixel_values"]) > 1
            ):
                level = level_of(reference, **keywords)
            else:
                transform = from_huggingface(self.config | keywords) if keywords else self.transform
                level = np.divide(transform.scale or 1, transform.std or 1) / 255
                if len(sizes) == 1 and len(expected) > 1 and not keywords:
                    result = tb.to_tensor(arguments[0], transform).numpy()
                    assert_model_exact(result, expected["pixel_values"].numpy(), transform, case)
            assert_same_outputs(
                name, run(self.processor, arguments, **keywords), expected, level, case
            )
        except tb.TexbridgeError as error:
            if lacked := re.search(r"also returns (\w+)", str(error)):
                assert lacked[1] in expected or keywords, case
                assert name in LACKING_OUTPUTS
            else:
                self.refusals.append(str(error))
        return True


def test_the_reference_is_torchvision():
    assert transformers.CLIPImageProcessor().backend == "torchvision"


@pytest.mark.parametrize("name", ROWS)
def test_defaults_match(ctx, name):
    comparison = Comparison(name, without_ocr(name))
    assert all(comparison.check([size]) for size in [(1301, 517), (150, 611), (41, 35), (333, 331)])
    assert comparison.check([(333, 331), (150, 611)]) or name not in CUTTING_OR_VIDEO
    assert comparison.refusals == []


@pytest.mark.parametrize("name", ROWS)
def test_changed_settings_match_or_are_refused_as_expected(ctx, name):
    small, in_config, in_call = small_settings(name), set(), set()
    unchanged = Comparison(name, small)
    declared = getattr(transformers, name).valid_kwargs.__annotations__
    for change in changed_settings(name):
        comparison, unchanged.refusals = Comparison(name, small | change), []
        sizes = [WIDE, TINY] if change and change.keys() <= NOT_GEOMETRIC else PICTURES
        # Pictures that make no batch, or of which we give only the pixels, go one by one.
        is_batch = name not in LACKING_OUTPUTS and comparison.check(sizes)
        for size in sizes[:1] if is_batch else sizes:
            comparison.check([size])
        if "max_size" not in change:
            unchanged.check([TALL], **change)
        for message in comparison.refusals + unchanged.refusals:
            assert set(re.findall(r"\w+", message)) & {*declared, *change}, message
        if comparison.refusals or unchanged.refusals:
            (in_config if comparison.refusals else in_call).add(label_of(change))
    assert in_config == expected_for(name, IN_A_CONFIG)
    assert in_call == expected_for(name, ONLY_IN_A_CALL)


@pytest.mark.parametrize("name", sorted(FAMILIES))
def test_cut_outs_match(ctx, tuning, name):
    processor = processor_class(name).from_dict(small_settings(f"{name}ImageProcessor"))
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
    settings |= without_ocr(name)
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


@pytest.mark.parametrize("name", sorted(EXPORTED - set(TRANSFORMS)))
def test_other_processors_are_refused_by_name(name):
    advice = "Use tb.presets.Processor" if name in ROWS else "not supported"
    with pytest.raises(tb.TexbridgeError, match=f"'{name}' .*{advice}"):
        from_huggingface(config_of(name))
    if name not in ROWS:
        with pytest.raises(tb.TexbridgeError, match=f"'{name}' is not supported"):
            Processor(config_of(name))


def test_the_manual_lists_the_processors_that_match():
    page = (ROOT / "docs" / "models.md").read_text("utf-8")
    rows = re.findall(r"^\|.*", page.partition("## Processors")[2].partition("\n#")[0], re.M)
    listed = set(re.findall(r"`(\w+)`", "".join(rows)))
    assert listed == {*PICTURE_PROCESSORS, *VIDEO_PROCESSORS, "TimmWrapper"}
