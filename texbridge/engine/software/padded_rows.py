"""Rows that do not end on a word are made with padding, and then copied into place without it.

The other way to write them is an image store for each element, which costs llvmpipe several
buffer stores.
"""

import numpy as np

from texbridge.engine.store import Store
from texbridge.gl.buffer import Buffer, round_up
from texbridge.gl.tuning import Tuning


def with_padded_rows(store: Store, tuning: Tuning) -> Store:
    """Return a store with rows of whole quads, if that lets threads store whole words and pays."""
    if store.size[0] * store.size[1] < tuning.least_padded_pixels or not store.shares_words:
        return store
    padded = store._replace(row_length=round_up(store.size[0], 4), drops_padding=True)
    return store if padded.shares_words else padded


def copy_without_padding(
    source: Buffer, target: Buffer, starts: list[int], rows: int, line_bytes: int, store: Store
) -> None:
    """Copy each plane's rows to its start. Both buffers are in the CPU's memory."""
    padded_bytes = line_bytes // store.size[0] * store.row_length
    padded = np.empty((len(starts), rows, padded_bytes), np.uint8)
    source.read_into(padded)
    for values, start in zip(padded, starts, strict=True):
        target.write(values[:, :line_bytes].copy(), start)
