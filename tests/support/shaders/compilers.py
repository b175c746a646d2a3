"""Compiling shaders on AMD's or Intel's driver, and reading what it says of each.

As a program, under scripts/with-driver, this takes paths on stdin and prints a line of JSON for
each. Mesa gives its figures to GL's debug callback.
"""

import ctypes
import json
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

import moderngl

import texbridge as tb
from texbridge.gl.native import load_function

_DEBUG_OUTPUT, _DEBUG_OUTPUT_SYNCHRONOUS, _DEBUG_TYPE_ERROR = 0x92E0, 0x8242, 0x824C
_DONT_CARE = 0x1100
_Callback = ctypes.CFUNCTYPE(
    None, *[ctypes.c_uint] * 4, ctypes.c_int, ctypes.c_char_p, ctypes.c_void_p
)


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


class Compiler:
    """The current context's compiler."""

    def __init__(self, vendor):
        self._vendor, self._ctx, self._messages = vendor, tb.context(), []
        renderer = self._ctx.info["GL_RENDERER"]
        assert vendor.renderer in renderer, f"the context is on {renderer}"
        self._callback = _Callback(self._receive)  # GL keeps only its address.
        _gl("DebugMessageCallback", self._callback, None)
        _gl("DebugMessageControl", _DONT_CARE, _DONT_CARE, _DONT_CARE, 0, None, 1)
        _gl("Enable", _DEBUG_OUTPUT)
        _gl("Enable", _DEBUG_OUTPUT_SYNCHRONOUS)

    def _receive(self, _source, kind, _id, _severity, _length, message, _user):
        self._messages.append((kind, message.decode(errors="replace")))

    def measure(self, text):
        """Return a shader's size, and a sentence for each fault."""
        self._messages.clear()
        try:
            self._ctx.compute_shader(text).release()
        except moderngl.Error as error:
            return 0, [" ".join(str(error).split())]
        return judge(self._vendor, self._messages)


def judge(vendor, messages):
    """Return a shader's size and its faults, from the kind and the text of each debug message."""
    faults = [f"GL error: {text}" for kind, text in messages if kind == _DEBUG_TYPE_ERROR]
    log = "\n".join(text for _, text in messages)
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


def _gl(name, *arguments):
    ctypes.CFUNCTYPE(None)(load_function("gl" + name))(*arguments)


if __name__ == "__main__":
    os.environ["GALLIUM_THREAD"] = "0"  # With its driver thread, Mesa keeps the figures to itself.
    compiler = Compiler(vendor_of(sys.argv[1]))
    for line in sys.stdin:
        print(json.dumps(compiler.measure(Path(line.rstrip("\n")).read_text())), flush=True)
