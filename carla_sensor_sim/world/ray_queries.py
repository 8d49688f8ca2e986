"""Single rays, as CARLA's world casts them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from carla_sensor_sim.geometry.vectors import Location, Vector3D
from carla_sensor_sim.rays.mesh_rays import SensorRays
from carla_sensor_sim.wire.labels import CityObjectLabel

MAX_POINTS = 256
_PAST = 1e-3  # Metres. Surfaces closer together than this count as one.


class LabelledPoint(NamedTuple):
    location: Location
    label: CityObjectLabel


def points_along(
    rays: SensorRays, start: Vector3D, direction: Vector3D, reach: float
) -> Iterator[LabelledPoint]:
    """Where the ray enters each actor and crosses each surface of the map, nearest first."""
    if direction.length() == 0:
        return
    heading, travelled = direction.make_unit_vector(), 0.0
    entered: list[int] = []
    for _ in range(MAX_POINTS):
        hit = rays.cast(tuple(start + heading * travelled), tuple(direction), reach - travelled, entered)
        travelled += float(hit.distance[0])
        if travelled > reach or travelled == float("inf"):
            return
        yield LabelledPoint(Location(*hit.point[0].tolist()), CityObjectLabel(int(hit.tag[0])))
        entered.append(int(hit.actor_id[0]))
        travelled = min(reach, travelled + _PAST)
