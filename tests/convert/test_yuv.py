"""`Yuv` as a source: every format, wherever its planes are."""

import asyncio
import pickle
from importlib import import_module

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import texbridge as tb
from support.pictures import pillow_resize
from support.yuv_oracle import FORMATS, SHARES, decode, pack, random_codes

# A sixteenth of a 16-bit step.
CLOSE = 1e-6


def rgb(frame, **options):
    return tb.to_tensor(frame, **options).numpy()[0]


def padded(planes, samples):
    planes = [np.pad(plane, ((0, 0), (0, samples)), constant_values=77) for plane in planes]
    return planes, [plane.strides[0] for plane in planes]


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_matrix_and_range(ctx, format):
    codes = random_codes(format, (13, 7))
    planes, strides = padded(pack(format, *codes), 3)
    for matrix in SHARES:
        for range in ("limited", "full"):
            frame = tb.Yuv(planes, (13, 7), format, matrix=matrix, range=range, stride=strides)
            assert_allclose(rgb(frame), decode(format, *codes, matrix, range), 0, CLOSE)


@given(
    format=st.sampled_from(["nv12", "yuv420p10le", "uyvy422", "p410le"]),
    size=st.tuples(st.integers(1, 40), st.integers(1, 9)),
    padding=st.integers(0, 17),
)
def test_any_size_and_padding_in_one_buffer(ctx, format, size, padding):
    codes = random_codes(format, size)
    planes, strides = padded(pack(format, *codes), padding)
    data = b"".join(plane.tobytes() for plane in planes)
    data = data[: len(data) - padding * planes[0].itemsize]  # the last row has no padding
    frame = tb.Yuv(data, size, format, stride=strides)
    assert_allclose(rgb(frame), decode(format, *codes), 0, CLOSE)
    assert frame.tobytes() == b"".join(plane.tobytes() for plane in pack(format, *codes))


@pytest.mark.parametrize("format", ["nv21", "yuv420p", "yuyv422", "p010le"])
def test_resizes_and_regions_at_odd_places(ctx, tuning, format):
    codes = random_codes(format, (41, 23))
    frame, expected = tb.Yuv(pack(format, *codes), (41, 23), format), decode(format, *codes)
    assert_allclose(rgb(frame, size=(9, 5)), pillow_resize(expected, (9, 5), "bilinear"), 0, 1e-5)
    assert_allclose(rgb(frame, roi=tb.Roi(3, 1, 30, 20)), expected[1:21, 3:33], 0, CLOSE)


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("nv12",) * 2,
        ("nv21",) * 2,
        ("yv12",) * 2,
        ("i420", "yuv420p"),
        ("yuyv", "yuyv422"),
        ("uyvy", "uyvy422"),
    ],
)
def test_the_defaults_equal_opencv(ctx, name, format):
    y, u, v = random_codes(format, (16, 8))
    data = np.concatenate([plane.ravel() for plane in pack(format, y.clip(16, 235), u, v)])
    shaped = data.reshape(8, 16, 2) if "422" in format else data.reshape(12, 16)
    expected = cv2.cvtColor(shaped, getattr(cv2, f"COLOR_YUV2RGB_{name.upper()}"))
    assert_allclose(rgb(tb.Yuv(shaped, (16, 8), name), dtype="uint8"), expected.astype(int), 0, 1)


def test_known_colours(ctx):
    frames = [
        tb.Yuv(bytes([128] * 4), (2, 1), "yuyv", range="full"),
        tb.Yuv(bytes([128] * 6), (2, 1), "yuvj444p"),
        tb.Yuv(bytes([63, 102, 63, 240]), (2, 1), "yuyv", matrix="bt709", range="tv"),
        tb.Yuv(np.uint16([940, 940, 512, 512]) << 6, (2, 1), "p010", matrix="bt2020nc"),
    ]
    found = tb.to_tensor(frames, dtype="uint8").numpy()[:, 0, 0].tolist()
    assert found == [[128] * 3, [128] * 3, [255, 1, 0], [255] * 3]


@pytest.mark.parametrize(
    ("format", "strides"),
    [("yuv420p", [10, 5, 5]), ("nv12", [9, 9]), ("yuv422p10le", [20, 10, 10]), ("nv24", [7, 14])],
)
def test_one_stride_serves_every_plane(format, strides):
    rows = [len(plane) for plane in pack(format, *random_codes(format, (6, 4)))]
    assert (
        tb.Yuv(bytes(np.dot(rows, strides).item()), (6, 4), format, stride=strides[0]).strides
        == strides
    )


