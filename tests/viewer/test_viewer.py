"""The viewer, in a real window. What the X server shows is compared with NumPy."""

import cmap
import numpy as np
import pytest
from PIL import Image

import texbridge as tb
from support.pictures import noise
from support.windows import display as display
from support.windows import on_screen, python

SIZE = 880, 560  # 22×14 pixels, 40 times over


def enlarged(picture, times=40):
    return picture.repeat(times, 0).repeat(times, 1)


def test_keys_zoom_resize_and_the_value_under_the_cursor(display, tmp_path):
    batch = noise((2, 3, 14, 22))
    np.save(tmp_path / "batch.npy", batch)
    tb.Lut.from_function(lambda rgb: 1 - rgb, 2).save(tmp_path / "negative.cube")
    first, second = batch.transpose(0, 2, 3, 1)
    command = "-m", "texbridge", "view", "batch.npy", "--lut", "negative.cube"
    with on_screen(display, "batch.npy", *command, cwd=tmp_path) as window:
        window.expect_picture(enlarged(255 - first))
        window.press("l", expect="LUT off")
        window.expect_picture(enlarged(first))
        window.press("Right", expect="item 1")
        window.expect_picture(enlarged(second))
        window.mouse(5 * 40, 3 * 40 + 39)
        window.expect("x 5, y 3: {}, {}, {}".format(*second[3, 5]))

        window.press("Up", "Up", expect="channel 1")
        green = second[..., 1]
        window.expect_picture(enlarged(np.dstack([green] * 3)))
        assert window.title.endswith(f"x 5, y 3: {green[3, 5]}")
        viridis = cmap.Colormap("viridis")
        window.press("c", "r", expect="viridis 0..1")
        window.expect_picture(enlarged(viridis.lut(256)[green, :3] * 255), tolerance=0.51)
        window.press("l", "Down", "Down", expect="channel all    LUT teal-orange")
        window.press("l", "l", "l", "l", "l", expect="LUT off")

        window.press("plus", expect="8000%")
        window.expect_picture(enlarged(second, 80)[280:840, 440:1320])
        window.mouse(400, 200, "mousedown", 1, "mousemove", 480, 240, "mouseup", 1)
        window.expect_picture(enlarged(second, 80)[240:800, 360:1240])
        window.press("0", expect="4000%")
        window.mouse(80, 40, "click", 4, "click", 4)  # the wheel zooms about the cursor
        window.expect_picture(enlarged(second, 80)[40:600, 80:960])

        window.press("0", expect="4000%")
        window.resize(640, 280)
        window.expect_picture(enlarged(second, 20), left=100)


SHOW = """
import sys
import numpy as np
import texbridge as tb

picture = np.load("picture.npy")
on_gpu = tb.to_tensor(picture, layout="NCHW", mean=(0.1, 0.2, 0.3), std=0.5)
if sys.argv[1] == "tensor":
    tb.show(on_gpu, mean=(0.1, 0.2, 0.3), std=0.5, title="shown")
else:
    # Red runs fastest in a 3D texture, so this table swaps red and blue.
    swap = np.indices((2, 2, 2), "f4").transpose(1, 2, 3, 0).copy()
    lut = tb.context().texture3d((2, 2, 2), 3, swap, dtype="f4")
    tb.show(tb.load_texture(picture[..., ::-1]), lut=lut, title="shown")
assert (np.asarray(tb.to_image(on_gpu, mean=(0.1, 0.2, 0.3), std=0.5)) == picture).all()
"""


@pytest.mark.parametrize("source", ["tensor", "texture"])
def test_show_takes_what_is_on_the_gpu_and_leaves_it_usable(display, tmp_path, source):
    picture = noise((14, 22, 3))
    np.save(tmp_path / "picture.npy", picture)
    with on_screen(display, "shown", "-c", SHOW, source, cwd=tmp_path) as window:
        window.expect_picture(enlarged(picture))
        window.press("Down", expect="channel 2")


MAPPED = """
import numpy as np
import texbridge as tb

labels = np.arange(4, dtype="i4").repeat(4).reshape(4, 4)
mapping = tb.Transform(size=(8, 8), fit="letterbox").mapping((44, 22))
tb.show(labels, lut=tb.Palette(["red", "lime", "blue", "white"]), mapping=mapping, title="mapped")
"""


