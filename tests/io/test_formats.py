"""HDR and newer formats, and files that are not read. OpenCV and each format's library judge."""

import io
import struct
import sys
import time

import cv2
import imagecodecs
import numpy as np
import OpenEXR
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageFile, ImageSequence

import texbridge as tb
from support import jpegxl_samples
from support.picture_files import load_picture, read_picture
from support.pictures import noise
from support.windows import python
from texbridge.io.formats.jpegxl import _header
from texbridge.io.picture_encoding import encode_picture
from texbridge.io.pictures import open_picture, picture_size

LIGHT = noise((9, 40, 3), np.float32) * 50
RAMP = np.arange(18).reshape(2, 3, 3)


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "file").write_bytes(content)
        return read_picture(tmp_path / "file")

    return read


def opencv_reads(content):
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    return np.atleast_3d(pixels)[..., ::-1]


def exr(channels, **header):
    file = io.BytesIO()
    OpenEXR.File(header, {name: plane.copy() for name, plane in channels.items()}).write(file)
    return file.getvalue()


@pytest.mark.parametrize("width", [3, 40])  # Narrow rows are not run-length coded.
def test_radiance_agrees_with_opencv(read, width):
    light = LIGHT[:, :width]
    theirs = cv2.imencode(".hdr", light[..., ::-1])[1].tobytes()
    assert_array_equal(read(theirs), opencv_reads(theirs), strict=True)
    error = opencv_reads(encode_picture(light, ".hdr")) - light
    assert (abs(error) <= light.max(2, keepdims=True) / 128).all()


def test_radiance_noise_that_run_lengths_make_longer(read):
    light = 2.0 ** (noise((300, 200, 3), np.float32) * 30)
    assert_allclose(read(encode_picture(light, ".hdr")).max(2), light.max(2), 1 / 128)


@pytest.mark.parametrize("order", ["-Y+X", "-Y-X", "+Y-X", "+Y+X", "+X-Y", "-X-Y", "-X+Y", "+X+Y"])
def test_radiance_rows_come_in_any_order(read, order):
    picture = (RAMP + 128).astype(np.uint8)
    # In Radiance, Y points up and X to the right.
    stored = picture[:: -1 if "+Y" in order else 1, :: -1 if "-X" in order else 1]
    stored = stored.swapaxes(0, 1) if order[1] == "X" else stored
    size = f"{order[:2]} {stored.shape[0]} {order[2:]} {stored.shape[1]}"
    header = f"#?RGBE\n# {'long ' * 99}\nEXPOSURE=2\nFORMAT=32-bit_rle_rgbe\n\n{size}\n".encode()
    body = np.dstack([stored, np.full(stored.shape[:2], 136, np.uint8)]).tobytes()
    assert_array_equal(read(header + body), picture)


@pytest.mark.parametrize("channels", [1, 3])
def test_pfm_agrees_with_opencv(read, channels):
    values = LIGHT[..., :channels] - 7
    assert_array_equal(read(cv2.imencode(".pfm", values[..., ::-1])[1].tobytes()), values)
    assert_array_equal(opencv_reads(encode_picture(values, ".pfm")), values)


@pytest.mark.parametrize("header", [b"Pf\n1 2\n1.0\n", b"Pf\r\n1 2\r\n1.0\r\n", b"Pf 1 2 0.5 "])
def test_a_big_endian_pfm_keeps_its_infinities(read, header):
    assert read(header + np.array([np.inf, -2], ">f4").tobytes()).ravel().tolist() == [-2, np.inf]


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("names", ["Y", "RGB", "RGBA", "XYZ", "XYZW"])
def test_openexr_keeps_every_channel_in_order(read, tmp_path, dtype, names):
    values = noise((5, 6, len(names)), dtype) * 9 - 2
    content = exr(dict(zip(names, np.moveaxis(values, 2, 0), strict=True)))
    assert_array_equal(read(content), values, strict=True)
    assert load_picture(tmp_path / "file")[1] == ("premultiplied" if names == "RGBA" else "data")
    assert_array_equal(read(encode_picture(values, ".exr")), values, strict=True)


