"""The blueprints that the client is offered, and the way back from its description of one."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Iterable
from typing import Any

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.sensors.attributes import attributes_of
from carla_sensor_sim.sensors.cameras.renderer_attributes import PostProcessing
from carla_sensor_sim.server import release
from carla_sensor_sim.server.fleet.friction_triggers import EXTENTS, TRIGGER
from carla_sensor_sim.server.stand_ins import COSMOS_CAMERA, MESH
from carla_sensor_sim.wire.registry import CARLA_SENSORS
from carla_sensor_sim.world.assets.blueprint import (
    ActorAttribute,
    ActorAttributeType,
    ActorBlueprint,
    BlueprintLibrary,
)
from carla_sensor_sim.world.assets.models import (
    MODELS,
    PROPS,
    SIDES,
    VEHICLES_0_9_16,
    WALKERS,
    blueprint_library,
)
from carla_sensor_sim.world.assets.shapes import SHAPES

_SECOND_GENERATION = (
    "_2020",
    "_2021",
    "ambulance",
    "crown",
    "european_hgv",
    "firetruck",
    "fusorosa",
    "sprinter",
)
_LAST_FIRST_GENERATION_WALKER = "walker.pedestrian.0014"
_SIZES = (("tiny", 0.5), ("small", 1.2), ("medium", 2.5), ("big", 6.0), ("huge", math.inf))  # Metres.


@functools.cache
def definitions() -> list[Any]:
    return [definition(uid, blueprint) for uid, blueprint in enumerate(_offered(), 1)]


def definition(uid: int, blueprint: ActorBlueprint) -> list[Any]:
    """One bad value would cost the client its whole library, so each is checked."""
    attributes = []
    for attribute in blueprint:
        if attribute.id in release.ABSENT_ATTRIBUTES:
            continue
        for text in (attribute.value, *attribute.recommended_values):
            if objection := dataclasses.replace(attribute, is_modifiable=True).objection(text):
                raise InputError(f"{blueprint.id}: attribute '{attribute.id}' {objection}")
        attributes.append([*_typed(attribute), attribute.recommended_values, attribute.is_modifiable, False])
    return [uid, blueprint.id, ",".join(blueprint.tags), attributes]


def blueprint_from(type_id: str, values: Iterable[tuple[str, str]]) -> ActorBlueprint:
    blueprint = _offered().find(type_id)
    for name, text in values:
        if text != blueprint.get_attribute(name).value:
            blueprint.set_attribute(name, text)
    return blueprint


def description(type_id: str, values: dict[str, str]) -> list[Any]:
    """Of an actor. The spectator, signs and surfaces have no blueprint."""
    if type_id not in _uids():
        return [0, type_id, []]
    attributes = [
        _typed(dataclasses.replace(attribute, chosen=values[attribute.id]))
        for attribute in _offered().find(type_id)
        if attribute.id not in release.ABSENT_ATTRIBUTES
    ]
    return [_uids()[type_id], type_id, attributes]


def _typed(attribute: ActorAttribute) -> list[Any]:
    return [attribute.id, attribute.type + release.FIRST_ATTRIBUTE_TYPE, attribute.value]


@functools.cache
def _uids() -> dict[str, int]:
    return {blueprint.id: uid for uid, blueprint in enumerate(_offered(), 1)}


@functools.cache
def _offered() -> BlueprintLibrary:
    ours = blueprint_library()
    post, role = attributes_of(PostProcessing), _attribute("role_name", "default")
    offered = [
        ActorBlueprint("controller.ai.walker", [role]),
        ActorBlueprint(COSMOS_CAMERA, ours.find("sensor.camera.depth")),
        ActorBlueprint(MESH, [role, _attribute("mesh_path", ""), *_numbers(mass="0.0", scale="1.0")]),
        ActorBlueprint(TRIGGER, [role, *_numbers(friction="3.5", **dict.fromkeys(EXTENTS, "1.0"))]),
    ]
    for id in (*MODELS, *CARLA_SENSORS):
        if id in release.ABSENT_PROPS or (id.startswith("vehicle.") and id not in VEHICLES_0_9_16):
            continue
        attributes = [*ours.find(id), *(post if id in release.WITH_POST_PROCESSING else ()), *_added(id)]
        defaults = release.DEFAULTS.get(id, {})
        if id in VEHICLES_0_9_16:
            defaults = {side: str(getattr(VEHICLES_0_9_16[id], side)) for side in SIDES}
        offered.append(ActorBlueprint(id, [_with_default(each, defaults) for each in attributes]))
    return BlueprintLibrary({blueprint.id: blueprint for blueprint in offered})


def _with_default(attribute: ActorAttribute, defaults: dict[str, str]) -> ActorAttribute:
    if attribute.id not in defaults:
        return attribute
    others = attribute.recommended_values if attribute.type is ActorAttributeType.String else ()
    values = tuple(dict.fromkeys((defaults[attribute.id], *others)))
    return dataclasses.replace(attribute, recommended_values=values)


def _added(id: str) -> list[ActorAttribute]:
    """What the release has, and the library does not."""
    kinds = ActorAttributeType
    if id in VEHICLES_0_9_16:
        generation = "2" if id.endswith(_SECOND_GENERATION) else "1"
        has_rider = SHAPES[VEHICLES_0_9_16[id].shape].wheels == 2
        return [
            *([_attribute("driver_id", "0", kinds.Int)] if has_rider else []),
            _attribute("generation", generation, kinds.Int, is_modifiable=False),
            _attribute("object_type", "", is_modifiable=False),
            _attribute("has_lights", "true", kinds.Bool, is_modifiable=False),
            _attribute("has_dynamic_doors", str(not has_rider).lower(), kinds.Bool, is_modifiable=False),
            _attribute("sticky_control", "true", kinds.Bool),
        ]
    if id in WALKERS:
        generation = "1" if id <= _LAST_FIRST_GENERATION_WALKER else "2"
        return [
            _attribute("generation", generation, kinds.Int, is_modifiable=False),
            _attribute("is_invincible", "true", kinds.Bool),
            *(_wheelchair() if WALKERS[id].shape == "walker" else []),
            ActorAttribute("speed", kinds.Float, ("0.0", "1.4", "2.8")),  # Standing, walking and running.
        ]
    if id in PROPS:
        longest = max(getattr(PROPS[id], side) for side in SIDES)
        return [
            _attribute("size", next(name for name, most in _SIZES if longest <= most), is_modifiable=False)
        ]
    return []


def _wheelchair() -> list[ActorAttribute]:
    flag = ActorAttributeType.Bool
    return [
        _attribute("can_use_wheelchair", "true", flag, False),
        _attribute("use_wheelchair", "false", flag),
    ]


def _numbers(**values: str) -> list[ActorAttribute]:
    return [_attribute(id, value, ActorAttributeType.Float) for id, value in values.items()]


def _attribute(
    id: str, value: str, type: ActorAttributeType = ActorAttributeType.String, is_modifiable: bool = True
) -> ActorAttribute:
    return ActorAttribute(id, type, (value,), is_modifiable)
