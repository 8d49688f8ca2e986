"""A car whose motion is dictated, among boxes whose truth is known. Its scans are really cast."""

import cmath
import itertools
import math
from dataclasses import replace
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest

from carla_aeb_braking.policies import AebParameters, Decision, Observation, Situation
from carla_aeb_braking.policies.predictive import PredictivePolicy, Tuning
from carla_sensor_sim import MeshRays, StandaloneSensor
from carla_sensor_sim.geometry.transform import Rotation, Transform
from carla_sensor_sim.geometry.vectors import Location, Vector3D
from carla_sensor_sim.messages.lockstep import DataSheet, EgoVehicle
from carla_sensor_sim.messages.odometry import Odometry
from carla_sensor_sim.messages.rep103 import rotation_to_ros
from carla_sensor_sim.wire.measurement import SensorKind, SensorMeasurement

EGO = EgoVehicle("hero", 2.4, 2.4, 2.0, 1.5, DataSheet(wheelbase_m=3.0))
AXLE_M = 1.5
LIDAR = {"channels": 38, "points_per_second": 243_200, "horizontal_fov": 80, "upper_fov": 2}
LIDAR |= {"lower_fov": -17.5, "range": 150, "rotation_frequency": 20, "noise_stddev": 0.02}
RADAR = {"horizontal_fov": 24, "vertical_fov": 8, "range": 100, "points_per_second": 3000}
SIDES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
TRIANGLES = [triangle for a, b, c, d in SIDES for triangle in ((a, b, c), (a, c, d))]


class Box(NamedTuple):
    """A car, unless it is given another size. Its centre is x + iy, with y to the left."""

    centre: complex
    length: float = 4.0
    width: float = 1.8
    top: float = 1.5
    bottom: float = 0.0
    heading_deg: float = 0.0


class Seen(NamedTuple):
    """One tick of the policy."""

    time_s: float
    situation: Situation
    decision: Decision


def level(x):
    return 0.0 * x


def cast_among(boxes_at, ground):
    """Gives the rays, and a function that puts the boxes where they are at a time."""
    rays, stations = MeshRays(), np.arange(-50.0, 300.0, 1.0 if ground is not level else 349.0)
    strips = [
        (2 * at + up, 2 * at + 2, 2 * at + 1 + 2 * up) for at in range(len(stations) - 1) for up in (0, 1)
    ]
    rays.add_mesh([(x, y, ground(x)) for x in stations for y in (-200, 200)], strips)
    sizes = [
        ((-b.length / 2, b.length / 2), (-b.width / 2, b.width / 2), (b.bottom, b.top)) for b in boxes_at(0)
    ]
    meshes = [rays.add_mesh(list(itertools.product(*size)), TRIANGLES) for size in sizes]

    def move_to(time_s):
        for mesh, box, next_box in zip(meshes, boxes_at(time_s), boxes_at(time_s + 1e-6), strict=True):
            x, y, velocity = box.centre.real, box.centre.imag, (next_box.centre - box.centre) * 1e6
            pose = Transform(Location(x, -y, ground(x)), Rotation(yaw=-box.heading_deg))
            rays.move(mesh, pose, (velocity.real, -velocity.imag, 0))

    return rays, move_to


def watch(
    boxes=(),
    speed=10.0,
    seconds=0.6,
    *,
    curvature=0.0,
    ground=level,
    lidars=({},),
    radar=False,
    spoil=lambda time_s, measurement: measurement,
    step_s=0.05,
    **tuning,
):
    """A `Seen` for each tick. The ego's origin starts at 0, and its rear axle has the ``curvature``.

    ``boxes`` and ``curvature`` may be functions of the time. Each of ``lidars`` changes `LIDAR`.
    """
    rays, move_to = cast_among(boxes if callable(boxes) else lambda time_s: boxes, ground)
    sensors = [StandaloneSensor("sensor.lidar.ray_cast", **LIDAR | each) for each in lidars]
    sensors += [StandaloneSensor("sensor.other.radar", **RADAR)] * radar
    policy = type("Tuned", (PredictivePolicy,), {"tuning": Tuning(**tuning)})(AebParameters())
    axle, yaw, seen = complex(-AXLE_M), 0.0, []
    for tick in range(1, round(seconds / step_s) + 1):
        time_s = tick * step_s
        yaw_rate = speed * (curvature(time_s) if callable(curvature) else curvature)
        axle, yaw = axle + cmath.rect(speed * step_s, yaw + yaw_rate * step_s / 2), yaw + yaw_rate * step_s
        place = axle + cmath.rect(AXLE_M, yaw)
        pitch = math.atan((ground(place.real + AXLE_M) - ground(place.real - AXLE_M)) / (2 * AXLE_M))
        rotation, z = Rotation(pitch=math.degrees(pitch), yaw=-math.degrees(yaw)), float(ground(place.real))
        pose = Transform(Location(place.real, -place.imag, z + 2.0), rotation)
        linear, angular = (float(speed), AXLE_M * yaw_rate, 0.0), (0.0, 0.0, yaw_rate)
        odometry = Odometry(0, (place.real, place.imag, z), rotation_to_ros(rotation), linear, angular)
        move_to(time_s)
        own = cmath.rect(speed, -yaw)
        measurements = [
            (
                f"sensor_{index}",
                spoil(time_s, sensor.measure(rays, pose, step_s, Vector3D(own.real, own.imag, 0))),
            )
            for index, sensor in enumerate(sensors)
        ]
        situation = replace(policy.perceive(Observation(time_s, EGO, odometry, measurements)), time_s=time_s)
        seen.append(Seen(time_s, situation, policy.decide(situation)))
    return seen


def with_returns(measurement, rows):
    """The measurement with more records: lidar points in its last channel, or radar detections."""
    record = measurement.record
    if measurement.kind == SensorKind.RADAR:
        record = replace(
            record, detections=np.append(record.detections, np.array(rows, record.detections.dtype))
        )
    else:
        counts = record.channel_counts + len(rows) * (np.arange(record.channels) == record.channels - 1)
        record = replace(record, channel_counts=counts, points=np.vstack([record.points, rows]))
    return SensorMeasurement(measurement.header, record.to_bytes())


@pytest.fixture(scope="session")
def bench():
    """`Box`, `watch` and `with_returns`, and the ego that they are for."""
    return SimpleNamespace(Box=Box, watch=watch, with_returns=with_returns, ego=EGO)