def numbered_exr(folder, names):
    """Return a file whose nth channel holds (n + 1) / 16."""
    planes = {name: np.full((2, 3), (n + 1) / 16, np.float32) for n, name in enumerate(names)}
    (folder / "a.exr").write_bytes(exr(planes))
    return folder / "a.exr"


@pytest.mark.parametrize(
    ("picture", "others"),
    [
        ("rgba.red rgba.green rgba.blue", ""),
        ("rgba.red rgba.green rgba.blue rgba.alpha", "depth.Z albedo.R albedo.G albedo.B"),
        ("R G B", "Z"),
        ("r g b a", "Z N.X N.Y N.Z"),
        ("View.Combined.R View.Combined.G View.Combined.B", "View.AO.R View.AO.G View.AO.B"),
        ("diffuse.R diffuse.G diffuse.B", "Z"),
        ("Y", "Z"),
        ("band1 band2 band10", ""),
    ],
)
def test_openexr_gives_its_picture_whatever_else_it_holds(tmp_path, picture, others):
    found = open_picture(numbered_exr(tmp_path, picture.split() + others.split()))
    count = len(picture.split())
    assert (found.pixels[0, 0] * 16).tolist() == list(range(1, count + 1))
    assert found.alpha == ("premultiplied" if count == 4 else "data")


def test_openexr_depth_is_neither_alpha_nor_in_a_presets_way(tmp_path):
    shown = tb.to_image(numbered_exr(tmp_path, "RGBZ"))
    assert shown.convert("RGBA").getpixel((0, 0)) == (16, 32, 48, 255)
    without = tb.to_tensor(numbered_exr(tmp_path, "RGBA"), tb.presets.YOLO).numpy()
    found = tb.to_tensor(numbered_exr(tmp_path, "RGBAZ"), tb.presets.YOLO).numpy()
    assert_array_equal(found, without)
    assert_allclose(found[0, :, 320, 320] * 16, [1, 2, 3], 1e-6)


def test_openexr_channels_by_name(tmp_path):
    path = numbered_exr(tmp_path, "RGBAZ")
    for names, alpha in (("ZR", "data"), ("BGRA", "premultiplied"), ("RGBZ", "data")):
        found = open_picture(path, names=tuple(names))
        assert (found.pixels[0, 0] * 16).tolist() == ["RGBAZ".index(name) + 1 for name in names]
        assert found.alpha == alpha
    with pytest.raises(tb.TexbridgeError, match=r"named 'z'.*'A', 'B', 'G', 'R', 'Z'"):
        open_picture(path, names=("z",))
    with pytest.raises(tb.TexbridgeError, match="only an OpenEXR"):
        open_picture(Image.new("RGB", (1, 1)), names=("R",))
    parts = [OpenEXR.Part({}, {n: np.full((2, 2), ord(n), "f4")}, f"part {n}") for n in "YZ"]
    OpenEXR.File(parts).write(str(path))
    assert open_picture(path, names=("Z", "Y")).pixels[0, 0].tolist() == [90, 89]


@pytest.mark.parametrize("names", ["a.R a.G a.B b.R b.G b.B", "Y RY BY"])
def test_openexr_with_no_evident_picture_asks_for_names(tmp_path, names):
    path = numbered_exr(tmp_path, names.split())
    with pytest.raises(tb.TexbridgeError, match="bands="):
        open_picture(path)
    assert open_picture(path, names=tuple(names.split()[:2])).pixels.shape == (2, 3, 2)
    assert picture_size(path) == (3, 2)


def test_openexr_gives_the_display_window(read):
    def window(*corners):
        return tuple(np.int32(corners).reshape(2, 2))

    data = {"Y": np.float32([[1, 2, 3], [4, 5, 6]])}
    content = exr(data, dataWindow=window(-1, 1, 1, 2), displayWindow=window(0, 0, 2, 1))
    assert read(content)[..., 0].tolist() == [[0, 0, 0], [2, 3, 0]]


