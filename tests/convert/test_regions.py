"""From a detector's boxes to crops: arrays of regions, isolation, flips and padding."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import texbridge as tb
from support.pictures import assert_close, noise, picture_of, pillow_resize, texture_of
from support.planning import steady

PICTURE = noise((40, 60, 3), np.float32)
FLIPS = {"horizontal": (1,), "vertical": (0,), "both": (0, 1)}


def crop(**options):
    result = tb.to_tensor(texture_of(tb.context(), PICTURE), **options).numpy()
    assert_close(tb.to_tensor(PICTURE, **options).numpy(), result, 1e-5)
    return result


def test_an_array_of_regions_equals_a_list(tuning, foreign):
    rows = np.array([[3.5, 2, 20, 30, 0], [30, 10, 9, 9, 40], [-5, 30, 50, 20, 0]])
    listed = crop(roi=[tb.Roi(*row) for row in rows], size=(7, 6))
    for same in (rows, rows.tolist(), foreign(rows), tb.Tensor(rows), rows.astype("f4")):
        assert_close(crop(roi=same, size=(7, 6)), listed)
    assert_close(crop(roi=rows[::2, :4], size=(7, 6)), listed[::2], 1e-5)
    assert_close(crop(roi=rows[1], size=(7, 6)), listed[1:2], 1e-5)
    mappings = tb.Transform(size=(7, 6)).mapping(PICTURE, rows)
    assert mappings == [tb.Transform(size=(7, 6)).mapping((60, 40), tb.Roi(*row)) for row in rows]
    assert len(mappings[1:]) == 2


@pytest.mark.parametrize("fit", ["stretch", "letterbox", "crop"])
@pytest.mark.parametrize("pad", [0.25, "edge"])
def test_an_empty_box_keeps_its_place_and_ends_no_loop(ctx, fit, pad):
    rois = tb.Roi.from_xyxy([[5, 5, 5, 20], [10, 4, 26, 20], [30, 30, 20, 20]])
    transform = tb.Transform(size=(16, 16), fit=fit, pad=pad)
    crops = crop(transform=transform, roi=rois)
    assert_close(crops[1], PICTURE[4:20, 10:26])
    assert (crops[::2] == (0 if pad == "edge" else pad)).all()
    mappings, expected = transform.mapping(PICTURE, rois), PICTURE.copy()
    expected[4:20, 10:26] = 1
    for chosen in (slice(None), 0):
        target = texture_of(ctx, PICTURE)
        tb.to_render_texture(np.ones_like(crops[chosen]), target, mapping=mappings[chosen])
        assert_close(picture_of(target), PICTURE if chosen == 0 else expected)
    none = tb.Roi.from_xyxy([])
    nothing = tb.to_tensor(PICTURE, transform, roi=none)
    assert nothing.shape == (0, 16, 16, 3)
    tb.to_render_texture(nothing, target, mapping=transform.mapping(PICTURE, none), feather=3)
    assert_close(picture_of(target), PICTURE)


@pytest.mark.parametrize(
    ("roi", "cause"),
    [
        (np.array([[0, 0, np.nan, 1]]), "Region 0"),
        (np.array([[0, 0, 1, 1], [0, 0, -1, 1]]), "Region 1.*negative"),
        (np.zeros((2, 6)), r"\(N, 4\)"),
        ([[0, 0, 1, 1], [0, 0]], "not an array"),
    ],
)
def test_bad_regions(ctx, roi, cause):
    with pytest.raises(tb.TexbridgeError, match=cause):
        tb.to_tensor(PICTURE, size=(2, 2), roi=roi)


@pytest.mark.parametrize("size", [(5, 4), (50, 33)])
@pytest.mark.parametrize("filter", ["bilinear", "bicubic", "lanczos"])
def test_isolate_is_a_crop_and_then_a_resize(tuning, filter, size):
    cell = PICTURE[8:24, 10:30]
    result = crop(roi=np.array([[10, 8, 20, 16]]), size=size, filter=filter, isolate=True)
    assert_close(result[0], pillow_resize(cell, size, filter), 1e-5)
    result = crop(roi=tb.Roi(12, 6, 16, 20, 90), size=size, filter=filter, isolate=True)
    assert_close(result[0], pillow_resize(np.rot90(cell), size, filter), 1e-5)


def test_isolate_without_antialiasing_repeats_the_regions_edge(tuning):
    result = crop(
        roi=tb.Roi(10, 8, 20, 16), size=(33, 9), filter="bicubic", antialias=False, isolate=True
    )
    expected = cv2.resize(PICTURE[8:24, 10:30], (33, 9), interpolation=cv2.INTER_CUBIC)
    assert_close(result[0], expected, 1e-4)


@pytest.mark.parametrize("antialias", [True, False])
def test_a_rotated_region_is_isolated_too(ctx, antialias):
    roi, transform = tb.Roi(15, 10, 30, 20, 30), tb.Transform(size=(6, 40), antialias=antialias)
    points = np.dstack(np.meshgrid(np.arange(60) + 0.5, np.arange(40) + 0.5))
    inside = (
        abs(tb.Transform().mapping((60, 40), roi).to_tensor(points) - (15, 10)) < (15.7, 10.7)
    ).all(2)
    values = np.where(inside, 1, 100).astype("f4")
    assert_close(
        tb.to_tensor(values, transform, roi=roi, isolate=True), np.ones((1, 40, 6, 1)), 1e-5
    )
    assert tb.to_tensor(values, transform, roi=roi).numpy().max() > 2


@pytest.mark.parametrize("flip", FLIPS)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"size": (13, 12), "fit": "letterbox"},
        {"size": (9, 10), "fit": "crop", "filter": "bicubic"},
        {"size": (30, 20), "filter": "nearest"},
        {"size": (71, 43)},
        {"size": (8, 8), "roi": [tb.Roi(3, 4, 40, 30), tb.Roi(3, 4, 20, 10, 20)]},
    ],
)
def test_flips(tuning, flip, options):
    expected = np.flip(crop(**options), np.add(FLIPS[flip], 1))
    assert_close(crop(flip=flip, **options), expected, 1e-5)


@pytest.mark.parametrize("flip", FLIPS)
def test_a_mapping_follows_the_flip(ctx, flip):
    transform = tb.Transform(size=(60, 45), fit="letterbox", flip=flip)
    tensor, mapping = tb.to_tensor(PICTURE, transform), transform.mapping(PICTURE)
    x, y = mapping.to_source((10.5, 20.5)).astype(int)
    assert_close(tensor.numpy()[0, 20, 10], PICTURE[y, x])
    assert_close(
        picture_of(tb.to_render_texture(tensor, format="rgb32f", mapping=mapping)), PICTURE
    )
    shown = tb.to_render_texture(PICTURE, format="rgb32f", flip=flip)
    assert_close(picture_of(shown), np.flip(PICTURE, FLIPS[flip]))


@pytest.mark.parametrize("mode", ["edge", "reflect", "symmetric"])
@pytest.mark.parametrize(
    ("size", "inner"), [((12, 41), (12, 8)), ((200, 80), (120, 80)), ((60, 47), (60, 40))]
)
def test_letterbox_padding_is_numpys(tuning, mode, size, inner):
    spare = np.subtract(size, inner)[::-1]
    widths = [*((each // 2, each - each // 2) for each in spare), (0, 0)]
    expected = np.pad(pillow_resize(PICTURE, inner, "bilinear"), widths, mode)
    assert_close(crop(size=size, fit="letterbox", pad=mode)[0], expected, 1e-5)


@pytest.mark.parametrize("mode", ["edge", "reflect", "symmetric"])
@pytest.mark.parametrize("size", [(170, 60), (17, 9)])
def test_a_region_outside_the_picture_sees_it_padded(tuning, mode, size):
    padded = np.pad(PICTURE, ((200, 200), (200, 200), (0, 0)), mode)
    expected = pillow_resize(padded, size, "bilinear", (110, 190, 280, 250))
    assert_close(crop(roi=tb.Roi(-90, -10, 170, 60), size=size, pad=mode)[0], expected, 1e-5)


sides = st.integers(1, 300)


@given(sides, sides, st.integers(1, 90), st.integers(0, 89))
def test_a_grid_covers_the_picture(width, height, tile, overlap):
    overlap %= tile
    tiles = tb.Roi.grid((width, height), (tile, tile), overlap)
    assert (tiles[:, 2:] == tile).all()
    for axis, side in enumerate((width, height)):
        starts = np.unique(tiles[:, axis])
        assert (starts[0], starts[-1] + tile) == (0, max(side, tile))
        assert (np.diff(starts) <= tile - overlap).all()
    assert len(tiles) == len(np.unique(tiles[:, 0])) * len(np.unique(tiles[:, 1]))


def test_new_regions_compile_and_allocate_nothing(ctx, tuning, rng):
    source, target = texture_of(ctx, noise((300, 400, 4))), ctx.texture((400, 300), 4)
    transform, out = tb.Transform(size=(16, 16)), tb.Tensor.empty((40, 16, 16, 4))
    mask = tb.Tensor(np.ones((8, 8), "f4"))

    def frame(rois):
        tb.to_tensor(source, transform, out=out, roi=rois)
        mask.fill(rng.random())
        options = {"feather": 1 + rng.random(), "opacity": rng.random(), "mask": mask}
        tb.to_render_texture(
            out, target, mapping=transform.mapping(source, rois), batch=0, **options
        )
        tb.to_render_texture(out, target, mapping=transform.mapping(source, rois[0]), **options)

    tb.Allocator.default().clear()  # What earlier tests left there would hide an allocation.
    frame(np.array([[0, 0, 16, 16]]))
    with steady():
        for count, side, angle in [(40, 30, 0), (7, 390, 0), (9, 2, 0), (3, 900, 45), (20, 50, 10)]:
            frame(rng.random((count, 5)) * (300, 200, side, side, angle))


def test_a_region_is_not_mixed_up_with_another_calls_geometry(ctx):
    picture, roi = noise((91, 123, 3), np.float32), tb.Roi(10, 10, 80, 70)
    first = tb.to_tensor(picture, size=(8, 8), roi=roi).numpy()
    tb.to_tensor(picture, size=(8, 8), fit="letterbox")
    assert_close(tb.to_tensor(picture, size=(8, 8), roi=roi), first)
