"""The one place where CARLA's left-handed frame (y right, degrees) meets ROS's (y left, radians)."""

from __future__ import annotations

import math

import numpy as np

from carla_sensor_sim.geometry.transform import Rotation
from carla_sensor_sim.geometry.vectors import Location, Vector3D

Triple = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
"""x, y, z, w."""


def vector_to_ros(vector: Vector3D) -> Triple:
    """For points, velocities and accelerations."""
    return float(vector.x), 0.0 - vector.y, float(vector.z)


def location_from_ros(point: Triple) -> Location:
    return Location(point[0], 0.0 - point[1], point[2])


def turn_rate_to_ros(rate: Vector3D) -> Triple:
    """An axis of rotation mirrors the other way from a vector. Both sides are in rad/s."""
    return 0.0 - rate.x, float(rate.y), 0.0 - rate.z


def rotation_to_ros(rotation: Rotation) -> Quaternion:
    roll, pitch, yaw = (math.radians(angle) / 2 for angle in (rotation.roll, -rotation.pitch, -rotation.yaw))
    cr, cp, cy = math.cos(roll), math.cos(pitch), math.cos(yaw)
    sr, sp, sy = math.sin(roll), math.sin(pitch), math.sin(yaw)
    return (
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
        cr * cp * cy + sr * sp * sy,
    )


def rotation_from_ros(quaternion: Quaternion) -> Rotation:
    x, y, z, w = quaternion
    return Rotation.from_axes(
        Vector3D(1 - 2 * (y * y + z * z), -2 * (x * y + z * w), 2 * (x * z - y * w)),
        Vector3D(-2 * (x * y - z * w), 1 - 2 * (x * x + z * z), -2 * (y * z + x * w)),
        Vector3D(2 * (x * z + y * w), -2 * (y * z - x * w), 1 - 2 * (x * x + y * y)),
    )


def points_to_ros(points: np.ndarray) -> np.ndarray:
    """A copy of a structured array with ``x``, ``y`` and ``z`` fields, with y to the left."""
    mirrored = points.copy()
    mirrored["y"] = 0.0 - points["y"]
    return mirrored
