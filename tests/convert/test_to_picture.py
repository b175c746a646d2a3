"""Tensors to textures, framebuffers and images, against float64 NumPy."""

import ml_dtypes
import numpy as np
import pytest

import texbridge as tb
from support.host_state import gl
from support.pictures import (
    SRGB8_ALPHA8,
    assert_close,
    assert_rounded,
    bilinear_at,
    noise,
    picture_in,
    picture_of,
    pillow_resize,
    texture_of,
    with_alpha,
)
from support.planning import dispatches


def floats(tensor, **options):
    return picture_of(tb.to_render_texture(tensor, format="rgba32f", **options))


def test_only_normalised_formats_clamp(tuning):
    values = np.float32([[0.9999, 1.001, -0.01, np.nan]])
    assert picture_of(tb.to_render_texture(values, format="r8")).ravel().tolist() == [
        255,
        255,
        0,
        0,
    ]
    for format, dtype in [("r16f", np.float16), ("r32f", np.float32)]:
        stored = picture_of(tb.to_render_texture(values, format=format))[..., 0]
        np.testing.assert_array_equal(stored, values.astype(dtype))


@pytest.mark.parametrize(("format", "one"), [("rgba8", 255), ("rgb8", 255), ("rgba16", 65535)])
def test_scale_and_bias(tuning, format, one):
    values = noise((9, 13, 3), np.float32) * 3 - 1
    stored = picture_of(tb.to_render_texture(values, format=format, scale=(0.5, 1, 2), bias=0.25))
    assert_rounded(stored[..., :3], values.astype(float) * [0.5, 1, 2] + 0.25, one)


def test_mean_and_std_undo_a_normalisation(ctx):
    picture, options = (
        noise((6, 7, 3)),
        {"mean": (0.4, 0.5, 0.6), "std": (0.2, 0.3, 0.4), "channels": "bgr"},
    )
    image = tb.to_image(tb.to_tensor(picture, layout="NCHW", **options), **options)
    np.testing.assert_array_equal(image, picture)


def test_missing_channels_are_filled(ctx):
    values = noise((3, 5, 2), np.float32)
    assert_close(floats(values), with_alpha(np.dstack([values, np.zeros((3, 5))])))
    assert_close(floats(values[..., 0], bias=1), with_alpha(values[..., [0, 0, 0]] + 1))


@pytest.mark.parametrize("width", [5, 8])
@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
@pytest.mark.parametrize(("total", "first"), [(3, 1), (4, 3), (9, 0), (9, 2), (8, 5)])
def test_batch_and_from_channel(tuning, layout, total, first, width):
    values = noise((3, 4, width, total), np.float32)
    array = values if layout == "NHWC" else values.transpose(0, 3, 1, 2)
    expected = values[2, ..., first : first + 4]
    for tensor in (tb.Tensor(array, layout=layout), array):
        stored = floats(tensor, batch=2, from_channel=first, layout=layout)
        assert_close(stored[..., : expected.shape[2]], expected)


@pytest.mark.parametrize("width", [5, 8])
@pytest.mark.parametrize(
    "dtype", ["f2", "f8", ml_dtypes.bfloat16, "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?"]
)
def test_every_real_dtype(ctx, rng, dtype, width):
    signed = np.dtype(dtype).kind not in "ub"
    values = (rng.integers(0, 100, (3, width, 3)) - 50 * signed).astype(dtype)
    one = {"u1": 255, "u2": 65535}.get(dtype, 1)
    assert_close(floats(tb.Tensor(values))[..., :3], values.astype(float) / one)


def test_doubles_are_scaled_before_they_are_narrowed(ctx):
    assert_close(floats(np.array([[1e12 + 0.25]]), bias=-1e12).ravel(), [0.25, 0.25, 0.25, 1])


def test_origin(tuning):
    picture = noise((5, 3, 4))
    assert tb.to_render_texture(picture, origin="top").read() == picture.tobytes()


