"""The command line. OpenCV and Pillow write its inputs and read its outputs."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import cmap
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
from support.windows import PATIENCE, python, without_display
from texbridge.grading.batch import Batch
from texbridge.grading.jobs import Job, JobPlan


def test_info(texbridge, ctx):
    out = texbridge("info").out
    assert ctx.info["GL_RENDERER"] in out
    assert f"{ctx.info['GL_MAX_TEXTURE_SIZE']:,} pixels" in out


def test_info_without_a_driver_says_what_to_install(tmp_path):
    env = without_display() | {"__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "none.json")}
    done = python("-m", "texbridge", "info", env=env, status=1)
    assert "Python" in done.stdout
    assert "apt-get install libegl1" in done.stderr
    assert done.stderr.count("\n") == 1


def test_demo_shows_each_step_of_a_picture(texbridge):
    picture = noise((200, 600, 3))
    save("wide.png", picture)
    out = texbridge("demo wide.png --lut look.cube").out
    assert out.count(" ms") == 8
    sheet = load("texbridge-demo.png")
    source, changed, graded = (sheet[34:234, 8 + 608 * n : 608 * (n + 1)] for n in range(3))
    y, x = np.ogrid[-1:1:200j, -1:1:600j]
    expected = picture / 255 * (1.1 / (1 + (x**2 + y**2) ** 2))[..., None]
    np.testing.assert_array_equal(source, picture)
    assert_rounded(changed, expected)
    assert_rounded(graded, apply_lut(LUT, expected))


def test_demo_credits_its_sample_and_keeps_the_last_result(texbridge):
    from skimage.data import coffee

    texbridge("demo")
    scene = files()["texbridge-demo.png"]
    assert "Rachel Michetti" in texbridge("demo --sample coffee").out
    assert files()["texbridge-demo.png"] == scene
    np.testing.assert_array_equal(load("texbridge-demo-2.png")[34:434, 8:608], coffee())


def test_a_missing_sample_package_is_named(texbridge, monkeypatch):
    monkeypatch.setitem(sys.modules, "skimage", None)
    assert "pip install scikit-image" in texbridge("demo --sample coffee", 1).err


def test_to_tensor_takes_options(texbridge):
    texbridge("to-tensor a.png -o x.npy --layout NCHW --channels bgr --mean 0.1,0.2,0.3 --std 2")
    expected = (PICTURE[..., ::-1] / 255 - (0.1, 0.2, 0.3)) / 2
    assert_close(np.load("x.npy"), expected.transpose(2, 0, 1)[None])
    texbridge("to-tensor a.png -o y.npy --size 26x18 --filter nearest --dtype uint8")
    np.testing.assert_array_equal(np.load("y.npy")[0], PICTURE.repeat(2, 0).repeat(2, 1))


def test_a_preset_goes_there_and_back(texbridge):
    picture = noise((256, 256, 3))
    save("big.png", picture)
    texbridge("to-tensor big.png -o x.npy --preset imagenet")
    assert np.load("x.npy").shape == (1, 3, 224, 224)
    texbridge("to-image x.npy -o back.png --preset imagenet")
    np.testing.assert_array_equal(load("back.png"), picture[16:240, 16:240])


@pytest.mark.ecosystem
def test_a_preset_may_be_a_hub_name_or_a_folder(texbridge, monkeypatch):
    import huggingface_hub

    def download(model, name):
        assert model == "some/model"
        if not Path("stored", name).exists():
            raise huggingface_hub.errors.EntryNotFoundError(name)
        return f"stored/{name}"

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    Path("stored").mkdir()
    Path("stored/preprocessor_config.json").write_text(
        '{"image_processor_type": "ViTImageProcessor", "size": {"height": 9, "width": 13}}'
    )
    for preset in ("some/model", "stored"):
        texbridge(f"to-tensor a.png -o x.npy --overwrite --preset {preset}")
        assert_close(np.load("x.npy")[0].transpose(1, 2, 0), PICTURE / 127.5 - 1)
        texbridge(f"to-image x.npy -o back.png --overwrite --preset {preset}")
        np.testing.assert_array_equal(load("back.png"), PICTURE)
    assert "does not exist" in texbridge("to-tensor a.png -o y.npy --preset stored/no.json", 1).err


def test_to_tensor_takes_the_fits_and_filters_of_models(texbridge):
    common = "to-tensor a.png -o x.npy --overwrite --dtype uint8"
    padded = np.pad(PICTURE, ((2, 2), (1, 1), (0, 0)))
    for options, expected in {
        "--size 15x13 --fit pad": padded,
        "--size 9x13 --fit crop_or_pad": padded[:, 3:12],
        "--size 26x18 --filter nearest_float32": PICTURE.repeat(2, 0).repeat(2, 1),
    }.items():
        texbridge(f"{common} {options}")
        np.testing.assert_array_equal(np.load("x.npy")[0], expected)


def test_to_image_writes_every_item_at_its_depth(texbridge):
    batch, floats = noise((2, 4, 6, 7), np.uint16), noise((6, 7, 3), np.float32) * 9
    np.save("deep.npy", np.asfortranarray(batch.astype(">u2")))
    np.save("hdr.npy", floats)
    texbridge("to-image deep.npy -o out")
    assert set(files("out")) == {"deep-0.png", "deep-1.png"}
    np.testing.assert_array_equal(load("out/deep-1.png"), batch[1].transpose(1, 2, 0))
    texbridge("to-image hdr.npy -o hdr.tif")
    np.testing.assert_array_equal(load("hdr.tif"), floats)
    texbridge("to-image a.npy -o heat.png --from-channel 1 --colormap magma --range 0,1")
    assert_rounded(load("heat.png"), cmap.Colormap("magma").lut(256)[PICTURE[..., 1], :3])


def test_grade_keeps_depth_alpha_and_folders_past_a_bad_file(texbridge):
    pictures = {
        "rgb.png": PICTURE,
        "grey.png": noise((5, 4)),
        "sub/rgba.png": noise((5, 6, 4)),
        "sub/deep.png": noise((7, 3, 4), np.uint16),
        "deep.tif": noise((3, 5, 3), np.uint16),
        "float.tif": noise((4, 5, 3), np.float32),
    }
    for name, picture in pictures.items():
        save(f"in/{name}", picture)
    Path("in/bad.png").write_bytes(files()["a.png"][:80])
    Path("in/notes.txt").write_text("not for us")
    frames = [Image.fromarray(noise((4, 4), seed=seed)) for seed in range(2)]
    frames[0].save("in/moving.gif", save_all=True, append_images=frames[1:])
    printed = texbridge("grade in -o in/out --lut look.cube", 1)
    assert printed.out == "Wrote 6 of 8 files.\n"
    skipped, damaged, moving = printed.err.splitlines()
    assert skipped.startswith("skipped: ") and "notes.txt" in skipped
    assert "in/bad.png" in damaged and "several frames" in moving
    assert set(files("in/out")) == set(pictures)
    for name, picture in pictures.items():
        result, source = load(f"in/out/{name}"), np.atleast_3d(picture)
        assert result.dtype == picture.dtype
        one = 1 if picture.dtype.kind == "f" else np.iinfo(picture.dtype).max
        expected = apply_lut(LUT, np.broadcast_to(source[..., :3] / one, result[..., :3].shape))
        if one == 1:
            assert_close(result, expected)
        else:
            assert_rounded(result[..., :3], expected, one)
        np.testing.assert_array_equal(result[..., 3:], source[..., 3:])

    before = files()
    assert texbridge("grade in -o in/out --lut noir", 1).err.count("never replaced") == 6
    assert files() == before
    texbridge("grade in/rgb.png -o in/out --lut noir --overwrite")
    assert np.ptp(load("in/out/rgb.png"), axis=2).max() == 0


def test_grade_from_python_refuses_to_lose_bits_or_alpha(texbridge):
    save("in/deep.png", noise((4, 4, 3), np.uint16))
    save("in/rgba.png", noise((4, 4, 4)))
    save("in/rgb.png", PICTURE)
    deep, plain, clear = tb.grade("in", "out", LUT, suffix=".jpg", workers=1)
    assert "uint16" in str(deep.error) and "transparency" in str(clear.error)
    assert plain == (Path("in/rgb.png"), Path("out/rgb.jpg"), None)
    assert set(files("out")) == {"rgb.jpg"}


def test_names_that_would_collide_keep_their_suffix(texbridge):
    save("a.bmp", 255 - PICTURE)
    texbridge("to-tensor a.png a.bmp -o out --dtype uint8")
    np.testing.assert_array_equal(np.load("out/a.png.npy")[0], PICTURE)
    np.testing.assert_array_equal(np.load("out/a.bmp.npy")[0], 255 - PICTURE)


class Trap:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("to-image objects.npy -o x.png", 1, "never unpickled"),
        ("view objects.npy", 1, "never unpickled"),
        ("to-image huge.npy -o x.png", 1, "limit"),
        ("to-image short.npy -o x.png", 1, "cut short"),
        ("to-image look.cube -o x.png", 1, "not a .npy file"),
        ("to-image many.npy -o x.png", 1, "--layout NHWC"),
        ("to-image many.npy -o x.png --layout NCHW", 1, "--from-channel"),
        ("to-image a.npy -o a.png", 1, "--overwrite"),
        ("to-image a.npy -o x.png --depth 32", 1, ".tif"),
        ("to-image a.npy -o x.png --format jpg", 1, "not a .jpg"),
        ("to-image a.npy -o x.png --range 0,1", 1, "--colormap"),
        ("to-image a.npy -o x.png --lut noir --colormap magma", 1, "exclude"),
        ("to-tensor new\nline.png -o x.npy", 1, "does not exist"),
        ("to-tensor a.png sub/a.png -o out", 1, "both be written"),
        ("to-tensor a.png sub/a.png -o x.npy", 1, "Name a folder"),
        ("to-tensor a.png -o look.cube/out", 1, "Cannot make the folder"),
        ("to-tensor a.png -o x.npy --size 12", 2, "WIDTHxHEIGHT"),
        ("to-tensor a.png -o x.npy --size 99999x99999", 1, "limit"),
        ("to-tensor a.png -o x.npy --preset vgg", 2, "imagenet"),
        ("grade a.png -o . --lut noir --overwrite", 1, "never replaced"),
        ("grade a.png -o out --lut nior", 1, "noir"),
        ("grade a.png -o out", 2, "--lut"),
        ("grade empty -o out --lut noir", 1, "Found nothing"),
        ("grade a.png -o x.gif --lut noir", 1, "ends in .png"),
        ("grade tagged.png -o x.bmp --lut noir", 1, "--strip-metadata"),
        ("to-tensor a.png -o x.npy --dtype bfloat16", 1, "cannot record"),
        ("demo labels.tif", 1, "integers"),
        ("demo -o a.png", 1, "--overwrite"),
        ("demo a.png --sample coffee", 2, "exclude"),
        pytest.param("grade a.png --lut noir -o " + "x" * 300, 1, "too long", id="long name"),
        ("gade", 2, "No such command"),
    ],
)
def test_a_refusal_is_one_line_and_changes_nothing(texbridge, line, status, words):
    np.save("objects.npy", np.array([[Trap()]]), allow_pickle=True)
    np.save("many.npy", np.zeros((1, 8, 8, 8)))
    for name, side in (("huge.npy", 2**40), ("short.npy", 100)):
        with Path(name).open("wb") as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": (side, side)}
            np.lib.format.write_array_header_1_0(file, header)
    save("sub/a.png", PICTURE)
    save("labels.tif", np.ones((4, 4), np.int32))
    Image.fromarray(PICTURE).save("tagged.png", icc_profile=bytes(16) + b"RGB ")
    Path("empty").mkdir()
    before = files()
    error = texbridge(line, status).err
    assert error.startswith("error: ") and error.count("\n") == 1
    assert words in error
    assert files() == before
    assert not Path("unpickled").exists()


def test_a_terminal_gets_a_progress_bar(texbridge):
    pty = pytest.importorskip("pty", reason="Windows has no pseudo-terminals")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "texbridge", "grade", "a.png", "-o", "out", "--lut", "noir"]
    subprocess.run(command, stderr=theirs, check=True)
    assert b"###]  1/1" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)


def test_the_stages_overlap_in_bounded_memory(tmp_path):
    """Converting job 5 can only finish while job 6 is being read and job 4 is being written."""
    meeting, held, peaks = threading.Barrier(3), set(), []

    def stage(number, meets_at):
        if number == meets_at:
            meeting.wait(PATIENCE)
        return number

    def read(source):
        held.add(int(source.name))
        peaks.append(len(held))
        return stage(int(source.name), 6)

    batch = Batch(
        JobPlan([Job(Path(str(n)), tmp_path / str(n)) for n in range(50)]),
        read,
        lambda number, _: stage(number, 5),
        lambda number, *_: held.remove(stage(number, 4)),
    )
    assert [each.source.name for each in batch.run(workers=2)] == [str(n) for n in range(50)]
    assert max(peaks) <= 6
    assert not held


def test_to_tensor_flips_pads_and_rounds_sizes(texbridge):
    common = "to-tensor a.png --dtype uint8 --overwrite -o x.npy"
    texbridge(f"{common} --flip horizontal")
    np.testing.assert_array_equal(np.load("x.npy")[0], PICTURE[:, ::-1])
    for mode in ("edge", "reflect"):
        texbridge(f"{common} --size 13x13 --fit letterbox --pad {mode}")
        expected = np.pad(PICTURE, ((2, 2), (0, 0), (0, 0)), mode)
        np.testing.assert_array_equal(np.load("x.npy")[0], expected)
    texbridge(f"{common} --size 13x13 --fit letterbox --pad 1,0,0")
    assert np.load("x.npy")[0, 0, 0].tolist() == [255, 0, 0]
    save("wide.png", noise((108, 192, 3)))
    texbridge("to-tensor wide.png -o y.npy --preset yolo --multiple-of 32")
    assert np.load("y.npy").shape == (1, 3, 384, 640)
    assert "--pad 114.0 is meant for" in texbridge(f"{common} --size 9x9 --pad 114", 1).err


def test_to_tensor_knows_what_a_files_fourth_channel_is(texbridge):
    pixels = np.uint8([[[255, 255, 255, 255], [255, 0, 0, 0]]])
    save("cut.png", pixels)
    tifffile.imwrite("bands.tif", pixels, photometric="rgb", extrasamples=["unspecified"])
    for line, expected in {
        "cut.png": [255, 255, 255, 128],
        "cut.png --alpha data": [255, 128, 128, 128],
        "bands.tif": [255, 128, 128, 128],
        "cut.png --background blue --channels 3": [128, 128, 255],
    }.items():
        texbridge(f"to-tensor {line} -o x.npy --size 1x1 --overwrite")
        np.testing.assert_allclose(np.load("x.npy").ravel() * 255, expected, 0, 0.51)


def test_to_tensor_reads_a_small_picture_of_many_bands(texbridge):
    bands = noise((3, 3, 7), np.float32)
    tifffile.imwrite("bands.tif", bands, photometric="minisblack", planarconfig="contig")
    texbridge("to-tensor bands.tif -o x.npy")
    np.testing.assert_array_equal(np.load("x.npy")[0], bands)


def test_to_image_converts_alpha_for_the_format(texbridge):
    np.save("x.npy", np.float32([[[0.2, 0.4, 0.1, 0.5]]]))
    texbridge("to-image x.npy -o straight.png --alpha premultiplied")
    assert load("straight.png").ravel().tolist() == [102, 204, 51, 128]
    texbridge("to-image x.npy -o flat.jpg --alpha straight --background white")
    np.testing.assert_allclose(load("flat.jpg").ravel(), [153, 178.5, 140], 0, 2)
    for alpha, factor in (("straight", 0.5), ("premultiplied", 1)):
        texbridge(f"to-image x.npy -o {alpha}.exr --alpha {alpha}")
        stored = OpenEXR.File(f"{alpha}.exr").channels()["RGBA"].pixels.ravel()
        assert_close(stored, [0.2 * factor, 0.4 * factor, 0.1 * factor, 0.5])


def test_to_image_flips_and_dithers(texbridge):
    texbridge("to-image a.npy -o flipped.png --flip vertical")
    np.testing.assert_array_equal(load("flipped.png"), PICTURE[::-1])
    np.save("flat.npy", np.full((64, 64), 100.25 / 255, np.float32))
    texbridge("to-image flat.npy -o noisy.png --dither")
    assert set(np.unique(load("noisy.png"))) == {100, 101}
    assert abs(load("noisy.png").mean() - 100.25) < 0.02


def test_view_neither_bleeds_hidden_colours_nor_hides_data(texbridge):
    stripes = np.tile(np.uint8([[0, 0, 255, 255], [255, 0, 0, 0]]), (1120, 880, 1))
    save("stripes.png", stripes)
    tifffile.imwrite("bands.tif", stripes[:1, 1:2], photometric="rgb", extrasamples=[0])
    np.save("logits.npy", np.float32([1, 0, 0, 0, 0]) * np.ones((9, 9, 1), np.float32))
    seen = {}
    for name in ("stripes.png", "bands.tif", "logits.npy"):
        texbridge(f"view {name} --layout NHWC --headless --screenshot s.png --overwrite")
        seen[name] = load("s.png")[280, 440].tolist()
    assert seen["stripes.png"][0] <= 19 and seen["stripes.png"][2] >= 143
    assert seen["bands.tif"] == seen["logits.npy"] == [255, 0, 0]
