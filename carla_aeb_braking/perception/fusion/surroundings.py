"""From a tick's scans and odometry to tracks, the ego's paths, and the gaps between the two."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from carla_aeb_braking.perception.ego_motion import EgoMotion
from carla_aeb_braking.perception.fusion.lidar_memory import LidarMemory
from carla_aeb_braking.perception.fusion.objects.snapshot import snapshot
from carla_aeb_braking.perception.fusion.objects.track_table import MOVING
from carla_aeb_braking.perception.fusion.objects.tracker import NO_ID, STRUCTURE_ID, Tracker
from carla_aeb_braking.perception.fusion.path.driving import Driving, DrivingFilter
from carla_aeb_braking.perception.fusion.path.ego_paths import Paths, ego_paths
from carla_aeb_braking.perception.fusion.path.gaps import FUSED_POINT, FUSED_SCANS, find_gaps
from carla_aeb_braking.perception.fusion.path.road_shape import likely_roads
from carla_aeb_braking.perception.fusion.scans.detector import Detection, detect, sort_returns
from carla_aeb_braking.perception.fusion.scans.ground import find_heights
from carla_aeb_braking.perception.fusion.scans.lidar_model import DEGREES, firing_order
from carla_aeb_braking.perception.fusion.scans.range_image import Body, range_image
from carla_aeb_braking.perception.fusion.scans.road_surface import GRAVITY, GripEstimator, road_marks
from carla_aeb_braking.perception.fusion.scans.visibility import View, find_shadows
from carla_aeb_braking.perception.fusion.settings import FusionSettings
from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.messages.lockstep import EgoVehicle
from carla_sensor_sim.messages.odometry import Odometry
from carla_sensor_sim.wire.measurement import SensorKind, SensorMeasurement

_OWN_BODY_MARGIN_M = 0.15
_LEAST_RETURNS = 8
_SILENT_S = 1.0
# Nearer than this, a quarter of the points is enough to show the way that a rail runs.
_DENSE_M = 15.0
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
        """(N + 1,): the gap to each that is in the likeliest path and in many others. Else infinity."""
        is_often = 3 * np.isfinite(self.gaps).sum(axis=1) > self.gaps.shape[1]
        return np.where(is_often, self.gaps[:, -1], np.inf)


class _Placement(NamedTuple):
    """The ego, or a sensor on it, in the odometry's frame."""

    place: complex
    heading: complex
    """The way that the ego travels."""
    velocity: complex
    gradient: complex
    """Of the ground under the ego, along the heading and to the left."""


