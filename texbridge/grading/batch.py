"""Running jobs so that reading, converting and writing overlap."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from texbridge import checks
from texbridge.errors import BadValueError, FileError, LimitError, TexbridgeError
from texbridge.gl.context import context
from texbridge.grading.jobs import Job, JobPlan
from texbridge.io.outputs import check_free

Read = TypeVar("Read")
Converted = TypeVar("Converted")

_MOST_DEFAULT_WORKERS = 8
_FAILURES = (TexbridgeError, MemoryError, OSError)  # These end one job, and not the batch.


class Outcome(NamedTuple):
    """What became of one file: `error` is None if `target` was written."""

    source: Path
    target: Path
    error: TexbridgeError | None


@dataclass(frozen=True)
class Batch(Generic[Read, Converted]):
    """Jobs and their three stages. Only `convert` may use GL; the others run on worker threads."""

    plan: JobPlan
    read: Callable[[Path], Read]
    convert: Callable[[Read, Job], Converted]
    write: Callable[[Converted, Path, bool], None]

    def run(
        self, *, overwrite: bool = False, workers: int | None = None
    ) -> Generator[Outcome, None, None]:
        """Yield each job's outcome. At most 2·workers + 2 jobs are in memory at once.

        A job that runs out of memory may only have had a large neighbour, so it gets a second try
        at the end, alone. All other outcomes come in order.
        """
        if workers is None:
            workers = min(os.cpu_count() or 1, _MOST_DEFAULT_WORKERS)
        if checks.whole("workers", workers) < 1:
            raise BadValueError(f"workers is {workers}; expected 1 or more.")
        context()  # A missing driver is one error, not one for each file.
        jobs = self.plan.jobs
        again: list[Job] = []
        pool = ThreadPoolExecutor(workers, "texbridge-batch")
        try:
            for job, error in self._overlapped(jobs, pool, workers, overwrite):
                if isinstance(error, MemoryError) and len(jobs) > 1:
                    again.append(job)
                else:
                    yield Outcome(job.source, job.target, error)
            for job in again:
                ((_, error),) = self._overlapped([job], pool, workers, overwrite)
                yield Outcome(job.source, job.target, error)
        finally:
            pool.shutdown(cancel_futures=True)  # Writes that have begun end first.

    def _overlapped(
        self, jobs: Sequence[Job], pool: ThreadPoolExecutor, ahead: int, overwrite: bool
    ) -> Iterator[tuple[Job, TexbridgeError | None]]:
        reads: deque[tuple[Job, Future[Any]]] = deque()
        writes: deque[tuple[Job, Future[Any]]] = deque()

        def read(job: Job) -> Read:
            if job.refusal:
                raise BadValueError(job.refusal)
            check_free(job.target, overwrite)
            return self.read(job.source)

        def convert(job: Job, pending: Future[Any]) -> None:
            result = pending.result()
            if not isinstance(result, TexbridgeError):
                result = _attempt(self.convert, result, job)
            if isinstance(result, TexbridgeError):
                written: Future[Any] = Future()
                written.set_result(result)
            else:
                written = pool.submit(_attempt, self.write, result, job.target, overwrite)
            writes.append((job, written))

        for job in jobs:
            reads.append((job, pool.submit(_attempt, read, job)))
            if len(reads) > ahead:
                convert(*reads.popleft())
            if len(writes) > ahead:
                done, written = writes.popleft()
                yield done, written.result()
        while reads:
            convert(*reads.popleft())
        for done, written in writes:
            yield done, written.result()


def _attempt(stage: Callable[..., Any], *arguments: Any) -> Any:
    """Return a stage's result, or its failure."""
    try:
        return stage(*arguments)
    except _FAILURES as error:
        return as_refusal(error)


def as_refusal(error: Exception) -> TexbridgeError:
    """Return a failure as one of our errors, without the traceback, which holds on to pixels."""
    if isinstance(error, TexbridgeError):
        return type(error)(str(error))
    if isinstance(error, MemoryError):
        return LimitError("There is not enough memory. Free some, or use a smaller picture.")
    return FileError(str(error))
