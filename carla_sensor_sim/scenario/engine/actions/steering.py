"""Actions that set where someone goes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

from carla_sensor_sim.inputs.settings import origin
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.scenario.engine.actions.base import STEERING, PrivateAction, Rest
from carla_sensor_sim.scenario.engine.context import ScenarioContext
from carla_sensor_sim.scenario.engine.entity import Entity
from carla_sensor_sim.scenario.engine.placement import lane_beside
from carla_sensor_sim.scenario.engine.positions import Position, lane_of
from carla_sensor_sim.traffic.frenet import FrenetState
from carla_sensor_sim.traffic.paths import PlanePose, nearest_distance
from carla_sensor_sim.traffic.road_places import RoadPlace, lane_offset_from
from carla_sensor_sim.traffic.transitions import STEP, Dynamics

# Of a transition by 1 m in 1 s. A linear one has none to speak of, and takes as long as a cubic one.
_PEAK_ACCELERATION = {"sinusoidal": math.pi**2 / 2, "cubic": 6.0, "linear": 6.0}


class SteeringAction(PrivateAction):
    """An action that takes over an entity's path and offset."""

    @property
    def controls(self) -> tuple[str, ...]:
        return (STEERING,)


@dataclass(frozen=True)
class Teleport(SteeringAction):
    """Puts an entity somewhere at a stroke."""

    position: Position

    @property
    def places(self) -> bool:
        return True

    def start(self, own: Entity, context: ScenarioContext) -> Rest:
        own.jump_to(self.position.find(context))
        return None


@dataclass(frozen=True)
class ShiftBy(SteeringAction):
    """Moves an entity sideways on half a cosine, from where any earlier shift would have ended."""

    lanes_right: int
    right: float
    duration: float
    place: Value = origin()

    def start(self, own: Entity, context: ScenarioContext) -> Rest:
        frenet = own.frenet
        frenet.shift_to(
            frenet.final_right + (self._lane_offset(frenet) + self.right), self.duration, "sinusoidal"
        )
        return _until_shifted(frenet, None)

    def _lane_offset(self, frenet: FrenetState) -> float:
        """From the centre of the lane that the mover is bound for to the centre of the one asked for."""
        if not self.lanes_right:
            return 0.0
        base = frenet.path.waypoint_at(frenet.distance)
        if base is None:
            raise self.place.error("'lanes_right' needs an actor that is following a lane; use 'right_m'")
        frame = PlanePose.of(base)

        def offset(lanes_right: int) -> float:
            centre = lane_beside(base, lanes_right, self.place).transform.location
            return frame.offset_of(centre.x, centre.y)[1]

        present, goal = 0, frenet.final_right
        while abs(goal - offset(present)) > lane_beside(base, present, self.place).lane_width / 2 and (
            abs(offset(present)) < abs(goal)
        ):
            present += 1 if goal > 0 else -1
        return offset(present + self.lanes_right) - offset(present)


@dataclass(frozen=True)
class ChangeLane(SteeringAction):
    """Moves an entity into another lane."""

    lane: int
    """Its id, or with ``entity`` the number of lanes to that one's left."""
    entity: str | None
    offset: float
    dynamics: Dynamics
    place: Value = origin()

    def start(self, own: Entity, context: ScenarioContext) -> Rest:
        lane, s = lane_of(own.road_place(), self.place)
        road = lane.section.road
        if self.entity is None:
            target, wanted = lane.section.lane(self.lane), f"lane {self.lane}"
        else:
            other = context.placed(self.entity)
            theirs, their_s = lane_of(other.road_place(), self.place)
            wanted = f"lane {self.lane:+d} from that of '{self.entity}'"
            # On another road it is the lane of this one that lines up with theirs.
            beside = RoadPlace.on(road, s, other.pose())
            base = lane.section.lane(theirs.id) if theirs.section.road is road else beside.lane
            facing = RoadPlace.in_lane(theirs, their_s) if theirs.section.road is road else beside
            target = base and lane_offset_from(base, self.lane * _sign_along(facing.pose(), other.pose()))
        if target is None:
            raise self.place.error(f"road {road.id} has no {wanted} at s = {s:.0f} m")
        here = own.frenet.pose()
        own.join(target, s, here)
        right = -self.offset * _sign_along(RoadPlace.in_lane(target, s).pose(), here)
        _shift(own, right, self.dynamics)
        return _until_shifted(own.frenet, None)


@dataclass(frozen=True)
class OffsetInLane(SteeringAction):
    """Moves an entity sideways within its lane."""

    offset: float
    """From the centre of its lane along t, or from where ``entity`` is, to that one's left."""
    entity: str | None
    shape: str
    acceleration: float
    is_continuous: bool
    place: Value = origin()

    def start(self, own: Entity, context: ScenarioContext) -> Rest:
        frenet = own.frenet
        if frenet.path.waypoint_at(frenet.distance) is None:
            own.join(*lane_of(own.road_place(), self.place), frenet.pose())
        return self._aim(own, context)

    def _aim(self, own: Entity, context: ScenarioContext) -> Rest:
        right, again = self._wanted_right(own, context), partial(self._aim, own, context)
        if change := abs(right - own.frenet.right()):
            duration = math.sqrt(_PEAK_ACCELERATION.get(self.shape, 0.0) * change / self.acceleration)
            _shift(own, right, Dynamics(self.shape, "time", duration))
        then = again if self.is_continuous else None
        return _until_shifted(own.frenet, then) if change else then

    def _wanted_right(self, own: Entity, context: ScenarioContext) -> float:
        """Of the path that it follows."""
        frenet = own.frenet
        lane, s = lane_of(own.road_place(), self.place)
        centre = RoadPlace.on(lane.section.road, s, frenet.path.pose_at(frenet.distance))
        sign = _sign_along(centre.pose(), frenet.pose())
        if self.entity is None:
            return -sign * self.offset
        other = context.placed(self.entity)
        theirs, pose = other.road_place(), other.pose()
        if theirs and theirs.road is centre.road:
            return sign * (centre.t - theirs.t - _sign_along(theirs.pose(), pose) * self.offset)
        beside = frenet.path.pose_at(nearest_distance(frenet.path, pose, frenet.distance))
        return beside.offset_of(pose.x, pose.y)[1] - _sign_along(beside, pose) * self.offset


def _sign_along(axis: PlanePose, pose: PlanePose) -> int:
    return 1 if math.cos(axis.yaw - pose.yaw) >= 0 else -1


def _shift(own: Entity, right: float, dynamics: Dynamics) -> None:
    frenet = own.frenet
    extent = 0.0 if dynamics.shape == STEP else dynamics.extent(right - frenet.right())
    if not extent:
        frenet.set_right(right)
        if own.is_exact or not own.actor:
            own.jump(own.height())
        return
    by_distance = dynamics.dimension == "distance"
    frenet.shift_to(right, extent, dynamics.shape, by_distance=by_distance, costs_speed=True)


def _until_shifted(frenet: FrenetState, then: Rest) -> Rest:
    """``then`` is for the tick after."""
    return partial(_until_shifted, frenet, then) if frenet.is_shifting else then
