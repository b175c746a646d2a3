"""Which files a batch reads, and the name that each result gets."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from texbridge.errors import BadValueError
from texbridge.files import PathLike, as_path
from texbridge.grading.folders import PICTURE_SUFFIXES, Search
from texbridge.io.outputs import check_not_inputs, resolved_name

_FILE_SUFFIXES = (*PICTURE_SUFFIXES, ".npy", ".npz")  # Nobody means a folder by these.


class Job(NamedTuple):
    source: Path
    target: Path
    item: int = 0  # Which picture to take from a source that holds a batch.
    refusal: str = ""  # Why this job must not run.


class JobPlan(NamedTuple):
    jobs: Sequence[Job]
    skipped: Sequence[str] = ()  # What the search passed over, and why.


def plan_jobs(
    inputs: Iterable[PathLike],
    output: PathLike,
    *,
    reads: Collection[str],
    writes: Collection[str],
    suffix_for: Callable[[Path], str],
    chosen: str | None = None,
    count_items: Callable[[Path], int] = lambda _: 1,
) -> JobPlan:
    """Pair the files, and those under the folders, with targets that are all different.

    `output` is a file if it ends in one of `writes`, else a folder that mirrors the inputs.
    `chosen` is a suffix that the user asked for.
    """
    paths, output = [as_path(each) for each in inputs], as_path(output)
    search = Search(paths, reads, output)
    found = search.found
    if not found:
        raise BadValueError(
            f"Found nothing to read in {', '.join(map(str, paths)) or 'an empty list'}; expected "
            f"{'.npy files' if '.npy' in reads else 'pictures, such as .png or .jpg files'}."
            + "".join(f" Skipped {note}." for note in search.notes())
        )
    suffix = "" if os.path.isdir(output) else output.suffix.lower()  # noqa: PTH112
    if suffix in writes:
        if len(found) > 1:
            raise BadValueError(f"{output} is one file, for {len(found)} inputs. Name a folder.")
        if chosen not in (None, suffix):
            raise BadValueError(
                f"{output} is not a {chosen} file. Ask for one format or the other."
            )
        targets = dict.fromkeys(found, output)
    elif suffix in _FILE_SUFFIXES:
        raise BadValueError(
            f"Cannot write {output}; name a folder, or a file that ends in {' '.join(writes)}."
        )
    else:
        targets = {s: output / name.with_suffix(suffix_for(s)) for s, name in found.items()}
        # a.jpg and a.png become a.jpg.npy and a.png.npy.
        uses = Counter(map(resolved_name, targets.values()))
        for source, target in targets.items():
            if uses[resolved_name(target)] > 1 and source.suffix != target.suffix:
                targets[source] = target.with_name(source.name + target.suffix)
    jobs = [job for pair in targets.items() for job in _each_item(*pair, count_items(pair[0]))]
    check_not_inputs((job.target for job in jobs), found)
    _check_distinct(jobs)
    return JobPlan([_guarded(job, search) for job in jobs], search.notes())


def _guarded(job: Job, search: Search) -> Job:
    """Refuse to replace a file in an input folder: we cannot tell a result from an original."""
    if not search.holds(job.target):
        return job
    return job._replace(
        refusal=f"{job.target} exists inside an input folder, and inputs are never replaced. "
        "Delete it, or choose an output outside that folder."
    )


def _each_item(source: Path, target: Path, count: int) -> list[Job]:
    if count == 1:
        return [Job(source, target)]
    digits = len(str(count - 1))
    return [Job(source, target.with_stem(f"{target.stem}-{n:0{digits}}"), n) for n in range(count)]


def _check_distinct(jobs: list[Job]) -> None:
    taken: dict[str, Job] = {}
    for job in jobs:
        if (first := taken.setdefault(resolved_name(job.target), job)) is not job:
            raise BadValueError(
                f"{first.source} and {job.source} would both be written to {job.target}. Rename "
                "one, or name a folder that holds both."
            )
