"""tb.Source, and what tensors and textures carry."""

import pickle

import numpy as np
import OpenEXR
import pytest
import tifffile
from PIL import Image

import texbridge as tb
from support.pictures import assert_close, noise, picture_of, pillow_resize, texture_of

RGB = noise((150, 131, 3))
FRAME = np.zeros((360, 640, 3), np.uint8)


def values(*arguments, **options):
    return tb.to_tensor(*arguments, **options).numpy()


def exr(path, *pixel):
    OpenEXR.File({}, {"RGBA": np.full((2, 2, 4), pixel, np.float32)}).write(str(path))
    return path


@pytest.mark.parametrize("order", ["bgr", "bgra", "argb", "bgrx"])
def test_any_order_gives_what_rgb_gives(ctx, tuning, order):
    rgba = noise((150, 144, 4))
    plain = rgba[..., : 3 + ("a" in order)]
    stored = np.ascontiguousarray(rgba[..., ["rgba".find(letter) for letter in order]])
    planar = tb.Tensor(stored.transpose(2, 0, 1), layout="NCHW")
    for data in (stored, texture_of(ctx, stored), planar):
        source = tb.Source(data, order=order)
        np.testing.assert_array_equal(values(source, dtype="uint8")[0], plain)
        np.testing.assert_array_equal(tb.to_image(source), plain)
        assert_close(values(source, tb.presets.IMAGENET), values(plain, tb.presets.IMAGENET), 0.02)
    assert_close(values(tb.Source([stored] * 2, order=order)), [plain / 255] * 2)


@pytest.mark.parametrize(
    ("dtype", "white"), [("f4", 255), ("u2", 4095), ("u1", 1), ("i4", 255), ("f8", 3)]
)
def test_white_is_the_value_that_reads_as_one(ctx, dtype, white):
    stored = (noise((9, 12, 3), "u2") % (white + 1)).astype(dtype)
    for data in [stored] if dtype == "f8" else [stored, texture_of(ctx, stored)]:
        source = tb.Source(data, white=white)
        assert_close(values(source)[0], stored / white)
        assert_close(
            values(source, size=(5, 4))[0], pillow_resize(stored / white, (5, 4), "bilinear")
        )
        assert_close(picture_of(tb.to_render_texture(source, format="rgb32f")), stored / white)
    assert_close(values(tb.load_texture(tb.Source(stored, white=white)))[0], stored / white)


@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
@pytest.mark.parametrize(
    "bands", [2, -1, (3, 2, 1), (12, 0), slice(2, 11), slice(None, None, -2), slice(1, 9, 3)]
)
def test_bands_pick_channels(tuning, layout, bands):
    cube = noise((2, 9, 8, 13), "f4")
    source = tb.Source(
        cube if layout == "NHWC" else cube.transpose(0, 3, 1, 2).copy(), layout=layout, bands=bands
    )
    expected = cube[..., bands if isinstance(bands, slice) else np.atleast_1d(bands)]
    np.testing.assert_array_equal(values(source), expected)
    assert_close(values(source, size=(4, 5))[1], pillow_resize(expected[1], (4, 5), "bilinear"))


@pytest.mark.parametrize("kind", ["texture", "renderbuffer"])
@pytest.mark.parametrize("box", [(0, 0, 130, 140), (7, 3, 120, 140)])
def test_a_viewport_is_the_part_that_was_drawn(ctx, tuning, kind, box):
    framebuffer = tb.to_render_texture(RGB, ctx.framebuffer(getattr(ctx, kind)((131, 150), 4)))
    x, y, width, height = box
    source, expected = (
        tb.Source(framebuffer, viewport=box),
        RGB[150 - y - height : 150 - y, x : x + width],
    )
    np.testing.assert_array_equal(values(source, channels=3, dtype="uint8")[0], expected)
    assert_close(
        values(source, channels=3, size=(9, 9))[0],
        pillow_resize(expected / 255, (9, 9), "bilinear"),
        1e-5,
    )
    assert tb.Transform().mapping(source).source_size == (width, height)


