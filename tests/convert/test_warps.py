"""Affine and perspective mappings, and remaps, against float64 arithmetic and OpenCV."""

import pickle

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import texbridge as tb
from support.pictures import assert_close, bilinear_at, centres, noise, picture_of, texture_of
from support.planning import steady

PICTURE = noise((48, 64, 3), "f4")
SHEAR = np.array([[0.7, 0.45, 3.2], [-0.1, 0.8, 9.5], [0, 0, 1]])
TILT = np.array([[0.9, 0.2, 4], [0.05, 0.8, 3], [0.004, -0.003, 1]])
SHRINK = np.array([[3.1, 1.5, -9], [-0.4, 0.6, 12], [0.01, 0.004, 1]])


def inside(points, size):
    return ((points >= 0) & (points < size)).all(-1)[..., None]


def sampled(picture, points, pad=0):
    size = picture.shape[1::-1]
    return np.where(inside(points, size), bilinear_at(picture, *np.moveaxis(points, -1, 0)), pad)


def antialiased(picture, project, size, keeps_axes):
    """A triangle filter over each pixel's footprint, which is at least one pixel wide."""
    taps, result = centres(picture.shape[1::-1]), np.zeros((*size[::-1], picture.shape[2]))
    for y, x in np.ndindex(*size[::-1]):
        at = np.array([x + 0.5, y + 0.5])
        steps = np.transpose([project(at + d) - project(at - d) for d in np.eye(2) * 1e-5]) / 2e-5
        left, lengths, right = np.linalg.svd(steps)
        footprint = left * np.maximum(lengths, 1) @ (right if keeps_axes else left.T)
        offsets = (taps - project(at)) @ np.linalg.inv(
            footprint if lengths[0] > 1.0001 else np.eye(2)
        ).T
        weights = np.maximum(1 - abs(offsets), 0).prod(-1, keepdims=True)
        result[y, x] = (weights * picture).sum((0, 1)) / max(weights.sum(), 1e-30)
    return result


@pytest.mark.parametrize("matrix", [SHEAR[:2], TILT, -TILT, SHRINK])
def test_a_warp_samples_where_its_matrix_says(tuning, matrix):
    mapping = tb.Mapping.from_matrix(matrix, (64, 48), (41, 37))
    x = tb.to_tensor(PICTURE, mapping=mapping, antialias=False, pad=0.25)
    assert_close(x.numpy()[0], sampled(PICTURE, mapping.to_source(centres((41, 37))), 0.25), 1e-5)
    assert x.mapping == mapping == pickle.loads(pickle.dumps(mapping))
    points = mapping.to_tensor(centres((64, 48)))
    expected = np.where(
        inside(points, (41, 37)), sampled(x.numpy()[0], np.nan_to_num(points)), PICTURE
    )
    for either in (mapping, [mapping]):
        target = texture_of(tb.context(), PICTURE)
        tb.to_render_texture(x, target, mapping=either, antialias=False)
        assert_close(picture_of(target), expected, 1e-5)


def test_perspective_stays_exact_at_the_far_side_of_8k(ctx):
    picture = np.tile(noise((64, 64, 1), "f4"), (2, 120, 1))
    mapping = tb.Mapping.from_matrix(
        [[9, 0.2, 7400], [0.05, 0.8, 30], [0.001, 0.00002, 1]], (7680, 128), (60, 50)
    )
    expected = sampled(picture, mapping.to_source(centres((60, 50))))
    assert_close(tb.to_tensor(picture, mapping=mapping, antialias=False).numpy()[0], expected, 1e-5)


@pytest.mark.parametrize("matrix", [SHEAR * [[2], [2], [1]], SHRINK])
def test_a_shrink_is_antialiased_by_its_local_footprint(tuning, matrix):
    mapping = tb.Mapping.from_matrix(matrix, (64, 48), (18, 16))
    shows = inside(mapping.to_source(centres((18, 16))), (64, 48))
    expected = antialiased(PICTURE, mapping.to_source, (18, 16), True) * shows
    assert_close(tb.to_tensor(PICTURE, mapping=mapping).numpy()[0], expected, 1e-5)


@pytest.mark.parametrize("listed", [False, True])
def test_the_way_back_is_antialiased_and_has_smooth_edges(tuning, listed):
    mapping = tb.Mapping.from_matrix(TILT / [[3], [2], [1]], (24, 28), (64, 48))
    ones = np.ones((48, 64, 1), "f4")
    target = texture_of(tb.context(), np.zeros((28, 24, 4), "f4"))
    tb.to_render_texture(
        np.dstack([PICTURE, ones]), target, mapping=[mapping] if listed else mapping
    )
    result = picture_of(target)
    coverage = inside(mapping.to_tensor(centres((24 * 8, 28 * 8)) / 8), (64, 48))
    assert_close(result[..., 3], coverage.reshape(28, 8, 24, 8).mean((1, 3)), 0.1)
    expected = antialiased(PICTURE, mapping.to_tensor, (24, 28), False)
    whole = result[..., 3] == 1
    assert whole.mean() > 0.4
    assert_close(result[whole, :3], expected[whole], 1e-5)


