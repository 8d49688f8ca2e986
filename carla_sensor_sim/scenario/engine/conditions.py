"""What a trigger can ask. A test of an entity is put to each of its condition's subjects."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from carla_sensor_sim.geometry.vectors import Vector3D
from carla_sensor_sim.inputs.expressions import Scalar
from carla_sensor_sim.scenario.engine import wake_conditions
from carla_sensor_sim.scenario.engine.context import ElementReference, ScenarioContext
from carla_sensor_sim.scenario.engine.entity import Entity
from carla_sensor_sim.scenario.engine.positions import Position
from carla_sensor_sim.scenario.engine.separation import Measure
from carla_sensor_sim.scenario.engine.wake_conditions import WakeCondition
from carla_sensor_sim.scenario.ground_truth.relative_kinematics import RelativeKinematics
from carla_sensor_sim.scenario.ground_truth.truth import STANDSTILL_MPS
from carla_sensor_sim.traffic.frenet_table import TIME_SLACK_S
from carla_sensor_sim.traffic.paths import PlanePose, wrapped
from carla_sensor_sim.world.outlines import clearance_and_gaps, distance_between

RULES: dict[str, Callable[[Any, Any], bool]] = {
    "equalTo": operator.eq,
    "notEqualTo": operator.ne,
    "greaterThan": operator.gt,
    "greaterOrEqual": operator.ge,
    "lessThan": operator.lt,
    "lessOrEqual": operator.le,
}
_SAME = 1e-9
_APPROACH_WAKES = {
    ("gap", "lessThan"): wake_conditions.NEAR,
    ("ttc", "lessThan"): wake_conditions.TTC,
    ("passed", "greaterOrEqual"): wake_conditions.PASSED,
    ("closing", "lessOrEqual"): wake_conditions.NO_FASTER,
}


@dataclass(frozen=True)
class Comparison:
    """One of OpenSCENARIO's rules, with the value to compare with."""

    rule: str
    limit: Scalar

    def holds_for(self, value: Scalar) -> bool:
        if isinstance(value, str) or isinstance(self.limit, str):
            return RULES[self.rule](value, self.limit)
        return RULES[self.rule](self.limit if abs(value - self.limit) <= _SAME else value, self.limit)


class ValueTest:
    """A test of the scene as a whole."""

    def holds(self, context: ScenarioContext) -> bool:
        raise NotImplementedError

    def wake(self, context: ScenarioContext) -> WakeCondition:
        """For when its value may next change."""
        return WakeCondition(wake_conditions.CHANGE, context.changes)


class EntityTest:
    """A test of one entity."""

    def holds_for(self, subject: Entity, context: ScenarioContext) -> bool:
        """Raises `AbsentEntityError` if it refers to one who is not in the world."""
        raise NotImplementedError

    def wake_for(self, subject: Entity, context: ScenarioContext) -> WakeCondition | None:
        """For when it may come to hold. With None it has to be asked in every tick."""
        return None


@dataclass(frozen=True)
class Time(ValueTest):
    """Compares the scene's time."""

    comparison: Comparison

    def holds(self, context: ScenarioContext) -> bool:
        return self.comparison.holds_for(context.time)

    def wake(self, context: ScenarioContext) -> WakeCondition:
        limit = float(self.comparison.limit)
        return WakeCondition(wake_conditions.TIME, time=limit if context.time <= limit + _SAME else math.inf)


@dataclass(frozen=True)
class Variable(ValueTest):
    """Compares a variable."""

    name: str
    initial: Scalar
    comparison: Comparison

    def holds(self, context: ScenarioContext) -> bool:
        return self.comparison.holds_for(context.variables.get(self.name, self.initial))


@dataclass(frozen=True)
class InState(ValueTest):
    """An element of the storyboard is in a state."""

    element: ElementReference
    state: str

    def holds(self, context: ScenarioContext) -> bool:
        return context.states[self.element].name == self.state


@dataclass(frozen=True)
class Changed(ValueTest):
    """Holds once for each such transition, the next time that it is asked."""

    element: ElementReference
    transition: str

    def count(self, context: ScenarioContext) -> int:
        return context.states[self.element].transitions.get(self.transition, 0)


@dataclass(frozen=True)
class Waited(ValueTest):
    """So long has passed since one of the context's times."""

    since: str
    """ego_stopped_since or warned_since."""
    seconds: float

    def holds(self, context: ScenarioContext) -> bool:
        since = getattr(context, self.since)
        return since is not None and context.time - since >= self.seconds - TIME_SLACK_S

    def wake(self, context: ScenarioContext) -> WakeCondition:
        since = getattr(context, self.since)
        time = math.inf if since is None or self.holds(context) else since + self.seconds
        return WakeCondition(wake_conditions.CHANGE, context.changes, time=time)


