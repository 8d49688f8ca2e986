"""``sensor.lidar.ray_cast``: a rotating lidar whose points have an intensity, noise and drop-offs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from carla_sensor_sim.sensors.attributes import read_description
from carla_sensor_sim.sensors.lidar_returns import LidarReturns, ReturnDescription
from carla_sensor_sim.sensors.lidar_sweep import LidarSweep, SweepDescription
from carla_sensor_sim.sensors.sensor import Sensor, Turn
from carla_sensor_sim.wire.lidar import LidarScan
from carla_sensor_sim.wire.measurement import SensorKind, SensorMeasurement
from carla_sensor_sim.world.blueprint import ActorBlueprint


class RayCastLidar(Sensor):
    def __init__(self, blueprint: ActorBlueprint) -> None:
        lasers = read_description(SweepDescription, blueprint)
        self._range = float(np.float32(lasers.range))
        self._elevations = lasers.elevations()
        self._sweep = LidarSweep(lasers)
        self._returns = LidarReturns(read_description(ReturnDescription, blueprint))
        self._raw_data = LidarScan(0.0, np.zeros(lasers.channels), np.empty((0, 4))).to_bytes()

    def check_interval(self, seconds: float) -> None:
        self._sweep.rays_per_channel(seconds)

    def measure(self, turn: Turn, all_turns: Sequence[Turn]) -> list[SensorMeasurement]:
        pose = turn.actor.get_transform()
        azimuths = self._sweep.advance(turn.interval)
        if len(azimuths):  # Otherwise the last scan goes out again, as in CARLA.
            wanted = self._returns.draw_wanted(len(self._elevations), len(azimuths))
            hits = turn.world.rays.scan(pose.matrix(), self._elevations, azimuths, self._range, wanted)
            counts, points = self._returns.points(hits.distance, self._elevations, azimuths)
            self._raw_data = LidarScan(float(self._sweep.angle), counts, points).to_bytes()
        return [turn.measurement(SensorKind.LIDAR, pose, self._raw_data)]