def test_a_narrow_target_takes_the_first_channels(ctx):
    picture = noise((2, 3, 4))
    stored = tb.to_render_texture(picture, ctx.texture((3, 2), 2), from_channel=1, scale=(1, 0))
    np.testing.assert_array_equal(picture_of(stored), picture[..., 1:3] * [1, 0])


def test_framebuffer_targets(ctx, tuning):
    picture = noise((6, 7, 4))
    other = ctx.renderbuffer((7, 6))
    for colour in (ctx.texture((7, 6), 4), ctx.renderbuffer((7, 6))):
        target = ctx.framebuffer([colour, other])
        target.clear()
        assert tb.to_render_texture(picture, target) is target
        np.testing.assert_array_equal(picture_in(target), picture)
        assert not any(target.read(attachment=1))
    for colour in (ctx.renderbuffer((7, 6), samples=4), ctx.texture((7, 6), 4, samples=4)):
        target = tb.to_render_texture(picture, ctx.framebuffer(colour))
        np.testing.assert_array_equal(tb.to_image(target), picture)


def test_a_texture_can_be_its_own_target(ctx, tuning):
    picture = noise((9, 6, 4))
    texture = texture_of(ctx, picture)
    np.testing.assert_array_equal(
        picture_of(tb.to_render_texture(texture, texture, scale=-1, bias=1)), 255 - picture
    )


@pytest.mark.parametrize(("channels", "mode"), [(1, "L"), (2, "RGB"), (3, "RGB"), (4, "RGBA")])
def test_to_image(ctx, tuning, channels, mode):
    picture = noise((5, 7, channels))
    for source in (tb.to_tensor(picture), texture_of(ctx, picture)):
        image = tb.to_image(source)
        assert image.mode == mode
        np.testing.assert_array_equal(np.atleast_3d(image)[..., :channels], picture)


def test_to_image_keeps_depth_when_asked(ctx):
    grey = noise((3, 5), np.uint16)
    np.testing.assert_array_equal(tb.to_image(grey, format="r16"), grey)


def test_images_do_not_share_memory(ctx):
    first, second = (tb.to_image(np.full((4, 4, 4), value, np.uint8)) for value in (1, 2))
    assert (first.getpixel((0, 0)), second.getpixel((0, 0))) == ((1,) * 4, (2,) * 4)


@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
@pytest.mark.parametrize("size", [(31, 17), (4, 3)])
def test_filter_resizes(tuning, size, layout):
    picture = noise((9, 13, 3), np.float32)
    tensor = tb.to_tensor(picture, layout=layout)
    assert_close(
        floats(tensor, size=size, filter="bicubic")[..., :3],
        pillow_resize(picture, size, "bicubic"),
        1e-5,
    )


@pytest.mark.parametrize("settings", [{}, {"internal_format": SRGB8_ALPHA8}])
def test_opacity_blends_over_the_target(ctx, tuning, settings):
    under, over = noise((5, 7, 4)), noise((5, 7, 4), np.float32, seed=1)
    target = tb.to_render_texture(over, texture_of(ctx, under, **settings), opacity=0.6)
    alpha = over[..., 3:] * 0.6
    assert_rounded(
        picture_of(target), under / 255 * (1 - alpha) + with_alpha(over[..., :3]) * alpha
    )


def test_opacity_over_a_renderbuffer(ctx, tuning):
    target = ctx.simple_framebuffer((3, 2))
    target.clear(1, 0, 0, 1)
    tb.to_render_texture(np.float32([[[0, 0, 1]] * 3] * 2), target, opacity=0.2)
    assert picture_in(target).reshape(-1, 4).tolist() == [[204, 0, 51, 255]] * 6


