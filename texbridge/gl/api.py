"""The raw GL entry points that moderngl does not offer, or offers with side effects."""

from collections.abc import Callable
from ctypes import CFUNCTYPE, byref, c_int, c_int64, c_uint
from typing import TYPE_CHECKING, Any

from texbridge.gl.signatures import SIGNATURES, TYPES

# The texture unit for queries and transfers. Shaders read from the ones below it.
SPARE_UNIT = 4


class Api:
    """One context's GL functions, named without their `gl` prefix."""

    def __init__(self, load: Callable[[str], int]) -> None:
        for name, signature in SIGNATURES.items():
            result, *arguments = (TYPES[letter] for letter in signature.replace(" ", ""))
            setattr(self, name, CFUNCTYPE(result, *arguments)(load("gl" + name)))
        self._int, self._long = c_int(), c_int64()
        self._int_pointer, self._long_pointer = byref(self._int), byref(self._long)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., Any]: ...

    def ask(self, getter: Callable[..., Any], *arguments: int) -> int:
        """Return the one integer that a `Get...iv` or `Gen...` function writes."""
        getter(*arguments, self._int_pointer)
        return self._int.value

    def ask64(self, getter: Callable[..., Any], *arguments: int) -> int:
        """Return the one integer that a `GetInteger64...` function writes."""
        getter(*arguments, self._long_pointer)
        return self._long.value

    def integer(self, name: int) -> int:
        """Return one value of the context's state."""
        self.GetIntegerv(name, self._int_pointer)
        return self._int.value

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
