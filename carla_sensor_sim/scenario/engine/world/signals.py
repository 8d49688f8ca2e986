"""Traffic signals that a scenario sets, one at a time or by the phases of its controllers."""

from __future__ import annotations

import itertools
import math
from bisect import bisect_right
from dataclasses import dataclass

from carla_sensor_sim.inputs.errors import quoted
from carla_sensor_sim.inputs.settings import origin
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.scenario.engine.actions.base import GlobalAction
from carla_sensor_sim.scenario.engine.conditions import ValueTest
from carla_sensor_sim.scenario.engine.context import Process, ScenarioContext
from carla_sensor_sim.scenario.engine.wake_conditions import TIME, WakeCondition
from carla_sensor_sim.traffic.frenet_table import TIME_SLACK_S
from carla_sensor_sim.world.infrastructure.light_cycle import TrafficLightState
from carla_sensor_sim.world.traffic_actors import TrafficLight

_RED, _YELLOW, _GREEN, _OFF = map(TrafficLightState, range(4))
NAMED_STATES = {
    **dict.fromkeys(("red", "stop", "stop_attention"), _RED),
    **dict.fromkeys(("yellow", "amber", "attention"), _YELLOW),
    **dict.fromkeys(("green", "go", "go_exclusive"), _GREEN),
    **dict.fromkeys(("off", "fallback"), _OFF),
}
_BULBS = {2: (_RED, _GREEN), 3: (_RED, _YELLOW, _GREEN)}
_AT_THE_LIGHT_M = 2.0


def colour_of(state: str) -> TrafficLightState | None:
    """Of a name, or of bulbs from the top down. Flashing amber holds nobody, and so counts as off."""
    bulbs = state.split(";")
    if len(bulbs) not in _BULBS or not {*bulbs} <= {"on", "off", "flashing"}:
        return NAMED_STATES.get(state)
    lit = (
        colour
        for bulb, colour in zip(bulbs, _BULBS[len(bulbs)], strict=True)
        if bulb == "on" or (bulb == "flashing" and colour is not _YELLOW)
    )
    return next(lit, _OFF)


@dataclass(frozen=True)
class SignalName:
    """A signal's id in the map, or else the place of its pole in CARLA's frame."""

    id: str
    near: tuple[float, float] | None = None
    place: Value = origin()


@dataclass(frozen=True)
class SignalPhase:
    """One step of a controller's cycle."""

    name: str
    duration_s: float
    states: tuple[tuple[SignalName, str], ...]
    group_state: str | None = None
    """For all the signals of the map's controller that has the plan's name."""


@dataclass(frozen=True)
class SignalPlan:
    """A controller's phases. Its first begins ``delay_s`` after that of ``reference``, or after the start."""

    name: str
    phases: tuple[SignalPhase, ...]
    delay_s: float = 0.0
    reference: str | None = None
    place: Value = origin()

    @property
    def starts(self) -> list[float]:
        """Of each phase, and then of the next cycle."""
        return [0.0, *itertools.accumulate(phase.duration_s for phase in self.phases)]


