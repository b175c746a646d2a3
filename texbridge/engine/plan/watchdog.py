"""Keeping each dispatch short. Windows resets a GPU that spends two seconds on one."""

import itertools
import math
from collections.abc import Iterable

from texbridge.engine.plan.passes import Pass, Schedule

_FETCHES_FOR_SHADING = 4  # What the rest of a thread's work is counted as.


def bounded(schedule: Schedule, most: float) -> Schedule:
    """Split the passes that make over `most` fetches, and flush after every so many."""
    if sum(map(_fetches, schedule.passes)) <= most:
        return schedule
    queued = 0

    def paced(passes: Iterable[Pass]) -> tuple[Pass, ...]:
        nonlocal queued
        found = []
        for piece in itertools.chain.from_iterable(_pieces(each, most) for each in passes):
            flushes = queued + _fetches(piece) > most
            queued = _fetches(piece) + (0 if flushes else queued)
            found.append(piece._replace(flushes=flushes))
        return tuple(found)

    return schedule._replace(
        range_passes=paced(schedule.range_passes),
        blur_passes=paced(schedule.blur_passes),
        steps=tuple((window, paced(passes)) for window, passes in schedule.steps),
    )


def _fetches(each: Pass) -> int:
    total = each.threads * each.fetches if each.all_fetches is None else each.all_fetches
    return total + each.threads * _FETCHES_FOR_SHADING


def _pieces(whole: Pass, most: float) -> list[Pass]:
    """Cut a pass into boxes of its work groups; see glsl/lib/threads.glsl."""
    if _fetches(whole) <= most:
        return [whole]
    group_threads = -(-whole.threads // math.prod(whole.groups))
    room = max(int(most) // (group_threads * (whole.fetches + _FETCHES_FOR_SHADING)), 1)
    sides = []
    for count in whole.groups:
        sides.append(min(count, room))
        room //= sides[-1]
    pieces: list[Pass] = []
    starts = [range(0, count, side) for count, side in zip(whole.groups, sides, strict=True)]
    for z, y, x in itertools.product(*reversed(starts)):
        width, height, depth = (
            min(side, count - start)
            for side, count, start in zip(sides, whole.groups, (x, y, z), strict=True)
        )
        pieces.append(
            whole._replace(
                groups=(width, height, depth),
                uniforms=(*whole.uniforms, ("firstGroup", (x, y, z))),
                threads=width * height * depth * group_threads,
                barrier=0 if pieces else whole.barrier,
                all_fetches=None,
            )
        )
    return pieces
