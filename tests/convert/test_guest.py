"""Being a guest: the host's state, barriers, steady frames and the driver's limits."""

import gc

import numpy as np
import pytest

import texbridge as tb
from support.host_state import TEXTURE_2D, ask, gl, hostile_state, live_objects
from support.pictures import (
    SRGB8,
    assert_close,
    noise,
    picture_in,
    picture_of,
    pillow_resize,
    texture_of,
)
from support.planning import dispatches
from support.tensor_tools import recorded, replaced
from texbridge.gl import constants as GL
from texbridge.gl.kernel import Kernel


@pytest.mark.parametrize("multi_binds", [True, False])
def test_hostile_state_is_survived_and_kept(ctx, device, tuning, monkeypatch, multi_binds):
    monkeypatch.setattr(device.guard, "multi_binds", device.guard.multi_binds and multi_binds)
    picture = noise((5, 9, 3))
    texture, multisampled = texture_of(ctx, picture), ctx.simple_framebuffer((9, 5), samples=4)
    targets = [
        ctx.texture((9, 5), 4),
        ctx.texture((9, 5), 3),
        ctx.texture((9, 5), 3, internal_format=SRGB8),
    ]
    cube = ctx.texture3d(
        (2, 2, 2), 3, tb.Lut.identity(2).table.transpose(2, 1, 0, 3).tobytes(), dtype="f4"
    )
    with hostile_state(ctx) as screen:
        tensor = tb.to_tensor(
            [texture, picture, tb.load_texture(picture), tb.wrap_texture(texture.glo)]
        )
        values = tensor.numpy()
        regions = tb.to_tensor(texture, roi=[tb.Roi(0, 0, 9, 5)], dtype="uint8").numpy()
        for target in targets:
            tb.to_render_texture(tensor, target, lut=tb.Lut.identity(3))
            tb.to_render_texture(tensor, target, lut=cube, opacity=0.5)
        resolved = tb.to_image(tb.to_render_texture(tensor, multisampled), format="rgb8")
        grey = tb.to_image(
            np.float32([[2, 4, 7]]), lut=tb.Colormap(["black", "white"], range="auto")
        )
        filled = tb.to_tensor(texture, out=tb.Tensor.full((2, 5, 9, 3), 0.5)).readback().result()
        tb.to_screen(tensor)
        read_back = tb.to_tensor(screen, dtype="uint8").numpy()[0]
        with pytest.raises(tb.TexbridgeError):
            tb.to_render_texture(tensor, targets[0], size=(1, 1))
    assert_close(values, [picture / 255] * 4)
    assert_close(filled, [picture / 255, np.full((5, 9, 3), 0.5)])
    for result in (
        regions[0],
        read_back,
        np.asarray(resolved),
        picture_in(screen),
        *map(picture_of, targets),
    ):
        np.testing.assert_array_equal(result[..., :3], picture)
    assert np.asarray(grey)[0, :, 0].tolist() == [0, 102, 255]


def test_textures_with_gls_default_filter(ctx, tuning):
    picture = noise((4, 8, 4))
    source, target = texture_of(ctx, picture), ctx.texture((8, 4), 4)
    for texture in (source, target):
        texture.filter = ctx.NEAREST_MIPMAP_LINEAR, ctx.LINEAR  # with no mipmaps: incomplete
    tb.to_render_texture(tb.to_tensor(source), target)
    np.testing.assert_array_equal(picture_of(target), picture)
    source.use(0)
    assert ask("GetTexParameteriv", TEXTURE_2D, 0x2801)[0] == ctx.NEAREST_MIPMAP_LINEAR


def test_mesas_inverted_downloads(ctx, tuning):
    picture = noise((200, 200, 4))
    texture, inverts = texture_of(ctx, picture), "GL_MESA_pack_invert" in ctx.extensions
    if inverts:
        gl("PixelStorei", 0x8758, 1)
    result = tb.to_image(texture)
    if inverts:
        assert ask("GetIntegerv", 0x8758)[0] == 1
        gl("PixelStorei", 0x8758, 0)
    np.testing.assert_array_equal(result, picture)


