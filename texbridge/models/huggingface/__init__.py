"""Preparing pictures as the configs of Hugging Face and timm models say."""
