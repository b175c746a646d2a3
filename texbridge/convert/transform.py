"""The options of `to_tensor`, checked once and frozen."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, Self

from texbridge import checks
from texbridge.convert import options
from texbridge.convert.fitting import Fitting
from texbridge.convert.geometry import Mapping, Roi, place
from texbridge.errors import BadTypeError, BadValueError
from texbridge.tensor import dtypes

REC_601 = (0.299, 0.587, 0.114)


@dataclass(frozen=True)
class Depth:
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
class Transform(Fitting):
    """How a picture becomes a tensor. Frozen and picklable; docs/inputs.md describes each option.

    tb.to_tensor(frame, tb.Transform(size=(320, 320), fit="letterbox", layout="NCHW"))
    """

    channels: int | str | None = None
    grey_weights: Any = REC_601
    origin: str = "bottom"
    pad: Any = 0.0
    filter: str = "bilinear"
    antialias: bool = True
    round_8bit: bool = False
    transfer: str | None = None
    scale: Any = None
    bias: Any = None
    mean: Any = None
    std: Any = None
    depth: Depth | None = None
    layout: str | None = None
    dtype: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        fields = vars(self)
        fields.update(options.checked_in_common(self))
        fields["grey_weights"] = checks.numbers("grey_weights", self.grey_weights)
        if len(self.grey_weights) != 3:
            raise BadValueError(f"grey_weights is {self.grey_weights}; expected three numbers.")
        fields["pad"] = checks.numbers("pad", self.pad, finite=False)
        checks.one_of("filter", self.filter, options.FILTERS)
        checks.flag("round_8bit", self.round_8bit)
        if not isinstance(self.depth, Depth | None):
            raise BadTypeError(f"depth is {self.depth!r}; expected tb.Depth(near, far).")
        if self.dtype is not None:
            fields["dtype"] = dtypes.resolve(self.dtype).name

    def replace(self, /, **changes: Any) -> Self:
        """Return a copy with other options. `scale`/`bias` and `mean`/`std` displace each other."""
        options.refuse_unknown(changes, self.__dataclass_fields__)
        for given, displaced in (
            (("scale", "bias"), ("mean", "std")),
            (("mean", "std"), ("scale", "bias")),
        ):
            if any(changes.get(name) is not None for name in given):
                changes = dict.fromkeys(displaced) | changes
        return dataclasses.replace(self, **self._adjusted(changes))

    def mapping(self, source_size: tuple[int, int], roi: Roi | None = None) -> Mapping:
        """Return the geometry between a source of (width, height) and its tensor."""
        if not isinstance(roi, Roi | None):
            raise BadTypeError(f"roi is {roi!r}; expected one tb.Roi(x, y, width, height).")
        return place(self, checks.picture_size("source_size", source_size), roi)

    def __repr__(self) -> str:
        default = vars(Transform())
        changed = (
            f"{name}={value!r}" for name, value in vars(self).items() if value != default[name]
        )
        return f"Transform({', '.join(changed)})"
