"""How fast a vehicle may go for the bends ahead of it.

CARLA's agents drive at the speed limit wherever they are, on tyres that hold far more than real ones. A real
driver slows down for a bend that no sign announces, so the limit that the client is told does too.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.spatial import KDTree

from carla_sensor_sim.road.map import Map
from carla_sensor_sim.road.opendrive.lane_types import DRIVEN
from carla_sensor_sim.road.opendrive.network import Lane
from carla_sensor_sim.world.physics.presets import GRAVITY

_SIDEWAYS = 0.6 * GRAVITY  # What the Traffic Manager allows itself in a bend.
_BRAKING = 2.0  # m/s2, which the agents' gentlest brake reaches.
_SPACING = 3.0  # Metres between samples. A radian between two headings counts as this far too.
_FASTEST_SQUARED = 100.0**2
_NEIGHBOURS = 3  # Lanes part in a junction, and the vehicle may be on any of them.


class BendSpeeds:
    """Along every driving lane, the speed from which each bend ahead can be reached slowly enough."""

    def __init__(self, road_map: Map) -> None:
        lanes = {lane: _samples(lane) for lane in road_map.network.lanes(DRIVEN)}
        entries = {lane: _eased(lane, squares, _FASTEST_SQUARED)[0] for lane, (_, squares) in lanes.items()}
        pending = list(lanes)
        while pending:
            lane = pending.pop()
            for before in filter(entries.__contains__, lane.predecessors):
                if (square := entries[lane] + 2 * _BRAKING * before.length) < entries[before]:
                    entries[before] = square
                    pending.append(before)
        eased = [
            _eased(
                lane,
                squares,
                min((entries.get(after, math.inf) for after in lane.successors), default=math.inf),
            )
            for lane, (_, squares) in lanes.items()
        ]
        # The last stands for no neighbour.
        self._kph = 3.6 * np.sqrt(np.concatenate([*eased, [_FASTEST_SQUARED]]))
        self._tree = KDTree(np.concatenate([points for points, _ in lanes.values()]))

    def kph_for(self, vehicles: np.ndarray) -> np.ndarray:
        """(N,) float64, for (N,) `BODY`."""
        heading = (_SPACING * vehicles[name] for name in ("cos_yaw", "sin_yaw"))
        points = np.column_stack([vehicles["x"], vehicles["y"], vehicles["z"], *heading])
        _, nearest = self._tree.query(points, _NEIGHBOURS, distance_upper_bound=2 * _SPACING)
        return np.asarray(self._kph[nearest].min(axis=1))


def _samples(lane: Lane) -> tuple[np.ndarray, np.ndarray]:
    """(N, 5) places and headings in the order of travel, and (N,) squares of the speed that each allows."""
    stations = np.linspace(lane.entry_s, lane.exit_s, 2 + int(lane.length / _SPACING))
    x, y, z, yaw_deg = np.array(
        [[*pose.location, pose.rotation.yaw] for pose in map(lane.pose, stations.tolist())]
    ).T
    yaw = np.unwrap(np.radians(yaw_deg))
    # A kink in a very short lane is no bend.
    radii = np.maximum(np.hypot(np.diff(x), np.diff(y)), _SPACING / 2) / np.maximum(
        np.abs(np.diff(yaw)), 1e-9
    )
    squares = np.minimum(_SIDEWAYS * np.append(radii, radii[-1]), _FASTEST_SQUARED)
    return np.column_stack([x, y, z, _SPACING * np.cos(yaw), _SPACING * np.sin(yaw)]), squares


def _eased(lane: Lane, squares: np.ndarray, at_exit: float) -> np.ndarray:
    gained = np.linspace(0.0, 2 * _BRAKING * lane.length, len(squares))
    least_ahead = np.minimum.accumulate((squares + gained)[::-1])[::-1]
    return np.asarray(np.minimum(least_ahead, at_exit + gained[-1]) - gained)
