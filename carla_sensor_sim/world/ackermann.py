"""Driving by speed and wheel angle instead of by pedals."""

from __future__ import annotations

import dataclasses
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from carla_sensor_sim.world.control import VehicleControl, require_finite

if TYPE_CHECKING:
    from carla_sensor_sim.world.actors import Vehicle

_SPEEDING_UP, _SLOWING_DOWN = 3.0, 8.0  # m/s2, where the command sets no limit.
_SETTLING_TIME = 0.6  # Seconds. Any quicker, and the lag of the brakes makes the speed overshoot.
_STANDING = 0.1  # m/s.


@dataclass(slots=True)
class VehicleAckermannControl:
    """``steer`` is in radians to the right, and a negative ``speed`` reverses. A rate of 0 is no limit."""

    steer: float = 0.0
    steer_speed: float = 0.0
    speed: float = 0.0
    acceleration: float = 0.0
    jerk: float = 0.0


class AckermannDriver:
    """It asks the vehicle's own model for the pedals, so there are no gains to tune."""

    def __init__(self, target: VehicleAckermannControl, before: AckermannDriver | None) -> None:
        require_finite(**dataclasses.asdict(target))
        self._target = dataclasses.replace(target)
        self._acceleration: float = before._acceleration if before else 0.0

    def control(self, vehicle: Vehicle, seconds: float) -> VehicleControl:
        target, last = self._target, vehicle.get_control()
        lock = math.radians(vehicle.max_steer_deg)
        angle = _towards(last.steer * lock, target.steer, target.steer_speed, seconds)
        steer = angle / lock if lock else 0.0

        gear = -1.0 if last.reverse else 1.0
        speed = gear * vehicle.get_velocity().dot(vehicle.get_transform().get_forward_vector())
        goal = max(0.0, gear * target.speed)  # To go the other way it stops first.
        if goal == 0.0 and speed < _STANDING:
            self._acceleration = 0.0
            return VehicleControl(steer=steer, brake=float(target.speed == 0), reverse=target.speed < 0)

        lacking = goal - speed
        limit = abs(target.acceleration) or (_SPEEDING_UP if lacking > 0 else _SLOWING_DOWN)
        if target.jerk:
            limit = min(limit, math.sqrt(abs(target.jerk * lacking)))  # Leaves room to ease off again.
        wanted = math.copysign(min(limit, abs(lacking) / max(_SETTLING_TIME, seconds)), lacking)
        self._acceleration = _towards(self._acceleration, wanted, target.jerk, seconds)
        throttle, brake = vehicle.pedals_for(self._acceleration)
        return VehicleControl(throttle, steer, brake, reverse=last.reverse)


def _towards(value: float, goal: float, rate: float, seconds: float) -> float:
    most = abs(rate) * seconds or math.inf
    return min(value + most, max(value - most, goal))
