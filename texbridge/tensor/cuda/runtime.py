"""NVIDIA's runtime, loaded on first use: errors, devices and streams."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from texbridge import checks
from texbridge.errors import BadTypeError, DriverError, LimitError, MissingPackageError
from texbridge.gl.device import Device

# CUDA and DLPack both call the legacy default stream 1. DLPack forbids 0, which is ambiguous.
DEFAULT_STREAM = 1
_THROUGH_THE_CPU = "Otherwise go through the CPU, with t.numpy() and x.cpu()."


def bindings() -> Any:
    try:
        return importlib.import_module("cuda.bindings.runtime")
    except ImportError:
        raise MissingPackageError(
            "CUDA needs NVIDIA's cuda-bindings package: pip install cuda-bindings. "
            + _THROUGH_THE_CPU
        ) from None


def call(name: str, *arguments: Any, remedy: str = "") -> list[Any]:
    """Call a runtime function, and return its results without the error code."""
    runtime = bindings()
    try:
        error, *results = getattr(runtime, name)(*arguments)
    except (OSError, RuntimeError) as missing:  # The bindings raise if a library does not load.
        raise DriverError(f"{name} could not be called ({missing}). {remedy}".strip()) from None
    if error:
        runtime.cudaGetLastError()  # Clear it, or PyTorch would report it as its own.
        kind = LimitError if error.name == "cudaErrorMemoryAllocation" else DriverError
        raise kind(f"{name} failed with {error.name}. {remedy}".strip())
    return list(results)


def current_ordinal() -> int:
    remedy = "CUDA needs an NVIDIA GPU, and a driver at least as new as cuda-bindings. "
    return int(call("cudaGetDevice", remedy=remedy + _THROUGH_THE_CPU)[0])


def require_same_gpu(device: Device, ordinal: int, what: str) -> None:
    """Refuse CUDA work on another GPU than the context's. Call inside the guard."""
    own: int = device.singletons[_ordinal_of]
    if ordinal != own:
        raise DriverError(
            f"{what} is cuda:{ordinal}, but the GL context ({device.renderer}) is on cuda:{own}. "
            f"Work on cuda:{own}, or move the context. {device.how_to_choose_gpu(ordinal)}"
        )


def _ordinal_of(device: Device) -> int:
    remedy = (
        f"The GL context runs on {device.renderer}, which CUDA cannot share memory with. Install "
        "NVIDIA's OpenGL driver (in a container, add 'graphics' to NVIDIA_DRIVER_CAPABILITIES) "
        f"and run on that GPU. {_THROUGH_THE_CPU}"
    )
    which = bindings().cudaGLDeviceList.cudaGLDeviceListAll
    return int(call("cudaGLGetDevices", 1, which, remedy=remedy)[1][0])


@contextmanager
def on_device(ordinal: int) -> Iterator[None]:
    before = current_ordinal()
    if before != ordinal:
        call("cudaSetDevice", ordinal)
    try:
        yield
    finally:
        if before != ordinal:
            call("cudaSetDevice", before)


def stream_handle(stream: Any, ordinal: int) -> int:
    """Return the handle of a PyTorch, CuPy or cuda.core stream. None is the current stream."""
    if stream is None:
        cuda = checks.loaded("torch", "cuda", None)
        stream = cuda.current_stream(ordinal) if cuda and cuda.is_initialized() else 0
    if hasattr(stream, "__cuda_stream__"):
        handle = stream.__cuda_stream__()[1]
    else:
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if isinstance(handle, bool) or not isinstance(handle, int) or handle < 0:
        raise BadTypeError(
            f"stream is {stream!r}; expected a PyTorch, CuPy or cuda.core stream, a stream's "
            "handle as an integer, or None."
        )
    return handle or DEFAULT_STREAM


def order_streams(first: int, then: int) -> None:
    """Make later work on one stream wait for what another holds now. The CPU does not wait."""
    (event,) = call("cudaEventCreateWithFlags", bindings().cudaEventDisableTiming)
    try:
        call("cudaEventRecord", event, first)
        call("cudaStreamWaitEvent", then, event, 0)
    finally:
        call("cudaEventDestroy", event)


def copy_on_device(target: int, source: int, nbytes: int, stream: int) -> None:
    kind = bindings().cudaMemcpyKind.cudaMemcpyDeviceToDevice
    call("cudaMemcpyAsync", target, source, nbytes, kind, stream)
