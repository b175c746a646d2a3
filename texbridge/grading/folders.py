"""Finding a batch's inputs in folders, with a record of all that is passed over."""

import os
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from pathlib import Path

from texbridge.errors import FileError
from texbridge.io.outputs import identity

# The last two rows are formats that we do not read. Their jobs fail with the format's name, so
# that a folder of them does not pass for done.
PICTURE_SUFFIXES = (
    ".apng", ".avif", ".bmp", ".dds", ".dib", ".exr", ".gif", ".hdr", ".ico", ".j2k", ".jfif",
    ".jp2", ".jpe", ".jpeg", ".jpf", ".jpg", ".jpx", ".jxl", ".mpo", ".pbm", ".pcx", ".pfm", ".pgm",
    ".png", ".pnm", ".ppm", ".psd", ".qoi", ".rgbe", ".sgi", ".tga", ".tif", ".tiff", ".webp",
    ".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".raf", ".rw2",
    ".dcm", ".dpx", ".heic", ".heif", ".jxr", ".ktx", ".ktx2", ".pam",
)  # fmt: skip
_MOST_NAMES_SHOWN = 8


class Search:
    """The files that some paths name or hold. Links are followed."""

    def __init__(self, paths: Iterable[Path], suffixes: Collection[str], output: Path) -> None:
        self.found: dict[Path, Path] = {}  # For each file, its name below the output folder.
        self._folders: set[Hashable] = set()
        self._suffixes, self._output = suffixes, identity(output)
        self._skipped: dict[str, list[Path]] = defaultdict(list)
        for path in paths:
            if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long.)
                self._walk(path, path, {identity(path)})
            else:
                self.found[path] = Path(path.name)

    def notes(self) -> list[str]:
        """Return a line for each reason to skip, with the first few names."""
        return [
            ", ".join(map(str, paths[:_MOST_NAMES_SHOWN]))
            + f" and {len(paths) - _MOST_NAMES_SHOWN:,} more" * (len(paths) > _MOST_NAMES_SHOWN)
            + f" ({reason})"
            for reason, paths in self._skipped.items()
        ]

    def holds(self, path: Path) -> bool:
        """Say whether a file of the kind that is read lies in or below a folder that was searched.

        It may have been skipped, because it is hidden or in the output folder.
        """
        real, spelt = Path(os.path.realpath(path)), Path(os.path.abspath(path))  # noqa: PTH100
        return (
            os.path.isfile(real)  # noqa: PTH113
            and real.suffix.lower() in self._suffixes
            and not self._folders.isdisjoint(map(identity, (*real.parents, *spelt.parents)))
        )

    def _walk(self, folder: Path, top: Path, ancestors: set[Hashable]) -> None:
        self._folders |= ancestors
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: (_is_folder(entry), entry.name))
        except OSError as error:
            raise FileError(
                f"Cannot list {folder}: {error.strerror}. Check its permissions."
            ) from None
        for entry in entries:
            path, is_folder = Path(entry.path), _is_folder(entry)
            if reason := self._reason_to_skip(path, is_folder, ancestors):
                self._skipped[reason].append(path)
            elif is_folder:
                self._walk(path, top, ancestors | {identity(path)})
            else:
                self.found[path] = path.relative_to(top)

    def _reason_to_skip(self, path: Path, is_folder: bool, ancestors: set[Hashable]) -> str:
        if is_folder and identity(path) in ancestors:
            return "a link to a folder that holds it"
        if is_folder and identity(path) == self._output:
            return "the output folder"
        if path.name.startswith("."):
            return "hidden"
        if not is_folder and path.suffix.lower() not in self._suffixes:
            return "not a suffix that this command looks for"
        return ""


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # It is a link that cannot be followed.
        return False
