"""The timing of traffic lights, in whole nanoseconds."""

from __future__ import annotations

import enum
import math
from dataclasses import dataclass, field
from typing import Any

from carla_sensor_sim.road.opendrive.network import Id


class TrafficLightState(enum.IntEnum):
    """Which bulb is lit."""

    Red = 0
    Yellow = 1
    Green = 2
    Off = 3
    Unknown = 4

    def __str__(self) -> str:
        return self.name


_STAGES = (TrafficLightState.Green, TrafficLightState.Yellow, TrafficLightState.Red)
_SECONDS, _SECONDS_ALONE = (10, 3, 2), (10, 3, 10)


@dataclass(eq=False)
class Phase:
    """Lights that change together. Their red time is the wait before the next phase turns green."""

    durations_ns: dict[TrafficLightState, int]
    lights: list[Any] = field(default_factory=list)
    """The `TrafficLight` actors, whose ``state`` it sets."""


class Cycle:
    """Phases in rotation: each is green, yellow and red while the others are red."""

    def __init__(self, junction_id: Id, phases: int) -> None:
        seconds = _SECONDS if phases > 1 else _SECONDS_ALONE
        durations = {state: time * 10**9 for state, time in zip(_STAGES, seconds, strict=True)}
        self.junction_id = junction_id
        self.phases = [Phase(dict(durations)) for _ in range(phases)]
        self._stages = [(phase, state) for phase in self.phases for state in _STAGES]
        self._stage = self._began_ns = 0

    @property
    def lights(self) -> list[Any]:
        return [light for phase in self.phases for light in phase.lights]

    @property
    def due_ns(self) -> int:
        phase, state = self._stages[self._stage]
        return self._began_ns + phase.durations_ns[state]

    def elapsed_ns(self, phase: Phase, now_ns: int) -> int:
        return now_ns - self._began_ns if phase is self._stages[self._stage][0] else 0

    def reset(self, now_ns: int) -> None:
        for light in self.lights:
            light._follow_cycle(TrafficLightState.Red)
        self._enter(0, now_ns)

    def retime(self, phase: Phase, state: TrafficLightState, duration_ns: int, now_ns: int) -> None:
        phase.durations_ns[state] = duration_ns
        # A stage that is cut short ends now, and the next one still gets all of its time.
        self._began_ns += max(0, now_ns - self.due_ns)

    def catch_up(self, now_ns: int) -> None:
        period = sum(phase.durations_ns[state] for phase, state in self._stages)
        if period == 0:
            self._began_ns = now_ns
            return
        self._began_ns += max(0, (now_ns - self._began_ns) // period - 1) * period
        while self.due_ns <= now_ns:
            self._enter((self._stage + 1) % len(self._stages), self.due_ns)

    def _enter(self, stage: int, now_ns: int) -> None:
        self._stage, self._began_ns = stage, now_ns
        phase, state = self._stages[stage]
        for light in phase.lights:
            light._follow_cycle(state)


class LightClock:
    """The time of all of a world's lights. It stands still while they are frozen."""

    def __init__(self) -> None:
        self.cycles: list[Cycle] = []
        self.now_ns = 0
        self.is_frozen = False
        self._next_change_ns: float = 0

    def advance(self, step_ns: int) -> None:
        if self.is_frozen:
            return
        self.now_ns += step_ns
        if self.now_ns >= self._next_change_ns:
            for cycle in self.cycles:
                cycle.catch_up(self.now_ns)
            self._next_change_ns = min((cycle.due_ns for cycle in self.cycles), default=math.inf)

    def reset(self, cycles: list[Cycle]) -> None:
        for cycle in cycles:
            cycle.reset(self.now_ns)
        self._next_change_ns = 0

    def retime(self, cycle: Cycle, phase: Phase, state: TrafficLightState, duration_ns: int) -> None:
        cycle.retime(phase, state, duration_ns, self.now_ns)
        self._next_change_ns = 0
