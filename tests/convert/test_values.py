"""Values for each item and channel, LUTs on the way in, rank 5, and wide numbers."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import texbridge as tb
from support.pictures import assert_close, noise, picture_of, pillow_resize, texture_of
from support.planning import steady


@pytest.mark.parametrize("channels", [1, 3, 13])
@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
def test_values_for_each_item_and_channel(tuning, channels, layout):
    pictures = noise((5, 9, 8, channels), "f4")
    mean, std = noise((5, channels), "f8", 1), noise((5, 1), "f8", 2) + 0.5
    source = tb.Source(pictures, layout="NHWC")
    for options, expected in (
        ({"mean": mean, "std": std}, (pictures - mean[:, None, None]) / std[:, None, None]),
        ({"scale": mean[0], "bias": std}, pictures * mean[0] + std[:, None, None]),
    ):
        for result in (
            tb.to_tensor(source, layout=layout, **options),
            tb.to_tensor(
                tb.Source(list(pictures), layout="NHWC"), tb.Transform(layout=layout, **options)
            ),
        ):
            assert_close(result.to_layout("NHWC"), expected)


def test_each_region_and_each_texture_has_its_own_values(ctx, tuning):
    picture, gains = noise((9, 8, 3), "f4"), noise((40, 3), "f8")
    expected = pillow_resize(picture, (4, 3), "bilinear") * gains[:, None, None]
    texture, out = texture_of(ctx, picture), tb.Tensor.empty((40, 3, 4, 3))
    assert_close(tb.to_tensor([texture] * 40, size=(4, 3), scale=gains), expected, 1e-5)
    tb.to_tensor(texture, roi=[tb.Roi(0, 0, 8, 9)] * 40, scale=1 - gains, out=out)
    with steady():
        tb.to_tensor(texture, roi=[tb.Roi(0, 0, 8, 9)] * 40, scale=gains, out=out)
    assert_close(out, expected, 1e-5)
    with pytest.raises(tb.TexbridgeError, match="40 rows, but there are 1 items"):
        tb.to_tensor(texture, scale=gains)


def test_each_items_values_are_undone_on_the_way_back(ctx):
    white, colours = np.ones((2, 1, 1, 3), "f4"), np.array([[1, 0, 0.2], [0, 1, 0.6]])
    assert tb.to_image(white, batch=1, scale=colours).getpixel((0, 0)) == (0, 255, 153)
    mappings = tb.Transform(size=(1, 1)).mapping((3, 1), np.array([[0, 0, 2, 1], [1, 0, 2, 1]]))
    result = tb.to_render_texture(white, format="rgb32f", mapping=mappings, scale=colours)
    assert_close(picture_of(result)[0], [colours[0], colours.mean(0), colours[1]])
    wide = tb.Source(np.ones((1, 1, 6), "f4"), layout="NHWC")
    assert tb.to_image(wide, from_channel=3, scale=np.arange(6) / 5).getpixel((0, 0)) == (
        153,
        204,
        255,
    )


def test_a_lut_comes_after_the_resize_and_before_the_normalisation(ctx, tuning):
    picture = noise((9, 8, 3), "f4")
    lut = tb.Lut(tb.Lut.identity(2).table[..., ::-1] * 0.5 + 0.1)
    expected = pillow_resize(picture, (4, 3), "bilinear")[..., ::-1] * 0.5 + 0.1
    for x in (
        tb.to_tensor(picture, size=(4, 3), lut=lut, mean=0.5, std=0.25),
        tb.to_tensor(picture, tb.Transform(size=(4, 3), lut=lut, mean=0.5, std=0.25)),
    ):
        assert_close(x.numpy()[0], (expected - 0.5) / 0.25, 1e-5)
    assert_close(
        tb.to_tensor(picture[..., 0], lut=lut).numpy()[0], picture[..., [0] * 3] * 0.5 + 0.1
    )
    with pytest.raises(tb.TexbridgeError, match=r"takes a tb\.Lut"):
        tb.to_tensor(picture, lut=tb.Colormap())


def test_the_leading_axes_of_rank_5_are_the_batch(ctx):
    clips = noise((2, 3, 6, 5, 3))
    out = tb.to_tensor(clips, out=tb.Tensor.empty((2, 3, 3, 6, 5), layout="NCHW"))
    assert_close(out, clips.transpose(0, 1, 4, 2, 3) / 255)
    for source in (out, clips):
        np.testing.assert_array_equal(tb.to_image(source, batch=4), clips[1, 1])
    out.roll(-1, 1)
    tb.to_tensor(clips[0, 0], out=out, batch=5)
    assert_close(
        tb.to_tensor(out, dtype="uint8").numpy()[3:], [clips[1, 1], clips[1, 2], clips[0, 0]]
    )


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64", "float64"])
@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
def test_moved_numbers_keep_every_bit(tuning, dtype, layout):
    values = noise((2, 5, 6, 3), f"u{np.dtype(dtype).itemsize}").view(dtype)
    tensor = tb.Tensor(values).to_layout(layout)
    moved = tb.to_tensor(
        tensor, size=(12, 10), filter="nearest", flip="horizontal", channels="bgr", dtype=dtype
    )
    assert moved.numpy().tobytes() == values.repeat(2, 1).repeat(2, 2)[:, :, ::-1, ::-1].tobytes()


def test_pasted_ids_keep_every_bit(ctx, tuning):
    ids = np.uint32([2**32 - 1, 2**24 + 1]).reshape(2, 1, 1, 1)
    mappings = tb.Transform(size=(1, 1)).mapping((4, 1), np.array([[0, 0, 2, 1], [1, 0, 2, 1]]))
    target = tb.to_render_texture(
        ids, texture_of(ctx, np.full((1, 4), 2**31 + 1, "u4")), mapping=mappings
    )
    assert picture_of(target).ravel().tolist() == [2**32 - 1, 2**24 + 1, 2**24 + 1, 2**31 + 1]


def test_float64_narrows_as_numpy_does(tuning):
    values = (
        np.random.default_rng(0).normal(size=(8, 32, 3)) * 10.0 ** np.linspace(-25, 45, 32)[:, None]
    )
    values[0, 0], values[0, 1] = (np.nan, np.inf, -np.inf), (0, -0.0, 1e-320)
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(tb.to_tensor(values).numpy()[0], values.astype("f4"))
    levels = np.arange(256, dtype=np.uint8)[None]
    np.testing.assert_array_equal(
        tb.to_tensor(levels, dtype="float64").numpy().ravel(), levels[0] / 255
    )


@given(
    st.sampled_from(["int32", "int64", "float64"]),
    st.integers(-(2**52), 2**52),
    st.floats(0.01, 100) | st.floats(-100, -0.01),
)
def test_a_large_mean_leaves_small_differences_exact(dtype, centre, std):
    centre = centre >> 22 if dtype == "int32" else centre
    values = (centre + noise((4, 4, 3), "i1").astype("i8")).astype(dtype)
    values = values / 2**20 if dtype == "float64" else values
    mean = float(values[0, 0, 0]) + 0.25
    assert_close(
        tb.to_tensor(tb.Source(values, white=1), mean=mean, std=std, channels="bgr").numpy()[0],
        (values[..., ::-1] - mean) / std,
    )
    back = tb.to_render_texture(values, format="rgb32f", bias=-mean)
    assert_close(picture_of(back), values - mean)


def test_values_beyond_float32_can_be_scaled_into_it(ctx):
    for power in (-200, 200):
        values = np.array([[1.0, 2.5, 4]]) * 10.0**power
        assert_close(tb.to_tensor(values, scale=10.0**-power).numpy().ravel(), [1, 2.5, 4])
        image = tb.to_image(values, lut=tb.Colormap("gray", (0, 5 * 10.0**power)))
        assert np.abs(np.asarray(image)[0, :, 0] - [51, 127.5, 204]).max() <= 0.5


@given(st.sampled_from(["int32", "uint32", "int64"]), st.floats(-1e3, 1e3), st.floats(-1e9, 1e9))
def test_scaled_integers_are_rounded_once_and_clamped(dtype, scale, bias):
    values, limits = noise((2, 4), "i4"), np.iinfo(dtype)
    result = tb.to_tensor(values, scale=scale, bias=bias, dtype=dtype).numpy().ravel().tolist()
    exact = [Fraction(each) * Fraction(scale) + Fraction(bias) for each in values.ravel().tolist()]
    for ours, theirs in zip(result, exact, strict=True):
        assert abs(ours - min(max(theirs, limits.min), limits.max)) <= 0.5 + 1e-5
    wide = tb.to_tensor(values, scale=scale, bias=bias, dtype="float64").numpy().ravel()
    assert_close(wide, [float(each) for each in exact], 1e-9)
