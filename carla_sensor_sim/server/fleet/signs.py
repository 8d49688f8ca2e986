"""What each vehicle has been told by the speed limit and stop signs that it has come to."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import numpy as np

from carla_sensor_sim.server.fleet.bends import BendSpeeds
from carla_sensor_sim.world.infrastructure.signal_groups import Stop, sign_speed_kph
from carla_sensor_sim.world.infrastructure.speed_limits import DEFAULT_KPH
from carla_sensor_sim.world.infrastructure.stop_zones import HALF_LENGTH, LEVEL, zone_middle
from carla_sensor_sim.world.world import World

_STANDING, _STAND_FOR = 0.1, 2.0  # m/s, and seconds.
_BINDS_WITHIN = 20.0  # Metres. A sign may stand this far before its junction, where the autopilot stops.


class LaneZones:
    """A short stretch of lane around each of some places."""

    def __init__(self, places: Sequence[Stop]) -> None:
        poses = [place.pose for place in places]
        self.middles = np.array([complex(pose.location.x, pose.location.y) for pose in poses])
        self._heights = np.array([pose.location.z for pose in poses])
        self._backward = np.exp(-1j * np.radians([pose.rotation.yaw for pose in poses]))
        self._half_widths = np.array([place.width / 2 for place in places])

    def reached(self, vehicles: np.ndarray, seconds: float) -> dict[int, int]:
        """By id, the zone that each of (N,) `BODY` has touched in the last ``seconds``, going its way."""
        if not len(self.middles):
            return {}
        each = vehicles[:, None]
        offset = (each["x"] + 1j * each["y"] - self.middles) * self._backward
        along = ((each["cos_yaw"] + 1j * each["sin_yaw"]) * self._backward).real
        reach, driven = HALF_LENGTH + each["half_length"], seconds * np.hypot(each["vx"], each["vy"])
        is_in = (offset.real >= -reach) & (offset.real <= np.maximum(reach, driven)) & (along > 0.5)
        is_in &= (np.abs(offset.imag) <= self._half_widths) & (np.abs(each["z"] - self._heights) < LEVEL)
        rows, zones = is_in.nonzero()
        return dict(zip(vehicles["id"][rows].tolist(), zones.tolist(), strict=True))


class SignsPassed:
    """As in CARLA, a limit holds until the next sign, and a stop sign shows as red with no light."""

    def __init__(self, world: World) -> None:
        self._world = world
        signals = [fixture.signal for fixture in world._static.fixtures]
        limits = [
            (stop, kph)
            for signal in signals
            if (kph := sign_speed_kph(signal.landmarks[0]))
            for stop in signal.stops
        ]
        self._limit_zones, self._zone_kph = (
            LaneZones([stop for stop, _ in limits]),
            [kph for _, kph in limits],
        )
        self._stop_zones = LaneZones(
            [
                zone_middle(stop)
                for signal in signals
                if signal.type_id == "traffic.stop"
                for stop in signal.stops
            ]
        )
        self._limits: dict[int, float] = {}
        self._for_bends: dict[int, float] = {}
        self._at_signs: set[int] = set()
        self._stopping: dict[int, tuple[complex, float]] = {}
        """For each vehicle that has yet to stop: where its sign is, and how long it has stood."""

    @functools.cached_property
    def _bends(self) -> BendSpeeds:
        return BendSpeeds(self._world.get_map())

    def limit_kph(self, vehicle_id: int) -> float:
        return min(self._limits.get(vehicle_id, DEFAULT_KPH), self._for_bends.get(vehicle_id, math.inf))

    def must_stop(self, vehicle_id: int) -> bool:
        return vehicle_id in self._stopping

    def forget(self, vehicle_id: int) -> None:
        self._limits.pop(vehicle_id, None)
        self._stopping.pop(vehicle_id, None)

    def after_tick(self) -> None:
        bodies, seconds = self._world._physics.bodies, self._world.delta_seconds
        vehicles = bodies.rows[bodies.rows["wheeled"]]
        if not len(vehicles):
            return
        for vehicle_id, zone in self._limit_zones.reached(vehicles, seconds).items():
            self._limits[vehicle_id] = self._zone_kph[zone]
        if max(self._limits.values(), default=0.0) > DEFAULT_KPH:
            rounded = np.maximum(self._bends.kph_for(vehicles) // 10 * 10, DEFAULT_KPH)
            self._for_bends = dict(zip(vehicles["id"].tolist(), rounded.tolist(), strict=True))
        at_signs = self._stop_zones.reached(vehicles, seconds)
        for vehicle_id in at_signs.keys() - self._at_signs:
            self._stopping[vehicle_id] = self._stop_zones.middles[at_signs[vehicle_id]], 0.0
        self._at_signs = set(at_signs)
        for vehicle_id, (sign, stood) in list(self._stopping.items()):
            body = bodies[vehicle_id]
            stood += seconds * (abs(complex(body["vx"], body["vy"])) < _STANDING)
            self._stopping[vehicle_id] = sign, stood
            if stood >= _STAND_FOR or abs(complex(body["x"], body["y"]) - sign) > _BINDS_WITHIN:
                del self._stopping[vehicle_id]
