"""Bringing a frame's planes together in one GL buffer."""

from collections.abc import Iterable
from typing import NamedTuple

import moderngl
import numpy as np

from texbridge.errors import BadValueError
from texbridge.gl import barriers, textures, transfer
from texbridge.gl import constants as GL
from texbridge.gl.buffer import Buffer
from texbridge.gl.context import current_device, device_of
from texbridge.gl.device import Device
from texbridge.gl.textures import Texture
from texbridge.tensor.tensor import Tensor
from texbridge.video.frame import Frame


class Bytes(NamedTuple):
    """The start of a tensor's buffer."""

    buffer: Buffer
    nbytes: int


Part = np.ndarray | Texture | Bytes


def locate_parts(device: Device, frame: Frame) -> list[Part]:
    """Return where each of the frame's buffers is: an array, a texture, or a buffer's bytes."""
    parts: list[Part] = []
    for buffer in frame.buffers:
        if isinstance(buffer, np.ndarray):
            parts.append(buffer)
        elif isinstance(buffer, moderngl.Texture):
            parts.append(_inspect(device, buffer))
        else:
            parts.append(Bytes(buffer._read_on(device), buffer.nbytes))
    return parts


def _inspect(device: Device, plane: moderngl.Texture) -> Texture:
    plane = transfer.bring(device, plane)
    texture = None if plane.samples else textures.inspect(device, plane.glo, GL.TEXTURE_2D)
    claimed = plane.size, plane.components, 8 * int(plane.dtype[-1])
    if (
        texture is None
        or (texture.size, texture.format.in_memory.channels, texture.format.bits) != claimed
        or (texture.format.legacy and texture.format.channels > 1)  # It stores fewer than that.
    ):
        raise BadValueError(
            f"Yuv: GL texture {plane.glo} is no plane; expected one, two or four channels of 8 or "
            "16 bits, without multisampling, and not luminance with alpha or alpha alone."
        )
    return texture._replace(keep=plane)


def own_buffer(parts: list[Part]) -> Buffer | None:
    """Return the buffer that holds all the planes already, if there is one."""
    return parts[0].buffer if len(parts) == 1 and isinstance(parts[0], Bytes) else None


def gather(device: Device, parts: list[Part], offsets: list[int], into: Buffer) -> None:
    """Put each plane at its offset in `into`. What is on the GPU stays there."""
    if not all(isinstance(part, np.ndarray) for part in parts):
        device.barrier(barriers.CONVERSION_USES | GL.BUFFER_UPDATE_BARRIER_BIT)
    for part, offset in zip(parts, offsets, strict=False):
        if isinstance(part, np.ndarray):
            into.write(np.ascontiguousarray(part), offset)
        elif isinstance(part, Texture):
            textures.download(device, part, into, part.size[0], None, offset)
        else:
            into.copy_from(part.buffer, part.nbytes, offset)


def home_of(buffers: Iterable[object]) -> Device | None:
    """Return the context that holds one of a frame's buffers, if one does."""
    for buffer in buffers:
        if isinstance(buffer, moderngl.Texture):
            return device_of(buffer)
        if isinstance(buffer, Tensor) and buffer._device:
            return buffer._home()
    return None


def as_one_tensor(frame: Frame) -> Tensor:
    """Return the planes back to back in a tensor: the frame's own, if it has just one."""
    if len(frame.buffers) == 1 and isinstance(frame.buffers[0], Tensor):
        return frame.buffers[0]
    device = home_of(frame.buffers) or current_device()
    with device.guard:
        parts = locate_parts(device, frame)
        tensor = Tensor.empty((frame.layout.plane_offsets()[-1],), np.uint8)
        with tensor._writing_on(device, whole=True) as buffer:
            gather(device, parts, frame.layout.plane_offsets(), buffer)
    return tensor
