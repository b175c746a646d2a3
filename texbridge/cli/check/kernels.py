"""A check for each kind of kernel."""

from typing import Any

import numpy as np

import texbridge as tb
from texbridge.cli.check.cases import (
    BLURRED,
    FILTERED,
    FLOAT32,
    HALF_LEVEL,
    HEIGHT,
    SIZE,
    WIDTH,
    Results,
    centres,
    check,
    noise,
    on_gpu,
    picture_of,
    ramp,
    ramp_at,
    texture_of,
)


@check("texture to tensor")
def _to_tensor() -> Results:
    picture = noise(HEIGHT, WIDTH - 1, 3)  # Its rows do not end on a word.
    texture, batch = texture_of(picture), picture[None]
    yield tb.to_tensor(texture, dtype="uint8"), batch
    yield tb.to_tensor(texture, dtype="float16"), batch / 255, 2**-12
    planes = (batch / 255).transpose(0, 3, 1, 2)
    yield tb.to_tensor(texture, layout="NCHW", mean=0.25, std=2), (planes - 0.25) / 2, FLOAT32


@check("tensor to texture")
def _to_texture() -> Results:
    picture = noise(HEIGHT, WIDTH, 4)
    tensor = tb.Tensor(picture / np.float32(255))
    for name, answer, tolerance in [
        ("rgba8", picture, 0),
        ("rgb8", picture[..., :3], 0),
        ("srgb8_alpha8", picture, 0),
        ("rgba16", picture * np.uint16(257), 0),
        ("rgba16f", picture / 255, 2**-12),
    ]:
        yield picture_of(tb.to_render_texture(tensor, format=name)), answer, tolerance


@check("wide numbers")
def _wide_numbers() -> Results:
    ids, doubles = noise(HEIGHT, WIDTH, 1, dtype="int32"), ramp().astype(np.float64)
    yield tb.to_tensor(texture_of(ids)), ids[None]
    yield picture_of(tb.to_render_texture(doubles, format="rgb32f")), doubles
    longs = noise(HEIGHT, WIDTH, 2, dtype="int64")
    for values in (longs, longs / 3):  # Each is moved with all of its 64 bits.
        moved = tb.to_tensor(values, flip="both", layout="NCHW", dtype=values.dtype)
        yield moved, values[None, ::-1, ::-1].transpose(0, 3, 1, 2)
    # float32 could not tell these counts apart, once they lie so far from 0.
    counts, start = noise(HEIGHT, WIDTH, 1).astype(np.int64), 2**50
    for values in (start + counts, start + counts.astype(np.float64)):
        yield tb.to_tensor(values, mean=start, std=256), counts[None] / 256, FLOAT32
        yield tb.to_tensor(values, scale=3, bias=1, dtype=values.dtype), 3 * values[None] + 1


@check("values for each item")
def _item_values() -> Results:
    pictures = noise(3, HEIGHT, WIDTH, 6) / np.float32(255)
    scale, bias = np.linspace(0.1, 0.5, 18).reshape(3, 6), np.linspace(0, 0.5, 3)[:, None]
    answer = pictures * scale[:, None, None] + bias[:, None, None]
    batch = tb.Tensor(pictures, layout="NHWC")
    yield tb.to_tensor(batch, scale=scale, bias=bias), answer, FLOAT32
    last = tb.to_render_texture(batch, format="rgba32f", batch=2, scale=scale, bias=bias)
    yield picture_of(last), answer[2, ..., :4], FLOAT32


@check("lists and arrays of textures")
def _batches() -> Results:
    pictures = noise(3, HEIGHT, WIDTH, 4)
    layers = tb.context().texture_array((*SIZE, 3), 4, pictures[:, ::-1].tobytes())
    yield tb.to_tensor([texture_of(each) for each in pictures], dtype="uint8"), pictures
    yield tb.to_tensor(layers, dtype="uint8"), pictures


