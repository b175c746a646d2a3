"""Asking the library what it makes of a source, and keeping a source to draw it again elsewhere."""

from typing import Any

import moderngl
import numpy as np

from texbridge.color.colours import Palette
from texbridge.color.lut import Lut
from texbridge.convert.layout import Expected
from texbridge.convert.opening import (
    Reading,
    decoded,
    device_for,
    is_array,
    is_picture_file,
    open_source,
    to_host_array,
)
from texbridge.convert.source import Facts, Source
from texbridge.convert.to_picture.call import Call
from texbridge.convert.to_picture.options import check_keywords
from texbridge.convert.to_picture.outputs import prepare_new, to_array
from texbridge.convert.to_tensor.call import to_tensor
from texbridge.engine.elements import Element
from texbridge.engine.sources.memory import BufferKind
from texbridge.engine.spec import Hardware
from texbridge.io.picture import Picture
from texbridge.tensor import intake
from texbridge.tensor.tensor import Tensor


def rehearse(source: Any, format: str, options: dict[str, Any]) -> Call:
    """Return the call that `to_array` would run, or raise its refusal. Nothing is drawn."""
    device = device_for(source)
    with device.guard:
        return prepare_new(device, source, "array", format, dict(options))


def with_file_decoded(source: Source, reading: Reading, expected: Expected) -> Source:
    """Decode a path or a Pillow image ahead of its conversion. Any thread may do that."""
    if not is_picture_file(source.data):
        return source
    picture = decoded(source.data, source.facts, reading, expected)
    return Source.of(picture, source.facts._replace(band_names=None))


def captured(source: Any, options: dict[str, Any]) -> tuple[Source, dict[str, Any]]:
    """Return a source and its options in a form that needs no GL context, and can be pickled.

    The source states the layout and the alpha that it was read with, so that they stay as they are
    when the viewer's keys change the options.
    """
    options = check_keywords(**options)
    reading = Reading(options.get("alpha"), options.get("layout"))
    expected = Expected(takes_labels=isinstance(options.get("lut"), Palette))
    source = with_file_decoded(Source(source), reading, expected)
    call = rehearse(source, "rgba8", options)
    kind, alpha = call.source.kind, call.conversion.request.pixels.alpha
    if isinstance(source.data, Tensor) and not source.facts.has_bands:
        alpha = alpha or source.data._live.alpha  # Conversions need not know that it is straight.
    alpha = alpha or call.conversion.spec.fetch.alpha  # A background= makes it straight.

    origin = options.get("origin", "bottom")
    for name, its_origin in (("mask", origin), ("remap", "bottom")):
        if options.get(name) is not None:
            beside = with_file_decoded(Source(options[name]), Reading(), Expected())
            options[name] = _off_the_gpu(beside, its_origin)
    if isinstance(options.get("lut"), moderngl.Texture3D):
        options["lut"] = _download_lut(options["lut"])
    source = _off_the_gpu(source, origin)
    layout = kind.layout if isinstance(kind, BufferKind) else "NHWC"
    source.facts = source.facts._replace(layout=layout, alpha=alpha)
    return source, options


def stored_values(source: Source) -> np.ndarray:
    """Return the array behind a source from `captured`."""
    data = source.data
    return data.pixels if isinstance(data, Picture) else np.asarray(data)


def _off_the_gpu(source: Source, origin: Any) -> Source:
    data = source.data
    if isinstance(data, Tensor | Picture):  # A tensor pickles its values and what it carries.
        return source
    if not is_array(data):
        return _downloaded(source, origin)
    array = Tensor(data).numpy() if intake.is_on_cuda(data) else to_host_array(data)
    return Source.of(array, source.facts)


def _downloaded(source: Source, origin: Any) -> Source:
    """Return a texture, a framebuffer or a video frame as a tensor that reads the same."""
    device, facts = device_for(source), source.facts
    with device.guard:
        pixels = open_source(device, source).kind.pixels(Hardware(device.tuning))
    # These facts are used up by the download. The rest go on to describe its result.
    used = Facts(
        origin=facts.origin, viewport=facts.viewport, matrix=facts.matrix, range=facts.range
    )
    kept = facts._replace(origin=None, viewport=None, matrix=None, range=None)
    dtype = pixels.element.dtype
    if not pixels.from_gl or pixels.element != Element.of_tensor(dtype):  # No array counts as it.
        dtype = np.dtype(np.int32 if pixels.element.is_integer else np.float32)
    if dtype.kind == "f":
        used = used._replace(white=facts.white, kind=facts.kind)
        kept = kept._replace(white=facts.white and 1.0)
    tensor = to_tensor(Source.of(source.data, used), dtype=dtype, alpha="data", origin=origin)
    return Source.of(tensor, kept)


def _download_lut(texture: moderngl.Texture3D) -> Lut:
    """Return a 3D texture's table, by grading the colours that land on its texels."""
    axes = [np.linspace(0, 1, side, dtype=np.float32) for side in texture.size]
    colours = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    table = to_array(colours.reshape(texture.width, -1, 3), "rgb32f", lut=texture)
    return Lut(table.reshape(colours.shape), interpolation="trilinear")
