"""A conversion, described as its four stages: fetch, sample, shade and store.

Both directions use these words. A Spec is frozen, and holds nothing that changes between frames.
"""

import math
from typing import NamedTuple

from texbridge.engine import units
from texbridge.engine.elements import Element
from texbridge.errors import LimitError
from texbridge.gl.buffer import TEXEL_BYTES, round_up
from texbridge.gl.kernel import Uniforms
from texbridge.gl.shader_source import Defines
from texbridge.gl.tuning import Tuning

Size = tuple[int, int]

GREY, ZERO, ONE = 4, 5, 6  # What a swizzle can name besides a pixel's own channels.
MOST_CHANNELS = 32768


def check_channel_count(count: int) -> None:
    if count > MOST_CHANNELS:
        raise LimitError(f"The tensor has {count:,} channels; the limit is {MOST_CHANNELS:,}.")


class Hardware(NamedTuple):
    """All that a plan needs to know of the renderer."""

    tuning: Tuning
    largest_range: int = 2**27 - 512  # The bytes of a buffer that a shader can write at once.
    textures: int = 12  # The source textures that one dispatch can read.
    alignment: int = 256  # Where in a buffer such a range can start.


class Pixels(NamedTuple):
    """All that a plan needs to know of a source.

    `storage` is "texture", "texture array", "interleaved" or "planar". A source with another one
    brings its own `defines` and `uniforms`, and names its shader file in SOURCE_GLSL.
    """

    storage: str
    size: Size
    layers: int
    channels: int
    element: Element
    from_gl: bool = False  # Then `origin` says which row is stored first.
    srgb: bool = False
    stride: int = 0  # The elements from one pixel to the next, in a buffer or in a copy there.
    is_copied: bool = False  # Whether llvmpipe should read it through copies of its bands.
    alpha: str | None = None  # What a file or an image says its fourth channel is.
    defines: Defines = ()
    uniforms: Uniforms = ()
    read_as: str = ""  # For error messages.


def row_order(height: int, flipped: bool) -> tuple[int, int]:
    """Return where a picture's top row is stored, and the step to the next."""
    return (height - 1, -1) if flipped else (0, 1)


def stored_rows(rows: range, height: int, flipped: bool) -> range:
    return range(height - rows.stop, height - rows.start) if flipped else rows


