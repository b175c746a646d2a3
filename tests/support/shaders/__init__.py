"""What `scripts/check-shaders` runs: the checks that stand in for a GPU's driver."""
