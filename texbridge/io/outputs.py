"""Writing the tools' results: whole or not at all, and never over a file unasked."""

import os
from pathlib import Path

import numpy as np

from texbridge.errors import BadValueError, FileError
from texbridge.files import writing
from texbridge.io.picture_encoding import WRITABLE, encode_picture
from texbridge.io.picture_metadata import Metadata

_DEPTH_NAMES = {"uint8": "8", "uint16": "16", "int32": "32i", "float32": "32f"}


def check_free(target: Path, overwrite: bool) -> None:
    """Refuse an existing file before the work is done. Writing it checks again."""
    if not overwrite and os.path.lexists(target):
        raise FileError(f"{target} exists; choose another name or pass --overwrite.")


def check_picture_target(target: Path, overwrite: bool) -> None:
    if target.suffix.lower() not in WRITABLE:
        raise BadValueError(f"Cannot write {target}; end its name in one of {' '.join(WRITABLE)}.")
    check_free(target, overwrite)


def picture_format(channels: int, dtype: str, *, coloured: bool) -> str:
    """Return the texture format that keeps so many channels, and the colours of a lookup."""
    letters = "rgba" if channels == 4 else "r" if channels == 1 and not coloured else "rgb"
    return letters + _DEPTH_NAMES[dtype]


def save_picture(
    pixels: np.ndarray, target: Path, overwrite: bool = False, metadata: Metadata | None = None
) -> None:
    encoded = encode_picture(pixels, target.suffix, metadata)
    _make_folder(target)
    with writing(target, overwrite) as file:
        file.write(encoded)


def save_array(array: np.ndarray, target: Path, overwrite: bool = False) -> None:
    _make_folder(target)
    with writing(target, overwrite) as file:
        np.save(file, array, allow_pickle=False)


def _make_folder(target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(
            f"Cannot make the folder {target.parent}: {error.strerror}. Choose another output."
        ) from None
