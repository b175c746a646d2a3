"""The 3D scene of the demos. It stands in for your renderer, so it uses moderngl alone."""

from importlib import resources
from typing import Any

import moderngl

NEAR, FAR = 0.5, 20.0


class Scene:
    """Renders into three textures: `colour`, `depth` and `ids` (0 sky, 1 floor, 2 to 8 balls)."""

    def __init__(self, ctx: moderngl.Context, size: tuple[int, int]) -> None:
        shaders = resources.files("texbridge") / "glsl"
        self._ctx = ctx
        self._program: Any = ctx.program(
            vertex_shader=(shaders / "scene.vert").read_text(encoding="utf-8"),
            fragment_shader=(shaders / "scene.frag").read_text(encoding="utf-8"),
        )
        self._program["clipPlanes"] = NEAR, FAR
        self._triangle = ctx.vertex_array(self._program, [])
        self._allocate(size)

    def _allocate(self, size: tuple[int, int]) -> None:
        self._program["size"] = size
        self.colour = self._ctx.texture(size, 4)
        self.ids = self._ctx.texture(size, 1, dtype="u1")
        self.depth = self._ctx.depth_texture(size)
        self._framebuffer = self._ctx.framebuffer([self.colour, self.ids], self.depth)

    def resize(self, size: tuple[int, int]) -> None:
        if size != self.colour.size:
            for old in (self._framebuffer, self.colour, self.ids, self.depth):
                old.release()
            self._allocate(size)

    def render(self, seconds: float = 0.0, angle: float = 0.0) -> None:
        """Draw the scene at a time, from a camera `angle` radians round it."""
        ctx, previous = self._ctx, self._ctx.fbo
        self._program["seconds"], self._program["angle"] = seconds, angle
        self._framebuffer.use()
        ctx.enable(moderngl.DEPTH_TEST)
        ctx.depth_func = "1"  # always: every pixel is drawn once, and the test only stores depth
        self._triangle.render(vertices=3)
        ctx.disable(moderngl.DEPTH_TEST)
        if previous is not None:
            previous.use()
