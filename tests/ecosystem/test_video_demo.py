"""The video demo, from a file to a file, with its real model."""

from fractions import Fraction

import av
import numpy as np
import pytest
from skimage.data import coffee

import texbridge as tb
from support.windows import ROOT, python

DEMO = ROOT / "demos" / "video.py"
# In hundredths of a second: the rate varies.
TIMES = [0, 4, 8, 20, 24]


def write_clip(path, picture, format, sound_codec, degrees=0):
    with av.open(path, "w") as clip:
        height, width, _ = picture.shape
        stream = clip.add_stream("libx264", 25, width=width, height=height, pix_fmt=format)
        stream.codec_context.colorspace, stream.codec_context.time_base = 1, Fraction(1, 100)
        stream.set_display_rotation(degrees)
        sound = clip.add_stream(sound_codec, 48000, layout="mono")
        for time in TIMES:
            frame = tb.to_yuv(picture, format, matrix="bt709").to_av()
            frame.pts, frame.time_base = time, Fraction(1, 100)
            clip.mux(stream.encode(frame))
        tone = av.AudioFrame.from_ndarray(np.sin(np.float32([range(14400)]) / 9), "fltp", "mono")
        tone.sample_rate, tone.pts = 48000, 0
        clip.mux(sound.encode(tone) + sound.encode(None) + stream.encode(None))


def sound_of(path):
    with av.open(path) as clip:
        return [(bytes(p), p.pts * p.time_base) for p in clip.demux(audio=0) if p.size]


@pytest.mark.parametrize(
    ("picture", "format", "degrees", "written"),
    [
        (coffee(), "yuv420p", 0, "yuv420p"),
        (np.rot90(coffee()[1:, 1:]), "yuv444p10le", -90, "yuv420p10le"),
    ],
    ids=["plain", "odd, deep and rotated"],
)
def test_the_subject_keeps_its_colour_and_the_sound_is_kept(
    ctx, tmp_path, picture, format, degrees, written
):
    write_clip(tmp_path / "in.mp4", picture, format, "aac", degrees)
    assert "Wrote 5 frames" in python(DEMO, "in.mp4", "-o", "out.mp4", cwd=tmp_path).stdout
    assert sound_of(tmp_path / "out.mp4") == sound_of(tmp_path / "in.mp4")
    with av.open(tmp_path / "out.mp4") as clip:
        frames = list(clip.decode(video=0))
    assert [round(frame.time * 100) for frame in frames] == TIMES
    for frame in frames:
        assert (frame.width, frame.height, frame.rotation) == (600, 400, 0)
        assert frame.format.name == written
        rgb = frame.to_ndarray(format="rgb24").astype(int)
        cup, table = np.s_[110:180, 240:340], np.s_[300:390, 510:590]
        assert abs(rgb[cup].mean((0, 1)) - coffee()[cup].mean((0, 1))).max() < 6
        assert np.ptp(rgb[table], axis=2).mean() < 6 < 60 < np.ptp(coffee()[table], axis=2).mean()


def test_a_failure_is_one_line_and_leaves_no_file(tmp_path):
    (tmp_path / "in.mp4").write_text("not a video")
    for output, cause in [("out.mp4", "Invalid data"), ("in.mp4", "input")]:
        done = python(DEMO, "in.mp4", "-o", output, "--overwrite", cwd=tmp_path, status=1)
        assert cause in done.stderr.splitlines()[-1]
        assert [path.name for path in tmp_path.iterdir()] == ["in.mp4"]
