"""Saying what a source is, where its type does not."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from texbridge import checks
from texbridge.convert import options
from texbridge.engine.pixels import Pixels
from texbridge.engine.sources.base import Kind
from texbridge.engine.sources.gl import TextureKind, Viewport
from texbridge.engine.spec import Hardware
from texbridge.errors import BadIndexError, BadTypeError, BadValueError
from texbridge.tensor.shape import check_layout
from texbridge.video.matrices import MATRICES, RANGES

KINDS = ("labels", "logits")


class Facts(NamedTuple):
    """What a Source states, checked. `bands` is held in one of three fields, by its form."""

    order: str | None = None
    white: float | None = None
    kind: str | None = None
    band_indices: tuple[int, ...] | None = None
    band_slice: tuple[int | None, ...] | None = None
    band_names: tuple[str, ...] | None = None
    layout: str | None = None
    alpha: str | None = None
    origin: str | None = None
    viewport: Viewport | None = None
    matrix: str | None = None
    range: str | None = None

    @property
    def has_bands(self) -> bool:
        return bool(self.band_indices or self.band_slice or self.band_names)

    def over(self, inner: "Facts") -> "Facts":
        """Add the facts of a Source within this one. The two may not disagree."""
        for name, own, other in zip(self._fields, self, inner, strict=True):
            if None not in (own, other) and own != other:
                raise BadValueError(f"The source's {name} is stated twice: {other!r} and {own!r}.")
        pairs = zip(self, inner, strict=True)
        return Facts._make(other if own is None else own for own, other in pairs)


NO_FACTS = Facts()


class Source(metaclass=options.KnownKeywords):
    """Any source, with facts about what its numbers mean. It refers to `data` and copies nothing.

        x = tb.to_tensor(tb.Source(opencv_frame, order="bgr"), tb.presets.IMAGENET)

    It goes wherever a source does. docs/inputs.md describes each fact.
    """

    __slots__ = ("data", "facts")

    def __init__(
        self,
        data: Any,
        *,
        order: str | None = None,
        white: float | None = None,
        kind: Literal["labels", "logits"] | None = None,
        bands: int | slice | str | Sequence[int] | Sequence[str] | None = None,
        layout: Literal["NHWC", "NCHW"] | None = None,
        alpha: Literal["straight", "premultiplied", "data"] | None = None,
        origin: Literal["bottom", "top"] | None = None,
        viewport: Viewport | None = None,
        matrix: str | None = None,
        range: str | None = None,
    ) -> None:
        facts = Facts(
            None if order is None else _checked_order(order),
            None if white is None else _checked_white(white, kind),
            None if kind is None else checks.one_of("kind", kind, KINDS),
            *_checked_bands(bands),
            None if layout is None else check_layout(layout),
            None if alpha is None else checks.one_of("alpha", alpha, options.ALPHAS),
            None if origin is None else checks.one_of("origin", origin, options.ORIGINS),
            None if viewport is None else options.checked_viewport(viewport),
            None if matrix is None else checks.one_of("matrix", matrix, MATRICES),
            None if range is None else checks.one_of("range", range, RANGES),
        )
        if isinstance(data, Source):
            data, facts = data.data, facts.over(data.facts)
        self.data: Any = data
        self.facts: Facts = facts

    @classmethod
    def of(cls, data: Any, facts: Facts) -> "Source":
        source = cls(data)
        source.facts = facts.over(source.facts)
        return source

    def __repr__(self) -> str:
        stated = (f", {name}={value!r}" for name, value in self._stated().items())
        return f"Source({type(self.data).__name__}{''.join(stated)})"

    def _stated(self) -> dict[str, Any]:
        return {name: value for name, value in self.facts._asdict().items() if value is not None}

    def __getstate__(self) -> dict[str, Any]:
        return {"version": 1, "data": self.data, **self._stated()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        fields = checks.pickled_fields("Source", state, 1)
        self.data = fields.pop("data")
        self.facts = Facts(**fields)


def _checked_order(order: Any) -> str:
    letters = order.lower() if isinstance(order, str) else ""
    if "".join(sorted(letters)) not in ("bgr", "abgr", "bgrx"):
        raise BadValueError(
            f"order is {order!r}; expected r, g and b as they are stored, with a for alpha or x "
            "for a channel that is unused, such as 'bgr' or 'bgra'."
        )
    return letters


def _checked_white(white: Any, kind: Any) -> float:
    if kind == "labels":
        raise BadValueError("Labels are the stored numbers, so white= cannot apply to them.")
    if not 2**-64 < (number := checks.number("white", white)) < 2**64:
        raise BadValueError(f"white is {white!r}; expected the stored value that reads as 1.")
    return number


def _checked_bands(bands: Any) -> tuple[Any, Any, Any]:
    if bands is None:
        return None, None, None
    if isinstance(bands, slice):
        ends = bands.start, bands.stop, bands.step
        if bands.step == 0:
            raise BadValueError("bands is a slice with a step of 0.")
        return (
            None,
            tuple(None if end is None else checks.whole("bands", end) for end in ends),
            None,
        )
    listed = tuple(bands) if isinstance(bands, list | tuple | range) else (bands,)
    if listed and all(isinstance(each, str) for each in listed):
        return None, None, listed
    if not 1 <= len(listed) <= 4:
        raise BadTypeError(f"bands has {len(listed)} indices; expected 1 to 4, or a slice.")
    return tuple(checks.whole("bands", each) for each in listed), None, None


def pixels_of(kind: Kind, facts: Facts | None, alpha: str | None, hardware: Hardware) -> Pixels:
    """Describe a source with what was stated of it. `alpha` is the option of that name."""
    pixels, facts = kind.pixels(hardware), facts or NO_FACTS
    picked = _picked(pixels, facts)
    keeps_fourth = picked is None or facts.order or (len(picked) == 4 and picked[3] == 3)
    alpha = facts.alpha or alpha or (pixels.alpha if keeps_fourth else None)
    if alpha == "mixed":
        raise BadValueError(
            "This tensor was filled from pictures with straight and with premultiplied alpha. "
            "Convert them apart, or say with alpha= how all are to be read."
        )
    white = 1.0 if facts.kind == "labels" and pixels.element.one > 1 else facts.white
    is_packed = isinstance(kind, TextureKind) and kind.format.packed_bits and pixels.element.one
    if white is not None and (is_packed or pixels.storage == "video"):
        raise BadValueError(
            "white= and kind='labels' need whole stored numbers, which a video frame or a packed "
            "texture format does not give."
        )
    return pixels._replace(
        alpha=alpha, origin=facts.origin, picked=picked, white=white, kind=facts.kind
    )


def _picked(pixels: Pixels, facts: Facts) -> Sequence[int] | None:
    stored: Sequence[int] = range(pixels.stored_channels)
    picked = stored[slice(*facts.band_slice)] if facts.band_slice else stored
    if facts.band_indices:
        is_inside = all(-len(stored) <= index < len(stored) for index in facts.band_indices)
        picked = tuple(stored[index] for index in facts.band_indices) if is_inside else ()
    if not picked:
        wanted = facts.band_indices or slice(*facts.band_slice or ())
        raise BadIndexError(
            f"bands is {wanted}, but there are {len(stored)} channels{pixels.read_as}."
        )
    if order := facts.order:
        if len(order) != len(picked) or pixels.storage == "video":
            raise BadValueError(
                f"order is {order!r}, but the source is a video frame, which says its own."
                if pixels.storage == "video"
                else f"order is {order!r}, but there are {len(picked)} channels{pixels.read_as}. "
                "Give a letter for each, with x for one that is unused."
            )
        picked = tuple(picked[order.index(letter)] for letter in "rgba" if letter in order)
    return None if tuple(picked) == tuple(stored) else picked
