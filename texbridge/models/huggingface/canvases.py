"""The size rules of the processors that cut a picture into patches or tiles.

Each takes the settings, the picture's size, and how many pictures its sample or video has. As in
size_rules.py, each keeps its reference's order of float operations.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from texbridge.errors import BadValueError
from texbridge.geometry.arithmetic import Size
from texbridge.models.huggingface import steps
from texbridge.models.huggingface.settings import Settings

_MOST_ELONGATION = 200
_IDEFICS_MOST_SIDE = 4096


class Canvas(NamedTuple):
    """What is cut up."""

    size: Size
    picture: Size | None = None  # What the picture is resized to, where that leaves padding.
    stages: tuple[Size, ...] = ()  # The resizes that come before that one.
    is_squared: bool = False  # Whether the picture is padded to a square first, and not cut.


Rule = Callable[[Settings, Size, int], Canvas]


def if_resizing(rule: Rule) -> Rule:
    return lambda settings, size, count: (
        rule(settings, size, count) if settings.is_on("do_resize") else Canvas(size)
    )


# Patches, within a budget of pixels


def _merged_side(settings: Settings) -> int:
    return settings.pixels("patch_size") * settings.count("merge_size")


def _pixel_budget(settings: Settings) -> tuple[int, int]:
    sides = settings.sides("size", ["longest_edge shortest_edge"])
    return sides["shortest_edge"], sides["longest_edge"]


def _within_budget(size: Size, step: int, least: int, most: int, frames: int = 1) -> Canvas:
    """Round the sides to steps, and scale them if all frames then have too few or many pixels."""
    if max(size) / min(size) > _MOST_ELONGATION:
        raise BadValueError(
            f"The picture is {size[0]}×{size[1]}, but this processor takes none that is more than "
            f"{_MOST_ELONGATION} times as long as it is wide. Crop or pad it."
        )
    counts, pixels = [round(side / step) for side in size], frames * math.prod(size)
    rounded = frames * math.prod(counts) * step**2
    if rounded > most:
        counts = [max(math.floor(side / math.sqrt(pixels / most) / step), 1) for side in size]
    elif rounded < least:
        counts = [math.ceil(side * math.sqrt(least / pixels) / step) for side in size]
    return Canvas((counts[0] * step, counts[1] * step))


def _clip_within_budget(settings: Settings, size: Size, frames: int, most: int) -> Canvas:
    step, depth = _merged_side(settings), settings.count("temporal_patch_size")
    if min(size) < step:
        scale = step / min(size)
        size = int(size[0] * scale), int(size[1] * scale)
    return _within_budget(size, step, _pixel_budget(settings)[0], most, frames + -frames % depth)


def qwen2(settings: Settings, size: Size, _: int) -> Canvas:
    return _within_budget(size, _merged_side(settings), *_pixel_budget(settings))


def qwen2_video(settings: Settings, size: Size, frames: int) -> Canvas:
    step, (least, most) = _merged_side(settings), _pixel_budget(settings)
    if settings.is_on("cap_pixels_per_frame"):
        total = int(settings.pixels("max_video_tokens") * step * step * 0.9)
        share = total * settings.count("temporal_patch_size") // frames
        most = max(min(most, share), int(least * 1.05))
    return _within_budget(size, step, least, most)


def qwen3_video(settings: Settings, size: Size, frames: int) -> Canvas:
    least, most = _pixel_budget(settings)
    if settings.is_on("cap_pixels_per_frame"):
        cap = settings.pixels("max_video_tokens") * _merged_side(settings) ** 2
        most = max(min(cap, most // frames), int(least * 1.05)) * frames
    return _clip_within_budget(settings, size, frames, most)


def glm4v(settings: Settings, size: Size, _: int) -> Canvas:
    return _clip_within_budget(settings, size, 1, _pixel_budget(settings)[1])


def siglip2(settings: Settings, size: Size, _: int) -> Canvas:
    """Bisect for the largest scale at which the patches fit."""
    patch, most = settings.pixels("patch_size"), settings.pixels("max_num_patches")

    def counts(scale: float) -> list[int]:
        return [math.ceil(side * scale / patch) for side in size]

    low, high = 1e-5 / 10, 100.0
    while high - low >= 1e-5:
        middle = (low + high) / 2
        low, high = (middle, high) if math.prod(counts(middle)) <= most else (low, middle)
    across, down = counts(low)
    return Canvas((across * patch, down * patch))


def gemma4(settings: Settings, size: Size, _: int) -> Canvas:
    tokens = settings.pixels("max_soft_tokens")
    step = settings.pixels("patch_size") * settings.count("pooling_kernel_size")
    scale = math.sqrt(tokens * step**2 / math.prod(size))
    across, down = (math.floor(scale * side / step) for side in size)
    if not (across and down):
        length = min(max(size) // min(size), tokens)
        across, down = (length, 1) if across else (1, length)
    return Canvas((across * step, down * step))


# Tiles


def _grids(most: int) -> Iterator[Size]:
    """Yield all arrangements of up to so many tiles."""
    for first in range(1, most + 1):
        for second in range(1, most // first + 1):
            yield first, second


def grid_number(grid: Size, most: int) -> int:
    """Return Mllama's ID of an arrangement."""
    return list(_grids(most)).index(grid[::-1]) + 1


