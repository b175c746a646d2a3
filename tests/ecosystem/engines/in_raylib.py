import numpy as np
import pyray as rl
from pictures import HEIGHT, OTHER, PICTURE, SIZE, WIDTH, assert_holds, png_of, write

rl.set_trace_log_level(rl.LOG_WARNING)
rl.init_window(*SIZE, "raylib")
with png_of(PICTURE) as path:
    loaded = rl.load_texture(path)
assert_holds(loaded.id, PICTURE, "top")

drawn = rl.load_render_texture(*SIZE)
rl.begin_texture_mode(drawn)
rl.draw_texture(loaded, 0, 0, rl.WHITE)
rl.end_texture_mode()
assert_holds(drawn.texture.id, PICTURE, "bottom")

write(loaded.id, OTHER, "top")
rl.begin_drawing()
rl.draw_texture(loaded, 0, 0, rl.WHITE)
rl.rl_draw_render_batch_active()
shown = np.frombuffer(rl.ffi.buffer(rl.load_image_from_screen().data, WIDTH * HEIGHT * 4), np.uint8)
np.testing.assert_array_equal(shown.reshape(HEIGHT, WIDTH, 4)[..., :3], OTHER)
rl.end_drawing()
rl.close_window()
print("passed")
