"""Pictures to tensors."""

import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch.nn.functional import interpolate

import texbridge as tb
from benchmarks import shaders
from benchmarks.harness import (
    COPY,
    NUMPY,
    OPENCV,
    OURS,
    OURS_ON_CPU,
    PYAV,
    READ,
    SHADER,
    TORCH,
    Case,
)
from benchmarks.scenes import LEVEL, MEAN, STD, Frame, fetch, normalise_planes, picture, plain_copy


def ours_to_tensor(source, transform=None, reuse=True, **options):
    out = []

    def run():
        tensor = tb.to_tensor(source, transform, out=out[0] if out else None, **options)
        out[:] = [tensor] * reuse
        return tensor

    return {OURS: run, OURS_ON_CPU: lambda: run().numpy()}


def interleaved(size, dtype="float32", reuse=True):
    """RGBA8 to NHWC RGB."""
    frame, shape = Frame(size), (size[1], size[0], 3)
    out, rgb, torch_out = np.empty(shape, dtype), np.empty(shape, np.uint8), torch.empty(shape)

    def numpy():
        # Pillow drops a channel faster than NumPy's strided copy does.
        pixels = np.frombuffer(frame.read_image().tobytes("raw", "RGB"), np.uint8).reshape(shape)
        return pixels if dtype == "uint8" else np.multiply(pixels, np.float32(LEVEL), out=out)

    def opencv():
        cv2.cvtColor(frame.read(), cv2.COLOR_RGBA2RGB, rgb)
        if dtype == "uint8":
            return rgb
        flat = rgb.reshape(size[1], -1)
        return cv2.multiply(flat, LEVEL, out.reshape(flat.shape), dtype=cv2.CV_32F)

    contenders = ours_to_tensor(frame.texture, reuse=reuse, channels=3, origin="top", dtype=dtype)
    contenders |= {NUMPY: numpy, OPENCV: opencv}
    if dtype == "float32":
        contenders[TORCH] = lambda: torch_out.copy_(torch.from_numpy(frame.read())[..., :3]).mul_(
            LEVEL
        )
        if size[0] % 4 == 0:
            contenders[SHADER] = shaders.to_tensor(frame.texture)
    moved = frame.pixels.nbytes + out.nbytes
    return Case(contenders | {COPY: plain_copy(moved)}, fetch, io_bytes=moved)


def planar(size, dtype="float32", count=1):
    """RGBA8 to normalised NCHW."""
    frames = [Frame(size, seed) for seed in range(count)]
    out = np.empty((count, 3, size[1], size[0]), dtype)
    torch_out = torch.from_numpy(np.empty_like(out))
    tables = ((np.arange(256) * LEVEL - MEAN[:, None]) / STD[:, None]).astype(dtype)
    scale, bias = (torch.from_numpy(v)[:, None, None] for v in (LEVEL / STD, -MEAN / STD))
    work = torch.empty(out.shape[1:])

    def numpy():
        for frame, item in zip(frames, out, strict=True):
            if dtype == "float32":
                normalise_planes(frame.read(), item)
            else:  # NumPy's half arithmetic is slower than a table
                for table, channel, plane in zip(
                    tables, frame.read_image().split(), item, strict=False
                ):
                    table.take(np.asarray(channel), out=plane, mode="clip")
        return out

    def opencv():
        for frame, item in zip(frames, out, strict=True):
            for table, channel, plane in zip(tables, cv2.split(frame.read()), item, strict=False):
                cv2.LUT(channel, table, plane)
        return out

    def pytorch():
        for frame, item in zip(frames, torch_out, strict=True):
            work.copy_(torch.from_numpy(frame.read()).permute(2, 0, 1)[:3])
            torch.add(work.mul_(scale), bias, out=item)
        return torch_out

    transform = tb.Transform(
        channels=3, origin="top", layout="NCHW", mean=MEAN, std=STD, dtype=dtype
    )
    moved = count * frames[0].pixels.nbytes + out.nbytes
    peers = {NUMPY: numpy, OPENCV: opencv, TORCH: pytorch, COPY: plain_copy(moved)}
    ours = ours_to_tensor([frame.texture for frame in frames], transform)
    return Case(ours | peers, fetch, 1e-5 if dtype == "float32" else 2e-3, io_bytes=moved)


