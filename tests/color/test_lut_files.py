import copy
import itertools
import pickle
import random
import subprocess
import sys
import weakref

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from support.lut_oracle import apply_lut, ocio_colours, ocio_reference, probe_colours, text_luts
from texbridge import errors
from texbridge.color.lut import Lut
from texbridge.files import writing

COLOURS = probe_colours()
INSIDE = COLOURS[:3072]
HEADER = 'TITLE "Warm"\nLUT_3D_SIZE 2\nDOMAIN_MIN 0 0 0\nDOMAIN_MAX 1 2 4\n'
ROWS = "0 0 0\n1 0 0\n0 0.75 0\n1 0.75 0\n0 0.25 1\n1 0.25 1\n-0.5 1 1\n1.5 1 1\n"
CUBE = HEADER + ROWS
CURVE = "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n"


@pytest.fixture
def load(tmp_path):
    def load(content, name="look.cube", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Lut.load(path, **options)

    return load


def assert_same(lut, other):
    for name in ("table", "domain", "shaper", "shaper_domain", "title"):
        assert_array_equal(getattr(lut, name), getattr(other, name), err_msg=name)


# The class


def test_a_lut_owns_its_values_and_never_changes():
    table = np.ones((2, 3, 4, 3), np.float32)
    lut = Lut(table, domain=(-1, (1, 2, 3)))
    table[:] = 0
    assert lut.table.min() == 1
    assert lut.domain.tolist() == [[-1, -1, -1], [1, 2, 3]]
    with pytest.raises(ValueError, match="WRITEABLE"):
        lut.table.flags.writeable = True
    with pytest.raises(errors.BadTypeError, match="cannot be changed"):
        lut.title = "other"
    assert weakref.WeakKeyDictionary({lut: 1}).get(copy.copy(lut)) is None


@pytest.mark.parametrize(("dtype", "value"), [("u1", 51), ("<u2", 13107), (">u2", 13107)])
def test_picture_integers_read_as_zero_to_one(dtype, value):
    assert_allclose(Lut(np.full((2, 2, 2, 3), value, dtype)).table, 0.2, 1e-7)


TABLE = np.zeros((2, 2, 2, 3))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "neither"),
        ({"table": "look.cube"}, "Lut.load"),
        ({"table": TABLE[0]}, r"\(R, G, B, 3\)"),
        ({"table": TABLE[:1]}, "at least 2"),
        ({"table": TABLE + 1e39}, "finite"),
        ({"table": TABLE + 1j}, "real numbers"),
        ({"table": [[1], [1, 2]]}, "regular"),
        ({"table": np.broadcast_to(0.0, (9999, 9999, 9999, 3))}, "limit is 256"),
        ({"shaper": np.zeros(65537)}, "limit is 65536"),
        ({"shaper": [0, np.nan]}, r"shaper\[1, 0\] is nan"),
        ({"shaper": [0, 1], "domain": (0, 2)}, "shaper_domain"),
        ({"table": TABLE, "domain": (1, 1 + 1e-12)}, "empty"),
        ({"table": TABLE, "domain": (0, 1, 2)}, r"\(min, max\)"),
        ({"table": TABLE, "interpolation": "cubic"}, "trilinear"),
        ({"table": TABLE, "title": 3}, "pass a str"),
    ],
)
def test_bad_arguments_are_refused(options, cause):
    with pytest.raises(errors.TexbridgeError, match=cause):
        Lut(**options)


def test_identity_and_from_function():
    assert_allclose(apply_lut(Lut.identity(2), INSIDE), INSIDE, atol=1e-12)
    lut = Lut.from_function(lambda rgb: rgb[:, ::-1] ** 2, 3, domain=(0, (2, 4, 6)))
    assert lut.table[1, 2, 1].tolist() == [9, 16, 1]
    with pytest.raises(errors.LimitError):
        Lut.from_function(pytest.fail, 10**6)
    with pytest.raises(errors.BadValueError, match="one RGB triple"):
        Lut.from_function(lambda rgb: rgb.T)


def filmic(rgb):
    return np.clip(rgb * (2.51 * rgb + 0.03) / (rgb * (2.43 * rgb + 0.59) + 0.14), 0, 1)


