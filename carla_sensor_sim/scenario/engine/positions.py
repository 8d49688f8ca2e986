"""Places as a scenario gives them. Each is found on the map when it is needed.

Their numbers are OpenDRIVE's: y, t and angles are positive to the left. What they find is in CARLA's frame.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Protocol

from carla_sensor_sim.geometry.projection import GeoLocation
from carla_sensor_sim.inputs.errors import InputError, quoted
from carla_sensor_sim.inputs.settings import origin
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.road.opendrive.cubics import SAME_S
from carla_sensor_sim.road.opendrive.network import Lane, Road, as_id
from carla_sensor_sim.road.waypoint import Waypoint
from carla_sensor_sim.scenario.engine.context import ScenarioContext
from carla_sensor_sim.scenario.engine.entity import ResolvedPose
from carla_sensor_sim.traffic.lane_paths import LanePath
from carla_sensor_sim.traffic.paths import MAX_ROUTE_M, PlanePose
from carla_sensor_sim.traffic.road_places import RoadPlace, find_place, lane_offset_from, place_near
from carla_sensor_sim.traffic.routes import in_driving_order, plan_route

_OFF_THE_MAP_M = 10_000.0
_BRIDGE_M = 10.0


class Point(Protocol):
    """One of the ways to say where something is."""

    def find(self, context: ScenarioContext, place: Value) -> ResolvedPose:
        """It faces the way that a relative heading is measured from."""


@dataclass(frozen=True)
class Position:
    """A point with a heading."""

    point: Point
    heading: float | None = None
    is_absolute: bool = False
    place: Value = origin()
    key: object = field(default_factory=object, init=False, repr=False, compare=False)
    """Stands for it in a dictionary, since a long trajectory is slow to hash."""

    def find(self, context: ScenarioContext) -> ResolvedPose:
        """A condition asks in every tick, so one that cannot move is found once."""
        if self.key in context.fixed_poses:
            return context.fixed_poses[self.key]
        look_ups = context.look_ups
        found = self.point.find(context, self.place)
        yaw = (0.0 if self.is_absolute else found.pose.yaw) - (self.heading or 0.0)
        found = ResolvedPose(PlanePose(found.pose.x, found.pose.y, yaw), found.height, found.on_road)
        if context.look_ups == look_ups:
            context.fixed_poses[self.key] = found
        return found

    def lane(self, context: ScenarioContext) -> tuple[Lane, float]:
        found = self.find(context)
        return lane_of(found.on_road or find_place(context.road_map, found.pose, found.height), self.place)


def lane_of(on_road: RoadPlace | None, place: Value) -> tuple[Lane, float]:
    if on_road is None or (lane := on_road.lane) is None:
        raise place.error("needs a lane, and the map has none there")
    return lane, min(max(on_road.s, lane.section.start), lane.section.end)


@dataclass(frozen=True)
class WorldPoint:
    """A point in the map's axes."""

    x: float
    y: float
    z: float

    def find(self, context: ScenarioContext, place: Value) -> ResolvedPose:
        pose = PlanePose(self.x, -self.y, 0.0)
        on_road = find_place(context.road_map, pose, self.z)
        return ResolvedPose(pose, on_road.height if on_road and on_road.is_on_road else self.z, on_road)


@dataclass(frozen=True)
class GeoPoint:
    """A latitude and a longitude in degrees. It is on the upper of two roads there."""

    latitude: float
    longitude: float

    def find(self, context: ScenarioContext, place: Value) -> ResolvedPose:
        try:
            x, y, _ = context.road_map.geolocation_to_transform(
                GeoLocation(self.latitude, self.longitude, 0.0), geographic=True
            )
        except InputError as error:
            raise place.error(str(error)) from None
        pose = PlanePose(x, y, 0.0)
        lower = find_place(context.road_map, pose, 0.0)
        if lower and not lower.is_on_road:
            nearest = RoadPlace(lower.road, min(max(lower.s, 0.0), lower.road.length), 0.0)
            if (apart := nearest.pose().distance_to(pose)) > _OFF_THE_MAP_M:
                raise place.error(f"is {apart / 1000:.0f} km from the map's roads, by its <geoReference>")
        upper = lower and find_place(context.road_map, pose, lower.height + _BRIDGE_M)
        for on_road in (upper, lower):
            if on_road and on_road.is_on_road:
                return _on_road(on_road)
        return ResolvedPose(pose, lower.height if lower else 0.0, lower)


