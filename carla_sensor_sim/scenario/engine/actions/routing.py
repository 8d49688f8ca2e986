"""Actions that choose someone's way through junctions."""

from __future__ import annotations

import itertools
import random
from collections import deque
from dataclasses import dataclass
from functools import partial

from carla_sensor_sim.inputs.errors import quoted
from carla_sensor_sim.inputs.settings import origin
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.road.opendrive.network import Lane
from carla_sensor_sim.scenario.engine.actions.base import PrivateAction, Rest
from carla_sensor_sim.scenario.engine.context import ScenarioContext
from carla_sensor_sim.scenario.engine.entity import Entity
from carla_sensor_sim.scenario.engine.positions import Route, lane_of
from carla_sensor_sim.traffic.routes import is_beside, leads_to, plan_route, random_route

_CHANGE_S, _SHORTEST_CHANGE_M = 3.0, 10.0
"""For each lane that is crossed."""


@dataclass(frozen=True)
class TakeRoute(PrivateAction):
    """Has an entity keep to the lanes of a route, and change lanes where the route needs it."""

    route: Route

    def start(self, own: Entity, context: ScenarioContext) -> Rest:
        route = self.route
        here, stops = lane_of(own.road_place(), route.place), route.lanes(context)
        # One that is already on its way leaves out the stops behind it.
        passed = next(
            (
                index + 1
                for index in range(len(stops) - 1)
                if any(leg.passes(*here) for leg in plan_route(stops[index : index + 2], route.place))
            ),
            0,
        )
        next_lap = stops[1 : max(passed, 1) + 1] if route.is_closed else []
        onward = [*stops[passed:], *next_lap]
        if len(stops) == 1 or leads_to(here, onward[0]):
            lanes = [leg.lane for leg in plan_route([here, *onward], route.place)]
            _set_route(own, here, lanes, route.is_closed)
        else:
            name = quoted(own.definition.name)
            context.warn(
                route.place, f"no lane leads {name} to it at {context.time:g} s; it is kept for when one does"
            )
            lanes = [leg.lane for leg in plan_route(stops, route.place)]
            own.route, own.route_loops = lanes, route.is_closed
        runs = (list(run) for _, run in itertools.groupby(lanes, lambda lane: (lane.section, lane.forward)))
        if targets := deque(run[-1] for run in runs if len(set(run)) > 1):
            context.upkeep.append(partial(_change_lanes, own, lanes, targets))
        return None


@dataclass(frozen=True)
class TakeRandomRoute(PrivateAction):
    """Has an entity take any way out of each junction. The run's seed decides which."""

    place: Value = origin()

    def start(self, own: Entity, context: ScenarioContext) -> Rest:
        here = lane_of(own.road_place(), self.place)
        choices = random.Random(f"{context.seed} {own.definition.name} {self.place.line}")
        _set_route(own, here, random_route(here[0], choices), loops=False)
        return None


def _set_route(own: Entity, here: tuple[Lane, float], lanes: list[Lane], loops: bool) -> None:
    own.route, own.route_loops = lanes, loops
    own.join(*here, own.frenet.pose().turned(own.frenet.skew))


def _change_lanes(own: Entity, route: list[Lane], targets: deque[Lane]) -> bool:
    """Into each target in turn, as late as a calm change allows. Returns whether any is left."""
    frenet, target = own.frenet, targets[0]
    if own.route is not route or not own.is_placed:
        return False
    waypoint = frenet.path.waypoint_at(frenet.distance)
    if waypoint is None or frenet.is_shifting:
        return True
    lane, s = waypoint._lane, waypoint.s
    if is_beside(lane, target):
        room = abs(lane.exit_s - s)
        calm = abs(target.id - lane.id) * max(_CHANGE_S * abs(frenet.speed), _SHORTEST_CHANGE_M)
        if room > calm:
            return True
        own.join(target, s, frenet.pose())
        frenet.shift_to(0.0, max(room, _SHORTEST_CHANGE_M), "sinusoidal", by_distance=True, costs_speed=True)
    elif lane is not target:
        return True
    targets.popleft()
    if own.route_loops:
        targets.append(target)
    return bool(targets)
