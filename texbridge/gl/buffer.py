"""GL buffers that leave the host's bindings alone and die only under their own context."""

import weakref
from typing import Any

import numpy as np

from texbridge.errors import LimitError
from texbridge.gl import api
from texbridge.gl import constants as GL
from texbridge.gl.device import Device
from texbridge.gl.formats import FORMATS

MAX_BYTES = 2**31
TEXEL_BYTES = 16

_RAW_FORMATS = {1: "r8ui", 2: "r16ui", 4: "r32ui", 8: "rg32ui", 16: "rgba32ui"}


def round_up(value: int, step: int) -> int:
    return -(-value // step) * step


def check_size(nbytes: int, what: str) -> None:
    """Refuse more memory than one buffer may hold."""
    if nbytes > MAX_BYTES:
        raise LimitError(
            f"{what} needs {nbytes / 2**30:.2f} GiB, but the limit on the GPU is 2 GiB. "
            "Use a smaller batch, size or dtype."
        )


def _address(array: np.ndarray) -> int:
    return int(array.__array_interface__["data"][0])


class Buffer:
    """A buffer of at least `size` bytes. Arrays given to it must be C-contiguous.

    Dropping it, on any thread, queues its deletion. A borrowed one is never deleted.
    """

    def __init__(self, device: Device, size: int, *, borrow: int = 0) -> None:
        """Allocate `size` undefined bytes, padded to whole texels, or use the GL name `borrow`."""
        self.device = device
        self.name = borrow
        self.size = size
        self._texture = self._image = 0
        self._owned: list[tuple[Any, int]] = []
        weakref.finalize(self, _delete, device, self._owned).atexit = False
        if borrow:
            return
        check_size(size, "A buffer")
        self.size = round_up(max(size, 1), TEXEL_BYTES)
        gl = device.gl
        with device.guard as state, device.allocating(f"a buffer of {size:,} bytes"):
            self.name = gl.ask(gl.GenBuffers, 1)
            self._owned.append((gl.DeleteBuffers, self.name))
            state.bind_buffer(GL.COPY_WRITE_BUFFER, self.name)
            self._allocate()

    def _allocate(self) -> None:
        self.device.gl.BufferData(GL.COPY_WRITE_BUFFER, self.size, None, GL.DYNAMIC_DRAW)

    def write(self, array: np.ndarray, offset: int = 0) -> None:
        with self.device.guard as state:
            state.bind_buffer(GL.COPY_WRITE_BUFFER, self.name)
            state.gl.BufferSubData(GL.COPY_WRITE_BUFFER, offset, array.nbytes, _address(array))

    def read_into(self, array: np.ndarray, offset: int = 0) -> None:
        """Fill `array`. Blocks until the GPU has finished writing the buffer."""
        with self.device.guard as state:
            state.bind_buffer(GL.COPY_READ_BUFFER, self.name)
            state.gl.GetBufferSubData(GL.COPY_READ_BUFFER, offset, array.nbytes, _address(array))

    def copy_from(
        self, source: "Buffer", nbytes: int, offset: int = 0, source_offset: int = 0
    ) -> None:
        with self.device.guard as state:
            state.bind_buffer(GL.COPY_READ_BUFFER, source.name)
            state.bind_buffer(GL.COPY_WRITE_BUFFER, self.name)
            state.gl.CopyBufferSubData(
                GL.COPY_READ_BUFFER, GL.COPY_WRITE_BUFFER, source_offset, offset, nbytes
            )

    def fill(self, pattern: bytes, nbytes: int, offset: int = 0) -> None:
        """Repeat a pattern of 1, 2, 4, 8 or 16 bytes. The range must be a multiple of it."""
        element = FORMATS[_RAW_FORMATS[len(pattern)]]
        with self.device.guard as state:
            state.unpack_from(0)  # Mesa applies the host's unpack state to the pattern
            state.bind_buffer(GL.COPY_WRITE_BUFFER, self.name)
            state.gl.ClearBufferSubData(
                GL.COPY_WRITE_BUFFER,
                element.internal,
                offset,
                nbytes,
                *element.pixel_transfer,
                pattern,
            )

    def _new_texture(self) -> int:
        gl = self.device.gl
        name = gl.ask(gl.GenTextures, 1)
        self._owned.append((gl.DeleteTextures, name))
        return name

    def bind_texels(self, unit: int) -> None:
        """Bind as a `usamplerBuffer` of 16-byte texels. Call inside the guard.

        That reaches 2 GiB where a storage block may stop at 128 MiB, and llvmpipe reads it faster.
        """
        device = self.device
        gl = device.gl
        if self._texture:
            device.guard.bind_texture(unit, GL.TEXTURE_BUFFER, self._texture)
            return
        reach = device.limits.buffer_texels * TEXEL_BYTES
        if self.size > reach:
            raise LimitError(
                f"A shader has to read {self.size:,} bytes, but {device.renderer} reaches only "
                f"{reach:,} of one buffer. Use a smaller batch, size or dtype."
            )
        self._texture = self._new_texture()
        device.guard.bind_texture(unit, GL.TEXTURE_BUFFER, self._texture)
        gl.TexBuffer(GL.TEXTURE_BUFFER, FORMATS["rgba32ui"].internal, self.name)

    def bind_range(self, index: int, offset: int, nbytes: int) -> int:
        """Bind bytes as a storage block, inside the guard. Return how far into it they start.

        `nbytes` must not pass `largest_range(device)`.
        """
        lead, start, size = self._aligned(offset, nbytes)
        self.device.guard.bind_storage(index, self.name, start, size)
        return lead

    def bind_elements(self, unit: int, offset: int, nbytes: int, element_bytes: int) -> int:
        """Like `bind_range`, but as a `uimageBuffer`, which can store less than a word."""
        lead, start, size = self._aligned(offset, nbytes)
        state, internal = self.device.guard, FORMATS[_RAW_FORMATS[element_bytes]].internal
        self._image = self._image or self._new_texture()
        state.bind_texture(api.SPARE_UNIT, GL.TEXTURE_BUFFER, self._image)
        state.gl.TexBufferRange(GL.TEXTURE_BUFFER, internal, self.name, start, size)
        state.bind_image(unit, self._image, internal)
        return lead

    def _aligned(self, offset: int, nbytes: int) -> tuple[int, int, int]:
        lead = offset % self.device.limits.offset_alignment
        start = offset - lead
        return lead, start, min(round_up(lead + nbytes, TEXEL_BYTES), self.size - start)


def largest_range(device: Device) -> int:
    """Return the most bytes that `bind_range` can bind at any offset."""
    limits = device.limits
    reach = min(limits.storage_block, limits.buffer_texels)
    return (reach - limits.offset_alignment - TEXEL_BYTES) // TEXEL_BYTES * TEXEL_BYTES


def _delete(device: Device, owned: list[tuple[Any, int]]) -> None:
    for deleter, name in reversed(owned):
        device.defer(device.gl.delete, deleter, name)
