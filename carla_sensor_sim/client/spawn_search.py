"""Finding the cleanest of a map's first spawn points. A server's map does not say what stands by the road."""

from __future__ import annotations

import numpy as np

from carla_sensor_sim.client.feed import Feed, tick_until_flowing
from carla_sensor_sim.client.session import Session, their_pose
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.road.waypoint import Waypoint
from carla_sensor_sim.scenario.engine.placement import straight_length

SPAWN_POINTS = 15
RANGE_M = 100.0
_LIDAR_HEIGHT_M = 2.0
_RAYS = 64_000
# The AEB's corridor, and the room that the car itself needs.
_HALF_WIDTH_M, _LOWEST_M, _HIGHEST_M, _BEHIND_M = 2.0, 0.3, 1.6, 3.5


def cleanest_spawn_point(session: Session, road_map: Map, step: float) -> tuple[Waypoint, float]:
    """The first with the longest straight and empty lane ahead, and that length.

    The points are the library's, so that a scene starts at the same place on every server.
    """
    points = road_map.get_spawn_points()[:SPAWN_POINTS]
    starts = [start for point in points if (start := road_map.get_waypoint(point.location))]
    if not starts:
        raise InputError(f"the map on the CARLA server at {session.server} has no spawn point")
    lidar = _probing_lidar(session, starts[0], step)
    best, best_length = starts[0], -1.0
    for start in starts:
        length = min(straight_length(start), RANGE_M)
        if length > best_length:
            lidar.sensor.set_transform(their_pose(start.transform, _LIDAR_HEIGHT_M))
            length = min(length, _empty_length(lidar.take(session.tick()).raw_data))
        if length > best_length:
            best, best_length = start, length
    session.clear()
    return best, best_length


def _probing_lidar(session: Session, start: Waypoint, step: float) -> Feed:
    """One dense revolution a tick, with no return dropped."""
    blueprint = session.blueprint("sensor.lidar.ray_cast")
    for name, value in {
        "channels": 64,
        "range": RANGE_M,
        "points_per_second": round(_RAYS / step),
        "rotation_frequency": 1 / step,
        "upper_fov": 0,
        "lower_fov": -25,
        "dropoff_general_rate": 0,
        "dropoff_zero_intensity": 0,
    }.items():
        blueprint.set_attribute(name, str(value))
    feed = Feed(session, session.spawn(blueprint, their_pose(start.transform, _LIDAR_HEIGHT_M)))
    tick_until_flowing(session, [feed])
    return feed


def _empty_length(records: memoryview) -> float:
    x, y, z, _ = np.frombuffer(bytes(records), "<f4").reshape(-1, 4).T
    height = z + _LIDAR_HEIGHT_M
    inside = (x > -_BEHIND_M) & (abs(y) < _HALF_WIDTH_M) & (height > _LOWEST_M) & (height < _HIGHEST_M)
    return max(float(x[inside].min(initial=RANGE_M)), 0.0)
