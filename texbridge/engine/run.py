"""Running a plan: bind, set and dispatch. Call inside the guard."""

from typing import Protocol

from texbridge.engine import units
from texbridge.engine.params import Params
from texbridge.engine.plan.extremes import RANGE_BYTES
from texbridge.engine.plan.passes import Pass, Plan, Schedule, SourcePart, Window
from texbridge.engine.sinks.buffer import BufferSink
from texbridge.engine.sources.base import Reader
from texbridge.engine.spec import Hardware
from texbridge.gl import barriers, textures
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


class _Kernels(dict[Variant, Kernel]):
    """A plan's kernels. Holding them keeps gl/kernel.py from dropping any while it is in use."""

    def __init__(self, device: Device) -> None:
        self._device = device

    def __missing__(self, variant: Variant) -> Kernel:
        kernel = self[variant] = compiled(self._device, variant)
        return kernel


class Runner:
    """Runs plans on one device. A call puts a barrier before its first plan and after its last."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._kernels: dict[Plan, _Kernels] = {}
        samplers = device.gl.integer(GL.MAX_COMPUTE_TEXTURE_IMAGE_UNITS)
        self._textures = min(samplers, _MOST_SAMPLERS) - units.RESERVED_SAMPLERS
        self._access = textures.access(device)
        self._hardware = Hardware(device.tuning)
        self._described: object = None
        self._bound: SourcePart | None = None
        self._work: dict[str, Buffer] = {}

    @property
    def hardware(self) -> Hardware:
        device = self._device
        state = device.tuning, device.limits.storage_block, self._access.downloads_boxes
        if state != self._described:
            alignment, reach = device.limits.offset_alignment, largest_range(device)
            self._hardware = Hardware(device.tuning, reach, self._textures, alignment, state[2])
            self._described = state
        return self._hardware

    def prepare(self, plan: Plan) -> _Kernels:
        """Compile and allocate all that the plan may need, so that no later frame has to."""
        kernels = self._kernels.get(plan)
        if kernels is None:
            if len(self._kernels) >= _MOST_PLANS:
                self._kernels.clear()
            kernels = _Kernels(self._device)
            for variants in plan.kernels.values():
                kernels.update({variant: kernels[variant] for variant in variants})
            for purpose, nbytes, _ in plan.work:
                scratch_buffer(self._device, purpose, nbytes).make_texel_views()
            if plan.sampling:
                self.prepare(plan.sampling)
            self._kernels[plan] = kernels
        return kernels

    def run(
        self,
        plan: Plan,
        schedule: Schedule,
        source: Reader,
        sink: Sink,
        params: Params,
        own: Uniforms,
    ) -> None:
        """`own` are the uniforms of this call alone. The tables of a `lut=` are bound already."""
        kernels = self._kernels.get(plan) or self.prepare(plan)
        self._device.guard.keep_program()
        self._bound = None
        if (
            schedule.work
            or schedule.region_table
            or schedule.range_passes
            or params.table is not None
        ):
            self._set_up(plan, schedule, source, params, own)
        for window, passes in schedule.steps:
            first_element = (("sinkFirst", sink.open(window)),)
            shared = first_element, schedule.region_uniforms, params.uniforms, own
            for each in passes:
                self._dispatch(kernels[each.kernel], each, source, shared)
            sink.close(window)
        if self._work:
            self._work = {}  # The pool may want the memory back.

    def _set_up(
        self, plan: Plan, schedule: Schedule, source: Reader, params: Params, own: Uniforms
    ) -> None:
        """Bind the tables and the working memory, and run the passes that come first."""
        device, kernels = self._device, self._kernels[plan]
        work = {name: scratch_buffer(device, name, nbytes) for name, nbytes, _ in schedule.work}
        if params.table is not None:
            values = scratch_buffer(device, "values", params.table.nbytes)
            values.write(params.table)
            values.bind_texels(units.VALUE)
        if schedule.region_table:
            regions = scratch_buffer(device, "regions", len(schedule.region_table))
            regions.put(schedule.region_table, len(schedule.region_table), 0)
            regions.bind_texels(units.REGION)
        self._work = work
        if schedule.range_passes:
            found = work["range"] = scratch_buffer(device, "range", RANGE_BYTES)
            found.fill(bytes(RANGE_BYTES), RANGE_BYTES)
            for each in schedule.range_passes:
                self._dispatch(kernels[each.kernel], each, source, ((), (), params.uniforms, own))
            device.barrier(barriers.SHADER_USES | GL.BUFFER_UPDATE_BARRIER_BIT)
            found.bind_texels(units.SECOND_TABLE)
        if schedule.sampling:
            sink = BufferSink(schedule.sampling[0].spec.store, work["samples"])
            self.run(*schedule.sampling, source, sink, params, own)
            self._work = work
        for purpose, _, unit in schedule.work:
            if unit is None:
                work[purpose].make_texel_views()
            else:
                work[purpose].bind_texels(unit)
        shared = (), schedule.region_uniforms, params.uniforms, own
        for each in schedule.blur_passes:
            self._dispatch(kernels[each.kernel], each, source, shared)
        if schedule.weight_passes:

            def fill_weights() -> Buffer:
                work["weights"] = Buffer(device, schedule.weight_bytes)
                for each in schedule.weight_passes:
                    self._dispatch(kernels[each.kernel], each, source, shared)
                return work["weights"]

            scratch(device, plan, schedule.weight_bytes, fill_weights).bind_texels(units.WEIGHT)

    def _dispatch(
        self, kernel: Kernel, each: Pass, source: Reader, shared: tuple[Uniforms, ...]
    ) -> None:
        if each.source is not self._bound and each.source is not None:
            source.bind(each.source)
            self._bound = each.source
        if each.reads:
            self._work[each.reads].bind_texels(units.LINE)
        if each.writes:
            purpose, offset, nbytes = each.writes
            self._work[purpose].bind_range(units.WORK_BINDING, offset, nbytes)
        kernel.set_groups((each.uniforms, *shared))
        if each.flushes:
            self._device.gl.Flush()
        if each.barrier:
            self._device.gl.MemoryBarrier(each.barrier)
        kernel.dispatch(*each.groups)