def test_the_cursor_reads_through_a_mapping(display):
    with on_screen(display, "mapped", "-c", MAPPED) as window:
        rows = np.array([[(0, 255, 0)] * 4, [(0, 0, 255)] * 4])  # the rest was padding
        window.expect_picture(enlarged(rows, 220), top=60)
        window.mouse(700, 400)
        window.expect("x 3, y 2: 2")


def test_show_raises_what_the_viewer_refuses(display, monkeypatch):
    monkeypatch.setenv("DISPLAY", display["DISPLAY"])
    picture = noise((4, 4, 3))
    tb.show(picture, frames=2, title="%s $(text) \n")
    with pytest.raises(IndexError, match="show: batch is 3"):
        tb.show(picture, batch=3)
    with pytest.raises(TypeError, match="scael"):
        tb.show(picture, scael=2)
    with pytest.raises(ValueError, match="not a picture"):
        tb.show(np.zeros(5))


def test_show_asks_for_a_doubtful_layout():
    for source in (np.zeros((1, 256, 8, 8)), tb.Tensor(np.zeros((1, 3, 8, 8)))):
        with pytest.raises(ValueError, match=r"layout=.*NCHW"):
            tb.show(source)


def test_show_reads_a_bare_array_as_channel_first(display, tmp_path):
    picture = noise((14, 22, 3))
    np.save(tmp_path / "x.npy", picture.transpose(2, 0, 1)[None])
    script = "import numpy, texbridge; texbridge.show(numpy.load('x.npy'), title='planes')"
    with on_screen(display, "planes", "-c", script, cwd=tmp_path) as window:
        window.expect_picture(enlarged(picture))


def test_no_display_is_one_line_with_a_remedy(tmp_path):
    np.save(tmp_path / "x.npy", np.zeros((4, 4)))
    error = python("-m", "texbridge", "view", tmp_path / "x.npy", status=1).stderr
    assert error.startswith("error: Cannot open a window")
    assert "--headless" in error
    assert error.count("\n") == 1


def test_a_headless_screenshot_shows_transparency_over_the_backdrop(tmp_path):
    picture = noise((14, 22, 4))
    picture[..., 3] = 255 * (np.arange(22) < 11)
    Image.fromarray(picture).save(tmp_path / "in.png")
    python("-m", "texbridge", "view", "in.png", "--headless", "--screenshot", "s.png", cwd=tmp_path)
    shot = np.asarray(Image.open(tmp_path / "s.png"))[: SIZE[1]]
    np.testing.assert_array_equal(shot[:, :440], enlarged(picture[:, :11, :3]))
    assert set(np.unique(shot[:, 440:])) == {32, 38}


CLEARED = """
import numpy as np
import texbridge as tb

picture = np.dstack([np.load("x.npy"), np.zeros((14, 22), np.uint8)])
tb.show(tb.load_texture(picture), flip="horizontal", title="cleared")
"""


def test_a_render_target_shows_whatever_its_alpha_and_the_cursor_follows_a_flip(display, tmp_path):
    picture = noise((14, 22, 3))
    np.save(tmp_path / "x.npy", picture)
    with on_screen(display, "cleared", "-c", CLEARED, cwd=tmp_path) as window:
        window.expect_picture(enlarged(picture[:, ::-1]))
        window.mouse(60, 100)
        window.expect("x 20, y 2: ")


STATED = """
import numpy as np
import texbridge as tb

source = tb.Source(np.load("x.npy"), order="bgra", white=255)
tb.show(source, mask=tb.Source(np.ones((1, 1), np.uint8), white=1), title="stated")
"""


def test_a_source_is_shown_and_a_key_makes_its_fourth_channel_alpha(display, tmp_path):
    picture = noise((14, 22, 4))
    picture[..., 3] = 0
    np.save(tmp_path / "x.npy", picture.astype(np.float32))
    with on_screen(display, "stated", "-c", STATED, cwd=tmp_path) as window:
        window.expect("alpha data")
        window.expect_picture(enlarged(picture[..., 2::-1]))
        window.press("a", expect="alpha straight")
        window.expect_picture(np.full((560, 880, 3), 35), tolerance=3)


def test_a_key_that_is_refused_says_why_and_the_viewer_stays(display, tmp_path):
    np.save(tmp_path / "x.npy", np.full((14, 22), 2))
    command = "-m", "texbridge", "view", "x.npy", "--palette", "tab10"
    with on_screen(display, "x.npy", *command, cwd=tmp_path) as window:
        window.press("l", expect="0..1 is expected")
        window.press("c", expect="viridis auto    4000%")
