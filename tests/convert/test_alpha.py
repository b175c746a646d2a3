"""What a fourth channel means: weighing by it, backgrounds and blending."""

import numpy as np
import pytest
from PIL import Image

import texbridge as tb
from support.pictures import (
    assert_close,
    assert_rounded,
    linear_to_srgb,
    noise,
    picture_of,
    pillow_resize,
    premultiplied,
    texture_of,
    with_alpha,
)

CUTOUT = np.uint8([[[255, 255, 255, 255], [255, 0, 0, 0]]])


def weighed_resize(rgba, size, filter="bilinear"):
    resized = pillow_resize(premultiplied(rgba), size, filter)
    return np.dstack([resized[..., :3] / resized[..., 3:], resized[..., 3:]])


def white(ctx, size):
    return texture_of(ctx, np.full((*size[::-1], 4), 255, np.uint8))


def test_a_hidden_colour_does_not_bleed(ctx, tmp_path):
    image = Image.fromarray(CUTOUT)
    image.save(tmp_path / "cut.png")
    for source in (image, tmp_path / "cut.png", image.convert("RGBA").quantize(2)):
        assert tb.to_tensor(source, size=(1, 1), dtype="uint8").numpy().ravel().tolist() == [
            255,
            255,
            255,
            128,
        ]
        assert tb.to_image(source, size=(1, 1), filter="area").getpixel((0, 0)) == (
            255,
            255,
            255,
            128,
        )


def test_the_fourth_channel_of_arrays_and_textures_is_data(ctx):
    for source in (CUTOUT, texture_of(ctx, CUTOUT), tb.Tensor(CUTOUT)):
        assert_close(tb.to_tensor(source, size=(1, 1)).numpy().ravel(), [1, 0.5, 0.5, 0.5])
        assert_close(
            tb.to_tensor(source, size=(1, 1), alpha="straight").numpy().ravel(), [1, 1, 1, 0.5]
        )
    as_data = tb.to_tensor(Image.fromarray(CUTOUT), size=(1, 1), alpha="data")
    assert_close(as_data.numpy().ravel(), [1, 0.5, 0.5, 0.5])


def test_alpha_that_is_dropped_or_not_resized_changes_no_colour(ctx):
    image = Image.fromarray(CUTOUT)
    assert_close(tb.to_tensor(image, size=(1, 1), channels=3).numpy().ravel(), [1, 0.5, 0.5])
    np.testing.assert_array_equal(tb.to_tensor(image, dtype="uint8").numpy()[0], CUTOUT)
    np.testing.assert_array_equal(tb.to_image(image), CUTOUT)


@pytest.mark.parametrize("size", [(5, 4), (31, 23)])
@pytest.mark.parametrize("roi", [None, tb.Roi(0, 0, 17, 13)])
def test_a_resize_weighs_by_straight_alpha(tuning, size, roi):
    rgba = noise((13, 17, 4), np.float32) * 0.9 + 0.1
    result = tb.to_tensor(rgba, size=size, alpha="straight", roi=roi)
    assert_close(result.numpy()[0], weighed_resize(rgba, size), 1e-5)
    result = tb.to_tensor(premultiplied(rgba), size=size, alpha="premultiplied", roi=roi)
    assert_close(result.numpy()[0], pillow_resize(premultiplied(rgba), size, "bilinear"), 1e-5)


def test_an_enlarged_overlay_has_no_dark_fringe(ctx, tuning):
    square = np.zeros((4, 4, 4), np.uint8)
    square[1:3, 1:3] = 255
    for source in (square, texture_of(ctx, square)):
        target = tb.to_render_texture(source, white(ctx, (16, 16)), filter="bilinear", opacity=1)
        assert (picture_of(target) == 255).all()


def test_a_models_alpha_is_scaled_and_ordered_before_it_weighs(ctx, tuning):
    rgba, under = noise((4, 5, 4), np.float32) * 0.9 + 0.1, noise((9, 11, 4), np.float32, seed=1)
    output = (rgba * 2 - 1)[..., [3, 2, 1, 0]]
    target = texture_of(ctx, under)
    tb.to_render_texture(
        output, target, channels="abgr", scale=0.5, bias=0.5, filter="bilinear", opacity=0.7
    )
    over = pillow_resize(premultiplied(rgba), (11, 9), "bilinear") * 0.7
    assert_close(picture_of(target), under * (1 - over[..., 3:]) + over, 1e-5)


