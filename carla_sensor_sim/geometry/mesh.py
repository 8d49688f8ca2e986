"""Tagged triangles."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from carla_sensor_sim.geometry.shared import Shared
from carla_sensor_sim.geometry.transform import Transform, transform_points


@dataclass(frozen=True, eq=False)
class TriangleMesh(Shared):
    """Rays hit a triangle from either side, so the order of its corners does not matter."""

    triangles: np.ndarray
    """(N, 3, 3) float64: triangle, corner, xyz, in metres in CARLA's frame."""
    tags: np.ndarray
    """(N,) uint8: each triangle's `CityObjectLabel`."""
    materials: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint8))
    """(N,) uint8: each triangle's `Material`. Left out, all are 0, which colours a triangle by its tag."""

    def __post_init__(self) -> None:
        if not len(self.materials):
            object.__setattr__(self, "materials", np.zeros(len(self.triangles), np.uint8))

    def __len__(self) -> int:
        return len(self.triangles)

    @classmethod
    def tagged(cls, triangles: np.ndarray, tag: int, material: int = 0) -> TriangleMesh:
        corners = np.ascontiguousarray(triangles, dtype=np.float64).reshape(-1, 3, 3)
        return cls(corners, np.full(len(corners), tag, np.uint8), np.full(len(corners), material, np.uint8))

    @classmethod
    def joined(cls, meshes: Iterable[TriangleMesh]) -> TriangleMesh:
        parts = [cls.tagged(np.empty((0, 3, 3)), 0), *meshes]
        return cls(
            np.concatenate([part.triangles for part in parts]),
            np.concatenate([part.tags for part in parts]),
            np.concatenate([part.materials for part in parts]),
        )

    def part(self, kept: np.ndarray) -> TriangleMesh:
        """The triangles that are True in the (N,) bool ``kept``."""
        return TriangleMesh(self.triangles[kept], self.tags[kept], self.materials[kept])

    def placed(self, pose: Transform) -> TriangleMesh:
        return TriangleMesh(transform_points(pose.matrix(), self.triangles), self.tags, self.materials)
