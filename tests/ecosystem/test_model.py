"""A real pretrained model sees the same through texbridge as through its own preprocessor."""

import numpy as np
import pytest
from PIL import Image

import texbridge as tb

NAME = "microsoft/resnet-50"


@pytest.fixture(scope="module")
def model():
    from transformers import AutoModelForImageClassification

    return AutoModelForImageClassification.from_pretrained(NAME, use_safetensors=True)


@pytest.mark.parametrize(("photo", "subject"), [("chelsea", "cat"), ("coffee", "espresso")])
def test_the_top_answers_are_the_same(data, model, photo, subject):
    import torch
    from transformers import ConvNextImageProcessorPil
    from transformers.utils import cached_file

    path = data / "photos" / f"{photo}.png"
    processor = ConvNextImageProcessorPil.from_pretrained(NAME)
    theirs = processor(Image.open(path), return_tensors="pt").pixel_values
    preset = tb.presets.from_huggingface(cached_file(NAME, "preprocessor_config.json"))
    ours = torch.from_dlpack(tb.to_tensor(tb.load_texture(path), preset))
    with torch.inference_mode():
        expected, actual = model(torch.cat([theirs, ours])).logits.softmax(1).topk(5).indices
    np.testing.assert_array_equal(actual, expected)
    assert subject in model.config.id2label[int(actual[0])]
