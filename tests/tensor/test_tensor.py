"""Creating, describing, indexing and viewing tensors."""

import subprocess
import sys

import numpy as np
import pytest

import texbridge as tb
from support.tensor_tools import (
    assert_same,
    gpu_values,
    names,
    on_another_thread,
    on_gpu,
    transfers,
)
from texbridge.gl.context import current_device
from texbridge.tensor.dtypes import NAMES, resolve

pytestmark = pytest.mark.usefixtures("ctx")


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ([[1.5, 2], [3, 4]], np.float32([[1.5, 2], [3, 4]])),
        ([1, 2], np.int64([1, 2])),
        ([True], np.array([True])),
        ([1j], np.complex64([1j])),
        (2.5, np.float32(2.5)),
        ([], np.float32([])),
        (range(3), np.arange(3)),
        (np.float64(0.1), np.float64(0.1)),
        ([np.float64([0.1]), np.float64([0.2])], np.float64([[0.1], [0.2]])),
        (np.array([1, 2], ">u2"), np.uint16([1, 2])),
        (np.arange(6).reshape(2, 3).T, np.array([[0, 3], [1, 4], [2, 5]])),
    ],
)
def test_data_gives_the_shape_and_the_dtype(data, expected):
    assert_same(tb.Tensor(data), expected)


def test_creation_copies_reshapes_and_converts():
    data = np.arange(6)
    tensor = tb.Tensor(data, (2, -1), dtype="float16")
    data[:] = 0
    assert_same(tensor, np.float16([[0, 1, 2], [3, 4, 5]]))
    assert tb.Tensor([0.1], dtype="float64")[0] == 0.1
    assert tb.Tensor([tensor, tensor]).shape == (2, 2, 3)


@pytest.mark.parametrize("name", NAMES)
def test_every_dtype_lies_in_the_ssbo_at_its_own_width(name):
    values = np.arange(7).astype(resolve(name))
    tensor = on_gpu(values)
    assert tensor.nbytes == values.nbytes
    assert_same(gpu_values(tensor), values)
    assert_same(tensor, values)
    tensor.fill(1)
    assert_same(tensor, np.ones_like(values))
    assert_same(gpu_values(tb.Tensor.zeros(7, name)), np.zeros_like(values))
    assert_same(tb.Tensor.full(7, 3, name), np.full_like(values, 3))


@pytest.mark.parametrize("shape", [*[(2,) * rank for rank in range(9)], (0,), (3, 0, 2)])
def test_every_rank_survives_every_route(shape):
    values = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    tensor = on_gpu(values)
    assert (tensor.shape, tensor.ndim, tensor.size) == (shape, len(shape), values.size)
    for got in (tensor.readback().result(), tensor.copy(), tensor.download(), tensor[...]):
        assert_same(got, values)
    assert_same(np.from_dlpack(tensor), values)
    assert_same(tensor.astype("int8"), values.astype("int8"))
    tensor.upload(values + 1)
    with tensor.edit() as array:
        array += 1
    assert_same(gpu_values(tensor), values + 2)


@pytest.mark.parametrize(
    ("make", "kind", "words"),
    [
        (lambda: tb.Tensor([[1], [2, 3]]), ValueError, "equal shapes"),
        (lambda: tb.Tensor("text"), TypeError, "array of numbers"),
        (lambda: tb.Tensor(None), TypeError, "array of numbers"),
        (lambda: tb.Tensor([1, None], dtype="float32"), TypeError, "array of numbers"),
        (lambda: tb.Tensor(tb.context().texture((1, 1), 1)), TypeError, "to_tensor"),
        (lambda: tb.Tensor([300], dtype="uint8"), ValueError, "300"),
        (lambda: tb.Tensor([1j], dtype="float32"), TypeError, "imaginary"),
        (lambda: tb.Tensor([1, 2, 3], (2, 2)), ValueError, "3 elements"),
        (lambda: tb.Tensor([1], layout="CHW"), ValueError, "NCHW"),
        (lambda: tb.Tensor([1], name=3), TypeError, "name"),
        (lambda: tb.Tensor.empty((1,) * 9), ValueError, "at most 8"),
        (lambda: tb.Tensor.empty((2, -1)), ValueError, "negative"),
        (lambda: tb.Tensor.empty((2.0, 1)), TypeError, "integers"),
        (lambda: tb.Tensor.empty(2, "float8"), TypeError, "bfloat16"),
        (lambda: tb.Tensor.empty(2, None), TypeError, "dtype is None"),
        (lambda: tb.Tensor.empty((10**6, 10**6)), MemoryError, "2 GiB"),
        (lambda: tb.Tensor.empty((0, 2**70)), MemoryError, "2 GiB"),
        (lambda: tb.Tensor(np.broadcast_to(1.0, (10**6, 10**6))), MemoryError, "2 GiB"),
        (lambda: tb.Tensor.full(2, [1, 2]), ValueError, "one number"),
        (lambda: tb.Tensor.empty_like(np.ones(2)), TypeError, "expected a Tensor"),
    ],
)
def test_bad_creation_is_explained(make, kind, words):
    with pytest.raises(tb.TexbridgeError, match=words) as caught:
        make()
    assert isinstance(caught.value, kind)


