"""YUV in float64, from the standards' equations, and planes packed from the formats' names."""

import re

import numpy as np

# The shares of red and of blue in luma.
SHARES = {
    "bt601": (0.299, 0.114),
    "bt709": (0.2126, 0.0722),
    "bt2020": (0.2627, 0.0593),
    "fcc": (0.30, 0.11),
    "smpte240m": (0.212, 0.087),
}
_CHROMA_BLOCKS = {"420": (2, 2), "422": (1, 2), "440": (2, 1), "444": (1, 1)}
_NV = {"nv12": "420", "nv21": "420", "nv16": "422", "nv24": "444", "nv42": "444", "yv12": "420"}

FORMATS = [
    *_NV,
    *(f"yuv{c}p{depth}" for c in ("420", "422", "444") for depth in ("", "10le", "12le", "16le")),
    *("yuv440p", "yuv420p9le", "yuv444p14le", "yuyv422", "uyvy422", "yvyu422", "y210le"),
    *("p010le", "p012le", "p016le", "p210le", "p216le", "p410le", "p416le"),
    "vuyx",
]


def traits(format):
    """Return a format's bits, and the rows and columns of pixels that share their chroma."""
    if format == "vuyx":
        return 8, _CHROMA_BLOCKS["444"]
    if format in _NV:
        return 8, _CHROMA_BLOCKS[_NV[format]]
    if match := re.fullmatch(r"[py](\d)(\d\d)le", format):
        return int(match[2]), _CHROMA_BLOCKS[{"0": "420", "2": "422", "4": "444"}[match[1]]]
    match = re.fullmatch(r"[a-z]+(\d\d\d)p?(\d*)(le)?", format)
    return int(match[2] or 8), _CHROMA_BLOCKS[match[1]]


def random_codes(format, size, seed=0):
    """Return Y, U and V planes of any codes, legal or not."""
    bits, (down, across) = traits(format)
    rng, (width, height) = np.random.default_rng(seed), size
    chroma = -(-height // down), -(-width // across)
    return [rng.integers(0, 2**bits, shape) for shape in ((height, width), chroma, chroma)]


def pack(format, y, u, v):
    """Return the planes as the format stores them, each as rows of samples."""
    bits, _ = traits(format)

    def weave(*parts):
        return np.dstack(parts).reshape(len(parts[0]), -1)

    even = np.pad(y, ((0, 0), (0, y.shape[1] % 2)), "edge")
    left, right = even[:, ::2], even[:, 1::2]
    if format.startswith("yuv"):
        planes = [y, u, v]
    elif format == "yv12":
        planes = [y, v, u]
    elif format[0] in "np":
        planes = [y, weave(v, u) if format in ("nv21", "nv42") else weave(u, v)]
    elif format == "vuyx":
        planes = [weave(v, u, y, np.zeros_like(y))]
    elif format == "uyvy422":
        planes = [weave(u, left, v, right)]
    elif format == "yvyu422":
        planes = [weave(left, v, right, u)]
    else:
        assert re.fullmatch(r"yuyv422|y2\d\dle", format), f"the oracle cannot pack {format}"
        planes = [weave(left, u, right, v)]
    shift = 16 - bits if re.match(r"[py]\d", format) else 0
    return [(plane << shift).astype("u1" if bits == 8 else "<u2") for plane in planes]


def _levels(bits, range):
    """Return black's code, and the spans of luma and of chroma."""
    if range == "full":
        return 0, 2**bits - 1, 2**bits - 1
    return 16 << bits - 8, 219 << bits - 8, 224 << bits - 8


def decode(format, y, u, v, matrix="bt601", range="limited"):
    """Return (H, W, 3) RGB in 0..1, with each chroma sample repeated over its pixels."""
    bits, (down, across) = traits(format)
    black, luma_span, chroma_span = _levels(bits, range)
    kr, kb = SHARES[matrix]
    height, width = y.shape
    pb, pr = (
        (c.repeat(down, 0).repeat(across, 1)[:height, :width] - 2.0 ** (bits - 1)) / chroma_span
        for c in (u, v)
    )
    luma = (y - float(black)) / luma_span
    red, blue = luma + 2 * (1 - kr) * pr, luma + 2 * (1 - kb) * pb
    green = (luma - kr * red - kb * blue) / (1 - kr - kb)
    return np.dstack([red, green, blue]).clip(0, 1)


def encode(format, rgb, matrix="bt601", range="limited", nudge=0):
    """Return the nearest Y, U and V codes, with chroma averaged over the pixels that share it.

    `nudge`, a share of the largest code, is added before the rounding.
    """
    bits, (down, across) = traits(format)
    black, luma_span, chroma_span = _levels(bits, range)
    kr, kb = SHARES[matrix]
    red, green, blue = np.moveaxis(np.clip(rgb, 0, 1).astype(np.float64), 2, 0)
    luma = kr * red + (1 - kr - kb) * green + kb * blue

    def averaged(plane):
        plane = np.pad(plane, ((0, -len(plane) % down), (0, -plane.shape[1] % across)), "edge")
        return plane.reshape(len(plane) // down, down, -1, across).mean((1, 3))

    pb, pr = averaged((blue - luma) / (2 - 2 * kb)), averaged((red - luma) / (2 - 2 * kr))
    codes = black + luma * luma_span, *(2 ** (bits - 1) + c * chroma_span for c in (pb, pr))
    return [np.rint(plane + nudge * 2**bits).clip(0, 2**bits - 1).astype(int) for plane in codes]
