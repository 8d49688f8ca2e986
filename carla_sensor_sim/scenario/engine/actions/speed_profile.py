"""The action that takes someone through a series of speeds."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from carla_sensor_sim.scenario.engine.actions.base import Rest
from carla_sensor_sim.scenario.engine.actions.speed import FASTEST_MPS, SpeedAction
from carla_sensor_sim.scenario.engine.context import ScenarioContext
from carla_sensor_sim.scenario.engine.entity import Entity, PerformanceLimits
from carla_sensor_sim.traffic.frenet_table import TIME_SLACK_S

_AT_ONCE_S = 1e-4


@dataclass(frozen=True)
class _SpeedCurve:
    """Straight pieces of speed over time. At each corner the acceleration changes evenly within a width."""

    first: float
    last: float
    end: float
    corners: np.ndarray
    changes: np.ndarray
    widths: np.ndarray

    def speed_at(self, time: float) -> float:
        if time >= self.end - TIME_SLACK_S:
            return self.last
        gone = time - self.corners + self.widths / 2
        rounding = np.clip(gone, 0.0, self.widths)
        ramps = rounding**2 / (2 * np.maximum(self.widths, 1e-12)) + np.maximum(gone - self.widths, 0.0)
        return self.first + float((self.changes * ramps).sum())


@dataclass(frozen=True)
class FollowSpeedProfile(SpeedAction):
    """Brings an entity to each of some speeds in turn."""

    entries: tuple[tuple[float | None, float], ...]
    """The seconds since the one before, or None for as soon as it can, and the speed."""
    entity: str | None
    """The speeds are added to the one that this has at the start."""
    is_limited: bool
    """Otherwise the limits count only for an entry with no time."""
    limits: PerformanceLimits | None
    """The vehicle's own stand in for those that are not given."""

    def start(self, own: Entity, context: ScenarioContext) -> Rest:
        base = 0.0 if self.entity is None else context.placed(self.entity).speed()
        limits = (self.limits or PerformanceLimits()).filled_from(own.definition.limits)
        fastest = min(limits.speed if self.is_limited else math.inf, FASTEST_MPS)
        entries = tuple((time, max(-fastest, min(base + speed, fastest))) for time, speed in self.entries)
        if entries[0][0] == 0 and not self.is_limited:
            own.frenet.set_speed(entries[0][1])
            if context.time == 0 or own.is_exact:
                own.launch(entries[0][1])
        curve = _curve(own.frenet.speed, entries, limits, self.is_limited)
        return _go_on(own, context, curve, context.time)


def _go_on(own: Entity, context: ScenarioContext, curve: _SpeedCurve, begun: float) -> Rest:
    gone, step = context.time - begun, context.step_s
    if gone >= curve.end - TIME_SLACK_S:
        own.frenet.set_speed(curve.last)
        return None
    start, middle, end = (curve.speed_at(gone + share * step) for share in (0.0, 0.5, 1.0))
    own.frenet.stride((start + 4 * middle + end) / 6 * step, end)
    return partial(_go_on, own, context, curve, begun)


def _curve(
    first: float, entries: tuple[tuple[float | None, float], ...], limits: PerformanceLimits, is_limited: bool
) -> _SpeedCurve:
    rising, falling = (limits.acceleration_rate, limits.deceleration_rate) if is_limited else (math.inf,) * 2
    if not entries[0][0] and entries[0][1] == first and len(entries) > 1:
        entries = entries[1:]
    speed, time, corners, slopes = first, 0.0, [], [0.0]
    for index, (seconds, target) in enumerate(entries):
        change = abs(target - speed)
        most = limits.acceleration if abs(target) > abs(speed) else limits.deceleration
        # The profile starts and ends with no acceleration, which costs this much time for each m/s2.
        building, easing = (rising, falling) if target > speed else (falling, rising)
        lead, tail = (index == 0) / (2 * building), (index == len(entries) - 1) / (2 * easing)
        slope, seconds = _slope(
            change, seconds or 0.0, lead + tail, most if is_limited or seconds is None else math.inf
        )
        corners.append(time + lead * slope)
        slopes.append(math.copysign(slope, target - speed))
        speed, time = target, time + seconds
    corners.append(time - tail * slope)
    changes = np.diff([*slopes, 0.0])
    widths = np.abs(changes) / np.where(changes > 0, rising, falling)
    return _SpeedCurve(first, speed, float((corners + widths / 2).max()), np.array(corners), changes, widths)


def _slope(change: float, seconds: float, cost: float, most: float) -> tuple[float, float]:
    """The acceleration that makes a change in time, and that time, or else the least in which it can."""
    if not change:
        return 0.0, seconds
    slack = seconds**2 - 4 * cost * change
    if seconds and slack >= 0 and (slope := 2 * change / (seconds + math.sqrt(slack))) <= most:
        return slope, seconds
    slope = min(most, math.sqrt(change / cost) if cost else change / _AT_ONCE_S)
    return slope, change / slope + cost * slope
