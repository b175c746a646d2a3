"""Depth, multisampled pictures and video frames."""

import cv2
import numpy as np
import pytest

import texbridge as tb
from support.pictures import assert_close, noise, pillow_resize


@pytest.mark.parametrize(
    ("depth", "expected"),
    [
        (tb.Depth(1, 9), [1, 9 / 7, 1.8, 9]),
        (tb.Depth(1, 9, "orthographic"), [1, 3, 5, 9]),
        (tb.Depth(1, 9, reversed_z=True), [9, 3, 1.8, 1]),
        (tb.Depth(-2, 2, "orthographic", reversed_z=True), [2, 1, 0, -2]),
        (tb.Depth(1, np.inf, reversed_z=True), [np.inf, 4, 2, 1]),
    ],
)
def test_depth_becomes_distance(ctx, depth, expected):
    texture = ctx.depth_texture((4, 1), np.float32([0, 0.25, 0.5, 1]).tobytes())
    assert texture.compare_func  # which would turn every sample into 0 or 1
    assert_close(tb.to_tensor(texture, depth=depth).numpy().ravel(), expected)
    assert_close(tb.to_tensor(texture).numpy().ravel(), [0, 0.25, 0.5, 1])


@pytest.mark.parametrize("samples", [0, 4])
@pytest.mark.parametrize("kind", ["texture", "renderbuffer"])
def test_colour_and_depth_of_a_framebuffer(ctx, kind, samples):
    colour = getattr(ctx, kind)((6, 4), 4, samples=samples, dtype="f2")
    depth = getattr(ctx, f"depth_{kind}")((6, 4), samples=samples)
    framebuffer = ctx.framebuffer(colour, depth)
    framebuffer.clear(0.25, 2, 0, 1, depth=0.5)
    framebuffer.clear(1, 0, 0, 1, depth=0, viewport=(0, 0, 6, 1))
    for source in (framebuffer, ctx.detect_framebuffer(framebuffer.glo)):
        assert tb.to_tensor(source).numpy()[0, :, 2].tolist() == [[0.25, 2, 0, 1]] * 3 + [
            [1, 0, 0, 1]
        ]
        assert_close(
            tb.to_tensor(source, depth=tb.Depth(1, 9)).numpy()[0, :, 2, 0], [1.8, 1.8, 1.8, 1]
        )


def test_samples_are_averaged_but_ids_are_not(ctx):
    vertex = """#version 430
    void main() {
        gl_Position = vec4(gl_VertexID == 1 ? 1 : -1, gl_VertexID == 2 ? 0.7 : -1, 0, 1);
    }"""
    for dtype, texel, expected in [("f4", "vec4", {0, 2, 4, 6, 8}), ("u1", "uvec4", {0, 8})]:
        fragment = f"#version 430\nout {texel} colour; void main() {{ colour = {texel}(8); }}"
        framebuffer = ctx.framebuffer(ctx.renderbuffer((32, 32), 1, samples=4, dtype=dtype))
        framebuffer.use()
        framebuffer.clear()
        ctx.vertex_array(ctx.program(vertex, fragment), []).render(vertices=3)
        assert set(tb.to_tensor(framebuffer).numpy().ravel().tolist()) == expected


def pack(format, y, u, v, pad=0):
    """Return the planes of a frame, each row followed by padding."""
    if format == "yuyv":
        even = np.pad(y, ((0, 0), (0, y.shape[1] % 2)))
        planes = [np.dstack([even[:, ::2], u, even[:, 1::2], v]).reshape(len(y), -1)]
    else:
        planes = [y, np.dstack([u, v]).reshape(len(u), -1)] if format == "nv12" else [y, u, v]
    return [np.pad(plane, ((0, 0), (0, pad)), constant_values=99) for plane in planes]


def frame_of(format, size):
    width, height = size
    chroma = (height if format == "yuyv" else (height + 1) // 2, (width + 1) // 2)
    return noise((height, width)), noise(chroma, seed=1), noise(chroma, seed=2)


def to_rgb(y, u, v, red, blue, limited):
    spread = [
        c.repeat(2, 1).repeat(1 if len(c) == len(y) else 2, 0)[: len(y), : y.shape[1]]
        for c in (u, v)
    ]
    luma = (y - 16.0) / 219 if limited else y / 255
    u, v = ((c - 128.0) / (224 if limited else 255) for c in spread)
    r, b = luma + 2 * (1 - red) * v, luma + 2 * (1 - blue) * u
    return np.dstack([r, (luma - red * r - blue * b) / (1 - red - blue), b]).clip(0, 1)


@pytest.mark.parametrize("format", ["nv12", "i420", "yuyv"])
@pytest.mark.parametrize("size", [(16, 6), (13, 7), (1, 1)])
@pytest.mark.parametrize(
    ("matrix", "shares"), [("bt601", (0.299, 0.114)), ("bt709", (0.2126, 0.0722))]
)
@pytest.mark.parametrize("range", ["limited", "full"])
def test_yuv_with_padded_rows(ctx, format, size, matrix, shares, range):
    y, u, v = frame_of(format, size)
    planes = pack(format, y, u, v, pad=5)
    strides = [plane.shape[1] for plane in planes]
    expected = to_rgb(y, u, v, *shares, range == "limited")
    for data in (planes, b"".join(plane.tobytes() for plane in planes)):
        frame = tb.Yuv(data, size, format, matrix=matrix, range=range, stride=strides)
        assert_close(tb.to_tensor(frame).numpy()[0], expected)
    assert_close(
        tb.to_tensor(frame, size=(5, 3)).numpy()[0],
        pillow_resize(expected, (5, 3), "bilinear"),
        1e-5,
    )


@pytest.mark.parametrize("format", ["nv12", "i420", "yuyv"])
def test_yuv_defaults_equal_opencv(ctx, format):
    y, u, v = frame_of(format, (16, 8))
    data = np.concatenate([plane.ravel() for plane in pack(format, y.clip(16, 235), u, v)])
    shaped = data.reshape(8, 16, 2) if format == "yuyv" else data.reshape(12, 16)
    expected = cv2.cvtColor(shaped, getattr(cv2, f"COLOR_YUV2RGB_{format.upper()}"))
    assert (
        np.abs(np.asarray(tb.to_image(tb.Yuv(shaped, (16, 8), format)), int) - expected).max() <= 1
    )


def test_one_stride_serves_every_plane(ctx):
    y, u, v = frame_of("i420", (6, 4))
    data = b"".join(np.pad(p, ((0, 0), (0, n))).tobytes() for p, n in [(y, 4), (u, 2), (v, 2)])
    assert_close(
        tb.to_tensor(tb.Yuv(data, (6, 4), "i420", stride=10)).numpy()[0],
        to_rgb(y, u, v, 0.299, 0.114, True),
    )


def test_known_yuv_colours(ctx):
    grey = tb.Yuv(bytes([128] * 4), (2, 1), "yuyv", range="full")
    red = tb.Yuv(bytes([63, 102, 63, 240]), (2, 1), "yuyv", matrix="bt709")
    assert tb.to_tensor([grey, red], dtype="uint8").numpy()[:, 0, 0].tolist() == [
        [128] * 3,
        [255, 1, 0],
    ]
