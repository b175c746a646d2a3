"""Transfers through staging buffers in host memory. Call everything here inside the guard.

The GPU copies between a staging buffer and video memory, and the CPU makes the one other copy. A
buffer that shaders use is never read or mapped, since NVIDIA's driver would move it to the host.
"""

import ctypes
from collections import deque
from typing import Any

from texbridge.gl import constants as GL
from texbridge.gl.buffer_object import BufferObject
from texbridge.gl.device import Device
from texbridge.gl.fence import Fence
from texbridge.gl.pool import working

# Transfers go in chunks, so that the GPU's copy of one overlaps the CPU's copy of the next.
_CHUNK_BYTES = 4 * 2**20
_MOST_UPLOAD_CHUNKS = 32
_UPLOAD_ALIGNMENT = 256


def can_stay_mapped(device: Device) -> bool:
    return device.ctx.version_code >= 440 or "GL_ARB_buffer_storage" in device.ctx.extensions


class _Mapped(BufferObject):
    """A buffer in host memory. Where the driver can, it stays mapped at `address`."""

    access: int
    usage: int
    address = 0

    def _allocate(self, gl: Any) -> None:
        if can_stay_mapped(self.device):
            flags = self.access | GL.MAP_PERSISTENT_BIT | GL.MAP_COHERENT_BIT
            gl.NamedBufferStorage(self.name, self.size, None, flags | GL.CLIENT_STORAGE_BIT)
            self.address = gl.MapNamedBufferRange(self.name, 0, self.size, flags)
        else:
            gl.NamedBufferData(self.name, self.size, None, self.usage)


class DownloadBuffer(_Mapped):
    """Receives a copy, which the CPU can read without waiting for the GPU's later work."""

    access, usage = GL.MAP_READ_BIT, GL.STREAM_READ
    fence: Fence

    def request(self, source: BufferObject, nbytes: int, source_offset: int = 0) -> None:
        self.copy_range(source, nbytes, 0, source_offset)
        self.fence = Fence(self.device)

    def receive(self, address: int, nbytes: int, offset: int = 0) -> None:
        """Wait for the requested bytes, and copy some of them to `address`."""
        self.fence.wait()
        if self.address:
            ctypes.memmove(address, self.address + offset, nbytes)
        else:
            self.get(address, nbytes, offset)


class _UploadBuffer(_Mapped):
    """Is filled from the front. Once it is full, a fence says when the GPU has read all of it."""

    access, usage = GL.MAP_WRITE_BIT, GL.STREAM_DRAW
    used = 0
    fence: Fence | None = None

    def send(self, address: int, nbytes: int, target: BufferObject, offset: int) -> int:
        """Upload as many of the bytes as there is room for, and return how many."""
        start = self.used
        nbytes = min(nbytes, self.size - start)
        self.used = start + nbytes + -nbytes % _UPLOAD_ALIGNMENT
        if self.address:
            ctypes.memmove(self.address + start, address, nbytes)
        else:
            self.put(address, nbytes, start)
        target.copy_range(self, nbytes, offset, start)
        if self.used >= self.size:
            self.fence = Fence(self.device)
        return nbytes


def _upload_chunk(device: Device, number: int) -> _UploadBuffer:
    size = _CHUNK_BYTES
    return working(device, ("upload", number), size, lambda: _UploadBuffer(device, size))


def _new_ring(_: Device) -> deque[int]:
    """Return the numbers of the upload chunks, from the oldest to the one that is being filled."""
    return deque([0])


def _chunk_with_room(device: Device) -> _UploadBuffer:
    """Return the ring's current chunk. The ring grows while the GPU is behind, up to a limit."""
    ring = device.singletons[_new_ring]
    chunk = _upload_chunk(device, ring[-1])
    while chunk.used >= chunk.size:
        oldest = _upload_chunk(device, ring[0])
        if oldest.used and oldest.fence is None:  # It was interrupted just as it became full.
            oldest.fence = Fence(device)
        if oldest.fence and len(ring) < _MOST_UPLOAD_CHUNKS and not oldest.fence.passed():
            ring.append(len(ring))
        else:
            if oldest.fence:
                oldest.fence.wait()
            oldest.fence, oldest.used = None, 0
            ring.rotate(-1)
        chunk = _upload_chunk(device, ring[-1])
    return chunk


def upload(target: BufferObject, address: int, nbytes: int, offset: int) -> None:
    """Copy CPU memory into a buffer. This waits only if the GPU is a whole ring behind."""
    sent = 0
    while sent < nbytes:
        chunk = _chunk_with_room(target.device)
        sent += chunk.send(address + sent, nbytes - sent, target, offset + sent)


def _download_chunk(device: Device, number: int) -> DownloadBuffer:
    size = _CHUNK_BYTES
    return working(device, ("download", number), size, lambda: DownloadBuffer(device, size))


def download(source: BufferObject, address: int, nbytes: int, offset: int) -> None:
    """Copy bytes of a buffer to CPU memory. Two chunks take turns."""
    requested: deque[tuple[DownloadBuffer, int, int]] = deque()
    for number, start in enumerate(range(0, nbytes, _CHUNK_BYTES)):
        if len(requested) == 2:
            DownloadBuffer.receive(*requested.popleft())
        chunk, length = (
            _download_chunk(source.device, number % 2),
            min(_CHUNK_BYTES, nbytes - start),
        )
        chunk.request(source, length, offset + start)
        requested.append((chunk, address + start, length))
    for request in requested:
        DownloadBuffer.receive(*request)
