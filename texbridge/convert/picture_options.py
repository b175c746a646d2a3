"""The options of the way back to a picture that shape its plan, checked once and frozen."""

from dataclasses import dataclass
from typing import Any

from texbridge import checks
from texbridge.convert import options
from texbridge.convert.keywords import PictureKeywords
from texbridge.convert.values import Values
from texbridge.engine.spec import Look, Pixels
from texbridge.errors import BadIndexError, BadValueError
from texbridge.geometry.mapping import Size


@dataclass(frozen=True, kw_only=True, eq=False)
class PictureOptions:
    """docs/outputs.md describes each option. Instances compare by identity, which is cheap."""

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

    def __post_init__(self) -> None:
        fields = vars(self)
        fields.update(options.checked_in_common(self))
        fields["from_channel"] = checks.whole("from_channel", self.from_channel)
        fields["size"] = None if self.size is None else checks.picture_size("size", self.size)
        fields["dither"] = checks.flag("dither", self.dither)
        order = self.channels
        if isinstance(order, str) and len(set(order)) < len(order):
            raise BadValueError(f"channels is {order!r}; each of r, g, b and a may stand once.")
        checks.one_of("fit", self.fit, options.FITS)
        checks.one_of("filter", self.filter, (None, *options.FILTERS))

    def channels_read(self, pixels: Pixels, look: Look) -> range:
        first, total = self.from_channel, pixels.channels
        if not 0 <= first < total:
            raise BadIndexError(f"from_channel is {first}, but the tensor has {total} channels.")
        if look.kind in ("colormap", "palette"):
            if self.channels is not None:
                raise BadValueError(
                    "channels= cannot apply to a Colormap or a Palette; use from_channel=."
                )
            return range(first, first + 1 if look.kind == "colormap" else total)
        count = len(self.channels) if isinstance(self.channels, str) else self.channels
        if count and first + count > total:
            raise BadIndexError(
                f"channels={self.channels!r} reads {count} channels from {first} on, but the "
                f"tensor has {total}."
            )
        return range(first, first + count if count else min(first + 4, total))


@options.remembered
def picture_options(**given: Any) -> PictureOptions:
    options.refuse_unknown(given, PictureKeywords.__annotations__)
    return PictureOptions(**given)


def check_keywords(**given: Any) -> dict[str, Any]:
    """Check to_render_texture's keywords as far as no picture is needed, and return them tidied."""
    options.refuse_unknown(given, PictureKeywords.__annotations__)
    values = Values.checked(**{name: given[name] for name in given.keys() & Values._fields})
    check_opacity(given.get("opacity"))
    shaping = given.keys() & PictureOptions.__dataclass_fields__
    tidied = vars(PictureOptions(**{name: given[name] for name in shaping})) | values._asdict()
    return {name: tidied.get(name, value) for name, value in given.items()}


def check_opacity(opacity: Any) -> float:
    number = 1.0 if opacity is None else checks.number("opacity", opacity)
    if not 0 <= number <= 1:
        raise BadValueError(f"opacity is {opacity}; expected 0 to 1.")
    return number