def srgb(rgb):
    return np.where(rgb < 0.0031308, 12.92 * rgb, 1.055 * np.abs(rgb) ** (1 / 2.4) - 0.055)


@pytest.mark.parametrize(
    ("fn", "domain"),
    [
        (filmic, (0, 32)),
        (filmic, (0, 1000)),
        (lambda rgb: srgb(filmic(rgb)), (0, (16, 32, 64))),
        (lambda rgb: srgb(rgb / (1 + abs(rgb))).clip(0), (-4, 32)),
        (lambda rgb: filmic(rgb / 100), (0, 10000)),
        (lambda rgb: np.log2(rgb + 0.05) / 10, (0, 64)),
    ],
)
def test_a_wide_domain_keeps_its_shadows(tmp_path, fn, domain):
    shares = 2 ** np.random.default_rng(3).uniform(-18, 0, (8192, 3))
    colours = np.concatenate([shares * domain[1], shares * domain[0]])
    Lut.from_function(fn, domain=domain).save(tmp_path / "tone.cube")
    assert_allclose(apply_lut(Lut.load(tmp_path / "tone.cube"), colours), fn(colours), 0, 1 / 255)


def test_a_wide_domain_needs_no_shaper_for_a_matrix_and_may_be_too_wide():
    assert Lut.from_function(lambda rgb: rgb[:, ::-1] * 2 - rgb, domain=(0, 65535)).shaper is None
    with pytest.raises(errors.BadValueError, match="narrower domain"):
        Lut.from_function(filmic, domain=(0, 65504))


def test_pickles_hold_plain_values_and_a_version():
    table = np.random.default_rng(0).random((2, 3, 4, 3))
    lut = Lut(table, domain=(0, 2), shaper=[0, 2], interpolation="trilinear", title="é")
    assert b"numpy" not in pickle.dumps(lut)
    again = pickle.loads(pickle.dumps(lut))
    assert_same(again, lut)
    assert again.interpolation == "trilinear"
    with pytest.raises(errors.BadValueError, match="Upgrade"):
        Lut.__new__(Lut).__setstate__(lut.__getstate__() | {"version": 3})


