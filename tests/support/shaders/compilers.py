"""Compiling shaders on AMD's or Intel's driver, and reading what it says of each.

As a program, under scripts/with-driver, this takes paths on stdin and prints a line of JSON for
each. Mesa gives its figures to GL's debug callback.
"""

import json
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

import moderngl

import texbridge as tb
from support.debug_output import DebugOutput


class Vendor(NamedTuple):
    renderer: str  # a word of its GL_RENDERER
    unit: str
    most: int  # the largest size that passes
    size: re.Pattern
    spills: re.Pattern


VENDORS = {
    "amd": Vendor(
        "radeonsi",
        "bytes",
        16384,
        re.compile(r"Code Size: (\d+)"),
        re.compile(r"(?:Spilled [SV]GPRs|Scratch): (\d+)"),
    ),
    "intel": Vendor(
        "Intel",
        "instructions",
        2000,
        re.compile(r"shader: (\d+) inst"),
        re.compile(r"(\d+):\d+ spills"),
    ),
}


def vendor_of(driver):
    """`driver` is as scripts/with-driver takes it, such as "intel:tgl"."""
    return VENDORS[driver.partition(":")[0]]


def measure(vendor, output, text):
    """Compile a shader, and return its size and a sentence for each fault."""
    output.clear()
    try:
        tb.context().compute_shader(text).release()
    except moderngl.Error as error:
        return 0, [" ".join(str(error).split())]
    size, faults = judge(vendor, "\n".join(output.notes))
    return size, faults + output.errors


def judge(vendor, log):
    """Return a shader's size and its faults, from what the driver said of it."""
    faults = []
    # Intel may compile for several SIMD widths.
    size = max(map(int, vendor.size.findall(log)), default=0)
    spills = vendor.spills.findall(log)
    if not size or not spills:
        faults.append(f"the driver gave no figures: {log!r}")
    if any(map(int, spills)):
        faults.append("it spills registers")
    if size > vendor.most:
        faults.append(f"it has more than {vendor.most:,} {vendor.unit}")
    return size, faults


def main(driver):
    os.environ["GALLIUM_THREAD"] = "0"  # With its driver thread, Mesa keeps the figures to itself.
    vendor, renderer = vendor_of(driver), tb.context().info["GL_RENDERER"]
    assert vendor.renderer in renderer, f"the context is on {renderer}"
    output = DebugOutput()
    for line in sys.stdin:
        text = Path(line.rstrip("\n")).read_text()
        print(json.dumps(measure(vendor, output, text)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