@dataclass(frozen=True)
class EgoApproach(EntityTest):
    """How the ego stands to an actor: the one named, or else the subject, or for the ego the target."""

    quantity: str
    """gap, ttc, passed or closing."""
    rule: str
    limit: float
    actor: str | None
    as_ego: str | None = None
    """This entity takes the ego's part."""

    def holds_for(self, subject: Entity, context: ScenarioContext) -> bool:
        ego, other = (entity.actor for entity in self._pair(subject, context))
        if not (ego and other):
            return False
        if self.quantity == "gap":
            return RULES[self.rule](distance_between(ego, other), self.limit)
        relative = RelativeKinematics.of(ego, other)
        closing = relative.ego_speed - relative.other_speed
        values = {"ttc": relative.time_at_present_speeds, "passed": relative.passed_by, "closing": closing}
        return RULES[self.rule](values[self.quantity], self.limit)

    def wake_for(self, subject: Entity, context: ScenarioContext) -> WakeCondition | None:
        ego, other = self._pair(subject, context)
        kind = _APPROACH_WAKES.get((self.quantity, self.rule))
        limit = self.limit + (ego.radius + other.radius if kind == wake_conditions.NEAR else 0.0)
        return None if kind is None else WakeCondition(kind, limit, ego.frenet.index, other.frenet.index)

    def _pair(self, subject: Entity, context: ScenarioContext) -> tuple[Entity, Entity]:
        other = subject if self.actor is None else context.entities[self.actor]
        if self.as_ego is not None:
            return context.entities[self.as_ego], other
        return context.ego, (context.target or other) if other is context.ego else other


@dataclass(frozen=True)
class Travelled(EntityTest):
    """The subject has covered a distance."""

    distance: float

    def holds_for(self, subject: Entity, context: ScenarioContext) -> bool:
        return subject.frenet.travelled >= self.distance

    def wake_for(self, subject: Entity, context: ScenarioContext) -> WakeCondition:
        return WakeCondition(wake_conditions.TRAVELLED, self.distance, subject.frenet.index)


@dataclass(frozen=True)
class Speed(EntityTest):
    """Compares the subject's speed, or how much faster it is than another."""

    comparison: Comparison
    direction: str | None = None
    """In the subject's axes. Default: the whole speed."""
    relative_to: str | None = None

    def holds_for(self, subject: Entity, context: ScenarioContext) -> bool:
        yaw = subject.pose().yaw

        def speed_of(entity: Entity) -> float:
            _, x, y = entity.motion()
            if self.direction == "vertical":
                return _component_up(subject, entity.actor.get_velocity()) if entity.actor else 0.0
            return _component(x, y, yaw, self.direction) if self.direction else math.hypot(x, y)

        other = 0.0 if self.relative_to is None else speed_of(context.placed(self.relative_to))
        return self.comparison.holds_for(speed_of(subject) - other)


@dataclass(frozen=True)
class Acceleration(EntityTest):
    """Compares the subject's acceleration."""

    comparison: Comparison
    direction: str | None = None
    """In the subject's axes. Default: the whole acceleration, which is never negative."""

    def holds_for(self, subject: Entity, context: ScenarioContext) -> bool:
        assert subject.actor
        x, y, _ = acceleration = subject.actor.get_acceleration()
        if self.direction == "vertical":
            return self.comparison.holds_for(_component_up(subject, acceleration))
        if self.direction is None:
            return self.comparison.holds_for(math.hypot(x, y))
        return self.comparison.holds_for(_component(x, y, subject.pose().yaw, self.direction))


def _component_up(subject: Entity, vector: Vector3D) -> float:
    assert subject.actor
    return vector.dot(subject.actor.get_transform().get_up_vector())


def _component(x: float, y: float, yaw: float, direction: str) -> float:
    ahead, right = PlanePose(0.0, 0.0, yaw).offset_of(x, y)
    return ahead if direction == "longitudinal" else -right


@dataclass(frozen=True)
class Standing(EntityTest):
    """The subject stands still."""

    def holds_for(self, subject: Entity, context: ScenarioContext) -> bool:
        return math.hypot(*subject.motion()[1:]) < STANDSTILL_MPS


@dataclass(frozen=True)
class OffRoad(EntityTest):
    """The subject is on no road."""

    def holds_for(self, subject: Entity, context: ScenarioContext) -> bool:
        place = subject.road_place()
        return not (place and place.is_on_road)


@dataclass(frozen=True)
class AtEndOfRoad(EntityTest):
    """The subject has passed the end of its lane."""

    def holds_for(self, subject: Entity, context: ScenarioContext) -> bool:
        path = subject.frenet.path
        return path.follows_lane and path.waypoint_at(subject.frenet.distance) is None


