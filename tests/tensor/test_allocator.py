import gc
import tracemalloc

import numpy as np
import pytest

import texbridge as tb
from support.tensor_tools import (
    deletions,
    gpu_values,
    names,
    on_another_thread,
    on_gpu,
    recorded,
    replaced,
)
from texbridge.gl import constants as GL
from texbridge.gl.context import current_device
from texbridge.tensor import allocator as pools

pytestmark = pytest.mark.usefixtures("ctx")


def buffered(nbytes):
    """Return a tensor on the GPU, and its buffer's GL name."""
    tensor = tb.Tensor.empty(nbytes, "uint8")
    return tensor, tensor._read_on(current_device()).name


def live_buffers():
    return sum(current_device().gl.IsBuffer(name) for name in range(1, 20_000))


def test_the_best_fit_is_taken_but_never_a_much_larger_block():
    pool = tb.Allocator()
    with pool:
        made = {size: buffered(size) for size in (8192, 4096, 6144)}
    with pool:
        assert buffered(4500)[1] == made[6144][1]
        assert buffered(100)[1] not in [name for _, name in made.values()]


def test_the_longest_idle_block_is_evicted_at_the_budget():
    gl = current_device().gl
    with tb.Allocator(budget=2048) as pool:
        made = [buffered(1024) for _ in range(3)]
        for tensor, _ in made:
            tensor.release()
        assert pool.pooled_bytes == 2048
        assert [gl.IsBuffer(name) for _, name in made] == [0, 1, 1]
        pool.budget = 1024
        assert pool.pooled_bytes == 1024
        pool.clear()
        assert (pool.pooled_bytes, gl.IsBuffer(made[2][1])) == (0, 0)


@pytest.mark.parametrize("budget", [-1, 1.5, None])
def test_a_bad_budget(budget):
    with pytest.raises(tb.TexbridgeError, match="budget"):
        tb.Allocator(budget)


def test_a_scope_releases_what_was_not_taken():
    outside = tb.Tensor([1.0])
    with tb.Allocator() as outer:
        view = outside.view()
        with pytest.raises(KeyError), tb.Allocator() as inner:
            lost = on_gpu([2.0])
            kept = lost.view().take_ownership()
            other_threads = on_another_thread(lambda: tb.Tensor([3.0]))
            raise KeyError
        assert (view.released, kept.allocator, tb.Tensor([0]).allocator) == (False, inner, outer)
    assert (view.released, outside[0], kept[0], other_threads[0]) == (True, 1, 2, 3)
    assert outside.allocator is tb.Allocator.default()
    with pytest.raises(tb.TexbridgeError, match="take_ownership"):
        lost.numpy()


