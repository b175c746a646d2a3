"""`Processor` inside transformers' own processors, and on calls that the sweep does not make."""

import copy

import numpy as np
import pytest
import tokenizers
import torch
import transformers
from PIL import Image

import texbridge as tb
from support.pictures import texture_of
from support.processors import (
    CUTTING_OR_VIDEO,
    ROWS,
    assert_same_outputs,
    call_on,
    config_of,
    level_of,
    picture,
    reference_of,
    run,
)
from support.references import cut_outs
from texbridge.models.presets import Processor

SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
PICTURES = [picture((413, 150)), picture((96, 350))]
TOKENS = {
    "image_token": "<image>", "video_token": "<video>", "audio_token": "<audio>",
    "start_image_token": "<img>", "end_image_token": "</img>", "context_image_token": "<image>",
    "boi_token": "<boi>", "eoi_token": "<eoi>", "boa_token": "<boa>", "eoa_token": "<eoa>",
}  # fmt: skip


def tokenizer():
    """Each character is a token, so that any difference between two prompts shows."""
    characters = {chr(code): code for code in range(128)}
    model = tokenizers.Tokenizer(tokenizers.models.BPE(characters, []))
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=model, extra_special_tokens=TOKENS, pad_token="<pad>", bos_token="<s>"
    )


def whole_processor(model, pictures, videos=None, **options):
    parts = {"image_processor": reference_of(f"{pictures}ImageProcessor"), "tokenizer": tokenizer()}
    if videos:
        parts["video_processor"] = reference_of(f"{videos}VideoProcessor")
    return getattr(transformers, f"{model}Processor")(**parts, **options)


def assert_same(whole, part, result, expected):
    reference = getattr(whole, part)
    assert "input_ids" in expected
    assert_same_outputs(type(reference).__name__, result, expected, level_of(reference))


@pytest.mark.parametrize(
    ("model", "pictures", "videos", "options", "keywords"),
    [
        (
            "Qwen2VL",
            "Qwen2VL",
            "Qwen2VL",
            {},
            {"size": {"shortest_edge": 99, "longest_edge": 9999}},
        ),
        ("Qwen3VL", "Qwen2VL", "Qwen3VL", {}, {}),
        ("Glm4v", "Glm4v", "Glm4v", {}, {}),
        ("Siglip2", "Siglip2", None, {}, {"max_num_patches": 100}),
        (
            "Gemma4",
            "Gemma4",
            "Gemma4",
            {"feature_extractor": transformers.Gemma4AudioFeatureExtractor()},
            {},
        ),
        ("Idefics3", "Idefics3", None, {}, {"size": {"longest_edge": 700}}),
        ("LlavaNext", "LlavaNext", None, {"patch_size": 14}, {}),
        ("LlavaOnevision", "LlavaOnevision", "LlavaOnevision", {"num_image_tokens": 729}, {}),
        ("InternVL", "GotOcr2", "InternVL", {}, {"max_patches": 4}),
        ("Llama4", "Llama4", None, {"image_token": "<image>"}, {}),
        ("Mllama", "Mllama", None, {}, {}),
        ("Llava", "CLIP", None, {"patch_size": 14}, {}),
        ("Gemma3", "Gemma3", None, {}, {}),
    ],
)
def test_a_prompt_gets_the_same_tokens(ctx, model, pictures, videos, options, keywords):
    whole = whole_processor(model, pictures, videos, **options)
    token = "<boi>" if model == "Gemma3" else getattr(whole, "image_token", "")
    text = [f"Is {token} like {token}?", f"And {token}?"]
    keywords |= {"text": text, "padding": True, "return_tensors": "pt"}
    expected = whole(images=[PICTURES, PICTURES[:1]], **keywords)
    textures = [texture_of(ctx, np.asarray(each)) for each in PICTURES]
    ours = copy.copy(whole)
    for config in (whole, whole.image_processor.to_dict()):
        ours.image_processor = Processor(config)
        result = ours(images=[textures, PICTURES[:1]], **keywords)
        assert_same(whole, "image_processor", result, expected)


@pytest.mark.parametrize(("model", "videos"), [("Qwen2_5_VL", "Qwen2VL"), ("Qwen3VL", "Qwen3VL")])
@pytest.mark.parametrize("has_times", [False, True])
def test_a_prompt_with_a_video(ctx, model, videos, has_times):
    whole, frames = (
        whole_processor(model, "Qwen2VL", videos),
        [picture((90, 70), n) for n in range(5)],
    )
    keywords = {"text": "What is <video>?", "do_sample_frames": False, "return_tensors": "pt"}
    if has_times:
        keywords["video_metadata"] = {
            "total_num_frames": 90,
            "fps": 30,
            "frames_indices": [0, 9, 30, 60, 89],
        }
    expected, ours = whole(videos=[frames], **keywords), copy.copy(whole)
    ours.video_processor = Processor(whole, video=True)
    textures = ours.video_processor.fetch_images(
        [texture_of(ctx, np.asarray(each)) for each in frames]
    )
    for video in (frames, textures):
        assert_same(whole, "video_processor", ours(videos=[video], **keywords), expected)


