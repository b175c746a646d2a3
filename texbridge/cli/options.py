"""The command line's options, and the library's options that they stand for."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np

from texbridge.color.colours import Colormap, Palette
from texbridge.color.lut import INTERPOLATIONS, Lut
from texbridge.convert.options import ALPHAS, ORIGINS
from texbridge.convert.source import KINDS, Facts, Source
from texbridge.convert.to_tensor.options import Transform
from texbridge.errors import BadValueError
from texbridge.geometry.fitting import FLIPS
from texbridge.io.picture_encoding import WRITABLE
from texbridge.models import presets
from texbridge.viewer.looks import LOOKS, find_lut

_PRESETS = {
    name.lower(): value
    for name, value in vars(presets).items()
    if name in presets.__all__ and isinstance(value, Transform)
}
_NORMALISATION = ("scale", "bias", "mean", "std")
_FACTS = ("order", "white", "kind", "bands", "origin", "alpha")
_LAYOUTS = click.Choice(["NHWC", "NCHW"])
_NONE = "none"  # Takes an option of a preset away.
_FILES_READ = "texbridge.files_read"  # Our key in the click context's `meta`.

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

PATH = click.Path(path_type=Path, readable=False)  # The readers explain a bad path themselves.


def together(*decorators: Decorator) -> Decorator:
    """Return one decorator for several options."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def files_read() -> list[Path]:
    """Return the files that this command's options have read so far. None may be overwritten."""
    files: list[Path] = click.get_current_context().meta.setdefault(_FILES_READ, [])
    return files


def parse_numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(float(part) for part in text.split(","))
    except ValueError:
        raise click.BadParameter(f"{text!r} is not like 0.5 or 0.5,0.4,0.3") from None


def parse_size(text: str) -> tuple[int, int]:
    try:
        width, height = map(int, text.lower().split("x"))
    except ValueError:
        raise click.BadParameter(f"{text!r} is not WIDTHxHEIGHT, like 640x480") from None
    return width, height


def parse_values(text: str) -> tuple[float, ...] | str:
    return _NONE if text.lower() == _NONE else parse_numbers(text)


def parse_resize(text: str) -> int | tuple[int, int] | str:
    return _NONE if text.lower() == _NONE else int(text) if text.isdecimal() else parse_size(text)


def parse_numbers_or_name(text: str) -> tuple[float, ...] | str:
    """Take numbers, or else the name of a colour or a mode, which the library checks."""
    try:
        return parse_numbers(text)
    except click.BadParameter:
        return text


def parse_colour(text: str) -> tuple[float, ...] | str:
    """Keep whole numbers whole, since they count to 255 and floats to 1."""
    try:
        return tuple(map(int, text.split(",")))
    except ValueError:
        return parse_numbers_or_name(text)


def parse_bands(text: str) -> slice | tuple[int, ...] | tuple[str, ...]:
    if re.fullmatch(r"(-?\d+)?(:(-?\d+)?){1,2}", text):
        return slice(*(int(end) if end else None for end in text.split(":")))
    try:
        return tuple(map(int, text.split(",")))
    except ValueError:
        return tuple(text.split(","))


