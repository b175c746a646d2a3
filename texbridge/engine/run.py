"""Running a plan: bind, set and dispatch. Call inside the guard."""

from typing import Protocol

from texbridge.engine import units
from texbridge.engine.params import UNIFORM_NAMES, Params
from texbridge.engine.plan.passes import Pass, Plan, SourcePart, Window
from texbridge.engine.plan.planner import RANGE_BYTES
from texbridge.engine.sources.base import Source
from texbridge.engine.spec import Hardware
from texbridge.gl import barriers
from texbridge.gl import constants as GL
from texbridge.gl.buffer import Buffer, largest_range
from texbridge.gl.device import Device
from texbridge.gl.kernel import Kernel, Uniforms, compiled
from texbridge.gl.scratch import scratch, scratch_buffer
from texbridge.gl.shader_source import Variant

_MOST_SAMPLERS = 32
_MOST_PLANS = 512


class Sink(Protocol):
    def open(self, window: Window) -> int:
        """Bind a window of the output, and return the element at which its pixels start."""

    def close(self, window: Window) -> None:
        """Called once the window's passes have been dispatched."""


class Runner:
    """Runs plans on one device. A call puts a barrier before its first plan and after its last."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._kernels: dict[tuple[Variant, ...], dict[Variant, Kernel]] = {}
        samplers = device.gl.integer(GL.MAX_COMPUTE_TEXTURE_IMAGE_UNITS)
        self._textures = min(samplers, _MOST_SAMPLERS) - units.RESERVED_SAMPLERS
        self._hardware = Hardware(device.tuning)
        self._storage_block = 0
        self._bound: SourcePart | None = None

    @property
    def hardware(self) -> Hardware:
        device, limits = self._device, self._device.limits
        if (
            self._hardware.tuning is not device.tuning
            or self._storage_block != limits.storage_block
        ):
            reach, self._storage_block = largest_range(device), limits.storage_block
            self._hardware = Hardware(device.tuning, reach, self._textures, limits.offset_alignment)
        return self._hardware

    def prepare(self, *plans: Plan) -> None:
        """Compile the plans' kernels, so that nothing can fail once the output is being written."""
        for plan in plans:
            if plan.kernels not in self._kernels:
                if len(self._kernels) >= _MOST_PLANS:
                    self._kernels.clear()  # This lets go of the kernels that gl/kernel.py forgot.
                self._kernels[plan.kernels] = {
                    each: compiled(self._device, each) for each in plan.kernels
                }

    def run(
        self, plan: Plan, source: Source, sink: Sink, params: Params, lookup: Uniforms = ()
    ) -> None:
        """`lookup` are the uniforms of a `lut=` whose tables are bound."""
        kernels = self._kernels.get(plan.kernels)
        if kernels is None:
            self.prepare(plan)
            kernels = self._kernels[plan.kernels]
        self._device.guard.keep_program()
        self._bound = None
        work: dict[str, Buffer] = {}
        if plan.work or plan.region_table or plan.range_passes:
            self._set_up(plan, kernels, source, params, work)
        for window, passes in plan.steps:
            first_element = sink.open(window)
            bindings = first_element, lookup, plan.region_uniforms
            for each in passes:
                kernel = kernels[each.kernel]
                if kernel.last_bindings != bindings:
                    kernel.last_bindings = None
                    kernel.set((("sinkFirst", first_element), *lookup, *plan.region_uniforms))
                    kernel.last_bindings = bindings
                self._dispatch(kernel, each, source, params, work)
            sink.close(window)

    def _set_up(
        self,
        plan: Plan,
        kernels: dict[Variant, Kernel],
        source: Source,
        params: Params,
        work: dict[str, Buffer],
    ) -> None:
        """Bind the plan's tables and working memory, and run the passes that come first."""
        device = self._device
        if plan.region_table:
            table = scratch_buffer(device, "regions", len(plan.region_table))
            table.put(plan.region_table, len(plan.region_table), 0)
            table.bind_texels(units.REGION)
        for purpose, nbytes, unit in plan.work:
            work[purpose] = scratch_buffer(device, purpose, nbytes)
            if unit is None:  # It is kept ready for the frame in which the regions will need it.
                work[purpose].make_texel_views()
            else:
                work[purpose].bind_texels(unit)
        if plan.range_passes:
            found = work["range"] = scratch_buffer(device, "range", RANGE_BYTES)
            found.fill(bytes(RANGE_BYTES), RANGE_BYTES)
            for each in plan.range_passes:
                self._dispatch(kernels[each.kernel], each, source, params, work)
            device.barrier(barriers.SHADER_USES | GL.BUFFER_UPDATE_BARRIER_BIT)
            found.bind_texels(units.SECOND_TABLE)
        if plan.weight_passes:

            def fill_weights() -> Buffer:
                work["weights"] = Buffer(device, plan.weight_bytes)
                for each in plan.weight_passes:
                    kernels[each.kernel].last_bindings = None
                    kernels[each.kernel].set(plan.region_uniforms)
                    self._dispatch(kernels[each.kernel], each, source, params, work)
                return work["weights"]

            scratch(device, plan, plan.weight_bytes, fill_weights).bind_texels(units.WEIGHT)

    def _dispatch(
        self, kernel: Kernel, each: Pass, source: Source, params: Params, work: dict[str, Buffer]
    ) -> None:
        if each.source is not self._bound and each.source is not None:
            source.bind(each.source)
            self._bound = each.source
        if each.writes:
            purpose, offset, nbytes = each.writes
            work[purpose].bind_range(units.WORK_BINDING, offset, nbytes)
        if kernel.last_pass is not each:
            kernel.last_pass = None  # An interrupt must not leave a stale record.
            kernel.set(each.uniforms)
            kernel.last_pass = each
        if kernel.last_params is not params:
            kernel.last_params = None
            kernel.set(zip(UNIFORM_NAMES, params, strict=False))
            kernel.last_params = params
        if each.barrier:
            self._device.gl.MemoryBarrier(each.barrier)
        kernel.dispatch(*each.groups)
