"""What a storyboard's actions and conditions work on."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypeVar, cast

import numpy as np

from carla_sensor_sim.inputs.errors import InputError, quoted
from carla_sensor_sim.inputs.expressions import Scalar
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.scenario.engine.entity import Entity, ResolvedPose
from carla_sensor_sim.traffic.controller import ScriptedMotion
from carla_sensor_sim.traffic.frenet_table import FrenetTable
from carla_sensor_sim.world.world import World

if TYPE_CHECKING:
    from carla_sensor_sim.traffic.background_traffic import Traffic


class ElementReference(NamedTuple):
    """How a condition names an element of the storyboard."""

    kind: str
    name: str
    within: tuple[str, ...] = ()
    """The names of the elements around the condition, from its story inwards."""


class AbsentEntityError(InputError):
    """Something refers to one who is not in the world."""


class Process:
    """Something that actions set going, and that then has a part in every tick. A run has one of a kind."""

    def __init__(self, context: ScenarioContext) -> None:
        self.context = context

    def begin(self) -> None:
        """Once everyone who is there at the start has a body."""

    def before_tick(self) -> None:
        """Once the controllers and the traffic have given their commands."""

    def after_tick(self) -> None:
        pass

    def before_storyboard(self) -> None:
        pass

    def after_storyboard(self) -> None:
        pass

    def failures(self, is_complete: bool) -> Iterable[str]:
        """Why the run fails, at its end. It ``is_complete`` unless a contact has cut it short."""
        return ()


Kind = TypeVar("Kind", bound=Process)


class ScenarioContext:
    """The entities, the time and the variables of one run of a scene."""

    def __init__(self, world: World, step_s: float = 0.0) -> None:
        self.world, self.road_map, self.step_s = world, world.get_map(), step_s
        self.table = FrenetTable()
        self.scripted = ScriptedMotion(self.table, world._physics.bodies)
        self.entities: dict[str, Entity] = {}
        """In the order of the table's rows. The ego is the first."""
        self.target: Entity | None = None
        self.time = 0.0
        self.ego_stopped_since: float | None = None
        self.warned_since: float | None = None
        self.has_begun = True
        """False while everyone is being placed, before there are any bodies."""
        self.ended = False
        self.variables: dict[str, Scalar] = {}
        self.states: dict[ElementReference, ElementState] = {}
        """For the storyboard's elements that a condition asks about."""
        self.changes = 0
        """Of those states, the variables and the two times above, so far."""
        self.steered: set[int] = set()
        """The rows of the entities whose state an action has changed in this tick, ahead of their bodies."""
        self.fixed_poses: dict[object, ResolvedPose] = {}
        """Of each position that has been found and refers to no entity."""
        self.look_ups = 0
        """Of entities, so far."""
        self.warnings: dict[str, str] = {}
        """By place, about the actions that could not be played as they are written."""
        self.upkeep: list[Callable[[], bool]] = []
        """What goes on after its action has ended. Each is called once a tick, for as long as it says so."""
        self.seed = 0
        self.processes: dict[type[Process], Process] = {}
        self.traffic: Traffic | None = None
        self.heeded_by_traffic: dict[int, bool] = {}
        """By actor id, where an action has said so."""
        self.towers: dict[str, str] = {}
        """By a trailer's name, that of the one that tows it."""
        self.ego_trailers: set[int] = set()
        """The ids of the actors that count as a part of the ego."""
        self._rows_among: np.ndarray | None = None
        self._body_rows = np.zeros(0, np.int64)

    @property
    def ego(self) -> Entity:
        return next(iter(self.entities.values()))

    def process(self, kind: type[Kind]) -> Kind:
        """It starts when it is first asked for."""
        if kind not in self.processes:
            self.processes[kind] = kind(self)
        return cast(Kind, self.processes[kind])

    def body_rows(self) -> np.ndarray:
        """(N,) int64: the row of each entity's body in the world's table, or -1. Do not change it."""
        bodies = self.world._physics.bodies
        if self._rows_among is not bodies.rows or len(self._body_rows) != len(self.table.rows):
            self._rows_among, self._body_rows = bodies.rows, bodies.rows_of(self.table.rows["actor_id"])
        return self._body_rows

    def set_variable(self, name: str, value: Scalar) -> None:
        self.variables[name] = value
        self.changes += 1

    def warn(self, place: Value, cause: str) -> None:
        self.warnings.setdefault(str(place.error("")), str(place.error(cause)))

    def placed(self, name: str) -> Entity:
        self.look_ups += 1
        if not self.entities[name].is_placed:
            raise AbsentEntityError(f"entity {quoted(name)} has no position at {self.time:g} s")
        return self.entities[name]


@dataclass
class ElementState:
    """Where a storyboard's element is in OpenSCENARIO's state machine."""

    name: str = "standby"
    transitions: dict[str, int] = field(default_factory=dict)
    """How often each has happened."""
    times: dict[str, float] = field(default_factory=dict)
    """When each last did."""
    is_watched: bool = False
    """A condition asks about it."""