class Signals(Process):
    """The states that a scenario has given to signals. Such a light leaves its junction's own cycle."""

    def __init__(self, context: ScenarioContext) -> None:
        super().__init__(context)
        self.plans: dict[str, SignalPlan] = {}
        self.phases: dict[str, int] = {}
        self._states: dict[str, str] = {}
        self._jumps: dict[str, tuple[int, float]] = {}
        """The phase that an action last chose for a controller, and when."""
        self._found: dict[SignalName, tuple[str, list[TrafficLight]]] = {}

    def set_state(self, name: SignalName, state: str) -> None:
        key, lights = self._find(name)
        self._states[key], colour = state, colour_of(state)
        for light in lights:
            if colour is None:
                self.context.warn(name.place, f"{quoted(state)} is no colour, so the light is shown as off")
            light._hold(_OFF if colour is None else colour)

    def shows(self, name: SignalName, state: str) -> bool:
        key, lights = self._find(name)
        if (given := self._states.get(key)) is None:
            return bool(lights) and lights[0].state == colour_of(state)
        if ";" in given and ";" in state:
            return given == state
        return given == state or (colour_of(given) is not None and colour_of(given) == colour_of(state))

    def jump(self, plan: str, phase: int) -> None:
        self._jumps[plan] = phase, self.context.time
        self.phases.pop(plan, None)
        self.before_storyboard()

    def before_storyboard(self) -> None:
        for name, plan in self.plans.items():
            if (index := self._phase_now(plan)) != self.phases.get(name):
                self.phases[name], phase = index, plan.phases[index]
                if phase.group_state is not None:
                    self._set_group(plan, phase.group_state)
                for signal, state in phase.states:
                    self.set_state(signal, state)

    def _phase_now(self, plan: SignalPlan) -> int:
        first, since = self._jumps.get(plan.name) or (0, self._origin(plan))
        durations = [phase.duration_s for phase in (*plan.phases[first:], *plan.phases[:first])]
        ends, elapsed = list(itertools.accumulate(durations)), self.context.time - since + TIME_SLACK_S
        if ends[-1] == 0:
            return first
        # Before its delay is over, it is in the end of the cycle before.
        within = max(elapsed, 0.0) if math.isinf(ends[-1]) else elapsed % ends[-1]
        return (first + bisect_right(ends, within)) % len(ends)

    def _origin(self, plan: SignalPlan) -> float:
        """A time at which its first phase begins."""
        delay = 0.0
        while plan.name not in self._jumps:
            delay += plan.delay_s
            if plan.reference is None:
                return delay
            plan = self.plans[plan.reference]
        phase, time = self._jumps[plan.name]
        return delay + time - (plan.starts[phase] if math.isfinite(plan.starts[phase]) else 0.0)

    def _set_group(self, plan: SignalPlan, state: str) -> None:
        controllers = self.context.road_map.get_controllers()
        if not (groups := [each for each in controllers if str(each.id) == plan.name]):
            self.context.warn(
                plan.place, f"the map has no controller {quoted(plan.name)}, so it sets no light"
            )
        for signal_id in (signal_id for group in groups for signal_id in group.signal_ids):
            self.set_state(SignalName(signal_id, place=plan.place), state)

    def _find(self, name: SignalName) -> tuple[str, list[TrafficLight]]:
        """Its id, and its actors. A light for people on foot has none."""
        if name not in self._found:
            lights = self.context.world._lights
            if near := name.near:
                poles = [(math.dist(near, (*light.get_location(),)[:2]), light.id, light) for light in lights]
                found = [light for apart, _, light in sorted(poles)[:1] if apart < _AT_THE_LIGHT_M]
            else:
                found = [light for light in lights if light.get_opendrive_id() == name.id]
            if not (found or self.context.road_map.get_all_landmarks_from_id(name.id)):
                self.context.warn(
                    name.place, f"the map has no signal {quoted(name.id)}, so no light shows it"
                )
            self._found[name] = found[0].get_opendrive_id() if found else name.id, found
        return self._found[name]


@dataclass(frozen=True)
class StartSignalPlans(GlobalAction):
    """Sets a scenario's controllers going."""

    plans: tuple[SignalPlan, ...]

    def apply(self, context: ScenarioContext) -> None:
        signals = context.process(Signals)
        signals.plans = {plan.name: plan for plan in self.plans}
        signals.before_storyboard()


@dataclass(frozen=True)
class SetSignal(GlobalAction):
    """Gives a signal a state, until another action or a controller's next phase changes it."""

    signal: SignalName
    state: str

    def apply(self, context: ScenarioContext) -> None:
        context.process(Signals).set_state(self.signal, self.state)


@dataclass(frozen=True)
class SetPhase(GlobalAction):
    """Has a controller go on from the start of one of its phases."""

    plan: str
    phase: int

    def apply(self, context: ScenarioContext) -> None:
        context.process(Signals).jump(self.plan, self.phase)


class _SignalTest(ValueTest):
    """Lights change by their own clocks, so it is asked in every tick."""

    def wake(self, context: ScenarioContext) -> WakeCondition:
        return WakeCondition(TIME, time=context.time)


@dataclass(frozen=True)
class SignalShows(_SignalTest):
    """A signal is in a state."""

    signal: SignalName
    state: str

    def holds(self, context: ScenarioContext) -> bool:
        return context.process(Signals).shows(self.signal, self.state)


@dataclass(frozen=True)
class InPhase(_SignalTest):
    """A controller is in a phase of this name."""

    plan: str
    phase: str

    def holds(self, context: ScenarioContext) -> bool:
        signals = context.process(Signals)
        return signals.plans[self.plan].phases[signals.phases[self.plan]].name == self.phase
