import io
import random
import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

import texbridge as tb
from support.picture_files import read_picture
from texbridge import errors
from texbridge.io.picture_encoding import encode_picture
from texbridge.io.pictures import open_picture, picture_size


def noise(channels, dtype="uint8"):
    values = np.random.default_rng(3).random((5, 7, channels))
    return (values if dtype == "float32" else values * np.iinfo(dtype).max).astype(dtype)


def swap_red_and_blue(pixels):
    pixels = np.atleast_3d(pixels)
    return pixels if pixels.shape[2] == 1 else pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]


def both_ways(path):
    with Image.open(path) as image:
        return read_picture(path), read_picture(image), read_picture(image)


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def test_all_of_pngsuite(data, capfd):
    expected = np.load(data / "pngsuite" / "expected.npz")
    paths = sorted((data / "pngsuite").glob("*.png"))
    assert len(paths) == len(expected.files) == 161
    for path in paths:
        for pixels in both_ways(path):
            rgba = np.full((*pixels.shape[:2], 4), np.iinfo(pixels.dtype).max, pixels.dtype)
            rgba[..., : max(3, pixels.shape[2])] = pixels
            assert_array_equal(rgba, expected[path.stem], err_msg=path.name, strict=True)
    assert capfd.readouterr().err == ""


def test_the_eight_exif_files_give_one_picture(data):
    upright = np.asarray(Image.open(data / "exif" / "Landscape_1.jpg"))[::4, ::4].astype(int)
    for number in range(1, 9):
        pixels = read_picture(data / "exif" / f"Landscape_{number}.jpg")
        assert abs(pixels[::4, ::4] - upright).mean() < 4  # They differ by a printed digit.


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jpg", ".webp", ".avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_path_is_turned_and_an_image_is_its_pixels(tmp_path, suffix, orientation):
    path, exif = tmp_path / f"a{suffix}", Image.Exif()
    exif[274] = orientation
    Image.fromarray(noise(3)).save(path, exif=exif)
    turned = ImageOps.exif_transpose(Image.open(path))
    assert_array_equal(read_picture(path), np.asarray(turned))
    assert picture_size(path) == turned.size
    for image in (Image.open(path), Image.open(path).resize((3, 2)), turned):
        assert_array_equal(read_picture(image), np.asarray(image))