def test_openexr_without_its_package_says_what_to_install(read, monkeypatch):
    content = exr({"Y": LIGHT[..., 0]})
    monkeypatch.setitem(sys.modules, "OpenEXR", None)
    monkeypatch.delitem(sys.modules, "texbridge.io.formats.exr", raising=False)
    for attempt in (lambda: read(content), lambda: encode_picture(LIGHT, ".exr")):
        with pytest.raises(ImportError, match="pip install OpenEXR"):
            attempt()


@given(
    dtype=st.sampled_from(["uint8", "uint16", "float16", "float32"]),
    shape=st.tuples(st.integers(1, 40), st.integers(1, 600), st.sampled_from([1, 3, 4])),
)
def test_jpegxl_is_written_without_loss_and_rightly_tagged(tmp_path_factory, dtype, shape):
    path, pixels = tmp_path_factory.mktemp("jxl") / "a.jxl", noise(shape, dtype)
    path.write_bytes(content := encode_picture(pixels, ".jxl"))
    assert read_picture(path).dtype == dtype.replace("float16", "float32")
    assert_array_equal(read_picture(path), pixels)
    assert_array_equal(np.atleast_3d(imagecodecs.jpegxl_decode(content)), pixels)
    header = _header(content)
    assert (header.size, header.cicp) == (shape[1::-1], (1, 8 if "float" in dtype else 13))


def test_jpegxl_from_cjxl(read):
    assert_allclose(read(jpegxl_samples.PQ) / 65535, RAMP * 60 / 1023, 0, 1e-5)
    assert_allclose(read(jpegxl_samples.TURNED), np.rot90(RAMP * 14, -1), 0, 1)
    assert_array_equal(read(jpegxl_samples.ANIMATION), RAMP * 14)


def test_jpegxl_bands_and_lossy_pictures(read):
    bands = noise((5, 8, 9))
    content = imagecodecs.jpegxl_encode(bands, lossless=True, photometric="gray", planar=True)
    assert_array_equal(read(content), np.moveaxis(bands, 0, 2))
    flat = np.full((16, 16, 3), (200, 100, 50), np.uint8)
    assert_allclose(
        read(imagecodecs.jpegxl_encode(flat, distance=1)).mean((0, 1)), flat[0, 0], 0, 1
    )


@pytest.mark.parametrize(("bits", "channels"), [(10, 3), (12, 4), (10, 1)])
def test_a_deep_avif_animation_gives_its_first_frame(tmp_path, bits, channels):
    top = 2**bits - 1
    frames = np.stack([noise((16, 24, channels), np.uint16, seed) & top for seed in range(3)])
    content = imagecodecs.avif_encode(frames, level=100, bitspersample=bits, pixelformat="yuv444")
    (tmp_path / "a.avif").write_bytes(content)
    # Without this brand, a sequence need not hold a still picture.
    (tmp_path / "b.avif").write_bytes(content[:12] + content[12:].replace(b"avif", b"avis", 1))
    script = """
import numpy as np, PIL.Image, texbridge as tb
sources = "a.avif", "b.avif", PIL.Image.open("a.avif")
np.save("found", np.concatenate([tb.to_tensor(each).numpy() for each in sources]))
"""
    python("-c", script, cwd=tmp_path)  # A decoder's crash must not end the test run.
    assert_allclose(np.load(tmp_path / "found.npy"), [frames[0] / top] * 3, 0, 1e-5)


def test_jpeg_2000_keeps_sign_and_depth(read):
    signed, grey = noise((9, 9, 1), np.int16), noise((9, 9), np.uint16) >> 4
    assert_array_equal(read(imagecodecs.jpeg2k_encode(signed, reversible=True)), signed)
    content = imagecodecs.jpeg2k_encode(grey, reversible=True, bitspersample=12, codecformat="j2k")
    assert_allclose(read(content)[..., 0] / 65535, grey / 4095, 0, 1e-5)


def saved(format, **options):
    file = io.BytesIO()
    Image.fromarray(noise((8, 8, 3))).save(file, format, **options)
    return file.getvalue()