def test_a_published_processor_with_its_chat_template(ctx):
    whole = transformers.AutoProcessor.from_pretrained(SMOLVLM)
    ours = copy.copy(whole)
    ours.image_processor = Processor(whole)

    def inputs(processor, image):
        chat = [{"role": "user", "content": [{"type": "image", "image": image}]}]
        return processor.apply_chat_template(
            chat, tokenize=True, return_dict=True, return_tensors="pt"
        )

    result = inputs(ours, texture_of(ctx, np.asarray(PICTURES[0])))
    expected = inputs(whole, PICTURES[0])
    # Its overview is the third resize in a row, in which roundings can add up to one more level.
    levels = (result.pop("pixel_values") - expected.pop("pixel_values")).abs() * 127.5
    assert levels.max() <= 3.001
    assert (levels > 2.001).sum() < levels.numel() / 10**6
    assert_same(whole, "image_processor", result, expected)
    with pytest.raises(ValueError, match="counts this batch of 2 as one picture"):
        inputs(ours, tb.Tensor.zeros((2, 8, 8, 3), "uint8"))


@pytest.mark.parametrize("name", CUTTING_OR_VIDEO)
def test_gpu_kernels_cut_outs_and_nested_lists(ctx, tuning, name):
    settings = {"crop_to_patches": True} if name.startswith("GotOcr2") else {}
    settings |= {"size": {"longest_edge": 500}} if name.startswith(("Idefics", "Smol")) else {}
    settings |= {"size": 200} if name.startswith("Sam2") else {}
    reference, arguments = reference_of(name, settings), call_on(name, [(413, 150), (413, 150)])
    if not (ROWS[name].is_video or ROWS[name].takes_boxes):
        first = cut_outs()[0] if reference.do_convert_rgb else PICTURES[1]
        arguments = ([[first, PICTURES[0]], [], [PICTURES[1]]],)
    result, expected = run(Processor(reference), arguments), run(reference, arguments)
    assert_same_outputs(name, result, expected, level_of(reference))


def test_pose_boxes_at_the_pictures_edges(ctx, rng):
    """Whole numbers put samples exactly on the line past which the reference gives black."""
    name = "VitPoseImageProcessor"
    reference = reference_of(name, {"size": {"height": 33, "width": 25}})
    boxes = np.hstack([rng.integers(-40, 90, (600, 2)), rng.integers(1, 12, (600, 2)) * 8]).tolist()
    arguments = (
        [picture((81, 65)), picture((40, 30)), picture((9, 7))],
        [boxes, [], [[0, 0, 900, 700]]],
    )
    result = run(Processor(reference), arguments)
    assert_same_outputs(name, result, run(reference, arguments), level_of(reference))


def test_kinds_of_tensor_and_devices(ctx):
    name = "Siglip2ImageProcessor"
    processor, expected = (
        Processor(config_of(name)),
        reference_of(name)(PICTURES, return_tensors="np"),
    )
    for key, value in processor(PICTURES, return_tensors=transformers.TensorType.NUMPY).items():
        assert (type(value), value.dtype) == (np.ndarray, expected[key].dtype)
        np.testing.assert_allclose(value, expected[key], atol=4.001 / 255)
    assert {value.device.type for value in processor(PICTURES, device="meta").values()} == {"meta"}
    assert processor(PICTURES).to(torch.float16).pixel_values.dtype == torch.float16
    with pytest.raises(ValueError, match="expected a PyTorch device"):
        processor(PICTURES, device="gpu")
    planes = torch.tensor(np.array(PICTURES[0])[:, :4]).permute(2, 0, 1)
    result = processor(planes, input_data_format="channels_first")
    assert torch.equal(
        result.pixel_values,
        processor(Image.fromarray(planes.permute(1, 2, 0).numpy())).pixel_values,
    )


def test_the_originals_methods_remain_and_follow_the_settings():
    original = reference_of("Qwen2VLImageProcessor")
    processor = Processor(original)
    processor.size = {"shortest_edge": 100, "longest_edge": 28 * 28 * 4}
    assert processor.get_number_of_image_patches(500, 500) == 16
    assert original.get_number_of_image_patches(500, 500) == 36 * 36
    with pytest.raises(AttributeError, match="make it from that object"):
        Processor(original.to_dict()).get_number_of_image_patches  # noqa: B018
