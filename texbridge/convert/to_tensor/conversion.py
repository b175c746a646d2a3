"""All that is kept of a call to a tensor: its Spec, its Plan, and its latest numbers."""

import dataclasses
import functools
from typing import NamedTuple

from texbridge.convert import doubts, remap
from texbridge.convert.caching import Latest
from texbridge.convert.source import Facts, pixels_of
from texbridge.convert.to_tensor import regions
from texbridge.convert.to_tensor.options import Transform
from texbridge.convert.to_tensor.params import params_of
from texbridge.convert.to_tensor.spec import Form, Request, Target, check, spec_for
from texbridge.convert.values import Traits, Values
from texbridge.engine.params import Params
from texbridge.engine.plan.passes import Schedule
from texbridge.engine.plan.planner import plan_for, schedule
from texbridge.engine.sources.base import Kind
from texbridge.engine.spec import Hardware, Look
from texbridge.errors import BadValueError
from texbridge.geometry.mapping import Mapping
from texbridge.geometry.placing import place, whole_picture
from texbridge.tensor.layout import picture_count


@functools.lru_cache(256)
def conversion_for(
    transform: Transform,
    traits: Traits,
    kind: Kind,
    facts: Facts | None,
    look: Look,
    placing: regions.Placing,
    target: Target | None,
    hardware: Hardware,
) -> "Conversion":
    """The second of a call's three caches."""
    pixels = pixels_of(kind, facts, transform.alpha, hardware)
    offered, to_channel = (target.form(), target.to_channel) if target else (None, None)
    if placing.source_size or placing.remap_bytes:
        transform = transform.without_geometry()
    if facts and facts.alpha:  # It is checked as the keyword is.
        transform = dataclasses.replace(transform, alpha=facts.alpha)
    request = Request(transform, traits, pixels, look, placing, offered, to_channel, hardware)
    return Conversion(request, target)


class Conversion:
    """What some options do to one kind of source and target, wherever the regions lie."""

    mapping: Mapping  # Where it is fixed.

    def __init__(self, request: Request, target: Target | None) -> None:
        transform, pixels, offered = request.transform, request.pixels, request.offered
        self.request = request
        check(request)
        if request.placing.size:
            self.form, spec = spec_for(request, request.placing.size)
        else:
            placed = place(transform, whole_picture(pixels.size), offered and offered.size)
            self.form, spec = spec_for(request, placed.size)
            self.mapping = placed.mappings(pixels.size).alone(0)
            spec = spec._replace(
                region=regions.fixed_region(spec, transform, placed.rows[0].tolist())
            )
        _check_agrees(self.form, offered)
        if target and target.order:
            spec = spec._replace(store=spec.store.in_order(target.order))
        self.spec, self.plan = spec, plan_for(spec)
        self.slots = picture_count(target.shape) if target else 0
        self.writes_all_channels = spec.store.channels == self.form.channels
        # What the fourth channel of the result is, for the tensor to carry.
        keeps_alpha = spec.shade.swizzle[3:] == (3,) and self.form.channels == 4
        self.alpha = spec.fetch.alpha if keeps_alpha and spec.fetch.alpha != "data" else None
        self.call_for = Latest(self._call)
        self._params_for = Latest(functools.partial(params_of, spec, request))
        self._schedule_for = Latest(self._schedule)

    def count(self, located: regions.Located | None) -> int:
        """Return how many pictures it makes."""
        return len(located.rows) if located and located.is_list else self.spec.fetch.pixels.items

    def _call(self, values: Values, located: regions.Located | None) -> "Call":
        """Return what depends on this frame's numbers."""
        (params, doubt), items = self._params_for(values), self.count(located)
        schedule = (self.plan.fixed or self._schedule_for(located, values.blur)) if items else None
        return Call(self, schedule, params, doubt, items, located)

    def _schedule(self, located: regions.Located | None, blur: float | None) -> Schedule:
        spec, moving = self.spec, None
        if spec.sample.remap_bytes:
            items = spec.fetch.pixels.items
            moving = remap.remap_regions(regions.readable_part(spec), spec.store.size, items)
        elif located:
            moving = regions.moving_regions(spec, located)
        return schedule(self.plan, moving, blur)


class Call(NamedTuple):
    """One source's part of a call, ready to run."""

    conversion: Conversion
    schedule: Schedule | None  # None where an empty list of regions leaves nothing to do.
    params: Params
    doubt: doubts.Doubt | None  # What to check of a bare array.
    items: int
    located: regions.Located | None


def _check_agrees(form: Form, offered: Form | None) -> None:
    if offered is not None and form != offered:
        hint = " To fill only some of its channels, pass to_channel=; else check its layout=."
        raise BadValueError(
            f"The options give {form}, but out is {offered}. Make them agree."
            + hint * (offered.channels > max(form.channels, 4))
        )
