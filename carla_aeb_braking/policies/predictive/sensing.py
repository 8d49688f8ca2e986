"""From a tick's measurements to tracks, in a level frame that faces the way the car travels."""

from __future__ import annotations

import cmath
import math

import numpy as np

from carla_aeb_braking.perception.object_tracks import ObjectTracker, TrackedObjects
from carla_aeb_braking.perception.objects import StandingObjectModel
from carla_aeb_braking.policies.contract import Observation
from carla_aeb_braking.policies.predictive.health import SensorWatch
from carla_sensor_sim.wire.measurement import SensorKind, SensorMeasurement

_HEADROOM_MARGIN_M = 0.3
_GEAR_CHANGE_MPS = 0.1
# Open road gives hundreds of returns within this angle of straight ahead.
_SIGHT_TANGENT, _LEAST_RETURNS = math.tan(math.radians(10.0)), 5
_OWN_NOSE_M = 0.1


class Sensing:
    """Of each kind of sensor it reads the one that looks most nearly the way that the car travels."""

    def __init__(self, time_s: float) -> None:
        self.direction = 1.0
        """1, or -1 in reverse."""
        self._tracker: ObjectTracker | None = None
        self._facing: dict[SensorKind, dict[str, float]] = {SensorKind.LIDAR: {}, SensorKind.RADAR: {}}
        self._watches = {SensorKind.LIDAR: SensorWatch("lidar", time_s)}

    def faults(self, time_s: float) -> tuple[str, ...]:
        return tuple(fault for watch in self._watches.values() for fault in watch.faults(time_s))

    def look(self, observation: Observation) -> TrackedObjects | None:
        """None until a scan has shown something."""
        time, ego, odometry = observation.time_s, observation.ego, observation.odometry
        if odometry.speed * self.direction < -_GEAR_CHANGE_MPS:
            self.direction, self._tracker = -self.direction, ObjectTracker()
        rotation = odometry.carla_pose().rotation
        heading = cmath.rect(self.direction, -math.radians(rotation.yaw))
        place = complex(*odometry.position[:2])
        front, rear = (ego.front_m, ego.rear_m) if self.direction > 0 else (ego.rear_m, ego.front_m)

        fresh = self._fresh(observation, rotation.yaw)
        if scan := fresh.get(SensorKind.LIDAR):
            x, y, z = _moved(scan.lidar.points, _to_frame(scan, odometry.position, heading))
            in_sight = (x > front + _OWN_NOSE_M) & (np.abs(y) < _SIGHT_TANGENT * x)
            if np.count_nonzero(in_sight) < _LEAST_RETURNS:
                self._watches[SensorKind.LIDAR].trouble = "blocked"
            else:
                self._watches[SensorKind.LIDAR].approve(time)
                radial = None
                if radar := fresh.get(SensorKind.RADAR):
                    velocity = complex(*odometry.linear_velocity[:2]) * self.direction
                    returns, radial = _radar_returns(
                        radar, _to_frame(radar, odometry.position, heading), velocity
                    )
                    x, y, z = map(np.append, (x, y, z), returns)
                model = StandingObjectModel((front, rear, ego.width_m), ego.height_m + _HEADROOM_MARGIN_M)
                climb = self.direction * math.tan(math.radians(rotation.pitch))
                self._tracker = self._tracker or ObjectTracker()
                self._tracker.update(model.find(x, y, z, radial, climb), time, place, heading)
        return self._tracker.tracks(time, place, heading) if self._tracker else None

    def _fresh(self, observation: Observation, yaw_deg: float) -> dict[SensorKind, SensorMeasurement]:
        fresh = {}
        for role, measurement in observation.measurements:
            kind, facing = measurement.kind, self._facing[measurement.kind]
            if role not in facing:
                facing[role] = round(math.cos(math.radians(measurement.transform.rotation.yaw - yaw_deg)), 1)
            if role != max(facing, key=lambda other: facing[other] * self.direction):
                continue
            watch = self._watches.setdefault(kind, SensorWatch("radar", observation.time_s))
            rows = measurement.lidar.points if kind == SensorKind.LIDAR else measurement.radar.detections
            if watch.is_new(measurement.timestamp, rows, observation.odometry.speed):
                fresh[kind] = measurement
                if kind == SensorKind.RADAR:  # It may well have nothing to report.
                    watch.approve(observation.time_s)
        return fresh


def _to_frame(
    measurement: SensorMeasurement, origin: tuple[float, ...], heading: complex
) -> list[list[float]]:
    """Three rows of four, from the sensor's axes to the frame's."""
    location, turn = measurement.transform.location, heading.conjugate()
    columns = [(complex(axis.x, -axis.y) * turn, axis.z) for axis in measurement.transform.rotation.axes()]
    columns.append((complex(location.x - origin[0], -location.y - origin[1]) * turn, location.z - origin[2]))
    return [list(row) for row in zip(*((flat.real, flat.imag, up) for flat, up in columns), strict=True)]


def _moved(points: np.ndarray, rows: list[list[float]]) -> list[np.ndarray]:
    x, y, z = np.ascontiguousarray(points[:, :3].T, np.float32)
    with np.errstate(invalid="ignore", over="ignore"):
        return [x * row[0] + y * row[1] + z * row[2] + row[3] for row in rows]


def _radar_returns(
    measurement: SensorMeasurement, rows: list[list[float]], velocity: complex
) -> tuple[list[np.ndarray], np.ndarray]:
    """x, y and z, and the speed over the ground along each ray."""
    detections = measurement.radar.detections
    with np.errstate(all="ignore"):
        x, y, z = _moved(measurement.radar.points(), rows)
        own = ((x - rows[0][3]) * velocity.real + (y - rows[1][3]) * velocity.imag) / detections["depth"]
        return [x, y, z], detections["velocity"] + own
