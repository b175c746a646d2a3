"""The 3D scene of the demos. It takes the place of your renderer, so it uses moderngl alone."""

from pathlib import Path

import moderngl

NEAR, FAR = 0.5, 20.0


class Scene:
    """Renders into `framebuffer`, whose textures are `colour`, `ids` and `depth`.

    The IDs are 0 for the sky, 1 for the floor, and 2 to 8 for the balls.
    """

    def __init__(self, ctx: moderngl.Context, size: tuple[int, int]) -> None:
        shaders = Path(__file__).parent
        self._ctx = ctx
        self._program = ctx.program(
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
        self.framebuffer = self._ctx.framebuffer([self.colour, self.ids], self.depth)

    def resize(self, size: tuple[int, int]) -> None:
        if size != self.colour.size:
            for old in (self.framebuffer, self.colour, self.ids, self.depth):
                old.release()
            self._allocate(size)

    def render(self, seconds: float = 0.0, angle: float = 0.0) -> None:
        """Draw the scene at a time, from a camera `angle` radians round it."""
        ctx, previous = self._ctx, self._ctx.fbo
        self._program["seconds"], self._program["angle"] = seconds, angle
        self.framebuffer.use()
        ctx.enable(moderngl.DEPTH_TEST)
        ctx.depth_func = "1"  # Always pass: the test is on only so that depth is stored.
        self._triangle.render(vertices=3)
        ctx.disable(moderngl.DEPTH_TEST)
        if previous is not None:
            previous.use()
