"""For peers that use only the topics that carry no time: a distance, a speed, and the pedals."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from carla_aeb_braking.aeb_core import BRAKING, CRUISE, WARNING
from carla_aeb_braking.policies.contract import Conflict, Decision, Situation
from carla_aeb_braking.policies.hysteresis.closing import ClosingFilter
from carla_aeb_braking.policies.hysteresis.scan_accumulator import BIN_WIDTH_M
from carla_aeb_braking.policies.parameters import AebParameters
from carla_aeb_braking.runtime.trends import fit_trend
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.messages.lockstep import EgoVehicle, Tick

_FITTED_DISTANCES, _RANGE_NOISE_M = 12, 0.01
# So that rounding leaves no demand just short of a regulation's.
_ROUNDED_UP = 1 + 1e-8
_TIMED_DISTANCES = 50
# No ranging is this fast, so such distances are a recording or a simulation that is played at full speed.
_SHORTEST_REAL_PERIOD_S = 0.003
_ANOTHER_OBSTACLE_M = 3.0
_SIGNIFICANT, _GENTLEST_MPS2, _HARDEST_MPS2 = 6.0, 1.0, 10.0


def decision_from_pedals(values: Sequence[float], warns: bool = False) -> Decision:
    """Values out of range are clipped. Unless the node ``warns``, any brake gives the state `braking`."""
    if len(values) != 3 or not all(map(math.isfinite, values)):
        raise InputError("a control must be three finite numbers: throttle, steer and brake")
    throttle, steer, brake = (
        min(max(value, low), 1.0) for value, low in zip(values, (0.0, -1.0, 0.0), strict=True)
    )
    state = WARNING if warns else BRAKING if brake > 0 else CRUISE
    return Decision(state, throttle, steer, brake, "a bare control")


def _pedal_for(deceleration: float, ego: EgoVehicle) -> float:
    curve = (0.0, 0.0, *(ego.brake_curve or (1.0, ego.data_sheet.max_braking_mps2)))
    return float(np.interp(deceleration, curve[1::2], curve[:-1:2]))


@dataclass
class HeldAnswer:
    """The last value of each topic on which a node answers. Each holds until the node publishes another."""

    pedals: Sequence[float] | None = None
    acceleration_mps2: float | None = None
    warns: bool = False
    is_in_warning_state: bool = False
    _has_warned: bool = False

    def decision(self, tick: Tick, cruise_throttle: float) -> Decision:
        """Call it once a tick. Of the pedals and the acceleration, the one that brakes harder counts."""
        throttle = 1.0 if tick.driver else cruise_throttle
        decision = Decision(CRUISE, throttle, reason="no command yet")
        if self.pedals is not None:
            decision = decision_from_pedals(self.pedals, self.is_in_warning_state)
        if (acceleration := self.acceleration_mps2) is not None:
            if not math.isfinite(acceleration):
                raise InputError("an acceleration must be finite")
            brake = _pedal_for(-acceleration * _ROUNDED_UP, tick.ego)
            if self.pedals is None or brake > decision.brake:
                pedals = (0.0 if brake > 0 else throttle, decision.steer, brake)
                decision = decision_from_pedals(pedals, self.is_in_warning_state)
                decision = replace(decision, reason=f"an acceleration of {acceleration:.2f} m/s2")
        # A tick has one state, so a warning that begins with the braking takes its first tick.
        is_new, self._has_warned = not self._has_warned, self.warns
        if self.warns and decision.state == CRUISE:  # A warning alone leaves the driver's speed alone.
            return replace(decision, state=WARNING, throttle=1.0 if tick.driver else decision.throttle)
        return replace(decision, state=WARNING) if self.warns and is_new else decision


class DistancePeriod:
    """The time from one distance to the next, which their messages do not give.

    It is ``fixed_update`` if the source keeps a time of its own, and else what the wall clock shows.
    Of those two and all between, this takes the one by which the obstacle comes nearest to standing.
    """

    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=_TIMED_DISTANCES)
        self._readings: deque[tuple[float, float]] = deque(maxlen=_TIMED_DISTANCES)

    def update(self, published_s: float, distance: float | None, ego_speed: float, fixed_s: float) -> float:
        self._times.append(published_s)
        if distance is None or (
            self._readings and abs(distance - self._readings[-1][0]) > _ANOTHER_OBSTACLE_M
        ):
            self._readings.clear()
        if distance is not None:
            self._readings.append((distance, ego_speed))
        intervals = np.diff(self._times)
        if len(self._readings) < 2 or np.median(intervals) < _SHORTEST_REAL_PERIOD_S:
            return fixed_s
        distances, speeds = np.array(self._readings).T
        if (summed_speeds := (speeds[1:] + speeds[:-1]).sum() / 2) <= 0:
            return fixed_s
        # A pause in the stream is no part of its period.
        wall_s = float(intervals[intervals <= 3 * np.median(intervals)].mean())
        return sorted((fixed_s, wall_s, float((distances[0] - distances[-1]) / summed_speeds)))[1]


class BareInputs:
    """Makes situations of distances and speeds that carry no time."""

    def __init__(self) -> None:
        self._frame = 0
        self._time_s = 0.0
        self._period = DistancePeriod()
        self._closing = ClosingFilter()
        self._last_gap = math.inf
        self._last_speed = 0.0
        self._driven_m = 0.0
        self._places: deque[tuple[float, float]] = deque(maxlen=_FITTED_DISTANCES)

    def situation(
        self,
        distance: float,
        ego_speed: float | None,
        braking: bool,
        parameters: AebParameters,
        published_s: float = 0.0,
    ) -> Situation:
        """Until a speed has been heard, whatever comes nearer is taken to stand.

        ``published_s`` is when the distance was sent, on the wall clock.
        """
        if ego_speed is None:
            blind = self.situation(distance, 0.0, braking, parameters, published_s)
            return replace(blind, ego_speed_mps=max(blind.closing_mps, 0.0), conflicts=())
        self._frame += 1
        seen = distance if 0 <= distance < parameters.valid_max and math.isfinite(ego_speed) else None
        period_s = self._period.update(published_s, seen, ego_speed, parameters.fixed_update)
        self._time_s += period_s
        if math.isfinite(ego_speed):
            self._driven_m += (self._last_speed + ego_speed) / 2 * period_s
            self._last_speed = ego_speed
        if not (0 <= distance < math.inf and math.isfinite(ego_speed)):
            fault = "invalid obstacle distance" if math.isfinite(ego_speed) else "invalid ego speed"
            return Situation(None, self._last_speed, faults=(fault,), frame=self._frame, time_s=self._time_s)
        clear = distance >= parameters.valid_max
        # Binned ranging reads no less than the middle of the gate's bin, and then "clear".
        if clear and braking and self._last_gap <= parameters.lidar_x_min + BIN_WIDTH_M / 2:
            distance, clear = self._last_gap, False
        self._last_gap = distance
        closing = self._closing.update(self._time_s, ego_speed, None if clear else distance, self._time_s)
        if closing is None:  # The source may be slow, so do not wait for it: a new target counts as standing.
            closing = 0.0 if clear else ego_speed
        if clear:
            self._places.clear()
        lead = () if clear else self._braking_lead(distance)
        return Situation(distance, ego_speed, closing, frame=self._frame, time_s=self._time_s, conflicts=lead)

    def _braking_lead(self, distance: float) -> tuple[Conflict, ...]:
        """The obstacle, if a parabola through its last places shows plainly that it slows."""
        self._places.append((self._time_s, self._driven_m + distance))
        if len(self._places) < _FITTED_DISTANCES:
            return ()
        times, places = np.array(self._places).T
        speed, bend, bend_error = fit_trend(times - self._time_s, places, _RANGE_NOISE_M)
        if speed <= 0 or -bend < max(_SIGNIFICANT * bend_error, _GENTLEST_MPS2):
            return ()
        return (Conflict(0, "ahead", distance, speed, min(-bend, _HARDEST_MPS2)),)
