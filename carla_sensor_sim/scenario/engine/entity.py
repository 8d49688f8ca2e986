"""Someone in a scene, as actions move it and conditions measure it."""

from __future__ import annotations

import math
from dataclasses import astuple, dataclass

from carla_sensor_sim.geometry.transform import Rotation, Transform
from carla_sensor_sim.geometry.vectors import Location
from carla_sensor_sim.inputs.settings import origin
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.rays.ground import ground_below
from carla_sensor_sim.road.opendrive.network import Lane
from carla_sensor_sim.road.waypoint import Waypoint
from carla_sensor_sim.scenario.scene import Size
from carla_sensor_sim.traffic.controller import Controller
from carla_sensor_sim.traffic.frenet import FrenetState
from carla_sensor_sim.traffic.frenet_table import KEEPING_SKEW, FrenetTable
from carla_sensor_sim.traffic.lane_paths import LanePath
from carla_sensor_sim.traffic.paths import Path, PlanePose, ReversedPath, StraightPath, wrapped
from carla_sensor_sim.traffic.road_places import RoadPlace, find_place, place_near
from carla_sensor_sim.traffic.routes import lanes_beside
from carla_sensor_sim.world.actors import BodyActor
from carla_sensor_sim.world.assets.blueprint import ActorBlueprint
from carla_sensor_sim.world.assets.models import MODELS
from carla_sensor_sim.world.assets.shapes import SHAPES
from carla_sensor_sim.world.physics.suspension import SPAWN_HEADROOM
from carla_sensor_sim.world.vehicle import Vehicle
from carla_sensor_sim.world.world import SpawnError, World

_SET_DOWN_FROM_M = 1.0
# One that faces farther than this from its lane goes straight on. A person is more easily meant to.
_VEHICLE_IN_LINE, _WALKER_IN_LINE = math.radians(15.0), math.radians(1.0)
_WIDEST_LANE_M = 500.0
"""A wider one is open ground."""


@dataclass(frozen=True)
class PerformanceLimits:
    """The most that a vehicle can do, in m/s, m/s2 and m/s3."""

    speed: float = math.inf
    acceleration: float = math.inf
    deceleration: float = math.inf
    acceleration_rate: float = math.inf
    deceleration_rate: float = math.inf

    def within(self, other: PerformanceLimits) -> PerformanceLimits:
        return PerformanceLimits(*map(min, astuple(self), astuple(other)))

    def filled_from(self, other: PerformanceLimits) -> PerformanceLimits:
        pairs = zip(astuple(self), astuple(other), strict=True)
        return PerformanceLimits(*(own if math.isfinite(own) else usual for own, usual in pairs))


@dataclass(frozen=True)
class ResolvedPose:
    """A scenario's position, found on the map."""

    pose: PlanePose
    height: float
    on_road: RoadPlace | None = None
    """None if it is not known."""


@dataclass(frozen=True)
class EntityDefinition:
    """What an entity is, whichever kind of file gives it."""

    name: str
    blueprint: str
    size: Size | None
    centre: tuple[float, float] = (0.0, 0.0)
    """The middle of its box: ahead of its reference point, and to the right."""
    limits: PerformanceLimits = PerformanceLimits()
    place: Value = origin()
    may_overlap: bool = False
    """It is put where its file says, even if something else is there."""
    hitch_m: float = 0.0
    """How far ahead of its reference point it holds a trailer."""
    coupler_m: float = 0.0
    """How far ahead of its reference point it is held as one."""
    is_named: bool = False
    """Its file names the blueprint, which is not just the usual one of its category."""


