"""An OpenSCENARIO scene, fitted to what a CARLA server can show."""

from __future__ import annotations

import logging
import math
from dataclasses import replace

from carla_sensor_sim.inputs.errors import quoted
from carla_sensor_sim.scenario.engine.actions.base import ChangeEnvironment
from carla_sensor_sim.scenario.engine.entity import EntityDefinition
from carla_sensor_sim.scenario.engine.storyboard import StoryboardElement
from carla_sensor_sim.scenario.engine.world.appearance import SetVisibility
from carla_sensor_sim.scenario.story_scene import StoryScene
from carla_sensor_sim.world.assets.models import MODELS, VEHICLES_0_9_16
from carla_sensor_sim.world.environment import Environment

_NEAR_ENOUGH_M = 0.25
_OWN_GRIP = "a road that is not dry cannot be played on a CARLA server, which has its own grip"

_log = logging.getLogger(__name__)


def fitted_to_a_server(scene: StoryScene, ego_blueprint: str | None) -> StoryScene:
    """A blueprint there has one size, so each entity takes that of its own, around the same middle."""
    if scene.environment.friction != Environment.friction:
        raise scene.place.error(_OWN_GRIP)
    for _, part in StoryboardElement("", children=(*scene.init, scene.storyboard)).walk():
        action = part.action
        if isinstance(action, SetVisibility) and not action.to_sensors:
            raise part.place.error("cannot be played on a CARLA server, whose sensors see every actor")
        if (
            isinstance(action, ChangeEnvironment)
            and action.applied(Environment()).friction != Environment.friction
        ):
            raise part.place.error(_OWN_GRIP)
    entities = (
        _fitted(each, ego_blueprint if each.name == scene.ego_name else None) for each in scene.entities
    )
    return replace(scene, entities=tuple(entities))


def _fitted(entity: EntityDefinition, chosen: str | None) -> EntityDefinition:
    if entity.size is None:
        return entity
    wanted = entity.size.length_m, entity.size.width_m, entity.size.height_m

    def sides(blueprint: str) -> tuple[float, float, float]:
        return MODELS[blueprint].length, MODELS[blueprint].width, MODELS[blueprint].height

    blueprint, shape = chosen or entity.blueprint, MODELS[entity.blueprint].shape
    if (
        not chosen
        and blueprint.startswith("vehicle.")
        and not (entity.is_named and blueprint in VEHICLES_0_9_16)
    ):
        alike = [id for id, model in VEHICLES_0_9_16.items() if model.shape == shape] or list(VEHICLES_0_9_16)
        blueprint = min(alike, key=lambda id: math.dist(sides(id), wanted))
    if math.dist(sides(blueprint)[:2], wanted[:2]) > _NEAR_ENOUGH_M:
        _log.warning(
            "warning: on the server %s is a %s of %.2f by %.2f m, and not %.2f by %.2f m",
            *(quoted(entity.name), blueprint, *sides(blueprint)[:2], *wanted[:2]),
        )
    return replace(entity, blueprint=blueprint, size=None)
