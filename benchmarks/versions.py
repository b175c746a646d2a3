"""The checkout beside a released commit. The two take turns, each in its own process."""

import re
from contextlib import ExitStack
from functools import partial

import numpy as np

from benchmarks import calls, catalogue, inputs
from benchmarks.harness import OURS, ROUNDS, Trial
from benchmarks.workers import CaseError


def _check_agreement(new, old):
    if new.shape != old.shape or np.abs(new - old).mean() > 0.02 * np.abs(old).mean():
        raise CaseError("The two versions give different results.")


def warm_calls(workers, build, size, seconds, environment=None):
    """Return the median call of each version. The old one's is missing if it lacks the feature."""
    with ExitStack() as stack:

        def start(worker):
            call = stack.enter_context(worker.fresh(Trial, build, size, environment=environment))
            return call, call("first_call")[1]

        trials, results = {}, {}
        for version, worker in workers.items():
            try:
                trials[version], results[version] = start(worker)
            except CaseError:
                if version == "new":
                    raise
        if "old" in results:
            _check_agreement(results["new"], results["old"])
        samples = {version: [] for version in results}
        for _ in range(ROUNDS):
            for version, times in samples.items():
                times += trials[version]("sample", seconds / ROUNDS)
    return {version: np.median(times) for version, times in samples.items()}


def first_calls(workers, build, size):
    """Return the median first call of each version, from new processes with no cached shaders."""
    samples = {version: [] for version in workers}
    for _ in range(ROUNDS):
        for version, worker in workers.items():
            with worker.fresh(Trial, build, size) as call:
                samples[version].append(call("first_call")[0])
    return {version: np.median(times) for version, times in samples.items()}


def rows(workers, parts, pattern, sizes, seconds):
    """Yield the section, name and size of each row, and the function that measures it."""
    for name, build in catalogue.CALLS.items():
        if "calls" in parts and re.search(pattern, name):
            measure = partial(warm_calls, workers, build, None, 4 * seconds, calls.ENVIRONMENT)
            yield "calls", name, catalogue.NO_SIZE, measure
    for preset in catalogue.PRESETS:
        name, build = f"texture to {preset}", partial(inputs.first_preset, name=preset)
        if "first" in parts and re.search(pattern, name):
            for size in sizes or ["1080p"]:
                measure = partial(first_calls, workers, build, catalogue.dimensions(size))
                yield "first", name, size, measure
    for name, size, build in catalogue.chosen(pattern, sizes) if "rows" in parts else ():
        measure = partial(warm_calls, workers, build, catalogue.dimensions(size), seconds)
        yield "rows", name, size, measure


def rows_on_a_driver(workers, pattern, seconds):
    """As `rows`, for workers on a real driver, where nothing executes and frames can be large."""
    for name, build in catalogue.CALLS.items():
        if re.search(pattern, name):
            measure = partial(_submit_times, workers, partial(build, size=(1920, 1080)), seconds)
            yield "driver calls", name, "1080p", measure


def _submit_times(workers, build, seconds):
    with ExitStack() as stack:
        trials = {v: stack.enter_context(w.fresh(Trial, build, None)) for v, w in workers.items()}
        rounds = [
            {version: call("submit_times", seconds)[OURS] for version, call in trials.items()}
            for _ in range(2 * ROUNDS)
        ]
    return {version: np.median([times[version] for times in rounds]) for version in workers}
