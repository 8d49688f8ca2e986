"""The readers in this folder, by the tag of the element that each reads."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from carla_sensor_sim.scenario.engine.actions.base import Action, Nothing
from carla_sensor_sim.scenario.engine.conditions import ValueTest
from carla_sensor_sim.scenario.engine.world.appearance import SetLamps, SetVisibility
from carla_sensor_sim.scenario.engine.world.trailers import ConnectTrailer
from carla_sensor_sim.scenario.openscenario.context import Context
from carla_sensor_sim.scenario.openscenario.nodes import Node
from carla_sensor_sim.scenario.openscenario.world.environments import read_environment
from carla_sensor_sim.scenario.openscenario.world.signals import read_signal_action, read_signal_condition
from carla_sensor_sim.scenario.openscenario.world.traffic import read_traffic_action

# The bits of CARLA's ``VehicleLightState``.
_LAMPS = {
    "daytimeRunningLights": 1,
    "lowBeam": 2,
    "highBeam": 4,
    "brakeLights": 8,
    "indicatorRight": 16,
    "indicatorLeft": 32,
    "warningLights": 16 | 32,
    "reversingLights": 64,
    **dict.fromkeys(("fogLights", "fogLightsFront", "fogLightsRear"), 128),
    "specialPurposeLights": 512,
}


def _appearance(holder: Node, actors: Sequence[str], context: Context) -> Action:
    node = holder.one_of("LightStateAction", "AnimationAction")
    if node.tag == "AnimationAction":
        node.ignore("no sensor here sees gestures")
        return Nothing()
    node.skip_all()  # Colours, intensities and lamps that CARLA has no bit for only describe.
    lamps = [lamp.text("vehicleLightType", "") for lamp in node.below("LightType", "VehicleLight")]
    is_lit = any(state.text("mode", "on") != "off" for state in node.children("LightState"))
    return SetLamps(_LAMPS.get("".join(lamps), 0), is_lit, node.number("transitionTime", 0.0, low=0))


def _visibility(node: Node, actors: Sequence[str], context: Context) -> Action:
    node.skip("graphics")
    if node.below("SensorReferenceSet", "SensorReference"):
        raise node.unsupported(
            "a <SensorReferenceSet> is not supported: all sensors see an entity, or none does"
        )
    return SetVisibility(node.flag("sensors"), node.flag("traffic"))


def _trailer(holder: Node, actors: Sequence[str], context: Context) -> Action:
    node = holder.one_of("ConnectTrailerAction", "DisconnectTrailerAction")
    is_named = node.tag == "ConnectTrailerAction" and node.text("trailerRef")
    return ConnectTrailer(context.entity(node, "trailerRef") if is_named else None, node.place)


PRIVATE_ACTIONS: dict[str, Callable[[Node, Sequence[str], Context], Action]] = {
    "AppearanceAction": _appearance,
    "VisibilityAction": _visibility,
    "TrailerAction": _trailer,
}
GLOBAL_ACTIONS: dict[str, Callable[[Node, Context], Action]] = {
    "EnvironmentAction": lambda node, context: read_environment(
        context.catalogs.inline_or_entry(node, "Environment"), context
    ),
    "InfrastructureAction": read_signal_action,
    "TrafficAction": read_traffic_action,
}
VALUE_CONDITIONS: dict[str, Callable[[Node, Context], ValueTest]] = {
    "TrafficSignalCondition": read_signal_condition,
    "TrafficSignalControllerCondition": read_signal_condition,
}
