"""Luminance, intensity and alpha textures, in a window with the compatibility profile."""

import ctypes

import glfw
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import texbridge as tb
from support.host_state import gl
from support.pictures import assert_close, noise
from texbridge.gl import constants as GL
from texbridge.gl.context import current_device
from texbridge.gl.tuning import GPU, SOFTWARE

LUMINANCE, LUMINANCE_ALPHA = 0x1909, 0x190A
# The internal format, the type of its values, and what it stores: grey, alpha or both.
FORMATS = {
    "luminance": (LUMINANCE, np.uint8, "l"),
    "luminance8": (0x8040, np.uint8, "l"),
    "luminance16": (0x8042, np.uint16, "l"),
    "luminance32f": (0x8818, np.float32, "l"),
    "sluminance8": (0x8C47, np.uint8, "l"),
    "intensity8": (0x804B, np.uint8, "l"),
    "luminance_alpha": (LUMINANCE_ALPHA, np.uint8, "la"),
    "luminance16_alpha16": (0x8048, np.uint16, "la"),
    "sluminance8_alpha8": (0x8C45, np.uint8, "la"),
    "alpha8": (0x803C, np.uint8, "a"),
}
TRANSFERS = {"l": LUMINANCE, "la": LUMINANCE_ALPHA, "a": GL.ALPHA}
TYPES = {np.uint8: GL.UNSIGNED_BYTE, np.uint16: GL.UNSIGNED_SHORT, np.float32: GL.FLOAT}
SHAPE = 132, 136  # From this size on, llvmpipe reads other textures through a copy.


def wrapped(internal, stored, values):
    name, rows = ctypes.c_uint(), values[::-1].tobytes()
    gl("GenTextures", 1, ctypes.byref(name))
    gl("BindTexture", GL.TEXTURE_2D, name.value)
    form = TRANSFERS[stored], TYPES[values.dtype.type]
    gl("TexImage2D", GL.TEXTURE_2D, 0, internal, *values.shape[1::-1], 0, *form, rows)
    return tb.wrap_texture(name.value)


def as_picture(stored, values):
    """Grey is one channel. With alpha there are four, as a shader sees them."""
    if stored == "a":
        return np.dstack([np.zeros_like(values)] * 3 + [values])
    return values[..., [0, 0, 0, 1]] if stored == "la" else values


def check(internal, dtype, stored):
    values, others = (noise((*SHAPE, len(stored)), dtype, seed) for seed in (0, 1))
    texture, picture = wrapped(internal, stored, values), as_picture(stored, values)
    assert_array_equal(tb.to_tensor(texture, dtype=dtype).numpy()[0], picture)
    assert_array_equal(tb.to_image(texture, format="rgba8"), tb.to_image(picture, format="rgba8"))
    options = {"channels": 4, "size": (9, 7), "alpha": "data"}
    assert_close(tb.to_tensor(texture, **options), tb.to_tensor(picture, **options), 1e-5)

    other = as_picture(stored, others)
    tb.to_render_texture(other, texture)
    assert_array_equal(tb.to_tensor(texture, dtype=dtype).numpy()[0], other)
    tb.to_render_texture(picture, texture, opacity=0.25, alpha="data")
    blended = tb.to_tensor(texture, dtype=dtype).numpy()[0]
    level = 1e-6 if dtype is np.float32 else 0.51
    np.testing.assert_allclose(blended, 0.25 * picture + 0.75 * other, rtol=0, atol=level)


def check_video_planes():
    y, u, v = noise((8, 8, 1)), noise((4, 4, 1), seed=1), noise((4, 4, 1), seed=2)
    planes = [wrapped(LUMINANCE, "l", plane[::-1]) for plane in (y, u, v)]
    expected = tb.to_image(tb.Yuv([y, u, v], (8, 8), "yuv420p"))
    assert_array_equal(tb.to_image(tb.Yuv(planes, (8, 8), "yuv420p")), expected)
    both = wrapped(LUMINANCE_ALPHA, "la", np.dstack([u, v]))
    with pytest.raises(tb.TexbridgeError):
        tb.to_image(tb.Yuv([planes[0], both], (8, 8), "nv12"))


glfw.init()
glfw.make_context_current(glfw.create_window(32, 24, "legacy", None, None))
for current_device().tuning in (SOFTWARE, GPU):
    for name, format in FORMATS.items():
        try:
            check(*format)
        except Exception as error:
            error.add_note(name)
            raise
check_video_planes()
assert tb.context().error == "GL_NO_ERROR"
print("passed")
