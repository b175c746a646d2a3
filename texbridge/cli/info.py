"""`texbridge info`: the renderer and its limits."""

import platform
from collections.abc import Iterator
from importlib import metadata

import numpy as np

from texbridge.convert.to_picture.outputs import to_array
from texbridge.convert.to_tensor.call import to_tensor
from texbridge.errors import DriverError
from texbridge.gl import native
from texbridge.gl.context import current_device


def identity() -> Iterator[tuple[str, str]]:
    """Yield names and values; first those that need no GL, which help most when it is missing."""
    for package in ("texbridge", "moderngl", "numpy"):
        installed = metadata.distributions(name=package)
        yield package, next((each.version for each in installed), "not installed; run from source")
    yield "Python", f"{platform.python_version()} on {platform.system()} {platform.machine()}"
    device = current_device()
    yield "Renderer", device.renderer + " (software: it runs on the CPU)" * device.tuning.software
    yield "Vendor", device.ctx.info["GL_VENDOR"]
    yield "OpenGL", device.ctx.info["GL_VERSION"]


def facts() -> Iterator[tuple[str, str]]:
    """Yield the versions and the driver, and then its limits."""
    yield from identity()
    device = current_device()
    limits = device.limits
    if count := len(native.egl_devices()):
        yield "Devices", f"{count} (TEXBRIDGE_DEVICE picks one, from 0)"
    yield "Texture side", f"{limits.texture_side:,} pixels"
    yield "Storage block", f"{limits.storage_block / 2**20:,.0f} MiB"
    yield "Storage bindings", str(limits.storage_bindings)
    yield "Buffer texture", f"{limits.buffer_texels:,} texels"
    levels = np.arange(256, dtype=np.uint8).reshape(8, 8, 4)
    if not np.array_equal(to_array(to_tensor(levels)), levels):
        raise DriverError(
            f"A round trip on {device.renderer} changed its pixels. Update the driver."
        )
    yield "Round trip", "exact"
