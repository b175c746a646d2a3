"""A conversion, described as its four stages: fetch, sample, shade and store.

Both directions use these words. A Spec is frozen, and holds nothing that changes between frames.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from texbridge.engine import units
from texbridge.engine.pixels import Pixels
from texbridge.engine.store import Store, row_order
from texbridge.errors import LimitError
from texbridge.geometry.arithmetic import Size
from texbridge.gl.buffer import TEXEL_BYTES
from texbridge.gl.kernel import Uniforms
from texbridge.gl.shader_source import Defines
from texbridge.gl.tuning import Tuning

GREY, ZERO, ONE = 4, 5, 6  # What a swizzle can name besides a pixel's own channels.
MOST_CHANNELS = 32768


def check_channel_count(count: int) -> None:
    if count > MOST_CHANNELS:
        raise LimitError(f"The tensor has {count:,} channels; the limit is {MOST_CHANNELS:,}.")


class Hardware(NamedTuple):
    """All that a plan needs to know of the renderer."""

    tuning: Tuning
    largest_range: int = 2**27 - 512  # The bytes of a buffer that a shader can write at once.
    textures: int = 11  # The source textures that one dispatch can read.
    alignment: int = 256  # Where in a buffer such a range can start.
    downloads_boxes: bool = True  # Whether a part of a texture can be copied to a buffer.


class Fetch(NamedTuple):
    """Which channels of a source are read, and what is done to a pixel before it is filtered."""

    pixels: Pixels
    channels: range
    flipped: bool = False  # Whether the bottom row is stored first.
    textures: int = 1  # More than one gives each output item a texture of its own.
    shares_picture: bool = False  # Whether all output items are made from one item of the source.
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
    def _bands(self) -> Sequence[int]:
        """The stored channels that are read."""
        return self.pixels.bands[self.channels.start : self.channels.stop]

    @property
    def _reads_whole(self) -> bool:
        """A pixel of up to four interleaved channels is read whole, and then put in order."""
        return self.pixels.stored_channels <= 4 and self.pixels.storage != "planar"

    @property
    def lanes(self) -> Sequence[int]:
        """Where each channel of a group lies in the four values that are read for it."""
        return self._bands if self._reads_whole else range(4)

    def defines(self, copied: bool = False) -> Defines:
        """With `copied`, a texture's copy in a buffer is read in its place."""
        pixels, first_four, order = self.pixels, self._bands[:4], self.lanes
        return (
            *pixels.element.defines("SOURCE"),
            *self._storage_defines("interleaved" if copied else pixels.storage, copied),
            ("SOURCE_UNIT", units.SOURCE_LIST if self.textures > 1 else units.SOURCE),
            ("SOURCE_CHANNELS", max(order) + 1 if self._reads_whole else len(first_four)),
            ("SOURCE_SWIZZLE", "".join("rgba"[band] for band in order).ljust(4, "a")),
            ("CHANNELS", len(first_four)),
            ("STATED_WHITE", pixels.white not in (None, pixels.element.one or 1)),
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
        stride, itemsize, bands = pixels.stride, pixels.element.dtype.itemsize, self._bands
        # A group of channels starts a multiple of four into a wide pixel, unless some are skipped.
        start = 0 if stride <= 4 else 1 if bands[0] else 4
        quad = 4 if copied else math.gcd(4, pixels.size[0])
        offsets = [0, 1, 2, 3]
        if not self._reads_whole:
            offsets[: len(bands[:4])] = (band - bands[0] for band in bands[:4])
        return (
            ("SOURCE_GLSL", "lib/source_buffer.glsl"),
            ("SOURCE_PLANAR", storage == "planar"),
            ("SCATTERED", storage == "planar" or offsets != [0, 1, 2, 3]),
            ("BAND_OFFSETS", ",".join(map(str, offsets))),
            ("SOURCE_STRIDE", min(stride, 5)),
            ("PIXEL_ALIGNMENT", math.gcd(TEXEL_BYTES, stride * itemsize, start * itemsize)),
            ("QUAD_ALIGNMENT", math.gcd(TEXEL_BYTES, quad * stride * itemsize)),
        )

    def uniforms(self) -> Uniforms:
        pixels = self.pixels
        return (
            ("sourceSize", pixels.size),
            ("sourceCorner", pixels.corner),
            ("sourceRows", row_order(pixels.size[1], self.flipped)),
            ("sourceWhite", pixels.white or 1),
            ("layerStep", int(not self.shares_picture)),
            ("groupCount", self.groups),
            ("depthEnds", self.depth[1] if self.depth else (0, 0)),
            *pixels.uniforms,
        )

    @property
    def first_element(self) -> int:
        """Where the first channel that is read lies in a buffer."""
        plane = math.prod(self.pixels.size) if self.pixels.storage == "planar" else 1
        return 0 if self._reads_whole else self._bands[0] * plane

    def addresses(self) -> Uniforms:
        """Return the uniforms that find pixels in the source's own buffer, if it has one."""
        pixels = self.pixels
        if not pixels.in_buffer:
            return ()
        (width, height), is_planar = pixels.size, pixels.storage == "planar"
        item = width * height * (pixels.stored_channels if is_planar else pixels.stride)
        nbytes = pixels.items * item * pixels.element.dtype.itemsize
        return (
            ("sourceFirst", self.first_element),
            ("sourceLayerStride", item),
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
    projective: bool = False  # Whether regions may be sheared, or in perspective.
    remap_bytes: int = 0  # Of each coordinate, where a buffer gives the positions.
    blurs: bool = False
    extends: bool = (
        False  # Whether the picture's edge goes on outwards, so that nothing is padding.
    )
    picks_winner: bool = False  # Whether overlaps take one region's value, and not the average.

    @property
    def has_table(self) -> bool:
        return self.regions in ("list", "paste")

    def defines(self) -> Defines:
        return (
            ("ANTIALIAS", self.antialias),
            ("REGION_TABLE", self.has_table),
            ("PASTES", self.regions == "paste"),
            ("PROJECTIVE", self.projective),
            ("REMAP_BYTES", self.remap_bytes),
            ("WHOLE_NUMBERS", self.picks_winner),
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
    is_scaled: bool = False  # Whether any scale, bias, mean or std is given, whatever its value.
    values: str = "uniforms"  # Or "table", or "item table" where each item has its own.
    # What is subtracted from a source of more than 24 bits before it becomes float32: a number
    # from the "table", or its "lowest" value. See glsl/lib/wide_reads.glsl.
    baseline: str | None = None
    exact: bool = False  # Whether the result needs more than 24 bits; see lib/exact_sink.glsl.
    logits: bool = False
    grey_weights: tuple[float, ...] = (0, 0, 0)
    look: Look = Look()
    transfer: str | None = None
    alpha: str = "data"  # What the fourth channel of the shaded pixel is.
    over_background: bool = False
    masked: bool = False  # By a mask that has been resized to the target.
    item_masks: Size | None = None  # In a paste, the size of the mask that each batch item has.
    mask_logits: bool = False  # Whether those masks go through a sigmoid.
    is_mask: bool = False  # Whether the output is itself a mask, whose pasted regions join.
    blends: bool = False  # Whether an opacity or a mask applies.
    cuts_out: bool = False  # Whether what is not covered becomes transparent.
    compose: str = "replace"  # Or "mix" or "over"; see glsl/lib/compose.glsl.
    dither_levels: tuple[int, int] = (0, 0)  # Of red and blue, and of green.

    @property
    def recolours(self) -> bool:
        """Whether colours go through a curve or a table; see glsl/lib/shade.glsl."""
        return bool(self.look.kind or self.transfer)

    def defines(self) -> Defines:
        look = self.look
        return (
            ("TO_TENSOR", self.to_tensor),
            ("VALUE_TABLE", self.values != "uniforms"),
            ("SCALES_EARLY", self.values == "item table" and not self.to_tensor),
            ("BASELINE", self.baseline.upper() if self.baseline else 0),
            ("RECOLOURS", self.recolours),
            ("LOGITS", self.logits),
            ("CUTS_OUT", self.cuts_out),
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
            ("MASK_LOGITS", self.mask_logits),
            ("IS_MASK", self.is_mask),
            ("BLENDS", self.blends),
            ("COMPOSE", self.compose.upper()),
            ("DITHER_LEVELS", self.dither_levels[0]),
            ("DITHER_GREEN_LEVELS", self.dither_levels[1]),
        )


class Spec(NamedTuple):
    fetch: Fetch
    sample: Sample
    shade: Shade
    store: Store
    hardware: Hardware
    region: tuple[float, ...] = ()  # Where it is fixed, its row; see regions.py.

    @property
    def is_linear(self) -> bool:
        """Whether nothing but scale and bias changes a value that was stored."""
        fetch, shade = self.fetch, self.shade
        is_prepared = fetch.depth or fetch.decode_srgb or fetch.flatten or fetch.alpha != "data"
        return not (is_prepared or shade.recolours or self.sample.argmax)

    def defines(self, copied: bool = False) -> Defines:
        """Return the settings of all stages but the last."""
        fetch, shade = self.fetch, self.shade
        # Stored bits can go to the output as they are only if no arithmetic is done on the way.
        is_moved = (
            shade.exact
            and self.is_linear
            and not (GREY in shade.swizzle or fetch.border == "constant" or self.sample.blurs)
            and fetch.pixels.white in (None, fetch.pixels.element.one or 1)
            and (fetch.pixels.in_buffer or fetch.pixels.element.is_integer)
        )
        return (
            *units.DEFINES,
            *fetch.defines(copied),
            *self.sample.defines(),
            *shade.defines(),
            ("EXACT_SINK", shade.exact),
            ("EXACT_SOURCE", is_moved),
            ("EXACT_SCALE", shade.exact and shade.is_scaled),
        )