class Surroundings:
    """Reads every lidar and radar, each at its own time stamp. A scan may be any part of a sweep."""

    def __init__(self, settings: FusionSettings, side_margin_m: float) -> None:
        self.assumed, self._side_margin_m = settings.assumptions(), float(side_margin_m)
        self.motion = EgoMotion()
        self._tracker, self._grip = Tracker(self.assumed), GripEstimator(self.assumed)
        self._driving = DrivingFilter(self.assumed)
        self._lidars: dict[str, LidarMemory] = {}
        self._most_scans = 0

    @property
    def has_fused_all_scans(self) -> bool:
        """Until then an obstacle may not be established yet, so finding none does not mean a clear way."""
        return self._most_scans >= FUSED_SCANS

    def look(
        self,
        time_s: float,
        ego: EgoVehicle,
        odometry: Odometry,
        measurements: Iterable[tuple[str, SensorMeasurement]],
        steer: float | None = None,
    ) -> Outlook | None:
        """None until a scan has been of use."""
        direction = self.motion.direction
        self.motion.update(time_s, odometry)
        if self.motion.direction != direction:
            self._driving = DrivingFilter(self.assumed)
            self._lidars = {role: LidarMemory() for role in self._lidars}
        driving = self._driving.update(time_s, ego, odometry, steer, self.motion.direction)
        for role, measurement in measurements:
            if measurement.kind == SensorKind.LIDAR:
                self._add_scan(role, measurement, min(measurement.timestamp, time_s), ego)
            elif measurement.kind == SensorKind.RADAR and len(measurement.radar):
                self._add_doppler(measurement, min(measurement.timestamp, time_s))
        if not self._most_scans:
            return None
        place, heading, _, gradient = self._placement(odometry)
        lidars = [lidar for lidar in self._lidars.values() if time_s - lidar.stamp_s < _SILENT_S]
        objects = snapshot(self._tracker.table, min(time_s - self._tracker.time_s, _SILENT_S), place, heading)
        marks = np.concatenate([np.zeros(0, complex), *(marks for lidar in lidars for marks in lidar.marks)])
        course = cmath.rect(1.0, driving.slip)
        roads = likely_roads((marks - place) * heading.conjugate(), driving.speed, course, driving.curvature)
        paths = ego_paths(driving, roads, self.assumed)
        gaps = find_gaps(paths, driving, self._side_margin_m, objects, _fused(lidars), (place, heading))
        grip, cornering = self._grip.friction * GRAVITY, driving.speed**2 * driving.curvature
        left = math.sqrt(max(grip**2 - cornering**2, 0.0)) + GRAVITY * min(gradient.real, 0.0)
        return Outlook(driving, objects, roads, paths, gaps, max(left, grip / 2))

    def gap_in_newest_scans(self, outlook: Outlook, odometry: Odometry) -> float:
        """Along the likeliest path, to any obstacle in them, whether or not others agree that it is there."""
        points = _fused(list(self._lidars.values()), 1)[0].copy()
        points["id"] = STRUCTURE_ID
        agreeing = np.frombuffer(points.tobytes() * FUSED_SCANS, FUSED_POINT)
        fused, pose = (agreeing, np.arange(FUSED_SCANS + 1) * len(points)), self._placement(odometry)[:2]
        gaps = find_gaps(
            outlook.paths, outlook.driving, self._side_margin_m, outlook.objects[:0], fused, pose
        )
        return float(gaps[0, -1])

    def _placement(self, odometry: Odometry, sensor: Transform | None = None) -> _Placement:
        direction, rotation = self.motion.direction, odometry.carla_pose().rotation
        origin, ahead = complex(*odometry.position[:2]), cmath.rect(1.0, -math.radians(rotation.yaw))
        place = complex(sensor.location.x, -sensor.location.y) if sensor else origin
        velocity = complex(*odometry.linear_velocity[:2]) * ahead + 1j * odometry.angular_velocity[2] * (
            place - origin
        )
        gradient = complex(math.tan(math.radians(rotation.pitch)), math.tan(math.radians(rotation.roll)))
        return _Placement(place, ahead * direction, velocity, gradient * direction)

    def _add_scan(self, role: str, measurement: SensorMeasurement, time_s: float, ego: EgoVehicle) -> None:
        if role not in self._lidars:
            self._lidars[role] = LidarMemory()
        scan, lidar, assumed = measurement.lidar, self._lidars[role], self.assumed
        if lidar.looks_away:
            return
        if len(scan) < _LEAST_RETURNS:  # A level laser over an open road has nothing to report.
            lidar.empty_scans += 1
            self._most_scans = max(self._most_scans, lidar.empty_scans)
            return
        lidar.hear(scan, time_s)
        if role in ego.sweeping_lidars and lidar.sweep_s is None:
            return
        odometry, pose = self.motion.at(time_s), measurement.transform
        origin, heading, velocity, gradient = self._placement(odometry, pose)
        mount, axes = (origin - complex(*odometry.position[:2])) / heading, _axes(pose, heading)
        ages = firing_order(scan.points) * (lidar.sweep_s or 0.0) if role in ego.sweeping_lidars else _NO_AGES
        motion, body = (velocity / heading, float(odometry.angular_velocity[2])), self._body(ego, mount)
        returns, image, first_row = range_image(scan.points, axes, ages, *motion, body, lidar.resolution)
        if len(returns) < _LEAST_RETURNS:
            lidar.scans_behind += axes[0, 0] < 0
            return
        height = pose.location.z - odometry.position[2] - (gradient.conjugate() * mount).real
        find_heights(returns, -height, gradient, assumed)
        obstacles, specks = sort_returns(
            returns, image, lidar.resolution, float(ego.height_m), self._grip.is_wet, assumed
        )
        self._grip.update(returns, specks, height, lidar.sweep_s or 0.0)
        lidar.reach_m = max(lidar.reach_m, float(returns["range"].max()) + 1)
        shadows = find_shadows(returns, image, obstacles, assumed)
        view = View(origin, pose.location.z, heading, lidar.resolution, first_row, lidar.reach_m, *shadows)
        marks = origin + heading * road_marks(returns, image, not self._grip.is_wet, assumed)
        self._follow(lidar, detect(returns, image, obstacles, view, assumed), marks, velocity)

    def _follow(self, lidar: LidarMemory, detection: Detection, marks: np.ndarray, velocity: complex) -> None:
        """Tracks a scan's obstacles, and keeps their points. Those that stand also mark the road."""
        owners = self._tracker.add_scan(detection, lidar.earlier_views(), lidar.stamp_s, velocity)
        points = np.empty(len(owners), FUSED_POINT)
        points["place"], points["id"] = detection.points["place"], self._tracker.ids_of(owners)
        moves = (owners >= 0) & (self._tracker.table.rows["motion"].take(owners) == MOVING)
        is_kept = (np.arange(len(points)) % 4 == 0) | (detection.points["range"] > _DENSE_M)
        marks = np.append(marks, points["place"][is_kept & ~moves & (points["id"] != NO_ID)])
        lidar.keep(detection.scan, points, marks)
        self._most_scans = max(self._most_scans, len(lidar.points))

    def _body(self, ego: EgoVehicle, mount: complex) -> Body:
        front, rear = (ego.front_m, ego.rear_m) if self.motion.direction > 0 else (ego.rear_m, ego.front_m)
        front, rear, side = (each + _OWN_BODY_MARGIN_M for each in (front, rear, ego.width_m / 2))
        return Body(front - mount.real, -rear - mount.real, side - mount.imag, -side - mount.imag)

    def _add_doppler(self, measurement: SensorMeasurement, time_s: float) -> None:
        pose = measurement.transform
        origin, _, velocity, _ = self._placement(self.motion.at(time_s), pose)
        x, y, _ = _axes(pose, 1 + 0j) @ measurement.radar.points().T
        rays, detections = x + 1j * y, measurement.radar.detections
        with np.errstate(all="ignore"):
            speeds = (
                detections["velocity"] * detections["depth"] + (rays.conjugate() * velocity).real
            ) / np.abs(rays)
        self._tracker.add_doppler(origin, origin + rays, speeds, time_s)


def _fused(lidars: list[LidarMemory], scans: int = FUSED_SCANS) -> tuple[np.ndarray, np.ndarray]:
    """The points, and where each scan begins. The lidars' newest scans count as one, and so on."""
    ages = [[lidar.points[age] for lidar in lidars if age < len(lidar.points)] for age in range(scans)]
    points = np.frombuffer(b"".join(part.data for age in ages for part in age), FUSED_POINT)
    return points, np.cumsum([0, *(sum(map(len, age)) for age in ages)])


def _axes(pose: Transform, heading: complex) -> np.ndarray:
    """(3, 3): from a sensor's axes, with y to the right, to a level frame that has this heading."""
    columns = [(complex(axis.x, -axis.y) / heading, axis.z) for axis in pose.rotation.axes()]
    return np.array([(flat.real, flat.imag, up) for flat, up in columns]).T.copy()