def test_origin_and_alpha_are_for_one_source_alone(ctx):
    unflipped = ctx.texture((131, 150), 3, RGB.tobytes())
    sources = [
        tb.Source(unflipped, origin="top"),
        texture_of(ctx, RGB),
        tb.Source(RGB[::-1], origin="bottom"),
    ]
    assert_close(values(sources), [RGB / 255] * 3)
    pixel = np.float32([[[0.25, 0.25, 0.25, 0.5]]])
    both = [tb.Source(pixel, alpha="premultiplied"), pixel]
    assert_close(values(both, background=0.0, channels=1).ravel(), [0.25, 0.125])


def test_a_frames_tags_can_be_overruled(ctx):
    frame = tb.to_yuv(np.full((4, 4, 3), (20, 200, 40), np.uint8), matrix="bt709", range="full")
    mislabelled = tb.Yuv(frame.tobytes(), (4, 4))
    image = tb.to_image(tb.Source(mislabelled, matrix="bt709", range="full"))
    assert np.abs(np.subtract(image.getpixel((0, 0)), (20, 200, 40))).max() <= 1


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        ({"order": "bgra"}, "3 channels"),
        ({"order": "bg"}, "order is"),
        ({"bands": 3}, "3 channels"),
        ({"bands": slice(5, 9)}, "3 channels"),
        ({"bands": "Z"}, "OpenEXR"),
        ({"white": 0}, "white is 0"),
        ({"white": 1, "kind": "labels"}, "stored numbers"),
        ({"viewport": (0, 0, 1, 1)}, "framebuffer"),
        ({"matrix": "bt709"}, "video frame"),
        ({"orders": "bgr"}, "Did you mean order="),
    ],
)
def test_a_fact_that_cannot_apply_is_refused(ctx, facts, cause):
    with pytest.raises(tb.TexbridgeError, match=cause):
        tb.to_tensor(tb.Source(RGB, **facts))


def test_a_tensor_carries_its_calls_mapping(ctx):
    x = tb.to_tensor(FRAME, tb.presets.YOLO, multiple_of=32)
    assert x.mapping.to_source([320, 192]).tolist() == [320, 180]
    with pytest.raises(tb.TexbridgeError, match="another shape than its mapping"):
        tb.to_image(x, mapping=tb.presets.YOLO.mapping(FRAME))
    out = tb.to_tensor(FRAME, out=tb.Tensor.empty((1, 90, 160, 3)))
    assert out.mapping.to_source([160, 90]).tolist() == [640, 360]
    for same in (out.astype("f2"), out.to_layout("NCHW"), pickle.loads(pickle.dumps(out))):
        assert same.mapping == out.mapping
    batch = tb.to_tensor([FRAME, RGB], tb.presets.VIT).mapping
    assert_close(batch.to_source([[224, 224, 0.5]] * 2), [[640, 360, 0.5], [131, 150, 0.5]])
    assert batch.boxes_to_source([[0, 0, 999, 999]] * 2, clip=True)[:, 2:].tolist() == [
        [640, 360],
        [131, 150],
    ]
    assert len(tb.to_tensor(np.stack([RGB] * 3), roi=tb.Roi(1, 1, 9, 9)).mapping) == 3
    assert len(tb.to_tensor(RGB, size=(4, 4), roi=[]).mapping) == 0
    with pytest.raises(tb.TexbridgeError, match="no mapping"):
        tb.Tensor(RGB).mapping  # noqa: B018


def test_a_shape_never_decides_the_layout(ctx):
    logits, colours = noise((1, 150, 160, 120), "f2"), noise((256, 3))
    with pytest.raises(tb.TexbridgeError, match="layout="):
        tb.to_tensor(logits, argmax=True)
    image = tb.to_image(logits, lut=tb.Palette(colours), mapping=tb.Transform().mapping((120, 160)))
    np.testing.assert_array_equal(image, colours[logits[0].argmax(0)])
    assert tb.to_image(logits[:, :21], lut=tb.Palette(colours[:21])).size == (120, 160)


