"""What the engine needs of every source."""

from typing import Any, Protocol

import numpy as np

from texbridge.engine.pixels import Pixels
from texbridge.engine.plan.passes import SourcePart
from texbridge.engine.spec import Hardware
from texbridge.errors import BadIndexError, LimitError

MAX_SIDE = 2**20


class Kind(Protocol):
    """What a source is, as a tuple that is quick to make and equal from frame to frame."""

    def __hash__(self) -> int: ...

    def pixels(self, hardware: Hardware) -> Pixels: ...


class Reader:
    """A source that has been opened. It is bound only when a plan runs."""

    kind: Kind
    facts: Any = None  # What the user stated of it; see tb.Source.
    items = 1
    taken_from = 0  # The size of the batch, if it may hold only the item that was asked for.
    texture_name = 0  # The GL names of what it reads, to notice an output that is the same.
    buffer_name = 0
    bare_array: np.ndarray | None = None  # Its values, if the user gave them as a plain array.

    def bind(self, part: SourcePart) -> None:
        """Put the pixels, or the part that a pass needs, on the source's texture unit."""
        raise NotImplementedError


def batch_index(index: int, count: int) -> int:
    if not -count <= index < count:
        raise BadIndexError(f"batch is {index}, but there are {count} pictures in the batch.")
    return index % count


def check_sides(what: str, size: tuple[int, int]) -> None:
    if max(size) > MAX_SIDE:
        raise LimitError(f"{what} is {size[0]}×{size[1]}; the limit is {MAX_SIDE:,} pixels a side.")
