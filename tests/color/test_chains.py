"""OpenColorIO's transforms on the GPU, against its own CPU path."""

import pickle
import sys

import numpy as np
import PyOpenColorIO as ocio
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import texbridge as tb
from support.lut_oracle import ocio_colours, processed

RAW = ocio.Config.CreateRaw()
STUDIO = ocio.Config.CreateFromBuiltinConfig("studio-config-latest")
STUDIO_ACES_1 = ocio.Config.CreateFromBuiltinConfig("studio-config-v2.2.0_aces-v1.3_ocio-v2.4")


def hdr_colours():
    """Return 4,096 colours: greys and corners up to 64, deep shadows, and some below zero."""
    rng = np.random.default_rng(0)
    parts = [
        np.stack(np.meshgrid(*[[0, 0.18, 1, 64]] * 3), -1).reshape(-1, 3),
        np.geomspace(2**-14, 64, 448)[:, None].repeat(3, 1),
        rng.random((1024, 3)),
        2 ** rng.uniform(-14, 6, (1024, 3)),
        rng.uniform(0, 64, (512, 3)),
        rng.uniform(-0.3, 1, (1024, 3)),
    ]
    return np.concatenate(parts).astype(np.float32)


COLOURS = hdr_colours()


def applied(lut, colours=COLOURS):
    picture = np.float32(colours).reshape(1, -1, 3)
    texture = tb.to_render_texture(picture, format="rgba32f", lut=lut)
    return np.frombuffer(texture.read(), np.float32).reshape(-1, 4)[:, :3]


def assert_follows(lut, expected, name="", tolerance=1e-3):
    """The error is relative only for a colour that passes 1, and then to that colour."""
    # A log curve's inverse overflows long before 64.
    finite = (abs(expected) < 1e30).all(axis=1)
    assert finite.mean() > 0.5, name
    magnitude = np.maximum(1, abs(expected[finite]).max(axis=1, keepdims=True))
    found = applied(lut)[finite]
    assert_allclose(found / magnitude, expected[finite] / magnitude, 0, tolerance, False, name)


def assert_processor(processor, name="", tolerance=1e-3):
    assert_follows(tb.Lut.from_ocio(processor), processed(processor, COLOURS), name, tolerance)


def saved(tmp_path, name, *steps):
    group = RAW.getProcessor(ocio.GroupTransform(steps)).createGroupTransform()
    format = "Color Transform Format" if name.endswith("ctf") else "Academy/ASC Common LUT Format"
    (tmp_path / name).write_text(group.write(format, RAW))
    return tmp_path / name


def test_real_clf_and_ctf_files(ctx, data):
    paths = sorted((data / "luts").rglob("*.c[lt]f"))
    assert len(paths) == 3
    for path in paths:
        assert_follows(tb.Lut.load(path), ocio_colours(path, COLOURS), path.name, 1e-4)


VIEWS = [
    pytest.param(config, display, view, id=f"{name}, {display}, {view}")
    for name, config in {"ACES 2": STUDIO, "ACES 1": STUDIO_ACES_1}.items()
    for display in config.getDisplays()
    for view in config.getViews(display)
]
CAMERAS = [each.getName() for each in STUDIO.getColorSpaces() if "Input" in each.getFamily()]


@pytest.mark.sweep
@pytest.mark.parametrize(("config", "display", "view"), VIEWS)
def test_the_built_in_views(ctx, config, display, view):
    processor = config.getProcessor("ACEScg", display, view, ocio.TRANSFORM_DIR_FORWARD)
    assert_processor(processor, f"{display}, {view}")


@pytest.mark.sweep
@pytest.mark.parametrize("camera", CAMERAS)
def test_the_built_in_cameras_both_ways(ctx, camera):
    assert len(CAMERAS) > 20
    assert_processor(STUDIO.getProcessor(camera, "ACEScg"), f"from {camera}")
    assert_processor(STUDIO.getProcessor("ACEScg", camera), f"to {camera}")


def test_a_cameras_mid_grey(ctx, tmp_path):
    steps = STUDIO.getProcessor("ARRI LogC3 (EI800)", "ACEScct").createGroupTransform()
    lut = tb.Lut.load(saved(tmp_path, "camera.clf", *steps))
    assert_allclose(applied(lut, [[0.391] * 3]), 0.414, atol=5e-4)


def test_a_log_curve_keeps_highlights_apart(ctx, tmp_path):
    lut = tb.Lut.load(saved(tmp_path, "log.ctf", ocio.LogTransform(2)))
    assert_allclose(applied(lut, [[1, 4, 16]]), [[0, 2, 4]], atol=1e-5)


def curve(values, **options):
    step = ocio.Lut1DTransform(len(values), **options)
    step.setData(
        np.broadcast_to(np.reshape(values, (len(values), -1)), (len(values), 3)).astype("f").ravel()
    )
    return step


def cube(interpolation):
    step = ocio.Lut3DTransform(5, interpolation=interpolation)
    step.setData(np.random.default_rng(1).random(375, np.float32))
    return step


