"""Ackermann control, physics control and single rays."""

import dataclasses
import math

import pytest

from carla_sensor_sim import (
    CityObjectLabel,
    InputError,
    Location,
    Transform,
    Vector3D,
    VehicleAckermannControl,
    VehicleControl,
    World,
    load_map,
)

STEP = 0.05


@pytest.fixture(scope="module")
def track():
    return load_map("track")


def car_on(road_map):
    world = World(road_map, STEP, scenery=False)
    pose = Transform(Location(x=300, z=0.5))
    return world.spawn_actor(world.get_blueprint_library().find("vehicle.tesla.model3"), pose)


def speeds(car, seconds):
    return [car.get_world().tick() and car.get_velocity().x for _ in range(round(seconds / STEP))]


def test_ackermann_control_keeps_to_its_acceleration_and_jerk(track):
    car = car_on(track)
    car.apply_ackermann_control(VehicleAckermannControl(speed=8, acceleration=2, jerk=1))
    run = speeds(car, 12)
    assert run[39] == pytest.approx(1 * 2**2 / 2, abs=0.1)
    assert run[59] - run[39] == pytest.approx(2, abs=0.1)
    assert max(run) < 8.05
    assert run[-1] == pytest.approx(8, abs=0.02)


def test_ackermann_control_stops_then_reverses_and_yields_to_pedals(track):
    car = car_on(track)
    car.set_target_velocity(Vector3D(x=10))
    car.apply_ackermann_control(VehicleAckermannControl(speed=-2))
    assert speeds(car, 10)[-1] == pytest.approx(-2, abs=0.05)
    car.apply_ackermann_control(VehicleAckermannControl(speed=0))
    assert speeds(car, 4)[-1] == 0
    car.apply_control(VehicleControl(throttle=0.5))
    assert speeds(car, 1)[-1] > 2


def test_ackermann_control_turns_the_wheels_at_its_rate_up_to_the_lock(track):
    car = car_on(track)
    car.apply_ackermann_control(VehicleAckermannControl(steer=-1.5, steer_speed=0.5))
    speeds(car, 1)
    assert car.get_control().steer * car.max_steer_deg == pytest.approx(math.degrees(-0.5))
    speeds(car, 1)
    assert car.get_control().steer == -1


def test_twice_the_mass_halves_the_braking_and_an_unchanged_control_changes_nothing(track):
    runs = []
    for factor in (None, 1, 2):
        car = car_on(track)
        if factor:
            physics = car.get_physics_control()
            physics.mass *= factor
            car.apply_physics_control(physics)
        car.set_target_velocity(Vector3D(x=15))
        car.apply_control(VehicleControl(brake=1))
        runs.append(speeds(car, 1.5))
    assert runs[0] == runs[1]
    assert (runs[2][-1] - runs[2][-2]) / STEP == pytest.approx(-0.9 * 9.81 / 2, abs=0.1)


@pytest.mark.parametrize("change", [{"mass": 0}, {"drag_coefficient": math.nan}, {"torque_curve": []}])
def test_a_bad_physics_control_is_refused_and_changes_nothing(track, change):
    car = car_on(track)
    before = car.get_physics_control()
    with pytest.raises(InputError, match=next(iter(change))):
        car.apply_physics_control(dataclasses.replace(before, **change))
    assert car.get_physics_control() == before


def test_a_ray_reports_a_car_once_and_then_the_road(track):
    car = car_on(track)
    world, above = car.get_world(), Location(300, 1e-2, 10)
    roof, road = world.cast_ray(above, Location(300, 1e-2, -10))
    assert (roof.label, roof.location.z) == (CityObjectLabel.Car, pytest.approx(1.488, abs=0.02))
    assert (road.label, road.location.z) == (CityObjectLabel.Roads, pytest.approx(0, abs=1e-5))
    assert world.project_point(above, Vector3D(z=-5)) == roof
    assert world.project_point(above, Vector3D(z=-1), 8) is None
    assert world.cast_ray(above, above) == []
