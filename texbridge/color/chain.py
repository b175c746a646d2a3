"""A colour transform as the GLSL and the tables that OpenColorIO generates for it."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from texbridge.color import tables

FUNCTION_NAME = "ocio_main"


class Table(NamedTuple):
    """What OpenColorIO would have in one texture. `values` is (depth, height, width, channels)."""

    sampler: str
    linear: bool
    values: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Chain:
    """Plain data, so it is pickled and applied without OpenColorIO.

    `source` defines `vec4 ocio_main(vec4)`, which reads `tables` through sampler uniforms.
    """

    source: str
    tables: tuple[Table, ...]

    def entries(self) -> list[NDArray[np.float32]]:
        """Return each table as rows of one or three values. They share one buffer, in order."""
        return [table.values.reshape(-1, table.values.shape[3]) for table in self.tables]

    def glsl(self) -> str:
        """Return GLSL that defines `vec3 applyChain(vec3)`, to follow chain.glsl.

        Texture hardware interpolates with 8-bit weights, so each sampler becomes a constant that
        finds the table in the buffer, and `texture` becomes a function with float weights.
        """
        source, first = re.sub(r"\btexture\(", "sampleTable(", self.source), 0
        for table in self.tables:
            depth, height, width, _ = table.values.shape
            place = f"{first}, ivec3({width}, {height}, {depth}), {str(table.linear).lower()}"
            source = re.sub(
                rf"uniform sampler[23]D {table.sampler};",
                f"const ChainTable {table.sampler} = ChainTable({place});",
                source,
            )
            first += depth * height * width
        entry_point = f"vec3 applyChain(vec3 rgb) {{ return {FUNCTION_NAME}(vec4(rgb, 1.0)).rgb; }}"
        return f"{source}\n{entry_point}\n"

    def to_plain(self) -> tuple[str, list[Any]]:
        return self.source, [(*each[:2], tables.to_plain(each.values)) for each in self.tables]

    @classmethod
    def from_plain(cls, source: str, stored: list[Any]) -> Self:
        return cls(source, tuple(Table(a, b, tables.from_plain(*plain)) for a, b, plain in stored))
