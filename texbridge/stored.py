"""What lets stored pickles open in later releases: versions, and names that do not move."""

import sys
from collections.abc import Iterable
from typing import Any, ClassVar

from texbridge import checks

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


class Versioned:
    """Gives a frozen dataclass's pickle a format version. Fields that it lacks take defaults."""

    _FORMAT: ClassVar[int] = 1

    def __getstate__(self) -> dict[str, Any]:
        return {"version": self._FORMAT, **vars(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        fields = checks.pickled_fields(type(self).__name__, state, self._FORMAT)
        for name in self.__dataclass_fields__:  # type: ignore[attr-defined]
            vars(self)[name] = fields[name] if name in fields else getattr(type(self), name)
