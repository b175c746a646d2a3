"""The answers of a format that has one picture and no metadata."""

from typing import IO

from texbridge.io.metadata import Metadata


def decode_unloaded(image: object) -> None:
    return None


def has_more_frames(file: IO[bytes]) -> bool:
    return False


def read_metadata(file: IO[bytes]) -> Metadata:
    return Metadata()
