"""What the tensor tests share."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest import mock

import numpy as np

import texbridge as tb
from texbridge.gl import constants as GL
from texbridge.gl.buffer import Buffer
from texbridge.gl.context import current_device
from texbridge.tensor import dlpack

ADD = """
#version 430
layout(local_size_x = 1) in;
layout(std430, binding = 3) buffer Values { float values[]; };
uniform float amount;
void main() { values[gl_GlobalInvocationID.x] += amount; }
"""


def on_gpu(data, **options):
    """Return a tensor whose values are on the GPU alone."""
    tensor = tb.Tensor(data, **options)
    tensor.flush_cache()
    return tensor


def run_add(count, amount):
    """Add to the floats at binding 3, as a user's shader would."""
    shader = current_device().singletons[_add_shader]
    shader["amount"] = amount
    shader.run(count)


def shader_add(tensor, amount):
    with tensor.bind(3):
        run_add(tensor.size, amount)


def gpu_values(tensor):
    """Read the SSBO through moderngl, past the cache."""
    with tensor.bind(readonly=True) as buffer:
        data = buffer.read(tensor.nbytes) if tensor.nbytes else b""
    return np.frombuffer(data, tensor.dtype).reshape(tensor.shape)


_DIRECT_NAMES = {
    "GenBuffers": "CreateBuffers",
    "BufferData": "NamedBufferData",
    "BufferStorage": "NamedBufferStorage",
    "BufferSubData": "NamedBufferSubData",
    "GetBufferSubData": "GetNamedBufferSubData",
    "CopyBufferSubData": "CopyNamedBufferSubData",
    "MapBufferRange": "MapNamedBufferRange",
}


@contextmanager
def replaced(**functions):
    """Put `function(real, *arguments)` in place of the GL functions so named.

    A buffer function's name also stands for its twin in direct state access.
    """
    gl = current_device().gl
    functions |= {_DIRECT_NAMES[n]: f for n, f in functions.items() if n in _DIRECT_NAMES}
    real = {name: getattr(gl, name) for name in functions}
    for name, function in functions.items():
        setattr(gl, name, lambda *args, f=function, r=real[name]: f(r, *args))
    try:
        yield
    finally:
        for name, function in real.items():
            setattr(gl, name, function)


@contextmanager
def recorded(*names):
    """Yield a growing list of the (name, *arguments) of these GL calls."""
    calls = []

    def recorder(name):
        def record(real, *arguments):
            calls.append((name, *arguments))
            return real(*arguments)

        return record

    with replaced(**{name: recorder(name) for name in names}):
        yield calls


@contextmanager
def transfers():
    """Yield a growing list of ("upload" or "download", offset, bytes), whichever way they go."""
    moved = []

    def recorder(direction, real):
        def record(buffer, array, offset=0):
            moved.append((direction, offset, array.nbytes))
            real(buffer, array, offset)

        return record

    with (
        mock.patch.object(Buffer, "write", recorder("upload", Buffer.write)),
        mock.patch.object(Buffer, "read_into", recorder("download", Buffer.read_into)),
    ):
        yield moved


@contextmanager
def fences_held(polls=10**9):
    """Keep fences unsignalled for so many polls. Yields the timeout of each."""
    timeouts = []

    def wait(real, sync, flags, timeout):
        timeouts.append(timeout)
        return GL.TIMEOUT_EXPIRED if len(timeouts) <= polls else real(sync, flags, timeout)

    with replaced(ClientWaitSync=wait):
        yield timeouts


@contextmanager
def deletions():
    """Yield a growing list of deleted buffers. IsBuffer cannot tell, since GL reuses names."""
    deleted = []

    def delete(real, count, pointer):
        deleted.append(pointer._obj.value)
        real(count, pointer)

    with replaced(DeleteBuffers=delete):
        yield deleted


def names(calls):
    return [call[0] for call in calls]


def on_another_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def assert_same(got, expected):
    """Compare shape, dtype and every bit."""
    got, expected = np.asarray(got), np.asarray(expected)
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    assert got.tobytes() == expected.tobytes(), f"{got} != {expected}"


def dlpack_flags(capsule):
    """Return the flags of a DLManagedTensorVersioned, the last field before its tensor."""
    return ctypes.c_uint64.from_address(ctypes.addressof(dlpack.Header.of(capsule)) - 8).value


def _add_shader(device):
    return device.ctx.compute_shader(ADD)
