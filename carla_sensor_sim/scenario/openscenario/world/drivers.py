"""The controllers that ask for a driver of the traffic."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.scenario.engine.actions.base import Action, Nothing
from carla_sensor_sim.scenario.engine.world.flows import TrafficDriver
from carla_sensor_sim.scenario.engine.world.traffic_actions import HandOver
from carla_sensor_sim.scenario.openscenario.context import Context
from carla_sensor_sim.scenario.openscenario.nodes import Node
from carla_sensor_sim.scenario.scene import KPH, MAX_SPEED_KPH

_TRAFFIC_DRIVER = re.compile(r"traffic_?(driver|manager)|auto_?pilot|natural_?driver", re.IGNORECASE)
_NAMING_PROPERTIES = ("module", "esminiController")


def note_driver(holder: Node, entity: str, context: Context) -> bool:
    """Whether the controller in ``holder`` asks for the traffic's driver. It is noted as the entity's."""
    holder = holder.child("ObjectController") or holder
    if entity == context.ego or not holder.any_of("Controller", "CatalogReference"):
        return False
    try:
        controller = context.catalogs.inline_or_entry(holder, "Controller")
    except InputError:  # One that is not there asks for nothing, and is warned of as any other.
        return False
    properties = {each.text("name", ""): each for each in controller.below("Properties", "Property")}
    names = [properties[key].text("value", "") for key in _NAMING_PROPERTIES if key in properties]
    if not any(map(_TRAFFIC_DRIVER.search, names or [controller.text("name", "")])):
        return False
    speeds = (each for key, each in properties.items() if key.lower().replace("_", "") == "desiredspeed")
    speed = next((each.number("value", low=0, high=MAX_SPEED_KPH * KPH) for each in speeds), None)
    context.traffic_drivers[entity] = TrafficDriver(speed, place=holder.place)
    return True


def read_hand_over(node: Node, actors: Sequence[str], context: Context) -> Action:
    """Of a ``<ControllerAction>`` or an ``<ActivateControllerAction>``."""
    assign = node.child("AssignControllerAction")
    activate = node if node.tag == "ActivateControllerAction" else node.child("ActivateControllerAction")
    along = across = None
    if assign:  # Before version 1.1 it had no such attributes, and a controller took over at once.
        is_at_once = context.minor_version == 0 or context.has_carla_axes
        along, across = (
            assign.flag(name, is_at_once) for name in ("activateLongitudinal", "activateLateral")
        )
    if activate:
        along = activate.flag("longitudinal") if activate.has("longitudinal") else along
        across = activate.flag("lateral") if activate.has("lateral") else across
    drivers: list[tuple[str, TrafficDriver | None]] = []
    for actor in actors:
        is_replaced = assign is not None and not note_driver(assign, actor, context)
        if (driver := context.traffic_drivers.get(actor)) and along is not None:
            drivers.append(
                (actor, replace(driver, changes_lanes=bool(across)) if along and not is_replaced else None)
            )
    return HandOver(tuple(drivers)) if drivers else Nothing()
