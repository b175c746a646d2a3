"""A frame's colour tags: stated, passed on by `to_yuv`, and written to a stream."""

import io
import pickle

import av
import numpy as np
import pytest
from numpy.testing import assert_allclose

import texbridge as tb
from texbridge.video.sources import frame_of

pytestmark = [pytest.mark.one_tuning, pytest.mark.usefixtures("ctx")]

COLOUR = (20, 200, 40)
PICTURE = np.full((32, 48, 3), COLOUR, np.uint8)
TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")
HDR = [9, 2, 9, 16]


def tags_of(thing):
    return [getattr(thing, name) for name in TAGS]


def hdr_frame():
    frame = tb.to_yuv(PICTURE, "yuv420p10le", matrix="bt2020", range="full").to_av()
    frame.color_primaries, frame.color_trc = HDR[2:]
    return frame


def new_stream(codec="libx264", container="matroska", **settings):
    output = av.open(io.BytesIO(), "w", container)
    return output.add_stream(codec, 25, width=48, height=32, **settings)


def written(yuv, codec="libx264", container="matroska", **settings):
    """Return the frame as FFmpeg decodes it from a file."""
    file = io.BytesIO()
    with av.open(file, "w", container) as output:
        stream = output.add_stream(codec, 25, width=48, height=32, **settings)
        for time in range(2):
            frame = yuv.to_av(stream)
            frame.pts = time
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    with av.open(io.BytesIO(file.getvalue())) as video:
        return next(video.decode(video=0))


def assert_colour(frame):
    assert_allclose(frame.to_ndarray(format="rgb24")[16, 24], COLOUR, 0, 3)


@pytest.mark.parametrize("range", ["limited", "full"])
@pytest.mark.parametrize("matrix", ["bt601", "bt709", "bt2020"])
def test_colours_survive_a_file_and_a_second_one(matrix, range):
    first = written(tb.to_yuv(PICTURE, "yuv420p", matrix=matrix, range=range))
    again = tb.to_yuv(first, "nv12")
    assert (again.matrix, again.range) == (matrix, range)
    assert_colour(first)
    assert_colour(written(again))
    assert_colour(written(again, colorspace=first.colorspace, color_range=first.color_range))


def test_all_four_tags_are_carried():
    yuv = tb.to_yuv(hdr_frame(), "yuv420p10le", size=(48, 32), flip="both")
    for each in (yuv, tb.to_yuv(yuv), yuv.readback().result(), pickle.loads(pickle.dumps(yuv))):
        assert tags_of(each.to_av()) == HDR
    assert tags_of(written(yuv, pix_fmt="yuv420p10le")) == HDR


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"matrix": "bt709", "range": "tv"}, [1, 1, 9, 16]),
        ({"lut": tb.Lut.identity(2)}, [9, 2, 2, 2]),
        ({"transfer": "linear_to_srgb"}, [9, 2, 9, 2]),
    ],
)
def test_options_replace_the_tags_that_they_change(options, expected):
    assert tags_of(tb.to_yuv(hdr_frame(), **options).to_av()) == expected


def test_an_untagged_frame_stays_untagged():
    """Players guess its matrix by its size, and must go on doing so."""
    frame = tb.to_yuv(PICTURE, "yuv420p").to_av()
    frame.colorspace = 2
    assert written(tb.to_yuv(frame)).colorspace == 2
    assert tb.to_yuv(frame, "yuvj420p").range == "full"


@pytest.mark.parametrize(
    "settings",
    [
        {"codec": "libx264rgb", "pix_fmt": "rgb24"},
        {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
        {"codec": "mpeg4", "container": "avi"},
        {"colorspace": 5},
    ],
)
def test_streams_that_need_no_tags_or_have_equal_ones(settings):
    assert_colour(written(tb.to_yuv(PICTURE), **settings))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"colorspace": 1}, "colorspace is 9, but the stream's is 1"),
        ({"color_range": 1}, "color_range is 2, but"),
        ({"color_primaries": 1}, "color_primaries is 9, but"),
        ({"color_trc": 1}, "color_trc is 16, but"),
        ({"options": {"colorspace": "bt709"}}, "options set colorspace"),
        ({"codec": "mpeg4", "container": "mp4"}, "mpeg4 in mp4"),
        ({"codec": "mpeg2video"}, "color_range is 2, which"),
    ],
)
def test_a_stream_that_would_be_misread_is_refused_and_unchanged(settings, cause):
    stream = new_stream(**settings)
    before = tags_of(stream.codec_context)
    with pytest.raises(tb.TexbridgeError, match=cause):
        tb.to_yuv(hdr_frame()).to_av(stream)
    assert tags_of(stream.codec_context) == before


def test_a_stream_that_has_begun_is_not_tagged():
    stream = new_stream()
    stream.container.start_encoding()
    tb.to_yuv(PICTURE).to_av(stream)
    with pytest.raises(tb.TexbridgeError, match="before anything is written"):
        tb.to_yuv(PICTURE, matrix="bt709").to_av(stream)
    with pytest.raises(tb.TexbridgeError, match="add_stream"):
        tb.to_yuv(PICTURE).to_av(stream.container)


@pytest.mark.parametrize("format", ["yuv420p", "yuv411p"])  # PyAV converts the second.
def test_stated_tags_take_the_place_of_a_frames_own(format):
    frame = av.VideoFrame(8, 8, format)
    frame.colorspace = 14
    with pytest.raises(tb.TexbridgeError, match="colorspace is 14"):
        frame_of(frame)
    for each in (frame, tb.Yuv(bytes(12), (4, 2))):
        layout = frame_of(each, "bt709", "pc").layout
        assert (layout.matrix, layout.full_range) == ("bt709", True)


def test_tags_that_cannot_apply_are_refused():
    assert not frame_of(av.VideoFrame(8, 8, "gray"), range="limited").layout.full_range
    for format, stated in [
        ("rgb24", {"matrix": "bt709"}),
        ("rgb24", {"range": "full"}),
        ("gray", {"matrix": "bt709"}),
        ("yuv420p", {"matrix": ""}),
    ]:
        with pytest.raises(tb.TexbridgeError, match=next(iter(stated))):
            frame_of(av.VideoFrame(8, 8, format), **stated)


def test_a_stored_frame_opens(data):
    frame = pickle.loads((data / "stored-347f814" / "yuv_p010.pickle").read_bytes())
    assert (frame.primaries, frame.transfer) == (None, None)
    assert_allclose(tb.to_tensor(frame, dtype="uint8").numpy()[0, 0, 0], (200, 100, 50), 0, 1)
