"""How far apart two things are, in each of the ways that a scenario may mean."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from carla_sensor_sim.scenario.engine.entity import Entity
from carla_sensor_sim.traffic.paths import PlanePose, nearest_distance
from carla_sensor_sim.traffic.road_places import RoadPlace
from carla_sensor_sim.world.outlines import Footprint, level_distance


@dataclass(frozen=True)
class OrientedBox:
    """A box about a reference point, or a bare point."""

    pose: PlanePose
    velocity: tuple[float, float] = (0.0, 0.0)
    centre: tuple[float, float] = (0.0, 0.0)
    half_length: float = 0.0
    half_width: float = 0.0

    @classmethod
    def of(cls, entity: Entity, with_box: bool = True) -> OrientedBox:
        pose, x_speed, y_speed = entity.motion()
        box = (entity.frenet.centre, entity.half_length, entity.half_width) if with_box else ()
        return cls(pose, (x_speed, y_speed), *box)

    def footprint(self) -> Footprint:
        return (*self.pose.moved(*self.centre), self.half_length, self.half_width)

    def span(self, yaw: float) -> tuple[float, float]:
        """How far it reaches from its reference point, back and forth along a direction."""
        cos, sin = math.cos(yaw - self.pose.yaw), math.sin(yaw - self.pose.yaw)
        middle = self.centre[0] * cos + self.centre[1] * sin
        reach = self.half_length * abs(cos) + self.half_width * abs(sin)
        return middle - reach, middle + reach

    def speed_along(self, yaw: float) -> float:
        return self.velocity[0] * math.cos(yaw) + self.velocity[1] * math.sin(yaw)


class Separation(NamedTuple):
    """How one thing stands to another along an axis, in metres and m/s."""

    ahead: float
    """The gap if the other is ahead, or to the right. Negative if it is not."""
    behind: float
    closing_speed: float
    axis_yaws: tuple[float, float]
    """The way in which it is measured, at the one and at the other."""

    @property
    def distance(self) -> float:
        return max(self.ahead, self.behind, 0.0)


@dataclass(frozen=True)
class Measure:
    """The direction, the axes and the ends of a distance."""

    direction: str = "straight"
    """Or longitudinal, or lateral."""
    axes: str = "entity"
    """Or world, road, lane, or path: the first one's lane or trajectory."""
    between_boxes: bool = False

    def between(self, one: Entity, other: Entity | PlanePose) -> Separation:
        own = OrientedBox.of(one, self.between_boxes)
        far = (
            OrientedBox(other) if isinstance(other, PlanePose) else OrientedBox.of(other, self.between_boxes)
        )
        if self.direction == "straight":
            return _straight(own, far)
        ahead, right, own_yaw, far_yaw = self.offsets(one, own.pose, far.pose)
        apart, turn = (ahead, 0.0) if self.direction == "longitudinal" else (right, math.pi / 2)
        (own_back, own_front), (far_back, far_front) = own.span(own_yaw + turn), far.span(far_yaw + turn)
        gaining = own.speed_along(own_yaw + turn) - far.speed_along(far_yaw + turn)
        return Separation(
            apart + far_back - own_front,
            own_back - apart - far_front,
            gaining if apart > 0 else -gaining,
            (own_yaw + turn, far_yaw + turn),
        )

    def offsets(self, one: Entity, own: PlanePose, far: PlanePose) -> tuple[float, float, float, float]:
        """Ahead and to the right, and the yaw of the axis at each of the two."""
        if self.axes in ("entity", "world"):
            frame = own if self.axes == "entity" else PlanePose(own.x, own.y, 0.0)
            return *frame.offset_of(far.x, far.y), frame.yaw, frame.yaw
        path, here = one.frenet.path, one.frenet.distance
        there = nearest_distance(path, far, here)
        is_off_lane = self.axes == "lane" and path.waypoint_at(here) is None
        if (self.axes == "road" or is_off_lane) and (start := one.road_place()):
            sign = math.copysign(1.0, math.cos(start.pose().yaw - own.yaw))
            end = RoadPlace.on(start.road, start.s + sign * (there - here), far)
            if 0 <= end.s <= end.road.length:
                turn = 0.0 if sign > 0 else math.pi
                yaws = (start.pose().yaw + turn, end.pose().yaw + turn)
                return sign * (end.s - start.s), sign * (start.t - end.t), *yaws
        near, beside = path.pose_at(here), path.pose_at(there)
        right = beside.offset_of(far.x, far.y)[1] - near.offset_of(own.x, own.y)[1]
        return there - here, right, near.yaw, beside.yaw


def _straight(own: OrientedBox, far: OrientedBox) -> Separation:
    distance = level_distance(own.footprint(), far.footprint())
    bearing = math.atan2(far.pose.y - own.pose.y, far.pose.x - own.pose.x)
    sign = math.copysign(1.0, math.cos(bearing - own.pose.yaw))
    gaining = own.speed_along(bearing) - far.speed_along(bearing)
    return Separation(sign * distance, -sign * distance, gaining, (bearing, bearing))
