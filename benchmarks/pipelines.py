"""The steps between models: mattes, tiles, pasted regions, G-buffers and labels."""

import math

import cv2
import numpy as np
import torch
from PIL import Image
from torch.nn.functional import interpolate

import texbridge as tb
from benchmarks.harness import NUMPY, OPENCV, OURS, TORCH, Case
from benchmarks.scenes import LEVEL, Frame, argmax_of_planes, fetch, logits, on_gpu, picture

_PLANAR = {"channels": 3, "layout": "NCHW", "origin": "top"}


def matte(size):
    """A background blended over the frame by a 256×256 matte that is new on every frame."""
    frame, backdrop, mask = Frame(size), Frame(size, 1), np.empty((256, 256), np.float32)
    weights, rest = np.empty((2, *size[::-1]), np.float32)
    image, behind = Image.fromarray(backdrop.pixels), torch.from_numpy(backdrop.pixels).float()
    work = torch.empty_like(behind)

    def next_frame(rng):
        frame.restore()
        cv2.resize(rng.random((6, 6), np.float32), mask.shape, mask)

    def pillow():
        levels = Image.fromarray((mask * 255 + 0.5).astype(np.uint8))
        blended = Image.composite(
            image, Image.fromarray(frame.read()), levels.resize(size, Image.Resampling.BILINEAR)
        )
        return frame.write(blended.tobytes())

    def opencv():
        cv2.resize(mask, size, weights)
        cv2.resize(1 - mask, size, rest)
        return frame.write(
            cv2.blendLinear(backdrop.pixels, frame.read(), weights, rest, frame.pixels)
        )

    def pytorch():
        large = interpolate(torch.from_numpy(mask)[None, None], size[::-1], mode="bilinear")
        pixels = torch.from_numpy(frame.read())
        pixels.copy_(work.copy_(pixels).lerp_(behind, large[0, 0, ..., None]).add_(0.5))
        return frame.write(frame.pixels)

    def ours():
        return tb.to_render_texture(backdrop.texture, frame.texture, mask=mask, origin="top")

    contenders = {OURS: ours, NUMPY: pillow, OPENCV: opencv, TORCH: pytorch}
    return Case(contenders, fetch, 2, next_frame=next_frame, io_bytes=2 * frame.pixels.nbytes)


