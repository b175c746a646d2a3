"""Turn a FOLDER of pictures into model inputs in OUTPUT, on Dask. Needs the `dask` extra.

Without --scheduler it starts workers on this machine. With it, the same code runs on a cluster
whose workers have texbridge and see both folders under the same paths.
"""

import click
import numpy as np
from dask.distributed import Client, as_completed

import texbridge as tb
from texbridge.cli.command import PATH, overwrite_option, report, run
from texbridge.cli.jobs import PICTURE_SUFFIXES, plan_jobs
from texbridge.io.outputs import check_picture_target, save_array, save_picture

THUMBNAILS = 8


def convert(job, transform, overwrite):
    """Run on a worker, where the first call on each thread makes a headless context."""
    with tb.to_tensor(job.source, transform) as tensor:
        save_array(tensor.numpy(), job.target, overwrite)


def connect(scheduler, workers):
    if scheduler:
        return Client(scheduler)
    return Client(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


@click.command(help=__doc__)
@click.argument("folder", type=PATH)
@click.argument("output", type=PATH)
@click.option("--scheduler", metavar="ADDRESS", help="Of a running Dask cluster.")
@click.option("--workers", type=click.IntRange(1), default=2, help="Of the local cluster.")
@click.option("--screenshot", type=PATH, help="Save the first few tensors as this picture.")
@overwrite_option
def main(folder, output, scheduler, workers, screenshot, overwrite):
    if screenshot:
        check_picture_target(screenshot, overwrite)
    transform = tb.presets.IMAGENET
    jobs = plan_jobs(
        [folder.absolute()],
        output.absolute(),
        reads=PICTURE_SUFFIXES,
        writes=(),
        suffix_for=lambda _: ".npy",
    )
    written = []
    with connect(scheduler, workers) as client:
        futures = {client.submit(convert, j, transform, overwrite, pure=False): j for j in jobs}
        for future in as_completed(futures):
            if error := future.exception():
                report(error)  # one bad file does not stop the rest
            else:
                written.append(futures[future].target)
    click.echo(f"Wrote {len(written)} of {len(jobs)} tensors to {output}.")

    if screenshot and written:
        strip = np.concatenate([np.load(path) for path in sorted(written)[:THUMBNAILS]], axis=3)
        image = tb.to_image(strip, layout="NCHW", mean=transform.mean, std=transform.std)
        save_picture(np.asarray(image), screenshot, overwrite)
    if len(written) < len(jobs):
        raise click.exceptions.Exit(1)


if __name__ == "__main__":
    run(main)
