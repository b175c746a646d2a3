"""Pictures whose bands or rows lie on several pages of a TIFF.

ImageJ and OME name the axes of such a stack. A plain `tifffile.imwrite` records only its shape.
"""

import math
import re
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from texbridge.errors import BadValueError, LimitError
from texbridge.io.picture import check_size

# tifffile's letters: channel, sample and wavelength; time and depth; a page of no stated meaning.
_BANDS, _FRAMES, _PAGE = "CSE", "TZ", "I"
_PLAIN = ("generic", "uniform")  # What tifffile falls back on if it cannot follow a description.
_OME_COUNT = re.compile(r"""\b(?:Size[CTZ]|PlaneCount)=["'](\d{1,20})""")
_MOST_PLANES = 2**20


class Stack(NamedTuple):
    """One of tifffile's series. `roles` has a letter for each axis: H, W, C, or N for frames."""

    series: Any
    roles: str

    @property
    def layout(self) -> str:
        return "NCHW" if "C" in self.roles.partition("H")[0] else "NHWC"

    @property
    def picture_shape(self) -> tuple[int, ...]:
        axes = list(zip(self.series.shape, self.roles, strict=True))
        return tuple(math.prod(n for n, role in axes if role == wanted) for wanted in "HWC")

    def read(self, check_page: Callable[[Any], None]) -> NDArray[Any]:
        """Return the first frame as (H, W, C)."""
        series, (height, width, bands) = self.series, self.picture_shape
        check_size(width, height, bands * series.dtype.itemsize)
        first_frame = tuple(0 if role == "N" else slice(None) for role in self.roles)
        if series.is_truncated:  # Only its first page has a directory.
            check_size(width, height, series.nbytes // (width * height))
            values = series.asarray()[first_frame]
        else:
            values = _from_pages(series, first_frame, check_page)
        roles = self.roles.replace("N", "")
        values = np.moveaxis(values, (roles.index("H"), roles.index("W")), (0, 1))
        return np.reshape(values, (height, width, bands))


def find(tiff: Any, page: Any, layout: str | None) -> Stack | None:
    """Return the stack that starts at this page, unless the page alone is the picture."""
    series = None
    if layout or page.is_shaped or tiff.is_imagej or tiff.is_ome or tiff.is_lsm:
        _check_ome_planes(tiff.ome_metadata or "")
        series = next((each for each in tiff.series if each.keyframe.offset == page.offset), None)
    is_plain = series is None or series.kind in _PLAIN
    if is_plain and page.samplesperpixel == 1 and _is_cut(tiff):
        raise ValueError("some of its pages or tags are missing")  # It may have had more bands.
    if series is None or series.ndim < 3:
        return None
    roles = _named_roles(series.axes)
    if not roles:
        if page.samplesperpixel > 1 or (layout is None and series.axes[-3] == _PAGE):
            return None
        roles = "N" * (series.ndim - 3) + (layout or _evident_layout(series.shape))[1:]
    stack = Stack(series, roles)
    is_page = stack.picture_shape == (page.imagelength, page.imagewidth, page.samplesperpixel)
    return None if is_page else stack


def _check_ome_planes(xml: str) -> None:
    """tifffile makes a list of all the planes that the text claims, before it looks for them."""
    count = sum(
        math.prod(max(1, int(side)) for side in _OME_COUNT.findall(element))
        for element in xml.split("<")
        if "Size" in element or "PlaneCount" in element
    )
    if count > _MOST_PLANES:
        raise LimitError(f"it lists {count:,} planes; the limit is {_MOST_PLANES:,}. Split it up.")


def _is_cut(tiff: Any) -> bool:
    """Say whether pages are missing, or the text that would say what they are."""
    if tiff.is_imagej and tiff.imagej_metadata.get("images", 1) > len(tiff.pages):
        return True
    file, form, first = tiff.filehandle, tiff.tiff, tiff.pages.first
    file.seek(tiff.pages.next_page_offset)
    points_on = any(file.read(form.offsetsize))
    file.seek(first.offset)
    (tag_count,) = struct.unpack(form.tagnoformat, file.read(form.tagnosize))
    # tifffile leaves out a tag whose value lies past the end, which is where OME's text goes.
    return points_on or (tiff.pages.is_multipage and tag_count > len(first.tags))


def _named_roles(axes: str) -> str | None:
    """Return the roles of tifffile's axes, if their names say which hold the bands."""
    before, plane, after = axes.partition("YX")
    if not plane or not (after or before[-1] in _BANDS + _FRAMES):
        return None
    return "".join("C" if axis in _BANDS else "N" for axis in before) + "HW" + "C" * len(after)


def _evident_layout(shape: tuple[int, ...]) -> str:
    first, middle, last = shape[-3:]
    if last <= 4:  # as for an array
        return "NHWC"
    if first == 1:  # It is one page.
        return "NCHW"
    raise BadValueError(
        f"it holds an array of shape {shape}, and does not say which axis has the bands. Pass "
        f"tb.Source(path, layout='NHWC') for {middle}×{first} with {last} bands, or "
        f"tb.Source(path, layout='NCHW') for {last}×{middle} with {first} bands or frames."
    )


def _from_pages(series: Any, index: tuple[Any, ...], check_page: Callable[[Any], None]) -> Any:
    """Return `series.asarray()[index]`, and read only the pages that it needs."""
    shape = series.shape
    outer = next(n for n in range(len(shape)) if math.prod(shape[n:]) == series.keyframe.size)
    if math.prod(shape[:outer]) > len(series):
        raise ValueError("some of its pages are missing")
    numbers = np.arange(math.prod(shape[:outer])).reshape(shape[:outer])[index[:outer]]
    planes = []
    for number in np.ravel(numbers).tolist():
        if (page := series[number]) is None:  # tifffile would fill it in with zeros.
            raise ValueError("some of its pages are missing")
        check_page(page)
        planes.append(page.asarray().reshape(shape[outer:])[index[outer:]])
    return np.stack(planes).reshape(*np.shape(numbers), *planes[0].shape)
