"""The options of the way back to a picture, checked once and frozen."""

from typing import Any, NamedTuple

from texbridge import checks
from texbridge.convert import options
from texbridge.convert.caching import cached_by_keywords
from texbridge.convert.keywords import PictureKeywords
from texbridge.convert.opening import Reading
from texbridge.convert.values import NO_VALUES, Traits, Values, split_keywords
from texbridge.errors import BadValueError
from texbridge.geometry.arithmetic import Size
from texbridge.geometry.fitting import FLIPS


class PictureTransform(NamedTuple):
    """The options that shape a plan, as a Transform's do. docs/outputs.md describes each."""

    from_channel: int = 0
    channels: int | str | None = None
    layout: str | None = None
    alpha: str | None = None
    transfer: str | None = None
    origin: str = "bottom"
    size: Size | None = None
    fit: str = "stretch"
    flip: str | None = None
    filter: str | None = None
    antialias: bool = True
    dither: bool = False

    def checked(self) -> "PictureTransform":
        checks.one_of("fit", self.fit, options.FITS)
        checks.one_of("flip", self.flip, FLIPS)
        checks.one_of("filter", self.filter, (None, *options.FILTERS))
        tidy = self._replace(
            **options.checked_in_common(self),
            from_channel=checks.whole("from_channel", self.from_channel),
            size=None if self.size is None else checks.picture_size("size", self.size),
            dither=checks.flag("dither", self.dither),
        )
        order = tidy.channels
        if isinstance(order, str) and len(set(order)) < len(order):
            raise BadValueError(f"channels is {order!r}; each of r, g, b and a may stand once.")
        return tidy


class Options(NamedTuple):
    """A call's options, apart by how often they may change."""

    transform: PictureTransform
    reading: Reading
    values: Values
    traits: Traits


@cached_by_keywords
def options_for(_base: None, keywords: dict[str, Any]) -> Options:
    """The first of a call's three caches."""
    options.refuse_unknown(keywords, PictureKeywords.__annotations__)
    shaping, numbers = split_keywords(keywords)
    if numbers:  # These may be new on every frame, so the rest is not checked again.
        plain: Options = options_for(None, shaping)
        values = NO_VALUES.changed(numbers)
        return Options(plain.transform, plain.reading, values, values.traits())
    transform = PictureTransform(**shaping).checked()
    return Options(transform, Reading(transform.alpha, transform.layout), NO_VALUES, Traits())


def check_keywords(**given: Any) -> dict[str, Any]:
    """Check to_render_texture's keywords as far as no picture is needed, and return them tidied."""
    options.refuse_unknown(given, PictureKeywords.__annotations__)
    check_opacity(given.get("opacity"))
    names = given.keys() & {*PictureTransform._fields, *Values._fields}
    transform, _, values, _ = options_for(None, {name: given[name] for name in names})
    tidied = transform._asdict() | values._asdict()
    return {name: tidied.get(name, value) for name, value in given.items()}


def check_opacity(opacity: Any) -> float:
    if type(opacity) is float and 0 <= opacity <= 1:
        return opacity
    number = 1.0 if opacity is None else checks.number("opacity", opacity)
    if not 0 <= number <= 1:
        raise BadValueError(f"opacity is {opacity}; expected 0 to 1.")
    return number
