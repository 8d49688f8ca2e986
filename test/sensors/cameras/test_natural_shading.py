"""``shading=natural``, as a camera pipeline reads it."""

import itertools

import numpy as np
import pytest

from carla_aeb_braking.perception import camera_looming_cue
from carla_sensor_sim import Location, Rotation, TrafficLightState, Transform, World, load_map
from carla_sensor_sim.geometry.materials import COLORS, Material


@pytest.fixture
def photograph(shoot):
    return lambda world, pose, size=(128, 128), **attributes: shoot(
        world, "rgb", pose, size, shading="natural", **attributes
    ).image()[..., :3]


def stop_pixels(picture):
    red, green, blue = np.moveaxis(picture.astype(float), 2, 0)
    is_red = (red > 120) & (red > 1.6 * green) & (red > 1.6 * blue)
    return is_red | (red > 120) & (green > 120) & (blue < 0.6 * red) & (blue < 0.6 * green)


@pytest.mark.parametrize("name", ["straight", "bends", "town"])
def test_an_empty_road_does_not_loom_and_shows_no_stop(photograph, name):
    world = World(load_map(name))
    for light in world.get_actors().filter("traffic.traffic_light"):
        light.set_state(TrafficLightState.Green)
        light.freeze(True)
    for point in world.get_spawn_points()[:40]:
        picture = photograph(world, Transform(point.location + Location(z=1.9), point.rotation))
        assert camera_looming_cue(picture) < 0.35
        assert not stop_pixels(picture).any()


def test_no_paint_reads_as_stop_from_any_side_or_distance(world, photograph):
    blueprint = world.get_blueprint_library().find("vehicle.mitsubishi.fusorosa")
    paints = ["255,0,0", "255,255,0", "255,170,0", "200,124,0", "125,70,70", "130,130,60", "255,158,97"]
    for index, paint in enumerate(paints):
        blueprint.set_attribute("color", paint)
        world.spawn_actor(blueprint, Transform(Location(-400, 6 * index - 18, 0.5)))
    for distance, yaw in itertools.product((30, 100, 350), range(0, 360, 60)):
        pose = Transform(Location(-400), Rotation(-30, yaw))
        pose.location = Location(*pose.location - pose.get_forward_vector() * distance)
        picture = photograph(world, pose, fov=2700 / distance).astype(int)
        assert not stop_pixels(picture).any()
        assert (picture[..., 0] > picture[..., 2] + 20).any()  # The paint is in sight, and still warm.


@pytest.mark.parametrize(
    ("state", "bulb", "stops"),
    [("Red", "RED_BULB", True), ("Yellow", "AMBER_BULB", True), ("Green", "GREEN_BULB", False)],
)
def test_only_the_lit_bulb_reads_as_stop(town, photograph, state, bulb, stops):
    lights = town.get_actors().filter("traffic.traffic_light")
    town.freeze_all_traffic_lights(True)
    for light in lights:
        light.set_state(TrafficLightState.Off)
    lights[0].set_state(TrafficLightState[state])
    line = lights[0].get_stop_waypoints()[0].transform
    pose = Transform(line.location - line.get_forward_vector() * 15 + Location(z=2), line.rotation)
    picture = photograph(town, pose, (400, 300))
    is_bulb = (picture == COLORS[Material[bulb]]).all(axis=2)
    assert is_bulb.sum() >= 4
    np.testing.assert_array_equal(stop_pixels(picture), is_bulb & stops)


def test_road_marks_are_brighter_than_the_road_and_the_sky_is_blue(town, shoot, photograph):
    point = town.get_spawn_points()[0]
    pose = Transform(point.location + Location(z=2), point.rotation)
    picture = photograph(town, pose).astype(int)
    tags = shoot(town, "semantic_segmentation", pose, (128, 128)).image()[..., 0]
    assert picture[tags == 24][:, 0].min() > picture[tags == 1][:, 0].max()
    assert (np.diff(picture[tags == 11], axis=1) > 0).all()
