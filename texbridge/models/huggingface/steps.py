"""The parts that the rows of families.py are made of.

A step is a set of `Transform` options. A value may be a function of the settings; where one of
those gives None, the config does not ask for the step.
"""

from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

from texbridge.geometry.arithmetic import Size
from texbridge.models.huggingface.settings import Colour, Settings

Step = Mapping[str, Any]


def multiple(key: str) -> Callable[[Settings], int | None]:
    """Read a divisor. Configs turn one off with null, 0 or 1."""
    return lambda settings: None if settings.get(key) in (None, 0, 1) else settings.pixels(key)


def size_of(key: str) -> Callable[[Settings], Size | None]:
    return lambda settings: None if settings.get(key) is None else settings.size(key)


def zero_after_normalising(settings: Settings) -> Colour:
    """Return the colour that becomes 0, for references that pad last."""
    if not settings.is_on("do_normalize"):
        return (0.0,)
    return tuple(mean / settings.gain() for mean in settings.colour("image_mean"))


def mean_as_bytes(settings: Settings) -> Colour:
    """Return the mean as an 8-bit colour, for references that pad the picture with it."""
    colour = settings.colour("image_mean")
    if not all(0 <= mean <= 1 for mean in colour):
        raise settings.refusal("image_mean", "it is the colour of the padding, so expected 0 to 1")
    return tuple(int(mean * 255) / 255 for mean in colour)


def square_size(settings: Settings) -> Size:
    width, height = settings.size("size")
    if width != height:
        raise settings.refusal("size", "expected a square")
    return width, height


def stays_8bit_unless(*switches: str) -> Step:
    """For references that resize after those switches have turned the picture into floats."""
    return {"round_8bit": lambda settings: not any(map(settings.is_on, switches))}


def plain_interpolation(*switches: str) -> tuple[Step, ...]:
    """Like `stays_8bit_unless`, for references that call PyTorch without antialiasing."""
    bicubic = {"filter": lambda settings: "bicubic_two_pass" if settings["resample"] == 3 else None}
    return {"antialias": False}, stays_8bit_unless(*switches), bicubic


def resize_to_multiples(key: str, rounding: str) -> Step:
    return {"resize_multiple": multiple(key), "resize_rounding": rounding}


PAD_TO_SIZE: Step = {
    "size": size_of("pad_size"),
    "fit": "pad",
    "anchor": "top_left",
    "pad": zero_after_normalising,
}
PAD_TO_MULTIPLES: Step = {
    "multiple_of": multiple("size_divisor"),
    "fit": "pad",
    "pad": zero_after_normalising,
}


def dpt_multiple(settings: Settings) -> float | None:
    """ZoeDepth's default is the fraction 1/32, so this divisor need not be whole."""
    value = settings.positive("ensure_multiple_of")
    return None if value == 1 else value


def dpt_rule(settings: Settings) -> str | None:
    if settings.is_on("keep_aspect_ratio"):
        return "dpt"
    step = settings.positive("ensure_multiple_of")
    is_tie = settings.is_on("do_resize") and any(s / step % 1 == 0.5 for s in settings.size("size"))
    return "dpt_stretch" if is_tie else None


def yolos_multiple(settings: Settings) -> int | None:
    """YOLOS rounds to its patches only where it resizes by the short side."""
    size = settings["size"]
    by_short_side = (
        size.get("shortest_edge") if isinstance(size, Mapping) else isinstance(size, Real)
    )
    return 16 if by_short_side else None


def eomt_canvas(settings: Settings) -> Size:
    sides = settings.resize_sides(["longest_edge shortest_edge"])
    return sides["longest_edge"], sides["shortest_edge"]


def pixtral_patch(settings: Settings) -> int:
    width, height = settings.size("patch_size")
    if width != height:
        raise settings.refusal("patch_size", "expected a square")
    return width


def tile_size(settings: Settings) -> Size:
    sides = settings.resize_sides(["height width"])
    return sides["width"], sides["height"]


def idefics_tile(settings: Settings) -> Size:
    side = settings.sides("max_image_size", ["longest_edge"])["longest_edge"]
    return side, side


def llava_tile(settings: Settings) -> Size:
    """Tiles are resized and cropped as pictures are, which must leave a whole one as it is."""
    sides = set(settings.resize_sides(["shortest_edge", "height width"]).values())
    if settings["crop_size"] is not None:
        sides |= set(settings.size("crop_size"))
    if len(sides) > 1:
        raise settings.refusal("size", "expected a square, and the same as crop_size")
    return max(sides), max(sides)


def gemma4_patches(settings: Settings) -> int:
    return settings.pixels("max_soft_tokens") * settings.count("pooling_kernel_size") ** 2


