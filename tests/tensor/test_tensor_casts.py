"""astype and to_layout on the GPU, against NumPy."""

import warnings

import numpy as np
import pytest

import texbridge as tb
from support.tensor_tools import assert_same, names, on_gpu, recorded, transfers
from texbridge.gl.barriers import BUFFER_USES
from texbridge.gl.context import current_device
from texbridge.tensor import software
from texbridge.tensor.dtypes import NAMES, resolve

pytestmark = pytest.mark.usefixtures("ctx")


def awkward_values(dtype):
    """Random bits, and the values next to every limit and rounding tie."""
    rng = np.random.default_rng(5)
    if dtype.kind == "b":
        return rng.random(37) < 0.5
    if dtype.itemsize <= 2:
        return np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype)[1:]
    if dtype.kind == "c":
        part = awkward_values(np.dtype(f"f{dtype.itemsize // 2}"))
        pairs = np.stack([part, rng.permutation(part)], 1)
        return np.concatenate([pairs, [[0, 0], [0, 2], [-0.0, 0]]], dtype=part.dtype).view(dtype)[
            :, 0
        ]
    random = np.frombuffer(rng.bytes(2001 * dtype.itemsize), dtype)
    if dtype.kind in "iu":
        ties = [
            sign * ((1 << top) + (odd << top >> width) + nudge)
            for top in range(64)
            for width in (8, 11, 24, 53)
            for odd in (0, 1, 3)
            for nudge in (-1, 0, 1)
            for sign in (1, -1)
        ]
        info = np.iinfo(dtype)
        return np.concatenate(
            [random, np.array([x for x in ties if info.min <= x <= info.max], dtype)]
        )
    tops = np.r_[-1074, -1022, -151:-124, -26:66, 126:129, 1023]
    fractions = [0, 0.5, *(odd * 2.0**-width for odd in (1, 3) for width in (8, 11, 24))]
    fractions += [1 - 2.0**-width for width in (8, 11, 24)]
    with np.errstate(all="ignore"):
        ties = np.outer(2.0**tops, 1 + np.array(fractions)).astype(dtype).ravel()
        near = np.concatenate([ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    special = np.array([0, np.inf, np.nan], dtype)
    return np.concatenate([random, near, -near, special, -special])


def defined(values, target):
    """Drop the floats that an integer type cannot hold: C leaves their conversion undefined."""
    if target.kind not in "iu" or values.dtype.kind in "biu":
        return values
    whole, info = np.trunc(values.real.astype(np.float64)), np.iinfo(target)
    return values[(whole >= float(info.min)) & (whole < float(info.max + 1))]


def canonical(values):
    """Give every NaN the same bits."""
    if values.dtype.kind == "c":
        values = np.ascontiguousarray(values).view(values.real.dtype)
    return (
        values
        if values.dtype.kind in "biu"
        else np.where(np.isnan(values), values.dtype.type("nan"), values)
    )


@pytest.mark.parametrize("source", NAMES)
def test_astype_equals_numpy_for_every_pair(tuning, source):
    for target in map(resolve, NAMES):
        with warnings.catch_warnings(action="ignore"):
            values = defined(awkward_values(resolve(source)), target)
            expected = canonical(values.astype(target))
        made_on_gpu, made_on_cpu = on_gpu(values).astype(target), tb.Tensor(values).astype(target)
        assert (made_on_gpu.location, made_on_cpu.location) == ("gpu", "cpu")
        for made in (made_on_gpu, made_on_cpu):
            with warnings.catch_warnings(action="ignore"):
                got = canonical(made.numpy())
            assert made.dtype == target
            assert got.tobytes() == expected.tobytes(), f"{source} to {target}"


@pytest.mark.parametrize("source", ["float16", "bfloat16", "float32", "float64", "complex64"])
def test_denormals_are_not_zero(tuning, source):
    dtype = resolve(source)
    smallest = np.ones(1, f"u{dtype.itemsize}").view(dtype)  # Only its lowest bit is set.
    tensor = on_gpu(np.concatenate([smallest, -smallest, np.zeros(1, dtype)]))
    assert tensor.astype(bool).numpy().tolist() == [True, True, False]
    wide = tensor.astype("complex128")
    assert wide[0].real > 0 > wide[1].real
    assert wide.astype(dtype).numpy()[:1].tobytes() == smallest.tobytes()
    assert on_gpu(np.float32([1e-40])).astype(bool)[0]


@pytest.mark.parametrize(("real", "whole"), [("float64", 2**52 + 1), ("float32", 2**23 + 1)])
def test_odd_numbers_at_the_end_of_a_floats_precision_stay_odd(tuning, real, whole):
    tensor = on_gpu([whole, -whole]).astype(real)
    assert tensor.astype("int64").numpy().tolist() == [whole, -whole]
    just_below_a_half = np.nextafter(np.array([0.5], real), 0)
    assert on_gpu(just_below_a_half).astype("uint8")[0] == 0


def test_only_a_software_renderer_maps_buffers_to_cast_them(device, tuning, monkeypatch):
    monkeypatch.setattr(software, "_PIECE_BYTES", 100)
    values = np.linspace(0, 255, 1001, dtype=np.float32)
    tensor = on_gpu(values)
    with recorded("MapBufferRange") as calls:
        result = tensor.astype("uint8")
    assert len(names(calls)) == (2 if device.tuning.software else 0)
    assert result.location == "gpu"
    assert_same(result, values.astype("uint8"))


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64", "complex128"])
@pytest.mark.parametrize(
    "shape", [(2, 5, 7, 3), (3, 5, 2), (2, 3, 1, 1), (2, 1, 2, 3, 5), (0, 2, 2, 3)]
)
def test_to_layout_moves_the_channels_there_and_back(dtype, shape):
    values = np.arange(np.prod(shape)).reshape(shape).astype(dtype)
    for make in (on_gpu, tb.Tensor):
        tensor = make(values, name="x")
        with transfers() as moved:
            first = tensor.to_layout("NCHW")
            last = first.to_layout("NHWC")
        assert not moved
        assert (first.layout, first.name, first.channels) == ("NCHW", "x", shape[-1])
        assert_same(first, np.moveaxis(values, -1, -3))
        assert_same(last, values)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "uint32"])
