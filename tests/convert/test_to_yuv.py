"""`to_yuv`, against the float64 oracle."""

import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import texbridge as tb
from support.pictures import noise
from support.yuv_oracle import FORMATS, SHARES, decode, encode, pack, traits


def assert_codes(frame, format, rgb, *colour, slack=5e-7):
    """Each code is the nearest, or the other neighbour where that is within `slack` as near."""
    lows, highs = (pack(format, *encode(format, rgb, *colour, nudge=n)) for n in (-slack, slack))
    for found, low, high in zip(frame.numpy(), lows, highs, strict=True):
        assert (found.shape, found.dtype) == (low.shape, low.dtype)
        assert_array_equal(found, np.where(found == high, high, low))


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_matrix_and_range(ctx, format):
    rgb = noise((7, 13, 3), np.float32) * 1.2 - 0.1
    for matrix in SHARES:
        for range in ("limited", "full"):
            frame = tb.to_yuv(rgb, format, matrix=matrix, range=range)
            assert (frame.size, frame.matrix, frame.range) == ((13, 7), matrix, range)
            assert_codes(frame, format, rgb, matrix, range)


@given(
    format=st.sampled_from(["nv12", "yuv420p10le", "yuyv422"]),
    shape=st.tuples(st.integers(1, 9), st.integers(5, 40), st.just(3)),
)
def test_any_size(ctx, tuning, format, shape):
    rgb = noise(shape, np.float32)
    assert_codes(tb.to_yuv(rgb, format), format, rgb)


def test_known_colours(ctx):
    pixels = np.float32([[[1, 0, 0], [1, 1, 1], [np.nan] * 3, [np.inf] * 3]])
    planes = tb.to_yuv(pixels, "yuv444p", matrix="bt709").numpy()
    assert np.dstack(planes)[0].tolist() == [
        [63, 102, 240],
        [235, 128, 128],
        [16, 128, 128],
        [235, 128, 128],
    ]
    assert (
        tb.to_yuv(pixels[:, 1:2], "p010").tobytes() == (np.uint16([940, 512, 512]) << 6).tobytes()
    )


def test_chroma_is_filtered(ctx):
    """Taking one pixel's chroma would turn a checkerboard of red and cyan into either."""
    red = np.indices((4, 8)).sum(0) % 2
    _, chroma = tb.to_yuv(np.dstack([red, 1 - red, 1 - red]).astype(np.float32)).numpy()
    assert_array_equal(chroma, 128)


@pytest.mark.parametrize("format", ["nv12", "p010le", "yuv444p16le"])
def test_there_and_back_loses_only_the_rounding(ctx, format):
    bits, (down, across) = traits(format)
    rgb = noise((6, 8, 3), np.float32).repeat(down, 0).repeat(across, 1)
    back = tb.to_tensor(tb.to_yuv(rgb, format, matrix="bt709")).numpy()[0]
    # Half a step of luma, and half a step of chroma at its largest weight.
    assert_allclose(back, rgb, 0, (0.5 / 219 + 0.5 * 1.8556 / 224) / 2 ** (bits - 8) + 1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {"mean": 0.5, "std": 0.25, "channels": "bgr", "batch": 1},
        {"size": (31, 9), "filter": "bicubic"},
        {"size": (30, 30), "fit": "letterbox", "filter": "bilinear"},
        {
            "lut": tb.Lut.from_function(lambda rgb: rgb[:, ::-1] ** 2, 5),
            "transfer": "linear_to_srgb",
        },
        {"lut": tb.Colormap("magma", "auto"), "from_channel": 2},
        {"flip": "both"},
        {"mask": noise((5, 9), np.float32), "background": (0, 1, 0.5)},
        {"mapping": tb.Transform(size=(18, 11)).mapping((40, 30), tb.Roi(5, 4, 30, 20))},
    ],
    ids=lambda options: next(iter(options)),
)
def test_the_options_of_to_render_texture(ctx, tuning, options):
    tensor = tb.Tensor(noise((2, 3, 11, 18), np.float32), layout="NCHW")
    rgb = tb.to_tensor(tb.to_render_texture(tensor, format="rgba32f", **options)).numpy()[
        0, ..., :3
    ]
    # A resize or a lookup passes through 16-bit RGB.
    assert_codes(tb.to_yuv(tensor, "p010le", **options), "p010le", rgb, slack=0.5 / 65535)


def test_a_texture_is_upright_and_grey_has_no_colour(ctx, tuning):
    picture = noise((6, 10, 3))
    assert_codes(tb.to_yuv(tb.load_texture(picture)), "nv12", picture / 255)
    assert_codes(tb.to_yuv(picture[..., 0]), "nv12", picture[..., [0, 0, 0]] / 255)


def test_dither_keeps_the_mean_between_two_codes(ctx):
    grey = np.full((32, 32, 3), (100.3 - 16) / 219, np.float32)
    assert_array_equal(tb.to_yuv(grey).numpy()[0], 100)
    luma, chroma = tb.to_yuv(grey, dither=True).numpy()
    assert set(luma.ravel()) == {100, 101}
    assert abs(luma.mean() - 100.3) < 0.02
    assert_array_equal(chroma, 128)


def test_a_readback_is_a_snapshot_that_any_thread_can_encode(ctx):
    rgb = noise((6, 10, 3), np.float32)
    frame = tb.to_yuv(rgb, "yuv420p")
    assert frame.data.location == "gpu"
    pending = frame.readback()
    frame.data.fill(0)
    on_host, made = pending.result(), []
    assert pending.done()
    thread = threading.Thread(target=lambda: made.append(on_host.to_av()))
    thread.start()
    thread.join()
    assert_allclose(
        tb.to_tensor(made[0]).numpy()[0], decode("yuv420p", *encode("yuv420p", rgb)), 0, 1e-6
    )


def test_yv12_becomes_ffmpegs_order(ctx):
    rgb = noise((6, 10, 3))
    assert tb.to_yuv(rgb, "yv12").to_av().to_ndarray().tobytes() == tb.to_yuv(rgb, "i420").tobytes()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"format": "rgba8"}, "format is 'rgba8'"),
        ({"format": "yuva420p"}, "alpha"),
        ({"matrix": "srgb"}, "matrix"),
        ({"stride": 64}, "stride"),
    ],
)
def test_refusals(ctx, options, cause):
    with pytest.raises(tb.TexbridgeError, match=f"to_yuv: .*{cause}"):
        tb.to_yuv(noise((6, 10, 3)), **options)
