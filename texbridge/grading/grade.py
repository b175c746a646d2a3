"""Picture files through a LUT, at their own bit depth and with their alpha and metadata."""

import warnings
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from texbridge import checks
from texbridge.color.lut import Lut
from texbridge.convert.source import NO_FACTS, Facts, Source
from texbridge.convert.to_tensor.call import to_tensor
from texbridge.errors import BadTypeError, BadValueError, named_in_errors
from texbridge.files import PathLike
from texbridge.grading.batch import Batch, Outcome
from texbridge.grading.folders import PICTURE_SUFFIXES
from texbridge.grading.jobs import Job, plan_jobs
from texbridge.io.metadata import Metadata
from texbridge.io.outputs import save_picture
from texbridge.io.picture import Picture, white_level
from texbridge.io.picture_encoding import WRITABLE
from texbridge.io.pictures import read_whole

_File = tuple[Picture, Metadata]


@named_in_errors
def grade(
    inputs: PathLike | Iterable[PathLike] | Source,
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
    A `tb.Source` around `inputs` may state their `white` and their `alpha`.
    """
    source = Source(inputs)
    is_several = isinstance(source.data, Iterable) and not isinstance(source.data, str)
    paths = source.data if is_several else [source.data]
    strip_metadata = checks.flag("strip_metadata", strip_metadata)
    batch = grading_batch(paths, source.facts, output, lut, suffix, strip_metadata)
    for note in batch.plan.skipped:
        warnings.warn(f"grade skipped {note}", stacklevel=3)
    with closing(batch.run(overwrite=checks.flag("overwrite", overwrite), workers=workers)) as run:
        outcomes = {outcome.target: outcome for outcome in run}
    return [outcomes[job.target] for job in batch.plan.jobs]


def grading_batch(
    inputs: Iterable[PathLike],
    facts: Facts,
    output: PathLike,
    lut: Lut,
    suffix: str | None,
    strip_metadata: bool,
) -> Batch[_File, _File]:
    if not isinstance(lut, Lut):
        raise BadTypeError(f"lut is {lut!r}; expected a tb.Lut, such as tb.Lut.load(path).")
    checks.one_of("suffix", suffix, (None, *WRITABLE))
    if facts._replace(white=None, alpha=None) != NO_FACTS:
        raise BadValueError(
            "A graded file keeps all its channels as they are stored, so of a Source's facts only "
            "white= and alpha= can apply. Leave the others out."
        )

    def suffix_for(source: Path) -> str:
        return suffix or (source.suffix if source.suffix.lower() in WRITABLE else ".png")

    def read(path: Path) -> _File:
        return read_whole(path, with_metadata=not strip_metadata)

    def convert(file: _File, job: Job) -> _File:
        picture, metadata = file
        picture = replace(picture, alpha=facts.alpha or picture.alpha)
        if facts.white:
            _check_alpha_is_kept(picture, job.target)
        return _graded(picture, lut, facts.white), metadata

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


def _check_alpha_is_kept(picture: Picture, target: Path) -> None:
    """The encoders take the type's highest value for opaque, and not a stated white."""
    format = WRITABLE[target.suffix.lower()]
    if picture.pixels.shape[2] > 3 and picture.alpha not in format.alpha:
        raise BadValueError(
            f"With white=, the picture's alpha must stay {picture.alpha}, which {format.name} "
            "cannot hold. Save it as .tif."
        )


def _graded(picture: Picture, lut: Lut, white: float | None) -> Picture:
    """Return the picture with new colours. Alpha and any further bands stay as they are."""
    picture.check_colours()
    stored, dtype = picture.pixels, picture.pixels.dtype
    # Only premultiplied colours need their alpha: a LUT describes colours that it has not darkened.
    read = stored[..., : 4 if picture.alpha == "premultiplied" else 3]
    source = Source.of(read, Facts(white=white, layout="NHWC", alpha=picture.alpha))
    scale = white and white / white_level(dtype)
    with to_tensor(source, lut=lut, channels=3, scale=scale, dtype=dtype) as tensor:
        colours = tensor.numpy()[0]
    pixels = np.dstack([colours, stored[..., 3:]]) if stored.shape[2] > 3 else colours
    if picture.alpha == "premultiplied" and dtype.kind != "f":
        # Whole numbers end at white, which here is as bright as the alpha.
        np.minimum(colours, read[..., 3:], out=pixels[..., :3], where=read[..., 3:] > 0)
    if dtype.kind == "f":
        _check_finite(stored, pixels)
    return replace(picture, pixels=pixels)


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
