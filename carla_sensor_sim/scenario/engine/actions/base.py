"""Actions, the running of them, and those that act on the scene as a whole."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from carla_sensor_sim.inputs.expressions import Scalar
from carla_sensor_sim.inputs.settings import origin
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.scenario.engine.context import AbsentEntityError, ScenarioContext
from carla_sensor_sim.scenario.engine.entity import Entity
from carla_sensor_sim.scenario.engine.positions import Position
from carla_sensor_sim.world.environment import Environment
from carla_sensor_sim.world.infrastructure.light_cycle import TrafficLightState
from carla_sensor_sim.world.traffic_actors import TrafficLight

SPEED, STEERING = "speed", "steering"
Rest = Callable[[], "Rest"] | None
"""What an action has left to do: a call for the next tick, or None if it is over.

It is a `functools.partial` and not a generator, so that a run can be copied.
"""


class GlobalAction:
    """An action on the scene as a whole, which takes no time."""

    def apply(self, context: ScenarioContext) -> None:
        raise NotImplementedError


class PrivateAction:
    """An action of an entity, which may go on for many ticks."""

    @property
    def controls(self) -> tuple[str, ...]:
        """It takes these over from any action that has them."""
        return ()

    @property
    def places(self) -> bool:
        """Whether it can give an entity its first position."""
        return False

    def start(self, own: Entity, context: ScenarioContext) -> Rest:
        raise NotImplementedError


Action = GlobalAction | PrivateAction


class RunningAction:
    """One action of one entity."""

    def __init__(self, action: PrivateAction, own: Entity, context: ScenarioContext) -> None:
        self.controls, self.own, self._context = action.controls, own, context
        self.rest: Rest = partial(action.start, own, context)
        self.was_stopped = False
        self.on_end: Callable[[], None] | None = None

    def advance(self) -> None:
        if self.rest:
            self._go_on(self.rest())

    def give_way(self) -> None:
        self.was_stopped = True
        self._go_on(None)

    def _go_on(self, rest: Rest) -> None:
        self.rest = rest
        if self.own.is_exact:
            self._context.steered.add(self.own.frenet.index)
        if self.on_end and not rest:
            self.on_end()

    def stop(self) -> None:
        """The entity keeps the speed and the offset that it has reached."""
        if not self.rest:
            return
        self.give_way()
        frenet = self.own.frenet
        if SPEED in self.controls:
            frenet.set_speed(frenet.speed)
        if STEERING in self.controls:
            self.own.carry_on()


class ActionScheduler:
    """The actions that are under way."""

    def __init__(self, context: ScenarioContext) -> None:
        self._context = context
        self._running: list[RunningAction] = []

    def begin(self, action: Action, names: Sequence[str], place: Value) -> list[RunningAction]:
        context = self._context
        try:
            if isinstance(action, GlobalAction):
                action.apply(context)
                return []
            entities = [context.entities[name] for name in names]
            # One that has been deleted does nothing more. One that has had no position yet may get it now.
            return [
                self._begin(action, own)
                for own in entities
                if own.is_placed or not context.has_begun or (action.places and not own.was_deleted)
            ]
        except AbsentEntityError as error:
            raise AbsentEntityError(str(place.error(str(error)))) from None

    def _begin(self, action: PrivateAction, own: Entity) -> RunningAction:
        running = RunningAction(action, own, self._context)
        for other in self._running:
            if other.own is own and other.rest and set(other.controls) & set(running.controls):
                other.give_way()
        running.advance()
        if self._context.has_begun and not own.actor:
            own.spawn()
        self._running.append(running)
        return running

    def advance(self) -> None:
        self._running = [running for running in self._running if running.rest]
        for running in self._running:
            try:
                if running.own.is_placed:
                    running.advance()
                else:
                    running.give_way()
            except AbsentEntityError:
                running.stop()
        self._context.upkeep = [task for task in self._context.upkeep if task()]


@dataclass(frozen=True)
class Nothing(GlobalAction):
    """In place of an action that cannot change a run, so that its element starts and ends."""

    def apply(self, context: ScenarioContext) -> None:
        pass


@dataclass(frozen=True)
class Warn(GlobalAction):
    """Tells the user something that the scene has found out."""

    text: str
    place: Value = origin()

    def apply(self, context: ScenarioContext) -> None:
        context.warn(self.place, f"at {context.time:g} s {self.text}")


@dataclass(frozen=True)
class End(GlobalAction):
    """Ends the scene."""

    def apply(self, context: ScenarioContext) -> None:
        context.ended = True


@dataclass(frozen=True)
class HoldLights(GlobalAction):
    """Turns every traffic light to a colour, and holds it."""

    colour: str

    def apply(self, context: ScenarioContext) -> None:
        world = context.world
        world.freeze_all_traffic_lights(True)
        for actor in world.get_actors():
            if isinstance(actor, TrafficLight):
                actor.set_state(TrafficLightState[self.colour.title()])


@dataclass(frozen=True)
class ChangeEnvironment(GlobalAction):
    """Gives some of the environment's settings new values."""

    name: str
    changes: tuple[tuple[str, float], ...]

    def applied(self, environment: Environment) -> Environment:
        return replace(environment, place=Value(self.name, ""), **dict(self.changes))  # type: ignore[arg-type]

    def apply(self, context: ScenarioContext) -> None:
        context.world.environment = self.applied(context.world.environment)


@dataclass(frozen=True)
class SetVariable(GlobalAction):
    """Gives a variable a value."""

    name: str
    value: Scalar

    def apply(self, context: ScenarioContext) -> None:
        context.set_variable(self.name, self.value)


@dataclass(frozen=True)
class ModifyVariable(GlobalAction):
    """Multiplies a variable, and adds to it."""

    name: str
    initial: float
    factor: float
    addend: float

    def apply(self, context: ScenarioContext) -> None:
        value = float(context.variables.get(self.name, self.initial))
        context.set_variable(self.name, value * self.factor + self.addend)


@dataclass(frozen=True)
class Add(GlobalAction):
    """Puts an entity into the world, or moves one that is there."""

    entity: str
    position: Position

    def apply(self, context: ScenarioContext) -> None:
        own = context.entities[self.entity]
        own.jump_to(self.position.find(context))
        if context.has_begun and not own.actor:
            own.spawn()


@dataclass(frozen=True)
class Delete(GlobalAction):
    """Takes an entity out of the world."""

    entity: str

    def apply(self, context: ScenarioContext) -> None:
        context.entities[self.entity].delete()
