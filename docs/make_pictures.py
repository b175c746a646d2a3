"""Draw the figures of the README, inputs.md, outputs.md and luts.md with texbridge itself."""

import re
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import texbridge as tb
from texbridge.cli.samples import sample

FOLDER = Path(__file__).parent / "pictures"
GAP, CAPTION = 8, 24


def save(name, *rows):
    """Lay out rows of {caption: image}."""
    width = max(sum(image.width + GAP for image in row.values()) for row in rows) + GAP
    heights = [max(image.height for image in row.values()) + CAPTION + GAP for row in rows]
    sheet = Image.new("RGB", (width, sum(heights) + GAP), "white")
    draw, top = ImageDraw.Draw(sheet), GAP
    for row, height in zip(rows, heights, strict=True):
        left = GAP
        for caption, image in row.items():
            sheet.paste(image, (left, top))
            draw.text((left, top + image.height + 4), caption, "black", ImageFont.load_default(14))
            left += image.width + GAP
        top += height
    sheet.save(FOLDER / name, optimize=True, quality=90)


def readme():
    """Run the README's own example, so that the picture shows what it does."""
    text = (FOLDER.parent.parent / "README.md").read_text("utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], names)
    row = {
        "The frame": tb.to_image(sample("coffee")),
        "What DETR found, drawn back on it": tb.to_image(names["frame"]),
    }
    save("readme.jpg", row)


def fits_and_filters(photo):
    def made(source, side, **options):
        return tb.to_image(tb.to_tensor(source, size=(side, side), **options))

    fits = {
        f'fit="{fit}"': made(photo, 220, fit=fit, pad=0.45)
        for fit in ("stretch", "letterbox", "crop")
    }
    fits["roi=Roi(..., angle=30)"] = made(photo, 220, roi=tb.Roi(130, 20, 380, 380, 30), pad=0.45)
    x, y = np.meshgrid(*[np.linspace(-1, 1, 1000)] * 2)
    plate = 0.5 + 0.5 * np.cos(330 * (x * x + y * y))
    filters = {
        "nearest": made(plate, 144, filter="nearest"),
        "antialias=False": made(plate, 144, antialias=False),
    }
    filters |= {
        name: made(plate, 144, filter=name) for name in ("area", "bilinear", "bicubic", "lanczos")
    }
    save("fits-and-filters.png", fits, filters)


def outputs(photo):
    def over(values, **options):
        frame = tb.load_texture(small)
        return tb.to_image(tb.to_render_texture(values, frame, mapping=mapping, **options))

    small = tb.to_image(photo, size=(222, 148), filter="lanczos")
    transform = tb.Transform(size=(64, 64), fit="letterbox")
    mapping = transform.mapping(small.size)
    seen = tb.to_tensor(small, transform).numpy()[0]
    brightness = seen.mean(axis=2)
    logits = np.dstack(
        [np.full_like(brightness, 0.42), brightness, seen[..., 2] - seen[..., 0] + 0.27]
    )
    heat = tb.Colormap("turbo", "auto")
    row = {
        "The frame": small,
        "Colormap": over(brightness, lut=heat),
        "Colormap, opacity=0.5": over(brightness, lut=heat, opacity=0.5),
        "Palette, opacity=0.6": over(
            logits, lut=tb.Palette([None, "gold", "magenta"]), opacity=0.6
        ),
    }
    save("outputs.png", row)


def luts(photo):
    looks = {
        "Identity": lambda rgb: rgb,
        "Warm": lambda rgb: rgb ** (0.7, 0.95, 1.35),
        "Sepia": lambda rgb: (rgb @ [0.3, 0.59, 0.11])[:, None] ** (0.65, 0.85, 1.2),
        "Red and blue swapped": lambda rgb: rgb[:, ::-1],
    }
    options = {"size": (222, 148), "filter": "lanczos"}
    save(
        "luts.png",
        {
            name: tb.to_image(photo, lut=tb.Lut.from_function(f), **options)
            for name, f in looks.items()
        },
    )


if __name__ == "__main__":
    readme()
    for figure in (fits_and_filters, outputs, luts):
        figure(sample("rocket"))
