"""The file beside a map that gives the server its spawn points."""

from __future__ import annotations

from dataclasses import MISSING, dataclass
from pathlib import Path
from typing import Any

from carla_sensor_sim.geometry.transform import Rotation, Transform
from carla_sensor_sim.geometry.vectors import Location
from carla_sensor_sim.inputs.settings import Settings, check_format, origin, read_settings, setting
from carla_sensor_sim.inputs.yaml_file import Value, read_yaml
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.road.opendrive.attributes import MAX_COORDINATE
from carla_sensor_sim.road.opendrive.lane_types import LaneType

FORMAT = 1
SUFFIX = ".spawn_points.yaml"
_FURTHEST = 50.0  # Metres from a lane. It leaves room for a car park.


def _coordinate(meaning: str) -> Any:
    return setting(MISSING, meaning, low=-MAX_COORDINATE, high=MAX_COORDINATE)


def _angle(default: Any, meaning: str) -> Any:
    return setting(default, meaning, low=-720, high=720)


@dataclass(frozen=True)
class SpawnPoint(Settings):
    """A `carla.Transform`, in CARLA's frame."""

    x: float = _coordinate("In metres.")
    y: float = _coordinate("In metres. It is OpenDRIVE's y negated.")
    z: float = _coordinate("In metres.")
    yaw: float = _angle(MISSING, "In degrees, from +x towards +y.")
    pitch: float = _angle(0.0, "In degrees.")
    roll: float = _angle(0.0, "In degrees.")
    place: Value = origin()


@dataclass(frozen=True)
class SpawnFile(Settings):
    """The spawn points of one map."""

    points: tuple[SpawnPoint, ...] = setting(MISSING, "In the order of `get_spawn_points()`.", filled=True)


def spawn_file_of(map_path: Path) -> Path:
    return map_path.with_name(map_path.stem + SUFFIX)


def read_spawn_file(path: Path, road_map: Map) -> list[Transform]:
    poses = []
    for point in read_settings(SpawnFile, check_format(read_yaml(path), "spawn point", FORMAT)).points:
        pose = Transform(Location(point.x, point.y, point.z), Rotation(point.pitch, point.yaw, point.roll))
        lane = road_map.get_waypoint(pose.location, lane_type=LaneType.Any)
        if lane and (distance := lane.transform.location.distance(pose.location)) > _FURTHEST:
            raise point.place.error(
                f"lies {distance:.0f} m from the nearest lane of {road_map.name}; is it of another map, or "
                "not in metres in CARLA's frame?"
            )
        poses.append(pose)
    return poses
