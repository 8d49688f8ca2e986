"""Compiles the kernels of `Surroundings` before the first tick, so that no node is late while it does."""

from __future__ import annotations

import functools

import numpy as np

from carla_aeb_braking.perception.fusion.settings import FusionSettings
from carla_aeb_braking.perception.fusion.surroundings import Outlook, Surroundings
from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.geometry.vectors import Location
from carla_sensor_sim.messages.lockstep import EgoVehicle
from carla_sensor_sim.messages.odometry import Odometry
from carla_sensor_sim.wire.lidar import LidarScan
from carla_sensor_sim.wire.measurement import SensorKind, SensorMeasurement
from carla_sensor_sim.wire.radar import DETECTION, RadarScan


@functools.cache
def warm_up() -> Outlook:
    """Looks twice at a made-up wall, with a lidar and a radar."""
    across, up = np.mgrid[-1:1:0.05, -2:0:0.1].reshape(2, -1)
    wall = np.column_stack([np.full_like(up, 10.0), across, up, np.ones_like(up)])
    records = {
        SensorKind.LIDAR: LidarScan(0.0, np.array([len(wall)]), wall),
        SensorKind.RADAR: RadarScan(np.array([(0.0, 0.0, 0.0, 10.0)], DETECTION)),
    }
    ego, mount = EgoVehicle("ego", 2.0, 2.0, 2.0, 1.5), Transform(Location(z=2.0))
    at_rest = Odometry(0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0))
    surroundings = Surroundings(FusionSettings(), 0.0)
    for frame in (1, 2):
        measurements = [
            (kind.name, SensorMeasurement.of(kind, frame, frame / 10, mount, record.to_bytes()))
            for kind, record in records.items()
        ]
        outlook = surroundings.look(frame / 10, ego, at_rest, measurements)
    assert outlook is not None
    return outlook
