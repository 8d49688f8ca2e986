"""The one file that the server hands out: each map's navigation mesh."""

from __future__ import annotations

import hashlib
import logging
from typing import NamedTuple
from weakref import WeakKeyDictionary

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.server.crowd.detour import detour_file
from carla_sensor_sim.server.crowd.navigation_mesh import navigation_mesh

_log = logging.getLogger(__name__)


class NavigationFile(NamedTuple):
    """The client keeps a file under its name for good, so the name follows from the content."""

    name: str
    content: bytes


_files: WeakKeyDictionary[Map, NavigationFile | None] = WeakKeyDictionary()


def navigation_file(road_map: Map) -> NavigationFile | None:
    """It is made once. A map that can have none is still good for driving."""
    if road_map not in _files:
        try:
            content = detour_file(navigation_mesh(road_map))
            _files[road_map] = NavigationFile(
                f"carla-sim/Nav/{hashlib.sha256(content).hexdigest()[:32]}.bin", content
            )
        except InputError as error:
            _log.warning(
                "%s has no navigation mesh, so no controller can lead a walker: %s", road_map.name, error
            )
            _files[road_map] = None
    return _files[road_map]
