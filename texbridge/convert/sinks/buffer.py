"""Pictures that stay in a buffer: a tensor's, or working memory."""

from texbridge.convert.plan import units
from texbridge.convert.plan.passes import Window
from texbridge.convert.plan.spec import Store
from texbridge.gl import constants as GL
from texbridge.gl.buffer import Buffer
from texbridge.gl.scratch import scratch_buffer


def bind_window(store: Store, buffer: Buffer, offset: int, window: Window) -> int:
    """Bind a window that starts `offset` bytes further on, and return its first element."""
    itemsize, offset = store.element.dtype.itemsize, offset + window.offset
    if itemsize < 4 and store.shares_words:
        lead = buffer.bind_elements(units.SINK_BINDING, offset, window.nbytes, itemsize)
    else:
        lead = buffer.bind_range(units.SINK_BINDING, offset, window.nbytes)
    return lead // itemsize + window.first


class BufferSink:
    """The pictures of a buffer, from batch slot `slot` on."""

    __slots__ = ("_aside", "_buffer", "_offset", "_store")

    def __init__(self, store: Store, buffer: Buffer, slot: int = 0) -> None:
        self._store, self._buffer = store, buffer
        self._offset = slot and slot * store.size[1] * store.row_bytes

    def open(self, window: Window) -> int:
        if not window.is_aside:
            return bind_window(self._store, self._buffer, self._offset, window)
        self._aside = scratch_buffer(self._buffer.device, "band", window.nbytes)
        return bind_window(self._store, self._aside, 0, window)

    def close(self, window: Window) -> None:
        if not window.is_aside:
            return
        store, rows = self._store, window.rows
        line = store.row_bytes // store.all_channels
        self._buffer.device.barrier(GL.BUFFER_UPDATE_BARRIER_BIT | GL.SHADER_STORAGE_BARRIER_BIT)
        for channel in range(store.channels):
            plane = window.items.start * store.all_channels + store.first_channel + channel
            start = self._offset + (plane * store.size[1] + rows.start) * line
            self._buffer.copy_from(self._aside, len(rows) * line, start, channel * len(rows) * line)
