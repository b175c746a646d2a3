"""Turn a FOLDER of pictures into model inputs in OUTPUT, on Dask. Needs the `dask` extra.

Without --scheduler it starts workers on this machine. With it, the same code runs on a cluster
whose workers have texbridge and see FOLDER under the same path.
"""

import os
from collections import Counter
from pathlib import Path

import click
import numpy as np
from dask.distributed import Client, as_completed

import texbridge as tb
from common.command import PATH, check_output, overwrite_option, picture_format, run, save

THUMBNAILS = 8


def convert(source, transform):
    """Run on a worker, where the first call on each thread makes a headless context."""
    with tb.to_tensor(source, transform) as tensor:
        return tensor.numpy()


def find_targets(folder, output):
    """Return a .npy name for each file. texbridge says which of them are not pictures."""
    names = sorted(
        Path(parent, name).relative_to(folder)
        for parent, _, files in os.walk(folder, followlinks=True)
        for name in files
        if not name.endswith(".npy")
    )
    # a.jpg and a.png become a.jpg.npy and a.png.npy.
    uses = Counter(name.with_suffix("") for name in names)
    stems = (name if uses[name.with_suffix("")] > 1 else name.with_suffix("") for name in names)
    return {folder / name: output / f"{stem}.npy" for name, stem in zip(names, stems, strict=True)}


def connect(scheduler, workers):
    if scheduler:
        return Client(scheduler)
    return Client(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("output", type=PATH)
@click.option("--scheduler", metavar="ADDRESS", help="Of a running Dask cluster.")
@click.option("--workers", type=click.IntRange(1), default=2, help="Of the local cluster.")
@click.option("--screenshot", type=PATH, help="Save the first few tensors as this picture.")
@overwrite_option
def main(folder, output, scheduler, workers, screenshot, overwrite):
    if screenshot:
        picture_format(screenshot)
        check_output(screenshot, overwrite, folder)
    transform = tb.presets.IMAGENET
    targets = find_targets(folder.absolute(), output)
    written = []
    with connect(scheduler, workers) as client:
        tasks = {client.submit(convert, path, transform): targets[path] for path in targets}
        for task in as_completed(list(tasks)):
            target = tasks.pop(task)  # Dask frees a result once nothing refers to its task.
            try:
                check_output(target, overwrite)
                save(task.result(), target)
                written.append(target)
            except (tb.TexbridgeError, click.ClickException, OSError) as error:
                click.echo(f"Error: {error}", err=True)  # One bad file does not stop the rest.
    click.echo(f"Wrote {len(written)} of {len(targets)} tensors to {output}.")

    if screenshot and written:
        strip = np.concatenate([np.load(path) for path in sorted(written)[:THUMBNAILS]], axis=3)
        save(tb.to_image(strip, mean=transform.mean, std=transform.std, layout="NCHW"), screenshot)
    if len(written) < len(targets):
        raise click.exceptions.Exit(1)


if __name__ == "__main__":
    run(main)
