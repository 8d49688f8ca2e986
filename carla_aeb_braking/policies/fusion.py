"""The range to the nearest obstacle, from the last eight lidar scans."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

import numpy as np

from carla_aeb_braking.aeb_core.ranging import bin_indices, corridor_mask, nearest_full_bin
from carla_aeb_braking.policies.parameters import AebParameters
from carla_sensor_sim.geometry.transform import Transform, transform_points
from carla_sensor_sim.geometry.vectors import Location
from carla_sensor_sim.messages.lockstep import EgoVehicle
from carla_sensor_sim.wire.measurement import SensorMeasurement

FUSED_SCANS = 8
BIN_WIDTH_M = 1.0
# Above kerbs and the road, and below signs.
BAND_BOTTOM_M, BAND_TOP_M = 0.3, 1.6
CORRIDOR_HALF_WIDTH_M = 2.0
# Wider than the corridor, because a turn swings old points into it.
_KEPT_HALF_WIDTH_M = 12.0
_OWN_BODY_MARGIN_M = 0.05
# How far one object's nearest point may move between scans.
_FASTEST_TARGET_MPS = 45.0
_SAME_OBJECT_M = 0.5
_ONE_SCAN_REACH_M = 2.0
_FLANK_LENGTH_M, _FLANK_SLANT_M = 5.0, 1.2
_STANDSTILL_MPS = 0.1


@dataclass(frozen=True)
class Sighting:
    time_s: float
    """Of the scan that saw it."""
    point: Location
    """The obstacle's nearest point, in the map."""
    from_standstill: bool


@dataclass(frozen=True)
class _Scan:
    time_s: float
    points: np.ndarray
    """(N, 3) float64, in the map: the returns ahead of the car at the height of a body."""
    from_standstill: bool


@dataclass(frozen=True)
class _Corridor:
    """A scan's points that lie in the car's way now."""

    scan: _Scan
    indices: np.ndarray
    ranges: np.ndarray
    rights: np.ndarray

    def nearest(self, chosen: np.ndarray) -> tuple[Sighting, float]:
        index = np.flatnonzero(chosen)[self.ranges[chosen].argmin()]
        point = Location(*self.scan.points[self.indices[index]].tolist())
        return Sighting(self.scan.time_s, point, self.scan.from_standstill), float(self.ranges[index])


def _inverse(pose: Transform) -> np.ndarray:
    return np.array(pose.get_inverse_matrix()[:3])


