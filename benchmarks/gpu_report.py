"""Everything that needs a real GPU, in one report and within five minutes.

python -m benchmarks.gpu_report
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from benchmarks import catalogue, cuda, report
from benchmarks.harness import COPY, OPENCV, OURS, READ, Trial
from benchmarks.records import Machine
from benchmarks.workers import ROOT, CaseError, Worker

_TESTS = ["tests/ecosystem/test_cuda_hardware.py", "tests/tensor", "tests/draw", "tests/convert"]
_TO_CUDA = "texture to VIT on CUDA"
_SAME_SIZE = [
    *(f"texture to {kind}" for kind in ("NHWC float32", "NCHW float32", "NCHW float16")),
    "texture to NHWC uint8",
    "NHWC float32 to texture",
    "NCHW float32 to texture",
]
_PRESETS = [f"texture to {name}" for name in catalogue.PRESETS]
# CUDA comes last, since compiling PyTorch's kernels takes the longest.
_CASES = [*_SAME_SIZE, *_PRESETS, _TO_CUDA, "CUDA tensor to texture"]
_CONTENDERS = [
    *(OURS, cuda.ONE_LINER, COPY, READ, OPENCV),
    *(cuda.EAGER, cuda.COMPILED, cuda.THROUGH_CPU),
]
_COLUMNS = {"submit": "Submit", "gl": "GL timer", "cuda": "CUDA events", "latency": "Latency"}
_METHOD = (
    "Medians in ms. Submit is the time until the call returns, and latency until the GPU has "
    "finished too. The GL timer and CUDA's events are the GPU's own clocks. In the CUDA cases each "
    "also counts waiting for Python and for the other side, so compare latencies there. OpenCV's "
    "times include reading the texture back or uploading to it."
)


def _run_tests(paths, seconds):
    """Return whether the tests passed, and the end of their output."""
    workers = str(min(os.cpu_count(), 16))
    command = [sys.executable, "-m", "pytest", "-q", "--all", "--tb=short", "-n", workers, *paths]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=ROOT, process_group=0, **pipes) as pytest:
        try:
            output = pytest.communicate(timeout=seconds)[0]
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            os.killpg(pytest.pid, signal.SIGKILL)
            output = f"{pytest.communicate()[0]}\nThe tests were stopped before their end."
    return pytest.returncode == 0, "\n".join(output.splitlines()[-200:])


def _out_of_time(*_):
    raise TimeoutError


def _time_cases(worker, size, seconds):
    """Return the results of the cases that ran, and what kept each of the others from running."""
    cases, results = catalogue.cases(), {}
    problems = {
        name: "No time was left." if name in cases else "It needs an NVIDIA GPU and torchgl."
        for name in _CASES
    }
    signal.signal(signal.SIGALRM, _out_of_time)
    with suppress(TimeoutError):
        signal.alarm(max(int(seconds), 1))
        for name in filter(cases.__contains__, _CASES):
            try:
                with worker.fresh(Trial, cases[name][0], catalogue.dimensions(size)) as call:
                    results[name] = call("stages", _CONTENDERS)["results"]
                del problems[name]
            except CaseError as error:
                problems[name] = str(error)
        signal.alarm(0)
    return results, problems


def _goals(results):
    """Yield each goal's case, measure, value, bound and whether it is met."""
    for name, times in results.items():
        ours = times[OURS]
        if name in _SAME_SIZE and "gl" in ours:
            share = times[COPY]["gl"] / ours["gl"]
            yield name, "Share of a copy's bytes per second", f"{share:.0%}", "≥ 70%", share >= 0.7
        elif name in _PRESETS and "gl" in ours:
            ratio = ours["gl"] / times[READ]["gl"]
            yield name, "GPU time over one read's", f"{ratio:.2f}×", "≤ 3×", ratio <= 3
        elif name == _TO_CUDA:
            torchgl = min(cuda.EAGER, cuda.COMPILED, key=lambda peer: times[peer]["latency"])
            for peer, bound in ((torchgl, 2), (cuda.THROUGH_CPU, 10)):
                gain = times[peer]["latency"] / ours["latency"]
                yield name, f"Speed over {peer}", f"{gain:.2f}×", f"≥ {bound}×", gain >= bound


def _timings(size, results, problems):
    goals = [[*cells, "yes" if met else "**no**"] for *cells, met in _goals(results)]
    yield f"## Goals at {size}"
    head = ["Case", "Measure", "Value", "Goal", "Met"]
    yield report.table(head, goals) if goals else "None was measured: they need a GPU's timers."
    rows = [
        [name, who, *(report.milliseconds(times[key]) if key in times else "" for key in _COLUMNS)]
        for name, contenders in results.items()
        for who, times in contenders.items()
    ]
    yield from ("## Timings", _METHOD, report.table(["Case", "By", *_COLUMNS.values()], rows))
    if problems:
        lines = "\n".join(f"{name}: {problem.strip()}" for name, problem in problems.items())
        yield from ("## Not timed", f"```text\n{lines}\n```")


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.gpu_report", description=__doc__)
    add = parser.add_argument
    add("report", nargs="?", type=Path, default=Path("gpu-report.md"))
    add("--size", choices=catalogue.SIZES, default="4K")
    add("--tests", nargs="+", default=_TESTS, metavar="PATH")
    add("--seconds", type=float, default=280, help="the limit; the tests may take 60%% of it")
    given, start = parser.parse_args(), time.monotonic()

    with Worker() as worker:
        with worker.fresh(Machine) as call:
            parts = ["# GPU report", report.describe(call("facts"))]
        passed, output = _run_tests(given.tests, 0.6 * given.seconds)
        parts += ["## Tests", f"```text\n{output}\n```"]
        given.report.write_text("\n\n".join(parts) + "\n", "utf-8")
        left = given.seconds - (time.monotonic() - start)
        results, problems = _time_cases(worker, given.size, left)
    text = "\n\n".join([*parts, *_timings(given.size, results, problems)]) + "\n"
    given.report.write_text(text, "utf-8")
    print(f"{text}\nWrote {given.report} in {time.monotonic() - start:.0f} s.")
    sys.exit(0 if passed and problems.keys().isdisjoint(catalogue.cases()) else 1)


if __name__ == "__main__":
    main()
