"""Tensors to pictures: textures, framebuffers, the screen and Pillow images."""

import functools
from typing import TYPE_CHECKING, Any, NamedTuple

import moderngl
import numpy as np

from texbridge import checks
from texbridge.convert import options, pipeline, sinks
from texbridge.convert.geometry import Mapping, Size
from texbridge.convert.lookups import Lookup, find_extremes, open_lookup
from texbridge.convert.rendering import Canvas, Painting, Rendering, plan_painting
from texbridge.convert.sources import (
    Source,
    batch_index,
    check_sides,
    device_for,
    locate,
    open_source,
)
from texbridge.errors import BadTypeError, BadValueError, named_in_errors
from texbridge.gl import formats, framebuffers, textures
from texbridge.gl.buffer import check_size
from texbridge.gl.device import Device
from texbridge.gl.formats import Format
from texbridge.gl.framebuffers import Surface
from texbridge.gl.scratch import scratch_buffer
from texbridge.gl.textures import Texture

if TYPE_CHECKING:
    from PIL.Image import Image

_PILLOW_FORMATS = ("r8", "rgb8", "rgba8", "r16", "r32f")


class _Subject(NamedTuple):
    """What is painted, and how."""

    device: Device
    source: Source
    layer: int
    lookup: Lookup
    mapping: Mapping | None
    given: Rendering
    natural_size: Size

    def plan(self, canvas: Canvas) -> Painting:
        if self.given.size not in (None, canvas.size):
            raise BadValueError(f"size is {self.given.size}, but the target is {canvas.size}.")
        pixels, look = self.source.pixels, self.lookup.look
        return plan_painting(
            pixels, self.given, look, self.mapping, canvas, self.device.tuning.software
        )

    def paint(self, painting: Painting, sink: sinks.Sink) -> None:
        self.lookup.bind()
        changing = {"firstLayer": self.layer, **self.lookup.uniforms}
        if painting.extremes:
            self.source.bind(None)
            find_extremes(self.device, painting.extremes, painting.plan.uniforms | changing)
        pipeline.run(self.device, painting.plan, self.source, sink, 1, changing)


def _subject(
    device: Device,
    tensor: Any,
    /,
    batch: int = 0,
    lut: Any = None,
    mapping: Mapping | None = None,
    **rest: Any,
) -> _Subject:
    given = options.cached(Rendering.of, **rest)
    batch = checks.whole("batch", batch)
    source = open_source(device, tensor, layout=given.layout, item=batch)
    layer = 0 if source.item_taken else batch_index(batch, source.pixels.layers)
    size = given.natural_size(source.pixels, mapping)
    return _Subject(device, source, layer, open_lookup(device, lut), mapping, given, size)


@functools.lru_cache(256)
def _canvas(
    size: Size, format: Format, stores: bool, is_new: bool, opaque: bool
) -> tuple[Canvas, sinks.Output]:
    if format.depth or format.compressed:
        raise BadValueError("The target is a depth or a compressed texture; expected plain colour.")
    output = sinks.padded_output(size, format.in_memory)
    defines = sinks.image_defines(format) if stores else output.defines()
    return Canvas(
        size, format.channels, output.element, tuple(defines.items()), is_new, opaque
    ), output


def _paint_on(
    subject: _Subject, place: Texture | Surface, *, is_new: bool = False, opaque: bool = False
) -> None:
    device, read = subject.device, subject.source.texture
    in_place = isinstance(place, Texture) and read is not None and read.name == place.name
    stores = not (device.tuning.software or in_place) and (
        textures.accepts_stores(device, place)
        if isinstance(place, Texture)
        else bool(place.format.image_layout)
    )
    canvas, output = _canvas(place.size, place.format, stores, is_new, opaque)
    painting = subject.plan(canvas)
    if isinstance(place, Texture):
        texture = place
    else:
        texture = framebuffers.resolve(device, "target", place, filled=painting.reads_canvas)
    flipped = subject.given.origin == "bottom"
    if stores:
        subject.paint(painting, sinks.ImageSink(device, texture, flipped))
    else:
        preload = painting.reads_canvas or in_place
        subject.paint(painting, sinks.UploadSink(device, texture, output, flipped, preload))
    if isinstance(place, Surface):
        framebuffers.replace(device, place, texture)


