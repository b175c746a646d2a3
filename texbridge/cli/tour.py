"""`texbridge demo`: one round trip, timed step by step, as a side-by-side picture."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import moderngl
import numpy as np
from PIL import Image

from texbridge.cli.landscape import Landscape
from texbridge.color.lut import Lut
from texbridge.convert.source import Source
from texbridge.convert.textures import load_texture
from texbridge.convert.to_picture.outputs import to_image, to_render_texture
from texbridge.convert.to_tensor.call import to_tensor
from texbridge.gl.context import context
from texbridge.io.picture import Picture
from texbridge.viewer import lettering

PANEL_SIDE, GAP = 600, 8


class Tour(NamedTuple):
    sheet: np.ndarray
    seconds: dict[str, list[float]]  # For each step, its first run and its second.


def take_tour(picture: Picture | None, lut: Lut, credit: str) -> Tour:
    """Run the round trip on a picture, or on the built-in scene."""
    if picture is not None:
        picture.check_colours()
    ctx = context()
    seconds: dict[str, list[float]] = {}

    @contextmanager
    def step(name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        ctx.finish()
        seconds.setdefault(name, []).append(time.perf_counter() - started)

    first_step, make_texture = _source(ctx, picture)
    for _ in range(2):  # The first pass also compiles the shaders.
        with step(first_step):
            texture = make_texture()
        with step("texture to tensor"):
            tensor = to_tensor(texture, channels=4)
        with step("vignette in NumPy"), tensor.edit() as array:
            array[..., :3] *= _vignette(*texture.size)
        with step("tensor to texture, through the LUT"):
            graded = to_render_texture(tensor, lut=lut)
    panels = {
        f"1   GL texture, {texture.width} x {texture.height}": texture,
        f"2   Tensor {tuple(tensor.shape)} {tensor.dtype}, with a vignette from NumPy": tensor,
        f"3   GL texture, through the LUT {lut.title}": graded,
    }
    return Tour(_side_by_side(panels, texture.size, credit), seconds)


def _source(
    ctx: moderngl.Context, picture: Picture | None
) -> tuple[str, Callable[[], moderngl.Texture]]:
    if picture is not None:
        colours = Source(picture, bands=slice(3 if picture.alpha == "data" else 4))
        return "upload the picture", lambda: load_texture(colours)
    return "render the scene", Landscape(ctx).render


def _vignette(width: int, height: int) -> np.ndarray:
    x = np.linspace(-1, 1, width, dtype=np.float32)[None, :, None]
    y = np.linspace(-1, 1, height, dtype=np.float32)[:, None, None]
    return np.asarray(1.1 / (1 + (x * x + y * y) ** 2))


def _side_by_side(panels: dict[str, object], size: tuple[int, int], credit: str) -> np.ndarray:
    shrink, line = PANEL_SIDE / max(size), lettering.LINE_HEIGHT
    width, height = (max(round(side * shrink), 1) for side in size)
    column = max(width, *(lettering.text_line(caption).width for caption in panels)) + GAP
    sheet_size = len(panels) * column + GAP, GAP + line + height + (line if credit else GAP)
    sheet = Image.new("RGB", sheet_size, lettering.BACKGROUND)
    for index, (caption, content) in enumerate(panels.items()):
        image = to_image(content, format="rgba8", size=(width, height), filter="bilinear")
        sheet.paste(lettering.text_line(caption), (GAP + index * column, GAP // 2))
        sheet.paste(image, (GAP + index * column, GAP + line), image)
    if credit:
        sheet.paste(lettering.text_line(credit, None, lettering.DIM), (GAP, sheet.height - line))
    return np.asarray(sheet)
