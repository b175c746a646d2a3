"""What the names of an OpenEXR file's channels mean. A name is a layer, a point, and a part."""

import re
from collections import defaultdict
from typing import Any

from texbridge.errors import BadValueError

_WORDS = {"RED": "R", "GREEN": "G", "BLUE": "B", "ALPHA": "A"}
_ORDER = list("RGBXYZUVWA")


def letter(name: str) -> str:
    """Return "R" for "R", "diffuse.r" and "rgba.red"."""
    part = name.rpartition(".")[2].upper()
    return _WORDS.get(part, part)


def colours(names: list[str]) -> list[str]:
    """Return the names of the picture's RGB or grey, and its alpha; none if there is no picture."""
    layers: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        layers[_layer(name)].setdefault(letter(name), name)
    coloured = [layer for layer, parts in layers.items() if parts.keys() >= set("RGB")]
    grey = [layer for layer, parts in layers.items() if "Y" in parts and "X" not in parts]
    if not (candidates := coloured or grey):
        return []
    best = min(map(_precedence, candidates))
    layer, *rivals = (each for each in candidates if _precedence(each) == best)
    if rivals:
        raise _needs_names("it has several layers of colour, and no main one", names)
    if not coloured and "RY" in layers[layer]:
        raise _needs_names("it has luminance and chroma, where RGB was expected", names)
    return [layers[layer][each] for each in ("RGBA" if coloured else "YA") if each in layers[layer]]


def in_order(names: list[str]) -> list[str]:
    """Return the picture's colours, and then the other channels layer by layer."""

    def place(name: str) -> tuple[Any, ...]:
        rank = _ORDER.index(letter(name)) if letter(name) in _ORDER else len(_ORDER)
        return _counted(_layer(name)), rank, _counted(name)

    first = colours(names)
    return first + sorted(set(names) - set(first), key=place)


def check_known(wanted: tuple[str, ...], names: list[str]) -> None:
    for name in wanted:
        if name not in names:
            raise _needs_names(f"it has no channel named {name!r}", names)


def _layer(name: str) -> str:
    return name.rpartition(".")[0]


def _precedence(layer: str) -> tuple[bool, ...]:
    """Nuke calls the main layer "rgba". Blender's is "Combined", and is finished in "Composite"."""
    is_named_for_colours = layer.lower() in ("rgba", "rgb")
    is_combined = "Combined" in layer.split(".")
    return layer != "", not is_named_for_colours, not is_combined, layer != "Composite.Combined"


def _counted(text: str) -> tuple[str, str]:
    """Return a key by which "band2" comes before "band10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text), text


def _needs_names(cause: str, names: list[str]) -> BadValueError:
    return BadValueError(
        f"{cause}. Its channels are {', '.join(map(repr, names))}; choose among them with "
        "tb.Source(path, bands=(...))."
    )