@dataclass(frozen=True)
class Heading(EntityTest):
    """The subject faces within a tolerance of an angle."""

    angle: float
    """Positive to the left."""
    tolerance: float
    axes: str
    """world, road, or else its lane or trajectory."""
    relative_to: str | None = None

    def holds_for(self, subject: Entity, context: ScenarioContext) -> bool:
        zero = 0.0
        if self.relative_to is not None:
            zero = context.placed(self.relative_to).pose().yaw
        elif self.axes == "road" and (place := subject.road_place()):
            zero = place.pose().yaw
        elif self.axes != "world":
            zero = subject.frenet.pose().yaw
        return abs(wrapped(zero - subject.pose().yaw - self.angle)) <= self.tolerance + _SAME


@dataclass(frozen=True)
class Touches(EntityTest):
    """The subject is in contact with any of some others."""

    others: tuple[str, ...]

    def holds_for(self, subject: Entity, context: ScenarioContext) -> bool:
        own = subject.actor
        assert own
        others = (context.entities[name].actor for name in self.others)
        ids = [other.id for other in others if other and other is not own]
        if any(contact.actor_id == own.id and contact.other_id in ids for contact in context.world.contacts):
            return True
        return clearance_and_gaps(own, context.world._physics.bodies.rows_of(np.array(ids, int)))[0] == 0


@dataclass(frozen=True)
class Apart(EntityTest):
    """Compares the distance or the time from the subject to an entity or a position."""

    quantity: str
    """distance, headway or ttc. A time is undefined unless the subject is bound for the other, and then
    no rule holds for it."""
    other: str | Position
    measure: Measure
    comparison: Comparison

    def holds_for(self, subject: Entity, context: ScenarioContext) -> bool:
        other = context.placed(self.other) if isinstance(self.other, str) else self.other.find(context).pose
        separation = self.measure.between(subject, other)
        if self.quantity == "distance":
            return self.comparison.holds_for(separation.distance)
        speed = separation.closing_speed
        if self.quantity == "headway":
            is_ahead = separation.ahead >= separation.behind or self.measure.direction == "lateral"
            speed = subject.speed() if is_ahead else 0.0
        elif not separation.distance:
            return False
        # The test driver's speed is never exact, so two that are meant to keep pace close in a little.
        return speed >= STANDSTILL_MPS and self.comparison.holds_for(separation.distance / speed)

    def wake_for(self, subject: Entity, context: ScenarioContext) -> WakeCondition | None:
        measure, limit = self.measure, max(float(self.comparison.limit), 0.0)
        is_abreast = (measure.direction, measure.axes) == ("longitudinal", "entity")
        if not (self.comparison.rule.startswith("less") and (is_abreast or measure.direction == "straight")):
            return None
        near = _wake_near(subject, self.other, limit if self.quantity == "distance" else 0.0, context)
        return near and near._replace(
            kind=wake_conditions.ABREAST if is_abreast else wake_conditions.NEAR,
            closing_s=limit if self.quantity == "ttc" else 0.0,
            headway_s=limit if self.quantity == "headway" else 0.0,
        )


def _wake_near(
    subject: Entity, other: str | Position, reach: float, context: ScenarioContext
) -> WakeCondition | None:
    reach, index = reach + subject.radius, subject.frenet.index
    if isinstance(other, str):
        entity = context.entities[other]
        return WakeCondition(wake_conditions.NEAR, reach + entity.radius, index, entity.frenet.index)
    fixed = context.fixed_poses.get(other.key)
    return (
        WakeCondition(wake_conditions.NEAR, reach, index, x=fixed.pose.x, y=fixed.pose.y) if fixed else None
    )


@dataclass(frozen=True)
class Reaches(EntityTest):
    """The subject is within a tolerance of a position."""

    position: Position
    tolerance: float

    def holds_for(self, subject: Entity, context: ScenarioContext) -> bool:
        """Anywhere in the last step, which may be longer than the tolerance."""
        goal, (pose, x_speed, y_speed) = self.position.find(context).pose, subject.motion()
        stride = math.hypot(x_speed, y_speed) * min(context.step_s, context.time)
        ahead, right = PlanePose(pose.x, pose.y, math.atan2(y_speed, x_speed)).offset_of(goal.x, goal.y)
        return math.hypot(max(ahead, -ahead - stride, 0.0), right) <= self.tolerance + _SAME

    def wake_for(self, subject: Entity, context: ScenarioContext) -> WakeCondition | None:
        near = _wake_near(subject, self.position, self.tolerance, context)
        return near and near._replace(headway_s=context.step_s)
