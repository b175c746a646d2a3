"""What earlier releases stored still opens, and what this one stores has a version."""

import pickle

import cmap
import pytest
from numpy.testing import assert_allclose

import texbridge as tb
from support.lut_oracle import apply_lut


def stored(data, name):
    return pickle.loads((data / "stored-dc973c4" / f"{name}.pickle").read_bytes())


def test_the_first_releases_luts_open(data):
    for lut in (stored(data, "lut"), tb.Lut.load(data / "stored-dc973c4" / "lut.cube")):
        assert_allclose(apply_lut(lut, [[2, 0, 0], [0, 2, 2]]), [[0, 0, 1], [1, 1, 0]], atol=1e-6)
        assert lut.shaper_domain.tolist() == [[0] * 3, [2] * 3]


def test_the_first_releases_colormap_and_palette_open(data):
    colormap, palette = stored(data, "colormap"), stored(data, "palette")
    assert colormap == tb.Colormap("magma", (0, 2))
    assert_allclose(colormap.colours, cmap.Colormap("magma").lut(256), atol=1e-6)
    assert palette == tb.Palette([None, "gold", "teal"])
    assert (palette.colours * 255).round().tolist()[1:] == [[255, 215, 0, 255], [0, 128, 128, 255]]


@pytest.mark.parametrize(
    "colours", [tb.Colormap(["red", None], "auto", sigmoid=True), tb.Palette([None, "red"])]
)
def test_colours_are_pickled_with_a_version(colours):
    assert vars(pickle.loads(pickle.dumps(colours))) == vars(colours)
    state = colours.__getstate__()
    with pytest.raises(tb.TexbridgeError, match="Upgrade"):
        object.__new__(type(colours)).__setstate__(state | {"version": state["version"] + 1})
