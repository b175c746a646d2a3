"""Pictures that stay in a buffer: a tensor's, or working memory."""

from texbridge.engine import units
from texbridge.engine.plan.passes import Window
from texbridge.engine.software.padded_rows import copy_without_padding
from texbridge.engine.store import Store
from texbridge.gl import constants as GL
from texbridge.gl.buffer import Buffer
from texbridge.gl.scratch import scratch_buffer


def bind_window(store: Store, buffer: Buffer, offset: int, window: Window) -> int:
    """Bind a window that starts `offset` bytes further on, and return its first element."""
    itemsize, offset = store.element.dtype.itemsize, offset + window.offset
    if store.shares_words:
        lead = buffer.bind_elements(units.SINK_BINDING, offset, window.nbytes, itemsize)
    else:
        lead = buffer.bind_range(units.SINK_BINDING, offset, window.nbytes)
    return lead // itemsize + window.first


class BufferSink:
    """The pictures of a buffer, from batch slot `slot` on."""

    __slots__ = ("_aside", "_buffer", "_slot", "_store")

    def __init__(self, store: Store, buffer: Buffer, slot: int = 0) -> None:
        self._store, self._buffer, self._slot = store, buffer, slot

    def open(self, window: Window) -> int:
        store = self._store
        if not window.is_aside:
            offset = self._slot and self._slot * store.size[1] * store.row_bytes
            return bind_window(store, self._buffer, offset, window)
        self._aside = scratch_buffer(self._buffer.device, "band", window.nbytes)
        return bind_window(store, self._aside, 0, window)

    def close(self, window: Window) -> None:
        """Copy a window that was made in working memory into its place."""
        if not window.is_aside:
            return
        store, rows, buffer = self._store, window.rows, self._buffer
        planes, all_planes = (store.channels, store.all_channels) if store.planar else (1, 1)
        first_plane = (self._slot + window.items.start) * all_planes + store.first_channel
        line = store.row_bytes // all_planes // store.row_length * store.size[0]
        starts = [((first_plane + n) * store.size[1] + rows.start) * line for n in range(planes)]
        buffer.device.barrier(GL.BUFFER_UPDATE_BARRIER_BIT | GL.SHADER_STORAGE_BARRIER_BIT)
        if store.drops_padding:
            copy_without_padding(self._aside, buffer, starts, len(rows), line, store)
            return
        for plane, start in enumerate(starts):
            buffer.copy_from(self._aside, len(rows) * line, start, plane * len(rows) * line)


class OrderedSink:
    """One picture of a store that has an order, from element `start` of a buffer on."""

    __slots__ = ("_buffer", "_offset", "_store")

    def __init__(self, store: Store, buffer: Buffer, start: int) -> None:
        self._store, self._buffer = store, buffer
        self._offset = start * store.element.dtype.itemsize

    def open(self, window: Window) -> int:
        return bind_window(self._store, self._buffer, self._offset, window)

    def close(self, window: Window) -> None:
        """Nothing is made aside."""
