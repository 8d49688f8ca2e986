"""Keeping an entity's Frenet state up with a body that something else moves."""

from __future__ import annotations

from carla_sensor_sim.scenario.engine.entity import Entity
from carla_sensor_sim.traffic.paths import Path, PlanePose, StraightPath, wrapped

_EXACT_M = 1e-4


def measure_from(own: Entity, path: Path, near: float, pose: PlanePose) -> None:
    """Puts it at ``pose``, by ``path`` at about the distance ``near``. Forecasts then follow that path."""
    for _ in range(6):
        base = path.pose_at(near)
        ahead, right = base.offset_of(pose.x, pose.y)
        if abs(ahead) < _EXACT_M:
            own.frenet.put(path, near, right, wrapped(pose.yaw - base.yaw))
            return
        near += ahead
    own.frenet.put(StraightPath(pose), 0.0, 0.0)  # It is outside a corner, or far from the path.
