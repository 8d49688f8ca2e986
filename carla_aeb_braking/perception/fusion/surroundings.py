"""From a tick's scans and odometry to tracks, the ego's paths, and the gaps between the two."""

from __future__ import annotations

import cmath
import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from carla_aeb_braking.perception.ego_motion import EgoMotion
from carla_aeb_braking.perception.fusion.objects.snapshot import snapshot
from carla_aeb_braking.perception.fusion.objects.track_table import MOVING
from carla_aeb_braking.perception.fusion.objects.tracker import NO_ID, Tracker
from carla_aeb_braking.perception.fusion.path.driving import Driving, DrivingFilter
from carla_aeb_braking.perception.fusion.path.ego_paths import Paths, ego_paths
from carla_aeb_braking.perception.fusion.path.gaps import FUSED_POINT, FUSED_SCANS, find_gaps
from carla_aeb_braking.perception.fusion.path.road_shape import likely_roads
from carla_aeb_braking.perception.fusion.scans.detector import detect, sort_returns
from carla_aeb_braking.perception.fusion.scans.ground import find_heights
from carla_aeb_braking.perception.fusion.scans.lidar_model import (
    DEGREES,
    Resolution,
    firing_order,
    resolution_of,
)
from carla_aeb_braking.perception.fusion.scans.range_image import Body, range_image
from carla_aeb_braking.perception.fusion.scans.road_surface import GRAVITY, GripEstimator, road_marks
from carla_aeb_braking.perception.fusion.scans.visibility import View, find_shadows
from carla_aeb_braking.perception.fusion.settings import PerceptionSettings
from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.messages.lockstep import EgoVehicle
from carla_sensor_sim.messages.odometry import Odometry
from carla_sensor_sim.wire.measurement import SensorKind, SensorMeasurement

_OWN_BODY_MARGIN_M = 0.15
_LONGEST_SWEEP_S = 0.1
_LEAST_RETURNS = 8
# Nearer than this, a quarter of the points is enough to show the way that a rail runs.
_DENSE_M = 15.0
# The earlier scans that prove motion. A fast thing shows against the first, and a slow one against the last.
_PROVING_SCANS = (1, 3, FUSED_SCANS - 1)
_NO_AGES = np.zeros(len(DEGREES))


class Outlook(NamedTuple):
    """What lies ahead, in a level frame at the ego's origin that faces the way it travels."""

    driving: Driving
    objects: np.ndarray
    """(N,) `OBJECT`."""
    roads: np.ndarray
    paths: Paths
    gaps: np.ndarray
    """(N + 1, paths), as `find_gaps` gives them."""
    grip_mps2: float
    """The deceleration that the road is estimated to leave, beside the cornering and the slope."""

    def in_path(self) -> np.ndarray:
        """(N + 1,): the gap to each that is in the likeliest path and in most others. Else infinity."""
        is_mostly = 2 * np.isfinite(self.gaps).sum(axis=1) > self.gaps.shape[1]
        return np.where(is_mostly, self.gaps[:, -1], np.inf)


@dataclass
class _Lidar:
    """What is remembered of one lidar."""

    resolution: Resolution | None = None
    returns: int = 0
    scans_behind: int = 0
    """Those with nothing ahead. A lidar that has had only such is no longer read."""
    stamp_s: float = -math.inf
    period_s: float = math.inf
    points: deque[np.ndarray] = field(default_factory=lambda: deque(maxlen=FUSED_SCANS))
    views: deque[View] = field(default_factory=lambda: deque(maxlen=FUSED_SCANS))
    marks: deque[np.ndarray] = field(default_factory=lambda: deque(maxlen=FUSED_SCANS))


