"""The raw GL entry points that moderngl does not offer, or offers with side effects."""

from collections.abc import Callable
from ctypes import CFUNCTYPE, PYFUNCTYPE, byref, c_int, c_int64, c_uint
from typing import TYPE_CHECKING, Any

from texbridge.gl.signatures import SIGNATURES, TYPES

# The texture unit for queries and transfers. No shader reads from it.
SPARE_UNIT = 7
# Functions that start like this only read or set state. They return sooner than the GIL could be
# released and taken again, so they keep it.
_BRIEF = ("Active", "Bind", "GetInteger", "GetTextureLevel", "GetTextureParameter", "Is", "Use")


def _needs_no_conversion(name: str, signature: str) -> bool:
    """Say whether ctypes passes the arguments rightly by itself, which takes half the time.

    It does for 32-bit integers, and for the ctypes arrays and pointers of queries and binds.
    """
    takes_arrays = name.startswith("Bind") or (name.startswith("Get") and name.endswith("v"))
    return set(signature[2:]) <= set("biup" if takes_arrays else "biu")


class Api:
    """One context's GL functions, named without their `gl` prefix."""

    def __init__(self, load: Callable[[str], int]) -> None:
        for name, signature in SIGNATURES.items():
            result, *arguments = (TYPES[letter] for letter in signature.replace(" ", ""))
            if _needs_no_conversion(name, signature):
                arguments = []
            prototype = PYFUNCTYPE if name.startswith(_BRIEF) else CFUNCTYPE
            setattr(self, name, prototype(result, *arguments)(load("gl" + name)))
        # Queries write here. Code on the path of every call uses the cell without `ask`.
        self.cell, self._long = c_int(), c_int64()
        self.cell_pointer, self._long_pointer = byref(self.cell), byref(self._long)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., Any]: ...

    def ask(self, getter: Callable[..., Any], *arguments: int) -> int:
        """Return the one integer that a `Get...iv` or `Gen...` function writes."""
        getter(*arguments, self.cell_pointer)
        return self.cell.value

    def ask64(self, getter: Callable[..., Any], *arguments: int) -> int:
        """Return the one integer that a `GetInteger64...` function writes."""
        getter(*arguments, self._long_pointer)
        return self._long.value

    def integer(self, name: int) -> int:
        """Return one value of the context's state."""
        self.GetIntegerv(name, self.cell_pointer)
        return self.cell.value

    def delete(self, deleter: Callable[..., Any], name: int) -> None:
        """Delete one object through a `Delete...s` function."""
        deleter(1, byref(c_uint(name)))

    def take_error(self) -> int:
        """Return the pending error, or 0, and clear it."""
        first = error = int(self.GetError())
        # A driver keeps at most one flag per kind of error; a lost context never stops reporting.
        for _ in range(8):
            error = error and self.GetError()
        return first
