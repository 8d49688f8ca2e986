"""``sensor.lidar.ray_cast_semantic``: a rotating lidar with no noise, whose points say what they hit."""

from __future__ import annotations

import numpy as np

from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.geometry.vectors import Vector3D
from carla_sensor_sim.rays.mesh_rays import SensorRays
from carla_sensor_sim.sensors.attributes import read_description
from carla_sensor_sim.sensors.lidar_returns import cosines_and_sines
from carla_sensor_sim.sensors.lidar_sweep import LidarSweep, SweepDescription
from carla_sensor_sim.sensors.ranging import RangingSensor
from carla_sensor_sim.wire.kinds import SensorKind
from carla_sensor_sim.wire.lidar import SEMANTIC_POINT, SemanticLidarScan
from carla_sensor_sim.world.blueprint import ActorBlueprint


class SemanticLidar(RangingSensor):
    kind = SensorKind.SEMANTIC_LIDAR

    def __init__(self, blueprint: ActorBlueprint) -> None:
        self._sweep = LidarSweep(read_description(SweepDescription, blueprint))
        counts = np.zeros(len(self._sweep.elevations))
        self._raw_data = SemanticLidarScan(0.0, counts, np.empty(0, SEMANTIC_POINT)).to_bytes()

    def check_interval(self, seconds: float) -> None:
        self._sweep.rays_per_channel(seconds)

    def sense(self, rays: SensorRays, pose: Transform, velocity: Vector3D, seconds: float) -> bytes:
        azimuths = self._sweep.advance(seconds)
        if len(azimuths):  # Otherwise the last scan goes out again, as in CARLA.
            self._raw_data = self._scan(rays, pose.matrix(), azimuths).to_bytes()
        return self._raw_data

    def _scan(self, rays: SensorRays, pose: np.ndarray, azimuths: np.ndarray) -> SemanticLidarScan:
        elevations = self._sweep.elevations
        hits = rays.scene.scan(pose, elevations, azimuths, self._sweep.range)
        is_met = np.isfinite(hits.distance)
        met = np.flatnonzero(is_met)
        level, rise = cosines_and_sines(elevations).T[:, :, None]
        ahead, aside = cosines_and_sines(azimuths).T
        x, y, z = (part.ravel()[met] for part in np.broadcast_arrays(level * ahead, level * aside, rise))
        distances, normals = hits.distance[met], hits.normal[met]
        # Written out because a matrix product goes through BLAS, whose last bits depend on the processor.
        turn = pose.astype(np.float32)
        facing = sum(
            normals[:, axis] * (row[0] * x + row[1] * y + row[2] * z) for axis, row in enumerate(turn)
        )

        points = np.empty(len(met), SEMANTIC_POINT)
        points["x"], points["y"], points["z"] = x * distances, y * distances, z * distances
        points["cos_inc_angle"] = np.minimum(np.abs(facing), 1)
        points["object_idx"], points["object_tag"] = rays.actor_ids(hits.actor_id[met]), hits.tag[met]
        counts = is_met.reshape(len(elevations), -1).sum(axis=1)
        return SemanticLidarScan(float(self._sweep.angle), counts, points)
