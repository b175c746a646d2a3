"""Blurs, looks, values for each item and stacks of frames, all changing on every frame."""

import cv2
import numpy as np
import torch
from PIL import Image

import texbridge as tb
from benchmarks.harness import KORNIA, NUMPY, OPENCV, OURS, TORCH, Case
from benchmarks.inputs import Recipe, ours_to_tensor
from benchmarks.outputs import look, pillow_lut
from benchmarks.scenes import LEVEL, Frame, fetch

_SMALL = (84, 84)  # The observations of reinforcement learning on Atari games have this size.


def blur(size, sigma):
    """A frame blurred into another texture, by a sigma that wavers around `sigma`."""
    from kornia.filters import gaussian_blur2d

    frame, target, now = Frame(size), Frame(size, 1), {}

    def next_frame(rng):
        now["sigma"] = sigma * rng.uniform(0.9, 1.1)

    def ours():
        return tb.to_render_texture(frame.texture, target.texture, blur=now["sigma"])

    def opencv():
        return target.write(cv2.GaussianBlur(frame.read(), (0, 0), now["sigma"], target.pixels))

    def opencv_small():
        small = cv2.resize(frame.read(), None, None, 1 / 4, 1 / 4, cv2.INTER_AREA)
        cv2.GaussianBlur(small, (0, 0), now["sigma"] / 4, small)
        return target.write(cv2.resize(small, size, target.pixels))

    def kornia():
        taps = min(2 * round(3 * now["sigma"]) + 1, 2 * min(size) - 1)
        blurred = gaussian_blur2d(frame.read_planes(4), taps, (now["sigma"],) * 2)
        torch.from_numpy(target.pixels).copy_(blurred[0].add_(0.5).permute(1, 2, 0))
        return target.write(target.pixels)

    contenders, shortcut = {OURS: ours, OPENCV: opencv, KORNIA: kornia}, f"{OPENCV} at ¼ size"
    if sigma >= 8:
        contenders[shortcut] = opencv_small
    return Case(contenders, fetch, 2, {shortcut: 1}, next_frame, io_bytes=2 * frame.pixels.nbytes)


def graded_input(size):
    """A texture through the VIT preset and a 33³ LUT."""
    frame, transform = Frame(size), tb.presets.VIT.replace(origin="top")
    lut = tb.Lut(look().table, interpolation="trilinear")
    recipe, table = Recipe(transform, size), pillow_lut(lut)

    def graded(small):
        return recipe.finish(np.asarray(small.convert("RGB").filter(table)))

    def opencv():
        small = cv2.resize(frame.read(), recipe.size, interpolation=cv2.INTER_AREA)
        return graded(Image.fromarray(small))

    peers = {
        NUMPY: lambda: graded(frame.read_image().resize(recipe.size, Image.Resampling.BILINEAR)),
        OPENCV: opencv,
    }
    ours, moved = ours_to_tensor(frame.texture, transform, lut=lut), frame.pixels.nbytes
    return Case(ours | peers, fetch, 6 * LEVEL, {OPENCV: 0.05}, io_bytes=moved + recipe.out.nbytes)


def jitter(size, count=8):
    """Random crops of a frame to 224×224, each with its own gain and offset for each channel."""
    from kornia.geometry import resize

    frame, out = Frame(size), np.empty((count, 3, 224, 224), np.float32)
    transform = tb.Transform(channels=3, layout="NCHW", origin="top", antialias=False, isolate=True)
    tensor, boxes = tb.Tensor.empty(out.shape, layout="NCHW"), np.empty((count, 4), int)
    scale, bias = np.empty((2, count, 3), np.float32)

    def next_frame(rng):
        boxes[:, 2:] = rng.uniform(0.3, 0.6, (count, 2)) * min(size)
        boxes[:, :2] = rng.random((count, 2)) * (size - boxes[:, 2:])
        scale[:], bias[:] = rng.uniform(0.8, 1.2, scale.shape), rng.uniform(-0.1, 0.1, bias.shape)

    def ours():
        return tb.to_tensor(frame.texture, transform, roi=boxes, scale=scale, bias=bias, out=tensor)

    def opencv():
        pixels = frame.read()
        for index, (x, y, width, height) in enumerate(boxes.tolist()):
            planes = cv2.split(cv2.resize(pixels[y : y + height, x : x + width], (224, 224)))
            values = zip(planes, scale[index] * LEVEL, bias[index], out[index], strict=False)
            for plane, gain, offset, result in values:
                cv2.addWeighted(plane, float(gain), plane, 0, float(offset), result, cv2.CV_32F)
        return out

    def kornia():
        planes, batch = frame.read_planes(), torch.from_numpy(out)
        for item, (x, y, width, height) in zip(batch, boxes.tolist(), strict=True):
            item.copy_(resize(planes[0, :, y : y + height, x : x + width], (224, 224)))
        gains, offsets = (torch.from_numpy(v)[..., None, None] for v in (scale * LEVEL, bias))
        return batch.mul_(gains).add_(offsets)

    contenders = {OURS: ours, OPENCV: opencv, KORNIA: kornia}
    return Case(contenders, fetch, 2 * LEVEL, {}, next_frame, io_bytes=frame.pixels.nbytes)


def frame_stack(size, count=4):
    """The last few frames in order, as small grey pictures. The oldest makes way for a new one."""
    frame, stack = Frame(size), np.zeros((count, *_SMALL), np.float32)
    tensor, batch = tb.Tensor(stack[:, None].copy(), layout="NCHW"), torch.zeros(stack.shape)
    transform = tb.Transform(channels=1, filter="area", origin="top")

    def ours():
        tensor.roll(-1, 0)
        return tb.to_tensor(frame.texture, transform, out=tensor, batch=count - 1)

    def opencv():
        grey = cv2.cvtColor(frame.read(), cv2.COLOR_RGBA2GRAY)
        stack[:-1] = stack[1:]
        np.multiply(cv2.resize(grey, _SMALL, interpolation=cv2.INTER_AREA), LEVEL, out=stack[-1])
        return stack

    def pytorch():
        small = torch.nn.functional.interpolate(frame.read_planes(), _SMALL, mode="area")
        batch.copy_(batch.roll(-1, 0))
        batch[-1] = small[0].permute(1, 2, 0) @ (torch.tensor([0.299, 0.587, 0.114]) * LEVEL)
        return batch

    contenders = {OURS: ours, OPENCV: opencv, TORCH: pytorch}
    return Case(contenders, fetch, 2 * LEVEL, {TORCH: LEVEL}, io_bytes=frame.pixels.nbytes)