@pytest.mark.parametrize("filter", ["nearest", "bilinear", "bicubic", "lanczos", "area"])
@pytest.mark.parametrize("pad", [0.5, "edge", "reflect", "symmetric"])
def test_a_regions_matrix_gives_what_the_region_gives(ctx, filter, pad):
    rois = np.array([[-5, 3, 50, 40, 20], [30, 20, 45, 33, 0]])
    x = tb.to_tensor(PICTURE, size=(15, 12), roi=rois, filter=filter, pad=pad)
    warps = tb.Mapping.from_matrix(x.mapping.matrix, (64, 48), (15, 12))
    for mapping in (x.mapping, warps):
        assert_close(tb.to_tensor(PICTURE, mapping=mapping, filter=filter, pad=pad), x, 1e-5)


@pytest.mark.parametrize("matrix", [SHEAR, TILT])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"pad": 0.5, "blend_pad": True}, {"borderValue": (0.5,) * 3}),
        ({"pad": "edge"}, {"borderMode": cv2.BORDER_REPLICATE}),
        (
            {"pad": "reflect", "filter": "bicubic"},
            {"borderMode": cv2.BORDER_REFLECT_101, "flags": cv2.INTER_CUBIC},
        ),
    ],
)
def test_opencv_agrees_within_its_own_rounding(ctx, matrix, ours, theirs):
    smooth = cv2.GaussianBlur(PICTURE, (0, 0), 1)
    mapping = tb.Mapping.from_opencv(matrix, (64, 48), (66, 60))
    result = tb.to_tensor(smooth, mapping=mapping, antialias=False, **ours).numpy()[0]
    # OpenCV may round each position to 1/32 of a pixel, and no slope here is above 0.3.
    assert_close(result, cv2.warpPerspective(smooth, matrix, (66, 60), **theirs), 0.3 * 2 / 64)
    positions = mapping.to_source(centres((66, 60)))
    assert_close(
        tb.to_tensor(smooth, remap=positions, antialias=False, **ours).numpy()[0], result, 1e-5
    )


def test_a_frame_may_hold_the_horizon_of_the_way_back(ctx):
    road = [[28, 20], [36, 20], [64, 48], [0, 48]]
    mapping = tb.Mapping.from_points(
        road, [[0, 0], [30, 0], [30, 60], [0, 60]], (64, 48), (30, 60), "perspective"
    )
    image = tb.to_image(np.ones((60, 30)), mapping=mapping, format="r32f")
    assert not np.asarray(image)[:19].any()
    assert np.sum(image) == pytest.approx((8 + 64) / 2 * 28, 0.005)


def test_masks_and_feathers_follow_a_warp(ctx):
    mappings = tb.Mapping.from_matrix([[[1, 1, 9], [0, 1, 5]]], (64, 48), (20, 20))
    options = {"mapping": mappings, "format": "r32f", "background": 0}
    faded = np.asarray(tb.to_image(np.ones((1, 20, 20, 1)), feather=4, **options))
    x, y = np.moveaxis(mappings[0].to_tensor(centres((64, 48))), 2, 0)
    depths = np.minimum(x, 20 - x) / np.sqrt(2), np.minimum(y, 20 - y)
    assert_close(faded, np.prod(np.clip(np.divide(depths, 4), 0, 1), 0), 1e-5)
    halved = tb.to_image(
        np.ones((1, 20, 20, 1)), feather=4, mask=np.full((1, 5, 5), 0.5), **options
    )
    assert_close(halved, faded / 2, 1e-5)


@given(st.sampled_from(["similarity", "affine", "perspective"]), st.integers(0, 99))
def test_points_give_back_their_matrix(kind, seed):
    matrix = {
        "similarity": [[2, -1, 5], [1, 2, 7], [0, 0, 1]],
        "affine": SHEAR,
        "perspective": TILT,
    }[kind]
    truth = tb.Mapping.from_matrix(matrix, (64, 48), (32, 32))
    points = noise((3, 6, 2), "f8", seed) * 32
    fitted = tb.Mapping.from_points(truth.to_source(points), points, (64, 48), (32, 32), kind)
    assert_close(fitted.matrix, [truth.matrix] * 3, 1e-7)


