"""A window's depth on a driver that holds to GL's rules. Run with the number of stencil bits."""

import sys

import glfw
import numpy as np

import texbridge as tb
from support.tensor_tools import recorded, replaced
from texbridge.gl import constants as GL


def stencil_only_where_it_belongs(real, target, attachment, what, answer):
    """Mesa also tells the stencil's size when it is asked about the depth."""
    if (attachment, what) == (GL.DEPTH, GL.FRAMEBUFFER_ATTACHMENT_STENCIL_SIZE):
        answer._obj.value = 0
    else:
        real(target, attachment, what, answer)


stencil_bits = int(sys.argv[1])
glfw.init()
glfw.window_hint(glfw.DEPTH_BITS, 24)
glfw.window_hint(glfw.STENCIL_BITS, stencil_bits)
glfw.make_context_current(glfw.create_window(32, 24, "strict", None, None))
ctx = tb.context()
ctx.clear(depth=0.5)
with (
    replaced(GetFramebufferAttachmentParameteriv=stencil_only_where_it_belongs),
    recorded("TexStorage2D") as made,
):
    distances = tb.to_tensor(ctx.screen, depth=tb.Depth(1, 9)).numpy()
np.testing.assert_allclose(distances, 1.8, rtol=1e-6)
# GL refuses to copy depth between formats that differ, though Mesa overlooks the stencil.
assert [call[3] for call in made] == [GL.DEPTH24_STENCIL8 if stencil_bits else GL.DEPTH_COMPONENT24]
assert ctx.error == "GL_NO_ERROR"
print("passed")
