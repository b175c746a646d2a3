"""The settings of glsl/lookup.glsl for each kind of `lut=`, and its tables on the GPU."""

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import moderngl
import numpy as np

from texbridge.color.colours import Colormap, Palette
from texbridge.color.lut import Lut
from texbridge.errors import BadTypeError, BadValueError
from texbridge.gl import constants as GL
from texbridge.gl import textures
from texbridge.gl.buffer import Buffer
from texbridge.gl.context import device_of
from texbridge.gl.device import Device
from texbridge.gl.kernel import Defines, kernel
from texbridge.gl.scratch import scratch, scratch_buffer

_TABLE_UNIT, _SECOND_UNIT = 2, 3
_EXTREMES_ROWS = 32


class Look(NamedTuple):
    """All that a plan needs to know of a `lut=`."""

    kind: str | None
    defines: Defines = ()
    colours: int = 0
    has_alpha: bool = False


class Lookup(NamedTuple):
    look: Look
    uniforms: dict[str, Any]
    bind: Callable[[], None]


_NONE = Lookup(Look(None), {}, lambda: None)


def open_lookup(device: Device, lut: Any) -> Lookup:
    """Check and describe a `lut=`. Call inside the guard."""
    if lut is None:
        return _NONE
    if isinstance(lut, Lut):
        uploaded = device.cached("luts", lambda _: weakref.WeakKeyDictionary[Lut, Lookup]())
        if lut not in uploaded:
            uploaded[lut] = _of_lut(device, lut)
        return uploaded[lut]
    if isinstance(lut, moderngl.Texture3D):
        return _of_texture(device, lut)
    if isinstance(lut, Colormap | Palette):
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


def _domain(name: str, domain: np.ndarray) -> dict[str, Any]:
    low, high = domain
    return {f"{name}Low": tuple(low.tolist()), f"{name}Scale": tuple((1 / (high - low)).tolist())}


def _of_lut(device: Device, lut: Lut) -> Lookup:
    parts = []
    uniforms: dict[str, Any] = {"cubeFirst": 0}
    if lut.shaper is not None:
        parts.append(lut.shaper)
        uniforms |= _domain("shaper", lut.shaper_domain)
        uniforms |= {"lastEntry": len(lut.shaper) - 1, "cubeFirst": len(lut.shaper)}
    if lut.table is not None:
        parts.append(lut.table.reshape(-1, 3))
        uniforms |= _domain("cube", lut.domain) | {"cubeSize": lut.table.shape[:3]}
    cube = 0 if lut.table is None else lut.interpolation.upper()
    defines = ("SHAPER", lut.shaper is not None), ("CUBE", cube), ("CUBE_TEXTURE", False)
    table = _upload(device, _entries(*parts))
    return Lookup(Look("LUT", defines), uniforms, lambda: table.bind_texels(_TABLE_UNIT))


def _of_texture(device: Device, lut: moderngl.Texture3D) -> Lookup:
    device_of(lut).require_same(device)
    texture = textures.inspect(device, lut.glo, GL.TEXTURE_3D)
    sides = (*texture.size, texture.layers)
    if texture.format.is_integer or texture.format.channels < 3 or min(sides) < 2:
        raise BadValueError(
            f"The Texture3D is {'×'.join(map(str, sides))} with {texture.format.channels} "
            f"{texture.format.kind} channels; a LUT needs RGB or RGBA that is not integer, and at "
            "least 2 entries a side."
        )
    look = Look("LUT", (("SHAPER", False), ("CUBE", "TRILINEAR"), ("CUBE_TEXTURE", True)))
    uniforms = {"cubeLow": (0, 0, 0), "cubeScale": (1, 1, 1), "cubeSize": sides}
    return Lookup(look, uniforms, lambda: textures.bind_for_reading(device, _SECOND_UNIT, texture))


def _steps(colours: np.ndarray) -> np.ndarray:
    """Pack each pair of neighbours into 16 bytes, 21 bits a channel, to be fetched at once."""
    levels = np.rint(colours[:, :3].astype(np.float64) * (2**21 - 1)).astype(np.uint32)
    start, end = levels[:-1], levels[1:]
    low_bits = (end & 1023) @ np.array([1, 2**10, 2**20], np.uint32)
    return np.column_stack([start << 11 | end >> 10, low_bits])


def _upload_colours(device: Device, lut: Colormap | Palette) -> tuple[Buffer, bool]:
    has_alpha = bool((lut.colours[:, 3] < 1).any())
    in_steps = isinstance(lut, Colormap) and not has_alpha
    return _upload(device, _steps(lut.colours) if in_steps else _entries(lut.colours)), has_alpha


def _of_colours(device: Device, lut: Colormap | Palette) -> Lookup:
    # Kept by content, so that a Colormap made anew on every frame is uploaded once.
    key = type(lut).__name__, lut.table
    table, has_alpha = scratch(device, key, len(lut.table), lambda: _upload_colours(device, lut))
    uniforms: dict[str, Any] = {"lastEntry": len(lut) - 1}
    if isinstance(lut, Palette):
        look = Look("PALETTE", (), len(lut), has_alpha)
    else:
        automatic = lut.range == "auto"
        defines = ("AUTO_RANGE", automatic), ("SIGMOID", lut.sigmoid), ("IN_STEPS", not has_alpha)
        look = Look("COLORMAP", defines, 0, has_alpha)
        if not isinstance(lut.range, str):
            uniforms |= {"rangeStart": lut.range[0], "rangeSpan": lut.range[1] - lut.range[0]}
    return Lookup(look, uniforms, lambda: table.bind_texels(_TABLE_UNIT))


def find_extremes(device: Device, defines: Defines, uniforms: dict[str, Any]) -> None:
    """Find the bound source's range for a colormap, without it ever reaching the CPU."""
    found = scratch_buffer(device, "extremes", 16)
    found.fill(bytes(16), 16)
    found.bind_range(0, 0, 16)
    width, height = uniforms["sourceSize"]
    shader = kernel(device, "extremes.comp", (*defines, ("STRIP_ROWS", _EXTREMES_ROWS)))
    strips = -(-width // 4) * -(-height // _EXTREMES_ROWS)
    for second in (False, True) if ("DOUBLE", True) in defines else (False,):
        shader.run(strips, uniforms | {"secondRound": second})
    found.bind_texels(_SECOND_UNIT)
