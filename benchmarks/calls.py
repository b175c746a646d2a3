"""What a call costs in Python. The pictures are tiny by default, so that the shaders take almost no
time. On a driver where nothing executes, they can have any size.
"""

from itertools import cycle

import numpy as np

import texbridge as tb
from benchmarks.harness import OURS, Case
from benchmarks.scenes import Frame, fetch, on_gpu, picture

# Without this, waking llvmpipe's threads would take longer than the whole call.
ENVIRONMENT = {"LP_NUM_THREADS": "0"}
_TINY = (8, 8)


def _textures(count, size):
    return [Frame(size, seed).texture for seed in range(count)]


def _crop_size(size):
    return (max(min(size) // 5, 2),) * 2


def _boxes(rng, count, size):
    sides = rng.uniform(0.25, 0.5, (count, 2)) * min(size)
    return np.hstack([rng.uniform(0, 0.5, (count, 2)) * size, sides])


def to_tensor(reuse=True, scaled=False, size=_TINY):
    """Textures take turns, as the buffers of a swap chain do."""
    textures, options = cycle(_textures(3, size)), {"channels": 3}
    if reuse:
        options["out"] = tb.Tensor.empty((1, *size[::-1], 3))

    def next_frame(rng):
        if scaled:
            options["scale"] = rng.uniform(0.5, 1)

    contenders = {OURS: lambda: tb.to_tensor(next(textures), **options)}
    return Case(contenders, fetch, next_frame=next_frame)


def to_texture(blended=False, size=_TINY):
    tensors = cycle(
        [on_gpu(picture(size, seed)[None, ..., :3] / np.float32(255)) for seed in range(3)]
    )
    target, options = Frame(size).texture, {}

    def next_frame(rng):
        if blended:
            options["opacity"] = rng.uniform(0.1, 0.9)

    contenders = {OURS: lambda: tb.to_render_texture(next(tensors), target, **options)}
    return Case(contenders, fetch, next_frame=next_frame)


def texture_list(count, size=_TINY):
    thumbnail = min(size, (32, 32))
    textures, out = _textures(count, thumbnail), tb.Tensor.empty((count, *thumbnail, 3))
    contenders = {OURS: lambda: tb.to_tensor(textures, out=out)}
    return Case(contenders, fetch, next_frame=lambda rng: rng.shuffle(textures))


def moving_regions(count, as_array=False, size=_TINY):
    texture = Frame(size).texture
    options = {"out": tb.Tensor.empty((count, *_crop_size(size), 3))}

    def next_frame(rng):
        boxes = _boxes(rng, count, size)
        rois = boxes if as_array else [tb.Roi(*box) for box in boxes.tolist()]
        options["roi"] = rois if count > 1 else rois[0]

    return Case({OURS: lambda: tb.to_tensor(texture, **options)}, fetch, next_frame=next_frame)


def moving_pastes(count, feather=0, size=_TINY):
    """The mappings are worked out on the clock."""
    texture, transform, now = Frame(size).texture, tb.Transform(size=_crop_size(size)), {}
    tensor = on_gpu(np.full((count, *transform.size, 3), 0.5, np.float32))

    def next_frame(rng):
        boxes = _boxes(rng, count, size)
        now["roi"] = boxes if count > 1 else tb.Roi(*boxes[0].tolist())

    def ours():
        mapping = transform.mapping(size, now["roi"])
        return tb.to_render_texture(tensor, texture, mapping=mapping, feather=feather)

    return Case({OURS: ours}, fetch, next_frame=next_frame)
