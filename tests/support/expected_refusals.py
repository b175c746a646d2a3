"""The changes of the sweep that transformers takes and we refuse. Any other refusal fails it.

Each change comes with the processors that refuse it, without "ImageProcessor" or "Processor".
"""

_WITH_OWN_RESIZE = "DeepseekVL Donut Eomt GotOcr2 Janus Sapiens2"
_LLAVA = "LlavaNext LlavaOnevision"
_PADDING_WITH_MEAN = "DeepseekVL Janus Llava LlavaOnevision"
_CROP = "do_center_crop=True crop_size=41"
_MEAN = "do_normalize=True image_mean=[0.2, 0.4, 0.7] image_std=[0.3, 0.5, 0.9]"
_GAIN = "do_normalize=True image_mean=0.3 image_std=0.6 rescale_factor=0.00784314"
_PAD_MEAN = "do_pad=True image_mean=[0.9, 0.1, 0.3]"
_IN_LEVELS = "do_rescale=False image_mean=[120.0, 110.0, 100.0] image_std=[60.0, 61.0, 62.0]"

IN_A_CONFIG = {
    # Steps that we lack
    "crop_to_patches=True": "Ovis2",
    "do_grayscale=True": "SuperPoint",
    "do_split_image=True": "Eomt",
    "return_codebook_pixels=True": "Flava",
    # Steps that we cannot leave out
    **{f"do_affine_transform={off}": "VitPose" for off in (False, None)},
    **{f"do_pad={off}": "Idefics3 Owlv2 SmolVLM" for off in (False, None)},
    **{f"do_resize={off}": _WITH_OWN_RESIZE for off in (False, None)},
    **{f"do_thumbnail={off}": "Donut" for off in (False, None)},
    # A crop together with padding, or with another crop
    _CROP: f"CHMv2 ConvNext Donut PI0 Sam {_LLAVA}",
    f"{_CROP} do_resize=False": f"CHMv2 PI0 Sam {_WITH_OWN_RESIZE} {_LLAVA}",
    f"{_CROP} do_pad=True pad_size=48": (
        "Bit Blip CHMv2 CLIP Chameleon ChineseCLIP ConvNext DeiT Donut Levit MobileNetV1 OwlViT "
        "PI0 PPChart2Table PPDocLayoutV2 PPDocLayoutV3 PPDocLayoutV4 PoolFormer Pvt Sam Sam2 Sam3 "
        f"Sapiens2 Siglip Tipsv2 Tipsv2Dpt ViT {_LLAVA}"
    ),
    "do_center_crop=True crop_size={'height': 50, 'width': 161}": f"CHMv2 ConvNext Donut {_LLAVA}",
    # Values that bfloat16 rounds badly
    **dict.fromkeys([_MEAN, _GAIN, _PAD_MEAN, "rescale_factor=0.00313725"], "Llama4"),
    # Filters
    "resample=0": "Donut Gemma4",
    "do_pad=True resample=0": "Donut Gemma4",
    "resample=1": "Donut",
    "resample=3": "Donut",
    "do_rescale=False do_normalize=False resample=3": "Donut",
    "resample=4": "Mllama",  # transformers takes these two only where it has nothing to resize.
    "resample=5": "Mllama",
    "resample=None": "GLPN Siglip2",
    # Sizes
    "min_size=11": "DeepseekVL Janus",
    "resize_short=None": "PPLCNet",
    "size=None": (
        "ConditionalDetr DeformableDetr Detr Donut GroundingDino Mask2Former MaskFormer Qwen2VL "
        "Qwen2VLVideo RfDetr Yolos"
    ),
    "size=75": "LlavaNext",
    "size=75 default_to_square=True": "LlavaNext",
    "size=75 default_to_square=False": "GotOcr2 LlavaNext Sam2VideoVideo",
    "size=[70, 90]": f"Owlv2 {_LLAVA}",
    "size={'height': 85, 'width': 58}": f"Owlv2 {_LLAVA}",
    "size={'max_height': 70, 'max_width': 101}": "GotOcr2 Sam2VideoVideo",
    "size={'shortest_edge': 67}": "GotOcr2 LlavaNext Sam2VideoVideo",
    "size={'shortest_edge': 67, 'longest_edge': 140}": (
        "BridgeTower ConvNext GotOcr2 Idefics3 Levit LlavaNext Pixtral PoolFormer Sam2VideoVideo "
        "SmolVLM TextNet Vilt"
    ),
}

# As keywords, transformers reads these otherwise than in a config, or picks frames.
ONLY_IN_A_CALL = {
    f"{_CROP} do_pad=True pad_size=48": "Swin2SR",
    "do_center_crop=False do_pad=True pad_size={'height': 430, 'width': 500}": "Swin2SR",
    **dict.fromkeys([_MEAN, _GAIN, _PAD_MEAN, _IN_LEVELS], _PADDING_WITH_MEAN),
    "size=75": "Donut",
    "size=75 default_to_square=True": "Donut",
    "size=[70, 90]": "Donut Mllama",
    "size={'height': 85, 'width': 58}": "Donut Mllama",
    "do_sample_frames=True": "Sam2VideoVideo VJEPA2Video VideoMAEVideo",
    "fps=5": "Qwen3VLVideo",
}

# `Processor` refuses these at the settings at which they return an output that we do not make.
_LACKING = (
    "BridgeTower ConditionalDetr DeformableDetr Detr Eomt Flava GroundingDino Mask2Former "
    "MaskFormer OneFormer Ovis2 Pixtral RfDetr RTDetr Sam UVDoc Vilt Yolos"
)
LACKING_OUTPUTS = {f"{name}ImageProcessor" for name in _LACKING.split()}


def label_of(change):
    return " ".join(
        f"{key}={value:g}" if isinstance(value, float) else f"{key}={value}"
        for key, value in change.items()
    )


def expected_for(name, table):
    short = name.removesuffix("Processor").removesuffix("Image")
    return {change for change, names in table.items() if short in names.split()}
