"""A strict fake of NVIDIA's runtime, which fails on what its documentation forbids.

Device memory is host memory. A mapped buffer is a copy at a fresh address, written back at unmap.
Each call is also made on the real package, so that it checks the number and types of arguments.
"""

import ctypes

import numpy as np
from cuda.bindings import runtime as real

from texbridge.gl import constants as GL
from texbridge.gl import native
from texbridge.gl.context import current_device
from texbridge.tensor import dlpack

BUFFER_SIZE = 0x8764
SUCCESS = real.cudaError_t.cudaSuccess
# Harmless only where the real runtime gives up before it looks at our made-up handles.
CAN_TRY_REAL_CALLS = real.cudaGetDeviceCount()[0] in (
    real.cudaError_t.cudaErrorInsufficientDriver,
    real.cudaError_t.cudaErrorNoDevice,
)


class Resource:
    def __init__(self, name, ordinal):
        self.name, self.ordinal = name, ordinal
        self.context = current_device().context
        self.memory = None


class Driver:
    """The functions of the runtime, without their `cuda` prefix."""

    def __init__(self):
        self.device = self.gl_device = 0
        self.resources, self.events, self.retired = {}, {}, []
        self.handles = iter(range(0x1000, 0x100000, 0x10))

    def GetDevice(self):
        return self.device

    def SetDevice(self, device):
        self.device = device

    def GetLastError(self):
        pass

    def GLGetDevices(self, count, which):
        assert current_device().context.is_current()
        return 1, [self.gl_device]

    def GraphicsGLRegisterBuffer(self, name, flags):
        assert current_device().gl.IsBuffer(name) and self.device == self.gl_device
        assert name not in self.registered(), "registered twice"
        handle = next(self.handles)
        self.resources[handle] = Resource(name, self.device)
        return real.cudaGraphicsResource_t(handle)

    def GraphicsUnregisterResource(self, handle):
        assert self.resource(handle).memory is None, "unregistered while mapped"
        del self.resources[int(handle)]

    def GraphicsMapResources(self, count, handle, stream):
        resource = self.resource(handle)
        assert count == 1 and resource.memory is None, "mapped twice"
        gl, size = current_device().gl, ctypes.c_int()
        get = ctypes.CFUNCTYPE(None)(native.load_function("glGetBufferParameteriv"))
        with current_device().guard as state:
            state.bind_buffer(GL.COPY_READ_BUFFER, resource.name)
            get(GL.COPY_READ_BUFFER, BUFFER_SIZE, ctypes.byref(size))
            memory = np.empty(size.value, np.uint8)
            self.read(GL.COPY_READ_BUFFER, 0, memory.size, memory.ctypes.data)
        assert not gl.GetError()
        resource.memory = memory

    def GraphicsResourceGetMappedPointer(self, handle):
        memory = self.resource(handle).memory
        return memory.ctypes.data, memory.size

    def GraphicsUnmapResources(self, count, handle, stream):
        resource = self.resource(handle)
        memory, resource.memory = resource.memory, None
        with current_device().guard as state:
            state.bind_buffer(GL.COPY_WRITE_BUFFER, resource.name)
            self.write(GL.COPY_WRITE_BUFFER, 0, memory.size, memory.ctypes.data)
        memory[:] = 0xEE
        self.retired.append(memory)

    def MemcpyAsync(self, target, source, nbytes, kind, stream):
        assert kind == real.cudaMemcpyKind.cudaMemcpyDeviceToDevice
        assert any(
            0 <= target - each.memory.ctypes.data <= each.memory.size - nbytes
            for each in self.resources.values()
            if each.memory is not None
        ), "copied outside mapped memory"
        ctypes.memmove(target, source, nbytes)

    def StreamSynchronize(self, stream):
        pass

    def EventCreateWithFlags(self, flags):
        handle = next(self.handles)
        self.events[handle] = None
        return real.cudaEvent_t(handle)

    def EventRecord(self, event, stream):
        self.events[int(event)] = stream

    def StreamWaitEvent(self, stream, event, flags):
        assert self.events[int(event)] is not None, "waited for an event that was not recorded"

    def EventDestroy(self, event):
        del self.events[int(event)]

    def resource(self, handle):
        resource = self.resources[int(handle)]
        assert resource.context.is_current(), "its GL context is not current"
        assert self.device == resource.ordinal, "another CUDA device is current"
        return resource

    def registered(self, mapped_only=False):
        return [
            each.name
            for each in self.resources.values()
            if each.memory is not None or not mapped_only
        ]


class Runtime:
    """Takes the place of `cuda.bindings.runtime`. `log` has the calls; `failing` injects errors."""

    def __init__(self):
        self.driver, self.log, self.failing = Driver(), [], {}
        gl = current_device().gl
        self.driver.read, self.driver.write = gl.GetBufferSubData, gl.BufferSubData

    def __getattr__(self, name):
        short = name.removeprefix("cuda")
        if not hasattr(Driver, short):
            found = getattr(real, name)
            assert isinstance(found, type) or not callable(found), f"{name} is not modelled"
            return found

        def call(*arguments):
            if CAN_TRY_REAL_CALLS:
                self.result_length = len(getattr(real, name)(*arguments))
            self.log.append((short, *arguments))
            if short in self.failing:
                return (self.failing[short],)
            result = getattr(self.driver, short)(*arguments)
            result = () if result is None else result if isinstance(result, tuple) else (result,)
            assert not CAN_TRY_REAL_CALLS or 1 + len(result) == self.result_length
            return SUCCESS, *result

        return call

    def gl_checks(self):
        """Return replacements for the GL functions that must stay away from CUDA's buffers."""

        def untouched_while_mapped(*positions):
            def check(function, *arguments):
                mapped = self.driver.registered(mapped_only=True)
                assert not any(arguments[position] in mapped for position in positions)
                return function(*arguments)

            return check

        def bind_ranges(function, target, first, count, names, *ranges):
            assert names[0] not in self.driver.registered(mapped_only=True)
            function(target, first, count, names, *ranges)

        def delete(function, count, pointer):
            assert pointer._obj.value not in self.driver.registered(), "deleted while registered"
            function(count, pointer)

        return {
            "BindBuffer": untouched_while_mapped(1),
            "BindBufferRange": untouched_while_mapped(2),
            "BindBuffersRange": bind_ranges,
            "BufferSubData": untouched_while_mapped(0),
            "GetBufferSubData": untouched_while_mapped(0),
            "CopyBufferSubData": untouched_while_mapped(0, 1),
            "ClearNamedBufferSubData": untouched_while_mapped(0),
            "DeleteBuffers": delete,
        }


class DeviceArray:
    """A NumPy array that claims to be in CUDA memory."""

    def __init__(self, array, ordinal=0):
        self.array, self.ordinal = array, ordinal

    def __dlpack_device__(self):
        return dlpack.CUDA, self.ordinal

    def __dlpack__(self, *, stream, max_version=None):
        assert stream not in (None, 0)
        return dlpack.export(self.array, self.__dlpack_device__(), max_version)


def consume(view, **request):
    """Import a CUDA view as a framework would. Returns a writable array on its memory."""
    capsule = view.__dlpack__(max_version=(1, 0), **request)
    header = dlpack.Header.of(capsule)
    assert (header.device_type, header.device_id) == view.__dlpack_device__()
    header.device_type, header.device_id = dlpack.ON_CPU

    class Relabelled:
        def __dlpack__(self, **_):
            return capsule

    return dlpack.host_array(Relabelled())
