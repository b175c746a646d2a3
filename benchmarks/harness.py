"""Timing the contenders of one case side by side, and checking that they agree."""

import ctypes
import itertools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from PIL import Image

import texbridge as tb

OURS, OURS_ON_CPU = "texbridge", "texbridge + numpy()"
NUMPY, OPENCV, TORCH, OCIO, PYAV = "NumPy + Pillow", "OpenCV", "PyTorch", "OpenColorIO", "PyAV"
KORNIA = "kornia"
SHADER, COPY, READ = "hand-written shader", "plain copy", "reading the texture once"

ROUNDS = 3
_SLOW_SECONDS = 0.03  # A call that takes longer gains nothing from a warm-up.
_GPU_SAMPLES = 15
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # These are the parameters of glibc's mallopt.
_EMPTY_SHADER = "#version 430\nlayout(local_size_x = 1) in;\nvoid main() {}"


@dataclass
class Case:
    """Contenders that do the same job. Each returns its result in a form that `read` can fetch."""

    contenders: dict[str, Callable]
    read: Callable = np.asarray
    tolerance: float = 1e-5
    # These peers cannot give the same numbers, so each is held to a mean error instead.
    approximate: dict[str, float] = field(default_factory=dict)
    # This runs off the clock before every call, with a random generator, and changes the inputs.
    next_frame: Callable | None = None
    uses_cuda: bool = False
    calls: int = 1  # One run of a contender makes this many calls.
    io_bytes: int = 0  # The inputs and outputs take this much memory.


def _resident(key):
    line = next(s for s in Path("/proc/self/status").read_text().splitlines() if s.startswith(key))
    return int(line.split()[1]) * 1024


def _keep_freed_memory():
    """Spare everyone the page faults of fresh memory, as a tuned program would."""
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_MAX, 0)
    libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


