"""The path's edges, against the geometry of a circle."""

import math

import numpy as np
import pytest

from carla_aeb_braking.policies.predictive.path import PathEstimator
from carla_sensor_sim.messages.lockstep import EgoVehicle
from carla_sensor_sim.messages.odometry import Odometry

# Its rear axle is 4 m behind its nose.
EGO = EgoVehicle("hero", 2.5, 2.5, 2.0, 1.5)


def path_after(curvatures, speed):
    paths = PathEstimator(side_margin_m=0.0)
    for tick, curvature in enumerate(curvatures):
        yaw_rate = curvature * speed
        odometry = Odometry(0, (0, 0, 0), (0, 0, 0, 1), (speed, 1.5 * yaw_rate, 0), (0, 0, yaw_rate))
        path = paths.update(0.05 * tick, EGO, odometry, 1.0)
    return path


@pytest.mark.parametrize("radius", [6, 25, 250])
def test_in_a_turn_the_outer_edge_is_the_circle_of_the_noses_corner(radius):
    right, left = path_after([1 / radius], 4.0).sure_edges(np.zeros(1))
    assert (right[0], left[0]) == pytest.approx((radius - math.hypot(radius + 1, 4), 1))


@pytest.mark.parametrize(("lasted_s", "grazes"), [(0.5, False), (3.0, True)])
def test_a_graze_counts_only_once_the_steering_has_settled(lasted_s, grazes):
    path = path_after([0.0] + [0.01] * round(lasted_s / 0.05), 13.0)
    assert (path.sure_edges(np.array([12.0]))[1][0] > 0.6) == grazes


@pytest.mark.parametrize(("slowing_mps2", "dodge_m"), [(0.9, 0.3), (1.1, 0.9)])
def test_a_driver_who_is_slowing_is_trusted_to_steer_round_more(slowing_mps2, dodge_m):
    paths = PathEstimator(side_margin_m=0.0)
    for time in np.arange(0, 1, 0.05):
        odometry = Odometry(0, (0, 0, 0), (0, 0, 0, 1), (15 - slowing_mps2 * time, 0, 0), (0, 0, 0))
        path = paths.update(time, EGO, odometry, 1.0)
    assert path.dodging_edges(np.array([25.0]), is_flank=False)[1][0] == pytest.approx(1 - dodge_m)


@pytest.mark.parametrize(("since_s", "is_slowing"), [(0.5, True), (1.2, False)])
def test_a_driver_counts_as_slowing_for_a_moment_after_letting_go_of_the_brake(since_s, is_slowing):
    paths = PathEstimator(side_margin_m=0.0)
    for time in np.arange(0, 1 + since_s, 0.05):
        odometry = Odometry(0, (0, 0, 0), (0, 0, 0, 1), (15 - 2 * min(time, 1), 0, 0), (0, 0, 0))
        path = paths.update(time, EGO, odometry, 1.0)
    assert path.is_slowing == is_slowing
