"""Mapping GL buffers into CUDA. A buffer is registered at its first use, until it is deleted."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from texbridge.gl.buffer import Buffer
from texbridge.tensor.cuda import runtime

# Registering costs more than copying a frame, so a buffer stays registered while it is pooled.
# GL may use a registered buffer freely; only a mapped one is off limits.
_resources: "weakref.WeakKeyDictionary[Buffer, Any]" = weakref.WeakKeyDictionary()


def _register(buffer: Buffer, ordinal: int) -> Any:
    flags = runtime.bindings().cudaGraphicsRegisterFlags.cudaGraphicsRegisterFlagsNone
    (resource,) = runtime.call("cudaGraphicsGLRegisterBuffer", buffer.name, flags)
    buffer.at_end(_unregister, resource, ordinal)
    _resources[buffer] = resource
    return resource


def _unregister(resource: Any, ordinal: int) -> None:
    with runtime.on_device(ordinal):
        runtime.call("cudaGraphicsUnregisterResource", resource)


@contextmanager
def mapped(buffer: Buffer, ordinal: int, stream: int) -> Iterator[int]:
    """Yield the buffer's address, which may differ each time. `ordinal` must be the current device.

    CUDA orders the block's work on `stream` after earlier GL calls, and before later ones.
    """
    device = buffer.device
    with device.guard:
        resource = _resources[buffer] if buffer in _resources else _register(buffer, ordinal)
        runtime.call("cudaGraphicsMapResources", 1, resource, stream)
    try:
        yield int(runtime.call("cudaGraphicsResourceGetMappedPointer", resource)[0])
    finally:
        with device.guard, runtime.on_device(ordinal):
            runtime.call("cudaGraphicsUnmapResources", 1, resource, stream)
