"""Conditions with their edges and delays, and the watching of them from tick to tick."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass

from carla_sensor_sim.scenario.engine.conditions import Changed, EntityTest, Time, ValueTest
from carla_sensor_sim.scenario.engine.context import AbsentEntityError, ScenarioContext
from carla_sensor_sim.scenario.engine.wake_conditions import TIME, WakeCondition
from carla_sensor_sim.traffic.frenet_table import TIME_SLACK_S


@dataclass(frozen=True)
class OfEntities:
    """A test of an entity, put to any or all of several."""

    test: EntityTest
    subjects: tuple[str, ...]
    needs_all: bool = False
    held_s: float = 0.0
    """The test must have held for a subject this long."""


@dataclass(frozen=True)
class Condition:
    """A test, with the edge that it waits for and a delay."""

    test: ValueTest | OfEntities
    delay_s: float = 0.0
    edge: str = "none"
    """Or rising, falling or risingOrFalling. Or latched: once it has held, it goes on holding."""


ConditionGroups = tuple[tuple[Condition, ...], ...]
"""It holds when all the conditions of any one group do."""


class TriggerEvaluator:
    """Ask it once a tick, from the tick at which its element begins to wait for it."""

    def __init__(self, groups: ConditionGroups, context: ScenarioContext) -> None:
        self._groups = [[_ConditionEvaluator(condition, context) for condition in group] for group in groups]
        self._remembering = [watch for group in self._groups for watch in group if watch.remembers]
        self._asked: list[_ConditionEvaluator] = []

    def fired_by(self) -> list[str] | None:
        """The entities that made it hold. None if it does not."""
        known = {watch: watch.holds() for watch in self._remembering}
        self._asked = list(known)
        for group in self._groups:
            failing = next((w for w in group if not (known[w] if w.remembers else w.holds())), None)
            if failing is None:
                return [name for watch in group for name in watch.subjects]
            if not failing.remembers:
                self._asked.append(failing)
        return None

    def wakes(self) -> list[WakeCondition | None]:
        """After it did not hold: until one of these rings it need not be asked, unless one is None."""
        return [wake for watch in self._asked for wake in watch.wakes()]


class _ConditionEvaluator:
    """One condition's value from tick to tick."""

    def __init__(self, condition: Condition, context: ScenarioContext) -> None:
        self._condition, self._context = condition, context
        test = condition.test
        self.remembers = bool(
            condition.delay_s
            or condition.edge != "none"
            or isinstance(test, Changed)
            or (isinstance(test, OfEntities) and test.held_s)
        )
        self.subjects: list[str] = []
        self._since: dict[str, float] = {}
        self._delayed: deque[tuple[float, bool]] = deque([(-math.inf, False)])
        self._count, self._is_pulse, self._has_held = 0, False, False
        # An edge needs an earlier value. Only the time's and a transition's are known without watching.
        self._last: bool | None = None
        if isinstance(test, Time):
            self._last = context.time > 0 and test.comparison.holds_for(context.time - context.step_s)
        elif isinstance(test, Changed):
            state = context.states[test.element]
            self._last, self._count = (
                False,
                test.count(context) - (state.times.get(test.transition) == context.time),
            )

    def holds(self) -> bool:
        condition, now = self._condition, self._context.time
        value = self._value()
        if condition.edge == "latched":
            value = self._has_held = self._has_held or value
        elif condition.edge != "none":
            last, self._last = self._last, value
            wanted = condition.edge == "risingOrFalling" or value == (condition.edge == "rising")
            value = self._is_pulse = last is not None and last != value and wanted
        if not condition.delay_s:
            return value
        if value != self._delayed[-1][1]:
            self._delayed.append((now, value))
        while len(self._delayed) > 1 and now - self._delayed[1][0] >= condition.delay_s - TIME_SLACK_S:
            self._delayed.popleft()
        return self._delayed[0][1]

    def wakes(self) -> list[WakeCondition | None]:
        """For when its value, or anything that it remembers, may next change."""
        test, context = self._condition.test, self._context
        if self._is_pulse or self._since or (isinstance(test, Changed) and self._last):
            return [None]
        wakes: list[WakeCondition | None] = (
            [WakeCondition(TIME, time=self._delayed[1][0] + self._condition.delay_s)]
            if len(self._delayed) > 1
            else []
        )
        if isinstance(test, OfEntities):
            return wakes + [test.test.wake_for(context.entities[name], context) for name in test.subjects]
        return [*wakes, test.wake(context)]

    def _value(self) -> bool:
        test, context = self._condition.test, self._context
        if isinstance(test, Changed):
            before, self._count = self._count, test.count(context)
            self._is_pulse = self._count > before
            return self._is_pulse
        if not isinstance(test, OfEntities):
            return test.holds(context)
        self._since = {
            name: self._since.get(name, context.time)
            for name in test.subjects
            if self._passes(test.test, name)
        }
        names = [
            name for name, since in self._since.items() if context.time - since >= test.held_s - TIME_SLACK_S
        ]
        holds = len(names) == len(test.subjects) if test.needs_all else bool(names)
        if holds:
            self.subjects = names
        return holds

    def _passes(self, test: EntityTest, name: str) -> bool:
        try:
            return test.holds_for(self._context.placed(name), self._context)
        except AbsentEntityError:
            return False
