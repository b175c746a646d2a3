"""Which files a batch reads, and the name that each result gets."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from texbridge.errors import BadValueError, FileError
from texbridge.files import PathLike, as_path

PICTURE_SUFFIXES = (
    ".avif", ".bmp", ".gif", ".jp2", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".qoi", ".tga",
    ".tif", ".tiff", ".webp",
)  # fmt: skip
_FILE_SUFFIXES = (*PICTURE_SUFFIXES, ".npy", ".npz")  # nobody means a folder by these


class Job(NamedTuple):
    source: Path
    target: Path
    item: int = 0  # of a source that holds a batch


def plan_jobs(
    inputs: Iterable[PathLike],
    output: PathLike,
    *,
    reads: Collection[str],
    writes: Collection[str],
    suffix_for: Callable[[Path], str],
    chosen: str | None = None,
    count_items: Callable[[Path], int] = lambda _: 1,
) -> list[Job]:
    """Pair the files, and those under the folders, with targets that are all different.

    `output` is a file if it ends in one of `writes`, else a folder that mirrors the inputs.
    `chosen` is a suffix that the user asked for.
    """
    paths, output = [as_path(each) for each in inputs], as_path(output)
    found = {source: name for path in paths for source, name in _walk(path, reads, output)}
    if not found:
        raise BadValueError(
            f"Found nothing to read in {', '.join(map(str, paths)) or 'an empty list'}; expected "
            f"files that end in {' '.join(sorted(reads))}."
        )
    if output.suffix.lower() in writes and not output.is_dir():
        if len(found) > 1:
            raise BadValueError(f"{output} is one file, for {len(found)} inputs. Name a folder.")
        if chosen not in (None, output.suffix.lower()):
            raise BadValueError(
                f"{output} is not a {chosen} file. Ask for one format or the other."
            )
        targets = dict.fromkeys(found, output)
    elif writes and output.suffix.lower() in _FILE_SUFFIXES and not output.is_dir():
        raise BadValueError(
            f"Cannot write {output}; name a folder, or a file that ends in {' '.join(writes)}."
        )
    else:
        targets = {s: output / name.with_suffix(suffix_for(s)) for s, name in found.items()}
        # a.jpg and a.png become a.jpg.npy and a.png.npy.
        uses = Counter(map(_identity, targets.values()))
        for source, target in targets.items():
            if uses[_identity(target)] > 1 and source.suffix != target.suffix:
                targets[source] = target.with_name(source.name + target.suffix)
    jobs = [job for pair in targets.items() for job in _each_item(*pair, count_items(pair[0]))]
    _check_distinct(jobs)
    return jobs


def _walk(path: Path, suffixes: Collection[str], output: Path) -> Iterator[tuple[Path, Path]]:
    """Yield each file with its name below the output folder."""

    def refuse(error: OSError) -> None:
        raise FileError(f"Cannot list {error.filename}: {error.strerror}. Check its permissions.")

    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        yield path, Path(path.name)
        return
    results = os.path.realpath(output)  # of an earlier run, which are not inputs
    for folder, folders, names in os.walk(path, onerror=refuse):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and os.path.realpath(Path(folder, name)) != results
        )
        for file in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            if file.suffix.lower() in suffixes:
                yield file, file.relative_to(path)


def _each_item(source: Path, target: Path, count: int) -> list[Job]:
    if count == 1:
        return [Job(source, target)]
    digits = len(str(count - 1))
    return [Job(source, target.with_stem(f"{target.stem}-{n:0{digits}}"), n) for n in range(count)]


def _identity(path: Path) -> str:
    return os.path.realpath(path).casefold()  # many file systems ignore case


def _check_distinct(jobs: list[Job]) -> None:
    sources = {_identity(job.source) for job in jobs}
    taken: dict[str, Job] = {}
    for job in jobs:
        identity = _identity(job.target)
        if identity in sources:
            raise BadValueError(
                f"{job.target} is an input, and inputs are never replaced. Choose another output."
            )
        if (first := taken.setdefault(identity, job)) is not job:
            raise BadValueError(
                f"{first.source} and {job.source} would both be written to {job.target}. Rename "
                "one, or name a folder that holds both."
            )