def test_a_wrapped_texture_may_be_redefined(ctx):
    texture = ctx.texture((2, 2), 4)
    wrapped = tb.wrap_texture(texture.glo)
    texture.use(0)
    gl(
        "TexImage2D", TEXTURE_2D, 0, 0x1908, 3, 1, 0, 0x1908, 0x1401, bytes(range(12))
    )  # unsized RGBA
    assert tb.to_tensor(wrapped, dtype="uint8").numpy().ravel().tolist() == list(range(12))


def test_a_deleted_current_program_leaves_no_error(ctx):
    program = ctx.compute_shader("#version 430\nlayout(local_size_x = 1) in; void main() {}")
    program.run()
    program.release()
    assert tb.to_tensor(np.float32([[2]])).numpy().item() == 2


def test_barriers_are_few_and_stand_where_they_are_needed(ctx, tuning):
    texture, target = texture_of(ctx, noise((600, 600, 3))), ctx.texture((2, 1), 4)
    fetch, update = GL.TEXTURE_FETCH_BARRIER_BIT, GL.BUFFER_UPDATE_BARRIER_BIT

    def barriers_around(convert):
        """The bits before each dispatch, and after the last."""
        with recorded("MemoryBarrier") as calls, dispatches(calls):
            convert()
        gaps = [0]
        for call in calls:
            assert call[1] != GL.ALL_BARRIER_BITS
            gaps += [0] if call[0] == "Dispatch" else [gaps.pop() | call[1]]
        return gaps

    def shrink():
        return tb.to_tensor(texture, size=(2, 2))

    assert all(gap & fetch for gap in barriers_around(shrink)[2:])  # after the weights' two axes
    first, between, last = barriers_around(shrink)
    assert first & between & last & fetch and last & update and not between & update
    _, between, last = barriers_around(
        lambda: tb.to_render_texture(np.ones((1, 2)), target, lut=tb.Colormap(range="auto"))
    )[-3:]
    assert between & fetch
    assert last & (GL.PIXEL_BUFFER_BARRIER_BIT if tuning.software else fetch)
    small = [texture_of(ctx, noise((2, 2, channels))) for channels in (1, 2, 3, 4)]
    gaps = barriers_around(lambda: tb.to_tensor(small, channels=3))
    assert [bool(gap) for gap in gaps] == [True, False, False, False, True]


def test_a_steady_frame_allocates_and_compiles_nothing(ctx, tuning, monkeypatch):
    source, target = texture_of(ctx, noise((700, 900, 4))), ctx.simple_framebuffer((900, 700))
    out, lut, transform = (
        tb.Tensor.empty((4, 9, 9, 3)),
        tb.Lut.identity(3),
        tb.Transform(size=(9, 9), fit="letterbox"),
    )

    def frame(n):
        # The region starts upright and whole, then turns, leaves the picture and grows huge.
        roi = tb.Roi(-3.5 * n, n, 9 + 400 * n, 9 + 300 * n, 45 * n)
        tb.to_tensor(source, transform, out=out, batch=n % 4, roi=roi, scale=n + 1, bias=n)
        tb.to_tensor(source, transform, out=out, roi=[roi] * (n % 3 + 1))
        mapping = transform.mapping((900, 700), roi)
        tb.to_render_texture(
            out, target, batch=n % 4, scale=n + 1, lut=lut, opacity=1 / (n + 1), mapping=mapping
        )

    frame(0)
    monkeypatch.setattr(Kernel, "__init__", lambda *_: pytest.fail("compiled"))
    for n in range(1, 5):
        frame(n)
    with recorded(
        "GenBuffers", "GenTextures", "GenFramebuffers", "GenSamplers", "BufferData"
    ) as made:
        for n in range(5):
            frame(n)
    assert made == []


@pytest.mark.parametrize("mode", [None, "context_gc", "auto"])
def test_dropped_results_are_freed_in_every_gc_mode(ctx, monkeypatch, mode):
    monkeypatch.setattr(ctx, "gc_mode", mode)

    def count_after(frames):
        for _ in range(frames):
            tb.to_render_texture(
                tb.to_tensor(tb.load_texture(noise((4, 4, 3)))), lut=tb.Lut.identity(2)
            )
        gc.collect()
        ctx.gc()
        tb.to_image(noise((4, 4, 3)))
        return live_objects()

    assert count_after(3) == count_after(40)


