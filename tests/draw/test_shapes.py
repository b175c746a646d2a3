"""Boxes and keypoints against counted samples."""

import numpy as np
import pytest

import texbridge as tb
from support import drawing_oracle as oracle
from support.drawing_oracle import drawn
from support.pictures import assert_close, noise, picture_of, texture_of
from support.tensor_tools import on_gpu

SIZE = 90, 70  # Four tiles.
# A ramp across an edge differs from the area under it by up to 0.05, and more in a tight curve.
RAMP = 0.09


@pytest.mark.parametrize("width", [0.5, 1, 2, 5.25])
def test_boxes_cover_their_exact_area(ctx, rng, width):
    corners = rng.integers(-10 * 16, 70 * 16, (6, 2)) / 16
    boxes = np.hstack([corners, corners + rng.integers(0, 50 * 16, (6, 2)) / 16])
    boxes[0], boxes[1] = (62.5, 63.25, 63.5, 63.25), (-1e9, 20.25, 1e12, 1e5)
    colours, picture = rng.random((6, 4)), noise((70, 90, 4), np.float32)
    target = texture_of(ctx, picture)
    tb.draw_boxes(target, boxes, colours=colours, width=width)
    for box, colour in zip(boxes, colours, strict=True):
        picture = oracle.over(picture, oracle.outline(SIZE, box, width), colour)
    assert_close(picture_of(target), picture, 2e-6)


@pytest.mark.parametrize(
    ("start", "end", "width"),
    [
        ((5.3, 8.1), (84.2, 66.9), 2),
        ((80, 3), (7, 69.5), 1),
        ((3, 63.7), (88, 63.7), 3),
        ((64.2, -9), (64.2, 50), 2),
        ((2, 30), (88, 30.01), 2),
        ((30, 60), (33, 5), 11),
        ((10, 20.25), (80, 20.25), 0.5),
        ((-3e9, -1e9 + 20), (3e9, 1e9 + 20), 2),
        ((40.5, 30), (4e12, -1e12), 2),
    ],
)
def test_lines(ctx, start, end, width):
    got = drawn(ctx, tb.draw_keypoints, SIZE, [start, end], edges=[(0, 1)], width=width, radius=0)
    expected = oracle.line(SIZE, start, end, width)
    assert_close(got, expected, RAMP if width > 1 else 0.25)
    assert got.sum() == pytest.approx(expected.sum(), rel=0.01)


def test_skeletons_are_drawn_in_order_with_their_points_on_top(ctx, rng):
    points, edges = rng.uniform(-5, 80, (3, 4, 2)), [(0, 1), (1, 2), (3, 1)]
    visible = np.ones((3, 4), bool)
    points[0, 2, 0], visible[1, 3] = np.nan, False
    colours, picture = np.eye(3), np.zeros((70, 90, 3), np.float32)
    target = texture_of(ctx, picture)
    tb.draw_keypoints(target, points, edges=edges, visible=visible, colours=colours, width=3)
    for each, shows, colour in zip(
        points, visible & ~np.isnan(points[..., 0]), colours, strict=True
    ):
        for a, b, width in [(a, b, 3) for a, b in edges] + [(n, n, 8) for n in range(4)]:
            if shows[a] and shows[b]:
                picture = oracle.over(picture, oracle.line(SIZE, each[a], each[b], width), colour)
    assert_close(picture_of(target), picture, RAMP)


def test_rotated_regions_lie_where_to_tensor_crops_them(ctx):
    region = tb.Roi(20, 18, 50, 30, 25)
    mapping = tb.to_tensor(np.zeros((70, 90)), roi=region, size=(8, 8)).mapping
    corners = mapping.to_source([(0, 0), (8, 0), (8, 8), (0, 8)])
    expected = 1 - np.prod(
        [1 - oracle.line(SIZE, corners[n - 1], corners[n], 2) for n in range(4)], 0
    )
    for given in (region, [region], corners[None]):
        assert_close(drawn(ctx, tb.draw_boxes, SIZE, given), expected, RAMP)
    assert_close(drawn(ctx, tb.draw_boxes, SIZE, [0, 0, 8, 8], mapping=mapping), expected, RAMP)


