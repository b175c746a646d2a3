"""The target of a drawing: where coordinates land on it, and painting shapes there."""

import functools
from typing import Any, NamedTuple

import numpy as np

from texbridge.convert.to_picture.regions import fit_frame
from texbridge.convert.to_picture.targets import Target, canvas_of
from texbridge.draw import tiles
from texbridge.draw.options import ANY_FRAME, Framing
from texbridge.engine import units
from texbridge.engine.elements import Element
from texbridge.engine.regions import Area
from texbridge.engine.run import Runner
from texbridge.engine.sinks.texture import ImageSink, UploadSink
from texbridge.engine.sources.gl import locate
from texbridge.engine.spec import Hardware
from texbridge.engine.store import Store, row_order, stored_rows
from texbridge.errors import BadValueError, LimitError
from texbridge.geometry.arithmetic import Size, have_one_shape
from texbridge.geometry.fitting import Fitting
from texbridge.geometry.mapping import Mapping, Mappings
from texbridge.geometry.points import projected
from texbridge.gl import barriers, framebuffers, textures
from texbridge.gl import constants as GL
from texbridge.gl.buffer import RAW_FORMATS, Buffer, check_size
from texbridge.gl.device import Device
from texbridge.gl.framebuffers import Surface
from texbridge.gl.kernel import Uniforms, compiled
from texbridge.gl.scratch import scratch_buffer
from texbridge.gl.shader_source import Defines, Variant
from texbridge.gl.textures import Texture
from texbridge.gl.tuning import Tuning

_SAME = np.eye(3)


class Layout(NamedTuple):
    """How a frame lies on the part of a target that is drawn on."""

    store: Store
    matrix: np.ndarray  # From the frame to that part's pixels, counted from its top left.
    shown: tuple[int, int, int, int]  # The pixels that the frame fills. Nothing is drawn outside.
    frame_size: Size  # In the target's pixels, with what lies outside the target.


