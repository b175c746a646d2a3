"""Turning the configs of Hugging Face and timm models into a `Transform`."""
