import numpy as np
from pictures import GREY, HEIGHT, OTHER, PICTURE, SIZE, WIDTH, assert_holds, write
from vispy import app, gloo

canvas = app.Canvas(size=SIZE, app="glfw")
canvas.set_current()


def name_of(texture):
    canvas.context.glir.associate(texture.glir)
    canvas.context.flush_commands()
    return canvas.context.shared.parser.get_object(texture.id).handle


for picture in (PICTURE, GREY):  # The second is a luminance texture.
    assert_holds(name_of(gloo.Texture2D(picture)), picture, "top")

drawn = gloo.Texture2D((HEIGHT, WIDTH, 4))
with gloo.FrameBuffer(drawn) as framebuffer:
    gloo.clear("red")
    gloo.set_state(scissor_test=True)
    gloo.set_scissor(0, 0, WIDTH, 5)
    gloo.clear("blue")
    gloo.set_state(scissor_test=False)
    theirs = framebuffer.read(alpha=False)
    assert (theirs[0] != theirs[-1]).any()
    assert_holds(name_of(drawn), theirs, "bottom")
    write(name_of(drawn), OTHER, "bottom")
    np.testing.assert_array_equal(framebuffer.read(alpha=False), OTHER)
print("passed")
