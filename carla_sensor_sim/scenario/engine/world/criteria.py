"""The criteria of CARLA's scenario runner, which the ego must meet beside avoiding contact."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from carla_sensor_sim.geometry.vectors import Vector3D
from carla_sensor_sim.road.crossings import LanePlace, crossed_marking, find_place
from carla_sensor_sim.road.opendrive.lane_types import DRIVEN, LaneMarkingType, LaneType
from carla_sensor_sim.road.opendrive.network import Id
from carla_sensor_sim.scenario.engine.actions.base import GlobalAction
from carla_sensor_sim.scenario.engine.context import Process, ScenarioContext
from carla_sensor_sim.traffic.frenet_table import TIME_SLACK_S
from carla_sensor_sim.traffic.paths import PlanePose, wrapped
from carla_sensor_sim.world.infrastructure.light_cycle import TrafficLightState
from carla_sensor_sim.world.traffic_actors import TrafficLight, TrafficSign

_ROADWAY = DRIVEN | LaneType.Parking
_WRONG_WAY = math.radians(120.0)
_STOPPED_MPS, _STOP_WITHIN_M = 0.1, 8.0
_LEVEL_M = 3.0


class _StopLines:
    """Those of some signals, and how far the ego has come past each."""

    def __init__(self, signals: list[TrafficSign]) -> None:
        stops = [(signal, stop) for signal in signals for stop in signal._fixture.signal.stops]
        self.signals = [signal for signal, _ in stops]
        rows = [
            (*stop.pose.location, math.radians(stop.pose.rotation.yaw), stop.width / 2) for _, stop in stops
        ]
        self._x, self._y, self._z, self._yaw, self._half_width = np.reshape(rows, (-1, 5)).T
        self.beyond = np.full(len(stops), math.nan)
        """(N,) metres. NaN where the ego is not in a line's lane, going its way."""

    def crossed_by(self, point: PlanePose, height: float) -> np.ndarray:
        """The indices of those that the point has passed since the last call."""
        x, y, cos, sin = point.x - self._x, point.y - self._y, np.cos(self._yaw), np.sin(self._yaw)
        is_in_lane = (abs(y * cos - x * sin) <= self._half_width) & (abs(height - self._z) < _LEVEL_M)
        is_in_lane &= np.cos(point.yaw - self._yaw) > 0
        before, self.beyond = self.beyond, np.where(is_in_lane, x * cos + y * sin, math.nan)
        return np.flatnonzero((before <= 0) & (self.beyond > 0))