@pytest.mark.parametrize("size", [5, 200_001])
def test_pooled_memory_never_shows_old_values(size):
    with tb.Allocator():
        for look in (tb.Tensor.numpy, tb.Tensor.download, gpu_values):
            secret = on_gpu(np.full(size + 3, 255, np.uint8))
            secret.prepare_cache()
            secret.release()
            with tb.Tensor.empty(size, "uint8") as tensor:
                tensor.resize(2)
                tensor.fill(0)
                tensor.resize(size)
                assert not look(tensor).any()
                with tensor.bind(0):
                    last_word = np.ones(4, np.uint8)
                    tensor._read_on(current_device()).read_into(last_word, size // 4 * 4)
                assert not last_word.any()


def test_dropped_tensors_hand_on_their_buffer_and_cache():
    def frame():
        tensor, name = buffered(300_000)
        return name, tensor.numpy().ctypes.data

    with tb.Allocator() as pool:
        first = frame()
        assert pool.pooled_bytes >= 600_000
        with recorded("GenBuffers") as made:
            assert frame() == first
        assert not made


def test_ten_thousand_frames_leave_objects_and_memory_flat():
    rng, device = np.random.default_rng(1), current_device()

    def run(frames):
        for frame in range(frames):
            tensor = tb.Tensor.empty(rng.integers(1, 40_000))
            with tensor._writing_on(device, True):
                pass
            if frame % 10 == 0:
                tensor.readback().result()
            assert pool.pooled_bytes <= 2**18
        tensor.release()
        pool.clear()
        gc.collect()
        device.collect()
        return live_buffers(), tracemalloc.take_snapshot()

    with tb.Allocator(budget=2**18) as pool:
        tracemalloc.start()
        try:
            # Python's own table of finalizers is rebuilt now and then. tracemalloc takes the first
            # rebuilding for growth, since it never saw the old table, so the first run is long too.
            (buffers, memory), (buffers_after, memory_after) = run(10_000), run(10_000)
        finally:
            tracemalloc.stop()
    assert buffers_after == buffers
    ours = [tracemalloc.Filter(False, tracemalloc.__file__)]
    growth = memory_after.filter_traces(ours).compare_to(memory.filter_traces(ours), "lineno")
    # The limit is half a pointer a frame.
    assert sum(line.size_diff for line in growth) < 40_000, "\n".join(map(str, growth[:5]))


def test_a_tensor_dropped_on_another_thread_dies_under_its_own_context():
    with tb.Allocator(budget=0):
        holder = list(buffered(64))
        name = holder.pop()
        with recorded("DeleteBuffers") as deleted:
            on_another_thread(holder.clear)
            assert not deleted
        on_gpu([1.0, 2.0]).take_ownership().release()
    assert not current_device().gl.IsBuffer(name)


def test_a_buffer_survives_the_collection_of_a_cycle_that_held_it():
    with tb.Allocator():
        tensor, name = buffered(64)
        tensor.itself = tensor
        del tensor
        gc.collect()
        reborn = on_gpu(np.full(64, 7, np.uint8))
        assert reborn._read_on(current_device()).name == name
        assert gpu_values(reborn).tolist() == [7] * 64


def test_a_pool_keeps_contexts_apart():
    pool = tb.Allocator()

    def use(value):
        with pool:
            return gpu_values(tb.Tensor([value])).tolist()

    assert [use(1), on_another_thread(lambda: use(2)), use(3)] == [[1], [2], [3]]


def test_a_failed_allocation_empties_the_pools_raises_and_does_no_harm():
    errors = []
    with tb.Allocator() as pool:
        idle = buffered(100_000)[1]
        tensor = tb.Tensor([1.0, 2.0])
        with (
            replaced(
                BufferData=lambda *_: errors.append(GL.OUT_OF_MEMORY),
                GetError=lambda real: errors.pop() if errors else real(),
            ),
            recorded("BufferData") as tries,
            deletions() as deleted,
            pytest.raises(MemoryError, match="memory_stats"),
        ):
            tensor.flush_cache()
        assert names(tries) == ["BufferData"] * 2
        assert pool.pooled_bytes == 0 and idle in deleted
        assert gpu_values(tensor).tolist() == [1, 2]


def test_running_out_of_cpu_memory_is_explained(monkeypatch):
    def refuse(*_):
        raise MemoryError

    tensor = tb.Tensor.zeros(10**6)
    tb.Allocator.default().clear()
    with monkeypatch.context() as patch, pytest.raises(tb.TexbridgeError, match="no CPU memory"):
        patch.setattr(pools.np, "empty", refuse)
        tensor.numpy()
    assert tensor[5] == 0


def test_memory_stats_name_the_live_tensors_and_count_storage_once():
    def listed():
        return [row for row in tb.memory_stats().tensors if row.name.startswith("stats ")]

    gc.collect()
    tb.Allocator.default().clear()  # An idle buffer that is somewhat larger would be reused.
    small = tb.Tensor([1.0], name="stats small")
    large = on_gpu(np.zeros(1024, np.float32), name="stats large")
    view = large.reshape((2, -1), name="stats view")
    assert listed() == [
        ("stats large", (1024,), "float32", 4096, 4096, 0),
        ("stats small", (1,), "float32", 4, 0, 4),
        ("stats view", (2, 512), "float32", 4096, 0, 0),
    ]
    assert "4,096             0  stats large (1024,) float32" in str(tb.memory_stats())
    large.release()
    del small
    assert listed() == [("stats view", view.shape, "float32", 4096, 4096, 0)]
