"""Bad calls raise a TexbridgeError that names the cause, and change nothing."""

import re
import subprocess
import sys
from types import SimpleNamespace

import moderngl
import numpy as np
import pytest
from PIL import Image

import texbridge as tb
from support.host_state import TEXTURE_2D, gl, snapshot
from support.pictures import noise, picture_of, texture_of
from support.tensor_tools import on_another_thread
from texbridge.gl import native

PICTURE = noise((4, 6, 3))
MAPPING = tb.Transform(size=(6, 4)).mapping((9, 9))


@pytest.fixture
def it(ctx):
    """A texture and a tensor that must come through unchanged, like the GL state."""
    made = SimpleNamespace(
        texture=texture_of(ctx, PICTURE), tensor=tb.Tensor(np.full((2, 4, 6, 3), 7, "f4"))
    )
    state = snapshot()
    yield made
    assert snapshot() == state
    assert (made.tensor.numpy() == 7).all()
    np.testing.assert_array_equal(picture_of(made.texture), PICTURE)


@pytest.mark.parametrize(
    ("options", "kind", "cause"),
    [
        ({"size": (5, 5)}, ValueError, "options give 5×5.*out is 6×4"),
        ({"channels": 4}, ValueError, "4 channels.*3 channels"),
        ({"dtype": "float16"}, ValueError, "float16.*float32"),
        ({"layout": "NCHW"}, ValueError, "NCHW.*NHWC"),
        ({"batch": 2}, IndexError, "slot 2.*batch of 2"),
        ({"batch": -1}, IndexError, "slot -1"),
        ({"batch": 0.5}, TypeError, "batch is 0.5"),
        ({"roi": [tb.Roi(0, 0, 1, 1)] * 3}, IndexError, "3 pictures"),
        ({"roi": (0, 0, 1, 1)}, TypeError, "tb.Roi"),
        ({"channels": "rgx"}, ValueError, "'rgx'"),
        ({"channels": 5}, ValueError, "1 to 4"),
        ({"size": 224}, TypeError, r"\(width, height\)"),
        ({"size": (0, 3)}, ValueError, "at least 1"),
        ({"scale": (1, 2)}, ValueError, "2 values but there are 3 channels"),
        ({"scale": "2"}, TypeError, "a number"),
        ({"bias": np.nan}, ValueError, "finite"),
        ({"scale": 2, "mean": 1}, ValueError, "not both"),
        ({"std": 0}, ValueError, "other than 0"),
        ({"filter": "cubic"}, ValueError, "'bicubic'"),
        ({"antialias": "no"}, TypeError, "True or False"),
        ({"dtype": "complex64"}, TypeError, "real numbers"),
        ({"depth": tb.Depth(1, 2)}, ValueError, "depth texture"),
        ({"scale": 10**400}, ValueError, "too large"),
        ({"resize": 10**400}, ValueError, "below"),
        ({"resize": 6, "fit": "letterbox"}, ValueError, "needs a size"),
        ({"grey_weights": (1, 0, 0)}, ValueError, "channels=1"),
        ({"function": 1, "self": 1}, TypeError, "no option"),
        ({"sise": (1, 1)}, TypeError, "Did you mean size="),
        ({"transform": "YOLO"}, TypeError, "tb.Transform"),
        ({"transform": tb.presets.IMAGENET, "resize": 9, "out": None}, ValueError, "leaves only"),
        ({"out": np.zeros(3)}, TypeError, "tb.Tensor"),
        ({"out": tb.Tensor.empty((1, 3, 8, 8))}, ValueError, "8 channels.*layout"),
        ({"out": tb.Tensor.empty(5)}, ValueError, "not a picture"),
        ({"out": None, "batch": 1}, ValueError, "out=, which was not given"),
        ({"out": None, "fit": "crop"}, ValueError, "needs a size"),
        ({"out": None, "roi": []}, ValueError, "pass size="),
        ({"out": None, "size": (30000, 30000)}, MemoryError, "2 GiB"),
        ({"out": None, "size": (2**21, 1)}, MemoryError, "pixels a side"),
    ],
)
def test_to_tensor_options(it, options, kind, cause):
    with pytest.raises(kind, match=f"to_tensor: .*{cause}") as caught:
        tb.to_tensor(it.texture, **{"out": it.tensor} | options)
    assert isinstance(caught.value, tb.TexbridgeError)


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (7, "wrap_texture"),
        (None, "Got NoneType"),
        ("missing.png", "does not exist"),
        (np.zeros((7, 8, 8)), "8 channels.*NCHW"),
        (np.zeros((0, 4)), "no pixels"),
        (np.zeros(4), "not a picture"),
        (np.broadcast_to(np.float32(0), (40000, 40000)), "2 GiB"),
    ],
)
def test_one_bad_source_spoils_no_slot(it, second, cause):
    with pytest.raises(tb.TexbridgeError, match=cause):
        tb.to_tensor([it.texture, second], out=it.tensor)