@pytest.mark.parametrize("block", [2000, 20000])
@pytest.mark.parametrize("dtype", ["float32", "uint8"])
@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
@pytest.mark.parametrize("width", [24, 23])
def test_batches_larger_than_a_storage_block(ctx, device, monkeypatch, block, dtype, layout, width):
    monkeypatch.setattr(device.limits, "storage_block", block)
    monkeypatch.setattr(device.limits, "offset_alignment", 256)
    monkeypatch.setattr(device.guard, "multi_binds", False)  # so that the ranges can be recorded
    pictures = noise((9, 37, width, 3))
    layers = ctx.texture_array((width, 37, 9), 3, pictures[:, ::-1].tobytes())
    with recorded("BindBufferRange", "TexBufferRange") as bound:
        tensor = tb.to_tensor(layers, layout=layout, dtype=dtype)
        taller = tb.to_tensor(layers, layout=layout, size=(width, 50))
        back = tb.to_render_texture(tensor, format="rgb8", batch=8)
        tb.to_render_texture(tensor, back, batch=7, opacity=1)
    assert bound
    assert all(size <= block and offset % 256 == 0 for *_, offset, size in bound)
    values, taller = (t.to_layout("NHWC").numpy() for t in (tensor, taller))
    assert_close(values, pictures if dtype == "uint8" else pictures / 255)
    assert_close(
        taller, [pillow_resize(each / 255, (width, 50), "bilinear") for each in pictures], 1e-5
    )
    np.testing.assert_array_equal(picture_of(back), pictures[7])


def test_partial_sums_larger_than_a_storage_block(tuning, device, monkeypatch):
    monkeypatch.setattr(device.limits, "storage_block", 6000)
    pictures = noise((2, 1400, 200, 1), np.float32)
    expected = [pillow_resize(each, (3, 21), "bilinear") for each in pictures]
    assert_close(tb.to_tensor(pictures, size=(3, 21)).numpy(), expected, 1e-5)


def test_a_batch_past_the_real_storage_block(ctx):
    picture = noise((2160, 3840, 4))
    texture = texture_of(ctx, picture)
    with tb.to_tensor([texture, texture]) as tensor:
        assert tensor.nbytes > 2**27
        assert_close(tensor.numpy()[:, ::127], [picture[::127] / 255] * 2)
        texture.write(bytes(picture.nbytes))
        np.testing.assert_array_equal(
            picture_of(tb.to_render_texture(tensor, texture, batch=1)), picture
        )
    texture.release()


def test_a_conversion_that_finds_no_memory_frees_what_is_idle(ctx):
    picture = noise((50, 70, 3))
    with tb.to_tensor(picture[:9]) as dropped, dropped.bind() as buffer:
        idle = buffer.glo
    errors, still_there, deleted = [], [], []

    def fail_once(real, *arguments):
        still_there.append(idle not in deleted)
        return errors.append(0x0505) if len(still_there) == 1 else real(*arguments)

    def delete(real, count, pointer):
        deleted.append(pointer._obj.value)  # some drivers give the name to the next buffer
        real(count, pointer)

    def report(real):
        return errors.pop() if errors else real()

    with tb.Allocator(), replaced(BufferData=fail_once, GetError=report, DeleteBuffers=delete):
        assert_close(tb.to_tensor(picture).numpy()[0], picture / 255)
    assert still_there[:2] == [1, 0]


def test_a_borrowed_buffer_that_ends_within_a_texel(ctx):
    picture = noise((3, 3, 3))
    buffer = ctx.buffer(reserve=27)
    tensor = tb.to_tensor(picture, out=tb.Tensor.from_buffer(buffer, (1, 3, 3, 3), "uint8"))
    assert buffer.read() == picture.tobytes()
    np.testing.assert_array_equal(tb.to_image(tensor), picture)
