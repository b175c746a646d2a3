"""What the viewer draws and reads, with no window: it must agree with the library."""

import pickle

import numpy as np
import pytest
import tifffile
from PIL import Image

import texbridge as tb
from support.pictures import assert_rounded, noise
from texbridge.viewer.sources import captured
from texbridge.viewer.subject import Subject

RGB, RGBA, LABELS = noise((6, 8, 3)), noise((6, 8, 4)), noise((6, 8)) % 3
CLIP = noise((2, 3, 6, 8, 3))
PALETTE = tb.Palette(["red", "lime", None])
POSITIONS = np.dstack(np.meshgrid(np.arange(8.0)[::-2] + 0.5, np.arange(6) + 0.5)).astype("f4")


def subject_of(source, **options):
    return Subject(*pickle.loads(pickle.dumps(captured(source, options))))


def picture(subject, channel=None):
    return subject.picture(subject.first_item, channel, subject.lut, subject.alpha)


def indexed():
    image = Image.fromarray(LABELS)
    image.putpalette(noise((9,)).tolist())
    return image


def texture(pixels, format=None):
    return tb.load_texture(pixels, format=format)


CASES = {
    "order": lambda: (tb.Source(RGB, order="bgr", origin="bottom"), {}),
    "white": lambda: (tb.Source(RGB.astype("i4"), white=300), {}),
    "bands": lambda: (tb.Source(noise((7, 6, 8)), layout="NCHW", bands=(5, 1, 2)), {}),
    "logits": lambda: (tb.Source(RGB[..., 0] / 9 - 14, kind="logits"), {"lut": PALETTE}),
    "a layout that a palette decides": lambda: (noise((5, 6, 8)), {"lut": tb.Palette(["red"] * 5)}),
    "a palette image": lambda: (indexed(), {"lut": PALETTE}),
    "rank 5": lambda: (CLIP, {"batch": 4, "scale": np.linspace(0.5, 1, 6)[:, None], "blur": 1}),
    "a tensor of wide integers": lambda: (tb.Tensor(RGB.astype("i4")), {}),
    "a premultiplied tensor": lambda: (tb.to_tensor(RGBA, alpha="premultiplied"), {}),
    "a premultiplied texture": lambda: (texture(tb.Source(RGBA, alpha="premultiplied")), {}),
    "a tensor of a cut-out": lambda: (tb.to_tensor(Image.fromarray(RGBA)), {}),
    "a texture's facts": lambda: (
        tb.Source(texture(RGBA), order="bgrx", white=200, origin="top", viewport=(1, 2, 5, 3)), {}
    ),
    "a texture of levels": lambda: (texture(LABELS), {"lut": PALETTE, "origin": "top"}),
    "a texture of IDs": lambda: (texture(LABELS, "r8ui"), {"lut": PALETTE}),
    "a signed texture": lambda: (tb.Source(texture(RGB, "rgb8_snorm"), white=100), {}),
    "a float texture": lambda: (tb.Source(texture(RGB / 2, "rgb16f"), white=128), {}),
    "a video frame": lambda: (tb.Source(tb.to_yuv(RGB), matrix="bt709", range="full"), {}),
    "a background": lambda: (RGBA, {"background": "red"}),
    "a mask of ones": lambda: (RGB, {"mask": tb.Source(LABELS % 2, white=1)}),
    "a mask on the GPU": lambda: (RGB, {"mask": tb.Source(texture(RGB), bands=1)}),
    "a mask over data": lambda: (RGBA, {"mask": RGB[..., 0]}),
    "a remap on the GPU": lambda: (RGB, {"remap": texture(POSITIONS)}),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
@pytest.mark.sweep
def test_the_picture_is_that_of_to_image(name):
    source, options = CASES[name]()
    expected = tb.to_image(source, format="rgba8", **options)
    np.testing.assert_array_equal(picture(subject_of(source, **options)), expected)


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (lambda: RGB.astype("i4"), {}),
        (lambda: RGB, {"mask": LABELS % 2}),
        (lambda: texture(RGBA), {"background": "red"}),
        (lambda: tb.Source(RGB, viewport=(0, 0, 2, 2)), {}),
        (lambda: CLIP, {"mapping": [tb.Transform().mapping(RGB)] * 2}),
    ],
)
def test_a_refusal_is_that_of_to_image(source, options):
    with pytest.raises(tb.TexbridgeError) as expected:
        tb.to_image(source(), **options)
    with pytest.raises(type(expected.value)) as refused:
        tb.show(source(), **options)
    assert str(refused.value) == str(expected.value).replace("to_image", "show")


def test_a_fourth_channel_is_alpha_only_where_that_is_stated_or_carried(tmp_path):
    tifffile.imwrite(tmp_path / "x.tif", RGBA, photometric="rgb", extrasamples=["unspecified"])
    many = tb.Source(np.dstack([RGBA, RGBA]), layout="NHWC")
    for source in (RGBA, tb.Tensor(RGBA), texture(RGBA), tmp_path / "x.tif", many):
        shown = picture(subject_of(source, size=(8, 10), fit="letterbox", filter="nearest"))
        np.testing.assert_array_equal(shown[2:8, :, :3], RGBA[..., :3])
        assert shown[..., 3].T.tolist() == [[0, 0, *[255] * 6, 0, 0]] * 8
    for source in (RGBA, many):
        np.testing.assert_array_equal(picture(subject_of(source, alpha="straight")), RGBA)


def test_one_channel_keeps_its_own_values():
    batch, scale = noise((2, 6, 8, 6)), np.linspace(0.4, 1, 12).reshape(2, 6)
    options = {"layout": "NHWC", "batch": 1, "from_channel": 1, "channels": 3}
    for given, unread in ((scale, scale[1, 5]), (scale[:, 1:4], 1)):
        subject = subject_of(batch, scale=given, **options)
        assert_rounded(picture(subject, 2)[..., 0], batch[1, ..., 2] / 255 * scale[1, 2])
        assert_rounded(picture(subject, 5)[..., 0], batch[1, ..., 5] / 255 * unread)


def test_the_cursor_finds_the_stored_pixel():
    def under(source, point, item=0, **options):
        found = subject_of(source, **options).values_at(item, np.array(point))
        return found and (*found[:2], found[2].tolist())

    stated = tb.Source(RGB, order="bgr", origin="bottom")
    assert under(stated, (2.5, 0.5)) == (2, 5, RGB[5, 2, ::-1].tolist())
    assert under(CLIP, (1, 2), 4) == (1, 2, CLIP[1, 1, 2, 1].tolist())
    assert under(RGB, (1, 3), remap=POSITIONS) == (5, 3, RGB[3, 5].tolist())
    assert under(texture(RGB), (7, 0)) == (7, 0, RGB[0, 7].tolist())
    frame = noise((20, 30, 3))
    crops = tb.to_tensor(frame, roi=[tb.Roi(0, 0, 8, 6), tb.Roi(20, 10, 8, 6)], dtype="uint8")
    assert under(crops, (23, 11), mapping=crops.mapping) == (3, 1, frame[11, 23].tolist())
    assert under(crops, (15, 11), mapping=crops.mapping) is None
    assert under(RGB, (-0.5, 0)) is None