def internvl(settings: Settings, size: Size, _: int) -> Canvas:
    """Take the grid of the nearest shape, and of equal ones the largest that is half filled."""
    tile, best, least_error = settings.size("size"), (1, 1), math.inf
    if not settings.is_on("crop_to_patches"):
        return Canvas(tile)
    least = settings.count("min_patches")
    grids = (grid for grid in _grids(settings.count("max_patches")) if math.prod(grid) >= least)
    for grid in sorted(grids, key=math.prod):
        error = abs(size[0] / size[1] - grid[0] / grid[1])
        is_filled = 2 * math.prod(size) > math.prod(tile) * math.prod(grid)
        if error < least_error or (error == least_error and is_filled):
            best, least_error = grid, error
    return Canvas((best[0] * tile[0], best[1] * tile[1]))


def idefics3(settings: Settings, size: Size, _: int) -> Canvas:
    """Resize, then stretch to whole tiles. The overview is made from the result of both."""
    tile = steps.idefics_tile(settings)
    if settings.is_on("do_resize"):
        sides = settings.resize_sides(["longest_edge", "height width"])
        longest = sides.get("longest_edge")
        if longest:
            size = _with_long_side(size, longest, lambda short: short + short % 2)
        else:
            size = sides["width"], sides["height"]
        if longest and max(size) > _IDEFICS_MOST_SIDE:
            size = _with_long_side(size, _IDEFICS_MOST_SIDE, int)
    if not settings.is_on("do_image_splitting") or max(size) <= tile[0]:
        return Canvas(tile, stages=(size,))

    def in_tiles(side: int) -> int:
        return math.ceil(side / tile[0]) * tile[0]

    stretched = _with_long_side(size, in_tiles(max(size)), in_tiles)
    return Canvas(stretched, stages=(size, stretched))


def _with_long_side(size: Size, side: int, rounding: Callable[[int], int]) -> Size:
    shape = size[0] / size[1]
    if shape >= 1:
        return side, max(rounding(int(side / shape)), 1)
    return max(rounding(int(side * shape)), 1), side


def _inside(size: Size, box: tuple[Any, Any], rounding: Callable[[float], int]) -> Size:
    """Scale into a box, keeping the shape."""
    across, down = box[0] / size[0], box[1] / size[1]
    if across < down:
        return int(box[0]), int(min(max(rounding(size[1] * across), 1), box[1]))
    return int(min(max(rounding(size[0] * down), 1), box[0])), int(box[1])


def llava_next(settings: Settings, size: Size, _: int) -> Canvas:
    """Take the listed canvas that keeps the most pixels, and of those the smallest."""

    def merit(canvas: Size) -> tuple[int, int]:
        scale = min(canvas[0] / size[0], canvas[1] / size[1])
        kept = min(int(size[0] * scale) * int(size[1] * scale), math.prod(size))
        return kept, -math.prod(canvas)

    best = max(settings.listed_sizes("image_grid_pinpoints"), key=merit)
    return Canvas(best, _inside(size, best, math.ceil))


def llava_onevision(settings: Settings, size: Size, count: int) -> Canvas:
    if count > 1:
        return Canvas(steps.llava_tile(settings), is_squared=True)
    return llava_next(settings, size, count)


def _least_enlarging(size: Size, tile: int, most: int, number: type, largest: bool = False) -> Size:
    """Return the smallest canvas that enlarges least, or if none can, that shrinks least."""
    canvases = [(across * tile, down * tile) for across, down in _grids(most)]
    scales = (np.array(canvases, number) / np.array(size, number)).min(1)
    scale = scales.max() if largest or scales.max() < 1 else scales[scales >= 1].min()
    return min((canvases[index] for index in np.flatnonzero(scales == scale)), key=math.prod)


def mllama(settings: Settings, size: Size, _: int) -> Canvas:
    tile = steps.square_size(settings)[0]
    canvas = _least_enlarging(size, tile, settings.count("max_image_tiles"), np.float64)
    across, down = (min(max(side, tile), room) for side, room in zip(size, canvas, strict=True))
    return Canvas(canvas, _inside(size, (across, down), math.floor))


def llama4(settings: Settings, size: Size, _: int) -> Canvas:
    """Like `mllama`, but whatever is worked out from the canvas's sides is in float32."""
    tile, fills = steps.square_size(settings)[0], settings.is_on("resize_to_max_canvas")
    canvas = _least_enlarging(size, tile, settings.count("max_patches"), np.float32, fills)
    across, down = (
        np.float32(room) if fills or room < side else max(side, tile)
        for side, room in zip(size, canvas, strict=True)
    )
    return Canvas(canvas, _inside(size, (across, down), math.floor))
