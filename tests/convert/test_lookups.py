"""LUTs, colormaps and palettes in the shader, against NumPy and OpenColorIO."""

import cmap
import numpy as np
import pytest

import texbridge as tb
from support.lut_oracle import apply_lut, ocio_reference, text_luts
from support.pictures import (
    assert_close,
    assert_rounded,
    noise,
    picture_of,
    pillow_resize,
    texture_of,
    with_alpha,
)
from support.tensor_tools import recorded


def shown(values, lut, **options):
    return picture_of(tb.to_render_texture(values, format="rgba32f", lut=lut, **options))


@pytest.mark.parametrize("interpolation", ["tetrahedral", "trilinear"])
def test_luts_equal_the_oracle(tuning, interpolation):
    table, colours = (
        noise((3, 4, 2, 3), np.float32),
        noise((20, 23, 4), np.float32, seed=1) * 1.4 - 0.2,
    )
    colours[0, :, :3] = colours[0, :, :1]  # ties between the axes
    colours[1, :, 1] = colours[1, :, 2]
    lut = tb.Lut(table, interpolation=interpolation)
    expected = np.dstack([apply_lut(lut, colours[..., :3]), colours[..., 3:]])
    assert_close(shown(colours, lut), expected)
    assert_rounded(picture_of(tb.to_render_texture(colours, lut=lut)), expected)


@pytest.mark.parametrize("table", [None, noise((3, 3, 3, 3), np.float32)])
def test_shapers_and_domains(ctx, table):
    shaper = np.sort(noise((5, 3), np.float32, seed=2), axis=0)
    domain = {} if table is None else {"domain": ((0, 0.1, -0.2), (1, 0.9, 1.5))}
    lut = tb.Lut(table, shaper=shaper, shaper_domain=(-1, 3), **domain)
    colours = noise((9, 8, 3), np.float32) * 5 - 1.5
    assert_close(shown(colours, lut)[..., :3], apply_lut(lut, colours))


def test_the_largest_shaper(ctx):
    lut = tb.Lut(shaper=np.linspace(0, 1, 65536)[:, None].repeat(3, 1) ** 2)
    colours = noise((8, 8, 3), np.float32)
    assert_close(shown(colours, lut)[..., :3], colours.astype(float) ** 2)


def test_identities_sample_their_texel_centres(ctx):
    colours = np.float32([[[0.25, 0.25, 0.25], [1, 0, 0], [np.nan, 1, 0]]])
    assert_close(shown(colours, tb.Lut.identity(2))[..., :3], np.nan_to_num(colours))


def test_the_lut_comes_after_scale_and_fill(ctx):
    lut = tb.Lut(noise((3, 3, 3, 3), np.float32))
    grey = noise((4, 4, 1), np.float32)
    assert_close(
        shown(grey, lut, scale=0.5, bias=0.25)[..., :3],
        apply_lut(lut, grey.repeat(3, 2) * 0.5 + 0.25),
    )


def test_texture3d_is_trilinear_whatever_its_parameters(ctx):
    table, colours = noise((3, 4, 5, 3), np.float32), noise((9, 9, 3), np.float32, seed=1)
    colours[0, :2] = [[0, 0, 0], [1, 1, 1]]
    texture = ctx.texture3d((3, 4, 5), 3, table.transpose(2, 1, 0, 3).tobytes(), dtype="f4")
    texture.filter = ctx.NEAREST_MIPMAP_LINEAR, ctx.NEAREST
    assert_close(
        shown(colours, texture)[..., :3],
        apply_lut(tb.Lut(table, interpolation="trilinear"), colours),
    )
    assert texture.repeat_x


@pytest.mark.parametrize("interpolation", ["tetrahedral", "trilinear"])
def test_real_files_give_opencolorios_colours(ctx, data, interpolation):
    paths = text_luts(data)
    assert len(paths) > 30
    for path in paths:
        colours, expected, tolerance = ocio_reference(path, interpolation)
        result = shown(colours.reshape(64, 64, 3), tb.Lut.load(path, interpolation=interpolation))
        np.testing.assert_allclose(
            result[..., :3].reshape(-1, 3), expected, rtol=0, atol=tolerance, err_msg=path.name
        )


def test_a_table_is_uploaded_once(ctx):
    tensor, lut = tb.to_tensor(noise((4, 4, 3))), tb.Lut.identity(5)
    colours = np.random.default_rng().random((2, 3))  # new to the cache
    with recorded("BufferSubData") as uploads:
        for top in (1, 2, 3):
            shown(tensor, lut)
            shown(tensor, tb.Colormap(colours, range=(0, top)))
    assert len(uploads) == 2


def gradient(colours, shares):
    stops = np.linspace(0, 1, len(colours))
    return np.dstack([np.interp(shares, stops, channel) for channel in np.transpose(colours)])


@pytest.mark.parametrize("name", ["viridis", "turbo", "gray_r"])
def test_named_colormaps(ctx, name):
    values = noise((9, 11), np.float32) * 8 - 3
    expected = gradient(cmap.Colormap(name).lut(256), (values.astype(float) + 2) / 6)
    assert_close(shown(values, tb.Colormap(name, range=(-2, 4))), expected)
    assert_rounded(
        picture_of(tb.to_render_texture(values, lut=tb.Colormap(name, range=(-2, 4)))), expected
    )


def test_given_colours_sigmoid_and_from_channel(ctx):
    logits = noise((5, 6, 3), np.float32) * 12 - 6
    colormap = tb.Colormap([None, "#ff0000", (0, 51, 255)], sigmoid=True)
    expected = gradient(
        [(0, 0, 0, 0), (1, 0, 0, 1), (0, 0.2, 1, 1)],
        1 / (1 + np.exp(-logits[..., 1].astype(float))),
    )
    expected[..., :3] /= expected[..., 3:]  # None fades the alpha, and leaves the colour
    assert_close(shown(logits, colormap, from_channel=1), expected)


