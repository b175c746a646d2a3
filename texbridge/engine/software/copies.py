"""Reading a source through copies of its bands.

llvmpipe gathers a texture's texels one SIMD lane at a time, but loads 16 bytes of a buffer at once.
So a large source is copied into a buffer first, in bands that stay in the CPU's cache.
"""

import math
from typing import NamedTuple

import numpy as np

from texbridge.engine import units
from texbridge.engine.pixels import Pixels
from texbridge.engine.plan.job import Job
from texbridge.engine.plan.method import Method
from texbridge.engine.plan.passes import WHOLE_SOURCE, SourcePart
from texbridge.engine.plan.windows import split
from texbridge.engine.spec import Hardware
from texbridge.engine.store import stored_rows
from texbridge.gl import framebuffers, textures
from texbridge.gl.buffer import TEXEL_BYTES, round_up
from texbridge.gl.device import Device
from texbridge.gl.formats import Format
from texbridge.gl.framebuffers import Surface
from texbridge.gl.kernel import Uniforms
from texbridge.gl.scratch import scratch_buffer
from texbridge.gl.textures import Texture

# A list of regions is one dispatch, so the box around them all is copied at once.
_MOST_WASTE, _MOST_LIST_BYTES = 8, 64 * 2**20

Band = tuple[range, SourcePart, Uniforms | None]


class Copy(NamedTuple):
    """A box of a source, as it is stored, that is copied into a buffer and read there."""

    columns: range
    rows: range
    row_length: int
    capacity: int  # Of the buffer. It is the same on every frame, even if the box is not.

    def bind_picture(
        self, device: Device, place: Texture | Surface, corner: tuple[int, int]
    ) -> None:
        """Copy from a picture that starts at `corner` of a texture or a surface."""
        (x, y), buffer = corner, scratch_buffer(device, "source", self.capacity)
        columns = range(x + self.columns.start, x + self.columns.stop)
        box = columns, range(y + self.rows.start, y + self.rows.stop)
        if isinstance(place, Texture):
            textures.download(device, place, buffer, self.row_length, box)
        else:
            framebuffers.download(device, place, buffer, self.row_length, box)
        buffer.bind_texels(units.SOURCE)

    def rows_of(self, elements: np.ndarray, height: int) -> np.ndarray:
        """Return the part of one interleaved picture, which may be flat, that is to be copied."""
        if elements.ndim == 1:
            row = -(-len(elements) // height)
            return elements[self.rows.start * row : self.rows.stop * row]
        return elements.reshape(height, self.row_length, -1)[self.rows.start : self.rows.stop]


def with_copies(pixels: Pixels, hardware: Hardware, format: Format | None = None) -> Pixels:
    """Note in an array's description, or a texture's of some format, whether copies pay."""
    least = hardware.tuning.least_copied_pixels
    if least is None or math.prod(pixels.size) < least or pixels.items > 1:
        return pixels
    if format is None:
        return pixels._replace(is_copied=pixels.storage == "interleaved")
    # A copy gains nothing where one pixel fills a buffer's texel.
    gains = format.is_plain and pixels.stride * format.bits < 8 * TEXEL_BYTES
    return pixels._replace(
        is_copied=gains and pixels.storage == "texture" and hardware.downloads_boxes
    )


def copy_pays(job: Job) -> bool:
    if not job.spec.sample.has_table:
        return True
    boxes = job.regions.source_boxes(job.area)
    read = (boxes[:, 2:] - boxes[:, :2]).prod(1).sum()
    copy, nbytes, _ = _copy(job, range(job.area[1], job.area[3]), 1, 0)
    return (
        bool(len(copy.columns) * len(copy.rows) < _MOST_WASTE * read) and nbytes <= _MOST_LIST_BYTES
    )


def bands_of(job: Job, method: Method) -> list[Band]:
    """Split the output's rows, and say what to copy for each part."""
    pixels, rows = job.spec.fetch.pixels, range(job.area[1], job.area[3])
    # An array has to be copied in any case, so only the rows that are needed are.
    is_array = pixels.is_copied and not pixels.from_gl and not job.extent.rotated
    if not method.copied and not (is_array and copy_pays(job)):
        return [(rows, WHOLE_SOURCE, None)]
    margin = int(method.taps > 0 or method.fused)
    row_bytes = round_up(pixels.size[0], 4) * pixels.stride * pixels.element.dtype.itemsize
    whole_bytes = pixels.size[1] * row_bytes
    least, most = job.spec.hardware.tuning.band_bytes
    band_bytes = min(max(whole_bytes // 2, least), most)
    count = 1 if job.spec.sample.has_table else -(-_copy(job, rows, margin, 0)[1] // band_bytes)
    # Moving regions always ask for the same buffer, so that they allocate nothing later.
    usual = _MOST_LIST_BYTES if job.spec.sample.has_table else 2 * band_bytes
    capacity = min(whole_bytes, usual) if job.is_moving else 0
    parts = split(rows, round_up(-(-len(rows) // count), 4))
    copies = [_copy(job, part, margin, capacity) for part in parts]
    capacity = max(copy.capacity for copy, _, _ in copies)
    return [
        (part, SourcePart(None, copy._replace(capacity=capacity)), addresses)
        for part, (copy, _, addresses) in zip(parts, copies, strict=True)
    ]


def _copy(job: Job, output_rows: range, margin: int, capacity: int) -> tuple[Copy, int, Uniforms]:
    """Return what to copy for some rows of the output, its bytes, and the uniforms to read it."""
    fetch, pixels = job.spec.fetch, job.spec.fetch.pixels
    boxes = job.regions.source_boxes(
        (job.area[0], output_rows.start, job.area[2], output_rows.stop)
    )
    lows, highs = boxes[:, :2].min(0).tolist(), boxes[:, 2:].max(0).tolist()

    def needed(axis: int) -> range:
        reach = margin * (job.extent.width(job.spec.sample, axis) / 2 + 1)
        first = min(max(math.floor(lows[axis] - reach), 0), pixels.size[axis] - 1)
        return range(first, min(max(math.ceil(highs[axis] + reach), first + 1), pixels.size[axis]))

    columns, rows = needed(0), stored_rows(needed(1), pixels.size[1], fetch.flipped)
    if pixels.from_gl:
        columns = range(columns.start - columns.start % 4, columns.stop)
        row_length = round_up(len(columns), 4)
    else:  # Only whole rows of an array are in one piece.
        columns, row_length = range(pixels.size[0]), pixels.size[0]
    nbytes = len(rows) * row_length * pixels.stride * pixels.element.dtype.itemsize
    first = fetch.first_element - (rows.start * row_length + columns.start) * pixels.stride
    addresses = (
        ("sourceFirst", first % 2**32),
        ("sourceLayerStride", 0),
        ("sourceRowStride", row_length * pixels.stride),
        ("sourcePixelStride", pixels.stride),
        ("sourcePlaneStride", 1),
        ("lastTexel", (nbytes - 1) // TEXEL_BYTES),
    )
    return Copy(columns, rows, row_length, max(nbytes, capacity)), nbytes, addresses
