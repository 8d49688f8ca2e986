import numpy as np
import pytest

from carla_sensor_sim import CityObjectLabel, Location, Rotation, SensorKind, Transform, WorldSettings

ROOF = Transform(Location(z=2))
LOSSLESS = {"dropoff_general_rate": 0, "dropoff_zero_intensity": 0}
TWO_LASERS = {"channels": 2, "upper_fov": 0, "lower_fov": -30, "horizontal_fov": 90, "range": 20}
SEMANTIC, HSS = "lidar.ray_cast_semantic", "lidar.hss_lidar"


def xyz(points):
    return np.column_stack([points[axis] for axis in "xyz"])


def test_the_reference_semantic_points(make_world, manager, mount):
    world = make_world(0.1)
    mount(world, SEMANTIC, ROOF, points_per_second=40, rotation_frequency=10, **TWO_LASERS)
    scan = manager.tick(world)[0].semantic_lidar
    expected = [[10, -10, 0], [10, 0, 0], [2.44949, -2.44949, -2], [3.46410, 0, -2]]
    np.testing.assert_allclose(xyz(scan.points), expected, atol=1e-4)
    assert scan.points["cos_inc_angle"] == pytest.approx([0.70710678, 1, 0.5, 0.5], abs=1e-6)
    assert (scan.points["object_idx"].tolist(), scan.points["object_tag"].tolist()) == ([0] * 4, [4, 4, 1, 1])
    assert (scan.channel_counts.tolist(), scan.horizontal_angle) == ([2, 2], 0)


def test_a_tilted_semantic_lidar_keeps_every_hit_and_names_it(world, manager, mount, park):
    car, walker = park(world, -12, 5), park(world, 2, 9, model="walker.pedestrian.0015")
    pose = Transform(Location(-3, 5, 4), Rotation(-20, 35, 10))
    mount(world, SEMANTIC, pose, rotation_frequency=17)
    mount(world, "lidar.ray_cast", pose, rotation_frequency=17, **LOSSLESS)
    for _ in range(2):
        semantic, plain = (measurement.record for measurement in manager.tick(world))
        np.testing.assert_array_equal(xyz(semantic.points), plain.points[:, :3])
        assert semantic.to_bytes()[: semantic.prefix_size] == plain.to_bytes()[: plain.prefix_size]
    points = semantic.points
    assert set(points[["object_idx", "object_tag"]].tolist()) == {
        (0, 1),
        (0, 4),
        (car.id, 14),
        (walker.id, 12),
    }
    for tag, distance_to_plane in ((CityObjectLabel.Roads, 4), (CityObjectLabel.Walls, 13)):
        on_plane = points[points["object_tag"] == tag]
        ranges = np.linalg.norm(xyz(on_plane), axis=1)
        np.testing.assert_allclose(on_plane["cos_inc_angle"], distance_to_plane / ranges, atol=1e-5)


def test_a_semantic_tick_with_no_ray_repeats_the_last_scan(world, manager, mount):
    mount(world, SEMANTIC, ROOF, points_per_second=100, **TWO_LASERS)
    counts = []
    for step in (0.001, 0.11, 0.001):
        world.apply_settings(WorldSettings(fixed_delta_seconds=step))
        counts.append(manager.tick(world)[0].semantic_lidar.channel_counts.tolist())
    assert counts == [[0, 0], [6, 6], [6, 6]]


def test_a_semantic_scan_of_nothing_is_empty(world, manager, mount):
    mount(world, SEMANTIC, ROOF, range=1)
    assert manager.tick(world)[0].semantic_lidar.channel_counts.tolist() == [0] * 64


@pytest.mark.parametrize(
    ("fov", "resolution", "rays"),
    [
        (90, 45, 2),
        (90, 0.456, 196),
        (90, 0.004, 9000),
        (90, 0, 9000),
        (90, -3e38, 9000),
        (120, 0.1, 1200),
        (90, 36, 3),
        (0, 0.1, 0),
        (-90, 0.1, 0),
    ],
)
def test_hss_rays_a_channel(world, manager, mount, fov, resolution, rays):
    grid = {"channels": 2, "upper_fov": -5, "horizontal_fov": fov, "horizontal_resolution": resolution}
    mount(world, HSS, ROOF, **grid, **LOSSLESS)
    assert manager.tick(world)[0].lidar.channel_counts.tolist() == [rays] * 2


def test_hss_fires_the_same_rays_whatever_the_step_and_the_rotation(world, manager, mount):
    mount(world, HSS, ROOF, horizontal_resolution=45, rotation_frequency=-1, **TWO_LASERS, **LOSSLESS)
    expected = [[10, -10, 0], [10, 0, 0], [2.44949, -2.44949, -2], [3.46410, 0, -2]]
    for step in (0.001, 0.37):
        world.apply_settings(WorldSettings(fixed_delta_seconds=step))
        (measurement,) = manager.tick(world)
        assert (measurement.kind, measurement.lidar.horizontal_angle) == (SensorKind.HSS_LIDAR, 0)
        np.testing.assert_allclose(measurement.lidar.points[:, :3], expected, atol=1e-4)


def test_hss_draws_as_the_ray_cast_lidar_does(world, manager, mount):
    returns = {
        "atmosphere_attenuation_rate": 0.1,
        "dropoff_intensity_limit": 0.5,
        "dropoff_zero_intensity": 1,
    }
    mount(world, HSS, ROOF, horizontal_resolution=45, noise_stddev=0.1, noise_seed=6, **returns, **TWO_LASERS)
    expected = [[9.96550846, 0, 0], [2.52896142, -2.52896142, -2.06488848]]
    np.testing.assert_allclose(manager.tick(world)[0].lidar.points[:, :3], expected, atol=1e-4)


def test_the_default_hss_grid_with_an_intensity_limit_of_zero_drops_nothing(world, manager, mount):
    mount(world, HSS, ROOF, dropoff_general_rate=0, dropoff_intensity_limit=0, dropoff_zero_intensity=1)
    assert manager.tick(world)[0].lidar.channel_counts.tolist() == [1200] * 128
