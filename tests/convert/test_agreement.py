"""Properties: different ways to say one thing give one verdict and one result."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import texbridge as tb
from support.pictures import assert_close, centres, noise, picture_of, texture_of
from texbridge.convert import caching
from texbridge.convert.to_picture import conversion as to_picture
from texbridge.convert.to_tensor import conversion as to_tensor
from texbridge.engine.plan.planner import plan_for

sides = st.sampled_from([16, 17, 24, 32])  # Few, so that sizes are often equal.
sizes = st.tuples(sides, sides)
rois = st.builds(
    tb.Roi,
    st.sampled_from([-3, 0, 2.5]),
    st.sampled_from([0, 4]),
    st.sampled_from([9, 16, 20.5]),
    st.sampled_from([9, 16]),
    st.sampled_from([0, 0, 90, 25]),
)


def some(**options):
    return st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in options.items()})


geometry = some(
    fit=["letterbox", "crop"], flip=["horizontal", "both"], multiple_of=[8], layout=["NCHW"]
)
meaning = some(
    alpha=["straight", "premultiplied", "data"],
    origin=["top"],
    background=["white", (1, 1, 1)],
    scale=[1 / 255, 2.0],
    mean=[(0.1, 0.2, 0.3)],
    pad=[0.0, 114],
    round_8bit=[True],
    channels=[3, "bgr"],
    size=[(8, 8), (8.0, 8.0)],
)


def outcome(call):
    try:
        return np.asarray(call()).tolist()
    except tb.TexbridgeError:
        return "refused"


@given(sizes, sizes, geometry, st.none() | rois, st.booleans())
def test_pasting_x_by_its_mapping_lands_where_it_came_from(frame, size, options, roi, by_out):
    positions = centres(frame).astype("f4")
    if by_out and "multiple_of" not in options:
        x = tb.Tensor.empty((1, *size[::-1], 2))
        options = options | {"out": x.to_layout(options.get("layout", "NHWC"))}
    else:
        options = options | {"size": size}
    x = tb.to_tensor(positions, roi=roi, antialias=False, **options)
    target = texture_of(tb.context(), np.full_like(positions, np.nan))
    back = picture_of(tb.to_render_texture(x, target, mapping=x.mapping, antialias=False))
    # Near an edge of the frame or of the tensor, a ramp is no longer straight.
    in_tensor, box = x.mapping.to_tensor(positions), np.array(x.mapping.content)
    reach = 0.5 + np.abs(x.mapping.matrix[:2, :2]).sum(1).max()
    is_inner = ((in_tensor >= box[:2] + 0.5) & (in_tensor <= box[2:] - 0.5)).all(2)
    is_inner &= ((positions > reach) & (positions < np.subtract(frame, reach))).all(2)
    assert is_inner.any()
    assert_close(back[is_inner], positions[is_inner], 1e-5)
    assert np.isnan(
        back[((in_tensor < box[:2] - 1e-3) | (in_tensor > box[2:] + 1e-3)).any(2)]
    ).all()


@given(meaning, st.sampled_from(["bytes", "floats to 255", "texture"]), st.sampled_from([3, 4]))
def test_a_keyword_a_transform_and_a_source_agree(options, kind, channels):
    picture = noise((8, 8, channels))
    source = {
        "bytes": picture,
        "floats to 255": picture.astype("f4"),
        "texture": texture_of(tb.context(), picture),
    }[kind]
    expected = outcome(lambda: tb.to_tensor(source, **options))
    assert outcome(lambda: tb.to_tensor(source, tb.Transform(**options))) == expected
    facts = {name: options[name] for name in options.keys() & {"alpha", "origin"}}
    rest = {name: options[name] for name in options.keys() - facts.keys()}
    assert outcome(lambda: tb.to_tensor(tb.Source(source, **facts), **rest)) == expected
    back = {name: rest[name] for name in rest.keys() & {"background", "scale", "mean", "channels"}}
    expected = outcome(lambda: tb.to_image(source, **facts, **back))
    assert outcome(lambda: tb.to_image(tb.Source(source, **facts), **back)) == expected


@given(st.lists(st.tuples(meaning, st.none() | rois), min_size=2, max_size=3))
def test_a_cold_and_a_warm_call_agree(calls):
    picture = noise((16, 16, 4))

    def there_and_back(options, roi):
        x = tb.to_tensor(picture, roi=roi, **options)
        return np.append(x.numpy(), tb.to_image(x, mapping=x.mapping))

    cold = []
    for call in calls:
        for cache in (
            *caching.KEYWORD_CACHES,
            to_tensor.conversion_for,
            to_picture.conversion_for,
            plan_for,
        ):
            cache.cache_clear()
        cold.append(outcome(lambda call=call: there_and_back(*call)))
    for _ in range(2):
        assert [outcome(lambda call=call: there_and_back(*call)) for call in calls] == cold


@given(
    sizes,
    sizes,
    rois,
    some(
        filter=["nearest", "bicubic", "lanczos", "area"],
        antialias=[False],
        feather=[3],
        opacity=[0.5],
        mask=[True],
    ),
    st.lists(st.sampled_from([(0, 0, 0, 0, 0), (900, 900, 5, 5, 0)]), max_size=2),
    st.booleans(),
)
def test_a_list_of_one_mapping_equals_that_mapping(frame, size, roi, options, empties, is_new):
    crops, under = (
        noise((1 + len(empties), *size[::-1], 3), "f4"),
        noise((*frame[::-1], 3), "f4", 1),
    )
    if "mask" in options:
        options = options | {"mask": noise(size[::-1], "f4")}

    def pasted(tensor, mapping):
        target = None if is_new else texture_of(tb.context(), under)
        new = {"format": "rgb32f", "background": 0.5} if is_new else {}
        return picture_of(tb.to_render_texture(tensor, target, mapping=mapping, **new, **options))

    transform = tb.Transform(size=size, fit="letterbox")
    rows = np.array([*empties, tuple(vars(roi).values())], float)
    alone = outcome(lambda: pasted(crops[-1], transform.mapping(frame, roi)))
    for listed in (
        outcome(lambda: pasted(crops[-1], [transform.mapping(frame, roi)])),
        outcome(lambda: pasted(crops, transform.mapping(frame, rows))),
    ):
        if "refused" in (alone, listed):
            assert alone == listed
        else:
            assert_close(listed, alone, 1e-5)
