"""TIFF files as people save them. libtiff (in Pillow) and tifffile write them."""

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import texbridge as tb
from support.picture_files import load_picture, read_picture
from support.pictures import noise
from texbridge.io.pictures import (
    open_picture,
    picture_size,
)

DTYPES = [f"{kind}{bits}" for kind in ("uint", "int") for bits in (8, 16, 32, 64)]
DTYPES += ["float16", "float32", "float64"]
RGB = noise((20, 18, 3))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


@given(
    dtype=st.sampled_from(DTYPES),
    bands=st.integers(2, 7),
    planar=st.booleans(),
    options=st.fixed_dictionaries(
        {
            "byteorder": st.sampled_from("<>"),
            "bigtiff": st.booleans(),
            "compression": st.sampled_from([None, "lzw", "zlib", "zstd", "packbits"]),
            "tile": st.sampled_from([None, (16, 16)]),
        }
    ),
)
def test_every_band_keeps_its_stored_values(tmp_path_factory, dtype, bands, planar, options):
    path, pixels = tmp_path_factory.mktemp("tiff") / "a.tif", noise((19, 21, bands), dtype)
    stored, config = (np.moveaxis(pixels, 2, 0), "separate") if planar else (pixels, "contig")
    tifffile.imwrite(path, stored, photometric="minisblack", planarconfig=config, **options)
    found, alpha = load_picture(path)
    assert_array_equal(found, pixels, strict=True)
    assert alpha == "data"


@pytest.mark.parametrize("options", [{}, {"photometric": "minisblack", "planarconfig": "contig"}])
def test_two_float_bands_reach_the_tensor(path, options):
    tifffile.imwrite(path, np.full((6, 5, 2), (1.5, -7), np.float32), **options)
    assert tb.to_tensor(path).numpy().tolist() == [[[[1.5, -7]] * 5] * 6]


@pytest.mark.parametrize("options", [{}, {"compression": "zlib"}, {"truncate": True}])
@pytest.mark.parametrize(
    "shape", [(48, 48, 13), (145, 145, 200), (13, 64, 64), (2, 9, 8), (6, 6, 6), (2, 5, 6, 7)]
)
def test_an_array_with_unnamed_axes_needs_a_layout(path, shape, options):
    values = noise(shape)
    tifffile.imwrite(path, values, **options)
    for attempt in (open_picture, picture_size, tb.to_tensor):
        with pytest.raises(tb.TexbridgeError, match=r"tb.Source\(path, layout="):
            attempt(path)
    first = values.reshape(-1, *shape[-3:])[0]
    for layout, expected in (("NHWC", first), ("NCHW", np.moveaxis(first, 0, 2))):
        assert_array_equal(open_picture(path, layout=layout).pixels, expected, strict=True)
        assert picture_size(path, layout) == expected.shape[1::-1]


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        *((axes, {}) for axes in ("YXC", "CYX", "TYX", "ZYX", "TYXC", "CZYX")),
        *((axes, {"imagej": True}) for axes in ("CYX", "TYX", "TZCYX")),
        ("ZCYX", {"imagej": True, "truncate": True}),
        *((axes, {"ome": True}) for axes in ("CYX", "ZYX", "CTYX", "TCYX")),
    ],
)
def test_named_axes_give_all_the_bands_of_the_first_frame(path, axes, options):
    values = noise((6,) * len(axes), np.uint16)  # No size tells one axis from another.
    tifffile.imwrite(path, values, metadata={"axes": axes}, **options)
    first = values[tuple(slice(None) if axis in "YXC" else 0 for axis in axes)]
    own, other = ("NHWC", "NCHW") if axes.endswith("C") else ("NCHW", "NHWC")
    expected = np.moveaxis(first, 0, 2) if own == "NCHW" and "C" in axes else np.atleast_3d(first)
    for layout in (None, own):
        assert_array_equal(open_picture(path, layout=layout).pixels, expected, strict=True)
    if "C" in axes:
        with pytest.raises(tb.TexbridgeError, match=f"its own is {own}"):
            open_picture(path, layout=other)