class Canvas:
    """A target for the length of a call, inside the guard.

    `frame` is the size that coordinates count in, if it is not the viewport's. `layout` is None for
    a minimised window, and where the frame misses the target.
    """

    def __init__(self, device: Device, target: Any, frame: Size | None, framing: Framing) -> None:
        self.device = device
        place = self._place = (
            framebuffers.current(device) if target is None else locate(device, target)
        )
        accepts = (
            textures.accepts_stores(device, place)
            if isinstance(place, Texture)
            else bool(place.format.image_layout)
        )
        role = "screen" if target is None else "texture" if type(place) is Texture else "surface"
        described = Target(role, place.size, place.format, framing.viewport, accepts)
        self.layout = _layout(described, frame, framing, device.singletons[Runner].hardware)

    def upload(self, purpose: str, data: bytes) -> Buffer:
        """Put bytes into working memory. Its sizes are few, so that steady frames find it."""
        check_size(len(data), f"The {purpose}")
        doublings = max((len(data) - 1).bit_length(), 22)
        buffer = scratch_buffer(self.device, purpose, min(1 << doublings + doublings % 2, 2**31))
        buffer.make_texel_views()
        buffer.put(data, len(data), 0)
        return buffer

    def paint(
        self, shapes: np.ndarray, defines: Defines, source: Buffer, uniforms: Uniforms = ()
    ) -> None:
        """Paint rows of float32, which each start with a box of whole pixels and a colour.

        With nothing to show, it still compiles and allocates, so that no later frame has to.
        """
        assert self.layout
        device, place, store = self.device, self._place, self.layout.store
        shapes, area = _clipped(shapes, self.layout.shown)
        kernel = compiled(device, _variant(store, defines, shapes.shape[1] // 4, device.tuning))
        pixels = (area[3] - area[1]) * store.row_length
        if store.kind == "upload" and pixels > (most := device.limits.buffer_texels - 256):
            raise LimitError(
                f"In this format, a shader reaches only {most:,} pixels of the target. Use a "
                "smaller viewport=, or an rgba format."
            )
        device.guard.keep_program()
        device.barrier(barriers.CONVERSION_USES)
        texture = place if isinstance(place, Texture) else self._copy_surface(place, area)
        sink: ImageSink | UploadSink
        if store.kind == "image":
            sink = ImageSink(device, texture, _raw_format(store) if device.tuning.software else "")
            top, step = row_order(store.size[1], store.flipped)
            uniforms += (("sinkTexel", (store.corner[0], store.corner[1] + top, step)),)
        else:
            sink = UploadSink(device, texture, store, area, preloads=True)
        if not len(shapes):
            self.upload("shapes", b"")
            return
        if isinstance(sink, UploadSink):
            uniforms += (("sinkPlace", sink.bind_pixels()),)
            # In one batch with an earlier drawing and an RGB download, zink's descriptor buffers
            # (Mesa 26.2) crash this dispatch.
            if "zink" in device.renderer:
                device.gl.Flush()
        source.bind_texels(units.SOURCE)
        for number, table in enumerate(tiles.tables(shapes, device.tuning)):
            if number:
                device.gl.Flush()
                device.barrier(barriers.CONVERSION_USES)
            self.upload("shapes", table.data).bind_texels(units.REGION)
            places = ("firstList", table.first_list), ("firstShape", table.first_shape)
            kernel.set(uniforms + places)
            kernel.dispatch(table.tiles, 1, 1)
        if store.kind == "upload":
            device.barrier(GL.PIXEL_BUFFER_BARRIER_BIT | GL.SHADER_IMAGE_ACCESS_BARRIER_BIT)
        sink.finish()
        if isinstance(place, Surface):
            framebuffers.blit(device, *reversed(self._parts(place, texture, area)))

    def _copy_surface(self, surface: Surface, area: Area) -> Texture:
        """Return a plain texture of the surface's size, in which the area has its pixels."""
        texture = framebuffers.resolve(self.device, "target", surface, filled=False)
        framebuffers.blit(self.device, *self._parts(surface, texture, area))
        return texture

    def _parts(self, surface: Surface, texture: Texture, area: Area) -> list[Surface]:
        assert self.layout
        store = self.layout.store
        rows = stored_rows(range(area[1], area[3]), store.size[1], store.flipped)
        corner = store.corner[0] + area[0], store.corner[1] + rows.start
        size = area[2] - area[0], len(rows)
        wholes = surface, framebuffers.of_texture(self.device, texture)
        return [each._replace(corner=corner, size=size) for each in wholes]


def placed(points: np.ndarray, layout: Layout, mapping: Mapping | Mappings | None) -> np.ndarray:
    """Take (N, K, 2) points to the canvas. Those that have no place there become NaN."""
    points = np.where(abs(points) < 1e30, points, np.nan)
    if mapping is None and layout.matrix is _SAME:
        return points
    matrix = layout.matrix if mapping is None else layout.matrix @ mapping.matrix
    if mapping is not None and mapping.is_projective:
        return projected(matrix, points)
    return points @ matrix[..., :2, :2].mT + matrix[..., None, :2, 2]  # type: ignore[no-any-return]


def _clipped(shapes: np.ndarray, shown: Area) -> tuple[np.ndarray, Area]:
    """Cut the shapes' boxes to what is shown. Return the shapes that are left, and their area."""
    boxes, bounds = shapes[:, :4].T.copy(), np.array(shown, np.float32)[:, None]
    lows, highs = np.maximum(boxes[:2], bounds[:2]), np.minimum(boxes[2:], bounds[2:])
    shapes[:, :2], shapes[:, 2:4] = lows.T, highs.T
    has_sides = lows < highs
    kept = (has_sides[0] & has_sides[1]).nonzero()[0]
    if not len(kept):
        return shapes[:0], (0, 0, 0, 0)
    if len(kept) < len(shapes):
        shapes, lows, highs = shapes.take(kept, 0), lows.take(kept, 1), highs.take(kept, 1)
    left, top, right, bottom = map(int, lows.min(1).tolist() + highs.max(1).tolist())
    return shapes, (left, top, right, bottom)


@functools.lru_cache(256)
def _layout(
    target: Target, frame: Size | None, framing: Framing, hardware: Hardware
) -> Layout | None:
    format = target.format
    assert format and target.size
    if format.depth or format.compressed or format.is_integer:
        raise BadValueError(
            "The target holds depth, integers or compressed pixels; expected plain colour, such as "
            "rgba8."
        )
    if frame is None and framing.fit:
        raise BadValueError("fit= places the source of a mapping=, which was not given.")
    canvas = canvas_of(target, target.size, format, framing.origin, False, hardware)
    if canvas is None:
        return None
    viewport = canvas.viewport_size
    frame = viewport if frame is None or frame == ANY_FRAME else frame
    fit = framing.fit or ("letterbox" if target.role == "screen" else "")
    if not fit and not have_one_shape(*sorted((frame, viewport))):
        raise BadValueError(
            f"What is drawn lies on {frame[0]}×{frame[1]} pixels, but the target is "
            f"{viewport[0]}×{viewport[1]}, another shape. For a model's output, pass the "
            "mapping=x.mapping of its input. If the frame was resized to the target, pass its fit=."
        )
    fitting = Fitting(size=viewport, fit=fit or "stretch", flip=framing.flip)
    (x, y), (across, down), filled = fit_frame(fitting, frame, canvas.cut)
    left, top = (max(round(each), 0) for each in filled[:2])
    right, bottom = map(min, map(round, filled[2:]), canvas.size)
    if right <= left or bottom <= top:
        return None
    matrix = np.array([[1 / across, 0, -x / across], [0, 1 / down, -y / down], [0, 0, 1]])
    stored = format.in_memory
    store = Store(
        "image" if target.accepts_stores else "upload",
        canvas.size,
        stored.channels,
        Element.of_format(stored),
        -(-(canvas.size if hardware.downloads_boxes else target.size)[0] // 4) * 4,
        stored.channels,
        flipped=framing.origin == "bottom",
        corner=canvas.corner,
        image_layout=format.image_layout or "",
        holds_all=True,
    )
    size = round(filled[2] - filled[0]), round(filled[3] - filled[1])
    matrix = _SAME if (matrix == _SAME).all() else matrix
    return Layout(store, matrix, (left, top, right, bottom), size)


@functools.lru_cache(256)
def _variant(store: Store, shapes: Defines, shape_texels: int, tuning: Tuning) -> Variant:
    sink = dict(store.defines(1))
    if store.kind == "upload" or tuning.software:
        sink["SINK_GLSL"], sink["IMAGE_LAYOUT"] = "lib/sink_in_place.glsl", _raw_format(store)
        sink["IN_BUFFER"] = store.kind == "upload"
    width, height = tiles.group_size(tuning)
    own = {"GROUP_WIDTH": width, "GROUP_HEIGHT": height, "GROUP_THREADS": width * height}
    own |= {"TILE": tiles.TILE, "SHAPE_TEXELS": shape_texels, "SOURCE_UNIT": units.SOURCE}
    defines = *units.DEFINES, *own.items(), *sink.items(), *shapes
    return Variant.of("kernels/draw.comp", defines, tuning)


def _raw_format(store: Store) -> str:
    return RAW_FORMATS[store.row_bytes // store.row_length]