@pytest.mark.parametrize("shape", [(1, 5), (301, 403), (70000, 1)])
def test_auto_range_ignores_nan_and_other_items(ctx, shape):
    batch = noise((2, *shape, 1), np.float32) * 10 - 7
    batch[0] *= 50
    values = batch[1, ..., 0]
    values.flat[[0, 2]] = np.nan, np.inf
    low, high = values[np.isfinite(values)].min(), values[np.isfinite(values)].max()
    expected = gradient([(0, 0, 0), (1, 1, 1)], (values - low) / (high - low))
    image = tb.to_image(
        tb.Tensor(batch), batch=1, lut=tb.Colormap(["black", "white"], range="auto")
    )
    assert_rounded(image, np.nan_to_num(expected))


def test_auto_range_ignores_letterbox_padding(ctx):
    values = np.full((4, 4), -50, np.float32)
    values[:, 1:3] = 2, 3
    mapping = tb.Transform(size=(4, 4), fit="letterbox").mapping((2, 4))
    image = tb.to_image(values, lut=tb.Colormap(["red", "blue"], "auto"), mapping=mapping)
    assert np.asarray(image).tolist() == [[[255, 0, 0], [0, 0, 255]]] * 4


@pytest.mark.parametrize("dtype", ["float64", "int32"])
@pytest.mark.parametrize("range", ["auto", (1_700_000_001, 1_700_000_051)])
def test_colormaps_tell_close_wide_values_apart(ctx, dtype, range):
    values = np.array([[1, 11, 51]], dtype) + 1_700_000_000
    image = tb.to_image(values, lut=tb.Colormap(["black", "white"], range))
    assert np.asarray(image)[0, :, 0].tolist() == [0, 51, 255]


def test_auto_range_of_a_flat_or_empty_picture(ctx):
    colormap = tb.Colormap(["red", "blue"], range="auto")
    assert shown(np.float32([[3, 3]]), colormap).tolist() == [[[1, 0, 0, 1]] * 2]
    assert not shown(np.float32([[np.nan]]), colormap).any()


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int32", "int64", "float32"])
def test_labels_are_never_blended(ctx, dtype):
    palette = tb.Palette(["red", None, (0, 0, 255, 51)])
    result = shown(np.array([[0, 1, 2, 255]], dtype), palette, size=(8, 1), filter="bicubic")
    assert_close(
        result[0], np.repeat([(1, 0, 0, 1), (0, 0, 0, 0), (0, 0, 1, 0.2), (0, 0, 0, 0)], 2, 0)
    )


@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
@pytest.mark.parametrize("classes", [2, 3, 4, 21, 1001])
def test_argmax_of_any_number_of_channels(ctx, classes, layout):
    logits, colours = noise((5, 8, classes), np.float32) - 2, noise((classes, 4), np.float32)
    logits[0, 0] = -np.inf
    tensor = tb.Tensor(logits if layout == "NHWC" else logits.transpose(2, 0, 1), layout=layout)
    assert_close(shown(tensor, tb.Palette(colours)), colours[logits.argmax(2)])


def assert_winners(result, colours, logits):
    """The colours are the argmax's, wherever float32 can tell the best two apart."""
    second, best = np.moveaxis(np.sort(logits)[..., -2:], 2, 0)
    clear = best - second > 1e-5
    assert clear.mean() > 0.9
    assert_close(result[clear], colours(logits.argmax(2))[clear], 0.5 / 255 + 1e-6)


@pytest.mark.parametrize(
    ("shape", "size"), [((6, 7, 21), (30, 17)), ((200, 300, 9), (5, 4)), ((3, 3, 5000), (9, 8))]
)
def test_logits_are_resized_before_the_argmax(tuning, shape, size):
    logits, colours = noise(shape, np.float32), noise((shape[2], 4), np.float32)
    result = shown(logits, tb.Palette(colours), size=size, filter="bilinear", layout="NHWC")
    assert_winners(result, colours.__getitem__, pillow_resize(logits, size, "bilinear"))


def test_letterboxed_logits_land_on_their_source_pixels(ctx, tuning):
    frame, colours = noise((45, 80, 4)), with_alpha(noise((21, 3), np.float32))
    colours[0, 3] = 0
    mapping = tb.Transform(size=(64, 64), fit="letterbox").mapping((80, 45))
    logits = noise((1, 21, 32, 32), np.float32)  # half the input's size; rows 7 to 25 are picture
    target = tb.to_render_texture(
        logits,
        texture_of(ctx, frame),
        layout="NCHW",
        lut=tb.Palette(colours),
        mapping=mapping,
        opacity=0.5,
    )

    def blended(labels):
        alpha = colours[labels][..., 3:] * 0.5
        return frame / 255 * (1 - alpha) + with_alpha(colours[labels][..., :3]) * alpha

    full = pillow_resize(logits[0, :, 7:25].transpose(1, 2, 0), (80, 45), "bilinear")
    assert_winners(picture_of(target) / 255, blended, full)


def test_named_palettes_and_image_modes(ctx):
    image = tb.to_image(np.uint8([[0, 1]]), lut=tb.Palette("tab10"))
    assert np.asarray(image).tolist() == [[[31, 119, 180], [255, 127, 14]]]
    assert tb.to_image(np.uint8([[0]]), lut=tb.Palette([None])).mode == "RGBA"
