"""How the ego is being driven, from its odometry and its steering."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

from carla_aeb_braking.perception.fusion.settings import Assumptions
from carla_sensor_sim.messages.lockstep import EgoVehicle
from carla_sensor_sim.messages.odometry import Odometry

# A typical car's. The gyro corrects both within its filter's time.
_UNDERSTEER_S2_PER_M, _YAW_LAG_S = 0.005, 0.1
# Below this speed a yaw rate says little of the curvature.
_GYRO_FROM_MPS = 2.0
_REMEMBERED_S, _NEARLY_STRAIGHT = 5.0, 1 / 60


class Driving(NamedTuple):
    """In a frame that faces the way of travel, so in reverse too the speed is positive."""

    speed: float
    acceleration: float
    recent_speed: float
    """The highest of the last seconds, which a driver would return to."""
    curvature: float
    """Positive to the left, in 1/m."""
    curvature_rate: float
    """In 1/(m s)."""
    turned: float
    """The angle through which it has turned since it last went nearly straight, either way."""
    slip: float
    """The angle from the body's axis to the way that its origin moves."""
    axle_m: float
    """How far behind the origin the axle is that does not steer."""
    front_m: float
    rear_m: float
    half_width_m: float


class DrivingFilter:
    """The gyro gives the curvature. The steering, where it is known, gives its latest change."""

    def __init__(self, assumed: Assumptions) -> None:
        self._smoothing_s = float(assumed["steering_filter_s"])
        self._speeds: deque[tuple[float, float]] = deque()
        self._last: Driving | None = None
        self._steered = self._offset = 0.0

    def update(
        self, time_s: float, ego: EgoVehicle, odometry: Odometry, steer: float | None, direction: int
    ) -> Driving:
        speed, sheet, speeds = max(odometry.speed * direction, 0.0), ego.data_sheet, self._speeds
        seconds = time_s - speeds[-1][0] if speeds else math.inf
        if self._last and seconds <= 0:
            return self._last
        speeds.append((time_s, speed))
        while time_s - speeds[0][0] > _REMEMBERED_S:
            speeds.popleft()
        gain, last = 1 - math.exp(-seconds / self._smoothing_s), self._last
        wheels = math.tan(math.radians(-(steer or 0.0) * sheet.max_steer_deg)) * direction
        steered = wheels / (sheet.wheelbase_m + _UNDERSTEER_S2_PER_M * speed**2)
        self._steered += (steered - self._steered) * (1 - math.exp(-seconds / _YAW_LAG_S))
        trust = speed / (speed**2 + _GYRO_FROM_MPS**2 * (steer is not None or speed < _GYRO_FROM_MPS / 4))
        self._offset += gain * ((odometry.angular_velocity[2] - self._steered * speed) * trust - self._offset)
        curvature, axle = steered + self._offset, direction * sheet.wheelbase_m / 2
        # What the tyres slip is measured. What the turning adds follows the newest curvature.
        sliding = odometry.linear_velocity[1] * direction - odometry.angular_velocity[2] * axle
        slip = math.atan(sliding * speed / (speed**2 + _GYRO_FROM_MPS**2) + axle * curvature)
        acceleration = rate = turned = 0.0
        if last:
            acceleration = last.acceleration + gain * ((speed - last.speed) / seconds - last.acceleration)
            rate = last.curvature_rate + gain * ((curvature - last.curvature) / seconds - last.curvature_rate)
            if abs(curvature) > _NEARLY_STRAIGHT and curvature * last.curvature > 0:
                turned = last.turned + abs(curvature) * speed * seconds
        ends = (ego.front_m, ego.rear_m) if direction > 0 else (ego.rear_m, ego.front_m)
        recent = max(each for _, each in speeds)
        values = speed, acceleration, recent, curvature, rate, turned, slip, axle, *ends, ego.width_m / 2
        self._last = Driving(*map(float, values))
        return self._last