class Entity:
    """A road user of a scene. Actions change its Frenet state, and its controller moves its actor by that."""

    def __init__(
        self,
        definition: EntityDefinition,
        role: str,
        world: World,
        table: FrenetTable,
        controller: Controller,
    ) -> None:
        self._world, self._blueprint = world, _blueprint(world, definition, role)
        self.definition, self.controller, self.road_map = definition, controller, world.get_map()
        self.frenet = FrenetState(table, definition.centre)
        size, model = definition.size, MODELS[self._blueprint.id]
        self.half_length = (size.length_m if size else model.length) / 2
        self.half_width = (size.width_m if size else model.width) / 2
        self._origin_height = SHAPES[model.shape].origin_height * (size.height_m if size else model.height)
        self.radius = math.hypot(self.half_length, self.half_width) + math.hypot(*definition.centre)
        """Neither a part of it nor its reference point is farther from the middle of its box."""
        self.actor: BodyActor | None = None
        """None while it is not in the world."""
        self.is_placed = self.was_deleted = False
        self.route: list[Lane] = []
        self.route_loops = False
        self.speed_lost = self.distance_lost = 0.0
        """To the driving function."""
        self._height = 0.0

    def spawn(self) -> None:
        """Puts it into the world where it has been placed, and hands it to its controller."""
        try:
            actor = self._world.spawn_actor(
                self._blueprint, self.transform(), may_overlap=self.definition.may_overlap
            )
        except SpawnError as error:
            raise self.definition.place.error(str(error)) from None
        if not (self.is_exact or isinstance(actor, Vehicle)):
            raise self.definition.place.error(f"blueprint '{self.definition.blueprint}' is not a vehicle")
        assert isinstance(actor, BodyActor)
        self.actor, self.frenet.actor_id = actor, actor.id
        self.launch(self.frenet.speed)
        self.controller.add(actor, self.frenet)

    def delete(self) -> None:
        if self.actor:
            self.actor.destroy()
            self.controller.remove(self.frenet)
        self.actor, self.frenet.actor_id, self.is_placed = None, 0, False
        self.was_deleted = True

    @property
    def is_exact(self) -> bool:
        return self.controller.is_exact

    def motion(self) -> tuple[PlanePose, float, float]:
        """Its reference point, and its velocity's x and y."""
        if self.is_exact or not self.actor:
            return self.frenet.motion()
        pose, velocity = self.actor.get_transform(), self.actor.get_velocity()
        ahead, right = self.frenet.centre
        middle = PlanePose(pose.location.x, pose.location.y, math.radians(pose.rotation.yaw))
        return middle.moved(-ahead, -right), velocity.x, velocity.y

    def pose(self) -> PlanePose:
        return self.motion()[0]

    def speed(self) -> float:
        """Negative in reverse."""
        if self.is_exact or not self.actor:
            return self.frenet.speed
        return self.actor.get_velocity().dot(self.actor.get_transform().get_forward_vector())

    def height(self) -> float:
        return self.actor.get_location().z if self.actor else self._height

    def road_place(self) -> RoadPlace | None:
        pose = self.pose()
        if waypoint := self.frenet.path.waypoint_at(self.frenet.distance):
            return place_near(self.road_map, waypoint, pose)
        return find_place(self.road_map, pose, self.height())

    def transform(self) -> Transform:
        """Where its state puts the middle of its box: a little above the ground, or with none, road-high."""
        middle = self.frenet.motion()[0].moved(*self.frenet.centre)
        z = self._height + _SET_DOWN_FROM_M
        if math.isinf(
            ground_below(self._world._physics.ground, middle.x, middle.y, z + SPAWN_HEADROOM, math.inf)[0]
        ):
            z = self._height + self._origin_height
        return Transform(Location(middle.x, middle.y, z), Rotation(yaw=math.degrees(middle.yaw)))

    def jump_to(self, found: ResolvedPose) -> None:
        self.carry_on_from(found)
        self.jump(found.height)

    def jump(self, height: float) -> None:
        """Puts its body where its state is, at a stroke."""
        self.is_placed, self._height = True, height
        if self.actor:
            speed = self.speed()
            self.actor.set_transform(self.transform())
            self.launch(speed)

    def launch(self, speed: float) -> None:
        if self.actor:
            self.actor.set_target_velocity(self.actor.get_transform().get_forward_vector() * speed)

    def carry_on(self) -> None:
        """Leaves any trajectory or sideways move where it has got to."""
        if self.frenet.path.is_drawn:
            self.carry_on_from(ResolvedPose(self.pose(), self.height()))
        else:
            self.frenet.set_right(self.frenet.right())

    def carry_on_from(self, found: ResolvedPose) -> None:
        """Sets its path along the lane there if it faces along it, either way, or else straight on."""
        place = found.on_road or find_place(self.road_map, found.pose, found.height)
        if place and place.is_on_road and (lane := place.lane) and _width(lane, place.s) < _WIDEST_LANE_M:
            self.join(lane, place.s, found.pose)
            is_vehicle = self.definition.blueprint.startswith("vehicle.")
            if abs(self.frenet.skew) <= (_VEHICLE_IN_LINE if is_vehicle else _WALKER_IN_LINE):
                return
        self.frenet.put(StraightPath(found.pose), 0.0, 0.0)

    def join(self, lane: Lane, s: float, pose: PlanePose) -> None:
        """Measures its place from this lane, without moving it from ``pose``."""
        waypoint = Waypoint(self.road_map, lane, s)
        is_along = math.cos(PlanePose.of(waypoint).yaw - pose.yaw) >= 0
        via = [
            (each.section.road.id, each.section.index, each.id) for each in lanes_beside(self.route, is_along)
        ]
        path: Path = (
            LanePath(waypoint, via=via, loops=self.route_loops)
            if is_along
            else ReversedPath(LanePath(waypoint, back_via=via, loops=self.route_loops))
        )
        start = path.pose_at(0.0)
        self.frenet.put(path, *start.offset_of(pose.x, pose.y), skew=wrapped(pose.yaw - start.yaw))

    def move_along_lane(self) -> None:
        """If it is heading straight across a road, it goes along the road instead, and faces as it did."""
        frenet, place = self.frenet, self.road_place()
        if isinstance(frenet.path, StraightPath) and place and (lane := place.lane):
            self.join(lane, place.s, self.pose())
            frenet.face(KEEPING_SKEW)


def _width(lane: Lane, s: float) -> float:
    inner, outer, _ = lane.span(s)
    return abs(outer - inner)


def _blueprint(world: World, definition: EntityDefinition, role: str) -> ActorBlueprint:
    try:
        blueprint = world.get_blueprint_library().find(definition.blueprint)
    except IndexError as error:
        raise definition.place.error(str(error)) from None
    if blueprint.has_tag("sensor"):
        raise definition.place.error(f"blueprint '{definition.blueprint}' is a sensor, which has no body")
    blueprint.set_attribute("role_name", role)
    if size := definition.size:
        for name, metres in (("length", size.length_m), ("width", size.width_m), ("height", size.height_m)):
            blueprint.set_attribute(name, str(metres))
    return blueprint
