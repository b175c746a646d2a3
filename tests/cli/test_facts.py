"""What flags state of a file: the right numbers, the library's verdicts, and flags as remedies."""

import re
from pathlib import Path

import cmap
import cv2
import numpy as np
import OpenEXR
import pytest
import tifffile
from PIL import Image

import texbridge as tb
from support.command_line import LUT, PICTURE, files, load, save
from support.command_line import texbridge as texbridge
from support.lut_oracle import apply_lut
from support.pictures import assert_close, assert_rounded, noise
from texbridge.cli.main import cli

TWELVE_BITS = noise((9, 13, 3), np.uint16) >> 4
LABELS = noise((9, 13)) % 5
BANDS = noise((9, 13, 7), np.float32)
RGBA = noise((9, 13, 4))


@pytest.fixture
def inputs(texbridge):
    save("deep.png", TWELVE_BITS)
    save("labels.png", LABELS)
    save("rgba.png", RGBA)
    indexed = Image.fromarray(LABELS)
    indexed.putpalette(noise((15,)).tolist())
    indexed.save("indexed.png")
    tifffile.imwrite("stack.tif", BANDS, photometric="minisblack")
    channels = {name: BANDS[..., n].copy() for n, name in enumerate("RGBZ")}
    OpenEXR.File({}, channels).write("render.exr")
    arrays = {"deep": TWELVE_BITS, "labels": LABELS, "bands": BANDS, "rgba": RGBA}
    arrays |= {"logit": BANDS[..., 0] - 0.5, "wide": PICTURE.astype(np.int32)}
    for name, array in arrays.items():
        np.save(f"{name}.npy", array)
    save("levels.tif", PICTURE.astype(np.int32))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a.png --order bgr", PICTURE[..., ::-1] / 255),
        ("a.png --origin bottom", PICTURE[::-1] / 255),
        ("a.png --bands 2,0", PICTURE[..., [2, 0]] / 255),
        ("a.png --lut look.cube --mean 0.5", apply_lut(LUT, PICTURE / 255) - 0.5),
        ("a.png --preset imagenet --resize none --size 13x9 --fit stretch --mean none --std none "
         "--dtype uint8 --layout NHWC", PICTURE),
        ("deep.png --white 4095", TWELVE_BITS / 4095),
        ("indexed.png --dtype int64", LABELS[..., None]),
        ("indexed.png --kind labels --size 26x18", LABELS.repeat(2, 0).repeat(2, 1)[..., None]),
        ("stack.tif --source-layout NHWC --bands 1:6:2", BANDS[..., 1:6:2]),
        ("stack.tif --source-layout NCHW --layout NCHW", BANDS),
        ("render.exr --bands Z,R", BANDS[..., [3, 0]]),
    ],
)  # fmt: skip
def test_to_tensor(texbridge, inputs, line, expected):
    texbridge(f"to-tensor {line} -o x.npy")
    assert_close(np.load("x.npy"), expected[None])


def tab10(labels):
    return cmap.Colormap("tab10").color_stops.color_array[labels, :3]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a.npy --order bgr --origin bottom", PICTURE[::-1, :, ::-1] / 255),
        ("rgba.npy --order xbgr", RGBA[..., :0:-1] / 255),
        ("deep.npy --white 4095", TWELVE_BITS / 4095),
        ("wide.npy --white 255", PICTURE / 255),
        ("bands.npy --layout NHWC --bands 6,0,3", BANDS[..., [6, 0, 3]]),
        ("logit.npy --kind logits --palette tab10", tab10((BANDS[..., 0] > 0.5).astype(int))),
        ("labels.npy --white 1 --colormap gray --range 0,4", np.dstack([LABELS / 4] * 3)),
    ],
)
def test_to_image_and_view(texbridge, inputs, line, expected):
    texbridge(f"to-image {line} -o x.png --depth 8")
    assert_rounded(load("x.png"), expected)
    texbridge(f"view {line} --headless --screenshot s.png")
    y, x = (np.mgrid[:9, :13] + 0.5) * 560 / 9
    shown = load("s.png")[y.astype(int), (x + 440 - 6.5 * 560 / 9).astype(int)]
    np.testing.assert_array_equal(shown, load("x.png"))


def test_blur_in_both_directions(texbridge):
    picture = noise((40, 40, 3))
    save("b.png", picture)
    np.save("b.npy", picture)
    texbridge("to-tensor b.png -o x.npy --blur 1.5")
    texbridge("to-image b.npy -o x.png --blur 1.5")
    expected = cv2.GaussianBlur(picture.astype(float), (0, 0), 1.5)[8:-8, 8:-8]
    np.testing.assert_allclose(np.load("x.npy")[0, 8:-8, 8:-8] * 255, expected, 0, 0.1)
    np.testing.assert_allclose(load("x.png")[8:-8, 8:-8], expected, 0, 0.6)


