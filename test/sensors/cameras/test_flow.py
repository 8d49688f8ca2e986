"""Optical flow."""

import numpy as np
import pytest

from carla_sensor_sim import Location, Rotation, SensorKind, Transform, Vector3D, VehicleControl

TINY = {"image_size_x": 2, "image_size_y": 2}


def test_reference_flow_of_a_wall_that_moves_right(make_world, mount, manager):
    world = make_world(0.5)
    blueprint = world.get_blueprint_library().find("vehicle.mitsubishi.fusorosa")
    wall = world.spawn_actor(blueprint, Transform(Location(-89, 0, 0.5)), size=Vector3D(2, 60, 60))
    wall.glide_to(-89, 0.5, 0, Vector3D(0, 1, 0))
    mount(world, "camera.optical_flow", Transform(Location(-100, 0, 25)), **TINY)
    (measurement,) = manager.tick(world)
    assert measurement.kind is SensorKind.OPTICAL_FLOW
    assert measurement.flow.vectors[1, 1] == pytest.approx([0.05, 0], abs=1e-5)


def test_y_points_up_and_the_flow_spans_the_sensors_own_tick(facing_building, mount, manager):
    world = facing_building()
    camera = mount(world, "camera.optical_flow", **TINY, sensor_tick=1.0)
    for z in (-0.5, -1.0):
        camera.set_location(Location(z=z))
        measurements = manager.tick(world)
    np.testing.assert_allclose(measurements[0].flow.vectors.reshape(4, 2), [[0, 0.1]] * 4, atol=1e-7)


def test_a_still_scene_is_all_zero_bytes(town, shoot):
    pose = Transform(town.get_spawn_points()[0].location + Location(z=2), Rotation(-7, 33, 4))
    assert not any(shoot(town, "optical_flow", pose).records)


@pytest.mark.parametrize(("first_yaw", "yaw"), [(180, 0), (150, 180)], ids=["was behind", "sky"])
def test_there_is_no_flow_without_an_earlier_place(facing_building, mount, manager, first_yaw, yaw):
    world = facing_building()
    camera = mount(world, "camera.optical_flow", Transform(rotation=Rotation(yaw=first_yaw)), **TINY)
    camera.set_transform(Transform(rotation=Rotation(yaw=yaw)))
    assert not any(manager.tick(world)[0].records)


def test_flow_follows_each_point_back_while_both_cars_turn(world, mount, park, manager):
    ego, other = park(world, -100, speed=8), park(world, -91, 1, yaw=40, speed=6)
    ego.apply_control(VehicleControl(steer=-0.2))
    other.apply_control(VehicleControl(steer=0.6))
    pose = Transform(Location(1, 0, 2), Rotation(-10, 5, 3))
    camera = mount(world, "camera.optical_flow", pose, ego, image_size_x=24, image_size_y=16)
    for _ in range(3):
        before = camera.get_transform()
        (measurement,) = manager.tick(world)
    now, expected, seen = camera.get_transform(), np.zeros((16, 24, 2)), set()
    for row, column in np.ndindex(16, 24):
        local = Vector3D(12, column - 11.5, 7.5 - row)
        direction = now.transform_vector(local).make_unit_vector()
        hits = world.rays.cast(np.array([*now.location]), np.array([[*direction]]), 1000.0)
        if np.isfinite(hits.distance[0]):
            point = now.location + direction * float(hits.distance[0])
            if actor := world.get_actor(int(hits.actor_id[0])):
                point, seen = point - actor.velocity_at(point) * 0.05, seen | {actor}
            x, y, z = before.inverse_transform(point)
            expected[row, column] = (local.y - 12 * y / x) / 12, (local.z - 12 * z / x) / 8
    assert other in seen and other.get_angular_velocity().z > 10
    np.testing.assert_allclose(measurement.flow.vectors, expected, atol=1e-6)