def test_what_has_no_place_is_left_out_with_its_label(ctx):
    boxes = [
        [np.nan, 1, 9, 9],
        [1, 1, np.inf, 9],
        [30, 9, 20, 40],
        [100, 9, 120, 40],
        [9, -40, 50, -9],
    ]
    assert not drawn(ctx, tb.draw_boxes, SIZE, boxes, labels=["x"] * 5).any()
    quad = [[(9, 9), (50, 9), (np.nan, 50), (9, 50)]]
    assert not drawn(ctx, tb.draw_boxes, SIZE, quad, labels=["x"]).any()
    far = [[(1e9, 0), (2e9, 9)], [(1e9, -9), (-9, 1e9)], [(np.inf, 9), (-9, 9)]]
    assert not drawn(ctx, tb.draw_keypoints, SIZE, far, edges=[(0, 1)]).any()


def test_nothing_found_draws_nothing(ctx):
    none = tb.to_tensor(np.zeros((70, 90)), roi=np.zeros((0, 4)), size=(8, 8)).mapping
    for draw, shape, more in [
        (tb.draw_boxes, (0, 4), {"labels": []}),
        (tb.draw_keypoints, (0, 17, 2), {"edges": [(0, 1)], "visible": []}),
        (tb.draw_masks, (0, 8, 8), {}),
    ]:
        for given in ([], np.zeros(shape), np.zeros(0), tb.Tensor.zeros(shape)):
            for options in ({}, {"mapping": none}, {"mapping": [], "fit": "crop"}, {"colours": []}):
                assert not drawn(ctx, draw, SIZE, given, **options, **more).any()
        assert not drawn(ctx, draw, SIZE, [], colours=None, classes=[]).any()


def test_coordinates_come_in_any_form(ctx):
    boxes = np.array([[5, 6, 40, 50], [30, 20, 80, 66]])
    expected = drawn(ctx, tb.draw_boxes, SIZE, boxes)
    for given in (boxes.tolist(), np.uint8(boxes), np.float16(boxes), on_gpu(np.float32(boxes))):
        np.testing.assert_array_equal(drawn(ctx, tb.draw_boxes, SIZE, given), expected)
    assert expected.sum() > 600


def test_colours(ctx):
    def colours_of(count=3, **options):
        target = texture_of(ctx, np.zeros((1, count, 4), np.uint8))
        tb.draw_masks(target, np.eye(count, dtype=bool)[:, None], opacity=1, **options)
        return [tuple(each) for each in picture_of(target)[0].tolist()]

    red, lime, blue, clear = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255), (0,) * 4
    for one in ("red", "#ff0000", (255, 0, 0), [1.0, 0, 0], np.uint8(red)):
        assert colours_of(colours=one) == [red] * 3
    palette = tb.Palette(["red", "lime", "blue", None])
    for each in (["red", "lime", "blue"], np.eye(3), [red, "lime", blue[:3]], palette):
        assert colours_of(colours=each) == [red, lime, blue]
    assert colours_of(colours=palette, classes=np.float32([2, 3, 0])) == [blue, clear, red]
    assert len(set(colours_of(100))) == 100
    first, second, third = colours_of(classes=[181, 7, 181])
    assert first == third != second
    with pytest.raises(tb.TexbridgeError, match="nearly black"):
        colours_of(colours=(1, 0, 0))  # Equal to floats that were seen above.


def test_a_pile_of_shapes_outlasts_no_loop(ctx):
    """llvmpipe would end a thread's loops early, and the last shapes would be missing."""
    count = 300
    target = texture_of(ctx, np.zeros((64, 64, 1), np.float32))
    boxes = np.tile([16, 16, 48, 48], (count, 1))
    tb.draw_boxes(target, boxes, width=32, colours=(1.0, 1.0, 1.0, 1 / count))
    assert_close(picture_of(target), np.full((64, 64, 1), 1 - (1 - 1 / count) ** count), 1e-4)
