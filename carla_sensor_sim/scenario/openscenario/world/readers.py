"""The readers in this folder, by the tag of the element that each reads."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from carla_sensor_sim.scenario.engine.actions.base import Action, Nothing
from carla_sensor_sim.scenario.engine.conditions import ValueTest
from carla_sensor_sim.scenario.openscenario.context import Context
from carla_sensor_sim.scenario.openscenario.nodes import Node
from carla_sensor_sim.scenario.openscenario.world.environments import read_environment


def _appearance(node: Node, actors: Sequence[str], context: Context) -> Action:
    node.one_of("LightStateAction", "AnimationAction").ignore("no sensor here sees lamps or gestures")
    return Nothing()


PRIVATE_ACTIONS: dict[str, Callable[[Node, Sequence[str], Context], Action]] = {
    "AppearanceAction": _appearance,
}
GLOBAL_ACTIONS: dict[str, Callable[[Node, Context], Action]] = {
    "EnvironmentAction": lambda node, context: read_environment(
        context.catalogs.inline_or_entry(node, "Environment"), context
    ),
}
VALUE_CONDITIONS: dict[str, Callable[[Node, Context], ValueTest]] = {}