def test_a_size_never_decides_where_a_mask_lies(ctx):
    mask = np.zeros((64, 64), "f4")
    mask[:30, :30] = 1

    def lit(side, **options):
        mapping = tb.Transform(size=(side, side)).mapping((64, 64), tb.Roi(8, 8, 30, 30))
        image = tb.to_image(
            np.ones((side, side)), mapping=mapping, mask=mask, background=0, **options
        )
        return np.asarray(image)[..., 0] > 127

    for side in (63, 64):
        with pytest.raises(tb.TexbridgeError, match="mask_mapping='frame'"):
            lit(side)
        assert lit(side, mask_mapping="frame").sum() == 22 * 22
        own = tb.Transform(size=(side, side)).mapping((64, 64), tb.Roi(8, 8, 30, 30))
        assert lit(side, mask_mapping=own).sum() == 14 * 14


def test_the_float_check_has_one_verdict(ctx):
    floats, yolo = RGB.astype("f4"), tb.presets.YOLO.replace(size=(32, 32))
    expected = values(tb.Source(floats, white=255), yolo, pad=0.0)
    assert_close(values(floats, yolo.replace(scale=1 / 255, pad=0.0)), expected)
    assert_close(values(floats, yolo, scale=1 / 255, pad=0.0), expected)
    for data, options in ((floats, {}), (floats, {"pad": 0.0}), (floats * 0.99, {})):
        with pytest.raises(tb.TexbridgeError, match="white=255"):
            tb.to_tensor(data, yolo, **options)
    tensor = tb.to_tensor(floats)
    before = values(tensor, yolo)
    tensor.numpy()
    np.testing.assert_array_equal(values(tensor, yolo), before)


def test_units_are_right_or_refused(ctx):
    ones, depth = np.zeros((150, 131), np.uint8), np.uint16([[1000]])
    ones[70, 3] = 1
    whole = tb.Transform().mapping(RGB)
    for call in (
        lambda: tb.to_image(RGB, mask=ones, background=0),
        lambda: tb.to_image(RGB, mask=ones[None], mapping=[whole], background=0),
        lambda: tb.to_tensor(depth, scale=0.001),
        lambda: tb.to_tensor(RGB, scale=1 / 128, bias=-1),
        lambda: tb.to_image(RGB, scale=1 / 255),
    ):
        with pytest.raises(tb.TexbridgeError, match="white=1"):
            call()
    for placed in ({}, {"mapping": [whole]}):
        image = tb.to_image(RGB, mask=tb.Source(ones, white=1), background=0, **placed)
        np.testing.assert_array_equal(image, RGB * ones[..., None])
    assert_close(values(tb.Source(depth, white=1), scale=0.001).item(), 1)
    assert_close(
        values(tb.Source(np.uint8([[255]]), white=1), scale=1 / 128, bias=-1).item(), 127 / 128
    )
    clear = np.zeros((1, 1, 4), np.uint8)
    assert tb.to_image(clear, background=np.uint8([1, 1, 1])).getpixel((0, 0)) == (1, 1, 1)
    with pytest.raises(tb.TexbridgeError, match="nearly black"):
        tb.to_image(clear, background=(1, 1, 1))
    for dtype in ("uint8", "int8", "int32"):
        with pytest.raises(tb.TexbridgeError, match="cannot hold"):
            tb.to_tensor(RGB, tb.presets.IMAGENET, dtype=dtype)
    for fade in np.linspace(0, 1, 200):  # A fade passes through small scales.
        tb.to_tensor(clear, scale=fade)


def test_labels_are_never_blended_or_recoloured(ctx):
    labels = np.uint8([[0, 10], [10, 0]])
    for resized in (
        values(labels, size=(5, 5), dtype="int64"),
        values(labels, out=tb.Tensor.empty((1, 5, 5, 1), "int64")),
        values(tb.Source(texture_of(ctx, labels), kind="labels"), size=(5, 5)),
        picture_of(
            tb.to_render_texture(labels.astype("i4"), format="r32f", size=(4, 4), filter="bilinear")
        ),
        picture_of(tb.load_texture(tb.Source(labels, kind="labels"))),
    ):
        assert set(resized.ravel().tolist()) == {0, 10}
    image = Image.fromarray(np.uint8([[0, 1, 2]]), "P")
    image.putpalette([9, 200, 9, 200, 9, 9, 9, 9, 200])
    assert values(image, dtype="int64").ravel().tolist() == [0, 1, 2]
    assert values(image, out=tb.Tensor.empty((1, 1, 3, 1), "int64")).ravel().tolist() == [0, 1, 2]
    assert values(tb.Source(image, kind="labels")).ravel().tolist() == [0, 1, 2]
    shown = tb.to_image(image, lut=tb.Palette(["red", "lime", "blue"]))
    np.testing.assert_array_equal(shown, [np.eye(3) * 255])
    assert values(image, dtype="int32", channels=3)[0, 0, 0].tolist() == [9, 200, 9]


