"""Every case, and the sizes that it runs at unless others are asked for."""

import re
from functools import partial
from importlib.util import find_spec

import torch

from benchmarks import (
    calls,
    cuda,
    drawing,
    effects,
    inputs,
    outputs,
    pipelines,
    processors,
    programs,
    tensors,
    video,
    warps,
)

SIZES = {
    "64": (64, 64),
    "224": (224, 224),
    "720p": (1280, 720),
    "odd": (1531, 977),
    "1080p": (1920, 1080),
    "4K": (3840, 2160),
    "8K": (7680, 4320),
}
PRESETS = ("IMAGENET", "VIT", "CLIP", "DETR", "YOLO")
NO_SIZE = "-"
_SOURCES = ("framebuffer", "array", "PyTorch tensor", "Pillow image", "JPEG file", "PNG file")

# These run only beside another version, with calls.ENVIRONMENT.
CALLS = {
    "a warm call to a tensor": calls.to_tensor,
    "a warm call to a tensor, no out=": partial(calls.to_tensor, reuse=False),
    "a warm call to a texture": calls.to_texture,
    "a changing scale": partial(calls.to_tensor, scaled=True),
    "a changing opacity": partial(calls.to_texture, blended=True),
    "a moving crop": partial(calls.moving_regions, 1),
    "its paste": partial(calls.moving_pastes, 1),
    "6 moving pastes with feathered edges": partial(calls.moving_pastes, 6, feather=1),
    "a list of 300 textures": partial(calls.texture_list, 300),
    "200 moving regions": partial(calls.moving_regions, 200),
    "200 moving regions as an array": partial(calls.moving_regions, 200, as_array=True),
}

# These start processes of their own, or never reach the driver.
NOT_IN_A_FRAME = re.compile("^(import|texbridge |read one element)|CUDA")


def dimensions(size):
    """Return the width and height of a name in `SIZES` or of "640x480"; None for `NO_SIZE`."""
    if match := re.fullmatch(r"(\d+)x(\d+)", size):
        return int(match[1]), int(match[2])
    return None if size == NO_SIZE else SIZES[size]


def has_cuda_peers():
    # Counting the devices does not start CUDA, which would then be of no use in a forked process.
    return bool(torch.version.cuda and torch.cuda.device_count() and find_spec("torchgl"))