MATRIX = ocio.MatrixTransform([0.6, 0.3, 0.1, 0, 0.2, 0.7, 0.1, 0, 0, -0.2, 1.2, 0, 0, 0, 0, 1])
INVERSE = ocio.TRANSFORM_DIR_INVERSE
CHAINS = {
    "a matrix alone": [MATRIX],
    "a matrix and a display curve": [
        MATRIX,
        ocio.ExponentWithLinearTransform([2.4] * 3 + [1], [0.055] * 3 + [0], direction=INVERSE),
    ],
    # With a texture unit's 8-bit weights these three would be 2e-3 off.
    "a comb": [MATRIX, curve([0, 1] * 8)],
    "a curve for each channel": [MATRIX, curve([[0, 1, 0.5], [1, 0, 0.2]])],
    "two cubes": [cube(ocio.INTERP_LINEAR), cube(ocio.INTERP_TETRAHEDRAL)],
    "a curve of many rows": [MATRIX, curve(np.linspace(0, 1, 70000) ** 2)],
    "a curve and a matrix": [curve([-0.1, 0.5, 0.8, 1.1]), MATRIX],
    "a curve that keeps hue": [curve([0, 0.5, 0.8, 1], hueAdjust=ocio.HUE_DW3)],
    "an inverted curve": [curve([0, 0.5, 0.8, 1], direction=INVERSE)],
    "a clamp before a cube": [ocio.RangeTransform(0.2, 0.7, 0.2, 0.7), cube(ocio.INTERP_LINEAR)],
    "a clamp after a cube": [cube(ocio.INTERP_LINEAR), ocio.RangeTransform(0.2, 0.7, 0.2, 0.7)],
    "more tables than texture units": [MATRIX, curve([0, 0.4, 1])] * 36,
    "a CDL": [ocio.CDLTransform([1.2, 1, 0.8], [0.01, 0, -0.02], [0.9, 1, 1.1], 1.3)],
    "HSV": [ocio.FixedFunctionTransform(ocio.FIXED_FUNCTION_RGB_TO_HSV)],
    "nothing": [],
}


@pytest.mark.parametrize("name", CHAINS)
def test_chains_from_files(ctx, tmp_path, name):
    steps = CHAINS[name]
    path = saved(tmp_path, "look.ctf", *steps)
    assert_follows(tb.Lut.load(path), ocio_colours(path, COLOURS), tolerance=3e-4)


def test_grades_are_frozen_at_their_present_values(ctx, tuning):
    tone = ocio.GradingTone(ocio.GRADING_LOG)
    tone.midtones, tone.scontrast = ocio.GradingRGBMSW(1.2, 1, 0.9, 1.1, 0.4, 0.6), 1.2
    bent = ocio.GradingBSplineCurve([0, 0, 0.4, 0.6, 1, 1])
    steps = [
        ocio.ExposureContrastTransform(exposure=1.5, dynamicExposure=True),
        ocio.GradingToneTransform(tone, dynamic=True),
        ocio.GradingRGBCurveTransform(ocio.GradingRGBCurve(bent, bent, bent, bent), dynamic=True),
    ]
    assert_processor(RAW.getProcessor(ocio.GroupTransform(steps)))


def view():
    display = STUDIO.getDefaultDisplay()
    name = STUDIO.getDefaultView(display)
    return STUDIO.getProcessor("ACEScg", display, name, ocio.TRANSFORM_DIR_FORWARD)


def test_a_view_after_a_large_shrink_and_before_alpha(ctx, tuning):
    picture = np.broadcast_to(np.float32([4, 0.5, 0.1, 0.25]), (900, 900, 4))
    options = {"size": (3, 3), "filter": "bilinear", "format": "rgba32f"}
    texture = tb.to_render_texture(picture, lut=tb.Lut.from_ocio(view()), **options)
    expected = [*processed(view(), picture[0, :1, :3])[0], 0.25]
    assert_allclose(np.frombuffer(texture.read(), np.float32), expected * 9, 0, 1e-4)


def test_a_chain_unpickles_without_opencolorio(ctx, monkeypatch):
    lut = tb.Lut.from_ocio(view(), title="ACES")
    stored = pickle.dumps(lut)
    assert b"numpy" not in stored
    monkeypatch.setitem(sys.modules, "PyOpenColorIO", None)
    assert repr(pickle.loads(stored)) == "<Lut 'ACES', OpenColorIO chain>"
    assert_array_equal(applied(pickle.loads(stored)), applied(lut))


def test_a_chain_is_not_saved_as_less_than_it_is(tmp_path):
    with pytest.raises(tb.TexbridgeError, match="from_function"):
        tb.Lut.from_ocio(view()).save(tmp_path / "view.cube")
    assert not list(tmp_path.iterdir())


def test_names_in_a_file_stay_text(ctx, tmp_path):
    path = saved(tmp_path, "look.ctf", MATRIX, curve([0, 0.2, 1]))
    expected = ocio_colours(path, COLOURS)
    name = "*/&#10;#error marker&#10;#include &quot;marker&quot; \\"
    text = path.read_text().replace("<LUT1D ", f'<LUT1D id="{name}" name="{name}" ')
    (path := tmp_path / "marker; }.ctf").write_text(text)
    lut = tb.Lut.load(path)
    assert b"marker" not in pickle.dumps(lut)
    assert_follows(lut, expected)


def test_only_a_processor_is_taken():
    with pytest.raises(tb.TexbridgeError, match="getProcessor"):
        tb.Lut.from_ocio(MATRIX)
