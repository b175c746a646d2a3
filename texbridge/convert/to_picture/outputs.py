"""Tensors to pictures: textures, framebuffers, the screen and Pillow images."""

from typing import TYPE_CHECKING, Any, Unpack

import moderngl
import numpy as np

from texbridge import checks
from texbridge.convert.keywords import PictureKeywords
from texbridge.convert.opening import CARRIED_ALPHA, device_for, remedy_for
from texbridge.convert.options import checked_viewport
from texbridge.convert.to_picture.call import Call, prepare, run
from texbridge.convert.to_picture.targets import Canvas, Target
from texbridge.engine.sinks.buffer import BufferSink
from texbridge.engine.sinks.texture import ImageSink, UploadSink
from texbridge.engine.sources.gl import locate
from texbridge.errors import BadTypeError, BadValueError, named_in_errors
from texbridge.gl import barriers, formats, framebuffers, textures
from texbridge.gl import constants as GL
from texbridge.gl.buffer import check_size
from texbridge.gl.context import current_device
from texbridge.gl.device import Device
from texbridge.gl.framebuffers import Surface
from texbridge.gl.scratch import scratch_buffer
from texbridge.gl.textures import Texture

if TYPE_CHECKING:
    from PIL.Image import Image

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
    check_target(target)
    device = device_for(target, tensor)
    if target is None:
        # The new texture belongs where the user now draws.
        return _to_new_texture(
            current_device() if device.is_displaced() else device, tensor, format, options
        )
    with device.guard:
        place = locate(device, target)
        if format is not None and formats.named(format).internal != place.format.internal:
            raise BadValueError(
                f"format={format!r} is for a new texture, and not the target's own."
            )
        call = _draw(device, tensor, place, "surface", options)
    if call and CARRIED_ALPHA in vars(target) and call.conversion.spec.shade.compose == "replace":
        setattr(target, CARRIED_ALPHA, call.conversion.alpha)
    return target


def check_target(target: Any) -> None:
    if target is not None and not isinstance(target, (moderngl.Texture, moderngl.Framebuffer)):
        raise BadTypeError(
            f"target is a {type(target).__name__}; expected a moderngl Texture or Framebuffer."
            + remedy_for(target)
        )


def _to_new_texture(device: Device, tensor: Any, format: str | None, options: Any) -> Any:
    with device.guard:
        call = prepare_new(device, tensor, "new texture", format or "rgba8", options)
        canvas = call.conversion.canvas
        texture = textures.create(device, canvas.size, canvas.format)
        _run_into(device, call, textures.inspect(device, texture.glo, GL.TEXTURE_2D))
    setattr(texture, CARRIED_ALPHA, call.conversion.alpha)
    return texture


@named_in_errors
def to_screen(tensor: Any, **options: Unpack[PictureKeywords]) -> None:
    """Draw a tensor or a texture into the framebuffer that is bound, fitted to its real pixels.

        tb.to_screen(mask, lut=tb.Colormap("magma"), opacity=0.5)

    The options are those of `to_render_texture`, but `fit` is "letterbox" and `filter` "bilinear"
    unless they are given.
    """
    device = current_device()
    if options.get("remap") is None:
        options.setdefault("fit", "letterbox")
    options.setdefault("filter", "bilinear")
    with device.guard:
        _draw(device, tensor, framebuffers.current(device), "screen", options)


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
    array, canvas = _download(tensor, "image", format, options)  # Pillow also pads RGB to 4 bytes.
    if canvas.format.channels == 3:
        return Image.frombytes("RGB", canvas.size, array.data, "raw", "RGBX", array.strides[0])
    array = array[:, : canvas.size[0]]
    return Image.fromarray(array[..., 0] if canvas.format.channels == 1 else array)


def to_array(tensor: Any, format: str | None = None, **options: Any) -> np.ndarray:
    """Return the picture as an (H, W, C) array in a texture format's type, top row first."""
    array, canvas = _download(tensor, "array", format, options)
    return np.ascontiguousarray(array[:, : canvas.size[0]])


def prepare_new(device: Device, tensor: Any, role: str, format: str | None, options: Any) -> Call:
    """Prepare a call whose picture is made anew, and so always has something to draw."""
    if options.pop("viewport", None) is not None:
        raise BadValueError("viewport= is a part of a target, but there is no target.")
    target = Target(role, None, None if format is None else formats.named(format))
    call = prepare(device, tensor, target, options)
    assert call is not None
    return call


def _draw(
    device: Device, tensor: Any, place: Texture | Surface, role: str, options: Any
) -> Call | None:
    """Draw into a target that exists. `role` is what it counts as if it is a surface."""
    viewport = options.pop("viewport", None)
    viewport = None if viewport is None else checked_viewport(viewport)
    if isinstance(place, Texture):
        is_small = place.size[0] * place.size[1] < device.tuning.least_uploaded_pixels
        accepts = is_small and textures.accepts_stores(device, place)
        target = Target("texture", place.size, place.format, viewport, accepts)
        if call := prepare(device, tensor, target, options, place.name):
            _run_into(device, call, place)
        return call
    target = Target(role, place.size, place.format, viewport, bool(place.format.image_layout))
    if call := prepare(device, tensor, target, options):
        # The picture is made in a plain texture, and copied from there.
        canvas, composes = call.conversion.canvas, call.conversion.spec.shade.compose != "replace"
        place = place._replace(size=canvas.size, corner=canvas.corner)
        texture = framebuffers.resolve(device, "target", place, filled=composes)
        _run_into(device, call, texture)
        framebuffers.replace(device, place, texture)
    return call


def _run_into(device: Device, call: Call, texture: Texture) -> None:
    spec = call.conversion.spec
    device.gl.MemoryBarrier(barriers.CONVERSION_USES)
    sink: ImageSink | UploadSink
    if spec.store.kind == "image":
        sink = ImageSink(device, texture)
    else:
        composes = spec.shade.compose != "replace"
        sink = UploadSink(device, texture, spec.store, call.schedule.area, composes)
    run(device, call, sink)
    sink.finish()


def _download(
    tensor: Any, role: str, format: str | None, options: Any
) -> tuple[np.ndarray, Canvas]:
    """Return the picture in rows of whole quads."""
    device = device_for(tensor)
    with device.guard:
        call = prepare_new(device, tensor, role, format, options)
        store = call.conversion.spec.store
        check_size(store.size[1] * store.row_bytes, "The picture")
        buffer = scratch_buffer(device, "picture", store.size[1] * store.row_bytes)
        device.barrier(barriers.CONVERSION_USES)
        run(device, call, BufferSink(store, buffer))
        device.barrier(GL.BUFFER_UPDATE_BARRIER_BIT)
        array = np.empty((store.size[1], store.row_length, store.channels), store.element.dtype)
        buffer.read_into(array)
    return array, call.conversion.canvas