def test_decoders_are_imported_only_when_needed():
    code = (
        "import sys, texbridge.color.lut_pictures, texbridge.color.lut_ocio;"
        "assert not {'PIL', 'imagecodecs', 'PyOpenColorIO'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


# Text files


@pytest.mark.parametrize("interpolation", ["tetrahedral", "trilinear"])
def test_real_files_give_opencolorios_colours(data, interpolation):
    paths = text_luts(data)
    assert len(paths) == 33
    for path in paths:
        colours, expected, tolerance = ocio_reference(path, interpolation)
        lut = Lut.load(path, interpolation=interpolation)
        if path.name == "lut1d_lut3d_lut1d.clf":  # a chain, which test_chains.py applies
            assert lut.table is lut.shaper is None
        else:
            assert abs(apply_lut(lut, colours) - expected).max() <= tolerance, path


def test_red_varies_fastest(load):
    lut = load(CUBE)
    assert apply_lut(lut, np.diag([1, 2, 4])).tolist() == [[1, 0, 0], [0, 0.75, 0], [0, 0.25, 1]]
    assert lut.title == "Warm"


SPELLINGS = {
    "bom": "\ufeff" + CUBE,
    "crlf": CUBE.replace("\n", "\r\n"),
    "cr": CUBE.replace("\n", "\r"),
    "tabs": CUBE.replace(" ", "\t"),
    "blank lines": CUBE.replace("\n", " \n\n  \n "),
    "comments": CUBE.replace("\n", " # 1 2, 3\n# note\n"),
    "lower case": CUBE.lower().replace("warm", "Warm"),
    "bare title": CUBE.replace('"', ""),
    "other order": "".join(reversed(HEADER.splitlines(keepends=True))) + ROWS,
    "headers last": "LUT_3D_SIZE 2\n" + ROWS + HEADER,
    "exponents": CUBE.replace("0.75", "+7.5E-1").replace("0.25", ".25"),
    "no last newline": CUBE.rstrip(),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings_read_like_the_clean_file(load, name):
    assert_same(load(SPELLINGS[name], "LOOK.CUBE"), load(CUBE))


def test_a_latin_1_title_leaves_the_colours_alone(load):
    lut = load(CUBE.replace("Warm", "Café\x85 #1").encode("latin-1"))
    assert_array_equal(lut.table, load(CUBE).table)
    assert lut.title.startswith("Caf")


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (CUBE[:-8], 11, "too few rows"),
        (CUBE + "0 0 0\n", 13, "too many rows"),
        (CUBE.replace("0 0.25 1", "0 NaN 1"), 9, "NaN"),
        (CUBE.replace("-0.5", "nan"), 11, "NaN"),
        (CUBE.replace("-0.5", "1e60"), 11, "infinity"),
        (CUBE.replace("1 2 4", "1 0 4"), 4, "empty"),
        (CUBE.replace("SIZE 2", "SIZE 257"), 2, "limit is 256"),
        (CUBE.replace("SIZE 2", "SIZE 2.5"), 2, "whole number"),
        (CUBE.replace("SIZE 2", "SIZE 1"), 2, "at least 2"),
        ("LUT_1D_SIZE 65537\n", 1, "limit is 65536"),
        ("LUT_3D_SIZE 256\n0 0 0\n", 2, "too few rows"),
        (CUBE.replace(".", ","), 7, "decimal commas"),
        (CUBE.replace("1 0.75 0", "1 0.75"), 8, "expected 3 numbers"),
        (HEADER + ROWS.replace("\n", " 1\n"), 5, "expected 3 numbers"),
        ("GAMMA 2.2\n" + CUBE, 1, "'GAMMA'"),
        ("LUT_3D_SIZE 3\n" + CUBE, 3, "contradicts line 1"),
        ("LUT_3D_INPUT_RANGE 0 2\n" + CUBE, 5, "contradict"),
        ("LUT_1D_INPUT_RANGE 0 2\n" + CUBE, 1, "no LUT_1D_SIZE"),
        (CUBE + CURVE, 13, "after rows"),
        (ROWS, 1, "size first"),
        ("", 1, "no LUT_3D_SIZE"),
        pytest.param("0" * 70000, 1, "65,536 characters", id="long line"),
        pytest.param(CUBE.encode("utf-16"), 1, "UTF-8", id="utf-16"),
    ],
)
def test_a_bad_cube_is_refused_with_file_line_and_cause(load, content, line, cause):
    with pytest.raises(errors.TexbridgeError, match=rf"look\.cube, line {line}: .*{cause}"):
        load(content)


def test_video_range_flags(load):
    ends, codes = np.array([[0] * 3, [1] * 3]), np.array([[64] * 3, [940] * 3]) / 1023
    cube = "".join(f"{r} {g} {b}\n" for b, g, r in itertools.product((0, 1), repeat=3))
    for body in (CURVE, "LUT_3D_SIZE 2\n" + cube, "LUT_3D_SIZE 2\n" + CURVE + cube):
        assert_allclose(apply_lut(load("LUT_IN_VIDEO_RANGE\n" + body), ends), codes, atol=1e-6)
        assert_allclose(apply_lut(load("LUT_OUT_VIDEO_RANGE\n" + body), codes), ends, atol=1e-6)


@pytest.mark.filterwarnings("error")
def test_fuzzed_cubes_raise_only_our_errors(load):
    rng = random.Random(5)
    words = b'nan inf 1e999 3e38 - . , # " \0 \xff \xc2\xa0 \x1c 1_0 \xd9\xa3 TITLE 0 257'.split(
        b" "
    )
    words += [b"\n", b" ", b"\r", b"\nLUT_1D_SIZE 2\n", b"\nLUT_OUT_VIDEO_RANGE\n", b"9" * 400]
    outcomes = set()
    for _ in range(2000):
        content = bytearray(CUBE.encode())
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(content))
            content[at : at + rng.choice([0, 1, 6])] = rng.choice([*words, rng.randbytes(2)])
        try:
            outcomes.add(bool(np.isfinite(load(bytes(content)).table).all()))
        except errors.TexbridgeError as error:
            outcomes.add("look.cube" in str(error) and "refused")
    assert outcomes == {True, "refused"}


