"""The baseline for rays: Embree at its best, with one merged scene and the rays made beforehand."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from embreex import mesh_construction, rtcore_scene

from carla_sensor_sim.geometry.mesh import TriangleMesh

SAME_RANGE_M = 0.01


def embree_caster(
    mesh: TriangleMesh, origin: np.ndarray, directions: np.ndarray, reach: float
) -> Callable[[], np.ndarray]:
    """A call that casts (N, 3) unit directions, and gives (N,) float32 metres: `reach` for a miss."""
    scene = rtcore_scene.EmbreeScene()
    # Centred on the sensor, where float32 is finest.
    mesh_construction.TriangleMesh(scene, (mesh.triangles - origin).astype(np.float32))
    origins, headings = np.zeros(directions.shape, np.float32), directions.astype(np.float32)

    def cast() -> np.ndarray:
        # embreex writes the distances over the limits that it is given.
        return scene.run(origins, headings, dists=np.full(len(headings), reach, np.float32), query="DISTANCE")

    return cast
