from pathlib import Path

import numpy as np
from imgui_bundle import hello_imgui, imgui
from pictures import HEIGHT, OTHER, PICTURE, SIZE, WIDTH, assert_holds, png_of, undisturbed

import texbridge as tb

textures = []  # ImGui draws after the callback, so a texture must outlive it.


def show():
    loaded = hello_imgui.im_texture_id_from_asset(Path(path).name)
    assert_holds(loaded, PICTURE, "top")
    with undisturbed():
        textures.append(tb.to_render_texture(OTHER, origin="top"))
    imgui.set_cursor_screen_pos((0, 0))
    imgui.image(imgui.ImTextureRef(textures[-1].glo), SIZE)
    params.app_shall_exit = len(textures) >= 5


params = hello_imgui.RunnerParams()
params.callbacks.show_gui = show
params.ini_disable = True
options = params.renderer_backend_options.open_gl_options
options.major_version, options.minor_version = 4, 3
with png_of(PICTURE) as path:
    hello_imgui.set_assets_folder(str(Path(path).parent))
    hello_imgui.run(params)
shown = hello_imgui.final_app_window_screenshot()
np.testing.assert_array_equal(shown[:HEIGHT, :WIDTH, :3], OTHER)
print("passed")
