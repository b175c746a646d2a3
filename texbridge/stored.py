"""How pickles name our classes, so that they open wherever the code moves."""

import sys
from collections.abc import Iterable

# Modules that released pickles name, and that no longer exist. Their classes are all public.
_FORMER_MODULES = (
    "texbridge.convert.geometry",
    "texbridge.convert.transform",
    "texbridge.convert.yuv",
)


def name_publicly(things: Iterable[object]) -> None:
    """Make new pickles say `texbridge.Roi`, and let stored ones find their classes there."""
    for thing in things:
        if isinstance(thing, type):
            thing.__module__ = "texbridge"
    for name in _FORMER_MODULES:
        sys.modules.setdefault(name, sys.modules["texbridge"])
