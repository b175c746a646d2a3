"""What the demos share: a window, a scene and their options."""