@pytest.mark.parametrize(
    ("colour", "expected"),
    [("255,255,255", 1), ("0.5,0.5,0.5", 0.5), ("51", 0.2), ("1.0", 1), ("1,0.2,0", (1, 0.2, 0))],
)
def test_whole_numbers_count_to_255_and_floats_to_1(texbridge, colour, expected):
    save("clear.png", np.zeros((1, 1, 4), np.uint8))
    np.save("clear.npy", np.zeros((1, 1, 4), np.uint8))
    texbridge(f"to-tensor clear.png -o x.npy --channels 3 --background {colour}")
    texbridge(f"to-image clear.npy -o x.png --background {colour}")
    assert_close(np.load("x.npy").ravel(), np.broadcast_to(expected, 3))
    assert_rounded(load("x.png").ravel(), np.broadcast_to(expected, 3))


def test_light_without_alpha_reaches_an_exr_through_a_lut(texbridge):
    np.save("glow.npy", np.float32([[[0.5, 0.25, 0.125, 0], [0.1, 0.2, 0.3, 0.5]]]))
    tb.Lut.from_function(lambda rgb: rgb[:, ::-1], 2).save("swap.cube")
    texbridge("to-image glow.npy -o x.exr --alpha premultiplied --lut swap.cube")
    stored = OpenEXR.File("x.exr").channels()["RGBA"].pixels
    assert_close(stored, [[[0.125, 0.25, 0.5, 0], [0.3, 0.2, 0.1, 0.5]]])


def test_grade_keeps_a_stated_white(texbridge, inputs):
    texbridge("grade deep.png -o x.png --lut look.cube --white 4095")
    assert_rounded(load("x.png"), apply_lut(LUT, TWELVE_BITS / 4095), 4095)
    tb.grade(tb.Source(["deep.png"], white=4095), "y.png", LUT)
    assert files()["y.png"] == files()["x.png"]
    with pytest.raises(ValueError, match="only white= and alpha="):
        tb.grade(tb.Source("deep.png", bands=0), "z.png", LUT)


def test_grade_takes_a_stated_alpha_and_adds_no_light(texbridge):
    pixels = np.uint8([[[20, 40, 100, 102], [0, 0, 0, 0]]])
    tifffile.imwrite("p.tif", pixels, photometric="rgb", extrasamples=["unspecified"])
    tb.Lut.from_function(lambda rgb: rgb + 0.5, 2).save("lift.cube")
    texbridge("grade p.tif -o x.tif --lut lift.cube --alpha premultiplied")
    assert tifffile.imread("x.tif").tolist() == [[[71, 91, 102, 102], [0, 0, 0, 0]]]


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("to-tensor stack.tif", "--source-layout NHWC"),
        ("to-tensor levels.tif --preset vit", "--white 255"),
        ("to-tensor deep.png --scale 0.001", "--white 1"),
        ("to-tensor a.png --preset imagenet --dtype uint8", "--mean none, --std none"),
        ("to-tensor a.png --preset imagenet --fit letterbox", "--resize none"),
        ("to-tensor a.png --dtype int8", "--scale 255, --bias -128"),
        ("to-tensor a.png --fit crop", "--size"),
        ("to-tensor a.png --bands 5", "--bands"),
        ("to-tensor a.png --order bgra", "--order"),
        ("to-tensor a.png --mean 1,2", "--channels"),
        ("to-tensor a.png --background 1,1,1", "1.0 or 255"),
        ("to-tensor a.png --blur -1", "--blur"),
        ("to-tensor a.png --kind labels --white 9", "--white"),
        ("to-tensor labels.png --dtype int32 --blur 2", "--white 1"),
        ("to-tensor stack.tif --source-layout NHWC --preset vit", "--bands"),
        ("to-tensor stack.tif --source-layout NHWC --lut noir", "--lut"),
        ("to-tensor a.png --lut look.cube --lut-layout hald", "--lut-layout"),
        ("to-tensor a.png --lut strip.png", "--lut-layout unreal"),
        ("to-image bands.npy", "--layout NHWC"),
        ("to-image bands.npy --layout NHWC", "--bands"),
        ("to-image wide.npy", "--white 255; for labels, pass --palette"),
        ("to-image logit.npy --palette tab10", "--kind logits"),
        ("to-image labels.npy --colormap gray --range 0,4", "--white 1"),
        ("to-image a.npy --from-channel 3", "--from-channel"),
        ("to-image a.npy --bands R", "--bands"),
        ("view stack.tif", "--layout NHWC"),
        ("view a.png --layout NCHW", "Leave --layout out"),
        ("view deep.png --colormap gray --range 0,4095", "--white 1"),
        ("view rgba.npy --alpha data --background red", "--alpha straight"),
        ("grade rgba.png --lut noir --white 200 --format jpg", "With --white"),
    ],
)
def test_a_refusal_names_a_flag_of_its_command(texbridge, inputs, line, remedy):
    save("strip.png", np.zeros((4, 16, 3), np.uint8))
    name = line.split()[0]
    error = texbridge(f"{line} {'--headless' if name == 'view' else '-o out'}", 1).err
    assert remedy in error
    assert not re.search(r"\w=|tb\.|\bto_", error)
    flags = {flag for each in cli.commands[name].params for flag in each.opts}
    assert set(re.findall(r"--[\w-]+", error)) <= flags
    assert not Path("out").exists()


def test_a_files_name_is_not_taken_for_a_keyword(texbridge):
    assert "size=3.png" in texbridge("to-tensor size=3.png -o x.npy", 1).err
