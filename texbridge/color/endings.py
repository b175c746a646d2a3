"""Telling that a LUT's text was cut inside its last number, which leaves it well formed."""

import os
from pathlib import Path

from texbridge.errors import BadValueError
from texbridge.files import reading

_TAIL_BYTES = 1024
_LEAST_WITNESSES = 5


def check_last_number(path: Path) -> None:
    """Refuse a file that stops in a number with fewer decimals than all of its neighbours have."""
    with reading(path) as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        tail = file.read()
    lines = tail.splitlines()
    if not tail[-1:].strip() or b"#" in lines[-1]:
        return
    *others, last = (word for line in lines[-6:] for word in line.split()[-3:])
    decimals = {_decimals(word) for word in others[-_LEAST_WITNESSES:]}
    is_number = last[:1] in b"0123456789+-."
    if is_number and len(decimals) == 1 and _decimals(last) < min(decimals):
        raise BadValueError(
            f"{path} ends in {last.decode(errors='replace')} with no line break, and the numbers "
            "before it are longer, so it may be cut short. Copy it again, or add a line break if "
            "it is whole."
        )


def _decimals(number: bytes) -> int:
    return len(number.partition(b".")[2])
