"""The buffers that shaders read and write. They stay in video memory."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from texbridge.errors import LimitError
from texbridge.gl import api, staging
from texbridge.gl import constants as GL
from texbridge.gl.buffer_object import TEXEL_BYTES, BufferObject, address_of, check_size
from texbridge.gl.device import Device
from texbridge.gl.formats import FORMATS
from texbridge.gl.pool import MAX_BYTES, round_up

__all__ = ["MAX_BYTES", "TEXEL_BYTES", "Buffer", "check_size", "largest_range", "round_up"]

RAW_FORMATS = {1: "r8ui", 2: "r16ui", 4: "r32ui", 8: "rg32ui", 16: "rgba32ui"}
# Drivers queue a write this small with their other commands, which beats staging it ourselves.
# Vulkan draws the same line for vkCmdUpdateBuffer.
_MOST_INLINE_BYTES = 65536


class Buffer(BufferObject):
    """A buffer for shaders. Arrays given to it must be C-contiguous.

    Whoever writes a buffer with a shader puts a barrier after that, and calls `publish`.
    """

    _texture = _other_texture = _image = 0

    def write(self, array: np.ndarray, offset: int = 0) -> None:
        """Copy `array` in, after the GPU's earlier work. The array is free again at once."""
        device, nbytes = self.device, array.nbytes
        direct = nbytes <= _MOST_INLINE_BYTES or device.tuning.software
        send = BufferObject.put if direct else staging.upload
        if device.guard.is_open_here():  # Asking is cheaper than entering it again.
            send(self, address_of(array), nbytes, offset)
        else:
            with device.guard:
                send(self, address_of(array), nbytes, offset)
        if self.borrowed:
            self.publish()

    def publish(self) -> None:
        """Let the owner of a borrowed buffer, who may keep it mapped, see what was written."""
        if self.borrowed and staging.can_stay_mapped(self.device):
            with self.device.guard:
                self.device.barrier(GL.CLIENT_MAPPED_BUFFER_BARRIER_BIT)

    def read_into(self, array: np.ndarray, offset: int = 0) -> None:
        """Fill `array`. Blocks until the GPU has finished writing the buffer."""
        device = self.device
        with device.guard:
            if device.tuning.software:  # There is one memory, so staging would only add a copy.
                self.get(address_of(array), array.nbytes, offset)
            else:
                staging.download(self, address_of(array), array.nbytes, offset)

    @contextmanager
    def mapped(self, nbytes: int, access: int) -> Iterator[int]:
        """Yield the address of the first `nbytes`, inside the guard. Never do it on a GPU."""
        gl = self._gl
        with self.device.allocating(f"a mapping of {nbytes:,} bytes"):
            address = gl.MapNamedBufferRange(self.name, 0, nbytes, access)
        try:
            yield address
        finally:
            gl.UnmapNamedBuffer(self.name)

    def copy_from(
        self, source: "Buffer", nbytes: int, offset: int = 0, source_offset: int = 0
    ) -> None:
        with self.device.guard:
            self.copy_range(source, nbytes, offset, source_offset)
            self.publish()

    def fill(self, pattern: bytes, nbytes: int, offset: int = 0) -> None:
        """Repeat a pattern of 1, 2, 4, 8 or 16 bytes. The range must be a multiple of it."""
        gl, element = self._gl, FORMATS[RAW_FORMATS[len(pattern)]]
        with self.device.guard as state:
            if any(pattern):
                state.unpack_from(0)  # Mesa applies the host's unpack state to the pattern.
            data = pattern if any(pattern) else None  # GL takes no pattern to mean zeros.
            gl.ClearNamedBufferSubData(
                self.name, element.internal, offset, nbytes, *element.pixel_transfer, data
            )
            self.publish()

    def _new_texture(self) -> int:
        gl = self.device.gl
        name = gl.ask(gl.GenTextures, 1)
        self.at_end(gl.delete, gl.DeleteTextures, name)
        return name

    def bind_texels(self, unit: int) -> None:
        """Bind as a `usamplerBuffer` of 16-byte texels. Call inside the guard.

        That reaches 2 GiB where a storage block may stop at 128 MiB, and llvmpipe reads it faster.
        """
        if not self._texture:
            self.make_texel_views()
        # Two textures take turns. If zink sees the same one in two dispatches, it misses that the
        # second reads the buffer, and lets a later write overtake it.
        self._texture, self._other_texture = self._other_texture, self._texture
        self.device.guard.bind_texture(unit, GL.TEXTURE_BUFFER, self._texture)

    def make_texel_views(self) -> None:
        """Make the textures that `bind_texels` binds, unless they exist. Call inside the guard."""
        if self._texture:
            return
        device = self.device
        reach = device.limits.buffer_texels * TEXEL_BYTES
        if self.size > reach:
            raise LimitError(
                f"A shader has to read {self.size:,} bytes, but {device.renderer} reaches only "
                f"{reach:,} of one buffer. Use a smaller batch, size or dtype."
            )
        names = self._new_texture(), self._new_texture()
        for name in names:
            device.guard.bind_texture(api.SPARE_UNIT, GL.TEXTURE_BUFFER, name)
            device.gl.TexBuffer(GL.TEXTURE_BUFFER, FORMATS["rgba32ui"].internal, self.name)
        self._other_texture, self._texture = names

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
        state, internal = self.device.guard, FORMATS[RAW_FORMATS[element_bytes]].internal
        self._image = self._image or self._new_texture()
        state.bind_texture(api.SPARE_UNIT, GL.TEXTURE_BUFFER, self._image)
        state.gl.TexBufferRange(GL.TEXTURE_BUFFER, internal, self.name, start, size)
        state.bind_image(unit, self._image, internal)
        return lead

    def _aligned(self, offset: int, nbytes: int) -> tuple[int, int, int]:
        lead = offset % self.device.limits.offset_alignment
        start = offset - lead
        return lead, start, min(lead + nbytes + TEXEL_BYTES - 1 & -TEXEL_BYTES, self.size - start)


def largest_range(device: Device) -> int:
    """Return the most bytes that `bind_range` can bind at any offset."""
    limits = device.limits
    reach = min(limits.storage_block, limits.buffer_texels)
    return (reach - limits.offset_alignment - TEXEL_BYTES) // TEXEL_BYTES * TEXEL_BYTES