@pytest.mark.parametrize(
    ("act", "kind"),
    [
        (lambda t: t[2], IndexError),
        (lambda t: t[0, 0, 0], IndexError),
        (lambda t: t["a"], IndexError),
        (lambda t: t.flat[6], IndexError),
        (lambda t: t.__setitem__(5, 1), IndexError),
        (lambda t: t.__setitem__(0, 256), ValueError),
        (lambda t: t.__setitem__(0, [1, 2, 256]), ValueError),
        (lambda t: t.__setitem__(..., [1, 2]), ValueError),
        (lambda t: t.__setitem__(0, "1"), TypeError),
        (lambda t: t.upload(np.zeros((3, 2))), ValueError),
        (lambda t: t.upload(np.zeros(5)), ValueError),
        (lambda t: t.upload(np.zeros(6, complex)), TypeError),
        (lambda t: t.fill(-1), ValueError),
        (lambda t: t.fill(float("nan")), ValueError),
        (lambda t: t.reshape((4, -1)), ValueError),
        (lambda t: t.resize((7,)), ValueError),
        (lambda t: t.astype("text"), TypeError),
        (lambda t: t.to_layout("HWC"), ValueError),
        (lambda t: t.attach(tb.context().buffer(reserve=5)), ValueError),
        (lambda t: t.attach(3), TypeError),
        (bool, ValueError),
    ],
)
def test_a_refused_call_changes_nothing(act, kind):
    values = np.uint8([[1, 2, 3], [4, 5, 6]])
    for tensor in (tb.Tensor(values), on_gpu(values)):
        with pytest.raises(tb.TexbridgeError) as caught:
            act(tensor)
        assert isinstance(caught.value, kind)
        assert_same(tensor, values)
        assert_same(gpu_values(tensor), values)


@pytest.mark.parametrize(
    "key",
    [(1, 2, 3), -1, np.s_[:, ::-2], ..., np.s_[:], [1, 0], np.s_[None, 0], np.array([True, False])],
)
def test_indexing_is_numpys(key):
    values = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    tensor = on_gpu(values)
    assert_same(tensor[key], values[key])
    assert_same(tensor[key], values[key])  # now from the warm cache
    for new in (7, -values[key], np.full((1, *values[key].shape), 3) if values[key].ndim else 3):
        tensor[key] = values[key] = new
        assert_same(gpu_values(tensor), values)


def test_flat_counts_in_row_major_order():
    tensor = on_gpu([[1, 2], [3, 4]])
    tensor.flat[2] = 9
    assert (tensor[1, 0], tensor.flat[-1], len(tensor.flat)) == (9, 4, 4)
    assert list(tensor.flat) == [1, 2, 9, 4]
    assert [row.tolist() for row in tensor] == [[1, 2], [9, 4]]


def test_a_tensor_can_be_assigned_from_itself():
    tensor = tb.Tensor([1, 2, 3])
    tensor[...] = tensor[::-1]
    tensor[1:] = tensor[:2]
    tensor.upload(tensor)
    assert tensor.numpy().tolist() == [3, 3, 2]


def test_overwriting_everything_fetches_nothing():
    tensor = on_gpu([1.0, 2.0])
    with transfers() as moved:
        tensor[...] = 5
        tensor[:] = [3, 4]
    assert names(moved) == ["upload"]
    assert tensor.numpy().tolist() == [3, 4]


def test_named_dimensions_follow_the_layout():
    def dimensions(shape, layout="NHWC"):
        t = tb.Tensor.empty(shape, layout=layout)
        return t.batch, t.height, t.width, t.channels

    assert dimensions((2, 3, 4, 5)) == (2, 3, 4, 5)
    assert dimensions((2, 3, 4, 5), "NCHW") == (2, 4, 5, 3)
    assert dimensions((3, 4, 5), "NCHW") == (1, 4, 5, 3)
    assert dimensions((4, 5)) == (1, 4, 5, 1)
    assert dimensions((6, 2, 3, 4, 5)) == (12, 3, 4, 5)
    flat = tb.Tensor.empty((2, 3, 4, 5), layout="NCHW").flatten()
    assert (flat.shape, flat.channels) == ((2, 1, 1, 60), 60)


