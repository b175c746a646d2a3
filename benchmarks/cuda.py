"""Texture to model-ready CUDA tensor and back. These cases need an NVIDIA GPU and torchgl.

torchgl always flips the rows, so here the textures are stored bottom row first, as GL renders them.
"""

import cv2
import torch
from torch.nn.functional import interpolate

import texbridge as tb
from benchmarks.harness import OURS, Case
from benchmarks.inputs import Recipe
from benchmarks.scenes import Frame, fetch

EAGER, COMPILED = "torchgl + PyTorch", "torchgl + compiled PyTorch"
THROUGH_CPU, ONE_LINER = "readback + OpenCV + upload", "texbridge, to_torch()"


def _mapped(texture, work):
    """Run torchgl at its best: on a texture that was registered once."""
    import torchgl

    def run():
        torchgl.map(texture)
        try:
            return work(torchgl)
        finally:
            torchgl.unmap(texture)

    return run


def to_model(size):
    import torchgl

    frame, transform = Frame(size), tb.presets.VIT
    out, recipe = tb.Tensor.empty((1, 3, 224, 224), layout="NCHW"), Recipe(transform, size)
    kept, pinned = torch.empty(out.shape, device="cuda"), torch.empty(3, 224, 224).pin_memory()
    recipe.content = pinned.numpy()
    torchgl.register(frame.texture, "r")

    def ours():
        with tb.to_tensor(frame.texture, transform, out=out).cuda(readonly=True) as view:
            return kept.copy_(torch.from_dlpack(view))  # This stands for the model's first read.

    def prepare(pixels):
        batch = pixels[None, ..., :3].permute(0, 3, 1, 2).float()
        return interpolate(batch, (224, 224), mode="bilinear", antialias=True) / 127.5 - 1

    def through_cpu():
        small = cv2.resize(frame.read(), (224, 224), interpolation=cv2.INTER_AREA)
        recipe.finish(small[::-1])
        return kept.copy_(pinned, non_blocking=True)

    contenders = {
        OURS: ours,
        ONE_LINER: lambda: tb.to_tensor(frame.texture, transform).to_torch(),
        THROUGH_CPU: through_cpu,
    }
    for name, function in {EAGER: prepare, COMPILED: torch.compile(prepare)}.items():
        contenders[name] = _mapped(
            frame.texture, lambda gl, f=function: f(gl.to_tensor(frame.texture))
        )
    return Case(contenders, fetch, 4 / 255, {THROUGH_CPU: 0.05}, uses_cuda=True)


def from_model(size):
    import torchgl

    frame = Frame(size)
    result = torch.rand(3, size[1], size[0], device="cuda")
    pinned = torch.empty(result.shape).pin_memory()
    alpha = frame.pixels[..., 3].copy()
    torchgl.register(frame.texture, "w")

    def ours():
        return tb.to_render_texture(result, frame.texture, layout="NCHW")

    def to_rgba(planes):
        rgba = torch.cat([planes, torch.ones_like(planes[:1])]).permute(1, 2, 0)
        return (rgba.clamp(0, 1) * 255 + 0.5).to(torch.uint8).contiguous()

    def through_cpu():
        planes = [cv2.multiply(p, 255, dtype=cv2.CV_8U) for p in pinned.copy_(result).numpy()]
        return frame.write(cv2.flip(cv2.merge([*planes, alpha], frame.pixels), 0, frame.pixels))

    contenders = {OURS: ours, THROUGH_CPU: through_cpu}
    for name, function in {EAGER: to_rgba, COMPILED: torch.compile(to_rgba)}.items():
        contenders[name] = _mapped(
            frame.texture, lambda gl, f=function: gl.to_texture(f(result), frame.texture)
        )
    return Case(contenders, fetch, 1, uses_cuda=True)
