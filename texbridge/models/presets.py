"""The inputs that well-known models were trained on. Each in capitals is a plain `Transform`."""

from texbridge.convert.to_tensor.options import Transform
from texbridge.models.huggingface.families import CLIP_MEAN, CLIP_STD, IMAGENET_MEAN, IMAGENET_STD
from texbridge.models.huggingface.loading import from_huggingface
from texbridge.models.huggingface.processor import Processor
from texbridge.models.huggingface.transforms import MODEL_INPUT, OVER_WHITE

__all__ = ["CLIP", "DETR", "IMAGENET", "VIT", "YOLO", "Processor", "from_huggingface"]

_MODEL_INPUT = Transform(**MODEL_INPUT)
_IMAGENET_VALUES = _MODEL_INPUT.replace(mean=IMAGENET_MEAN, std=IMAGENET_STD)

IMAGENET = _IMAGENET_VALUES.replace(resize=256, size=(224, 224), fit="crop", crop_rounding="even")
VIT = _MODEL_INPUT.replace(size=(224, 224), mean=0.5, std=0.5)
CLIP = _MODEL_INPUT.replace(
    size=(224, 224), fit="crop", filter="bicubic", mean=CLIP_MEAN, std=CLIP_STD, **OVER_WHITE
)
DETR = _IMAGENET_VALUES.replace(resize=800, max_side=1333)
YOLO = _MODEL_INPUT.replace(size=(640, 640), fit="letterbox", pad=114 / 255, antialias=False)
