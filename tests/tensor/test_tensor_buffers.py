"""edit(), bind() and borrowed buffers."""

import gc

import moderngl
import numpy as np
import pytest

import texbridge as tb
from support.tensor_tools import (
    gpu_values,
    names,
    on_another_thread,
    on_gpu,
    recorded,
    run_add,
    shader_add,
)
from texbridge.gl.context import current_device

pytestmark = pytest.mark.usefixtures("ctx")


def floats(buffer):
    return np.frombuffer(buffer.read(), np.float32).tolist()


def binding(index):
    with current_device().guard as state:
        return state.storage_binding(index), state.gl.integer(0x90D3)


def test_edit_writes_in_place_and_only_inside_the_block():
    tensor = on_gpu([1.0, 2.0])
    with tensor.edit() as array:
        array[0] = 5
        tail, seen = array[1:], tensor.numpy()
        tail[0] = tensor[0] + 1
    tail[0] = 99
    assert not array.flags.writeable
    assert seen.tolist() == [5, 2]
    assert tensor.numpy().tolist() == gpu_values(tensor).tolist() == [5, 6]


def test_other_writes_and_gpu_use_wait_for_the_end_of_an_edit():
    tensor = tb.Tensor([1.0])
    view = tensor.view()
    with pytest.raises(KeyError), tensor.edit() as array:
        array[0] = 2
        for use in (
            view.flush_cache,
            view.detach,
            view.edit().__enter__,
            view.bind().__enter__,
            lambda: view.fill(0),
            lambda: view._read_on(current_device()),
        ):
            with pytest.raises(tb.TexbridgeError, match="edit"):
                use()
        raise KeyError
    assert gpu_values(view).tolist() == [2]


def test_bind_restores_the_hosts_binding_even_after_an_exception():
    hosts = tb.context().buffer(reserve=1024)
    hosts.bind_to_storage_buffer(3, 256, 64)
    before, tensor = binding(3), tb.Tensor([1.0, 2.0, 3.0])
    with pytest.raises(KeyError), tensor.bind(3) as buffer:
        assert binding(3) == ((buffer.glo, 0, 12), hosts.glo)
        run_add(3, 1)
        raise KeyError
    assert binding(3) == before
    assert tensor.numpy().tolist() == [2, 3, 4]
    with tensor.bind(3):
        hosts.release()
    assert binding(3)[0] == (0, 0, 0)
    assert tb.context().error == "GL_NO_ERROR"


def test_bind_puts_barriers_round_the_block_and_before_reads_inside_it(device, tuning):
    tensor = tb.Tensor([0.0])
    read = "GetBufferSubData" if device.tuning.software else "CopyBufferSubData"
    with recorded("MemoryBarrier", "BufferSubData", read) as calls:
        with tensor.bind(3):
            assert names(calls) == ["BufferSubData", "MemoryBarrier"]
            for step in (1, 2):
                run_add(1, 1)
                calls.clear()
                assert tensor[0] == step
                assert names(calls) == ["MemoryBarrier", read]
            calls.clear()
        assert names(calls) == ["MemoryBarrier"]


@pytest.mark.parametrize("readonly", [False, True])
def test_cpu_writes_inside_bind_reach_the_buffer(readonly):
    tensor = tb.Tensor([1.0, 2.0])
    with tensor.bind(readonly=readonly) as buffer:
        tensor[0] = 5
        assert floats(buffer) == [5, 2]
        for use in (tensor.detach, tensor.edit().__enter__):
            with pytest.raises(tb.TexbridgeError, match="bind"):
                use()


@pytest.mark.parametrize("mode", [None, "auto", "context_gc"])
def test_the_host_cannot_free_a_bound_buffer(mode, monkeypatch):
    ctx = tb.context()
    gc.collect()
    ctx.gc()  # Earlier tests may have left objects for it.
    monkeypatch.setattr(ctx, "gc_mode", mode)
    tensor = on_gpu([1.0, 2.0])
    with tensor.bind() as buffer:
        assert type(buffer) is moderngl.Buffer
        with pytest.raises(tb.TexbridgeError, match="orphan"):
            buffer.orphan()
        buffer.release()
    with tensor.bind() as buffer:
        buffer.write(np.float32([3]))
    with pytest.raises(tb.TexbridgeError, match="released"):
        tb.Tensor.from_buffer(buffer, 2)
    del buffer
    assert ctx.gc() == 0
    assert tensor.numpy().tolist() == [3, 2]


