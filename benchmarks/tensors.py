"""The tensor's own costs, beside the raw calls that it wraps."""

import numpy as np

import texbridge as tb
from benchmarks.harness import NUMPY, OURS, Case
from benchmarks.scenes import fetch, on_gpu, picture

RAW = "raw moderngl call"


def _values(size):
    return picture(size)[None, ..., :3].astype(np.float32)


def element():
    values = _values((224, 224))
    reads = {OURS: tb.Tensor(values), NUMPY: values}
    return Case(
        {n: lambda x=x: [x[0, 5, 7, 2] for _ in range(1000)] for n, x in reads.items()}, calls=1000
    )


def download(size):
    values = _values(size)
    tensor, buffer = on_gpu(values), tb.context().buffer(values)
    contenders = {OURS: tensor.download, RAW: lambda: np.frombuffer(buffer.read(), np.float32)}
    return Case(contenders, io_bytes=2 * values.nbytes)


def readback(size):
    """A download that does not stall, waited for at once."""
    values = _values(size)
    tensor, buffer = on_gpu(values), tb.context().buffer(values)
    contenders = {
        OURS: lambda: tensor.readback().result(),
        RAW: lambda: np.frombuffer(buffer.read(), np.float32),
    }
    return Case(contenders, next_frame=lambda _: tensor.upload(values), io_bytes=2 * values.nbytes)


def upload(size):
    values = _values(size)
    tensor, buffer = on_gpu(values), tb.context().buffer(values)

    def ours():
        tensor.upload(values)
        assert tensor.location == "gpu"
        return tensor

    return Case(
        {OURS: ours, RAW: lambda: buffer.write(values) or buffer},
        lambda x: fetch(x.copy() if isinstance(x, tb.Tensor) else x),
        io_bytes=2 * values.nbytes,
    )


def rearranged(size, method, argument):
    """`astype` or `to_layout` of a tensor on the GPU."""
    values = _values(size)
    tensor = on_gpu(values)
    view = values.transpose(0, 3, 1, 2) if method == "to_layout" else values
    out = np.empty(view.shape, np.float32 if method == "to_layout" else argument)
    contenders = {
        OURS: lambda: getattr(tensor, method)(argument),
        NUMPY: lambda: np.copyto(out, view, casting="unsafe") or out,
    }
    return Case(contenders, io_bytes=values.nbytes + out.nbytes)
