"""Making and reading textures with moderngl alone, and NumPy twins of the shaders' arithmetic."""

import numpy as np

# Name: moderngl's dtype, NumPy's, and the stored value that means 1.
KINDS = {
    "8": ("f1", np.uint8, 255),
    "16": ("nu2", np.uint16, 65535),
    "16f": ("f2", np.float16, None),
    "32f": ("f4", np.float32, None),
    "8i": ("i1", np.int8, None),
    "8ui": ("u1", np.uint8, None),
    "16i": ("i2", np.int16, None),
    "16ui": ("u2", np.uint16, None),
    "32i": ("i4", np.int32, None),
    "32ui": ("u4", np.uint32, None),
}
SRGB8, SRGB8_ALPHA8 = 0x8C41, 0x8C43
_BY_DTYPE = {np.dtype(KINDS[kind][1]): kind for kind in ("8", "16", "16f", "32f", "32i", "32ui")}


def noise(shape, dtype=np.uint8, seed=0):
    """Random values over an integer type's whole range, or floats in 0..1."""
    rng = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return rng.random(shape).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def texture_of(ctx, picture, kind=None, **settings):
    """Upload an (H, W, C) picture bottom row first."""
    picture = np.atleast_3d(picture)
    height, width, channels = picture.shape
    dtype = KINDS[kind or _BY_DTYPE[picture.dtype]][0]
    return ctx.texture((width, height), channels, picture[::-1].tobytes(), dtype=dtype, **settings)


def picture_of(texture):
    """Read a texture, top row first."""
    dtype = next(numpy for name, numpy, _ in KINDS.values() if name == texture.dtype)
    return np.frombuffer(texture.read(), dtype).reshape(texture.height, texture.width, -1)[::-1]


def picture_in(framebuffer):
    width, height = framebuffer.size
    return np.frombuffer(framebuffer.read(components=4), np.uint8).reshape(height, width, 4)[::-1]


def assert_close(actual, expected, tolerance=1e-6):
    """Within a tolerance, which is relative where the values pass 1."""
    actual, expected = np.asarray(actual, np.float64), np.asarray(expected, np.float64)
    assert actual.shape == expected.shape
    scale = np.maximum(np.abs(np.nan_to_num(expected)), 1)
    np.testing.assert_allclose(actual / scale, expected / scale, rtol=0, atol=tolerance)


def assert_rounded(levels, exact, one=255):
    """Each level is a nearest one to the clamped value; float32 may tip a near tie either way."""
    assert_close(np.asarray(levels) / one, np.clip(exact, 0, 1), 0.5 / one + 1e-6)


def with_alpha(rgb):
    return np.concatenate([rgb, np.ones_like(rgb[..., :1])], axis=-1)


def srgb_to_linear(x):
    return np.where(x > 0.04045, (np.abs(x + 0.055) / 1.055) ** 2.4, x / 12.92)


def linear_to_srgb(x):
    return np.where(x > 0.0031308, 1.055 * np.abs(x) ** (1 / 2.4) - 0.055, x * 12.92)


def bilinear_at(picture, x, y):
    """Sample an (H, W, C) picture at continuous positions, repeating its edge."""
    height, width = picture.shape[:2]
    x, y = np.clip(x - 0.5, 0, width - 1), np.clip(y - 0.5, 0, height - 1)
    left, top = x.astype(int), y.astype(int)
    right, bottom = np.minimum(left + 1, width - 1), np.minimum(top + 1, height - 1)
    across, down = (x - left)[..., None], (y - top)[..., None]
    upper = picture[top, left] * (1 - across) + picture[top, right] * across
    lower = picture[bottom, left] * (1 - across) + picture[bottom, right] * across
    return upper * (1 - down) + lower * down


def pillow_resize(picture, size, filter, box=None):
    """Resize each channel as a float image."""
    from PIL import Image

    method = Image.Resampling[filter.upper()]
    planes = np.moveaxis(np.atleast_3d(picture).astype(np.float32), 2, 0)
    return np.dstack([np.asarray(Image.fromarray(p).resize(size, method, box)) for p in planes])


def centres(size):
    """The (x, y) of each pixel's centre, as an (H, W, 2) array."""
    return np.dstack(np.meshgrid(np.arange(size[0]) + 0.5, np.arange(size[1]) + 0.5))


def premultiplied(rgba):
    return np.dstack([rgba[..., :3] * rgba[..., 3:], rgba[..., 3:]])
