"""A tree of elements that start and stop on triggers, with actions for leaves, and the running of one.

The states and transitions are those of OpenSCENARIO. A YAML scene's events are a storyboard too.
"""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from carla_sensor_sim.inputs.errors import InputError, quoted, suggestion
from carla_sensor_sim.inputs.settings import origin
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.scenario.engine.actions.base import Action, ActionScheduler, RunningAction
from carla_sensor_sim.scenario.engine.conditions import Changed, InState
from carla_sensor_sim.scenario.engine.context import ElementReference, ElementState, ScenarioContext
from carla_sensor_sim.scenario.engine.triggers import ConditionGroups, TriggerEvaluator
from carla_sensor_sim.scenario.engine.wake_conditions import WakeTable

STANDBY, RUNNING, COMPLETE = "standby", "running", "complete"


@dataclass(frozen=True)
class StoryboardElement:
    """A story, act, maneuver, event or action, or the whole storyboard."""

    kind: str
    name: str = ""
    children: tuple[StoryboardElement, ...] = ()
    action: Action | None = None
    start: ConditionGroups | None = None
    """None starts it with its parent."""
    stop: ConditionGroups | None = None
    runs: int = 1
    priority: str = "parallel"
    """What it does when it starts while a sibling runs. Or override, or skip."""
    in_turn: bool = False
    """Each child begins to wait only once the one before it has started."""
    actors: tuple[str, ...] | None = None
    """Those of the actions below it."""
    adds_triggering: bool = False
    """So are the entities that started its parent."""
    place: Value = origin()

    def walk(self, above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], StoryboardElement]]:
        """It and all below it, each with the names that lead to it."""
        names = (*above, self.name)
        yield names, self
        for child in self.children:
            yield from child.walk(names)

    def find(self, wanted: ElementReference) -> StoryboardElement:
        """By its name, which those of its ancestors may precede, as in ``act::event``.

        Of several, it is the one nearest to the condition that asks.
        """
        kind, reference, within = wanted
        of_kind = [(names, element) for names, element in self.walk() if element.kind == kind]
        *ancestors, name = reference.split("::")
        matches = [
            (sum(itertools.accumulate(map(operator.eq, names[1:], within), min)), element)
            for names, element in of_kind
            if reference == element.name or (name == element.name and set(ancestors) <= set(names[:-1]))
        ]
        if not matches:
            known = {element.name for _, element in of_kind}
            raise InputError(f"no {kind} {quoted(reference)}; {suggestion(name, known)}")
        nearest = max(shared for shared, _ in matches)
        if len(found := [element for shared, element in matches if shared == nearest]) > 1:
            lines = " and ".join(str(element.place.line) for element in found[:2])
            raise InputError(f"{quoted(reference)} names the {kind}s of lines {lines}; write 'parent::name'")
        return found[0]


class StoryboardRunner:
    """Runs a storyboard. An element that only waits is skipped until its trigger or action wakes it."""

    def __init__(
        self, storyboard: StoryboardElement, context: ScenarioContext, scheduler: ActionScheduler
    ) -> None:
        self.context, self.scheduler, self.wakes = context, scheduler, WakeTable(context)
        self.sleepers: list[_ElementRunner] = []
        """By the slot of their wake condition."""
        self._root = _ElementRunner(storyboard, self, None)
        runners = list(self._root.walk())
        asked = {
            condition.test.element
            for runner in runners
            for group in (*(runner.element.start or ()), *(runner.element.stop or ()))
            for condition in group
            if isinstance(condition.test, InState | Changed)
        }
        for key in asked:
            element = storyboard.find(key)
            context.states[key] = next(runner.state for runner in runners if runner.element is element)
            context.states[key].is_watched = True

    def advance(self) -> None:
        """One tick's worth: the running actions, and then the triggers in the storyboard's order."""
        self.context.steered.clear()
        self.scheduler.advance()
        self.wake_due()
        if self._root.is_awake:
            self._root.advance()

    def wake_due(self) -> None:
        for slot in self.wakes.due():
            self.sleepers[slot].wake()


