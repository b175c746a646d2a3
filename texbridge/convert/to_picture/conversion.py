"""All that is kept of a call to a picture: its Spec, its Plan, and its latest numbers."""

import functools

from texbridge.convert import doubts, remap
from texbridge.convert.caching import Latest
from texbridge.convert.source import Facts, pixels_of
from texbridge.convert.to_picture import regions
from texbridge.convert.to_picture.options import PictureTransform
from texbridge.convert.to_picture.params import params_of
from texbridge.convert.to_picture.spec import (
    Blending,
    Placing,
    Request,
    check,
    natural_format,
    spec_for,
)
from texbridge.convert.to_picture.targets import Canvas, Target, canvas_of
from texbridge.convert.values import Traits, Values
from texbridge.engine.params import Params
from texbridge.engine.plan.passes import Schedule
from texbridge.engine.plan.planner import plan_for, schedule
from texbridge.engine.sources.base import Kind, check_sides
from texbridge.engine.spec import Hardware, Look
from texbridge.errors import BadValueError
from texbridge.geometry.arithmetic import Size
from texbridge.geometry.fitting import Fitting
from texbridge.geometry.mapping import Mapping, Mappings


@functools.lru_cache(256)
def conversion_for(
    transform: PictureTransform,
    traits: Traits,
    kind: Kind,
    facts: Facts | None,
    look: Look,
    placing: Placing,
    target: Target,
    blending: Blending,
    hardware: Hardware,
) -> "Conversion | None":
    """The second of a call's three caches. None means that no pixel of the target is in reach."""
    pixels = pixels_of(kind, facts, transform.alpha, hardware)
    if transform.from_channel and pixels.alpha and not (transform.alpha or (facts and facts.alpha)):
        pixels = pixels._replace(alpha="data")  # What was carried is about the fourth channel.
    request = Request(transform, traits, pixels, look, placing, target, blending, hardware)
    if placing.regions == "paste" and not (placing.frame or target.size or transform.size):
        raise BadValueError("There are no mappings to take a size from. Pass size= or a target.")
    size = target.size or transform.size or placing.frame or pixels.size
    check_sides("The picture", size)
    format = target.format or natural_format(request)
    canvas = canvas_of(target, size, format, transform.origin, blending.is_source, hardware)
    return canvas and Conversion(request, canvas)


class Conversion:
    """What some options do to one kind of source and target, wherever the regions lie."""

    def __init__(self, request: Request, canvas: Canvas) -> None:
        self.request, self.canvas = request, canvas
        pixels, placing = request.pixels, request.placing
        check(request, canvas)
        is_unplaced = placing.regions == "paste" and not placing.frame
        self.frame = canvas.viewport_size if is_unplaced else placing.frame or pixels.size
        spec = spec_for(request, canvas)
        self.fit = _fit(request, canvas, self.frame)
        if placing.regions == "fixed":
            spec = spec._replace(region=regions.fixed_region(pixels.size, self.frame, self.fit))
        self.spec, self.plan = spec, plan_for(spec)
        # What the fourth channel of the result is, for a texture to carry.
        is_premultiplied = spec.fetch.alpha == "premultiplied" and not spec.store.wants_straight
        keeps_alpha = canvas.format.channels == 4 and not spec.shade.over_background
        self.alpha = "premultiplied" if is_premultiplied and keeps_alpha else None
        self.numbers_for = Latest(self._numbers)
        self._params_for = Latest(functools.partial(params_of, spec, request, canvas.format))
        self._schedule_for = Latest(self._schedule)

    def _numbers(
        self,
        values: Values,
        ends: tuple[float, float] | None,
        identity: object,
        mapping: Mapping | Mappings | None,
    ) -> tuple[Schedule, Params, doubts.Doubt | None]:
        """Return what depends on this frame's numbers. `ends` is a colormap's range."""
        params, doubt = self._params_for(values, ends)
        return self.plan.fixed or self._schedule_for(identity, mapping, values.blur), params, doubt

    def _schedule(
        self, _: object, mapping: Mapping | Mappings | None, blur: float | None
    ) -> Schedule:
        """The first argument is the mapping's `identity`, which is quicker to compare than it."""
        spec, moving = self.spec, None
        if spec.sample.remap_bytes:
            moving = remap.remap_regions((0, 0, *spec.fetch.pixels.size), spec.store.size, 1)
        elif mapping is not None:
            moving = regions.moving_regions(spec, self.fit, mapping)
        return schedule(self.plan, moving, blur)


def _fit(request: Request, canvas: Canvas, frame: Size) -> regions.Fit:
    transform, pixels, placing = request.transform, request.pixels, request.placing
    (width, height), (across, down) = frame, canvas.viewport_size
    if placing.remap_bytes:
        remap.check_filter(transform.filter)
        if frame != canvas.viewport_size or transform.flip or transform.fit != "stretch":
            raise BadValueError(
                f"remap is {width}×{height}, and the target is {across}×{down}. It gives the "
                "position of each pixel, so the two must agree, and fit= and flip= cannot apply."
            )
    is_mapped = placing.regions != "fixed"
    is_enlarged = is_mapped and across % width == 0 and across // width * height == down
    if frame != canvas.viewport_size and transform.filter is None and not is_enlarged:
        name, note = ("The mapping's source", "") if is_mapped else ("The tensor", pixels.read_as)
        other = "NCHW" if "NHWC" in note else "NHWC"
        fits_otherwise = note and pixels.channels in canvas.viewport_size
        hint = f"If its layout is {other}, say so with layout=. " if fits_otherwise else ""
        raise BadValueError(
            f"{name} is {width}×{height}{note} but the target is {across}×{down}. {hint}To resize, "
            "pass filter=."
        )
    if transform.fit != "stretch" and transform.filter is None:
        raise BadValueError(f"fit={transform.fit!r} applies to a resize; pass filter= too.")
    fitting = Fitting(size=canvas.viewport_size, fit=transform.fit, flip=transform.flip)
    return regions.fit_frame(fitting, frame, canvas.cut)
