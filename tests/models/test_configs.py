"""The ways to hand over a config, and the configs that are refused. Nothing here needs GL."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import texbridge as tb
from texbridge.models.huggingface.configs import defaults_of
from texbridge.models.huggingface.families import (
    COMMON_DEFAULTS,
    FAMILIES,
    PICTURE_PROCESSORS,
    VIDEO_PROCESSORS,
)
from texbridge.models.presets import Processor, from_huggingface

NOT_PLAIN = [
    *(("image", name) for name, row in PICTURE_PROCESSORS.items() if row.cutting),
    *(("video", name) for name in VIDEO_PROCESSORS),
]


def named(name, **settings):
    return {"image_processor_type": f"{name}ImageProcessor", **settings}


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (named("ViT", do_flip_channel_order=True), "do_flip_channel_order"),
        (named("ViT", auto_map={"AutoImageProcessor": "mine.Mine"}), "auto_map"),
        (named("ViT", resample=5), "resample"),
        (named("ViT", resample=None), "resample"),
        (named("ViT", size={"min_pixels": 9, "max_pixels": 99}), "size"),
        (named("ViT", size=22.5), "size=22.5"),
        (named("ViT", image_mean=[1, 2]), "image_mean"),
        (named("ViT", image_std=0), "image_std"),
        (named("ViT", do_resize="yes"), "do_resize"),
        (named("CLIP", use_square_size=True), "use_square_size"),
        (named("CLIP", do_pad=True, pad_size=300), "do_pad.*do_center_crop"),
        (named("Detr", size=800, max_size=700), "size=800"),
        (named("Swin2SR", pad_size=8, size_divisor=16), "pad_size.*size_divisor"),
        (named("Gemma3", do_pan_and_scan=True), "do_pan_and_scan"),
        (named("Qwen2VL"), "Qwen2VL.*Use tb.presets.Processor"),
        (named("GotOcr2", crop_to_patches=True), "crop_to_patches.*Use tb.presets.Processor"),
        ({"video_processor_type": "VJEPA2VideoProcessor"}, "Use tb.presets.Processor"),
        (named("Fuyu"), "Fuyu.*not supported"),
        ({"size": "224"}, "size='224'"),
        ({"size": 224, "image_mean": [0.5, None, 0.5]}, "image_mean is None"),
        ({"hidden_size": 768}, "image_processor_type"),
        ({"model_type": "vit", "hidden_size": 768}, "model's config.json"),
        ({"size": 384, "image_mean": [0.48, 0.46, 0.41]}, "image_processor_type"),
        ({"pretrained_cfg": {"input_size": [6, 8, 8]}}, "input_size"),
        ({"pretrained_cfg": {"interpolation": "box"}}, "interpolation"),
        ({"pretrained_cfg": {"crop_mode": "rrc"}}, "crop_mode"),
        (7, "got a int|got int"),
        (tb.presets.Processor, "processor object"),
    ],
)
def test_refusals_name_their_cause(config, cause):
    with pytest.raises(tb.TexbridgeError, match=cause):
        from_huggingface(config)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (named("Fuyu"), "Fuyu.*not supported"),
        ({"video_processor_type": "SmolVLMVideoProcessor"}, "video processor 'SmolVLM"),
        (named("Detr"), "pixel_mask.*Set do_pad to false.*from_huggingface"),
        (named("Sam"), "reshaped_input_sizes.*from_huggingface"),
        (named("LayoutLMv3"), "words.*apply_ocr"),
        (named("Qwen2VL", patch_size=0), "patch_size"),
        (named("Qwen2VL", size=224), "size=224"),
        (named("Qwen2VL", do_flip=True), "do_flip"),
        (named("Mllama", max_image_tiles=10**6), "max_image_tiles.*at most 256"),
        (named("LlavaNext", image_grid_pinpoints=[336, 672]), "image_grid_pinpoints"),
        (named("Llama4", image_std=0.2), "image_std"),
        (named("ViT", input_data_format="HWC"), "input_data_format"),
        (7, "Processor got a int"),
    ],
)
def test_a_processors_refusals_name_their_cause(config, cause):
    with pytest.raises(tb.TexbridgeError, match=cause):
        Processor(config)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=2),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["height", "width", "shortest_edge"]), inner)
    ),
    max_leaves=4,
)


@pytest.mark.parametrize("name", sorted(FAMILIES))
@given(data=st.data())
@pytest.mark.sweep
def test_any_value_gives_a_transform_or_a_clear_error(name, data):
    row = FAMILIES[name]
    keys = sorted({*COMMON_DEFAULTS, *row.defaults, *row.requires, *row.aliases})
    settings = data.draw(st.dictionaries(st.sampled_from(keys), JSON, min_size=1, max_size=2))
    try:
        size = from_huggingface(named(name, **settings)).mapping((64, 48)).size
    except tb.TexbridgeError:
        return
    assert min(size) >= 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_config_files_and_folders(tmp_path, encoding):
    path = tmp_path / "preprocessor_config.json"
    path.write_text('{"size": 32.0,\r\n "image_mean": [0.5, 0.5, 0.5]}', encoding)
    assert from_huggingface(tmp_path).size == (32, 32)
    path.write_text('{"size": 32,\n}', encoding)
    with pytest.raises(ValueError, match=r"preprocessor_config\.json is not JSON.*line"):
        from_huggingface(path)


@pytest.mark.parametrize(("kind", "name"), NOT_PLAIN)
@given(data=st.data())
@pytest.mark.sweep
def test_any_value_gives_a_layout_or_a_clear_error(kind, name, data):
    row = (PICTURE_PROCESSORS if kind == "image" else VIDEO_PROCESSORS)[name]
    keys = st.sampled_from(sorted(defaults_of(row)))
    settings = data.draw(st.dictionaries(keys, JSON, min_size=1, max_size=2))
    try:
        layouts = Processor({f"{kind}_processor_type": name, **settings})._recipe.layouts({})
        sizes = (((64, 48),),)
        layout = (
            layouts.of_boxes(sizes, [[[1, 2, 3, 4]]])
            if row.takes_boxes
            else layouts.of_sizes(sizes)
        )
    except tb.TexbridgeError:
        return
    assert min(layout.shape) >= 1


def test_a_model_with_a_processor_for_video(tmp_path):
    def write(name, contents):
        (tmp_path / f"{name}_config.json").write_text(json.dumps(contents))

    def outputs(config, **options):
        return Processor(config, **options).model_input_names

    video, pictures = ["pixel_values_videos", "video_grid_thw"], ["pixel_values", "image_grid_thw"]
    write("video_preprocessor", named("Qwen2VL", video_processor_type="Qwen3VLVideoProcessor"))
    assert outputs(tmp_path) == outputs(tmp_path / "video_preprocessor_config.json") == video
    write("preprocessor", named("Qwen2VL", max_pixels=5000))
    assert (outputs(tmp_path), outputs(tmp_path, video=True)) == (pictures, video)
    assert Processor(tmp_path, video=True).patch_size == 16
    (tmp_path / "video_preprocessor_config.json").unlink()
    assert Processor(tmp_path, video=True).size == {"shortest_edge": 100352, "longest_edge": 5000}
    both = {
        "image_processor": named("Siglip2"),
        "video_processor": {"video_processor_type": "VJEPA2"},
    }
    write("processor", both)
    assert "spatial_shapes" in outputs(tmp_path)
    assert outputs(tmp_path, video=True) == outputs(both, video=True) == video[:1]
