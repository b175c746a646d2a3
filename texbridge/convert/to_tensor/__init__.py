"""Pictures to tensors: options, then a spec, then the call."""
