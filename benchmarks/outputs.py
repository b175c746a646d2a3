"""Tensors to pictures. Everyone starts from an array on the CPU, except the row named texbridge,
whose tensor is on the GPU already.
"""

import os
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import torch
from PIL import Image, ImageFilter
from torch.nn.functional import interpolate

import texbridge as tb
from benchmarks import shaders
from benchmarks.harness import COPY, NUMPY, OCIO, OPENCV, OURS, SHADER, TORCH, Case
from benchmarks.scenes import Frame, argmax_of_planes, fetch, logits, on_gpu, picture, plain_copy

OURS_FROM_CPU, OCIO_THREADED = "texbridge from an array", "OpenColorIO on every core"


def look():
    """A 33³ LUT that mixes the channels."""
    return tb.Lut.from_function(lambda rgb: 0.8 * rgb**1.2 + 0.2 * rgb[..., ::-1] ** 2)


def pillow_lut(lut):
    return ImageFilter.Color3DLUT(33, lut.table.transpose(2, 1, 0, 3).ravel().copy())


def _ours(values, target, layout="NHWC", changing=None, **options):
    """`changing` is a dict of further options, which the case rewrites for every frame."""
    options |= {"origin": "top", "layout": layout}
    changing = {} if changing is None else changing
    return {
        name: lambda given=given: tb.to_render_texture(given, target, **options, **changing)
        for name, given in {OURS: on_gpu(values, layout), OURS_FROM_CPU: values}.items()
    }


