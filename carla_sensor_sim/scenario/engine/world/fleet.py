"""The background traffic of a scenario: its flows, and the entities that the traffic's driver has."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from carla_sensor_sim.inputs.errors import quoted
from carla_sensor_sim.scenario.engine.context import Process, ScenarioContext
from carla_sensor_sim.scenario.engine.entity import Entity, ResolvedPose
from carla_sensor_sim.scenario.engine.world.flows import (
    Flow,
    TrafficArea,
    TrafficDriver,
    TrafficSink,
    TrafficSource,
    TrafficSwarm,
    VehicleChoice,
)
from carla_sensor_sim.scenario.engine.world.following import measure_from
from carla_sensor_sim.traffic.frenet_table import TIME_SLACK_S
from carla_sensor_sim.traffic.open_traffic import OpenTraffic
from carla_sensor_sim.traffic.paths import PlanePose

_LEAST_RADIUS_M = 2.0
_LEVEL_M = 3.0
_TRIES = 4
"""Places that are tried for each vehicle in one tick."""
_REFILL_S = 0.25
_OUTER_SHARE = 0.2
_LEAVING = 1.05
"""Times the ellipse. One that enters at its very edge is not taken out in the next tick."""
_OUT_OF_LANE_M = 2.0


@dataclass
class _RunningFlow:
    """A flow that has started."""

    flow: Flow
    outline: np.ndarray
    """(N, 3): x, y and z of its positions."""
    owed: float = 1.0
    """How many vehicles its rate allows now."""
    due_s: float = 0.0
    has_filled: bool = False
    ids: list[int] = field(default_factory=list)
    points: np.ndarray | None = None
    """Of the network's, those at which its vehicles enter, if they never change."""