def test_plain_pages_are_frames_unless_a_layout_makes_them_bands(path):
    pages = noise((5, 6, 7))
    tifffile.imwrite(path, pages, metadata=None)
    assert_array_equal(read_picture(path), pages[0, ..., None])
    assert_array_equal(open_picture(path, layout="NCHW").pixels, np.moveaxis(pages, 0, 2))


def test_a_layout_that_the_samples_contradict_is_refused(path):
    for stored, own, other in ((RGB, "NHWC", "NCHW"), (np.moveaxis(RGB, 2, 0), "NCHW", "NHWC")):
        planes = "contig" if own == "NHWC" else "separate"
        tifffile.imwrite(path, stored, photometric="rgb", planarconfig=planes)
        assert_array_equal(open_picture(path, layout=own).pixels, RGB)
        with pytest.raises(tb.TexbridgeError, match=f"its own is {own}"):
            open_picture(path, layout=other)


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("kind", [{}, {"imagej": True}, {"ome": True}])
def test_a_cut_stack_is_not_filled_in(path, compression, kind):
    values = noise((6, 40, 40))
    tifffile.imwrite(path, values, compression=compression, metadata={"axes": "CYX"}, **kind)
    content = path.read_bytes()
    for length in (2000, 6000, len(content) - 200):
        path.write_bytes(content[:length])
        with pytest.raises(tb.TexbridgeError, match="cut short"):
            read_picture(path)


def test_a_stack_that_claims_too_many_planes_is_refused(path):
    tifffile.imwrite(path, noise((6, 8, 8)), ome=True)
    text = tifffile.tiffcomment(path)
    tifffile.tiffcomment(path, text.replace('SizeT="1"', 'SizeT="30000000"'))
    with pytest.raises(MemoryError, match="planes; the limit"):
        read_picture(path)


def test_premultiplied_floats_lose_no_light(path):
    options = {"photometric": "rgb", "extrasamples": ["assocalpha"]}
    tifffile.imwrite(path, np.float16([[[10, 10, 10, 2**-14]]]), **options)
    assert read_picture(path).tolist() == [[[10 * 2**14] * 3 + [2**-14]]]
    tifffile.imwrite(path, glow := np.float32([[[0.5, 0.25, 0.125, 0]]]), **options)
    with pytest.raises(tb.TexbridgeError, match="alpha='premultiplied'"):
        read_picture(path)
    assert_array_equal(open_picture(path, "premultiplied").pixels, glow)


def test_an_unloaded_image_loses_no_bits(path):
    indices, palette = noise((4, 6)), noise((3, 256), np.uint16)
    tifffile.imwrite(path, indices, colormap=palette)
    assert_array_equal(read_picture(Image.open(path)), palette.T[indices])
    tifffile.imwrite(path, noise((4, 4, 4), np.uint16), photometric="separated")
    with pytest.raises(tb.TexbridgeError, match="16-bit CMYK"):
        read_picture(Image.open(path))


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32"])
def test_signed_values_are_numbers(path, dtype):
    tifffile.imwrite(path, np.full((2, 2), -107, dtype))
    for source in (path, Image.open(path)):
        assert tb.to_tensor(source).numpy().ravel().tolist() == [-107] * 4


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize(("extra", "alpha"), [("unspecified", "data"), ("unassalpha", "straight")])
def test_the_file_says_what_its_fourth_band_is(path, dtype, extra, alpha):
    pixels = noise((5, 6, 4), dtype)
    tifffile.imwrite(path, pixels, photometric="rgb", extrasamples=[extra])
    assert_array_equal(read_picture(path), pixels)
    assert load_picture(path)[1] == alpha
    assert load_picture(path, "premultiplied")[1] == "premultiplied"


def test_premultiplied_colours_are_made_straight_unless_the_caller_wants_them(path):
    stored = np.uint8([[[10, 20, 30, 51]]])
    tifffile.imwrite(path, stored, photometric="rgb", extrasamples=["assocalpha"])
    for source in (path, Image.new("RGBa", (1, 1), (10, 20, 30, 51))):
        pixels, alpha = load_picture(source)
        assert (pixels.tolist(), alpha) == ([[[50, 100, 150, 51]]], "straight")
        assert_array_equal(load_picture(source, "premultiplied")[0], stored)


