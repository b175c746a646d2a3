"""What `grade` keeps besides the pixels. Pillow, tifffile and OpenCV write and read the files."""

import struct

import cv2
import imagecodecs
import numpy as np
import OpenEXR
import PyOpenColorIO as ocio
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageCms, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

import texbridge as tb
from support import jpegxl_samples
from support.pictures import noise

IDENTITY = tb.Lut.identity(2)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
PICTURE = noise((6, 10, 3))
DATE, OWNER = "2021:03:04 05:06:07", "© Zoë".encode()
SUFFIXES = [".jpg", ".png", ".tif", ".webp"]


def camera_exif():
    exif = Image.Exif()
    exif.update({Base.Orientation: 6, Base.Model: "Box", Base.Copyright: OWNER})
    exif[IFD.Exif] = {Base.DateTimeOriginal: DATE, Base.ExifImageWidth: 10, Base.ExifImageHeight: 6}
    exif[IFD.GPSInfo] = {GPS.GPSLatitudeRef: "N"}
    return exif.tobytes()


def graded(source, suffix, **options):
    """Return the result's path, or raise the file's error."""
    ((_, target, error),) = tb.grade(source, source.parent / f"out{suffix}", IDENTITY, **options)
    if error:
        assert not target.exists()
        raise error
    return target


@pytest.mark.parametrize("new", SUFFIXES)
@pytest.mark.parametrize("old", SUFFIXES)
def test_the_profile_and_exif_reach_every_format(tmp_path, old, new):
    source = tmp_path / f"in{old}"
    # Pillow's TIFF writer would spoil the accents that it finds in `exif`.
    options = {"exif": camera_exif(), "copyright": OWNER, "lossless": True}
    Image.fromarray(PICTURE).save(source, icc_profile=PROFILE, **options)
    with Image.open(graded(source, new)) as result:
        exif = result.getexif()
        assert result.info["icc_profile"] == PROFILE
        assert (result.size, exif.get(Base.Orientation, 1)) == ((6, 10), 1)
        assert (exif[Base.Model], exif[Base.Copyright].encode("latin-1")) == ("Box", OWNER)
        assert exif.get_ifd(IFD.GPSInfo) == {GPS.GPSLatitudeRef: "N"}
        assert exif.get_ifd(IFD.Exif) == {
            Base.DateTimeOriginal: DATE,
            Base.ExifImageWidth: 6,
            Base.ExifImageHeight: 10,
        }
        if ".jpg" not in (old, new):
            assert_array_equal(result, np.rot90(PICTURE, -1))


@pytest.mark.parametrize("options", [{}, {"byteorder": ">"}, {"bigtiff": True}])
@pytest.mark.parametrize(("dtype", "channels"), [("uint16", 3), ("uint16", 4), ("float32", 3)])
def test_deep_tiffs_keep_their_pixels_and_metadata(tmp_path, dtype, channels, options):
    source, pixels = tmp_path / "in.tif", noise((300, 400, channels), np.dtype(dtype).type)
    tifffile.imwrite(
        source, pixels, photometric="rgb", iccprofile=PROFILE, datetime=DATE, **options
    )
    with tifffile.TiffFile(graded(source, ".tif")) as result:
        page = result.pages[0]
        assert (page.iccprofile, page.tags["DateTime"].value) == (PROFILE, DATE)
        assert page.dtype == dtype
        np.testing.assert_allclose(page.asarray(), pixels, 0, 1e-6)
    if dtype == "uint16":
        png = graded(source, ".png")
        assert_array_equal(cv2.imread(png, cv2.IMREAD_UNCHANGED)[..., 2::-1], pixels[..., :3])
        with Image.open(png) as image:
            assert (image.info["icc_profile"], image.getexif()[Base.DateTime]) == (PROFILE, DATE)


@pytest.mark.parametrize(
    ("saved", "suffix", "words"),
    [
        ({"icc_profile": PROFILE}, ".bmp", "colour profile"),
        ({"exif": camera_exif()}, ".tga", "EXIF"),
        ({"exif": b"Exif\0\0nonsense"}, ".png", "damaged"),
    ],
    ids=["profile", "exif", "damaged"],
)
def test_metadata_is_dropped_only_on_request(tmp_path, saved, suffix, words):
    source = tmp_path / "in.png"
    Image.fromarray(PICTURE).save(source, **saved)
    with pytest.raises(tb.TexbridgeError, match=f"{words}.*strip_metadata"):
        graded(source, suffix)
    with Image.open(graded(source, suffix, strip_metadata=True)) as result:
        assert not result.getexif() and "icc_profile" not in result.info


