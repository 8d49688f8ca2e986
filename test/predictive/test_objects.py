"""Ground, clusters and tracks, on clouds whose truth is known."""

import numpy as np
import pytest

from carla_aeb_braking.perception.fusion.scans.detector import ObstacleDetector
from carla_aeb_braking.perception.fusion.objects.tracker import ObjectTracker

MODEL = ObstacleDetector((2.4, 2.4, 2.0), headroom_m=1.8)
GROUND_X, GROUND_Y = (axis.ravel() for axis in np.meshgrid(np.arange(3, 60, 0.7), np.arange(-10, 10, 0.25)))


def face(x, left, right, bottom=0.0, top=1.5):
    y, z = np.meshgrid(np.arange(right, left + 1e-6, 0.05), np.arange(bottom, top, 0.2))
    return np.array([np.full(y.size, float(x)), y.ravel(), z.ravel()])


def cloud(*faces, height=np.zeros_like):
    x, y, z = np.hstack(([GROUND_X, GROUND_Y, 0 * GROUND_X], *faces))
    return x, y, z + height(x)


@pytest.mark.parametrize(
    "height",
    [
        np.zeros_like,
        lambda x: 0.12 * np.maximum(x - 15, 0),
        lambda x: -0.12 * np.maximum(x - 15, 0),
        lambda x: -0.25 * np.maximum(x - 15, 0),
        lambda x: 0.1 * np.minimum(x, 40 - x),
        lambda x: 0.15 * (x > 12),
    ],
    ids=["level", "ramp", "descent", "steep descent", "crest", "kerb"],
)
def test_no_road_is_an_object_and_a_car_on_it_is(height):
    assert len(MODEL.find(*cloud(height=height)).points) == 0
    [centre] = MODEL.find(*cloud(face(30, 0.9, -0.9), height=height)).outlines[-1]
    assert centre == pytest.approx(30, abs=0.1)


@pytest.mark.parametrize(("grade", "start", "climb"), [(0.35, 8, 0), (0.25, 15, 0), (-0.4, 0, -0.4)])
def test_the_steepest_street_is_no_object_and_a_car_on_it_is(grade, start, climb):
    def in_the_lane(*faces):
        points = MODEL.find(
            *cloud(*faces, height=lambda x: grade * np.maximum(x - start, 0)), None, climb
        ).points
        return points[np.abs(points.imag) < 2].real

    assert len(in_the_lane()) == 0
    assert in_the_lane(face(20, 0.9, -0.9)).tolist() == pytest.approx([20] * 19)


@pytest.mark.parametrize("depth", [0.8, 2.6])
def test_returns_that_a_wet_road_mirrors_neither_hide_a_car_nor_make_a_ghost(depth):
    mirrored = face(19, 1, -1, -depth, 0.1 - depth)
    objects = MODEL.find(*cloud(mirrored, face(20, 0.9, -0.9)))
    assert len(objects.tops) == 1 and objects.points.real == pytest.approx(20)
    assert np.ptp(objects.points.imag) == pytest.approx(1.8, abs=0.11)


@pytest.mark.parametrize(("bottom", "objects"), [(1.5, 1), (2.0, 0)])
def test_what_the_car_fits_under_is_no_object(bottom, objects):
    assert len(MODEL.find(*cloud(face(20, 1, -1, bottom, 4.0))).tops) == objects


def test_the_own_body_and_points_that_are_not_finite_are_left_out():
    broken = np.array([[np.nan, 10, np.inf], [0, 0, 0], [1, np.nan, 1]])
    assert len(MODEL.find(*cloud(face(2.3, 0.9, -0.9), broken)).points) == 0


@pytest.mark.parametrize(("x", "objects"), [(10, 2), (70, 1)])
def test_a_gap_that_parts_near_objects_does_not_split_a_far_one(x, objects):
    assert len(MODEL.find(*cloud(face(x, 0.9, 0.3), face(x, -0.3, -0.9))).tops) == objects


def follow(scene, ego_speed=10.0, doppler=None):
    tracker, ids = ObjectTracker(), set()
    for time in np.arange(0, 1, 0.05):
        x, y, z = cloud(scene(time) - [[ego_speed * time], [0], [0]])
        radial = None if doppler is None else np.full(3, doppler(time))
        tracker.update(MODEL.find(x, y, z, radial), time, complex(ego_speed * time), 1 + 0j)
        tracks = tracker.tracks(time, complex(ego_speed * time), 1 + 0j)
        ids |= set(tracks.ids.tolist())
    assert len(ids) == 1 and tracks.confirmed.all()
    return tracks.velocities[0], tracks.accelerations[0]


def test_a_walker_has_their_velocity_over_the_ground():
    velocity, _ = follow(lambda time: face(25, -3.6 + 1.4 * time, -4 + 1.4 * time))
    assert velocity == pytest.approx(1.4j, abs=0.1)


@pytest.mark.parametrize(("width", "top", "speed"), [(2.0, 0.7, 0), (2.0, 1.5, 3), (0.3, 0.7, 3)])
def test_a_wide_flat_arc_that_slides_stands_and_what_is_tall_or_narrow_moves(width, top, speed):
    velocity, _ = follow(lambda time: face(25, width - 6 + 3 * time, -6 + 3 * time, 0.6, top))
    assert velocity == pytest.approx(speed * 1j, abs=0.1)


def test_a_parked_car_that_comes_into_sight_stands():
    assert follow(lambda time: face(25, -2, -2.6 - 1.5 * time)) == (0, 0)


@pytest.mark.parametrize("doppler", [None, lambda time: 12 - 5 * time], ids=["lidar", "radar"])
def test_a_braking_lead_has_its_present_speed_and_deceleration(doppler):
    velocity, acceleration = follow(lambda time: face(20 + 12 * time - 2.5 * time**2, 0.9, -0.9), 10, doppler)
    assert (velocity, acceleration) == pytest.approx((12 - 5 * 0.95, -5), abs=0.1)


def test_doppler_shows_braking_that_the_range_does_not_yet():
    def lead(time):
        return face(20 + 12 * time - 3 * max(time - 0.75, 0) ** 2, 0.9, -0.9)

    assert follow(lead)[1] == 0
    assert follow(lead, doppler=lambda time: 12 - 6 * max(time - 0.75, 0))[1] < -4


@pytest.mark.parametrize(("x", "directed"), [(1.0, False), (3.0, True)])
def test_what_the_field_of_view_cuts_off_has_no_sure_direction(x, directed):
    tracker = ObjectTracker()
    for time in np.arange(0, 1, 0.05):
        walker = face(x, 6.4 - 2 * time, 6 - 2 * time)
        tracker.update(MODEL.find(*cloud(walker)), time, 0j, 1 + 0j)
    assert tracker.tracks(time, 0j, 1 + 0j).directed.tolist() == [directed]
