import math

import numpy as np
import pytest

from carla_sensor_sim import InputError, Location, MeshRays, Rotation, Transform
from carla_sensor_sim.geometry.transform import transform_points

SAIL = [[10, 0, 0], [10, 4, 0], [10, 0, 4]]
AHEAD = (1, 0, 0)


def rays_with(*meshes):
    rays = MeshRays()
    for actor_id, vertices in enumerate(meshes, 1):
        rays.add_mesh(vertices, actor_id=actor_id)
    return rays


@pytest.mark.parametrize(
    ("origin", "direction", "radius", "distance"),
    [
        ((0, 1, 1), AHEAD, 0.5, 9.5),  # The face, from either side and at an angle.
        ((20, 1, 1), (-3, 0, 0), 0.5, 9.5),
        ((9, 0.5, 1), (1, 1, 0), 0.5, math.sqrt(0.5)),
        ((0, -0.3, 1), AHEAD, 0.5, 9.6),  # An edge.
        ((0, -0.3, -0.4), AHEAD, 1.3, 8.8),  # A corner.
        ((10, -5, 1), (0, 1, 0), 0.5, 4.5),  # Within the triangle's plane.
        ((10.3, -5, 0), (0, 1, 0), 0.5, 4.6),  # Along an edge.
        ((0, -0.501, 1), AHEAD, 0.5, None),
        ((9.4, -5, 1), (0, 1, 0), 0.5, None),
        ((10.6, 1, 1), AHEAD, 0.5, None),
        ((10.4, 1, 1), AHEAD, 0.5, 0),  # In contact, though it is leaving.
        ((10, -0.4, 1), (0, 0, 1), 0.5, 0),
        ((0, 0, 0), AHEAD, 0, 10),
    ],
)
def test_faces_edges_and_corners_have_their_closed_forms(origin, direction, radius, distance):
    hit = rays_with(SAIL).sweep_sphere(origin, direction, radius)
    assert hit == (None if distance is None else (pytest.approx(distance, abs=1e-6), 1, 0))


def gap(point, triangles):
    """The distance to the nearest triangle: to its plane if the point is over it, or else to an edge."""
    edges, offsets = np.roll(triangles, -1, axis=1) - triangles, point - triangles
    shares = ((offsets * edges).sum(2) / (edges * edges).sum(2)).clip(0, 1)
    to_edges = np.linalg.norm(offsets - shares[..., None] * edges, axis=2).min(1)
    normals = np.cross(edges[:, 0], edges[:, 1])
    is_over = ((np.cross(edges, offsets) * normals[:, None]).sum(2) >= 0).all(1)
    to_planes = np.abs((offsets[:, 0] * normals).sum(1)) / np.linalg.norm(normals, axis=1)
    return np.where(is_over, to_planes, to_edges).min()


def test_random_sweeps_agree_with_stepping_by_the_gap():
    random, rays, placed = np.random.default_rng(8), MeshRays(), []
    for actor_id in range(1, 4):
        triangles = random.uniform(-8, 8, (30, 1, 3)) + random.uniform(-2, 2, (30, 3, 3))
        pose = Transform(Location(*random.uniform(-3, 3, 3)), Rotation(*random.uniform(-90, 90, 3)))
        rays.add_mesh(triangles, actor_id=actor_id, transform=pose)
        placed.append(transform_points(pose.matrix(), triangles))
    everything, outcomes = np.concatenate(placed), []
    for _ in range(150):
        origin, radius = random.uniform(-10, 10, 3), random.uniform(0.01, 1.5)
        direction = random.uniform(-6, 6, 3) - origin
        direction /= np.linalg.norm(direction)
        travel = 0.0
        while travel <= 12 and (free := gap(origin + travel * direction, everything) - radius) > 1e-7:
            travel += free
        hit = rays.sweep_sphere(origin, direction, radius, 12)
        outcomes.append("miss" if travel > 12 else "hit" if travel else "contact")
        if travel > 12:
            assert hit is None
        else:
            assert hit.distance == pytest.approx(travel, abs=1e-4)
            assert gap(origin + hit.distance * direction, placed[hit.actor_id - 1]) < radius + 1e-5
    assert min(map(outcomes.count, ("miss", "hit", "contact"))) >= 10


def test_a_triangle_with_no_area_is_a_wire_or_a_point():
    wire, point = [[10, -1, 0], [10, 1, 0], [10, 0, 0]], [[5, 0, 0]] * 3
    assert rays_with(wire).sweep_sphere((0, 0.5, 0.3), AHEAD, 0.5).distance == pytest.approx(9.6)
    assert rays_with(point).sweep_sphere((0, 0, 0.3), AHEAD, 0.5).distance == pytest.approx(4.6)


def test_an_empty_scene_has_nothing_to_touch():
    assert rays_with(np.empty((0, 3))).sweep_sphere((0, 0, 0), AHEAD, 5) is None


def test_ignored_actors_and_with_only_dynamics_scenery_are_passed():
    rays = rays_with(SAIL, np.add(SAIL, (5, 0, 0)))
    rays.add_mesh(np.subtract(SAIL, (5, 0, 0)), tag=4)
    assert rays.sweep_sphere((0, 1, 1), AHEAD, 1, ignore=[1]) == (4, 0, 4)
    assert rays.sweep_sphere((0, 1, 1), AHEAD, 1, only_dynamics=True) == (9, 1, 0)
    assert rays.sweep_sphere((0, 1, 1), AHEAD, 1, ignore=[1], only_dynamics=True) == (14, 2, 0)


@pytest.mark.parametrize("change", [{"radius": -1}, {"direction": (0, 0, 0)}, {"max_distance": math.nan}])
def test_a_bad_sweep_names_its_argument(change):
    with pytest.raises(InputError, match=f"^{next(iter(change))}: "):
        rays_with(SAIL).sweep_sphere(**{"origin": (0, 0, 0), "direction": AHEAD, "radius": 1} | change)
