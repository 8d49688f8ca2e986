"""A scene and a rig on one server, from the checks to the tidying."""

from __future__ import annotations

import logging
from dataclasses import replace

from carla_sensor_sim.client.address import Server
from carla_sensor_sim.client.connection import blaming, connect
from carla_sensor_sim.client.session import Session
from carla_sensor_sim.client.spawn_search import RANGE_M, cleanest_spawn_point
from carla_sensor_sim.client.stage import ServerStage
from carla_sensor_sim.client.story_scenes import fitted_to_a_server
from carla_sensor_sim.client.towns import enter_town, find_town
from carla_sensor_sim.inputs.errors import InputError, quoted, suggestion
from carla_sensor_sim.rig.mounts import Rig
from carla_sensor_sim.rig.rig_file import load_aeb_rig
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.scenario.config import SceneConfig
from carla_sensor_sim.scenario.scene import Ego, LanePosition, Scene, SceneActor
from carla_sensor_sim.scenario.stage import Stage
from carla_sensor_sim.scenario.story_scene import StoryScene
from carla_sensor_sim.sensors.errors.settings import SensorErrors
from carla_sensor_sim.world.assets.models import VEHICLES_0_9_16
from carla_sensor_sim.world.environment import Environment

_SHORT_OF_CLUTTER_M, _LEAST_GAP_M = 3.0, 15.0

_log = logging.getLogger(__name__)


class RemoteScenario:
    """A scene for a CARLA server. Making one reads the files, and does not reach for the server."""

    def __init__(self, config: SceneConfig, server: Server) -> None:
        if config.vehicle_preset:
            raise InputError("vehicle_preset cannot be chosen on a CARLA server, which has its own vehicles")
        self._config, self._server = config, server
        self._scene = _with_ego(config.scene(), server.ego_blueprint)
        self._rig = load_aeb_rig(config.chosen_rig())
        _refuse_the_unplayable(self._scene, self._rig, config)
        if isinstance(self._scene, StoryScene):
            self._scene = fitted_to_a_server(self._scene, server.ego_blueprint)
        self._session: Session | None = None

    def map_name(self) -> str:
        with blaming(self._server):
            return find_town(Session(self._server, connect(self._server)), self._scene).name

    def stage(self) -> Stage:
        """Takes over the server, and puts the scene on it. Call it once."""
        with blaming(self._server):
            self._session = Session(self._server, connect(self._server))
            road_map = self._prepare(self._session)
            return ServerStage(self._session, self._scene, road_map, self._config.seed, self._rig)

    def close(self) -> None:
        if self._session:
            self._session.close()

    def _prepare(self, session: Session) -> Map:
        scene = replace(self._scene, scenery=False)  # The server has its own.
        session.tidy_after_others()
        road_map = enter_town(session, find_town(session, scene))
        session.make_synchronous(scene.step_s)
        if not (scene.ego.at or isinstance(scene, StoryScene)):
            start, clear_m = cleanest_spawn_point(session, road_map, scene.step_s)
            at = LanePosition(start.road_id, start.lane_id, start.s)  # type: ignore[arg-type]
            scene = replace(scene, ego=replace(scene.ego, at=at))
            if self._config.scenario == SceneConfig.scenario:
                scene = _with_car_short_of(scene, clear_m)
        self._scene = scene
        return road_map


def _with_ego(scene: Scene, blueprint: str | None) -> Scene:
    if blueprint is None:
        return scene
    if blueprint not in VEHICLES_0_9_16:
        hint = suggestion(blueprint, VEHICLES_0_9_16)
        raise InputError(f"the ego's blueprint {quoted(blueprint)} is no vehicle of CARLA 0.9.16; {hint}")
    return replace(scene, ego=replace(scene.ego, blueprint=blueprint, size=None))


def _with_car_short_of(scene: Scene, clear_m: float) -> Scene:
    """So that the default scene's car, and not a pole, is what the AEB brakes for."""
    car, *others = scene.actors
    room = max(clear_m - _SHORT_OF_CLUTTER_M, _LEAST_GAP_M)
    if clear_m >= RANGE_M or (car.ahead_m or 0.0) <= room:
        return scene
    _log.warning("the cleanest lane is clear for only %.0f m, so the car stands at %.0f m", clear_m, room)
    return replace(scene, actors=(replace(car, ahead_m=room), *others))


def _refuse_the_unplayable(scene: Scene, rig: Rig, config: SceneConfig) -> None:
    # An OpenSCENARIO file's own weather is handed to the server.
    has_weather = config.environment if isinstance(scene, StoryScene) else scene.environment != Environment()
    changes = {
        "vehicle": (scene.vehicle, "has its own vehicles"),
        "ego.laden": (scene.ego.laden, "has its own vehicles"),
        "environment": (has_weather, "has its own weather and grip"),
        "errors": (scene.errors not in (None, SensorErrors()), "sends finished measurements"),
        "traffic": (scene.traffic, "has its own Traffic Manager"),
    }
    for name, (is_asked_for, cause) in changes.items():
        if is_asked_for:
            raise InputError(f"{name} cannot be chosen on a CARLA server, which {cause}")
    owners: list[Ego | SceneActor] = [scene.ego, *scene.actors]
    for owner in owners:
        if owner.size:
            place = owner.place.entries().get("size", owner.place)
            raise place.error("cannot be played on a CARLA server, where a blueprint has one size")
    for mount in rig.sensors:
        if mount.blueprint.startswith("sensor.other.v2x"):
            raise mount.place.error(
                f"{mount.blueprint} cannot be played on a CARLA server, whose client hides its bytes"
            )
        blueprint = mount.configured(seed=0)
        if (
            blueprint.has_attribute("sensor_tick")
            and blueprint.get_attribute("sensor_tick").as_float() > scene.step_s
        ):
            raise mount.attributes["sensor_tick"].error(
                f"cannot be more than the step of {scene.step_s:g} s on a CARLA server, "
                "which does not say in which ticks a sensor fires"
            )
