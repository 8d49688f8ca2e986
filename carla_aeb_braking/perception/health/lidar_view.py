"""Whether a lidar sees out: beyond the car, and the way that the car travels."""

from __future__ import annotations

import math

import numpy as np

from carla_sensor_sim.messages.lockstep import EgoVehicle
from carla_sensor_sim.messages.odometry import Odometry
from carla_sensor_sim.wire.lidar import Scan
from carla_sensor_sim.wire.measurement import SensorMeasurement

# Open road gives hundreds of returns within this angle of straight ahead.
_WAY_TANGENT, _LEAST_RETURNS = math.tan(math.radians(10.0)), 5
_FACING_COSINE = math.cos(math.radians(30.0))
_OWN_BODY_MARGIN_M, COVER_M = 0.1, 0.3
_GROUND_M, _GROUND_RANGE_M, _LEAST_GROUND_RETURNS = 0.15, 12.0, 20
_BUMPER_TOP_M = 1.0
_SHORT_SIGHT_M, _SHORT_SIGHT_SHARE = 10.0, 0.25
_HOLE_RAD, _HOLE_TIMES_SPACING = math.radians(3.0), 2.5
_SAME_ANGLE_RAD, _QUICK_POINTS = 1e-3, 5000
_NOISE_M, _UNEVEN_RAD, _UNEVEN_SHARE = 1e-3, 1e-4, 0.2


def coordinates(scan: Scan) -> np.ndarray:
    """(N, 4) float32, of which the first three are x, y and z, for any kind of lidar."""
    return scan.points.view("<f4").reshape(len(scan), -1)[:, :4] if len(scan) else np.zeros((0, 4), "<f4")


def is_whole_sweep(scan: Scan, last_angle: float) -> bool:
    """A lidar that ends each scan where it began has swept all of its field of view."""
    return abs(scan.horizontal_angle - last_angle) < _SAME_ANGLE_RAD


def shows_noise(points: np.ndarray) -> bool:
    """Whether rays are missing at random, or ranges scatter. ``points`` are in the order of the sweep."""
    if len(points) < 3:
        return False
    x, y, z = points[:, :3].T.astype(np.float64)
    uneven = np.abs(np.diff(np.arctan2(y, x), 2)) > _UNEVEN_RAD
    scatter = np.abs(np.diff(np.sqrt(x * x + y * y + z * z), 2))
    return bool(uneven.mean() > _UNEVEN_SHARE or np.quantile(scatter, _UNEVEN_SHARE) > _NOISE_M)


def _has_hole_ahead(rays: np.ndarray) -> bool:
    """Whether the (2, N) rays leave a gap about straight ahead that is far wider than their spacing."""
    bearings = np.arctan2(rays[1], rays[0])
    bearings = np.sort(bearings[np.cos(bearings) > _FACING_COSINE])
    right = int(np.searchsorted(bearings, 0.0))
    if not 0 < right < len(bearings):  # A part of a sweep may end just there.
        return False
    gaps = np.diff(bearings)
    spacing = np.median(gaps[gaps > _UNEVEN_RAD]) if gaps.max() > _UNEVEN_RAD else 0.0
    return bool(gaps[right - 1] > max(_HOLE_RAD, _HOLE_TIMES_SPACING * spacing))


class LidarView:
    """Judges one lidar's scans. It needs no description of the lidar, so it serves recorded drives too."""

    def __init__(self) -> None:
        self.sees_the_way = False
        self._has_seen_ground = False
        self._directions: set[int] = set()
        """Those in which it is known to look: 1 is ahead, and -1 behind."""
        self._angle = self._farthest_m = 0.0
        self._blind_sweeps = 0
        self._axes = np.zeros((2, 3), np.float32)
        """The car's x and y, in the lidar's frame."""

    @property
    def is_blocked(self) -> bool:
        return self._blind_sweeps >= 2

    def update(self, scan: SensorMeasurement, ego: EgoVehicle, odometry: Odometry, direction: int) -> None:
        record = scan.record
        assert isinstance(record, Scan)
        points = coordinates(record)
        if self._has_seen_ground and direction in self._directions and self._sees_far(points, direction):
            self.sees_the_way = True
            self._angle, self._blind_sweeps = record.horizontal_angle, 0
            return
        to_ego = np.array(odometry.carla_pose().get_inverse_matrix()[:3])
        mount = to_ego @ np.array(scan.transform.get_matrix())
        self._axes = mount[:2, :3].astype(np.float32)
        if mount[0, 0] * direction > _FACING_COSINE:
            self._directions.add(direction)
        sees_out = self._look(points, mount, ego, direction)
        # A single level laser at the bumper passes over an open road, and has nothing to report.
        is_planar = record.channels == 1 and mount[2, 3] < _BUMPER_TOP_M and not self._has_seen_ground
        if is_planar and not len(points):
            sees_out = self.sees_the_way = True
        is_whole, has_wrapped = is_whole_sweep(record, self._angle), record.horizontal_angle < self._angle
        self._angle = record.horizontal_angle
        if self.sees_the_way or (sees_out and direction not in self._directions):
            self._blind_sweeps = 0
        else:  # A part of a sweep proves nothing, and a whole one lies between two of its ends.
            self._blind_sweeps += 2 if is_whole else has_wrapped

    def _sees_far(self, points: np.ndarray, direction: int) -> bool:
        """A quick test that settles most scans: there are distant returns dead ahead."""
        ahead, aside = self._axes @ points[:: len(points) // _QUICK_POINTS + 1, :3].T
        far = (ahead * direction)[np.abs(aside) < _HOLE_RAD / 2 * np.abs(ahead)]
        self._farthest_m = float(far.max(initial=self._farthest_m))
        return int(np.count_nonzero(far > _SHORT_SIGHT_M)) >= _LEAST_RETURNS

    def _look(self, points: np.ndarray, mount: np.ndarray, ego: EgoVehicle, direction: int) -> bool:
        """Whether anything beyond the car is in sight."""
        rays = mount[:, :3] @ points[:, :3].T
        (x, y, z), reach = rays + mount[:, 3:], np.sqrt((rays * rays).sum(axis=0))
        outside = (x > ego.front_m + _OWN_BODY_MARGIN_M) | (x < -ego.rear_m - _OWN_BODY_MARGIN_M)
        outside = (outside | (np.abs(y) > ego.width_m / 2 + _OWN_BODY_MARGIN_M)) & (reach > COVER_M)
        if not self._has_seen_ground:
            ground = outside & (np.abs(z) < _GROUND_M) & (reach < _GROUND_RANGE_M)
            self._has_seen_ground = int(np.count_nonzero(ground)) >= _LEAST_GROUND_RETURNS
        in_the_way = np.abs(rays[1]) < _WAY_TANGENT * rays[0] * direction
        self.sees_the_way = int(np.count_nonzero(outside & in_the_way)) >= _LEAST_RETURNS
        if self.sees_the_way and self._has_seen_ground:
            farthest = float(reach.max())
            self._farthest_m = max(self._farthest_m, farthest)
            is_short = farthest < min(_SHORT_SIGHT_M, _SHORT_SIGHT_SHARE * self._farthest_m)
            self.sees_the_way = not (is_short or _has_hole_ahead(rays[:2, outside] * direction))
        if self.sees_the_way and self._has_seen_ground:
            self._directions.add(direction)
        elif not self._has_seen_ground and direction in self._directions:
            # In a cloud that has had its ground removed, an open road gives no returns.
            self.sees_the_way |= bool(outside.any() and not (in_the_way & (reach <= COVER_M)).any())
        return bool(outside.any())
