"""Tensors of more than four channels: writing a few of them, resizing all, and their argmax."""

import numpy as np
import pytest

import texbridge as tb
from support.pictures import assert_close, noise, pillow_resize, texture_of

LAYOUTS = ["NHWC", "NCHW"]


def arranged(values, layout):
    return values if layout == "NHWC" else np.moveaxis(values, -1, -3)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["float32", "float16", "uint8"])
@pytest.mark.parametrize("width", [7, 8])
@pytest.mark.parametrize(("total", "first", "count"), [(7, 3, 3), (4, 3, 1), (9, 1, 6)])
def test_to_channel_leaves_the_other_channels(ctx, layout, dtype, width, total, first, count):
    pictures, expected = noise((2, 9, width, count)), np.full((4, 9, width, total), 9, dtype)
    out = tb.Tensor(arranged(expected, layout), layout=layout)
    tb.to_tensor(tb.Source(pictures, layout="NHWC"), out=out, batch=1, to_channel=first)
    expected[1:3, ..., first : first + count] = pictures if dtype == "uint8" else pictures / 255
    assert_close(out.numpy(), arranged(expected, layout))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("samples", [0, 4])
@pytest.mark.parametrize("kind", ["texture", "renderbuffer"])
def test_a_g_buffer_in_three_calls(ctx, layout, samples, kind):
    attachments = [getattr(ctx, kind)((12, 10), 4, samples=samples, dtype="f2") for _ in range(2)]
    for attachment, colour in zip(attachments, [(0.25, 0.5, 1), (-1, 0, 2)], strict=True):
        ctx.framebuffer(attachment).clear(*colour)
    gbuffer = ctx.framebuffer(attachments, ctx.depth_renderbuffer((12, 10), samples=samples))
    ctx.framebuffer(depth_attachment=gbuffer.depth_attachment).clear(depth=0.5)
    expected = arranged(np.full((1, 8, 9, 7), [0.25, 0.5, 1, -1, 0, 2, 1.8]), layout)
    detected = ctx.detect_framebuffer(gbuffer.glo)
    ctx.clear_errors()  # moderngl leaves one where it meets a multisampled texture
    for source in (gbuffer, detected):
        out = tb.Tensor.empty(expected.shape, layout=layout)
        tb.to_tensor(source, out=out, channels=3, to_channel=0)
        tb.to_tensor(source, out=out, channels=3, to_channel=3, attachment=1)
        tb.to_tensor(source, out=out, to_channel=6, depth=tb.Depth(1, 9))
        assert_close(out.numpy(), expected, 1e-5)
        with pytest.raises(tb.TexbridgeError, match="attachment"):
            tb.to_tensor(source, attachment=2)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("result_layout", LAYOUTS)
@pytest.mark.parametrize("size", [(17, 13), (8, 5), (40, 31)])
@pytest.mark.parametrize("channels", [5, 12])
def test_any_number_of_channels_resizes(tuning, layout, result_layout, size, channels):
    values = noise((2, 13, 17, channels), np.float32)
    tensor = tb.Tensor(arranged(values, layout), layout=layout)
    expected = np.stack([pillow_resize(each, size, "bicubic") for each in values]) * 2
    result = tb.to_tensor(tensor, size=size, filter="bicubic", layout=result_layout, scale=2)
    assert_close(result.numpy(), arranged(expected, result_layout), 1e-5)


@pytest.mark.parametrize("block", [3000, 30000])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_wide_tensors_larger_than_a_storage_block(device, monkeypatch, layout, block):
    monkeypatch.setattr(device.limits, "storage_block", block)
    values = noise((2, 60, 40, 6), np.float32)
    out = tb.Tensor.zeros(arranged(np.empty((2, 31, 12, 9)), layout).shape, layout=layout)
    tb.to_tensor(tb.Source(values, layout="NHWC"), out=out, to_channel=2)
    expected = np.stack([pillow_resize(each, (12, 31), "bilinear") for each in values])
    assert_close(out.numpy(), arranged(np.pad(expected, [(0, 0)] * 3 + [(2, 1)]), layout), 1e-5)


def test_regions_of_a_wide_tensor(tuning):
    values = noise((300, 300, 6), np.float32)
    rois = np.array([[20, 30, 10, 12, 0], [0, 0, 300, 300, 0], [0, 0, 300, 300, 90]])
    expected = [
        pillow_resize(values, (3, 2), "bilinear", (20, 30, 30, 42)),
        pillow_resize(values, (3, 2), "bilinear"),
        pillow_resize(np.rot90(values), (3, 2), "bilinear"),
    ]
    for count in (1, 2, 3):
        assert_close(
            tb.to_tensor(tb.Source(values, layout="NHWC"), size=(3, 2), roi=rois[:count]),
            expected[:count],
            1e-5,
        )


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("size", [(14, 11), (37, 30), (5, 4)])
@pytest.mark.parametrize(
    ("classes", "dtype"), [(2, "bool"), (21, None), (21, "uint8"), (300, "int64")]
)
def test_argmax_keeps_the_winners(tuning, layout, size, classes, dtype):
    logits = noise((11, 14, classes), np.float32) - 2
    tensor = tb.Tensor(arranged(logits, layout), layout=layout)
    labels = tb.to_tensor(tensor, size=size, argmax=True, dtype=dtype, layout=layout).numpy()
    assert labels.dtype == (dtype or "int32")
    assert labels.shape == arranged(np.empty((1, *size[::-1], 1)), layout).shape
    resized = pillow_resize(logits, size, "bilinear")
    won = np.take_along_axis(resized, labels.reshape(*size[::-1], 1).astype(int), 2)[..., 0]
    assert_close(won, resized.max(2), 1e-5)


WIDE = tb.Tensor(np.zeros((1, 9, 9, 7), "f4"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"channels": 3}, "7 channels"),
        ({"transfer": "srgb_to_linear"}, "transfer"),
        ({"mean": (1, 2, 3)}, "3 values but there are 7"),
        ({"argmax": True, "scale": -1}, "argmax"),
        ({"to_channel": 1}, "out=, which was not given"),
        ({"to_channel": 1, "out": tb.Tensor.empty((1, 9, 9, 7))}, "do not fit"),
        ({"attachment": 1}, "needs a framebuffer"),
    ],
)
def test_refusals(ctx, options, cause):
    with pytest.raises(tb.TexbridgeError, match=cause):
        tb.to_tensor(WIDE, **options)


def test_labels_that_the_dtype_cannot_hold_and_an_unfilled_out(ctx):
    with pytest.raises(tb.TexbridgeError, match="reach 299"):
        tb.to_tensor(
            tb.Tensor(np.zeros((300, 2, 2), "f4"), layout="NCHW"), argmax=True, dtype="uint8"
        )
    with pytest.raises(tb.TexbridgeError, match="to_channel="):
        tb.to_tensor(texture_of(ctx, noise((9, 9, 3))), out=WIDE)
