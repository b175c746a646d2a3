"""Handing values to NumPy, PyTorch, copy and pickle without breaking either rule."""

import copy
import pickle

import numpy as np
import pytest

import texbridge as tb
from support.tensor_tools import (
    assert_same,
    dlpack_flags,
    gpu_values,
    names,
    on_gpu,
    shader_add,
    transfers,
)
from texbridge.tensor.dtypes import NAMES, resolve
from texbridge.tensor.intake import as_host_array, is_on_cuda

pytestmark = pytest.mark.usefixtures("ctx")


def address(array):
    return array.__array_interface__["data"][0]


HAND_OUTS = [
    tb.Tensor.numpy,
    tb.Tensor.download,
    np.asarray,
    np.from_dlpack,
    lambda t: t[:],
    lambda t: t.flat[:],
    lambda t: t.numpy()[::-1].T,
    lambda t: memoryview(t.numpy()),
    lambda t: np.from_dlpack(t.numpy()),
    lambda t: t.readback().result(),
]


@pytest.mark.parametrize("size", [3, 40_000])
@pytest.mark.parametrize("hand_out", HAND_OUTS)
def test_arrays_that_were_handed_out_keep_their_values(hand_out, size):
    tensor, frames = tb.Tensor.zeros(size), []

    def edit():
        with tensor.edit() as array:
            array += 1

    for write in (
        lambda: tensor.fill(1),
        lambda: tensor.__setitem__(np.s_[0:], 2),
        edit,
        lambda: shader_add(tensor, 1),
        lambda: tensor.upload(np.full(size, 5)),
        tensor.release,
    ):
        frames.append(hand_out(tensor))
        write()
    tb.Tensor.full(size, 9)
    assert [np.unique(frame).tolist() for frame in frames] == [[n] for n in range(6)]


def test_the_cache_is_reused_once_nobody_holds_it():
    tensor = on_gpu(np.zeros(100, np.float32))
    first = address(tensor.numpy())
    shader_add(tensor, 1)
    tensor[0] = 5
    assert address(tensor.numpy()) == first


def test_the_cache_cannot_be_written_through_a_hand_out():
    tensor = tb.Tensor([[1.0, 2.0]])
    for array in (tensor.numpy(), np.asarray(tensor), tensor[0], tensor.readback().result()):
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.flags.writeable = True
    for array in (np.array(tensor), tensor.download(), np.from_dlpack(tensor)):
        if array.flags.writeable:
            array[:] = 0
    assert tensor.numpy().tolist() == [[1, 2]]


def test_each_value_crosses_once():
    tensor = tb.Tensor([1.0, 2.0])
    with transfers() as moved:
        shader_add(tensor, 1)
        shader_add(tensor.view(), 1)
        assert (tensor[0], tensor.view().numpy()[1], tensor.download()[0]) == (3, 4, 3)
        assert gpu_values(tensor).tolist() == [3, 4]
        assert tensor.location == "both"
    assert names(moved) == ["upload", "download"]


def test_requests_to_share_are_refused_in_the_protocols_terms():
    tensor = tb.Tensor([1.0])
    with pytest.raises(BufferError, match="only a copy"):
        np.from_dlpack(tensor, copy=False)
    with pytest.raises(ValueError, match="copy=False"):
        np.asarray(tensor, np.int8, copy=False)
    assert_same(np.asarray(tensor, np.int8), np.int8([1]))


@pytest.mark.parametrize("name", NAMES)
def test_pytorch_round_trip(torch, name):
    values = np.arange(6).reshape(2, 3).astype(resolve(name))
    theirs = torch.from_dlpack(on_gpu(values))
    assert (theirs.dtype, theirs.tolist()) == (getattr(torch, name), values.tolist())
    assert_same(tb.Tensor(theirs.T), values.T)
    assert address(as_host_array(theirs)) == theirs.data_ptr()
    assert resolve(theirs.dtype) == values.dtype
    assert not is_on_cuda(theirs)


def test_pytorch_cannot_write_behind_our_back(torch):
    tensor = tb.Tensor([1.0, 2.0])
    for theirs in (torch.from_dlpack(tensor), tensor.to_torch("cpu")):
        theirs += 5
    with tensor.edit() as array:
        array = torch.from_numpy(array)
        array *= 2
    array += 100
    assert tensor.numpy().tolist() == [2, 4]


def test_awkward_pytorch_tensors(torch):
    weights = torch.tensor([1.0, 2.0], requires_grad=True)
    assert tb.Tensor(weights * 2).numpy().tolist() == [2, 4]
    assert tb.Tensor([weights, weights]).numpy().tolist() == [[1, 2], [1, 2]]
    assert tb.Tensor(weights.expand(2, 2)).numpy().tolist() == [[1, 2], [1, 2]]
    conjugate = torch.tensor([1 + 2j]).conj()
    assert (tb.Tensor(conjugate)[0], tb.Tensor(conjugate.imag)[0]) == (1 - 2j, -2)
    for refused in (
        torch.empty(2, device="meta"),
        torch.eye(2).to_sparse(),
        torch.zeros(2, dtype=torch.float8_e5m2),
    ):
        with pytest.raises(tb.TexbridgeError):
            tb.Tensor(refused)


def test_a_producer_from_before_dlpack_1():
    class Old:
        def __dlpack_device__(self):
            return 1, 0

        def __dlpack__(self, stream=None):
            return np.int16([1, 2]).__dlpack__()

    assert_same(tb.Tensor(Old()), np.int16([1, 2]))


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "bool"])
@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda t: pickle.loads(pickle.dumps(t))]
)
def test_clones_are_independent(clone, dtype):
    tensor = on_gpu([[1, 0]], dtype=dtype, layout="NCHW", name="mask")
    cloned = clone(tensor)
    tensor.fill(0)
    cloned[0, 1] = 1
    assert (cloned.layout, cloned.name) == ("NCHW", "mask")
    assert_same(cloned, np.ones((1, 2), resolve(dtype)))
    assert not tensor.numpy().any()


def test_the_stored_form_is_plain_and_versioned():
    state = tb.Tensor(np.uint16([1, 2])).__getstate__()
    assert state == {
        "version": 3, "shape": (2,), "dtype": "uint16", "layout": None, "name": "",
        "data": b"\1\0\2\0", "mapping": None, "alpha": None,
    }  # fmt: skip
    assert type(state["shape"]) is tuple
    for change, words in (({"version": 4}, "format 4"), ({"data": b"\1\0"}, "damaged")):
        with pytest.raises(tb.TexbridgeError, match=words):
            tb.Tensor.__new__(tb.Tensor).__setstate__(state | change)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_an_export_says_that_it_is_a_copy(dtype):
    capsule = tb.Tensor.ones(3, dtype).__dlpack__(max_version=(1, 0))
    assert dlpack_flags(capsule) == 0b10  # DLPACK_FLAG_BITMASK_IS_COPIED, and not read-only
    # NumPy's own copying export is the oracle for where the flag lies.
    assert dlpack_flags(np.ones(3).__dlpack__(max_version=(1, 0), copy=True)) == 0b10
