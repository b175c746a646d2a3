"""Running the checks, and saying how each went."""

import time
from typing import Any

import click
import numpy as np

import texbridge as tb
from texbridge.cli.check import drawing, kernels, transfers  # noqa: F401 (they fill CHECKS)
from texbridge.cli.check.cases import CHECKS, Check, Unavailable
from texbridge.cli.check.timings import timings
from texbridge.cli.info import identity


def run_checks() -> bool:
    """Print the report, and return whether nothing failed."""
    for name, value in identity():
        click.echo(f"{name:<18}{value}")
    click.echo()
    failed = skipped = 0
    for title, check in CHECKS.items():
        click.echo(f"{title:<32}", nl=False)  # If the driver crashes, this shows where.
        started = time.perf_counter()
        try:
            fault = first_fault(check)
        except Unavailable as reason:
            skipped += 1
            click.echo(f"skipped: {reason}")
            continue
        failed += fault is not None
        click.echo(f"FAILED: {fault}" if fault else f"ok {time.perf_counter() - started:6.2f} s")
    ran = len(CHECKS) - skipped
    if failed:  # The times of wrong results would mean nothing.
        click.echo(f"\n{failed} of {ran} checks failed. Please put this in a bug report.")
        return False
    click.echo(f"\n{'A 1080p frame':<28}{'returns':>12}{'is done':>12}")
    for title, returned, finished in timings():
        click.echo(f"{title:<28}{returned * 1000:9.3f} ms{finished * 1000:9.3f} ms")
    click.echo(f"\nAll {ran} checks passed.")
    return True


def first_fault(check: Check) -> str | None:
    """Run a check to its end, and describe what went wrong with it, if anything did."""
    faults, ctx = [], tb.context()
    try:
        for number, result in enumerate(check(), 1):
            if miss := _miss(*result):
                faults.append(f"result {number} {miss}")
            if (error := ctx.error) != "GL_NO_ERROR":
                faults.insert(0, f"{error} before result {number}")
    except Unavailable:
        raise
    except Exception as error:  # Whatever a driver causes belongs in the report.
        faults.insert(0, " ".join(f"{type(error).__name__}: {error}".split()))
        ctx.clear_errors()
    return faults[0] if faults else None


def _miss(result: Any, answer: Any, tolerance: float = 0) -> str | None:
    result, answer = np.asarray(result), np.asarray(answer)
    if result.shape != answer.shape:
        return f"has shape {result.shape}, not {answer.shape}"
    wrong = result != answer  # float64 would lose the low bits of an int64.
    if tolerance:
        wrong = ~(np.abs(result.astype(np.float64) - answer) <= tolerance)  # NaN is wrong too.
    if not wrong.any():
        return None
    first = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
    return (
        f"has {wrong.sum():,} of {wrong.size:,} values wrong; "
        f"{list(first)} is {result[first]!s}, not {answer[first]!s}"
    )