@pytest.mark.parametrize(
    ("transform", "roi"),
    [
        (tb.Transform(size=(24, 24), fit="crop"), None),
        (tb.Transform(size=(40, 30)), tb.Roi(12, 6, 20, 15, 25)),
    ],
)
def test_mapping_puts_a_result_back_and_keeps_the_rest(ctx, tuning, transform, roi):
    frame, mapping = noise((30, 44, 4), np.float32), transform.mapping((44, 30), roi)
    result = noise((*transform.size[::-1], 4), np.float32, seed=1)
    centres = np.dstack(np.meshgrid(np.arange(44) + 0.5, np.arange(30) + 0.5))
    x, y = np.moveaxis(mapping.to_tensor(centres), 2, 0)
    inside = (x >= 0) & (x < transform.size[0]) & (y >= 0) & (y < transform.size[1])
    assert 0.1 < inside.mean() < 0.9
    target = tb.to_render_texture(result, texture_of(ctx, frame), mapping=mapping, antialias=False)
    assert_close(
        picture_of(target), np.where(inside[..., None], bilinear_at(result, x, y), frame), 1e-5
    )
    assert not floats(result, mapping=mapping, antialias=False)[~inside].any()


def test_letterbox_padding_does_not_bleed_back(ctx):
    transform = tb.Transform(size=(16, 16), fit="letterbox", pad=9)
    tensor = tb.to_tensor(np.ones((30, 60, 1), "f4"), transform)
    assert_close(floats(tensor, mapping=transform.mapping((60, 30))), np.ones((30, 60, 4)))


def test_to_screen_fits_the_bound_framebuffer(ctx, tuning):
    screen = ctx.simple_framebuffer((8, 8))
    screen.use()
    screen.clear(1, 0, 0, 1)
    screen.viewport = (0, 0, 4, 4)  # as a high-DPI window that was given its size in points
    picture = noise((2, 4, 3))
    tb.to_screen(picture, filter="nearest")
    expected = np.zeros((8, 8, 3), np.uint8)
    expected[2:6] = picture.repeat(2, 0).repeat(2, 1)
    np.testing.assert_array_equal(picture_in(screen)[..., :3], expected)
    tb.to_screen(picture, viewport=(4, 0, 4, 2))
    expected[6:, 4:] = picture
    np.testing.assert_array_equal(picture_in(screen)[..., :3], expected)
    assert (picture_in(screen)[..., 3] == 255).all()


def test_to_screen_follows_the_draw_buffer(ctx):
    screen = ctx.framebuffer([ctx.texture((1, 1), 4), ctx.texture((1, 1), 4)])
    screen.use()
    screen.clear()
    gl("DrawBuffer", 0x8CE1)
    tb.to_screen(np.uint8([[9]]))
    assert [list(screen.read(attachment=n)) for n in (0, 1)] == [[0, 0, 0], [9, 9, 9]]


def test_bytes_are_not_blended_into_an_integer_target(ctx):
    ids = tb.to_render_texture(np.uint8([[1, 9]]), format="r8ui", size=(5, 1), filter="bilinear")
    assert list(ids.read()) == [1, 1, 9, 9, 9]


def test_blending_keeps_infinity(ctx, tuning):
    target = texture_of(ctx, np.float32([[np.inf, 1]]))
    tb.to_render_texture(np.float32([[1, np.inf]]), target, opacity=0.5)
    assert picture_of(target).ravel().tolist() == [np.inf] * 2


@pytest.mark.parametrize("corner", [(37, 21), (-2, 47), (500, 3), (3, -500)])
def test_a_small_region_costs_only_its_own_pixels(ctx, tuning, corner):
    frame, result = noise((50, 60, 4), np.float32), noise((40, 40, 4), np.float32, seed=1)
    mapping = tb.Transform(size=(40, 40)).mapping((60, 50), tb.Roi(*corner, 5, 5))
    target = texture_of(ctx, frame)
    with dispatches() as calls:
        tb.to_render_texture(result, target, mapping=mapping)
    expected = np.pad(frame, ((600, 600), (600, 600), (0, 0)))
    expected[600 + corner[1] :, 600 + corner[0] :][:5, :5] = pillow_resize(
        result, (5, 5), "bilinear"
    )
    assert_close(picture_of(target), expected[600:-600, 600:-600], 1e-5)
    assert all(each.threads <= 8 * 42 for _, each in calls)  # 8 columns of the result's rows
