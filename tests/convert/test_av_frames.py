"""PyAV's frames as sources, against FFmpeg's own conversions and the float64 oracle."""

import gc
import io
import sys
import tracemalloc

import av
import numpy as np
import pytest
from av.video.reformatter import Interpolation
from numpy.testing import assert_allclose, assert_array_equal

import texbridge as tb
from support.yuv_oracle import FORMATS, decode, pack, random_codes, traits
from texbridge.video import formats

TAGS = {"bt601": 6, "bt709": 1, "bt2020": 9, "fcc": 4, "smpte240m": 7}
# FFmpeg then repeats chroma, as we do, and keeps its full precision.
EXACT = Interpolation.POINT | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT

LOSSLESS = {"libx264": {"qp": "0"}, "libx265": {"x265-params": "lossless=1:log-level=none"}}


def rgb(frame, **options):
    return tb.to_tensor(frame, **options).numpy()[0]


def av_frame(format, planes, size, **tags):
    frame = av.VideoFrame(*size, format)
    for target, plane in zip(frame.planes, planes, strict=True):
        np.frombuffer(target, plane.dtype).reshape(len(plane), -1)[:, : plane.shape[1]] = plane
    for name, value in tags.items():
        setattr(frame, name, value)
    return frame


def ffmpeg_rgb(frame):
    return frame.reformat(format="rgb48le", interpolation=EXACT).to_ndarray() / 65535


def without_chroma_location(frame):
    """A decoder's tag would make FFmpeg shift the chroma before it repeats it."""
    planes = [np.frombuffer(plane, np.uint8).reshape(plane.height, -1) for plane in frame.planes]
    step = 1 + (frame.format.components[0].bits > 8)
    planes = [rows[:, : step * each.width] for rows, each in zip(planes, frame.planes, strict=True)]
    tags = {"colorspace": frame.colorspace, "color_range": frame.color_range}
    return av_frame(frame.format.name, planes, (frame.width, frame.height), **tags)


def gradient(size=(64, 48)):
    x, y = np.meshgrid(np.linspace(0, 1, size[0]), np.linspace(0, 1, size[1]))
    return (np.dstack([x, y, 1 - (x + y) / 2]) * 235 + 10).astype(np.uint8)


def through_a_file(frame, codec, container="matroska", prepare=lambda stream: None):
    file = io.BytesIO()
    with av.open(file, "w", container) as output:
        stream = output.add_stream(codec, 25, dict(LOSSLESS.get(codec, {})))
        coder = stream.codec_context
        coder.width, coder.height, coder.pix_fmt = frame.width, frame.height, frame.format.name
        coder.colorspace, coder.color_range = frame.colorspace, frame.color_range
        prepare(stream)
        output.mux(stream.encode(frame) + stream.encode())
    with av.open(io.BytesIO(file.getvalue())) as video:
        return next(video.decode(video=0))


@pytest.mark.parametrize("format", [each for each in FORMATS if each != "yv12"])
def test_our_formats_are_ffmpegs(ctx, format):
    codes = random_codes(format, (14, 6))
    frame = av_frame(format, pack(format, *codes), (14, 6))
    assert_allclose(rgb(frame), decode(format, *codes), 0, 1e-6)
    bits, (down, across) = traits(format)
    # FFmpeg's repacking changes no code, so it tells whether the oracle packs as FFmpeg does.
    planar = f"yuv4{4 // across}{0 if down == 2 else 4 // across}p" + f"{bits}le" * (bits > 8)
    assert_allclose(rgb(frame.reformat(format=planar)), rgb(frame), 0, 1e-6)


@pytest.mark.parametrize(
    ("codec", "format", "matrix", "range"),
    [
        ("libx264", "yuv420p", "bt709", "limited"),
        ("libx264", "yuv420p", "bt601", "full"),
        ("libx264", "yuv422p10le", "bt709", "limited"),
        ("libx265", "yuv420p10le", "bt2020", "limited"),
        ("ffv1", "yuv444p12le", "bt2020", "full"),
        ("ffv1", "yuv444p16le", "smpte240m", "limited"),
        ("ffv1", "yuv444p", "fcc", "limited"),
        ("mjpeg", "yuvj422p", "bt601", "full"),
    ],
)
def test_decoded_clips_agree_with_ffmpeg(ctx, codec, format, matrix, range):
    made = tb.to_yuv(gradient(), format, matrix=matrix, range=range).to_av()
    assert (made.colorspace, made.color_range) == (TAGS[matrix], 1 + (range == "full"))
    frame = through_a_file(made, codec)
    # FFmpeg's 16-bit RGB has white at 255 × 256 for 8-bit video, which is a level short.
    theirs = ffmpeg_rgb(without_chroma_location(frame))
    assert_allclose(rgb(frame), theirs, 0, 1.1 / 255)
    # Within a pair of pixels the gradient strays two levels from its mean.
    assert abs(theirs * 255 - gradient()).mean() < 2


