"""Picture files through a LUT, at their own bit depth and with their alpha and metadata."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from texbridge import checks
from texbridge.cli.batch import Batch, Outcome
from texbridge.cli.jobs import PICTURE_SUFFIXES, Job, plan_jobs
from texbridge.color.lut import Lut
from texbridge.convert.to_picture import to_array
from texbridge.errors import BadTypeError, BadValueError, named_in_errors
from texbridge.files import PathLike
from texbridge.io.outputs import picture_format, save_picture
from texbridge.io.picture_encoding import WRITABLE
from texbridge.io.picture_metadata import Metadata, has_more_frames, read_metadata
from texbridge.io.pictures import read_picture


class _Picture(NamedTuple):
    pixels: np.ndarray
    metadata: Metadata | None


@named_in_errors
def grade(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    lut: Lut,
    *,
    suffix: str | None = None,
    strip_metadata: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
) -> list[Outcome]:
    """Do what `texbridge grade` does, and return what became of each file.

        failed = [each for each in grade("shots", "graded", lut) if each.error]

    `suffix`, such as ".png", changes the format. A file that fails does not stop the rest.
    """
    paths = inputs if isinstance(inputs, Iterable) and not isinstance(inputs, str) else [inputs]
    batch = grading_batch(paths, output, lut, suffix, checks.flag("strip_metadata", strip_metadata))
    return list(batch.run(overwrite=checks.flag("overwrite", overwrite), workers=workers))


def grading_batch(
    inputs: Iterable[PathLike], output: PathLike, lut: Lut, suffix: str | None, strip_metadata: bool
) -> Batch[_Picture]:
    if not isinstance(lut, Lut):
        raise BadTypeError(f"lut is {lut!r}; expected a tb.Lut, such as tb.Lut.load(path).")
    checks.one_of("suffix", suffix, (None, *WRITABLE))

    def suffix_for(source: Path) -> str:
        return suffix or (source.suffix if source.suffix.lower() in WRITABLE else ".png")

    def read(path: Path) -> _Picture:
        pixels = read_picture(path)
        if has_more_frames(path):
            raise BadValueError(
                f"{path} has several frames, and only one would be kept. Split it up."
            )
        height, width = pixels.shape[:2]
        return _Picture(pixels, None if strip_metadata else read_metadata(path, (width, height)))

    def convert(picture: _Picture, _: Job) -> _Picture:
        pixels = picture.pixels
        format = picture_format(pixels.shape[2], pixels.dtype.name, coloured=True)
        return picture._replace(pixels=to_array(pixels, format, lut=lut))

    def write(picture: _Picture, target: Path, overwrite: bool) -> None:
        save_picture(picture.pixels, target, overwrite, picture.metadata)

    jobs = plan_jobs(
        inputs,
        output,
        reads=PICTURE_SUFFIXES,
        writes=WRITABLE,
        suffix_for=suffix_for,
        chosen=suffix,
    )
    return Batch(jobs, read, convert, write)
