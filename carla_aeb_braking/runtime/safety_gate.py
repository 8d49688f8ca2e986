"""The bridge node's logic: a policy's first stage on the way in, the arbiter and fail-safe on the way out."""

from __future__ import annotations

from dataclasses import replace

from carla_aeb_braking.aeb_core import CRUISE
from carla_aeb_braking.perception.health.faults import NO_ODOMETRY, SILENT, sensor_fault
from carla_aeb_braking.perception.health.monitor import SensorHealth
from carla_aeb_braking.policies.contract import Decision, Observation, Policy, Situation
from carla_aeb_braking.policies.parameters import AebParameters
from carla_aeb_braking.runtime.arbiter import OVERRIDDEN, PlannerCommand, arbitrate
from carla_aeb_braking.runtime.known_threat import KnownThreat
from carla_sensor_sim.messages.lockstep import Command, Controls, FiredSensor, Status, Tick, throttle_off
from carla_sensor_sim.messages.odometry import Odometry
from carla_sensor_sim.wire.measurement import SensorMeasurement

# Perception that has been blind takes several scans to find an obstacle again, and reads clear until then.
_SETTLING_S = 0.5
# For a sensor that the health checks do not watch, or have never heard.
_LONGEST_OVERDUE_S = 0.5


def _applied_brake(tick: Tick) -> float:
    return min(max(tick.held_brake, 0.0), 1.0)


def too_late(tick: Tick) -> Command:
    """For a tick that the next one has overtaken."""
    brake, fault = _applied_brake(tick), "the bridge was late"
    controls = throttle_off(tick.driver or Controls(), brake)
    return Command(tick.episode, tick.frame, controls, Status(brake=brake, reason=fault), (fault,))