@dataclass(frozen=True)
class NearEntity:
    """An offset from an entity."""

    entity: str
    dx: float
    dy: float
    in_its_axes: bool
    """Or else in the world's."""

    def find(self, context: ScenarioContext, place: Value) -> ResolvedPose:
        other = context.placed(self.entity)
        pose = other.pose()
        if self.in_its_axes:
            return ResolvedPose(pose.moved(self.dx, -self.dy), other.height())
        return ResolvedPose(PlanePose(pose.x + self.dx, pose.y - self.dy, pose.yaw), other.height())


@dataclass(frozen=True)
class RoadPoint:
    """A point in a road's coordinates."""

    road: str
    s: float
    t: float

    def find(self, context: ScenarioContext, place: Value) -> ResolvedPose:
        return _on_road(RoadPlace(_road(context, self.road, self.s, place), self.s, self.t))


@dataclass(frozen=True)
class LanePoint:
    """An offset from the centre of a lane."""

    road: str
    lane: int
    s: float
    offset: float

    def find(self, context: ScenarioContext, place: Value) -> ResolvedPose:
        return _in_lane(_road(context, self.road, self.s, place), self.lane, self.s, self.offset, place)


@dataclass(frozen=True)
class RoadPointNear:
    """An offset from an entity in its road's coordinates."""

    entity: str
    ds: float
    dt: float

    def find(self, context: ScenarioContext, place: Value) -> ResolvedPose:
        start = context.placed(self.entity).road_place()
        lane, s = lane_of(start, place)
        assert start
        if 0 <= s + self.ds <= start.road.length:
            return _on_road(RoadPlace(start.road, s + self.ds, start.t + self.dt))
        offset = start.t + self.dt - RoadPlace.in_lane(lane, s).t
        end, end_s = _onward(context, lane, s, self.ds, place)
        same_way = end.forward == lane.forward
        return _on_road(RoadPlace.in_lane(end, end_s, offset if same_way else -offset), same_way)


@dataclass(frozen=True)
class LanePointNear:
    """So many lanes beside an entity, and a distance on."""

    entity: str
    lanes: int
    ds: float
    offset: float
    along_lane: bool
    """``ds`` is measured along the entity's lane, the way that it faces."""
    faces_traffic: bool
    """Or else the way in which the s of the entity's road grows."""

    def find(self, context: ScenarioContext, place: Value) -> ResolvedPose:
        other = context.placed(self.entity)
        lane, s = lane_of(other.road_place(), place)
        if self.along_lane:
            path = LanePath(Waypoint(context.road_map, lane, s))
            ahead = math.copysign(1.0, math.cos(path.pose_at(0.0).yaw - other.pose().yaw)) * self.ds
            if abs(ahead) > MAX_ROUTE_M or (waypoint := path.waypoint_at(ahead)) is None:
                raise place.error(f"the lane of {quoted(self.entity)} does not reach {self.ds:g} m from it")
            end, end_s = lane_of(place_near(context.road_map, waypoint, path.pose_at(ahead)), place)
        else:
            end, end_s = _onward(context, lane, s, self.ds, place)
        sign = 1 if end.forward == lane.forward else -1
        if (beside := lane_offset_from(end, sign * self.lanes)) is None:
            raise place.error(f"road {end.section.road.id} has no lane {self.lanes:+d} from lane {end.id}")
        along_s = beside.forward if self.faces_traffic else sign > 0
        return _along_lane(beside, end_s, sign * self.offset, along_s)


