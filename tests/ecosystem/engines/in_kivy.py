import numpy as np
from kivy.core.image import Image
from kivy.core.window import Window
from kivy.graphics import Fbo, Rectangle
from pictures import HEIGHT, OTHER, PICTURE, SIZE, WIDTH, assert_holds, png_of, write

assert Window, "Kivy opened no window"
with png_of(PICTURE) as path:
    loaded = Image(path).texture
    loaded.bind()  # Kivy uploads a texture when it is first bound.
assert_holds(loaded.id, PICTURE, "top")

drawn = Fbo(size=SIZE)
drawn.add(Rectangle(texture=loaded, size=SIZE))
drawn.draw()
assert_holds(drawn.texture.id, PICTURE, "bottom")

write(loaded.id, OTHER, "top")
drawn.ask_update()
drawn.draw()
shown = np.frombuffer(drawn.pixels, np.uint8).reshape(HEIGHT, WIDTH, 4)[::-1]
np.testing.assert_array_equal(shown[..., :3], OTHER)
print("passed")
