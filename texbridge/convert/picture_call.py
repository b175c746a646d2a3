"""One conversion to a picture: its source and options, and running it on a target."""

import functools
import reprlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from texbridge import checks
from texbridge.convert.levels import refuse_wide_integers
from texbridge.convert.masks import ItemMasks, count_masks, mask_items, mask_tensor, normalised_mask
from texbridge.convert.opening import open_source
from texbridge.convert.options import remembered
from texbridge.convert.picture_options import check_opacity, picture_options
from texbridge.convert.picture_regions import picture_regions
from texbridge.convert.picture_spec import (
    RESIZED_MASK,
    Request,
    Target,
    picture_params,
    picture_spec,
)
from texbridge.convert.values import Values
from texbridge.engine import units
from texbridge.engine.lookups import NO_LOOKUP, open_lookup
from texbridge.engine.params import Params
from texbridge.engine.plan.passes import Plan
from texbridge.engine.plan.planner import plan
from texbridge.engine.run import Runner, Sink
from texbridge.engine.sinks.buffer import BufferSink
from texbridge.engine.sources.base import batch_index
from texbridge.engine.spec import Spec
from texbridge.errors import BadTypeError, BadValueError
from texbridge.geometry.mapping import Mapping, Mappings, Size
from texbridge.gl import barriers
from texbridge.gl.device import Device
from texbridge.gl.formats import FORMATS
from texbridge.gl.scratch import scratch_buffer

_NO_VALUES, _NO_OPTIONS = Values(), picture_options()
_checked_values = remembered(Values.checked)


class _Prepared(NamedTuple):
    request: Request
    spec: Spec
    params: Params
    plan: Plan | None  # None for a sequence of mappings, whose plan is made anew for each call.
    shows_integers: bool  # Whether unscaled integers go where 0..1 is expected.


_spec = functools.lru_cache(256)(picture_spec)


@functools.lru_cache(256)
def _plan(request: Request, frame: Size, mapping: Mapping | None) -> Plan:
    mappings = None if mapping is None else Mappings.of([mapping])
    return plan(_spec(request), picture_regions(request, frame, mappings), 1)


@functools.lru_cache(256)
def _prepared(
    frame: Size, mapping: Mapping | None, values: Values, wide_range: bool, *fields: Any
) -> _Prepared:
    """Return all that a call needs from the planner, so that a steady frame costs one lookup.

    `fields` are those of a Request, up to `mask`.
    """
    request = Request(*fields, values.background is not None, values.is_scaled)  # type: ignore[call-arg]
    spec = _spec(request)
    params = picture_params(spec, request, values, wide_range)
    made = None if request.regions == "paste" else _plan(request, frame, mapping)
    is_plain = not (values.is_scaled or request.look.kind in ("colormap", "palette"))
    takes_fractions = spec.store.element.one > 1 or request.target.is_mask
    shows_integers = is_plain and takes_fractions and request.pixels.element.is_integer
    return _Prepared(request, spec, params, made, shows_integers)