def cases():
    """Return {name: (a function from a size to a Case, the names of its usual sizes)}."""
    wide, usual, large = ["224", "odd", "1080p", "4K"], ["224", "odd", "1080p"], ["odd", "1080p"]
    found = {
        "texture to NHWC float32": (inputs.interleaved, wide),
        "texture to NHWC float32, no out=": (partial(inputs.interleaved, reuse=False), ["1080p"]),
        "texture to NHWC uint8": (partial(inputs.interleaved, dtype="uint8"), wide),
        "texture to NCHW float32": (inputs.planar, wide),
        "texture to NCHW float16": (partial(inputs.planar, dtype="float16"), usual),
        "8 textures to NCHW float32": (partial(inputs.planar, count=8), ["224", "720p"]),
        "depth texture to distance": (inputs.depth, usual),
    }
    for name in PRESETS:
        found[f"texture to {name}"] = partial(inputs.preset, name=name), wide
    for source in _SOURCES:
        sizes = usual if source in ("array", "Pillow image", "JPEG file") else ["224", "1080p"]
        found[f"{source} to VIT"] = partial(inputs.preset, name="VIT", source=source), sizes
    for count in (1, 8, 256):
        found[f"regions to 112×112: {count}"] = partial(inputs.regions, count=count), large
    decoded = partial(video.decoded_frame, name="VIT")
    found |= {
        "isolated regions: 8": (partial(inputs.regions, count=8, isolate=True), large),
        "rotated regions: 8": (inputs.rotated_regions, large),
        "texture to YOLO, multiple_of=32": (
            partial(inputs.preset, name="YOLO", multiple_of=32),
            large,
        ),
        "flipped and padded by reflection": (inputs.reflected, large),
        "cut-out over a background": (inputs.cut_out, usual),
        "I420 frame to YOLO": (video.raw_frame, wide),
        "decoded frame to YOLO": (partial(video.decoded_frame, name="YOLO"), wide),
        "decoded frame to VIT": (decoded, usual),
        "decoded 10-bit frame to VIT": (partial(decoded, format="yuv420p10le"), large),
        "NHWC float32 to NV12": (video.to_nv12, wide),
        "NHWC float32 to texture": (outputs.interleaved, wide),
        "NHWC float32 to texture, dithered": (outputs.dithered, large),
        "NHWC float16 to texture": (partial(outputs.interleaved, dtype="float16"), usual),
        "NHWC uint8 to texture": (outputs.from_bytes, wide),
        "NCHW float32 to texture": (outputs.planar, wide),
        "NHWC float32 to Pillow image": (outputs.to_image, usual),
        "512×512 to the screen": (outputs.to_screen, large),
        "tetrahedral LUT": (outputs.graded, usual),
        "trilinear LUT": (partial(outputs.graded, interpolation="trilinear"), ["1080p"]),
        "ACES view": (outputs.aces_view, ["224", "1080p"]),
        "colormap": (outputs.colormap, wide),
        "21-class overlay, enlarged 8 times": (outputs.overlay, usual),
        "21-class overlay, same size": (partial(outputs.overlay, shrink=1), ["224", "1080p"]),
        "21-class logits to labels": (pipelines.labels, usual),
        "21 channels resized": (pipelines.wide_resize, usual),
        "matte": (pipelines.matte, wide),
        "tiles out and back": (pipelines.tiles, usual),
        "256 pasted regions": (pipelines.pasted_regions, large),
        "a moving paste": (partial(warps.feathered, count=1), large),
        "6 feathered pastes": (partial(warps.feathered, count=6), large),
        "8 faces aligned": (warps.faces, large),
        "8 faces pasted back": (warps.pasted_faces, large),
        "page rectified": (warps.page, usual),
        "lens undistorted": (warps.lens, usual),
        "blur, sigma 2": (partial(effects.blur, sigma=2), usual),
        "blur, sigma 16": (partial(effects.blur, sigma=16), usual),
        "blur, sigma 64": (partial(effects.blur, sigma=64), ["1080p"]),
        "texture to VIT through a LUT": (effects.graded_input, usual),
        "8 crops with colour jitter": (effects.jitter, large),
        "frame stack": (effects.frame_stack, usual),
        "G-buffer": (pipelines.g_buffer, usual),
        "draw 50 labelled boxes": (drawing.boxes, ["640x360", *wide[1:]]),
        "draw 10 skeletons": (drawing.skeletons, ["640x360", *wide[1:]]),
        "draw 20 masks": (drawing.masks, ["640x360", *wide[1:]]),
        "draw 20 masks, enlarged 3 times": (partial(drawing.masks, shrink=3), large),
        "read one element": (tensors.element, [NO_SIZE]),
        "download": (tensors.download, usual),
        "readback": (tensors.readback, usual),
        "upload": (tensors.upload, usual),
        "astype float16": (partial(tensors.rearranged, method="astype", argument="float16"), usual),
        "astype uint8": (partial(tensors.rearranged, method="astype", argument="uint8"), usual),
        "to_layout": (partial(tensors.rearranged, method="to_layout", argument="NCHW"), usual),
        "import": (programs.importing, [NO_SIZE]),
    }
    for family in processors.FAMILIES:
        for source in processors.SOURCES:
            build = partial(processors.processor, family=family, source=source)
            found[f"{source} to the processor of {family}"] = build, ["224", "1080p"]
    for kind, suffix in {"JPEG": ".jpg", "PNG": ".png"}.items():
        name = f"texbridge grade, {programs.FILES} {kind} files"
        found[name] = partial(programs.grade, suffix=suffix), ["1080p"]
    found[f"texbridge to-tensor, {programs.FILES} JPEG files"] = programs.to_tensor, ["1080p"]
    if has_cuda_peers():
        found["texture to VIT on CUDA"] = cuda.to_model, ["1080p", "4K"]
        found["CUDA tensor to texture"] = cuda.from_model, ["1080p", "4K"]
    return found


def chosen(pattern, sizes=None):
    """Yield the name, the size and the builder of each row whose name matches."""
    for name, (build, usual) in cases().items():
        if re.search(pattern, name):
            for size in usual if usual == [NO_SIZE] else sizes or usual:
                yield name, size, build