@check("framebuffers and depth")
def _framebuffers() -> Results:
    picture, ctx = noise(HEIGHT, WIDTH, 4), tb.context()
    for samples in (0, min(4, ctx.max_samples)):
        framebuffer = ctx.simple_framebuffer(SIZE, samples=samples)
        framebuffer.clear(depth=0.5)
        tb.to_render_texture(picture, framebuffer)
        yield tb.to_tensor(framebuffer, dtype="uint8"), picture[None]
        distances = tb.to_tensor(framebuffer, depth=tb.Depth(1, 9))
        yield distances, np.full((1, HEIGHT, WIDTH, 1), 1.8), 1e-5


@check("resizes")
def _resizes() -> Results:
    texture, inner = texture_of(ramp()), np.s_[..., 3:-3, 3:-3, :]
    spans: dict[Any, float] = {"bilinear": 0.5, "bicubic": 2, "lanczos": 4, "area": 4}
    for name, span in spans.items():
        size = round(WIDTH / span), round(HEIGHT / span)
        resized = tb.to_tensor(texture, size=size, filter=name).numpy()[0]
        yield resized[inner], ramp_at(centres(*size) * span)[inner], FILTERED


@check("rotated regions")
def _regions() -> Results:
    texture = texture_of(ramp())
    for angle in (0, 30):
        roi = tb.Roi(30.25, 20.5, 24, 16, angle)
        region = tb.to_tensor(texture, size=(24, 16), roi=roi)
        yield region, ramp_at(region.mapping.to_source(centres(24, 16)))[None], FILTERED


@check("perspective warps")
def _perspective() -> Results:
    matrix = np.array([[0.8, 0.1, 20], [0.05, 0.7, 12], [0.004, 0.003, 1]])
    points = np.dstack([centres(40, 32), np.ones((32, 40))]) @ matrix.T
    mapping = tb.Mapping.from_matrix(matrix, SIZE, (40, 32))
    warped = tb.to_tensor(texture_of(ramp()), mapping=mapping)
    yield warped, ramp_at(points[..., :2] / points[..., 2:])[None], FILTERED
    # On the way back, each pixel of a tensor of its own positions says where it was taken from.
    back = tb.to_render_texture(
        centres(40, 32) / 40, format="rg32f", mapping=warped.mapping, antialias=False
    )
    inner = np.s_[16:26, 26:42]
    points = np.dstack([centres(), np.ones((HEIGHT, WIDTH))])[inner] @ np.linalg.inv(matrix).T
    yield picture_of(back)[inner], points[..., :2] / points[..., 2:] / 40, FILTERED


@check("remaps")
def _remaps() -> Results:
    positions = (centres(40, 32) + 10 + 4 * np.sin(centres(40, 32)[..., ::-1] / 3)).astype("f4")
    texture, answer = texture_of(ramp()), ramp_at(positions)
    yield tb.to_tensor(texture, remap=positions), answer[None], FILTERED
    remapped = tb.to_render_texture(texture, format="rgb32f", remap=positions)
    yield picture_of(remapped), answer, FILTERED


@check("blurs")
def _blurs() -> Results:
    # A Gaussian leaves a wave's shape as it is, and damps it by a known factor.
    frequencies, inner = np.array([0.3, 0.2]), np.s_[16:-16, 16:-16]
    wave = np.sin(centres() @ frequencies)[..., None] / 2
    texture = texture_of((0.5 + wave).astype("f4"))
    for sigma in (1.5, 4):  # A wide one goes by way of a coarse grid.
        answer = 0.5 + wave * np.exp(-(sigma**2) * (frequencies @ frequencies) / 2)
        yield tb.to_tensor(texture, blur=sigma).numpy()[0][inner], answer[inner], BLURRED
        blurred = tb.to_render_texture(texture, format="r32f", blur=sigma)
        yield picture_of(blurred)[inner], answer[inner], BLURRED


