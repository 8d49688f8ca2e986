import math

import numpy as np
import pytest

from carla_sensor_sim import (
    InputError,
    Location,
    MeshRays,
    Rotation,
    Transform,
    Vector3D,
    VehicleControl,
    World,
    WorldRays,
    load_map,
)

CORNERS = [[0, -2, -2], [0, 2, -2], [0, 2, 2], [0, -2, 2]]
FACES = [[0, 1, 2], [0, 2, 3]]


def at(x, yaw=0):
    return Transform(Location(x), Rotation(yaw=yaw))


def test_a_hit_carries_its_meshs_actor_tag_and_motion_and_a_miss_zeros():
    rays = MeshRays()
    rays.add_mesh(
        CORNERS, FACES, actor_id=7, tag=14, transform=at(10), velocity=(5, 0, 0), angular_velocity=(0, 0, 90)
    )
    rays.add_mesh(CORNERS, FACES, actor_id=7, tag=13, transform=at(-4), velocity=Vector3D(y=1))
    hits = rays.cast(Location(0, 1, 0), [Vector3D(2), (-1, 0, 0), (0, 0, 1)])
    assert (hits.distance.tolist(), len(hits)) == ([10, 4, math.inf], 3)
    assert (hits.actor_id.tolist(), hits.tag.tolist()) == ([7, 7, 0], [14, 13, 0])
    assert hits.point.tolist() == [[10, 1, 0], [-4, 1, 0], [0, 0, 0]]
    assert hits.normal.tolist() == [[-1, 0, 0], [1, 0, 0], [0, 0, 0]]
    assert hits.actor_velocity.tolist() == [[5, 0, 0], [0, 1, 0], [0, 0, 0]]
    # A turn to the right moves a point on the right backwards.
    np.testing.assert_allclose(hits.point_velocity, [[5 - math.pi / 2, 0, 0], [0, 1, 0], [0, 0, 0]])
    assert rays.cast((0, 0, 0), [(1, 0, 0), (-1, 0, 0)], 9).distance.tolist() == [math.inf, 4]
    assert np.isinf(rays.cast((0, 0, 0), [(1, 0, 0), (-1, 0, 0)], ignore=[7]).distance).all()


def test_a_mesh_is_copied_and_can_be_moved():
    rays, corners = MeshRays(), np.array(CORNERS, float)
    mesh = rays.add_mesh(corners, FACES, transform=at(10), velocity=(1, 0, 0))
    corners += 50
    rays.move(mesh, at(20, yaw=45))
    hits = rays.cast([(0, 0, 0), (0, 1, 0)], [(1, 0, 0)] * 2)
    assert (hits.distance.tolist(), hits.actor_velocity.any()) == ([20, 19], False)


def test_no_meshes_and_no_rays_are_fine():
    assert MeshRays().cast((0, 0, 0), (1, 0, 0)).distance.tolist() == [math.inf]
    assert MeshRays().cast((0, 0, 0), np.empty((0, 3))).point.shape == (0, 3)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"vertices": [[0, 0], [1, 1]]}, "vertices: expected shape"),
        ({"vertices": "car.obj"}, "vertices: expected numbers"),
        ({"vertices": np.full((4, 3), np.nan)}, "vertices: expected finite numbers"),
        ({"faces": None}, "each three are a triangle, but there are 4"),
        ({"faces": [[1, 2, 4]]}, "faces: expected indices from 0 to 3, got 1 to 4"),
        ({"faces": [[-1, 0, 1]]}, "faces: expected indices"),
        ({"faces": [[0, 1, 2, 3]]}, "faces: expected whole numbers of shape"),
        ({"faces": [[0.5, 1, 2]]}, "faces: expected whole numbers"),
        ({"faces": np.broadcast_to([0, 1, 2], (10**9, 3))}, "the limit of 16777216"),
        ({"actor_id": -1}, "actor_id: must be a whole number from 0 to 4294967295"),
        ({"tag": 256}, "tag: must be a whole number from 0 to 255"),
        ({"transform": at(math.inf)}, "transform: expected finite"),
        ({"velocity": (1, 2)}, "velocity: expected shape"),
    ],
)
def test_a_bad_mesh_is_refused_and_changes_nothing(change, cause):
    rays = MeshRays()
    with pytest.raises(InputError, match=cause):
        rays.add_mesh(**{"vertices": CORNERS, "faces": FACES} | change)
    assert rays.add_mesh(CORNERS, FACES, transform=at(3)) == 1
    assert rays.cast((-1, 0, 0), (1, 0, 0)).distance.tolist() == [4]


def test_a_bad_move_or_cast_is_refused():
    rays = MeshRays()
    mesh = rays.add_mesh(CORNERS, FACES)
    with pytest.raises(InputError, match="mesh: must be a whole number from 1 to 1, not 2"):
        rays.move(mesh + 1, at(1))
    with pytest.raises(InputError, match="origins: expected 1 or 3 of them, not 2"):
        rays.cast(np.zeros((2, 3)), np.eye(3))


def test_world_rays_follow_the_world_and_its_actors():
    world = World(load_map("straight"), scenery=False)
    rays = WorldRays(world)
    car = world.spawn_actor(
        world.get_blueprint_library().find("vehicle.tesla.model3"), world.get_spawn_points()[0]
    )
    car.set_target_velocity(car.get_transform().get_forward_vector() * 10)
    car.apply_control(VehicleControl(steer=0.1))
    for _ in range(6):
        world.tick()
    above = car.get_transform().transform(Vector3D(1.5, 0.3, 3))
    hits = rays.cast(above, (0, 0, -1))
    assert (hits.actor_id.tolist(), hits.tag.tolist()) == ([car.id], [14])
    assert hits.actor_velocity[0].tolist() == list(car.get_velocity())
    assert hits.point_velocity[0] == pytest.approx(list(car.velocity_at(Location(*hits.point[0]))))
    assert np.linalg.norm(hits.point_velocity - hits.actor_velocity) > 0.1
    road = rays.cast(above, (0, 0, -1), ignore=[car.id])
    assert (road.actor_id.tolist(), road.tag.tolist(), road.point_velocity.any()) == ([0], [1], False)
