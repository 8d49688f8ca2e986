"""From a tick's measurements to tracks, in a level frame that faces the way the car travels."""

from __future__ import annotations

import cmath
import math

import numpy as np

from carla_aeb_braking.perception.object_tracks import ObjectTracker, TrackedObjects
from carla_aeb_braking.perception.objects import StandingObjectModel
from carla_aeb_braking.policies.contract import Observation
from carla_aeb_braking.policies.predictive.health import SensorWatch
from carla_sensor_sim.geometry.transform import Rotation, Transform
from carla_sensor_sim.wire.measurement import SensorKind, SensorMeasurement

_HEADROOM_MARGIN_M = 0.3
_WIDEST_M = 35.0
_GEAR_CHANGE_MPS = 0.1
# Open road gives hundreds of returns within this angle of straight ahead.
_SIGHT_TANGENT, _LEAST_RETURNS = math.tan(math.radians(10.0)), 5
_SAMPLED_ROWS = 64


class Sensing:
    def __init__(self, time_s: float) -> None:
        self.direction = 1.0
        """1, or -1 in reverse."""
        self._tracker: ObjectTracker | None = None
        self._roles: dict[SensorKind, str] = {}
        self._watches = {SensorKind.LIDAR: SensorWatch("lidar", time_s)}

    def faults(self, time_s: float) -> tuple[str, ...]:
        return tuple(fault for watch in self._watches.values() for fault in watch.faults(time_s))

    def look(self, observation: Observation) -> TrackedObjects | None:
        """None until a scan has shown something."""
        time, ego, odometry = observation.time_s, observation.ego, observation.odometry
        if odometry.speed * self.direction < -_GEAR_CHANGE_MPS:
            self.direction, self._tracker = -self.direction, self._tracker and ObjectTracker()
        pose = odometry.carla_pose()
        frame = Transform(pose.location, Rotation(yaw=pose.rotation.yaw + (self.direction < 0) * 180.0))
        place, heading = complex(*odometry.position[:2]), cmath.rect(1.0, -math.radians(frame.rotation.yaw))
        front, rear = (ego.front_m, ego.rear_m) if self.direction > 0 else (ego.rear_m, ego.front_m)

        fresh = self._fresh(observation)
        if scan := fresh.get(SensorKind.LIDAR):
            cloud = _ahead(scan.lidar.points, _to_frame(scan, frame))
            x, y, _ = cloud
            if np.count_nonzero((x > front + 0.1) & (np.abs(y) < _SIGHT_TANGENT * x)) < _LEAST_RETURNS:
                self._watches[SensorKind.LIDAR].trouble = "blocked"
            else:
                self._watches[SensorKind.LIDAR].approve(time)
                radial = None
                if radar := fresh.get(SensorKind.RADAR):
                    velocity = np.array(odometry.linear_velocity[:2]) * self.direction
                    returns, radial = _radar_returns(radar, frame, velocity)
                    cloud = np.hstack((cloud, returns))
                model = StandingObjectModel((front, rear, ego.width_m), ego.height_m + _HEADROOM_MARGIN_M)
                climb = self.direction * math.tan(math.radians(pose.rotation.pitch))
                self._tracker = self._tracker or ObjectTracker()
                self._tracker.update(
                    model.find(cloud[0], cloud[1], cloud[2], radial, climb), time, place, heading
                )
        return self._tracker.tracks(time, place, heading) if self._tracker else None

    def _fresh(self, observation: Observation) -> dict[SensorKind, SensorMeasurement]:
        """From the first lidar and the first radar, unless they repeat themselves."""
        fresh = {}
        for role, measurement in observation.measurements:
            kind = measurement.kind
            if self._roles.setdefault(kind, role) != role:
                continue
            watch = self._watches.setdefault(kind, SensorWatch("radar", observation.time_s))
            rows = measurement.lidar.points if kind == SensorKind.LIDAR else measurement.radar.detections
            content = rows[:: len(rows) // _SAMPLED_ROWS + 1].tobytes()
            if watch.is_new(measurement, content, observation.odometry.speed):
                fresh[kind] = measurement
                if kind == SensorKind.RADAR:  # It may well have nothing to report.
                    watch.approve(observation.time_s)
        return fresh


def _to_frame(measurement: SensorMeasurement, frame: Transform) -> list[list[float]]:
    """Three rows, from the sensor's axes to the frame's with y to the left."""
    pose = measurement.transform
    columns = [
        *map(frame.inverse_transform_vector, pose.rotation.axes()),
        frame.inverse_transform(pose.location),
    ]
    return [[c.x for c in columns], [-c.y for c in columns], [c.z for c in columns]]


def _along(row: list[float], points: np.ndarray) -> np.ndarray:
    return points[:, 0] * row[0] + points[:, 1] * row[1] + points[:, 2] * row[2] + row[3]


def _ahead(points: np.ndarray, rows: list[list[float]]) -> np.ndarray:
    """(3, N) float32: those of the points that lie ahead of the car's middle."""
    with np.errstate(invalid="ignore", over="ignore"):
        points = points.compress(_along(rows[0], points) > 0, axis=0)
        cloud = np.array([_along(row, points) for row in rows])
        return cloud.compress(np.abs(cloud[1]) < _WIDEST_M, axis=1)


def _radar_returns(
    measurement: SensorMeasurement, frame: Transform, velocity: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(3, N) float32 places, and (N,) speeds over the ground along each ray."""
    rows, radar = _to_frame(measurement, frame), measurement.radar
    with np.errstate(all="ignore"):
        points = radar.points()
        x, y, z = (_along(row, points) for row in rows)
        own = ((x - rows[0][3]) * velocity[0] + (y - rows[1][3]) * velocity[1]) / radar.detections["depth"]
        ahead = x > 0
        return np.array([x, y, z], np.float32)[:, ahead], (radar.detections["velocity"] + own)[ahead]
