"""The command line of scripts/check-shaders."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import numpy as np

import texbridge as tb
from support.shaders.compilers import vendor_of
from support.shaders.indices import index_faults
from support.shaders.recording import origin_of, record_variants
from texbridge.gl.context import current_device
from texbridge.gl.tuning import GPU

WITH_DRIVER = Path(__file__).parents[3] / "scripts" / "with-driver"
CHECKS = ("indices", "intel:tgl", "amd:navi21")
CORES = len(os.sched_getaffinity(0))
EXAMPLES = 3  # of each fault


@click.command()
@click.argument("folder", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("-c", "code", help="Python to run in place of FOLDER, with tb, np and ctx at hand.")
@click.option("--only", "checks", multiple=True, default=CHECKS, help="indices, or a driver.")
@click.option("--sizes", is_flag=True, help="List every shader's size, as -c does.")
def main(folder, code, checks, sizes):
    """Check the shaders that tests saved in FOLDER, or that some code compiles for a GPU.

    \b
    TEXBRIDGE_VARIANTS=shaders pytest tests/convert; scripts/check-shaders shaders
    scripts/check-shaders --only intel:tgl -c "tb.to_render_texture(np.zeros((90, 160, 3)))"
    """
    if (folder is None) == (code is None):
        raise click.UsageError("Pass either FOLDER or -c.")
    with tempfile.TemporaryDirectory() as temporary:
        if code is not None:
            folder, sizes = Path(temporary), True
            record_variants(folder)
            ctx, current_device().tuning = tb.context(), GPU
            exec(code, {"tb": tb, "np": np, "ctx": ctx})
        paths = distinct(sorted(folder.glob("*.comp"), key=lambda path: path.stat().st_mtime_ns))
        if not paths:
            raise click.ClickException("There are no shaders to check.")
        passed = [run_check(check, paths, sizes) for check in checks]
    sys.exit(not all(passed))


def distinct(paths):
    """Leave out the shaders that differ from an earlier one only in settings that they ignore."""

    def code_of(path):
        done = subprocess.run(["glslangValidator", "-E", path], capture_output=True)
        return path if done.returncode else hashlib.sha256(b" ".join(done.stdout.split())).digest()

    first = {}
    with ThreadPoolExecutor(CORES) as pool:
        for code, path in zip(pool.map(code_of, paths), paths, strict=True):
            first.setdefault(code, path)
    return list(first.values())


def run_check(check, paths, lists_sizes):
    click.echo(f"{check}: {len(paths):,} shaders")
    if check == "indices":
        with ThreadPoolExecutor(CORES) as pool:
            found = pool.map(index_faults, map(Path.read_text, paths))
            return report_faults(dict(zip(paths, found, strict=True)), {})
    results, unit = compile_all(check, paths), vendor_of(check).unit
    sizes = {path: results[path][0] for path in paths}
    largest = {kernel_of(path): path for path in sorted(paths, key=sizes.get)}
    for path in paths if lists_sizes else largest.values():
        click.echo(f"  {'' if lists_sizes else 'at most '}{sizes[path]:>7,} {unit}  {path.name}")
    return report_faults({path: results[path][1] for path in paths}, sizes)


def kernel_of(path):
    return path.stem.rpartition("-")[0]


def compile_all(driver, paths):
    """Return the size and the faults of each shader. Each core compiles its share."""

    def run(*command, **options):
        return subprocess.run([WITH_DRIVER, driver, *command], text=True, **options)

    def compile_share(share):
        command = sys.executable, "-m", "support.shaders.compilers", driver
        done = run(*command, input="".join(f"{path}\n" for path in share), capture_output=True)
        results = dict(zip(share, map(json.loads, done.stdout.splitlines()), strict=False))
        if done.returncode:
            place = next((path for path in share if path not in results), "its end")
            raise click.ClickException(f"{driver} stopped at {place}:\n{done.stderr}")
        return results

    if run("true").returncode:  # This installs the drivers, once and in sight.
        sys.exit(1)
    with ThreadPoolExecutor(CORES) as pool:
        shares = pool.map(compile_share, filter(None, (paths[n::CORES] for n in range(CORES))))
        return {path: result for share in shares for path, result in share.items()}


def report_faults(faults, sizes):
    """Print each fault with its largest shaders, and return whether there was none."""
    affected = defaultdict(list)
    for path, its_faults in faults.items():
        for fault in its_faults:
            affected[fault].append(path)
    for fault, paths in affected.items():
        click.echo(f"  FAILED in {len(paths):,}: {fault}")
        for path in sorted(paths, key=lambda path: -sizes.get(path, 0))[:EXAMPLES]:
            size = f" ({sizes[path]:,})" if sizes else ""
            click.echo(f"    {path.name}{size}, from {origin_of(path)}")
    return not affected


if __name__ == "__main__":
    main(prog_name="scripts/check-shaders")
