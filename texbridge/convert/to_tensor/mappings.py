"""Working out `x.mapping`, when it is first read, for a call with several pictures or regions."""

from typing import Any

import numpy as np

from texbridge.convert.to_tensor.conversion import Call
from texbridge.geometry.mapping import CONTENT, Mapping, Mappings
from texbridge.geometry.placing import grid_mappings
from texbridge.geometry.roi import Grid


def mapping_of(calls: list[Call], is_one_source: bool, given: Any) -> Mapping | Mappings:
    """`given` is the call's `roi=` or `mapping=`."""
    conversion, items, located = calls[0].conversion, calls[0].items, calls[0].located
    size, source_size = conversion.form.size, conversion.spec.fetch.pixels.size
    is_single = is_one_source and items == 1 and not (located and located.is_list)
    if isinstance(given, Mappings) or (is_single and isinstance(given, Mapping)):
        return given
    if is_single and located and type(given) is not Grid:
        return Mapping.of_row(source_size, size, located.rows[0])
    offered = conversion.request.offered
    tiles = grid_mappings(
        conversion.request.transform, source_size, given, offered and offered.size
    )
    if tiles is not None and len(calls) == 1 and len(tiles) == items:
        return tiles[0] if is_single else tiles
    rows, sizes = [], []
    for each in calls:
        own = np.asarray(each.located.rows if each.located else each.conversion.mapping.rows, float)
        rows.append(own[:, : CONTENT.stop].repeat(each.items // max(len(own), 1), 0))
        sizes += [each.conversion.spec.fetch.pixels.size] * each.items
    is_projective = bool(located and located.placing.is_projective)
    sources = sizes if len(set(sizes)) > 1 else source_size
    mappings = Mappings(sources, size, np.concatenate(rows), is_projective)
    return mappings.alone(0) if is_single else mappings
