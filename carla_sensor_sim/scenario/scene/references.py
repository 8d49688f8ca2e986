"""Checks of what a scene names, for commands that must refuse it before they start."""

from __future__ import annotations

from carla_sensor_sim.inputs.errors import InputError, quoted, suggestion
from carla_sensor_sim.inputs.files import built_in_or_file, require_file
from carla_sensor_sim.rig.rig_file import BUILT_IN_RIGS
from carla_sensor_sim.scenario.scene.actors import Ego, SceneActor
from carla_sensor_sim.scenario.scene.top_level import Scene, rig_of
from carla_sensor_sim.world.assets.models import MODELS


def check_rig_exists(scene: Scene) -> None:
    """Loading it would fail too, but could not say which scene names it."""
    if name := rig_of(scene):
        try:
            require_file(built_in_or_file(name, BUILT_IN_RIGS, "rig"))
        except InputError as error:
            raise scene.place.entries().get("rig", scene.place).error(str(error)) from None


def check_blueprints(scene: Scene) -> None:
    """For the embedded world. A CARLA server may have others."""
    bodies: list[Ego | SceneActor] = [] if scene.vehicle and scene.vehicle.blueprint else [scene.ego]
    bodies += scene.actors
    for body in bodies:
        if body.blueprint not in MODELS:
            place = body.place.entries().get("blueprint", body.place)
            raise place.error(f"no blueprint {quoted(body.blueprint)}; {suggestion(body.blueprint, MODELS)}")
