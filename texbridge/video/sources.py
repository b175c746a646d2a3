"""Video frames as sources: a `Yuv`, or PyAV's."""

from typing import Any

from texbridge import checks
from texbridge.errors import BadValueError
from texbridge.video import pyav
from texbridge.video.frame import Frame
from texbridge.video.matrices import MATRICES, RANGES
from texbridge.video.yuv import Yuv


def is_video_frame(thing: Any) -> bool:
    return isinstance(thing, Yuv) or pyav.is_av_frame(thing)


def frame_of(thing: Any, matrix: str | None = None, range: str | None = None) -> Frame:
    """Describe a frame. `matrix` and `range` take the place of its own tags."""
    checks.one_of("matrix", matrix, (None, *MATRICES))
    checks.one_of("range", range, (None, *RANGES))
    frame = thing._frame() if isinstance(thing, Yuv) else pyav.from_av(thing, matrix)
    layout, format = frame.layout, frame.layout.format
    if matrix:
        if format.model != "yuv":
            raise _cannot_apply("matrix", thing, "YUV")
        layout = layout._replace(matrix=matrix)
    if range:
        if format.model == "rgb" or format.is_float:
            raise _cannot_apply("range", thing, "YUV, or grey in integers")
        layout = layout._replace(full_range=RANGES[range])
    return Frame(layout, frame.buffers)


def _cannot_apply(name: str, frame: Any, expected: str) -> BadValueError:
    return BadValueError(
        f"{name}= is for {expected}, but the frame is {frame.format.name}. Leave it out."
    )
