"""One row for each processor of transformers that we match, under its class's short name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from texbridge.models.huggingface import canvases, cutting, outputs, steps
from texbridge.models.huggingface.cutting import Cutting
from texbridge.models.huggingface.outputs import Output
from texbridge.models.huggingface.settings import Settings
from texbridge.models.huggingface.steps import PAD_TO_MULTIPLES, PAD_TO_SIZE, Step

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
CLIP_MEAN, CLIP_STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)

# The spellings of `size` that most processors take, and the `resize_rule` of each.
_USUAL_SIZES = {
    "height width": None,
    "shortest_edge": None,
    "longest_edge shortest_edge": None,
    "max_height max_width": "inside",
}
_EXACT_SIZE = {"height width": None}


@dataclass(frozen=True)
class Family:
    """How one processor reads its settings. Unless the row says more, it resizes and normalises."""

    # The settings of a config that says nothing, beyond `COMMON_DEFAULTS`.
    defaults: Mapping[str, Any]
    sizes: Mapping[str, str | None] = field(default_factory=_USUAL_SIZES.copy)
    # Whether it obeys do_center_crop, and the step that do_pad turns on, if it obeys that.
    crops: bool = False
    padding: Step | None = None
    # The steps that it always takes, that come with do_resize, and that other switches turn on.
    always: Step = field(default_factory=dict)
    resizing: tuple[Step, ...] = ()
    switches: Mapping[str, Step] = field(default_factory=dict)
    # Settings that it treats as having this value, whatever the config says.
    fixed: Mapping[str, Any] = field(default_factory=dict)
    # Settings of which we can match only this value, which is also the default.
    requires: Mapping[str, Any] = field(default_factory=dict)
    # Older names of settings, and the beginnings of names that leave the pixels as they are.
    aliases: Mapping[str, str] = field(default_factory=dict)
    ignores: tuple[str, ...] = ()
    restate: Callable[[Settings], Mapping[str, Any]] | None = None

    # The rest is for `Processor`. This restates a config, but not the keywords of a call.
    at_start: Callable[[Settings], Mapping[str, Any]] | None = None
    # Settings that mean something else as keywords, beyond the aliases.
    config_only: tuple[str, ...] = ()
    cutting: Cutting | None = None
    is_video: bool = False
    nests: bool = False  # Whether a flat list of pictures is one sample.
    pixels_name: str = "pixel_values"
    dtype: Callable[[Settings], str] = steps.bytes_unless_scaled
    # Its other outputs. Those that we lack come with the switch that asks for each, if one does.
    outputs: Mapping[str, Output] = field(default_factory=dict)
    lacks: Mapping[str, str | None] = field(default_factory=dict)

    @property
    def takes_boxes(self) -> bool:
        return self.cutting is not None and self.cutting.canvas is None

    def but(self, defaults: Mapping[str, Any], **changes: Any) -> "Family":
        """Return a family like this one, with other defaults."""
        return replace(self, defaults={**self.defaults, **defaults}, **changes)


COMMON_DEFAULTS = {
    "do_convert_rgb": None,
    "do_resize": True, "size": None, "default_to_square": True, "resample": 2,
    "do_center_crop": None, "crop_size": None,
    "do_rescale": True, "rescale_factor": 1 / 255,
    "do_normalize": True, "image_mean": 0.5, "image_std": 0.5,
    "do_pad": None, "pad_size": None,
}  # fmt: skip

_IMAGENET = {"image_mean": IMAGENET_MEAN, "image_std": IMAGENET_STD}
_OPENAI = {"image_mean": CLIP_MEAN, "image_std": CLIP_STD}
_UNNORMALISED = {"do_normalize": False, "image_mean": None, "image_std": None}
_BICUBIC = {"resample": 3}
_OVER_WHITE = {"do_convert_rgb": True}
_SHORT_SIDE = {"default_to_square": False}
_CROP_224 = {"do_center_crop": True, "crop_size": 224}
_DETR_SIZE = {"size": {"shortest_edge": 800, "longest_edge": 1333}, "max_size": 1333}
_LABELS = ("do_reduce_labels", "reduce_labels", "ignore_index", "num_labels")
_PAN_AND_SCAN = ("min_crop_size", "max_num_crops", "min_ratio_to_activate")
_BGR: Step = {"channels": "bgr"}

_PLAIN = Family({"size": [224, 224]}, crops=True, padding=PAD_TO_SIZE)
_UNPADDED = replace(_PLAIN, padding=None)
_RESIZE_ONLY = replace(_UNPADDED, crops=False)
_CLIP = _PLAIN.but({"size": 224} | _SHORT_SIDE | _CROP_224 | _BICUBIC | _OPENAI | _OVER_WHITE)
_MOBILENET = _PLAIN.but({"size": 256} | _SHORT_SIDE | _CROP_224)
_SAM2 = _PLAIN.but(
    {"size": [1024, 1024]} | _IMAGENET | _OVER_WHITE,
    ignores=("mask_",),
    outputs={"original_sizes": outputs.sizes},
)
_TIPS = _PLAIN.but({"size": [448, 448]} | _UNNORMALISED | _OVER_WHITE)
_DETR = Family(
    _DETR_SIZE | _IMAGENET | {"do_pad": True},
    padding=PAD_TO_SIZE,
    fixed=_SHORT_SIDE,
    aliases={"pad_and_return_pixel_mask": "do_pad"},
    ignores=("format", "do_convert_annotations", "return_segmentation_masks"),
    config_only=("size", "max_size"),
    lacks={"pixel_mask": "do_pad"},
)
_MASKFORMER = Family(
    {"size": 800, "max_size": 1333, "size_divisor": 32} | _IMAGENET,
    padding=PAD_TO_SIZE,
    resizing=(steps.resize_to_multiples("size_divisor", "up"),),
    fixed=_SHORT_SIDE | {"do_pad": True},
    ignores=(*_LABELS, "size_divisibility"),
    lacks={"pixel_mask": None},
)
_DPT = Family(
    {"size": [384, 384], "keep_aspect_ratio": False, "ensure_multiple_of": 1, "size_divisor": None}
    | _BICUBIC,
    sizes=_EXACT_SIZE,
    crops=True,
    padding=PAD_TO_MULTIPLES,
    resizing=({"resize_rule": steps.dpt_rule}, {"resize_multiple": steps.dpt_multiple}),
    ignores=_LABELS,
)
_JANUS = Family(
    {"size": [384, 384], "do_pad": True} | _BICUBIC | _OPENAI,
    sizes={"height width": "janus"},
    padding={"size": steps.square_size, "fit": "pad", "pad": steps.mean_as_bytes},
    requires={"do_resize": True, "min_size": 14},
    ignores=("background_color",),
    config_only=("image_mean",),
)
_VILT = Family(
    {"size": 384, "size_divisor": 32, "do_pad": True} | _SHORT_SIDE | _BICUBIC,
    sizes={"longest_edge shortest_edge": "vilt"},
    resizing=(steps.resize_to_multiples("size_divisor", "down"),),
    restate=steps.restate_vilt,
    lacks={"pixel_mask": "do_pad"},
)
_DOC_LAYOUT = _PLAIN.but(
    {"size": [800, 800], "image_mean": 0, "image_std": 1} | _BICUBIC,
    resizing=steps.plain_interpolation(),
)
_OCR = _UNPADDED.but(
    {"apply_ocr": True}, ignores=("ocr_lang", "tesseract_config"), lacks={"words": "apply_ocr"}
)
_TILED = _RESIZE_ONLY.but(
    {"size": [384, 384]} | _BICUBIC | _OPENAI | _OVER_WHITE,
    requires={"crop_to_patches": False},
    ignores=("min_patches", "max_patches", "use_covering_area_grid"),
)

FAMILIES = {
    # Classifiers and backbones
    "Beit": _UNPADDED.but({"crop_size": 224} | _BICUBIC, ignores=_LABELS),
    "Bit": _CLIP,
    "ConvNext": _UNPADDED.but(
        {"size": 384, "crop_pct": 224 / 256} | _SHORT_SIDE | _BICUBIC,
        restate=steps.restate_convnext,
    ),
    "DeiT": _PLAIN.but({"size": [256, 256]} | _CROP_224 | _BICUBIC),
    "DINOv3ViT": _UNPADDED.but(_IMAGENET, resizing=(steps.stays_8bit_unless("do_rescale"),)),
    "EfficientNet": _UNPADDED.but(
        {"size": [346, 346], "crop_size": 289, "rescale_offset": False, "include_top": True}
        | _BICUBIC,
        restate=steps.restate_efficientnet,
    ),
    "Levit": _PLAIN.but(
        {"size": 224} | _SHORT_SIDE | _CROP_224 | _BICUBIC | _IMAGENET, restate=steps.restate_levit
    ),
    "MobileNetV1": _MOBILENET,
    "MobileNetV2": _MOBILENET.but({}, padding=None, ignores=_LABELS),
    "MobileViT": _UNPADDED.but(
        {"size": 224, "do_center_crop": True, "crop_size": 256, "do_flip_channel_order": True}
        | _SHORT_SIDE
        | _BICUBIC,
        switches={"do_flip_channel_order": _BGR},
        fixed={"do_normalize": False},
        ignores=(*_LABELS, "do_flip_channels"),
    ),
    "PoolFormer": _PLAIN.but(
        {"size": 224, "crop_pct": 0.9} | _SHORT_SIDE | _CROP_224 | _BICUBIC | _IMAGENET,
        ignores=("do_resize_and_center_crop",),
        restate=steps.restate_poolformer,
    ),
    "PPLCNet": Family(
        {"resize_short": 256, "size_divisor": 1}
        | {"image_mean": IMAGENET_MEAN[::-1], "image_std": IMAGENET_STD[::-1]}
        | _CROP_224,
        sizes={"height width": "cover"},
        crops=True,
        resizing=(steps.resize_to_multiples("size_divisor", "up"),),
        always=_BGR,
        fixed={"default_to_square": True},
        restate=steps.restate_lcnet,
    ),
    "Pvt": _PLAIN.but(_BICUBIC | _IMAGENET),
    "Tipsv2": _TIPS,
    "ViT": _PLAIN,
    # Pictures with text
    "Blip": _PLAIN.but({"size": [384, 384]} | _BICUBIC | _OPENAI | _OVER_WHITE),
    "BridgeTower": _VILT.but(
        {"size": 288, "do_center_crop": True, "crop_size": {"shortest_edge": 288}} | _OPENAI,
        crops=True,
        restate=steps.restate_bridgetower,
    ),
    "Chameleon": _CLIP.but(
        {"size": 512, "crop_size": 512, "resample": 1}
        | {"rescale_factor": 0.0078, "image_mean": 1, "image_std": 1}
    ),
    "ChineseCLIP": _CLIP,
    "CLIP": _CLIP,
    "DeepseekVL": _JANUS,
    "Flava": _UNPADDED.but(
        _CROP_224 | _BICUBIC | _OPENAI | {"return_image_mask": False},
        requires={"return_codebook_pixels": False},
        ignores=("codebook_", "mask_group_", "input_size_p", "total_mask_p"),
        lacks={"bool_masked_pos": "return_image_mask"},
    ),
    "Gemma3": _RESIZE_ONLY.but(
        _OVER_WHITE | {f"pan_and_scan_{name}": None for name in _PAN_AND_SCAN},
        requires={"do_pan_and_scan": False},
        outputs={"num_crops": outputs.no_crops},
    ),
    "Janus": _JANUS,
    "Llava": _CLIP.but(
        {}, padding={"margin": "square", "pad": steps.mean_as_bytes}, config_only=("image_mean",)
    ),
    "Ovis2": _TILED.but({}, crops=True, lacks={"grids": None}),
    "PI0": _PLAIN.but(
        {"size": {"max_height": 224, "max_width": 224}, "do_pad": True, "pad_size": 224}
        | _SHORT_SIDE
        | _BICUBIC
        | _OVER_WHITE
    ),
    "Pixtral": Family(
        {"size": {"longest_edge": 1024}, "patch_size": 16} | _BICUBIC | _OPENAI | _OVER_WHITE,
        sizes={"longest_edge": "pixtral", "height width": "pixtral"},
        crops=True,
        resizing=({"resize_multiple": steps.pixtral_patch, "resize_rounding": "up"},),
        lacks={"image_sizes": None},
    ),
    "Siglip": _PLAIN.but(_SHORT_SIDE | _BICUBIC | _OVER_WHITE),
    "Vilt": _VILT,
    # Detectors
    "ConditionalDetr": _DETR,
    "DeformableDetr": _DETR,
    "Detr": _DETR,
    "GroundingDino": _DETR,
    "Owlv2": Family(
        {"size": [960, 960]} | _OPENAI | _OVER_WHITE,
        sizes=_EXACT_SIZE,
        padding={"margin": "square", "anchor": "top_left"},
        resizing=({"resize": steps.square_size, "filter": "gaussian", "round_8bit": False},),
        fixed={"resample": 2},
        requires={"do_pad": True},
        aliases={"rescale": "do_rescale"},
    ),
    "OwlViT": _PLAIN.but(
        {"size": [768, 768], "crop_size": 768} | _BICUBIC | _OPENAI | _OVER_WHITE,
        aliases={"rescale": "do_rescale"},
    ),
    "RfDetr": _DETR.but({}, resizing=steps.plain_interpolation("do_rescale")),
    "RTDetr": Family(
        {"size": [640, 640], "do_normalize": False} | _SHORT_SIDE | _IMAGENET,
        padding=PAD_TO_SIZE,
        ignores=_DETR.ignores,
        lacks=_DETR.lacks,
    ),
    "SuperPoint": _RESIZE_ONLY.but(
        {"size": [480, 640]} | _SHORT_SIDE,
        fixed={"do_normalize": False},
        requires={"do_grayscale": False},
    ),
    "Yolos": _DETR.but(
        {},
        sizes=_USUAL_SIZES | {"longest_edge shortest_edge": "yolos"},
        resizing=({"resize_multiple": steps.yolos_multiple, "resize_rounding": "down"},),
    ),
    # Segmentation
    "Eomt": Family(
        {"size": {"shortest_edge": 640, "longest_edge": 640}} | _SHORT_SIDE | _IMAGENET,
        padding={"size": steps.eomt_canvas, "fit": "pad", "anchor": "top_left"},
        requires={"do_resize": True, "do_split_image": False},
        ignores=_LABELS,
        lacks={"patch_offsets": None},
    ),
    "Mask2Former": _MASKFORMER,
    "MaskFormer": _MASKFORMER,
    "OneFormer": Family(
        {"size": _DETR_SIZE["size"]} | _SHORT_SIDE | _IMAGENET | _OVER_WHITE,
        ignores=(*_LABELS, "repo_path", "class_info_file", "metadata", "num_text"),
        lacks={"pixel_mask": None},
    ),
    "Sam": _SAM2.but(
        {"size": {"longest_edge": 1024}, "do_pad": True, "pad_size": 1024},
        sizes={"longest_edge": "sam"},
        lacks={"reshaped_input_sizes": None},
    ),
    "Sam2": _SAM2,
    "Sam3": _PLAIN.but(
        {"size": [1008, 1008]} | _OVER_WHITE, ignores=_SAM2.ignores, outputs=_SAM2.outputs
    ),
    "Sapiens2": _UNPADDED.but(
        {"size": [1024, 768], "crop_size": 224} | _IMAGENET,
        padding={"size": steps.size_of("size"), "fit": "pad", "resize_rule": "inside"},
        requires={"do_resize": True},
        ignores=(*_LABELS, "keypoint_heatmap_"),
    ),
    "Segformer": _RESIZE_ONLY.but({"size": [512, 512]} | _IMAGENET, ignores=_LABELS),
    "SegGpt": _RESIZE_ONLY.but(
        {"size": [448, 448]} | _BICUBIC | _IMAGENET,
        fixed={"do_convert_rgb": False},
        ignores=_LABELS,
    ),
    # Depth and enlargement
    "CHMv2": _DPT.but(
        {"do_resize": False, "keep_aspect_ratio": True, "ensure_multiple_of": 16}
        | {"do_pad": True, "size_divisor": 16}
        | {"image_mean": (0.42, 0.411, 0.296), "image_std": (0.213, 0.156, 0.143)}
    ),
    "DepthPro": Family(
        {"size": [1536, 1536]},
        resizing=steps.plain_interpolation("do_rescale", "do_normalize"),
    ),
    "DPT": _DPT,
    "GLPN": Family(
        {"size_divisor": 32} | _UNNORMALISED,
        sizes={},
        resizing=(steps.resize_to_multiples("size_divisor", "down"),),
    ),
    "PromptDepthAnything": _DPT.but(
        {}, crops=False, fixed={"do_convert_rgb": False}, ignores=("prompt_scale_to_meter",)
    ),
    "Swin2SR": Family(
        {"do_pad": True, "size_divisor": 8},
        padding={
            "multiple_of": lambda settings: settings.pixels("size_divisor"),
            "fit": "pad",
            "anchor": "top_left",
            "min_padding": 1,
            "pad": "symmetric",
        },
        fixed={"do_resize": False, "do_normalize": False},
        aliases={"pad_size": "size_divisor"},
    ),
    "Tipsv2Dpt": _TIPS,
    "ZoeDepth": Family(
        {"size": [384, 512], "keep_aspect_ratio": True, "ensure_multiple_of": 1 / 32}
        | {"do_pad": True},
        sizes=_EXACT_SIZE,
        padding={"margin": "zoedepth", "pad": "reflect"},
        resizing=(
            *_DPT.resizing,
            {"align_corners": True},
            *steps.plain_interpolation("do_rescale"),
        ),
    ),
    # Documents
    "Donut": Family(
        {"size": {"height": 2560, "width": 1920}, "do_pad": True, "do_align_long_axis": False},
        sizes={"height width": "donut"},
        crops=True,
        padding={"size": steps.size_of("size"), "fit": "pad"},
        switches={"do_align_long_axis": {"align_long_axis": True}},
        requires={"do_resize": True, "do_thumbnail": True, "resample": 2},
        restate=steps.restate_donut,
        config_only=("size",),
    ),
    "GotOcr2": _TILED,
    "LayoutLMv2": _OCR.but(
        {}, crops=False, always=_BGR, fixed={"do_rescale": False, "do_normalize": False}
    ),
    "LayoutLMv3": _OCR,
    "PPChart2Table": _PLAIN.but({"size": [1024, 1024]} | _BICUBIC | _OPENAI),
    "PPDocLayoutV2": _DOC_LAYOUT,
    "PPDocLayoutV3": _DOC_LAYOUT,
    "PPDocLayoutV4": _DOC_LAYOUT.but({}, resizing=({"antialias": False},)),
    "TextNet": _UNPADDED.but(
        {"size": 640, "crop_size": 224, "size_divisor": 32} | _SHORT_SIDE | _IMAGENET | _OVER_WHITE,
        sizes={"shortest_edge": None},
        resizing=(steps.resize_to_multiples("size_divisor", "up"),),
    ),
    "UVDoc": Family(
        {"size": [712, 488]} | _UNNORMALISED,
        sizes=_EXACT_SIZE,
        resizing=({"align_corners": True, "antialias": False, "round_8bit": False},),
        always=_BGR,
        fixed={"resample": 2},
        lacks={"original_images": None},
    ),
}

_MERGED = {"patch_size": 14, "temporal_patch_size": 2, "merge_size": 2}
_IN_MERGED_PATCHES = Cutting(
    canvases.if_resizing(canvases.qwen2),
    cutting.merged_patches("copy"),
    cutting.joined,
    in_patches=True,
)
_GLM4V = Family(
    {"size": {"shortest_edge": 112**2, "longest_edge": 28**2 * 15000}}
    | _MERGED
    | _BICUBIC
    | _OPENAI
    | _OVER_WHITE,
    cutting=_IN_MERGED_PATCHES._replace(canvas=canvases.if_resizing(canvases.glm4v)),
    outputs={"image_grid_thw": outputs.still_grids},
)
_QWEN2 = _GLM4V.but(
    {
        "size": {"shortest_edge": 56**2, "longest_edge": 28**2 * 1280},
        "min_pixels": None,
        "max_pixels": None,
    },
    cutting=_IN_MERGED_PATCHES,
    at_start=steps.restate_pixel_budget,
    restate=steps.restate_pixel_budget,
)
_IDEFICS3 = Family(
    {"size": {"longest_edge": 4 * 364}, "max_image_size": {"longest_edge": 364}, "resample": 1}
    | {"do_image_splitting": True, "return_row_col_info": False}
    | _OVER_WHITE,
    requires={"do_pad": True},
    ignores=("video_sampling",),
    cutting=Cutting(
        canvases.idefics3, cutting.tiles(steps.idefics_tile), cutting.by_sample, overview="last"
    ),
    nests=True,
    dtype=steps.always_floats,
    outputs={
        "pixel_attention_mask": outputs.pixel_mask,
        "rows": outputs.splits(1),
        "cols": outputs.splits(0),
    },
)
_LLAVA_TILES = Cutting(
    canvases.llava_next,
    cutting.tiles(steps.llava_tile),
    cutting.by_picture,
    anchor="centre",
    overview="first",
)
_LLAVA_NEXT = _CLIP.but(
    {"image_grid_pinpoints": [[336, 672], [672, 336], [672, 672], [1008, 336], [336, 1008]]},
    padding=None,
    ignores=("aspect_ratio_setting",),
    cutting=_LLAVA_TILES,
    outputs={"image_sizes": outputs.sizes},
)
_CLIPS = _UNPADDED.but(
    {"do_sample_frames": False, "fps": None, "num_frames": None, "return_metadata": False},
    is_video=True,
    nests=True,
    pixels_name="pixel_values_videos",
)
_VIDEOMAE = _CLIPS.but({"size": 224} | _SHORT_SIDE | _CROP_224, pixels_name="pixel_values")
_QWEN_CLIPS = _CLIPS.but(
    _MERGED
    | _BICUBIC
    | _OVER_WHITE
    | {"cap_pixels_per_frame": None, "min_frames": 4, "max_frames": 768},
    outputs={"video_grid_thw": outputs.video_grids},
)
_IN_CLIP_PATCHES = _IN_MERGED_PATCHES._replace(order=cutting.merged_patches("frame"))

# What `Processor` serves: the rows above, and those that no `Transform` can stand for.
PICTURE_PROCESSORS = FAMILIES | {
    # Patches
    "Gemma4": Family(
        {"patch_size": 16, "max_soft_tokens": 280, "pooling_kernel_size": 3}
        | {"do_normalize": False, "image_mean": 0, "image_std": 1}
        | _BICUBIC
        | _OVER_WHITE,
        restate=steps.restate_gemma4,
        cutting=Cutting(
            canvases.if_resizing(canvases.gemma4),
            cutting.patches,
            cutting.by_picture,
            steps.gemma4_patches,
            in_patches=True,
        ),
        outputs={
            "image_position_ids": outputs.patch_positions,
            "num_soft_tokens_per_image": outputs.pooled_counts,
        },
    ),
    "Glm46V": _GLM4V,
    "Glm4v": _GLM4V,
    "Qwen2VL": _QWEN2,
    "Siglip2": Family(
        {"patch_size": 16, "max_num_patches": 256},
        cutting=Cutting(
            canvases.if_resizing(canvases.siglip2),
            cutting.patches,
            cutting.by_picture,
            lambda settings: settings.pixels("max_num_patches"),
            in_patches=True,
        ),
        outputs={"pixel_attention_mask": outputs.patch_mask, "spatial_shapes": outputs.grids},
    ),
    # Tiles
    "GotOcr2": _TILED.but(
        {"crop_to_patches": False, "min_patches": 1, "max_patches": 12},
        requires={"do_resize": True},
        cutting=Cutting(
            canvases.internvl, cutting.tiles(steps.tile_size), cutting.joined, overview="last"
        ),
        outputs={"num_patches": outputs.block_counts},
    ),
    "Idefics3": _IDEFICS3,
    "Llama4": Family(
        {"size": [336, 336], "max_patches": 16, "resize_to_max_canvas": False} | _OVER_WHITE,
        requires={"do_resize": True},
        cutting=Cutting(
            canvases.llama4, cutting.tiles(steps.square_size), cutting.joined, overview="last"
        ),
        dtype=steps.llama4_dtype,
        outputs={"aspect_ratios": outputs.grids},
    ),
    "LlavaNext": _LLAVA_NEXT,
    "LlavaOnevision": _LLAVA_NEXT.but(
        {"size": [384, 384], "do_center_crop": None, "crop_size": None}
        | {"image_grid_pinpoints": [[384 * a, 384 * b] for a in range(1, 7) for b in range(1, 7)]},
        config_only=("image_mean",),
        cutting=_LLAVA_TILES._replace(canvas=canvases.llava_onevision),
        outputs={"image_sizes": outputs.sizes, "batch_num_images": outputs.picture_counts},
    ),
    "Mllama": Family(
        {"size": [224, 224], "max_image_tiles": 4} | _OVER_WHITE,
        cutting=Cutting(
            canvases.mllama,
            cutting.tiles(steps.square_size),
            cutting.by_sample_and_picture,
            lambda settings: settings.count("max_image_tiles"),
        ),
        nests=True,
        dtype=steps.always_floats,
        outputs={
            "aspect_ratio_ids": outputs.grid_numbers,
            "aspect_ratio_mask": outputs.tile_mask,
            "num_tiles": outputs.tile_counts,
        },
    ),
    "SmolVLM": _IDEFICS3,
    # Boxes and frames
    "VitPose": Family(
        {"size": [256, 192], "normalize_factor": 200.0} | _IMAGENET,
        always={"antialias": False},
        fixed={"resample": 2},
        requires={"do_affine_transform": True},
        cutting=Cutting(None, cutting.tiles(steps.tile_size), cutting.joined),
    ),
    "VideoMAE": _VIDEOMAE,
}
VIDEO_PROCESSORS = {
    "Qwen2VL": _QWEN_CLIPS.but(
        {"size": {"shortest_edge": 28**2 * 128, "longest_edge": 28**2 * 768}}
        | {"min_pixels": None, "max_pixels": None, "max_video_tokens": 128000}
        | _OPENAI,
        cutting=_IN_CLIP_PATCHES._replace(canvas=canvases.if_resizing(canvases.qwen2_video)),
        at_start=steps.restate_pixel_budget,
        restate=steps.restate_pixel_budget,
    ),
    "Qwen3VL": _QWEN_CLIPS.but(
        {"size": {"shortest_edge": 32**2 * 128, "longest_edge": 32**2 * 768}}
        | {"patch_size": 16, "max_video_tokens": 768, "do_sample_frames": True, "fps": 2},
        ignores=("max_image_size", "max_duration"),
        cutting=_IN_CLIP_PATCHES._replace(canvas=canvases.if_resizing(canvases.qwen3_video)),
    ),
    "Sam2Video": _CLIPS.but(
        {"size": [1024, 1024]} | _IMAGENET | _OVER_WHITE,
        sizes=_EXACT_SIZE,
        outputs={
            "original_sizes": outputs.video_sizes,
            "reshaped_input_sizes": outputs.resized_video_sizes,
        },
    ),
    "VideoMAE": _VIDEOMAE.but(_OVER_WHITE),
    "VJEPA2": _CLIPS.but(
        {"do_center_crop": True, "crop_size": 256} | _IMAGENET, at_start=steps.restate_vjepa2
    ),
}

# The `model_type` of models that borrow another model's processor, for configs that name none.
BORROWERS = {
    "Beit": ("data2vec-vision",),
    "Bit": ("dinov2", "focalnet", "hiera"),
    "Blip": ("blip-2", "instructblip"),
    "CLIP": ("altclip", "git", "groupvit", "xclip"),
    "ConvNext": ("convnextv2", "cvt", "regnet", "resnet"),
    "Detr": ("table-transformer",),
    "DPT": ("depth_anything",),
    "ViT": ("clipseg", "dinat", "ijepa", "swin", "swinv2", "vit_mae", "vit_msn"),
}
