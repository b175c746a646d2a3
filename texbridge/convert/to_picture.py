"""Tensors to pictures: textures, framebuffers, the screen and Pillow images."""

import functools
from typing import TYPE_CHECKING, Any, Unpack

import moderngl
import numpy as np

from texbridge import checks
from texbridge.convert.keywords import PictureKeywords
from texbridge.convert.opening import device_for, remedy_for
from texbridge.convert.picture_call import PictureCall
from texbridge.convert.picture_spec import Target
from texbridge.engine.sinks.buffer import BufferSink
from texbridge.engine.sinks.texture import ImageSink, UploadSink
from texbridge.engine.sources.base import check_sides
from texbridge.engine.sources.gl import locate
from texbridge.errors import BadTypeError, BadValueError, named_in_errors
from texbridge.geometry.mapping import Size
from texbridge.gl import barriers, formats, framebuffers, textures
from texbridge.gl import constants as GL
from texbridge.gl.buffer import check_size, round_up
from texbridge.gl.context import current_device
from texbridge.gl.formats import Format
from texbridge.gl.framebuffers import Surface
from texbridge.gl.scratch import scratch_buffer
from texbridge.gl.textures import Texture

if TYPE_CHECKING:
    from PIL.Image import Image

Viewport = tuple[int, int, int, int]

_PILLOW_FORMATS = ("r8", "rgb8", "rgba8", "r16", "r32f")


@named_in_errors
def to_render_texture(
    tensor: Any,
    target: moderngl.Texture | moderngl.Framebuffer | None = None,
    *,
    format: str | None = None,
    **options: Unpack[PictureKeywords],
) -> Any:
    """Fill a texture or a framebuffer from a tensor, on the GPU, and return it.

        tb.to_render_texture(y, target, scale=0.5, bias=0.5, lut=tb.Lut.identity())

    Without `target` it makes a texture of `format` (default "rgba8"), which is deleted when it is
    dropped. docs/outputs.md describes the options. It does not wait for the GPU.
    """
    if target is not None and not isinstance(target, (moderngl.Texture, moderngl.Framebuffer)):
        raise BadTypeError(
            f"target is a {type(target).__name__}; expected a moderngl Texture or Framebuffer."
            + remedy_for(target)
        )
    device, is_new = device_for(target, tensor), target is None
    if is_new and device.is_displaced():  # The new texture belongs where the user now draws.
        device = current_device()
    with device.guard:
        if target is None:
            call = open_new_picture(device, tensor, options)
            target = textures.create(device, call.natural_size, formats.named(format or "rgba8"))
            place, viewport = locate(device, target), None
        else:
            place = locate(device, target)
            viewport = _take_viewport(options) if "viewport" in options else None
            call = PictureCall(device, tensor, viewport[2:] if viewport else place.size, **options)
        if format is not None and formats.named(format).internal != place.format.internal:
            raise BadValueError(
                f"format={format!r} is for a new texture, and not the target's own."
            )
        _draw(call, place, viewport, is_new, False)
    return target


@named_in_errors
def to_screen(tensor: Any, **options: Unpack[PictureKeywords]) -> None:
    """Draw a tensor or a texture into the framebuffer that is bound, fitted to its real pixels.

        tb.to_screen(mask, lut=tb.Colormap("magma"), opacity=0.5)

    The options are those of `to_render_texture`, but `fit` is "letterbox" and `filter` "bilinear"
    unless they are given.
    """
    device, viewport = current_device(), _take_viewport(options)
    options.setdefault("fit", "letterbox")
    options.setdefault("filter", "bilinear")
    with device.guard:
        surface = framebuffers.current(device)
        call = PictureCall(device, tensor, viewport[2:] if viewport else surface.size, **options)
        _draw(call, surface, viewport, False, True)


@named_in_errors
def to_image(
    tensor: Any, *, format: str | None = None, **options: Unpack[PictureKeywords]
) -> "Image":
    """Return a tensor or a texture as a Pillow image. It waits for the GPU.

        tb.to_image(y, mean=0.5, std=0.5).save("result.png")

    The image is grey, RGB or RGBA as the channels are, unless `format` is one of "r8", "rgb8",
    "rgba8", "r16" and "r32f". The other options are those of `to_render_texture`.
    """
    from PIL import Image

    checks.one_of("format", format, (None, *_PILLOW_FORMATS))
    device = device_for(tensor)
    with device.guard:
        call = open_new_picture(device, tensor, options)
        chosen = formats.named(format or _natural_format(call))
        array = _to_padded_array(call, chosen, chosen.in_memory)  # Pillow also pads RGB to 4 bytes.
    size = call.natural_size
    if chosen.channels == 3:
        return Image.frombytes("RGB", size, array.data, "raw", "RGBX", array.strides[0])
    return Image.fromarray(array[:, : size[0], 0] if chosen.channels == 1 else array[:, : size[0]])