def test_shape_helpers():
    shape = tb.Shape((2, 1, 4, 3))
    assert (shape.flat_height, shape.flat_width, shape.non_unit_dimensions) == (2, 12, 3)
    kernel = shape.kernel_height, shape.kernel_width, shape.kernel_depth, shape.kernel_count
    assert kernel == shape
    assert [shape.axis(-1), shape.axis(0)] == [3, 0]
    for index in np.ndindex(*shape):
        assert shape.offset(*index) == np.ravel_multi_index(index, shape)
    for mode, numpy_mode in (("clamp", "clip"), ("broadcast", "wrap")):
        outside = (5, 3, -1, 4)
        assert shape.offset(*outside, mode=mode) == np.ravel_multi_index(outside, shape, numpy_mode)
    for refused in (
        lambda: shape.axis(4),
        lambda: shape.offset(2, 0, 0, 0),
        lambda: shape.offset(0),
    ):
        with pytest.raises(IndexError):
            refused()


def test_repr_moves_no_data():
    tensor = on_gpu([1.0, 2.0], name="logits")
    with transfers() as moved:
        assert repr(tensor.view()) == "Tensor('logits', (2,), float32, NHWC, on gpu, view)"
    assert not moved
    tensor.release()
    assert "released" in repr(tensor)


def test_views_share_the_values_and_outlive_their_base():
    base = on_gpu(np.arange(6))
    view = base.reshape((2, 3)).view()
    assert (base.is_view, view.is_view, view.base is base) == (False, True, True)
    assert view.shares_memory(base) and not view.shares_memory(base.copy())
    view[1, 0] = 30
    assert base[3] == 30
    base.release()
    base.release()
    assert gpu_values(view).tolist() == [[0, 1, 2], [30, 4, 5]]
    for use in (base.numpy, base.view, base.copy, base.readback, lambda: base[0], base.__enter__):
        with pytest.raises(RuntimeError, match="released"):
            use()


def test_resize_moves_no_data_and_transfers_only_what_is_in_view():
    tensor = on_gpu(np.arange(10, dtype=np.float32))
    tensor.resize((2, 2))
    with transfers() as moved:
        assert tensor.numpy().tolist() == [[0, 1], [2, 3]]
        tensor.resize(10)
        assert tensor.numpy().tolist() == list(range(10))
    assert [call[1:] for call in moved] == [(0, 16), (16, 24)]
    assert tensor.capacity == 10


@pytest.mark.parametrize("whole", [False, True])
def test_a_failed_conversion_leaves_the_values(whole):
    cpu_only, both = tb.Tensor([1.0, 2.0]), on_gpu([1.0, 2.0])
    both.prepare_cache()
    for tensor in (cpu_only, both):
        with pytest.raises(KeyError), tensor._writing_on(current_device(), whole) as buffer:
            buffer.write(np.float32([9]))
            raise KeyError
        assert (tensor._device is None) == (tensor is cpu_only)
        assert gpu_values(tensor).tolist() == [1, 2]


def test_another_thread_may_read_the_cache_but_not_the_gpu():
    tensor = on_gpu([1.0, 2.0])
    for use in (tensor.numpy, tensor.copy, tensor.readback, lambda: tensor.fill(0)):
        with pytest.raises(tb.TexbridgeError, match="another thread"):
            on_another_thread(use)
    tensor.prepare_cache()
    assert on_another_thread(lambda: tensor.astype("int8").numpy().tolist()) == [1, 2]


def test_detach_lets_a_tensor_change_context():
    def make():
        stranded, moved = on_gpu([1.0]), on_gpu([2.0])
        moved.detach()
        return stranded, moved

    stranded, moved = on_another_thread(make)
    assert gpu_values(moved).tolist() == [2]
    with pytest.raises(tb.TexbridgeError, match="context"):
        stranded._read_on(current_device())
    stranded.release()


def test_cpu_tensors_need_no_context_and_import_nothing_heavy():
    script = """
import pickle, sys, texbridge as tb
from texbridge.gl import native
t = tb.Tensor.ones((1, 2, 2, 3)).astype("int8").to_layout("NCHW")
t[0, 0] = 2
assert pickle.loads(pickle.dumps(t)).readback().result().sum() == 16
assert not native.current_handle()
assert not {"asyncio", "torch", "ml_dtypes", "cuda.bindings"} & set(sys.modules)
t.flush_cache()
pending = t.readback()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_in_looks_at_every_element():
    tensor = tb.Tensor([[1, 2], [3, 4]])
    assert 4 in tensor and 5 not in tensor


def test_a_flag_that_is_no_bool_changes_nothing():
    tensor, buffer = tb.Tensor([1.0]), tb.context().buffer(np.float32([2]))
    with pytest.raises(tb.TexbridgeError, match="upload is 'no'"):
        tensor.attach(buffer, upload="no")
    with pytest.raises(tb.TexbridgeError, match="blocking is 'no'"):
        tensor.prepare_cache("no")
    assert (tensor[0], buffer.read()) == (1, np.float32(2).tobytes())


def test_a_python_number_after_a_numpy_one_does_not_wrap():
    with pytest.raises(tb.TexbridgeError, match="300"):
        tb.Tensor([np.uint8(1), 300], dtype="uint8")
