"""Picture files to .npy files, and back."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from texbridge.color.lut import Lut
from texbridge.convert.layout import array_layout
from texbridge.convert.to_picture.options import check_keywords
from texbridge.convert.to_picture.outputs import to_array
from texbridge.convert.to_tensor.call import to_tensor
from texbridge.convert.to_tensor.options import Transform
from texbridge.errors import BadValueError, TexbridgeError
from texbridge.grading.batch import Batch
from texbridge.grading.folders import PICTURE_SUFFIXES
from texbridge.grading.jobs import Job, plan_jobs
from texbridge.io.npy import read_npy
from texbridge.io.outputs import picture_format, save_array, save_picture
from texbridge.io.picture import Picture
from texbridge.io.picture_encoding import WRITABLE
from texbridge.io.pictures import open_picture
from texbridge.tensor import dtypes
from texbridge.tensor.layout import picture_shape

DEPTHS = {"8": "uint8", "16": "uint16", "32": "float32"}

_Pixels = tuple[np.ndarray, str | None]  # With what a fourth channel is, if that is known.


def to_tensor_batch(
    inputs: Iterable[Path], output: Path, transform: Transform
) -> Batch[Picture, np.ndarray]:
    if transform.dtype is not None and dtypes.is_bfloat16(dtypes.resolve(transform.dtype)):
        raise BadValueError("A .npy file cannot record bfloat16; use float16 or float32.")

    def read(path: Path) -> Picture:
        return open_picture(path, transform.alpha)

    def convert(picture: Picture, _: Job) -> np.ndarray:
        with to_tensor(picture, transform) as tensor:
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
    options: dict[str, Any],
) -> Batch[np.ndarray, _Pixels]:
    """Plan a picture for each batch item. `options` are those of `tb.to_image`."""
    check_keywords(**{name: options[name] for name in options.keys() - {"batch", "lut"}})

    def count_items(source: Path) -> int:
        try:
            return 1 if "batch" in options else picture_shape(read_npy(source).shape, "NHWC")[0]
        except TexbridgeError:
            return 1  # Its job will report the error.

    def convert(array: np.ndarray, job: Job) -> _Pixels:
        given = {"batch": job.item, "layout": options.get("layout") or array_layout(array.shape)}
        given |= options
        dtype = _sample_type(array.dtype, depth, job.target)
        format = picture_format(_channel_count(array, given), dtype, coloured="lut" in given)
        held = WRITABLE[job.target.suffix.lower()].alpha
        alpha = options.get("alpha")
        if "lut" in given and not isinstance(given["lut"], Lut):
            alpha = "straight"  # A colormap's or a palette's.
        elif alpha == "premultiplied":
            # The conversion gives straight colours. Dividing is needless if nothing else changes.
            if alpha in held and given.keys().isdisjoint({"lut", "background"}):
                del given["alpha"]
            else:
                alpha = "straight"
        return to_array(array, format, **given), alpha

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


def _channel_count(array: np.ndarray, options: dict[str, Any]) -> int:
    if "background" in options:
        return 3
    colours = getattr(options.get("lut"), "colours", None)
    if colours is not None:
        return 4 if colours[:, 3].min() < 1 else 3
    order = options.get("channels")
    if order:
        return order if isinstance(order, int) else 4 if "a" in order else 3
    count: int = picture_shape(array.shape, options["layout"])[3] - options.get("from_channel", 0)
    if count > 4:
        raise BadValueError(
            f"Shape {array.shape} as {options['layout']} gives {count} channels, and a picture "
            "holds 4. Choose with --channels and --from-channel, or check --layout."
        )
    return count
