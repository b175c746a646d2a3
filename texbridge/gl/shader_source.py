"""Assembling a shader's text from the files in glsl/. This needs no GL."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from texbridge.gl.tuning import Tuning

Defines = tuple[tuple[str, int | str], ...]

_FOLDER = Path(__file__).parent.parent / "glsl"
_INCLUDE = re.compile(r'#include (?:"(.+)"|(\w+))$')
_UNIFORM = re.compile(r"^uniform (\w+) (\w+);")
_HOISTED_TYPES = re.compile(r"u?int|float|double|[iud]?vec\d|mat\d(x\d)?|Real|Pixel")
_UNIFORM_NAMES = re.compile(r"\buniform \w+ (\w+(?:, \w+)*)")
# Mesa writes 0:12(3), AMD and Intel 0:12:, and NVIDIA 0(12).
_PLACE_IN_LOG = re.compile(r"\b0(?::(\d+)(?:\(\d+\))?|\((\d+)\))")


class Variant(NamedTuple):
    """A shader file and its settings. They are held as text, whose hash Python keeps."""

    file: str
    header: str
    includes: tuple[tuple[str, str], ...]
    software: bool

    @classmethod
    def of(cls, file: str, defines: Defines, tuning: Tuning) -> "Variant":
        """A name that ends in _GLSL fills an `#include NAME`, with a .glsl path or with code."""
        if len(dict(defines)) < len(defines):
            raise AssertionError(f"{file} is given a setting twice: {defines}")
        tuned = ("SOFTWARE", tuning.software), ("WIDE_STORES", tuning.wide_stores)
        header = "".join(
            f"#define {name} {value if isinstance(value, str) else int(value)}\n"
            for name, value in (*tuned, *defines)
            if not name.endswith("_GLSL")
        )
        includes = tuple((name, str(value)) for name, value in defines if name.endswith("_GLSL"))
        return cls(file, header, includes, tuning.software)


class ShaderSource:
    """A variant's whole text, and the file and line that each of its lines came from."""

    def __init__(self, variant: Variant) -> None:
        self._variant = variant
        lines = list(self._expand("(settings)", "#version 430\n" + variant.header))
        if variant.software:
            lines += self._file("software/prelude.glsl")
        lines += self._file(variant.file)
        self._origins = [origin for origin, _ in lines]
        declared = _UNIFORM_NAMES.findall("\n".join(line for _, line in lines))
        self.uniform_names = {name for names in declared for name in names.split(", ")}
        self.text = "\n".join(_hoisted(s) if variant.software else s for _, s in lines) + "\n"

    def _file(self, name: str) -> Iterator[tuple[str, str]]:
        if self._variant.software or not name.startswith("software/"):
            yield from self._expand(name, _read(name))

    def _expand(self, name: str, text: str) -> Iterator[tuple[str, str]]:
        for number, line in enumerate(text.splitlines(), 1):
            match = _INCLUDE.match(line)
            if not match:
                # GLSL allows only ASCII, and some drivers hold even comments to that.
                yield f"{name}:{number}", line.split("//")[0]
                continue
            included = match[1] or dict(self._variant.includes).get(match[2], "")
            is_file = included.endswith(".glsl")
            yield from self._file(included) if is_file else self._expand(f"({match[2]})", included)

    def locate_errors(self, log: str) -> str:
        """Return a compiler's log with its line numbers turned into files and lines."""

        def origin(match: re.Match[str]) -> str:
            number = int(match[1] or match[2])
            return self._origins[number - 1] if 0 < number <= len(self._origins) else match[0]

        return _PLACE_IN_LOG.sub(origin, log)


@functools.cache
def _read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


def _hoisted(line: str) -> str:
    """Rewrite a uniform's declaration as software/prelude.glsl explains."""
    match = _UNIFORM.match(line)
    if match and _HOISTED_TYPES.fullmatch(match[1]):
        return f"SETTING({match[1]}, {match[2]});"
    return line
