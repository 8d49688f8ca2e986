"""The bodies and sensors that stand in for blueprints which the library does not have."""

from __future__ import annotations

import dataclasses
import math

from carla_sensor_sim.inputs.errors import InputError, quoted
from carla_sensor_sim.world.assets.blueprint import ActorBlueprint
from carla_sensor_sim.world.assets.models import (
    MAX_SIZE,
    MIN_SIZE,
    MODELS,
    PROPS,
    Model,
    blueprint_library,
    model_of,
)

MESH = "static.prop.mesh"
COSMOS_CAMERA = "sensor.camera.cosmos_visualization"
_WHEELCHAIR = Model("wheelchair", 1.1, 0.7, 1.35, 95)  # Estimated.
# By a word of the mesh's name: CARLA's parked cars, then its props.
_MESHES = {
    "charger": "vehicle.dodge.charger_2020",
    "fordcrown": "vehicle.ford.crown",
    "lincoln": "vehicle.lincoln.mkz_2020",
    "mercedes": "vehicle.mercedes.coupe_2020",
    "mini2021": "vehicle.mini.cooper_s_2021",
    "nissanpatrol": "vehicle.nissan.patrol_2021",
    "tesla": "vehicle.tesla.model3",
    "volkswagent2": "vehicle.volkswagen.t2_2021",
}
_PROP_MESHES = {id.removeprefix("static.prop.").replace("_", ""): id for id in PROPS}


def body_of(blueprint: ActorBlueprint) -> Model | None:
    if blueprint.id == MESH:
        return _mesh_model(blueprint)
    if blueprint.has_attribute("use_wheelchair") and blueprint.get_attribute("use_wheelchair"):
        return _WHEELCHAIR
    return model_of(blueprint) if blueprint.id in MODELS else None


def is_fixed(blueprint: ActorBlueprint) -> bool:
    """As in CARLA, a mesh has physics only if it is given a mass."""
    return blueprint.id == MESH and not blueprint.get_attribute("mass").as_float() > 0


def sensor_for(blueprint: ActorBlueprint) -> ActorBlueprint:
    """The Cosmos camera colours things by their semantic tag, as the RGB camera can."""
    if blueprint.id != COSMOS_CAMERA:
        return blueprint
    camera = blueprint_library().find("sensor.camera.rgb")
    camera.set_attribute("shading", "tags")
    return ActorBlueprint(camera.id, [*camera, *blueprint])


def _mesh_model(blueprint: ActorBlueprint) -> Model | None:
    path = blueprint.get_attribute("mesh_path").value
    if not path:
        return None
    name = path.rpartition("/")[2].partition(".")[0].lower().removeprefix("sm_").replace("_", "")
    found = _PROP_MESHES.get(name) or next((id for word, id in _MESHES.items() if word in name), None)
    if found is None:
        raise InputError(f"cannot spawn {MESH}: {quoted(path)} is neither a parked car nor a prop of CARLA's")
    model, (scale, mass) = MODELS[found], (blueprint.get_attribute(id).as_float() for id in ("scale", "mass"))
    length, width, height = (scale * side for side in (model.length, model.width, model.height))
    if not (MIN_SIZE <= max(length, width, height) <= MAX_SIZE and math.isfinite(mass)):
        raise InputError(
            f"cannot spawn {MESH}: it needs a finite mass, and a size from {MIN_SIZE:g} to {MAX_SIZE:g} m"
        )
    mass = max(mass, 0.01) if mass > 0 else model.mass
    return dataclasses.replace(model, length=length, width=width, height=height, mass=mass)
