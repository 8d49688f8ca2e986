"""The cameras: one ray through the centre of each pixel."""
