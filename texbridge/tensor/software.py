"""What only a software renderer needs: its buffers are plain memory, which NumPy casts faster.

llvmpipe gathers a shader's loads lane by lane. Merely fetching a float32 tensor takes it more than
twice as long as NumPy's whole cast.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np

from texbridge.gl import constants as GL
from texbridge.gl.buffer import Buffer
from texbridge.tensor import dlpack, dtypes

_PIECE_BYTES = 4 * 2**20  # This counts the wider dtype. Less is not worth waking a thread for.
_HELPERS = min((os.cpu_count() or 1) - 1, 7)
_executor = ThreadPoolExecutor(max(_HELPERS, 1), "texbridge cast")  # It starts them on demand.


def casts_faster(source: Buffer, old: np.dtype, target: Buffer, new: np.dtype) -> bool:
    """Say whether `cast` applies. NumPy is slow at float16, and we map no borrowed buffer."""
    return np.float16 not in (old, new) and not (source.borrowed or target.borrowed)


def cast(source: Buffer, old: np.dtype, target: Buffer, new: np.dtype, size: int) -> None:
    """Cast between the mapped buffers, on several cores as the shader would."""
    with (
        source.mapped(size * old.itemsize, GL.MAP_READ_BIT) as source_address,
        target.mapped(size * new.itemsize, GL.MAP_WRITE_BIT) as target_address,
    ):
        values = dlpack.array_at(source_address, size * old.itemsize).view(old)
        values = dtypes.castable(values, new)
        results = dlpack.array_at(target_address, size * new.itemsize).view(new)
        step = _PIECE_BYTES // max(old.itemsize, new.itemsize)
        starts = iter(range(0, size, step))  # Each thread takes the next piece when it is free.

        def work(*_buffers_to_keep_alive: Buffer) -> None:
            with np.errstate(all="ignore"):
                for start in starts:
                    piece = slice(start, start + step)
                    np.copyto(results[piece], values[piece], casting="unsafe")

        helpers = []
        try:
            with suppress(RuntimeError):  # There is no help once the main thread has ended.
                for _ in range(min(size // step - 1, _HELPERS)):
                    helpers.append(_executor.submit(work, source, target))
            work()
        finally:
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