def test_what_is_not_a_lut_file_is_refused(tmp_path, load):
    for name in ("a.cube", "a.3dl", "a.png"):
        with pytest.raises(errors.MissingFileError, match=name):
            Lut.load(tmp_path / name)
    (tmp_path / "folder.cube").mkdir()
    with pytest.raises(errors.FileError, match="folder"):
        Lut.load(tmp_path / "folder.cube")
    with pytest.raises(errors.BadTypeError, match="path"):
        Lut.load(3)
    with pytest.raises(errors.BadValueError, match=r"\.cube \.3dl"):
        load(CUBE, "look.txt")
    with pytest.raises(errors.BadValueError, match="for pictures"):
        load(CUBE, layout="hald")


# Through OpenColorIO

DEPTHS = 'inBitDepth="32f" outBitDepth="32f"'
MATRIX = f'<Matrix {DEPTHS}><Array dim="3 3">.6 .3 .1 .2 .7 .1 0 -.2 1.2</Array></Matrix>'
SCALING = f'<Matrix {DEPTHS}><Array dim="3 4">.5 0 0 .1 0 2 0 0 0 0 3 -1</Array></Matrix>'
LUT1D = f'<LUT1D {DEPTHS}><Array dim="4 1">-.1 .5 .8 1.1</Array></LUT1D>'
LUT3D = f'<LUT3D {DEPTHS} interpolation="trilinear"><Array dim="2 2 2 3">{ROWS}</Array></LUT3D>'
RANGE = (
    f"<Range {DEPTHS}><minInValue>-1</minInValue><maxInValue>3</maxInValue>"
    "<minOutValue>0</minOutValue><maxOutValue>1</maxOutValue></Range>"
)


def clf(*steps):
    pytest.importorskip("PyOpenColorIO")
    return f'<?xml version="1.0"?>\n<ProcessList id="a" compCLFversion="3">\n{"".join(steps)}\n</ProcessList>'  # noqa: E501


def test_a_file_that_tables_hold_stays_tables_even_as_it_changes(load, tmp_path):
    for steps in [
        (LUT1D,),
        (RANGE, LUT1D, LUT3D, MATRIX),
        (SCALING, LUT1D, SCALING, LUT3D, SCALING),
        (SCALING, LUT3D),
    ]:
        load(clf(*steps), "look.clf").save(tmp_path / "saved.cube", overwrite=True)
        lut = Lut.load(tmp_path / "saved.cube", interpolation="trilinear")
        expected = ocio_colours(tmp_path / "look.clf", COLOURS)
        assert_allclose(apply_lut(lut, COLOURS), expected, 0, 1e-5)


@pytest.mark.parametrize("suffix", [".3dl", ".spi3d", ".csp", ".clf"])
def test_damaged_files_and_a_missing_opencolorio(load, monkeypatch, suffix):
    for content in (clf(LUT3D)[:-60], b"\xff\xfe junk\n", ""):
        with pytest.raises(errors.BadValueError, match=f"look{suffix}"):
            load(content, "look" + suffix)
    monkeypatch.setitem(sys.modules, "PyOpenColorIO", None)
    with pytest.raises(errors.MissingPackageError, match=r"pip install opencolorio"):
        load("", "look" + suffix)


# Saving

VALUES = np.random.default_rng(1).uniform(-0.2, 1.2, (3, 3, 3, 3))
SHAPER = np.sort(VALUES[0].reshape(-1, 3), axis=0)
UNEVEN = ((-0.1, 0, 0.1), (1, 2, 3))


@pytest.mark.parametrize(
    "options",
    [
        {"table": VALUES},
        {"table": VALUES, "domain": UNEVEN},
        {"shaper": SHAPER, "shaper_domain": UNEVEN},
        {"table": VALUES, "domain": (-0.1, 1.1), "shaper": SHAPER, "shaper_domain": (-1, 3)},
    ],
)
def test_a_saved_cube_reads_back_here_and_in_opencolorio(tmp_path, options):
    lut, path = Lut(**options, title='Café "#2"'), tmp_path / "look.cube"
    lut.save(path)
    assert_same(Lut.load(path), lut)
    assert_allclose(ocio_colours(path, COLOURS), apply_lut(lut, COLOURS), 0, 1e-5)