class Trial:
    """One case at one size. It lives in a process of its own, so that first calls are cold."""

    def __init__(self, build, size):
        Image.core.set_blocks_max(64)  # This lets Pillow reuse its memory.
        self.ctx = tb.context()
        # A host's own shaders would have started the driver's compiler and threads already.
        self.ctx.compute_shader(_EMPTY_SHADER).run()
        self.case = build(size) if size else build()
        self._seeds = itertools.count(1)
        self._warmed = {}

    def _finish(self):
        self.ctx.finish()
        if self.case.uses_cuda:
            torch.cuda.synchronize()

    def _next_frame(self, seed=None):
        if self.case.next_frame:
            self.case.next_frame(np.random.default_rng(next(self._seeds) if seed is None else seed))
        self._finish()

    def _time(self, name):
        """Return the seconds until a call returns, and until the device has finished it too."""
        run = self.case.contenders[name]
        self._next_frame()
        start = time.perf_counter()
        run()
        returned = time.perf_counter()
        self._finish()
        return returned - start, time.perf_counter() - start

    def _first_call(self, name):
        """Return a cold call's figures and its result. Everyone's first inputs are the same."""
        self._next_frame(seed=0)
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # This resets the high-water mark.
        before, start = _resident("VmRSS"), time.perf_counter()
        result = self.case.contenders[name]()
        self._finish()
        return {"first": time.perf_counter() - start, "peak": _resident("VmHWM") - before}, result

    def first_call(self):
        """Return the seconds of texbridge's cold call, and a sample of its result."""
        figures, result = self._first_call(OURS)
        values = np.ravel(self.case.read(result))
        return figures["first"], values[:: values.size // 10_000 | 1].astype(np.float32)

    def _first_calls(self):
        """Return every contender's cold figures, having checked its result against texbridge's."""
        case, figures = self.case, {}
        figures[OURS], result = self._first_call(OURS)
        expected = np.array(case.read(result), np.float32)
        for name in [name for name in case.contenders if name != OURS]:
            figures[name], result = self._first_call(name)
            if name in (COPY, READ):
                continue
            error = np.abs(np.reshape(case.read(result), expected.shape) - expected)
            allowed = case.approximate.get(name)
            if not (error.mean() <= allowed if allowed else error.max() <= case.tolerance):
                raise AssertionError(f"{name} is off by {error.max()}, {error.mean()} on average")
        return figures

    def sample(self, seconds, name=OURS):
        """Return the times of warm calls: at least one, and as many as fit into `seconds`."""
        _keep_freed_memory()
        time.sleep(0.01)  # This lets the last contender's spinning threads go to sleep.
        if self._warmed.get(name, 0) < _SLOW_SECONDS:
            self._warmed[name] = self._time(name)[1]
            if self._warmed[name] > 10 * _SLOW_SECONDS:
                return [self._warmed[name] / self.case.calls]
        times, end = [], time.perf_counter() + seconds
        while not times or time.perf_counter() < end:
            times.append(self._time(name)[1] / self.case.calls)
        return times

    def beside_peers(self, seconds):
        """Return each contender's median, 99th percentile, first call and peak memory."""
        results = self._first_calls()
        samples = {name: [] for name in results}
        for _ in range(ROUNDS):  # They take turns, so that a slow spell of the machine hits all.
            for name, times in samples.items():
                times += self.sample(seconds / ROUNDS, name)
        for name, times in samples.items():
            results[name] |= {"median": np.median(times), "p99": np.percentile(times, 99)}
        return {"bytes": self.case.io_bytes, "results": results}

    def submit_times(self, seconds):
        """Return the median time until each contender's call returns. No result is checked, so
        this also runs where the driver is real and nothing executes.
        """
        _keep_freed_memory()
        names = [n for n in self.case.contenders if n not in (OURS_ON_CPU, SHADER, COPY, READ)]
        samples = {name: [] for name in names}
        for name in names:
            self._time(name)
        for _, name in itertools.product(range(ROUNDS), names):
            end = time.perf_counter() + seconds / ROUNDS
            samples[name].append(self._time(name)[0])
            while time.perf_counter() < end:
                samples[name].append(self._time(name)[0])
        return {name: np.median(times) / self.case.calls for name, times in samples.items()}

    def stages(self, names):
        """Return these contenders' submit time, time on the GPU and latency, as medians."""
        contenders = self.case.contenders
        self.case.contenders = {name: contenders[name] for name in names if name in contenders}
        timer, results = _GpuTimer(self.ctx, self.case.uses_cuda), {}
        for name in self._first_calls():
            submit, latency = np.median([self._time(name) for _ in range(_GPU_SAMPLES)], axis=0)
            results[name] = {"submit": submit, "latency": latency}
            on_gpu = []
            for _ in range(_GPU_SAMPLES):
                self._next_frame()
                on_gpu.append(timer.time(contenders[name], submit))
            results[name] |= {key: np.median([t[key] for t in on_gpu]) for key in on_gpu[0]}
        return {"bytes": self.case.io_bytes, "results": results}


class _GpuTimer:
    """Times a call on the GPU's own clocks: a GL timer query, and CUDA's events."""

    def __init__(self, ctx, uses_cuda):
        self._ctx, self._query = ctx, ctx.query(time=True)
        self._events = [torch.cuda.Event(enable_timing=True) for _ in range(2 * uses_cuda)]
        self._buffers = [ctx.buffer(reserve=2**26) for _ in range(2)]
        for _ in range(2):  # The first copy also pays for the memory.
            with self._query:
                ctx.copy_buffer(*self._buffers)
        self._copy_seconds = self._query.elapsed / 1e9

    def time(self, run, submit_seconds):
        if self._copy_seconds < 1e-6:  # llvmpipe's timer counts only drawing, so it says nothing.
            return {}
        if self._events:
            self._events[0].record()
        else:
            # These copies keep the GPU busy while Python submits the call, so that the query counts
            # no idle time. They also push the inputs out of the GPU's cache.
            for _ in range(math.ceil(2 * min(submit_seconds, 1e-3) / self._copy_seconds)):
                self._ctx.copy_buffer(*self._buffers)
        with self._query:
            run()
        times = {}
        if self._events:
            start, end = self._events
            end.record()
            end.synchronize()
            times["cuda"] = start.elapsed_time(end) / 1e3
        return times | {"gl": self._query.elapsed / 1e9}
