"""Saving the text of each shader that is compiled for a GPU."""

import hashlib
import os
from pathlib import Path

from texbridge.gl.kernel import Kernel
from texbridge.gl.shader_source import ShaderSource

_ORIGIN = "// First used by "


def record_variants(folder):
    """From now on, save each variant in `folder`. Several processes may share it."""
    folder = Path(folder).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    compile_kernel = Kernel.__init__

    def compile_and_save(kernel, device, variant):
        compile_kernel(kernel, device, variant)  # A shader that is meant to be refused stops here.
        if not variant.software:
            _save(folder, Path(variant.file).stem, ShaderSource(variant).text)

    Kernel.__init__ = compile_and_save


def _save(folder, kernel_name, text):
    path = folder / f"{kernel_name}-{hashlib.sha256(text.encode()).hexdigest()[:12]}.comp"
    if not path.exists():
        test = os.environ.get("PYTEST_CURRENT_TEST", "a program").removesuffix(" (call)")
        unfinished = folder / f"{os.getpid()}.part"
        unfinished.write_text(f"{text}{_ORIGIN}{ascii(test)[1:-1]}.\n")
        unfinished.replace(path)


def origin_of(path):
    """Return the test that first compiled a saved shader."""
    return path.read_text().rpartition(_ORIGIN)[2].removesuffix(".\n")