def test_a_block_keeps_the_memory_of_a_tensor_that_goes():
    with tb.Tensor([1.0]).bind() as buffer:
        assert floats(buffer) == [1]
    tensor = tb.Tensor([2.0])
    with tensor.bind() as buffer:
        tensor.release()
        other = on_gpu([3.0])
        assert (floats(buffer), other[0]) == ([2], 3)


def test_bad_bindings(monkeypatch):
    tensor = tb.Tensor.zeros(100)
    monkeypatch.setattr(current_device().limits, "storage_block", 256)
    for index, kind in ((-1, IndexError), (10**6, IndexError), (1.0, TypeError), (0, MemoryError)):
        with pytest.raises(kind), tensor.bind(index):
            pass
    assert tensor.location == "cpu"


def test_a_borrowed_buffer_is_read_afresh_and_written_through():
    buffer = tb.context().buffer(np.float32([1, 2, 3, 4]))
    tensor = tb.Tensor.from_buffer(buffer, (1, 2))
    first = tensor.numpy()
    buffer.write(np.float32([5]))
    assert (tensor[0, 0], first.tolist(), tensor.capacity) == (5, [[1, 2]], 4)
    tensor[0, 1] = 6
    assert floats(buffer) == [5, 6, 3, 4]
    with tensor.edit() as array:
        array *= 2
    shader_add(tensor, 1)
    tensor.release()
    assert floats(buffer) == [11, 13, 3, 4]


def test_on_release_runs_once_after_the_last_view_and_under_the_context():
    buffer, calls = tb.context().buffer(reserve=8), []
    tensor = tb.Tensor.from_buffer(buffer, 2, on_release=lambda: calls.append(1))
    view = tensor.view()
    tensor.release()
    assert not calls
    on_another_thread(view.release)
    assert not calls
    on_gpu([1.0])
    assert calls == [1]


def test_a_buffer_that_its_owner_took_away_is_noticed():
    for take_away in (moderngl.Buffer.release, lambda buffer: buffer.orphan(4)):
        buffer = tb.context().buffer(reserve=8)
        tensor = tb.Tensor.from_buffer(buffer, 2)
        take_away(buffer)
        with pytest.raises(tb.TexbridgeError, match="released or shrunk"):
            tensor.numpy()


def test_attach_and_detach_move_all_views():
    first, second = (tb.context().buffer(np.float32([n, n])) for n in (7, 8))
    tensor, ended = tb.Tensor([1.0, 2.0]), []
    view = tensor.view()
    tensor.attach(first, upload=True, on_release=lambda: ended.append(1))
    assert floats(first) == [1, 2]
    tensor.attach(second)
    assert (view.numpy().tolist(), ended) == ([8, 8], [1])
    tensor.attach(first, upload=True)
    assert view.detach() is first
    first.write(np.float32([0, 0]))
    assert (tensor.numpy().tolist(), tensor.location) == ([8, 8], "cpu")


def test_a_headless_tensor_follows_the_user_into_another_context():
    def run():
        moving, borrowing = (
            on_gpu([1.0, 2.0]),
            tb.Tensor.from_buffer(tb.context().buffer(b"\7"), 1, "uint8"),
        )
        headless = moving._device
        theirs = moderngl.create_standalone_context(backend="egl")
        try:
            assert moving.astype("int32").numpy().tolist() == [1, 2]
            assert moving._device is headless
            with moving.bind() as buffer:
                assert floats(buffer) == [1, 2]
            assert moving._device is current_device() is not headless
            assert (borrowing._home(), borrowing[0]) == (headless, 7)
        finally:
            theirs.release()

    on_another_thread(run)
