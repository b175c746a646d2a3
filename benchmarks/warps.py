"""Geometry that is new on every frame: a tracked box, aligned faces, a page and a lens.

kornia is imported only where it is used, so that the GPU report runs without it.
"""

import cv2
import numpy as np
import torch

import texbridge as tb
from benchmarks.harness import KORNIA, OPENCV, OURS, Case
from benchmarks.scenes import LEVEL, MEAN, STD, Frame, fetch, normalise_planes, on_gpu, picture

_FACE = (112, 112)
# OpenCV's warps and kornia's take one sample for each pixel.
_SAMPLED = {"antialias": False, "origin": "top"}


def _face_matrices(rng, size, count):
    """Return OpenCV's matrices from the frame to faces that lie side by side, at any angle."""
    cell = size[0] / count
    side = min(cell, size[1]) / 1.5
    matrices = []
    for index in range(count):
        centre = np.array([(index + 0.5) * cell, rng.uniform(0.75 * side, size[1] - 0.75 * side)])
        matrix = cv2.getRotationMatrix2D(centre, rng.uniform(-30, 30), _FACE[0] / side)
        matrix[:, 2] += np.array(_FACE) / 2 - centre
        matrices.append(matrix)
    return np.array(matrices)


def faces(size, count=8):
    """Affine warps to a normalised batch."""
    from kornia.geometry import warp_affine

    frame, out = Frame(size), np.empty((count, 3, *_FACE), np.float32)
    transform = tb.Transform(channels=3, layout="NCHW", mean=MEAN, std=STD, **_SAMPLED)
    tensor, matrices = tb.Tensor.empty(out.shape, layout="NCHW"), np.empty((count, 2, 3))
    scale, bias = (torch.from_numpy(v)[:, None, None] for v in (LEVEL / STD, -MEAN / STD))

    def next_frame(rng):
        matrices[:] = _face_matrices(rng, size, count)

    def ours():
        mapping = tb.Mapping.from_opencv(matrices, size, _FACE)
        return tb.to_tensor(frame.texture, transform, mapping=mapping, out=tensor)

    def opencv():
        pixels = frame.read()
        for matrix, item in zip(matrices, out, strict=True):
            normalise_planes(cv2.warpAffine(pixels, matrix, _FACE), item)
        return out

    def kornia():
        batch = frame.read_planes().expand(count, -1, -1, -1)
        return warp_affine(batch, torch.from_numpy(matrices).float(), _FACE).mul_(scale).add_(bias)

    contenders = {OURS: ours, OPENCV: opencv, KORNIA: kornia}
    moved = frame.pixels.nbytes + out.nbytes
    return Case(contenders, fetch, 1.01 * LEVEL / STD.min(), {}, next_frame, io_bytes=moved)


def _results(count, size):
    """Return a model's pictures as NCHW floats, and a function that makes RGBA bytes of one."""
    planes = np.stack([picture(size, seed)[..., :3] for seed in range(count)])
    opaque = np.full(size[::-1], 255, np.uint8)

    def to_bytes(item):
        return cv2.merge([*(cv2.multiply(plane, 255, dtype=cv2.CV_8U) for plane in item), opaque])

    return planes.transpose(0, 3, 1, 2).astype(np.float32, order="C") * np.float32(LEVEL), to_bytes


def pasted_faces(size, count=8):
    """The way back from `faces`. OpenCV warps only the box around each."""
    frame, matrices = Frame(size), np.empty((count, 2, 3))
    results, to_bytes = _results(count, _FACE)
    tensor, corners = on_gpu(results, "NCHW"), np.float64([[[0, 0], [1, 0], [0, 1], [1, 1]]]) * 111

    def next_frame(rng):
        frame.restore()
        matrices[:] = _face_matrices(rng, size, count)

    def ours():
        mapping = tb.Mapping.from_opencv(matrices, size, _FACE)
        return tb.to_render_texture(tensor, frame.texture, mapping=mapping, **_SAMPLED)

    def opencv():
        pixels = frame.read()
        for item, matrix in zip(results, matrices, strict=True):
            back = cv2.invertAffineTransform(matrix)
            x, y, width, height = cv2.boundingRect(np.float32(cv2.transform(corners, back)))
            back[:, 2] -= x, y
            box = pixels[y : y + height, x : x + width]
            options = {"borderMode": cv2.BORDER_TRANSPARENT}
            cv2.warpAffine(to_bytes(item), back, box.shape[1::-1], box, **options)
        return frame.write(pixels)

    jagged_edges = {OPENCV: 0.5}
    moved = results.nbytes + frame.pixels.nbytes
    return Case({OURS: ours, OPENCV: opencv}, fetch, 0, jagged_edges, next_frame, io_bytes=moved)


