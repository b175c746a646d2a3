"""The CUDA hand-off against a fake driver. test_cuda_hardware.py has the real one."""

import copy
import gc
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import texbridge as tb
from support.tensor_tools import (
    assert_same,
    dlpack_flags,
    gpu_values,
    names,
    on_another_thread,
    on_gpu,
    recorded,
    replaced,
    transfers,
)
from support.yuv_oracle import decode, pack, random_codes
from texbridge.gl import pool
from texbridge.gl.context import current_device
from texbridge.tensor import dlpack, kernels
from texbridge.tensor.dtypes import NAMES, resolve

real = pytest.importorskip("cuda.bindings.runtime")

from support.fake_cuda import CAN_TRY_REAL_CALLS, DeviceArray, Runtime, consume  # noqa: E402

REGISTER, UNREGISTER = "GraphicsGLRegisterBuffer", "GraphicsUnregisterResource"
MAP, UNMAP = "GraphicsMapResources", "GraphicsUnmapResources"

pytestmark = pytest.mark.usefixtures("ctx")


@pytest.fixture
def cuda(monkeypatch):
    runtime, device = Runtime(), current_device()
    monkeypatch.setitem(sys.modules, "cuda.bindings.runtime", runtime)
    with replaced(**runtime.gl_checks()):
        with monkeypatch.context() as patch, tb.Allocator():
            # The device remembers its CUDA ordinal.
            patch.setattr(device, "singletons", copy.copy(device.singletons))
            yield runtime
        pool.forget(device)
        device.collect()
    assert not runtime.driver.resources and not runtime.driver.events


def steps(cuda):
    return [name for name in names(cuda.log) if name in (REGISTER, UNREGISTER, MAP, UNMAP)]


def test_a_missing_package_is_named_and_does_no_harm(monkeypatch):
    monkeypatch.setitem(sys.modules, "cuda.bindings.runtime", None)
    tensor = tb.Tensor([1.0])
    with pytest.raises(tb.TexbridgeError, match=r"pip install cuda-bindings"), tensor.cuda():
        pass
    assert (tensor[0], tensor.location) == (1, "cpu")


@pytest.mark.skipif(not CAN_TRY_REAL_CALLS, reason="this machine has a CUDA driver")
def test_a_missing_driver_is_named_and_does_no_harm():
    tensor = on_gpu([1.0])
    with pytest.raises(tb.TexbridgeError, match="NVIDIA GPU"), tensor.cuda():
        pass
    assert tensor[0] == 1


def test_a_buffer_is_registered_once_and_mapped_for_each_block(cuda):
    tensor = tb.Tensor([[1.0, 2.0]])
    before = tensor.numpy()
    for _ in range(2):
        with tensor.view().cuda() as view:
            consume(view)[...] *= 2
    assert (tensor.numpy().tolist(), before.tolist()) == ([[4, 8]], [[1, 2]])
    assert steps(cuda) == [REGISTER, MAP, UNMAP, MAP, UNMAP]


def test_the_one_liner_registers_nothing_on_a_warm_frame(cuda, torch, monkeypatch):
    # This PyTorch has no CUDA, so its copy on the device is played by NumPy.
    as_torch = lambda view: SimpleNamespace(to=lambda *_, copy: consume(view).copy())  # noqa: E731
    monkeypatch.setattr(torch, "from_dlpack", as_torch)
    frames = [tb.load_texture(np.full((4, 6, 3), level, np.uint8)) for level in (0, 255, 51)]
    kept = [tb.to_tensor(frame).to_torch() for frame in frames]
    assert [each.mean() for each in kept] == pytest.approx([0, 1, 0.2])
    assert steps(cuda) == [REGISTER, *[MAP, UNMAP] * 3]


@pytest.mark.parametrize("name", NAMES)
def test_every_dtype_goes_out_and_comes_back(cuda, name):
    values = np.arange(6).reshape(2, 3).astype(resolve(name))
    with tb.Tensor(values).cuda(readonly=True) as view:
        assert_same(consume(view), values)
        assert dlpack_flags(view.__dlpack__(max_version=(1, 0))) == 0
        assert_same(tb.Tensor(view), values)


def test_pytorch_reads_our_capsule(cuda, torch):
    with tb.Tensor([[1, 2, 3]], dtype="bfloat16").cuda() as view:
        capsule = view.__dlpack__()
        dlpack.Header.of(capsule).device_type = dlpack.CPU
        theirs = torch.from_dlpack(capsule)
        assert (theirs.dtype, theirs.tolist()) == (torch.bfloat16, [[1, 2, 3]])
        assert theirs.data_ptr() == view.address


def test_readonly_keeps_the_cache(cuda):
    tensor = tb.Tensor([1.0])
    with tensor.cuda(readonly=True):
        pass
    assert tensor.location == "both"


