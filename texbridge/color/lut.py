"""A colour lookup table: its values, and the ways to make, load and save one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from texbridge import checks
from texbridge.color import cube, endings, lut_ocio, lut_pictures, sampling, tables
from texbridge.color.chain import Chain
from texbridge.errors import BadTypeError, BadValueError, LimitError
from texbridge.files import PathLike, as_path

INTERPOLATIONS = ("tetrahedral", "trilinear")

_PICKLE_VERSION = 2


class Lut:
    """A 3D colour table, a 1D shaper, a shaper followed by a table, or an OpenColorIO chain.

        lut = tb.Lut.load("look.cube")
        tb.to_render_texture(tensor, lut=lut)

    `table[r, g, b]` is an RGB triple; `shaper` is (N, 3), or (N,) for one curve on all channels.
    uint8 and uint16 values read as 0..1. `domain` and `shaper_domain` are the inputs that reach
    the first and the last entry: (min, max), each one number or three. Inputs outside are clamped.
    A chain has neither `table` nor `shaper`, and clamps only where OpenColorIO does.

    A Lut copies its values and never changes. It needs no GL context.
    """

    __slots__ = (
        "__weakref__",
        "_chain",
        "domain",
        "interpolation",
        "shaper",
        "shaper_domain",
        "table",
        "title",
    )

    table: NDArray[np.float32] | None
    domain: NDArray[np.float64]
    shaper: NDArray[np.float32] | None
    shaper_domain: NDArray[np.float64]
    interpolation: str
    title: str
    _chain: Chain | None

    def __init__(
        self,
        table: ArrayLike | None = None,
        *,
        domain: ArrayLike | None = None,
        shaper: ArrayLike | None = None,
        shaper_domain: ArrayLike | None = None,
        interpolation: str = "tetrahedral",
        title: str = "",
    ) -> None:
        arrays = {"table": table, "domain": domain, "shaper": shaper}
        self._fill(interpolation, title, None, **arrays, shaper_domain=shaper_domain)

    def _fill(
        self,
        interpolation: str = "tetrahedral",
        title: str = "",
        chain: Chain | None = None,
        **arrays: ArrayLike | None,
    ) -> Lut:
        """Check and set every field. Unlike the constructor, it also takes a chain."""
        table, shaper = arrays.get("table"), arrays.get("shaper")
        if hasattr(self, "title"):
            self._refuse_change()
        if table is None and shaper is None and chain is None:
            raise BadValueError("Lut: got neither a table nor a shaper; pass at least one.")
        checks.one_of("Lut: interpolation", interpolation, INTERPOLATIONS)
        if not isinstance(title, str):
            raise BadTypeError(f"Lut: title is {type(title).__name__}; pass a str.")
        fields = {
            "table": None if table is None else tables.as_table(table),
            "domain": tables.as_domain(arrays.get("domain"), "domain"),
            "shaper": None if shaper is None else tables.as_shaper(shaper),
            "shaper_domain": tables.as_domain(arrays.get("shaper_domain"), "shaper_domain"),
            "interpolation": interpolation,
            "title": title,
            "_chain": chain,
        }
        for stage, name in (("table", "domain"), ("shaper", "shaper_domain")):
            if fields[stage] is None and not tables.is_unit(fields[name]):
                raise BadValueError(
                    f"Lut: got {name}= but no {stage}. A table's inputs are domain= and a "
                    "shaper's are shaper_domain=."
                )
        for name, value in fields.items():
            object.__setattr__(self, name, value)
        return self

    @classmethod
    def identity(cls, size: int = 33) -> Lut:
        """Return the LUT that leaves colours in 0..1 unchanged."""
        return cls.from_function(lambda rgb: rgb, size)

    @classmethod
    def from_function(
        cls,
        fn: Callable[[NDArray[np.float64]], ArrayLike],
        size: int = 33,
        *,
        domain: ArrayLike | None = None,
        interpolation: str = "tetrahedral",
        title: str = "",
    ) -> Lut:
        """Sample `fn` at size³ colours that span `domain`.

            brighter = tb.Lut.from_function(lambda rgb: rgb**0.8)

        `fn` takes an (N, 3) array of colours and returns as many. Over a domain wider than 1,
        a shaper crowds the samples where `fn` bends, if even spacing would miss the bend.
        """
        if not callable(fn):
            raise BadTypeError(
                f"Lut: fn is {type(fn).__name__}; pass a function of (N, 3) colours."
            )
        size = checks.whole("Lut: size", size)
        tables.check_size(size, tables.MAX_SIDE, "Lut: size")
        fields = sampling.sample(fn, size, tables.as_domain(domain, "domain"))
        return cls(**fields, interpolation=interpolation, title=title)

    @classmethod
    def from_ocio(cls, processor: Any, *, title: str = "") -> Lut:
        """Return the LUT that does what an OpenColorIO processor does, for any input.

            config = PyOpenColorIO.Config.CreateFromBuiltinConfig("studio-config-latest")
            lut = tb.Lut.from_ocio(config.getProcessor("ARRI LogC4", "ACEScg"))

        Dynamic properties keep the values that they have now. Alpha is left alone.
        """
        return cls.__new__(cls)._fill(**lut_ocio.describe(processor), title=title)

    @classmethod
    def load(
        cls, path: PathLike, layout: str | None = None, *, interpolation: str = "tetrahedral"
    ) -> Lut:
        """Read a .cube, a LUT picture or, with OpenColorIO, .3dl, .csp, .spi1d, .spi3d, .clf, .ctf.

        `layout` is for pictures: "hald", "tiles", "unreal" or "unity". A strip always needs it, as
        its pixels cannot show it. A CLF or CTF table that names its own interpolation keeps it.
        """
        path = as_path(path)
        checks.one_of("Lut: interpolation", interpolation, INTERPOLATIONS)
        suffix = path.suffix.lower()
        if suffix in lut_pictures.SUFFIXES:
            fields = lut_pictures.read(path, layout)
        elif suffix != ".cube" and suffix not in lut_ocio.SUFFIXES:
            known = " ".join((".cube", *lut_ocio.SUFFIXES, *lut_pictures.SUFFIXES))
            raise BadValueError(f"{path} does not end as a LUT file does; expected one of {known}.")
        elif layout is not None:
            raise BadValueError(
                f"Lut.load: layout={layout!r} is for pictures, but {path} is text. Leave it out."
            )
        elif suffix == ".cube":
            fields = cube.read(path)
        else:
            fields = lut_ocio.read(path, interpolation)
        if suffix not in lut_pictures.SUFFIXES:
            endings.check_last_number(path)
        fields.setdefault("interpolation", interpolation)
        try:
            return cls.__new__(cls)._fill(**fields)
        except (BadValueError, LimitError) as error:
            raise type(error)(f"{path}: {error}") from None

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """Write a .cube file, whole or not at all. The format does not record `interpolation`."""
        if self._chain:
            raise BadValueError(
                "Lut.save: this Lut is an OpenColorIO chain that a .cube's one shaper and one "
                "table cannot hold. Pickle it, or sample its processor over the inputs that you "
                "use with Lut.from_function(fn, domain=...) and save that."
            )
        cube.write(
            as_path(path),
            checks.flag("overwrite", overwrite),
            table=self.table,
            domain=self.domain,
            shaper=self.shaper,
            shaper_domain=self.shaper_domain,
            title=self.title,
        )

    def __repr__(self) -> str:
        parts = [repr(self.title)] if self.title else []
        if self._chain:
            parts.append("OpenColorIO chain")
        if self.shaper is not None:
            parts.append(f"shaper of {len(self.shaper)}")
        if self.table is not None:
            parts.append("×".join(map(str, self.table.shape[:3])) + f" {self.interpolation}")
        return f"<Lut {', '.join(parts)}>"

    def _refuse_change(self) -> NoReturn:
        raise BadTypeError("A Lut cannot be changed; make a new one from its attributes.")

    def __setattr__(self, name: str, value: object) -> None:
        self._refuse_change()

    def __delattr__(self, name: str) -> None:
        self._refuse_change()

    def __getstate__(self) -> dict[str, Any]:
        return {
            "version": _PICKLE_VERSION,
            "table": None if self.table is None else tables.to_plain(self.table),
            "domain": self.domain.tolist(),
            "shaper": None if self.shaper is None else tables.to_plain(self.shaper),
            "shaper_domain": self.shaper_domain.tolist(),
            "interpolation": self.interpolation,
            "title": self.title,
            "chain": self._chain and self._chain.to_plain(),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        fields = checks.pickled_fields("Lut", state, _PICKLE_VERSION)
        for name in ("table", "shaper"):
            fields[name] = fields[name] and tables.from_plain(*fields[name])
        if fields.get("chain"):
            fields["chain"] = Chain.from_plain(*fields["chain"])
        self._fill(**fields)
