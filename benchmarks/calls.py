"""What a call costs in Python. The pictures are tiny, so that the shaders take almost no time."""

from itertools import cycle

import numpy as np

import texbridge as tb
from benchmarks.harness import OURS, Case
from benchmarks.scenes import Frame, fetch, on_gpu, picture

# Without this, waking llvmpipe's threads would take longer than the whole call.
ENVIRONMENT = {"LP_NUM_THREADS": "0"}
_SIZE = (8, 8)


def _textures(count):
    return [Frame(_SIZE, seed).texture for seed in range(count)]


def to_tensor(reuse=True, scaled=False):
    """Textures take turns, as the buffers of a swap chain do."""
    textures, options = cycle(_textures(3)), {"channels": 3}
    if reuse:
        options["out"] = tb.Tensor.empty((1, *_SIZE, 3))

    def next_frame(rng):
        if scaled:
            options["scale"] = rng.uniform(0.5, 1)

    contenders = {OURS: lambda: tb.to_tensor(next(textures), **options)}
    return Case(contenders, fetch, next_frame=next_frame)


def to_texture(blended=False):
    tensors = cycle(
        [on_gpu(picture(_SIZE, seed)[None, ..., :3] / np.float32(255)) for seed in range(3)]
    )
    target, options = Frame(_SIZE).texture, {}

    def next_frame(rng):
        if blended:
            options["opacity"] = rng.uniform(0.1, 0.9)

    contenders = {OURS: lambda: tb.to_render_texture(next(tensors), target, **options)}
    return Case(contenders, fetch, next_frame=next_frame)


def texture_list(count):
    textures, out = _textures(count), tb.Tensor.empty((count, *_SIZE, 3))
    contenders = {OURS: lambda: tb.to_tensor(textures, out=out)}
    return Case(contenders, fetch, next_frame=lambda rng: rng.shuffle(textures))


def moving_regions(count, as_array=False):
    texture, options = Frame(_SIZE).texture, {"out": tb.Tensor.empty((count, 2, 2, 3))}

    def next_frame(rng):
        boxes = np.hstack([rng.uniform(0, 4, (count, 2)), rng.uniform(2, 4, (count, 2))])
        options["roi"] = boxes if as_array else [tb.Roi(*box) for box in boxes.tolist()]

    return Case({OURS: lambda: tb.to_tensor(texture, **options)}, fetch, next_frame=next_frame)
