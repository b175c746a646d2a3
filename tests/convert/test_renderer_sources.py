"""Depth and multisampled pictures."""

import numpy as np
import pytest

import texbridge as tb
from support.pictures import assert_close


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
    detected = ctx.detect_framebuffer(framebuffer.glo)
    ctx.clear_errors()  # moderngl leaves one where it meets a multisampled texture
    for source in (framebuffer, detected):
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
