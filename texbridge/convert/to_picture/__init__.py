"""Tensors to pictures: options, then a spec, then the call."""
