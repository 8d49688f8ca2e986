"""Lidar grids, through the raster and through the trees."""

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from carla_sensor_sim.geometry.mesh import TriangleMesh
from carla_sensor_sim.geometry.transform import transform_points
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.rays.raster.lidar_bins import BATCH, BINS, find_bins
from carla_sensor_sim.rays.scene import RASTER_FROM_RAYS, RayScene
from carla_sensor_sim.rays.vectors import frame_of

FLOAT32 = 2e-7
SPHERE = np.radians(np.linspace(90, -90, 37))
TURN = np.radians(np.arange(-180, 180, 2.5))
GRIDS = {
    "whole sphere": (SPHERE, TURN),
    "rising channels": (SPHERE[::-1], TURN[::-1]),
    "equal channels": (np.full(4, -0.2), TURN),
    "one ray": ([0.1], [0.3]),
    "three turns in float32": (SPHERE[8:30].astype("f4"), np.linspace(-3, 16, 201, dtype="f4")),
    "repeated azimuths": (SPHERE[8:30], np.tile(TURN[::3], 3)),
    "narrow field": (np.linspace(-0.02, 0.02, 16), np.linspace(-0.03, 0.03, 150)),
    "field across the wrap": (SPHERE[8:30], np.linspace(2.9, 3.4, 101)),
    "past the zenith": (np.radians(np.linspace(140, -120, 20)), TURN),
}


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("tilt", [(0, 0, 0), (25, 130, -40), (90, 0, 0), (0, 10, 180)])
def test_a_scan_sees_what_brute_force_sees(either_path, make, brute, grid, tilt):
    random = np.random.default_rng(1)
    static = TriangleMesh.joined([make.soup(random, 60, 8, 3), make.soup(random, 3, 30, 60)])
    body, place = make.soup(random, 12, 1, 1), make.pose(3, -1, 1, 10, 70, 5)
    scene = RayScene(static)
    scene.add_body(7, body)
    scene.move_bodies([7], place[None])
    sensor = make.pose(0.3, 0.2, 1.0, *tilt)

    hits = scene.scan(sensor, *GRIDS[grid], 25.0)

    triangles = np.concatenate([static.triangles, transform_points(place, body.triangles)])
    directions = make.directions(sensor, *GRIDS[grid])
    distances, found = brute(triangles, sensor[:, 3], directions, 25.0)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])[found]
    normals *= (-np.sign((normals * directions).sum(1)) / np.linalg.norm(normals, axis=1))[:, None]
    assert hits.distance.dtype == np.float32
    assert_allclose(hits.distance, distances, rtol=FLOAT32)
    assert_array_equal(hits.actor_id, np.where(found >= len(static), 7, 0))
    assert_array_equal(hits.tag, np.concatenate([static.tags, body.tags, [0]])[found])
    assert_allclose(hits.normal, np.where(found[:, None] >= 0, normals, 0), atol=1e-12)


@given(st.integers(0, 10**6), st.sampled_from([0.05, 1.0, 20.0, 3000.0]), st.sampled_from([0.5, 10.0, 60.0]))
def test_the_raster_and_the_trees_agree(make, seed, size, spread):
    random = np.random.default_rng(seed)
    scene = RayScene(make.soup(random, 300, spread, size))
    sensor = make.pose(*random.normal(0, 1, 3), *random.uniform(-180, 180, 3))
    elevations, azimuths = random.uniform(-np.pi / 2, np.pi / 2, 40), random.uniform(-10, 10, 211)
    assert len(elevations) * len(azimuths) >= RASTER_FROM_RAYS

    drawn = scene.scan(sensor, elevations, azimuths, 80.0)
    traced = scene.cast(sensor[:, 3], make.directions(sensor, elevations, azimuths), 80.0)

    assert_allclose(drawn.distance, traced.distance, rtol=FLOAT32)
    assert_array_equal(drawn.tag, traced.tag)


