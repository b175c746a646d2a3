"""Threads, DataLoader workers, Dask and forks."""

import gc
import os
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import texbridge as tb
from support import worker_tasks as tasks
from support.pictures import assert_close, pillow_resize
from support.windows import PATIENCE, ROOT, python
from texbridge.gl.wrappers import is_released
from texbridge.tensor.cuda import runtime as cuda_runtime


@pytest.fixture(scope="module")
def expected():
    """The tensors of one process, which are Pillow's to within its two 8-bit roundings."""
    arrays = np.concatenate([tasks.convert(n).numpy() for n in range(tasks.COUNT)])
    for n, array in enumerate(arrays):
        resized = pillow_resize(tasks.picture(n), (24, 16), "bilinear")
        assert_close((array.transpose(1, 2, 0) + 1) / 2, resized / 255, 1 / 255)
    return arrays


def test_threads_get_their_own_contexts_which_end_with_them(ctx, expected):
    together = threading.Barrier(tasks.COUNT)

    def work(index):
        together.wait(PATIENCE)
        left_on_gpu = tasks.convert(index)
        return tb.context(), tasks.convert(index).numpy(), left_on_gpu

    with ThreadPoolExecutor(tasks.COUNT) as pool:
        contexts, arrays, stranded = zip(*pool.map(work, range(tasks.COUNT)), strict=True)
    gc.collect()
    np.testing.assert_array_equal(np.concatenate(arrays), expected)
    assert len({id(each) for each in (ctx, *contexts)}) == tasks.COUNT + 1
    assert all(map(is_released, contexts))
    with pytest.raises(tb.TexbridgeError, match="its thread ended"):
        stranded[0].numpy()
    assert tb.context() is ctx


def test_a_dataloader_gives_the_tensors_of_one_process(torch, expected):
    options = {"num_workers": 2, "multiprocessing_context": "spawn"}
    loader = torch.utils.data.DataLoader(tasks.Pictures(), 3, **options)
    batches, pids = zip(*loader, strict=True)
    np.testing.assert_array_equal(np.concatenate([each.numpy() for each in batches]), expected)
    assert len({int(pid) for each in pids for pid in each} - {os.getpid()}) == 2


@pytest.mark.ecosystem
def test_dask_gives_the_tensors_of_one_process(expected):
    import psutil
    from dask.distributed import Client

    lut = tb.Lut.from_function(lambda rgb: rgb[:, ::-1], 5)
    options = {"host": "127.0.0.1", "dashboard_address": None}
    with Client(n_workers=2, threads_per_worker=2, **options) as client:
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        listening = [c for p in family for c in p.net_connections() if c.status == "LISTEN"]
        assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
        arrays = client.map(tasks.convert_to_share, range(tasks.COUNT), transform=tasks.TRANSFORM)
        images = client.gather(client.map(tasks.paint, arrays, lut=lut))
        tensors = client.gather(arrays)
    assert {(type(each), each.layout) for each in tensors} == {(tb.Tensor, "NCHW")}
    np.testing.assert_array_equal(np.concatenate(tensors), expected)
    swapped = (expected[:, ::-1].transpose(0, 2, 3, 1) + 1) * 127.5
    np.testing.assert_array_equal(np.stack(images), swapped.round())


FORK = """
import multiprocessing, sys
from support import worker_tasks as tasks
import texbridge as tb

def child(inherited, pipe):
    for action in (lambda: tasks.convert(0), tb.context, inherited.numpy):
        try:
            action()
            pipe.send("worked")
        except tb.TexbridgeError as error:
            pipe.send(str(error))

def fork(inherited):
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=child, args=(inherited, theirs))
    process.start()
    process.join(60)
    process.kill()
    assert process.exitcode == 0
    print(*(ours.recv() for _ in range(3)), sep="\\n")

fork(tb.Tensor([1.0]))
tensor = tasks.convert(1)
fork(tensor)
assert (tensor.numpy() == tasks.convert(1).numpy()).all()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_fork_works_before_gl_and_names_the_remedy_after():
    lines = python("-c", FORK, cwd=ROOT / "tests").stdout.splitlines()
    assert lines[:3] == ["worked"] * 3
    assert len(lines) == 6
    assert all("multiprocessing_context='spawn'" in line for line in lines[3:])


@pytest.mark.parametrize("module", ["PIL.Image", "torch"])
def test_a_library_that_another_thread_is_still_importing(module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, types.ModuleType(module))
    tensor = tb.to_tensor(np.uint8([[0, 255]]), dtype=np.float32)
    assert tensor.numpy().ravel().tolist() == [0, 1]
    assert cuda_runtime.stream_handle(None, 0) == cuda_runtime.stream_handle(0, 0)