def test_one_logit_is_no_label(ctx):
    logits, red = np.float32([[-5, -0.2, 0.2, 1, 5]]), tb.Palette([None, "red"])
    for data in (logits, tb.Tensor(logits), texture_of(ctx, logits)):
        with pytest.raises(tb.TexbridgeError, match="kind='logits'"):
            tb.to_image(data, lut=red)
        image = tb.to_image(tb.Source(data, kind="logits"), lut=red)
        assert np.asarray(image)[0, :, 3].tolist() == [0, 0, 255, 255, 255]
    expected = 1 / (1 + np.exp(-pillow_resize(logits, (10, 2), "bilinear")))
    mask, whole = tb.Source(logits, kind="logits"), tb.Transform(size=(5, 1)).mapping((10, 2))
    for placed in ({}, {"mapping": whole}, {"mask_mapping": whole}, {"mask_mapping": [whole]}):
        white = np.ones((1, 1) if "mapping" in placed else (2, 10), "f4")
        result = tb.to_render_texture(white, format="r32f", mask=mask, background=0, **placed)
        assert_close(picture_of(result), expected, 1e-5)


def test_premultiplied_alpha_is_carried(ctx, tmp_path):
    path = exr(tmp_path / "half.exr", 0.25, 0.25, 0.25, 0.5)

    def over_black(source):
        return picture_of(
            tb.to_render_texture(source, ctx.texture((2, 2), 3, bytes(12)), opacity=1)
        )[0, 0, 0]

    tensor, texture = tb.to_tensor(path), tb.load_texture(path)
    for source in (
        path,
        texture,
        tensor,
        tensor.astype("f2"),
        tb.to_tensor(texture),
        pickle.loads(pickle.dumps(tensor)),
    ):
        assert over_black(source) == 64
    straight = np.full((2, 2, 4), (0.25, 0.25, 0.25, 0.5), "f4")
    assert over_black(tb.to_render_texture(straight, texture)) == 32
    assert over_black(tb.to_tensor(straight, out=tensor)) == 32
    with pytest.raises(tb.TexbridgeError, match="straight and with premultiplied"):
        over_black(tb.to_tensor([path, Image.new("RGBA", (2, 2))]))


def test_light_without_alpha_stays(ctx, tmp_path):
    glow = exr(tmp_path / "glow.exr", 0.5, 0.25, 0.125, 0)
    for options, expected in (
        ({"lut": tb.Lut.identity()}, (128, 64, 32)),
        ({"transfer": "linear_to_srgb"}, (188, 137, 99)),
    ):
        shown = tb.to_image(glow, background=0, **options).getpixel((0, 0))
        assert np.abs(np.subtract(shown, expected)).max() <= ("lut" in options)  # 127.5 is a tie.
    assert values(glow, transfer="srgb_to_linear")[0, 0, 0, 0] == pytest.approx(0.21404, 1e-4)


def test_a_mask_with_no_target_cuts_out(tuning):
    colour, mask = np.full((1, 3, 3), (250, 200, 150), np.uint8), np.float32([[0.5, 1, 0]])
    expected = [[[250, 200, 150, 128], [250, 200, 150, 255], [0, 0, 0, 0]]]
    np.testing.assert_array_equal(tb.to_image(colour, mask=mask), expected)
    np.testing.assert_array_equal(picture_of(tb.to_render_texture(colour, mask=mask)), expected)
    with pytest.raises(tb.TexbridgeError, match="no alpha"):
        tb.to_image(colour, mask=mask, format="rgb8")


