"""What only a software renderer needs: its buffers are plain memory, which NumPy casts faster.

llvmpipe gathers a shader's loads lane by lane. Merely fetching a float32 tensor takes it more than
twice as long as NumPy's whole cast.
"""

import os
import threading

import numpy as np

from texbridge.gl import constants as GL
from texbridge.gl.buffer import Buffer
from texbridge.tensor import dlpack, dtypes

_LEAST_BYTES_PER_THREAD = 8 * 2**20  # Starting a thread costs as much as casting about 2 MiB.
_MOST_THREADS = min(os.cpu_count() or 1, 8)


def casts_faster(source: Buffer, old: np.dtype, target: Buffer, new: np.dtype) -> bool:
    """Say whether `cast` applies. NumPy is slow at float16, and we map no borrowed buffer."""
    return np.float16 not in (old, new) and not (source.borrowed or target.borrowed)


def cast(source: Buffer, old: np.dtype, target: Buffer, new: np.dtype, size: int) -> None:
    """Cast between the mapped buffers, on several cores as the shader would."""
    old_bytes, new_bytes = size * old.itemsize, size * new.itemsize
    parts = max(1, min((old_bytes + new_bytes) // _LEAST_BYTES_PER_THREAD, _MOST_THREADS))
    with (
        source.mapped(old_bytes, GL.MAP_READ_BIT) as source_address,
        target.mapped(new_bytes, GL.MAP_WRITE_BIT) as target_address,
    ):
        values = dtypes.castable(dlpack.array_at(source_address, old_bytes).view(old), new)
        results = dlpack.array_at(target_address, new_bytes).view(new)

        def cast_part(number: int, *_buffers_to_keep_alive: Buffer) -> None:
            part = slice(size * number // parts, size * (number + 1) // parts)
            with np.errstate(all="ignore"):
                np.copyto(results[part], values[part], casting="unsafe")

        helpers = []
        try:
            for number in range(1, parts):
                helper = threading.Thread(target=cast_part, args=(number, source, target))
                helper.start()
                helpers.append(helper)
            cast_part(0)
        finally:
            for helper in helpers:
                helper.join()
