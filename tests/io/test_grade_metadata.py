"""What `grade` keeps besides the pixels. Pillow, tifffile and OpenCV write and read the files."""

import cv2
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageCms, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

import texbridge as tb
from support.pictures import noise
from texbridge.cli.grading import grade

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
    ((_, target, error),) = grade(source, source.parent / f"out{suffix}", IDENTITY, **options)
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
