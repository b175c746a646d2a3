"""Telling a file's format by its first bytes, whatever its name is."""

import re

HEAD_BYTES = 512

# The module in `formats` that reads each kind of file. Pillow gets all the others.
_READERS = {
    "png": rb"\x89PNG",
    "jpeg": rb"\xff\xd8\xff",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "avif": rb"....ftyp(?:....){0,12}avi[fs]",
    "jpegxl": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "jpeg2000": rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ",
    "exr": rb"\x76\x2f\x31\x01",
    "radiance": rb"#\?\w",
    "pfm": rb"P(?:F4?|f)\s",
    "ppm": rb"P[1-6]\s",
}
_PICTURES = "Save it as PNG or TIFF"
_DEVELOP = "Develop it, and save it as TIFF"
_UNREAD = {
    "a camera raw file": (rb"II\*\0....CR|....ftypcrx |FUJIFILMCCD|IIR[OS]|MMOR|IIU\0", _DEVELOP),
    "a JPEG-LS picture": (rb"\xff\xd8(?:\xff\xe8.{0,64})?\xff\xf7", _PICTURES),
    "a HEIF (HEIC) picture": (rb"....ftyp(?:hei[cxms]|hev[cx]|m[is]f1)", _PICTURES),
    "a JPEG XR picture": (rb"II\xbc", _PICTURES),
    "a KTX texture": (rb"\xabKTX", _PICTURES),
    "an ASTC texture": (rb"\x13\xab\xa1\x5c", _PICTURES),
    "a DPX or Cineon picture": (rb"SDPX|XPDS|\x80\x2a\x5f\xd7", _PICTURES),
    "a DICOM file": (rb".{128}DICM", _PICTURES),
    "a PAM picture": (rb"P7\s", _PICTURES),
    "a GIMP (XCF) document": (rb"gimp xcf", _PICTURES),
    "an SVG drawing": (rb"(?:\xef\xbb\xbf)?\s*(?:<[?!].*)?<(?:!DOCTYPE )?svg", _PICTURES),
    "a PDF document": (rb"%PDF", _PICTURES),
    "a video": (rb"....ftyp|\x1a\x45\xdf\xa3|RIFF....AVI ", "Decode its frames with PyAV"),
    "a NumPy array": (rb"\x93NUMPY", "Load it with numpy.load, or use `texbridge to-image`"),
    "an archive": (rb"PK\x03\x04|\x1f\x8b", "Unpack it"),
    "a web page": (rb"(?i)\s*<(?:!doctype )?html", "Download the picture itself"),
    "a Git LFS pointer": (rb"version \S+git-lfs", "Run `git lfs pull`"),
    "an empty file": (rb"\Z", "Copy or save it again"),
}
# These formats start like TIFF and JPEG.
_LOOKALIKES = ("a camera raw file", "a JPEG-LS picture")


def reader_name(head: bytes) -> str:
    """Return the name of the module in `formats` that reads a file which starts like this."""
    for name, pattern in _READERS.items():
        if re.match(pattern, head, re.DOTALL):
            return name
    return "pillow"


def unread_format(head: bytes, *, lookalikes_only: bool = False) -> tuple[str, str] | None:
    """Return the name of a format that is known but not read, and what to do about it."""
    for name in _LOOKALIKES if lookalikes_only else _UNREAD:
        pattern, remedy = _UNREAD[name]
        if re.match(pattern, head, re.DOTALL):
            return name, remedy
    return None
