import numpy as np
import vtkmodules.vtkRenderingOpenGL2  # noqa: F401 (it provides the window)
from pictures import HEIGHT, OTHER, SIZE, WIDTH, assert_holds, write
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkUnsignedCharArray
from vtkmodules.vtkFiltersSources import vtkConeSource
from vtkmodules.vtkRenderingCore import vtkActor, vtkPolyDataMapper, vtkRenderer, vtkRenderWindow

import texbridge as tb

cone, mapper, actor = vtkConeSource(direction=(0, 1, 0)), vtkPolyDataMapper(), vtkActor()
mapper.SetInputConnection(cone.GetOutputPort())
actor.SetMapper(mapper)
renderer, window = vtkRenderer(background=(0.2, 0.4, 0.6)), vtkRenderWindow(size=SIZE)
renderer.AddActor(actor)
window.AddRenderer(renderer)
window.SetMultiSamples(4)
window.Render()
window.MakeCurrent()


def pixels(front):
    """Return VTK's own reading of what it shows, or of what it renders into."""
    values = vtkUnsignedCharArray()
    window.GetPixelData(0, 0, WIDTH - 1, HEIGHT - 1, front, values, 0)
    return vtk_to_numpy(values).reshape(HEIGHT, WIDTH, 3)[::-1].copy()


rendered = window.GetRenderFramebuffer().GetColorAttachmentAsTextureObject(0).GetHandle()
shown = window.GetDisplayFramebuffer().GetColorAttachmentAsTextureObject(0).GetHandle()
assert tb.wrap_texture(rendered).samples == 4
first = pixels(front=True)
assert (first != first[::-1]).any()
assert_holds(shown, first, "bottom")
assert_holds(rendered, pixels(front=False), "bottom")
write(rendered, OTHER, "bottom")
np.testing.assert_array_equal(pixels(front=False), OTHER)
window.Render()
np.testing.assert_array_equal(pixels(front=True), first)
print("passed")
