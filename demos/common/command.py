"""The demos' options, errors and output files."""

import io
import os
import signal
import sys
import tempfile
from pathlib import Path

import click
import numpy as np
from PIL import Image

import texbridge as tb

PATH = click.Path(path_type=Path)
overwrite_option = click.option("--overwrite", is_flag=True, help="Allow replacing a file.")


def window_options(command):
    """Add the options that `Window` takes."""
    command = overwrite_option(command)
    command = click.option("--screenshot", type=PATH, help="Where to save the last frame.")(command)
    command = click.option("--frames", type=click.IntRange(1), help="How many to draw.")(command)
    return click.option("--headless", is_flag=True, help="Draw without a window.")(command)


def check_output(path, overwrite, *inputs):
    """Refuse to replace a file unasked, or one that is an input or lies in an input folder."""
    if path is None or not path.exists():
        return
    places = [path, *path.resolve().parents]
    if any(place.samefile(each) for each in inputs if each and each.exists() for place in places):
        raise click.ClickException(f"{path} is an input, and inputs are never replaced.")
    if not overwrite:
        raise click.ClickException(f"{path} exists; choose another name or pass --overwrite.")


def save(content, path):
    """Save a Pillow image or an array. The old file stays until the new one is whole."""
    encoded = io.BytesIO()
    if isinstance(content, np.ndarray):
        np.save(encoded, content)
    else:
        content.save(encoded, picture_format(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        Path(folder, "new").write_bytes(encoded.getbuffer())
        Path(folder, "new").replace(os.path.realpath(path))


def picture_format(path):
    format = Image.registered_extensions().get(path.suffix.lower())
    if format not in Image.SAVE:
        raise click.ClickException(f"Cannot write {path}; end its name in .png or .jpg.")
    return format


def run(command):
    """Run a demo. What texbridge or the system refuses is shown as one line."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # So clean-up runs.
    try:
        command()
    except (tb.TexbridgeError, OSError) as error:
        sys.exit(f"Error: {error}")
