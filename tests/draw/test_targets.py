"""Every kind of target, and being a guest in the host's context."""

import dataclasses
import gc

import numpy as np
import pytest

import texbridge as tb
from support import drawing_oracle as oracle
from support.host_state import hostile_state, live_objects
from support.pictures import (
    KINDS,
    SRGB8_ALPHA8,
    assert_close,
    noise,
    picture_in,
    picture_of,
    texture_of,
)
from support.tensor_tools import names, on_gpu, recorded
from support.windows import display as display
from support.windows import python
from texbridge.draw import tiles
from texbridge.gl import constants as GL
from texbridge.gl import textures
from texbridge.gl.kernel import Kernel

SIZE, BOX, COLOUR = (75, 41), (7.25, 9.5, 70, 30.75), (0.9, 0.5, 0.1, 0.75)
SHARE = oracle.outline(SIZE, BOX, 3)


def draw(target, **options):
    tb.draw_boxes(target, BOX, colours=COLOUR, width=3, **options)


def assert_drawn(got, before, one=255, share=SHARE):
    expected = oracle.over(before / one, share, COLOUR)
    assert_close(got / one, expected, 0.501 / one if one > 1 else 2**-11)
    np.testing.assert_array_equal(got[share == 0], before[share == 0])


@pytest.mark.parametrize("kind", ["8", "16", "16f", "32f"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_colour_formats(ctx, kind, channels):
    _, dtype, one = KINDS[kind]
    picture = noise((41, 75, channels), dtype)
    for shrinking in (ctx.LINEAR, ctx.NEAREST_MIPMAP_LINEAR):  # No shader can store to the second.
        target = texture_of(ctx, picture)
        target.filter = shrinking, ctx.LINEAR
        draw(target)
        assert_drawn(picture_of(target), picture.astype(np.float64), one or 1)


def test_srgb_signed_and_packed_formats(ctx):
    picture = noise((41, 75, 4))
    target = texture_of(ctx, picture, internal_format=SRGB8_ALPHA8)
    draw(target)
    assert_drawn(picture_of(target), picture)
    for name in ("r", "rgb", "rgba"):
        signed = np.maximum(picture.view(np.int8)[..., : len(name)], -127)
        target = tb.to_render_texture(np.float32(signed / 127), format=f"{name}8_snorm")
        draw(target)
        assert_drawn(np.frombuffer(target.read(), np.int8).reshape(signed.shape)[::-1], signed, 127)
    for internal, step in ((GL.RGB10_A2, 1 / 255), (GL.RGB565, 1 / 31), (0x8C3A, 1 / 32)):
        target = texture_of(ctx, picture[..., :3], internal_format=internal)
        before = picture_of(target) / 255
        draw(target)
        assert_close(picture_of(target) / 255, oracle.over(before, SHARE, COLOUR), step)


def test_two_kinds_of_target_with_no_wait_between(ctx):
    pictures = noise((41, 75, 4)), noise((41, 75, 3))
    targets = [texture_of(ctx, picture) for picture in pictures]
    for target in targets:
        draw(target)
    for target, picture in zip(targets, pictures, strict=True):
        assert_drawn(picture_of(target), picture)


def test_an_opaque_colour_hides_nan(ctx):
    target = texture_of(ctx, np.float32([[np.nan, np.inf, np.nan]]))
    tb.draw_masks(target, np.array([[1, 1, 0]]), colours="white", opacity=1)
    np.testing.assert_array_equal(picture_of(target).ravel(), [1, 1, np.nan])


def surfaces(ctx):
    return [
        ctx.framebuffer(ctx.texture(SIZE, 4)),
        ctx.framebuffer(ctx.texture(SIZE, 4, samples=4)),
        ctx.simple_framebuffer(SIZE),
        ctx.simple_framebuffer(SIZE, 3),
        ctx.simple_framebuffer(SIZE, samples=4),
    ]


def test_framebuffers(ctx):
    picture = noise((41, 75, 3))
    for target in surfaces(ctx):
        for given in (target, None):
            tb.to_render_texture(picture, target)
            target.use()
            draw(given)
            assert_drawn(np.asarray(tb.to_image(target, format="rgb8")), picture)


@pytest.mark.parametrize("downloads_boxes", [True, False])
@pytest.mark.parametrize("origin", ["bottom", "top"])
def test_viewports(ctx, device, monkeypatch, origin, downloads_boxes):
    monkeypatch.setattr(textures.access(device), "downloads_boxes", downloads_boxes)
    picture, share = noise((41, 75, 3)), np.zeros((41, 75))
    # As it is stored, the viewport lacks its first 5 columns and ends before the target does.
    share[6:38, :55] = SHARE[:32, 5:60][:: -1 if origin == "bottom" else 1]
    for target in (ctx.texture(SIZE, 3), *surfaces(ctx)):
        tb.to_render_texture(picture, target)
        draw(target, viewport=(-5, 6, 60, 32), origin=origin)
        draw(target, viewport=(80, 0, 60, 32), origin=origin)
        assert_drawn(np.asarray(tb.to_image(target, format="rgb8")), picture, share=share[::-1])


WINDOW = """
import glfw, numpy as np, texbridge as tb
glfw.init()
glfw.window_hint(glfw.SAMPLES, {samples})
glfw.make_context_current(glfw.create_window(120, 100, "", None, None))
ctx, frame = tb.context(), np.full((30, 60, 3), 90, np.uint8)
x = tb.to_tensor(frame, size=(16, 16))
expected = np.zeros((100, 120, 3))
expected[20:80] = 90
for target, fit in ((None, None), (ctx.screen, "letterbox")):
    tb.to_screen(frame)
    tb.draw_boxes(target, [4, -9, 99, 8], mapping=x.mapping, colours="red", fit=fit)
    expected[20:51, 29:31] = expected[49:51, 29:] = 255, 0, 0
    np.testing.assert_array_equal(tb.to_image(ctx.screen, format="rgb8"), expected)
assert ctx.error == "GL_NO_ERROR"
"""


@pytest.mark.one_tuning
@pytest.mark.parametrize("samples", [0, 4])
def test_the_screen_is_letterboxed_as_to_screen_does_it(display, samples):
    python("-c", WINDOW.format(samples=samples), env=display)


def everything(target, rng, count=3, size=SIZE):
    corners = rng.uniform(-9, 60, (count, 2))
    labels = [f"cat {score:.2f}" for score in rng.random(count)]
    tb.draw_boxes(target, np.hstack([corners, corners + 20]), labels=labels)
    tb.draw_boxes(target, [tb.Roi(*corner, 20, 9, 30) for corner in corners])
    tb.draw_keypoints(target, rng.uniform(0, 60, (count, 3, 2)), edges=[(0, 1)])
    masks = rng.random((count, *size[::-1])) > 0.9
    tb.draw_masks(target, masks, opacity=rng.random())
    tb.draw_masks(target, masks[:, ::2, ::2], fit="stretch")


def test_hostile_state_is_survived_and_kept(ctx):
    def draw_all(target):
        tb.to_render_texture(noise((5, 9, 3)), target or screen)
        everything(target, np.random.default_rng(1), size=(9, 5))
        tb.draw_masks(target, on_gpu(np.eye(5, 9, dtype=bool)))
        return np.asarray(tb.to_image(target or screen, format="rgb8"))

    targets = [
        ctx.texture((9, 5), 4),
        ctx.texture((9, 5), 3),
        ctx.simple_framebuffer((9, 5), samples=4),
    ]
    expected = draw_all(targets[0])
    with hostile_state(ctx) as screen:
        results = [draw_all(target) for target in (*targets, None)]
    for result in (*results, picture_in(screen)[..., :3]):
        np.testing.assert_array_equal(result, expected)


def test_frames_after_an_empty_one_compile_and_allocate_nothing(ctx, rng, monkeypatch):
    targets = [ctx.texture(SIZE, 4), ctx.texture(SIZE, 3), ctx.simple_framebuffer(SIZE, 3)]
    masks = on_gpu(rng.random((5, 41, 75)) > 0.5)
    tb.Allocator.default().clear()
    for target in targets:
        everything(target, rng, 0)
        tb.draw_masks(target, masks)
    gc.collect()
    tb.draw_boxes(targets[0], [])
    before = live_objects()
    monkeypatch.delattr(Kernel, "__init__")
    for count in (1, 40, 7):
        for target in targets:
            everything(target, rng, count)
            tb.draw_masks(target, masks)
    assert live_objects() == before


@pytest.fixture
def dispatched(monkeypatch):
    """The tables of all dispatches."""
    found, real = [], tiles.Table
    monkeypatch.setattr(tiles, "Table", lambda *fields: found.append(real(*fields)) or found[-1])
    return found


def test_one_dispatch_visits_only_the_tiles_that_are_reached(ctx, rng, dispatched):
    target = ctx.texture((1920, 1080), 4)
    tb.draw_boxes(target, [10, 10, 1910, 1070])
    masks = np.zeros((2, 1080, 1920), bool)
    masks[0, 9, 9] = masks[1, 1000, 1900] = True
    tb.draw_masks(target, masks)
    tb.draw_masks(target, masks[:, 9::15, 9::15])  # Small masks have a way of their own.
    assert [table.tiles for table in dispatched] == [2 * (30 + 17) - 4, 2, 1]
    corners = rng.uniform(0, 1000, (300, 2))
    tb.draw_boxes(target, np.hstack([corners, corners + 99]), labels=["car"] * 300)
    assert len(dispatched) == 4


def test_long_work_is_cut_up_for_the_watchdog(ctx, device, monkeypatch, dispatched):
    def picture():
        target = texture_of(ctx, noise((100, 200, 3)))
        tb.draw_masks(target, np.ones((3, 1, 2), bool))
        return picture_of(target)

    expected = picture()
    monkeypatch.setattr(device, "tuning", dataclasses.replace(device.tuning, most_fetches=2**17))
    np.testing.assert_array_equal(picture(), expected)
    assert [table.tiles for table in dispatched] == [8, *[4] * 6]


def test_barriers_surround_the_drawing(ctx):
    with recorded("MemoryBarrier", "TextureSubImage2D") as calls:
        draw(ctx.texture(SIZE, 4))
    assert calls[0][1] & GL.SHADER_IMAGE_ACCESS_BARRIER_BIT
    assert calls[-1][1] & GL.FRAMEBUFFER_BARRIER_BIT and calls[-1][1] & GL.TEXTURE_FETCH_BARRIER_BIT
    with recorded("MemoryBarrier", "TextureSubImage2D") as calls:
        draw(ctx.texture(SIZE, 3))
    assert names(calls)[-1] == "TextureSubImage2D" and calls[-2][1] & GL.PIXEL_BUFFER_BARRIER_BIT
