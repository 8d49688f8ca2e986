"""Actions that keep someone at a distance from another, along the way or across it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

from carla_sensor_sim.inputs.settings import origin
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.scenario.engine.actions.base import Rest
from carla_sensor_sim.scenario.engine.actions.speed import FASTEST_MPS, SpeedAction
from carla_sensor_sim.scenario.engine.actions.steering import SteeringAction
from carla_sensor_sim.scenario.engine.context import ScenarioContext
from carla_sensor_sim.scenario.engine.entity import Entity, PerformanceLimits, ResolvedPose
from carla_sensor_sim.scenario.engine.separation import Measure, OrientedBox
from carla_sensor_sim.traffic.paths import StraightPath, nearest_distance

# The ego cannot jump to a gap, so its driver closes in at these rates if the scenario sets none.
_ORDINARY_DRIVING = PerformanceLimits(acceleration=3.0, deceleration=3.0)
# The standard leaves the control law open. This is esmini's: a critically damped spring, which asks for
# the whole allowed acceleration at this distance from the goal.
_FULL_PULL_M = 2.5
_STIFFEST_PER_S2 = 40.0
_AT_THE_GAP_M = 0.1
_JUMP_M = 1.0
_STEEPEST_SIDE_STEP = 0.9
"""The share of its speed with which a vehicle moves sideways."""
# As cosines. Beyond the first, a move changes a gap too little to set it; within the second, two go one way.
_ACROSS, _IN_LINE = math.cos(math.radians(75.0)), math.cos(math.radians(45.0))


def _pull(shortfall: float, closing: float, allowed: float) -> float:
    """The acceleration towards a goal that is ``shortfall`` ahead, and is neared at the speed ``closing``."""
    stiffness = min(allowed / _FULL_PULL_M, _STIFFEST_PER_S2)
    if (
        abs(shortfall) > _AT_THE_GAP_M
        and closing * shortfall > 0
        and closing**2 >= 2 * allowed * abs(shortfall)
    ):
        return -math.copysign(allowed, closing)  # From afar, the spring would brake too late.
    return stiffness * shortfall - 2 * math.sqrt(stiffness) * closing


def _limited(wanted: float, last: float, limits: PerformanceLimits, step: float) -> float:
    """An acceleration within the limits, after ``last`` in the tick before."""
    wanted = max(-limits.deceleration, min(wanted, limits.acceleration))
    # The rates hold for building a force up, and not for letting it go.
    low, high = (
        min(last, 0.0) - limits.deceleration_rate * step,
        max(last, 0.0) + limits.acceleration_rate * step,
    )
    return max(low, min(wanted, high))


class _CrosswiseError(Exception):
    """No move along its path brings an entity to its gap."""


@dataclass(frozen=True)
class KeepGap(SpeedAction):
    """Brings an entity to a distance from another."""

    entity: str
    distance: float
    time_gap: float
    """At the speed of the one behind."""
    side: str
    """leading, trailing or any: whichever it is on."""
    measure: Measure
    is_continuous: bool
    limits: PerformanceLimits | None
    """With none it is at the gap at once."""
    place: Value = origin()

    def start(self, own: Entity, context: ScenarioContext) -> Rest:
        if self.measure.axes in ("road", "lane") and own.is_exact:
            own.move_along_lane()
        return self._or_give_up(own, context, partial(self._take_up, own, context))

    def _or_give_up(self, own: Entity, context: ScenarioContext, work: Rest) -> Rest:
        try:
            rest = work() if work else None
        except _CrosswiseError:
            own.frenet.set_speed(own.frenet.speed)
            cause = "its entity goes across the way in which the distance is measured"
            context.warn(self.place, f"given up at {context.time:g} s, since {cause}")
            return None
        return partial(self._or_give_up, own, context, rest) if rest else None

    def _take_up(self, own: Entity, context: ScenarioContext) -> Rest:
        limits = self.limits or (None if own.is_exact or context.time == 0 else _ORDINARY_DRIVING)
        if limits is None:
            for _ in range(4):  # In a bend the gap is not the distance moved.
                own.frenet.distance += self._shortfall(own, context)[0]
                own.jump(own.height())
            if not self.is_continuous:
                return None
            own.frenet.set_speed(self._shortfall(own, context)[1])
            own.launch(own.frenet.speed)
            limits = None if own.is_exact else _ORDINARY_DRIVING
        return self._keep(own, context, limits and limits.within(own.definition.limits), 0.0)

    def _keep(
        self, own: Entity, context: ScenarioContext, limits: PerformanceLimits | None, gain: float
    ) -> Rest:
        frenet, (shortfall, speed) = own.frenet, self._shortfall(own, context)
        if limits is None:
            frenet.stride(shortfall + speed * context.step_s, speed)
        elif abs(shortfall) <= _AT_THE_GAP_M and not self.is_continuous:
            frenet.change_speed(speed, max(limits.acceleration, limits.deceleration))
            return None
        else:
            step, allowed = context.step_s, limits.deceleration if shortfall > 0 else limits.acceleration
            gain = _limited(_pull(shortfall, frenet.speed - speed, allowed), gain, limits, step)
            fastest = max(min(limits.speed, FASTEST_MPS), frenet.speed - limits.deceleration * step)
            wanted = max(min(frenet.speed, 0.0), min(frenet.speed + gain * step, fastest))
            frenet.stride((frenet.speed + wanted) / 2 * step, wanted)
        return partial(self._keep, own, context, limits, gain)

    def _shortfall(self, own: Entity, context: ScenarioContext) -> tuple[float, float]:
        """How far it has to move along its path, and the speed at which it then keeps the gap."""
        other = context.placed(self.entity)
        separation = self.measure.between(own, other)
        own_axis, other_axis = separation.axis_yaws
        own_share = 1.0 if not own.is_exact and self.measure.axes == "entity" else _share(own, own_axis)
        if abs(own_share) < _ACROSS:
            raise _CrosswiseError
        other_share = _share(other, other_axis)
        follows_bends = self.measure.axes == "entity" and not isinstance(own.frenet.path, StraightPath)
        if follows_bends and abs(other_share) > _IN_LINE:  # Its axis turns as they go.
            other_share = math.copysign(1.0, other_share)
        same_way = math.cos(other_axis - other.pose().yaw) >= 0
        other_is_ahead = (
            separation.ahead >= separation.behind
            if self.side == "any"
            else (self.side == "trailing") == same_way
        )
        gap = self.distance + self.time_gap * abs((own if other_is_ahead else other).speed())
        shortfall = separation.ahead - gap if other_is_ahead else gap - separation.behind
        return shortfall / own_share, other.speed() * other_share / own_share


def _share(mover: Entity, axis: float) -> float:
    """How far a metre of its path takes it along an axis."""
    return math.cos(mover.frenet.pose().yaw - axis)


@dataclass(frozen=True)
class KeepBeside(SteeringAction):
    """Brings an entity to a distance from another's side."""

    entity: str
    distance: float
    side: str
    """left or right, as the other faces, or any: whichever it is on."""
    measure: Measure
    is_continuous: bool
    limits: PerformanceLimits | None
    """Of its sideways motion. With none it is there at once."""

    def start(self, own: Entity, context: ScenarioContext) -> Rest:
        own.carry_on()
        frenet, (middle, _, _, same_way) = own.frenet, self._other(own, context)
        is_left = frenet.right() <= middle if self.side == "any" else (self.side == "left") == same_way
        limits = self.limits
        if limits is None and (own.is_exact or context.time == 0):
            frenet.set_right(self._wanted_right(own, context, is_left))
            own.jump(own.height())
        if limits is None and not own.is_exact:
            limits = _ORDINARY_DRIVING
        return self._keep(own, context, limits, is_left, self._wanted_right(own, context, is_left), 0.0, 0.0)

    def _keep(
        self,
        own: Entity,
        context: ScenarioContext,
        limits: PerformanceLimits | None,
        is_left: bool,
        last_wanted: float,
        speed: float,
        acceleration: float,
    ) -> Rest:
        """``speed`` and ``acceleration`` are to the right."""
        frenet, step, wanted = own.frenet, context.step_s, self._wanted_right(own, context, is_left)
        shortfall, drift = wanted - frenet.right(), (wanted - last_wanted) / step
        if abs(shortfall) <= _AT_THE_GAP_M and not self.is_continuous:
            own.carry_on_from(ResolvedPose(frenet.pose(), own.height()))
            return None
        if limits is None and abs(shortfall) > _JUMP_M:  # The other has been put somewhere else.
            frenet.set_right(wanted)
            own.jump(own.height())
            speed = 0.0
        elif limits is None or math.isinf(allowed := min(limits.acceleration, limits.deceleration)):
            speed = drift + shortfall / step
        else:
            # The limits are for gaining and shedding sideways speed, to either side.
            way = math.copysign(1.0, speed or shortfall)
            pull = _pull(shortfall, speed - drift, allowed)
            acceleration = way * _limited(way * pull, way * acceleration, limits, step)
            speed += acceleration * step
        if limits:
            fastest = min(limits.speed, _STEEPEST_SIDE_STEP * abs(frenet.speed))
            speed = max(-fastest, min(speed, fastest))
        frenet.shift_to(frenet.right() + speed, 1.0, "linear", costs_speed=limits is not None)
        return partial(self._keep, own, context, limits, is_left, wanted, speed, acceleration)

    def _wanted_right(self, own: Entity, context: ScenarioContext, is_left: bool) -> float:
        """Of its path. Its own box is taken as in line with that, or its steering would move its goal."""
        middle, left, right, _ = self._other(own, context)
        half, centre = (own.half_width, own.frenet.centre[1]) if self.measure.between_boxes else (0.0, 0.0)
        return middle - centre + (left - self.distance - half if is_left else right + self.distance + half)

    def _other(self, own: Entity, context: ScenarioContext) -> tuple[float, float, float, bool]:
        """How far right of the path it is, how far it reaches from there, and whether it faces that way."""
        other = OrientedBox.of(context.placed(self.entity), self.measure.between_boxes)
        path, distance = own.frenet.path, own.frenet.distance
        if self.measure.axes != "entity":
            distance = nearest_distance(path, other.pose, distance)
        frame = path.pose_at(distance)
        left, right = other.span(frame.yaw + math.pi / 2)
        same_way = math.cos(frame.yaw - other.pose.yaw) >= 0
        return frame.offset_of(other.pose.x, other.pose.y)[1], left, right, same_way