class _ElementRunner:
    """One element of a running storyboard."""

    def __init__(
        self, element: StoryboardElement, runner: StoryboardRunner, parent: _ElementRunner | None
    ) -> None:
        self.element, self._runner, self._parent, self.state = element, runner, parent, ElementState()
        self._children = [_ElementRunner(child, runner, self) for child in element.children]
        self._slots: list[int] = []
        self._slots_used = 0
        self._reset()

    def _reset(self) -> None:
        self._starts = self._finished = 0
        """The second counts its first children, so that a long list costs nothing once it is done."""
        self._actions: list[RunningAction] = []
        self._triggering: Sequence[str] = ()
        self._start_trigger: TriggerEvaluator | None = None
        self._stop_trigger: TriggerEvaluator | None = None
        self.is_awake = True
        if self.state.name != STANDBY:
            self._change(STANDBY)

    def walk(self) -> Iterator[_ElementRunner]:
        yield self
        for child in self._children:
            yield from child.walk()

    def wake(self) -> None:
        self.is_awake = True
        if self._parent:
            self._parent.wake()

    def advance(self) -> None:
        element, context, self.is_awake = self.element, self._runner.context, False
        self._slots_used = 0
        if self.state.name == STANDBY:
            self._start_if_due()
        if self.state.name == RUNNING:
            self._advance_children()
        if element.stop is not None and self.state.name != COMPLETE:
            self._stop_trigger = self._stop_trigger or TriggerEvaluator(element.stop, context)
            if self._stop_trigger.fired_by() is None:
                self._wait_for(self._stop_trigger)
            else:
                context.ended |= self._parent is None
                self._stop()
        is_done = self._finished == len(self._children) and not any(action.rest for action in self._actions)
        # The storyboard itself goes on until it is stopped.
        if self.state.name == RUNNING and is_done and self._parent:
            if any(action.was_stopped for action in self._actions):
                self._change(COMPLETE, "stop")
            elif self._starts < element.runs:
                self._change(STANDBY, "end")
                self.wake()
            else:
                self._change(COMPLETE, "end")

    def _wait_for(self, trigger: TriggerEvaluator) -> None:
        sleepers = self._runner.sleepers
        for wake in trigger.wakes():
            if wake is None:
                self.wake()
                return
            if self._slots_used == len(self._slots):
                self._slots.append(len(sleepers))
                sleepers.append(self)
            self._runner.wakes.set(self._slots[self._slots_used], wake)
            self._slots_used += 1

    def _advance_children(self) -> None:
        children, in_turn = self._children, self.element.in_turn
        for child in itertools.islice(children, self._finished, None):
            if child.is_awake:
                child.advance()
            if in_turn and not child._starts:
                break
        while self._finished < len(children) and children[self._finished].state.name == COMPLETE:
            self._finished += 1

    def _start_if_due(self) -> None:
        element, runner = self.element, self._runner
        if element.start is not None:
            self._start_trigger = self._start_trigger or TriggerEvaluator(element.start, runner.context)
            if (triggering := self._start_trigger.fired_by()) is None:
                self._wait_for(self._start_trigger)
                return
            self._triggering = triggering
        if element.priority != "parallel" and self._parent:
            running = [sibling for sibling in self._parent._children if sibling.state.name == RUNNING]
            if running and element.priority == "skip":
                self._change(STANDBY, "skip")
                self.wake()
                return
            for sibling in running:
                sibling._stop()
        self._starts, self._start_trigger, self._finished = self._starts + 1, None, 0
        self._change(RUNNING, "start")
        for child in self._children:
            child._reset()
        if element.action:
            self._actions = runner.scheduler.begin(element.action, self._actors(), element.place)
            for action in self._actions:
                action.on_end = self.wake
            runner.wake_due()  # The triggers that come later in this tick see what it has done.

    def _actors(self) -> list[str]:
        if self.element.actors is None:
            return self._parent._actors() if self._parent else []
        added = self._parent._triggering if self.element.adds_triggering and self._parent else ()
        return list(dict.fromkeys([*self.element.actors, *added]))

    def _stop(self) -> None:
        if self.state.name == RUNNING:
            for child in self._children:
                child._stop()
            for action in self._actions:
                action.stop()
            if self._actions:
                self._runner.wake_due()
        if self.state.name != COMPLETE:
            self._change(COMPLETE, "stop")

    def _change(self, name: str, transition: str | None = None) -> None:
        state, context = self.state, self._runner.context
        state.name = name
        if transition:
            state.times[transition] = context.time
            state.transitions[transition] = state.transitions.get(transition, 0) + 1
        if state.is_watched:
            context.changes += 1
            self._runner.wake_due()
