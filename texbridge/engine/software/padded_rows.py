"""Rows that do not end on a word are made with padding, and then copied into place without it.

The other way to write them is an image store for each element, which costs llvmpipe several
buffer stores.
"""

from texbridge.engine.store import Store
from texbridge.gl import constants as GL
from texbridge.gl.buffer import Buffer, round_up
from texbridge.gl.tuning import Tuning
from texbridge.tensor.dlpack import array_at

ROW_PIXELS = 16  # So many go through glsl/software/bytes.comp at once.


def with_padded_rows(store: Store, tuning: Tuning) -> Store:
    """Return a store with longer rows, if that lets threads store whole words and pays."""
    if store.size[0] * store.size[1] < tuning.least_padded_pixels or not store.shares_words:
        return store
    padded = store._replace(row_length=round_up(store.size[0], ROW_PIXELS), drops_padding=True)
    return store if padded.shares_words else padded


def copy_without_padding(
    source: Buffer, target: Buffer, starts: list[int], rows: int, line_bytes: int, store: Store
) -> None:
    """Copy each plane's rows to its start. Both buffers are in the CPU's memory."""
    padded_bytes = line_bytes // store.size[0] * store.row_length
    end = max(starts) + rows * line_bytes
    with (
        source.mapped(len(starts) * rows * padded_bytes, GL.MAP_READ_BIT) as read,
        target.mapped(end, GL.MAP_WRITE_BIT) as written,
    ):
        planes = array_at(read, len(starts) * rows * padded_bytes).reshape(len(starts), rows, -1)
        for plane, start in zip(planes, starts, strict=True):
            place = array_at(written + start, rows * line_bytes)
            place.reshape(rows, -1)[:] = plane[:, :line_bytes]
