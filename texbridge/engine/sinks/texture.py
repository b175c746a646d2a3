"""Textures: stored to by the shader, or written through a buffer."""

from texbridge.engine import units
from texbridge.engine.plan.passes import Window
from texbridge.engine.regions import Area
from texbridge.engine.sinks.buffer import bind_window
from texbridge.engine.store import Store, row_order, stored_rows
from texbridge.gl import barriers, textures
from texbridge.gl import constants as GL
from texbridge.gl.device import Device
from texbridge.gl.formats import FORMATS
from texbridge.gl.scratch import scratch_buffer
from texbridge.gl.textures import Box, Texture

_UPLOAD_USES = GL.PIXEL_BUFFER_BARRIER_BIT | GL.SHADER_STORAGE_BARRIER_BIT


class ImageSink:
    """A texture that the shader stores to itself, which saves a GPU one copy."""

    __slots__ = ("_device",)

    def __init__(self, device: Device, texture: Texture, seen_as: str = "") -> None:
        """`seen_as` names another format of the same size, if the shader declares that."""
        self._device, format = device, FORMATS[seen_as] if seen_as else texture.format
        device.guard.bind_image(units.SINK_BINDING, texture.name, format.internal)

    def open(self, window: Window) -> int:
        return 0

    def close(self, window: Window) -> None: ...

    def finish(self) -> None:
        self._device.gl.MemoryBarrier(barriers.TEXTURE_USES)


class UploadSink:
    """A texture that is written through a buffer, which suits every format.

    With `preloads`, the shader finds the texture's old pixels in the buffer.
    """

    __slots__ = ("_area", "_buffer", "_device", "_offset", "_store", "_texture")

    def __init__(
        self, device: Device, texture: Texture, store: Store, area: Area, preloads: bool
    ) -> None:
        self._device, self._texture, self._store, self._area = device, texture, store, area
        self._offset = 0
        nbytes = store.size[1] * store.row_bytes
        if not store.holds_all:
            nbytes = min(nbytes, max(device.tuning.upload_bytes, store.row_bytes))
        if not preloads or textures.can_download_boxes(device):
            self._buffer = scratch_buffer(device, "picture", nbytes)
            if preloads:
                box = self._box(range(area[1], area[3]))
                textures.download(device, texture, self._buffer, store.row_length, box)
            return
        # Before GL 4.5, only the whole texture can be read. It is shifted in the buffer so that
        # the area starts on a quad.
        columns, rows = self._box(range(area[1], area[3]))
        pixel_bytes = store.row_bytes // store.row_length
        shift = -columns.start % 4 * pixel_bytes
        self._buffer = scratch_buffer(device, "picture", (texture.size[1] + 2) * store.row_bytes)
        textures.download(device, texture, self._buffer, store.row_length, None, shift)
        self._offset = shift + rows.start * store.row_bytes + columns.start * pixel_bytes

    def _box(self, rows: range) -> Box:
        (x, y), store = self._store.corner, self._store
        rows = stored_rows(rows, store.size[1], store.flipped)
        return range(x + self._area[0], x + self._area[2]), range(y + rows.start, y + rows.stop)

    def _upload(self, rows: range) -> None:
        device, box = self._device, self._box(rows)
        device.gl.MemoryBarrier(_UPLOAD_USES)
        textures.upload(
            device, self._texture, self._buffer, self._store.row_length, box, self._offset
        )

    def open(self, window: Window) -> int:
        return bind_window(self._store, self._buffer, self._offset, window)

    def bind_pixels(self) -> tuple[int, int]:
        """Bind the whole area for lib/sink_in_place.glsl, and return that file's `sinkPlace`."""
        store, (left, top, _, bottom) = self._store, self._area
        pixel_bytes, nbytes = store.row_bytes // store.row_length, (bottom - top) * store.row_bytes
        lead = self._buffer.bind_elements(units.SINK_BINDING, self._offset, nbytes, pixel_bytes)
        first, step = row_order(bottom - top, store.flipped)
        row = (first - top * step) * store.row_length
        return lead // pixel_bytes + row - left, step * store.row_length

    def close(self, window: Window) -> None:
        if not self._store.holds_all:
            self._upload(window.rows)

    def finish(self) -> None:
        if self._store.holds_all:
            self._upload(range(self._area[1], self._area[3]))
