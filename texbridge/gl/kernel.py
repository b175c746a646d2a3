"""Compute shaders: compiled once for each context, given their uniforms, and dispatched."""

import functools
import itertools
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import moderngl

from texbridge.errors import DriverError
from texbridge.gl import barriers
from texbridge.gl.device import UNMANAGED, Device
from texbridge.gl.shader_source import Defines as Defines
from texbridge.gl.shader_source import ShaderSource, Variant
from texbridge.gl.tuning import Tuning

Uniforms = tuple[tuple[str, Any], ...]

MOST_GROUPS = 65535  # What GL promises for each axis of a dispatch.
_GROUP_SIZE = 128
_MOST_KERNELS = 512


class Kernel:
    """One variant of a shader, compiled. Use it inside the guard."""

    def __init__(self, device: Device, variant: Variant) -> None:
        self._device, self._file = device, variant.file
        source = ShaderSource(variant)
        try:
            shader: Any = device.ctx.compute_shader(source.text)
        except moderngl.Error as error:
            log = " ".join(source.locate_errors(str(error)).split())
            raise DriverError(f"{device.renderer} cannot compile {variant.file}: {log}") from None
        shader.ctx = UNMANAGED
        weakref.finalize(self, device.defer, shader.mglo.release).atexit = False
        # A uniform that this variant does not use is declared, but the compiler drops it.
        self._members = {
            name: shader.get(name + "_", None) or shader.get(name, None)
            for name in source.uniform_names
        }
        self._values: dict[str, Any] = {}
        self._groups: tuple[Uniforms, ...] = ()
        self.dispatch = shader.mglo.run

    def set(self, uniforms: Iterable[tuple[str, Any]]) -> None:
        """Send the uniforms that have changed. Like `dispatch`, it changes the current program."""
        values = self._values
        for name, value in uniforms:
            if values.get(name) != value:
                if name not in self._members:
                    raise AssertionError(f"{self._file} declares no uniform {name}")
                values.pop(name, None)  # An interrupt must not leave a stale record.
                member = self._members[name]
                if member is not None and type(value) is bytes:
                    # An array, of which the compiler drops an end that is not used.
                    member.write(value[: member.array_length * member.element_size])
                elif member is not None:
                    member.value = value
                values[name] = value

    def set_groups(self, groups: tuple[Uniforms, ...]) -> None:
        """Set several groups of uniforms, and skip those that are as they were last time.

        No name may be in one group now and in another later.
        """
        if groups != self._groups:
            old, self._groups = self._groups, ()  # An interrupt must not leave a stale record.
            for new, last in itertools.zip_longest(groups, old, fillvalue=()):
                if new != last:
                    self.set(new)
            self._groups = groups

    def run(self, invocations: int, uniforms: Mapping[str, Any]) -> None:
        """Run a kernel from `kernel()` for at least so many threads, to write a buffer."""
        device = self._device
        device.guard.keep_program()
        self.set(uniforms.items())
        self.dispatch(*flat_groups(invocations, _GROUP_SIZE), 1)
        device.barrier(barriers.BUFFER_USES)


def flat_groups(invocations: int, group_size: int) -> tuple[int, int]:
    """Return the work groups for a kernel that counts its threads with lib/invocation.glsl."""
    groups = -(-invocations // group_size)
    rows = -(-groups // MOST_GROUPS) or 1
    return -(-groups // rows), rows


def _kernel_cache(device: Device) -> Callable[[Variant], Kernel]:
    # There is a limit, since each OpenColorIO chain brings code of its own.
    return functools.lru_cache(_MOST_KERNELS)(functools.partial(Kernel, device))


def compiled(device: Device, variant: Variant) -> Kernel:
    return device.singletons[_kernel_cache](variant)


@functools.lru_cache(256)
def _flat_variant(name: str, defines: Defines, tuning: Tuning) -> Variant:
    return Variant.of(name, (("GROUP_SIZE", _GROUP_SIZE), *defines), tuning)


def kernel(device: Device, name: str, defines: Defines) -> Kernel:
    """Return the kernel for a file that includes lib/invocation.glsl. Call inside the guard."""
    return compiled(device, _flat_variant(name, defines, device.tuning))
