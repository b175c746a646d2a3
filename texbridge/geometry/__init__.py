"""Regions, mappings, and the steps that place a picture. Nothing here needs GL."""