def parse_channels(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def parse_preset(text: str) -> Transform:
    if text.lower() in _PRESETS:
        return _PRESETS[text.lower()]
    path = Path(text)
    if path.is_dir():
        files_read().extend(path.glob("*.json"))
    elif path.exists():
        files_read().append(path)
    elif "/" not in text:  # A name on the Hub starts with its owner's.
        raise click.BadParameter(
            f"{text!r} is not a file, a Hub name like facebook/dinov2-small, or one of "
            + ", ".join(_PRESETS)
        )
    return presets.from_huggingface(text)


overwrite_option = click.option("--overwrite", is_flag=True, help="Replace files that exist.")
window_options = together(
    click.option("--headless", is_flag=True, help="Open no window."),
    click.option("--frames", type=click.IntRange(1), metavar="N", help="Stop after N frames."),
    click.option("--screenshot", type=PATH, help="Save the last frame as this picture."),
    overwrite_option,
)
batch_options = together(
    click.argument("inputs", nargs=-1, required=True, type=PATH),
    click.option("-o", "--output", required=True, type=PATH, help="A folder, or one file."),
    overwrite_option,
    click.option(
        "--workers", type=click.IntRange(1), metavar="N", help="Threads that read and write."
    ),
)
format_option = click.option(
    "--format",
    "suffix",
    type=click.Choice([suffix[1:] for suffix in WRITABLE], case_sensitive=False),
    callback=lambda _, __, name: name and f".{name}",
    help="The format to write.",
)
level_options = together(
    click.option("--white", type=float, metavar="X", help="The stored value that reads as 1."),
    click.option("--alpha", type=click.Choice(ALPHAS[1:]), help="What a fourth channel is."),
)
source_options = together(
    click.option("--order", metavar="LETTERS", help="How the channels are stored, such as bgr."),
    level_options,
    click.option("--kind", type=click.Choice(KINDS), help="What the numbers are, if not colours."),
    click.option(
        "--bands",
        type=parse_bands,
        metavar="N[,N..]|A:B|NAMES",
        help="The stored channels to take. Only OpenEXR's have names.",
    ),
    click.option("--origin", type=click.Choice(ORIGINS), help="The row that is stored first."),
)
layout_options = together(
    click.option("--source-layout", type=_LAYOUTS, help="Of a TIFF that does not say."),
    click.option("--layout", type=_LAYOUTS, help="The tensor's: channels last, or first."),
)
tensor_options = together(
    source_options,
    click.option(
        "--preset",
        type=parse_preset,
        metavar="NAME",
        help=f"{', '.join(_PRESETS)}, or a model's config, folder or Hub name.",
    ),
    click.option("--channels", type=parse_channels, metavar="N|ORDER", help="1 to 4, or like bgr."),
    click.option(
        "--background",
        type=parse_colour,
        metavar="COLOUR",
        help="Put transparency over this, such as white, 255,0,0 or 0.5,0.5,0.5.",
    ),
    click.option("--flip", type=click.Choice(FLIPS[1:]), help="Mirror the picture."),
    click.option("--blur", type=float, metavar="SIGMA", help="A Gaussian, in output pixels."),
    *(
        click.option(f"--{name}", type=parse_values, metavar="X[,X..]|none", help=text)
        for name, text in zip(
            _NORMALISATION,
            ("Multiply by this,", "then add this.", "The tensor's mean,", "and its deviation."),
            strict=True,
        )
    ),
)
lut_options = together(
    click.option("--lut", metavar="FILE|NAME", help=f"A LUT file, or {', '.join(LOOKS)}."),
    click.option("--lut-layout", metavar="NAME", help="Of a picture: hald, tiles, unreal, unity."),
    click.option("--interpolation", type=click.Choice(INTERPOLATIONS), help="Within the LUT."),
)
picture_options = together(
    click.option("--layout", type=_LAYOUTS, help="Channels last, or first."),
    tensor_options,
    click.option("--batch", type=int, metavar="N", help="The batch item."),
    click.option("--from-channel", type=int, metavar="N", help="The first channel to read."),
    lut_options,
    click.option("--colormap", metavar="NAME", help="Show one channel through this gradient."),
    click.option(
        "--range",
        "ends",
        type=parse_numbers,
        metavar="LOW,HIGH",
        help="The gradient's ends; by default, the data's.",
    ),
    click.option("--palette", metavar="NAME", help="Show labels or an argmax, as with tab20."),
    click.option("--dither", is_flag=True, default=None, help="Hide banding with ordered noise."),
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def overrides(options: dict[str, Any]) -> dict[str, Any]:
    """Return the options that were given, to go over a preset's. Some of them take "none"."""
    taken_away = (name for name in (*_NORMALISATION, "resize") if options.get(name) == _NONE)
    return given(options) | dict.fromkeys(taken_away)


def take_facts(options: dict[str, Any], layout: str = "layout") -> Facts:
    """Remove from a command's options those that describe its inputs, and return them checked."""
    stated = {name: options.pop(name, None) for name in _FACTS}
    return Source(None, layout=options.pop(layout, None), **stated).facts


def chosen_lut(lut: str | None, lut_layout: str | None, interpolation: str | None) -> Lut | None:
    if lut is not None:
        files_read().append(Path(lut))
        return find_lut(lut, lut_layout, interpolation or INTERPOLATIONS[0])
    if lut_layout or interpolation:
        raise BadValueError("--lut-layout and --interpolation describe a LUT; pass --lut too.")
    return None


def rendering_options(
    preset: Transform | None,
    lut: str | None,
    lut_layout: str | None,
    interpolation: str | None,
    colormap: str | None,
    ends: tuple[float, ...] | None,
    palette: str | None,
    **rest: Any,
) -> dict[str, Any]:
    """Turn the values of `picture_options` into options of `tb.to_image`."""
    if sum(each is not None for each in (lut, colormap, palette)) > 1:
        raise BadValueError("--lut, --colormap and --palette exclude each other; pass one.")
    if ends and colormap is None:
        raise BadValueError("--range gives a gradient's ends; pass --colormap too.")
    lookup: Any = chosen_lut(lut, lut_layout, interpolation)
    if colormap is not None:
        lookup = Colormap(colormap, ends or "auto")
    elif palette is not None:
        lookup = Palette(palette)
    undoing = given(_undoing(preset)) if preset else {}
    if isinstance(lookup, Colormap | Palette):  # These read channels by number.
        undoing.pop("channels", None)
    return undoing | overrides(rest | {"lut": lookup})


def _undoing(preset: Transform) -> dict[str, Any]:
    """Return the options that reverse a preset's normalisation and its order of channels."""
    mean, std = preset.mean, preset.std
    if preset.scale or preset.bias:
        std = 1 / np.array(preset.scale or [1.0])
        mean, std = (-np.array(preset.bias or 0.0) * std).tolist(), std.tolist()
    order = preset.channels if isinstance(preset.channels, str) else None
    return {"mean": mean, "std": std, "channels": order}
