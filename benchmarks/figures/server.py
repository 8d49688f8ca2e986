"""Ticks through the official client and the server, beside the same ticks in this process."""

from __future__ import annotations

import contextlib
import math
import queue
import time
from collections.abc import Callable, Iterator
from typing import Any

import carla_sensor_sim
from benchmarks.served import HOST, served
from benchmarks.timing import Figure, Trial
from benchmarks.traffic import STEP
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.road.spawn_points import town_points

AEB_LIDAR = {
    "channels": 64,
    "points_per_second": 240000,
    "range": 100,
    "rotation_frequency": 20,
    "upper_fov": 15,
    "lower_fov": -25,
}
_TICKS, _VIEWS, _WAIT = 20, 4, 60.0
_CARS = _WALKERS = 50
_CREEPING, _WALKING, _SAME_PLACE = 0.0625, 1.4, 0.01


def lidar_blueprint(world: Any) -> Any:
    blueprint = world.get_blueprint_library().find("sensor.lidar.ray_cast")
    for name, value in AEB_LIDAR.items():
        blueprint.set_attribute(name, str(value))
    return blueprint


def _car(api: Any, world: Any, point: Any) -> Any:
    """The two APIs have the same names. Whole metres and degrees are the same in float32 and float64.

    The pose is not above the road, or the served car alone would fall.
    """
    place = api.Location(round(point.location.x), round(point.location.y), math.floor(point.location.z - 0.5))
    pose = api.Transform(place, api.Rotation(yaw=round(point.rotation.yaw)))
    car = world.spawn_actor(world.get_blueprint_library().find("vehicle.tesla.model3"), pose)
    car.apply_control(api.VehicleControl(throttle=_CREEPING))
    return car


def _in_process(road_map: Map, point: Any) -> Callable[[], list[bytes]]:
    api = carla_sensor_sim
    world, manager = api.World(road_map, STEP), api.SensorManager()
    mount = api.Transform(api.Location(z=2.0))
    manager.spawn_sensor(world, lidar_blueprint(world), mount, _car(api, world, point))
    return lambda: [bytes(manager.tick(world)[0].records) for _ in range(_TICKS)]


@contextlib.contextmanager
def _client_on(road_map: Map) -> Iterator[tuple[Any, Any]]:
    import carla

    with served() as server:
        client = carla.Client(HOST, server.port)
        client.set_timeout(_WAIT)
        world = client.generate_opendrive_world(road_map.to_opendrive())
        world.apply_settings(carla.WorldSettings(synchronous_mode=True, fixed_delta_seconds=STEP))
        yield client, world


def _lidar_trials(road_map: Map) -> Iterator[Trial]:
    import carla

    points = road_map.get_spawn_points()
    with _client_on(road_map) as (_, world):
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


def _pacing_walkers(world: Any, here: Any) -> list[list[Any]]:
    """Two batches such as the client's crowd sends: a step ahead for each new walker, and a step back."""
    import carla

    api, library = carla_sensor_sim, world.get_blueprint_library()
    batches: list[list[Any]] = [[], []]
    world.set_pedestrians_seed(1)
    while len(batches[0]) < _WALKERS:
        place = world.get_random_location_from_navigation()
        if walker := world.try_spawn_actor(library.find("walker.pedestrian.0001"), carla.Transform(place)):
            world.spawn_actor(library.find("controller.ai.walker"), carla.Transform(), walker)
            walker.set_simulate_physics(False)
            walker.set_collisions(False)
            for batch, ahead in zip(batches, (_WALKING * STEP, 0.0), strict=True):
                goal = carla.Transform(carla.Location(place.x + ahead, place.y, place.z))
                batch.append(carla.command.ApplyWalkerState(walker.id, goal, _WALKING))
            pose = api.Transform(api.Location(place.x, place.y, place.z))
            twin = here.spawn_actor(here.get_blueprint_library().find(walker.type_id), pose, may_overlap=True)
            twin.apply_control(api.WalkerControl(api.Vector3D(x=1.0), _WALKING))
    return batches


def _traffic_trials(road_map: Map) -> Iterator[Trial]:
    """In each tick every car gets a control, and every actor's state is read.

    The commands are made beforehand, since the Traffic Manager and the crowd are the client's work.
    """
    import carla

    api, points = carla_sensor_sim, town_points(road_map.network)[-_CARS:]
    here = api.World(road_map, STEP)
    with _client_on(road_map) as (client, world):
        cars, twins = [_car(carla, world, at) for at in points], [_car(api, here, at) for at in points]
        control, own_control = (each.VehicleControl(throttle=_CREEPING) for each in (carla, api))
        controls = [carla.command.ApplyVehicleControl(car.id, control) for car in cars]
        steps = _pacing_walkers(world, here)

        def ours() -> None:
            for tick in range(_TICKS):
                client.apply_batch_sync(controls)
                client.apply_batch_sync(steps[tick % 2])
                world.tick()

        def baseline() -> None:
            for _ in range(_TICKS):
                for twin in twins:
                    twin.apply_control(own_control)
                here.tick()
                here.get_snapshot()

        ours()
        baseline()
        places = [[(at.x, at.y) for at in (car.get_location() for car in side)] for side in (cars, twins)]
        yield Trial(
            ours,
            baseline,
            len(cars),
            sum(math.dist(*pair) > _SAME_PLACE for pair in zip(*places, strict=True)),
        )


FIGURES = [
    Figure(
        "server", f"{_TICKS} ticks, AEB lidar awaited", "in-process", 0.5, _lidar_trials, time.perf_counter
    ),
    Figure(
        "server-traffic",
        f"{_TICKS} ticks, {_CARS} cars, {_WALKERS} walkers",
        "in-process",
        0.5,
        _traffic_trials,
        time.perf_counter,
    ),
]
