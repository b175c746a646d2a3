"""The options of `to_tensor`, checked once and frozen."""

import dataclasses
import functools
import math
import weakref
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, Unpack, overload

import numpy as np

from texbridge import checks
from texbridge.color.lut import Lut
from texbridge.convert import options
from texbridge.convert.caching import Latest, cached_by_keywords
from texbridge.convert.keywords import TransformKeywords
from texbridge.convert.opening import Reading, size_of
from texbridge.convert.to_tensor import regions
from texbridge.convert.values import NO_VALUES, Traits, Values, split_keywords, with_displaced
from texbridge.engine.elements import Element
from texbridge.errors import BadTypeError, BadValueError
from texbridge.geometry.fitting import Fitting
from texbridge.geometry.mapping import Mapping, Mappings
from texbridge.geometry.placing import mapping_of
from texbridge.geometry.roi import Roi
from texbridge.stored import Versioned
from texbridge.tensor import dtypes

REC_601 = (0.299, 0.587, 0.114)

_plain_transforms: "weakref.WeakValueDictionary[Any, Transform]" = weakref.WeakValueDictionary()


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


@dataclass(frozen=True, kw_only=True, repr=False)
class Transform(Versioned, Fitting, metaclass=options.KnownKeywords):
    """How a picture becomes a tensor. Frozen and picklable; docs/inputs.md describes each option.

    tb.to_tensor(frame, tb.Transform(size=(320, 320), fit="letterbox", layout="NCHW"))
    """

    __slots__ = ("_hash",)  # It is no field, so it is not compared or pickled.

    _FORMAT = 2

    origin: str = "bottom"
    depth: Depth | None = None
    alpha: str | None = None
    background: Any = None
    background_optional: bool = False
    filter: str = "bilinear"
    antialias: bool = True
    round_8bit: bool = False
    isolate: bool = False
    blur: float | None = None
    lut: Lut | None = None
    transfer: str | None = None
    argmax: bool = False
    channels: int | str | None = None
    grey_weights: Any = REC_601
    pad: Any = 0.0
    blend_pad: bool = False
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
        fields.update(NO_VALUES.changed(split_keywords(fields)[1])._asdict())
        fields["grey_weights"] = checks.numbers("grey_weights", self.grey_weights)
        if len(self.grey_weights) != 3:
            raise BadValueError(f"grey_weights is {self.grey_weights}; expected three numbers.")
        checks.one_of("filter", self.filter, options.FILTERS + options.MODEL_FILTERS)
        for name in ("round_8bit", "isolate", "argmax", "blend_pad", "background_optional"):
            fields[name] = checks.flag(name, fields[name])
        if not isinstance(self.depth, Depth | None):
            raise BadTypeError(f"depth is {self.depth!r}; expected tb.Depth(near, far).")
        if not isinstance(self.lut, Lut | None):
            raise BadTypeError(f"lut is a {type(self.lut).__name__}; a Transform holds a tb.Lut.")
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
            if not new or name in changes or not isinstance(values, tuple):
                continue
            table = np.array(values)  # It has rows if there are values for each item.
            count = table.shape[-1]
            old = _colours(self.channels or count)
            if len(old) == count > 1 and set(new) <= set(old):
                moved[name] = table[..., [old.index(colour) for colour in new]]
            elif count == 1 or (table == table[..., :1]).all():
                moved[name] = table[..., :1]
            elif len(new) == count:
                raise BadValueError(
                    f"{name}={values} belongs to the channels {old!r}, so it cannot follow "
                    f"channels={changes['channels']!r}. Pass {name}= as well."
                )
        return moved

    def without_geometry(self) -> Self:
        """Return a copy with none of the options that a mapping takes the place of."""
        return dataclasses.replace(self, **vars(Fitting()))

    def gives_labels(self, dtype: Any, traits: Traits) -> bool:
        """Say whether one channel of whole numbers would go as it is, to `dtype` or our own."""
        dtype = self.dtype if dtype is None else dtype
        is_plain = not (traits.is_scaled or traits.has_background or self.transfer or self.argmax)
        is_integer = dtype is not None and Element.of_tensor(dtypes.resolve(dtype)).is_integer
        return is_plain and is_integer and self.channels in (None, 1)

    @overload
    def mapping(self, source: Any, roi: Roi | None = None) -> Mapping: ...

    @overload
    def mapping(self, source: Any, roi: list[Roi] | tuple[Roi, ...] | np.ndarray) -> Mappings: ...

    def mapping(
        self, source: Any = None, roi: Any = None, *, source_size: Any = None
    ) -> Mapping | Mappings:
        """Return the geometry between a source, or its (width, height), and its tensor.

        Several regions give a sequence, with a mapping for each. The `mapping` of a tensor from
        `to_tensor` is the same, and also knows that call's keywords and its `out=`.
        """
        return mapping_of(self, size_of(source if source_size is None else source_size), roi)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if state.get("version", 0) < 2:  # Then a Transform's background was always optional.
            vars(self)["background_optional"] = self.background is not None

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


class Options(NamedTuple):
    """A call's options, apart by how often they may change."""

    transform: Transform  # Without its values and its LUT, so that they are no part of any key.
    reading: Reading
    values: Values
    traits: Traits
    locate: Latest[regions.Located]  # For one Roi, which often stays as it is.


@cached_by_keywords
def options_for(transform: Transform | None, keywords: dict[str, Any]) -> Options:
    """The first of a call's three caches."""
    shaping, numbers = split_keywords(keywords)
    if numbers:  # These may be new on every frame, so the rest is not checked again.
        if transform is not None and "channels" in shaping:
            # The values that are given anew need not follow their colours to the new order.
            given = with_displaced(numbers)
            transform = transform.replace(**{name: getattr(NO_VALUES, name) for name in given})
        plain, reading, values, _, locate = options_for(transform, shaping)
        values = values.changed(numbers)
    else:
        whole = (transform or Transform()).replace(**shaping)
        values = Values(**split_keywords(vars(whole))[1])
        plain = _shared(dataclasses.replace(whole, lut=None, **NO_VALUES._asdict()))
        reading = Reading(plain.alpha, depth=plain.depth is not None)
        locate = Latest(functools.partial(regions.by_roi, plain))
    return Options(plain, reading, values, values.traits(), locate)


def _shared(plain: Transform) -> Transform:
    """Return one object for all equal ones, since the next cache compares those much faster."""
    return _plain_transforms.setdefault(tuple(vars(plain).values()), plain)


def _colours(channels: Any) -> str:
    """Return a letter for each channel that a `channels=` gives. Grey is "y"."""
    if isinstance(channels, str):
        return channels.lower()
    count = int(channels) if isinstance(channels, int | np.integer) else 0
    return {1: "y", 2: "rg", 3: "rgb", 4: "rgba"}.get(count, "")