class Recipe:
    """A preset's steps for the peers, which also resize no more than survives the crop."""

    def __init__(self, transform, size, roi=None):
        mapping = transform.mapping(size, roi)
        left, top, right, bottom = mapping.content
        self.transform, self.size = transform, (right - left, bottom - top)
        self.box = tuple(mapping.boxes_to_source(mapping.content, clip=True).tolist())
        x0, y0, x1, y1 = map(round, self.box)
        self.window = np.s_[y0:y1, x0:x1]
        self.mean, self.std = (
            np.resize(np.float32(v), 3) for v in (transform.mean or 0, transform.std or 1)
        )
        self.out = np.full((3, *mapping.size[::-1]), np.ravel(transform.pad)[0], np.float32)
        self.content = self.out[:, top:bottom, left:right]

    def finish(self, small):
        normalise_planes(small, self.content, self.mean, self.std)
        return self.out

    def pillow(self, image):
        method = Image.Resampling[self.transform.filter.upper()]
        if self.transform.antialias:
            return self.finish(np.asarray(image.resize(self.size, method, self.box)))
        steps = image.width / self.size[0], 0, 0, 0, image.height / self.size[1], 0
        return self.finish(
            np.asarray(image.transform(self.size, Image.Transform.AFFINE, steps, method))
        )

    def pillow_crop(self, image):
        cropped = image.crop(tuple(map(round, self.box)))
        return self.finish(np.asarray(cropped.resize(self.size, Image.Resampling.BILINEAR)))

    def opencv(self, pixels):
        shrinks = self.transform.antialias and self.box[2] - self.box[0] > self.size[0]
        method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
        return self.finish(cv2.resize(pixels[self.window], self.size, interpolation=method))

    def pytorch(self, pixels):
        batch = torch.from_numpy(pixels[self.window])[None].permute(0, 3, 1, 2)
        small = interpolate(
            batch, self.size[::-1], mode=self.transform.filter, antialias=self.transform.antialias
        )
        return self.finish(small[0].permute(1, 2, 0).numpy())


def resize_case(contenders, io_bytes, next_frame=None):
    # OpenCV and PyAV have no such filter, and PyTorch cannot crop at a fraction of a pixel.
    rough = dict.fromkeys((OPENCV, PYAV, TORCH), 0.05)
    return Case(contenders, fetch, 2.01 * LEVEL / STD.min(), rough, next_frame, io_bytes=io_bytes)


def preset(size, name, source="texture", **options):
    frame, transform = Frame(size), getattr(tb.presets, name).replace(origin="top", **options)
    recipe, rgb = Recipe(transform, size), np.ascontiguousarray(frame.pixels[..., :3])
    image = Image.fromarray(rgb)
    if source == "framebuffer":
        given = frame.ctx.framebuffer(frame.ctx.renderbuffer(size))
        frame.ctx.copy_framebuffer(given, frame.ctx.framebuffer(frame.texture))
        frame.read = lambda: (given.read_into(frame.pixels, components=4), frame.pixels)[1]
    if source in ("texture", "framebuffer"):
        given = frame.texture if source == "texture" else given
        as_image, as_array = frame.read_image, frame.read
    elif source in ("array", "PyTorch tensor"):
        given = rgb if source == "array" else torch.from_numpy(rgb)
        as_image, as_array = lambda: Image.fromarray(rgb), lambda: rgb
    elif source == "Pillow image":
        given, as_image, as_array = image, lambda: image, lambda: np.array(image)
    else:
        given = Path(tempfile.mkdtemp(), "frame.jpg" if source == "JPEG file" else "frame.png")
        image.save(given, quality=90, compress_level=1)
        as_image = partial(Image.open, given)
        as_array = partial(cv2.imread, given, cv2.IMREAD_COLOR_RGB)
    peers = {
        NUMPY: lambda: recipe.pillow(as_image()),
        OPENCV: lambda: recipe.opencv(as_array()),
        TORCH: lambda: recipe.pytorch(as_array()),
    }
    if source == "texture":
        peers[READ] = shaders.read_once(frame.texture)
    moved = frame.pixels.nbytes + recipe.out.nbytes
    return resize_case(ours_to_tensor(given, transform) | peers, moved)


def first_preset(size, name):
    """As `preset`, but with no peers, whose set-up would call texbridge before the clock starts."""
    return Case(ours_to_tensor(Frame(size).texture, getattr(tb.presets, name)), fetch)


