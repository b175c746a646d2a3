"""The types of the conversions' keywords, so that editors complete and check them."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike, DTypeLike

from texbridge.geometry.arithmetic import Size
from texbridge.geometry.mapping import Mapping

_Filter = Literal["nearest", "bilinear", "bicubic", "lanczos", "area"]


class _SharedKeywords(TypedDict, total=False):
    origin: Literal["bottom", "top"]
    alpha: Literal["straight", "premultiplied", "data"] | None
    background: str | ArrayLike | None
    size: Size | None
    flip: Literal["horizontal", "vertical", "both"] | None
    antialias: bool
    transfer: Literal["srgb_to_linear", "linear_to_srgb"] | None
    channels: int | str | None
    scale: ArrayLike | None
    bias: ArrayLike | None
    mean: ArrayLike | None
    std: ArrayLike | None
    layout: Literal["NHWC", "NCHW"] | None
    blur: float | None
    lut: Any


class TransformKeywords(_SharedKeywords, total=False):
    """The fields of a Transform."""

    depth: Any
    fit: Literal["stretch", "letterbox", "crop", "pad", "crop_or_pad"]
    multiple_of: int | None
    anchor: Literal["centre", "top_left"]
    crop_rounding: Literal["floor", "even"]
    min_padding: int
    resize: int | Size | None
    max_side: int | None
    resize_rule: str | None
    resize_multiple: float | None
    resize_rounding: Literal["nearest", "down", "up"]
    align_corners: bool
    align_long_axis: bool
    margin: str | None
    filter: _Filter | Literal["gaussian", "nearest_float32", "bicubic_two_pass"]
    round_8bit: bool
    isolate: bool
    argmax: bool
    grey_weights: ArrayLike
    pad: Literal["edge", "reflect", "symmetric"] | ArrayLike
    blend_pad: bool
    background_optional: bool
    dtype: DTypeLike | None


class PictureKeywords(_SharedKeywords, total=False):
    """The options of to_render_texture, to_screen and to_image."""

    batch: int
    from_channel: int
    fit: Literal["stretch", "letterbox", "crop"]
    filter: _Filter | None
    mapping: Mapping | Sequence[Mapping] | None
    feather: float
    viewport: tuple[int, int, int, int] | None
    remap: Any
    opacity: float | None
    mask: Any
    mask_mapping: Mapping | Sequence[Mapping] | Literal["frame"] | None
    dither: bool
