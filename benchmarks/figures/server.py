"""Ticks through the official client and the server, beside the same ticks in this process."""

from __future__ import annotations

import queue
import time
from collections.abc import Callable, Iterator
from typing import Any

import carla_sensor_sim
from benchmarks.served import HOST, served
from benchmarks.timing import Figure, Trial
from benchmarks.traffic import STEP
from carla_sensor_sim.road.map import Map

AEB_LIDAR = {
    "channels": 64,
    "points_per_second": 240000,
    "range": 100,
    "rotation_frequency": 20,
    "upper_fov": 15,
    "lower_fov": -25,
}
_TICKS, _VIEWS, _WAIT = 20, 4, 60.0


def lidar_blueprint(world: Any) -> Any:
    blueprint = world.get_blueprint_library().find("sensor.lidar.ray_cast")
    for name, value in AEB_LIDAR.items():
        blueprint.set_attribute(name, str(value))
    return blueprint


def _car(api: Any, world: Any, point: Any) -> Any:
    """The two APIs have the same names. Whole metres and degrees are the same in float32 and float64."""
    place = api.Location(round(point.location.x), round(point.location.y), round(point.location.z + 0.5))
    pose = api.Transform(place, api.Rotation(yaw=round(point.rotation.yaw)))
    car = world.spawn_actor(world.get_blueprint_library().find("vehicle.tesla.model3"), pose)
    car.apply_control(api.VehicleControl(throttle=0.0625))
    return car


def _in_process(road_map: Map, point: Any) -> Callable[[], list[bytes]]:
    api = carla_sensor_sim
    world, manager = api.World(road_map, STEP), api.SensorManager()
    mount = api.Transform(api.Location(z=2.0))
    manager.spawn_sensor(world, lidar_blueprint(world), mount, _car(api, world, point))
    return lambda: [bytes(manager.tick(world)[0].records) for _ in range(_TICKS)]


def _trials(road_map: Map) -> Iterator[Trial]:
    import carla

    points = road_map.get_spawn_points()
    with served() as server:
        client = carla.Client(HOST, server.port)
        client.set_timeout(_WAIT)
        world = client.generate_opendrive_world(road_map.to_opendrive())
        world.apply_settings(carla.WorldSettings(synchronous_mode=True, fixed_delta_seconds=STEP))
        scans: queue.SimpleQueue[Any] = queue.SimpleQueue()

        def tick() -> bytes:
            world.tick()
            scan = scans.get(timeout=_WAIT)
            return bytes(scan.raw_data)

        def ours() -> list[bytes]:
            return [tick() for _ in range(_TICKS)]

        for view in range(_VIEWS):
            point = points[view * len(points) // _VIEWS]
            car = _car(carla, world, point)
            lidar = world.spawn_actor(lidar_blueprint(world), carla.Transform(carla.Location(z=2.0)), car)
            try:
                lidar.listen(scans.put)
                baseline = _in_process(road_map, point)
                differing = sum(a != b for a, b in zip(ours(), baseline(), strict=True))
                yield Trial(ours, baseline, _TICKS, differing)
            finally:
                lidar.destroy()
                car.destroy()


FIGURES = [
    Figure("server", f"{_TICKS} ticks, AEB lidar awaited", "in-process", 0.5, _trials, time.perf_counter)
]
