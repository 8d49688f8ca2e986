"""The test of whether some lanes around an entity are free."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from carla_sensor_sim.road.opendrive.lane_types import LaneType
from carla_sensor_sim.scenario.engine.conditions import EntityTest
from carla_sensor_sim.scenario.engine.context import ScenarioContext
from carla_sensor_sim.scenario.engine.entity import Entity
from carla_sensor_sim.scenario.engine.separation import Measure, OrientedBox
from carla_sensor_sim.traffic.paths import PlanePose
from carla_sensor_sim.traffic.road_places import RoadPlace
from carla_sensor_sim.traffic.routes import DRIVEN_LANES

_ALONG_LANE = Measure("longitudinal", "lane")
_NARROWEST_LANE_M = 0.01


@dataclass(frozen=True)
class LanesAreClear(EntityTest):
    """One at least of those lanes is there to drive in, and nobody is in any of them."""

    ranges: tuple[tuple[float, float], ...]
    """Each from one lane to another, counted to the subject's left."""
    behind_m: float
    ahead_m: float
    with_oncoming: bool
    with_boxes: bool
    others: frozenset[str] | None
    """None is everyone, with the background traffic."""

    def holds_for(self, subject: Entity, context: ScenarioContext) -> bool:
        place, pose = subject.road_place(), subject.pose()
        if not (place and (strips := self._strips(place, math.cos(place.pose().yaw - pose.yaw) >= 0))):
            return False
        reach = max(self.ahead_m, self.behind_m) + max(abs(edge) for strip in strips for edge in strip)
        for box in self._within(reach, subject, context):
            ahead, right, _, yaw = _ALONG_LANE.offsets(subject, pose, box.pose)
            (back, front), (near, far) = box.span(yaw), box.span(yaw + math.pi / 2)
            is_level = ahead + front >= -self.behind_m and ahead + back <= self.ahead_m
            if is_level and any(right + far > low and right + near < high for low, high in strips):
                return False
        return True

    def _within(self, reach: float, subject: Entity, context: ScenarioContext) -> Iterator[OrientedBox]:
        """The others of whom a part may be that near."""
        bodies, states, pose = context.world._physics.bodies.rows, context.table.rows, subject.pose()
        apart = np.hypot(bodies["x"] - pose.x, bodies["y"] - pose.y)
        spare = reach + np.hypot(bodies["half_length"], bodies["half_width"]) - apart
        rows, entities = context.body_rows(), list(context.entities.values())
        is_near = (rows >= 0) & (spare[rows] + np.hypot(states["centre_ahead"], states["centre_right"]) >= 0)
        for other in map(entities.__getitem__, np.flatnonzero(is_near).tolist()):
            if other is not subject and (self.others is None or other.definition.name in self.others):
                yield OrientedBox.of(other, self.with_boxes)
        if context.traffic and self.others is None:
            rows = context.traffic.arrays().rows
            for body in bodies[rows[spare[rows] >= 0]]:
                middle = PlanePose(body["x"], body["y"], math.radians(body["yaw_deg"]))
                sides = (body["half_length"], body["half_width"]) if self.with_boxes else (0.0, 0.0)
                yield OrientedBox(middle, half_length=sides[0], half_width=sides[1])

    def _strips(self, place: RoadPlace, faces_along_s: bool) -> list[list[float]]:
        """Each lane's borders, as offsets to the subject's right."""
        if (own := place.lane) is None:
            return []
        sign, lanes, borders = 1 if faces_along_s else -1, own.section.lanes, own.section.borders(place.s)
        return [
            sorted(sign * (place.t - t) for t in borders[index : index + 2])
            for index, lane in enumerate(lanes)
            if any(low <= sign * (index - lanes.index(own)) <= high for low, high in self.ranges)
            and lane.type & (DRIVEN_LANES | LaneType.Bidirectional)
            and (self.with_oncoming or lane.forward == own.forward)
            and borders[index + 1] - borders[index] >= _NARROWEST_LANE_M
        ]
