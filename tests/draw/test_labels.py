"""Labels against Pillow's own drawing."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import texbridge as tb
from support.pictures import picture_of, texture_of
from texbridge.draw import lettering

DEJAVU = "DejaVuSans.ttf"


def labelled(ctx, text, box=(30, 100, 60, 120), size=(400, 130), colours="blue", **options):
    """Return the plate alone, and its left and top."""
    target = texture_of(ctx, np.zeros((*size[::-1], 4), np.uint8))
    tb.draw_boxes(target, [box], labels=[text], colours=colours, width=0, **options)
    picture = picture_of(target)
    rows, columns = np.nonzero(picture[..., 3])
    plate = picture[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    assert (plate[..., 3] == 255).all()
    return plate, (columns.min(), rows.min())


def trimmed(levels):
    rows, columns = np.nonzero(levels)
    return levels[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


def by_pillow(text, font):
    image = Image.new("L", (500, 200))
    ImageDraw.Draw(image).text((20, 20), text, 255, font)
    return trimmed(np.asarray(image))


@pytest.mark.parametrize("text", ["traffic light 0.93", "#17 Quay, 100%", "j"])
@pytest.mark.parametrize("size", [12, 33])
def test_the_lettering_is_pillows(ctx, text, size):
    plate, corner = labelled(ctx, text, font_size=size)
    np.testing.assert_array_equal(
        trimmed(plate[..., 0]), by_pillow(text, ImageFont.load_default(size))
    )
    assert (corner[0], corner[1] + len(plate)) == (30, 100)  # It stands on the box.
    assert (plate[..., 2] == 255).all()


@pytest.mark.parametrize("text", ["Ångström café", "кошка", "חתול 12 שחור", "قطة 7", "e\u0301 ☂"])
def test_any_script_in_a_font_of_the_users(ctx, text):
    font = ImageFont.truetype(DEJAVU, 24)
    for options in (
        {"font": font},
        {"font": font.path, "font_size": 24},
        {"font": font.font_variant(size=9), "font_size": 24},
        {"font_size": 24},  # Pillow's own font lacks these, so the system's takes over.
    ):
        plate, _ = labelled(ctx, text, **options)
        np.testing.assert_array_equal(trimmed(plate[..., 0]), by_pillow(text, font))


def test_odd_text_stays_text(ctx):
    np.testing.assert_array_equal(labelled(ctx, "a\nb\0c")[0], labelled(ctx, "a b c")[0])
    for text in ("\ud800", "🐈 猫", "\u200b", '"} #define', " "):
        assert labelled(ctx, text)[0].size > 50


def test_lettering_is_black_on_light_plates(ctx):
    assert labelled(ctx, "H", colours="yellow", font_size=40)[0][..., :3].max(2).min() == 0
    assert labelled(ctx, "H", colours="navy", font_size=40)[0][..., :3].min(2).max() == 255


@pytest.mark.parametrize(
    "box", [(-50, -50, 20, 20), (390, 2, 450, 60), (390, 125, 900, 900), (-9, -9, 999, 999)]
)
def test_labels_stay_whole_inside_the_frame(ctx, box):
    np.testing.assert_array_equal(labelled(ctx, "person", box)[0], labelled(ctx, "person")[0])


def test_a_label_wider_than_the_frame_shows_its_start(ctx):
    plate, _ = labelled(ctx, "a long label", size=(40, 130))
    np.testing.assert_array_equal(plate, labelled(ctx, "a long label")[0][:, :40])


def test_labels_grow_with_the_frame(ctx):
    for size, font_size in [((640, 360), 12), ((1920, 1080), 20)]:
        expected = labelled(ctx, "cup", font_size=font_size)[0]
        np.testing.assert_array_equal(labelled(ctx, "cup", size=size)[0], expected)


def test_labels_lie_over_all_boxes_and_may_be_missing(ctx):
    target = texture_of(ctx, np.zeros((130, 400, 4), np.uint8))
    boxes = [(30, 100, 60, 120), (40, 20, 300, 95), (200, 50, 220, 60)]
    tb.draw_boxes(target, boxes, labels=["person", None, ""], colours=["blue", "lime", "lime"])
    plate, (left, top) = labelled(ctx, "person", (29, 99, 60, 120))
    picture = picture_of(target)
    np.testing.assert_array_equal(picture[top:99, left : left + plate.shape[1]], plate)
    assert not picture[:19].any() and not picture[30:49, 190:230].any()


@pytest.mark.one_tuning
def test_new_scores_need_no_pillow_and_the_cache_is_bounded(ctx, monkeypatch):
    labelled(ctx, "cat 0.123456789", font_size=21)
    with monkeypatch.context() as patch:
        patch.delattr(ImageDraw, "Draw")
        assert labelled(ctx, "cat 0.97", font_size=21)[0].size
    monkeypatch.setattr(lettering, "_CACHE_BYTES", 20_000)
    letters = lettering.Lettering(None, 21)
    first = letters.labels["x" * 9]
    for count in range(60):
        letters.labels["y" * count]
        for cache in (letters.labels, letters.pieces):
            assert sum(map(len, cache.values())) <= 20_000
    assert letters.labels["x" * 9] == first
