"""The worlds that sensors are timed in."""

from __future__ import annotations

from collections.abc import Iterator

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.world.actors import Actor, Vehicle
from carla_sensor_sim.world.control import VehicleControl
from carla_sensor_sim.world.world import World

STEP = 0.05
CARS, NEAR_CARS, VIEWS = 50, 15, 8
_SPEED = 5.0
_MODELS = ("vehicle.tesla.model3", "vehicle.audi.a2", "vehicle.audi.etron", "vehicle.citroen.c3")


def busy_worlds(road_map: Map) -> Iterator[tuple[World, Actor]]:
    """For each of some places round the map, a world of moving cars, and the car that is at that place.

    Some cars take the nearest spawn points, and the rest are spread over the map.
    """
    points = road_map.get_spawn_points()
    for view in range(VIEWS):
        centre = points[view * len(points) // VIEWS].location
        by_distance = sorted(points, key=lambda point: point.location.distance(centre))
        near, far = by_distance[:NEAR_CARS], by_distance[NEAR_CARS:]
        stride = max(1, len(far) // (CARS - NEAR_CARS))
        spread = [point for first in range(stride) for point in far[first::stride]]

        world = World(road_map, STEP)
        cars: list[Vehicle] = []
        for point in near + spread:
            car = world.try_spawn_actor(world.get_blueprint_library().find(_MODELS[len(cars) % 4]), point)
            if isinstance(car, Vehicle):
                car.set_target_velocity(point.get_forward_vector() * _SPEED)
                car.apply_control(VehicleControl(throttle=0.2))
                cars.append(car)
            if len(cars) == CARS:
                break
        else:
            raise InputError(f"{road_map.name}: has room for {len(cars)} cars, and the figures need {CARS}")
        yield world, cars[0]
