"""Picture files to .npy files, and back."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from texbridge.convert.layout import Expected
from texbridge.convert.source import Facts, Source
from texbridge.convert.to_picture.conversion import Conversion
from texbridge.convert.to_picture.options import check_keywords
from texbridge.convert.to_picture.outputs import to_array, to_render_texture
from texbridge.convert.to_picture.spec import natural_format
from texbridge.convert.to_tensor.call import to_tensor
from texbridge.convert.to_tensor.options import Transform, options_for
from texbridge.errors import BadValueError, TexbridgeError
from texbridge.grading.batch import Batch
from texbridge.grading.folders import PICTURE_SUFFIXES
from texbridge.grading.jobs import Job, plan_jobs
from texbridge.io.npy import read_npy
from texbridge.io.outputs import picture_format, save_array, save_picture
from texbridge.io.picture_encoding import WRITABLE
from texbridge.tensor import dtypes
from texbridge.tensor.layout import picture_count
from texbridge.viewer.sources import rehearse, with_file_decoded

DEPTHS = {"8": "uint8", "16": "uint16", "32": "float32"}

_Pixels = tuple[np.ndarray, str | None]  # With what a fourth channel is, if that is known.


def to_tensor_batch(
    inputs: Iterable[Path], output: Path, facts: Facts, transform: Transform
) -> Batch[Source, np.ndarray]:
    if transform.dtype is not None and dtypes.is_bfloat16(dtypes.resolve(transform.dtype)):
        raise BadValueError("A .npy file cannot record bfloat16; use float16 or float32.")
    options = options_for(transform, {})

    def read(path: Path) -> Source:
        expected = Expected(takes_labels=transform.gives_labels(None, options.traits))
        return with_file_decoded(Source.of(path, facts), options.reading, expected)

    def convert(source: Source, _: Job) -> np.ndarray:
        with to_tensor(source, transform) as tensor:
            return tensor.numpy()

    plan = plan_jobs(
        inputs, output, reads=PICTURE_SUFFIXES, writes=[".npy"], suffix_for=lambda _: ".npy"
    )
    return Batch(plan, read, convert, save_array)


def to_image_batch(
    inputs: Iterable[Path],
    output: Path,
    suffix: str | None,
    depth: str | None,
    facts: Facts,
    options: dict[str, Any],
) -> Batch[np.ndarray, _Pixels]:
    """Plan a picture for each batch item. `options` are those of `tb.to_image`."""
    check_keywords(**options)

    def count_items(source: Path) -> int:
        try:
            return 1 if "batch" in options else picture_count(read_npy(source).shape)
        except TexbridgeError:
            return 1  # Its job will report the error.

    def convert(array: np.ndarray, job: Job) -> _Pixels:
        dtype = _sample_type(array.dtype, depth, job.target)
        alphas = WRITABLE[job.target.suffix.lower()].alpha
        return _converted(Source.of(array, facts), dtype, alphas, {"batch": job.item} | options)

    def write(pixels: _Pixels, target: Path, overwrite: bool) -> None:
        save_picture(pixels[0], target, overwrite, alpha=pixels[1])

    plan = plan_jobs(
        inputs,
        output,
        reads=[".npy"],
        writes=WRITABLE,
        suffix_for=lambda _: suffix or ".png",
        chosen=suffix,
        count_items=count_items,
    )
    return Batch(plan, read_npy, convert, write)


def _sample_type(dtype: np.dtype, depth: str | None, target: Path) -> str:
    """Return the dtype to write: that of `depth`, or else the one that keeps most of the values."""
    format = WRITABLE[target.suffix.lower()]
    if "uint8" not in format.dtypes:  # It holds only floats.
        half = depth == "16" or (depth is None and dtype.name == "float16")
        return "float16" if half and "float16" in format.dtypes else DEPTHS[depth or "32"]
    if depth:
        return DEPTHS[depth]
    if dtype.kind == "f" and format.name == "TIFF":
        return "float32"
    return "uint16" if dtype.name == "uint16" else "uint8"


def _converted(
    source: Source, dtype: str, alphas: tuple[str, ...], options: dict[str, Any]
) -> _Pixels:
    """Return the picture for a file format that holds these kinds of alpha."""
    conversion = rehearse(source, picture_format(4, dtype, coloured=False), options).conversion
    _check_nothing_is_left_out(conversion)
    format = picture_format(natural_format(conversion.request).channels, dtype, coloured=False)
    alpha = conversion.spec.shade.alpha
    if alpha == "data":  # Unless that was stated, it is written as the format's own kind.
        return to_array(source, format, **options), conversion.request.pixels.alpha
    if alpha != "premultiplied" or alpha not in alphas or not format.startswith("rgba"):
        return to_array(source, format, **options), "straight"
    # An array would get straight colours, which hide light that has no alpha.
    if "lut" in options:
        source, options = Source(to_render_texture(source, format=format, **options)), {}
    as_data = Source.of(source.data, source.facts._replace(alpha="data"))
    return to_array(as_data, format, **options), alpha


def _check_nothing_is_left_out(conversion: Conversion) -> None:
    request, read = conversion.request, conversion.spec.fetch.channels
    is_chosen = request.transform.channels or request.look.kind == "colormap"
    if not is_chosen and read.stop < request.pixels.channels:
        raise BadValueError(
            f"There are {request.pixels.channels - read.start} channels{request.pixels.read_as}, "
            "and a picture holds 4. Choose with --bands, or with --channels and --from-channel."
        )
