"""Pastes that are heavy, that have empty boxes, or that take several calls."""

import pickle

import numpy as np
import pytest

import texbridge as tb
from support.pictures import assert_close, noise, picture_of, pillow_resize, texture_of
from support.planning import dispatches, steady

BLACK = np.zeros((48, 64, 3), "f4")


def pasted(tensor, frame=BLACK, **options):
    return picture_of(tb.to_render_texture(tensor, texture_of(tb.context(), frame), **options))


def test_a_filter_that_is_not_widened_skips_no_taps(ctx):
    crop, mapping = (
        noise((64, 64, 3), "f4"),
        tb.Transform(size=(64, 64)).mapping(BLACK, tb.Roi(3, 4, 30, 30)),
    )
    options = {"filter": "lanczos", "antialias": False}
    assert_close(
        pasted(crop, mapping=[mapping], **options), pasted(crop, mapping=mapping, **options), 1e-5
    )


def test_a_crowd_takes_no_taps_from_anyone(tuning):
    boxes = np.array([[2, 2, 30, 30]] + [[40, 20, 20, 20]] * 300)
    crops = noise((3, 224, 224, 1), "f4")[np.minimum(np.arange(301), 1 + np.arange(301) % 2)]
    mappings = tb.Transform(size=(224, 224)).mapping(BLACK, boxes)
    with dispatches() as calls:
        result = pasted(crops, BLACK[..., :1], mapping=mappings)
    assert any("stages" in each.kernel.file for _, each in calls)
    assert_close(result[2:32, 2:32], pillow_resize(crops[0], (30, 30), "bilinear"), 1e-5)
    assert_close(result[20:40, 40:60], pillow_resize(crops[1:].mean(0), (20, 20), "bilinear"), 1e-5)


def test_a_huge_shrink_is_summed_in_slices(tuning):
    crop, mask = noise((1, 1024, 1024, 1), "f4"), noise((1, 700, 700), "f4")
    mappings = tb.Transform(size=(1024, 1024)).mapping(BLACK, np.array([[9, 21, 4, 4]]))
    with dispatches() as calls:
        result = pasted(crop, BLACK[..., :1], mapping=mappings, mask=mask)
    assert max(each.fetches for _, each in calls) <= 60000
    expected = np.zeros((48, 64, 1))
    expected[21:25, 9:13] = pillow_resize(crop[0], (4, 4), "bilinear") * pillow_resize(
        mask[0], (4, 4), "bilinear"
    )
    assert_close(result, expected, 1e-5)


@pytest.mark.parametrize("extra", [[5, 5, 0, 0], [500, 5, 9, 9]])
def test_an_empty_box_changes_no_feather(ctx, extra):
    corners, white = [[0, 0, 20, 20], [44, 28, 20, 20]], np.ones((3, 1, 1, 3), "f4")
    two, three = (
        tb.Transform(size=(1, 1)).mapping(BLACK, np.array(b)) for b in (corners, [*corners, extra])
    )
    expected = pasted(white[:2], mapping=two, feather=8)
    assert 0 < expected[5, 18, 0] < 0.5
    assert_close(pasted(white, mapping=three, feather=8), expected)


@pytest.mark.parametrize("feather", [0, 8])
@pytest.mark.parametrize("way", ["x.mapping", "mapping", "list", "pickle", "single"])
def test_slices_give_what_one_call_gives(ctx, feather, way):
    grid, step = tb.Roi.grid((64, 48), 20, 8), 1 if way == "single" else 2
    tiles, mappings = noise((len(grid), 20, 20, 3), "f4"), tb.Transform().mapping(BLACK, grid)
    target = texture_of(ctx, BLACK)
    for start in range(0, len(grid), step):
        part = slice(start, start + step)
        mapping = {
            "x.mapping": tb.to_tensor(BLACK, roi=grid[part]).mapping,
            "mapping": tb.Transform().mapping(BLACK, grid[part]),
            "list": list(mappings)[part],
            "pickle": pickle.loads(pickle.dumps(list(mappings)[part])),
            "single": tb.to_tensor(BLACK, roi=grid[start]).mapping,
        }[way]
        tb.to_render_texture(tiles[part], target, mapping=mapping, feather=feather)
    assert_close(picture_of(target), pasted(tiles, mapping=mappings, feather=feather), 1e-5)


def test_slices_that_would_differ_are_refused_from_the_first(ctx):
    mappings = tb.Transform().mapping(BLACK, tb.Roi.grid((64, 48), 20, 8))
    for options in ({"lut": tb.Palette(["red", "lime", "blue"])}, {"transfer": "linear_to_srgb"}):
        with pytest.raises(tb.TexbridgeError, match="in one call"):
            pasted(noise((2, 20, 20, 3), "f4"), mapping=mappings[:2], feather=8, **options)


def test_a_slice_takes_only_its_neighbours_from_the_grid(ctx, monkeypatch):
    from texbridge.engine.regions import Regions

    lengths, words = [], Regions.words
    monkeypatch.setattr(
        Regions, "words", lambda self: lengths.append(len(self.table)) or words(self)
    )
    for side in (21, 85):
        size = (6 * side + 2,) * 2
        mappings = tb.Transform().mapping(size, tb.Roi.grid(size, 8, 2)[5 * side + 3 :][:8])
        tb.to_render_texture(
            np.ones((8, 8, 8, 1), "f4"), ctx.texture(size, 1), mapping=mappings, feather=2
        )
    assert lengths == [8 + 11] * 2


def test_a_hidden_colour_does_not_bleed(ctx):
    items = np.uint8([[[[255, 255, 255, 255]]], [[[255, 0, 0, 0]]]])
    mappings = tb.Transform(size=(1, 1)).mapping((2, 2), np.array([[0, 0, 2, 2]] * 2))
    image = tb.to_image(items, mapping=mappings, filter="nearest", alpha="straight")
    assert image.getpixel((0, 0)) == (255, 255, 255, 128)


def test_no_later_paste_compiles(ctx, tuning):
    target, crops = texture_of(ctx, BLACK), tb.Tensor(noise((2, 300, 300, 3), "f2"))

    def paste(*box):
        mappings = tb.Transform(size=(300, 300)).mapping(BLACK, np.array([box] * 2))
        tb.to_render_texture(crops, target, mapping=mappings, feather=2)

    paste(5, 5, 40, 40)
    with steady():
        for box in (
            (900, 900, 9, 9),
            (0, 0, 0, 0),
            (3, 3, 2, 2),
            (0, 0, 64, 48),
            (-200, 0, 900, 900),
        ):
            paste(*box)
