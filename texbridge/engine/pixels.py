"""All that a plan needs to know of a source."""

from collections.abc import Sequence
from typing import NamedTuple

from texbridge.engine.elements import Element
from texbridge.geometry.arithmetic import Size
from texbridge.gl.kernel import Uniforms
from texbridge.gl.shader_source import Defines


class Pixels(NamedTuple):
    """How a source's pictures are stored, and what their numbers mean.

    `storage` is "texture", "texture array", "interleaved" or "planar". A source with another one
    brings its own `defines` and `uniforms`, and names its shader file in SOURCE_GLSL.
    """

    storage: str
    size: Size
    items: int
    stored_channels: int
    element: Element
    from_gl: bool = False
    srgb: bool = False
    stride: int = 0  # The elements from one pixel to the next, in a buffer or in a copy there.
    is_copied: bool = False  # Whether llvmpipe should read it through copies of its bands.
    is_list: bool = False  # Whether each item is a texture of its own.
    corner: Size = (0, 0)  # The texel at which the picture starts.
    defines: Defines = ()
    uniforms: Uniforms = ()
    read_as: str = ""  # For error messages.
    # The rest is what the user stated, or what the source carries; see tb.Source.
    alpha: str | None = None
    origin: str | None = None
    picked: Sequence[int] | None = None  # The stored channel behind each channel. None is all.
    white: float | None = None
    kind: str | None = None

    @property
    def bands(self) -> Sequence[int]:
        return range(self.stored_channels) if self.picked is None else self.picked

    @property
    def channels(self) -> int:
        return len(self.bands)

    @property
    def in_buffer(self) -> bool:
        return self.storage in ("interleaved", "planar")

    @property
    def is_labels(self) -> bool:
        """Whether the numbers are names, such as IDs, which must not be blended."""
        return self.kind == "labels" or (self.element.is_integer and self.white is None)

    @property
    def levels(self) -> int:
        """The stored number that reads as 1 because of the type alone, or else 0."""
        return self.element.one if self.white is None else 0

    def is_flipped(self, origin: str) -> bool:
        """Say whether the bottom row is stored first. The option `origin` is for GL sources."""
        return (self.origin or (origin if self.from_gl else "top")) == "bottom"
