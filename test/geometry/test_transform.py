import math

import numpy as np
import pytest

from carla_sensor_sim.geometry.mesh import TriangleMesh
from carla_sensor_sim.geometry.transform import Rotation, Transform
from carla_sensor_sim.geometry.vectors import Location, Vector3D


def test_the_axes_are_those_recorded_from_the_official_client():
    forward, right, up = Rotation(10, 20, 30).axes()
    assert tuple(forward) == pytest.approx((0.9254165, 0.3368241, 0.1736482), abs=1e-6)
    assert tuple(right) == pytest.approx((-0.2146101, 0.8434932, -0.4924039), abs=1e-6)
    assert tuple(up) == pytest.approx((-0.3123245, 0.4184121, 0.8528685), abs=1e-6)


@pytest.mark.parametrize("pitch", [90, -90, 89.9999999, 135])
def test_a_rotation_is_recovered_from_its_axes_near_the_vertical(pitch):
    rotation = Rotation(pitch, 40, 25)
    assert Rotation.from_axes(*rotation.axes()).matrix() == pytest.approx(rotation.matrix(), abs=1e-6)


def test_composing_level_poses_leaves_no_negative_zero():
    pose = Transform().compose(Transform(Location(z=2)))
    assert [math.copysign(1, angle) for angle in pose.rotation] == [1, 1, 1]


def test_a_copy_shares_nothing():
    pose = Transform(Location(1, 2, 3), Rotation(4, 5, 6))
    copy = pose.copy()
    copy.location.x = copy.rotation.yaw = math.nan
    assert pose.is_finite()
    assert not copy.is_finite()


def test_a_location_converts_from_a_vector_and_stays_a_location():
    moved = Location(Vector3D(1, 2, 3)) + Vector3D(z=1)
    assert (type(moved), tuple(moved)) == (Location, (1, 2, 4))
    assert Vector3D().make_unit_vector() == Vector3D()


def test_meshes_join_and_move_with_their_tags():
    road, wall = TriangleMesh.tagged(np.eye(3), 1), TriangleMesh.tagged(2 * np.eye(3), 4)
    placed = TriangleMesh.joined([road, wall]).placed(Transform(Location(10), Rotation(yaw=90)))
    assert placed.tags.tolist() == [1, 4]
    assert placed.triangles[1] == pytest.approx(np.array([[10, 2, 0], [8, 0, 0], [10, 0, 2]]))
    assert len(TriangleMesh.joined([])) == 0
