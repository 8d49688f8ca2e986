"""The walkers of a client's crowd. The client finds their way, and tells the server every step."""

from __future__ import annotations

from typing import cast

import numpy as np

from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.geometry.vectors import Location, Vector3D
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.wire.labels import CityObjectLabel
from carla_sensor_sim.world.actors import MAX_SPEED, Walker
from carla_sensor_sim.world.control import WalkerControl
from carla_sensor_sim.world.world import World

_AFTERLIFE_NS = 10 * 10**9
_FURTHEST_STEP = 0.5  # Metres beyond what its speed explains. Any further is a teleport.


class Crowd:
    """Moves a world's walkers for their controllers, and knows which of them are dead."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._dead_until_ns: dict[Walker, int] = {}

    def lead(self, walker: Walker, pose: Transform, speed: float) -> None:
        """``pose`` is that of its feet."""
        if walker in self._dead_until_ns:
            raise InputError(f"{walker} is dead")
        if not self.step(np.array([(walker.id, *pose.location, *pose.rotation, speed)]))[0]:
            (x, y, z), box = pose.location, walker.bounding_box
            walker.set_transform(Transform(Location(x, y, z + box.extent.z - box.location.z), pose.rotation))
            walker.set_target_velocity(pose.get_forward_vector() * speed)

    def step(self, states: np.ndarray) -> np.ndarray:
        """Has the next tick take walkers along the ground, to (N, 8) ids, places, angles and speeds.

        The (N,) bool says which could be: those that are a step away, with physics off as under a controller.
        """
        table, ids = self._world._physics.bodies, states[:, 0].astype(np.int64)
        if not len(table.rows):
            return np.zeros(len(states), bool)
        rows, bodies = table.rows_of(ids), table.rows
        ways = states[:, 1:4] - np.column_stack([bodies[axis][rows] for axis in "xyz"])
        reach = _FURTHEST_STEP + states[:, 7].clip(0, MAX_SPEED) * self._world.delta_seconds
        can = (rows >= 0) & (bodies["tag"][rows] == CityObjectLabel.Pedestrians) & ~bodies["simulated"][rows]
        can &= (np.linalg.norm(ways, axis=1) <= reach) & (np.abs(states[:, 4:]) <= MAX_SPEED).all(axis=1)
        can &= ~np.isin(ids, [walker.id for walker in self._dead_until_ns])

        rows, (_, x, y, _, _, yaw_deg, _, speeds) = rows[can], states[can].T
        # It turns to face its way only by degrees, so its velocity is along the step.
        headings, ahead = np.arctan2(ways[can, 1], ways[can, 0]), np.exp(1j * np.radians(yaw_deg))
        velocities = np.abs(speeds) * np.exp(1j * headings) * ways[can, :2].any(axis=1)
        bodies["goal_x"][rows], bodies["goal_y"][rows], bodies["goal_yaw_deg"][rows] = x, y, yaw_deg
        bodies["goal_vx"][rows], bodies["goal_vy"][rows] = velocities.real, velocities.imag
        bodies["walk_vx"][rows], bodies["walk_vy"][rows] = speeds * ahead.real, speeds * ahead.imag
        bodies["gliding"][rows] = True
        walkers = cast("list[Walker]", self._world.get_actors(ids[can].tolist()))
        for walker, way, speed in zip(walkers, ahead.tolist(), speeds.tolist(), strict=True):
            walker._control = WalkerControl(Vector3D(way.real, way.imag), speed)
        return can

    def kill(self, walker: Walker) -> None:
        """It stops, and gives way to the vehicle that hit it."""
        self._dead_until_ns.setdefault(walker, self._world.elapsed_ns + _AFTERLIFE_NS)
        walker.apply_control(WalkerControl())
        walker.set_simulate_physics(True)

    def take_departed(self) -> list[Walker]:
        """Those that died ten seconds ago, which is when CARLA removes them."""
        due = [walker for walker, end in self._dead_until_ns.items() if end <= self._world.elapsed_ns]
        for walker in due:
            del self._dead_until_ns[walker]
        return [walker for walker in due if walker.is_alive]
