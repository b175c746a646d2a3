"""What the cases share: a picture, and the quickest ways to move it to and from a texture."""

import cv2
import moderngl
import numpy as np
import torch
from PIL import Image

import texbridge as tb

LEVEL = 1 / 255
MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def picture(size, seed=0):
    """Return RGBA bytes with a photograph's mix of smooth areas and grain."""
    rng = np.random.default_rng(seed)
    smooth = cv2.resize(rng.integers(0, 240, (9, 16, 4), np.uint8), size)
    smooth += rng.integers(0, 16, smooth.shape, np.uint8)
    smooth[..., 3] = 255
    return smooth


class Frame:
    """A picture in an RGBA8 texture. It is stored top row first, which spares the peers a flip."""

    def __init__(self, size, seed=0):
        self.ctx, self.size = tb.context(), size
        self.pixels = picture(size, seed)
        self.texture = self.ctx.texture(size, 4, self.pixels)
        self._original = None

    def restore(self):
        """Put the first picture back, as if it had just been rendered."""
        if self._original is None:
            self._original = self.pixels.copy()
        self.texture.write(self._original)

    def read(self):
        self.texture.read_into(self.pixels)
        return self.pixels

    def read_image(self):
        """Read back into a Pillow image that shares the memory."""
        return Image.frombuffer("RGBX", self.size, self.read(), "raw", "RGBX", 0, 1)

    def read_planes(self, channels=3):
        """Read back into a PyTorch batch of levels, which stays channels-last in memory."""
        return torch.from_numpy(self.read())[None, ..., :channels].permute(0, 3, 1, 2).float()

    def write(self, rgba):
        self.texture.write(rgba)
        return self.texture


def on_gpu(values, layout="NHWC"):
    tensor = tb.Tensor(values, layout=layout)
    tensor.flush_cache()
    return tensor


def logits(size, shrink):
    """Return the smooth scores of 21 classes, on a grid `shrink` times coarser than `size`."""
    rng, small = np.random.default_rng(2), (size[0] // shrink, size[1] // shrink)
    return np.stack([cv2.resize(rng.random((9, 16), np.float32), small) for _ in range(21)])


def argmax_of_planes(size):
    """Return a function from planes to labels, which never holds more than one large plane."""
    best, wins = np.empty(size[::-1], np.float32), np.empty(size[::-1], bool)

    def argmax(planes):
        labels = np.zeros(size[::-1], np.uint8)
        best.fill(-np.inf)
        for label, plane in enumerate(planes):
            np.copyto(labels, label, where=np.greater(plane, best, out=wins))
            np.maximum(best, plane, out=best)
        return labels

    return argmax


def fetch(result):
    """Return any contender's result as an array."""
    if isinstance(result, torch.Tensor):
        return result.cpu().float().numpy()
    if isinstance(result, moderngl.Texture | moderngl.Buffer):
        return np.frombuffer(result.read(), np.uint8 if hasattr(result, "width") else np.float32)
    return np.asarray(result)


def plain_copy(nbytes):
    """Return a device-to-device copy that moves as many bytes as reading and writing `nbytes`."""
    ctx = tb.context()
    source, target = (ctx.buffer(bytes(nbytes // 2)) for _ in range(2))
    return lambda: ctx.copy_buffer(target, source)


def normalise_planes(pixels, out, mean=MEAN, std=STD):
    """Fill (3, H, W) floats from (H, W, 3 or 4) bytes."""
    for plane, channel in zip(out, range(3), strict=True):
        np.multiply(pixels[..., channel], 1 / (255 * std[channel]), out=plane)
        if mean[channel]:
            plane -= mean[channel] / std[channel]
    return out