@pytest.mark.parametrize("matrix", TAGS)
@pytest.mark.parametrize(("tag", "range"), [(0, "limited"), (1, "limited"), (2, "full")])
def test_tags_are_followed(ctx, matrix, tag, range):
    codes = random_codes("nv12", (7, 5))
    frame = av_frame("nv12", pack("nv12", *codes), (7, 5), colorspace=TAGS[matrix], color_range=tag)
    assert_allclose(rgb(frame), decode("nv12", *codes, matrix, range), 0, 1e-6)


def test_an_untagged_hd_frame_is_read_as_ffmpeg_reads_it(ctx):
    frame = tb.to_yuv(gradient((1280, 720)), "yuv420p").to_av()
    frame.colorspace, frame.color_range = 2, 0
    assert_allclose(rgb(frame), ffmpeg_rgb(frame), 0, 1.1 / 255)


def interlaced(frame):
    graph = av.filter.Graph()
    format = frame.format.name
    source = graph.add_buffer(
        width=frame.width, height=frame.height, format=format, time_base="1/25"
    )
    graph.link_nodes(source, graph.add("setfield", "tff"), graph.add("buffersink")).configure()
    graph.push(frame)
    return graph.pull()


@pytest.mark.parametrize("height", [2, 8, 10, 11])
@pytest.mark.parametrize("format", ["yuv420p", "p010le", "yuv422p"])
def test_each_field_has_its_own_chroma(ctx, tuning, format, height):
    y, u, v = random_codes(format, (14, height))
    frame = interlaced(av_frame(format, pack(format, y, u, v), (14, height)))
    expected = np.empty((height, 14, 3))
    for field in (0, 1):
        # A field that is short of a row of chroma repeats its last.
        own = [plane[field::2] if len(plane) > 1 else plane for plane in (u, v)]
        own = [np.pad(plane, ((0, 1), (0, 0)), "edge") for plane in own]
        expected[field::2] = decode(format, y[field::2], *own)
    assert_allclose(rgb(frame), expected, 0, 1e-6)


