"""`Processor` without transformers: its orders against NumPy's, its sources, and its manners."""

import copy
import pickle

import numpy as np
import pytest
from PIL import Image

import texbridge as tb
from support.pictures import noise, texture_of
from support.planning import dispatches, steady
from support.tensor_tools import recorded
from support.windows import python
from texbridge.models.presets import Processor

BYTES = {"do_rescale": False, "do_normalize": False}
AS_STORED = {"do_resize": False, "rescale_factor": 1.0, "do_normalize": False}
SMALL = {
    "Qwen2VL": {"max_pixels": 6000},
    "Siglip2": {"max_num_patches": 14},
    "Idefics3": {"size": {"longest_edge": 50}, "max_image_size": {"longest_edge": 20}},
    "LlavaNext": {"size": 16, "crop_size": 16, "image_grid_pinpoints": [[24, 40]]},
    "Mllama": {"size": 24},
    "VitPose": {"size": [16, 12]},
    "VideoMAE": {"size": 20, "crop_size": 16},
    "ViT": {"size": 20},
}


def processor_of(name, video=False, **settings):
    return Processor({"image_processor_type": name, **settings}, video=video)


def pixels(processor, *arguments, **keywords):
    return next(iter(processor(*arguments, return_tensors="np", **keywords).values()))


def small(name, count=1):
    """Return a function from `count` pictures to their pixels."""
    processor = processor_of(name, **SMALL[name])
    boxes = [[[5, 3, 20, 30], [-4, 10, 30, 9]]] * count if name == "VitPose" else None
    return lambda source, kind="np": processor(source, boxes, return_tensors=kind)["pixel_values"]


