"""Picture files and Pillow images as (H, W, C) arrays, top row first."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from types import ModuleType
from typing import IO, TYPE_CHECKING, Any

from texbridge import checks
from texbridge.errors import BadTypeError, BadValueError, LimitError, TexbridgeError
from texbridge.files import PathLike, reading
from texbridge.io import signatures
from texbridge.io.metadata import STRIP_REMEDY, Metadata
from texbridge.io.picture import MAX_PIXELS, Picture, check_size, contents, unsupported

if TYPE_CHECKING:
    pass


def open_picture(
    source: Any,
    alpha: str | None = None,
    *,
    names: tuple[str, ...] | None = None,
    layout: str | None = None,
    indices: bool = False,
) -> Picture:
    """Decode a file, upright, or a Pillow image.

    A premultiplied TIFF or image gives straight colours, as in Pillow, unless the caller states
    another `alpha`. OpenEXR and JPEG XL always give the stored ones, as their own tools do.

    `names` are the OpenEXR channels to take. `layout` says which axis holds the bands, where a TIFF
    does not. `indices` asks for a palette's indices in place of its colours.
    """
    checks.one_of("layout", layout, (None, "NHWC", "NCHW"))
    if isinstance(source, checks.loaded("PIL.Image", "Image")):
        name, reader = getattr(source, "filename", "") or "The Pillow image", "pillow"
        with _decoding(name):
            _check_names(names, reader)
            picture = _from_image(source, indices)
    else:
        with reading(source) as file, _decoding(name := source):
            reader = _reader_name(file)
            _check_names(names, reader)
            picture = _from_file(file, reader, names, layout, indices).upright()
    with _decoding(name):
        _check_layout(layout, picture)
        if alpha in (None, "straight") and reader in ("pillow", "tiff"):
            if alpha is None:
                picture.check_no_glow("Pass alpha='premultiplied'")
            picture = picture.straight()
    return replace(picture, alpha=alpha) if alpha else picture


def picture_size(source: Any, layout: str | None = None) -> tuple[int, int]:
    """Return the (width, height) of `open_picture`. The common formats are not decoded for it."""
    checks.one_of("layout", layout, (None, "NHWC", "NCHW"))
    if isinstance(source, checks.loaded("PIL.Image", "Image")):
        return source.width, source.height
    with reading(source) as file, _decoding(source):
        reader = _reader_name(file)
        if hasattr(format_module(reader), "size"):
            width, height = format_module(reader).size(file)
        else:
            height, width, _ = _from_file(file, reader, None, layout, False).upright().pixels.shape
    return width, height


def read_whole(path: PathLike, *, with_metadata: bool) -> tuple[Picture, Metadata]:
    """Return all that a file holds, in order to write it again. Several frames are refused."""
    with reading(path) as file:
        with _decoding(path):
            module = format_module(_reader_name(file))
            if module.has_more_frames(file):
                raise BadValueError(
                    "it has several frames or layers, and only one would be kept. Split it up."
                )
            stored = module.decode(file)
        picture = stored.upright()
        if not with_metadata:
            return picture, Metadata()
        try:
            return picture, module.read_metadata(file).after_turning(stored)
        except MemoryError:
            raise
        except Exception as error:  # Parsers raise all kinds of errors on damaged tags.
            raise BadValueError(
                f"{path} has damaged metadata ({error}). Repair it, or {STRIP_REMEDY}."
            ) from error


def format_module(name: str) -> ModuleType:
    """Import a format on first use, so that `import texbridge` loads none of their libraries."""
    return importlib.import_module(f"texbridge.io.formats.{name}")


def _reader_name(file: IO[bytes]) -> str:
    head = contents(file, signatures.HEAD_BYTES)
    if unread := signatures.unread_format(head, lookalikes_only=True):
        raise unsupported(*unread)
    return signatures.reader_name(head)


def _check_names(names: Any, reader: str) -> None:
    if names is None:
        return
    if not (isinstance(names, tuple) and names and all(isinstance(each, str) for each in names)):
        raise BadTypeError(f"the channels' names are {names!r}; expected a tuple such as ('Z',).")
    if reader != "exr":
        raise BadValueError(
            f"got the names {names!r}, but only an OpenEXR file's channels have names. Choose "
            "bands by an index or a slice."
        )


def _check_layout(stated: str | None, picture: Picture) -> None:
    if stated not in (None, picture.layout) and picture.pixels.shape[2] > 1:
        raise BadValueError(
            f"layout is {stated}, but the picture says that its own is {picture.layout}. Leave "
            "layout= out."
        )


def _from_file(
    file: IO[bytes], reader: str, names: tuple[str, ...] | None, layout: str | None, indices: bool
) -> Picture:
    module = format_module(reader)
    picture: Picture | None = None
    if reader == "exr":
        picture = module.decode_chosen(file, names)
    elif reader == "tiff":
        picture = module.decode(file, layout, indices)
    elif indices and hasattr(module, "decode_indices"):
        picture = module.decode_indices(file)
    return picture or module.decode(file)


def _from_image(image: Any, indices: bool) -> Picture:
    check_size(*image.size)
    pillow = format_module("pillow")
    picture: Picture | None = pillow.indices_of(image) if indices else None
    # Until Pillow loads the pixels, which cuts colour to 8 bits, nobody can have edited them.
    # A format with no tiles, such as AVIF, shows that it is not loaded by having no storage.
    if picture is None and (getattr(image, "tile", None) or image._im is None):
        if getattr(image, "fp", None) is None:
            pillow.check_closed(image)
        else:
            module = format_module(signatures.reader_name(contents(image.fp, 64)))
            picture = module.decode_unloaded(image)
    if picture is None and not indices:
        pillow.check_integers(image)
    return picture or pillow.from_image(image)


@contextmanager
def _decoding(name: object) -> Iterator[None]:
    """Name the picture in every failure. Decoders raise all kinds of errors on damaged files."""
    from PIL import Image

    try:
        yield
    except TexbridgeError as error:
        raise type(error)(f"{name}: {error}") from None
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise LimitError(
            f"{name} is too large; the limit is {MAX_PIXELS:,} pixels. Make it smaller. {error}"
        ) from None
    except MemoryError:
        raise LimitError(f"{name}: there is not enough memory to decode it. Free some.") from None
    except NotImplementedError as error:
        raise BadValueError(
            f"{name}: {unsupported(f'a variant of its format ({error})')}"
        ) from None
    except Exception as error:
        raise BadValueError(
            f"{name} cannot be decoded ({error}). It may be damaged, cut short or closed; "
            "copy or open it again."
        ) from error
