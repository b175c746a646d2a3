"""Data and options that mean something else than one might assume: layouts and units."""

import pickle

import numpy as np
import pytest
from PIL import Image

import texbridge as tb
from support.pictures import assert_close, assert_rounded, noise, picture_in, picture_of, texture_of

CHW = noise((1, 3, 20, 24))
HWC = CHW[0].transpose(1, 2, 0)


def test_a_channel_first_output_is_shown_as_one(ctx, foreign):
    screen = ctx.simple_framebuffer((24, 20))
    screen.use()
    mapping = tb.Transform().mapping((24, 20))
    for output in (CHW, CHW[0], foreign(CHW), HWC.copy().transpose(2, 0, 1)):
        np.testing.assert_array_equal(tb.to_image(output), HWC)
        np.testing.assert_array_equal(tb.to_image(output, mapping=mapping), HWC)
        np.testing.assert_array_equal(tb.to_tensor(output, dtype="uint8").numpy()[0], HWC)
        assert tb.Transform().mapping(output).source_size == (24, 20)
        screen.clear()
        tb.to_screen(output)
        np.testing.assert_array_equal(picture_in(screen)[..., :3], HWC)
    np.testing.assert_array_equal(picture_of(tb.load_texture(CHW[0])), HWC)
    assert tb.to_image(np.zeros((1, 64, 80), "f4"), lut=tb.Colormap()).size == (80, 64)


@pytest.mark.parametrize("doubtful", [tb.Tensor(CHW), np.zeros((1, 256, 20, 24), "f4")])
def test_a_doubtful_layout_is_refused_unless_something_settles_it(ctx, doubtful):
    for convert in (tb.to_image, tb.to_render_texture, tb.to_tensor, tb.Transform().mapping):
        with pytest.raises(tb.TexbridgeError, match="layout='NCHW'"):
            convert(doubtful)
    assert tb.to_image(doubtful, layout="NCHW").size == (24, 20)
    assert tb.to_image(doubtful, mapping=tb.Transform(size=(24, 20)).mapping((9, 7))).size == (9, 7)
    target = tb.to_render_texture(doubtful, ctx.texture((24, 20), 3))
    np.testing.assert_array_equal(picture_of(target), HWC * isinstance(doubtful, tb.Tensor))


def test_a_stated_layout_is_believed(ctx):
    assert tb.to_image(tb.Tensor(CHW, layout="NHWC")).size == (20, 3)
    assert tb.to_image(CHW, layout="NHWC").size == (20, 3)
    assert tb.to_image(tb.Source(np.zeros((30, 40, 21), "f4"), layout="NHWC")).size == (40, 30)
    assert tb.to_tensor(Image.new("RGB", (9, 2))).shape == (1, 2, 9, 3)


def test_views_are_read_as_they_lie_in_memory(tuning):
    rgba = noise((150, 131, 4))
    for view in (
        rgba[..., :3],
        rgba[..., 1:],
        rgba[::-1],
        rgba.transpose(1, 0, 2),
        rgba[..., 2::-1],
    ):
        assert_close(tb.to_tensor(view).numpy()[0], view / 255)
        assert_close(tb.to_tensor(view, size=(9, 7)), tb.to_tensor(view.copy(), size=(9, 7)), 1e-5)


