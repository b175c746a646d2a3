"""What drawings should look like, found by counting samples and not by the shaders' formulas."""

import numpy as np

from support.pictures import bilinear_at

FINE = 16  # samples along a pixel's side


def coverage(size, is_inside):
    """The share of each pixel for which `is_inside(x, y)` holds."""
    width, height = size
    x, y = np.meshgrid(*[(np.arange(side * FINE) + 0.5) / FINE for side in size])
    return is_inside(x, y).reshape(height, FINE, width, FINE).mean((1, 3))


def outline(size, box, width):
    def within(x, y, by):
        return (x > box[0] - by) & (y > box[1] - by) & (x < box[2] + by) & (y < box[3] + by)

    return coverage(size, lambda x, y: within(x, y, width / 2) & ~within(x, y, -width / 2))


def line(size, start, end, width):
    a, b = complex(*start), complex(*end)

    def is_near(x, y):
        z = x + 1j * y
        ends = (abs(z - a) < width / 2) | (abs(z - b) < width / 2)
        if a == b:
            return ends
        turned = (z - a) / (b - a)
        is_beside = (turned.real > 0) & (turned.real < 1)
        return ends | (is_beside & (abs(turned.imag) * abs(b - a) < width / 2))

    return coverage(size, is_near)


def mask(size, values, threshold, to_mask):
    """`to_mask` is a 3×3 matrix from the picture to the pixels of `values`."""

    def is_inside(x, y):
        u, v, w = np.tensordot(to_mask, [x, y, np.ones_like(x)], 1)
        u, v = u / w, v / w
        is_on = (u > 0) & (v > 0) & (u < values.shape[1]) & (v < values.shape[0])
        return is_on & (bilinear_at(np.float32(values)[..., None], u, v)[..., 0] > threshold)

    return coverage(size, is_inside)


def over(picture, share, colour):
    """Blend a straight RGB or RGBA colour over floats, as GL's usual blending does."""
    *rgb, alpha = (*colour, 1)[:4]
    share = share[..., None] * alpha
    return picture * (1 - share) + np.array([*rgb, 1])[: picture.shape[2]] * share


def centre_of(weights):
    """The (x, y) of a picture's centre of mass."""
    rows, columns = np.indices(weights.shape) + 0.5
    return np.array([(columns * weights).sum(), (rows * weights).sum()]) / weights.sum()


def drawn(ctx, draw, size, *arguments, **options):
    """Return how much of each pixel a drawing in white covers."""
    target = ctx.texture(size, 1, np.zeros(size[::-1], np.float32), dtype="f4")
    draw(target, *arguments, **{"colours": "white"} | options)
    return np.frombuffer(target.read(), np.float32).reshape(size[::-1])[::-1]
