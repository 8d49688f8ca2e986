"""The world's state is written by column, and must say what each actor's own getters say."""

import struct

import pytest

from carla_sensor_sim import Location, Transform, VehicleControl, World, load_map
from carla_sensor_sim.server.fleet.signs import SignsPassed
from carla_sensor_sim.server.state import StateRecords

VEHICLE = struct.Struct("<IB15f3f3?ifB?I25x")


def test_every_record_agrees_with_the_getters_as_cars_swerve_past_lights():
    world = World(load_map("town"))
    library, cars = world.get_blueprint_library(), []
    for number, light in enumerate(world.get_actors().filter("traffic.traffic_light")):
        [start] = light.get_stop_waypoints()[0].previous(6)
        cars.append(world.spawn_actor(library.find("vehicle.audi.tt"), start.transform))
        cars[-1].apply_control(VehicleControl(throttle=1, steer=number % 3 / 10, reverse=number % 5 == 0))
    world.spawn_actor(library.find("sensor.other.imu"), Transform(Location(x=2)), cars[1])
    world.spawn_actor(library.find("static.prop.trafficcone01"), Transform(Location(z=2)), cars[2])
    records, at_lights = StateRecords(world, SignsPassed(world)), set()
    for _ in range(6):
        for _ in range(10):
            world.tick()
        for actor, row in zip(world.get_actors(), VEHICLE.iter_unpack(records.packed()), strict=True):
            pose, spin = actor.get_transform(), actor.get_angular_velocity()
            motion = *pose.location, *pose.rotation, *actor.get_velocity(), *spin, *actor.get_acceleration()
            assert row[:17] == pytest.approx((actor.id, 1, *motion), rel=1e-6, abs=1e-6)
            if actor in cars:
                light, control = actor.get_traffic_light(), actor.get_control()
                assert row[17:22] == pytest.approx((1, control.steer, 0, False, control.reverse))
                assert row[-3:] == (actor.get_traffic_light_state(), bool(light), light.id if light else 0)
                at_lights.add(bool(light))
    assert at_lights == {True, False}
