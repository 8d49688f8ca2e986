"""The ego's own motion, with the fields and frames of ``nav_msgs/Odometry``."""

from __future__ import annotations

import math
from dataclasses import dataclass

from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.geometry.vectors import Vector3D
from carla_sensor_sim.messages import rep103
from carla_sensor_sim.messages.rep103 import Quaternion, Triple


@dataclass(frozen=True)
class Odometry:
    """REP-103. The pose is in the map; the velocities are in the vehicle's frame."""

    time_ns: int
    position: Triple
    orientation: Quaternion
    linear_velocity: Triple
    angular_velocity: Triple

    @classmethod
    def from_carla(
        cls, time_ns: int, pose: Transform, velocity: Vector3D, turn_rate_deg: Vector3D
    ) -> Odometry:
        """From what a CARLA actor reports, all in the world's frame."""
        return cls(
            time_ns,
            rep103.vector_to_ros(pose.location),
            rep103.rotation_to_ros(pose.rotation),
            rep103.vector_to_ros(pose.inverse_transform_vector(velocity)),
            rep103.turn_rate_to_ros(pose.inverse_transform_vector(turn_rate_deg) * (math.pi / 180)),
        )

    @property
    def speed(self) -> float:
        """Forward, so negative in reverse."""
        return self.linear_velocity[0]

    def is_finite(self) -> bool:
        fields = (*self.position, *self.orientation, *self.linear_velocity, *self.angular_velocity)
        return all(map(math.isfinite, fields))

    def carla_pose(self) -> Transform:
        return Transform(rep103.location_from_ros(self.position), rep103.rotation_from_ros(self.orientation))
