"""Instance masks: what their numbers mean, and where their outlines lie."""

import sys

import numpy as np
import pytest
from PIL import Image

import texbridge as tb
from support import drawing_oracle as oracle
from support.drawing_oracle import drawn
from support.pictures import assert_close, centres, noise, picture_of, texture_of
from support.tensor_tools import on_another_thread, on_gpu, transfers
from texbridge.gl.context import current_device

SIZE = 151, 113  # Large enough for an array to be cut down to its masks.


def hills(size=SIZE):
    """Three overlapping cones that cross 0, of which two leave the picture, and one below 0."""
    points = centres(size) / size
    discs = [((0.4, 0.4), 0.3), ((0.9, 0.1), 0.4), ((0.3, 0.95), 0.35), ((0.5, 0.5), -1)]
    return np.float32([radius - np.hypot(*(points - at).T).T for at, radius in discs])


def shown(ctx, masks, size=SIZE, **options):
    return drawn(ctx, tb.draw_masks, size, masks, opacity=1, **options)


def test_masks_are_blended_in_order(ctx, rng):
    masks, colours, picture = hills() > 0, rng.random((4, 4)), noise((113, 151, 4), np.float32)
    targets = [texture_of(ctx, picture) for _ in range(2)]
    for target, given in zip(targets, (masks, on_gpu(masks)), strict=True):
        tb.draw_masks(target, given, colours=colours, opacity=0.4)
    for mask, colour in zip(masks, colours, strict=True):
        picture = oracle.over(picture, mask * 0.4, colour)
    for target in targets:
        assert_close(picture_of(target), picture)


INSIDE = hills() > 0
CHANCES = 0.5 + hills() / 4
THREE = np.stack([~INSIDE, INSIDE, ~INSIDE], 1)
FORMS = {
    "uint8 ones": (np.uint8(INSIDE), {}),
    "int8": (np.int8(INSIDE) * -128, {}),
    "int16": (np.int16(INSIDE) * 256, {}),
    "int32": (np.int32(INSIDE) << 30, {}),
    "int64": (np.int64(INSIDE) << 40, {}),
    "float16": (np.float16(0.25 + INSIDE / 2), {}),
    "float32": (CHANCES, {}),
    "float64": (np.float64(CHANCES), {}),
    "NaN": (np.where(INSIDE, np.float32(1), np.nan), {}),
    "logits": (hills(), {"kind": "logits"}),
    "float64 logits": (np.float64(hills()), {"kind": "logits"}),
    "infinite logits": (np.where(INSIDE, np.inf, -np.inf).astype("f4"), {"kind": "logits"}),
    "float labels": (np.float32(INSIDE) * -0.25, {"kind": "labels"}),
    "levels": (np.uint8(127 + INSIDE), {"white": 255}),
    "wide levels": (np.int64(127 + INSIDE), {"white": 255}),
    "bottom first": (INSIDE[:, ::-1], {"origin": "bottom"}),
    "wide, bottom first": (np.int64(INSIDE)[:, ::-1], {"origin": "bottom"}),
    "N1HW": (INSIDE[:, None], {"layout": "NCHW"}),
    "NHW1": (INSIDE[..., None], {}),
    "a plane": (THREE, {"layout": "NCHW", "bands": 1}),
    "a channel": (np.moveaxis(THREE, 1, 3), {"bands": 1}),
    "a float channel": (np.float32(np.moveaxis(THREE, 1, 3)), {"bands": 1}),
}


@pytest.mark.parametrize("form", FORMS)
def test_what_is_inside_on_either_side(ctx, form):
    values, facts = FORMS[form]
    for given in (values, on_gpu(values)):
        np.testing.assert_array_equal(shown(ctx, tb.Source(given, **facts)), INSIDE.any(0))


