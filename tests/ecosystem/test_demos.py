"""The demos, in real windows and headless."""

import re

import numpy as np
import pytest
from PIL import Image

import texbridge as tb
from support.pictures import assert_close, noise
from support.windows import BAR, ROOT, on_screen, python
from support.windows import display as display

DEMOS = ROOT / "demos"


def test_demos_use_public_names_only():
    for path in DEMOS.rglob("*.py"):
        source = path.read_text("utf-8")
        assert not re.search(r"^\s*(from texbridge|import texbridge\.)", source, re.MULTILINE), path
        assert set(re.findall(r"\btb\.(\w+)", source)) <= set(tb.__all__), path


def test_live_obeys_its_keys_and_its_window(display):
    with on_screen(display, "texbridge live", DEMOS / "live.py") as window:
        window.resize(640, 240)
        window.press("space", "s", "l", "l", "l", "l", expect="(1, 240, 640, 3)")
        window.expect("LUT off    paused")
        plain = window.grab()[:-BAR]
        assert len(np.unique(plain)) > 200

        window.press(*["Down"] * 4, "Right", "Right", expect="scale 0.5    bias 0.125")
        changed = window.grab()[:-BAR]
        unclamped = plain < 255
        assert_close(changed[unclamped] / 255, plain[unclamped] / 510 + 0.125, 0.76 / 255)

        window.press("l", "l", "l", "l", expect="LUT swapped")
        graded = window.grab()[:-BAR]
        assert_close(graded / 255, changed[..., ::-1] / 255, 1.2 / 255)

        window.press("s", expect="split")
        split = window.grab()[:-BAR]
        np.testing.assert_array_equal(split[40:, 320:], graded[40:, 320:])
        # The left half is the scene without ink, so its darkest pixel is lighter than the comic's.
        assert split[40:, :320].max(2).min() > plain[40:, :320].max(2).min() + 20


def test_live_draws_the_same_with_and_without_a_window(display, tmp_path):
    command = DEMOS / "live.py", "--frames", 2, "--screenshot"
    python(*command, tmp_path / "window.png", env=display)
    python(*command, tmp_path / "headless.png", "--headless")
    window, headless = (np.asarray(Image.open(path)) for path in tmp_path.iterdir())
    assert window.shape == (540 + BAR, 960, 3)
    np.testing.assert_array_equal(window[:-BAR], headless[:-BAR])
    assert window[-BAR // 2 :, -90:].max() > 200  # the frame time
    assert "--overwrite" in python(*command, tmp_path / "window.png", status=1).stderr


@pytest.mark.parametrize(("dtype", "one"), [("uint8", 255), ("float32", 1)])
def test_observations_match_the_geometry(tmp_path, dtype, one):
    options = "--headless", "--cameras", 4, "--dtype", dtype, "--save", tmp_path / "batch.npy"
    python(DEMOS / "observations.py", *options)
    batch = np.load(tmp_path / "batch.npy")
    assert (batch.shape, batch.dtype) == ((4, 5, 120, 160), dtype)
    depth, ids = batch[:, 3] / one * 20, batch[:, 4]
    assert set(np.unique(ids)) == set(range(9))
    assert (ids[:, 0] == 0).all() and (ids[:, -1] == 1).all()
    np.testing.assert_allclose(depth[ids == 0], 20, atol=1e-3)
    # The camera stands 2.7 above the floor and looks down at a point 7.2 away and 0.85 high.
    pitch = np.arctan2(2.7 - 0.85, 7.2)
    floor = 2.7 / (np.sin(pitch) + np.cos(pitch) * (119 / 120) / 2.7)
    np.testing.assert_allclose(depth[:, -1], floor, atol=10 / 255 if one == 255 else 1e-3)
    red, green, blue = np.moveaxis(batch[:, :3], 1, 3)[ids == 3].mean(0)  # the red ball
    assert red > 1.5 * max(green, blue)
    assert not np.array_equal(ids[0], ids[1])


def test_observations_in_a_window(display):
    with on_screen(display, "texbridge observations", DEMOS / "observations.py") as window:
        window.press("n", expect="from camera 6")
        for height in (368, 245):
            window.resize(980 * height // 368, height)
            floor_id = np.full((2, 40, 3), (0x46, 0x50, 0x6B))
            window.expect_picture(floor_id, left=20, top=height - 5)


def test_the_cluster_converts_a_folder_past_a_bad_file(tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    pictures = {name: noise((256, 256, 3), seed=len(name)) for name in ("a", "deep/b")}
    for name, picture in pictures.items():
        Image.fromarray(picture).save(tmp_path / f"in/{name}.png")
    (tmp_path / "in/bad.png").write_text("not a picture")
    arguments = DEMOS / "cluster.py", "in", "out", "--screenshot", "s.png"
    done = python(*arguments, cwd=tmp_path, status=1)
    assert "Wrote 2 of 3" in done.stdout
    assert "bad.png: this is not a picture" in done.stderr
    crops = [picture[16:240, 16:240] for picture in pictures.values()]
    for name, crop in zip(pictures, crops, strict=True):
        expected = (crop / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
        assert_close(np.load(tmp_path / f"out/{name}.npy")[0].transpose(1, 2, 0), expected)
    np.testing.assert_array_equal(Image.open(tmp_path / "s.png"), np.hstack(crops))