def test_premultiplied_and_data_blend_as_they_say(ctx, tuning):
    over, under = premultiplied(noise((3, 5, 4), "f4")), noise((3, 5, 4), "f4", seed=1)
    target = tb.to_render_texture(over, texture_of(ctx, under), alpha="premultiplied", opacity=0.5)
    assert_close(picture_of(target), under * (1 - over[..., 3:] / 2) + over / 2)
    target = tb.to_render_texture(over, texture_of(ctx, under), alpha="data", opacity=0.5)
    assert_close(picture_of(target), (under + over) / 2)


def test_curves_and_images_take_straight_colours(ctx):
    rgba = noise((3, 5, 4), np.float32) * 0.8 + 0.2
    encoded = np.dstack([linear_to_srgb(rgba[..., :3].astype(float)), rgba[..., 3:]])
    options = {"alpha": "premultiplied", "transfer": "linear_to_srgb"}
    assert_close(tb.to_tensor(premultiplied(rgba), **options).numpy()[0], premultiplied(encoded))
    assert_rounded(tb.to_image(premultiplied(rgba), **options), encoded)


def test_a_colormap_fades_through_none_without_darkening(ctx, tuning):
    fade, half = tb.Colormap([None, "white"]), np.float32([[0.5]])
    target = tb.to_render_texture(half, white(ctx, (1, 1)), lut=fade, opacity=1)
    assert picture_of(target).ravel().tolist() == [255] * 4
    assert tb.to_image(half, lut=fade).getpixel((0, 0)) == (255, 255, 255, 128)
    assert tb.to_image(half, lut=fade, format="rgb8").getpixel((0, 0)) == (128, 128, 128)
    hidden_red = tb.Colormap([(255, 0, 0, 0), (0, 0, 255, 255)])
    assert tb.to_image(half, lut=hidden_red).getpixel((0, 0)) == (0, 0, 255, 128)


@pytest.mark.parametrize("colour", ["#336699", (51, 102, 153), (0.2, 0.4, 0.6)])
def test_a_background_shows_through(ctx, colour):
    rgba = noise((6, 7, 4))
    alpha = rgba[..., 3:] / 255
    flat = rgba[..., :3] / 255 * alpha + np.multiply([0.2, 0.4, 0.6], 1 - alpha)
    for source in (rgba, Image.fromarray(rgba)):
        assert_close(tb.to_tensor(source, background=colour).numpy()[0], with_alpha(flat))
        assert_rounded(tb.to_image(source, background=colour), flat)
    texture = texture_of(ctx, rgba)
    small = tb.to_tensor(texture, background=colour, alpha="straight", size=(3, 2), channels=3)
    assert_close(small.numpy()[0], pillow_resize(flat, (3, 2), "bilinear"), 1e-5)


def test_a_render_targets_alpha_is_not_transparency(ctx):
    cleared = ctx.simple_framebuffer((4, 4))
    cleared.clear(1, 0, 0, 0)
    over_white = tb.Transform(channels=3, background=1.0, background_optional=True)
    assert (tb.to_tensor(cleared, over_white).numpy() == [1, 0, 0]).all()
    assert (tb.to_tensor(cleared, over_white, alpha="straight").numpy() == 1).all()
    with pytest.raises(tb.TexbridgeError, match="alpha='straight'"):
        tb.to_tensor(cleared, background=1.0)


def test_bars_take_the_background(ctx):
    image = tb.to_image(
        np.zeros((1, 3)), size=(3, 3), fit="letterbox", filter="nearest", background="red"
    )
    assert np.asarray(image)[:, 0].tolist() == [[255, 0, 0], [0, 0, 0], [255, 0, 0]]


@pytest.mark.parametrize("colour", [(0.5, 0.5), 300, (2.5, 0, 0), "transparent", -1, "nonesuch"])
def test_bad_backgrounds(ctx, colour):
    with pytest.raises(tb.TexbridgeError, match=r"background|colour"):
        tb.to_tensor(CUTOUT, background=colour)


@pytest.mark.parametrize(
    ("values", "lut"),
    [
        (np.uint8([[0, 5]]), tb.Palette(["red"])),
        (np.float32([[1, np.nan]]), tb.Colormap(["blue", "red"])),
    ],
)
def test_nan_and_unknown_labels_let_the_target_through(ctx, tuning, values, lut):
    expected = [[255, 0, 0, 255], [255, 255, 255, 255]]
    for options in ({"opacity": 1}, {"mask": np.ones((1, 1))}, {"background": "white"}):
        target = tb.to_render_texture(values, white(ctx, (2, 1)), lut=lut, **options)
        assert picture_of(target)[0].tolist() == expected


def test_a_background_that_nothing_shows_is_refused(ctx):
    with pytest.raises(tb.TexbridgeError, match="alpha='straight'"):
        tb.to_image(texture_of(ctx, CUTOUT), background="blue")
