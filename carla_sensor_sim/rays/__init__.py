"""Rays against triangles: a raster for grids of rays, and a box tree for all others."""
