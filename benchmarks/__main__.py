"""The benchmark's command."""

import argparse
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks import catalogue, report, versions
from benchmarks.harness import Trial
from benchmarks.records import Machine, Records
from benchmarks.workers import CaseError, Worker

_PARTS = ("calls", "first", "rows")
_DRIVERS = {"AMD": "amd", "Intel": "intel"}


def _size(text):
    try:
        catalogue.dimensions(text)
    except KeyError:
        raise argparse.ArgumentTypeError(f"{text!r} is no known size, nor WIDTHxHEIGHT") from None
    return text


def _parser():
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description="Time texbridge beside its peers, or beside an earlier version of itself.",
    )
    add = parser.add_argument
    add("--only", default="", metavar="REGEX", help="run the cases whose names match")
    names = ", ".join(catalogue.SIZES)
    add("--sizes", nargs="+", type=_size, help=f"{names} or WIDTHxHEIGHT, for each case's own")
    add("--seconds", type=float, default=0.15, help="for each contender in each row")
    add("--against", metavar="REVISION", help="time that git revision instead of the peers")
    add("--drivers", action="store_true", help="time the CPU's share on AMD's and Intel's drivers")
    add(
        "--parts",
        nargs="+",
        choices=_PARTS,
        default=_PARTS,
        help="with --against: the cost of a call, the presets' first calls, the ordinary rows",
    )
    add(
        "--report",
        nargs="?",
        type=Path,
        const=Path(__file__).with_name("results.md"),
        metavar="FILE",
        help="replace these rows in a Markdown file (benchmarks/results.md) and its .json",
    )
    add("--chart", type=Path, metavar="FILE", help="draw the ratios at 1080p")
    return parser


def _beside_peers(worker, build, size, seconds):
    with worker.fresh(Trial, build, catalogue.dimensions(size)) as call:
        return call("beside_peers", seconds)


def _on_drivers(workers, build, size, seconds):
    times = {}
    for driver, worker in workers.items():
        with worker.fresh(Trial, build, catalogue.dimensions(size)) as call:
            times[driver] = call("submit_times", seconds)
    return {"drivers": times}


def _plan(worker, given, start):
    """Yield the section, name and size of each row, and the function that measures it.

    `start` makes a further worker.
    """
    only, sizes, seconds = given.only, given.sizes, given.seconds
    if given.against:
        driver = _DRIVERS["AMD"] if given.drivers else None
        pair = {"new": start(None, driver) if driver else worker}
        pair["old"] = start(given.against, driver)
        if driver:
            yield from versions.rows_on_a_driver(pair, only, seconds)
        else:
            yield from versions.rows(pair, given.parts, only, sizes, seconds)
    elif given.drivers:
        workers = {name: start(None, driver) for name, driver in _DRIVERS.items()}
        for name, size, build in catalogue.chosen(only, sizes or ["1080p"]):
            if not catalogue.NOT_IN_A_FRAME.search(name):
                yield "drivers", name, size, partial(_on_drivers, workers, build, size, seconds)
    else:
        for name, size, build in catalogue.chosen(only, sizes):
            yield "peers", name, size, partial(_beside_peers, worker, build, size, seconds)


def main():
    parser = _parser()
    given = parser.parse_args()
    rows, failures = [], 0
    with ExitStack() as stack:
        worker = stack.enter_context(Worker())
        plan = list(_plan(worker, given, lambda *which: stack.enter_context(Worker(*which))))
        if not plan:
            parser.error(f"no case's name matches {given.only!r}")
        with worker.fresh(Machine) as call:
            machine = call("facts")
        records = given.report and Records(given.report, machine, given.against)
        print(f"{machine['renderer']}; times in ms, then the other's time over texbridge's")
        for section, name, size, measure in plan:
            row = {"section": section, "case": name, "size": size}
            try:
                rows.append(
                    row | measure() | ({"revision": given.against} if given.against else {})
                )
            except CaseError as error:
                failures += 1
                print(f"[{section}] {name}, {size}: FAILED\n{error}", file=sys.stderr)
                continue
            print(report.line(rows[-1]), flush=True)
            if records:
                records.update(rows[-1])
    print(report.summary(rows))
    if given.chart:
        report.chart(records.rows if records else rows, machine["renderer"], given.chart)
    sys.exit(f"{failures} of {len(plan)} rows failed." if failures else 0)


if __name__ == "__main__":
    main()