class Fetch(NamedTuple):
    """Which channels of a source are read, and what is done to a pixel before it is filtered."""

    pixels: Pixels
    channels: range
    flipped: bool = False  # Whether the bottom row is stored first.
    textures: int = 1  # More than one gives each output item a texture of its own.
    shares_picture: bool = False  # Whether all output items are made from one layer.
    depth: tuple[str, tuple[float, float]] | None = None  # A projection, and depthEnds.
    decode_srgb: bool = False
    alpha: str = "data"
    flatten: str | None = None  # The kind of alpha by which pixels go over the background first.
    border: str | None = None  # What lies outside the source; None drops the taps there.
    quarter_turn: bool = False  # Positions are in the source rotated clockwise. It needs a border.

    @property
    def groups(self) -> int:
        """Channels are worked on four at a time."""
        return -(-len(self.channels) // 4)

    @property
    def _skipped(self) -> int:
        """A pixel of up to four interleaved channels is read whole, and the first ones dropped."""
        is_whole = self.pixels.channels <= 4 and self.pixels.storage != "planar"
        return self.channels.start if is_whole else 0

    def defines(self, copied: bool = False) -> Defines:
        """With `copied`, a texture's copy in a buffer is read in its place."""
        pixels, skipped = self.pixels, self._skipped
        return (
            *pixels.element.defines("SOURCE"),
            *self._storage_defines("interleaved" if copied else pixels.storage, copied),
            ("SOURCE_UNIT", units.SOURCE_LIST if self.textures > 1 else units.SOURCE),
            ("SOURCE_CHANNELS", min(skipped + len(self.channels), 4)),
            ("SOURCE_SWIZZLE", "rgbaaaa"[skipped : skipped + 4]),
            ("SOURCE_FINITE", self._is_finite),
            ("DEPTH", self.depth[0].upper() if self.depth else 0),
            ("DECODE_SRGB", self.decode_srgb),
            ("ALPHA", self.alpha.upper()),
            ("FLATTEN", self.flatten.upper() if self.flatten else 0),
            ("BORDER", self.border.upper() if self.border else 0),
            ("QUARTER_TURN", self.quarter_turn),
        )

    @property
    def _is_finite(self) -> bool:
        is_whole = self.pixels.element.dtype.kind in "iub"
        return is_whole and self.depth is None and self.border != "constant"

    def _storage_defines(self, storage: str, copied: bool) -> Defines:
        pixels = self.pixels
        if storage in ("texture", "texture array"):
            is_array = storage == "texture array"
            return (
                ("SOURCE_GLSL", "lib/source_texture.glsl"),
                ("SOURCE_SAMPLER", f"{pixels.element.glsl_prefix}sampler2D{'Array' * is_array}"),
                ("SOURCE_COORDINATES", "xyz" if is_array else "xy"),
                ("SOURCE_TEXTURES", self.textures),
                ("SOURCE_SRGB", pixels.srgb),
            )
        if storage not in ("interleaved", "planar"):
            return pixels.defines
        stride, itemsize = pixels.stride, pixels.element.dtype.itemsize
        # A group of channels starts a multiple of four into a wide pixel, unless some are skipped.
        start = 0 if stride <= 4 else 1 if self.channels.start else 4
        quad = 4 if copied else math.gcd(4, pixels.size[0])
        return (
            ("SOURCE_GLSL", "lib/source_buffer.glsl"),
            ("SOURCE_PLANAR", storage == "planar"),
            ("SOURCE_STRIDE", min(stride, 5)),
            ("PIXEL_ALIGNMENT", math.gcd(TEXEL_BYTES, stride * itemsize, start * itemsize)),
            ("QUAD_ALIGNMENT", math.gcd(TEXEL_BYTES, quad * stride * itemsize)),
        )

    def uniforms(self) -> Uniforms:
        pixels = self.pixels
        return (
            ("sourceSize", pixels.size),
            ("sourceRows", row_order(pixels.size[1], self.flipped)),
            ("layerStep", int(not self.shares_picture)),
            ("groupCount", self.groups),
            ("depthEnds", self.depth[1] if self.depth else (0, 0)),
            *pixels.uniforms,
        )

    @property
    def first_element(self) -> int:
        """Where the first channel that is read lies in a buffer."""
        plane = math.prod(self.pixels.size) if self.pixels.storage == "planar" else 1
        return (self.channels.start - self._skipped) * plane

    def addresses(self) -> Uniforms:
        """Return the uniforms that find pixels in the source's own buffer, if it has one."""
        pixels = self.pixels
        if pixels.storage not in ("interleaved", "planar"):
            return ()
        (width, height), is_planar = pixels.size, pixels.storage == "planar"
        layer = width * height * (pixels.channels if is_planar else pixels.stride)
        nbytes = pixels.layers * layer * pixels.element.dtype.itemsize
        return (
            ("sourceFirst", self.first_element),
            ("sourceLayerStride", layer),
            ("sourceRowStride", width * pixels.stride),
            ("sourcePixelStride", pixels.stride),
            ("sourcePlaneStride", width * height if is_planar else 1),
            ("lastTexel", max(nbytes - 1, 0) // TEXEL_BYTES),
        )


class Sample(NamedTuple):
    """How the source is resampled.

    `regions` is "fixed" where the geometry follows from the sizes. The others may move on every
    frame, so no shader depends on where they lie: "one" region serves all output items, a "list"
    has one for each, and in a "paste" all items go onto one picture.
    """

    filter: str
    antialias: bool
    regions: str = "fixed"
    round_8bit: bool = False
    isolate: bool = False
    pad_mode: str = "constant"
    soft_edges: bool = False
    argmax: bool = False
    float32_nearest: bool = False  # Whether "nearest" breaks ties as PyTorch does.
    two_pass: bool = False  # Whether 8-bit rows are rounded even without antialiasing.
    intermediate_size: Size = (0, 0)  # For "bilinear_twice".

    def defines(self) -> Defines:
        return (
            ("ANTIALIAS", self.antialias),
            ("REGION_TABLE", self.regions in ("list", "paste")),
            ("ROUND_8BIT", self.round_8bit),
            ("ISOLATE", self.isolate),
            ("PAD_MODE", self.pad_mode.upper()),
            ("SOFT_EDGES", self.soft_edges),
            ("ARGMAX", self.argmax),
            ("TWO_PASS", self.two_pass),
            ("FLOAT32_NEAREST", self.float32_nearest),
        )


class Look(NamedTuple):
    """All that a plan needs to know of a `lut=`: "lut", "colormap", "palette" or None."""

    kind: str | None = None
    defines: Defines = ()
    colours: int = 0
    has_alpha: bool = False
    sigmoid: bool = False
    auto_range: bool = False


class Shade(NamedTuple):
    """What happens to a sampled pixel."""

    to_tensor: bool
    swizzle: tuple[int, ...]
    double: bool = False
    is_scaled: bool = False  # Whether any scale, bias, mean or std is given, whatever its value.
    grey_weights: tuple[float, ...] = (0, 0, 0)
    look: Look = Look()
    transfer: str | None = None
    alpha: str = "data"  # What the fourth channel of the shaded pixel is.
    over_background: bool = False
    masked: bool = False  # By a mask that has been resized to the target.
    item_masks: Size | None = None  # In a paste, the size of the mask that each batch item has.
    is_mask: bool = False  # Whether the output is itself a mask, whose pasted regions join.
    blends: bool = False  # Whether an opacity or a mask applies.
    compose: str = "replace"  # Or "mix" or "over"; see glsl/lib/compose.glsl.
    dither_levels: tuple[int, int] = (0, 0)  # Of red and blue, and of green.

    def defines(self) -> Defines:
        look = self.look
        return (
            ("TO_TENSOR", self.to_tensor),
            ("DOUBLE", self.double),
            ("SWIZZLE", ",".join(map(str, [*self.swizzle, ZERO, ZERO, ZERO][:4]))),
            ("LOOKUP", look.kind.upper() if look.kind else 0),
            ("SIGMOID", look.sigmoid),
            ("AUTO_RANGE", look.auto_range),
            ("GRADIENT_ALPHA", self.alpha == "straight"),
            *look.defines,
            ("ENCODE_SRGB", self.transfer == "linear_to_srgb"),
            ("DECODE_SRGB_LAST", self.transfer == "srgb_to_linear"),
            ("COLOUR_ALPHA", self.alpha.upper()),
            ("BACKGROUND", self.over_background),
            ("MASKED", self.masked),
            ("ITEM_MASKS", self.item_masks is not None),
            ("IS_MASK", self.is_mask),
            ("BLENDS", self.blends),
            ("COMPOSE", self.compose.upper()),
            ("DITHER_LEVELS", self.dither_levels[0]),
            ("DITHER_GREEN_LEVELS", self.dither_levels[1]),
        )


class Store(NamedTuple):
    """Where the pixels go, and in what form.

    `kind` is "buffer" for pictures that stay in one, "image" for a texture that the shader stores
    to, and "upload" for a texture that is written through a buffer.
    """

    kind: str
    size: Size
    channels: int  # That are written.
    element: Element
    row_length: int  # The pixels from one row of the buffer to the next.
    all_channels: int  # That the buffer holds.
    first_channel: int = 0
    planar: bool = False
    flipped: bool = False  # Whether the bottom row is stored first.
    corner: Size = (0, 0)  # The texture's texel at which the picture's stored rows start.
    image_layout: str = ""
    holds_all: bool = False  # An upload's buffer takes the whole picture, not a band at a time.
    wants_straight: bool = False  # Whether a premultiplied colour must be divided by its alpha.
    drops_padding: bool = False  # The kernel pads rows to `row_length`, but the tensor does not.

    @property
    def is_wide(self) -> bool:
        return self.channels > 4

    @property
    def row_bytes(self) -> int:
        """Of one row, in all channels."""
        return self.row_length * self.all_channels * self.element.dtype.itemsize

    def with_padded_rows(self) -> "Store":
        """Return this store with rows of whole quads, if that lets threads store whole words."""
        padded = self._replace(row_length=round_up(self.size[0], 4), drops_padding=True)
        return padded if self.shares_words and not padded.shares_words else self

    @property
    def _is_dense(self) -> bool:
        return not self.planar and self.channels == self.all_channels <= 4

    @property
    def _holds_quads(self) -> bool:
        return self.row_length % 4 == 0 and (self.planar or self._is_dense)

    @property
    def _holds_words(self) -> bool:
        return self._is_dense and self.channels * self.element.dtype.itemsize % 4 == 0

    @property
    def shares_words(self) -> bool:
        """Whether two threads write parts of one word, which only an image can do."""
        return self.element.dtype.itemsize < 4 and not (self._holds_quads or self._holds_words)

    @property
    def least_run(self) -> int:
        """The neighbours that one thread has to make, so as to store whole words."""
        is_narrow = self.element.dtype.itemsize < 4 and not self._holds_words
        return 4 if self.kind != "image" and is_narrow and self._holds_quads else 1

    def defines(self, run: int) -> Defines:
        """For a kernel whose threads store `run` neighbours at a time."""
        common = (
            *self.element.defines("SINK"),
            ("RUN", run),
            ("SINK_WIDE", self.is_wide),
            ("SINK_STRAIGHT", self.wants_straight),
        )
        if self.kind == "image":
            return (
                *common,
                ("SINK_GLSL", "lib/sink_image.glsl"),
                ("IMAGE_LAYOUT", self.image_layout),
                ("IMAGE_TYPE", f"{self.element.glsl_prefix}image2D"),
                ("IMAGE_TEXEL", f"{self.element.glsl_prefix}vec4"),
            )
        in_quads = run == 4 and self._holds_quads
        return (
            *common,
            ("SINK_GLSL", "lib/sink_quads.glsl" if in_quads else "lib/sink_pixels.glsl"),
            ("SINK_CHANNELS", min(self.channels, 4)),
            ("SINK_PLANAR", self.planar),
            ("SINK_WORDS", self._holds_words),
        )


class Spec(NamedTuple):
    fetch: Fetch
    sample: Sample
    shade: Shade
    store: Store
    hardware: Hardware
