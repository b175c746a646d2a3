"""The library's refusals name Python keywords. On the command line, they name flags."""

import re

import click

_NAMES = (
    "alpha|background|bands|batch|bias|blur|channels|dither|dtype|filter|fit|from_channel|kind|"
    "layout|lut|mean|multiple_of|order|overwrite|pad|range|resize|scale|size|std|strip_metadata|"
    "white"
)
_NUMBER = r"-?\d+(?:\.\d+)?(?:e[+-]?\d+)?"
_VALUE = rf"""'\w+'|"\w+"|True|None|{_NUMBER}|\((?:\.\.\.|{_NUMBER}(?:, {_NUMBER})*,?)\)"""
_ENDS = r"(?=[ ,;]|\.? |\.?$)"
# A keyword and its value, but not a part of a file's name or a setting of a model's config.
_KEYWORD = re.compile(rf"(?<!\S)(?<!setting )({_NAMES})=({_VALUE})?{_ENDS}")
_SUBJECT = re.compile(rf"(?:^|(?<=: ))({_NAMES})(?= (?:is|has) )")
_SOURCE = re.compile(r"tb\.Source\(\w+, ((?:[^()]|\([^()]*\))*)\)")
_PHRASES = {
    "to_tensor: ": "",
    "to_render_texture: ": "",
    " or out=": "",
    "Lut.load: layout=": "--lut-layout ",
    "lut=tb.Palette(...)": "--palette",
    "a tb.Lut": "a LUT",
    "with tb.Transform": "with --size, --mean and the like",
    "blur= and blend_pad=": "--blur",
    "slice the channels first": "choose some with --bands",
    " For one value for each item, give the shape (N, 1).": "",
}
# Only the refusals of a LUT picture put its layouts in double quotes.
_LUT_LAYOUTS = re.compile(r'layout="(\w+)"|(?<= or )"(tiles|unity)"')


def with_flags(refusal: object) -> str:
    text = str(refusal)
    for phrase, replacement in _PHRASES.items():
        text = text.replace(phrase, replacement)
    text = _LUT_LAYOUTS.sub(lambda found: found[2] or f"--lut-layout {found[1]}", text)
    text = _SOURCE.sub(r"\1", text)
    text = _SUBJECT.sub(lambda found: _flag(found[1]), text)
    return _KEYWORD.sub(lambda found: _with_value(found[1], found[2] or ""), text)


def _flag(keyword: str) -> str:
    context = click.get_current_context(silent=True)
    if keyword == "layout" and context and "source_layout" in context.params:
        keyword = "source_layout"  # There --layout is the result's, which is never in doubt.
    return "--" + keyword.replace("_", "-")


def _with_value(keyword: str, value: str) -> str:
    separator = "x" if keyword in ("size", "resize") else ","
    value = value.strip("'\"(),").replace(", ", separator).replace("None", "none")
    return _flag(keyword) if value in ("", "True", "...") else f"{_flag(keyword)} {value}"
