"""A check for each way in which values travel, and for the order of the GPU's work."""

import time
from importlib.util import find_spec

import numpy as np

import texbridge as tb
from texbridge.cli.check.cases import (
    HEIGHT,
    WIDTH,
    Results,
    Unavailable,
    check,
    noise,
    on_gpu,
    texture_of,
)

_FENCE_SECONDS = 2
_INVERT = """#version 430
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Values { uint values[]; };
void main() { values[gl_GlobalInvocationID.x] ^= ~0u; }
"""


@check("uploads and downloads")
def _round_trips() -> Results:
    for nbytes in (1001, 10_000_001):  # A large transfer is staged, in several chunks.
        values = noise(nbytes)
        yield on_gpu(values).copy().download(), values
    tensor = on_gpu(noise(1001, dtype="int16"))
    tensor.fill(-7)
    yield tensor, np.full(1001, -7)


@check("fences")
def _fences() -> Results:
    frames = noise(4, HEIGHT, WIDTH, 4)
    tensor, pending = tb.Tensor.empty((1, HEIGHT, WIDTH, 4), "uint8"), []
    for frame in frames:
        pending.append(tb.to_tensor(frame, out=tensor).readback())
    deadline = time.monotonic() + _FENCE_SECONDS
    while not (signalled := pending[-1].done()) and time.monotonic() < deadline:
        time.sleep(0.001)
    yield np.concatenate([each.result() for each in pending]), frames
    if not signalled:
        raise TimeoutError(f"a fence that was polled did not signal in {_FENCE_SECONDS} seconds")


@check("calls with no wait between")
def _barriers() -> Results:
    pictures = noise(20, HEIGHT, WIDTH, 4)
    target, results = texture_of(pictures[0]), []
    for picture in pictures:  # Each step reuses memory that the one before has read or written.
        tb.to_render_texture(tb.to_tensor(picture), target)
        results.append(tb.to_tensor(target, dtype="uint8").astype("float16"))
    yield np.concatenate([each.numpy() for each in results]), pictures


@check("your own shaders and buffers")
def _own_buffers() -> Results:
    ctx, picture = tb.context(), noise(1, 8, 8, 4)
    buffer = ctx.buffer(reserve=picture.nbytes)
    tensor = tb.to_tensor(picture, out=tb.Tensor.from_buffer(buffer, picture.shape, "uint8"))
    with tensor.bind(0):
        ctx.compute_shader(_INVERT).run(picture.nbytes // 4)
    yield np.frombuffer(buffer.read(), np.uint8), ~picture.ravel()


@check("CUDA")
def _cuda() -> Results:
    if not (find_spec("cuda") and find_spec("cuda.bindings")):
        raise Unavailable("cuda-bindings is not installed")
    if "NVIDIA" not in tb.context().info["GL_VENDOR"]:
        raise Unavailable("the GL driver is not NVIDIA's")
    picture = noise(1, HEIGHT, WIDTH, 4)
    with tb.to_tensor(picture, dtype="uint8").cuda(readonly=True) as view:
        copy = tb.Tensor(view)
    yield tb.to_tensor(copy, dtype="uint8"), picture
