"""The two conversions, side by side, and what they share."""
