"""The pass of glsl/kernels/to_yuv.comp, which writes a picture of the frame's own size."""

import functools

from texbridge.engine.plan.method import GROUP, grid, shaped
from texbridge.engine.plan.passes import WHOLE_SOURCE, Pass, Plan, Schedule, Window
from texbridge.engine.spec import Spec
from texbridge.errors import LimitError
from texbridge.gl.kernel import MOST_GROUPS
from texbridge.gl.shader_source import Variant
from texbridge.video import matrices
from texbridge.video.frame import FrameLayout

BLOCK_WIDTH = 8


def takes(spec: Spec, is_flipped: bool) -> bool:
    """Say whether the kernel can fetch and shade the picture by itself.

    It has no filters. It also leaves out lookups, whose code it would repeat for 16 pixels.
    """
    is_in_place = spec.sample.regions == "fixed" and spec.store.size == spec.fetch.pixels.size
    is_plain = not (spec.shade.look.kind or spec.shade.masked or spec.sample.blurs)
    return is_in_place and is_plain and not is_flipped


@functools.lru_cache(256)
def plan(spec: Spec, layout: FrameLayout, dither: bool) -> Plan:
    """Each of the layout's strides must hold whole blocks."""
    format, (width, height), offsets = layout.format, layout.size, layout.plane_offsets()
    blocks = -(-width // BLOCK_WIDTH), -(-height >> format.chroma_shift[1])
    groups = grid(GROUP, *blocks, 1)
    if offsets[-1] > spec.hardware.largest_range or max(groups) > MOST_GROUPS:
        raise LimitError(
            f"A {width}×{height} {format.name} frame is more than the driver can write at once "
            f"({spec.hardware.largest_range:,} bytes). Use a smaller size, or fewer bits."
        )
    defines = (
        *spec.defines(),
        *spec.store.element.defines("SINK"),
        *format.defines("SINK"),
        *shaped(GROUP),
        ("SINK_STRAIGHT", spec.store.wants_straight),
        ("MIXES", False),
        ("ALIGNED_QUADS", True),
        ("SAMPLE_BYTES", format.dtype.itemsize),
        ("LARGEST_CODE", 2**format.bits - 1),
        ("LOW_PADDING", format.low_padding),
        ("DITHER", dither),
    )
    kernel = Variant.of("kernels/to_yuv.comp", defines, spec.hardware.tuning)
    uniforms = (
        *spec.fetch.uniforms(),
        *spec.fetch.addresses(),
        ("frameSize", layout.size),
        ("planeFirstWord", (*(offset // 4 for offset in offsets), 0)[:3]),
        ("planeRowWords", (*(stride // 4 for stride in layout.strides), 0, 0)[:3]),
        (
            "rgbToCodes",
            matrices.as_mat4x3(matrices.from_rgb(format, layout.matrix, layout.full_range)),
        ),
    )
    fetches = BLOCK_WIDTH << format.chroma_shift[1]
    writing = Pass(kernel, groups, uniforms, blocks[0] * blocks[1], fetches, WHOLE_SOURCE)
    window = Window(range(1), range(height), (), 0, offsets[-1])
    fixed = Schedule((0, 0, width, height), ((window, (writing,)),))
    return Plan(spec, (), (), {"yuv": (kernel,)}, fixed=fixed)
