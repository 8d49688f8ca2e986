"""The interface of whatever drives actors, and the controller that carries them as a script says."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from carla_sensor_sim.geometry.vectors import Vector3D
from carla_sensor_sim.rays.compiling import kernel
from carla_sensor_sim.traffic.frenet import FrenetState
from carla_sensor_sim.traffic.frenet_table import FrenetTable
from carla_sensor_sim.world.actors import MAX_COORDINATE, MAX_SPEED, Actor
from carla_sensor_sim.world.physics.bodies import BodyTable


class ActorArrays(NamedTuple):
    """Some actors, as (N,) arrays."""

    rows: np.ndarray
    """Of their bodies, in the world's table."""
    names: np.ndarray
    blueprints: np.ndarray


class Controller(ABC):
    """Drives some actors. Each has a `FrenetState`, in which a scenario's actions say what it is to do."""

    is_exact: bool
    """An actor is just where its state says. Otherwise it has dynamics, and the state is only the aim."""

    @abstractmethod
    def add(self, actor: Actor, frenet: FrenetState) -> None:
        """Drives that actor from the next tick on."""

    def remove(self, frenet: FrenetState) -> None:
        """Its actor has left the world."""
        raise NotImplementedError

    @abstractmethod
    def before_tick(self, seconds: float) -> None:
        """Gives all its actors their commands for a tick of that length."""

    def after_tick(self) -> None:
        """Reads back what the tick made of them."""
        return


class ScriptedMotion(Controller):
    """Carries any number of actors along their paths, all at once. They yield to nothing."""

    is_exact = True

    def __init__(self, table: FrenetTable, bodies: BodyTable) -> None:
        self._table, self._bodies = table, bodies
        self._actors: dict[int, Actor] = {}
        self.chosen = np.zeros(0, np.int64)
        """The rows of its actors in the table, in order."""

    def add(self, actor: Actor, frenet: FrenetState) -> None:
        self._actors[frenet.index] = actor
        self.chosen = np.union1d(self.chosen, [frenet.index])

    def remove(self, frenet: FrenetState) -> None:
        del self._actors[frenet.index]
        self.chosen = self.chosen[self.chosen != frenet.index]

    def before_tick(self, seconds: float) -> None:
        table, chosen = self._table, self.chosen
        if not len(chosen):
            return
        table.pass_time(chosen, seconds)
        table.travel(chosen)
        body_rows = self._bodies.rows_of(table.rows["actor_id"])
        if (index := _glide(table.rows, chosen, self._bodies.rows, body_rows)) >= 0:
            x, y, yaw, x_speed, y_speed = table.rows[["middle_x", "middle_y", "yaw", "vx", "vy"]].item(index)
            self._actors[index].glide_to(x, y, math.degrees(yaw), Vector3D(x_speed, y_speed))  # It says why.


@kernel
def _glide(rows: np.ndarray, chosen: np.ndarray, bodies: np.ndarray, body_rows: np.ndarray) -> int:
    """`glide_to` for each chosen row's actor. Returns a row that `glide_to` would refuse, or else -1."""
    refused = -1
    for index in chosen:
        row = rows[index]
        is_in_range = max(abs(row.middle_x), abs(row.middle_y)) <= MAX_COORDINATE
        if body_rows[index] < 0 or not (is_in_range and row.vx**2 + row.vy**2 <= MAX_SPEED**2):
            refused = index
            continue
        body = bodies[body_rows[index]]
        body.goal_x, body.goal_y, body.goal_yaw_deg = row.middle_x, row.middle_y, math.degrees(row.yaw)
        body.goal_vx, body.goal_vy, body.gliding, body.parked = row.vx, row.vy, True, row.vx == row.vy == 0.0
    return refused
