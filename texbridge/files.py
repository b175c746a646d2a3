"""Reading and writing files, with the system's errors turned into the library's."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from texbridge.errors import (
    BadTypeError,
    BadValueError,
    FileError,
    LimitError,
    MissingFileError,
    TexbridgeError,
)

PathLike = str | os.PathLike[str]

MAX_FILE_BYTES = 2**32


def as_path(path: PathLike) -> Path:
    """Return `path` as a Path, or refuse what cannot name a file."""
    try:
        result = Path(path)
    except TypeError:
        raise BadTypeError(
            f"Got {type(path).__name__} for a file's path; pass a str or a pathlib.Path."
        ) from None
    try:
        encoded = os.fsencode(result)
    except UnicodeError:
        raise BadValueError(
            f"The path {str(result)!r} holds a character that no file's name can; remove it."
        ) from None
    if b"\0" in encoded:
        raise BadValueError(f"The path {str(result)!r} holds a NUL character; remove it.")
    return result


@contextmanager
def reading(path: PathLike) -> Iterator[BinaryIO]:
    """Open an ordinary file of at most 4 GiB for reading."""
    path = as_path(path)
    with _reporting(path, "read"):
        status = path.stat()
        # Opening a pipe can block for ever, and a device may never end.
        if not stat.S_ISREG(status.st_mode):
            raise FileError(f"{path} is a folder, a pipe or a device; name an ordinary file.")
        if status.st_size > MAX_FILE_BYTES:
            raise LimitError(
                f"{path} has {status.st_size:,} bytes; the limit is 4 GiB. Use a smaller file."
            )
        with path.open("rb") as file:
            yield file


@contextmanager
def writing(path: PathLike, overwrite: bool = False) -> Iterator[BinaryIO]:
    """Write a file whole or not at all: it appears only when the block ends without an error."""
    path = as_path(path)
    with _reporting(path, "write"):
        target = Path(os.path.realpath(path))  # Replace a link's file, not the link.
        if replacing := target.exists():
            if not target.is_file():
                raise FileError(f"{path} is a folder, a pipe or a device; name an ordinary file.")
            if not overwrite:
                raise FileExistsError
        temporary = target.with_name(f".texbridge-{os.urandom(8).hex()}.tmp")
        try:
            with temporary.open("xb") as file:
                if replacing:
                    temporary.chmod(stat.S_IMODE(target.stat().st_mode))
                yield file
                if replacing:
                    # Some file systems report a full disk only now, while the old file is whole.
                    file.flush()
                    os.fsync(file.fileno())
            if overwrite:
                temporary.replace(target)
            else:
                _rename_to_new(temporary, target)
        finally:
            temporary.unlink(missing_ok=True)


def _rename_to_new(temporary: Path, target: Path) -> None:
    target.touch(exist_ok=False)  # This fails if another writer came first.
    try:
        temporary.replace(target)
    finally:
        if temporary.exists():
            target.unlink()


@contextmanager
def _reporting(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except TexbridgeError:
        raise
    except FileExistsError:
        raise FileError(f"{path} exists; choose another name or pass overwrite=True.") from None
    except FileNotFoundError:
        missing = "it" if verb == "read" else "its folder"
        raise MissingFileError(
            f"Cannot {verb} {path}: {missing} does not exist. Check the path."
        ) from None
    except OSError as error:
        raise FileError(f"Cannot {verb} {path}: {error.strerror or error}.") from error