class Fleet(Process):
    """Plays a scenario's flows on the background traffic."""

    def __init__(self, context: ScenarioContext) -> None:
        super().__init__(context)
        self.wanted: dict[str, TrafficDriver | None] = {}
        self._driven: dict[str, tuple[int, int, TrafficDriver]] = {}
        """By entity: its actor's id, and how often that had been teleported when the driver took over."""
        self._running: list[_RunningFlow] = []
        self.traffic = OpenTraffic(context.world, context.seed, frozenset(context.entities))
        context.traffic = self.traffic

    def start(self, flow: Flow) -> None:
        positions = flow.corners if isinstance(flow, TrafficArea) else ()
        positions = (flow.position,) if isinstance(flow, TrafficSource | TrafficSink) else positions
        found = [position.find(self.context) for position in positions]
        self._running.append(_RunningFlow(flow, np.array([(*each.pose[:2], each.height) for each in found])))

    def stop(self, name: str) -> None:
        self._running = [running for running in self._running if name not in ("", running.flow.name)]

    def after_storyboard(self) -> None:
        self._hand_over()
        self.traffic.heed(self.context.heeded_by_traffic | dict.fromkeys(self.context.ego_trailers, True))
        for running in self._running:
            if isinstance(flow := running.flow, TrafficSource):
                self._emit(running, flow)
            elif isinstance(flow, TrafficSink):
                self._absorb(running, flow)
            elif (
                isinstance(flow, TrafficSwarm | TrafficArea)
                and self.context.time + TIME_SLACK_S >= running.due_s
            ):
                running.due_s = self.context.time + _REFILL_S
                self._fill(running, flow)

    def after_tick(self) -> None:
        for own in map(self.context.entities.__getitem__, self._driven):
            if actor := own.actor:
                at, frenet, speed = actor.get_transform(), own.frenet, actor.get_velocity().length()
                middle = PlanePose(at.location.x, at.location.y, math.radians(at.rotation.yaw))
                pose = middle.moved(-frenet.centre[0], -frenet.centre[1])
                measure_from(own, frenet.path, frenet.distance, pose)
                if abs(frenet.right()) > _OUT_OF_LANE_M or not frenet.path.follows_lane:
                    own.carry_on_from(ResolvedPose(pose, at.location.z))
                frenet.set_speed(speed, actor.get_acceleration().dot(at.get_forward_vector()))

    def _hand_over(self) -> None:
        entities, traffic = self.context.entities, self.traffic
        for name, (actor_id, teleports, driver) in list(self._driven.items()):
            actor = entities[name].actor
            is_same = actor and (actor.id, actor.teleports) == (actor_id, teleports)
            if is_same and not traffic.drives(actor_id):  # It has come to the end of the map.
                self.wanted[name] = None
            if not is_same or self.wanted[name] != driver:
                traffic.release(actor_id)
                del self._driven[name]
        for name, wanted in self.wanted.items():
            if wanted and name not in self._driven and entities[name].actor:
                self._take_over(entities[name], wanted)

    def _take_over(self, own: Entity, driver: TrafficDriver) -> None:
        assert own.actor
        name = own.definition.name
        if not self.traffic.take_over(own.actor, max(own.speed(), 0.0), driver.speed, driver.changes_lanes):
            self.wanted[name] = None
            cause = "is no vehicle that faces along a lane, so it follows its actions"
            self.context.warn(driver.place, f"{quoted(name)} {cause}")
            return
        self._driven[name] = own.actor.id, own.actor.teleports, driver
        if own.route:
            self.context.warn(
                driver.place, f"the traffic's driver chooses the way of {quoted(name)}, not its route"
            )

    def _emit(self, running: _RunningFlow, flow: TrafficSource) -> None:
        if running.points is None:
            running.points = self._points(
                _in_circle(self.traffic.points, running.outline[0], flow.radius_m), flow
            )
        if flow.rate and running.owed >= 1 - TIME_SLACK_S and self._admit(running, running.points):
            running.owed -= 1
        gained = flow.rate * self.context.step_s
        running.owed = min(running.owed + gained, 1 + gained)  # A blocked source saves up no burst.

    def _absorb(self, running: _RunningFlow, flow: TrafficSink) -> None:
        bodies, kinds = self.traffic.bodies(), {choice.kind for choice in flow.choices if choice.weight}
        for actor_id in bodies["id"][_in_circle(bodies, running.outline[0], flow.radius_m)].tolist():
            if running.owed >= 1 - TIME_SLACK_S and (not kinds or self.traffic.kind_of(actor_id) in kinds):
                self.traffic.remove(actor_id)
                running.owed -= math.isfinite(flow.rate)
        gained = flow.rate * self.context.step_s
        running.owed = min(running.owed + gained, 1 + gained)

    def _fill(self, running: _RunningFlow, flow: TrafficSwarm | TrafficArea) -> None:
        bodies = self.traffic.bodies()
        bodies = bodies[np.isin(bodies["id"], running.ids)]
        if isinstance(flow, TrafficArea):
            if running.has_filled and not flow.is_kept_full:
                return
            if running.points is None:
                running.points = self._points(_in_polygon(self.traffic.points, running.outline), flow)
            stays = _in_polygon(bodies, running.outline)
        elif (centre := self.context.entities[flow.entity]).actor:
            stays = _ellipse_share(bodies, centre.pose(), flow) <= _LEAVING
        else:
            return
        for actor_id in bodies["id"][~stays].tolist():
            self.traffic.remove(actor_id)
        running.ids = bodies["id"][stays].tolist()
        if missing := flow.count - len(running.ids):
            if isinstance(flow, TrafficSwarm):
                usual, others, share = self._around(running, flow)
            else:
                usual, others, share = np.asarray(running.points), np.zeros(0, np.int64), 1.0
            for _ in range(missing):
                points = usual if self.traffic.random.random() < share else others
                if not self._admit(running, points, 1 if running.has_filled else 5) and running.has_filled:
                    break
        if not running.has_filled and len(running.ids) < flow.count:
            self.context.warn(
                flow.place, f"has room for {len(running.ids)} of its {flow.count} vehicles at first"
            )
        running.has_filled = True

    def _around(self, running: _RunningFlow, flow: TrafficSwarm) -> tuple[np.ndarray, np.ndarray, float]:
        """The points where a swarm's vehicles may enter, by their direction, and the share of the first."""
        points, pose = self.traffic.points, self.context.entities[flow.entity].pose()
        shares = _ellipse_share(points, pose, flow)
        is_free = (shares <= 1) & (
            np.hypot(points["x"] - pose.x, points["y"] - pose.y) >= flow.inner_radius_m
        )
        is_free &= self.traffic.is_open
        if running.has_filled and is_free.any():  # Later ones do not appear in the middle of the scene.
            is_free &= shares >= np.quantile(shares[is_free], 1 - _OUTER_SHARE)
        if flow.same_way_share is None:
            return np.flatnonzero(is_free), np.zeros(0, np.int64), 1.0
        is_same_way = points["cos"] * math.cos(pose.yaw) + points["sin"] * math.sin(pose.yaw) > 0
        return (
            np.flatnonzero(is_free & is_same_way),
            np.flatnonzero(is_free & ~is_same_way),
            flow.same_way_share,
        )

    def _points(self, is_inside: np.ndarray, flow: Flow) -> np.ndarray:
        if not len(points := np.flatnonzero(is_inside & self.traffic.is_open)):
            self.context.warn(flow.place, "holds no driving lane outside junctions, so no vehicle enters")
        return points

    def _admit(self, running: _RunningFlow, points: np.ndarray, effort: int = 1) -> bool:
        flow, random = running.flow, self.traffic.random
        if not len(points):
            return False
        choices = flow.choices or (VehicleChoice("car"),)
        weights = np.array([choice.weight for choice in choices])
        choice = choices[random.choice(len(choices), p=weights / weights.sum())]
        speed, model = flow.speeds and random.uniform(*flow.speeds), choice.model
        blueprint, size = (model.blueprint, model.size) if model else ("", None)
        sides = (size.length_m, size.width_m, size.height_m) if size else None
        actor_id = self.traffic.admit(
            random.choice(points, _TRIES * effort), speed, choice.kind, blueprint, sides
        )
        if actor_id and not isinstance(flow, TrafficSource):
            running.ids.append(actor_id)
        return actor_id > 0


def _in_circle(places: np.ndarray, centre: np.ndarray, radius: float) -> np.ndarray:
    apart = np.hypot(places["x"] - centre[0], places["y"] - centre[1])
    return (apart <= max(radius, _LEAST_RADIUS_M)) & (abs(places["z"] - centre[2]) < _LEVEL_M + 0.1 * apart)


def _ellipse_share(places: np.ndarray, pose: PlanePose, flow: TrafficSwarm) -> np.ndarray:
    """0 in its middle, and 1 on its edge."""
    ahead, right = pose.moved(flow.offset_m, 0.0).offset_of(places["x"], places["y"])  # type: ignore[arg-type]
    return np.hypot(ahead / flow.half_length_m, right / flow.half_width_m)


def _in_polygon(places: np.ndarray, corners: np.ndarray) -> np.ndarray:
    is_inside, x, y = np.zeros(len(places), bool), places["x"], places["y"]
    for (x0, y0, _), (x1, y1, _) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        if y0 != y1:
            is_inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return is_inside