def test_a_grey_profile_is_not_put_on_rgb(tmp_path):
    grey = PROFILE[:16] + b"GRAY" + PROFILE[20:]
    Image.fromarray(PICTURE[..., 0]).save(tmp_path / "in.jpg", icc_profile=grey)
    with Image.open(graded(tmp_path / "in.jpg", ".jpg")) as result:
        assert result.mode == "RGB" and "icc_profile" not in result.info


@pytest.mark.parametrize("gamma", [100000, 45455])
def test_a_pngs_own_gamma_is_never_lost(tmp_path, gamma):
    source, chunks = tmp_path / "in.png", PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", gamma.to_bytes(4))
    Image.fromarray(PICTURE).save(source, pnginfo=chunks)
    with Image.open(graded(source, ".png")) as result:
        assert result.info["gamma"] == gamma / 100000
    if gamma == 45455:  # sRGB's, which a JPEG has without saying so
        graded(source, ".jpg")
    else:
        with pytest.raises(tb.TexbridgeError, match="gamma"):
            graded(source, ".jpg")


def test_further_pages_of_a_float_tiff_are_not_dropped(tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", noise((2, 4, 5, 3), np.float32), photometric="rgb")
    with pytest.raises(tb.TexbridgeError, match="several frames"):
        graded(tmp_path / "in.tif", ".tif")


def two_frames(path, format=None):
    first, second = Image.fromarray(PICTURE), Image.fromarray(255 - PICTURE)
    first.save(path, format, save_all=True, append_images=[second])


STACK, TIME = noise((5, 6, 7)), {"axes": "TYX"}
SEVERAL = {
    "a.jpg": lambda path: two_frames(path, "MPO"),
    **dict.fromkeys(["a.png", "a.gif", "a.webp", "a.avif", "a.tif"], two_frames),
    "imagej.tif": lambda path: tifffile.imwrite(
        path, STACK, imagej=True, truncate=True, metadata=TIME
    ),
    "shaped.tif": lambda path: tifffile.imwrite(path, STACK, truncate=True, metadata=TIME),
    "volume.tif": lambda path: tifffile.imwrite(path, STACK, volumetric=True),
    "a.ico": lambda path: Image.new("RGB", (32, 32)).save(path),
    "a.jxl": lambda path: path.write_bytes(jpegxl_samples.ANIMATION),
    "a.ppm": lambda path: path.write_bytes(b"P6 1 1 255\nabc" * 2),
    "a.pgm": lambda path: path.write_bytes(b"P5 1 1 65535\nab" * 2),
    "a.pbm": lambda path: path.write_bytes(b"P4 9 1\nab" * 2),
    "plain.pgm": lambda path: path.write_bytes(b"P2 2 1 9\n1 2\n" * 2),
    "a.exr": lambda path: OpenEXR.File(
        [OpenEXR.Part({}, {"Y": np.ones((2, 2), "f4")}, name) for name in "ab"]
    ).write(str(path)),
}


@pytest.mark.parametrize("name", SEVERAL)
def test_further_frames_are_never_dropped(tmp_path, name):
    SEVERAL[name](tmp_path / name)
    assert tb.to_tensor(tmp_path / name).shape[0] == 1
    with pytest.raises(tb.TexbridgeError, match="several frames"):
        graded(tmp_path / name, ".tif", strip_metadata=True)


def test_pages_that_may_be_frames_are_not_dropped(tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", STACK)
    with pytest.raises(tb.TexbridgeError, match="several frames"):
        graded(tmp_path / "in.tif", ".tif")


def test_previews_are_not_frames(tmp_path):
    with tifffile.TiffWriter(tmp_path / "in.tif") as file:
        file.write(PICTURE, metadata=None)
        file.write(PICTURE[::2, ::2], subfiletype=1, metadata=None)
    assert_array_equal(tifffile.imread(graded(tmp_path / "in.tif", ".tif")), PICTURE)
    source = tmp_path / "in.jpg"
    two_frames(source, "MPO")
    # The second entry of the index gets the type "large thumbnail".
    entry = Image.open(source).mpinfo[0xB002][1]
    place = struct.pack("<2I", entry["Size"], entry["DataOffset"])
    source.write_bytes(source.read_bytes().replace(bytes(4) + place, b"\1\0\1\0" + place))
    assert Image.open(source).n_frames == 2
    assert Image.open(graded(source, ".jpg")).format == "JPEG"


def test_a_gain_map_is_dropped_only_on_request(tmp_path):
    light = np.ones((16, 16, 4), np.float16)
    (tmp_path / "in.jpg").write_bytes(imagecodecs.ultrahdr_encode(light))
    with pytest.raises(tb.TexbridgeError, match=r"gain map.*strip_metadata"):
        graded(tmp_path / "in.jpg", ".jpg")
    graded(tmp_path / "in.jpg", ".jpg", strip_metadata=True)


@pytest.mark.parametrize("format", ["avif", "jxl", "png"])
def test_pq_reaches_png_and_is_refused_elsewhere(tmp_path, format):
    source, codes = tmp_path / f"in.{format}", np.full((16, 16, 3), 512, np.uint16)
    if format == "png":
        chunks = PngImagePlugin.PngInfo()
        chunks.add(b"cICP", bytes([9, 16, 0, 1]))
        Image.fromarray(PICTURE).save(source, pnginfo=chunks)
    else:
        avif = imagecodecs.avif_encode(codes, bitspersample=10, primaries=9, transfer=16, matrix=9)
        source.write_bytes(avif if format == "avif" else jpegxl_samples.PQ)
    assert graded(source, ".png").read_bytes().count(b"cICP" + bytes([9, 16, 0, 1])) == 1
    for suffix in (".tif", ".jxl"):
        with pytest.raises(tb.TexbridgeError, match=r"not sRGB.*Save it as \.png"):
            graded(source, suffix)


XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><a tiff:Orientation="6" b="\xc3\xa9"/></x:xmpmeta>'


@pytest.mark.parametrize("new", [*SUFFIXES, ".jxl"])
@pytest.mark.parametrize("old", [".jpg", ".png", ".tif"])
def test_dpi_xmp_and_comments_reach_every_format(tmp_path, old, new):
    source, texts = tmp_path / f"in{old}", PngImagePlugin.PngInfo()
    texts.add_itxt("XML:com.adobe.xmp", XMP)
    texts.add_text("Title", "A note", zip=True)
    options = {
        ".jpg": {"xmp": XMP, "comment": "A note"},
        ".png": {"pnginfo": texts},
        ".tif": {"tiffinfo": {700: XMP, 270: "A note", 274: 6}},
    }
    Image.fromarray(PICTURE).save(source, dpi=(300, 150), **options[old])
    target = graded(source, new)
    assert b"A note" in target.read_bytes() or Image.open(target).text["Title"] == "A note"
    if new == ".jxl":  # Pillow does not read it, so look at what it gives in turn.
        target = graded(target, ".png")
    with Image.open(target) as result:
        exif = result.getexif()
        dpi = result.info.get("dpi") or (exif[Base.XResolution], exif[Base.YResolution])
        assert (result.size, [round(each) for each in dpi]) == ((6, 10), [150, 300])
        assert result.info["xmp"] == XMP.replace(b'"6"', b'"1"')


@pytest.mark.filterwarnings("ignore:Metadata Warning")
def test_what_only_its_own_format_holds_is_kept_there_and_refused_elsewhere(tmp_path):
    iptc = b"Photoshop 3.0\08BIM\4\4\0\0\0\0\0\6\x1c\2\5\0\1a"
    segment = b"\xff\xed" + (len(iptc) + 2).to_bytes(2) + iptc
    Image.fromarray(PICTURE).save(tmp_path / "in.jpg", extra=segment)
    assert segment in graded(tmp_path / "in.jpg", ".jpg").read_bytes()

    geo = [(33550, "d", 3, (30.0, 30.0, 0.0)), (34735, "H", 4, (1, 1, 0, 0)), (34737, "s", 0, "W|")]
    tifffile.imwrite(tmp_path / "in.tif", PICTURE, extratags=geo, byteorder=">", bigtiff=True)
    with tifffile.TiffFile(graded(tmp_path / "in.tif", ".tif")) as result:
        assert [result.pages[0].tags[tag[0]].value for tag in geo] == [tag[3] for tag in geo]

    tifffile.imwrite(tmp_path / "iptc.tif", PICTURE, extratags=[(33723, "I", 2, (540, 24833))])
    assert np.uint32([540, 24833]).tobytes() in graded(tmp_path / "iptc.tif", ".tiff").read_bytes()

    light = PICTURE.astype(np.float32)
    OpenEXR.File({"owner": "Zoë"}, {"RGB": light / 255}).write(str(tmp_path / "in.exr"))
    assert OpenEXR.File(str(graded(tmp_path / "in.exr", ".exr"))).header()["owner"] == "Zoë"

    (tmp_path / "in.hdr").write_bytes(b"#?RADIANCE\nEXPOSURE=2\n\n-Y 1 +X 1\n\x80\x80\x80\x80")
    assert b"\nEXPOSURE=2\n" in graded(tmp_path / "in.hdr", ".hdr").read_bytes()

    for old, new, name in (
        (".jpg", ".png", "IPTC"),
        (".tif", ".png", "GeoTIFF"),
        (".exr", ".pfm", "owner"),
        (".hdr", ".pfm", "EXPOSURE"),
    ):
        with pytest.raises(tb.TexbridgeError, match=f"{name}.*Save it as {old}"):
            graded(tmp_path / f"in{old}", new)


def test_a_bitmaps_profile_and_an_avifs_light_levels_reach_png(tmp_path):
    header = struct.pack("<IiiHH", 124, 1, 1, 1, 24).ljust(56, b"\0") + b"DEBM"
    header = header.ljust(112, b"\0") + struct.pack("<3I", 128, len(PROFILE), 0)
    (tmp_path / "in.bmp").write_bytes(
        b"BM" + struct.pack("<8xI", 138) + header + bytes(4) + PROFILE
    )
    assert Image.open(graded(tmp_path / "in.bmp", ".png")).info["icc_profile"] == PROFILE

    avif = imagecodecs.avif_encode(np.zeros((8, 8, 3), np.uint16), bitspersample=10)
    light_levels = struct.pack(">I4s2H", 12, b"clli", 1000, 400)
    (tmp_path / "in.avif").write_bytes(avif + light_levels)
    result = graded(tmp_path / "in.avif", ".png", overwrite=True).read_bytes()
    assert b"cLLI" + struct.pack(">2I", 10_000_000, 4_000_000) in result


def test_a_grey_profile_with_its_own_curve_is_dropped_only_on_request(tmp_path):
    for gamma in (1.0, 2.2):
        profile = imagecodecs.cms_profile("gray", gamma=gamma)
        Image.fromarray(PICTURE[..., 0]).save(tmp_path / f"{gamma}.png", icc_profile=profile)
    with pytest.raises(tb.TexbridgeError, match="grey colour profile"):
        graded(tmp_path / "1.0.png", ".png")
    graded(tmp_path / "2.2.png", ".png")


NEGATIVE = tb.Lut.from_function(lambda rgb: 1 - rgb, 2)


@pytest.mark.parametrize("extras", [[0], [0, 0, 0], [2, 0]])
def test_further_bands_are_kept_as_they_are(tmp_path, extras):
    source, pixels = tmp_path / "in.tif", noise((5, 6, 3 + len(extras)), np.uint16)
    tifffile.imwrite(source, pixels, photometric="rgb", planarconfig="contig", extrasamples=extras)
    assert tb.grade(source, tmp_path / "out.tif", NEGATIVE)[0].error is None
    with tifffile.TiffFile(tmp_path / "out.tif") as result:
        assert list(result.pages[0].extrasamples) == extras
        assert_array_equal(result.asarray(), np.dstack([65535 - pixels[..., :3], pixels[..., 3:]]))
    with pytest.raises(tb.TexbridgeError, match=r"not just colour and alpha.*\.tif"):
        graded(source, ".png")


@pytest.mark.parametrize(
    ("pixels", "words"), [(noise((5, 6, 2), "f4"), "2 bands"), (noise((5, 6), "i1"), "int8")]
)
def test_numbers_that_are_not_colours_are_refused(tmp_path, pixels, words):
    tifffile.imwrite(tmp_path / "in.tif", pixels)
    with pytest.raises(tb.TexbridgeError, match=words):
        graded(tmp_path / "in.tif", ".tif")


def test_premultiplied_colours_are_graded_as_whole_colours(tmp_path):
    stored = np.float16([[[0.125, 0.25, 0.5, 0.5], [0, 0, 0, 0]]])
    OpenEXR.File({}, {"RGBA": stored}).write(str(tmp_path / "in.exr"))
    tb.grade(tmp_path / "in.exr", tmp_path / "out.exr", NEGATIVE)
    result = OpenEXR.File(str(tmp_path / "out.exr")).channels()["RGBA"].pixels
    # What is clear stays clear, though the LUT turns black into white.
    assert_array_equal(result, np.float16([[[0.375, 0.25, 0, 0.5], [0, 0, 0, 0]]]), strict=True)


def graded_exr(folder, channels, lut, suffix=".exr"):
    planes = {name: np.float16([[value]]) for name, value in channels.items()}
    OpenEXR.File({}, planes).write(str(folder / "in.exr"))
    ((_, target, error),) = tb.grade(folder / "in.exr", folder / f"out{suffix}", lut)
    if error:
        assert not target.exists()
        raise error
    stored = OpenEXR.File(str(target), separate_channels=True).channels()
    return {name: channel.pixels[0, 0] for name, channel in stored.items()}


def test_bright_colours_under_a_small_alpha_do_not_overflow(tmp_path):
    config = ocio.Config.CreateFromBuiltinConfig("studio-config-latest")
    lut = tb.Lut.from_ocio(config.getProcessor("ACEScg", "ACES2065-1"))
    pixel = {"R": 10, "G": 10, "B": 10, "A": np.float16(0.0001)}
    found = graded_exr(tmp_path, pixel, lut)
    assert found == pixel
    assert found["R"].dtype == np.float16


def test_colours_that_the_file_cannot_hold_are_refused(tmp_path):
    brighter = tb.Lut(shaper=[0, 1e6], shaper_domain=(0, 10))
    with pytest.raises(tb.TexbridgeError, match=r"\(0, 0\).*inf.*float32"):
        graded_exr(tmp_path, {"R": 1, "G": 0, "B": 0}, brighter)


def test_channels_keep_their_names_and_only_colours_are_graded(tmp_path):
    pixel = {"rgba.red": 0.25, "rgba.green": 0.5, "rgba.blue": 1, "depth.Z": np.inf}
    halved = tb.Lut.from_function(lambda rgb: rgb * (0.5, 1, 1), 2)
    assert graded_exr(tmp_path, pixel, halved) == pixel | {"rgba.red": 0.125}


def test_light_without_alpha_is_kept_or_refused(tmp_path):
    glow = {"R": 0.5, "G": 0.25, "B": 0.125, "A": 0}
    assert graded_exr(tmp_path, glow, IDENTITY) == glow
    with pytest.raises(tb.TexbridgeError, match="light where its alpha is 0"):
        graded_exr(tmp_path, glow, IDENTITY, ".jxl")


@pytest.mark.parametrize("new", SUFFIXES)
def test_exif_tags_that_were_put_in_the_first_directory_are_kept(tmp_path, new):
    exif, wanted = Image.Exif(), {Base.DateTimeOriginal: DATE, Base.LensSerialNumber: "7"}
    exif.update(wanted | {Base.UserComment: b"ASCII\0\0\0a note"})
    Image.fromarray(PICTURE).save(tmp_path / "in.jpg", exif=exif)
    with Image.open(graded(tmp_path / "in.jpg", new)) as result:
        found = dict(result.getexif())
    assert wanted.items() <= found.items()
    assert found[Base.UserComment] == b"ASCII\0\0\0a note"


@pytest.mark.parametrize(
    ("name", "options", "key", "value"),
    [
        ("a.jp2", {"comment": b"a note"}, "Comment", "a note"),
        ("a.j2k", {"comment": b"a note"}, "Comment", "a note"),
        ("a.jp2", {}, "Comment", None),
        ("a.pcx", {"dpi": (254, 254)}, "dpi", (254, 254)),
    ],
)
def test_the_tags_of_rarer_formats_reach_png(tmp_path, name, options, key, value):
    Image.fromarray(PICTURE).save(tmp_path / name, **options)
    with Image.open(graded(tmp_path / name, ".png")) as result:
        assert result.info.get(key) == value


def test_a_netpbm_comment_and_a_qois_linear_flag_reach_png(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5\n# a note\n1 1\n255\n#")
    with Image.open(graded(tmp_path / "a.pgm", ".png")) as result:
        assert result.info["Comment"] == "a note"
    for colorspace in ("linear", "sRGB"):
        Image.fromarray(PICTURE).save(tmp_path / "a.qoi", colorspace=colorspace)
        written = graded(tmp_path / "a.qoi", ".png", overwrite=True).read_bytes()
        assert (b"cICP\1\x08" in written) == (colorspace == "linear")