def test_a_resized_image_is_not_turned_again(data):
    image = Image.open(data / "exif" / "Landscape_6.jpg").resize((300, 200))
    assert tb.to_tensor(image).shape == (1, 200, 300, 3)
    assert tb.load_texture(image).size == tb.to_image(image).size == (300, 200)


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
def test_pixels_are_copied_out_of_an_image_of_several_blocks(mode):
    pixels = np.tile(noise(len(mode)), (900 // len(mode), 600, 1))
    image = Image.fromarray(pixels.squeeze()).copy()
    array = read_picture(image)
    image.paste(0, (0, 0, *image.size))
    assert np.array_equal(array, pixels)


def test_exif_after_the_pixels_and_broken_exif(tmp_path):
    path, exif = tmp_path / "a.png", Image.Exif()
    exif[274] = 6
    png = cv2.imencode(".png", noise(1, "uint16"))[1].tobytes()
    for body, turns in ((exif.tobytes()[6:], -1), (b"not a TIFF header", 0)):
        path.write_bytes(png[:-12] + chunk(b"eXIf", body) + png[-12:])
        from_path, *from_image = both_ways(path)
        assert_array_equal(from_path, np.rot90(noise(1, "uint16"), turns))
        assert_array_equal(from_image, [noise(1, "uint16")] * 2)


@pytest.mark.parametrize(
    ("suffix", "dtype", "channels"),
    [
        *((s, d, c) for s in (".png", ".tif") for d in ("uint8", "uint16") for c in (1, 3, 4)),
        *((".tif", "float32", c) for c in (1, 3, 4)),
        (".tif", "int32", 1),
        (".ppm", "uint16", 3),
        (".pgm", "uint16", 1),
    ],
)
def test_files_from_opencv_keep_every_bit(tmp_path, suffix, dtype, channels):
    path, expected = tmp_path / f"a{suffix}", noise(channels, dtype)
    options = [cv2.IMWRITE_TIFF_COMPRESSION, 5] if suffix == ".tif" else []
    cv2.imwrite(str(path), swap_red_and_blue(expected), options)
    for pixels in [read_picture(path)] if dtype == "float32" else both_ways(path):
        assert_array_equal(pixels, expected, strict=True)


RGBA16 = np.array([[[100, 200, 300, 13107], [1, 2, 3, 65535]]], np.uint16)
RGB = {"photometric": "rgb"}


@pytest.mark.parametrize(
    ("stored", "options", "expected"),
    [
        (RGBA16[..., :3], RGB | {"bigtiff": True}, RGBA16[..., :3]),
        (RGBA16[..., :3], RGB | {"byteorder": ">"}, RGBA16[..., :3]),
        (np.moveaxis(RGBA16, 2, 0)[:3], RGB | {"planarconfig": "separate"}, RGBA16[..., :3]),
        (RGBA16, RGB | {"extrasample": 1}, [[[500, 1000, 1500, 13107], [1, 2, 3, 65535]]]),
        (RGBA16[..., 0], {"photometric": "miniswhite"}, [[[65435], [65534]]]),
        (
            RGBA16[..., 2:],
            {"photometric": "minisblack", "planarconfig": "contig", "extrasample": 2},
            RGBA16[..., [2, 2, 2, 3]],
        ),
        (np.int16([[-5, 7]]), {}, [[[-5], [7]]]),
        (np.float64([[-0.5, 7]]), {}, [[[-0.5], [7]]]),
    ],
)
def test_kinds_of_deep_tiff(tmp_path, stored, options, expected):
    (tmp_path / "a.tif").write_bytes(imagecodecs.tiff_encode(stored.copy(), **options))
    assert_array_equal(read_picture(tmp_path / "a.tif"), expected)


def test_ten_bit_files_reach_white(tmp_path):
    codes = np.tile(np.uint16([[0, 1, 1023], [512, 513, 3]]), (16, 8, 1))
    for content in (
        imagecodecs.avif_encode(codes, level=100, bitspersample=10, pixelformat="yuv444"),
        imagecodecs.jpeg2k_encode(codes, bitspersample=10, reversible=True),
        b"P6 16 16 1023\n" + codes.astype(">u2").tobytes(),
        b"P3 16 16 1023\n" + " ".join(map(str, codes.ravel())).encode() + b"\n",
    ):
        (tmp_path / "a").write_bytes(content)
        assert_allclose(read_picture(tmp_path / "a") / 65535, codes / 1023, 0, 1 / 65535)


@pytest.mark.parametrize("suffix", [".png", ".gif", ".tif", ".bmp", ".tga"])
def test_a_palette_gives_its_indices_when_asked(tmp_path, suffix):
    path, labels = tmp_path / f"a{suffix}", noise(1)
    colours = np.random.default_rng(0).integers(0, 256, (256, 3), np.uint8)
    image = Image.fromarray(labels[..., 0])
    image.putpalette(colours.tobytes())
    image.save(path, optimize=False)
    for source in (path, Image.open(path), image, image.convert("PA")):
        assert_array_equal(open_picture(source, indices=True).pixels, labels, strict=True)
    assert_array_equal(read_picture(path), colours[labels[..., 0]])
    image.convert("RGB").save(tmp_path / "b.png")
    assert_array_equal(open_picture(tmp_path / "b.png", indices=True).pixels, read_picture(path))


def test_indices_are_not_stretched_and_are_turned(tmp_path):
    labels, exif = noise(1) >> 7, Image.Exif()
    exif[274] = 6
    image = Image.fromarray(labels[..., 0])
    image.putpalette([0, 0, 0, 255, 255, 255])
    image.save(tmp_path / "a.bmp")
    assert_array_equal(open_picture(tmp_path / "a.bmp", indices=True).pixels, labels, strict=True)
    for name in ("a.png", "a.tif"):
        image.save(tmp_path / name, exif=exif, bits=1)
        found = open_picture(tmp_path / name, indices=True).pixels
        assert_array_equal(found, np.rot90(labels, -1), strict=True)


def test_a_copy_of_a_16_bit_pgm_is_not_taken_for_integers(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 1 1 65535\n\x80\0")
    copy = Image.open(tmp_path / "a.pgm").copy()
    with pytest.raises(errors.BadValueError, match=r"convert\('I;16'\)"):
        tb.to_tensor(copy)
    assert_allclose(tb.to_tensor(copy.convert("I;16")).numpy(), 32768 / 65535)
    assert open_picture(copy, indices=True).pixels.tolist() == [[[32768]]]
    copy.save(tmp_path / "a.tif")
    assert tb.to_tensor(Image.open(tmp_path / "a.tif").copy()).numpy().item() == 32768


def test_an_edited_image_gives_its_edits_and_not_its_file(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), noise(3, "uint16"))
    image = Image.open(tmp_path / "a.png")
    image.putpixel((0, 0), (1, 2, 3))
    assert read_picture(image)[0, 0].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("mode", "colour", "key", "expected"),
    [
        ("1", 1, None, [255]),
        ("L", 9, None, [9]),
        ("L", 9, 9, [9, 9, 9, 0]),
        ("LA", (9, 7), None, [9, 9, 9, 7]),
        ("La", (10, 51), None, [50, 50, 50, 51]),
        ("RGBa", (10, 20, 30, 51), None, [50, 100, 150, 51]),
        ("RGBX", (1, 2, 3, 4), None, [1, 2, 3]),
        ("RGB", (1, 2, 3), (1, 2, 3), [1, 2, 3, 0]),
        ("P", (1, 2, 3), None, [1, 2, 3]),
        ("P", (1, 2, 3), 0, [1, 2, 3, 0]),
        ("CMYK", (255, 0, 0, 0), None, [0, 255, 255]),
        ("YCbCr", (90, 128, 128), None, [90, 90, 90]),
        ("HSV", (0, 255, 255), None, [255, 0, 0]),
        ("I;16B", 258, None, [258]),
        ("I;16", 258, 258, [258, 258, 258, 0]),
        ("I", -70000, None, [-70000]),
        ("F", 1.5, None, [1.5]),
    ],
)
def test_pillow_modes(mode, colour, key, expected):
    image = Image.new(mode, (3, 2), colour)
    if key is not None:
        image.info["transparency"] = key
    pixels = read_picture(image)
    assert pixels.tolist() == [[expected] * 3] * 2
    assert pixels.dtype in (np.uint8, np.uint16, np.int32, np.float32)


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_cmyk_files(tmp_path, suffix):
    Image.new("CMYK", (8, 8), (0, 255, 255, 55)).save(tmp_path / f"a{suffix}")
    assert_allclose(read_picture(tmp_path / f"a{suffix}")[0, 0], [200, 0, 0], 0, 1)


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize(
    ("suffix", "dtype"),
    [(".png", "uint8"), (".PNG", "uint16"), (".tif", "uint16"), (".tiff", "float32")],
)
def test_opencv_reads_what_is_encoded(suffix, dtype, channels):
    expected = noise(channels, dtype)[::-1]
    content = np.frombuffer(encode_picture(expected, suffix), np.uint8)
    pixels = swap_red_and_blue(cv2.imdecode(content, cv2.IMREAD_UNCHANGED))
    assert_array_equal(pixels, expected, strict=True)


def test_eight_bit_formats():
    def back(pixels, suffix):
        return np.asarray(Image.open(io.BytesIO(encode_picture(pixels, suffix))))

    for suffix in (".webp", ".tga", ".tif"):
        assert_array_equal(back(noise(4), suffix), noise(4))
    opaque = np.dstack([noise(3), np.full((5, 7), 255, np.uint8)])
    assert_array_equal(back(opaque, ".bmp"), noise(3))
    assert abs(back(opaque, ".jpg") - noise(3).astype(int)).mean() < 5  # Noise is the worst case.


@pytest.mark.parametrize(
    ("pixels", "suffix", "cause"),
    [
        (noise(4), ".jpg", "transparency"),
        (noise(3, "uint16"), ".jpg", r"save it as \.png"),
        (noise(3, "float32"), ".png", r"save it as \.tif"),
        (noise(2), ".png", "channels"),
        (noise(3)[:0], ".png", "at least one"),
        (noise(3), ".gif", r"\.png"),
        (np.zeros((1, 16384), np.uint8), ".webp", "16383"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(pixels, suffix, cause):
    with pytest.raises(errors.TexbridgeError, match=cause):
        encode_picture(pixels, suffix)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [12000, 100000])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, side):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 16, 6, 0, 0, 0))
    png = b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b"")
    fields = (256, side), (257, side), (258, 16), (273, 8), (279, 8)
    tags = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in fields)
    # The JPEG XL fields: not small, 18 bits of height, square, and all the rest at its default.
    jxl = 0b10_0 | (side - 1) << 3 | 0b1_001 << 21
    for content in (
        png,
        b"II*\0\x08\0\0\0\x05\0" + tags + bytes(4),
        b"PF %d %d -1\n" % (side, side),
        b"#?RADIANCE\n\n-Y %d +X %d\n" % (side, side),
        b"\xff\x0a" + jxl.to_bytes(4, "little"),
    ):
        (tmp_path / "huge").write_bytes(content)
        with pytest.raises(errors.LimitError, match=r"huge.*134,217,728"):
            read_picture(tmp_path / "huge")


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize(
    ("suffix", "dtype"),
    [
        *((suffix, "uint8") for suffix in (".png", ".jpg", ".webp", ".jxl")),
        *((suffix, "uint16") for suffix in (".png", ".tif")),
        *((suffix, "float32") for suffix in (".exr", ".hdr", ".pfm")),
    ],
)
def test_damaged_files_are_named(tmp_path, suffix, dtype):
    path, rng = tmp_path / f"broken{suffix}", random.Random(4)
    content = encode_picture(np.tile(noise(3, dtype), (4, 4, 1)), suffix)
    for length in (0, 5, 30, len(content) // 2, len(content) * 3 // 4):
        path.write_bytes(content[:length])
        with pytest.raises(errors.BadValueError, match="broken"):
            read_picture(path)
    for _ in range(150):
        damaged = bytearray(content)
        damaged[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
        path.write_bytes(damaged)
        try:
            assert read_picture(path).ndim == 3
        except errors.TexbridgeError as error:
            assert "broken" in str(error)
