"""Video frames: their pixel formats, their colour matrices, and PyAV."""
