"""What every source is."""

import numpy as np

from texbridge.engine.plan.passes import SourcePart
from texbridge.engine.spec import Pixels
from texbridge.errors import BadIndexError, LimitError
from texbridge.gl.device import Device
from texbridge.gl.tuning import Tuning

MAX_SIDE = 2**20


class Source:
    """Pictures that have been checked and described. They are bound only when a plan runs."""

    __slots__ = ("device", "pixels")

    device: Device
    pixels: Pixels
    texture_name = 0  # The GL names of what it reads, to notice an output that is the same.
    buffer_name = 0
    is_list = False  # Whether each of its pictures is a texture of its own.
    is_one_item = False  # Whether it holds only the batch item that was asked for.

    def host_values(self) -> np.ndarray | None:
        """Return the values if they can be looked at without waiting for the GPU."""
        return None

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


def is_worth_copying(tuning: Tuning, size: tuple[int, int]) -> bool:
    least = tuning.least_copied_pixels
    return least is not None and size[0] * size[1] >= least