class Surroundings:
    """Reads every lidar and radar, each at its own time stamp. A scan may be any part of a sweep."""

    def __init__(self, settings: PerceptionSettings, side_margin_m: float) -> None:
        self.assumed, self._side_margin_m = settings.assumptions(), side_margin_m
        self.motion = EgoMotion()
        self._grip = GripEstimator(self.assumed)
        self._start_over()
        self._has_scanned = False

    def look(
        self,
        time_s: float,
        ego: EgoVehicle,
        odometry: Odometry,
        measurements: Iterable[tuple[str, SensorMeasurement]],
        steer: float | None = None,
    ) -> Outlook | None:
        """None until a lidar has been heard."""
        direction = self.motion.direction
        self.motion.update(time_s, odometry)
        if self.motion.direction != direction:
            self._start_over()
        driving = self._driving.update(time_s, ego, odometry, steer, self.motion.direction)
        for role, measurement in measurements:
            if measurement.kind == SensorKind.LIDAR:
                self._add_scan(role, measurement, min(measurement.timestamp, time_s), ego)
            elif measurement.kind == SensorKind.RADAR and len(measurement.radar):
                self._add_doppler(measurement, min(measurement.timestamp, time_s))
        if not self._has_scanned:
            return None
        place, heading, gradient = self._pose(odometry)
        objects = snapshot(self._tracker.table, min(time_s - self._tracker.time_s, 1.0), place, heading)
        marks = np.concatenate(
            [np.zeros(0, complex), *(each for lidar in self._lidars.values() for each in lidar.marks)]
        )
        course = cmath.rect(1.0, driving.slip)
        roads = likely_roads((marks - place) * heading.conjugate(), driving.speed, course, driving.curvature)
        paths = ego_paths(driving, roads, self.assumed)
        gaps = find_gaps(paths, driving, self._side_margin_m, objects, self._fused(), (place, heading))
        grip, cornering = self._grip.friction * GRAVITY, driving.speed**2 * driving.curvature
        left = math.sqrt(max(grip**2 - cornering**2, grip**2 / 4)) + GRAVITY * min(gradient.real, 0.0)
        return Outlook(driving, objects, roads, paths, gaps, max(left, grip / 4))

    def _start_over(self) -> None:
        self._tracker, self._driving = Tracker(self.assumed), DrivingFilter(self.assumed)
        self._lidars: dict[str, _Lidar] = {}

    def _fused(self) -> tuple[np.ndarray, np.ndarray]:
        """The lidars' newest scans count as one, then those before them, and so on."""
        ages = [
            [each.points[age] for each in self._lidars.values() if age < len(each.points)]
            for age in range(FUSED_SCANS)
        ]
        parts = [part for age in ages for part in age]
        points = np.frombuffer(b"".join(parts), FUSED_POINT)
        return points, np.cumsum([0, *(sum(map(len, age)) for age in ages)])

    def _pose(self, odometry: Odometry) -> tuple[complex, complex, complex]:
        """The ego's place and way of travel, and the gradient of the ground under it in that frame."""
        direction, rotation = self.motion.direction, odometry.carla_pose().rotation
        gradient = complex(math.tan(math.radians(rotation.pitch)), math.tan(math.radians(rotation.roll)))
        return (
            complex(*odometry.position[:2]),
            cmath.rect(direction, -math.radians(rotation.yaw)),
            gradient * direction,
        )

    def _add_scan(self, role: str, measurement: SensorMeasurement, time_s: float, ego: EgoVehicle) -> None:
        scan, lidar, assumed = measurement.lidar, self._lidars.setdefault(role, _Lidar()), self.assumed
        self._has_scanned = True
        if time_s > lidar.stamp_s:
            lidar.period_s = min(lidar.period_s, time_s - lidar.stamp_s)
        lidar.stamp_s = time_s
        if len(scan) < _LEAST_RETURNS or (lidar.scans_behind >= FUSED_SCANS and not lidar.views):
            return
        if len(scan) > 1.5 * lidar.returns:
            lidar.resolution, lidar.returns = resolution_of(scan), len(scan)
        assert lidar.resolution
        odometry, direction, pose = self.motion.at(time_s), self.motion.direction, measurement.transform
        place, heading, gradient = self._pose(odometry)
        origin = complex(pose.location.x, -pose.location.y)
        mount, sweep_s = (origin - place) * heading.conjugate(), min(lidar.period_s, _LONGEST_SWEEP_S)
        front, rear = (ego.front_m, ego.rear_m) if direction > 0 else (ego.rear_m, ego.front_m)
        side = ego.width_m / 2 + _OWN_BODY_MARGIN_M
        body = Body(
            front + _OWN_BODY_MARGIN_M - mount.real,
            -rear - _OWN_BODY_MARGIN_M - mount.real,
            side - mount.imag,
            -side - mount.imag,
        )
        yaw_rate = odometry.angular_velocity[2]
        velocity = complex(*odometry.linear_velocity[:2]) * direction + 1j * yaw_rate * mount
        is_sweeping = role in ego.sweeping_lidars
        if is_sweeping and lidar.period_s == math.inf:  # How long a sweep takes shows at the second.
            return
        ages = firing_order(scan) * sweep_s if is_sweeping else _NO_AGES
        returns, image, first_row = range_image(
            scan.points, _axes(pose, heading), ages, velocity, yaw_rate, body, lidar.resolution
        )
        if len(returns) < _LEAST_RETURNS or not (np.abs(returns["bearing"]) < math.pi / 2).any():
            lidar.scans_behind += 1
            return
        height = pose.location.z - odometry.position[2] - (gradient.conjugate() * mount).real
        find_heights(returns, -height, gradient, assumed)
        obstacles, specks = sort_returns(returns, image, lidar.resolution, ego.height_m, assumed)
        self._grip.update(returns, specks, height, sweep_s)
        view = View(
            origin,
            pose.location.z,
            heading,
            lidar.resolution,
            first_row,
            *find_shadows(returns, image, obstacles, assumed),
        )
        detection = detect(returns, image, obstacles, view, assumed)
        earlier = [lidar.views[age] for age in _PROVING_SCANS if age < len(lidar.views)]
        owners = self._tracker.add_scan(detection, earlier, time_s, velocity * heading)
        lidar.views.appendleft(view)
        points = np.empty(len(owners), FUSED_POINT)
        points["place"], points["id"] = detection.points["place"], self._tracker.ids_of(owners)
        moves = (owners >= 0) & (self._tracker.table.rows["motion"].take(owners) == MOVING)
        stands = (points["id"] != NO_ID) & ~moves
        marks = origin + heading * road_marks(returns, image, not self._grip.is_wet, assumed)
        lidar.points.appendleft(points)
        lidar.marks.appendleft(
            np.append(
                marks,
                points["place"][
                    stands & ((np.arange(len(points)) % 4 == 0) | (detection.points["range"] > _DENSE_M))
                ],
            )
        )

    def _add_doppler(self, measurement: SensorMeasurement, time_s: float) -> None:
        odometry, pose = self.motion.at(time_s), measurement.transform
        place, heading, _ = self._pose(odometry)
        origin = complex(pose.location.x, -pose.location.y)
        velocity = complex(*odometry.linear_velocity[:2]) * self.motion.direction * heading
        velocity += 1j * odometry.angular_velocity[2] * (origin - place)
        x, y, _ = _axes(pose, 1 + 0j) @ measurement.radar.points().T
        rays = x + 1j * y
        with np.errstate(all="ignore"):
            detections = measurement.radar.detections
            speeds = (
                detections["velocity"] * detections["depth"] + (rays.conjugate() * velocity).real
            ) / np.abs(rays)
        self._tracker.add_doppler(origin, origin + rays, speeds, time_s)


def _axes(pose: Transform, heading: complex) -> np.ndarray:
    """(3, 3): from a sensor's axes, with y to the right, to a level frame that has this heading."""
    columns = [(complex(axis.x, -axis.y) * heading.conjugate(), axis.z) for axis in pose.rotation.axes()]
    return np.array([(flat.real, flat.imag, up) for flat, up in columns]).T.copy()
