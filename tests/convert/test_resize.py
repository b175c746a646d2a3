"""Filters, fits and regions, against Pillow and OpenCV."""

import pickle

import cv2
import numpy as np
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

import texbridge as tb
from support.pictures import (
    assert_close,
    bilinear_at,
    noise,
    pillow_resize,
    srgb_to_linear,
    texture_of,
)
from support.tensor_tools import recorded

TOLERANCE = 1e-4
sizes = st.tuples(st.integers(1, 70), st.integers(1, 70))
OPENCV = {"bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC, "area": cv2.INTER_AREA}


def resized(picture, **options):
    """The result from a texture, which the one from an array must match."""
    result = tb.to_tensor(texture_of(tb.context(), picture), **options).numpy()
    assert_close(tb.to_tensor(picture, **options).numpy(), result, 1e-5)
    return result[0]


def with_extremes(test):
    for source, size in [
        ((1, 1), (9, 5)),
        ((9, 5), (1, 1)),
        ((4000, 3), (3, 2)),
        ((2, 5003), (5, 4)),
        ((1500, 1100), (1, 1)),
    ]:
        test = example(source, size)(test)
    return given(sizes, sizes)(test)


@pytest.mark.parametrize("filter", ["bilinear", "bicubic", "lanczos"])
@with_extremes
def test_antialiased_filters_equal_pillow(tuning, filter, source, size):
    picture = noise((*source[::-1], 3), np.float32)
    assert_close(
        resized(picture, size=size, filter=filter), pillow_resize(picture, size, filter), TOLERANCE
    )


def opencv_slips(old, new):
    """Whether rounding makes OpenCV's area filter, when it enlarges, start a pixel too early."""
    index = np.arange(new)
    return (np.floor(index * (1 / (new / old))) != index * old // new).any()


def test_area_is_right_where_opencv_slips(ctx):
    assert opencv_slips(14, 18)
    row = noise((1, 14, 1), np.float32)
    expected = row.repeat(18, 1).reshape(1, 18, 14, 1).mean(axis=2)
    assert_close(resized(row, size=(18, 1), filter="area"), expected)


@pytest.mark.parametrize("filter", OPENCV)
@with_extremes
def test_plain_filters_equal_opencv(tuning, filter, source, size):
    if filter == "area" and any(np.greater(size, source)):
        assume(not any(map(opencv_slips, source, size)))
    picture = noise((*source[::-1], 3), np.float32)
    expected = cv2.resize(picture.astype(float), size, interpolation=OPENCV[filter])
    assert_close(resized(picture, size=size, filter=filter, antialias=False), expected, TOLERANCE)


@with_extremes
def test_nearest_takes_the_pixel_under_the_centre(source, size):
    picture = noise((*source[::-1], 3), np.float32)
    x, y = (
        (2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(source, size, strict=True)
    )
    np.testing.assert_array_equal(resized(picture, size=size, filter="nearest"), picture[y][:, x])


def test_far_columns_are_as_exact_as_near_ones(ctx):
    picture = noise((2, 16001, 1), np.float32)
    assert_close(
        resized(picture, size=(15013, 2)), pillow_resize(picture, (15013, 2), "bilinear"), 1e-5
    )


def test_known_cases(ctx):
    spike = np.float32([[0, 0, 0, 255, 0, 0, 0, 0]])
    assert resized(spike, size=(2, 1)).ravel().round(2).tolist() == pytest.approx([45.54, 27.32])
    assert resized(spike, size=(2, 1), antialias=False).ravel().tolist() == [0, 0]
    assert resized(
        np.float32([[0, 1, 2, 3, 4]]), size=(3, 1), filter="nearest"
    ).ravel().tolist() == [0, 2, 4]
    assert_close(resized(np.ones((941, 941), "f4"), size=(10, 10)), np.ones((10, 10, 1)))
    assert resized(np.int32([[1, 9]]), size=(5, 1)).ravel().tolist() == [1, 1, 9, 9, 9]


def test_nan_reaches_only_the_pixels_that_weigh_it(tuning):
    picture = noise((16, 16, 1), np.float32)
    picture[0, 0] = np.nan
    spoiled = np.isnan(resized(picture, size=(8, 8)))
    assert np.argwhere(spoiled).tolist() == [[0, 0, 0]]


def test_srgb_is_decoded_before_the_resize(ctx):
    picture = noise((20, 30, 3))
    expected = pillow_resize(srgb_to_linear(picture / 255), (7, 5), "bilinear")
    assert_close(resized(picture, size=(7, 5), transfer="srgb_to_linear"), expected, 1e-5)


def test_letterbox_pads_before_scale_and_bias(tuning):
    picture = noise((10, 40, 3), np.float32)
    expected = np.full((20, 20, 3), [0.1, 0.2, 0.3])
    expected[7:12] = pillow_resize(picture, (20, 5), "bilinear")
    result = resized(picture, size=(20, 20), fit="letterbox", pad=(0.1, 0.2, 0.3), scale=2, bias=1)
    assert_close(result, expected * 2 + 1, 1e-5)


def test_crop_covers_the_size(tuning):
    picture = noise((30, 47, 3), np.float32)
    expected = pillow_resize(picture, (15, 10), "bilinear")[:, 2:12]
    assert_close(resized(picture, size=(10, 10), fit="crop"), expected, 1e-5)


def test_out_supplies_the_size_and_sources_may_differ(ctx):
    pictures = [noise((9, 14, 3), "f4"), noise((30, 5, 3), "f4"), noise((6, 8, 3), "f4")]
    out = tb.to_tensor(pictures, out=tb.Tensor.empty((3, 6, 8, 3)))
    assert_close(out.numpy(), [pillow_resize(each, (8, 6), "bilinear") for each in pictures], 1e-5)


@pytest.mark.parametrize("filter", ["bilinear", "bicubic", "lanczos"])
def test_fractional_regions_equal_pillows_box(tuning, filter):
    picture = noise((40, 60, 3), np.float32)
    expected = pillow_resize(picture, (11, 9), filter, (3.25, 7.5, 43.75, 20.25))
    assert_close(
        resized(picture, roi=tb.Roi(3.25, 7.5, 40.5, 12.75), size=(11, 9), filter=filter),
        expected,
        TOLERANCE,
    )


def test_a_region_keeps_its_own_size_and_is_padded_outside(tuning):
    picture = noise((6, 8, 1), np.float32)
    expected = np.pad(picture, ((2, 0), (0, 3), (0, 0)), constant_values=7)[:5, 4:]
    assert_close(resized(picture, roi=tb.Roi(4, -2, 7, 5), pad=7), expected)
    assert (resized(picture, roi=tb.Roi(1e6, -1e6, 7, 5), pad=7) == 7).all()


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_quarter_turns(tuning, turns):
    picture = noise((24, 24, 3), np.float32)
    # A region turned clockwise shows its contents turned the other way.
    expected = pillow_resize(np.rot90(picture, turns), (5, 9), "bilinear")
    assert_close(
        resized(picture, roi=tb.Roi(0, 0, 24, 24, 90 * turns), size=(5, 9)), expected, 1e-5
    )


@pytest.mark.parametrize("antialias", [True, False])
def test_a_turned_region_samples_where_its_mapping_says(tuning, antialias):
    picture, roi = noise((40, 50, 3), np.float32), tb.Roi(20, 5, 36, 20, 33)
    transform = tb.Transform(size=(54, 54), fit="letterbox", pad=-1, antialias=antialias)
    centres = np.dstack(np.meshgrid(np.arange(54) + 0.5, np.arange(54) + 0.5))
    x, y = np.moveaxis(transform.mapping((50, 40), roi).to_source(centres), 2, 0)
    inside = (x >= 0) & (x < 50) & (y >= 0) & (y < 40) & (abs(centres[..., 1] - 27) < 15)
    expected = np.where(inside[..., None], bilinear_at(picture, x, y), -1)
    assert_close(resized(picture, transform=transform, roi=roi), expected, 1e-5)


@pytest.mark.parametrize("angle", [0, 10, 45, 100])
@pytest.mark.parametrize("filter", ["bilinear", "bicubic", "area"])
def test_shrinking_one_side_of_a_turned_region_keeps_the_other_sharp(tuning, angle, filter):
    x, y = np.meshgrid(np.arange(400) - 199.5, np.arange(400) - 199.5)
    down = y * np.cos(np.radians(angle)) - x * np.sin(np.radians(angle))
    stripes = np.cos(2 * np.pi * down / 16).astype(np.float32)
    result = resized(stripes, roi=tb.Roi(40, 184, 320, 32, angle), size=(16, 32), filter=filter)
    expected = np.cos(2 * np.pi * (np.arange(32) - 15.5) / 16)
    assert_close(result, np.broadcast_to(expected[:, None, None], (32, 16, 1)), 0.03)


def test_a_turned_shrink_is_antialiased_in_parts_too(tuning):
    checks = (np.indices((900, 900)).sum(axis=0) % 2).astype(np.float32)
    for size in [(40, 40), (2, 3)]:
        result = resized(checks, roi=tb.Roi(250, 250, 400, 400, 30), size=size)
        assert_close(result, np.full(result.shape, 0.5), 0.002)


def test_two_channels_to_grey_have_no_blue(tuning):
    picture = np.full((9, 9, 2), [1, 0], np.float32)
    for options in ({"filter": "nearest"}, {"antialias": False}, {"roi": tb.Roi(2, 2, 5, 5, 10)}):
        assert_close(
            resized(picture, channels=1, size=(4, 4), **options), np.full((4, 4, 1), 0.299)
        )


def test_the_far_edge_is_not_padding(ctx):
    assert_close(
        resized(np.ones((1, 8192), "f4"), roi=tb.Roi(8191.9, 0, 0.1, 1), size=(640, 1)),
        np.ones((1, 640, 1)),
    )


def test_far_apart_regions_do_not_copy_what_lies_between(ctx):
    picture = noise((900, 900, 4))
    texture, regions = texture_of(ctx, picture), [tb.Roi(0, 0, 8, 8), tb.Roi(892, 892, 8, 8)]
    with recorded("GetTextureSubImage") as copies:
        assert_close(
            tb.to_tensor(texture, roi=regions).numpy(),
            [picture[:8, :8] / 255, picture[-8:, -8:] / 255],
        )
    assert copies == []


def test_a_huge_turned_region_is_not_cut_short(ctx):
    picture = noise((900, 900, 1), np.float32)
    expected = pillow_resize(np.rot90(picture), (3, 2), "bicubic")
    assert_close(
        resized(picture, roi=tb.Roi(0, 0, 900, 900, 90), size=(3, 2), filter="bicubic"),
        expected,
        TOLERANCE,
    )


def test_hundreds_of_regions(tuning, rng):
    picture = noise((48, 64, 3), np.float32)
    boxes = np.hstack([rng.integers(0, 80, (300, 2)), rng.integers(4, 100, (300, 2))]) / 4
    batch = tb.to_tensor(picture, roi=[tb.Roi(*box) for box in boxes], size=(6, 5)).numpy()
    expected = [
        pillow_resize(picture, (6, 5), "bilinear", (x, y, x + w, y + h)) for x, y, w, h in boxes
    ]
    assert_close(batch, expected, TOLERANCE)


def test_no_regions_give_an_empty_batch(ctx):
    assert tb.to_tensor(noise((4, 4, 3)), tb.presets.VIT, roi=[]).numpy().shape == (0, 3, 224, 224)


def test_a_region_for_each_picture(ctx):
    pictures = noise((3, 6, 6, 1), np.float32)
    regions = [tb.Roi(n, 0, 2, 2) for n in range(3)]
    expected = [pictures[n, :2, n : n + 2] for n in range(3)]
    assert_close(tb.to_tensor(pictures, roi=regions).numpy(), expected)
    assert_close(tb.to_tensor(list(pictures), roi=regions).numpy(), expected)


def test_the_mapping_uses_the_real_padding():
    mapping = tb.Transform(size=(1280, 1280), fit="letterbox").mapping((3775, 1571))
    assert_close(mapping.to_source([[0, 373], [1280, 906]]), [[0, 0], [3775, 1571]], 1e-9)
    mapping = tb.Transform(size=(320, 320), fit="letterbox").mapping((998, 483))
    assert_close(mapping.to_source((160, 82)), (499, 0), 1e-9)
    assert_close(mapping.to_tensor((499, 0)), (160, 82), 1e-9)
    assert_close(mapping.matrix @ (160, 82, 1), (499, 0, 1), 1e-9)
    assert_close(mapping.boxes_to_source([[160, 82, 320, 237]]), [[499, 0, 998, 483]], 1e-9)
    assert_close(mapping.boxes_to_source([0, 0, 320, 320], clip=True), [0, 0, 998, 483], 1e-9)
    assert mapping.boxes_to_source([]).shape == (0, 4)


def test_the_angle_is_clockwise():
    mapping = tb.Transform().mapping((100, 100), tb.Roi(40, 45, 20, 10, 90))
    assert_close(mapping.to_source((20, 5)), (50, 60), 1e-9)  # its right edge now points down
    assert_close(mapping.boxes_to_source((0, 0, 20, 10)), (45, 40, 55, 60), 1e-9)


def test_transforms_are_frozen_values():
    transform = tb.Transform(
        size=[3, 4], mean=np.array([0.5, 0.25]), dtype=np.float16, depth=tb.Depth(1, 2)
    )
    assert pickle.loads(pickle.dumps(transform)) == transform
    assert transform.replace(scale=2).mean is None
    assert repr(tb.Transform(size=(3, 4))) == "Transform(size=(3, 4))"
    with pytest.raises(AttributeError):
        transform.size = (1, 1)