class PictureCall:
    """A source with the options of `to_render_texture`, checked. Use it inside the guard.

    Call `plan_for` with the target, then `run` with a sink for it.
    """

    __slots__ = (
        "_blends",
        "_changing",
        "_item_masks",
        "_mask",
        "_params",
        "_request",
        "_values",
        "device",
        "frame",
        "lookup",
        "mapping",
        "options",
        "plan",
        "source",
        "spec",
    )

    plan: Plan | None  # None where there is nothing to draw.
    spec: Spec

    def __init__(
        self,
        device: Device,
        tensor: Any,
        target_size: Size | None,
        /,
        *,
        batch: Any = None,
        lut: Any = None,
        mapping: Any = None,
        feather: Any = 0.0,
        opacity: Any = None,
        mask: Any = None,
        mask_mapping: Any = None,
        scale: Any = None,
        bias: Any = None,
        mean: Any = None,
        std: Any = None,
        background: Any = None,
        **shaping: Any,
    ) -> None:
        """`target_size` may settle the layout of a tensor that could have either."""
        self.device, options = device, picture_options(**shaping) if shaping else _NO_OPTIONS
        self.options, self._values, self._blends = options, _NO_VALUES, opacity is not None
        if not scale is bias is mean is std is background is None:
            self._values = _checked_values(
                scale=scale, bias=bias, mean=mean, std=std, background=background
            )
        item = 0 if batch is None else checks.whole("batch", batch)
        self.mapping = mapping = None if mapping is None else _checked_mapping(mapping)
        is_paste = mapping is not None and not isinstance(mapping, Mapping)
        self.source = source = open_source(
            device,
            tensor,
            layout=options.layout,
            item=None if is_paste else item,
            target_size=mapping.size if mapping else target_size or options.size,
            alpha=options.alpha,
            takes_layout=True,
        )
        if is_paste:
            layer = _first_pasted(len(mapping), source.pixels.layers, batch)
        else:
            layer = 0 if source.is_one_item else batch_index(item, source.pixels.layers)
        self.frame: Size = mapping.source_size if mapping else source.pixels.size
        self.lookup = NO_LOOKUP if lut is None else open_lookup(device, lut)
        if opacity is None:
            opacity = 1.0
        elif type(opacity) is not float or not 0 <= opacity <= 1:
            opacity = check_opacity(opacity)
        # These are the last three fields of Params, and no part of any cache key.
        self._changing = opacity, _checked_feather(feather, mapping) if feather else 0.0, layer
        self._mask: PictureCall | None = None
        self._item_masks: ItemMasks | None = None
        if mask is None:
            if mask_mapping is not None:
                raise BadValueError("mask_mapping= places a mask, but mask= was not given.")
        elif not is_paste or mapping:  # With nothing to paste, there may be no masks either.
            self._open_mask(mask, mask_mapping, batch, layer, target_size or options.size)

    def _open_mask(
        self, mask: Any, mapping: Any, batch: Any, layer: int, target_size: Size | None
    ) -> None:
        """Open a mask in one of the two ways that masks.py describes."""
        options, pictures = self.options, self.source.pixels
        mapping = None if mapping is None else _checked_mapping(mapping)
        mask, mapping = normalised_mask(mask, mapping, self.mapping)
        shaping = {"fit": options.fit, "flip": options.flip, "origin": options.origin}
        call = PictureCall(self.device, mask, None, filter="bilinear", **shaping)
        count, size = count_masks(mask, call.source.pixels), call.source.pixels.size
        # A mask lies where the tensor does, unless it has the size of the whole frame instead.
        spans_frame = pictures.size != size and size in (self.frame, target_size)
        lies_on_items = mapping is None and (count > 1 or not spans_frame)
        if lies_on_items and isinstance(self.mapping, Mappings):
            items = mask_items(count, pictures.layers, len(self.mapping), layer)
            values = mask_tensor(mask, call.source, options.origin)
            self._item_masks = ItemMasks(values, size, items, spans_frame)
            return
        if isinstance(mapping, Mappings):
            batch = None
        elif mapping is None and not spans_frame:
            mapping = self.mapping
        if count > 1 or mapping is not None:
            batch = batch if count > 1 else 0
            call = PictureCall(
                self.device, mask, None, filter="bilinear", mapping=mapping, batch=batch, **shaping
            )
        if mapping is None:
            call.frame = self.frame
        self._mask = call

    @property
    def has_background(self) -> bool:
        return self._values.background is not None

    @property
    def natural_size(self) -> Size:
        """The size of a picture that is made anew."""
        if isinstance(self.mapping, Mappings) and self.options.size is None:
            return self.mapping.source_size
        if self.mapping == () and self.options.size is None:
            raise BadValueError(
                "There are no mappings to take a size from. Pass size= or a target."
            )
        return self.options.size or self.frame

    def plan_for(self, target: Target) -> None:
        """Work out `spec` and `plan`. Whatever can be refused is refused here."""
        mapping, lookup, runner = self.mapping, self.lookup, self.device.singletons[Runner]
        kind = "fixed" if mapping is None else "one" if type(mapping) is Mapping else "paste"
        self._request, self.spec, params, made, shows_integers = _prepared(
            self.frame,
            None if kind == "paste" else mapping,
            self._values,
            lookup.wide_range,
            self.options,
            self.source.pixels,
            lookup.look,
            target,
            runner.hardware,
            kind,
            self._blends,
            RESIZED_MASK if self._mask else self._item_masks and self._item_masks.size,
        )
        changing = self._changing
        self._params = params if changing == params[6:] else Params._make(params[:6] + changing)
        if changing[1] and not self.spec.sample.soft_edges:
            raise BadValueError("feather= fades into a target of colours, but there is none.")
        if shows_integers:
            refuse_wide_integers(self.source)
        if made is None and (mapping or target.is_new):
            made = self._plan_paste(self._request, mapping)
        if made and not made.steps:  # It misses the target now, but may not on the next frame.
            runner.prepare(made)
            made = None
        self.plan = made
        if self._mask:
            place: dict[str, Any] = {"viewport_size": target.viewport_size, "cut": target.cut}
            self._mask.plan_for(
                Target("buffer", target.size, FORMATS["r32f"], is_new=True, is_mask=True, **place)
            )

    def _plan_paste(self, request: Request, mappings: Any) -> Plan:
        count = len(mappings)
        if not count:  # One empty region gives a new picture its padding.
            mappings = Mappings.of(
                [Mapping(self.natural_size, (1, 1), (0, 0, 1, 0, 0, 1), (0,) * 4)]
            )
        # Feathered tiles must fade into each other, and not into what the target held before them.
        is_part = mappings.part_of and self._changing[1] and mappings.part_of[0].are_alike
        whole, first = mappings.part_of if is_part else (mappings, 0)
        return plan(self.spec, picture_regions(request, whole.source_size, whole), count, first)

    def run(self, sink: Sink) -> None:
        """Dispatch the plan. The caller puts the barriers before and after."""
        device, mask = self.device, self._mask
        assert self.plan is not None
        if mask:
            store = mask.spec.store
            resized = scratch_buffer(device, "mask", store.size[1] * store.row_bytes)
            mask.run(BufferSink(store, resized))
            device.barrier(barriers.SHADER_USES)
            resized.bind_texels(units.MASK)
        uniforms = self.lookup.uniforms
        if self._item_masks:
            self._item_masks.values._read_on(device).bind_texels(units.MASK)
            uniforms += self._item_masks.uniforms(self._request, self.frame)
        if self.lookup is not NO_LOOKUP:
            self.lookup.bind(device)
        device.singletons[Runner].run(self.plan, self.source, sink, self._params, uniforms)


def _checked_mapping(mapping: Any) -> Mapping | Mappings | tuple[()]:
    if isinstance(mapping, Mapping | Mappings):
        return mapping
    if not isinstance(mapping, Sequence) or not all(isinstance(m, Mapping) for m in mapping):
        raise BadTypeError(
            f"mapping is {reprlib.repr(mapping)}; expected what transform.mapping(source) returns."
        )
    return Mappings.of(mapping) if mapping else ()


def _first_pasted(count: int, layers: int, batch: Any) -> int:
    """Return the batch item that the first of `count` mappings takes."""
    if (batch is None and count == layers) or (batch == 0 and layers == 1):
        return 0
    if batch is None or not 0 <= batch <= layers - count:
        raise BadValueError(
            f"There are {count} mappings for a batch of {layers}. Give one for each item, or pass "
            "batch= to say which item the first one takes."
        )
    return int(batch)


def _checked_feather(feather: Any, mapping: object) -> float:
    width = checks.number("feather", feather)
    if width < 0 or mapping is None:
        raise BadValueError(
            f"feather is {feather!r}; expected 0 or more pixels, and a mapping= to fade."
        )
    return width
