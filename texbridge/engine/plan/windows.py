"""Cutting the output into windows that the driver can bind."""

from texbridge.engine.plan.passes import Window
from texbridge.engine.regions import Area
from texbridge.engine.spec import Hardware
from texbridge.engine.store import Order, Store, row_order, stored_rows
from texbridge.errors import LimitError
from texbridge.gl.kernel import Uniforms


def split(whole: range, most: int) -> list[range]:
    return [range(start, min(start + most, whole.stop)) for start in whole[::most]]


def windows(
    store: Store, hardware: Hardware, area: Area, count: int, most_items: int, most_rows: int
) -> list[Window]:
    """Cover an area of `count` pictures. A window of several items has all their rows."""
    rows = range(area[1], area[3])
    if store.kind == "image":
        top, step = row_order(store.size[1], store.flipped)
        place = (
            ("sinkCorner", (0, 0)),
            ("sinkTexel", (store.corner[0], store.corner[1] + top, step)),
        )
        return [Window(range(1), part, place) for part in split(rows, most_rows)]
    if store.order:
        return _in_order(store, store.order, hardware, most_rows)
    fitting_rows = hardware.largest_range // store.row_bytes
    if fitting_rows < 1:
        raise LimitError(
            f"One row takes {store.row_bytes:,} bytes, more than the driver's storage block. Use a "
            "smaller width, dtype or number of channels."
        )
    band_rows = max(min(hardware.tuning.upload_bytes // store.row_bytes, fitting_rows), 1)
    if store.kind == "upload":
        most_rows = min(most_rows, fitting_rows if store.holds_all else band_rows)
        return [_of_upload(store, area, part) for part in split(rows, most_rows)]
    height = store.size[1]
    if min(most_rows, fitting_rows) >= height and not store.drops_padding:
        batches = split(range(count), min(most_items, fitting_rows // height))
        return [_in_place(store, items, rows) for items in batches]
    # Planes can lie too far apart for one binding. Then each band is made aside.
    is_aside = store.planar and store.channels * height > store.all_channels * fitting_rows
    is_aside = is_aside or store.drops_padding
    parts = split(rows, min(most_rows, band_rows if is_aside else fitting_rows))
    make = _aside if is_aside else _in_place
    return [make(store, range(item, item + 1), part) for item in range(count) for part in parts]


def _strides(store: Store, corner: tuple[int, int], height: int, row_step: int = 1) -> Uniforms:
    width, pixel = store.row_length, 1 if store.planar else store.all_channels
    return (
        ("sinkCorner", corner),
        ("sinkItemStride", height * width * store.all_channels),
        ("sinkRowStride", row_step * width * pixel),
        ("sinkPixelStride", pixel),
        ("sinkPlaneStride", height * width if store.planar else 1),
        ("sinkChannelCount", store.channels),
    )


def _in_place(store: Store, items: range, rows: range) -> Window:
    height, line = store.size[1], store.row_bytes
    offset, nbytes = items.start * height * line, (len(items) - 1) * height * line
    first = store.first_channel
    if store.planar:
        line //= store.all_channels
        offset, first = offset + first * height * line, 0
        nbytes += (store.channels - 1) * height * line
    uniforms = _strides(store, (0, rows.start), height)
    return Window(
        items, rows, uniforms, offset + rows.start * line, nbytes + len(rows) * line, first
    )


def _in_order(store: Store, order: Order, hardware: Hardware, most_rows: int) -> list[Window]:
    """Each window binds the whole rows of blocks that it writes to."""
    (width, height), (across, down) = store.size, order.block_size
    line = width // across * order.block_elements
    line_bytes = line * store.element.dtype.itemsize
    if line_bytes > hardware.largest_range:
        raise LimitError(
            f"One row of patches or tiles takes {line_bytes:,} bytes, more than the driver's "
            "storage block. Use fewer or smaller ones."
        )

    def window(rows: range) -> Window:
        first, last = rows[0] // down, rows[-1] // down
        uniforms = (
            ("sinkCorner", (0, first * down)),
            ("sinkItemStride", order.stride("copy")),
            ("sinkRowStride", line),
            ("sinkPixelStride", order.block_elements),
            ("sinkPlaneStride", order.stride("channel")),
            ("sinkChannelCount", store.channels),
        )
        return Window(range(1), rows, uniforms, first * line_bytes, (last + 1 - first) * line_bytes)

    bound = split(range(height), hardware.largest_range // line_bytes * down)
    return [window(rows) for part in bound for rows in split(part, most_rows)]


def _aside(store: Store, items: range, rows: range) -> Window:
    nbytes = len(rows) * store.row_bytes // store.all_channels * store.channels
    return Window(items, rows, _strides(store, (0, rows.start), len(rows)), 0, nbytes, 0, True)


def _of_upload(store: Store, area: Area, rows: range) -> Window:
    """The buffer holds the rows as the texture stores them, from the area's left edge on."""
    held = range(area[1], area[3]) if store.holds_all else rows
    start = stored_rows(
        range(rows.start - held.start, rows.stop - held.start), len(held), store.flipped
    ).start
    top, step = row_order(len(rows), store.flipped)
    return Window(
        range(1),
        rows,
        _strides(store, (area[0], rows.start), len(rows), step),
        start * store.row_bytes,
        len(rows) * store.row_bytes,
        top * store.row_length * store.all_channels,
    )