class _Signed:
    """A model's RGB output in -1..1, and the peers' quickest ways to bytes."""

    def __init__(self, size, dtype="float32"):
        self.frame = Frame(size)
        self.values = (picture(size)[..., :3] / np.float32(120) - 1.05).astype(dtype)
        # Bands that stay in the cache are quicker than whole passes.
        self.work = np.empty((max(2**17 // (3 * size[0]), 1), size[0], 3), np.float32)
        self.rgb = np.empty(self.values.shape, np.uint8)

    def image(self):
        for top in range(0, len(self.rgb), len(self.work)):
            band = self.values[top : top + len(self.work)]
            work = np.multiply(band, np.float32(127.5), out=self.work[: len(band)])
            work += 128
            self.rgb[top : top + len(band)] = work.clip(0, 255, out=work)
        return Image.fromarray(self.rgb)

    def upload(self, image):
        return self.frame.write(image.tobytes("raw", "RGBX"))

    def opencv(self, values, scale, bias):
        flat = values.reshape(len(values), -1)
        cv2.addWeighted(flat, scale, flat, 0, bias, self.rgb.reshape(flat.shape), cv2.CV_8U)
        return self.frame.write(cv2.cvtColor(self.rgb, cv2.COLOR_RGB2RGBA, self.frame.pixels))

    def opencolorio(self, processor):
        """Return OpenColorIO's CPU path as it comes, and split over a thread for each core."""
        import PyOpenColorIO as ocio

        cpu, work = processor.getDefaultCPUProcessor(), np.empty_like(self.values)
        threads = ThreadPoolExecutor(os.cpu_count())

        def apply(*bands):
            cpu.apply(*(ocio.PackedImageDesc(band, *band.shape[1::-1], 3) for band in bands))

        def run(each, count):
            list(each(apply, np.array_split(self.values, count), np.array_split(work, count)))
            return self.opencv(work, 255, 0)

        return {OCIO: lambda: run(map, 1), OCIO_THREADED: lambda: run(threads.map, os.cpu_count())}


def interleaved(size, dtype="float32"):
    """NHWC RGB to RGBA8, with scale and bias."""
    job = _Signed(size, dtype)
    frame, work = job.frame, torch.empty(job.values.shape)

    def pytorch():
        torch.mul(torch.from_numpy(job.values), 127.5, out=work).add_(128).clamp_(0, 255)
        torch.from_numpy(frame.pixels)[..., :3].copy_(work)
        return frame.write(frame.pixels)

    contenders = _ours(job.values, frame.texture, scale=0.5, bias=0.5)
    contenders |= {NUMPY: lambda: job.upload(job.image()), TORCH: pytorch}
    if dtype == "float32":
        contenders[OPENCV] = lambda: job.opencv(job.values, 127.5, 127.5)
        if size[0] % 4 == 0:
            contenders[SHADER] = shaders.to_texture(job.values, frame.texture)
    moved = job.values.nbytes + frame.pixels.nbytes
    return Case(contenders | {COPY: plain_copy(moved)}, fetch, 1, io_bytes=moved)


def planar(size):
    """NCHW RGB to RGBA8."""
    frame = Frame(size)
    values = np.ascontiguousarray(frame.pixels.transpose(2, 0, 1)[:3] / np.float32(250))
    work = np.empty_like(values[0])

    def numpy():
        for channel, plane in enumerate(values):
            np.add(np.multiply(plane, 255, out=work), 0.5, out=work)
            frame.pixels[..., channel] = work.clip(0, 255, out=work)
        return frame.write(frame.pixels)

    alpha = frame.pixels[..., 3].copy()

    def opencv():
        planes = [cv2.multiply(plane, 255, dtype=cv2.CV_8U) for plane in values]
        return frame.write(cv2.merge([*planes, alpha], frame.pixels))

    moved = values.nbytes + frame.pixels.nbytes
    peers = {NUMPY: numpy, OPENCV: opencv, COPY: plain_copy(moved)}
    return Case(_ours(values, frame.texture, "NCHW") | peers, fetch, 1, io_bytes=moved)


def from_bytes(size):
    """uint8 RGB to RGBA8."""
    frame = Frame(size)
    rgb = np.ascontiguousarray(frame.pixels[..., :3])
    peers = {
        NUMPY: lambda: frame.write(Image.fromarray(rgb).tobytes("raw", "RGBX")),
        OPENCV: lambda: frame.write(cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA, frame.pixels)),
    }
    return Case(
        _ours(rgb, frame.texture) | peers, fetch, 0, io_bytes=rgb.nbytes + frame.pixels.nbytes
    )


def to_image(size):
    job = _Signed(size)
    tensor = on_gpu(job.values)
    contenders = {OURS: lambda: tb.to_image(tensor, scale=0.5, bias=0.5), NUMPY: job.image}
    return Case(contenders, tolerance=1, io_bytes=job.values.nbytes + job.frame.pixels.nbytes)


def graded(size, interpolation="tetrahedral"):
    """As `interleaved`, through a 33³ LUT."""
    import PyOpenColorIO as ocio

    job, lut = _Signed(size), tb.Lut(look().table, interpolation=interpolation)
    table = pillow_lut(lut)
    step = ocio.Lut3DTransform(gridSize=33)
    step.setData(lut.table.ravel().copy())
    step.setInterpolation(
        ocio.INTERP_TETRAHEDRAL if interpolation == "tetrahedral" else ocio.INTERP_LINEAR
    )
    chain = ocio.GroupTransform([ocio.RangeTransform(-1, 1, 0, 1), step])
    contenders = _ours(job.values, job.frame.texture, scale=0.5, bias=0.5, lut=lut)
    contenders |= {NUMPY: lambda: job.upload(job.image().filter(table))}
    contenders |= job.opencolorio(ocio.Config.CreateRaw().getProcessor(chain))
    if interpolation == "trilinear" and size[0] % 4 == 0:
        contenders[SHADER] = shaders.to_texture(job.values, job.frame.texture, lut.table)
    return Case(contenders, fetch, 2, io_bytes=job.values.nbytes + job.frame.pixels.nbytes)


def aces_view(size):
    """Scene-linear values up to 16, through the default view of OpenColorIO's default config."""
    import PyOpenColorIO as ocio

    job, config = _Signed(size), ocio.Config.CreateFromFile("ocio://default")
    job.values = np.exp2(6 * job.values - 2.5)
    display = config.getDefaultDisplay()
    processor = config.getProcessor(
        "scene_linear", display, config.getDefaultView(display), ocio.TRANSFORM_DIR_FORWARD
    )
    contenders = _ours(job.values, job.frame.texture, lut=tb.Lut.from_ocio(processor))
    moved = job.values.nbytes + job.frame.pixels.nbytes
    return Case(contenders | job.opencolorio(processor), fetch, 1, io_bytes=moved)


def dithered(size):
    """As `interleaved`, with ordered noise before the rounding."""
    job = _Signed(size)
    bayer = (np.float32([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]]) - 7.5) / 16
    flat = job.values.reshape(size[1], -1)
    noise = bayer[np.ix_(np.arange(size[1]) % 4, np.arange(3 * size[0]) // 3 % 4)]

    def opencv():
        cv2.addWeighted(flat, 127.5, noise, 1, 127.5, job.rgb.reshape(flat.shape), cv2.CV_8U)
        return job.frame.write(cv2.cvtColor(job.rgb, cv2.COLOR_RGB2RGBA, job.frame.pixels))

    contenders = _ours(job.values, job.frame.texture, scale=0.5, bias=0.5, dither=True)
    moved = job.values.nbytes + job.frame.pixels.nbytes
    return Case(contenders | {OPENCV: opencv}, fetch, 1, io_bytes=moved)


def to_screen(size):
    """A 512×512 result, enlarged to fill the bound framebuffer."""
    job, frame = _Signed((512, 512)), Frame(size)
    tensor = on_gpu(job.values)
    frame.ctx.framebuffer(frame.texture).use()

    def ours():
        tb.to_screen(tensor, scale=0.5, bias=0.5, fit="stretch", antialias=False)
        return frame.texture

    def opencv():
        flat = job.values.reshape(512, -1)
        cv2.addWeighted(flat, 127.5, flat, 0, 127.5, job.rgb.reshape(flat.shape), cv2.CV_8U)
        small = cv2.cvtColor(cv2.flip(job.rgb, 0), cv2.COLOR_RGB2RGBA)
        return frame.write(cv2.resize(small, size, frame.pixels))

    moved = job.values.nbytes + frame.pixels.nbytes
    return Case({OURS: ours, OPENCV: opencv}, fetch, approximate={OPENCV: 0.5}, io_bytes=moved)


def colormap(size):
    """One float channel through viridis. The peers take the nearest of 256 colours."""
    frame, colours = Frame(size), tb.Colormap("viridis")
    values = frame.pixels[..., 0] / np.float32(250)
    table = (colours.colours * 255).round().astype(np.uint8)
    work, index = np.empty_like(values), np.empty(values.shape, np.uint8)

    def numpy():
        np.add(np.multiply(values, 255, out=work), 0.5, out=work)
        index[:] = work.clip(0, 255, out=work)
        words = frame.pixels.view(np.uint32)[..., 0]
        return frame.write(table.view(np.uint32).ravel().take(index, out=words, mode="clip"))

    def opencv():
        cv2.multiply(values, 255, index, dtype=cv2.CV_8U)
        rgb = cv2.applyColorMap(index, np.ascontiguousarray(table[:, None, :3]))
        return frame.write(cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA, frame.pixels))

    peers = {NUMPY: numpy, OPENCV: opencv}
    return Case(
        _ours(values, frame.texture, lut=colours) | peers, fetch, 2, io_bytes=2 * values.nbytes
    )


def overlay(size, shrink=8):
    """21 classes of logits, `shrink` times smaller than the frame, faded over it."""
    frame, scores, winners = Frame(size), logits(size, shrink), argmax_of_planes(size)
    colours, changing = np.random.default_rng(2).integers(0, 256, (21, 4), np.uint8), {}
    colours[:, 3] = 255

    def next_frame(rng):
        frame.restore()
        changing["opacity"] = rng.uniform(0.3, 0.7)

    def coloured(labels):
        words = colours.view(np.uint32).ravel().take(labels, mode="clip")
        return words.view(np.uint8).reshape(frame.pixels.shape)

    def classes(resize):
        return coloured(winners(map(resize, scores) if shrink > 1 else scores))

    def numpy():
        layer = classes(
            lambda p: np.asarray(Image.fromarray(p).resize(size, Image.Resampling.BILINEAR))
        )
        images = Image.fromarray(frame.read()), Image.fromarray(layer)
        return frame.write(Image.blend(*images, changing["opacity"]).tobytes())

    def blend(layer):
        opacity = changing["opacity"]
        return frame.write(cv2.addWeighted(frame.read(), 1 - opacity, layer, opacity, 0))

    def pytorch():
        batch = torch.from_numpy(scores)[None].contiguous(memory_format=torch.channels_last)
        if shrink > 1:
            batch = interpolate(batch, size[::-1], mode="bilinear")
        return blend(coloured(batch.max(1)[1][0].numpy()))

    palette = tb.Palette(colours)
    contenders = _ours(scores, frame.texture, "NCHW", changing, lut=palette, filter="bilinear")
    contenders |= {
        NUMPY: numpy,
        OPENCV: lambda: blend(classes(lambda plane: cv2.resize(plane, size))),
        TORCH: pytorch,
    }
    near_ties = dict.fromkeys((NUMPY, OPENCV, TORCH), 0.5)
    moved = scores.nbytes + frame.pixels.nbytes
    return Case(contenders, fetch, 0, near_ties, next_frame, io_bytes=moved)
