"""Uploads and downloads, as a discrete card needs them. llvmpipe would forgive any order."""

import ctypes

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import texbridge as tb
from support.tensor_tools import fences_held, names, on_gpu, recorded, replaced
from texbridge.gl import buffer as buffers
from texbridge.gl import constants as GL
from texbridge.gl import staging
from texbridge.gl.buffer import Buffer
from texbridge.gl.tuning import GPU, SOFTWARE

CHUNK = 1024
CPU_ACCESS = "BufferSubData", "GetBufferSubData", "MapBufferRange"


@pytest.fixture(autouse=True)
def small_chunks(device, monkeypatch):
    monkeypatch.setattr(device, "tuning", GPU)
    monkeypatch.setattr(staging, "_CHUNK_BYTES", CHUNK)
    monkeypatch.setattr(staging, "_MOST_UPLOAD_CHUNKS", 4)
    monkeypatch.setattr(buffers, "_MOST_INLINE_BYTES", 64)
    forget_staging(device)
    yield
    forget_staging(device)


def forget_staging(device):
    tb.Allocator.default().clear()
    ring = device.singletons[staging._new_ring]
    ring.clear()
    ring.append(0)


@pytest.fixture
def cpu_copies(monkeypatch):
    """List the length of each copy that the CPU makes to or from mapped memory."""
    lengths, memmove = [], ctypes.memmove
    monkeypatch.setattr(ctypes, "memmove", lambda *each: lengths.append(each[2]) or memmove(*each))
    return lengths


def noise(nbytes, seed=0):
    return np.random.default_rng(seed).integers(0, 256, nbytes, np.uint8)


@pytest.mark.parametrize("kind", ["GL 4.5", "GL 4.3", "software"])
@given(st.lists(st.tuples(st.integers(0, 6000), st.integers(0, 6000)), min_size=1, max_size=6))
def test_any_ranges_arrive_and_come_back(device, monkeypatch, kind, ranges):
    if kind == "GL 4.3":
        monkeypatch.setattr(device, "direct_state_access", False)
        monkeypatch.setattr(staging, "can_stay_mapped", lambda _: False)
    monkeypatch.setattr(device, "tuning", SOFTWARE if kind == "software" else GPU)
    buffer, expected = Buffer(device, 12_000), np.zeros(12_000, np.uint8)
    buffer.fill(b"\0", 12_000)
    for offset, nbytes in ranges:
        values = expected[offset : offset + nbytes] = noise(nbytes, offset)
        buffer.write(values, offset)
        values[:] = 0  # The caller may reuse its array at once.
    for offset, nbytes in [*ranges, (0, 12_000)]:
        got = np.empty(nbytes, np.uint8)
        buffer.read_into(got, offset)
        assert got.tobytes() == expected[offset : offset + nbytes].tobytes()


def test_the_cpu_copies_once_and_never_touches_the_ssbo(device, cpu_copies):
    values = noise(5000)
    with recorded("BufferData", *CPU_ACCESS) as calls:
        tensor = tb.Tensor.empty(5000, "uint8")
        with tensor._writing_on(device, True) as ssbo:
            pass
        tensor.upload(values)
        assert sum(cpu_copies) == 5000
        assert tensor.numpy().tobytes() == values.tobytes()
        assert sum(cpu_copies) == 10_000
    assert [(call[0], call[-1]) for call in calls if call[1] == ssbo.name] == [
        ("BufferData", GL.STATIC_COPY)
    ]
    assert set(names(calls)) == {"BufferData", "MapBufferRange"}


def test_warm_transfers_allocate_map_and_bind_nothing(ctx):
    tensor = on_gpu(noise(3000))

    def frame(n):
        tensor.upload(noise(3000, n))
        assert tensor.download().tobytes() == noise(3000, n).tobytes()

    with replaced(ClientWaitSync=lambda real, sync, flags, _: real(sync, flags, 10**9)):
        frame(0)
        with recorded("GenBuffers", "MapBufferRange", "BindBuffer", "MemoryBarrier") as calls:
            for n in range(10):
                frame(n)
    assert not calls


def test_a_small_table_is_one_call(device):
    buffer = Buffer(device, 64)
    with recorded("BufferSubData", "CopyBufferSubData", "FenceSync", "BindBuffer") as calls:
        buffer.write(noise(64))
    assert names(calls) == ["BufferSubData"]


def test_a_download_reads_each_chunk_after_its_fence_and_overlaps_the_next(monkeypatch):
    tensor, memmove = on_gpu(noise(3 * CHUNK)), ctypes.memmove
    with (
        fences_held(polls=1),
        recorded("CopyBufferSubData", "FenceSync", "Flush", "ClientWaitSync") as calls,
    ):
        monkeypatch.setattr(ctypes, "memmove", lambda *a: calls.append(["read"]) or memmove(*a))
        assert tensor.download().tobytes() == noise(3 * CHUNK).tobytes()
    request, receive = ["CopyBufferSubData", "FenceSync", "Flush"], ["ClientWaitSync", "read"]
    assert names(calls) == [*request * 2, "ClientWaitSync", *receive, *request, *receive * 2]


def test_an_upload_never_overwrites_what_a_slow_gpu_has_yet_to_copy(device):
    """The GPU is played as late as GL allows: it copies only when the CPU waits for it."""
    buffer, values = Buffer(device, 20 * CHUNK), noise(20 * CHUNK)
    queue, waits = [], []

    def fence(real, *arguments):
        queue.append(real(*arguments))
        return queue[-1]

    def run_until(sync):
        while queue:
            command = queue.pop(0)
            if command == sync:
                break
            if callable(command):
                command()
        device.ctx.finish()

    def wait(real, sync, flags, timeout):
        if sync in queue:
            if not timeout:
                return GL.TIMEOUT_EXPIRED
            waits.append(sync)
            run_until(sync)
        return real(sync, flags, 10**9)

    with (
        replaced(
            CopyBufferSubData=lambda real, *each: queue.append(lambda: real(*each)),
            FenceSync=fence,
            ClientWaitSync=wait,
        ),
        recorded("GenBuffers") as made,
    ):
        for start in range(0, values.size, 512):
            buffer.write(values[start : start + 512], start)
        run_until(None)
    assert (len(made), len(waits)) == (4, 16)  # It waits only once the ring is full.
    got = np.empty_like(values)
    buffer.read_into(got)
    assert got.tobytes() == values.tobytes()


def test_a_software_renderer_copies_directly(device, monkeypatch):
    monkeypatch.setattr(device, "tuning", SOFTWARE)
    tensor = on_gpu(noise(5000))
    with recorded("CopyBufferSubData", "FenceSync", *CPU_ACCESS) as calls:
        tensor.upload(noise(5000, 1))
        assert tensor.numpy().tobytes() == noise(5000, 1).tobytes()
    assert names(calls) == ["BufferSubData", "GetBufferSubData"]


def test_frames_of_real_size_keep_their_values_while_others_are_in_flight(device, monkeypatch):
    monkeypatch.undo()
    monkeypatch.setattr(device, "tuning", GPU)
    frames = [noise(1080 * 1920 * 3, seed) for seed in range(4)]
    tensor, pending = on_gpu(frames[0]), []
    for frame in frames:
        tensor.upload(frame)
        pending.append(tensor.readback())
    tensor.upload(frames[1])
    assert np.array_equal(tensor.download(), frames[1])
    assert all(map(np.array_equal, [each.result() for each in pending], frames))
