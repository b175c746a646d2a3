"""Running jobs so that reading, converting and writing overlap."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from texbridge import checks
from texbridge.cli.jobs import Job
from texbridge.errors import BadValueError, TexbridgeError
from texbridge.gl.context import context
from texbridge.io.outputs import check_free

T = TypeVar("T")

_MOST_DEFAULT_WORKERS = 8


class Outcome(NamedTuple):
    """What became of one file: `error` is None if `target` was written."""

    source: Path
    target: Path
    error: TexbridgeError | None


@dataclass(frozen=True)
class Batch(Generic[T]):
    """Jobs and their three stages. Only `convert` may use GL; the others run on worker threads."""

    jobs: Sequence[Job]
    read: Callable[[Path], T]
    convert: Callable[[T, Job], T]
    write: Callable[[T, Path, bool], None]

    def run(self, *, overwrite: bool = False, workers: int | None = None) -> Iterator[Outcome]:
        """Yield each job's outcome, in order. At most 2·workers + 2 jobs are in memory at once."""
        if workers is None:
            workers = min(os.cpu_count() or 1, _MOST_DEFAULT_WORKERS)
        if checks.whole("workers", workers) < 1:
            raise BadValueError(f"workers is {workers}; expected 1 or more.")
        context()  # a missing driver is one error, not one for each file
        reads: deque[tuple[Job, Future[T]]] = deque()
        writes: deque[tuple[Job, Future[None]]] = deque()

        def read(job: Job) -> T:
            check_free(job.target, overwrite)
            return self.read(job.source)

        def convert(job: Job, pending: Future[T]) -> None:
            try:
                result = self.convert(pending.result(), job)
                written = pool.submit(self.write, result, job.target, overwrite)
            except TexbridgeError as error:
                written = Future()
                written.set_exception(error)
            writes.append((job, written))

        pool = ThreadPoolExecutor(workers, "texbridge-batch")
        try:
            for job in self.jobs:
                reads.append((job, pool.submit(read, job)))
                if len(reads) > workers:
                    convert(*reads.popleft())
                if len(writes) > workers:
                    yield _outcome(*writes.popleft())
            while reads:
                convert(*reads.popleft())
            while writes:
                yield _outcome(*writes.popleft())
        finally:
            pool.shutdown(cancel_futures=True)


def _outcome(job: Job, written: Future[None]) -> Outcome:
    try:
        written.result()
    except TexbridgeError as error:
        # A bare copy, since the traceback would keep the job's pixels alive.
        return Outcome(job.source, job.target, type(error)(str(error)))
    return Outcome(job.source, job.target, None)