@pytest.mark.parametrize("degrees", [0, 90])
def test_a_decoded_interlaced_clip_keeps_its_fields_colours(ctx, degrees):
    colours = np.uint8([(200, 30, 30), (30, 30, 200)])
    picture = np.tile(colours[:, None], (16, 48, 1))
    y, u, v = tb.to_yuv(picture, "yuv422p").numpy()
    frame = interlaced(av_frame("yuv420p", [y, u[:16], v[:16]], (48, 32)))

    def prepare(stream):
        stream.codec_context.options = {"flags": "+ildct", "qp": "1"}
        stream.set_display_rotation(degrees)

    found = rgb(through_a_file(frame, "libx264", "mp4", prepare)) * 255
    assert_allclose(found, np.rot90(picture, degrees // 90), 0, 2)


def test_a_matrix_that_is_no_matrix_is_refused(ctx):
    frame = av.VideoFrame(4, 4, "yuv420p10le")
    frame.colorspace = 14  # ICtCp
    with pytest.raises(tb.TexbridgeError, match="colorspace is 14"):
        rgb(frame)


@pytest.mark.parametrize(
    "format",
    [
        *(
            "rgb24",
            "bgr24",
            "rgba",
            "bgra",
            "argb",
            "abgr",
            "rgb0",
            "0bgr",
            "gbrp",
            "gbrap",
            "gray",
        ),
        *("gbrp10le", "rgb48le", "bgra64le", "gbrpf32le", "yuva420p", "yuva444p10le", "gray10le"),
        # PyAV converts these for us.
        *("rgb565le", "rgb48be", "x2rgb10le", "ya8", "yuv411p", "yuvj411p", "yuv410p", "vuya"),
        *("yuv420p10be", "monob", "bgr8"),
    ],
)
def test_other_pixel_formats(ctx, format):
    """The middles of flat tiles are compared, where it does not matter how chroma is enlarged."""
    tiles = np.random.default_rng(0).integers(20, 236, (3, 4, 4), np.uint8)
    frame = av.VideoFrame.from_ndarray(tiles.repeat(16, 0).repeat(16, 1), "rgba")
    frame, middles = frame.reformat(format=format), np.s_[8::16, 8::16]
    expected = frame.reformat(format="rgba64le", interpolation=EXACT).to_ndarray()[middles] / 65535
    found, components = rgb(frame)[middles], frame.format.components
    has_alpha = any(component.is_alpha for component in components)
    assert found.shape[2] == (1 if "gray" in format else 3 + has_alpha)
    # FFmpeg widens a sample either by shifting or by scaling, which differ by up to one step.
    step = 1 / 2 ** min(8, *(component.bits for component in components))
    assert_allclose(found, expected[..., : found.shape[2]], 0, 1.1 * step)


def test_a_palette_and_floats_past_white(ctx):
    palette = np.random.default_rng(0).integers(0, 256, (256, 4), np.uint8)
    indices = np.arange(48, dtype=np.uint8).reshape(6, 8)
    frame = av.VideoFrame.from_ndarray((indices, palette), "pal8")
    assert_array_equal(rgb(frame, dtype="uint8"), np.roll(palette, -1, 1)[indices])
    bright = np.linspace(-1, 60, 72, dtype=np.float32).reshape(4, 6, 3)
    assert_array_equal(rgb(av.VideoFrame.from_ndarray(bright, "gbrpf32le")), bright)


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("mirror", [{}, {"hflip": True}, {"vflip": True}])
def test_a_phones_rotation_is_applied(ctx, tuning, degrees, mirror):
    made = tb.to_yuv(gradient((22, 14)), "yuv420p").to_av()
    upright = rgb(through_a_file(made, "libx264", "mp4"))
    frame = through_a_file(
        made, "libx264", "mp4", lambda stream: stream.set_display_rotation(degrees, **mirror)
    )
    expected = np.rot90(upright, degrees // 90)
    expected = np.flip(expected, [{"hflip": 1, "vflip": 0}[name] for name in mirror])
    assert_allclose(rgb(frame), expected, 0, 1e-6)


def test_a_slanted_frame_is_refused(ctx):
    made = tb.to_yuv(gradient(), "yuv420p").to_av()
    with pytest.raises(tb.TexbridgeError, match="rotated by"):
        rgb(through_a_file(made, "libx264", "mp4", lambda stream: stream.set_display_rotation(30)))


def test_rows_that_are_stored_upwards(ctx, monkeypatch):
    frame = tb.to_yuv(gradient(), "yuv420p").to_av()
    graph = av.filter.Graph()
    source = graph.add_buffer(width=64, height=48, format="yuv420p", time_base="1/25")
    graph.link_nodes(source, graph.add("vflip"), graph.add("buffersink")).configure()
    graph.push(frame)
    flipped = graph.pull()
    assert flipped.planes[0].line_size < 0
    assert_array_equal(rgb(flipped), rgb(frame)[::-1])
    monkeypatch.setattr(av, "__version__", "16.1.0")
    with pytest.raises(tb.TexbridgeError, match="Upgrade PyAV"):
        rgb(flipped)


def test_a_frame_is_a_source_everywhere(ctx):
    frame = tb.to_yuv(gradient(), "yuv420p").to_av()
    expected = rgb(frame, dtype="uint8")
    assert_array_equal(tb.to_image(frame), expected)
    for texture in (tb.to_render_texture(frame), tb.load_texture(frame)):
        assert_array_equal(rgb(texture, dtype="uint8")[..., :3], expected)
    assert_array_equal(tb.to_tensor([frame, frame], dtype="uint8").numpy()[1], expected)
    assert tb.presets.YOLO.mapping(frame) == tb.presets.YOLO.mapping((64, 48))
    assert tb.to_yuv(frame, "yuv420p").tobytes() == frame.to_ndarray().tobytes()


def test_a_frame_is_neither_copied_nor_kept(ctx):
    frame = av.VideoFrame(1000, 1000, "yuv420p")
    tb.to_tensor(frame, size=(8, 8))
    references = sys.getrefcount(frame)
    gc.disable()
    tracemalloc.start()
    try:
        tb.to_tensor(frame, size=(8, 8))
        assert tracemalloc.get_traced_memory()[1] < 100_000
        assert sys.getrefcount(frame) == references
    finally:
        tracemalloc.stop()
        gc.enable()


def test_every_name_in_the_table_is_ffmpegs():
    ours = {format.name for format in formats.FORMATS.values()}
    assert ours - av.video.format.names == {"yv12"}


def test_to_av_without_pyav(monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(tb.TexbridgeError, match="pip install av"):
        tb.Yuv(bytes(12), (4, 2)).to_av()


def test_vuyx_has_ffmpegs_byte_order(ctx, tuning):
    codes = random_codes("yuv444p", (13, 7))
    planar = tb.Yuv(pack("yuv444p", *codes), (13, 7), "yuv444p").to_av()
    (plane,) = planar.reformat(format="vuyx").planes
    frame = tb.Yuv(bytes(plane), (13, 7), "vuyx", stride=plane.line_size)
    picture = decode("yuv444p", *codes)
    assert_allclose(tb.to_tensor(frame).numpy()[0], picture, 0, 1e-6)

    picture = picture.astype(np.float32)
    written = tb.to_yuv(picture, "vuyx").to_av().reformat(format="yuv444p")
    assert_array_equal(written.to_ndarray(), tb.to_yuv(picture, "yuv444p").numpy())


def test_grey_hevc_keeps_its_levels_whatever_the_decoder_tags(ctx):
    ramp = np.tile(np.arange(0, 256, 4, dtype=np.uint8), (64, 1))
    decoded = through_a_file(av.VideoFrame.from_ndarray(ramp, format="gray"), "libx265")
    decoded.color_range = 1
    assert_array_equal(decoded.to_ndarray(format="rgb24")[..., 0], ramp)
    assert_array_equal(rgb(decoded, dtype="uint8")[..., 0], ramp)