@pytest.mark.parametrize(
    ("options", "kind", "cause"),
    [
        (
            {"tensor": np.zeros((1, 3, 4, 6)), "layout": "NHWC"},
            ValueError,
            r"is 4×3 \(.*NHWC\) but the target is 6×4.*NCHW",
        ),
        ({"batch": 2}, IndexError, "2 pictures"),
        ({"from_channel": 3}, IndexError, "3 channels"),
        ({"channels": "bgra"}, IndexError, "reads 4 channels"),
        (
            {"tensor": tb.Tensor(PICTURE, layout="NHWC"), "layout": "NCHW"},
            ValueError,
            "Tensor's own",
        ),
        ({"scale": (1, 2, 3, 4)}, ValueError, "4 values"),
        ({"opacity": 2}, ValueError, "0 to 1"),
        ({"target": None, "opacity": 0.5}, ValueError, "no target"),
        ({"target": 3}, TypeError, "wrap_texture"),
        ({"format": "rgba32f"}, ValueError, "new texture"),
        ({"target": None, "format": "rgba9"}, ValueError, "rgba16f"),
        ({"target": None, "format": "r8ui", "lut": tb.Colormap()}, ValueError, "integers"),
        ({"target": None, "size": (70000, 1), "filter": "nearest"}, MemoryError, "pixels a side"),
        ({"size": (2, 2), "filter": "nearest"}, ValueError, "size is"),
        ({"fit": "crop"}, ValueError, "filter="),
        ({"lut": "look.cube"}, TypeError, "Lut.load"),
        ({"lut": tb.Palette(["red"])}, ValueError, "only 1 colours"),
        ({"lut": tb.Palette("tab10"), "scale": 2}, ValueError, "argmax"),
        ({"lut": tb.Colormap(), "channels": 3}, ValueError, "from_channel"),
        ({"mapping": MAPPING}, ValueError, "source is 9×9"),
        ({"mapping": tb.presets.YOLO}, TypeError, r"x\.mapping"),
        ({"tensor": np.zeros((4, 6), complex)}, TypeError, "real numbers"),
        ({"device": 1}, TypeError, "no option device="),
        ({"tensor": Image.new("RGB", (6, 4)), "layout": "NCHW"}, ValueError, "its own is NHWC"),
        ({"luts": None}, TypeError, "Did you mean lut="),
    ],
)
def test_to_render_texture_options(it, options, kind, cause):
    with pytest.raises(kind, match=f"to_render_texture: .*{cause}") as caught:
        tb.to_render_texture(**{"tensor": it.tensor, "target": it.texture} | options)
    assert isinstance(caught.value, tb.TexbridgeError)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda it: tb.to_tensor([]), "empty"),
        (lambda it: tb.to_tensor([it.texture, noise((2, 2, 3))]), "source 1 gives 2×2"),
        (lambda it: tb.to_tensor(it.tensor, out=it.tensor), "shares its memory"),
        (lambda it: tb.to_tensor(it.tensor, roi=[tb.Roi(0, 0, 1, 1)] * 3), "3 regions for 2"),
        (lambda it: tb.to_tensor(np.zeros((1, 200000)), size=(1, 1)), "two steps"),
        (lambda it: tb.to_image(it.tensor, format="rgba32f"), "'r32f'"),
        (lambda it: tb.wrap_texture(999999), "no GL texture"),
        (lambda it: tb.load_texture(np.int64([[2**40]])), "64 bits"),
        (lambda it: tb.Roi(0, 0, 0, 1), "empty"),
        (lambda it: tb.Depth(9, 1), "reversed_z"),
        (lambda it: tb.Yuv(bytes(20), (4, 2)), "20 bytes.*takes 12.*stride"),
        (lambda it: tb.Yuv(bytes(12), (4, 2), stride=3), "stride is 3"),
        (lambda it: tb.Colormap("nonesuch"), "no colormap"),
        (lambda it: tb.Colormap(range=(1, 1)), "two different"),
        (lambda it: tb.Palette([(0, 0, 0), (1, 0, 0)]), "nearly black"),
        (lambda it: tb.Palette([(0, 0, 255), (0.5, 0, 0)]), "throughout"),
        (lambda it: MAPPING.to_source([1]), r"\(\.\.\., 2\)"),
        (lambda it: on_another_thread(lambda: tb.to_tensor(it.texture)), "another thread"),
        (
            lambda it: on_another_thread(lambda: tb.to_render_texture(PICTURE, it.texture)),
            "another thread",
        ),
    ],
)
def test_other_refusals(it, call, cause):
    tb.to_tensor(it.texture)
    with pytest.raises(tb.TexbridgeError, match=cause):
        call(it)


