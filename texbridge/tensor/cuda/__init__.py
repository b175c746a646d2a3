"""Moving tensors between GL and CUDA on the device, without touching the CPU."""