@named_in_errors
def to_render_texture(
    tensor: Any,
    target: moderngl.Texture | moderngl.Framebuffer | None = None,
    *,
    format: str | None = None,
    **options: Any,
) -> Any:
    """Fill a texture or a framebuffer from a tensor, on the GPU, and return it.

        tb.to_render_texture(y, target, scale=0.5, bias=0.5, lut=tb.Lut.identity())

    Without `target` it makes a texture of `format` (default "rgba8"), which is deleted when it is
    dropped. The options are `batch`, `from_channel`, `channels`, `layout`, `scale`, `bias`, `mean`,
    `std`, `lut`, `transfer`, `opacity`, `origin`, `size`, `fit`, `filter`, `antialias` and
    `mapping`. It does not wait for the GPU.
    """
    if not isinstance(target, moderngl.Texture | moderngl.Framebuffer | None):
        raise BadTypeError(
            f"target is a {type(target).__name__}; expected a moderngl Texture or Framebuffer. For "
            "a GL texture name, use tb.wrap_texture()."
        )
    device = device_for(target, tensor)
    with device.guard:
        subject = _subject(device, tensor, **options)
        is_new = target is None
        if target is None:
            target = textures.create(device, subject.natural_size, formats.named(format or "rgba8"))
        place = locate(device, target)
        if format is not None and formats.named(format).internal != place.format.internal:
            raise BadValueError(
                f"format={format!r} is for a new texture, and not the target's own."
            )
        _paint_on(subject, place, is_new=is_new)
    return target


@named_in_errors
def to_screen(
    tensor: Any,
    *,
    viewport: tuple[int, int, int, int] | None = None,
    fit: str = "letterbox",
    filter: str = "bilinear",
    **options: Any,
) -> None:
    """Draw a tensor or a texture into the framebuffer that is bound, fitted to its real pixels.

        tb.to_screen(mask, lut=tb.Colormap("magma"), opacity=0.5)

    `viewport` is an (x, y, width, height) from the bottom left to draw into, in place of the whole.
    The other options are those of `to_render_texture`.
    """
    device = device_for(tensor)
    with device.guard:
        subject = _subject(device, tensor, fit=fit, filter=filter, **options)
        surface = framebuffers.current(device)
        if viewport is not None:
            if not isinstance(viewport, list | tuple) or len(viewport) != 4:
                raise BadTypeError(f"viewport is {viewport!r}; expected (x, y, width, height).")
            corner = checks.whole("viewport", viewport[0]), checks.whole("viewport", viewport[1])
            surface = surface._replace(
                corner=corner, size=checks.picture_size("viewport", viewport[2:])
            )
        if 0 not in surface.size:  # a minimised window has no pixels
            _paint_on(subject, surface, opaque=True)


def _to_padded_array(subject: _Subject, layout: Format) -> np.ndarray:
    _, height = size = subject.natural_size
    check_sides("The picture", size)
    output = sinks.padded_output(size, layout)
    check_size(output.row_bytes * height, "The picture")
    canvas = Canvas(size, layout.channels, output.element, tuple(output.defines().items()), True)
    painting = subject.plan(canvas)
    buffer = scratch_buffer(subject.device, "picture", output.row_bytes * height)
    subject.paint(painting, sinks.TensorSink(buffer, output, 0))
    array = np.empty((height, output.row_length, layout.channels), layout.dtype)
    buffer.read_into(array)
    return array


def to_array(tensor: Any, format: str | None = None, **options: Any) -> np.ndarray:
    """Return the picture as an (H, W, C) array in a texture format's type, top row first."""
    device = device_for(tensor)
    with device.guard:
        subject = _subject(device, tensor, **options)
        array = _to_padded_array(subject, formats.named(format or _natural_format(subject)))
    return np.ascontiguousarray(array[:, : subject.natural_size[0]])


def _natural_format(subject: _Subject) -> str:
    look, order = subject.lookup.look, subject.given.channels
    count = len(subject.given.channels_read(subject.source.pixels, look))
    if look.kind in ("COLORMAP", "PALETTE"):
        return "rgba8" if look.has_alpha else "rgb8"
    if "a" in order if isinstance(order, str) else count == 4:
        return "rgba8"
    return "r8" if count == 1 and not look.kind and not isinstance(order, str) else "rgb8"


@named_in_errors
def to_image(tensor: Any, *, format: str | None = None, **options: Any) -> "Image":
    """Return a tensor or a texture as a Pillow image. It waits for the GPU.

        tb.to_image(y, mean=0.5, std=0.5).save("result.png")

    The image is grey, RGB or RGBA as the channels are, unless `format` is one of "r8", "rgb8",
    "rgba8", "r16" and "r32f". The other options are those of `to_render_texture`.
    """
    from PIL import Image

    checks.one_of("format", format, (None, *_PILLOW_FORMATS))
    device = device_for(tensor)
    with device.guard:
        subject = _subject(device, tensor, **options)
        layout = formats.named(format or _natural_format(subject))
        array = _to_padded_array(subject, layout.in_memory)  # Pillow, too, holds RGB in four bytes
    if layout.channels == 3:
        return Image.frombytes(
            "RGB", subject.natural_size, array.data, "raw", "RGBX", array.strides[0]
        )
    array = array[:, : subject.natural_size[0]]
    return Image.fromarray(array[..., 0] if layout.channels == 1 else array)
