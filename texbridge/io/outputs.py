"""Writing the tools' results: whole or not at all, over no file unasked, and over no input."""

import os
from collections.abc import Hashable, Iterable
from pathlib import Path

import numpy as np

from texbridge.errors import BadValueError, FileError
from texbridge.files import writing
from texbridge.io.metadata import Metadata
from texbridge.io.npy import write_npy
from texbridge.io.picture_encoding import WRITABLE, encode_picture

_FORMAT_SUFFIXES = {"uint8": "8", "uint16": "16", "float16": "16f", "float32": "32f"}


def identity(path: Path) -> Hashable:
    """Return a value that is equal for two paths to one file, however they are spelt or linked."""
    try:
        status = path.stat()
    except OSError:
        return resolved_name(path)
    return (status.st_dev, status.st_ino) if status.st_ino else resolved_name(path)


def resolved_name(path: Path) -> str:
    return os.path.realpath(path).casefold()  # Many file systems ignore case.


def check_not_inputs(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    protected = set(map(identity, inputs))
    for target in targets if protected else ():
        # "new/../a.png" is a.png too, though the system cannot follow it until "new" is made.
        if identity(Path(os.path.realpath(target))) in protected:
            raise BadValueError(
                f"{target} is an input, and inputs are never replaced. Choose another output."
            )


def check_free(target: Path, overwrite: bool) -> None:
    """Refuse an existing file before the work is done. Writing it checks again."""
    if not overwrite and os.path.lexists(target):
        raise FileError(f"{target} exists; choose another name or pass overwrite=True.")


def check_picture_target(target: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse a target for an 8-bit picture before the work is done."""
    suffixes = [suffix for suffix, format in WRITABLE.items() if "uint8" in format.dtypes]
    if target.suffix.lower() not in suffixes:
        raise BadValueError(f"Cannot write {target}; end its name in one of {' '.join(suffixes)}.")
    check_not_inputs([target], inputs)
    check_free(target, overwrite)


def picture_format(channels: int, dtype: str, *, coloured: bool) -> str:
    """Return the texture format for so many channels. A lookup (`coloured`) turns grey into RGB."""
    letters = "rgba" if channels == 4 else "r" if channels == 1 and not coloured else "rgb"
    return letters + _FORMAT_SUFFIXES[dtype]


def save_picture(
    pixels: np.ndarray,
    target: Path,
    overwrite: bool = False,
    metadata: Metadata | None = None,
    alpha: str | None = None,
) -> None:
    encoded = encode_picture(pixels, target.suffix, metadata, alpha)
    _make_folder(target)
    with writing(target, overwrite) as file:
        file.write(encoded)


def save_array(array: np.ndarray, target: Path, overwrite: bool = False) -> None:
    _make_folder(target)
    with writing(target, overwrite) as file:
        write_npy(file, array)


def _make_folder(target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(
            f"Cannot make the folder {target.parent}: {error.strerror}. Choose another output."
        ) from None
