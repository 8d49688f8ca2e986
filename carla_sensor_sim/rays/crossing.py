"""The one test of a ray against a triangle, and the key that ranks its results.

With corners a, b and c relative to the ray's origin, the ray d meets the triangle when d.(b x c), d.(c x a)
and d.(a x b) all have the sign of the volume a.(b x c). The distance is that volume over their sum. Two
triangles that share an edge work out the same product for it, to the last bit, so no ray slips between them.

A key is an int64: the bits of the float32 distance, then the triangle's number in the scene. The least key is
the nearest hit, and a tie goes to the lowest number, whatever the order in which triangles are tried.
"""

from __future__ import annotations

import numpy as np

from carla_sensor_sim.rays.compiling import kernel
from carla_sensor_sim.rays.vectors import Vector, cross, dot

MISS = 0x7F800000_FFFFFFFF
"""The key of an infinite distance and triangle number -1."""

_EDGE_ON = 1e-28
"""A squared volume under this share of the corners' squared lengths is rounding error."""


@kernel(inner=True)
def edge_planes(a: Vector, b: Vector, c: Vector) -> tuple[Vector, Vector, Vector, float]:
    """The inward normals of the planes through the origin and each edge, and the volume: 0 if edge-on."""
    volume = dot(a, cross(b, c))
    if volume < 0.0:
        b, c, volume = c, b, -volume
    if not volume * volume > _EDGE_ON * dot(a, a) * dot(b, b) * dot(c, c):
        volume = 0.0
    return cross(b, c), cross(c, a), cross(a, b), volume


@kernel(inner=True)
def hit_key(distance: float, number: int) -> int:
    return np.int64(np.float32(distance).view(np.int32)) << 32 | number


@kernel(inner=True)
def key_distance(key: int) -> float:
    return np.int32(key >> 32).view(np.float32)