def merged_patches(frames, patch, merge, depth):
    frames = np.stack([*frames, *[frames[-1]] * (-len(frames) % depth)])
    _, height, width, _ = frames.shape
    step = patch * merge
    split = frames.reshape(-1, depth, height // step, merge, patch, width // step, merge, patch, 3)
    return np.einsum("ntYbyXaxc->nYXbactyx", split).reshape(-1, 3 * depth * patch**2)


@pytest.fixture(params=[None, 24000], ids=["one block", "many blocks"])
def storage_block(request, device, monkeypatch):
    if request.param:
        monkeypatch.setattr(device.limits, "storage_block", request.param)


@pytest.mark.parametrize("values", [AS_STORED, AS_STORED | BYTES], ids=["floats", "bytes"])
@pytest.mark.parametrize(("patch", "merge", "depth"), [(7, 2, 2), (6, 1, 2), (4, 3, 3), (1, 1, 2)])
def test_merged_patches(ctx, tuning, storage_block, values, patch, merge, depth):
    settings = values | {"patch_size": patch, "merge_size": merge, "temporal_patch_size": depth}
    frames = noise((5, 9 * patch * merge, 3 * patch * merge, 3))
    still = pixels(processor_of("Qwen2VL", **settings), [frames[0], frames[1, : patch * merge]])
    expected = [
        merged_patches([each], patch, merge, depth)
        for each in (frames[0], frames[1, : patch * merge])
    ]
    np.testing.assert_allclose(still, np.concatenate(expected), atol=1e-4)
    for video in (frames, tb.Tensor(frames)):
        result = pixels(processor_of("Qwen2VL", video=True, **settings), video)
        np.testing.assert_allclose(result, merged_patches(frames, patch, merge, depth), atol=1e-4)


@pytest.mark.parametrize("patch", [4, 5])
def test_patches_with_zeros_after_them(ctx, tuning, storage_block, patch):
    processor = processor_of("Siglip2", patch_size=patch, max_num_patches=150, **AS_STORED)
    pictures = [noise((rows * patch, 5 * patch, 3), seed=rows) for rows in (30, 7)]
    pixels(processor, [pictures[0]] * 2)  # The next result gets this one's memory.
    result = processor(pictures, return_tensors="np")
    for found, picture in zip(result["pixel_values"], pictures, strict=True):
        patches = picture.reshape(-1, patch, 5, patch, 3).swapaxes(1, 2).reshape(-1, 3 * patch**2)
        np.testing.assert_allclose(found[: len(patches)], patches, atol=1e-4)
        assert not found[len(patches) :].any()
    assert result["pixel_attention_mask"].sum(1).tolist() == [150, 35]
    assert result["spatial_shapes"].tolist() == [[30, 5], [7, 5]]


@pytest.mark.parametrize("tile", [(12, 10), (9, 11)])
def test_resized_tiles_and_their_overview(ctx, tuning, storage_block, tile):
    (width, height), picture = tile, noise((400, 100, 3))
    settings = {"crop_to_patches": True, "max_patches": 36, "min_patches": 36, "resample": 2}
    processor = processor_of(
        "GotOcr2", size=[height, width], **settings, **AS_STORED | {"do_resize": True}
    )
    *tiles, overview = pixels(processor, texture_of(ctx, picture))

    def resized(*size):
        return np.asarray(Image.fromarray(picture).resize((size[0], 400), 2).resize(size, 2))

    canvas = resized(3 * width, 12 * height).reshape(12, height, 3, width, 3)
    np.testing.assert_allclose(
        tiles, np.einsum("YyXxc->YXcyx", canvas).reshape(36, 3, height, width), atol=1.001
    )
    np.testing.assert_allclose(overview, resized(*tile).transpose(2, 0, 1), atol=1.001)


def test_a_row_of_blocks_past_the_storage_block_is_refused(device, monkeypatch):
    monkeypatch.setattr(device.limits, "storage_block", 20000)
    with pytest.raises(MemoryError, match="One row of patches or tiles"):
        pixels(processor_of("Qwen2VL"), noise((56, 56, 3)))


@pytest.mark.parametrize("name", SMALL)
def test_every_kind_of_source_gives_the_same(ctx, tuning, tmp_path, name):
    batch, run = noise((2, 40, 60, 3)), small(name, 2)
    expected = run(list(batch))
    paths = [tmp_path / f"{index}.png" for index in range(2)]
    for path, picture in zip(paths, batch, strict=True):
        Image.fromarray(picture).save(path)
    textures = [texture_of(ctx, each) for each in batch]
    for source in (
        batch,
        tb.Tensor(batch),
        tb.Tensor(batch.transpose(0, 3, 1, 2), layout="NCHW"),
        tb.Source(batch[..., ::-1], order="bgr"),
        ctx.texture_array((60, 40, 2), 3, batch[:, ::-1].tobytes()),
        [textures[0], ctx.framebuffer(textures[1])],
        [paths[0], Image.open(paths[1])],
    ):
        # Two kernels may round a value differently, and a second resize may do so again.
        np.testing.assert_allclose(run(source), expected, atol=2.001 / 255 / 0.224)
        assert abs(run(source) - expected).mean() < 1e-3


@pytest.mark.parametrize("name", ["Qwen2VL", "Idefics3"])
def test_floats_and_video_frames(ctx, name):
    y, x = np.mgrid[:40, :60]
    picture, run = np.dstack([2 * x + 40, 3 * y + 50, x + y + 60]).astype(np.uint8), small(name)
    for source in (picture / np.float32(255), tb.to_yuv(picture, "yuv444p", range="full")):
        np.testing.assert_allclose(run(source), run(picture), atol=3 / 255 / 0.26)


def test_how_sources_nest(ctx):
    frames, videomae = noise((2, 3, 20, 20, 3)), processor_of("VideoMAE", **SMALL["VideoMAE"])
    expected = np.concatenate([pixels(videomae, list(video)) for video in frames])
    assert expected.shape == (2, 3, 3, 16, 16)
    for videos in (frames, tb.Tensor(frames), list(frames), [[list(each)] for each in frames]):
        np.testing.assert_allclose(pixels(videomae, videos=videos), expected, atol=1e-6)
    samples = [list(frames[0]), [], [frames[1, 0]]]
    result = processor_of("Mllama", size=20)(samples, return_tensors="np")
    assert result["pixel_values"].shape == (3, 3, 4, 3, 20, 20)
    assert result["num_tiles"] == [[1, 1, 1], [], [1]]
    assert pixels(processor_of("ViT", size=20), samples).shape == (4, 3, 20, 20)


@pytest.mark.parametrize("name", SMALL)
def test_a_steady_call_makes_nothing_and_waits_for_nothing(ctx, tuning, name):
    run, textures = small(name), [texture_of(ctx, noise((40, 60, 4), seed=n)) for n in range(2)]
    expected = [run(texture) for texture in textures]
    waits = "ClientWaitSync", "GetBufferSubData", "GetNamedBufferSubData"
    for texture, values in zip(textures, expected, strict=True):
        with steady(), recorded(*waits) as waited:
            result = run(texture, "tb")
        assert (waited, result.location) == ([], "gpu")
        np.testing.assert_array_equal(result.download(), values)
        result.release()


def test_new_boxes_and_new_picture_sizes_compile_nothing(ctx, tuning, rng):
    pose, texture = processor_of("VitPose", size=[16, 12]), texture_of(ctx, noise((40, 60, 4)))
    pose(texture, [rng.uniform(1, 40, (3, 4))], return_tensors="tb")
    with steady():
        pose(texture, [rng.uniform(1, 90, (3, 4))], return_tensors="tb")
    kernels = []
    for size in [(150, 200), (260, 130)]:
        with dispatches() as calls:
            small("Qwen2VL")(texture_of(ctx, noise((*size, 4))))
        kernels.append({each.kernel for _, each in calls})
    assert kernels[0] == kernels[1]


def test_patches_take_no_more_passes_than_a_plain_picture(ctx, tuning):
    texture = texture_of(ctx, noise((150, 200, 4)))
    for _ in range(2):  # A first call also fills a table of weights.
        with dispatches() as plain:
            tb.to_tensor(texture, size=(84, 56), filter="bicubic", round_8bit=True)
        with dispatches() as in_patches:
            small("Qwen2VL")(texture)
    assert len(in_patches) == len(plain)


def test_outputs_belong_to_the_caller(ctx):
    processor, picture = processor_of("Idefics3", **SMALL["Idefics3"]), noise((40, 60, 3))
    for _ in range(2):
        result = processor(picture, return_tensors="np", return_row_col_info=True)
        assert (result["rows"], result["cols"]) == ([[2]], [[3]])
        assert result["pixel_attention_mask"].all()
        result["rows"][0].clear()
        result["pixel_attention_mask"][:] = result["pixel_values"][:] = 0
    assert not processor(picture, return_tensors="tb")["pixel_attention_mask"].flags.writeable


def test_settings_as_attributes_keywords_and_pickles(ctx):
    processor, picture = processor_of("Siglip2", max_num_patches=14), noise((40, 60, 3))
    assert pixels(processor, picture, max_num_patches=6).shape == (1, 6, 768)
    assert pixels(processor, picture).shape == (1, 14, 768)
    twin = copy.copy(processor)
    processor.patch_size = 4
    with pytest.raises(ValueError, match="patch_size"):
        processor.patch_size = 0
    assert b"huggingface" not in pickle.dumps(processor)
    for each in (processor, pickle.loads(pickle.dumps(processor)), Processor(processor)):
        assert (each.patch_size, pixels(each, picture).shape) == (4, (1, 14, 48))
    assert twin.patch_size == 16
    with pytest.raises(TypeError, match="item assignment"):
        processor_of("Idefics3").size["longest_edge"] = 9


def test_frames_are_the_callers_choice(ctx):
    processor, frames = processor_of("Qwen3VL", video=True, **AS_STORED), noise((9, 32, 32, 3))
    with pytest.warns(UserWarning, match="do_sample_frames=False"):
        result = processor(frames, return_tensors="np", return_metadata=True)
    assert result["video_grid_thw"].tolist() == [[5, 2, 2]]
    assert result["video_metadata"][0]["frames_indices"] == list(range(9))


PICTURE = noise((40, 60, 3))


@pytest.mark.parametrize(
    ("name", "source", "keywords", "cause"),
    [
        ("ViT", [], {}, "empty"),
        ("ViT", None, {}, "NoneType"),
        ("ViT", PICTURE, {"sise": 3}, "Did you mean size"),
        ("ViT", PICTURE, {"return_tensors": "tf"}, "return_tensors"),
        ("ViT", PICTURE, {"device": "cuda"}, "device= is for return_tensors='pt'"),
        ("ViT", PICTURE, {"boxes": [[[1, 2, 3, 4]]]}, "boxes= is for ViTPose"),
        ("ViT", PICTURE / 255, {"do_rescale": False}, "Leave do_rescale on"),
        ("ViT", PICTURE / 1, {}, "white=255"),
        ("ViT", [PICTURE, PICTURE[:9]], {"do_resize": False}, "one source at a time"),
        ("Qwen2VL", PICTURE, {"do_resize": False}, "no multiple of 28"),
        ("Qwen2VL", noise((5, 1001, 3)), {}, "200 times"),
        ("Siglip2", noise((64, 64, 3)), {"do_resize": False, "max_num_patches": 9}, "room for 9"),
        ("Siglip2", PICTURE, {"max_num_patches": 2**30}, "2 GiB"),
        ("LlavaNext", PICTURE, {"image_grid_pinpoints": [[2**30 + 1, 2**30]]}, "2 GiB"),
        ("LlavaOnevision", PICTURE, {"image_mean": 0.5}, "Put it in the config"),
        ("VitPose", PICTURE, {}, "boxes is a NoneType"),
        ("VitPose", PICTURE, {"boxes": [[1, 2, 3, 4]]}, "for each of 1 pictures"),
        ("VitPose", PICTURE, {"boxes": [[]]}, "no box"),
        ("VitPose", PICTURE, {"boxes": [[[1, 2, 0, 0]]]}, "empty"),
        ("VitPose", PICTURE, {"boxes": [[[1, np.nan, 3, 4]]]}, "not finite"),
        ("VideoMAE", [PICTURE, PICTURE[:9]], {}, "frames have the sizes"),
        ("VideoMAE", [[PICTURE], [PICTURE] * 2], {}, "lengths"),
        ("VideoMAE", [PICTURE[None]] * 2, {}, "batches of one picture"),
        ("VideoMAE", [PICTURE], {"num_frames": 4}, "frames that you have chosen"),
    ],
)
def test_refusals(ctx, name, source, keywords, cause):
    with pytest.raises(tb.TexbridgeError, match=cause):
        processor_of(name)(source, **{"return_tensors": "np"} | keywords)


def test_it_imports_neither_transformers_nor_pytorch():
    program = """
import sys, numpy, texbridge as tb
processor = tb.presets.Processor({"video_processor_type": "Qwen2VLVideoProcessor"})
result = processor(numpy.zeros((2, 28, 28, 3), "uint8"), return_tensors="np", return_metadata=True)
print(type(result).__name__, {"torch", "transformers"} & sys.modules.keys())
"""
    assert python("-c", program).stdout.strip() == "dict set()"
