"""Timing an actor to cross the ego's path just as the ego gets there."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.scenario.engine.actions.base import Rest
from carla_sensor_sim.scenario.engine.actions.speed import SpeedAction, TargetSpeed
from carla_sensor_sim.scenario.engine.actions.synchronize import Synchronize
from carla_sensor_sim.scenario.engine.context import ScenarioContext
from carla_sensor_sim.scenario.engine.entity import Entity, ResolvedPose
from carla_sensor_sim.scenario.engine.positions import Position
from carla_sensor_sim.scenario.scene import ARRIVAL_REACH_M, KPH, Arrival
from carla_sensor_sim.traffic.paths import PlanePose

_STEP_M = 1.0
# A lane that joins the ego's never crosses it.
_JOINED_M = 0.05


@dataclass(frozen=True)
class ArriveWithEgo(SpeedAction):
    """Finds where the two paths cross, and synchronizes its entity with the ego there."""

    arrival: Arrival

    def start(self, own: Entity, context: ScenarioContext) -> Rest:
        ego, arrival = context.ego, self.arrival
        direction = -1.0 if ego.frenet.speed < 0 else 1.0
        own_m, ego_m = self._crossing(_line_of(own, 1.0), _line_of(ego, direction, arrival.right_m))
        goal = own.frenet.path.pose_at(own.frenet.distance + own_m)
        crossed_at = ego.frenet.distance + direction * ego_m
        turn = goal.yaw - ego.frenet.path.pose_at(crossed_at).yaw
        short_m = (
            ego.half_length + own.half_length * abs(math.cos(turn)) + own.half_width * abs(math.sin(turn))
        )
        return Synchronize(
            ego.definition.name,
            Position(_KnownPoint(ego.frenet.path.pose_at(crossed_at - direction * short_m))),
            Position(_KnownPoint(goal)),
            TargetSpeed(arrival.speed_kph * KPH),
            steady_m=arrival.steady_m,
            place=arrival.place,
        ).start(own, context)

    def _crossing(self, own: np.ndarray, egos: np.ndarray) -> tuple[float, float]:
        """How far along each of two lines the first one reaches the second."""
        nearest = np.abs(own[:, None] - egos[None, :-1]).argmin(axis=1)
        # In steps along the ego's line, and across it.
        local = (own - egos[nearest]) / np.diff(egos)[nearest]
        along, side = nearest + local.real, local.imag
        is_near = np.abs(local) < 2
        meets = is_near[:-1] & is_near[1:] & ((side[:-1] * side[1:] <= 0) | (np.abs(side[1:]) < _JOINED_M))
        if is_near[0] and abs(side[0]) < _JOINED_M:
            raise self.arrival.place.error(
                "the actor is in the ego's path already, so it cannot arrive there"
            )
        if not meets.any():
            raise self.arrival.place.error(
                f"the actor's path does not cross the ego's within {ARRIVAL_REACH_M:g} m of either; "
                "give it a 'heading_deg' or a 'route' that does"
            )
        first = int(meets.argmax())
        share = min(side[first] / (side[first] - side[first + 1]), 2.0)
        return _STEP_M * (first + share), _STEP_M * (along[first] + share * (along[first + 1] - along[first]))


@dataclass(frozen=True)
class _KnownPoint:
    """A point that needs no finding."""

    pose: PlanePose

    def find(self, context: ScenarioContext, place: Value) -> ResolvedPose:
        return ResolvedPose(self.pose, 0.0)


def _line_of(entity: Entity, direction: float, right_m: float = 0.0) -> np.ndarray:
    """(N,) complex: x + iy of where it is bound for, a step apart."""
    frenet = entity.frenet
    distances = frenet.distance + direction * np.arange(0.0, ARRIVAL_REACH_M + _STEP_M, _STEP_M)
    x, y, yaw = np.array([frenet.path.pose_at(distance) for distance in distances]).T
    return x + 1j * y + 1j * np.exp(1j * yaw) * (frenet.final_right + right_m)