def feathered(size, count, feather=8):
    """Results of 224×224, each pasted into a box that moves within its own column."""
    frame, boxes = Frame(size), np.empty((count, 4), int)
    results, to_bytes = _results(count, (224, 224))
    tensor, transform = on_gpu(results, "NCHW"), tb.Transform(size=(224, 224))
    column = size[0] // count

    def next_frame(rng):
        frame.restore()
        boxes[:, 2:] = rng.uniform(0.6, 1, (count, 2)) * min(column, size[1] // 3)
        boxes[:, :2] = rng.uniform(0.1, 0.9, (count, 2)) * ((column, size[1]) - boxes[:, 2:])
        boxes[:, 0] += column * np.arange(count)

    def ours():
        mapping = transform.mapping(size, boxes if count > 1 else tb.Roi(*boxes[0].tolist()))
        options = _SAMPLED | {"mapping": mapping, "feather": feather}
        return tb.to_render_texture(tensor, frame.texture, **options)

    def ramp(length):
        rising = np.minimum((np.arange(length, dtype=np.float32) + 0.5) / feather, 1)
        return np.minimum(rising, rising[::-1])

    def opencv():
        pixels = frame.read()
        for item, (x, y, width, height) in zip(results, boxes.tolist(), strict=True):
            box, weight = pixels[y : y + height, x : x + width], np.outer(ramp(height), ramp(width))
            resized = cv2.resize(to_bytes(item), (width, height))
            cv2.blendLinear(resized, box, weight, 1 - weight, box)
        return frame.write(pixels)

    moved = results.nbytes + frame.pixels.nbytes
    return Case({OURS: ours, OPENCV: opencv}, fetch, 2, {}, next_frame, io_bytes=moved)


def page(size):
    """Four moving corners to an upright page of bytes, as high as the frame."""
    from kornia.geometry import get_perspective_transform, warp_perspective

    frame, sheet = Frame(size), (size[1] * 3 // 4, size[1])
    square = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]])
    corners, upright = np.empty_like(square), square * np.float32(sheet)
    out = np.empty((*sheet[::-1], 4), np.uint8)
    tensor = tb.Tensor.empty((1, *out.shape), dtype="uint8")

    def next_frame(rng):
        corners[:] = (0.05 + square * (0.45, 0.8) + rng.uniform(0, 0.1, (4, 2))) * size

    def ours():
        mapping = tb.Mapping.from_points(corners, upright, size, sheet, "perspective")
        return tb.to_tensor(frame.texture, mapping=mapping, out=tensor, **_SAMPLED)

    def opencv():
        matrix = cv2.getPerspectiveTransform(corners - 0.5, upright - 0.5)
        return cv2.warpPerspective(frame.read(), matrix, sheet, out)

    def kornia():
        points = (torch.from_numpy(each - 0.5)[None] for each in (corners, upright))
        planes = frame.read_planes(4)
        warped = warp_perspective(planes, get_perspective_transform(*points), sheet[::-1])
        return torch.from_numpy(out).copy_(warped[0].add_(0.5).permute(1, 2, 0))

    contenders = {OURS: ours, OPENCV: opencv, KORNIA: kornia}
    return Case(contenders, fetch, 1, {}, next_frame, io_bytes=frame.pixels.nbytes + out.nbytes)


def lens(size):
    """A frame undistorted into another texture, by positions that are worked out once."""
    from kornia.geometry import remap

    frame, target = Frame(size), Frame(size, 1)
    camera = np.float64([[size[0], 0, size[0] / 2], [0, size[0], size[1] / 2], [0, 0, 1]])
    barrel = np.float64([-0.3, 0.1, 0, 0])
    positions = cv2.initUndistortRectifyMap(camera, barrel, None, camera, size, cv2.CV_32FC2)[0]
    ours_on_gpu, fixed_point = (
        on_gpu(positions + 0.5),
        cv2.convertMaps(positions, None, cv2.CV_16SC2),
    )
    xs, ys = torch.from_numpy(positions).permute(2, 0, 1)[:, None].contiguous()

    def ours():
        return tb.to_render_texture(frame.texture, target.texture, remap=ours_on_gpu, origin="top")

    def opencv(*maps):
        return target.write(cv2.remap(frame.read(), *maps, cv2.INTER_LINEAR, target.pixels))

    def kornia():
        moved = remap(frame.read_planes(4), xs, ys, align_corners=True)
        torch.from_numpy(target.pixels).copy_(moved[0].add_(0.5).permute(1, 2, 0))
        return target.write(target.pixels)

    contenders = {
        OURS: ours,
        OPENCV: lambda: opencv(positions, None),
        f"{OPENCV}, fixed point": lambda: opencv(*fixed_point),
        KORNIA: kornia,
    }
    return Case(contenders, fetch, 1, io_bytes=2 * frame.pixels.nbytes + positions.nbytes)
