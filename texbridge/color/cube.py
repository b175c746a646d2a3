"""The .cube format, in Adobe's flavour and in Resolve's."""

import io
import itertools
import re
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from texbridge.color.tables import MAX_SHAPER, MAX_SIDE, check_domain, check_size, is_unit
from texbridge.errors import BadValueError
from texbridge.files import reading, writing

_MAX_LINE = 65536
# How many numbers follow each keyword.
_KEYWORDS = {
    "LUT_1D_SIZE": 1,
    "LUT_3D_SIZE": 1,
    "DOMAIN_MIN": 3,
    "DOMAIN_MAX": 3,
    "LUT_1D_INPUT_RANGE": 2,
    "LUT_3D_INPUT_RANGE": 2,
    "LUT_IN_VIDEO_RANGE": 0,
    "LUT_OUT_VIDEO_RANGE": 0,
}
_SIZE_LIMITS = {"LUT_1D_SIZE": MAX_SHAPER, "LUT_3D_SIZE": MAX_SIDE}
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_TITLE = re.compile(r'title\b\s*(?:"(.*)".*|(.*))|# TITLE "(.*)"', re.IGNORECASE)


def read(path: Path) -> dict[str, Any]:
    """Return the arguments of the Lut that a .cube file holds."""
    with reading(path) as file, io.TextIOWrapper(file, "utf-8-sig", "replace") as text:
        return _Reader(path).read(text)


class _Reader:
    """One pass over a file: keywords are noted here, and rows stream on to NumPy."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.title = ""
        self.values: dict[str, list[float]] = {}
        self.keyword_lines: dict[str, int] = {}
        self.row_lines = array("L")
        self.last_row = ""

    def read(self, text: TextIO) -> dict[str, Any]:
        rows = self._rows(text)
        try:
            values = np.loadtxt(rows, np.float32, ndmin=2)
        except BadValueError:
            raise
        except ValueError as error:
            # NumPy stops at the row that it cannot read.
            self._numbers(self.last_row, 3, self.row_lines[-1])
            raise self._error(self.row_lines[-1], str(error)) from None
        finite = np.isfinite(values).all(axis=1)
        if not finite.all():
            row = int(finite.argmin())
            raise self._error(
                self.row_lines[row],
                f"the row reads as {values[row].tolist()}; NaN and infinity cannot be colours. "
                "Export the LUT again.",
            )
        return self._fields(values)

    def _rows(self, text: TextIO) -> Iterator[str]:
        """Yield exactly as many rows as the sizes call for, or raise."""
        number = expected = 0
        row_lines = self.row_lines
        while line := text.readline(_MAX_LINE):
            number += 1
            if len(line) == _MAX_LINE:
                raise self._error(number, "the line has 65,536 characters or more; is it a .cube?")
            line = line.strip()
            if not line:
                continue
            if line[0] not in "0123456789-+." and line[:3].lower() not in ("nan", "inf"):
                self._keyword(line, number)
                expected = self._size("1D") + self._size("3D") ** 3
                continue
            if len(row_lines) == expected:
                self._numbers(line, 3, number)
                raise self._error(
                    number,
                    f"too many rows: {self._sizes()} calls for {expected}. Check the size."
                    if expected
                    else "a row comes before LUT_3D_SIZE or LUT_1D_SIZE. Put the size first.",
                )
            if not row_lines:  # NumPy checks that later rows are as long as the first.
                self._numbers(line, 3, number)
            row_lines.append(number)
            self.last_row = line
            yield line
        if not expected:
            raise self._error(
                max(number, 1), "the file ends with no LUT_3D_SIZE or LUT_1D_SIZE; is it a .cube?"
            )
        if len(row_lines) < expected:
            raise self._error(
                number,
                f"too few rows: the file ends after {len(row_lines)}, but {self._sizes()} calls "
                f"for {expected}. It may be cut short; copy or export it again.",
            )

    def _keyword(self, line: str, number: int) -> None:
        if title := _TITLE.fullmatch(line):
            if title[3] is None or not self.title:
                self.title = title[1] or title[2] or title[3] or ""
            return
        if line[0] == "#":
            return
        if "\0" in line:
            raise self._error(number, "got binary data or UTF-16; save the LUT as UTF-8 text.")
        word = line.partition("#")[0].split()[0]
        keyword = word.upper()
        if keyword not in _KEYWORDS:
            raise self._error(
                number,
                f"{word[:40]!r} is neither a number nor one of TITLE, {', '.join(_KEYWORDS)}. "
                "If the line does not affect the colours, put a # before it.",
            )
        values = self._numbers(line[len(word) :], _KEYWORDS[keyword], number)
        if keyword in _SIZE_LIMITS:
            if not values[0].is_integer():
                raise self._error(number, f"{keyword} is {values[0]}; expected a whole number.")
            check_size(int(values[0]), _SIZE_LIMITS[keyword], f"{self._place(number)}: {keyword}")
            if self.row_lines and keyword not in self.values:
                raise self._error(number, f"{keyword} comes after rows. Put both sizes first.")
        if self.values.setdefault(keyword, values) != values:
            raise self._error(
                number,
                f"{keyword} contradicts line {self.keyword_lines[keyword]}. Remove one of the two.",
            )
        self.keyword_lines.setdefault(keyword, number)

    def _numbers(self, text: str, count: int, number: int) -> list[float]:
        text = text.partition("#")[0].strip()
        words = text.split()
        if len(words) == count and all(map(_NUMBER.fullmatch, words)):
            return [float(word) for word in words]
        if "," in text:
            remedy = "Write decimal commas as points, and put only spaces between numbers."
        elif re.search("nan|inf", text, re.IGNORECASE):
            remedy = "NaN and infinity cannot be colours. Export the LUT again."
        else:
            remedy = "Correct the line or export the LUT again."
        wanted = ("nothing more", "1 number", "2 numbers", "3 numbers")[count]
        raise self._error(number, f"got {text[:80]!r}; expected {wanted}. {remedy}")

    def _fields(self, rows: NDArray[Any]) -> dict[str, Any]:
        length, side = self._size("1D"), self._size("3D")
        first = "1D" if length else "3D"
        domains = {stage: self._domain(stage, stage == first) for stage in ("1D", "3D")}
        if "LUT_IN_VIDEO_RANGE" in self.values:
            domains[first] = _from_video_range(domains[first])
        if "LUT_OUT_VIDEO_RANGE" in self.values:
            outputs = rows[length:] if side else rows
            with np.errstate(over="ignore"):
                outputs[:] = _from_video_range(outputs)
        return {
            "shaper": rows[:length] if length else None,
            "shaper_domain": domains["1D"],
            # Red varies fastest in the file.
            "table": rows[length:].reshape(side, side, side, 3).swapaxes(0, 2) if side else None,
            "domain": domains["3D"],
            "title": self.title,
        }

    def _domain(self, stage: str, first: bool) -> NDArray[np.float64]:
        """Return a stage's inputs. DOMAIN_MIN and DOMAIN_MAX describe those of the whole file."""
        resolve = f"LUT_{stage}_INPUT_RANGE"
        adobe = ("DOMAIN_MIN", "DOMAIN_MAX") if first else ()
        number = max(self.keyword_lines.get(keyword, 0) for keyword in (resolve, *adobe))
        ranged = np.repeat(self.values.get(resolve, [0.0, 1.0]), 3).reshape(2, 3)
        bounds = ranged.copy()
        for end, keyword in enumerate(adobe):
            bounds[end] = self.values.get(keyword, bounds[end])
        if resolve in self.values and not np.array_equal(bounds, ranged):
            raise self._error(
                number, f"DOMAIN_MIN and DOMAIN_MAX contradict {resolve}. Keep one of the two."
            )
        if not self._size(stage) and not is_unit(bounds):
            raise self._error(
                number, f"got {resolve} but no LUT_{stage}_SIZE. Correct the keyword or remove it."
            )
        check_domain(bounds, f"{self._place(number)}: the domain")
        return bounds

    def _size(self, stage: str) -> int:
        return int(self.values.get(f"LUT_{stage}_SIZE", [0])[0])

    def _sizes(self) -> str:
        return " with ".join(f"LUT_{s}_SIZE {self._size(s)}" for s in ("1D", "3D") if self._size(s))

    def _place(self, number: int) -> str:
        return f"{self.path}, line {number}"

    def _error(self, number: int, cause: str) -> BadValueError:
        return BadValueError(f"{self._place(number)}: {cause}")


