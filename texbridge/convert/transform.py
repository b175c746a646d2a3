"""The options of `to_tensor`, checked once and frozen."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, Self, Unpack, overload

import numpy as np

from texbridge import checks
from texbridge.convert import options
from texbridge.convert.keywords import TransformKeywords
from texbridge.convert.opening import size_of
from texbridge.convert.values import Values, with_displaced
from texbridge.errors import BadTypeError, BadValueError
from texbridge.geometry.fitting import Fitting
from texbridge.geometry.mapping import Mapping, Mappings, Roi, Versioned, region_array
from texbridge.geometry.placement import place, whole_picture
from texbridge.tensor import dtypes

REC_601 = (0.299, 0.587, 0.114)


@dataclass(frozen=True)
class Depth(Versioned):
    """The camera that a depth texture was rendered with, to turn it into distance along its axis.

        tb.to_tensor(framebuffer, depth=tb.Depth(0.1, 100))

    `reversed_z` says that 1 is stored at the near plane. In perspective, `far` may be infinite.
    """

    near: float
    far: float
    projection: str = "perspective"
    reversed_z: bool = False

    def __post_init__(self) -> None:
        checks.one_of("projection", self.projection, ("perspective", "orthographic"))
        checks.flag("reversed_z", self.reversed_z)
        perspective = self.projection == "perspective"
        near = checks.number("near", self.near)
        far = checks.number("far", self.far, finite=not perspective)
        if not (0 if perspective else -math.inf) < near < far:
            raise BadValueError(
                f"Depth: near is {near} and far is {far}; expected near < far, and near > 0 in "
                "perspective. For reversed Z, keep that order and pass reversed_z=True."
            )
        vars(self).update(near=near, far=far)


class _KnownKeywords(type):
    """Refuses a misspelt option by name, where a dataclass would raise a bare TypeError."""

    def __call__(cls, /, *arguments: Any, **keywords: Any) -> Any:
        if arguments:
            raise BadTypeError(
                f"{cls.__name__} takes its options by name, such as size=(224, 224)."
            )
        options.refuse_unknown(keywords, cls.__dataclass_fields__)  # type: ignore[attr-defined]
        return super().__call__(**keywords)


@dataclass(frozen=True, kw_only=True, repr=False)
class Transform(Versioned, Fitting, metaclass=_KnownKeywords):
    """How a picture becomes a tensor. Frozen and picklable; docs/inputs.md describes each option.

    tb.to_tensor(frame, tb.Transform(size=(320, 320), fit="letterbox", layout="NCHW"))
    """

    __slots__ = ("_hash",)  # It is no field, so it is not compared or pickled.

    origin: str = "bottom"
    depth: Depth | None = None
    alpha: str | None = None
    background: Any = None
    flip: str | None = None
    filter: str = "bilinear"
    antialias: bool = True
    round_8bit: bool = False
    isolate: bool = False
    transfer: str | None = None
    argmax: bool = False
    channels: int | str | None = None
    grey_weights: Any = REC_601
    pad: Any = 0.0
    scale: Any = None
    bias: Any = None
    mean: Any = None
    std: Any = None
    layout: str | None = None
    dtype: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        fields = vars(self)
        fields.update(options.checked_in_common(self))
        fields.update(Values.checked(*map(fields.get, Values._fields))._asdict())
        fields["grey_weights"] = checks.numbers("grey_weights", self.grey_weights)
        if len(self.grey_weights) != 3:
            raise BadValueError(f"grey_weights is {self.grey_weights}; expected three numbers.")
        checks.one_of("filter", self.filter, options.FILTERS + options.MODEL_FILTERS)
        for name in ("round_8bit", "isolate", "argmax"):
            fields[name] = checks.flag(name, fields[name])
        if not isinstance(self.depth, Depth | None):
            raise BadTypeError(f"depth is {self.depth!r}; expected tb.Depth(near, far).")
        if self.dtype is not None:
            fields["dtype"] = dtypes.resolve(self.dtype).name

    def replace(self, /, **changes: Unpack[TransformKeywords]) -> Self:
        """Return a copy with other options.

        `scale` and `bias` displace `mean` and `std`, and the reverse. With new `channels`, each
        per-channel value that is not given again follows its colour.
        """
        options.refuse_unknown(changes, self.__dataclass_fields__)
        given = with_displaced(dict(changes))
        return dataclasses.replace(self, **self._adjusted(self._reordered(given) | given))

    def _reordered(self, changes: dict[str, Any]) -> dict[str, Any]:
        """Return the per-channel values that `changes` leave alone, in the new channels' order."""
        new, moved = _colours(changes.get("channels")), {}
        for name in ("scale", "bias", "mean", "std", "pad"):
            values = getattr(self, name)
            if not new or name in changes or not isinstance(values, tuple) or len(values) == 1:
                continue
            old = _colours(self.channels or len(values))
            if len(old) == len(values) and set(new) <= set(old):
                moved[name] = tuple(values[old.index(colour)] for colour in new)
            elif len(set(values)) == 1:
                moved[name] = values[0]
            elif len(new) == len(values):
                raise BadValueError(
                    f"{name}={values} belongs to the channels {old!r}, so it cannot follow "
                    f"channels={changes['channels']!r}. Pass {name}= as well."
                )
        return moved

    @overload
    def mapping(self, source: Any, roi: Roi | None = None) -> Mapping: ...

    @overload
    def mapping(self, source: Any, roi: list[Roi] | tuple[Roi, ...] | np.ndarray) -> Mappings: ...

    def mapping(
        self, source: Any = None, roi: Any = None, *, source_size: Any = None
    ) -> Mapping | Mappings:
        """Return the geometry between a source, or its (width, height), and its tensor.

        Several regions give a sequence, with a mapping for each.
        """
        source_size = size_of(source if source_size is None else source_size)
        rois, is_list = (whole_picture(source_size), False) if roi is None else region_array(roi)
        offered = None if len(rois) else source_size
        size, affines, filled = place(self, rois, offered, self.flip, without_margin=True)
        mappings = Mappings(source_size, size, affines, filled.clip(0, size * 2))
        return mappings if is_list else mappings[0]

    def __hash__(self) -> int:
        # Every conversion looks its Transform up, and hashing all the fields is slow.
        try:
            return self._hash  # type: ignore[attr-defined, no-any-return]
        except AttributeError:
            object.__setattr__(self, "_hash", hash(frozenset(vars(self).items())))
            return hash(self)

    def __repr__(self) -> str:
        default = vars(Transform())
        changed = (
            f"{name}={value!r}" for name, value in vars(self).items() if value != default[name]
        )
        return f"Transform({', '.join(changed)})"


def _colours(channels: Any) -> str:
    """Return a letter for each channel that a `channels=` gives. Grey is "y"."""
    if isinstance(channels, str):
        return channels.lower()
    count = int(channels) if isinstance(channels, int | np.integer) else 0
    return {1: "y", 2: "rg", 3: "rgb", 4: "rgba"}.get(count, "")
