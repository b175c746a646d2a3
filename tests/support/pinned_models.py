"""Fetch the models that the tests use, each at one revision, as if that were its newest.

`scripts/test --all` runs this with HF_HUB_CACHE set, and then the tests offline. So the demos and
the manual load these very files by name.
"""

from pathlib import Path

from huggingface_hub import snapshot_download

CONFIGS, WHOLE = ["*.json"], ["*.json", "*.txt", "model.safetensors"]
MODELS = {
    "HuggingFaceTB/SmolVLM-256M-Instruct": ("d039ab0d4b9311b617e8ffec1d06c8464364aeb3", WHOLE),
    "facebook/detr-resnet-50": ("1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b", WHOLE),
    "facebook/dinov2-small": ("ed25f3a31f01632728cabb09d1542f84ab7b0056", WHOLE),
    "google/vit-base-patch16-224": ("3f49326eb077187dfe1c2a2bb15fbd74e6ab91e3", CONFIGS),
    "microsoft/resnet-50": ("34c2154c194f829b11125337b98c8f5f9965ff19", WHOLE),
    "timm/resnet18.a1_in1k": ("491b427b45c94c7fb0e78b5474cc919aff584bbf", CONFIGS),
}

if __name__ == "__main__":
    for name, (revision, files) in MODELS.items():
        snapshot = Path(snapshot_download(name, revision=revision, allow_patterns=files))
        references = snapshot.parents[1] / "refs"
        references.mkdir(exist_ok=True)
        (references / "main").write_text(revision)
