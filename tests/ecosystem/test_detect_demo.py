"""The live detector, with the real model."""

import re

import av
import numpy as np
import torch
from PIL import Image
from skimage.data import coffee

import texbridge as tb
from support.drawing_oracle import drawn
from support.windows import BAR, ROOT, on_screen, python
from support.windows import display as display

DEMO = ROOT / "demos" / "detect.py"
SPORTS_BALL, CUP = 37, 47


def colour_of(number):
    target = tb.context().texture((1, 1), 3)
    tb.draw_masks(target, [[[True]]], classes=[number], opacity=1)
    return list(target.read())


def test_the_window_runs_on_while_the_model_thinks(display):
    with on_screen(display, "texbridge detect", DEMO) as window:
        window.expect("sports ball")
        window.resize(480, 300)
        seen = set()

        def has_skipped_frames():
            seen.update(map(int, re.findall(r"in frame (\d+)", window.title)))
            return len(seen) > 2 and min(np.diff(sorted(seen))) > 1

        window.until(has_skipped_frames, "frames between two that the model saw")
        plate = colour_of(SPORTS_BALL)
        window.until(lambda: (window.grab()[:-BAR] == plate).all(2).sum() > 800, "a label")


def test_the_cup_in_a_video_gets_its_box(tmp_path):
    with av.open(str(tmp_path / "v.mkv"), "w") as video:
        stream = video.add_stream("ffv1", 30, width=600, height=400, pix_fmt="bgr0")
        for frame in [av.VideoFrame.from_ndarray(coffee(), "rgb24")] * 3 + [None]:
            video.mux(stream.encode(frame))
    options = "--headless", "--frames", 2, "--threshold", 0.9, "--screenshot", tmp_path / "s.png"
    python(DEMO, tmp_path / "v.mkv", *options)
    shot = np.asarray(Image.open(tmp_path / "s.png"))[:-BAR]
    is_cups = (shot == colour_of(CUP)).all(2)
    left, *_, right = np.nonzero(is_cups.sum(0) > 200)[0]
    # In the photograph the cup reaches from 172 to 410. It is shown 1.35 times as large, from 75.
    np.testing.assert_allclose([left, right], 75 + 1.35 * np.array([172, 410]), atol=10)


def test_a_device_of_ffmpegs_and_a_bad_file(tmp_path):
    options = "--headless", "--side", 64, "--screenshot", tmp_path / "s.png"
    python(DEMO, "color=red:size=96x54", "--format", "lavfi", *options)
    assert np.allclose(np.median(Image.open(tmp_path / "s.png"), (0, 1)), (255, 0, 0), atol=3)
    assert "FFmpeg cannot read" in python(DEMO, tmp_path / "no.mp4", "--headless", status=1).stderr


def test_pytorchs_results_are_drawn_as_arrays_are(ctx, rng):
    for draw, values in [
        (tb.draw_boxes, np.sort(rng.uniform(0, 30, (2, 4)))),
        (tb.draw_keypoints, rng.uniform(0, 30, (2, 5, 2))),
        (tb.draw_masks, rng.random((2, 30, 40))),
        (tb.draw_masks, rng.random((2, 1, 30, 40))),
    ]:
        for dtype in (torch.float32, torch.bfloat16):
            tensor = torch.tensor(values, dtype=dtype, requires_grad=True)
            style = {"colours": None, "classes": torch.tensor([3.0, 5.0])}
            expected = drawn(ctx, draw, (40, 30), tensor.detach().float().numpy(), **style)
            np.testing.assert_array_equal(drawn(ctx, draw, (40, 30), tensor, **style), expected)
            assert expected.any()
