"""The stretch of lane before a stop line, in which a vehicle counts as being at a signal."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict

import numpy as np

from carla_sensor_sim.geometry.transform import BoundingBox, Transform
from carla_sensor_sim.geometry.vectors import Vector3D
from carla_sensor_sim.world.assets.models import MAX_SIZE
from carla_sensor_sim.world.infrastructure.signal_groups import LIGHT, Signal, Stop

SETBACK, HALF_LENGTH = 3.0, 1.5
"""Metres from the stop line back to the middle of a zone, and from there to either end."""
_HALF_HEIGHT = 1.0
LEVEL = 3.0  # Metres. A vehicle further above or below is on another road.
_CELL = MAX_SIZE / 2 + 10.0
_MOST_LANES_BACK = 16


def zone_middle(stop: Stop) -> Stop:
    lane, s, left = stop.lane, stop.s, SETBACK
    for _ in range(_MOST_LANES_BACK):
        room = abs(s - lane.entry_s)
        if left <= room or not lane.predecessors:
            return Stop(lane, s - min(left, room) * (1 if lane.forward else -1))
        lane, left = lane.predecessors[0], left - room
        s = lane.exit_s
    return Stop(lane, s)


def trigger_volume(signal: Signal, pose: Transform) -> BoundingBox:
    """Around the zones of the signal's first approach, in the frame of ``pose``, whose x crosses the road."""
    zones = [zone_middle(stop) for stop in signal.stops if stop.approach == signal.stops[0].approach]
    if not zones:
        return BoundingBox()
    middles = [(pose.inverse_transform(zone.pose.location), zone.width / 2) for zone in zones]
    low, high = min(at.x - half for at, half in middles), max(at.x + half for at, half in middles)
    centre = middles[0][0]
    centre.x, centre.z = (low + high) / 2, centre.z + _HALF_HEIGHT
    return BoundingBox(centre, Vector3D((high - low) / 2, HALF_LENGTH, _HALF_HEIGHT))


class LightZones:
    """The stretches of lane in which a vehicle is at a light."""

    def __init__(self, signals: list[Signal]) -> None:
        self._cells: dict[tuple[int, int], list[tuple[float, ...]]] = defaultdict(list)
        zones = []
        for index, signal in enumerate(signals):
            for zone in map(zone_middle, signal.stops if signal.type_id == LIGHT else ()):
                (x, y, z), (cos, sin, _) = zone.pose.location, zone.pose.get_forward_vector()
                zones.append((x, y, z, cos, sin, zone.width / 2, index))
                for east, south in itertools.product((-1, 0, 1), repeat=2):
                    cell = math.floor(x / _CELL) + east, math.floor(y / _CELL) + south
                    self._cells[cell].append(zones[-1])
        self._zones = np.reshape(zones, (-1, 7)).T.copy()

    def lights_at(self, bodies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`light_at` for (N,) `BODY` at once: the rows of those at a light, and the lights' places."""
        east, south = bodies["x"][:, None] - self._zones[0], bodies["y"][:, None] - self._zones[1]
        rows, near = (np.abs(east) + np.abs(south) < 2 * _CELL).nonzero()
        east, south, (_, _, z, cos, sin, half_width, index) = (
            east[rows, near],
            south[rows, near],
            self._zones[:, near],
        )
        along = bodies["cos_yaw"][rows] * cos + bodies["sin_yaw"][rows] * sin
        is_in = (np.abs(south * cos - east * sin) <= half_width) & (np.abs(bodies["z"][rows] - z) < LEVEL)
        is_in &= np.abs(east * cos + south * sin) <= HALF_LENGTH + bodies["half_length"][rows] * along
        is_in &= along > 0.5
        rows, firsts = np.unique(rows[is_in], return_index=True)
        return rows, index[is_in][firsts].astype(np.int64)

    def light_at(self, pose: Transform, half_length: float) -> int | None:
        """The place among the signals of the first light whose zone a vehicle reaches, going its way."""
        (x, y, z), yaw = pose.location, math.radians(pose.rotation.yaw)
        for zone_x, zone_y, zone_z, cos, sin, half_width, index in self._cells.get(
            (math.floor(x / _CELL), math.floor(y / _CELL)), ()
        ):
            east, south = x - zone_x, y - zone_y
            if abs(south * cos - east * sin) <= half_width and abs(z - zone_z) < LEVEL:
                along = math.cos(yaw) * cos + math.sin(yaw) * sin
                if along > 0.5 and abs(east * cos + south * sin) <= HALF_LENGTH + half_length * along:
                    return int(index)
        return None