def _from_video_range(values: NDArray[Any]) -> NDArray[Any]:
    """Stretch the 10-bit codes 64..940 to 0..1."""
    return np.asarray((values * 1023 - 64) / 876)


def write(
    path: Path,
    overwrite: bool,
    *,
    table: NDArray[np.float32] | None,
    domain: NDArray[np.float64],
    shaper: NDArray[np.float32] | None,
    shaper_domain: NDArray[np.float64],
    title: str,
) -> None:
    """Write Adobe's flavour, or Resolve's where a shaper comes before the table."""
    if path.suffix.lower() != ".cube":
        raise BadValueError(f"Lut.save writes only .cube files, but got {path}. End it in .cube.")
    if table is not None and len(set(table.shape[:3])) > 1:
        raise BadValueError(
            f"Lut.save: the table's sides are {table.shape[:3]}, but a .cube holds only equal "
            "sides. Make the table cubic, or pickle the Lut."
        )
    both = table is not None and shaper is not None
    if shaper is not None and np.ptp(domain, axis=1).any():
        # No keyword gives the table behind a shaper a domain for each channel, so that domain is
        # folded into the shaper's values.
        shaper = ((shaper - domain[0]) / (domain[1] - domain[0])).astype(np.float32)
        domain = np.array([[0.0] * 3, [1.0] * 3])

    header, blocks = [], []
    if title:
        title = "".join(c if c.isprintable() else " " for c in title[:1000])
        # OpenColorIO refuses TITLE in Resolve's flavour, but not a comment.
        header.append(f'{"# " if both else ""}TITLE "{title}"')
    if shaper is not None:
        header += [f"LUT_1D_SIZE {len(shaper)}", *_domain_lines("1D", shaper_domain, both)]
        blocks.append(iter([shaper]))
    if table is not None:
        header += [f"LUT_3D_SIZE {len(table)}", *_domain_lines("3D", domain, both)]
        blocks.append(iter(table.swapaxes(0, 2)))
    with writing(path, overwrite) as file:
        file.write("".join(f"{line}\n" for line in header).encode())
        for block in itertools.chain(*blocks):
            # Nine digits bring every float32 back exactly.
            file.write(b"%.9g %.9g %.9g\n" * (block.size // 3) % tuple(block.ravel().tolist()))


def _domain_lines(stage: str, domain: NDArray[np.float64], resolve: bool) -> list[str]:
    low, high = domain.tolist()
    if is_unit(domain):
        return []
    if resolve and not np.ptp(domain, axis=1).any():
        return [f"LUT_{stage}_INPUT_RANGE {low[0]} {high[0]}"]
    return ["DOMAIN_MIN {} {} {}".format(*low), "DOMAIN_MAX {} {} {}".format(*high)]