UNREAD = {
    "HEIC": b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(99),
    "HEIF": b"\0\0\0\x18ftypmif1\0\0\0\0mif1heic" + bytes(99),
    "SVG": b'<?xml version="1.0"?>\n<!-- a note -->\n<svg xmlns="x"/>',
    "PDF": saved("PDF"),
    "PostScript": saved("EPS"),
    "16-bit SGI": saved("SGI", bpc=2),
    "JPEG-LS": imagecodecs.jpegls_encode(noise((8, 8))),
    "JPEG XR": imagecodecs.jpegxr_encode(noise((16, 16, 3))),
    "12-bit": imagecodecs.jpeg8_encode(noise((8, 8), np.uint16) >> 4, bitspersample=12),
    "KTX": b"\xabKTX 20\xbb\r\n\x1a\n" + bytes(99),
    "camera raw": b"II*\0\x10\0\0\0CR\2\0" + bytes(99),
    "video": b"\0\0\0\x18ftypisom" + bytes(99),
    "NumPy": b"\x93NUMPY\1\0" + bytes(99),
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\n",
    "XYZ": b"#?RADIANCE\nFORMAT=32-bit_rle_xyze\n\n-Y 1 +X 1\n\x80\x80\x80\x80",
    "empty": b"",
}


@pytest.mark.parametrize("name", UNREAD)
def test_a_format_that_is_not_read_is_named(read, name):
    with pytest.raises(tb.TexbridgeError, match=f"this is .*{name}.*does not read") as refusal:
        read(UNREAD[name])
    assert "damaged" not in str(refusal.value).split("this is")[1]


def deep_icon():
    png = imagecodecs.png_encode(noise((16, 16, 3), np.uint16))
    return struct.pack("<3H4B2H2I", 0, 1, 1, 16, 16, 0, 0, 1, 32, len(png), 22) + png


def hdr_texture():
    header = struct.pack(
        "<7I44x2I4s40x5I", 124, 0x1007, 4, 4, 16, 0, 1, 32, 4, b"DX10", 95, 3, 0, 1, 0
    )
    return b"DDS " + header + b"\3" + bytes(15)


@pytest.mark.parametrize(
    ("content", "name"),
    [(UNREAD["16-bit SGI"], "SGI"), (hdr_texture(), "BC6H")],
    ids=["SGI", "DDS"],
)
def test_an_unloaded_image_is_refused_like_its_file(content, name):
    with pytest.raises(tb.TexbridgeError, match=name):
        load_picture(Image.open(io.BytesIO(content)))


def test_a_deep_icon_is_not_cut_to_8_bits(read):
    with pytest.raises(tb.TexbridgeError, match="16-bit icon"):
        read(deep_icon())