class SafetyGate:
    """The half of the AEB next to the car. Call `perceive` for a tick, then `command` or `fail_safe`."""

    def __init__(self, policy_type: type[Policy], parameters: AebParameters) -> None:
        self._policy_type = policy_type
        self._parameters = parameters
        self._policy = policy_type(parameters)
        self._is_outdated = False
        self._health = SensorHealth(policy_type.longest_blind_s)
        self._tick: Tick | None = None
        self._situation = Situation(None)
        self._decision = Decision(CRUISE)
        self._sequence = 0
        self._brake = 0.0
        self._held_brake = 0.0
        self._settling_brake = 0.0
        self._settled_at_s = 0.0
        self._perceived_s = 0.0
        self._planned: PlannerCommand | None = None
        self._planner_faults: tuple[str, ...] = ()

    def retune(self, parameters: AebParameters) -> None:
        """As in the `Supervisor`, a new policy takes over once there is no threat."""
        self._parameters, self._is_outdated = parameters, True

    def follow(self, command: PlannerCommand) -> None:
        """A planner's latest command takes the place of the scene's driver."""
        self._planned, self._planner_faults = command, ()

    def lose_planner(self, fault: str) -> None:
        """Its steering and brake stay, its throttle and override go, and the AEB goes on working."""
        self._planned = self._planned and replace(throttle_off(self._planned), override=False)
        self._planner_faults = (fault,)

    def wanted(self, tick: Tick) -> list[FiredSensor]:
        """Those of the tick's sensors that the policy reads."""
        return self._read_of(tick.sensors)

    def _read_of(self, sensors: tuple[FiredSensor, ...]) -> list[FiredSensor]:
        return [sensor for sensor in sensors if sensor.kind in self._policy.sensor_kinds and not sensor.fixed]

    def perceive(
        self,
        tick: Tick,
        odometry: Odometry | None,
        measurements: list[tuple[str, SensorMeasurement]],
        faults: tuple[str, ...] = (),
    ) -> Situation:
        last, self._tick = self._tick, tick
        applied = _applied_brake(tick)
        was_blind = bool(self._situation.faults)
        if last is None or tick.episode != last.episode or tick.frame <= last.frame:
            self._policy = self._policy_type(self._parameters)
            self._health = SensorHealth(self._policy_type.longest_blind_s)
            self._situation, self._decision = Situation(None), Decision(CRUISE)
            self._perceived_s = tick.time_s
            self._brake = self._held_brake = applied
            self._sequence, was_blind = 0, True
        elif tick.frame > last.frame + 1:  # The world went on without us.
            self._held_brake, was_blind = max(self._held_brake, applied), True
        if was_blind:
            self._settling_brake, self._settled_at_s = applied, tick.time_s + _SETTLING_S
        elif tick.time_s >= self._settled_at_s:
            self._settling_brake = 0.0
        if odometry is None or not odometry.is_finite():
            situation = Situation(None, self._situation.ego_speed_mps, faults=(*faults, NO_ODOMETRY))
        else:
            situation = self._observe(tick, odometry, measurements, faults)
        self._situation = replace(
            situation,
            episode=tick.episode,
            frame=tick.frame,
            time_s=tick.time_s,
            data_sheet=tick.ego.data_sheet,
            overridden=bool(self._planned and self._planned.override),
        )
        return self._situation

    def command(self, decision: Decision, *faults: str) -> Command:
        situation = self._situation
        faults = (*situation.faults, *faults)
        if decision.sequence < self._sequence:  # The node has forgotten why it braked.
            self._held_brake = self._brake
            faults += ("the AEB node has started over",)
        elif self._sequence and self._decision.armed and not decision.armed:  # An abort, even if unheard.
            self._let_go()
        self._sequence, self._decision = decision.sequence, decision
        if "reset" in decision.events or (self._is_outdated and decision.state == CRUISE):
            self._policy, self._is_outdated = self._policy_type(self._parameters), False
        if "reset" in decision.events or "abort" in decision.events:
            self._let_go()
        if (
            situation.gap_m is not None
            and not situation.faults
            and situation.time_s >= self._settled_at_s
            and (
                situation.gap_m > self._parameters.brake_exit or situation.gap_m >= self._parameters.valid_max
            )
        ):
            self._held_brake = 0.0
        return self._combine(decision, faults)

    def fail_safe(self, *faults: str) -> Command:
        """For a decision that is unreadable, or overdue."""
        self._held_brake = self._brake
        stand_in = replace(self._decision, reason="; ".join(faults), events=())
        return self._combine(stand_in, (*self._situation.faults, *faults))

    def _observe(
        self,
        tick: Tick,
        odometry: Odometry,
        measurements: list[tuple[str, SensorMeasurement]],
        faults: tuple[str, ...],
    ) -> Situation:
        roles = {sensor.role for sensor in self.wanted(tick)}
        wanted = [(role, measurement) for role, measurement in measurements if role in roles]
        screening = self._health.screen(tick.time_s, tick.ego, odometry, wanted)
        faults += screening.faults
        if not (wanted or self._policy.perceives_without_data) and (overdue := self._read_of(tick.overdue)):
            if not faults and tick.time_s - self._perceived_s > _LONGEST_OVERDUE_S:
                faults = tuple(sensor_fault(sensor.role, SILENT) for sensor in overdue)
            return self._carried_on(tick.time_s, odometry.speed, faults)
        self._perceived_s = tick.time_s
        driver = self._planned or tick.driver
        steer = driver.steer if driver else None
        situation = self._policy.perceive(
            Observation(tick.time_s, tick.ego, odometry, screening.measurements, steer)
        )
        gap = situation.gap_m
        if gap is None or situation.faults:
            is_known = False
        elif gap >= self._parameters.valid_max:
            is_known = screening.is_complete and not faults
        else:  # What a sound lidar sees is there, whatever else has failed.
            is_known = screening.sees_the_way or not faults
        if not is_known:
            return Situation(None, odometry.speed, faults=(*faults, *situation.faults))
        return replace(situation, faults=faults) if faults else situation

    def _carried_on(self, time_s: float, speed: float, faults: tuple[str, ...]) -> Situation:
        """The last situation in place of one that the policy would have to make from nothing."""
        last, clear_m, threat = self._situation, self._parameters.valid_max, KnownThreat()
        if last.gap_m is None or faults or last.faults:
            return Situation(None, speed, faults=faults or last.faults)
        threat.observe(last, clear_m)
        now = replace(last, time_s=time_s, ego_speed_mps=speed)
        moved = threat.predict(now, clear_m) or now
        # A policy may give no closing speed, and the car's own braking would then seem to open the gap.
        return replace(moved, gap_m=min(last.gap_m, moved.gap_m or 0.0))

    def _let_go(self) -> None:
        self._brake = self._held_brake = self._settling_brake = 0.0

    def _combine(self, decision: Decision, faults: tuple[str, ...]) -> Command:
        tick, situation = self._tick, self._situation
        assert tick is not None
        if self._planned and self._planned.override:  # Even with a fault, the car must be able to move.
            self._let_go()
            status = Status(CRUISE, situation.gap_m, situation.closing_mps, 0.0, decision.events, OVERRIDDEN)
            return Command(tick.episode, tick.frame, self._planned.controls(), status, faults)
        controls = arbitrate(self._planned.controls() if self._planned else tick.driver, decision)
        faults += self._planner_faults
        floor = max(self._held_brake, self._settling_brake, self._brake if faults else 0.0)
        if faults or floor > decision.brake:
            controls = throttle_off(controls, floor)
        self._brake = max(decision.brake, floor)
        reason = decision.reason if faults or floor <= decision.brake else "the brake is held since a fault"
        status = Status(
            decision.state, situation.gap_m, situation.closing_mps, self._brake, decision.events, reason
        )
        return Command(tick.episode, tick.frame, controls, status, faults)
