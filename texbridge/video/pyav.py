"""PyAV's frames, in and out. A frame coming in proves that `av` is already imported."""

from typing import Any

import numpy as np

from texbridge import checks
from texbridge.errors import BadValueError, MissingPackageError
from texbridge.video.formats import FORMATS
from texbridge.video.frame import UNSPECIFIED, Frame, FrameLayout, Orientation
from texbridge.video.matrices import MATRICES, NAMES_BY_TAG
from texbridge.video.tags import FULL, LIMITED


def is_av_frame(thing: Any) -> bool:
    return isinstance(thing, checks.loaded("av", "VideoFrame"))


def from_av(frame: Any, matrix: str | None = None) -> Frame:
    """Describe a frame by its own tags, or by `matrix`. The buffers are views of its memory."""
    size = checks.picture_size("The video frame's size", (frame.width, frame.height))
    tagged = frame
    if frame.format.name not in FORMATS:
        frame = _converted(frame)
    format = FORMATS[frame.format.name]
    matrix = matrix or (NAMES_BY_TAG.get(tagged.colorspace) if format.model == "yuv" else "bt601")
    if matrix is None:
        raise BadValueError(
            f"The video frame's colorspace is {tagged.colorspace}, which is none of BT.601, "
            "BT.709, BT.2020, FCC and SMPTE 240M. Convert it to RGB with FFmpeg's zscale filter, "
            "or if the tag is wrong, pass tb.Source(frame, matrix=...)."
        )
    # FFmpeg takes grey as full range whatever the tag, which its HEVC decoder sets to limited.
    is_limited = format.model == "yuv" and not frame.format.name.startswith("yuvj")
    full_range = frame.color_range == FULL or not is_limited
    planes = frame.planes
    buffers = tuple(np.frombuffer(plane, np.uint8) for plane in planes)
    strides = tuple(plane.line_size for plane in planes)
    if min(strides) < 0:
        _check_upward_rows()
    layout = FrameLayout(
        format,
        size,
        strides,
        matrix,
        full_range,
        _orientation(tagged),
        is_interlaced=tagged.interlaced_frame,
        primaries=_specified(tagged.color_primaries),
        transfer=_specified(tagged.color_trc),
    )
    return Frame(layout, buffers)


def _specified(tag: int) -> int | None:
    return None if tag in (0, UNSPECIFIED, 3) else int(tag)  # 0 and 3 are reserved.


def _check_upward_rows() -> None:
    """Refuse an old PyAV, whose view of such a plane starts at its end and runs past its memory."""
    import av

    if int(av.__version__.partition(".")[0]) < 18:
        raise BadValueError(
            f"The video frame's rows are stored upwards, which needs PyAV 18 or later, but this "
            f"is {av.__version__}. Upgrade PyAV."
        )


def _readable_format(stored: Any) -> str:
    """Return a format that a shader reads, and that keeps the depth and the alpha of PyAV's."""
    if (name := stored.name.removesuffix("be")) in FORMATS:
        return FORMATS[name].name
    is_deep = any(component.bits > 8 for component in stored.components)
    has_alpha = stored.has_palette or any(component.is_alpha for component in stored.components)
    if "f16" in name or "f32" in name:
        return "gbrapf32le" if has_alpha else "gbrpf32le"
    if stored.is_rgb or len(stored.components) < 3 or name.startswith("xyz"):
        return (("rgb48le", "rgba64le") if is_deep else ("rgb24", "rgba"))[has_alpha]
    if name.startswith("yuvj"):
        return "yuvj444p"
    return ("yuva444p" if has_alpha else "yuv444p") + "16le" * is_deep


def _converted(frame: Any) -> Any:
    """Return PyAV's conversion of a frame that no shader reads."""
    import av

    # A hardware frame's format is only "cuda" or the like; `sw_format` describes its samples.
    name = _readable_format(getattr(frame, "sw_format", None) or frame.format)
    # YUV stays YUV, so its matrix plays no part. But FFmpeg refuses those that it does not know.
    is_odd = name.startswith("yuv") and frame.colorspace not in NAMES_BY_TAG
    matrix = "itu601" if is_odd else None
    try:
        return frame.reformat(format=name, src_colorspace=matrix, dst_colorspace=matrix)
    except (av.FFmpegError, ValueError) as error:
        raise BadValueError(
            f"PyAV cannot convert this {frame.format.name} frame ({error}). Decode the video to "
            "another pixel format."
        ) from None


def _orientation(frame: Any) -> Orientation:
    from av.sidedata.sidedata import SideDataContainer

    # `frame.rotation` leaves out mirroring, and `frame.side_data` makes a reference cycle that
    # would keep the pixels in memory until the next garbage collection.
    stored = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if stored is None:
        return Orientation()
    # The stored point (p, q) is shown at (a p + c q, b p + d q).
    a, b, _, c, d = np.frombuffer(bytes(stored), np.int32)[:5].tolist()
    straight, crossed = abs(a) + abs(d), abs(b) + abs(c)
    if 100 * crossed <= straight:
        return Orientation(False, a < 0, d < 0)
    if 100 * straight <= crossed:
        return Orientation(True, c < 0, b < 0)
    raise BadValueError(
        f"The video frame is tagged as rotated by {frame.rotation}°; expected a multiple of 90°. "
        "Pass frame.to_ndarray(format='rgb24'), and rotate it with roi=."
    )


def to_av(layout: FrameLayout, planes: list[np.ndarray]) -> Any:
    """Return a new PyAV frame with a copy of these planes, and the tags of `layout`."""
    try:
        import av
    except ImportError:
        raise MissingPackageError("Yuv.to_av needs PyAV: pip install av.") from None

    name = layout.format.name
    if name == "yv12":
        name, planes = "yuv420p", [planes[0], planes[2], planes[1]]
    result: Any = av.VideoFrame(*layout.size, name)
    for target, plane in zip(result.planes, planes, strict=True):
        rows = np.frombuffer(target, plane.dtype).reshape(len(plane), -1)
        rows[:, : plane.shape[1]] = plane
    result.colorspace = MATRICES[layout.matrix].tag
    result.color_range = FULL if layout.full_range else LIMITED
    result.color_primaries = layout.primaries or UNSPECIFIED
    result.color_trc = layout.transfer or UNSPECIFIED
    return result
