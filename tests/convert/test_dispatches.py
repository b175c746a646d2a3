"""How much one dispatch does, and how much the CPU does for a moving region."""

import dataclasses

import numpy as np
import pytest

import texbridge as tb
from support.pictures import noise, texture_of
from support.planning import dispatches
from support.tensor_tools import recorded
from texbridge.engine.plan import planner
from texbridge.engine.run import Runner
from texbridge.gl.shader_source import Variant
from texbridge.gl.tuning import GPU

PICTURE = noise((70, 90, 3))
BOXES = np.array([[3, 4, 60, 50, 20], [30, 9, 40, 40, 0], [5, 5, 9, 9, 0]])
MAPPINGS = tb.Transform(size=(40, 40)).mapping(PICTURE, BOXES)


@pytest.mark.one_tuning
@pytest.mark.parametrize(
    "call",
    [
        lambda: tb.to_tensor([tb.load_texture(PICTURE)] * 3, size=(70, 33)),
        lambda: tb.to_tensor(PICTURE, size=(40, 40), roi=BOXES, filter="lanczos"),
        lambda: tb.to_tensor(PICTURE, blur=4),
        lambda: tb.to_image(noise((3, 40, 40, 3)), mapping=MAPPINGS, feather=3),
        lambda: tb.to_image(PICTURE / 3, lut=tb.Colormap(range="auto")),
    ],
)
def test_a_pass_in_pieces_gives_the_same(device, monkeypatch, call):
    monkeypatch.setattr(device, "tuning", GPU)
    with dispatches() as few:
        whole = np.asarray(call())
    monkeypatch.setattr(device, "tuning", dataclasses.replace(GPU, most_fetches=2000))
    with dispatches() as many, recorded("Flush") as flushes:
        np.testing.assert_array_equal(call(), whole)
    assert len(many) > 2 * len(few)
    assert len(flushes) > len(few)


@pytest.mark.one_tuning
def test_no_dispatch_nears_the_watchdog(ctx, device, monkeypatch):
    passes = []
    monkeypatch.setattr(device, "tuning", GPU)
    monkeypatch.setattr(Runner, "_dispatch", lambda _, kernel, each, *rest: passes.append(each))
    frame = ctx.texture((2048, 2048), 4)
    boxes = np.array([[100, 100, 1500, 1500, 30]] * 64)
    tb.to_tensor(frame, size=(224, 224), roi=boxes, filter="lanczos")
    tiny = tb.Transform(size=(2048, 2048)).mapping((64, 64), np.array([[9, 9, 4, 4]]))
    tb.to_render_texture(frame, ctx.texture((64, 64), 4), mapping=tiny)
    assert sum(each.threads * each.fetches for each in passes) > 2 * 10**10
    assert max(each.fetches for each in passes) <= 60000
    queued = 0
    for each in passes:
        queued = (0 if each.flushes else queued) + each.threads * each.fetches
        assert queued <= 2**28


def test_moving_regions_and_mappings_cause_no_planning(ctx, tuning, rng, monkeypatch):
    frame, crop = texture_of(ctx, noise((200, 300, 4))), tb.Transform(size=(32, 32))

    def move():
        boxes = rng.random((3, 5)) * (300, 200, 150, 150, 40 * rng.integers(2)) + (
            -50,
            -50,
            2,
            2,
            0,
        )
        for roi in (tb.Roi(*boxes[0]), boxes):
            x = tb.to_tensor(frame, crop, roi=roi)
            tb.to_render_texture(x, frame, mapping=x.mapping, feather=3)

    move()
    monkeypatch.setattr(planner, "_plan", lambda _: pytest.fail("planned"))
    monkeypatch.setattr(Variant, "of", lambda *_: pytest.fail("named a variant"))
    for _ in range(30):
        move()
