"""Calls that follow each other with no wait between them, as in a frame of a real program."""

import numpy as np

import texbridge as tb
from support.pictures import noise

SHAPES = [(1, 5), (7, 9), (16, 16), (48, 64), (150, 160)]
PICTURES = [noise((*shape, 3), np.float32, seed) for shape in SHAPES for seed in (0, 1)]
MASKS = noise((len(PICTURES), 16, 16), np.float32)
BOXES = noise((len(PICTURES), 3, 4), np.float32) * 20 + 1
SMALL = tb.Transform(size=(8, 8))
CALLS = [
    lambda n: tb.to_tensor(PICTURES[n]),
    lambda n: tb.to_tensor(PICTURES[n], size=(12, 12)),
    lambda n: tb.to_tensor(PICTURES[n], SMALL, roi=BOXES[n]),
    lambda n: tb.to_tensor([PICTURES[n], PICTURES[n ^ 1]], dtype="uint8"),
    lambda n: tb.to_tensor(tb.load_texture(PICTURES[n]), layout="NCHW").astype("float16"),
    lambda n: tb.to_render_texture(PICTURES[n]),
    lambda n: tb.to_render_texture(PICTURES[n], mask=MASKS[n], background=0.5),
    lambda n: tb.to_render_texture(MASKS[n], lut=tb.Colormap("magma", "auto")),
    lambda n: tb.to_render_texture(
        tb.to_tensor(PICTURES[n], SMALL, roi=BOXES[n]), mapping=SMALL.mapping((40, 40), BOXES[n])
    ),
]


def contents(result):
    return result.numpy().tobytes() if isinstance(result, tb.Tensor) else result.read()


def test_queued_calls_give_what_each_gives_alone(ctx, rng):
    alone = [[contents(call(n)) for n in range(len(PICTURES))] for call in CALLS]
    for _ in range(100):
        chosen = rng.integers(0, (len(CALLS), len(PICTURES)), (6, 2)).tolist()
        results = [CALLS[call](n) for call, n in chosen]
        for (call, n), result in zip(chosen, results, strict=True):
            assert contents(result) == alone[call][n], (call, n, chosen)
