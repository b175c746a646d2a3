"""What `texbridge demo` renders when it is given no picture."""

from typing import Any

import moderngl

_SIZE = 600, 400
_VERTEX_SHADER = """
#version 430
out vec2 point;
void main() {
    point = vec2(gl_VertexID % 2, gl_VertexID / 2);
    gl_Position = vec4(2.0 * point - 1.0, 0.0, 1.0);
}
"""
_FRAGMENT_SHADER = """
#version 430
in vec2 point;
out vec4 colour;

// A ridge's height is a sum of waves, each finer and lower than the one before.
float ridge(float x) {
    float height = 0.0;
    for (float detail = 1.0; detail < 80.0; detail *= 2.1) {
        height += (0.6 - abs(sin(x * detail + detail))) / detail;
    }
    return height;
}

void main() {
    vec3 haze = vec3(0.8, 0.87, 0.92);
    vec3 rgb = mix(haze, vec3(0.2, 0.45, 0.85), smoothstep(0.5, 1.05, point.y));
    float toSun = length((point - vec2(0.7, 0.8)) * vec2(1.5, 1.0));
    rgb = mix(rgb, vec3(1.0, 0.95, 0.7), min(exp(0.6 - 11.0 * toSun), 1.0));
    for (float nearness = 0.0; nearness <= 1.0; nearness += 0.25) {
        float x = (4.0 - 2.0 * nearness) * point.x + 17.0 * nearness;
        float below = 0.62 - 0.46 * nearness + 0.09 * ridge(x) - point.y;
        vec3 land = mix(vec3(0.42, 0.54, 0.72), vec3(0.06, 0.26, 0.1), nearness);
        land = mix(land, haze, clamp(2.0 * below, 0.0, 1.0) * (1.0 - nearness));
        rgb = mix(rgb, land, smoothstep(-0.002, 0.002, below));
    }
    colour = vec4(rgb, 1.0);
}
"""


class Landscape:
    """Mountains in haze. It stands for the user's renderer, so it uses moderngl alone."""

    def __init__(self, ctx: moderngl.Context) -> None:
        program = ctx.program(vertex_shader=_VERTEX_SHADER, fragment_shader=_FRAGMENT_SHADER)
        self._quad: Any = ctx.vertex_array(program, [])
        self._texture = ctx.texture(_SIZE, 4)
        self._quad.scope = ctx.scope(ctx.framebuffer(self._texture), moderngl.NOTHING)

    def render(self) -> moderngl.Texture:
        self._quad.render(moderngl.TRIANGLE_STRIP, vertices=4)
        return self._texture