def bytes_unless_scaled(settings: Settings) -> str:
    """Return the result's dtype."""
    return "float32" if settings.is_on("do_rescale") or settings.is_on("do_normalize") else "uint8"


def always_floats(_: Settings) -> str:
    return "float32"


def llama4_dtype(settings: Settings) -> str:
    """The reference rounds each step to bfloat16, which loses levels at other values than these."""
    if not (settings.is_on("do_rescale") and settings.is_on("do_normalize")):
        return bytes_unless_scaled(settings)
    for key in ("image_mean", "image_std"):
        if settings.colour(key) != (0.5,) * 3:
            raise settings.refusal(key, "in bfloat16, only 0.5 can")
    if abs(settings.gain() - 1) > 1e-6:
        raise settings.refusal("rescale_factor", "in bfloat16, only 1/255 can")
    return "bfloat16"


# Each function below restates a family's own settings as the common ones.


def _short_side(settings: Settings) -> int:
    return settings.resize_sides(["shortest_edge"])["shortest_edge"]


def restate_convnext(settings: Settings) -> dict[str, Any]:
    if not settings.is_on("do_resize"):
        return {}
    side = _short_side(settings)
    if side >= 384:
        return {"size": [side, side]}
    if settings.is_on("do_center_crop"):
        raise settings.refusal("do_center_crop", "below 384 pixels, crop_pct crops already")
    larger = int(side / settings.positive("crop_pct"))
    return {"size": {"shortest_edge": larger}, "do_center_crop": True, "crop_size": side}


def restate_poolformer(settings: Settings) -> dict[str, Any]:
    if not settings.is_on("do_resize") or settings.get("crop_pct") is None:
        return {}
    sides = settings.resize_sides(["shortest_edge", "height width"])
    larger = {name: int(side / settings.positive("crop_pct")) for name, side in sides.items()}
    is_square = len(set(sides.values())) == 1
    return {"size": {"shortest_edge": min(larger.values())} if is_square else larger}


def restate_levit(settings: Settings) -> dict[str, Any]:
    if not settings.is_on("do_resize"):
        return {}
    sides = settings.resize_sides(["shortest_edge", "height width"])
    if "height" in sides:
        return {}
    return {"size": {"shortest_edge": int(256 / 224 * sides["shortest_edge"])}}


def restate_vilt(settings: Settings) -> dict[str, Any]:
    if not settings.is_on("do_resize"):
        return {}
    side = _short_side(settings)
    return {"size": {"shortest_edge": side, "longest_edge": int(1333 / 800 * side)}}


def restate_bridgetower(settings: Settings) -> dict[str, Any]:
    if not settings.is_on("do_center_crop"):
        return restate_vilt(settings)
    crop = settings.sides("crop_size", ["shortest_edge"])["shortest_edge"]
    return restate_vilt(settings) | {"crop_size": crop}


def restate_lcnet(settings: Settings) -> dict[str, Any]:
    return {"size": settings.pixels("resize_short")}


def restate_donut(settings: Settings) -> dict[str, Any]:
    size = settings.get("size")
    # Donut alone gives the width first.
    return {"size": size[::-1]} if isinstance(size, list | tuple) else {}


def restate_efficientnet(settings: Settings) -> dict[str, Any]:
    """Fold in the offset of 1, and the second division by the deviation."""
    normalises = settings.is_on("do_normalize")
    mean = settings.colour("image_mean") if normalises else (0.0,) * 3
    offset = settings.is_on("do_rescale") and settings.is_on("rescale_offset")
    divisions = normalises + settings.is_on("include_top")
    std = settings.colour("image_std") if divisions else (1.0,) * 3
    return {
        "do_normalize": True,
        "image_mean": [each + offset for each in mean],
        "image_std": [each**divisions for each in std],
    }


def restate_pixel_budget(settings: Settings) -> dict[str, Any]:
    """`min_pixels` and `max_pixels` take the place of the edges in `size`."""
    names = {"min_pixels": "shortest_edge", "max_pixels": "longest_edge"}
    given = [name for name in names if settings.get(name) is not None]
    if not (given and isinstance(settings["size"], Mapping)):
        return {}
    size = {name: side for name, side in settings["size"].items() if name not in given}
    size |= {names[name]: settings.pixels(name) for name in given}
    return {"size": size} | dict.fromkeys(names)


def restate_vjepa2(settings: Settings) -> dict[str, Any]:
    return {"size": {"shortest_edge": int(settings.size("crop_size")[1] * 256 / 224)}}


def restate_gemma4(settings: Settings) -> dict[str, Any]:
    if settings["resample"] == 0:
        raise settings.refusal("resample", "this processor's nearest filter shifts the picture")
    return {}
