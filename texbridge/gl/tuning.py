"""The one place that says what a software renderer needs and a GPU does not."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swiftshader", "basic render")


@dataclass(frozen=True, eq=False)
class Tuning:
    """How work is shaped for a kind of renderer. Instances compare by identity, which is cheap."""

    # Whether shaders get the code in glsl/software/, and buffers are read without staging.
    software: bool
    # The texels that one dispatch may fetch: half a second for a slow integrated chip.
    most_fetches: float = 2**28
    # The working memory between two passes of a resize. Larger jobs take turns in it.
    work_bytes: int = 32 * 2**20
    # How much output passes through a buffer at a time, on its way to a texture.
    upload_bytes: int = 16 * 2**20
    # From this many pixels on, a texture is written through a buffer, and not by image stores.
    least_uploaded_pixels: float = math.inf
    # From this many pixels on, a source is read through a copy in a buffer, one band at a time.
    least_copied_pixels: int | None = None
    # The least and the most bytes of such a band, which should stay in the CPU's cache.
    band_bytes: tuple[int, int] = (0, 0)
    # From this many pixels on, rows that do not end on a word are made with padding and then
    # copied into place, and not stored an element at a time.
    least_padded_pixels: float = math.inf
    # Whether shaders store 64-bit components; see glsl/software/prelude.glsl.
    wide_stores: bool = False


def _has_intel_avx512() -> bool:
    """On these CPUs, llvmpipe stalls as it takes each 64-bit lane out of a 512-bit register."""
    with suppress(OSError), Path("/proc/cpuinfo").open("rb") as file:
        first_core = file.read(4096)
        return b"GenuineIntel" in first_core and b"avx512f" in first_core
    return False


GPU = Tuning(software=False)
SOFTWARE = Tuning(
    software=True,
    most_fetches=math.inf,
    work_bytes=4 * 2**20,
    least_uploaded_pixels=40 * 40,
    least_copied_pixels=128 * 128,
    band_bytes=(2 * 2**20, 8 * 2**20),
    least_padded_pixels=128 * 128,
    wide_stores=True,
)
_SOFTWARE_ON_INTEL_AVX512 = replace(SOFTWARE, wide_stores=False)


def for_renderer(renderer: str) -> Tuning:
    # zink's descriptor buffers (Mesa 26.2) can give stale bindings to our software kernels.
    if "zink" in renderer or not any(name in renderer.lower() for name in _SOFTWARE_RENDERERS):
        return GPU
    return _SOFTWARE_ON_INTEL_AVX512 if _has_intel_avx512() else SOFTWARE