def test_two_uneven_domains_keep_their_colours(tmp_path):
    lut = Lut(VALUES, domain=UNEVEN, shaper=SHAPER, shaper_domain=UNEVEN)
    lut.save(tmp_path / "look.cube")
    again = Lut.load(tmp_path / "look.cube")
    assert_allclose(apply_lut(again, COLOURS), apply_lut(lut, COLOURS), 0, 1e-6)


def test_a_name_that_no_file_can_have_is_refused(tmp_path):
    with pytest.raises(errors.BadValueError, match="character"):
        Lut.identity(2).save(tmp_path / "\ud800.cube")


def test_a_title_cannot_add_lines(tmp_path):
    Lut(VALUES, title='a"\nDOMAIN_MAX 2 2 2\r\u2028\ud800b').save(tmp_path / "look.cube")
    assert_same(Lut.load(tmp_path / "look.cube"), Lut(VALUES, title='a" DOMAIN_MAX 2 2 2   b'))


def test_a_refused_save_changes_nothing(tmp_path):
    path = tmp_path / "look.cube"
    path.write_text("mine")
    with pytest.raises(errors.FileError, match="overwrite=True"):
        Lut(VALUES).save(path)
    with pytest.raises(errors.BadValueError, match="equal sides"):
        Lut(VALUES[:2]).save(path, overwrite=True)
    with pytest.raises(errors.BadValueError, match=r"only \.cube"):
        Lut(VALUES).save(tmp_path / "look.png")
    with pytest.raises(errors.MissingFileError, match="folder"):
        Lut(VALUES).save(tmp_path / "nowhere" / "look.cube")
    with pytest.raises(KeyError), writing(path, overwrite=True) as file:
        file.write(b"half")
        raise KeyError
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "mine")
    Lut(VALUES).save(path, overwrite=True)
    assert_same(Lut.load(path), Lut(VALUES))


def test_a_file_that_appears_during_a_write_is_kept(tmp_path):
    path = tmp_path / "out"
    with pytest.raises(errors.FileError, match="exists"), writing(path):
        path.write_text("theirs")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "theirs")


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("a.cube", "LUT_3D_SIZE 2\n", "{3:f} {4:f} {5:f}\n"),
        ("a.cube", "LUT_1D_SIZE 8\n", "{3:e} {4:e} {5:e}\r\n"),
        ("a.spi3d", "SPILUT 1.0\n3 3\n2 2 2\n", "{} {} {} {:f} {:f} {:f}\n"),
    ],
)
def test_a_file_that_is_cut_in_its_last_number_is_refused(load, name, header, row):
    corners = itertools.product((0, 1), repeat=3)
    text = header + "".join(row.format(*each, *np.multiply(each, 0.8765)) for each in corners)
    assert_same(load(text.rstrip(), name), load(text, name))
    for lost in range(1, 8):
        with pytest.raises(errors.BadValueError, match=r"cut short|export"):
            load(text.rstrip()[:-lost], name)


# Pictures


def test_identity_pictures_need_a_layout_only_as_strips(data):
    paths = [p for p in (data / "luts").rglob("*.png") if p.parent.name != "godot-lut"]
    assert len(paths) == 9
    for path in paths:
        # easyLUT truncates to a level where the others round.
        levels = 1 if path.parent.name == "easylut" else 0.5
        layout = path.parent.name if np.ptp(Image.open(path).size) else None
        assert abs(apply_lut(Lut.load(path, layout), INSIDE) - INSIDE).max() <= levels / 255, path


def test_creative_strips_ask_for_a_layout(data):
    folder = data / "luts" / "godot-lut"
    for name in ("sepia.png", "greeny.png", "color_swap.png"):
        with pytest.raises(errors.BadValueError, match='looks like "unreal"'):
            Lut.load(folder / name)
    with pytest.raises(errors.BadValueError, match="layout="):
        Lut.load(folder / "inverted.png")
    negative = Lut.load(folder / "inverted.png", "unreal")
    assert_allclose(apply_lut(negative, INSIDE), 1 - INSIDE, 0, 1 / 255)


