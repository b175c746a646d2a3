"""Which tests run without --all.

Nearly all of a test's time goes to compiling shaders. So the core suite runs every test that needs
no large package, but only a few cases of those that compile many.
"""

import math
import zlib
from collections import defaultdict

_MOST_CASES = 2
_SWEEPING = {"tuning", "implied_tuning"}


def core_of(items):
    kept, sweeps = set(), defaultdict(list)
    for item in items:
        if item.get_closest_marker("ecosystem"):
            continue
        if item.get_closest_marker("sweep") or not _SWEEPING.isdisjoint(_values_of(item)):
            sweeps[item.path, item.originalname].append(item)
        else:
            kept.add(item)
    for cases in sweeps.values():
        kept.update(_varied(cases, min(math.ceil(len(cases) / 6), _MOST_CASES)))
    return [item for item in items if item in kept]


def _values_of(item):
    return item.callspec.params if hasattr(item, "callspec") else {}


def _varied(cases, count):
    """Yield cases that repeat few of each other's parameters, the same ones on every run."""
    left, seen = sorted(cases, key=lambda case: zlib.crc32(case.nodeid.encode())), set()

    def parts(case):
        return set(enumerate(case.callspec.id.split("-")))

    for _ in range(count):
        chosen = max(left, key=lambda case: len(parts(case) - seen))
        left.remove(chosen)
        seen |= parts(chosen)
        yield chosen
