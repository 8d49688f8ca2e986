"""Starting and stopping flows and traffic drivers. The traffic is imported only by a run that has some."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from carla_sensor_sim.scenario.engine.actions.base import GlobalAction, PrivateAction, Rest
from carla_sensor_sim.scenario.engine.context import ScenarioContext
from carla_sensor_sim.scenario.engine.entity import Entity
from carla_sensor_sim.scenario.engine.world.flows import Flow, TrafficDriver

if TYPE_CHECKING:
    from carla_sensor_sim.scenario.engine.world.fleet import Fleet


def _fleet(context: ScenarioContext) -> Fleet:
    from carla_sensor_sim.scenario.engine.world.fleet import Fleet

    return context.process(Fleet)


@dataclass(frozen=True)
class StartFlow(GlobalAction):
    """It goes on until it is stopped by name."""

    flow: Flow

    def apply(self, context: ScenarioContext) -> None:
        _fleet(context).start(self.flow)


@dataclass(frozen=True)
class StopFlows(GlobalAction):
    """Stops those of a name, or with none all of them. Their vehicles drive on."""

    name: str

    def apply(self, context: ScenarioContext) -> None:
        _fleet(context).stop(self.name)


@dataclass(frozen=True)
class HandOver(PrivateAction):
    """Gives each of some entities to the traffic's driver, or with None takes it back."""

    drivers: tuple[tuple[str, TrafficDriver | None], ...]

    def start(self, own: Entity, context: ScenarioContext) -> Rest:
        for name, driver in self.drivers:
            if name == own.definition.name:
                _fleet(context).wanted[name] = driver
        return None