@pytest.mark.one_tuning
def test_a_similarity_is_scikit_images():
    from skimage.transform import SimilarityTransform

    found, template = (
        noise((5, 2), "f8") * 20 + 20,
        noise((5, 2), "f8") * 112 + noise((5, 2), "f8", 1) * 9,
    )
    mapping = tb.Mapping.from_points(found, template, (64, 48), (112, 112))
    assert_close(
        np.linalg.inv(mapping.matrix), SimilarityTransform.from_estimate(found, template).params
    )
    assert len(tb.Mapping.from_points(np.zeros((0, 5, 2)), template, (64, 48), (112, 112))) == 0
    squares = tb.Roi.from_xyxy([[0, 0, 10, 20], [5, 5, 5, 9]], square=True, scale=1.5)
    assert squares.tolist() == [[-10, -5, 30, 30], [5, 7, 0, 0]]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: tb.Mapping.from_matrix([[1, 2, 0], [2, 4, 0]], (9, 9), (9, 9)), "singular"),
        (lambda: tb.Mapping.from_opencv(np.zeros((3, 3)), (9, 9), (9, 9)), "singular"),
        (
            lambda: tb.Mapping.from_matrix(
                [np.eye(3), [[1, 0, 0], [0, 1, 0], [0, -0.2, 1]]], (9, 9), (9, 9)
            ),
            "Matrix 1.*horizon",
        ),
        (lambda: tb.Mapping.from_matrix(np.full((2, 3), np.nan), (9, 9), (9, 9)), "NaN"),
        (lambda: tb.Mapping.from_matrix(np.eye(2), (9, 9), (9, 9)), "shape"),
        (
            lambda: tb.Mapping.from_points(
                [[0, 0], [1, 1], [2, 2]], [[0, 0], [1, 0], [0, 1]], (9, 9), (9, 9), "affine"
            ),
            "one line",
        ),
        (
            lambda: tb.to_tensor(PICTURE, mapping=tb.Mapping.from_matrix(TILT, (9, 9), (9, 9))),
            "source of",
        ),
        (
            lambda: tb.to_tensor(PICTURE, remap=np.zeros((4, 4, 2)), roi=tb.Roi(0, 0, 1, 1)),
            "one of them",
        ),
        (lambda: tb.to_tensor(PICTURE, remap=np.zeros((4, 4, 3))), "an x and a y"),
        (lambda: tb.to_tensor(PICTURE, remap=np.zeros((4, 4, 2)), filter="area"), "at points"),
        (lambda: tb.to_tensor(PICTURE, remap=np.zeros((4, 4, 2))).mapping, "no way back"),
        (lambda: tb.to_image(PICTURE, remap=np.zeros((4, 4, 2)), flip="both"), "cannot apply"),
        (lambda: tb.to_tensor(PICTURE, blend_pad=True), "roi="),
    ],
)
@pytest.mark.one_tuning
def test_refusals(ctx, call, cause):
    with pytest.raises(tb.TexbridgeError, match=cause):
        call()


def test_a_remap_takes_positions_from_anywhere(ctx, tuning):
    positions = (noise((21, 33, 2), "f4") * (70, 54) - 3).astype("f4")
    positions[0, :3] = [[np.nan, 1], [1, np.inf], [1e30, 1]]
    safe = np.nan_to_num(positions.astype(float), nan=-1).clip(-9, 99)
    planar = tb.Tensor(positions.transpose(2, 0, 1), layout="NCHW")
    for remap in (
        positions,
        positions.astype("f8"),
        tb.Tensor(positions),
        planar,
        texture_of(ctx, positions),
    ):
        assert_close(
            tb.to_tensor(PICTURE, remap=remap, pad=0.5).numpy()[0],
            sampled(PICTURE, safe, 0.5),
            1e-5,
        )
    under = noise((21, 33, 3), "f4", 1)
    target = tb.to_render_texture(PICTURE, texture_of(ctx, under), remap=positions)
    assert_close(picture_of(target), sampled(PICTURE, safe, under), 1e-5)
    both = tb.to_tensor(
        [PICTURE, texture_of(ctx, PICTURE)], remap=centres((64, 48)), filter="lanczos"
    )
    assert_close(both, [PICTURE] * 2, 1e-5)


def test_new_matrices_and_positions_compile_and_allocate_nothing(ctx, tuning):
    frame, out = texture_of(ctx, PICTURE), tb.Tensor.empty((2, 16, 16, 3))

    def warp(n):
        matrix = np.array([[1 + n, 0.3 * n, n], [0, 1 + 9 * n, 0], [0.001 * n, 0, 1]])
        for mapping in (
            tb.Mapping.from_matrix(m, (64, 48), (16, 16)) for m in (matrix, [matrix] * 2)
        ):
            tb.to_tensor(frame, mapping=mapping, out=out)
            tb.to_render_texture(out, frame, mapping=mapping, feather=n)
        tb.to_tensor(frame, remap=centres((16, 16)) * n, out=out)

    warp(0)
    warp(0)
    with steady():
        for n in (1, 0.01, 30, 4):
            warp(n)