@check("tiles and their paste")
def _paste() -> Results:
    batch = tb.to_tensor(ramp(), size=(40, 40), roi=tb.Roi.grid(SIZE, (40, 40), 8))
    target = texture_of(0 * ramp())
    tb.to_render_texture(batch, target, mapping=batch.mapping, feather=4)
    yield picture_of(target), ramp(), FILTERED


@check("a paste in stages")
def _paste_in_stages() -> Results:
    # Each of 4×4 pixels gathers more taps than one dispatch may take.
    crop = ramp_at(centres(512, 512) * SIZE / 512)
    mapping = tb.Transform(size=(512, 512)).mapping(SIZE, [tb.Roi(8, 8, 4, 4)])
    target, inner = texture_of(0 * ramp()), np.s_[1:3, 1:3]
    tb.to_render_texture(crop, target, mapping=mapping)
    answer = ramp_at(centres(4, 4) * SIZE / 4)
    yield picture_of(target)[8:12, 8:12][inner], answer[inner], FILTERED


@check("blending and masks")
def _blending() -> Results:
    picture, mask = ramp(), ramp()[..., 0]
    target = texture_of(1 - picture)
    tb.to_render_texture(picture, target, mask=mask, opacity=0.5)
    weight = 0.5 * mask[..., None]
    yield picture_of(target), weight * picture + (1 - weight) * (1 - picture), FLOAT32


@check("LUTs, colormaps and palettes")
def _lookups() -> Results:
    def through(lut: tb.Lut | tb.Colormap | tb.Palette, values: np.ndarray) -> np.ndarray:
        return picture_of(tb.to_render_texture(values, format="rgb32f", lut=lut))

    picture, levels = ramp(), np.linspace(0, 1, WIDTH * HEIGHT, dtype="f4").reshape(HEIGHT, -1, 1)
    reverse = tb.Lut.from_function(lambda rgb: rgb[..., ::-1], size=5)
    yield through(reverse, picture), picture[..., ::-1], FLOAT32
    yield through(tb.Colormap(["black", "red"], "auto"), 3 + levels), levels * (1, 0, 0), FLOAT32
    labels = noise(HEIGHT, WIDTH) % 3
    logits = np.eye(3, dtype=np.float32)[labels]
    yield through(tb.Palette(["red", "lime", "blue"]), logits), logits, FLOAT32


@check("video frames")
def _video() -> Results:
    # The colour is the same over each 2×2 block, so that sharing chroma loses nothing.
    small = ramp()[::2, ::2].astype(np.float64)
    picture = small.repeat(2, axis=0).repeat(2, axis=1).astype(np.float32)
    luma = small @ (0.299, 0.587, 0.114)  # BT.601, in limited range
    chroma = np.dstack([(small[..., 2] - luma) / 1.772, (small[..., 0] - luma) / 1.402])
    frame = tb.to_yuv(picture, "nv12")
    y, uv = frame.numpy()
    yield y, (16 + 219 * luma).repeat(2, axis=0).repeat(2, axis=1), HALF_LEVEL
    yield uv, (128 + 224 * chroma).reshape(HEIGHT // 2, WIDTH), HALF_LEVEL
    yield tb.to_tensor(frame), picture[None], 0.5 / 219 + 0.5 * 1.772 / 224


@check("casts, layouts and rolls")
def _tensor_kernels() -> Results:
    values = noise(2, 16, 12, 4, dtype="int16")
    tensor = on_gpu(values)
    for dtype in ("float16", "float64", "uint8"):
        yield tensor.astype(dtype), values.astype(dtype)
    for each in (values, values[:, :5, :7, :3]):
        yield on_gpu(each).to_layout("NCHW"), each.transpose(0, 3, 1, 2)
    for axis in (0, 3):
        tensor.roll(1, axis)
    yield tensor, np.roll(values, 1, (0, 3))
