"""The figures as text and as a chart."""

from itertools import groupby
from statistics import geometric_mean

from benchmarks.harness import KORNIA, NUMPY, OCIO, OPENCV, OURS, PYAV, TORCH

_BESIDE_A_RELEASE = {
    "calls": (
        "The cost of a call",
        "The pictures are 8×8 and `LP_NUM_THREADS=0`, so nearly all of the time is Python's. The "
        "inputs change on every call.",
    ),
    "driver calls": (
        "The cost of a call on AMD's driver",
        "The time until a call returns, as in the section on real drivers.",
    ),
    "first": ("First calls", "Each is the median of three new processes with no cached shaders."),
    "rows": ("Warm calls", "These are the cases of the next section that both versions can run."),
}


def milliseconds(seconds):
    value = seconds * 1000
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def table(head, rows):
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [head, ["---"] * len(head), *rows])


def _ratio(row, name):
    return row["results"][name]["median"] / row["results"][OURS]["median"]


def _against(row, name):
    return f"{milliseconds(row['results'][name]['median'])} ({_ratio(row, name):.2f}×)"


def _version_cells(row):
    if "old" not in row:
        return [milliseconds(row["new"]), "cannot run it", ""]
    return [milliseconds(row["new"]), milliseconds(row["old"]), f"{row['old'] / row['new']:.2f}×"]


def _driver_cells(row):
    """For each driver: texbridge's time, the best peer's, and the one over the other."""
    cells = []
    for times in row["drivers"].values():
        peers = {name: time for name, time in times.items() if not name.startswith(OURS)}
        best = min(peers, key=peers.get)
        gain = peers[best] / times[OURS]
        cells.append(f"**{milliseconds(times[OURS])}**")
        cells.append(f"{best} {milliseconds(peers[best])} ({gain:.{2 if gain < 10 else 0}f}×)")
    return cells


def line(row):
    """Return one row as a line of the running log."""
    if row["section"] == "peers":
        cells = [f"{name} {_against(row, name)}" for name in row["results"] if name != OURS]
        cells.insert(0, milliseconds(row["results"][OURS]["median"]))
    elif row["section"] == "drivers":
        cells = _driver_cells(row)
    else:
        new, old, gain = _version_cells(row)
        cells = [new, f"{row['revision']} {old} {gain}"]
    return f"[{row['section']}] {row['case']}, {row['size']}: {' | '.join(cells)}"


def summary(rows):
    """Return the geometric mean and the worst of the warm calls' times over the release's."""
    shares = {
        f"{row['case']}, {row['size']}": row["new"] / row["old"]
        for row in rows
        if row["section"] == "rows" and "old" in row
    }
    if not shares:
        return ""
    worst = max(shares, key=shares.get)
    return (
        f"Over {len(shares)} rows, a call takes {geometric_mean(shares.values()):.2f} times the "
        f"release's time in the geometric mean, and at worst {shares[worst]:.2f} times ({worst})."
    )


def _beside_a_release(rows):
    for section, (title, method) in _BESIDE_A_RELEASE.items():
        shown = [r for r in rows if r["section"] == section and (section != "rows" or "old" in r)]
        if shown:
            head = ["Case", "Size", "This version, ms", "The release, ms", "Gain"]
            yield f"## {title} beside release {shown[0]['revision']}"
            yield f"{method} {summary(shown)}".strip()
            yield table(head, [[row["case"], row["size"], *_version_cells(row)] for row in shown])


def _on_drivers(rows):
    if rows := [row for row in rows if row["section"] == "drivers"]:
        yield "## The CPU's time on real drivers"
        yield (
            "Medians in ms until a call returns, under `scripts/with-driver`: Mesa's drivers for a "
            "Radeon RX 6800 and an Iris Xe, with their own thread off so that its work counts. In "
            "brackets is the best peer's time over texbridge's. **Nothing executes**, so this "
            "leaves out the GPU's time, the bus, and a readback's wait for the GPU. It also leaves "
            "out submitting the frame's commands, and every picture that is read back is black."
        )
        head = [cell for driver in rows[0]["drivers"] for cell in (driver, "Best peer")]
        body = [[row["case"], row["size"], *_driver_cells(row)] for row in rows]
        yield table(["Case", "Size", *head], body)


def _beside_peers(rows):
    rows = [row for row in rows if row["section"] == "peers"]
    if rows:
        yield "## Beside the peers"
        yield (
            "Each cell holds the median in ms and, in brackets, that time over texbridge's: above "
            "1, texbridge is faster. Its second line holds the 99th percentile in ms, the first "
            "call in ms, and the rise in memory during that call in MiB. I/O is the inputs and "
            "outputs in MiB."
        )
    for case, group in groupby(rows, lambda row: row["case"]):
        group = list(group)
        names = list(dict.fromkeys(name for row in group for name in row["results"]))
        body = [
            [row["size"], f"{row['bytes'] / 2**20:.0f}", *(_cell(row, name) for name in names)]
            for row in group
        ]
        yield from (f"### {case[0].upper()}{case[1:]}", table(["Size", "I/O", *names], body))


def _cell(row, name):
    if not (result := row["results"].get(name)):
        return ""
    median = f"**{milliseconds(result['median'])}**" if name == OURS else _against(row, name)
    p99, first = milliseconds(result["p99"]), milliseconds(result["first"])
    return f"{median}<br><sub>{p99} / {first} / {result['peak'] / 2**20:.0f}</sub>"


def describe(machine):
    return f"Renderer: {machine['renderer']}. CPU: {machine['cpu']}. {machine['packages']}."


def markdown(rows, machine):
    intro = f"Written by `python -m benchmarks --report`. {describe(machine)}"
    sections = *_on_drivers(rows), *_beside_a_release(rows), *_beside_peers(rows)
    parts = ["# Benchmark results", intro, *sections]
    return "\n\n".join(parts) + "\n"


def chart(rows, renderer, path):
    """Draw the time of each library's fastest way over texbridge's, for the rows at 1080p."""
    from matplotlib.figure import Figure

    marks = {
        NUMPY: ("o", "#0072b2"),
        OPENCV: ("s", "#d55e00"),
        TORCH: ("^", "#009e73"),
        OCIO: ("D", "#cc79a7"),
        PYAV: ("v", "#e69f00"),
        KORNIA: ("P", "#56b4e9"),
    }
    rows = [r for r in rows if r["size"] == "1080p" and marks.keys() & r.get("results", {}).keys()]
    figure = Figure((8.5, 1.4 + 0.24 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for name, (marker, colour) in marks.items():
        points = [
            (min(_ratio(row, way) for way in row["results"] if way.startswith(name)), y)
            for y, row in enumerate(rows)
            if name in row["results"]
        ]
        if points:
            axes.scatter(
                *zip(*points, strict=True), marker=marker, color=colour, label=name, zorder=3
            )
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.axvline(1, color="black", linewidth=1)
    axes.axvline(2, color="grey", linewidth=1, linestyle="--")
    axes.set_yticks(range(len(rows)), [row["case"] for row in rows], fontsize=9)
    axes.set(
        ylim=(len(rows) - 0.4, -0.6),
        xlabel="the peer's time over texbridge's; right of 1×, texbridge wins",
    )
    axes.set_title(f"1080p on {renderer}", fontsize=11)
    axes.grid(color="#eeeeee")
    figure.legend(loc="outside lower center", ncols=6, frameon=False)
    figure.savefig(path, dpi=100)