class ScanFusion:
    """All eight scans, moved for the ego's motion, establish that something is there.

    The newest scan that holds it gives its range, because old scans leave a trail behind whatever moves.
    """

    def __init__(self, parameters: AebParameters, ego: EgoVehicle) -> None:
        self._parameters = parameters
        self._ego = ego
        self._scans: deque[_Scan] = deque(maxlen=FUSED_SCANS)
        self._last: Sighting | None = None
        self.lidar_ahead_m = 0.0
        """Where the lidar is mounted, ahead of the ego's origin."""

    @property
    def is_empty(self) -> bool:
        return not self._scans

    def add(self, scan: SensorMeasurement, ego_pose: Transform, ego_speed: float) -> bool:
        """False, and keeps nothing, if the scan shows nothing beyond the car: the lidar is blocked."""
        assert scan.lidar is not None
        points = scan.lidar.points
        to_ego = _inverse(ego_pose)
        rotation = transform_points(to_ego * [1, 1, 1, 0], scan.transform.rotation.matrix().T).T
        mount = ego_pose.inverse_transform(scan.transform.location)
        self.lidar_ahead_m = round(mount.x, 3)  # The header's float32 pose is no finer far from the origin.
        with np.errstate(invalid="ignore"):
            x, y, z = (
                points[:, 0] * row[0] + points[:, 1] * row[1] + points[:, 2] * row[2] + offset
                for row, offset in zip(rotation.tolist(), mount, strict=True)
            )
        ahead = np.isfinite(x) & (x > self._ego.front_m + _OWN_BODY_MARGIN_M)
        if not ahead.any() and not self._sees_outside(x, y):
            return False
        kept = ahead & (z >= BAND_BOTTOM_M) & (z <= BAND_TOP_M) & (np.abs(y) < _KEPT_HALF_WIDTH_M)
        kept &= x - mount.x >= self._parameters.valid_min
        in_map = transform_points(scan.transform.matrix(), points[kept, :3])
        self._scans.append(_Scan(scan.timestamp, in_map, abs(ego_speed) < _STANDSTILL_MPS))
        return True

    def nearest(self, ego_pose: Transform) -> Sighting | None:
        to_ego = _inverse(ego_pose)
        corridors = [self._corridor(scan, to_ego) for scan in self._scans]
        candidates = [self._established(corridors), self._inside_gate(corridors[-1], ego_pose)]
        self._last = min(
            (sighting for sighting in candidates if sighting),
            key=lambda sighting: self.range_to(sighting, ego_pose),
            default=None,
        )
        return self._last

    def range_to(self, sighting: Sighting, ego_pose: Transform) -> float:
        """Straight ahead from the lidar, as the ego stands now."""
        return ego_pose.inverse_transform(sighting.point).x - self.lidar_ahead_m

    def range_to_near_end(self, sighting: Sighting, ego_pose: Transform) -> float:
        """As `range_to`, but to the near end of an obstacle that the corridor's edge cuts through.

        The cut slides down the flank of a car that changes lane, and would pass for a fast approach.
        """
        local = ego_pose.inverse_transform(sighting.point)
        scan = next((scan for scan in self._scans if scan.time_s == sighting.time_s), None)
        if scan is None or abs(local.y) < CORRIDOR_HALF_WIDTH_M - _SAME_OBJECT_M:
            return local.x - self.lidar_ahead_m
        x, y, _ = transform_points(_inverse(ego_pose), scan.points).T
        flank = (x > local.x - _FLANK_LENGTH_M) & (np.abs(y - local.y) < _FLANK_SLANT_M)
        return float(x[flank].min()) - self.lidar_ahead_m

    def _sees_outside(self, x: np.ndarray, y: np.ndarray) -> bool:
        outside = (x < -self._ego.rear_m - _SAME_OBJECT_M) | (
            np.abs(y) > self._ego.width_m / 2 + _SAME_OBJECT_M
        )
        return bool((outside & np.isfinite(x)).any())

    def _corridor(self, scan: _Scan, to_ego: np.ndarray) -> _Corridor:
        local = transform_points(to_ego, scan.points)
        local[:, 0] -= self.lidar_ahead_m
        # Height was judged when the scan was taken; the body has pitched since.
        inside = corridor_mask(local, 0.0, self._parameters.valid_max, -np.inf, np.inf, CORRIDOR_HALF_WIDTH_M)
        return _Corridor(scan, np.flatnonzero(inside), local[inside, 0], local[inside, 1])

    def _established(self, corridors: list[_Corridor]) -> Sighting | None:
        gate = self._parameters.lidar_x_min
        fused = np.concatenate([corridor.ranges for corridor in corridors])
        full = nearest_full_bin(
            bin_indices(fused[fused >= gate], BIN_WIDTH_M), self._parameters.lidar_min_points
        )
        if full is None:
            return None
        # A bumper often falls in the bin before the one that the body behind it fills.
        near, far = max((full - 1) * BIN_WIDTH_M, gate), (full + 1) * BIN_WIDTH_M
        holding = [(corridor.ranges >= near) & (corridor.ranges < far) for corridor in corridors]
        newest = max(index for index, held in enumerate(holding) if held.any())
        sighting, distance = corridors[newest].nearest(holding[newest])
        rights = corridors[newest].rights[holding[newest]]
        for corridor in corridors[newest + 1 :]:
            reach = _SAME_OBJECT_M + _FASTEST_TARGET_MPS * (corridor.scan.time_s - sighting.time_s)
            same = (np.abs(corridor.ranges - distance) < reach) & (corridor.ranges >= gate)
            same &= (corridor.rights > rights.min() - _SAME_OBJECT_M) & (
                corridor.rights < rights.max() + _SAME_OBJECT_M
            )
            if same.any():
                sighting, distance = corridor.nearest(same)
                rights = corridor.rights[same]
        return sighting

    def _inside_gate(self, newest: _Corridor, ego_pose: Transform) -> Sighting | None:
        """Keeps hold of an obstacle that the car has closed on, where the bonnet may hide it."""
        last = self._last
        if last is None:
            return None
        local, distance = ego_pose.inverse_transform(last.point), self.range_to(last, ego_pose)
        if distance >= self._parameters.lidar_x_min + BIN_WIDTH_M:
            return None
        close = newest.ranges < distance + _ONE_SCAN_REACH_M
        if close.any():
            return newest.nearest(close)[0]
        # What vanishes while the car stands has left, and so has what was last seen beside the car's path.
        has_left = last.from_standstill and last.time_s < self._scans[0].time_s
        in_path = abs(local.y) < self._ego.width_m / 2 + _SAME_OBJECT_M / 2 and local.x > 0
        return last if in_path and not has_left else None