def draw(table, layout, columns):
    """Lay a table out as a picture, from the layouts' definitions."""
    n = len(table)
    r, g, b = np.indices((n, n, n))
    picture = np.zeros((n * n // columns, n * columns, 3), table.dtype)
    if layout == "hald":
        picture.reshape(-1, 3)[r + n * g + n * n * b] = table
    else:
        picture[b // columns * n + g, b % columns * n + r] = table
    return picture[::-1] if layout == "unity" else picture


LOOKS = {
    "grade": lambda c: c ** (0.7, 1, 1.4) * 0.8 + c[..., ::-1] * 0.2,
    "grey": lambda c: (c @ (0.21, 0.72, 0.07))[..., None].repeat(3, -1),
    "negative": lambda c: 1 - c,
    "rotated channels": lambda c: c[..., [1, 2, 0]],
    "red and blue swapped": lambda c: c[..., ::-1],
    "green reversed": lambda c: c * (1, -1, 1) + (0, 1, 0),
    "no blue": lambda c: c * (1, 1, 0),
    "solarised": lambda c: abs(2 * c - 1),
    "posterised": lambda c: np.round(c * 3) / 3,
    "red filter": lambda c: (c @ (1.2, -0.3, 0.1)).clip(0, 1)[..., None].repeat(3, -1),
    "heavy contrast": lambda c: 1 / (1 + np.exp(10 - 20 * c)),
}


@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.parametrize(
    ("layout", "columns"),
    [("hald", 4), ("tiles", 4), ("tiles", 8), ("tiles", 1), ("unreal", 16), ("unity", 16)],
)
def test_a_picture_is_never_misread(tmp_path, look, layout, columns):
    table = LOOKS[look](np.moveaxis(np.indices((16, 16, 16)), 0, -1) / 15)
    table, path = np.rint(table * 65535).astype(np.uint16), tmp_path / "look.png"
    cv2.imwrite(str(path), draw(table, layout, columns)[..., ::-1])
    assert_allclose(Lut.load(path, layout).table, table / 65535, 0, 1e-7)
    try:
        assert_allclose(Lut.load(path).table, table / 65535, 0, 1e-7)
    except errors.BadValueError as error:
        assert "layout=" in str(error)
        assert look not in ("grade", "grey") or columns in (1, 16)


@pytest.mark.parametrize("layout", ["tiles", "unity"])
def test_hard_steps_that_hide_the_seams_need_a_layout(tmp_path, layout):
    """Upside down, this false colour is a plain threshold."""
    table = (abs(np.moveaxis(np.indices((16, 16, 16)), 0, -1) - (0, 15, 15)) > 7) * np.uint8(255)
    Image.fromarray(draw(table, layout, 4)).save(tmp_path / "look.png")
    with pytest.raises(errors.BadValueError, match="layout="):
        Lut.load(tmp_path / "look.png")


def test_pictures_that_are_no_upright_lut(tmp_path):
    path = tmp_path / "look.png"
    identity = (np.moveaxis(np.indices((16, 16, 16)), 0, -1) * 17).astype(np.uint8)
    noise = np.random.default_rng(2).integers(0, 256, (64, 64, 3), np.uint8)
    for pixels, layout, cause in [
        (draw(identity, "hald", 4)[::-1], None, "layout="),
        (noise, None, "layout="),
        (noise[:60], None, "64×60"),
        (noise.reshape(16, 256, 3), "hald", "square"),
        (noise, "godot", "expected None or 'hald'"),
    ]:
        Image.fromarray(pixels).save(path)
        with pytest.raises(errors.BadValueError, match=cause):
            Lut.load(path, layout)


@pytest.mark.parametrize("size", [(64, 64), (512, 512), (256, 16), (1024, 32)])
def test_a_photograph_is_not_taken_for_a_lut(data, tmp_path, size):
    for photo in (data / "photos").glob("*.png"):
        Image.open(photo).resize(size).save(tmp_path / "photo.bmp")
        with pytest.raises(errors.BadValueError, match="layout="):
            Lut.load(tmp_path / "photo.bmp")
