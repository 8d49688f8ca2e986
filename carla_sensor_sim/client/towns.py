"""Getting a server onto the map that a run needs."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import carla

from carla_sensor_sim.client.connection import ANSWER_WITHIN_S
from carla_sensor_sim.client.session import Session
from carla_sensor_sim.inputs.errors import InputError, quoted, suggestion
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.scenario.scene import Scene
from carla_sensor_sim.scenario.stage import map_for
from carla_sensor_sim.scenario.story_scene import StoryScene
from carla_sensor_sim.server import release

_LOAD_WITHIN_S = 180.0
_CLIENTS_ACTORS = ("vehicle.", "walker.", "sensor.", "static.prop.")


@dataclass(frozen=True)
class Town:
    """The map that a run needs on a server."""

    name: str
    is_loaded: bool = False
    opendrive: str | None = None
    """For a map that the server does not have."""


def find_town(session: Session, scene: Scene) -> Town:
    """A scene that names no place and keeps the default map plays wherever the server is."""
    present, asked = session.world.get_map(), session.server.town
    is_placed = isinstance(scene, StoryScene) or scene.ego.at or any(actor.at for actor in scene.actors)
    if not asked and scene.map == Scene.map and not is_placed:
        return Town(_short(present.name), is_loaded=True)
    name = _short(asked or scene.map)
    if name.lower() == _short(present.name).lower():
        return Town(_short(present.name), is_loaded=True)
    offered = {_short(each).lower(): _short(each) for each in session.client.get_available_maps()}
    if name.lower() in offered or name.lower().removesuffix("_opt") in offered:
        return Town(offered.get(name.lower(), name))
    try:
        opendrive = map_for(scene, asked).to_opendrive()
    except InputError:
        if Path(name).suffix or Path(name).name != name:
            raise
        hint = suggestion(name, offered.values())
        raise InputError(f"no map {quoted(name)} here or on the server at {session.server}; {hint}") from None
    return Town(name, opendrive == present.to_opendrive(), opendrive)


def enter_town(session: Session, town: Town) -> Map:
    """Loads it if need be, and returns the server's roads as our map."""
    if not town.is_loaded:
        _load(session, town)
    road_map = Map(Path(town.name).stem, session.world.get_map().to_opendrive())
    road_map.geo_reference = release.geo_reference(road_map.geo_reference)
    return road_map


def _load(session: Session, town: Town) -> None:
    client = session.client
    others = [actor for actor in session.world.get_actors() if actor.type_id.startswith(_CLIENTS_ACTORS)]
    # A town's own props have no role.
    if not session.server.town and any("role_name" in actor.attributes for actor in others):
        raise InputError(
            f"the scene needs the map {quoted(town.name)}, and loading it would remove other clients' actors "
            f"from the server at {session.server}; name the town to load it all the same"
        )
    client.set_timeout(_LOAD_WITHIN_S)
    if town.opendrive is None:
        session.world = client.load_world(town.name, reset_settings=False)
    else:
        no_walls = carla.OpendriveGenerationParameters(wall_height=0.0)
        session.world = client.generate_opendrive_world(town.opendrive, no_walls, reset_settings=False)
    client.set_timeout(ANSWER_WITHIN_S)


def _short(name: str) -> str:
    """``/Game/Carla/Maps/Town12/Town12`` is Town12. A file's path stays whole."""
    return name.rpartition("/")[2] if name.startswith(("/Game/", "Carla/Maps/")) else name
