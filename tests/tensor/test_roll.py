"""Tensor.roll, against numpy.roll."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import texbridge as tb
from support.pictures import noise, texture_of
from support.planning import steady
from support.tensor_tools import assert_same, gpu_values, on_gpu, transfers
from texbridge.tensor.dtypes import NAMES, resolve

pytestmark = pytest.mark.usefixtures("ctx")


def random_bits(shape, name):
    dtype = resolve(name)
    raw = noise(int(np.prod(shape)) * dtype.itemsize)
    return (raw & 1 if dtype.kind == "b" else raw).view(dtype).reshape(shape)


@given(
    st.lists(st.integers(1, 5), min_size=1, max_size=8),
    st.sampled_from(list(NAMES)),
    st.integers(-(2**70), 2**70) | st.integers(-6, 6),
)
def test_any_shape_dtype_and_shift(tuning, shape, name, shift):
    values = random_bits(shape, name)
    for axis in range(-1, len(shape)):
        there, here = on_gpu(values), tb.Tensor(values)
        with transfers() as moved:
            there.roll(shift, axis)
            here.roll(shift, axis)
        assert (moved, there.location, here.location) == ([], "gpu", "cpu")
        assert_same(there, np.roll(values, shift % shape[axis], axis))
        assert_same(here, there)


@pytest.mark.parametrize("make", [on_gpu, tb.Tensor])
@pytest.mark.parametrize("axis", [0, 1])
def test_views_see_it_and_arrays_that_were_handed_out_do_not(make, axis):
    values = noise(23)
    whole = make(values)
    before, part = whole.numpy(), whole.view()
    part.resize((3, 7))
    part.roll(2, axis)
    assert_same(whole, np.append(np.roll(values[:21].reshape(3, 7), 2, axis), values[21:]))
    assert_same(before, values)


@pytest.mark.parametrize("axis", [0, 1])
def test_a_borrowed_buffer_that_ends_in_a_partial_texel(ctx, axis):
    values = noise((3, 7))
    buffer = ctx.buffer(values)
    tb.Tensor.from_buffer(buffer, values.shape, "uint8").roll(-1, axis)
    assert buffer.read() == np.roll(values, -1, axis).tobytes()


def test_a_newer_cache_counts():
    tensor = on_gpu(np.zeros((2, 3), np.int32))
    tensor[0, 0] = 7
    tensor.roll(1, 1)
    assert gpu_values(tensor).tolist() == [[0, 7, 0], [0, 0, 0]]


def test_a_tensor_larger_than_a_storage_block(device, monkeypatch):
    monkeypatch.setattr(device.limits, "storage_block", 1024)
    values = noise((7, 11, 67), np.uint16)
    tensor = on_gpu(values)
    tensor.roll(4, 1)
    assert_same(tensor, np.roll(values, 4, 1))


def test_a_stack_of_the_last_frames_compiles_and_allocates_nothing(ctx, tuning):
    frames = noise((7, 6, 10, 1))
    textures = [texture_of(ctx, frame) for frame in frames]
    clip, stack = tb.Tensor.zeros((4, 6, 10, 1), "uint8"), tb.Tensor.zeros((1, 6, 10, 4), "uint8")

    def push(texture):
        clip.roll(-1, 0)
        tb.to_tensor(texture, out=clip, batch=3)
        stack.roll(-1, -1)
        tb.to_tensor(texture, out=stack, to_channel=3, channels=1)

    for texture in textures[:2]:
        push(texture)
    with steady():
        for texture in textures[2:]:
            push(texture)
        for shift in (0, 1, 2, -3):
            stack.roll(shift, -1)
    assert_same(clip, frames[3:])
    assert_same(stack, frames[3:].transpose(3, 1, 2, 0))


def test_an_empty_tensor_and_refusals():
    empty, tensor = tb.Tensor.zeros((0, 3)), on_gpu(np.arange(6).reshape(2, 3))
    empty.roll(1, 0)
    assert empty.numpy().shape == (0, 3)
    for arguments, words in [((1, 2), "axis is 2"), ((0.5, 0), "shift"), ((1, (0, 1)), "axis")]:
        with pytest.raises(tb.TexbridgeError, match=words):
            tensor.roll(*arguments)
    with tensor.edit(), pytest.raises(tb.TexbridgeError, match="edit"):
        tensor.roll(1, 0)
    assert tensor.numpy().tolist() == [[0, 1, 2], [3, 4, 5]]