def test_later_frames_are_not_cut_to_8_bits():
    frames = noise((3, 16, 24, 3), np.uint16) >> 6
    avif = imagecodecs.avif_encode(frames, level=100, bitspersample=10, pixelformat="yuv444")
    image = Image.open(io.BytesIO(avif))
    image.seek(2)
    assert_allclose(load_picture(image)[0] / 65535, frames[2] / 1023, 0, 1e-5)
    image = Image.open(io.BytesIO(imagecodecs.apng_encode(frames)))
    image.seek(2)
    with pytest.raises(tb.TexbridgeError, match="16-bit animation"):
        load_picture(image)


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_shallow_jpeg_2000_reaches_white(read, bits):
    levels = noise((32, 32)) >> 8 - bits
    content = imagecodecs.jpeg2k_encode(levels, level=0, codecformat="jp2", bitspersample=bits)
    assert_array_equal(read(content)[..., 0], levels * (255 // (2**bits - 1)))


@pytest.mark.parametrize("bits", [8, 10])
def test_a_plug_in_may_not_cut_a_heic_to_8_bits(read, monkeypatch, bits):
    class Heif(ImageFile.ImageFile):
        """Like pillow-heif, it gives 8 bits and reports the file's depth."""

        format = "HEIF"

        def _open(self):
            self._size, self._mode, self.info["bit_depth"] = (1, 1), "RGB", bits
            self.tile = [ImageFile._Tile("raw", (0, 0, 1, 1), 4, "RGB")]

    Image.init()
    monkeypatch.setattr(Image, "ID", ["HEIF"])
    monkeypatch.setitem(Image.OPEN, "HEIF", (Heif, None))
    image = Image.open(io.BytesIO(UNREAD["HEIC"]))
    for attempt in (lambda: read(UNREAD["HEIC"]), lambda: load_picture(image)[0]):
        if bits == 8:
            assert attempt().tobytes() == b"fty"
        else:
            with pytest.raises(tb.TexbridgeError, match="10-bit HEIF"):
                attempt()
    assert load_picture(image.convert("RGB"))[0].tobytes() == b"fty"


def test_an_avif_whose_file_was_closed_is_not_cut_to_8_bits(tmp_path):
    codes = noise((16, 24, 3), np.uint16) >> 6
    (tmp_path / "a.avif").write_bytes(imagecodecs.avif_encode(codes, bitspersample=10))
    with Image.open(tmp_path / "a.avif") as image:
        pass
    with pytest.raises(tb.TexbridgeError, match="closed"):
        load_picture(image)


def test_each_frame_of_an_8_bit_avif_is_read():
    frames = noise((3, 16, 24, 3))
    image = Image.open(io.BytesIO(imagecodecs.avif_encode(frames, 100, pixelformat="yuv444")))
    assert_array_equal([load_picture(each)[0] for each in ImageSequence.Iterator(image)], frames)


def test_other_ways_to_lose_bits_in_pillow_are_refused(read):
    fields = 124, 0x100F, 1, 1, 4, 0, 1, 32, 0x40, 0, 32, 0x3FF, 0x3FF << 10, 0x3FF << 20
    with pytest.raises(tb.TexbridgeError, match="more than 8 bits"):
        read(b"DDS " + struct.pack("<7I44x7I24x", *fields) + bytes(4))
    image = Image.open(io.BytesIO(imagecodecs.jpeg2k_encode(noise((64, 64, 3), np.uint16))))
    image.reduce = 1
    with pytest.raises(tb.TexbridgeError, match="lose bits"):
        load_picture(image)


@pytest.mark.parametrize(
    "content",
    [
        b"PF\n" + b"# a note \r\n" * 20_000,
        b"PF\n" + b"#" * 200_000,
        b"PF" + b" " * 200_000,
        b"PF 1 " + b"1" * 200_000,
        b"#?RADIANCE\n" + b"# a note \r\n" * 20_000,
        b"#?RADIANCE\n\n-Y 1 +X 1" + b" " * 200_000,
        b"P3 1 1 255\n" + b"# a note \r\n" * 20_000,
    ],
    ids=range(7),
)
def test_a_header_that_never_ends_is_refused_at_once(read, content):
    start = time.process_time()
    with pytest.raises(tb.TexbridgeError, match="cut short"):
        read(content)
    assert time.process_time() - start < 1


def test_a_pfm_is_never_read_from_the_wrong_byte(read):
    values = np.float32([1.5, 2.5]).tobytes()
    assert read(b"Pf\n# a note\n2 1\n-1.0 \n" + values).ravel().tolist() == [1.5, 2.5]
    for content in (b"Pf\r\n2 1\r\n-1\r\n" + values[:-1], b"Pf\n2 1\n-1\n\n" + values):
        with pytest.raises(tb.TexbridgeError, match="cut short"):
            read(content)


@pytest.mark.parametrize("top", [255, 65535])
@pytest.mark.parametrize("header", [b"P3 1 1 %d\n", b"P2 3 1 %d\r# a note\r"])
def test_a_text_ppm_that_is_cut_in_its_last_number_is_refused(read, header, top):
    start = header % top + b"1 2 "
    for last in (b"%d" % top, b"25\n", b"25# a note", b"0"):
        assert read(start + last).ravel().tolist() == [1, 2, int(last.partition(b"#")[0])]
    for last in (b"25", b"2", b"", b"%d\n" % (top + 1)):
        with pytest.raises(tb.TexbridgeError, match="cut short"):
            read(start + last)


def test_a_changed_transparency_key_counts():
    file = io.BytesIO()
    Image.new("P", (4, 4), 1).save(file, "PNG", transparency=0)
    image = Image.open(file)
    image.info["transparency"] = 1
    assert not load_picture(image)[0][..., 3].any()
