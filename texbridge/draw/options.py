"""The arguments that all three drawing functions have."""

from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np

from texbridge import checks
from texbridge.convert import options
from texbridge.engine.sources.gl import Viewport
from texbridge.errors import BadValueError, LimitError
from texbridge.geometry.arithmetic import Size
from texbridge.geometry.fitting import FLIPS
from texbridge.geometry.mapping import Mapping, Mappings, checked_mapping
from texbridge.geometry.points import as_numbers
from texbridge.tensor import intake
from texbridge.tensor.tensor import Tensor

MOST_INSTANCES = 16384
ANY_FRAME = 0, 0  # With nothing to draw, there may be no size to go by.

_MOST_PIXELS = 1024


class TargetKeywords(TypedDict, total=False):
    origin: Literal["bottom", "top"]
    viewport: Viewport | None
    fit: Literal["stretch", "letterbox", "crop"] | None
    flip: Literal["horizontal", "vertical", "both"] | None


class Framing(NamedTuple):
    """How a frame lies on the target, as `to_render_texture` has it."""

    origin: str = "bottom"
    viewport: Viewport | None = None
    fit: str | None = None
    flip: str | None = None


_PLAIN = Framing()


def framing_of(keywords: Any, own: tuple[str, ...]) -> Framing:
    """`own` names the function's other options, to suggest one for a misspelt name."""
    if not keywords:
        return _PLAIN
    options.refuse_unknown(keywords, (*own, "colours", "classes", "mapping", *Framing._fields))
    origin, viewport, fit, flip = Framing(**keywords)
    return Framing(
        checks.one_of("origin", origin, options.ORIGINS),
        None if viewport is None else options.checked_viewport(viewport),
        checks.one_of("fit", fit, (None, *options.FITS)),
        checks.one_of("flip", flip, FLIPS),
    )


def numbers_of(values: Any) -> np.ndarray:
    """Return coordinates or the like as float64, from wherever they are."""
    if type(values) is not np.ndarray and intake.is_on_cuda(values) and not intake.is_torch(values):
        values = Tensor(values)
    return as_numbers(values)


def length(name: str, value: Any) -> float:
    pixels = checks.number(name, value)
    if not 0 <= pixels <= _MOST_PIXELS:
        raise BadValueError(f"{name} is {value!r}; expected 0 to {_MOST_PIXELS:,} pixels.")
    return pixels


def check_count(count: int, what: str, most: int = MOST_INSTANCES) -> None:
    if count > most:
        raise LimitError(f"There are {count:,} {what}; the limit is {most:,}. Use several calls.")


def mapping_for(mapping: Any, count: int, what: str) -> Mapping | Mappings | None:
    """Check `mapping=` for `count` things, which `what` names."""
    if mapping is None or type(mapping) is Mapping:
        return mapping
    checked = checked_mapping("mapping", mapping)
    if not isinstance(checked, Mapping) and len(checked or ()) != count:
        raise BadValueError(
            f"There are {len(checked or ())} mappings for {count} {what}. Give one for each, or "
            "index the one that they all share."
        )
    return checked


def frame_of(given: Any, checked: Mapping | Mappings | None) -> Size | None:
    """Return the size of the source of a `mapping=`, as it was given and as it was checked."""
    return None if given is None else checked.source_size if checked else ANY_FRAME
