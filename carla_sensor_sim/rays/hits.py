"""What a batch of rays met."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from carla_sensor_sim.rays.compiling import kernel
from carla_sensor_sim.rays.layer import Layer
from carla_sensor_sim.rays.lazy import lazy
from carla_sensor_sim.rays.vectors import corners, cross, dot, frame_of, minus, point_in


class Hits:
    """One entry for each of N rays, for the scene as it was when they were cast.

    All but `distance` are worked out on first use, and are 0 for a miss.
    """

    def __init__(self, keys: np.ndarray, layers: Sequence[Layer], origins: np.ndarray) -> None:
        """`keys` is (N,) int64, as in `crossing`. `origins` is (N or 1, 3) float64."""
        self._keys, self._layers, self._origins = keys, layers, origins
        self.distance: np.ndarray = keys.view(np.float32)[1::2].copy()
        """(N,) float32, in metres along the ray: inf for a miss."""

    def __len__(self) -> int:
        return len(self._keys)

    @lazy
    def actor_id(self) -> np.ndarray:
        """(N,) uint32: 0 for the map."""
        actor_ids = np.zeros(len(self), np.uint32)
        for layer, rays, bodies, _ in self._by_layer:
            actor_ids[rays] = layer.actor_ids[bodies]
        return actor_ids

    @lazy
    def tag(self) -> np.ndarray:
        """(N,) uint8: the `CityObjectLabel`."""
        tags = np.zeros(len(self), np.uint8)
        for layer, rays, _, triangles in self._by_layer:
            tags[rays] = layer.pool.mesh.tags[triangles]
        return tags

    @lazy
    def material(self) -> np.ndarray:
        """(N,) uint8: the `Material`."""
        materials = np.zeros(len(self), np.uint8)
        for layer, rays, _, triangles in self._by_layer:
            materials[rays] = layer.pool.mesh.materials[triangles]
        return materials

    @lazy
    def normal(self) -> np.ndarray:
        """(N, 3) float64: the unit normal in the world's frame, on the side that the ray came from."""
        normals = np.zeros((len(self), 3))
        origins = np.broadcast_to(self._origins, normals.shape)
        for layer, rays, bodies, triangles in self._by_layer:
            mesh = np.ascontiguousarray(layer.pool.mesh.triangles, np.float64)
            _fill_normals(mesh, layer.poses, rays, bodies, triangles, origins[rays], normals)
        return normals

    @lazy
    def _by_layer(self) -> list[tuple[Layer, np.ndarray, np.ndarray, np.ndarray]]:
        """For each layer, the rays that hit it, and for each of those the body and the pool's triangle."""
        numbers = self._keys & 0xFFFFFFFF
        found = []
        for layer in self._layers:
            rays = np.flatnonzero((numbers >= layer.first_numbers[0]) & (numbers < layer.first_numbers[-1]))
            bodies = np.searchsorted(layer.first_numbers, numbers[rays], side="right") - 1
            triangles = numbers[rays] - layer.first_numbers[bodies] + layer.first_triangles[bodies]
            found.append((layer, rays, bodies, triangles))
        return found


@kernel
def _fill_normals(
    mesh: np.ndarray,
    poses: np.ndarray,
    rays: np.ndarray,
    bodies: np.ndarray,
    triangles: np.ndarray,
    origins: np.ndarray,
    normals: np.ndarray,
) -> None:
    """The cross product of two edges, pointed at the ray's origin and turned into the world's frame."""
    for hit in range(len(rays)):
        pose = poses[bodies[hit]]
        a, b, c = corners(mesh, triangles[hit])
        origin = point_in(frame_of(pose), (origins[hit, 0], origins[hit, 1], origins[hit, 2]))
        normal = cross(minus(b, a), minus(c, a))
        length = math.copysign(math.sqrt(dot(normal, normal)), dot(normal, minus(origin, a)))
        for axis in range(3):
            # Adding zero turns -0.0 into 0.0, which has other bytes.
            normals[rays[hit], axis] = (
                dot((pose[axis, 0], pose[axis, 1], pose[axis, 2]), normal) / length + 0.0
            )
