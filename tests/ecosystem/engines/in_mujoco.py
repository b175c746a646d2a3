"""mujoco.Renderer, which draws into the bottom left corner of a larger framebuffer."""

import mujoco
import numpy as np
from pictures import HEIGHT, WIDTH, undisturbed

import texbridge as tb

model = mujoco.MjModel.from_xml_string("""
<mujoco><worldbody>
  <light pos="0 0 3"/> <camera name="above" pos="0 0 2"/> <geom type="plane" size="2 2 0.1"/>
  <geom type="box" size="0.2 0.2 0.5" pos="0 0.3 0" rgba="1 0 0 1"/>
</worldbody></mujoco>""")
state = mujoco.MjData(model)
mujoco.mj_forward(model, state)
with mujoco.Renderer(model, HEIGHT, WIDTH) as renderer:
    assert "egl" in mujoco.GLContext.__module__
    frame = tb.context().detect_framebuffer(renderer._mjr_context.offFBO)
    assert frame.size == (model.vis.global_.offwidth, model.vis.global_.offheight)
    renderer.update_scene(state, "above")
    mujoco.mjr_render(mujoco.MjrRect(0, 0, WIDTH, HEIGHT), renderer.scene, renderer._mjr_context)
    with undisturbed():
        drawn = tb.Source(frame, viewport=(0, 0, WIDTH, HEIGHT))
        pixels = tb.to_tensor(drawn, channels=3, dtype="uint8").numpy()[0]
    theirs = renderer.render()
assert (theirs != theirs[::-1]).any()
np.testing.assert_array_equal(pixels, theirs)
print("passed")
