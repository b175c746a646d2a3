"""OpenGL textures to tensors and back, on compute shaders."""

from texbridge import stored
from texbridge.color.colours import Colormap, Palette
from texbridge.color.lut import Lut
from texbridge.convert.source import Source
from texbridge.convert.textures import load_texture
from texbridge.convert.to_picture.outputs import to_image, to_render_texture, to_screen
from texbridge.convert.to_tensor.call import to_tensor
from texbridge.convert.to_tensor.options import Depth, Transform
from texbridge.convert.to_yuv import to_yuv
from texbridge.draw.boxes import draw_boxes
from texbridge.draw.keypoints import draw_keypoints
from texbridge.draw.masks import draw_masks
from texbridge.errors import TexbridgeError
from texbridge.geometry.mapping import Mapping, Mappings
from texbridge.geometry.roi import Roi
from texbridge.gl.context import context
from texbridge.gl.foreign import wrap_texture
from texbridge.grading.grade import grade
from texbridge.models import presets
from texbridge.tensor.allocator import Allocator
from texbridge.tensor.readback import Readback
from texbridge.tensor.shape import Shape
from texbridge.tensor.stats import memory_stats
from texbridge.tensor.tensor import Tensor
from texbridge.video.yuv import Yuv
from texbridge.viewer.show import show

__all__ = [
    "Allocator",
    "Colormap",
    "Depth",
    "Lut",
    "Mapping",
    "Mappings",
    "Palette",
    "Readback",
    "Roi",
    "Shape",
    "Source",
    "Tensor",
    "TexbridgeError",
    "Transform",
    "Yuv",
    "context",
    "draw_boxes",
    "draw_keypoints",
    "draw_masks",
    "grade",
    "load_texture",
    "memory_stats",
    "presets",
    "show",
    "to_image",
    "to_render_texture",
    "to_screen",
    "to_tensor",
    "to_yuv",
    "wrap_texture",
]

stored.name_publicly([globals()[name] for name in __all__])
