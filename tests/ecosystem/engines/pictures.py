"""What the engines' programs share."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

import texbridge as tb
from support.host_state import get_error, snapshot
from support.pictures import noise

SIZE = WIDTH, HEIGHT = 64, 32
PICTURE, OTHER = (noise((HEIGHT, WIDTH, 3), seed=seed) for seed in (0, 1))
GREY = noise((HEIGHT, WIDTH, 1), seed=2)


@contextmanager
def undisturbed():
    before = snapshot()
    yield
    assert snapshot() == before
    assert get_error() == 0


def assert_holds(gl_name, picture, origin):
    """Check a texture's colours, of which `picture` has the top row first."""
    with undisturbed():
        found = tb.to_tensor(tb.wrap_texture(gl_name), dtype="uint8", origin=origin).numpy()[0]
    np.testing.assert_array_equal(found[..., :3], picture)


def write(gl_name, picture, origin):
    with undisturbed():
        tb.to_render_texture(picture, tb.wrap_texture(gl_name), origin=origin)


@contextmanager
def png_of(picture):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "picture.png")
        Image.fromarray(picture.squeeze()).save(path)
        yield str(path)
