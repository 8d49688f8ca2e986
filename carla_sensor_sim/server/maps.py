"""The maps that a client can load. A name is only ever looked up in a list, never opened as a path."""

from __future__ import annotations

import functools
import os
from pathlib import Path
from weakref import WeakKeyDictionary

from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.inputs.errors import InputError, quoted, suggestion
from carla_sensor_sim.road import catalog
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.road.spawn_file import read_spawn_file, spawn_file_of
from carla_sensor_sim.road.spawn_points import lane_start_points, town_points
from carla_sensor_sim.server import release
from carla_sensor_sim.server.crowd.served_file import navigation_file
from carla_sensor_sim.server.map_repair import text_for_client

FOLDER = "Carla/Maps/"
GENERATED = "OpenDriveMap"
_LAYERED = "_Opt"
_MAPS_KEPT = 2

SPAWN_POINTS: WeakKeyDictionary[Map, list[Transform]] = WeakKeyDictionary()
"""Of each map that the catalog has given out."""


class MapCatalog:
    """The map that the server started on is offered too, wherever its file is."""

    def __init__(self, first: str) -> None:
        self._first_path = catalog.find_map(first)
        self.first = _with_spawn_points(_served(catalog.load_map(self._first_path)), self._first_path)
        self._generated: Map | None = None

    def names(self) -> list[str]:
        return list(dict.fromkeys((*catalog.available_maps(), self.first.name)))

    def find(self, name: str) -> tuple[str, Map]:
        """The name that the map goes by, and the map."""
        stem = name.removeprefix("/Game/").removeprefix(FOLDER)
        if stem == GENERATED and self._generated:
            return GENERATED, self._generated
        if self.first.name.lower() in (stem.lower(), stem.removesuffix(_LAYERED).lower()):
            found = _with_spawn_points(self.first, self._first_path)
        elif path := catalog.find_named_map(name):
            found = _with_spawn_points(_read(path, path.stat().st_mtime_ns), path)
        elif advice := catalog.town_advice(name):
            raise InputError(f"no map {quoted(name)}: {advice}. Then start the server again.")
        else:
            raise InputError(f"no map {quoted(name)}; {suggestion(stem[:100], self.names())}")
        return found.name.removesuffix(_LAYERED) + _LAYERED if stem.endswith(_LAYERED) else found.name, found

    def generate(self, opendrive: str) -> None:
        self._generated = None
        self._generated = _served(Map(GENERATED, opendrive))
        SPAWN_POINTS[self._generated] = lane_start_points(self._generated.network)


@functools.lru_cache(_MAPS_KEPT)
def _read(path: Path, modified_ns: int) -> Map:
    return _served(catalog.load_map(path))


def _served(road_map: Map) -> Map:
    road_map.geo_reference = release.geo_reference(road_map.geo_reference)
    # Now, since clients allow a load more time than they do `get_map` or a tick.
    text_for_client(road_map)
    navigation_file(road_map)
    return road_map


def _with_spawn_points(road_map: Map, path: Path) -> Map:
    """The file beside a map is read at every load, since it may have changed."""
    if os.path.lexists(given := spawn_file_of(path)):
        SPAWN_POINTS[road_map] = read_spawn_file(given, road_map)
    elif catalog.is_built_in(path):
        SPAWN_POINTS[road_map] = road_map.get_spawn_points()
    else:
        SPAWN_POINTS[road_map] = town_points(road_map.network)
    return road_map
