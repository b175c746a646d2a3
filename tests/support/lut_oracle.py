"""Two independent answers for what a LUT does to colours: NumPy's and OpenColorIO's."""

import itertools
import tempfile
from pathlib import Path

import numpy as np
import pytest

TEXT_SUFFIXES = {".cube", ".3dl", ".spi3d", ".csp", ".clf", ".ctf"}


def apply_lut(lut, rgb):
    """Return `rgb`, of shape (..., 3), through the shaper and the table, in float64."""
    colours = np.asarray(rgb, np.float64)
    shape = colours.shape
    colours = colours.reshape(-1, 3)
    if lut.shaper is not None:
        shares = _normalise(colours, lut.shaper_domain)
        nodes = np.linspace(0, 1, len(lut.shaper))
        colours = np.stack([np.interp(shares[:, c], nodes, lut.shaper[:, c]) for c in range(3)], 1)
    if lut.table is not None:
        last = np.array(lut.table.shape[:3]) - 1
        position = _normalise(colours, lut.domain) * last
        corner = np.minimum(position.astype(int), last - 1)
        lookup = {"tetrahedral": _tetrahedral, "trilinear": _trilinear}[lut.interpolation]
        colours = lookup(lut.table, corner, position - corner)
    return colours.reshape(shape)


def _normalise(colours, domain):
    return np.clip((colours - domain[0]) / (domain[1] - domain[0]), 0, 1)


def _trilinear(table, corner, fraction):
    return sum(
        np.where(offset, fraction, 1 - fraction).prod(1, keepdims=True)
        * table[tuple((corner + offset).T)]
        for offset in itertools.product((0, 1), repeat=3)
    )


def _tetrahedral(table, corner, fraction):
    """Walk from the cell's first corner to its last, along the largest fraction first."""
    previous = table[tuple(corner.T)].astype(np.float64)
    result = previous
    for axis in np.argsort(-fraction, axis=1).T:
        corner = corner + np.eye(3, dtype=int)[axis]
        current = table[tuple(corner.T)].astype(np.float64)
        result = result + np.take_along_axis(fraction, axis[:, None], 1) * (current - previous)
        previous = current
    return result


def text_luts(data):
    """Return every text LUT in the folder of outside test files."""
    return sorted(p for p in (data / "luts").rglob("*") if p.suffix in TEXT_SUFFIXES)


def ocio_colours(path, rgb, interpolation="tetrahedral"):
    """Return `rgb` through a LUT file, as OpenColorIO computes it."""
    ocio = pytest.importorskip("PyOpenColorIO")
    path = Path(path)
    content = path.read_bytes()
    if path.parent.name == "resolve_cube":  # It refuses these files' titles and comments.
        lines = content.splitlines(keepends=True)
        content = b"".join(line for line in lines if not line.startswith((b"#", b"TITLE")))
    mode = {"tetrahedral": ocio.INTERP_BEST, "trilinear": ocio.INTERP_LINEAR}[interpolation]
    with tempfile.TemporaryDirectory() as folder:  # It caches files by path.
        copy = Path(folder) / path.name
        copy.write_bytes(content)
        transform = ocio.FileTransform(str(copy), interpolation=mode)
        processor = ocio.Config.CreateRaw().getProcessor(transform)
    return processed(processor, rgb)


def processed(processor, rgb):
    """Return `rgb` through an OpenColorIO processor, on the CPU and without its fast arithmetic."""
    ocio = pytest.importorskip("PyOpenColorIO")
    result = np.array(rgb, np.float32, order="C")
    processor.getOptimizedCPUProcessor(ocio.OPTIMIZATION_LOSSLESS).applyRGB(result)
    return result.astype(np.float64)


def probe_colours():
    """Return (4096, 3) float32 colours: the corners, greys, 0..1, and some far outside it."""
    rng = np.random.default_rng(5)
    corners = list(itertools.product((0, 1), repeat=3))
    greys = np.linspace(0, 1, 56)[:, None].repeat(3, 1)
    parts = [corners, greys, rng.random((3008, 3)), rng.uniform(-2.5, 4.5, (1024, 3))]
    return np.concatenate(parts).astype(np.float32)


def ocio_reference(path, interpolation="tetrahedral"):
    """Return (colours, what OpenColorIO makes of them, the absolute tolerance) for a file."""
    colours = probe_colours()
    expected = ocio_colours(path, colours, interpolation)
    return colours, expected, 1e-4 * max(1, np.abs(expected).max())
