"""The `texbridge` command."""

import itertools
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from texbridge.cli import command
from texbridge.cli import options as shared
from texbridge.cli.check.report import run_checks
from texbridge.cli.info import facts as renderer_facts
from texbridge.cli.remedies import with_flags
from texbridge.cli.samples import CREDITS, sample
from texbridge.cli.tensor_files import DEPTHS, to_image_batch, to_tensor_batch
from texbridge.cli.tour import take_tour
from texbridge.convert.options import FILTERS, MODEL_FILTERS
from texbridge.convert.source import Source
from texbridge.convert.to_tensor.options import Transform
from texbridge.geometry.fitting import FITS
from texbridge.gl.context import current_device
from texbridge.grading.batch import Batch
from texbridge.grading.grade import grading_batch
from texbridge.io.npy import read_npy
from texbridge.io.outputs import check_not_inputs, check_picture_target, save_picture
from texbridge.io.picture import Picture
from texbridge.io.pictures import open_picture
from texbridge.viewer.looks import look
from texbridge.viewer.sources import captured

_ERASE_LINE = "\r\x1b[K"  # This takes the progress bar off a terminal.


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="texbridge", prog_name="texbridge")
def cli() -> None:
    """OpenGL textures to tensors and back, on compute shaders."""


@cli.command()
def info() -> None:
    """Show the renderer and its limits, or what to install."""
    for name, value in renderer_facts():
        click.echo(f"{name:<18}{value}")


@cli.command()
def check() -> None:
    """Test this machine's driver against known answers, and time it."""
    if not run_checks():
        raise click.exceptions.Exit(1)


@cli.command()
@click.argument("picture", required=False, type=shared.PATH)
@click.option("--sample", "name", type=click.Choice(list(CREDITS)), help="Use this photograph.")
@shared.lut_options
@click.option("-o", "--output", type=shared.PATH, help="By default, texbridge-demo.png.")
@shared.overwrite_option
def demo(
    picture: Path | None, name: str | None, output: Path | None, overwrite: bool, **lut: Any
) -> None:
    """Make a round trip, with no window, and save it side by side.

    PICTURE, a sample or a rendered scene becomes a tensor, is changed in NumPy, and goes back to a
    texture through a LUT.
    """
    if picture and name:
        raise click.UsageError("PICTURE and --sample exclude each other; pass one")
    if output is None:
        numbered = (Path(f"texbridge-demo{f'-{n}' * (n > 1)}.png") for n in itertools.count(1))
        output = next(path for path in numbered if overwrite or not path.exists())
    chosen = shared.chosen_lut(**lut) or look("sunset")
    check_picture_target(output, overwrite, [*shared.files_read(), *filter(None, [picture])])
    source = open_picture(picture) if picture else Picture(sample(name)) if name else None
    credit = f"Photograph: {CREDITS[name]}, from scikit-image" if name else ""
    tour = take_tour(source, chosen, credit)
    save_picture(tour.sheet, output, overwrite)
    click.echo("\n".join(filter(None, [f"Renderer: {current_device().renderer}", credit])))
    click.echo(f"\n{'':<36}{'first':>10}{'again':>11}")
    for step, (first, again) in tour.seconds.items():
        click.echo(f"{step:<36}{first * 1000:7.1f} ms{again * 1000:8.1f} ms")
    click.echo(f"\nWrote {click.format_filename(output)}")


