"""Vectors, transforms, boxes and meshes in CARLA's left-handed frame."""
