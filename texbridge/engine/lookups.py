"""Each kind of `lut=` as glsl/lib/lookup.glsl needs it: its settings, and its tables on the GPU."""

import weakref
from typing import Any, NamedTuple

import moderngl
import numpy as np

from texbridge.color.colours import Colormap, Palette
from texbridge.color.lut import Lut
from texbridge.engine import units
from texbridge.engine.software.gradients import packed_gradient
from texbridge.engine.spec import Look
from texbridge.errors import BadTypeError, BadValueError
from texbridge.gl import constants as GL
from texbridge.gl import textures, transfer
from texbridge.gl.buffer import Buffer
from texbridge.gl.device import Device
from texbridge.gl.kernel import Uniforms
from texbridge.gl.scratch import scratch
from texbridge.gl.textures import Texture


class Lookup(NamedTuple):
    look: Look
    uniforms: Uniforms = ()
    table: Buffer | None = None
    cube: Texture | None = None
    range: tuple[float, float] | None = None  # A colormap's, unless it is automatic.

    def bind(self, device: Device) -> Uniforms:
        """Bind the tables, and return the uniforms that go with them."""
        if self.table:
            self.table.bind_texels(units.TABLE)
        if self.cube:
            textures.bind_for_reading(device, units.SECOND_TABLE, self.cube)
        return self.uniforms


NO_LOOKUP = Lookup(Look())


def open_lookup(device: Device, lut: Any) -> Lookup:
    """Check and describe a `lut=`. Call inside the guard."""
    if isinstance(lut, Lut):
        uploaded = device.singletons[_uploaded_luts]
        if lut not in uploaded:
            uploaded[lut] = _of_lut(device, lut)
        return uploaded[lut]
    if isinstance(lut, moderngl.Texture3D):
        return _of_texture(device, lut)
    if isinstance(lut, (Colormap, Palette)):
        return _of_colours(device, lut)
    raise BadTypeError(
        f"lut is a {type(lut).__name__}; expected tb.Lut, tb.Colormap, tb.Palette or a moderngl "
        "Texture3D. For a file use tb.Lut.load(path), and for a table tb.Lut(table)."
    )


def _entries(*parts: np.ndarray) -> np.ndarray:
    """Return colours as RGBA floats, and a transparent entry after them."""
    table = np.zeros((sum(map(len, parts)) + 1, 4), np.float32)
    start = 0
    for part in parts:
        table[start : start + len(part), : part.shape[1]] = part
        start += len(part)
    return table


def _upload(device: Device, table: np.ndarray) -> Buffer:
    buffer = Buffer(device, table.nbytes)
    buffer.write(table)
    return buffer


def _domain(name: str, domain: np.ndarray) -> Uniforms:
    low, high = domain
    return (f"{name}Low", tuple(low.tolist())), (f"{name}Scale", tuple((1 / (high - low)).tolist()))


def _lut_look(
    has_shaper: bool, interpolation: str | None, is_texture: bool, chain: str = ""
) -> Look:
    cube = interpolation.upper() if interpolation else 0
    kinds = ("SHAPER", has_shaper), ("CUBE", cube), ("CUBE_TEXTURE", is_texture)
    return Look(
        "lut", (*kinds, ("PACKED_GRADIENT", False), ("CHAIN", bool(chain)), ("CHAIN_GLSL", chain))
    )


def _of_lut(device: Device, lut: Lut) -> Lookup:
    if chain := lut._chain:
        look = _lut_look(False, None, False, chain.glsl())
        return Lookup(look, (), _upload(device, _entries(*chain.entries())))
    parts = []
    uniforms: Uniforms = ()
    if lut.shaper is not None:
        parts.append(lut.shaper)
        uniforms += (*_domain("shaper", lut.shaper_domain), ("lastEntry", len(lut.shaper) - 1))
    if lut.table is not None:
        uniforms += (("cubeFirst", sum(map(len, parts))), ("cubeSize", lut.table.shape[:3]))
        uniforms += _domain("cube", lut.domain)
        parts.append(lut.table.reshape(-1, 3))
    look = _lut_look(
        lut.shaper is not None, None if lut.table is None else lut.interpolation, False
    )
    return Lookup(look, uniforms, _upload(device, _entries(*parts)))


def _of_texture(device: Device, lut: moderngl.Texture3D) -> Lookup:
    texture = textures.inspect(device, transfer.bring(device, lut).glo, GL.TEXTURE_3D)
    sides = (*texture.size, texture.layers)
    if texture.format.is_integer or texture.format.channels < 3 or min(sides) < 2:
        raise BadValueError(
            f"The Texture3D is {'×'.join(map(str, sides))} with {texture.format.channels} "
            f"{texture.format.kind} channels; a LUT needs RGB or RGBA that is not integer, and at "
            "least 2 entries a side."
        )
    uniforms = ("cubeLow", (0, 0, 0)), ("cubeScale", (1, 1, 1)), ("cubeSize", sides)
    return Lookup(_lut_look(False, "trilinear", True), uniforms, cube=texture)


def _upload_colours(device: Device, lut: Colormap | Palette) -> tuple[Buffer, bool, bool]:
    """Return the table, whether it has transparency, and whether it is packed."""
    colours, has_alpha = lut.colours, bool((lut.colours[:, 3] < 1).any())
    is_packed = isinstance(lut, Colormap) and not has_alpha and device.tuning.software
    if isinstance(lut, Colormap):
        colours = np.hstack([colours[:, :3] * colours[:, 3:], colours[:, 3:]])
    table = packed_gradient(colours) if is_packed else _entries(colours)
    return _upload(device, table), has_alpha, is_packed


def _of_colours(device: Device, lut: Colormap | Palette) -> Lookup:
    # It is kept by content, so that a Colormap made anew on every frame is uploaded once.
    key = isinstance(lut, Palette), lut.table, device.tuning
    table, has_alpha, is_packed = scratch(
        device, key, len(lut.table), lambda: _upload_colours(device, lut)
    )
    defines, last = (("PACKED_GRADIENT", is_packed),), ("lastEntry", len(lut) - 1)
    if isinstance(lut, Palette):
        return Lookup(Look("palette", defines, len(lut), has_alpha), (last,), table)
    look = Look("colormap", defines, 0, has_alpha, lut.sigmoid, isinstance(lut.range, str))
    return Lookup(look, (last,), table, None, None if isinstance(lut.range, str) else lut.range)


def _uploaded_luts(_: Device) -> weakref.WeakKeyDictionary[Lut, Lookup]:
    return weakref.WeakKeyDictionary()
