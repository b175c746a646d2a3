"""Picture and .npy files, and their metadata."""
