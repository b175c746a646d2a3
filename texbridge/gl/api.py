"""The raw GL entry points that moderngl does not offer, or offers with side effects."""

from array import array
from collections.abc import Callable
from ctypes import CFUNCTYPE, PYFUNCTYPE, byref, c_int, c_int64, c_uint
from typing import TYPE_CHECKING, Any

from texbridge.errors import DriverError
from texbridge.gl.signatures import SIGNATURES, TYPES

# The texture unit for queries and transfers. No shader reads from it.
SPARE_UNIT = 7
# A query that fails writes nothing, so its answer is first set to this, which none gives. Python
# compares numbers below 2**30 fastest.
UNANSWERED = -(2**30) + 1
_BLANK = array("i", [UNANSWERED] * 6)
# Functions that start like this only read or set state. They return sooner than the GIL could be
# released and taken again, so they keep it.
_BRIEF = ("Active", "Bind", "GetInteger", "Is", "PixelStore", "Use")


def _needs_no_conversion(name: str, signature: str) -> bool:
    """Say whether ctypes passes the arguments rightly by itself, which takes half the time.

    It does for 32-bit integers, and for the ctypes arrays and pointers of queries and binds.
    """
    takes_arrays = name.startswith("Bind") or (name.startswith("Get") and name.endswith("v"))
    return set(signature[2:]) <= set("biup" if takes_arrays else "biu")


class Api:
    """One context's GL functions, named without their `gl` prefix."""

    __slots__ = (*SIGNATURES, "_cells", "_long", "_pointer", "_pointers")

    def __init__(self, load: Callable[[str], int]) -> None:
        for name, signature in SIGNATURES.items():
            result, *arguments = (TYPES[letter] for letter in signature.replace(" ", ""))
            if _needs_no_conversion(name, signature):
                arguments = []
            is_brief = name.startswith(_BRIEF) or name.endswith("Parameteriv")
            prototype = PYFUNCTYPE if is_brief else CFUNCTYPE
            setattr(self, name, prototype(result, *arguments)(load("gl" + name)))
        # Queries write here. Python indexes an array faster than it reaches into a ctypes value.
        self._cells, self._long = array("i", _BLANK), c_int64()
        self._pointers = [byref(c_int.from_buffer(self._cells, 4 * n)) for n in range(len(_BLANK))]
        self._pointer = self._pointers[0]

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., Any]: ...

    def ask(self, getter: Callable[..., Any], *arguments: int) -> int:
        """Return the one integer that a `Get...iv` or `Gen...` function writes."""
        cells = self._cells
        cells[0] = UNANSWERED
        getter(*arguments, self._pointer)
        if (answer := cells[0]) == UNANSWERED:
            raise self.unanswered(*arguments)
        return answer

    def ask64(self, getter: Callable[..., Any], *arguments: int) -> int:
        """Return the one integer that a `GetInteger64...` function writes."""
        self._long.value = UNANSWERED
        getter(*arguments, byref(self._long))
        if (answer := self._long.value) == UNANSWERED:
            raise self.unanswered(*arguments)
        return answer

    def integer(self, name: int, index: int | None = None) -> int:
        """Return one value of the context's state. Every call needs some, and `ask` is slower."""
        cells = self._cells
        cells[0] = UNANSWERED
        if index is None:
            self.GetIntegerv(name, self._pointer)
        else:
            self.GetIntegeri_v(name, index, self._pointer)
        if (answer := cells[0]) == UNANSWERED:
            raise self.unanswered(name)
        return answer

    def integers(self, names: tuple[int, ...], index: int) -> list[int]:
        """Return up to six values of one binding point or draw buffer."""
        cells, get = self._cells, self.GetIntegeri_v
        cells[:] = _BLANK
        for name, pointer in zip(names, self._pointers):  # noqa: B905 (the keyword is slow)
            get(name, index, pointer)
        answers = cells.tolist()[: len(names)]
        if UNANSWERED in answers:
            raise self.unanswered(names[answers.index(UNANSWERED)])
        return answers

    def unanswered(self, *arguments: int) -> DriverError:
        """Return the error for a query that failed, and clear GL's own."""
        return DriverError(
            f"The GL driver did not answer the query ({', '.join(map(hex, arguments))}); its error "
            f"is {self.take_error():#06x}. If the context was lost, create a new one. Otherwise "
            "update the driver."
        )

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
