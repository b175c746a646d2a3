"""Carrying a frame's colour tags on: to the frame that is made from it, and to its stream."""

from collections.abc import Mapping
from typing import Any, TypedDict

from texbridge.errors import BadTypeError, BadValueError
from texbridge.video.frame import UNSPECIFIED, Frame
from texbridge.video.matrices import MATRICES, NAMES_BY_TAG

# FFmpeg's AVColorRange.
NO_RANGE, LIMITED, FULL = 0, 1, 2
# PyAV's names for the tags, and what each is until somebody sets it.
_UNSET = {
    "colorspace": UNSPECIFIED,
    "color_range": NO_RANGE,
    "color_primaries": UNSPECIFIED,
    "color_trc": UNSPECIFIED,
}
# Other codecs drop a matrix or a range, and are then read as BT.601 in limited range.
_RECORD_BOTH = ("h264", "hevc", "av1", "vp9")
_RECORD_THE_MATRIX = ("mpeg2video", "prores")
_RECORD_BOTH_IN_MATROSKA = ("ffv1", "mpeg4", "rawvideo")


class Tags(TypedDict):
    """The keywords of `Yuv` that say what its codes mean."""

    matrix: str
    range: str | None
    primaries: int | None
    transfer: int | None


def inherit(
    source: Frame | None, format: Any, matrix: Any, range: Any, options: Mapping[str, Any]
) -> Tags:
    """Return the tags of what `to_yuv` makes of `source`. What the caller stated comes first."""
    layout = source and source.layout
    if layout and layout.format.model == "yuv":
        matrix = layout.matrix if matrix is None else matrix
        if range is None and not str(format).startswith("yuvj"):
            range = "full" if layout.full_range else "limited"
    tags = Tags(
        matrix="bt601" if matrix is None else matrix, range=range, primaries=None, transfer=None
    )
    # A LUT may lead to any colour space, and transfer= leads to another curve.
    if layout and options.get("lut") is None:
        tags["primaries"] = layout.primaries
        tags["transfer"] = None if options.get("transfer") else layout.transfer
    return tags


def tag_stream(stream: Any, frame: Any) -> None:
    """Give an encoder's stream the tags of a PyAV frame, or refuse and leave it as it is."""
    codec = _encoder_of(stream)
    wanted = {name: getattr(frame, name) for name in _UNSET}
    # PyAV converts the frame to the stream's pixel format, and reads its tags to do so.
    if codec.format and (codec.format.is_rgb or len(codec.format.components) < 3):
        del wanted["colorspace"], wanted["color_range"]
    elif codec.format and codec.format.name.startswith("yuvj"):
        del wanted["color_range"]
    changes = {}
    for name, tag in wanted.items():
        held = getattr(codec, name)
        if held == _UNSET[name] and not codec.is_open:
            changes[name] = tag
        elif _contradicts(name, held, tag):
            raise BadValueError(
                f"The frame's {name} is {tag}, but the stream's is {held}, so its colours would be "
                "misread. Make the frame with the stream's matrix= and range=, or leave the stream "
                "untagged and pass it to to_av() before anything is written to its file."
            )
    _check_recorded(stream, changes)
    for name, tag in changes.items():
        setattr(codec, name, tag)


def _encoder_of(stream: Any) -> Any:
    import av

    codec = stream.codec_context if isinstance(stream, av.VideoStream) else None
    if codec is None or not codec.is_encoder:
        raise BadTypeError(
            f"stream is {stream!r}; expected the video stream that add_stream() returned."
        )
    # Options take effect when the encoder opens, and would then replace what we set.
    if not codec.is_open and (hidden := sorted(_UNSET.keys() & codec.options.keys())):
        raise BadValueError(
            f"The stream's options set {' and '.join(hidden)}, which cannot be held against the "
            "frame's. Leave that out, or set it as an attribute of stream.codec_context."
        )
    return codec


def _contradicts(name: str, held: int, tag: int) -> bool:
    if name == "colorspace":  # Several tags stand for BT.601's weights.
        return held not in NAMES_BY_TAG or _weights(held) != _weights(tag)
    if name == "color_range":
        return (held or LIMITED) != tag
    return tag not in (UNSPECIFIED, held)


def _weights(tag: int) -> tuple[float, float]:
    matrix = MATRICES[NAMES_BY_TAG[tag]]
    return matrix.red, matrix.blue


def _check_recorded(stream: Any, changes: dict[str, int]) -> None:
    """Refuse a matrix or a range that the file would not keep."""
    codec, container = stream.codec_context.codec.canonical_name, stream.container.format.name
    if codec in _RECORD_BOTH or (container == "matroska" and codec in _RECORD_BOTH_IN_MATROSKA):
        return
    for name in ("color_range",) if codec in _RECORD_THE_MATRIX else ("colorspace", "color_range"):
        if name in changes and _contradicts(name, _UNSET[name], changes[name]):
            raise BadValueError(
                f"The frame's {name} is {changes[name]}, which {codec} in {container} is not known "
                "to record. Pass matrix='bt601' and range='limited' to to_yuv, or use H.264. If "
                f"you know that it does, set stream.codec_context.{name} yourself."
            )
