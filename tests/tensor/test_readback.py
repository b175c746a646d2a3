import asyncio
import gc

import numpy as np
import pytest

import texbridge as tb
from support.tensor_tools import fences_held, names, on_gpu, recorded, replaced, shader_add
from texbridge.gl import constants as GL
from texbridge.gl import staging

pytestmark = pytest.mark.usefixtures("ctx")


@pytest.fixture(autouse=True, params=["buffer storage", "plain GL 4.3"])
def staging_reads(request, monkeypatch):
    """Run on both kinds of staging buffer, and list the reads of them."""
    if request.param != "buffer storage":
        monkeypatch.setattr(staging, "can_stay_mapped", lambda _: False)
    reads, receive = [], staging.DownloadBuffer.receive

    def record(self, *arguments):
        reads.append(self.name)
        assert bool(self.address) == (request.param == "buffer storage")
        receive(self, *arguments)

    monkeypatch.setattr(staging.DownloadBuffer, "receive", record)
    tb.Allocator.default().clear()
    with tb.Allocator():
        yield reads
    tb.Allocator.default().clear()


def test_nothing_is_read_before_the_fence_signals(staging_reads):
    tensor = on_gpu([1.0, 2.0])
    with fences_held() as timeouts, recorded("GetBufferSubData") as stalls:
        pending = tensor.readback()
        assert not pending.done()
        assert not tensor.prepare_cache(blocking=False)
    assert (timeouts, staging_reads, stalls) == ([0, 0], [], [])
    with fences_held(polls=2) as timeouts:
        assert pending.result().tolist() == [1, 2]
    assert len(timeouts) >= 3
    assert pending.done()


def test_the_copy_is_fenced_and_flushed():
    tensor = on_gpu([1.0])
    with recorded("CopyBufferSubData", "FenceSync", "Flush") as calls:
        tensor.readback()
    assert names(calls) == ["CopyBufferSubData", "FenceSync", "Flush"]


def test_each_readback_holds_its_own_frame():
    tensor, pending = tb.Tensor([0.0]), []
    for _ in range(5):
        pending.append(tensor.readback())
        shader_add(tensor, 1)
    assert pending[3].result()[0] == 3
    assert tensor[0] == 5
    tensor.release()
    on_gpu([9.0]).readback()
    assert [each.result()[0] for each in reversed(pending)] == [4, 3, 2, 1, 0]


def test_one_transfer_serves_all_readers(staging_reads):
    tensor = on_gpu([1.0, 2.0])
    with recorded("CopyBufferSubData") as copies:
        first, second = tensor.readback(), tensor.view().readback()
        while not tensor.prepare_cache(blocking=False):
            pass
        assert first.result()[0] == second.result()[0] == tensor[0] == 1
        assert tensor.readback().done()
    assert (len(copies), len(staging_reads)) == (1, 1)


def test_a_borrowed_buffer_is_caught_at_the_request():
    buffer = tb.context().buffer(np.float32([1]))
    tensor = tb.Tensor.from_buffer(buffer, 1)
    pending = tensor.readback()
    buffer.write(np.float32([2]))
    assert (tensor.readback().result()[0], pending.result()[0], tensor[0]) == (2, 1, 2)
    with pytest.raises(tb.TexbridgeError, match="readback"):
        tensor.prepare_cache(blocking=False)


def test_staging_buffers_are_reused_and_fences_deleted():
    tensor = on_gpu([0.0])
    gc.collect()
    shader_add(tensor, 0)
    with recorded("GenBuffers", "FenceSync", "DeleteSync") as calls:
        for frame in range(20):
            abandoned_or_read = tensor.readback()
            if frame % 2:
                assert abandoned_or_read.result()[0] == frame
            del abandoned_or_read
            shader_add(tensor, 1)
    made = names(calls)  # The last fence stays with the pooled buffer.
    assert (made.count("GenBuffers"), made.count("FenceSync"), made.count("DeleteSync")) == (
        1,
        20,
        19,
    )


def test_await_lets_other_tasks_run():
    order = []

    async def read():
        order.append((await on_gpu([4.0]).readback()).tolist())

    async def other():
        order.append("other")

    async def both():
        await asyncio.gather(read(), other())

    with fences_held(polls=3) as timeouts:
        asyncio.run(both())
    assert order == ["other", [4]]
    assert not any(timeouts)


def test_a_failed_wait_raises():
    pending = on_gpu([1.0]).readback()
    with (
        replaced(ClientWaitSync=lambda *_: GL.WAIT_FAILED),
        pytest.raises(tb.TexbridgeError, match="lost"),
    ):
        pending.result()
