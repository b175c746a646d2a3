"""How a family cuts pictures into blocks, which are tiles or patches, and lines those up."""

import itertools
from collections.abc import Callable
from typing import Literal, NamedTuple

from texbridge.engine.store import Order
from texbridge.geometry.arithmetic import Size
from texbridge.models.huggingface.canvases import Rule
from texbridge.models.huggingface.settings import Settings

# From the blocks of each picture of each sample, and the room that a picture gets, to the leading
# axes of the result and each picture's first block. What lies between is zero.
Stacking = Callable[[list[list[int]], int], tuple[tuple[int, ...], list[int]]]


class Cutting(NamedTuple):
    # None where the caller's boxes take the place of a rule.
    canvas: Rule | None
    order: Callable[[Settings], Order]
    stacking: Stacking
    # The blocks that each picture has room for, where a setting and not the largest one decides.
    room: Callable[[Settings], int] | None = None
    anchor: Literal["top_left", "centre"] = "top_left"  # Of the picture on its canvas.
    # Where the whole picture goes as one more tile: "first", or "last" if there are several.
    overview: str | None = None
    in_patches: bool = False  # Whether a patch is a row of the result. A tile is (3, H, W).


def tiles(size_of: Callable[[Settings], Size]) -> Callable[[Settings], Order]:
    def order(settings: Settings) -> Order:
        width, height = size_of(settings)
        return Order((("channel", 3), ("y", height), ("x", width)))

    return order


def patches(settings: Settings) -> Order:
    side = settings.pixels("patch_size")
    return Order((("y", side), ("x", side), ("channel", 3)))


def merged_patches(time: str) -> Callable[[Settings], Order]:
    """Neighbouring patches lie together, and each holds several of a "copy" or of a "frame"."""

    def order(settings: Settings) -> Order:
        side, merge = settings.pixels("patch_size"), settings.count("merge_size")
        depth = time, settings.count("temporal_patch_size")
        return Order((("y", merge), ("x", merge), ("channel", 3), depth, ("y", side), ("x", side)))

    return order


def _end_to_end(counts: list[int], first: int = 0) -> list[int]:
    return list(itertools.accumulate(counts, initial=first))[:-1]


def joined(samples: list[list[int]], _: int) -> tuple[tuple[int, ...], list[int]]:
    counts = list(itertools.chain(*samples))
    return (sum(counts),), _end_to_end(counts)


def by_picture(samples: list[list[int]], room: int) -> tuple[tuple[int, ...], list[int]]:
    pictures = sum(map(len, samples))
    return (pictures, room), [index * room for index in range(pictures)]


def by_sample(samples: list[list[int]], _: int) -> tuple[tuple[int, ...], list[int]]:
    most = max(map(sum, samples))
    starts = (_end_to_end(counts, index * most) for index, counts in enumerate(samples))
    return (len(samples), most), list(itertools.chain(*starts))


def by_sample_and_picture(samples: list[list[int]], room: int) -> tuple[tuple[int, ...], list[int]]:
    shape, starts = by_sample([[1] * len(counts) for counts in samples], 1)
    return (*shape, room), [start * room for start in starts]