def tiles(size):
    """Overlapping tiles to a float batch, and back onto another texture with feathered edges."""
    frame, target = Frame(size), Frame(size, 1)
    side = min(256, min(size) // 2)
    overlap, transform = side // 8, tb.Transform(size=(side, side), **_PLANAR)
    grid = tb.Roi.grid(size, (side, side), overlap=overlap)
    mappings = transform.mapping(size, grid)
    out = tb.Tensor.empty((len(mappings), 3, side, side), layout="NCHW")

    corners = [np.round(mapping.to_source([0, 0])).astype(int) for mapping in mappings]
    windows = [np.s_[y : y + side, x : x + side] for x, y in corners]
    ramp = np.minimum((np.arange(side, dtype=np.float32) + 0.5) / overlap, 1)
    weight = np.outer(*[np.minimum(ramp, ramp[::-1])] * 2)
    batch, sums = np.empty(out.shape, np.float32), np.zeros((3, *size[::-1]), np.float32)
    for window in windows:
        sums[0][window] += weight
    to_levels, alpha = 255 / sums[0], target.pixels[..., 3].copy()
    table = np.arange(256, dtype=np.float32) * np.float32(LEVEL)

    def ours():
        tb.to_tensor(frame.texture, transform, roi=grid, out=out)
        return tb.to_render_texture(
            out, target.texture, mapping=mappings, feather=overlap, origin="top"
        )

    def opencv():
        planes = cv2.split(frame.read())
        for tile, window in zip(batch, windows, strict=True):
            for channel in range(3):
                cv2.LUT(planes[channel][window], table, tile[channel])
        sums.fill(0)
        for tile, window in zip(batch, windows, strict=True):
            for channel in range(3):
                cv2.accumulateProduct(tile[channel], weight, sums[channel][window])
        planes = [cv2.multiply(plane, to_levels, dtype=cv2.CV_8U) for plane in sums]
        return target.write(cv2.merge([*planes, alpha], target.pixels))

    def pytorch():
        planes = torch.from_numpy(frame.read()).permute(2, 0, 1)[:3]
        items, total, fade = map(torch.from_numpy, (batch, sums, weight))
        for tile, window in zip(items, windows, strict=True):
            tile.copy_(planes[:, *window]).mul_(LEVEL)
        total.zero_()
        for tile, window in zip(items, windows, strict=True):
            total[:, *window].addcmul_(tile, fade)
        total.mul_(torch.from_numpy(to_levels)).add_(0.5)
        torch.from_numpy(target.pixels)[..., :3].copy_(total.permute(1, 2, 0))
        return target.write(target.pixels)

    contenders = {OURS: ours, OPENCV: opencv, TORCH: pytorch}
    return Case(contenders, fetch, 1, io_bytes=2 * frame.pixels.nbytes + batch.nbytes)


def pasted_regions(size, count=256):
    """A batch of 64×64 results, each pasted into a box that moves within its own cell of a grid.

    The boxes lie on whole pixels and never overlap, which spares the peers all blending.
    """
    frame, across = Frame(size), math.isqrt(count)
    crops = np.stack([picture((64, 64), seed)[..., :3] for seed in range(count)])
    crops = crops.transpose(0, 3, 1, 2).astype(np.float32, order="C") * np.float32(LEVEL)
    tensor, transform = on_gpu(crops, "NCHW"), tb.Transform(size=(64, 64))
    cell, boxes = np.array(size) // across, np.empty((count, 4), int)
    cells = np.indices((across, across)).reshape(2, -1).T * cell
    opaque = np.full((64, 64), 255, np.uint8)

    def next_frame(rng):
        frame.restore()
        boxes[:, 2:] = rng.integers(cell // 2, cell, (count, 2))
        boxes[:, :2] = cells + rng.integers(0, cell - boxes[:, 2:])

    def ours():
        mappings = transform.mapping(size, boxes)
        return tb.to_render_texture(
            tensor, frame.texture, mapping=mappings, antialias=False, origin="top"
        )

    def opencv():
        pixels = frame.read()
        levels = cv2.convertScaleAbs(crops.reshape(-1, 64), alpha=255).reshape(crops.shape)
        for planes, (x, y, width, height) in zip(levels, boxes.tolist(), strict=True):
            box = pixels[y : y + height, x : x + width]
            cv2.resize(cv2.merge([*planes, opaque]), (width, height), box)
        return frame.write(pixels)

    def pytorch():
        pixels = torch.from_numpy(frame.read()).permute(2, 0, 1)[:3]
        levels = torch.from_numpy(crops).mul(255).add_(0.5)
        for crop, (x, y, width, height) in zip(levels.split(1), boxes.tolist(), strict=True):
            resized = interpolate(crop, (height, width), mode="bilinear")
            pixels[:, y : y + height, x : x + width] = resized[0]
        return frame.write(frame.pixels)

    contenders = {OURS: ours, OPENCV: opencv, TORCH: pytorch}
    moved = crops.nbytes + frame.pixels.nbytes
    return Case(contenders, fetch, 2, next_frame=next_frame, io_bytes=moved)


def g_buffer(size):
    """RGBA8 colour, RGBA16F normals and depth, to one NCHW tensor of seven channels."""
    frame, ctx = Frame(size), tb.context()
    halves = (picture(size, 1) / np.float32(127.5) - 1).astype(np.float16)
    stored = picture(size, 2)[..., 0] * np.float32(LEVEL)
    normals, depth = ctx.texture(size, 4, halves, dtype="f2"), ctx.depth_texture(size, stored)
    scene, camera = ctx.framebuffer([frame.texture, normals], depth), tb.Depth(1, 9)
    planes = np.empty((7, *size[::-1]), np.float32)
    options = {"out": tb.Tensor.empty((1, *planes.shape), layout="NCHW"), "origin": "top"}

    def ours():
        tb.to_tensor(scene, channels=3, to_channel=0, **options)
        tb.to_tensor(scene, attachment=1, channels=3, to_channel=3, **options)
        return tb.to_tensor(scene, depth=camera, to_channel=6, **options)

    def read_all():
        normals.read_into(halves)
        depth.read_into(planes[6])
        return frame.read()

    def opencv():
        for channel, plane in zip(cv2.split(read_all()), planes[:3], strict=False):
            cv2.multiply(channel, LEVEL, plane, dtype=cv2.CV_32F)
        for channel, plane in zip(cv2.split(halves), planes[3:6], strict=False):
            cv2.add(channel, 0, plane, dtype=cv2.CV_32F)
        cv2.addWeighted(planes[6], 1 / 9 - 1, planes[6], 0, 1, planes[6])
        cv2.divide(1.0, planes[6], planes[6])
        return planes

    def pytorch():
        out = torch.from_numpy(planes)
        out[:3].copy_(torch.from_numpy(read_all()).permute(2, 0, 1)[:3]).mul_(LEVEL)
        out[3:6].copy_(torch.from_numpy(halves).permute(2, 0, 1)[:3])
        out[6].mul_(1 / 9 - 1).add_(1).reciprocal_()
        return out

    moved = frame.pixels.nbytes + halves.nbytes + stored.nbytes + planes.nbytes
    return Case({OURS: ours, OPENCV: opencv, TORCH: pytorch}, fetch, io_bytes=moved)


def labels(size):
    """21 classes of logits, enlarged 8 times, to integer labels."""
    scores = logits(size, shrink=8)
    tensor, winners = on_gpu(scores[None], "NCHW"), argmax_of_planes(size)

    def pytorch():
        batch = torch.from_numpy(scores)[None].contiguous(memory_format=torch.channels_last)
        return interpolate(batch, size[::-1], mode="bilinear").max(1)[1]

    contenders = {
        OURS: lambda: tb.to_tensor(tensor, size=size, argmax=True, dtype="uint8"),
        OPENCV: lambda: winners(cv2.resize(plane, size) for plane in scores),
        TORCH: pytorch,
    }
    near_ties = dict.fromkeys((OPENCV, TORCH), 0.01)
    return Case(contenders, fetch, 0, near_ties, io_bytes=scores.nbytes + size[0] * size[1])


def wide_resize(size):
    """A feature map of 21 channels, doubled to half the frame's size."""
    scores, half = logits(size, shrink=4), (size[0] // 2, size[1] // 2)
    tensor, planes = on_gpu(scores[None], "NCHW"), np.empty((21, *half[::-1]), np.float32)
    out = tb.Tensor.empty((1, *planes.shape), layout="NCHW")

    def opencv():
        for plane, resized in zip(scores, planes, strict=True):
            cv2.resize(plane, half, resized)
        return planes

    contenders = {
        OURS: lambda: tb.to_tensor(tensor, out=out),
        OPENCV: opencv,
        TORCH: lambda: interpolate(torch.from_numpy(scores)[None], half[::-1], mode="bilinear"),
    }
    return Case(contenders, fetch, 1e-4, io_bytes=scores.nbytes + planes.nbytes)
