"""The CUDA hand-off with real PyTorch on a real GPU."""

import numpy as np
import pytest
import torch

import texbridge as tb
from support.tensor_tools import assert_same, on_gpu, shader_add, transfers

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch sees no CUDA GPU")


def test_gl_and_cuda_take_turns_on_the_same_memory():
    tensor = on_gpu([1.0, 2.0])
    with transfers() as moved:
        for _ in range(50):
            shader_add(tensor, 2)
            with tensor.cuda() as view:
                shared = torch.from_dlpack(view)
                assert shared.data_ptr() == view.address
                shared -= 1
    assert not moved
    assert tensor.numpy().tolist() == [51, 52]


@pytest.mark.parametrize("tell_us", [True, False])
def test_slow_work_on_a_side_stream_ends_before_gl_reads(tell_us):
    tensor, stream = on_gpu(np.zeros(1000, np.float32)), torch.cuda.Stream()
    with tensor.cuda(stream if tell_us else None) as view, torch.cuda.stream(stream):
        shared = torch.from_dlpack(view)
        torch.cuda._sleep(10**8)
        shared += 3
    assert (tensor.numpy() == 3).all()


def test_to_torch_is_the_users_to_keep():
    tensor = on_gpu([1.0, 2.0])
    kept = tensor.to_torch()
    tensor.fill(0)
    tensor.release()
    assert (kept.device.type, kept.tolist()) == ("cuda", [1, 2])


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "uint8", "int64"])
def test_cuda_tensors_come_in_with_any_strides(dtype):
    whole = torch.arange(120, device="cuda").reshape(2, 3, 4, 5).to(getattr(torch, dtype))
    for theirs in (whole, whole.permute(0, 2, 3, 1), whole[1, :, ::2, 1:]):
        with transfers() as moved:
            ours = tb.Tensor(theirs)
        assert not moved
        assert_same(ours, tb.Tensor(theirs.cpu()))


def test_a_models_output_reaches_a_texture():
    picture = np.random.default_rng(0).integers(0, 256, (5, 7, 4), np.uint8)
    frame = tb.load_texture(picture)
    weight = torch.ones((), device="cuda", requires_grad=True)
    output = 1 - tb.to_tensor(frame).to_torch() * weight
    stored = np.frombuffer(tb.to_render_texture(output, format="rgba8").read(), np.uint8)
    assert_same(stored.reshape(picture.shape)[::-1], 255 - picture)
