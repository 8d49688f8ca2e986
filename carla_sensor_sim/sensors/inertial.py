"""Acceleration from three positions, and the compass."""

from __future__ import annotations

import math

from carla_sensor_sim.geometry.vectors import Vector3D
from carla_sensor_sim.world.actors import Actor


class Parabola:
    """The curve through a point's last three positions. The first two are a position and its velocity."""

    def __init__(self, position: Vector3D, velocity: Vector3D) -> None:
        self._position, self._slope, self._span = Vector3D(*position), Vector3D(*velocity), 0.0

    def advance(self, position: Vector3D, seconds: float) -> Vector3D:
        """Adds the position of ``seconds`` later, and returns the second derivative, in m/s2."""
        slope = (Vector3D(*position) - self._position) / seconds
        acceleration = (slope - self._slope) * (2 / (seconds + self._span))
        self._position, self._slope, self._span = Vector3D(*position), slope, seconds
        return acceleration


class Accelerometer:
    """Follows one actor. For each reading, call `prepare` before the world moves and `read` after."""

    def __init__(self) -> None:
        self._parabola = Parabola(Vector3D(), Vector3D())
        self._teleports: int | None = None
        self._sampled_ns = 0

    def prepare(self, actor: Actor) -> None:
        """Starts from the actor's own motion, at first and after a teleport, so that neither is a spike."""
        if actor.teleports != self._teleports:
            self._parabola = Parabola(actor.get_location(), actor.get_velocity())
            self._teleports, self._sampled_ns = actor.teleports, actor.get_world().elapsed_ns

    def read(self, actor: Actor, gravity: float) -> Vector3D:
        """In m/s2 and the actor's frame. At rest and level it is (0, 0, ``gravity``)."""
        pose, now_ns = actor.get_transform(), actor.get_world().elapsed_ns
        if now_ns == self._sampled_ns:  # No time has passed to take a difference over.
            acceleration = actor.get_acceleration()
        else:
            acceleration = self._parabola.advance(pose.location, (now_ns - self._sampled_ns) / 1e9)
        self._sampled_ns = now_ns
        return pose.inverse_transform_vector(acceleration + Vector3D(z=gravity))


def compass(forward: Vector3D) -> float:
    """Radians from 0 up to 2 pi, from north, which is -y, towards +x. Straight up or down gives pi / 2."""
    if math.hypot(forward.x, forward.y) < 1e-8:
        return math.pi / 2
    angle = math.atan2(forward.x, -forward.y)
    # A yaw of -90 or 270 degrees misses north by a rounding error, which float32 would make a full turn.
    return 0.0 if abs(angle) < 5e-7 else angle % math.tau
