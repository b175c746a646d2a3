"""Panda3D. An argument names its threading model."""

import sys

import numpy as np
import pytest
from direct.showbase.ShowBase import ShowBase
from panda3d.core import CardMaker, PythonCallbackObject, SamplerState, loadPrcFileData
from pictures import GREY, HEIGHT, OTHER, PICTURE, WIDTH, assert_holds, png_of, write

import texbridge as tb

threads = "".join(sys.argv[1:])
loadPrcFileData("", f"win-size {WIDTH} {HEIGHT}\nthreading-model {threads}")
loadPrcFileData("", "audio-library-name null\nmodel-cache-dir")
base = ShowBase()
gsg = base.win.get_gsg()


def load(picture):
    with png_of(picture) as path:
        return base.loader.load_texture(path, minfilter=SamplerState.FT_nearest)


def name_of(texture):
    return texture.prepare_now(0, gsg.prepared_objects, gsg).get_native_id()


def run_frames():
    for _ in range(4):
        base.graphics_engine.render_frame()


def while_drawing(data):
    data.upcall()
    if not names:
        assert_holds(name_of(colour), PICTURE, "bottom")
        assert_holds(name_of(grey), GREY, "bottom")  # It is a luminance texture.
        write(name_of(colour), OTHER, "bottom")
        names.append(name_of(colour))


colour, grey, names = load(PICTURE), load(GREY), []
callback = PythonCallbackObject(while_drawing)
card = CardMaker("card")
card.set_frame_fullscreen_quad()
for order, texture in enumerate((grey, colour)):  # A texture reaches GL when it is first drawn.
    base.render2d.attach_new_node(card.generate(), order).set_texture(texture)
region = base.cam2d.node().get_display_region(0)
region.set_draw_callback(callback)
run_frames()
region.clear_draw_callback()  # get_screenshot keeps the GIL, which the callback would wait for.
run_frames()
if threads:
    with pytest.raises(tb.TexbridgeError, match="no context of yours is current on this thread"):
        tb.wrap_texture(names[0])
shown = np.frombuffer(base.win.get_screenshot().get_ram_image_as("RGB"), np.uint8)
np.testing.assert_array_equal(shown.reshape(OTHER.shape)[::-1], OTHER)
base.destroy()
print("passed")
