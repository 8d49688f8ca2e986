"""When to warn, brake and let go, from each conflict's probability and the deceleration that it needs."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

from carla_aeb_braking.aeb_core import BRAKING, CRUISE, RECOVER
from carla_aeb_braking.aeb_core.state_machine import transition
from carla_aeb_braking.policies.contract import Conflict, Situation
from carla_aeb_braking.policies.predictive.kinematics import required_deceleration, time_to_collision
from carla_aeb_braking.policies.predictive.tuning import Tuning, brake_limits
from carla_sensor_sim.messages.lockstep import DataSheet

_STANDSTILL_MPS, _RUNNING_MPS = 0.1, 3.0
# Oncoming traffic passes closely all day, so a head-on collision must be more than likely, and stay so.
_HEAD_ON_CERTAINTY, _HEAD_ON_CONFIRMATION_S = 0.4, 0.34
# From this share of the probability that puts a conflict on course, it is watched, or stays on course.
_NEARLY_LIKELY = 0.8
# Until the driver has had time to react, only a little is kept in reserve.
_UNWARNED_CERTAINTY = 0.25
_SUDDEN_S, _FAR_TOO_LATE = 0.19, 1.3
# A state outlasts its cause by this long, so that noise does not make it flicker.
_BRAKING_KEPT_S, _WARNING_KEPT_S = 0.2, 0.5
# UN R152 asks for a warning 0.8 s before braking where there is time, and then for a demand of 5 m/s2.
_LEAST_WARNING_S, _FIRST_DEMAND_MPS2, _FIRST_DEMAND_S = 0.84, 5.5, 0.2
_EARLIEST_WARNING_S, _WARNING_CONFIRMATION_S = 2.9, 0.14
_LEAST_DEMAND_SHARE, _RESERVE, _EASING_PER_S = 0.3, 1.05, 0.3
# Creeping up to what stands is parking, so the margin that sets off braking shrinks with the speed.
_CREEP_MARGIN_M, _MARGIN_S = 0.2, 0.2


@dataclass(frozen=True)
class BrakeDemand:
    """A state, and the pedal that it asks for."""

    state: str
    brake: float
    reason: str
    target_id: int | None = None
    event: str | None = None


class Decider:
    """Gives the four-state machine its conditions, and the brake its strength."""

    def __init__(self, tuning: Tuning) -> None:
        self._tuning, self._brakes = tuning, brake_limits(tuning, DataSheet())
        self._last = BrakeDemand(CRUISE, 0.0, "clear")
        self._target: Conflict | None = None
        self._now_s = self._step_s = self._speed = self._entered_s = self._moved_s = 0.0
        self._braking_needed_s = self._warning_needed_s = -math.inf
        self._near_since: dict[int, float] = {}
        self._on_course: set[int] = set()

    def decide(self, situation: Situation, conflicts: tuple[Conflict, ...]) -> BrakeDemand:
        now, speed, last = situation.time_s, abs(situation.ego_speed_mps), self._last
        self._step_s, self._now_s, self._speed = now - self._now_s, now, speed
        self._brakes = brake_limits(self._tuning, situation.data_sheet, situation.grip_mps2)
        self._moved_s = now if speed >= _STANDSTILL_MPS else self._moved_s
        near_course = list(filter(self._is_near_course, conflicts))
        on_course = [each for each in near_course if each.on_course or each.track_id in self._on_course]
        self._on_course = {each.track_id for each in on_course}
        self._near_since = {each.track_id: self._near_since.get(each.track_id, now) for each in near_course}

        if last.state == BRAKING:
            threats = list(self._unsafe(situation, conflicts))
        else:
            threats = [conflict for conflict in on_course if self._must_brake(conflict)]
        warnings = threats or [conflict for conflict in near_course if self._must_warn(conflict)]
        self._braking_needed_s = now if threats else self._braking_needed_s
        self._warning_needed_s = now if warnings else self._warning_needed_s
        is_holding = now - self._moved_s < self._tuning.hold_s and speed < _STANDSTILL_MPS
        state, event = transition(
            last.state,
            enters_braking=bool(threats) and last.state != CRUISE,  # The warning always comes first.
            leaves_braking=now - self._braking_needed_s > _BRAKING_KEPT_S and not is_holding,
            enters_warning=bool(warnings),
            leaves_warning=now - self._warning_needed_s > _WARNING_KEPT_S,
        )
        self._entered_s = now if state != last.state else self._entered_s
        target = max(warnings, key=self._need, default=None)
        self._target = target or (self._target if state == BRAKING else None)
        self._last = self._demand(state, event, target, bool(conflicts))
        return self._last

    def _is_near_course(self, conflict: Conflict) -> bool:
        # A creeping ego that is already in someone's way gains nothing by stopping there.
        if conflict.kind == "crossing" and conflict.gap_m <= 0 and self._speed <= _RUNNING_MPS:
            return False
        nearly = _NEARLY_LIKELY * self._tuning.likely_probability
        return conflict.on_course or nearly <= conflict.probability < 1

    def _must_brake(self, conflict: Conflict) -> bool:
        """At the last moment for a likely collision. The surer it is, the nearer to the onset."""
        tuning, brakes = self._tuning, self._brakes
        earliest_s = tuning.earliest_ttc_s * brakes.full_braking_mps2 / brakes.available_mps2
        if self._lasted_s(conflict) < tuning.confirmation_s or not self._is_within(conflict, earliest_s):
            return False
        if _is_head_on(conflict):
            is_near = self._is_within(conflict, tuning.mitigation_ttc_s)
            return is_near and self._is_surely_head_on(conflict)
        # What crosses and is no longer on course may have begun to stop.
        if conflict.kind == "crossing" and (not conflict.on_course or self._is_sudden(conflict)):
            return False
        # The driver gets time to react, and someone who crosses gets time to stop, while there is any.
        was_warned = self._last.state == RECOVER or self._now_s - self._entered_s >= _LEAST_WARNING_S
        most = 0.0 if conflict.kind == "crossing" else 1.0 if was_warned else _UNWARNED_CERTAINTY
        return self._is_due(conflict, 0.0, min(self._certainty(conflict), most))

    def _must_warn(self, conflict: Conflict) -> bool:
        """The same test, a reaction time earlier. What has only just come on course must be more urgent."""
        is_on_course = (
            conflict.on_course if self._last.state == CRUISE else conflict.track_id in self._on_course
        )
        is_new = self._lasted_s(conflict) < _WARNING_CONFIRMATION_S or not is_on_course
        lead_s = _WARNING_CONFIRMATION_S if is_new else self._tuning.warning_lead_s
        if _is_head_on(conflict):
            is_near = self._is_within(conflict, self._tuning.mitigation_ttc_s + lead_s)
            return is_near and self._is_surely_head_on(conflict)
        if self._is_sudden(conflict) or (
            self._lasted_s(conflict) < _WARNING_CONFIRMATION_S and not is_on_course
        ):
            return False
        if self._is_due(conflict, _WARNING_CONFIRMATION_S, 0.0):
            return self._speed >= _STANDSTILL_MPS
        certainty = 0.0 if is_new or conflict.kind == "crossing" else 1.0
        return self._is_within(conflict, _EARLIEST_WARNING_S) and self._is_due(conflict, lead_s, certainty)

    def _is_surely_head_on(self, conflict: Conflict) -> bool:
        return (
            self._lasted_s(conflict) > _HEAD_ON_CONFIRMATION_S
            and self._certainty(conflict) > _HEAD_ON_CERTAINTY
        )

    def _is_sudden(self, conflict: Conflict) -> bool:
        """It crosses from nowhere, far too late for a stop. Most such tracks are false, and soon gone."""
        if conflict.kind != "crossing" or self._lasted_s(conflict) > _SUDDEN_S:
            return False
        room_m = conflict.gap_m - self._tuning.stop_margin_m
        return self._speed**2 > 2 * _FAR_TOO_LATE * self._brakes.available_mps2 * room_m

    def _lasted_s(self, conflict: Conflict) -> float:
        return self._now_s - self._near_since[conflict.track_id]

    def _certainty(self, conflict: Conflict) -> float:
        """0 for a likely collision and 1 for a sure one. It rises late."""
        likely, sure = self._tuning.likely_probability, self._tuning.sure_probability
        return min(max((conflict.probability - likely) / (sure - likely), 0.0), 1.0) ** 3

    def _is_within(self, conflict: Conflict, seconds: float) -> bool:
        return self._speed >= _STANDSTILL_MPS and time_to_collision(conflict, self._speed) <= seconds

    def _is_due(self, conflict: Conflict, lead_s: float, certainty: float) -> bool:
        """Whether waiting longer than ``lead_s`` would lose the stop, or with certainty pass the onset."""
        tuning, brakes = self._tuning, self._brakes
        most = brakes.available_mps2 * (1 - tuning.last_reserve)
        most += certainty * min(brakes.onset_mps2 - most, 0.0)
        margin = tuning.stop_margin_m * (1 + 3 * certainty) / 4
        if conflict.speed_mps <= 0:
            margin = min(margin, _CREEP_MARGIN_M + _MARGIN_S * self._speed)
        return required_deceleration(conflict, self._speed, brakes.brake_lag_s + lead_s, margin) >= most

    def _unsafe(self, situation: Situation, conflicts: tuple[Conflict, ...]) -> Iterator[Conflict]:
        """While braking: those for which the brake would soon be needed again if it let go."""
        tuning, speed, target = self._tuning, self._speed, self._target
        for conflict in conflicts:
            probability = conflict.release_probability
            if speed < _STANDSTILL_MPS:
                is_unsafe = conflict.gap_m < tuning.hold_gap_m
            elif target and conflict.track_id == target.track_id:
                is_closing = speed > conflict.speed_mps or self._is_due(conflict, tuning.warning_lead_s, 1.0)
                is_unsafe = probability > tuning.safe_probability and is_closing
            else:
                is_unsafe = probability >= tuning.likely_probability and self._is_due(conflict, 0.0, 1.0)
            if is_unsafe:
                yield conflict
        # What vanishes right at the bumper may be under it.
        is_lost = target and all(each.id != target.track_id for each in situation.tracks)
        if target and is_lost and speed >= _STANDSTILL_MPS and target.gap_m < tuning.hold_gap_m / 2:
            yield target

    def _need(self, conflict: Conflict) -> float:
        lag_s = self._brakes.brake_lag_s
        if self._last.state == BRAKING:  # The brakes have built up.
            lag_s = max(lag_s - (self._now_s - self._entered_s) / 2, 0.0)
        if _is_head_on(conflict):
            return math.inf
        return required_deceleration(conflict, self._speed, lag_s, self._tuning.stop_margin_m)

    def _demand(
        self, state: str, event: str | None, target: Conflict | None, has_conflicts: bool
    ) -> BrakeDemand:
        last, brakes = self._last, self._brakes
        if state == CRUISE:
            return BrakeDemand(CRUISE, 0.0, "no collision is near" if has_conflicts else "clear")
        if state == RECOVER:
            reason = f"track {last.target_id} is no longer a threat" if event else last.reason
            return BrakeDemand(RECOVER, 0.0, reason, event=event)
        if state == BRAKING and self._speed < _STANDSTILL_MPS:
            near = f": {_named(target)}, {target.gap_m:.1f} m" if target else ""
            return BrakeDemand(
                BRAKING, 1.0, f"holding the car{near}", target.track_id if target else last.target_id, event
            )
        if target is None:
            return BrakeDemand(state, last.brake, last.reason, last.target_id)
        need, brake = self._need(target), 0.0
        if state == BRAKING:
            # What a steady lead needs fades before the speeds match. For others, more stops the car short.
            least = _LEAST_DEMAND_SHARE * brakes.available_mps2 * (1.0 if target.speed_mps > 0 else 0.3)
            least = _FIRST_DEMAND_MPS2 if self._now_s - self._entered_s < _FIRST_DEMAND_S else least
            brake = max(_RESERVE * need, least) / brakes.full_braking_mps2
            # Close up, little of a lead is in sight, and its speed is unsure.
            if target.gap_m < self._tuning.hold_gap_m and target.speed_mps > 0:
                brake = max(brake, last.brake - _EASING_PER_S * self._step_s)
            brake = round(min(brake, 1.0), 3)
        return BrakeDemand(state, brake, self._described(target, need), target.track_id, event)

    def _described(self, conflict: Conflict, need: float) -> str:
        parts, time = [_named(conflict), f"{conflict.gap_m:.1f} m"], time_to_collision(conflict, self._speed)
        if conflict.deceleration_mps2 >= 0.5:
            parts.append(f"slowing at {conflict.deceleration_mps2:.1f} m/s2")
        if time < 10:
            parts.append(f"{time:.1f} s to collision")
        is_released = self._last.state == BRAKING
        parts.append(f"{conflict.release_probability if is_released else conflict.probability:.0%} likely")
        parts.append("needs full braking" if need > self._brakes.available_mps2 else f"needs {need:.1f} m/s2")
        return ", ".join(parts)


def _is_head_on(conflict: Conflict) -> bool:
    return conflict.speed_mps < -_RUNNING_MPS


def _named(conflict: Conflict) -> str:
    return f"track {conflict.track_id}, {conflict.kind}"