@dataclass(frozen=True)
class Route:
    """Places to pass in turn."""

    stops: tuple[Position, ...]
    place: Value = origin()
    is_closed: bool = False

    def lanes(self, context: ScenarioContext) -> list[tuple[Lane, float]]:
        """Each stop's, with its s. A closed route's first comes last too."""
        stops = [stop.lane(context) for stop in self.stops]
        return in_driving_order(stops + stops[:1] * self.is_closed)


@dataclass(frozen=True)
class RoutePoint:
    """A distance along a route, with the lane and the offset of the road at that place."""

    route: Route
    s: float
    lane: int | None
    offset: float
    """From the lane's centre, or with no lane from the reference line."""
    is_aligned: bool
    """They are instead as if the route were one road."""

    def find(self, context: ScenarioContext, place: Value) -> ResolvedPose:
        remaining, legs = self.s, plan_route(self.route.lanes(context), self.route.place)
        if self.route.is_closed and (lap := sum(leg.length for leg in legs)):
            remaining %= lap
        for leg in legs:
            if -SAME_S <= remaining <= leg.length + SAME_S:
                road, s = leg.lane.section.road, leg.start_s + (remaining if leg.lane.forward else -remaining)
                sign = -1 if self.is_aligned and not leg.lane.forward else 1
                if self.lane is None:
                    return _on_road(RoadPlace(road, s, sign * self.offset), sign > 0)
                return _in_lane(road, sign * self.lane, s, sign * self.offset, place)
            remaining -= leg.length
        raise place.error(f"the route is {self.s - remaining:.1f} m long, so it has no s = {self.s:g} m")


def _on_road(on_road: RoadPlace, along_s: bool = True) -> ResolvedPose:
    return ResolvedPose(on_road.pose().turned(0.0 if along_s else math.pi), on_road.height, on_road)


def _road(context: ScenarioContext, road_id: str, s: float, place: Value) -> Road:
    road = context.road_map.network.roads.get(as_id(road_id))
    if road is None:
        raise place.error(f"map '{context.road_map.name}' has no road {quoted(road_id)}")
    if not -SAME_S <= s <= road.length + SAME_S:
        raise place.error(f"road {road.id} is {road.length:g} m long, so it has no s = {s:g} m")
    return road


def _in_lane(road: Road, lane_id: int, s: float, offset: float, place: Value) -> ResolvedPose:
    """It faces the way of that lane's traffic, even if the offset takes it into another."""
    if lane_id == 0:
        return _on_road(RoadPlace(road, s, road.section_at(s).offset.at(s)[0] + offset))
    lane = road.section_at(s).lane(lane_id) or road.section_at(s - SAME_S).lane(lane_id)
    if lane is None:
        raise place.error(f"road {road.id} has no lane {lane_id} at s = {s:g} m")
    return _along_lane(lane, s, offset, lane.forward)


def _along_lane(lane: Lane, s: float, offset: float, along_s: bool) -> ResolvedPose:
    """Where the lane widens or swings out, it faces along the lane and not along the road."""
    found = _on_road(RoadPlace.in_lane(lane, s, offset), along_s)
    if not lane.span(s)[2]:
        return found
    yaw = math.radians(lane.pose(s).rotation.yaw) + (0.0 if along_s == lane.forward else math.pi)
    return replace(found, pose=found.pose._replace(yaw=yaw))


def _onward(context: ScenarioContext, lane: Lane, s: float, ds: float, place: Value) -> tuple[Lane, float]:
    """``ds`` along the reference line, and past the road's end by the straightest way."""
    start = Waypoint(context.road_map, lane, s)
    ends = (
        [] if abs(ds) > MAX_ROUTE_M else (start.next if (ds > 0) == lane.forward else start.previous)(abs(ds))
    )
    if not ends:
        road = lane.section.road
        raise place.error(f"lane {lane.id} of road {road.id} does not reach {ds:g} m from s = {s:.1f} m")
    end = max(ends, key=lambda end: math.cos(PlanePose.of(end).yaw - PlanePose.of(start).yaw))
    found = context.road_map.network.roads[end.road_id].sections[end.section_id].lane(end.lane_id)
    assert found
    return found, end.s
