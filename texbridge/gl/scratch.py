"""Working memory that conversions reuse from frame to frame. It lives in the default pool."""

from texbridge.gl.buffer import Buffer, check_size
from texbridge.gl.device import Device
from texbridge.gl.pool import DEFAULT, MAX_BYTES, padded, tick
from texbridge.gl.pool import working as scratch

__all__ = ["scratch", "scratch_buffer"]

_LEAST_BYTES = 65536  # All small tables of one purpose share a buffer, whatever their lengths.
_blocks = DEFAULT.blocks


def scratch_buffer(device: Device, purpose: str, nbytes: int) -> Buffer:
    """Return a buffer of at least `nbytes`, with undefined contents. Call inside the guard."""
    size = padded(nbytes) if nbytes > _LEAST_BYTES else _LEAST_BYTES
    block = _blocks.get((device, (purpose, size)))
    if block is not None and nbytes <= MAX_BYTES:  # Every frame comes this way, so it is inlined.
        block.call, block.last_used = device.guard.calls, tick()
        return block.content  # type: ignore[no-any-return]
    check_size(nbytes, f"The {purpose}")
    return scratch(device, (purpose, size), size, lambda: Buffer(device, size))
