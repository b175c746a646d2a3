"""The conversions' working memory, which shares the default pool with tensors."""

import numpy as np
import pytest

import texbridge as tb
from support.tensor_tools import deletions, on_another_thread, on_gpu, recorded, replaced
from texbridge.gl import constants as GL
from texbridge.gl import pool
from texbridge.gl.scratch import scratch, scratch_buffer

MIB = 2**20


@pytest.fixture(autouse=True)
def default(ctx):
    allocator = tb.Allocator.default()
    allocator.clear()
    yield allocator
    allocator.budget = pool.DEFAULT_BUDGET
    allocator.clear()


def name_of(device, purpose, nbytes):
    with device.guard:
        return scratch_buffer(device, purpose, nbytes).name


def test_it_is_rounded_as_tensors_are_and_reported_with_the_pool(device, default):
    before = tb.memory_stats()
    with device.guard:
        size = scratch_buffer(device, "test", 1_000_001).size
    with on_gpu(np.zeros(1_000_001, np.uint8)) as tensor:
        assert tensor._read_on(device).size == size
        pending = tensor.readback()
        assert tb.memory_stats().readback_bytes - before.readback_bytes == size
        del pending
    stats = tb.memory_stats()
    assert stats.working_bytes >= size
    assert stats.pooled_bytes - before.pooled_bytes == default.pooled_bytes
    # The rest is the tensor's buffer, its cache and its readback's staging buffer.
    assert default.pooled_bytes - stats.working_bytes == 3 * size
    default.clear()
    assert tb.memory_stats().working_bytes == 0


def test_a_drifting_size_keeps_its_buffer_and_purposes_stay_apart(device):
    first = name_of(device, "test", 1_000_000)
    with recorded("GenBuffers") as made:
        assert {name_of(device, "test", 1_000_000 + n) for n in range(0, 40_000, 999)} == {first}
    assert not made
    assert name_of(device, "other", 1_000_000) != first


def test_one_budget_evicts_the_least_recently_used_of_either_kind(device, default):
    default.budget = 2 * MIB
    hot = name_of(device, "hot", MIB)
    with tb.Tensor.empty(MIB, "uint8") as tensor:
        idle = tensor._read_on(device).name
    assert name_of(device, "hot", MIB) == hot
    name_of(device, "new", MIB)
    device.collect()
    assert (device.gl.IsBuffer(hot), device.gl.IsBuffer(idle)) == (1, 0)
    assert default.pooled_bytes == 2 * MIB


def test_nothing_takes_it_away_while_its_call_runs(device, default):
    default.budget = 0
    with device.guard:
        names = [name_of(device, f"part {n}", 100) for n in range(300)]
        default.clear()
        on_another_thread(default.clear)
        pool.make_room(device)
        with tb.Tensor.empty(65536, "uint8") as tensor:
            assert tensor._read_on(device).name not in names
        assert all(map(device.gl.IsBuffer, names))
        assert [name_of(device, f"part {n}", 100) for n in range(300)] == names
    with device.guard:  # The next call starts by going back under the budget.
        assert not any(map(device.gl.IsBuffer, names))


def test_a_call_finds_its_object_again_while_the_pool_is_locked(device):
    with device.guard, pool.DEFAULT._lock:
        first = scratch(device, "test", 1, object)
        assert scratch(device, "test", 1, object) is first


def test_a_failed_allocation_frees_the_memory_of_earlier_calls_only(device):
    earlier, errors, alive = name_of(device, "earlier", MIB), [], []

    def fail_once(real, *arguments):
        alive.append((earlier not in deleted, ours not in deleted))
        return errors.append(GL.OUT_OF_MEMORY) if len(alive) == 1 else real(*arguments)

    def report(real):
        return errors.pop() if errors else real()

    with device.guard:
        ours = name_of(device, "ours", MIB)
        with deletions() as deleted, replaced(BufferData=fail_once, GetError=report):
            name_of(device, "more", MIB)
    assert alive == [(1, 1), (0, 1)]


def test_more_than_a_buffer_holds_is_refused(device):
    with device.guard, pytest.raises(tb.TexbridgeError, match=r"The test needs 3\.00 GiB"):
        scratch_buffer(device, "test", 3 * 2**30)