class RunnerCriteria(Process):
    """Watches the ego in every tick, and keeps the first breach of each criterion."""

    def __init__(self, context: ScenarioContext) -> None:
        super().__init__(context)
        self.watched: list[Criterion] = []
        self._breaches: dict[Criterion, str] = {}
        self._since: dict[Criterion, float] = {}
        signals = context.world._signals
        self._lights = _StopLines([each for each in signals if isinstance(each, TrafficLight)])
        self._signs = _StopLines([each for each in signals if each.type_id == "traffic.stop"])
        self._has_stopped = np.zeros(len(self._signs.signals), bool)
        self._places: list[LanePlace | None] = [None] * 4
        self._first_road: Id | None = None
        self._driven_m, self._teleports = 0.0, 0
        self._middle = Vector3D()

    def before_storyboard(self) -> None:
        context, actor = self.context, self.context.ego.actor
        assert actor
        if actor.teleports != self._teleports or context.time == 0:  # A jump crosses nothing.
            self._lights.beyond[:] = self._signs.beyond[:] = math.nan
            self._teleports, self._places, self._middle = actor.teleports, [None] * 4, actor.get_location()
        self._driven_m += actor.get_location().distance(self._middle)
        self._middle, self._speed = actor.get_location(), actor.get_velocity().length()
        self._pose = context.ego.pose().moved(*context.ego.frenet.centre)
        for criterion in self.watched:
            if criterion in self._breaches or criterion.name not in _EACH_TICK:
                continue
            if (breach := _EACH_TICK[criterion.name](self, criterion.value)) is None:
                self._since.pop(criterion, None)
                continue
            since = self._since.setdefault(criterion, context.time)
            allowed = criterion.value if criterion.name in _MAY_LAST else 0.0
            if context.time - since + TIME_SLACK_S >= allowed:
                self._breaches[criterion] = f"failed {criterion.name}: {breach} at {since:.2f} s"

    def failures(self, is_complete: bool) -> Iterator[str]:
        yield from self._breaches.values()
        mean = self._driven_m / (self.context.time or math.inf)
        for each in self.watched if is_complete else ():
            if each.name == "DrivenDistanceTest" and self._driven_m <= each.value:
                yield f"failed {each.name}: drove {self._driven_m:.1f} m of the {each.value:g} m required"
            elif each.name == "AverageVelocityTest" and mean <= each.value:
                yield f"failed {each.name}: averaged {mean:.1f} m/s of the {each.value:g} m/s required"

    def _corners(self) -> list[Vector3D]:
        ego = self.context.ego
        sides = ((ahead * ego.half_length, right * ego.half_width) for ahead in (1, -1) for right in (1, -1))
        return [Vector3D(*self._pose.moved(*side)[:2], self._middle.z) for side in sides]

    def _is_in(self, point: Vector3D, lane_type: int) -> bool:
        return self.context.road_map.get_waypoint(point, False, lane_type) is not None

    def too_fast(self, limit: float) -> str | None:
        return f"went faster than {limit:g} m/s" if self._speed > limit else None

    def left_its_lane(self, _: float) -> str | None:
        road_map = self.context.road_map
        before, self._places = self._places, [find_place(road_map, corner) for corner in self._corners()]
        marks = (crossed_marking(road_map, *move) for move in zip(before, self._places, strict=True))
        return "crossed a lane mark" if any(m and m.type != LaneMarkingType.NONE for m in marks) else None

    def off_road(self, _: float) -> str | None:
        nearest = self.context.road_map.get_waypoint(self._middle)
        return (
            None
            if (nearest and nearest.is_junction) or self._is_in(self._middle, _ROADWAY)
            else "left the road"
        )

    def on_sidewalk(self, _: float) -> str | None:
        on_it = (
            self._is_in(at, LaneType.Sidewalk) and not self._is_in(at, _ROADWAY) for at in self._corners()
        )
        return "drove onto a sidewalk" if any(on_it) else None

    def on_another_road(self, _: float) -> str | None:
        if (lane := self.context.road_map.get_waypoint(self._middle)) is None:
            return None
        self._first_road = lane.road_id if self._first_road is None else self._first_road
        return None if lane.road_id == self._first_road else f"left road {self._first_road}"

    def against_traffic(self, _: float) -> str | None:
        lane = self.context.road_map.get_waypoint(self._middle, False)
        if (
            lane is None
            or lane.is_junction
            or abs(wrapped(PlanePose.of(lane).yaw - self._pose.yaw)) <= _WRONG_WAY
        ):
            return None
        return f"drove the wrong way in lane {lane.lane_id} of road {lane.road_id}"

    def ran_a_light(self, _: float) -> str | None:
        rear = self._pose.moved(-self.context.ego.half_length, 0.0)
        for light in (self._lights.signals[index] for index in self._lights.crossed_by(rear, self._middle.z)):
            if isinstance(light, TrafficLight) and light.state == TrafficLightState.Red:
                return f"passed the red light {light.get_opendrive_id()}"
        return None

    def ran_a_stop(self, _: float) -> str | None:
        signs, half_length = self._signs, self.context.ego.half_length
        crossed = signs.crossed_by(self._pose, self._middle.z)
        missed = crossed[~self._has_stopped[crossed]]
        is_near = (signs.beyond <= 0) & (signs.beyond >= -half_length - _STOP_WITHIN_M)
        self._has_stopped = is_near & (self._has_stopped | (self._speed < _STOPPED_MPS))
        return (
            f"did not stop at the sign {signs.signals[missed[0]].get_opendrive_id()}" if len(missed) else None
        )


_EACH_TICK: dict[str, Callable[[RunnerCriteria, float], str | None]] = {
    "MaxVelocityTest": RunnerCriteria.too_fast,
    "KeepLaneTest": RunnerCriteria.left_its_lane,
    "OffRoadTest": RunnerCriteria.off_road,
    "OnSidewalkTest": RunnerCriteria.on_sidewalk,
    "EndofRoadTest": RunnerCriteria.on_another_road,
    "WrongLaneTest": RunnerCriteria.against_traffic,
    "RunningRedLightTest": RunnerCriteria.ran_a_light,
    "RunningStopTest": RunnerCriteria.ran_a_stop,
}
_MAY_LAST = ("OffRoadTest", "OnSidewalkTest", "EndofRoadTest")
NEED_A_VALUE = ("MaxVelocityTest", "DrivenDistanceTest", "AverageVelocityTest")
CRITERIA = {"CollisionTest", *_EACH_TICK, *NEED_A_VALUE}
"""Contact fails every run, so the first needs no watching."""


@dataclass(frozen=True)
class Criterion(GlobalAction):
    """One of `CRITERIA`, which holds from the moment at which it is applied."""

    name: str
    value: float = 0.0

    def apply(self, context: ScenarioContext) -> None:
        if self not in (watched := context.process(RunnerCriteria).watched):
            watched.append(self)