def to_array(tensor: Any, format: str | None = None, **options: Any) -> np.ndarray:
    """Return the picture as an (H, W, C) array in a texture format's type, top row first."""
    device = device_for(tensor)
    with device.guard:
        call = open_new_picture(device, tensor, options)
        chosen = formats.named(format or _natural_format(call))
        array = _to_padded_array(call, chosen, chosen)
    return np.ascontiguousarray(array[:, : call.natural_size[0]])


def open_new_picture(device: Any, tensor: Any, options: Any) -> PictureCall:
    if options.pop("viewport", None) is not None:
        raise BadValueError("viewport= is a part of a target, but there is no target.")
    return PictureCall(device, tensor, None, **options)


def _take_viewport(options: Any) -> Viewport | None:
    viewport = options.pop("viewport", None)
    if viewport is None:
        return None
    if not isinstance(viewport, list | tuple) or len(viewport) != 4:
        raise BadTypeError(f"viewport is {viewport!r}; expected (x, y, width, height).")
    corner = checks.whole("viewport", viewport[0]), checks.whole("viewport", viewport[1])
    return *corner, *checks.picture_size("viewport", viewport[2:])


@functools.lru_cache(256)
def _target(
    kind: str,
    whole_size: Size,
    format: Format,
    viewport: Viewport | None,
    origin: str,
    flags: tuple[bool, bool, bool],
    is_texture: bool,
    downloads_boxes: bool,
) -> tuple[Target, Size] | None:
    """Describe the viewport's part on a picture, and return that with the corner of that part."""
    x, y, width, height = viewport or (0, 0, *whole_size)
    left, low = max(x, 0), max(y, 0)
    right, high = min(x + width, whole_size[0]), min(y + height, whole_size[1])
    if right <= left or high <= low:  # A minimised window, or a viewport that misses the target.
        return None
    target = Target(
        kind,
        (right - left, high - low),
        format,
        (width, height),
        *flags,
        corner=(left, low) if is_texture else (0, 0),
        cut=(left - x, y + height - high if origin == "bottom" else low - y),
        row_length=0 if downloads_boxes else round_up(whole_size[0], 4),
    )
    return target, (left, low)


def _draw(
    call: PictureCall,
    place: Texture | Surface,
    viewport: Viewport | None,
    is_new: bool,
    is_screen: bool,
) -> None:
    device = call.device
    texture = place if isinstance(place, Texture) else None
    is_source = texture is not None and call.source.texture_name == texture.name
    is_small = place.size[0] * place.size[1] < device.tuning.least_uploaded_pixels
    stores = (
        is_small
        and not is_source
        and (
            textures.accepts_stores(device, texture) if texture else bool(place.format.image_layout)
        )
    )
    found = _target(
        "image" if stores else "upload",
        place.size,
        place.format,
        viewport,
        call.options.origin,
        (is_new, is_screen, is_source),
        texture is not None,
        textures.can_download_boxes(device),
    )
    if found is None:
        return
    call.plan_for(found[0])
    if call.plan is None:
        return
    composes = call.spec.shade.compose != "replace"
    if isinstance(place, Surface):  # The picture is made in a plain texture, and copied from there.
        place = place._replace(size=found[0].size, corner=found[1])
        texture = framebuffers.resolve(device, "target", place, filled=composes)
    assert texture is not None
    device.gl.MemoryBarrier(barriers.CONVERSION_USES)
    sink: ImageSink | UploadSink
    if stores:
        sink = ImageSink(device, texture)
    else:
        sink = UploadSink(device, texture, call.spec.store, call.plan.area, composes)
    call.run(sink)
    sink.finish()
    if isinstance(place, Surface):
        framebuffers.replace(device, place, texture)


def _to_padded_array(call: PictureCall, format: Format, stored: Format) -> np.ndarray:
    """Return the picture with the channels of `stored`, in rows of whole quads."""
    device, size = call.device, call.natural_size
    check_sides("The picture", size)
    shape = size[1], round_up(size[0], 4), stored.channels
    nbytes = shape[0] * shape[1] * shape[2] * stored.dtype.itemsize
    check_size(nbytes, "The picture")
    target = Target("buffer", size, format, size, is_new=True, wants_straight=True)
    call.plan_for(target._replace(is_padded=stored != format))
    buffer = scratch_buffer(device, "picture", nbytes)
    device.barrier(barriers.CONVERSION_USES)
    call.run(BufferSink(call.spec.store, buffer))
    device.barrier(GL.BUFFER_UPDATE_BARRIER_BIT)
    array = np.empty(shape, stored.dtype)
    buffer.read_into(array)
    return array


def _natural_format(call: PictureCall) -> str:
    look, order = call.lookup.look, call.options.channels
    count = len(call.options.channels_read(call.source.pixels, look))
    if call.has_background:
        return "rgb8"
    if look.kind in ("colormap", "palette"):
        return "rgba8" if look.has_alpha else "rgb8"
    if "a" in order if isinstance(order, str) else count == 4:
        return "rgba8"
    return "r8" if count == 1 and not look.kind and not isinstance(order, str) else "rgb8"
