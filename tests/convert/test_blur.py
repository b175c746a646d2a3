"""blur=, against a true Gaussian in float64."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import texbridge as tb
from support.pictures import assert_close, noise, picture_of, pillow_resize, texture_of
from support.planning import dispatches, steady

LEVEL = 1 / 255
# Sharp noise on large blocks: it has both the finest detail and the strongest edges.
PICTURE = (
    np.kron(noise((4, 5, 3)) > 127, np.ones((17, 19, 1))) * 0.7 + (noise((68, 95, 3)) > 127) * 0.3
)
PICTURE = PICTURE.astype("f4")


def gaussian(picture, sigma):
    radius = int(8 * sigma) + 1
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / max(sigma, 1e-3)) ** 2)
    for axis in (0, 1):
        taps = np.pad(np.eye(picture.shape[axis]), ((radius, radius), (0, 0)), "reflect")
        matrix = np.lib.stride_tricks.sliding_window_view(taps, len(weights), 0) @ (
            weights / weights.sum()
        )
        picture = np.moveaxis(np.tensordot(matrix, picture, (1, axis)), 0, axis)
    return picture


@given(st.floats(0, 6) | st.floats(6, 200))
def test_any_sigma_is_within_a_level_in_both_directions(sigma):
    expected = gaussian(PICTURE, sigma)
    assert_close(tb.to_tensor(PICTURE, blur=sigma).numpy()[0], expected, LEVEL / 2)
    assert_close(np.asarray(tb.to_image(PICTURE, blur=sigma)) / 255, expected, LEVEL)


@pytest.mark.parametrize("sigma", [1.2, 7])
@pytest.mark.parametrize("size", [(40, 31), (1, 9), (130, 100)])
def test_sigma_counts_output_pixels(ctx, tuning, sigma, size):
    expected = gaussian(pillow_resize(PICTURE, size, "bilinear"), sigma)
    sources = [texture_of(ctx, PICTURE), texture_of(ctx, 1 - PICTURE)]
    x = tb.to_tensor(sources, size=size, blur=sigma, layout="NCHW", scale=2)
    assert_close(x.to_layout("NHWC").numpy() / 2, [expected, 1 - expected], LEVEL / 2)
    target = tb.to_render_texture(
        PICTURE, ctx.texture(size, 3, dtype="f4"), filter="bilinear", blur=sigma
    )
    assert_close(picture_of(target), expected, LEVEL / 2)


@pytest.mark.parametrize("listed", [False, True])
def test_a_region_keeps_its_edge_and_takes_in_no_padding(tuning, listed):
    roi, inside = tb.Roi(20, 10, 40, 30), np.zeros((68, 95, 1))
    inside[10:40, 20:60] = 1
    x = tb.to_tensor(PICTURE, roi=[roi] if listed else roi)
    expected = np.where(
        inside, gaussian(PICTURE * inside, 5) / gaussian(inside, 5).clip(1e-9), PICTURE
    )
    target = tb.to_render_texture(x, texture_of(tb.context(), PICTURE), mapping=x.mapping, blur=5)
    assert_close(picture_of(target), expected, LEVEL)
    boxed = tb.to_tensor(np.ones((4, 8), "f4"), size=(16, 16), fit="letterbox", pad=0.25, blur=3)
    assert_close(boxed.numpy()[0, :, 0, 0], [0.25] * 4 + [1] * 8 + [0.25] * 4)


def test_logits_are_blurred_before_their_argmax_and_colours_by_their_alpha(tuning):
    logits = tb.Source(noise((20, 24, 7), "f4"), layout="NHWC")
    expected = gaussian(logits.data, 3)
    assert_close(tb.to_tensor(logits, blur=3).numpy()[0], expected, LEVEL / 2)
    labels = tb.to_tensor(logits, blur=3, argmax=True).numpy()[0]
    assert_close(np.take_along_axis(expected, labels, 2)[..., 0], expected.max(2), LEVEL)
    cut_out = np.float32([[[1, 1, 1, 1], [1, 0, 0, 0]]])
    assert_close(
        tb.to_tensor(cut_out, blur=4, alpha="straight").numpy()[0, 0, 1], [1, 1, 1, 0.5], LEVEL
    )


def test_a_target_may_blur_itself_under_a_mask(ctx, tuning):
    frame, mask = texture_of(ctx, PICTURE), noise((68, 95, 1), "f4")
    tb.to_render_texture(frame, frame, blur=6, mask=mask)
    assert_close(picture_of(frame), PICTURE + (gaussian(PICTURE, 6) - PICTURE) * mask, LEVEL / 2)


def test_a_blur_larger_than_a_storage_block(device, monkeypatch):
    monkeypatch.setattr(device.limits, "storage_block", 20000)
    for sigma in (1, 4):
        expected = gaussian(pillow_resize(PICTURE, (90, 60), "bilinear"), sigma)
        assert_close(
            tb.to_tensor(np.stack([PICTURE] * 2), size=(90, 60), blur=sigma),
            [expected] * 2,
            LEVEL / 2,
        )


def test_a_new_sigma_costs_no_more_and_compiles_nothing(ctx, tuning):
    frame, out = ctx.texture((640, 360), 4), tb.Tensor.empty((1, 360, 640, 4))
    tb.to_tensor(frame, out=out, blur=0)
    for sigma in (0.5, 2.4, 2.5, 3.7, 20, 100):
        with steady(), dispatches() as calls:
            tb.to_tensor(frame, out=out, blur=sigma)
        assert sum(each.threads * each.fetches for _, each in calls) < 70 * 640 * 360


@pytest.mark.parametrize(
    ("source", "sigma", "cause"),
    [(PICTURE, -1, "0 or more"), (PICTURE, 1e6, "limit"), (np.zeros((2, 2), "i4"), 1, "labels")],
)
def test_refusals(ctx, source, sigma, cause):
    for convert in (tb.to_tensor, tb.to_image):
        with pytest.raises(tb.TexbridgeError, match=cause):
            convert(source, blur=sigma)