@numba.njit
def bins_of(triangles, pose):
    bins, offsets = np.empty((len(triangles) // BATCH, 4 * BATCH), np.int32), np.ones(9 * BATCH, np.float32)
    for batch in range(len(bins)):
        find_bins(triangles, batch * BATCH, (batch + 1) * BATCH, frame_of(pose), offsets, bins[batch])
    return bins


def test_bins_found_in_float32_hold_corners_on_their_borders_and_near_the_zenith(make):
    random, count, sensor = np.random.default_rng(0), 300 * BATCH, make.pose(900, -700, 2, 25, 130, -40)
    sines, bearings = random.integers(1 - BINS // 2, BINS // 2, (2, count)) / (BINS / 2)
    sines[::3] = 1 - 10 ** random.uniform(-9, -2, count // 3)
    x = 1 - 2 * np.abs(bearings)
    level = np.column_stack([x, np.copysign(1 - np.abs(x), bearings)])
    level *= np.sqrt(1 - sines**2)[:, None] / np.linalg.norm(level, axis=1, keepdims=True)
    corners = transform_points(sensor, 30 * np.column_stack([level, sines]))

    found = bins_of(np.repeat(corners[:, None], 3, axis=1), sensor)

    first_sine, end_sine, first_bearing, end_bearing = (
        found.reshape(-1, 4, BATCH).swapaxes(0, 1).reshape(4, -1)
    )
    for values, first, end in ((sines, first_sine, end_sine), (bearings, first_bearing, end_bearing)):
        places = (values + 1) * (BINS / 2)
        assert (first < places).all() and (places < end).all()
        assert np.median(end - first) == 2


@pytest.mark.parametrize("place", [(0,) * 6, (5, -3, 2, 20, 33, -70), (4e5, -6e6, 300, 1, 45, 2)])
def test_no_ray_slips_through_shared_edges_and_corners(either_path, make, place):
    # A closed ball with a corner on every second ray, and an edge along each of the others.
    sensor = make.pose(*place)
    lattice = 10 * make.directions(make.pose(), SPHERE[::2], TURN[::2]).reshape(19, 72, 3)
    lattice[0], lattice[-1] = (0, 0, 10), (0, 0, -10)
    ball = make.quads(transform_points(sensor, np.concatenate([lattice, lattice[:, :1]], axis=1)), 1)

    distance = RayScene(ball).scan(sensor, SPHERE, TURN, 100.0).distance.reshape(37, 144)

    assert_allclose(distance[::2, ::2], 10, rtol=FLOAT32)
    assert_allclose(distance, 10, rtol=0.005)


@pytest.mark.parametrize("place", [(0,) * 6, (5, -3, 2, 20, 33, -70)])
def test_a_room_is_closed_to_a_dense_scan(either_path, make, place):
    # Wide spans are trimmed. These run along the room's edges and diagonals, and touch its ceiling's rim.
    sensor, room = make.pose(*place), make.cube(5)
    elevations = np.append(np.radians(np.arange(-90, 91, 15)), np.arctan([0.5**0.5, -(0.5**0.5)]))
    azimuths = np.radians(np.arange(-180, 180, 0.25))
    scene = RayScene(TriangleMesh(transform_points(sensor, room.triangles), room.tags))
    expected = 5 / np.abs(make.directions(make.pose(), elevations, azimuths)).max(axis=1)
    assert_allclose(scene.scan(sensor, elevations, azimuths, 20.0).distance, expected, rtol=FLOAT32)


@pytest.mark.parametrize("half, cells", [(1e6, 1), (100, 2), (100, 200)])
@pytest.mark.parametrize("x, y", [(0, 0), (0.25, 0.25), (1e-13, 0), (0.3, -0.1)])
def test_a_floor_and_a_ceiling_read_height_over_sine(either_path, make, half, cells, x, y):
    # The sensor is over a corner, over an edge, all but over a corner, and inside a triangle.
    scene = RayScene(TriangleMesh.joined([make.floor(half, 0, cells), make.floor(half, 4, cells)]))
    distance = scene.scan(make.pose(x, y, 2), SPHERE, TURN, 90.0).distance.reshape(37, 144)
    expected = 2 / np.abs(np.sin(np.delete(SPHERE, 18)))
    assert_allclose(np.delete(distance, 18, axis=0), np.tile(expected[:, None], 144), rtol=FLOAT32)
    assert np.isinf(distance[18]).all()


@pytest.mark.parametrize("edge_y", [0.0, -0.0, 1e-12, -1e-12, 3.0])
def test_a_wall_behind_the_sensor_is_whole_across_the_wrap(either_path, make, edge_y):
    wall = make.quads(np.array([[(-10, y, z) for y in (-8, edge_y, 8)] for z in (-5, 5)], float), 4)
    azimuths = np.array(
        [np.pi, -np.pi, np.float32(np.pi), -np.float32(np.pi), 3 * np.pi, 3.0, -3.0, 2.7, -2.7]
    )
    hits = RayScene(wall).scan(make.pose(), [0.0], azimuths, 50.0)
    assert_allclose(hits.distance, -10 / np.cos(azimuths), rtol=FLOAT32)


def test_a_scene_far_from_the_origin_reads_the_same(either_path, make):
    mesh, shift = make.soup(np.random.default_rng(2), 200, 10, 2), (7e5, -5.4e6, 800.0)
    near = RayScene(mesh).scan(make.pose(0, 0, 0, 3, 40, 1), SPHERE, TURN, 60.0)
    far_mesh = TriangleMesh(mesh.triangles + shift, mesh.tags)
    far = RayScene(far_mesh).scan(make.pose(*shift, 3, 40, 1), SPHERE, TURN, 60.0)
    assert np.isfinite(near.distance).mean() > 0.3
    assert_allclose(far.distance, near.distance, atol=1e-5)


@pytest.mark.parametrize("tilt", [(0, 0, 0), (17, 29, 41)])
def test_flat_and_edge_on_triangles_give_no_ghosts(either_path, make, tilt):
    sensor = make.pose(1, 2, 3, *tilt)
    point, line = [[5, 0, -1]] * 3, [[3, 0, -1], [5, 0, -1], [9, 0, -1]]
    around, ahead = [[-4, -4, 0], [9, 0, 0], [-4, 4, 0]], [[4, -1, 0], [9, 0, 0], [4, 1, 0]]
    mesh = TriangleMesh.tagged(transform_points(sensor, np.array([point, line, around, ahead], float)), 1)
    assert np.isinf(RayScene(mesh).scan(sensor, SPHERE, TURN, 50.0).distance).all()


def test_overlapping_surfaces_show_the_first_in_the_mesh(either_path, make):
    scene = RayScene(TriangleMesh.joined([make.floor(50, 0, 7, tag=24), make.floor(60, 0, 3, tag=1)]))
    hits = scene.scan(make.pose(0.3, 0.1, 2, 2, 30, 1), SPHERE[21:], TURN, 100.0)
    assert (hits.tag == 24).all()


def test_unwanted_rays_miss_and_leave_the_rest_alone(either_path, make):
    scene, wanted = RayScene(make.cube(5)), np.random.default_rng(3).random((37, 144)) < 0.5
    whole = scene.scan(make.pose(), SPHERE, TURN, 50.0)
    some = scene.scan(make.pose(), SPHERE, TURN, 50.0, wanted)
    assert_array_equal(some.distance, np.where(wanted.ravel(), whole.distance, np.inf))
    assert_array_equal(some.tag, np.where(wanted.ravel(), 14, 0))


@pytest.mark.parametrize("reach, expected", [(5.0, 5.0), (4.999, np.inf), (np.inf, 5.0), (0.0, np.inf)])
def test_the_range_includes_its_end(either_path, make, reach, expected):
    assert RayScene(make.cube(5)).scan(make.pose(), [0.0], [0.0], reach).distance.tolist() == [expected]


def test_an_empty_scene_or_grid_gives_no_hits(either_path, make):
    hits = RayScene(TriangleMesh.joined([])).scan(make.pose(), SPHERE, TURN, np.inf)
    assert np.isinf(hits.distance).all()
    assert not (hits.tag.any() or hits.actor_id.any() or hits.normal.any())
    for elevations, azimuths in (([], TURN), (SPHERE, [])):
        assert RayScene(make.cube(5)).scan(make.pose(), elevations, azimuths, 9.0).normal.shape == (0, 3)


def test_bad_arguments_are_named(make):
    scene = RayScene(make.cube(5))
    with pytest.raises(InputError, match="azimuths: expected finite"):
        scene.scan(make.pose(), SPHERE, [np.nan], 9.0)
    with pytest.raises(InputError, match=r"pose: expected shape \(3, 4\)"):
        scene.scan(np.eye(3), SPHERE, TURN, 9.0)
    with pytest.raises(InputError, match=r"wanted: expected shape \(37, 144\)"):
        scene.scan(make.pose(), SPHERE, TURN, 9.0, np.ones((144, 37), bool))