@cli.command("to-tensor")
@shared.batch_options
@shared.layout_options
@shared.tensor_options
@click.option("--size", type=shared.parse_size, metavar="WxH", help="Resize to this.")
@click.option("--fit", type=click.Choice(FITS), help="How the picture meets --size.")
@click.option(
    "--resize", type=shared.parse_resize, metavar="N|WxH|none", help="A resize before the crop."
)
@click.option("--filter", type=click.Choice(FILTERS + MODEL_FILTERS), help="How it is resized.")
@click.option("--multiple-of", type=int, metavar="N", help="Make both sides multiples of N.")
@click.option(
    "--pad",
    type=shared.parse_numbers_or_name,
    metavar="X[,X..]|MODE",
    help="A letterbox's bars: values from 0 to 1, or edge, reflect or symmetric.",
)
@click.option("--dtype", metavar="NAME", help="By default, float32.")
@shared.lut_options
def to_tensor(
    inputs: list[Path],
    output: Path,
    overwrite: bool,
    workers: int | None,
    preset: Transform | None,
    lut_layout: str | None,
    interpolation: str | None,
    **options: Any,
) -> None:
    """Turn pictures, or folders of them, into .npy files."""
    facts = shared.take_facts(options, "source_layout")
    options["lut"] = shared.chosen_lut(options["lut"], lut_layout, interpolation)
    transform = (preset or Transform()).replace(**shared.overrides(options))
    _run(to_tensor_batch(inputs, output, facts, transform), overwrite, workers)


@cli.command("to-image")
@shared.batch_options
@shared.format_option
@click.option("--depth", type=click.Choice(list(DEPTHS)), help="Bits per channel; 32 is float.")
@shared.picture_options
def to_image(
    inputs: list[Path],
    output: Path,
    overwrite: bool,
    workers: int | None,
    suffix: str | None,
    depth: str | None,
    **options: Any,
) -> None:
    """Turn .npy files into pictures, one for each batch item.

    --preset, or --mean and --std, undo a normalisation.
    """
    facts = shared.take_facts(options)
    rendering = shared.rendering_options(**options)
    _run(to_image_batch(inputs, output, suffix, depth, facts, rendering), overwrite, workers)


@cli.command()
@shared.batch_options
@shared.lut_options
@shared.level_options
@shared.format_option
@click.option("--strip-metadata", is_flag=True, help="Write the pixels alone.")
def grade(
    inputs: list[Path],
    output: Path,
    overwrite: bool,
    workers: int | None,
    suffix: str | None,
    strip_metadata: bool,
    **options: Any,
) -> None:
    """Put pictures through a LUT, keeping bit depth, alpha and metadata."""
    facts = shared.take_facts(options)
    lut = shared.chosen_lut(**options)
    if lut is None:
        raise click.UsageError("Missing option '--lut'")
    _run(grading_batch(inputs, facts, output, lut, suffix, strip_metadata), overwrite, workers)


@cli.command()
@click.argument("file", type=shared.PATH)
@shared.picture_options
@shared.window_options
def view(file: Path, **options: Any) -> None:
    """Look at a .npy file or a picture in a window."""
    from texbridge.viewer import viewer  # Only this command needs glfw.

    window = {name: options.pop(name) for name in ("headless", "frames", "screenshot", "overwrite")}
    facts = shared.take_facts(options)
    rendering = shared.rendering_options(**options)
    if screenshot := window["screenshot"]:
        check_picture_target(screenshot, window["overwrite"], [file, *shared.files_read()])
    source = Source.of(read_npy(file) if file.suffix.lower() == ".npy" else file, facts)
    viewer.view(*captured(source, rendering), file.name, **window)


def _run(batch: Batch[Any, Any], overwrite: bool, workers: int | None) -> None:
    total, failed, on_terminal = len(batch.plan.jobs), 0, sys.stderr.isatty()
    check_not_inputs((job.target for job in batch.plan.jobs), shared.files_read())
    for note in batch.plan.skipped:
        command.report(note, "skipped")
    with (
        closing(batch.run(overwrite=overwrite, workers=workers)) as outcomes,
        click.progressbar(
            outcomes, total, show_pos=True, file=sys.stderr, hidden=not on_terminal
        ) as progress,
    ):
        for source, _, error in progress:
            if error:
                failed += 1
                click.echo(_ERASE_LINE * on_terminal, nl=False, err=True)
                named = "" if str(source) in str(error) else f"{source}: "
                command.report(named + with_flags(error))
    if total > 1 or not failed:
        click.echo(f"Wrote {total - failed} of {total} file{'s' * (total > 1)}.")
    if failed:
        raise click.exceptions.Exit(1)


def main() -> None:
    command.run(cli)