@pytest.mark.parametrize("shape", [(3, 12, 100, 3), (4, 4, 2), (2, 3, 16, 5, 4), (2, 4, 4, 5)])
def test_to_layout_of_planes_that_are_whole_texels(tuning, dtype, shape):
    values = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype)
    planes = np.moveaxis(values, -1, -3)
    assert_same(on_gpu(values).to_layout("NCHW"), planes)
    assert_same(on_gpu(planes, layout="NCHW").to_layout("NHWC"), values)


def test_to_layout_copies_where_there_is_nothing_to_move():
    for values, layout in ((np.arange(6).reshape(2, 3), "NCHW"), (np.ones((1, 2, 2, 3)), "NHWC")):
        tensor = on_gpu(values)
        result = tensor.to_layout(layout)
        tensor.fill(9)
        assert result.layout == layout
        assert_same(result, values)


def test_work_larger_than_a_storage_block_goes_in_pieces(tuning, monkeypatch):
    limits = current_device().limits
    monkeypatch.setattr(limits, "storage_block", 1000)
    monkeypatch.setattr(limits, "offset_alignment", 256)
    values = np.random.default_rng(0).integers(0, 256, (2, 19, 23, 3), np.uint8)
    wide = on_gpu(values).astype("float64")
    assert_same(wide.astype("uint8"), values)
    assert_same(wide, values.astype("float64"))
    assert_same(on_gpu(values).to_layout("NCHW"), values.transpose(0, 3, 1, 2))


def test_a_cast_into_a_short_view_keeps_the_rest_of_the_storage(tuning):
    for count in range(1, 19):
        whole = on_gpu(np.full(20, 7, np.uint8))
        short = whole.view()
        short.resize(count)
        short.upload(on_gpu(np.arange(count, dtype=np.float32)))
        assert whole.numpy().tolist() == [*range(count), *[7] * (20 - count)]


def test_copy_stays_on_the_gpu_and_is_independent():
    tensor = on_gpu([1.0, 2.0])
    with transfers() as moved:
        duplicate, constructed = tensor.copy(), tb.Tensor(tensor, (2, 1))
        tensor.fill(0)
    assert not moved
    assert duplicate.numpy().tolist() == [1, 2]
    assert constructed.numpy().tolist() == [[1], [2]]


def test_a_borrowed_buffer_may_end_in_a_partial_texel(tuning):
    buffer = tb.context().buffer(np.arange(5, dtype=np.float32))
    tensor = tb.Tensor.from_buffer(buffer, 5)
    assert tensor.astype("int16").numpy().tolist() == [0, 1, 2, 3, 4]
    tensor.upload(on_gpu(np.uint8([9, 8, 7, 6, 5])))
    assert np.frombuffer(buffer.read(), np.float32).tolist() == [9, 8, 7, 6, 5]


def test_a_kernels_writes_are_visible_to_everything_after_the_call(tuning):
    tensor = on_gpu(np.ones((4, 4, 3), np.float32))
    for call in (lambda: tensor.astype("float16"), lambda: tensor.to_layout("NCHW")):
        with recorded("MemoryBarrier") as barriers:
            call()
        assert barriers[-1] == ("MemoryBarrier", BUFFER_USES)
