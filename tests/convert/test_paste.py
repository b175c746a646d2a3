"""Back onto a picture: sequences of mappings, tiles, feathers, masks, viewports and dithering."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import texbridge as tb
from support.pictures import (
    assert_close,
    bilinear_at,
    centres,
    noise,
    picture_in,
    picture_of,
    pillow_resize,
    texture_of,
    with_alpha,
)
from support.planning import dispatches
from texbridge.gl import textures

FRAME = noise((48, 64, 3), np.float32)


def pasted(tensor, frame=FRAME, **options):
    return picture_of(tb.to_render_texture(tensor, texture_of(tb.context(), frame), **options))


def fade(box, size, feather):
    """A box's weight at each pixel. It does not fade at the picture's own border."""
    weights = 1
    for axis in (0, 1):
        at, start, end = centres(size)[..., axis], box[axis], box[axis] + box[axis + 2]
        depth = np.minimum(at - start if start > 0 else 1e9, end - at if end < size[axis] else 1e9)
        weights = weights * (np.clip(depth / feather, 0, 1) if feather else depth > 0)
    return weights[..., None]


@pytest.mark.parametrize("feather", [0, 3.5])
@pytest.mark.parametrize("count", [1, 5, 300])
def test_overlaps_are_averaged_by_weight(tuning, rng, feather, count):
    boxes = np.hstack([rng.integers(-4, 40, (count, 2)), rng.integers(5, 20, (count, 2))])
    crops = noise((count, 9, 8, 3), np.float32, seed=1)
    total, colours = np.zeros((48, 64, 1)), np.zeros((48, 64, 3))
    for (x, y, w, h), crop in zip(boxes, crops, strict=True):
        canvas = np.zeros((80, 80, 3))
        canvas[y + 4 :, x + 4 :][:h, :w] = pillow_resize(crop, (w, h), "bilinear")
        weight = fade((x, y, w, h), (64, 48), feather)
        total, colours = total + weight, colours + weight * canvas[4:52, 4:68]
    share = np.minimum(total, 1)
    expected = FRAME * (1 - share) + colours / np.maximum(total, 1e-30) * share
    mappings = tb.Transform(size=(8, 9)).mapping(FRAME, boxes)
    with dispatches() as calls:
        assert_close(pasted(crops, mapping=mappings, feather=feather), expected, 1e-5)
    assert len(calls) == 1
    assert_close(pasted(crops, mapping=list(mappings), feather=feather), expected, 1e-5)
    if count == 1:
        assert_close(pasted(crops, mapping=mappings[0], feather=feather), expected, 1e-5)


@given(
    st.integers(5, 70),
    st.integers(0, 69),
    st.sampled_from([0, 0.3, 2, 40]),
    st.sampled_from([1, 2, 4]),
)
def test_unchanged_tiles_give_back_the_picture(tile, overlap, feather, factor):
    picture = noise((37, 53, 3))
    rois = tb.Roi.grid((53, 37), (tile, tile), min(overlap, tile - 2))
    transform = tb.Transform(layout="NCHW", pad="edge")
    tiles = tb.to_tensor(picture, transform, roi=rois).numpy().repeat(factor, 2).repeat(factor, 3)
    options = {"mapping": transform.mapping(picture, rois), "feather": feather, "layout": "NCHW"}
    expected = picture.repeat(factor, 0).repeat(factor, 1)
    np.testing.assert_array_equal(pasted(tiles, np.zeros_like(expected), **options), expected)
    np.testing.assert_array_equal(
        tb.to_image(tiles, size=expected.shape[1::-1], **options), expected
    )


def test_logits_are_averaged_and_labels_are_not(ctx, tuning):
    mappings = tb.Transform().mapping((12, 2), tb.Roi.grid((12, 2), (8, 2), (4, 0)))
    options = {"mapping": mappings, "feather": 4, "lut": tb.Palette(["red", "lime", "blue"] * 2)}
    labels = np.uint8([0, 2])[:, None, None, None] * np.ones((2, 8, 1), np.uint8)
    assert np.asarray(tb.to_image(labels, **options))[0].argmax(1).tolist() == [0] * 6 + [2] * 6
    logits = np.float32([[9, 8, 0, 0, 0], [0, 8, 9, 0, 0]])[:, None, None] * np.ones(
        (2, 8, 1), "f4"
    )
    winners = np.asarray(tb.to_image(logits, layout="NHWC", **options))[0].argmax(1)
    assert winners.tolist() == [0] * 4 + [1] * 4 + [2] * 4


@pytest.mark.parametrize("listed", [False, True])
def test_a_rotated_paste_has_smooth_edges(tuning, listed):
    roi = tb.Roi(17, 14, 30, 20, 25)
    mapping = tb.Transform(size=(30, 20)).mapping(FRAME, [roi] if listed else roi)
    result = pasted(np.ones((1, 20, 30, 1), "f4"), np.zeros((48, 64, 1), "f4"), mapping=mapping)
    fine = centres((64 * 8, 48 * 8)) / 8
    inside = (abs((mapping[0] if listed else mapping).to_tensor(fine) - (15, 10)) < (15, 10)).all(2)
    assert_close(result[..., 0], inside.reshape(48, 8, 64, 8).mean((1, 3)), 0.09)
    assert abs(result.sum() - 600) < 0.5


def test_a_large_crop_goes_back_onto_a_tiny_box(ctx):
    ramp = np.linspace(0, 1, 600, dtype="f4")[None, None, :, None].repeat(600, 1).repeat(2, 0)
    mappings = tb.Transform(size=(600, 600)).mapping(
        FRAME, np.array([[5, 5, 2, 2], [20, 9, 30, 30]])
    )
    result = pasted(ramp, mapping=mappings)[..., :1]
    assert_close(result[5:7, 5:7], pillow_resize(ramp[0], (2, 2), "bilinear"), 0.002)
    assert_close(result[9:39, 20:50], pillow_resize(ramp[0], (30, 30), "bilinear"), 1e-5)


def test_a_range_spans_all_tiles(ctx):
    mappings = tb.Transform().mapping((4, 1), tb.Roi.grid((4, 1), (2, 1)))
    values = np.float32([10, 12, 16, 20]).reshape(2, 1, 2, 1)
    image = tb.to_image(values, mapping=mappings, lut=tb.Colormap("gray", "auto"))
    assert np.asarray(image)[0, :, 0].tolist() == [0, 51, 153, 255]


@pytest.mark.parametrize("shape", [(48, 64), (7, 9), (100, 150)])
def test_a_mask_of_any_size_blends(ctx, tuning, shape):
    over, matte = noise((48, 64, 3), np.float32, seed=1), noise(shape, np.float32, seed=2)
    share = pillow_resize(matte, (64, 48), "bilinear")
    for mask in (matte, matte[None, None], tb.Tensor(matte), texture_of(ctx, matte)):
        assert_close(pasted(over, mask=mask), FRAME * (1 - share) + over * share, 1e-5)
    assert_close(pasted(over, mask=matte, opacity=0.5), FRAME + (over - FRAME) * share / 2, 1e-5)
    result = tb.to_render_texture(over, format="rgb32f", mask=matte, background=1.0)
    assert_close(picture_of(result), 1 - share + over * share, 1e-5)


def test_a_mask_does_not_use_a_render_targets_alpha(ctx):
    over = texture_of(ctx, np.dstack([1 - FRAME, np.zeros((48, 64), "f4")]))
    assert_close(pasted(over, mask=np.ones((1, 1), bool)), 1 - FRAME)


def test_a_letterboxed_matte(tuning):
    mapping = tb.Transform(size=(32, 32), fit="letterbox").mapping(FRAME)
    matte = noise((16, 16), np.float32)
    share = pillow_resize(matte[2:14], (64, 48), "bilinear")
    expected = FRAME * (1 - share) + (1 - FRAME) * share
    assert_close(pasted(1 - FRAME, mask=matte, mask_mapping=mapping), expected, 1e-5)
    white = np.ones((32, 32, 3), "f4")  # with no mapping of its own, the mask follows the tensor
    assert_close(pasted(white, mask=matte, mapping=mapping), FRAME * (1 - share) + share, 1e-5)
    assert_close(pasted(white, mask=share, mapping=mapping), FRAME * (1 - share) + share, 1e-5)


def test_each_crop_may_have_its_own_mask(ctx):
    mappings = tb.Transform().mapping(FRAME, np.array([[0, 0, 8, 8], [30, 20, 8, 8]]))
    crops, masks = np.ones((2, 8, 8, 3), "f4"), noise((2, 1, 8, 8), np.float32)
    for mask, shares in ((masks, masks), (masks[:, 0], masks), (masks[0, 0], masks[[0, 0]])):
        expected = FRAME.copy()
        for window, share in zip((np.s_[:8, :8], np.s_[20:28, 30:38]), shares, strict=True):
            expected[window] += (1 - FRAME[window]) * share[0, ..., None]
        assert_close(pasted(crops, mapping=mappings, mask=mask), expected)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"mask": FRAME}, "3 channels"),
        ({"mask_mapping": tb.Transform().mapping(FRAME)}, "mask= was not given"),
        ({"feather": 2}, "mapping="),
        (
            {"mapping": tb.Transform().mapping(FRAME, tb.Roi.grid((64, 48), (32, 24)))},
            "4 mappings.*of 1",
        ),
        ({"mapping": [tb.Transform().mapping((n, n)) for n in (1, 2)]}, "one source_size"),
        ({"dither": True}, "normalised"),
    ],
)
def test_refusals(ctx, options, cause):
    with pytest.raises(tb.TexbridgeError, match=cause):
        pasted(FRAME, **options)


@pytest.mark.parametrize("corner", [(5, 3), (-3, -2), (58, 44), (99, 0)])
@pytest.mark.parametrize("origin", ["bottom", "top"])
@pytest.mark.parametrize("opacity", [None, 0.5])
def test_a_viewport_on_any_target(ctx, device, tuning, monkeypatch, corner, origin, opacity):
    under, over = with_alpha(FRAME), with_alpha(noise((7, 10, 3), np.float32, seed=1))
    stored = np.pad(under[::-1], ((99, 99), (99, 99), (0, 0)))
    part = stored[99 + corner[1] :, 99 + corner[0] :][:7, :10]
    part += ((over[::-1] if origin == "bottom" else over) - part) * (opacity or 1)
    expected = stored[99:-99, 99:-99][::-1]
    options = {"viewport": (*corner, 10, 7), "origin": origin, "opacity": opacity}
    assert_close(pasted(over, under, **options), expected)
    assert_close(pasted(over[..., :3], FRAME, **options), expected[..., :3])
    drawn = ctx.framebuffer(ctx.renderbuffer((64, 48)))
    tb.to_render_texture(over, tb.to_render_texture(under, drawn), **options)
    assert_close(picture_in(drawn) / 255, expected, 1 / 255)
    with device.guard:  # as before GL 4.5
        monkeypatch.setattr(textures.access(device), "downloads_boxes", False)
    monkeypatch.setattr(device, "direct_state_access", False)
    assert_close(pasted(over[..., :3], FRAME, **options), expected[..., :3])


def test_a_mapping_within_a_viewport(ctx, tuning):
    mapping = tb.Transform(size=(4, 4)).mapping((8, 6), tb.Roi(2, 1, 4, 4))
    small = noise((4, 4, 3), np.float32)
    expected = FRAME.copy()
    x, y = np.moveaxis(centres((8, 8)) / 2, 2, 0)
    expected[48 - 12 - 5 + 2 :, 9 + 4 :][:8, :8] = bilinear_at(small, x, y)
    assert_close(pasted(small, mapping=mapping, viewport=(9, 5, 16, 12)), expected, 1e-5)


@pytest.mark.parametrize(("internal", "levels"), [(0x8058, 255), (0x8059, 1023)])
def test_dithering_keeps_the_mean_and_exact_levels(ctx, tuning, internal, levels):
    values = (
        (np.float32([100, 100.25, 100.5, 100.9, 0, levels]) / levels).repeat(8)[None].repeat(8, 0)
    )
    target = tb.to_render_texture(
        values, ctx.texture((48, 8), 4, internal_format=internal), dither=True
    )
    stored = tb.to_tensor(target).numpy()[0] * levels
    assert_close(stored[..., 3], np.full((8, 48), levels))
    blocks = stored[..., 0].round().reshape(8, 6, 8)
    assert abs(blocks.mean((0, 2)) - values[0, ::8] * levels).max() <= 1 / 128 + 1e-3
    assert np.ptp(blocks, (0, 2)).tolist() == [0, 1, 1, 1, 0, 0]


@pytest.mark.parametrize("chunk", [1, 5])
def test_tiles_may_be_pasted_a_few_at_a_time(ctx, tuning, chunk):
    mappings = tb.Transform().mapping(FRAME, tb.Roi.grid((64, 48), 20, 6))
    tiles, target = noise((len(mappings), 20, 20, 3), np.float32), texture_of(ctx, FRAME)
    for start in range(0, len(tiles), chunk):
        part = slice(start, start + chunk)
        tb.to_render_texture(tiles[part], target, mapping=mappings[part], feather=6)
    assert_close(picture_of(target), pasted(tiles, mapping=mappings, feather=6), 1e-5)
    for blending in ({"opacity": 0.5}, {"mask": np.ones((2, 2), "f4")}):
        with pytest.raises(tb.TexbridgeError, match="in one call"):
            tb.to_render_texture(tiles[2:], target, mapping=mappings[2:], feather=6, **blending)


def test_an_instance_is_not_faded_by_its_neighbours_box(ctx, tuning):
    mappings = tb.Transform(size=(4, 4)).mapping(
        FRAME, np.array([[4, 4, 20, 20], [14, 14, 20, 20]])
    )
    crops, masks = (
        np.float32([[1, 0, 0], [0, 0, 1]])[:, None, None] * np.ones((4, 4, 1), "f4"),
        np.zeros((2, 3, 3), bool),
    )
    masks[0] = True
    expected, inside = FRAME.copy(), np.zeros((48, 64, 1))
    expected[4:24, 4:24], inside[4:24, 4:24] = (1, 0, 0), 1
    assert_close(pasted(crops, mapping=mappings, mask=masks), expected)
    assert_close(
        pasted(expected.clip(max=1) * inside.astype("f4"), mask=masks, mask_mapping=mappings),
        expected,
    )
    alone = tb.to_render_texture(
        crops, format="rgb32f", mapping=mappings, mask=masks * np.float32(0.5), background=0
    )
    assert_close(picture_of(alone), expected * inside / 2)


@pytest.mark.parametrize("side", [4, 30])
def test_an_items_mask_is_filtered_as_a_single_one_is(ctx, side):
    mappings = tb.Transform(size=(16, 16)).mapping(FRAME, np.array([[9, 7, side, side]]))
    crop, mask = np.ones((1, 16, 16, 3), "f4"), noise((12, 12), np.float32)
    assert_close(
        pasted(crop, mapping=mappings, mask=mask),
        pasted(crop, mapping=mappings[0], mask=mask),
        1e-5,
    )


def test_a_frame_with_no_detections_has_no_masks_either(ctx):
    none = tb.Transform(size=(8, 8)).mapping(FRAME, np.zeros((0, 4)))
    for mapping in (none, []):
        for mask in (np.zeros((0, 8, 8)), np.zeros((0, 1, 8, 8)), np.ones((8, 8))):
            assert_close(
                pasted(np.zeros((0, 8, 8, 3)), mapping=mapping, mask=mask, feather=None), FRAME
            )
            assert_close(pasted(1 - FRAME, mask=mask, mask_mapping=mapping), FRAME)


def test_pasted_ids_are_never_blended(ctx, tuning):
    mappings = tb.Transform(size=(6, 6)).mapping((24, 24), np.array([[6, 6, 12, 12, 30]]))
    ids, under = np.full((1, 6, 6, 1), 7, "i4"), np.full((24, 24, 1), 100, "u4")
    assert set(pasted(ids, under, mapping=mappings).ravel().tolist()) == {7, 100}
    with pytest.raises(tb.TexbridgeError, match="feather"):
        pasted(ids, under, mapping=mappings, feather=3)


def test_masks_of_items_keep_their_own_size_and_place(ctx, tuning):
    boxes = np.array([[4, 4, 20, 20], [14, 14, 20, 20]])
    mappings, white = tb.Transform(size=(1, 1)).mapping(FRAME, boxes), np.ones((2, 1, 1, 3), "f4")
    own, framed = noise((2, 20, 20)) > 128, noise((2, 48, 64)) > 128
    placed = np.zeros((2, 48, 64), bool)
    placed[0, 4:24, 4:24], placed[1, 14:34, 14:34] = own
    framed &= [fade(box, (64, 48), 0)[..., 0] > 0 for box in boxes]
    for mask, where, shown in ((own, None, placed), (framed, "frame", framed)):
        options = {"mapping": mappings, "mask": mask, "mask_mapping": where}
        expected = np.where(shown.any(0)[..., None], 1, FRAME)
        assert_close(pasted(white, **options), expected, 1e-5)
        assert_close(pasted(white[0], batch=0, **options), expected, 1e-5)
    inside = (fade(boxes[0], (64, 48), 0) + fade(boxes[1], (64, 48), 0)) > 0
    half = pasted(white, mapping=mappings, mask=np.float32([[0.5]]), background="red")
    assert_close(half, np.where(inside, [1, 0.5, 0.5], FRAME))


def test_a_mask_of_an_enlarged_targets_size_spans_it(ctx):
    mapping, mask = tb.Transform().mapping((32, 24), tb.Roi(0, 0, 16, 24)), noise((48, 64), "f4")
    share = np.where(centres((64, 48))[..., :1] < 32, mask[..., None], 0)
    assert_close(
        pasted(np.ones((24, 16, 3)), mapping=mapping, mask=mask), FRAME + (1 - FRAME) * share
    )


def test_a_slice_that_is_no_feathered_tile_stands_alone(ctx):
    scene = tb.Transform(size=(4, 4)).mapping(FRAME, np.array([[0, 0, 64, 48], [9, 9, 20, 20]]))
    tiles, white = (
        tb.Transform().mapping(FRAME, tb.Roi.grid((64, 48), 20, 6)),
        np.ones((1, 4, 4, 3)),
    )
    for part, feather in ((scene[1:], 3), (tiles[2:3], 0)):
        expected = pasted(white, mapping=part[0], feather=feather)
        assert_close(pasted(white, mapping=part, feather=feather), expected, 1e-5)


def test_tiles_may_be_turned_by_quarters(ctx):
    rois = np.pad(tb.Roi.grid((64, 48), 20, 4), ((0, 0), (0, 1)), constant_values=90)
    tiles, mappings = tb.to_tensor(FRAME, roi=rois), tb.Transform().mapping(FRAME, rois)
    assert_close(pasted(tiles, 0 * FRAME, mapping=mappings, feather=6), FRAME, 1e-5)


def test_a_range_ignores_each_items_padding(ctx):
    transform = tb.Transform(size=(4, 4), fit="letterbox", pad=100)
    rois, ramp = (
        np.array([[0, 0, 4, 2], [4, 0, 2, 4], [0, 0, 0, 0]]),
        np.arange(6.0)[None].repeat(4, 0),
    )
    crops, gray = tb.to_tensor(ramp, transform, roi=rois), tb.Colormap("gray", "auto")
    image = tb.to_image(crops, mapping=transform.mapping(ramp, rois), lut=gray)
    assert np.asarray(image)[0, :, 0].tolist() == [0, 51, 102, 153, 204, 255]


def test_calls_in_flight_keep_their_own_regions(ctx):
    texture = texture_of(ctx, FRAME)
    crops = [tb.to_tensor(texture, roi=np.array([[x, 0, 1, 1]])) for x in range(9)]
    assert_close([each.numpy()[0, 0, 0] for each in crops], FRAME[0, :9])
    tensor, copies = tb.to_tensor(FRAME), []
    for value in range(9):
        tensor.upload(np.full(tensor.shape, value))
        copies.append(tb.to_tensor(tensor, size=(1, 1), filter="nearest"))
    assert [each.numpy().max() for each in copies] == list(range(9))


def test_a_list_of_masks_is_told_to_become_a_batch(ctx):
    mappings = tb.Transform(size=(4, 4)).mapping((8, 4), tb.Roi.grid((8, 4), 4))
    items, masks = np.ones((2, 4, 4, 1), np.float32), [np.zeros((4, 4)), np.ones((4, 4))]
    target = ctx.texture((8, 4), 1, bytes(32))
    with pytest.raises(tb.TexbridgeError, match=r"tb\.to_tensor\(masks\)"):
        tb.to_render_texture(items, target, mapping=mappings, mask=masks)
    tb.to_render_texture(items, target, mapping=mappings, mask=tb.to_tensor(masks))
    assert target.read() == (bytes(4) + b"\xff" * 4) * 4


@pytest.mark.parametrize("target_kind", ["texture", "framebuffer", "three channels"])
def test_small_regions_far_apart_paste_as_each_does_alone(ctx, target_kind):
    """They are dispatched region by region. Two share bands, and one lies off the frame."""
    size, rng = (403, 301), np.random.default_rng(5)
    boxes = [
        [5, 3, 21, 17],
        [27.5, 9, 12, 30],
        [370, 280, 50, 50],
        [200, 17, 33, 9],
        [900, 0, 9, 9],
    ]
    mappings = tb.Transform(size=(8, 8)).mapping(size, np.array(boxes))
    channels = 3 if target_kind == "three channels" else 4
    items, old = rng.random((5, 8, 8, 3), np.float32), rng.bytes(403 * 301 * channels)
    together, apart = (ctx.texture(size, channels, old) for _ in range(2))
    target = ctx.framebuffer(together) if target_kind == "framebuffer" else together
    tb.to_render_texture(items, target, mapping=mappings, feather=2)
    for index, box in enumerate(boxes):
        alone = tb.Transform(size=(8, 8)).mapping(size, tb.Roi(*box))
        tb.to_render_texture(items, apart, mapping=alone, feather=2, batch=index)
    got, expected = (np.frombuffer(each.read(), np.uint8) for each in (together, apart))
    assert np.abs(got.astype(int) - expected).max() <= 1
    assert together.read() != old
