"""Sources, sinks, swarms and areas of background traffic."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from carla_sensor_sim.scenario.engine.actions.base import Action
from carla_sensor_sim.scenario.engine.world.flows import (
    Flow,
    TrafficArea,
    TrafficSink,
    TrafficSource,
    TrafficSwarm,
    VehicleChoice,
)
from carla_sensor_sim.scenario.engine.world.traffic_actions import StartFlow, StopFlows
from carla_sensor_sim.scenario.openscenario.context import Context
from carla_sensor_sim.scenario.openscenario.entities import read_entity
from carla_sensor_sim.scenario.openscenario.nodes import Node
from carla_sensor_sim.scenario.openscenario.positions import read_position
from carla_sensor_sim.scenario.scene import KPH, MAX_SPEED_KPH
from carla_sensor_sim.traffic.background.tables import LARGE
from carla_sensor_sim.traffic.settings import MAX_ROAD_USERS

_FASTEST = MAX_SPEED_KPH * KPH
_KINDS = {
    "car": "car",
    "motorbike": "motorcycle",
    "bicycle": "cyclist",
    **dict.fromkeys(("van", "truck", "bus", "trailer", "semitrailer"), "truck"),
}


def read_traffic_action(holder: Node, context: Context) -> Action:
    name = holder.text("trafficName", "")
    node = holder.one_of(
        "TrafficSourceAction",
        "TrafficSinkAction",
        "TrafficSwarmAction",
        "TrafficAreaAction",
        "TrafficStopAction",
    )
    if node.tag == "TrafficStopAction":
        return StopFlows(name)
    choices = tuple(_choices(node, context))
    if choices and not any(choice.weight for choice in choices):
        raise node.error("has no vehicle with a weight of more than 0")
    return StartFlow(_flow(node, context, name=name, choices=choices, speeds=_speeds(node), place=node.place))


def _flow(node: Node, context: Context, **common: Any) -> Flow:
    if node.tag == "TrafficSwarmAction":
        share = None
        if ways := node.child("DirectionOfTravelDistribution"):
            same, opposite = ways.number("same", low=0), ways.number("opposite", low=0)
            share = same / (same + opposite) if same + opposite else None
        return TrafficSwarm(
            entity=context.entity(node.one_of("CentralObject")),
            count=_count(node, "numberOfVehicles"),
            inner_radius_m=node.number("innerRadius", low=0),
            half_length_m=node.number("semiMajorAxis", low=1),
            half_width_m=node.number("semiMinorAxis", low=1),
            offset_m=node.number("offset", 0.0),
            same_way_share=share,
            **common,
        )
    if node.tag == "TrafficAreaAction":
        polygon = node.one_of("TrafficArea").one_of("Polygon")
        if len(corners := tuple(read_position(each, context) for each in polygon.children("Position"))) < 3:
            raise polygon.error("needs at least three positions")
        count = _count(node, "numberOfEntities")
        return TrafficArea(corners=corners, count=count, is_kept_full=node.flag("continuous"), **common)
    position, radius = read_position(node.one_of("Position"), context), node.number("radius", low=0)
    if node.tag == "TrafficSourceAction":
        return TrafficSource(position=position, radius_m=radius, rate=node.number("rate", low=0), **common)
    return TrafficSink(
        position=position, radius_m=radius, rate=node.number("rate", math.inf, low=0), **common
    )


def _count(node: Node, name: str) -> int:
    return int(node.number(name, low=0, high=MAX_ROAD_USERS))


def _speeds(node: Node) -> tuple[float, float] | None:
    if limits := node.child("InitialSpeedRange"):
        node.skip("velocity")
        low = limits.number("lowerLimit", low=0, high=_FASTEST)
        return low, limits.number("upperLimit", low=low, high=_FASTEST)
    given = [node.number(name, low=0, high=_FASTEST) for name in ("speed", "velocity") if node.has(name)]
    return (given[0], given[0]) if given else None


def _choices(node: Node, context: Context) -> Iterator[VehicleChoice]:
    if definition := node.child("TrafficDefinition"):
        definition.skip("name", "VehicleRoleDistribution", "ControllerDistribution")
        for entry in definition.below("VehicleCategoryDistribution", "VehicleCategoryDistributionEntry"):
            yield VehicleChoice(_KINDS[entry.choice("category", _KINDS)], entry.number("weight", low=0))
    for group in node.below("TrafficDistribution", "TrafficDistributionEntry"):
        group.skip("Properties")
        entries = group.below("EntityDistribution", "EntityDistributionEntry")
        scale = group.number("weight", low=0) / (sum(entry.number("weight", low=0) for entry in entries) or 1)
        for entry in entries:
            template = entry.one_of("ScenarioObjectTemplate")
            template.skip("ObjectController")
            body = context.catalogs.inline_or_entry(template, "Vehicle")
            body.skip("Trailer")
            model = read_entity("", body, template)
            if model.size and model.size.length_m > LARGE[0]:
                template.warn(
                    f"a vehicle of the traffic is shortened to {LARGE[0]:g} m, to fit its junctions"
                )
                model = replace(model, size=replace(model.size, length_m=LARGE[0]))
            kind = _KINDS[body.choice("vehicleCategory", _KINDS)]
            yield VehicleChoice(kind, scale * entry.number("weight"), model)
