"""A run's outcome, from true outlines and true speeds."""

from __future__ import annotations

from dataclasses import dataclass, field

from carla_aeb_braking.aeb_core import BRAKING, WARNING
from carla_sensor_sim.messages.trace import TraceRow
from carla_sensor_sim.scenario.scene import KPH

EXIT_STATUS = {"pass": 0, "fail": 1, "error": 2}


@dataclass
class Summary:
    collision: bool = False
    collided_with: str | None = None
    impact_speed_kph: float = 0.0
    min_gap_m: float | None = None
    warning_time_s: float | None = None
    brake_time_s: float | None = None
    states: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    duration_s: float = 0.0
    ending: str | None = None

    def add(self, row: TraceRow) -> None:
        truth, state = row.truth, row.command.status.state
        self.duration_s, self.ending = truth.time_s, truth.ending
        if truth.clearance_m is not None and (self.min_gap_m is None or truth.clearance_m < self.min_gap_m):
            self.min_gap_m = truth.clearance_m
        if truth.contact_with is not None and not self.collision:
            self.collision, self.collided_with, self.min_gap_m = True, truth.contact_with, 0.0
            self.impact_speed_kph = truth.impact_speed_mps / KPH
        if state == WARNING and self.warning_time_s is None:
            self.warning_time_s = truth.time_s
        if state == BRAKING and self.brake_time_s is None:
            self.brake_time_s = truth.time_s
        if state and self.states[-1:] != [state]:
            self.states.append(state)
        self.faults += [fault for fault in row.command.faults if fault not in self.faults]

    @property
    def verdict(self) -> str:
        if self.faults or self.ending is None:
            return "error"
        return "fail" if self.collision else "pass"

    def sentence(self) -> str:
        if self.collision:
            parts = [f"hit {self.collided_with} at {self.impact_speed_kph:.1f} km/h"]
        elif self.min_gap_m is None:
            parts = ["no contact"]
        else:
            parts = [f"no contact, smallest true gap {self.min_gap_m:.2f} m"]
        if self.warning_time_s is not None:
            parts.append(f"warned at {self.warning_time_s:.2f} s")
        parts.append(
            "never braked fully" if self.brake_time_s is None else f"braked at {self.brake_time_s:.2f} s"
        )
        if self.ending is None:
            parts.insert(0, f"cut short at {self.duration_s:.2f} s")
        return f"{self.verdict.upper()}: " + "; ".join([*self.faults, ", ".join(parts)])
