"""Video as a guest: the host's state, barriers, steady frames and limits."""

import pytest
from numpy.testing import assert_allclose

import texbridge as tb
from support.host_state import hostile_state
from support.pictures import noise
from support.planning import dispatches, steady
from support.tensor_tools import recorded
from support.yuv_oracle import decode, pack, random_codes
from texbridge.gl import constants as GL


def test_hostile_state_is_survived_and_kept(ctx):
    codes, picture = random_codes("nv12", (13, 7)), noise((7, 13, 3))
    y, uv = pack("nv12", *codes)
    frame = tb.Yuv([ctx.texture((13, 7), 1, y), ctx.texture((7, 4), 2, uv)], (13, 7))
    expected = tb.to_yuv(picture).tobytes()
    with hostile_state(ctx):
        rgb, stored = tb.to_tensor(frame).numpy()[0], frame.readback().result().tobytes()
        written = tb.to_yuv(picture).tobytes(), tb.to_yuv(picture[::-1], flip="vertical").tobytes()
    assert_allclose(rgb, decode("nv12", *codes), 0, 1e-6)
    assert (stored, *written) == (y.tobytes() + uv.tobytes(), expected, expected)


@pytest.mark.parametrize(("options", "passes"), [({}, 1), ({"flip": "both"}, 2)])
def test_to_yuv_has_its_barriers_and_waits_for_nothing(ctx, options, passes):
    tensor = tb.to_tensor(noise((6, 10, 3)))
    waits = "GetBufferSubData", "ClientWaitSync"
    with recorded("MemoryBarrier", *waits) as calls, dispatches(calls):
        tb.to_yuv(tensor, **options).readback()
    assert [call[0] for call in calls][: 2 * passes + 1] == [
        *["MemoryBarrier", "Dispatch"] * passes,
        "MemoryBarrier",
    ]
    assert all(call[1] & GL.TEXTURE_FETCH_BARRIER_BIT for call in calls[: 2 * passes + 1 : 2])
    assert calls[2 * passes][1] & GL.BUFFER_UPDATE_BARRIER_BIT
    assert not {call[0] for call in calls} & set(waits)


def test_a_steady_frame_allocates_and_compiles_nothing(ctx):
    def transcode(level):
        frame = tb.Yuv(bytes([level] * 96), (8, 8)).to_av()
        tensor = tb.to_tensor(frame, size=(6, 4))
        plain, resized = {"bias": level / 1000}, {"size": (9, 9), "filter": "bilinear"}
        return [tb.to_yuv(tensor, **each).readback().result() for each in (plain, resized)]

    transcode(20)
    transcode(30)
    with steady():
        transcode(40)


def test_a_frame_past_the_storage_block_is_refused(device, monkeypatch):
    monkeypatch.setattr(device.limits, "storage_block", 4096)
    with pytest.raises(tb.TexbridgeError, match="smaller size"):
        tb.to_yuv(noise((64, 64, 3)))


def test_a_frame_cannot_be_converted_into_its_own_memory(ctx):
    tensor = tb.Tensor.zeros((1, 4, 4, 3), "uint8")
    with pytest.raises(tb.TexbridgeError, match="shares its memory"):
        tb.to_tensor(tb.Yuv(tensor, (4, 4), "yuv444p"), out=tensor)
