"""Drawing what a model found: boxes, keypoints and instance masks."""
