"""Picture files through a LUT, at their own bit depth and with their alpha and metadata."""

import warnings
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from texbridge import checks
from texbridge.color.lut import Lut
from texbridge.convert.to_picture.outputs import to_array
from texbridge.errors import BadTypeError, BadValueError, named_in_errors
from texbridge.files import PathLike
from texbridge.grading.batch import Batch, Outcome
from texbridge.grading.folders import PICTURE_SUFFIXES
from texbridge.grading.jobs import Job, plan_jobs
from texbridge.io.metadata import Metadata
from texbridge.io.outputs import picture_format, save_picture
from texbridge.io.picture import Picture
from texbridge.io.picture_encoding import WRITABLE
from texbridge.io.pictures import read_whole

_File = tuple[Picture, Metadata]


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
    """Put picture files, or folders of them, through a LUT, as `texbridge grade` does.

        failed = [each for each in tb.grade("shots", "graded", lut) if each.error]

    It returns a (source, target, error) for each file; one that fails does not stop the rest.
    `suffix`, such as ".png", changes the format. A warning names what is skipped in a folder.
    """
    paths = inputs if isinstance(inputs, Iterable) and not isinstance(inputs, str) else [inputs]
    batch = grading_batch(paths, output, lut, suffix, checks.flag("strip_metadata", strip_metadata))
    for note in batch.plan.skipped:
        warnings.warn(f"grade skipped {note}", stacklevel=3)
    with closing(batch.run(overwrite=checks.flag("overwrite", overwrite), workers=workers)) as run:
        outcomes = {outcome.target: outcome for outcome in run}
    return [outcomes[job.target] for job in batch.plan.jobs]


def grading_batch(
    inputs: Iterable[PathLike], output: PathLike, lut: Lut, suffix: str | None, strip_metadata: bool
) -> Batch[_File, _File]:
    if not isinstance(lut, Lut):
        raise BadTypeError(f"lut is {lut!r}; expected a tb.Lut, such as tb.Lut.load(path).")
    checks.one_of("suffix", suffix, (None, *WRITABLE))

    def suffix_for(source: Path) -> str:
        return suffix or (source.suffix if source.suffix.lower() in WRITABLE else ".png")

    def read(path: Path) -> _File:
        return read_whole(path, with_metadata=not strip_metadata)

    def convert(file: _File, _: Job) -> _File:
        return _graded(file[0], lut), file[1]

    def write(file: _File, target: Path, overwrite: bool) -> None:
        picture, metadata = file
        save_picture(picture.pixels, target, overwrite, metadata, picture.alpha)

    plan = plan_jobs(
        inputs,
        output,
        reads=PICTURE_SUFFIXES,
        writes=WRITABLE,
        suffix_for=suffix_for,
        chosen=suffix,
    )
    return Batch(plan, read, convert, write)


@np.errstate(over="ignore", invalid="ignore")  # What overflows is refused at the end.
def _graded(picture: Picture, lut: Lut) -> Picture:
    """Return the picture with new colours. Alpha and any further bands stay as they are."""
    picture.check_colours()
    dtype, bands = picture.pixels.dtype, picture.pixels.shape[2]
    # A LUT describes whole colours, not colours that alpha has darkened.
    straight = picture.straight()
    format = picture_format(3, "float32" if dtype.kind == "f" else dtype.name, coloured=True)
    colours = to_array(straight.pixels[..., :3], format, lut=lut)
    pixels = np.dstack([colours, picture.pixels[..., 3:]]) if bands > 3 else colours
    graded = replace(straight, pixels=pixels)
    if picture.alpha == "premultiplied":
        graded, glow = graded.premultiplied(), picture.glow()
        graded.pixels[glow] = pixels[glow]  # Multiplying has erased it.
    # float16 is narrowed only now, when alpha has brought its colours back into range.
    graded = replace(graded, pixels=graded.pixels.astype(dtype, copy=False))
    if dtype.kind == "f":
        _check_finite(picture.pixels, graded.pixels)
    return graded


def _check_finite(before: np.ndarray, after: np.ndarray) -> None:
    if np.isfinite(after).all():
        return
    spoilt = np.isfinite(before[..., :4]).all(axis=2) & ~np.isfinite(after[..., :3]).all(axis=2)
    if spoilt.any():
        y, x = np.argwhere(spoilt)[0]
        raise BadValueError(
            f"The LUT turns the pixel at ({x}, {y}), {before[y, x, :4].tolist()}, into "
            f"{after[y, x, :3].tolist()} in {after.dtype}; expected finite colours. Use a LUT "
            f"that is made for these values{', or float32' * (after.dtype == np.float16)}."
        )
