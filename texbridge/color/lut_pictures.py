"""LUTs stored as pictures: Hald, tiles and strips."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texbridge import checks
from texbridge.color.tables import MAX_SIDE, check_size
from texbridge.errors import BadValueError
from texbridge.io.pictures import open_picture

SUFFIXES = (".png", ".tif", ".tiff", ".jpg", ".jpeg", ".webp", ".bmp", ".tga", ".ppm")
LAYOUTS = ("hald", "tiles", "unreal", "unity")

# A reading is ruled out when it is this many times as rough as the smoothest.
_CLEARLY_ROUGHER = 3
# A channel rises clearly when this share of its movement is upwards.
_CLEARLY_RISING = 0.9
# With fewer entries on a side, a look's own bends are as sharp as seams.
_LEAST_SMOOTH_SIDE = 8
# Green's slope counts when it is this share of the steepest input's.
_STRONG_GREEN = 0.5


def read(path: Path, layout: str | None) -> dict[str, Any]:
    """Return the arguments of the Lut that a picture holds."""
    checks.one_of("Lut.load: layout", layout, (None, *LAYOUTS))
    pixels = open_picture(path).pixels
    height, width = pixels.shape[:2]
    side = round((width * height) ** (1 / 3))
    if side**3 != width * height or width % side or height % side:
        raise BadValueError(
            f"{path} is {width}×{height}, but a LUT picture holds N tiles of N×N pixels, as "
            "256×16, 1024×32 and 512×512 do. Check that it was not resized or cropped."
        )
    check_size(side, MAX_SIDE, f"{path}: the table's side")
    if pixels.dtype not in (np.uint8, np.uint16) and pixels.dtype.kind != "f":
        raise BadValueError(f"{path} holds signed or 32-bit integers; save it as 16-bit or float.")
    if pixels.shape[2] not in (1, 3, 4):
        raise BadValueError(f"{path} has {pixels.shape[2]} bands; save the LUT as an RGB picture.")
    pixels = np.broadcast_to(pixels[..., :3], (height, width, 3))

    readings = {"tiles": _tiles(pixels, side), "unity": _tiles(pixels[::-1], side)}
    if width == height:
        readings["hald"] = _hald(pixels, side)
    if layout is None and side in (width, height):
        raise _strip_needs_layout(path, readings)
    if layout is None:
        # A flipped Hald picture would pass for an upright one, unless that reading competes too.
        rival = {"flipped hald": _hald(pixels[::-1], side)} if width == height else {}
        layout = _evident_layout(readings | rival)
        if layout not in readings:
            raise BadValueError(
                f"{path}: the pixels do not show how this {width}×{height} LUT is laid out. Pass "
                'layout="unreal" or "tiles" if green runs down each tile, layout="unity" if it '
                "runs up" + (', or layout="hald" for an upright Hald picture.' if rival else ".")
            )
    elif layout == "hald" and layout not in readings:
        raise BadValueError(
            f'{path} is {width}×{height}, but a Hald picture is square. Try layout="unreal" or '
            '"unity".'
        )
    return {"table": readings["tiles" if layout == "unreal" else layout]}


def _strip_needs_layout(path: Path, readings: dict[str, NDArray[Any]]) -> BadValueError:
    """A strip whose look reverses green is the very picture that the other layout makes of one."""
    likely = [name for name, table in readings.items() if _is_ordinary(_lines(table))]
    hint = f' It looks like "{likely[0].replace("tiles", "unreal")}".' if len(likely) == 1 else ""
    return BadValueError(
        f"{path} is a strip, whose pixels do not show which way up it is. Pass "
        f'layout="unreal" if green runs down it, or layout="unity" if it runs up.{hint}'
    )


def _hald(pixels: NDArray[Any], side: int) -> NDArray[Any]:
    return pixels.reshape(side, side, side, 3).swapaxes(0, 2)


def _tiles(pixels: NDArray[Any], side: int) -> NDArray[Any]:
    """Blue picks the tile, row by row; within it red runs right and green down."""
    tiles = pixels.reshape(len(pixels) // side, side, -1, side, 3)
    return tiles.transpose(3, 1, 0, 2, 4).reshape(side, side, side, 3)


def _evident_layout(readings: dict[str, NDArray[Any]]) -> str | None:
    """Name the only reading that looks like a grade, if there is one."""
    lines = {name: _lines(table) for name, table in readings.items()}
    # A wrong reading has seams where it jumps between tiles.
    roughness = {
        name: sum(np.square(np.diff(axis, 2, axis=0)).sum() for axis in axes)
        for name, axes in lines.items()
    }
    limit = _CLEARLY_ROUGHER * min(roughness.values())
    names = [name for name in readings if roughness[name] <= limit]
    if len(names) > 1:
        return None  # A look with hard steps is as rough in the right reading as in a wrong one.
    if len(readings["tiles"]) < _LEAST_SMOOTH_SIDE:
        names = [name for name in names if _is_ordinary(lines[name])]
    return names[0] if len(names) == 1 else None


def _lines(table: NDArray[Any]) -> list[NDArray[np.float64]]:
    """Return, for each input axis, a sample of the table's whole lines along it."""
    step = max(1, len(table) // 16)
    return [np.moveaxis(table, axis, 0)[:, ::step, ::step].astype(np.float64) for axis in range(3)]


def _is_ordinary(lines: list[NDArray[np.float64]]) -> bool:
    """Say whether more of each input gives more of that channel, and a brighter colour.

    Green's slope alone would misread a negative. A slight one proves nothing either: a channel
    mixer's black and white may well give green a small negative weight.
    """
    gains = []
    for channel, axis in enumerate(lines):
        # Distant entries are compared, so that dither and JPEG noise do not count.
        steps = np.diff(axis[:: max(1, len(axis) // 8)], axis=0)
        own = steps[..., channel]
        if not own.clip(min=0).sum() > _CLEARLY_RISING * np.abs(own).sum():
            return False
        gains.append(steps.sum())
    return bool(min(gains) > 0 and gains[1] > _STRONG_GREEN * max(gains))