def test_the_tensor_is_off_limits_inside_the_block_and_the_view_after_it(cuda):
    tensor = on_gpu([1.0])
    pending, other = tensor.readback(), tensor.view()
    with pytest.raises(KeyError), tensor.cuda() as view:
        consume(view)[0] = 2
        for use in (
            other.numpy,
            other.copy,
            other.readback,
            other.detach,
            other.bind().__enter__,
            other.cuda().__enter__,
            other.edit().__enter__,
            lambda: other.fill(0),
            lambda: other._writing_on(current_device(), True).__enter__(),
        ):
            with pytest.raises(tb.TexbridgeError, match=r"cuda\(\)"):
                use()
        assert pending.result()[0] == 1
        raise KeyError
    assert (steps(cuda), tensor[0]) == ([REGISTER, MAP, UNMAP], 2)
    with pytest.raises(tb.TexbridgeError, match="to_torch"):
        consume(view)


@pytest.mark.parametrize("end", ["release", "detach", "attach", "cycle", "thread", "inside"])
def test_a_registration_goes_to_the_pool_and_ends_before_the_buffer(cuda, end):
    holder = [tb.Tensor([1.0])]
    allocator = holder[0].allocator
    with holder[0].cuda():
        if end == "inside":
            holder[0].release()
    cuda.driver.device = 1  # the user has moved on to another GPU
    if end == "attach":
        holder[0].attach(tb.context().buffer(reserve=4))
    elif end == "cycle":
        holder[0].itself = holder[0]
        holder.clear()
        gc.collect()
    elif end == "thread":
        on_another_thread(holder.clear)
    elif end != "inside":
        getattr(holder[0], end)()
    assert gpu_values(tb.Tensor([2.0]))[0] == 2
    assert steps(cuda) == [REGISTER, MAP, UNMAP]
    allocator.clear()
    assert (steps(cuda), cuda.driver.device) == ([REGISTER, MAP, UNMAP, UNREGISTER], 1)


def test_a_borrowed_buffer_is_unregistered_before_on_release(cuda):
    buffer = tb.context().buffer(np.float32([1]))
    seen = []
    tensor = tb.Tensor.from_buffer(buffer, 1, on_release=lambda: seen.append(steps(cuda)[-1]))
    with tensor.cuda() as view:
        consume(view)[0] = 3
    tensor.release()
    assert (seen, buffer.read()) == ([UNREGISTER], np.float32(3).tobytes())


@pytest.mark.parametrize(
    ("stream", "handle"),
    [
        (None, 1),
        (0, 1),
        (0x70, 0x70),
        (SimpleNamespace(cuda_stream=0x70), 0x70),
        (SimpleNamespace(ptr=0x70), 0x70),
        (SimpleNamespace(__cuda_stream__=lambda: (0, 0x70)), 0x70),
    ],
)
def test_mapping_is_ordered_on_the_users_stream(cuda, stream, handle):
    with tb.Tensor([1.0]).cuda(stream) as view:
        consume(view, stream=handle)
    assert [call[-1] for call in cuda.log if call[0] in (MAP, UNMAP)] == [handle, handle]
    assert "EventRecord" not in names(cuda.log)


def test_a_consumer_on_another_stream_is_ordered_both_ways(cuda):
    with tb.Tensor([1.0]).cuda(0x70) as view:
        consume(view, stream=0x80)
    watched = {MAP: -1, "EventRecord": 2, "StreamWaitEvent": 1, UNMAP: -1}
    assert [(call[0], call[watched[call[0]]]) for call in cuda.log if call[0] in watched] == [
        (MAP, 0x70),
        ("EventRecord", 0x70),
        ("StreamWaitEvent", 0x80),
        ("EventRecord", 0x80),
        ("StreamWaitEvent", 0x70),
        (UNMAP, 0x70),
    ]


@pytest.mark.parametrize(
    "step", ["GLGetDevices", REGISTER, MAP, "GraphicsResourceGetMappedPointer"]
)
def test_a_failing_step_leaves_nothing_mapped(cuda, step):
    tensor = tb.Tensor([1.0])
    cuda.failing[step] = real.cudaError_t.cudaErrorUnknown
    with (
        pytest.raises(tb.TexbridgeError, match=f"{step} failed with cudaErrorUnknown"),
        tensor.cuda(),
    ):
        pass
    assert gpu_values(tensor)[0] == tensor[0] == 1


def test_a_device_mismatch_and_a_bad_stream_are_named(cuda):
    tensor = tb.Tensor([1.0])
    with pytest.raises(TypeError, match="stream is 'fast'"), tensor.cuda("fast"):
        pass
    with pytest.raises(tb.TexbridgeError, match=r"cuda:2, but the GL context .* cuda:0"):
        tensor.upload(DeviceArray(np.float32([2]), ordinal=2))
    cuda.driver.device = 1
    with pytest.raises(tb.TexbridgeError, match=r"tb.context\(device=1\)"), tensor.cuda():
        pass
    assert (tensor[0], steps(cuda)) == (1, [])


