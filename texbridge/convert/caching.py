"""What lets a steady frame repeat no work."""

import functools
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")

KEYWORD_CACHES: list[Any] = []  # One for each direction.

_IMMUTABLE_TYPES = (int, float, str, type, type(None))


class _MutableError(Exception):
    """Keeps a call out of a cache."""


def cached_by_keywords(function: Callable[[Any, dict[str, Any]], T]) -> Callable[..., T]:
    """Cache a function of something frozen and the user's keywords, where none of those can change.

    Being hashable is not enough: a PyTorch tensor is, and it can change. Being equal is not
    either: (8, 8) equals (8.0, 8.0), which is no size. So types count, also inside tuples.
    """

    @functools.lru_cache(256, typed=True)
    def if_immutable(base: Any, _inner_types: Any, /, **keywords: Any) -> T:
        if not all(map(_is_immutable, keywords.values())):
            raise _MutableError
        return function(base, keywords)

    KEYWORD_CACHES.append(if_immutable)

    def call(base: Any, keywords: dict[str, Any]) -> T:
        inner_types: tuple[type, ...] = ()
        for value in keywords.values():
            if type(value) is tuple:
                inner_types += tuple(map(type, value))
        try:
            return if_immutable(base, inner_types, **keywords)
        except (_MutableError, TypeError):  # A list or an array cannot be hashed.
            pass
        return function(base, keywords)

    return call


def _is_immutable(value: Any) -> bool:
    if type(value) is tuple:
        return all(isinstance(each, _IMMUTABLE_TYPES) for each in value)
    return isinstance(value, _IMMUTABLE_TYPES) or hasattr(type(value), "__dataclass_params__")


class Latest(Generic[T]):
    """A function that remembers its latest result, for what may change but seldom does."""

    __slots__ = ("_function", "_latest")

    def __init__(self, function: Callable[..., T]) -> None:
        self._function = function
        self._latest: tuple[Any, Any] = None, None

    def __call__(self, *arguments: Any) -> T:
        known, result = self._latest
        if known != arguments:
            result = self._function(*arguments)
            self._latest = arguments, result
        return result  # type: ignore[no-any-return]
