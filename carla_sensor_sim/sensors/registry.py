"""Which class measures for each blueprint."""

from __future__ import annotations

from carla_sensor_sim.sensors.ray_cast_lidar import RayCastLidar
from carla_sensor_sim.sensors.sensor import Sensor

SENSOR_TYPES: dict[str, type[Sensor]] = {
    "sensor.lidar.ray_cast": RayCastLidar,
}