@pytest.mark.parametrize("compression", ["webp", "png", "jpeg2000", "jpegxl", "lerc", "lzma"])
def test_other_codecs_inside_a_tiff(path, compression):
    arguments = {"webp": {"lossless": True}, "jpegxl": {"lossless": True}}.get(compression)
    tifffile.imwrite(
        path, RGB, photometric="rgb", compression=compression, compressionargs=arguments
    )
    assert_array_equal(read_picture(path), RGB)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        *(("1", name) for name in (None, "group3", "group4", "tiff_ccitt")),
        *((mode, "jpeg") for mode in ("L", "RGB", "YCbCr", "CMYK")),
        *((mode, "tiff_lzw") for mode in ("P", "PA", "LA", "RGBA", "CMYK", "YCbCr", "LAB")),
    ],
)
def test_tiffs_from_pillow_read_as_in_pillow(path, mode, compression):
    Image.fromarray(RGB).convert(mode.replace("PA", "P")).convert(mode).save(
        path, compression=compression
    )
    image = Image.open(path)
    image.load()
    assert_allclose(read_picture(path), read_picture(image), 0, 1 if compression == "jpeg" else 0)


@pytest.mark.parametrize("bits", [1, 2, 4, 10, 12])
def test_packed_samples_reach_white(path, bits):
    codes = (np.arange(64).reshape(4, 16) * (2**bits - 1) // 63).astype("u1" if bits < 8 else "u2")
    path.write_bytes(_packed(codes, bits))
    pixels = read_picture(path)[..., 0]
    assert_allclose(pixels / np.iinfo(pixels.dtype).max, codes / (2**bits - 1), 0, 1e-5)


def _packed(codes, bits):
    """Return a grey TIFF with samples of any width."""
    row = np.packbits(codes[..., None] >> np.arange(bits)[::-1] & 1).tobytes()
    fields = {256: 16, 257: 4, 258: bits, 262: 1, 273: 8, 279: len(row)}
    tags = b"".join(
        np.array([(tag, 4, 1, n)], "<u2,<u2,<u4,<u4").tobytes() for tag, n in fields.items()
    )
    return b"II*\0" + (8 + len(row)).to_bytes(4, "little") + row + b"\6\0" + tags + bytes(4)


def test_a_preview_before_the_picture_is_passed_over(path):
    with tifffile.TiffWriter(path) as file:
        file.write(RGB[::4, ::4], subfiletype=1, metadata=None)
        file.write(RGB, metadata=None)
    assert_array_equal(read_picture(path), RGB)


@pytest.mark.parametrize("bands", [2, 5])
def test_separate_planes_are_turned(path, bands):
    planes = noise((bands, 4, 6), np.float32)
    options = {"photometric": "minisblack", "planarconfig": "separate"}
    tifffile.imwrite(path, planes, extratags=[(274, "H", 1, 8)], **options)
    assert_array_equal(read_picture(path), np.rot90(np.moveaxis(planes, 0, 2)))


def test_a_deep_image_is_turned_as_pillow_turns_it(path):
    pixels = noise((4, 6, 3), np.uint16)
    tifffile.imwrite(path, pixels, photometric="rgb", extratags=[(274, "H", 1, 6)])
    for found in (read_picture(path), read_picture(Image.open(path))):
        assert_array_equal(found, np.rot90(pixels, -1))


@pytest.mark.parametrize(
    ("pixels", "options", "name"),
    [
        (noise((4, 4, 4), np.uint16), {"photometric": "separated"}, "16-bit CMYK"),
        (np.ones((4, 4), np.complex64), {}, "complex"),
        (RGB, {"extratags": [(50706, "B", 4, (1, 4, 0, 0))]}, "camera raw"),
    ],
)
def test_a_kind_that_is_not_read_is_named(path, pixels, options, name):
    tifffile.imwrite(path, pixels, **options)
    with pytest.raises(tb.TexbridgeError, match=f"{name}.*does not read") as refusal:
        read_picture(path)
    assert "damaged" not in str(refusal.value)


@pytest.mark.parametrize("compression", [None, "lzw", "jpeg"])
def test_a_cut_file_is_not_filled_in(path, compression):
    tifffile.imwrite(path, np.tile(RGB, (4, 4, 1)), compression=compression, rowsperstrip=16)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(tb.TexbridgeError, match="cut short"):
        read_picture(path)
