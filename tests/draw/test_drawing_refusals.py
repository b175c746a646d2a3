"""What the drawing functions refuse. The target stays as it was."""

import numpy as np
import pytest

import texbridge as tb

pytestmark = pytest.mark.one_tuning

TWO, POINTS, MASKS = [[1, 1, 9, 9]] * 2, np.ones((2, 3, 2)), np.ones((2, 10, 20), bool)
ONE = tb.Transform(size=(8, 8)).mapping((20, 10))
boxes, keypoints, masks = tb.draw_boxes, tb.draw_keypoints, tb.draw_masks
CASES = [
    (boxes, np.ones((2, 6)), {}, r"boxes\[:, :4\]"),
    (boxes, [[1, 2], [3]], {}, "not an array of numbers"),
    (boxes, None, {}, "expected"),
    (boxes, np.ones((16385, 4)), {}, "limit is 16,384"),
    (boxes, TWO, {"labels": ["a"]}, "1 labels for 2 boxes"),
    (boxes, TWO, {"labels": "ab"}, "a list with a string"),
    (boxes, TWO, {"labels": [1, 2]}, "a list with a string"),
    (boxes, TWO, {"labels": ["a" * 257, ""]}, "limit is 256"),
    (boxes, TWO * 9, {"labels": ["a" * 256] * 18, "font_size": 256}, "limit is 2,048"),
    (boxes, TWO, {"labels": ["a", "b"], "font": "no such.ttf"}, "Cannot open the font"),
    (boxes, TWO, {"labels": ["a", "b"], "font": __file__}, "Cannot open the font"),
    (boxes, TWO, {"labels": ["a", "b"], "font": 12}, "expected a path"),
    (boxes, TWO, {"labels": ["a", "b"], "font_size": 0}, "4 to 256"),
    (boxes, TWO, {"font_size": 20}, "for labels="),
    (boxes, TWO, {"colours": ["red"] * 3}, "3 colours for 2 boxes"),
    (boxes, TWO, {"colours": "rde"}, "not a colour"),
    (boxes, TWO, {"colours": 5}, "3 or 4 numbers"),
    (boxes, TWO, {"colours": (1, 2)}, "3 or 4 numbers"),
    (boxes, TWO, {"colours": [(300, 0, 0)] * 2}, "0 to 255"),
    (boxes, TWO, {"colours": np.full((2, 3), np.nan)}, "0 to 255"),
    (boxes, TWO, {"colors": "red"}, "Did you mean colours="),
    (boxes, TWO, {"classes": [1]}, "there are 2 boxes"),
    (boxes, TWO, {"classes": [0.5, 1]}, "whole numbers"),
    (boxes, TWO, {"classes": [0, 1], "colours": "red"}, "picks from a palette"),
    (boxes, TWO, {"classes": [0, 1], "colours": tb.Palette(["red"])}, "Palette has 1"),
    (boxes, TWO, {"width": -1}, "0 to 1,024"),
    (boxes, TWO, {"mapping": [ONE] * 3}, "3 mappings for 2 boxes"),
    (boxes, TWO, {"mapping": np.eye(3)}, "expected a tb.Mapping"),
    (boxes, TWO, {"mapping": tb.Transform().mapping((9, 9))}, "pass its fit="),
    (boxes, TWO, {"fit": "crop"}, "source of a mapping="),
    (boxes, TWO, {"origin": "left"}, "'bottom' or 'top'"),
    (keypoints, np.ones((2, 3, 3)), {}, "visible="),
    (keypoints, np.ones((1, 2**18 + 1, 2)), {}, "limit is 262,144"),
    (keypoints, POINTS, {"edges": [(1, 3)]}, "numbered from 0"),
    (keypoints, POINTS, {"edges": [0, 1]}, r"\(E, 2\)"),
    (keypoints, POINTS, {"visible": [True] * 3}, r"expected \(2, 3\)"),
    (keypoints, POINTS, {"visible": np.full((2, 3), 0.1)}, "scores > 0.5"),
    (keypoints, POINTS, {"colours": ["red"] * 3}, "3 colours for 2 instances"),
    (masks, None, {}, "Got NoneType"),
    (masks, np.ones((2, 20, 20), bool), {}, "mapping=x.mapping"),
    (masks, MASKS, {"mapping": ONE}, "another shape than their mapping's"),
    (masks, MASKS[None], {}, "layout|channels"),
    (masks, MASKS * -7.0, {}, "kind='logits'"),
    (masks, MASKS * 255.0, {}, "white="),
    (masks, MASKS * 1j, {}, "real numbers"),
    (masks, MASKS, {"opacity": 2}, "0 to 1"),
    (masks, np.ones((16385, 1, 2), bool), {}, "limit is 16,384"),
]


@pytest.mark.parametrize(("draw", "given", "options", "message"), CASES, ids=[c[3] for c in CASES])
def test_bad_arguments(ctx, draw, given, options, message):
    target = ctx.texture((20, 10), 4, bytes(800))
    with pytest.raises(tb.TexbridgeError, match=f"^{draw.__name__}: .*({message})"):
        draw(target, given, **options)
    assert target.read() == bytes(800)


def test_bad_targets(ctx):
    for target in (ctx.texture((20, 10), 1, dtype="u1"), ctx.depth_texture((20, 10))):
        with pytest.raises(tb.TexbridgeError, match="expected plain colour"):
            tb.draw_boxes(target, TWO)
    with pytest.raises(tb.TexbridgeError, match="expected a moderngl Texture"):
        tb.draw_masks(np.zeros((10, 20, 3)), MASKS)