def test_textures_that_hide_their_picture(ctx):
    texture = ctx.texture((8, 8), 4)
    texture.build_mipmaps()
    texture.build_mipmaps(base=1)
    with pytest.raises(tb.TexbridgeError, match="base level 1"):
        tb.to_tensor(texture)
    texture = ctx.texture((8, 8), 4)
    texture.use(0)
    gl("TexImage2D", TEXTURE_2D, 0, 0x88F0, 8, 8, 0, 0x84F9, 0x84FA, None)  # depth and stencil
    gl("TexParameteri", TEXTURE_2D, 0x90EA, 0x1901)
    with pytest.raises(tb.TexbridgeError, match="stencil"):
        tb.to_tensor(texture)


def test_released_objects(ctx):
    texture, tensor = ctx.texture((6, 4), 3), tb.to_tensor(PICTURE)
    framebuffer = ctx.framebuffer(texture)
    texture.release()
    tensor.release()
    for source in (texture, framebuffer, tensor):
        with pytest.raises(tb.TexbridgeError, match="released"):
            tb.to_image(source)


def test_another_context(ctx):
    ours, tensor = texture_of(ctx, PICTURE), tb.to_tensor(PICTURE)
    with native.suspended():
        other = moderngl.create_context(430, standalone=True, backend="egl")
        theirs, unseen = (
            texture_of(other, 255 - PICTURE),
            moderngl.create_context(430, standalone=True, backend="egl"),
        )
        unseen_texture = texture_of(unseen, PICTURE)
        other.__enter__()
        with pytest.raises(tb.TexbridgeError, match="another GL context"):
            tb.to_render_texture(unseen_texture, theirs)
        np.testing.assert_array_equal(tb.to_image(theirs), 255 - PICTURE)
        for thing in (ours, tensor):  # what was made headless follows the thread
            np.testing.assert_array_equal(picture_of(tb.to_render_texture(thing))[..., :3], PICTURE)
        assert tb.context() is other
        other.release()
        unseen.release()
    np.testing.assert_array_equal(tb.to_image(ours), PICTURE)


@pytest.mark.parametrize(
    ("environment", "before", "remedy"),
    [
        ({"__EGL_VENDOR_LIBRARY_FILENAMES": "/nonexistent"}, "", "apt-get install libegl1"),
        (
            {"MESA_GL_VERSION_OVERRIDE": "3.3"},
            "moderngl.create_context(standalone=True, backend='egl')",
            "OpenGL 3.3.*Request it",
        ),
        ({"TEXBRIDGE_DEVICE": "99"}, "", "device 99"),
    ],
)
def test_no_driver_or_an_old_one(ctx, monkeypatch, environment, before, remedy):
    if before and "llvmpipe" not in ctx.info["GL_RENDERER"]:
        pytest.skip("only Mesa can be told to report an old version")
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    script = (
        f"import moderngl, texbridge as tb\nassert tb.Tensor([1.0])[0] == 1\n{before}\ntb.context()"
    )
    error = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert re.search(f"texbridge.errors.*{remedy}", error.splitlines()[-1])
