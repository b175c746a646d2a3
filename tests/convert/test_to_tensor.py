"""Same-size conversions of every source, against float64 NumPy."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import texbridge as tb
from support.pictures import (
    KINDS,
    SRGB8,
    SRGB8_ALPHA8,
    assert_close,
    assert_rounded,
    linear_to_srgb,
    noise,
    picture_of,
    srgb_to_linear,
    texture_of,
    with_alpha,
)

sides = st.integers(1, 37)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("kind", KINDS)
def test_every_format_round_trips(ctx, tuning, kind, channels):
    _, dtype, one = KINDS[kind]
    picture = noise((5, 7, channels), dtype)
    tensor = tb.to_tensor(texture_of(ctx, picture, kind))
    if one:
        assert_close(tensor.numpy()[0], picture / one)
    else:
        assert tensor.dtype == (np.float32 if "f" in kind else dtype)
        np.testing.assert_array_equal(tensor.numpy()[0], picture)
    back = tb.to_render_texture(tensor, format="rgba"[:channels] + kind)
    np.testing.assert_array_equal(picture_of(back), picture)


@given(
    sides,
    sides,
    st.integers(1, 4),
    st.sampled_from(["NHWC", "NCHW"]),
    st.sampled_from(["uint8", "float32"]),
)
def test_bytes_round_trip_at_any_size(width, height, channels, layout, dtype):
    ctx = tb.context()
    picture = noise((height, width, channels))
    tensor = tb.to_tensor(texture_of(ctx, picture), layout=layout, dtype=dtype)
    values = tensor.numpy()[0] if layout == "NHWC" else tensor.numpy()[0].transpose(1, 2, 0)
    assert_close(values, picture if dtype == "uint8" else picture / 255)
    target = ctx.texture((width, height), channels)
    assert tb.to_render_texture(tensor, target) is target
    np.testing.assert_array_equal(picture_of(target), picture)


def test_floats_keep_their_bits(ctx, tuning):
    values = np.float32([[0.0, -0.0, 1e-42, -3e38, np.inf, -np.inf, np.nan, 1 / 3]])
    tensor = tb.to_tensor(texture_of(ctx, values))
    assert tensor.numpy().tobytes() == values.tobytes()
    assert tb.to_render_texture(tensor, format="r32f").read() == values.tobytes()


def test_rows_are_not_sheared(ctx):
    rows = np.uint8([[1, 2, 3], [4, 5, 6]])
    assert (
        tb.to_tensor(texture_of(ctx, rows), dtype="uint8").numpy()[0, ..., 0].tolist()
        == rows.tolist()
    )


@pytest.mark.parametrize(("channels", "internal"), [(3, SRGB8), (4, SRGB8_ALPHA8)])
def test_srgb_textures_give_their_stored_bytes(ctx, tuning, channels, internal):
    picture = np.arange(256, dtype=np.uint8).reshape(16, 16, 1).repeat(channels, 2)
    texture = texture_of(ctx, picture, internal_format=internal)
    tensor = tb.to_tensor(texture)
    assert_close(tensor.numpy()[0], picture / 255)
    target = ctx.texture((16, 16), channels, internal_format=internal)
    np.testing.assert_array_equal(picture_of(tb.to_render_texture(tensor, target)), picture)


def test_packed_formats(ctx):
    rgb10_a2, r11f_g11f_b10f = 0x8059, 0x8C3A
    values = np.float32([[[0, 1, 1, 1], [1, 0, 341 / 1023, 0]]])
    target = ctx.texture((2, 1), 4, internal_format=rgb10_a2)
    assert_close(tb.to_tensor(tb.to_render_texture(values, target)).numpy()[0], values)
    values = np.float32([[[0.5, 4, 96], [0, 1.5, 0.25]]])
    target = ctx.texture((2, 1), 3, dtype="f2", internal_format=r11f_g11f_b10f)
    assert_close(tb.to_tensor(tb.to_render_texture(values, target)).numpy()[0], values)


def test_signed_normalised_formats(ctx, tuning):
    values = np.float32([[-2, -1, 0, 64 / 127, 2]])
    texture = tb.to_render_texture(values, format="r8_snorm")
    assert_close(tb.to_tensor(texture).numpy()[0, ..., 0], values.clip(-1, 1))


@pytest.mark.parametrize(
    ("have", "channels", "expected"),
    [
        (4, "bgr", lambda p: p[..., 2::-1]),
        (4, "a", lambda p: p[..., 3:]),
        (4, 2, lambda p: p[..., :2]),
        (4, 1, lambda p: p[..., :3] @ [[0.299], [0.587], [0.114]]),
        (3, 4, with_alpha),
        (3, "argb", lambda p: with_alpha(p)[..., [3, 0, 1, 2]]),
        (2, 3, lambda p: np.dstack([p, 0 * p[..., :1]])),
        (1, 3, lambda p: p.repeat(3, 2)),
        (1, 4, lambda p: with_alpha(p.repeat(3, 2))),
    ],
)
def test_channels(ctx, tuning, have, channels, expected):
    picture = noise((3, 5, have))
    for source in (texture_of(ctx, picture), picture):
        assert_close(tb.to_tensor(source, channels=channels).numpy()[0], expected(picture / 255))


def test_grey_weights(ctx):
    picture = noise((3, 4, 3))
    grey = tb.to_tensor(picture, channels=1, grey_weights=[1 / 3] * 3)
    assert_close(grey.numpy()[0, ..., 0], picture.mean(axis=2) / 255)


def test_origin_turns_textures_but_not_arrays(ctx, tuning):
    picture = noise((4, 3, 3))
    turned = tb.to_tensor(texture_of(ctx, picture), origin="top", dtype="uint8")
    np.testing.assert_array_equal(turned.numpy()[0], picture[::-1])
    np.testing.assert_array_equal(
        tb.to_tensor(picture, origin="top", dtype="uint8").numpy()[0], picture
    )


def test_normalisation(ctx):
    picture, mean, std = noise((6, 8, 3)), np.array([0.485, 0.456, 0.406]), [0.229, 0.224, 0.225]
    texture = texture_of(ctx, picture)
    assert_close(tb.to_tensor(texture, mean=mean, std=std).numpy()[0], (picture / 255 - mean) / std)
    assert_close(tb.to_tensor(texture, scale=2, bias=-1).numpy()[0], picture / 255 * 2 - 1)


def test_batch_items_are_scaled_alike(ctx):
    picture = noise((3, 5, 3))
    texture = texture_of(ctx, picture)
    pair = tb.to_tensor([texture, texture], channels="bgr", scale=(1, 2, 3)).numpy()
    assert_close(pair, [picture[..., ::-1] / 255 * [1, 2, 3]] * 2)


@pytest.mark.parametrize(
    ("name", "curve"), [("srgb_to_linear", srgb_to_linear), ("linear_to_srgb", linear_to_srgb)]
)
def test_transfer_leaves_alpha_alone(ctx, name, curve):
    picture = np.linspace(-0.2, 3, 4096, dtype=np.float32).reshape(32, 32, 4)
    expected = np.dstack([curve(picture[..., :3].astype(float)), picture[..., 3:]])
    assert_close(tb.to_tensor(picture, transfer=name).numpy()[0], expected)
    assert_close(
        picture_of(tb.to_render_texture(picture, format="rgba32f", transfer=name)), expected
    )


@pytest.mark.parametrize("width", [7, 8])
@pytest.mark.parametrize("dtype", ["float16", "float64", "bfloat16"])
def test_float_types_round_as_numpy_does(ctx, rng, dtype, width):
    picture = (
        rng.normal(size=(40, width, 3)) * 10.0 ** rng.integers(-9, 6, (40, width, 3))
    ).astype("f4")
    with np.errstate(over="ignore"):
        expected = picture.astype(ml_dtypes.bfloat16 if dtype == "bfloat16" else dtype)
    assert tb.to_tensor(picture, dtype=dtype).numpy().tobytes() == expected.tobytes()


@pytest.mark.parametrize("width", [7, 8])
@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "uint32", "int64", "uint64"])
def test_other_integers_hold_the_rounded_value(ctx, dtype, width):
    values = np.float32([[0.4, 1.6, -2.7, 300, -7e4, 6e9, np.nan, -6e9]])[:, :width]
    limits = np.iinfo(dtype)
    expected = np.nan_to_num(values.astype(float)).round().clip(limits.min, limits.max)
    assert tb.to_tensor(values, dtype=dtype).numpy()[0, ..., 0].tolist() == expected.tolist()


def test_picture_types_round_and_clamp(ctx):
    values = np.float32([[0.9999, 1.001, -0.01, np.nan, 0.3]])
    assert tb.to_tensor(values, dtype="uint8").numpy().ravel()[:4].tolist() == [255, 255, 0, 0]
    assert_rounded(
        tb.to_tensor(values, dtype="uint16").numpy()[0, ..., 0], np.nan_to_num(values), 65535
    )


def test_ids_stay_exact(ctx):
    ids = np.uint32([[1, 2**24 + 1, 2**32 - 1]])
    texture = texture_of(ctx, ids)
    assert tb.to_tensor(texture, dtype="int64").numpy().ravel().tolist() == ids[0].tolist()
    assert tb.to_tensor(texture, dtype="uint8").numpy().ravel().tolist() == [1, 255, 255]
    assert tb.to_tensor(texture, scale=0.5).numpy().ravel()[0] == 0.5


def test_sixteen_bit_grey_does_not_clip(ctx, tmp_path):
    Image.fromarray(np.uint16([[0, 256, 32768, 65535]])).save(tmp_path / "grey.png")
    assert_close(tb.to_tensor(tmp_path / "grey.png").numpy().ravel(), [0, 0.0039, 0.5, 1], 1e-4)


def test_every_kind_of_source_in_one_batch(ctx, tuning, tmp_path, foreign):
    picture = noise((5, 7, 3))
    Image.fromarray(picture).save(tmp_path / "p.png")
    drawn = ctx.framebuffer(ctx.renderbuffer((7, 5)))
    ctx.copy_framebuffer(drawn, ctx.framebuffer(texture_of(ctx, picture)))
    layers = ctx.texture_array((7, 5, 2), 3, np.stack([picture[::-1]] * 2).tobytes())
    sources = [
        texture_of(ctx, picture),
        ctx.framebuffer(texture_of(ctx, picture)),
        drawn,
        layers,
        Image.fromarray(picture),
        np.asfortranarray(picture),
        (picture / 255).astype(">f8"),
        foreign(picture),
        tb.Tensor(picture.transpose(2, 0, 1), layout="NCHW"),
        tmp_path / "p.png",
        str(tmp_path / "p.png"),
        tb.load_texture(tmp_path / "p.png"),
    ]
    assert_close(tb.to_tensor(sources, channels=3).numpy(), [picture / 255] * 13)


def test_texture_array_layers_become_the_batch(ctx, tuning):
    layers = noise((3, 4, 8, 4))
    array = ctx.texture_array((8, 4, 3), 4, layers[:, ::-1].tobytes())
    assert_close(tb.to_tensor(array, layout="NCHW").numpy(), layers.transpose(0, 3, 1, 2) / 255)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32"])
@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
def test_out_keeps_the_other_slots(ctx, layout, dtype):
    picture = noise((3, 5, 4))
    shape = (4, 3, 5, 3) if layout == "NHWC" else (4, 3, 3, 5)
    out = tb.Tensor(np.full(shape, 9, dtype), layout=layout)
    assert tb.to_tensor([texture_of(ctx, picture)] * 2, out=out, batch=1) is out
    item = picture[..., :3] if dtype == "uint8" else (picture[..., :3] / 255).astype(dtype)
    expected = np.full(shape, 9, dtype)
    expected[1:3] = item if layout == "NHWC" else item.transpose(2, 0, 1)
    assert_close(out.numpy(), expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float16, np.float32, np.int32])
def test_load_texture_stores_the_bottom_row_first(ctx, dtype):
    picture = noise((3, 5, 3), dtype)
    assert tb.load_texture(picture).read() == picture[::-1].tobytes()
    assert tb.load_texture(picture, origin="top").read() == picture.tobytes()


def test_wrap_texture_never_deletes(ctx):
    picture = noise((3, 5, 2), np.float16)
    original = texture_of(ctx, picture)
    wrapped = tb.wrap_texture(original.glo)
    assert (wrapped.size, wrapped.components, wrapped.dtype) == ((5, 3), 2, "f2")
    assert_close(tb.to_tensor(wrapped).numpy()[0], picture)
    wrapped.release()
    np.testing.assert_array_equal(picture_of(original), picture)


def test_a_swizzle_counts_as_in_any_shader(ctx, tuning):
    picture = noise((64, 256, 4))
    texture = texture_of(ctx, picture)
    texture.swizzle = "BGRA"
    assert_close(tb.to_tensor(texture).numpy()[0], picture[..., [2, 1, 0, 3]] / 255)


def test_a_swizzle_can_add_channels(ctx):
    texture = texture_of(ctx, np.uint8([[[200, 50]]]))
    texture.swizzle = "RRRG"
    assert tb.to_tensor(texture, dtype="uint8").numpy().ravel().tolist() == [200, 200, 200, 50]


def test_a_large_mean_costs_no_precision(ctx):
    values = np.float32([[101325, 101326]])
    assert_close(tb.to_tensor(values, mean=101325.1, std=3).numpy().ravel(), [-0.1 / 3, 0.3])


def test_huge_values_decode_to_infinity(ctx):
    assert (
        tb.to_tensor(np.float32([[1e25, np.inf]]), transfer="srgb_to_linear")
        .numpy()
        .ravel()
        .tolist()
        == [np.inf] * 2
    )


@pytest.mark.parametrize("origin", ["bottom", "top"])
@pytest.mark.parametrize(
    ("have", "order"), [(4, "rgb"), (4, "bgra"), (3, "rgba"), (1, "rgb"), (2, "g")]
)
def test_bytes_that_are_only_moved(ctx, tuning, origin, have, order):
    pictures = noise((2, 131, 144, have))
    grey = pictures.repeat(3, 3) if have == 1 else pictures
    rgba = np.concatenate([grey, np.full((2, 131, 144, 4), 255, np.uint8)], 3)
    expected = rgba[..., ["rgba".index(letter) for letter in order]]
    textures = [texture_of(ctx, each if origin == "bottom" else each[::-1]) for each in pictures]
    for source in (textures, pictures, list(pictures), tb.Tensor(pictures)):
        out = tb.Tensor.zeros((3, 131, 144, len(order)), "uint8")
        tb.to_tensor(source, channels=order, origin=origin, out=out, batch=1)
        np.testing.assert_array_equal(out.numpy(), [0 * expected[0], *expected])
    back = picture_of(tb.to_render_texture(out, batch=2, origin=origin))
    back = back if origin == "bottom" else back[::-1]
    np.testing.assert_array_equal(back[..., : len(order)], expected[1])


@pytest.mark.parametrize("origin", ["bottom", "top"])
@pytest.mark.parametrize("shape", [(1, 1), (7, 9), (6, 16001)])
def test_depth_textures_of_any_size(ctx, origin, shape):
    stored = noise(shape, np.float32)
    texture = ctx.depth_texture(shape[::-1], stored)
    expected = stored[::-1] if origin == "bottom" else stored
    assert_close(tb.to_tensor(texture, origin=origin).numpy()[0, ..., 0], expected)


@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
@pytest.mark.parametrize("dtype", ["uint8", "float16"])
@pytest.mark.parametrize("width", [5, 6, 7])
def test_rows_of_odd_length_touch_only_their_own_slots(ctx, tuning, layout, dtype, width):
    pictures, channels = noise((2, 5, width, 3)), 3 if layout == "NHWC" else 5
    expected = np.full((4, 5, width, channels), 7, dtype)
    order = (0, 1, 2, 3) if layout == "NHWC" else (0, 3, 1, 2)
    out = tb.Tensor(expected.transpose(order).copy(), layout=layout)
    first = (channels - 3) // 2
    tb.to_tensor(pictures, out=out, batch=1, to_channel=first)
    expected[1:3, ..., first : first + 3] = pictures if dtype == "uint8" else pictures / 255
    np.testing.assert_array_equal(out.numpy(), expected.transpose(order))
