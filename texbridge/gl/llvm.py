"""Keeping Mesa's copy of LLVM away from Triton, which PyTorch's users import without knowing.

Older Mesa, such as 22.3, makes its LLVM's symbols global. Triton has another LLVM inside it, and
crashes the process on import when its own calls land in Mesa's.
"""

import ctypes
import os
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path


def protect_triton() -> None:
    """If the driver's LLVM is global, load Triton's library so that it prefers its own symbols."""
    if sys.platform != "linux" or "triton" in sys.modules:
        return
    if not hasattr(ctypes.CDLL(None), "LLVMContextCreate"):
        return
    if (spec := find_spec("triton")) and spec.origin:
        library = Path(spec.origin).with_name("_C") / "libtriton.so"
        with suppress(OSError):  # A Triton with another layout is left to its own import.
            ctypes.CDLL(str(library), os.RTLD_NOW | getattr(os, "RTLD_DEEPBIND", 0))
