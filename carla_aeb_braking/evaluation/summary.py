"""The verdict, and the figures that sum up a run or a replay."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field
from typing import Any

from carla_aeb_braking.aeb_core import BRAKING, CRUISE, WARNING
from carla_aeb_braking.evaluation.history import History
from carla_aeb_braking.perception.health.faults import is_sensor_fault
from carla_sensor_sim.scenario.scene import KPH
from carla_sensor_sim.scenario.trace import TraceRow
from carla_sensor_sim.world.physics.presets import GRAVITY

LONGEST_HOLD_S = 2.0
"""A run fails if it ends after the ego has been kept standing this long with nothing in its way."""
BRAKING_DEMAND_G = 0.25
BRAKING_LOSS_KPH = 5.0


def demands_braking(row: TraceRow) -> bool:
    return row.demand_mps2 > BRAKING_DEMAND_G * GRAVITY


def is_braking(row: TraceRow) -> bool:
    """As the criteria count it: by what the car is made to do, whatever the policy calls its state."""
    return demands_braking(row) or row.truth.speed_lost_mps > BRAKING_LOSS_KPH * KPH


class Verdict(str, enum.Enum):
    """How a run ended, from best to worst. It compares, prints and is stored as its text."""

    PASS = "pass"
    FAIL = "fail"
    ERROR = "error"

    # As in enum.StrEnum, which Python 3.10 lacks.
    __str__ = str.__str__
    __repr__ = str.__repr__

    @property
    def exit_status(self) -> int:
        """0, 1 or 2."""
        return list(Verdict).index(self)


@dataclass
class Summary:
    """A run's figures, gathered a tick at a time from true outlines and true speeds."""

    collision: bool = False
    collided_with: str | None = None
    impact_speed_kph: float = 0.0
    min_gap_m: float | None = None
    warning_time_s: float | None = None
    brake_time_s: float | None = None
    """When the state `braking` began. In a run that never has it, when the policy first braked in another."""
    states: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    duration_s: float = 0.0
    ending: str | None = None
    collision_course: dict[str, Any] | None = None
    """That which the run ended on: ``with`` what, ``in_s``, and ``speed_kph``."""
    held_s: float = 0.0
    """How long, at the end, the policy had kept the ego standing with nothing in its way."""
    failed_criteria: list[str] = field(default_factory=list)
    """How the run has failed the criteria that an OpenSCENARIO file sets for CARLA's scenario runner."""
    warnings: list[str] = field(default_factory=list)
    """About the scene. They do not change the verdict."""
    margin_m: float | None = None
    """The least clearance to any actor, between ticks too. After a contact it is below 0."""
    conflict: bool | None = None
    """Whether the ego hits something, or ends on course for it, with no AEB."""
    conflict_with: str | None = None
    avoidable: bool | None = None
    """Whether ``latest_braking_s`` is at least ``system_delay_s`` after ``threat_time_s``."""
    threat_time_s: float | None = None
    """When what the ego hits was first both on course and in a sensor's sight."""
    latest_braking_s: float | None = None
    """The last time at which full braking avoids the contact."""
    system_delay_s: float | None = None
    degraded: list[str] = field(default_factory=list)
    """The sensor faults that were scheduled or noticed. The run is judged all the same."""
    ground_truth_sensors: list[str] = field(default_factory=list)
    """The roles of the rig's sensors that give what no real sensor could."""

    def __post_init__(self) -> None:  # These are no fields, and so in no result.
        self.history, self._degraded_ticks = History(), 0

    def add(self, row: TraceRow) -> None:
        truth, state = row.truth, row.command.status.state
        self.duration_s, self.ending = truth.time_s, truth.ending
        if truth.clearance_m is not None and (self.min_gap_m is None or truth.clearance_m < self.min_gap_m):
            self.min_gap_m = truth.clearance_m
        if truth.margin_m is not None and not self.collision:
            self.margin_m = truth.margin_m if self.margin_m is None else min(self.margin_m, truth.margin_m)
        if truth.contact_with is not None and not self.collision:
            self.collision, self.collided_with, self.min_gap_m = True, truth.contact_with, 0.0
            self.impact_speed_kph = truth.impact_speed_mps / KPH
        if state == WARNING and self.warning_time_s is None:
            self.warning_time_s = truth.time_s
        is_first_braking = self.brake_time_s is None and not self.collision and is_braking(row)
        if is_first_braking or (state == BRAKING and BRAKING not in self.states):
            self.brake_time_s = truth.time_s
        if state and self.states[-1:] != [state]:
            self.states.append(state)
        self._add_faults(row)
        self.history.add(row)
        self.warnings += truth.warnings
        self.failed_criteria = list(truth.failed_criteria)
        if course := truth.collision_course:
            self.collision_course = {
                "with": course.other,
                "in_s": round(course.time_s, 1),
                "speed_kph": course.speed_mps / KPH,
            }
        # In cruise, more brake than the policy asks for is that of a planner, which may stand where it likes.
        is_planners = state == CRUISE and row.command.controls.brake > row.command.status.brake + 1e-6
        self.held_s = 0.0 if is_planners else round(truth.held_s, 6)

    def _add_faults(self, row: TraceRow) -> None:
        truth, faults = row.truth, row.command.faults
        noticed = [fault for fault in faults if truth.sensors_may_fail and is_sensor_fault(fault)]
        self._degraded_ticks += bool(noticed)
        # With none scheduled, sensors that hardly ever work are a bad rig, and the run has tested nothing.
        is_bad_rig = truth.ending and not truth.scheduled_faults and 2 * self._degraded_ticks > truth.frame
        broken = [fault for fault in (*faults, truth.fault) if fault and fault not in noticed]
        self.degraded = list(dict.fromkeys([*self.degraded, *truth.scheduled_faults, *noticed]))
        self.faults += [
            fault for fault in broken + (self.degraded if is_bad_rig else []) if fault not in self.faults
        ]

    def course_failure(self) -> str | None:
        if not (course := self.collision_course):
            return None
        contact = f"{course['in_s']:.1f} s from contact at {course['speed_kph']:.1f} km/h"
        return f"ended on a collision course with {course['with']}, {contact}"

    def hold_failure(self) -> str | None:
        if self.collision or self.ending is None or self.held_s < LONGEST_HOLD_S:
            return None
        return f"kept the ego standing for the last {self.held_s:.1f} s with nothing in its way"

    @property
    def verdict(self) -> Verdict:
        if self.faults or self.ending is None:
            return Verdict.ERROR
        has_failed = self.collision or self.course_failure() or self.hold_failure() or self.failed_criteria
        return Verdict.FAIL if has_failed else Verdict.PASS

    def sentence(self) -> str:
        if self.collision:
            parts = [f"hit {self.collided_with} at {self.impact_speed_kph:.1f} km/h"]
        elif self.min_gap_m is None:
            parts = ["no contact"]
        else:
            parts = [f"no contact, smallest true gap {self.min_gap_m:.2f} m"]
        if self.avoidable is not None:
            parts[0] += f" ({self._avoidability()})"
        if self.warning_time_s is not None:
            parts.append(f"warned at {self.warning_time_s:.2f} s")
        parts.append(
            "never braked fully" if self.brake_time_s is None else f"braked at {self.brake_time_s:.2f} s"
        )
        if self.ending is None:
            parts.insert(0, f"cut short at {self.duration_s:.2f} s")
        failures = filter(None, (self.course_failure(), self.hold_failure(), *self.failed_criteria))
        warnings = (f"warning: {warning}" for warning in self.warnings)
        remarks = [f"degraded: {', '.join(self.degraded)}"] if self.degraded else []
        if self.ground_truth_sensors:
            remarks.append(f"the rig gives ground truth: {', '.join(self.ground_truth_sensors)}")
        clauses = [*self.faults, *failures, ", ".join(parts), *remarks, *warnings]
        return f"{self.verdict.upper()}: " + "; ".join(clauses)

    def _avoidability(self) -> str:
        if self.system_delay_s is None:
            return "avoidable: the driver alone would have missed it"
        seen, latest = self.threat_time_s, self.latest_braking_s
        threat = "never on course and in sight" if seen is None else f"a threat from {seen:.2f} s"
        braking = "no braking helps" if latest is None else f"braking helps until {latest:.2f} s"
        return f"{'' if self.avoidable else 'un'}avoidable: {threat}, {braking}"


@dataclass
class ReplayEvent:
    """The start of a warning or a braking."""

    state: str
    time_s: float
    stamp_ns: int
    episode: int
    frame: int
    gap_m: float | None
    speed_kph: float
    closing_mps: float
    reason: str
    duration_s: float = 0.0


@dataclass
class ReplaySummary:
    """A replay's figures. With no ground truth, the gap is the policy's own."""

    error: str | None = None
    frames: int = 0
    duration_s: float = 0.0
    distance_m: float = 0.0
    min_gap_m: float | None = None
    interventions: int = 0
    warnings: int = 0
    brakings: int = 0
    interventions_per_km: float | None = None
    warnings_per_km: float | None = None
    brakings_per_km: float | None = None
    warning_time_s: float | None = None
    brake_time_s: float | None = None
    states: list[str] = field(default_factory=list)
    events: list[ReplayEvent] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    recorded: dict[str, float | None] | None = None
    """How the decisions compare with those in the bag."""
    notes: list[str] = field(default_factory=list)
