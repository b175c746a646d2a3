"""The size options: their arithmetic, their mappings, and what `replace` keeps."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.transform import resize as skimage_resize

import texbridge as tb
from support.pictures import assert_close, noise, picture_of, pillow_resize, texture_of
from texbridge.models.presets import CLIP, DETR, IMAGENET, YOLO, from_huggingface

SIDES = st.integers(1, 3000)


def preset(name, **settings):
    return from_huggingface({"image_processor_type": f"{name}ImageProcessor", **settings})


@pytest.mark.parametrize(
    ("options", "size", "content"),
    [
        ({"multiple_of": 32}, (96, 64), (0, 0, 96, 64)),
        ({"multiple_of": 32, "fit": "crop"}, (96, 32), (0, 0, 96, 32)),
        ({"multiple_of": 32, "fit": "pad"}, (128, 64), (14, 7, 114, 57)),
        ({"multiple_of": 32, "fit": "letterbox"}, (128, 64), (14, 7, 114, 57)),
        ({"multiple_of": 32, "size": (70, 70)}, (96, 96), (0, 0, 96, 96)),
        ({"multiple_of": 10, "fit": "pad", "min_padding": 1}, (110, 60), (5, 5, 105, 55)),
        ({"multiple_of": 8, "fit": "pad", "resize": 25}, (56, 32), (3, 3, 53, 28)),
        ({"size": (80, 80), "fit": "letterbox", "anchor": "top_left"}, (80, 80), (0, 0, 80, 40)),
        ({"size": (80, 80), "fit": "crop_or_pad"}, (80, 80), (0, 15, 80, 65)),
        ({"resize_multiple": 16, "resize_rounding": "up"}, (112, 64), (0, 0, 112, 64)),
        ({"resize": (30, 30), "resize_rule": "inside"}, (30, 15), (0, 0, 30, 15)),
        ({"size": (40, 40), "margin": "square"}, (40, 40), (0, 10, 40, 30)),
    ],
)
def test_sizes_of_a_100_by_50_picture(ctx, options, size, content):
    mapping = tb.Transform(**options).mapping((100, 50))
    assert (mapping.size, mapping.content) == (size, content)
    result = tb.to_tensor(np.ones((50, 100), np.float32), filter="nearest", **options).numpy()
    expected = np.zeros(size[::-1])
    expected[content[1] : content[3], content[0] : content[2]] = 1
    np.testing.assert_array_equal(result[0, ..., 0], expected)


@given(SIDES, SIDES, st.sampled_from([8, 32, 64]))
def test_a_letterbox_in_multiples_only_loses_padding(width, height, multiple):
    whole, small = (t.mapping((width, height)) for t in (YOLO, YOLO.replace(multiple_of=multiple)))
    picture = np.subtract(whole.content[2:], whole.content[:2])
    np.testing.assert_array_equal(np.subtract(small.content[2:], small.content[:2]), picture)
    np.testing.assert_array_equal(small.size, picture + (640 - picture) % multiple)


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
@pytest.mark.parametrize(
    ("source", "size"), [((31, 9), (8, 20)), ((5, 1), (1, 4)), ((2, 40), (37, 3))]
)
def test_aligned_corners_are_pytorchs(ctx, torch, source, size, mode):
    picture = noise(source[::-1], np.float32)
    expected = torch.nn.functional.interpolate(
        torch.tensor(picture)[None, None], size[::-1], mode=mode, align_corners=True
    )
    result = tb.to_tensor(picture, size=size, filter=mode, antialias=False, align_corners=True)
    assert_close(result.numpy()[0, ..., 0], expected[0, 0].numpy(), 1e-5)


@pytest.mark.parametrize("channels", [1, 3, "bgr"])
@pytest.mark.parametrize("source_channels", [1, 3])
@pytest.mark.parametrize("pad", ["colour", "edge", "reflect", "symmetric"])
def test_the_filter_sees_a_margin(ctx, pad, source_channels, channels):
    picture = noise((21, 50, source_channels), np.float32)
    plain = tb.to_tensor(picture, channels=channels).numpy()[0]
    square = np.pad(plain, ((14, 15), (0, 0), (0, 0)), "constant" if pad == "colour" else pad)
    if pad == "colour":
        square[:14] = square[-15:] = pad = (0.1, 0.5, 0.9)[: plain.shape[2]]
    options = {"size": (17, 60), "filter": "bicubic", "channels": channels, "pad": pad}
    result = tb.to_tensor(texture_of(ctx, picture), margin="square", **options).numpy()[0]
    assert_close(result, pillow_resize(square, (17, 60), "bicubic"), 1e-4)


@pytest.mark.parametrize("size", [(20, 15), (60, 41), (130, 90)])
def test_the_gaussian_filter_is_scikit_images(ctx, size):
    picture = noise((64, 97), np.float32)
    expected = skimage_resize(picture, size[::-1], order=1, anti_aliasing=True, mode="reflect")
    result = tb.to_tensor(picture, size=size, filter="gaussian").numpy()[0, ..., 0]
    # When it enlarges, scikit-image mirrors the edge, and PyTorch repeats it as we do.
    inside = np.s_[1:-1, 1:-1] if size[0] > 97 else np.s_[:]
    # Our Gaussian ends at three deviations, and theirs at four.
    assert_close(result[inside], expected[inside], 1e-3)


@pytest.mark.parametrize("source", [(40, 25), (300, 170), (61, 900), (96, 50)])
def test_donuts_two_resizes(ctx, source):
    picture = noise(source[::-1], np.float32)
    transform = tb.Transform(resize=(96, 128), resize_rule="donut")
    first = tb.Transform(resize=96).mapping(source).size
    expected = pillow_resize(picture, first, "bilinear")
    expected = pillow_resize(expected, transform.mapping(source).size, "bilinear")
    assert_close(tb.to_tensor(picture, transform).numpy()[0], expected, 2e-4)


@pytest.mark.parametrize("flip", [None, "both"])
def test_float32_nearest_breaks_ties_as_pytorch_does(ctx, torch, flip):
    differing = 0
    # On smaller pictures, PyTorch's own answer depends on whether the CPU fuses multiply and add.
    for side in range(8, 200, 2):
        picture = np.arange(side * 10, dtype=np.float32).reshape(10, side)
        expected = torch.nn.functional.interpolate(
            torch.tensor(picture)[None, None], (41, 141), mode="nearest-exact"
        )[0, 0].numpy()
        ours, exact = (
            tb.to_tensor(picture, size=(141, 41), filter=name, flip=flip).numpy()[0, ..., 0]
            for name in ("nearest_float32", "nearest")
        )
        np.testing.assert_array_equal(ours, np.flip(expected) if flip else expected)
        differing += (ours != exact).any()
    assert differing


@pytest.mark.parametrize("flip", [None, "horizontal"])
@pytest.mark.parametrize("roi", [None, tb.Roi(0, 0, 50, 21)])
def test_a_picture_is_rotated_to_the_tensors_long_axis(ctx, roi, flip):
    picture = noise((21, 50, 3), np.float32)
    options = {"size": (30, 40), "fit": "letterbox", "flip": flip}
    expected = tb.to_tensor(np.rot90(picture, -1), **options).numpy()
    for source in (texture_of(ctx, picture), np.rot90(picture, -1)):
        region = roi if hasattr(source, "glo") else None
        result = tb.to_tensor(source, align_long_axis=True, roi=region, **options).numpy()
        assert_close(result, expected, 1e-5)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("Sam", {"size": {"longest_edge": 128}, "pad_size": 128}),
        ("Owlv2", {"size": 96}),
        ("Llava", {"do_pad": True}),
        ("ZoeDepth", {"ensure_multiple_of": 32}),
        ("Swin2SR", {}),
        ("Donut", {"size": [96, 128], "do_align_long_axis": True}),
    ],
)
def test_a_models_input_maps_back_onto_the_whole_frame(ctx, name, settings):
    x, y = np.meshgrid(np.linspace(0.2, 1, 150), np.linspace(0.2, 1, 67))
    frame = np.dstack([x, y, x]).astype(np.float32)
    transform = preset(name, do_normalize=False, **settings)
    target = texture_of(ctx, np.zeros_like(frame))
    tensor, mapping = tb.to_tensor(frame, transform), transform.mapping((150, 67))
    tb.to_render_texture(tensor, target, mapping=mapping, filter="bilinear")
    back = picture_of(target)
    assert back.min() > 0
    assert_close(back[3:-3, 3:-3], frame[3:-3, 3:-3], 1 / 255)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"margin": "square", "roi": tb.Roi(0, 0, 4, 4)}, "margin='square' is for a whole"),
        ({"filter": "gaussian", "roi": tb.Roi(0, 0, 4, 4)}, "filter='gaussian' is for a whole"),
        ({"margin": "square", "transfer": "srgb_to_linear"}, "cannot go with transfer="),
        ({"resize": (90000, 9), "resize_rule": "donut", "roi": [[0, 0, 4, 4]]}, "resize_rule="),
        ({"resize": 20000, "resize_rule": "donut"}, "too far from the tensor's size"),
    ],
)
def test_what_a_models_filter_cannot_do_is_refused(ctx, options, cause):
    with pytest.raises(tb.TexbridgeError, match=cause):
        tb.to_tensor(np.zeros((1, 1000), np.uint8), **options)


@pytest.mark.parametrize("side", [64, 300, 448])
@pytest.mark.parametrize(
    "name", ["IMAGENET", "CLIP", "YOLO", "DeiT", "Levit", "MobileViT", "Sam", "PI0", "Janus"]
)
def test_another_size_keeps_a_presets_view(name, side):
    original = getattr(tb.presets, name, None) or preset(name)
    changed = original.replace(size=(side, side))
    before, after = (
        t.mapping((1600, 900)).boxes_to_source((0, 0, *t.size)) for t in (original, changed)
    )
    # Each of the two rounds its sides to its own pixels.
    np.testing.assert_allclose(after, before, atol=1600 / side + 1600 / original.size[0])


@given(SIDES, SIDES, SIDES, SIDES)
def test_a_crop_of_any_shape_stays_inside_the_picture(width, height, across, down):
    mapping = IMAGENET.replace(size=(across, down)).mapping((width, height))
    assert mapping.content == (0, 0, across, down)


def test_overrides_that_say_more_are_taken_as_given():
    assert IMAGENET.replace(size=(64, 64)).resize == 73
    assert IMAGENET.replace(size=(64, 64), resize=256).resize == 256
    assert IMAGENET.replace(size=(224, 224)) == IMAGENET
    assert DETR.replace(resize=None, size=(64, 64)).mapping((9, 5)).size == (64, 64)
    assert preset("Yolos").replace(resize=None).mapping((9, 5)).size == (9, 5)


@pytest.mark.parametrize(
    ("transform", "changes", "cause"),
    [
        (DETR, {"size": (64, 64)}, "change resize="),
        (IMAGENET, {"fit": "letterbox"}, "pass resize=None"),
        (IMAGENET, {"resize": 100}, "leaves only"),
        (CLIP, {"max_side": 500}, "needs resize="),
        (CLIP, {"resize_rule": "sam"}, "needs resize="),
        (CLIP, {"resize_multiple": 8}, "resize= in place of size="),
        (CLIP, {"resize_rounding": "up"}, "needs resize_multiple="),
        (CLIP, {"min_padding": 1}, "fit='pad'"),
        (CLIP, {"fit": "pad"}, "leaves a picture of 640×480"),
        (CLIP, {"multiple_of": 0}, "at least 1"),
        (CLIP, {"multiple_of": 1.5}, "whole number"),
        (CLIP, {"anchor": "middle"}, "'top_left'"),
    ],
)
def test_sizes_that_cannot_be_meant_are_refused(transform, changes, cause):
    with pytest.raises(tb.TexbridgeError, match=cause):
        transform.replace(**changes).mapping((640, 480))


def test_pickles_from_before_an_option_take_its_default(data):
    stored = pickle.loads((data / "stored-dc973c4" / "transform_yolo.pickle").read_bytes())
    assert stored.mapping((1920, 1080)).size == (640, 640)
    assert stored.replace(multiple_of=32).mapping((1920, 1080)).size == (640, 384)
