"""Pickles, old and new, and the record of whether anyone stated a tensor's layout."""

import copy
import pickle

import numpy as np
import pytest

import texbridge as tb


def stored(data, name):
    return pickle.loads((data / "stored-dc973c4" / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("layout", [None, "NHWC", "NCHW"])
def test_views_copies_and_pickles_know_whether_the_layout_was_stated(layout):
    shape = 1, 3, 8, 8
    tensor = tb.Tensor(np.zeros(shape), layout=layout)
    for each in (
        tensor,
        tensor.view(),
        tensor.reshape((3, 8, 8)),
        tensor.astype("uint8"),
        copy.deepcopy(tensor),
        pickle.loads(pickle.dumps(tensor)),
        tb.Tensor(tensor),
        tb.Tensor.empty_like(tensor),
        tb.Tensor.empty(shape, layout=layout),
        tb.Tensor.ones(shape, layout=layout),
    ):
        assert (each.layout, each._layout_stated) == (layout or "NHWC", layout is not None)
    assert tensor.reshape(shape, layout="NHWC")._layout_stated
    assert tensor.to_layout("NHWC")._layout_stated


def test_tensors_of_the_first_format_open(data):
    small, planar = stored(data, "tensor_uint8"), stored(data, "tensor_float32_nchw")
    assert (small.dtype, small.layout, small._layout_stated) == (np.uint8, "NHWC", False)
    assert (planar.dtype, planar.layout, planar._layout_stated) == (np.float32, "NCHW", True)
    assert small.numpy().ravel().tolist() == list(range(24))
    assert (planar.numpy().ravel() * 8).tolist() == list(range(24))
    scalar = stored(data, "tensor_complex_rank0")
    assert (scalar.shape, scalar[()]) == ((), 1 - 2j)


def test_a_shape_of_the_first_format_opens(data):
    shape = stored(data, "shape")
    assert (type(shape), shape) == (tb.Shape, (2, 3))


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_whatever_pickles_has_a_version_and_refuses_a_newer_one(monkeypatch, protocol):
    with tb.Tensor([1.0]):
        stats = tb.memory_stats()
    for thing in (tb.Shape(()), tb.Shape((2, 3)), stats, stats.tensors[0]):
        back = pickle.loads(pickle.dumps(thing, protocol))
        assert (type(back), back) == (type(thing), thing)
        with monkeypatch.context() as patch:
            module = "shape" if isinstance(thing, tb.Shape) else "stats"
            patch.setattr(f"texbridge.tensor.{module}._PICKLE_VERSION", 99)
            from_the_future = pickle.dumps(thing, protocol)
        with pytest.raises(tb.TexbridgeError, match="format 99"):
            pickle.loads(from_the_future)
