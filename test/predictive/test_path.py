"""The predicted path and the gaps along it, against the geometry of a circle."""

import cmath
import math

import numpy as np
import pytest

from carla_aeb_braking.perception.fusion.objects.snapshot import OBJECT, VEHICLE
from carla_aeb_braking.perception.fusion.objects.track_table import MOVING
from carla_aeb_braking.perception.fusion.settings import FusionSettings
from carla_aeb_braking.perception.fusion.warm_up import warm_up
from carla_aeb_braking.policies.predictive.conflicts import find_conflicts

AXLE_M, NOSE_M, CLEAR_M, GONE = 1.5, 3.9, 80.0, 1000j
"""The rear axle is this far behind the origin, and the nose that far ahead of the axle."""
WIDE = [{"horizontal_fov": 160, "points_per_second": 486_400}]


def on_circle(radius, distance, outwards=0.0):
    """A place so far along the rear axle's circle, which bends to the left if its radius is positive."""
    return -AXLE_M + 1j * radius - 1j * cmath.rect(radius * (1 + outwards / abs(radius)), distance / radius)


@pytest.mark.parametrize(("radius", "distance"), [(8, 11), (25, 14), (-25, 14), (250, 14)])
@pytest.mark.parametrize("side", [1, -1], ids=["outer", "inner"])
def test_in_a_turn_the_edges_are_the_circles_of_the_noses_corners(bench, radius, distance, side):
    corner = math.hypot(abs(radius) + side, NOSE_M) - abs(radius)

    def is_in_path(beyond):
        post = bench.Box(on_circle(radius, distance, corner + side * beyond), 0.2, 0.2)
        return bench.watch([post], 4.0, 0.4, curvature=1 / radius, lidars=WIDE)[-1].situation.gap_m < CLEAR_M

    assert (is_in_path(-0.15), is_in_path(0.45)) == (True, False)


@pytest.mark.parametrize(("radius", "speed", "distance"), [(40, 10, 30), (-100, 16, 45), (250, 27, 75)])
def test_the_gap_is_along_the_bend_and_what_is_straight_ahead_is_passed(bench, radius, speed, distance):
    post = bench.Box(on_circle(radius, distance), 0.4, 0.4)
    ahead = bench.Box(on_circle(radius, distance - 10, outwards=3.5))
    seen = bench.watch([post, ahead], speed, 0.5, curvature=1 / radius, lidars=WIDE)
    expected = distance - 0.2 - radius * math.asin(NOSE_M / radius) - speed * 0.5
    assert seen[-1].situation.gap_m == pytest.approx(expected, abs=0.3)


def test_in_a_bend_the_last_eight_scans_are_moved_for_the_egos_motion_and_then_forgotten(bench):
    """The wall is too long to be a track, so only the fused scans can give its gap."""
    radius, speed, distance = 60, 12, 35
    wall = bench.Box(on_circle(radius, distance + 0.1), 0.2, 30, heading_deg=math.degrees(distance / radius))

    def boxes(time_s):
        return [wall._replace(centre=wall.centre + GONE * (time_s > 0.42))]

    seen = bench.watch(boxes, speed, 0.8, curvature=1 / radius, lidars=WIDE)
    # The inner corner of the nose touches first.
    touch = distance - radius * math.atan(NOSE_M / (radius - 1))
    remembered = seen[7:10]
    assert [tick.situation.gap_m for tick in remembered] == pytest.approx(
        [touch - speed * tick.time_s for tick in remembered], abs=0.2
    )
    assert not any(tick.situation.tracks for tick in remembered)
    assert (seen[0].situation.gap_m, seen[15].situation.gap_m) == (None, CLEAR_M)


def test_in_reverse_the_path_is_behind(bench):
    seen = bench.watch([bench.Box(-14), bench.Box(8)], -3.0, lidars=[{"horizontal_fov": 360}])
    assert seen[-1].situation.gap_m == pytest.approx(12 - 2.4 - 3 * 0.6, abs=0.15)


@pytest.mark.parametrize(("lasts_s", "brakes"), [(0.15, False), (2.0, True)])
def test_steering_at_a_parked_car_brakes_only_if_it_lasts(bench, lasts_s, brakes):
    def curvature(time_s):
        return 0.01 * (0.31 < time_s < 0.31 + lasts_s)

    seen = bench.watch([bench.Box(30 + 3.0j)], 13.0, 1.5, curvature=curvature)
    assert any(tick.decision.brake for tick in seen) == brakes


@pytest.mark.parametrize("speed", [28.0, 36.0])
def test_at_speed_a_walker_who_goes_the_same_way_is_on_course_in_every_tick(bench, speed):
    seen = bench.watch(lambda time_s: [bench.Box(2.2 * speed + 1.5 * time_s, 0.4, 0.5, 1.8)], speed, 1.6)
    assert all(any(each.on_course for each in tick.situation.conflicts) for tick in seen[14:])


@pytest.mark.parametrize("speed", [0.0, 2.0, 5.0])
def test_at_a_low_speed_a_car_dead_ahead_keeps_its_gap(bench, speed):
    seen = bench.watch([bench.Box(32)], speed, 0.8)[5:]
    expected = [30 - 2.4 - speed * tick.time_s for tick in seen]
    assert [tick.situation.gap_m for tick in seen] == pytest.approx(expected, abs=0.2)


@pytest.mark.parametrize(("x", "is_conflict"), [(-1.0, False), (14.0, True)], ids=["passed", "ahead"])
def test_an_oncoming_car_that_seems_to_drift_in_counts_until_it_has_passed(x, is_conflict):
    outlook, course = warm_up(), cmath.rect(1, math.radians(195))
    car = np.zeros(1, OBJECT)
    car["id"], car["motion"], car["kind"], car["existence"], car["half"] = 1, MOVING, VEHICLE, 1, 2.5 + 1j
    car["centre"], car["heading"], car["velocity"] = complex(x, 2.6), course, 2.5 * course
    outlook = outlook._replace(objects=car, gaps=np.full((2, outlook.gaps.shape[1]), np.inf))
    found = find_conflicts(outlook, outlook.in_path(), 0.1j, 3.2, FusionSettings().assumptions())
    assert bool(len(found)) == is_conflict