@pytest.mark.parametrize(("dtype", "top"), [("uint16", 5000), ("uint8", 200), ("float32", 5000)])
def test_a_colormaps_range_may_count_levels(ctx, dtype, top):
    values = np.array([[0, top // 4, top]], dtype)
    for source in (values, texture_of(ctx, values)):
        image = tb.to_image(tb.Source(source, white=1), lut=tb.Colormap("gray", (0, top)))
        assert np.asarray(image)[0, :, 0].tolist() == [0, 64, 255]
        if dtype != "float32":
            with pytest.raises(tb.TexbridgeError, match="white=1"):
                tb.to_image(source, lut=tb.Colormap("gray", (0, top)))


def test_a_range_within_one_still_counts_fractions(ctx):
    image = tb.to_image(np.uint8([[0, 51, 102]]), lut=tb.Colormap("gray", (0, 0.4)))
    assert_rounded(np.asarray(image)[0, :, 0], [0, 0.5, 1])


@pytest.mark.parametrize(
    "options",
    [
        {"pad": 114},
        {"pad": (0, 0, 255)},
        {"mean": (123.675, 116.28, 103.53), "std": (58.4, 57.1, 57.4)},
        {"std": 255},
        {"scale": 1 / 255},
        {"scale": 1 / 127.5, "bias": -1},
    ],
)
def test_numbers_for_0_to_255_are_refused_on_a_picture(ctx, options):
    for source in (HWC, texture_of(ctx, HWC)):
        with pytest.raises(tb.TexbridgeError, match=r"reads as 0\.\.1.*255"):
            tb.to_tensor(source, size=(9, 9), fit="letterbox", **options)
    tb.to_tensor(HWC.astype("f4"), size=(9, 9), fit="letterbox", **options)


def test_a_mean_for_0_to_255_is_refused_on_the_way_back(ctx):
    with pytest.raises(tb.TexbridgeError, match="Divide mean and std"):
        tb.to_image(np.zeros((2, 2, 3), "f4"), mean=120, std=60)


@pytest.mark.parametrize("dtype", ["int64", "int32", "int16", "uint32"])
def test_a_picture_of_wide_integers_is_refused(ctx, dtype):
    picture = np.full((8, 8, 3), 200, dtype)
    for transform in (tb.presets.VIT, tb.presets.YOLO, tb.Transform(mean=0.45, std=0.22)):
        with pytest.raises(tb.TexbridgeError, match="uint8 first"):
            tb.to_tensor(picture, transform)
    with pytest.raises(tb.TexbridgeError, match="up to 200"):
        tb.to_image(picture)
    assert tb.to_image(picture, scale=1 / 255).getpixel((0, 0)) == (200,) * 3
    assert tb.to_image(picture // 200).getpixel((0, 0)) == (255,) * 3


@pytest.mark.parametrize("dtype", ["int16", "int32", "uint32", "int64"])
def test_integer_types_get_a_pictures_own_numbers(ctx, dtype):
    values = np.arange(256, dtype=np.uint8)[None]
    for source in (values, texture_of(ctx, values)):
        assert tb.to_tensor(source, dtype=dtype).numpy().ravel().tolist() == list(range(256))
    deep = np.uint16([[0, 40000, 65535]])
    assert tb.to_tensor(deep, dtype="int32").numpy().ravel().tolist() == [0, 40000, 65535]
    for source, narrow in ((values, "int8"), (deep, "int16")):
        with pytest.raises(tb.TexbridgeError, match="cannot hold"):
            tb.to_tensor(source, dtype=narrow)
    quantised = tb.to_tensor(values, dtype="int8", scale=255, bias=-128)
    assert quantised.numpy().ravel().tolist() == list(range(-128, 128))


def test_large_whole_numbers_are_not_rounded(ctx):
    values = np.int64([[2**52 + 1, 2**53 - 1, -(2**52) - 1, 2**51 + 1]])
    assert tb.to_tensor(values).numpy().ravel().tolist() == values[0].tolist()
    halves = np.array([[0.5, 1.5, -2.5, 0.49999999999999994, 2**40 + 0.5]])
    assert (
        tb.to_tensor(halves, dtype="int64").numpy().ravel().tolist() == halves.round()[0].tolist()
    )


def test_means_follow_their_colours(ctx):
    picture = noise((300, 300, 3))
    rgb = tb.to_tensor(picture, tb.presets.IMAGENET).numpy()
    assert_close(tb.to_tensor(picture, tb.presets.IMAGENET, channels="bgr").numpy(), rgb[:, ::-1])
    assert_close(tb.to_tensor(picture, tb.presets.IMAGENET, channels="g").numpy(), rgb[:, 1:2])
    bgr = tb.presets.IMAGENET.replace(channels="bgr")
    assert bgr.replace(channels=3) == tb.presets.IMAGENET
    given = tb.to_tensor(picture, tb.presets.IMAGENET, channels="bgr", mean=(0.406, 0.456, 0.485))
    assert_close(given.numpy(), rgb[:, ::-1])
    assert tb.to_tensor(picture, tb.presets.IMAGENET, channels=1, mean=0.5, std=0.5).shape[1] == 1
    for channels in (1, "rga"):
        with pytest.raises(tb.TexbridgeError, match=r"mean|std"):
            tb.to_tensor(picture, tb.presets.IMAGENET, channels=channels)


def test_errors_that_name_the_real_cause(ctx):
    with pytest.raises(tb.TexbridgeError, match="Did you mean size="):
        tb.Transform(sizes=(1, 1))
    with pytest.raises(tb.TexbridgeError, match="by name"):
        tb.Transform((1, 1))
    with pytest.raises(tb.TexbridgeError, match="7 channels") as caught:
        tb.to_tensor(tb.Tensor(np.zeros((7, 9, 9), "f4"), layout="NCHW"), tb.presets.VIT)
    assert "layout=" not in str(caught.value)
    for thing, remedy in [
        (ctx.texture_cube((2, 2), 3), "cube map"),
        (ctx.renderbuffer((2, 2)), "ctx.framebuffer"),
        (ctx.texture3d((2, 2, 2), 3), "lut="),
    ]:
        for call in (tb.to_tensor, tb.to_image, lambda x: tb.to_render_texture(HWC, x)):
            with pytest.raises(tb.TexbridgeError, match=remedy) as caught:
                call(thing)
            assert "wrap_texture" not in str(caught.value)
    many = [tb.Roi(0, 0, 1, 1)] * 100 + [None]
    for call in (
        lambda: tb.to_tensor(HWC, roi=many),
        lambda: tb.Transform().mapping(HWC, many),
        lambda: tb.to_tensor(HWC, many),
        lambda: tb.to_image(HWC, mapping=many),
    ):
        with pytest.raises(tb.TexbridgeError) as caught:
            call()
        assert len(str(caught.value)) < 450


def test_stored_geometry_and_transforms_open(ctx, data):
    def stored(name):
        return pickle.loads((data / "stored-dc973c4" / f"{name}.pickle").read_bytes())

    assert stored("roi") == tb.Roi(1.5, 2, 30, 20, 12)
    assert stored("mapping") == tb.presets.YOLO.mapping((1920, 1080))
    assert stored("transform_yolo") == tb.presets.YOLO.replace(origin="top", dtype="float16")
    assert stored("transform_depth") == tb.Transform(depth=tb.Depth(1, 9), filter="nearest")
    assert_close(tb.to_tensor(HWC, stored("transform_clip")), tb.to_tensor(HWC, tb.presets.CLIP))


@pytest.mark.parametrize(
    "value",
    [
        tb.Roi(1, 2, 3, 4),
        tb.Depth(1, 2),
        tb.presets.CLIP,
        tb.presets.VIT.mapping((9, 9)),
        tb.presets.VIT.mapping((9, 9), tb.Roi.grid((9, 9), 5)),
    ],
    ids=type,
)
def test_pickles_carry_a_version(value):
    assert pickle.loads(pickle.dumps(value)) == value
    state = value.__getstate__()
    with pytest.raises(tb.TexbridgeError, match="Upgrade"):
        object.__new__(type(value)).__setstate__(state | {"version": state["version"] + 1})


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize("pad", [-100, 255, 2**31 - 1])
@pytest.mark.parametrize("values", [np.int16([[-5, -300]]), np.uint8([[3, 200]])])
def test_whole_numbers_and_their_pad_survive_widening(ctx, dtype, pad, values):
    options = {"size": (2, 2), "fit": "letterbox", "filter": "nearest", "pad": pad, "dtype": dtype}
    assert tb.to_tensor(values, **options).numpy().ravel().tolist() == [
        *values[0].tolist(),
        pad,
        pad,
    ]
    logits = np.float32([[[0, 1], [1, 0]]])
    assert tb.to_tensor(logits, argmax=True, **options).numpy().ravel().tolist() == [1, 0, pad, pad]


def test_a_colormap_may_span_all_floats(ctx):
    image = tb.to_image(np.float32([[-1.5e38]]), lut=tb.Colormap("gray", (-3e38, 3e38)))
    assert image.getpixel((0, 0)) == (64, 64, 64)


def test_more_numbers_that_count_to_255(ctx):
    for call, cause in [
        (lambda: tb.to_tensor(HWC, bias=-128, dtype="int8"), "bias=-128"),
        (lambda: tb.to_image(HWC / 255, scale=127.5, bias=127.5), "Divide scale and bias"),
        (lambda: tb.to_tensor(HWC.astype("f4"), tb.presets.VIT), "divide it by 255"),
        (lambda: tb.to_image(HWC.astype("i8")), "convert it to uint8"),
        (lambda: tb.to_image(HWC, mask=np.int64([[0, 255]]), background=0), "a mask"),
    ]:
        with pytest.raises(tb.TexbridgeError, match=cause):
            call()
    bright = tb.Source(noise((9, 9, 3), "f4") * 200, white=1)
    assert tb.to_tensor(bright, tb.presets.VIT).numpy().max() > 100


def test_tall_logits_are_not_taken_for_channels_last(ctx):
    logits, classes = noise((1, 30, 16, 12), "f4"), tb.Palette(noise((30, 3), "f4"))
    with pytest.raises(tb.TexbridgeError, match="layout='NCHW'"):
        tb.to_image(logits, lut=classes)
    assert tb.to_image(logits, lut=classes, layout="NCHW").size == (12, 16)