def test_a_frame_refers_to_its_data(ctx):
    memory = np.zeros((6, 8), np.uint8)
    frame = tb.Yuv(memory[:, :4], (4, 4), range="full")
    memory[:] = 128
    assert_array_equal(rgb(frame, dtype="uint8"), 128)
    with pytest.raises(tb.TexbridgeError, match="cannot be changed"):
        frame.matrix = "bt709"


def as_texture(ctx, plane, channels=1):
    dtype = "f1" if plane.itemsize == 1 else "nu2"
    return ctx.texture((plane.shape[1] // channels, len(plane)), channels, plane, dtype=dtype)


TORCH = pytest.param("torch", marks=pytest.mark.ecosystem)


@pytest.mark.parametrize("format", ["nv12", "p010le"])
@pytest.mark.parametrize("where", ["textures", "tensors", "one tensor", "mixed", TORCH])
def test_planes_that_are_elsewhere(ctx, format, where):
    codes = random_codes(format, (13, 7))
    y, uv = pack(format, *codes)
    data = {
        "textures": lambda: [as_texture(ctx, y), as_texture(ctx, uv, 2)],
        "tensors": lambda: [tb.Tensor(y), tb.Tensor(uv.reshape(4, 7, 2))],
        "one tensor": lambda: tb.Tensor(np.concatenate([y.ravel(), uv.ravel()])),
        "mixed": lambda: [y.tobytes(), as_texture(ctx, uv, 2)],
        "torch": lambda: list(map(import_module("torch").from_numpy, (y, uv))),
    }[where]()
    frame = tb.Yuv(data, (13, 7), format)
    assert_allclose(rgb(frame), decode(format, *codes), 0, CLOSE)

    async def awaited():
        return await frame.readback()

    for copy in (frame, asyncio.run(awaited()), pickle.loads(pickle.dumps(frame))):
        assert copy.tobytes() == y.tobytes() + uv.tobytes()


def test_the_first_releases_pickle_opens(ctx):
    planes = [np.full(10, 128, np.uint8), np.full(4, 128, np.uint8)]
    state = {"size": (4, 2), "format": "nv12", "matrix": "bt709", "range": "full"}
    frame = tb.Yuv.__new__(tb.Yuv)
    frame.__setstate__(state | {"strides": [6, 6], "planes": planes})
    assert_array_equal(rgb(frame, dtype="uint8"), np.full((2, 4, 3), 128))


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (np.zeros(12, np.uint16), {}, "uint16.*p010le"),
        (np.zeros(6, np.uint16), {}, "uint16.*p010le"),
        (np.zeros(12, ">u2"), {"format": "p010"}, ">u2"),
        (np.zeros(12, np.float32), {"format": "p010"}, "float32"),
        (bytes(24), {"format": "i420"}, "24 bytes.*takes 12"),
        (bytes(12), {"format": "p010"}, "12 bytes.*takes 24"),
        ([bytes(4)] * 3, {}, r"planes of \[8, 4\]"),
        ([], {}, "0 bytes"),
        (bytes(27), {"format": "p010", "stride": (9, 9)}, "even"),
        (bytes(12), {"stride": -4}, "stride is -4"),
        (bytes(24), {"format": "rgb24"}, "format is 'rgb24'"),
        (bytes(12), {"format": ["nv12"]}, "format is"),
        (bytes(12), {"matrix": "rec709"}, "'bt709'"),
        (bytes(12), {"range": "video"}, "'limited'"),
        ("frame.yuv", {}, "got str"),
    ],
)
def test_refusals(data, options, cause):
    with pytest.raises(tb.TexbridgeError, match=cause):
        tb.Yuv(data, (4, 2), **options)


def test_planes_that_changed_or_are_not_what_they_claim_are_refused(ctx):
    tensor = tb.Tensor.zeros((12,), "uint8")
    frame = tb.Yuv(tensor, (4, 2))
    tensor.resize((6,))
    with pytest.raises(tb.TexbridgeError, match="6 bytes"):
        rgb(frame)
    with pytest.raises(tb.TexbridgeError, match="no plane"):
        rgb(tb.Yuv(ctx.texture((4, 3), 1, samples=4), (4, 2)))