def test_a_cache_never_decides(ctx):
    for _ in range(2):
        for convert in (tb.to_tensor, lambda x, **size: tb.to_image(x, filter="nearest", **size)):
            with pytest.raises(tb.TexbridgeError, match="width, height"):
                convert(RGB, size=(8.0, 8.0))
            convert(RGB, size=(8, 8))
        tb.to_tensor(RGB, background=(1.0, 1.0, 1.0))
        with pytest.raises(tb.TexbridgeError, match="nearly black"):
            tb.to_tensor(RGB, background=(1, 1, 1))


def test_pickles_name_public_paths():
    things = (
        tb.Roi(1, 2, 3, 4),
        tb.presets.CLIP,
        tb.presets.VIT.mapping((9, 9), tb.Roi.grid((9, 9), 5)),
    )
    for thing in (*things, tb.Source(RGB, bands=slice(2)), tb.Roi.grid((9, 9), 5), tb.Tensor(RGB)):
        assert b"texbridge." not in pickle.dumps(thing)


@pytest.mark.one_tuning  # The one that the values were recorded with.
def test_what_347f814_stored_opens(ctx, data):
    def stored(name):
        return pickle.loads((data / "stored-347f814" / f"{name}.pickle").read_bytes())

    recorded = np.load(data / "stored-347f814/transforms.npz")
    for name, transform in stored("transforms").items():
        output = values(data / "photos/coffee.png", transform)
        assert output.shape == tuple(recorded[f"{name}_shape"])
        assert_close(output[0, :, ::61, ::61], recorded[name], 1e-5)
    whole, part = stored("mappings"), stored("mappings_slice")
    assert whole == tb.Transform().mapping((100, 60), tb.Roi.grid((100, 60), 40, 10))
    assert part == whole[2:4]
    assert part.part_of == (whole, 2)


def test_a_lut_that_lifts_black_leaves_clear_premultiplied_pixels_clear():
    pixels = np.float32([[[0, 0, 0, 0], [0.1, 0.1, 0.1, 0.5]]])
    source, negative = (
        tb.Source(pixels, alpha="premultiplied"),
        tb.Lut.from_function(lambda c: 1 - c),
    )
    expected = [[[0, 0, 0, 0], [0.4, 0.4, 0.4, 0.5]]]
    assert_close(values(source, lut=negative)[0], expected, 1e-5)
    assert_close(
        picture_of(tb.to_render_texture(source, format="rgba32f", lut=negative)), expected, 1e-5
    )


def test_a_texture_of_positions_follows_the_calls_origin(ctx):
    picture = noise((5, 4, 3), np.float32)
    centres = np.dstack(np.meshgrid(np.arange(4), np.arange(5))).astype(np.float32) + 0.5
    options = {"remap": ctx.texture((4, 5), 2, centres, dtype="f4"), "origin": "top"}
    assert_close(values(picture, **options)[0], picture, 1e-6)
    assert_close(np.asarray(tb.to_image(picture, **options)), picture * 255, 0.51)


@pytest.mark.parametrize(("extra", "shown"), [("unspecified", 200), ("unassalpha", 0)])
def test_a_wide_tiffs_fourth_band_is_alpha_only_if_the_file_says_so(ctx, tmp_path, extra, shown):
    bands = np.full((2, 3, 8), (200, 200, 200, 0, 90, 90, 90, 0), np.uint8)
    extras = [extra, *["unspecified"] * 4]
    tifffile.imwrite(
        path := tmp_path / "a.tif",
        bands,
        photometric="rgb",
        planarconfig="contig",
        extrasamples=extras,
    )
    for first, level in ((0, shown), (4, 90)):
        target = texture_of(ctx, np.zeros((2, 3, 4), np.uint8))
        tb.to_render_texture(path, target, opacity=1.0, from_channel=first)
        assert (picture_of(target)[..., :3] == level).all()


def test_alpha_on_integers_is_refused_as_a_keyword_and_as_a_fact():
    ids = np.zeros((2, 2, 4), np.int32)
    for source, options in ((ids, {"alpha": "straight"}), (tb.Source(ids, alpha="straight"), {})):
        with pytest.raises(ValueError, match="not to integers"):
            tb.to_tensor(source, **options)
