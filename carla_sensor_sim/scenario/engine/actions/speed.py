"""Actions that set how fast someone goes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

from carla_sensor_sim.scenario.engine.actions.base import SPEED, PrivateAction, Rest
from carla_sensor_sim.scenario.engine.context import ScenarioContext
from carla_sensor_sim.scenario.engine.entity import Entity, PerformanceLimits
from carla_sensor_sim.traffic.transitions import Dynamics

FASTEST_MPS = 150.0
"""Of a speed that follows from others, which could otherwise grow without end."""


class SpeedAction(PrivateAction):
    """An action that takes over an entity's speed."""

    @property
    def controls(self) -> tuple[str, ...]:
        return (SPEED,)


@dataclass(frozen=True)
class TargetSpeed:
    """A speed in m/s, or with an entity one that follows from that one's."""

    addend: float
    entity: str | None = None
    factor: float = 1.0

    def value(self, context: ScenarioContext) -> float:
        return self.addend + (
            0.0 if self.entity is None else self.factor * context.placed(self.entity).speed()
        )


@dataclass(frozen=True)
class ChangeSpeed(SpeedAction):
    """Brings an entity to a speed."""

    target: TargetSpeed
    dynamics: Dynamics
    is_continuous: bool = False
    is_limited: bool = False
    """By what the vehicle can do."""

    def start(self, own: Entity, context: ScenarioContext) -> Rest:
        frenet, dynamics, limits = own.frenet, self.dynamics, self._limits(own)
        target = self._wanted(own, context)
        change = target - frenet.speed
        most = limits.acceleration if abs(target) > abs(frenet.speed) else limits.deceleration
        if dynamics.is_sudden:
            frenet.set_speed(target)
            if context.time == 0 or own.is_exact:
                own.launch(target)
        elif dynamics.shape == "linear" and dynamics.dimension == "rate" and min(dynamics.value, most):
            frenet.change_speed(target, min(dynamics.value, most))
        else:
            duration = dynamics.extent(change)
            if dynamics.dimension == "distance":
                duration /= _mean_speed(frenet.speed, target) or math.inf
            duration = max(duration, Dynamics(dynamics.shape, "rate", most).extent(change))
            if change and math.isinf(duration):  # At a rate of 0 it never gets there.
                frenet.set_speed(frenet.speed)
                return _forever
            if 0 < duration < math.inf:
                frenet.shape_speed(target, duration, dynamics.shape)
            else:
                frenet.set_speed(target)
        by_rate = dynamics.dimension == "rate" and not dynamics.is_sudden
        if not self.is_continuous:
            return _until_at_speed(own)
        return self._follow(own, context, min(dynamics.value if by_rate else math.inf, most))

    def _limits(self, own: Entity) -> PerformanceLimits:
        return own.definition.limits if self.is_limited else PerformanceLimits()

    def _wanted(self, own: Entity, context: ScenarioContext) -> float:
        fastest = min(self._limits(own).speed, FASTEST_MPS)
        return max(-fastest, min(self.target.value(context), fastest))

    def _follow(self, own: Entity, context: ScenarioContext, rate: float) -> Rest:
        if own.frenet.is_changing_speed:
            own.frenet.retarget(self._wanted(own, context))
        else:
            own.frenet.change_speed(self._wanted(own, context), rate)
        return partial(self._follow, own, context, rate)


@dataclass(frozen=True)
class HoldSpeed(ChangeSpeed):
    """A step that then lasts for a time or a distance, as CARLA's scenario runner plays one."""

    extent: float = 0.0
    by_distance: bool = False

    def start(self, own: Entity, context: ScenarioContext) -> Rest:
        super().start(own, context)
        return self._hold(own, context, self._gone(own, context) + self.extent)

    def _gone(self, own: Entity, context: ScenarioContext) -> float:
        return own.frenet.travelled if self.by_distance else context.time

    def _hold(self, own: Entity, context: ScenarioContext, end: float) -> Rest:
        return partial(self._hold, own, context, end) if self._gone(own, context) < end - 1e-9 else None


def _until_at_speed(own: Entity) -> Rest:
    return partial(_until_at_speed, own) if own.frenet.is_changing_speed else None


def _forever() -> Rest:
    return _forever


def _mean_speed(start: float, end: float) -> float:
    if start * end >= 0:
        return abs(start + end) / 2
    return (start**2 + end**2) / (2 * abs(end - start))


@dataclass(frozen=True)
class Brake(SpeedAction):
    """The test driver leaves the accelerator, and brakes this hard."""

    deceleration: float

    def start(self, own: Entity, context: ScenarioContext) -> Rest:
        own.frenet.braking = self.deceleration
        return None
