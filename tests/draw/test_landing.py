"""What a model finds in its input is drawn where that lies in the frame.

Each frame has a blob. Its place in the tensor is measured from the tensor's pixels, so no mapping's
arithmetic is taken on trust.
"""

import numpy as np
import pytest

import texbridge as tb
from support.drawing_oracle import centre_of, drawn
from support.pictures import centres, picture_of, texture_of

SIZE, SPOT = (200, 120), np.array([83.3, 51.8])
QUAD = [(40, 20), (150, 10), (170, 110), (30, 95)]
SQUARE = [(0, 0), (96, 0), (96, 96), (0, 96)]
WAYS = {
    "stretch": {"size": (96, 96)},
    "letterbox": {"size": (96, 96), "fit": "letterbox"},
    "crop": {"size": (96, 96), "fit": "crop"},
    "flip": {"size": (96, 96), "fit": "letterbox", "flip": "both"},
    "region": {"size": (64, 64), "roi": tb.Roi(50.5, 20.25, 70, 60), "flip": "horizontal"},
    "rotated": {"size": (64, 64), "roi": tb.Roi(50, 20, 70, 60, 35)},
    "shear": {"mapping": tb.Mapping.from_matrix([[1, 0.4, 20], [0.1, 1, 0]], SIZE, (96, 96))},
    "perspective": {"mapping": tb.Mapping.from_points(QUAD, SQUARE, SIZE, (96, 96), "perspective")},
}


def blob(spot=SPOT):
    return np.float32(np.exp(-((centres(SIZE) - spot) ** 2).sum(2) / 50))


def found_in(pictures):
    """Return a detector's boxes, keypoints and masks."""
    # The power narrows each blob, whose centre of mass a perspective would move.
    spots = np.array([centre_of(each**8) for each in pictures])
    return {
        tb.draw_boxes: np.hstack([spots - 5, spots + 5]),
        tb.draw_keypoints: spots[:, None],
        tb.draw_masks: pictures,
    }


@pytest.mark.parametrize("way", WAYS)
def test_through_one_mapping(ctx, way):
    x = tb.to_tensor(blob(), **WAYS[way])
    found = found_in(x.numpy()[..., 0])
    for draw, given in [*found.items(), (tb.draw_masks, x)]:
        picture = drawn(ctx, draw, SIZE, given, mapping=x.mapping)
        assert abs(centre_of(picture) - SPOT).max() < 0.25, draw.__name__
    mask = drawn(ctx, tb.draw_masks, SIZE, x, mapping=x.mapping, opacity=1)
    distance = np.hypot(*(centres(SIZE) - SPOT).T).T - np.sqrt(50 * np.log(2))
    assert (mask[distance < -0.5] > 0.5).all() and (mask[distance > 0.5] < 0.5).all()


@pytest.mark.parametrize("kind", ["upright", "rotated", "perspective"])
def test_through_a_sequence(ctx, kind):
    spots = np.array([(40.2, 60.7), (150.6, 50.1)])
    regions = [tb.Roi(10, 30, 50, 64), tb.Roi(120, 25, 64, 48, 40 * (kind == "rotated"))]
    way = {"roi": regions, "size": (96, 96)}
    if kind == "perspective":
        quads = spots[:, None] + [(-30, -25), (28, -30), (33, 35), (-25, 24)]
        way = {"mapping": tb.Mapping.from_points(quads, SQUARE, SIZE, (96, 96), "perspective")}
    x = tb.to_tensor(blob(spots[0]) + blob(spots[1]), **way)
    for draw, given in [*found_in(x.numpy()[..., 0]).items(), (tb.draw_masks, x)]:
        for mapping in (x.mapping, list(x.mapping)):
            target = texture_of(ctx, np.zeros((120, 200, 2), np.float32))
            draw(target, given, mapping=mapping, colours=["red", "lime"])
            landed = [centre_of(plane) for plane in np.moveaxis(picture_of(target), 2, 0)]
            assert abs(landed - spots).max() < 0.25, draw.__name__


@pytest.mark.parametrize(
    "framing",
    [
        {"fit": "letterbox"},
        {"fit": "crop", "flip": "horizontal"},
        {"fit": "stretch", "origin": "top"},
        {"viewport": (-40, 30, 300, 180)},
        {"viewport": (20, -30, 150, 260), "fit": "letterbox", "origin": "top", "flip": "vertical"},
    ],
)
def test_on_a_frame_that_was_fitted_to_the_target(ctx, framing):
    x, size = tb.to_tensor(blob(), size=(96, 96), fit="letterbox"), (170, 190)
    frame = texture_of(ctx, np.zeros((190, 170), np.float32))
    tb.to_render_texture(blob(), frame, filter="bilinear", **framing)
    expected = centre_of(picture_of(frame)[..., 0])
    for draw, given in found_in(x.numpy()[..., 0]).items():
        picture = drawn(ctx, draw, size, given, mapping=x.mapping, **framing)
        assert abs(centre_of(picture) - expected).max() < 0.25, draw.__name__
    assert (
        abs(centre_of(drawn(ctx, tb.draw_masks, size, blob(), **framing)) - expected).max() < 0.25
    )


def test_points_beyond_the_horizon_are_left_out(ctx):
    mapping = tb.Mapping.from_matrix([[1, 0, 0], [0, 1, 0], [0, -0.005, 1]], SIZE, (96, 96))
    points = [(-50, 400), (10, 200)]
    assert not drawn(ctx, tb.draw_keypoints, SIZE, points, edges=[(0, 1)], mapping=mapping).any()