@pytest.mark.parametrize(
    "cut",
    [
        lambda a: a,
        lambda a: a.transpose(2, 0, 1),
        lambda a: a[1:, ::2, 1:4],
        lambda a: a[::-1, :, ::-2],
        lambda a: a[1, 2, 3, ...],
        lambda a: a[:0],
        lambda a: np.broadcast_to(a[0, 0], (4, 5)),
        lambda a: np.resize(a, (2,) * 8).T,
    ],
)
def test_cuda_tensors_with_any_strides_come_in_without_a_transfer(cuda, cut):
    values = cut(np.arange(60, dtype=np.int16).reshape(3, 4, 5))
    uploaded = tb.Tensor.empty(values.shape)
    with transfers() as moved:
        made = tb.Tensor(DeviceArray(values))
        uploaded.upload(DeviceArray(values))
    assert not moved
    assert_same(made, values)
    assert_same(uploaded, values.astype(np.float32))


def test_frames_from_cuda_register_once_and_wait_for_a_foreign_producer(cuda):
    for frame in range(3):
        assert tb.Tensor(DeviceArray(np.float32([frame])))[0] == frame
    assert steps(cuda) == [REGISTER, *[MAP, UNMAP] * 3]
    assert names(cuda.log).count("StreamSynchronize") == 3


def test_a_cuda_tensor_becomes_a_texture(cuda):
    planes = np.random.default_rng(0).integers(0, 256, (4, 3, 5), np.uint8)
    picture = planes.transpose(1, 2, 0)
    with transfers() as moved:
        texture = tb.to_render_texture(DeviceArray(picture), origin="top")
    assert not moved
    assert texture.read() == picture.tobytes()


@pytest.mark.parametrize("batch", [(), (2,)])
@pytest.mark.parametrize("stored", ["NHWC", "NCHW"])
@pytest.mark.parametrize("shown", ["NHWC", "NCHW"])
def test_a_picture_arrives_with_one_copy_in_either_order_of_memory(
    cuda, monkeypatch, batch, stored, shown
):
    picture = np.random.default_rng(0).random((*batch, 5, 7, 3), np.float32)
    memory = picture if stored == "NHWC" else np.moveaxis(picture, -1, -3).copy()
    axes = tb.Shape(memory.shape).axes_between(stored, shown)
    monkeypatch.setattr(kernels, "kernel", lambda *_: pytest.fail("a kernel made a second copy"))
    with recorded("CopyBufferSubData") as copies, transfers() as moved:
        tensor = tb.Tensor._picture_from_cuda(DeviceArray(memory.transpose(axes)), lambda _: shown)
    assert (names(cuda.log).count("MemcpyAsync"), copies, moved) == (1, [], [])
    assert (tensor.layout, tensor._layout_stated) == (stored, True)
    assert_same(tensor, memory)


def test_a_cropped_picture_keeps_the_layout_that_it_was_given(cuda):
    crop = np.arange(90, dtype=np.uint8).reshape(3, 5, 6)[:, 1:, :4].transpose(1, 2, 0)
    tensor = tb.Tensor._picture_from_cuda(DeviceArray(crop), lambda _: "NHWC")
    assert tensor.layout == "NHWC"
    assert_same(tensor, crop)


def test_a_copy_from_cuda_keeps_the_rest_of_the_storage(cuda):
    whole = tb.Tensor(np.arange(8, dtype=np.uint8))
    short = whole.view()
    short.resize(3)
    short.upload(DeviceArray(np.uint8([9, 9, 9])))
    assert whole.numpy().tolist() == [9, 9, 9, 3, 4, 5, 6, 7]


def test_an_upload_does_not_register_a_borrowed_buffer(cuda):
    buffer = tb.context().buffer(reserve=16)
    tb.Tensor.from_buffer(buffer, 4).upload(DeviceArray(np.float32([1, 2, 3, 4])))
    assert np.frombuffer(buffer.read(), np.float32).tolist() == [1, 2, 3, 4]
    assert buffer.glo not in [call[1] for call in cuda.log if call[0] == REGISTER]


@pytest.mark.parametrize("format", ["nv12", "p010le"])
def test_a_hardware_decoders_pitched_planes(cuda, format):
    codes = random_codes(format, (14, 6))
    y, uv = (np.pad(plane, ((0, 0), (0, 18)))[:, :14] for plane in pack(format, *codes))
    frame = tb.Yuv([DeviceArray(y), DeviceArray(uv.reshape(3, 7, 2))], (14, 6), format)
    with recorded("GetBufferSubData", "BufferSubData") as transfers:
        tensor = tb.to_tensor(frame)
    assert transfers == []
    np.testing.assert_allclose(tensor.numpy()[0], decode(format, *codes), 0, 1e-6)