def regions(size, count, **options):
    """Moving boxes of a tenth to a third of the height, each to 112×112."""
    frame = Frame(size)
    transform = tb.presets.VIT.replace(size=(112, 112), origin="top", **options)
    rois, recipes, out = [], [], np.empty((count, 3, 112, 112), np.float32)

    def next_frame(rng):
        sides = rng.uniform(0.1, 0.33, (count, 2)) * min(size)
        boxes = np.hstack([rng.random((count, 2)) * (size - sides), sides])
        if options.get("isolate"):  # Pillow crops whole pixels only.
            boxes = np.floor(boxes)
        rois[:] = [tb.Roi(*box) for box in boxes.tolist()]
        recipes[:] = [Recipe(transform, size, roi) for roi in rois]
        for recipe, item in zip(recipes, out, strict=True):
            recipe.content = item

    def each(method, read):
        def run():
            source = read()
            for recipe in recipes:
                method(recipe, source)
            return out

        return run

    pillow = Recipe.pillow_crop if options.get("isolate") else Recipe.pillow
    peers = {
        NUMPY: each(pillow, frame.read_image),
        OPENCV: each(Recipe.opencv, frame.read),
        TORCH: each(Recipe.pytorch, frame.read),
    }
    ours = ours_to_tensor(frame.texture, transform, roi=rois)
    return resize_case(ours | peers, frame.pixels.nbytes + out.nbytes, next_frame)


def rotated_regions(size, count=8):
    """Moving squares at any angle, each to 112×112 without antialiasing, as faces are aligned."""
    frame, out = Frame(size), np.empty((count, 3, 112, 112), np.float32)
    transform = tb.Transform(
        size=(112, 112), antialias=False, channels=3, layout="NCHW", mean=MEAN, std=STD
    )
    rois, matrices = [], []
    # OpenCV puts a pixel's centre at a whole number, and texbridge its corner.
    to_corners = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])

    def next_frame(rng):
        side = min(size) / 4
        places = rng.uniform(side / 2, np.array(size) - 1.5 * side, (count, 2)).tolist()
        rois[:] = [tb.Roi(x, y, side, side, rng.uniform(-45, 45)) for x, y in places]
        moves = (transform.mapping(size, roi).matrix @ to_corners for roi in rois)
        matrices[:] = [np.linalg.solve(to_corners, move)[:2] for move in moves]

    def opencv():
        pixels, flags = frame.read(), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        for matrix, item in zip(matrices, out, strict=True):
            normalise_planes(cv2.warpAffine(pixels, matrix, (112, 112), flags=flags), item)
        return out

    ours = ours_to_tensor(frame.texture, transform, roi=rois, origin="top")
    return resize_case(ours | {OPENCV: opencv}, frame.pixels.nbytes + out.nbytes, next_frame)


def reflected(size):
    """A mirrored letterbox to 640×640, padded by reflection."""
    frame, transform = Frame(size), tb.presets.YOLO.replace(origin="top")
    left, top, right, bottom = transform.mapping(size).content
    out = np.empty((3, 640, 640), np.float32)

    def opencv():
        small = cv2.flip(cv2.resize(frame.read(), (right - left, bottom - top)), 1)
        margins = top, 640 - bottom, left, 640 - right
        padded = cv2.copyMakeBorder(small, *margins, cv2.BORDER_REFLECT_101)
        return normalise_planes(padded, out, np.zeros(3, np.float32), np.ones(3, np.float32))

    ours = ours_to_tensor(frame.texture, transform, flip="horizontal", pad="reflect")
    return resize_case(ours | {OPENCV: opencv}, frame.pixels.nbytes + out.nbytes)


def cut_out(size):
    """A Pillow image with transparency, resized to 224×224 over white."""
    pixels, out = picture(size), np.empty((3, 224, 224), np.float32)
    pixels[..., 3] = picture(size, 1)[..., 0]
    image = Image.fromarray(pixels)

    def pillow():
        white = Image.new("RGB", size, "white")
        white.paste(image, mask=image)
        small = white.resize((224, 224), Image.Resampling.BILINEAR)
        return normalise_planes(np.asarray(small), out)

    options = {"size": (224, 224), "channels": 3, "layout": "NCHW", "mean": MEAN, "std": STD}
    ours = ours_to_tensor(image, background="white", **options)
    return resize_case(ours | {NUMPY: pillow}, pixels.nbytes + out.nbytes)


def depth(size):
    """A depth texture to distance."""
    stored = picture(size)[..., 0] * np.float32(LEVEL)
    texture, out = tb.context().depth_texture(size, stored), np.empty_like(stored)

    def numpy():
        texture.read_into(out)
        np.multiply(out, 1 / 9 - 1, out=out)
        return np.reciprocal(np.add(out, 1, out=out), out=out)

    ours = ours_to_tensor(texture, depth=tb.Depth(1, 9), origin="top")
    return Case(ours | {NUMPY: numpy}, fetch, io_bytes=2 * out.nbytes)