def test_other_sources(ctx):
    first = INSIDE[0]
    for given in (
        first,
        [first],
        first[None, None],
        first[None].tolist(),
        Image.fromarray(first),
        texture_of(ctx, np.uint8(first)),
        tb.Source(texture_of(ctx, hills()[0]), kind="logits"),
    ):
        np.testing.assert_array_equal(shown(ctx, given), first)


@pytest.mark.parametrize("small", [(20, 15), (37, 28), (160, 120)])
def test_resized_outlines_follow_the_interpolation(ctx, small):
    size, logits = (80, 60), hills(small)
    to_mask = np.diag([small[0] / 80, small[1] / 60, 1])
    for values, facts, threshold in ((logits, {"kind": "logits"}, 0), (logits > 0, {}, 0.5)):
        for one in values[:3]:
            expected = oracle.mask(size, one, threshold, to_mask)
            got = shown(ctx, tb.Source(one, **facts), size)
            # No pixel is on the wrong side. The outline of a bool mask has corners, and a shrink
            # looks at four pixels only, so those are less near the true area.
            assert_close(got, expected, 0.5)
            errors = abs(got - expected)[(expected > 0) & (expected < 1)]
            assert errors.mean() < (0.03 if facts and small[0] < 80 else 0.1)
            assert got.sum() == pytest.approx(expected.sum(), rel=0.005)
            assert_close(shown(ctx, tb.Source(on_gpu(one), **facts), size), got)


@pytest.mark.parametrize("dtype", ["bool", "float16", "float32"])
def test_single_pixels_survive_the_search_for_bounds(ctx, rng, dtype):
    masks = np.zeros((40, 17, 1031), dtype)
    columns = [0, 1030, 511, 512, 1023, 1024, *rng.integers(1031, size=34)]
    masks[np.arange(40), rng.integers(17, size=40), columns] = 1
    for given in (masks, on_gpu(masks)):
        np.testing.assert_array_equal(shown(ctx, given, (1031, 17)), masks.any(0))
    assert_close(shown(ctx, on_gpu(masks), (2062, 34)), shown(ctx, masks, (2062, 34)))


def test_letterbox_padding_is_not_drawn(ctx):
    mapping = tb.to_tensor(
        np.zeros((20, 30)), size=(32, 32), fit="letterbox", roi=tb.Roi(5, 4, 16, 8)
    ).mapping
    expected = np.zeros((20, 30))
    expected[4:12, 5:21] = 1
    for masks in (np.ones((1, 8, 8), bool), on_gpu(np.ones((1, 8, 8), bool))):
        assert_close(shown(ctx, masks, (30, 20), mapping=mapping), expected, 1e-5)


def test_masks_on_the_gpu_stay_there(ctx):
    masks = on_gpu(INSIDE)
    with transfers() as moved:
        tb.draw_masks(ctx.texture(SIZE, 4), masks)
    assert not moved


@pytest.mark.one_tuning
def test_many_masks_on_the_gpu_share_their_list(ctx):
    masks = np.zeros((150, 24, 24), bool)
    masks.reshape(150, -1)[np.arange(150), np.arange(150) * 3] = True
    assert_close(shown(ctx, on_gpu(masks), (480, 480)), shown(ctx, masks, (480, 480)), 1e-5)


def test_results_in_cuda_memory(device, monkeypatch):
    pytest.importorskip("cuda.bindings.runtime")
    from support.fake_cuda import DeviceArray, Runtime

    def run():
        current_device().tuning = device.tuning
        ctx, boxes = tb.context(), np.float32([[9, 9, 50, 60]])
        ctx.info["GL_VENDOR"] = "NVIDIA Corporation"
        np.testing.assert_array_equal(shown(ctx, DeviceArray(INSIDE)), INSIDE.any(0))
        outlines = [drawn(ctx, tb.draw_boxes, SIZE, each) for each in (boxes, DeviceArray(boxes))]
        np.testing.assert_array_equal(*outlines)

    monkeypatch.setitem(sys.modules, "cuda.bindings.runtime", Runtime())
    on_another_thread(run)
