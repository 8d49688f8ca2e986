"""Where this module departs from the original on purpose."""

import math

import numpy as np
import pytest

from carla_aeb_braking import aeb_core
from carla_aeb_braking.aeb_core.state_machine import HISTORY_LIMIT


def test_depth_pixels_are_carlas_24_bit_code():
    ten_metres, sky = bytes([2, 143, 92, 255]), bytes([255] * 4)  # Blue first.
    assert aeb_core.encode_carla_depth([[10.0, math.inf]]) == ten_metres + sky
    assert aeb_core.decode_carla_depth(ten_metres + sky, 2, 1) == pytest.approx(np.array([[10, 1000]]), 1e-5)
    assert aeb_core.frame_min_distance(ten_metres * 12, 4, 3) == pytest.approx(10, abs=1e-4)
    assert aeb_core.frame_min_distance(sky * 12, 4, 3) == 80


def test_a_window_at_the_images_edge_still_holds_a_pixel():
    assert aeb_core.depth_min_distance([[9.0], [5.0]], row0=1.0, row1=1.0) == 5


def test_braking_always_ends_through_recover():
    assert aeb_core.aeb_decide("braking", 80.0, 0.0) == ("recover", 0.25, 0.25, "recover")


def test_an_obstacle_never_reads_farther_than_a_clear_road():
    points = [[90.2, 0, -1, 1]] * 6
    assert aeb_core.lidar_obstacle_distance(points) == 80
    assert aeb_core.lidar_obstacle_distance(points, valid_max=100) == 90.5


def test_points_that_are_not_finite_hide_no_obstacle():
    points = [[math.nan, 0, -1, 1], [math.inf, 0, -1, 1]] * 6 + [[20.2, 0, -1, 1]] * 6
    assert aeb_core.lidar_obstacle_distance(points) == 20.5


@pytest.mark.parametrize(("d", "closing"), [(math.nan, 1), (math.inf, 1), (-0.1, 1), (20, math.nan)])
def test_a_broken_reading_is_refused_and_changes_nothing(d, closing):
    controller = aeb_core.AEBController(state="braking")
    with pytest.raises(ValueError, match=r"distance|closing"):
        controller.tick(d, closing)
    assert (controller.state, controller.history, controller.events) == ("braking", [], [])


def test_the_logs_keep_only_their_newest_rows():
    controller = aeb_core.AEBController()
    for step in range(HISTORY_LIMIT + 6):
        controller.tick(13.0 if step % 2 else 5.0, 3.0, step)
    assert len(controller.history) == len(controller.events) == HISTORY_LIMIT
    assert controller.history[:1] == [(6, "braking", 5.0, 3.0, 0.0, 1.0, "brake")]
    assert controller.events[-1:] == [(HISTORY_LIMIT + 5, "recover")]


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        (aeb_core.parse_lidar_points, (bytes(20),), "16 bytes each"),
        (aeb_core.lidar_obstacle_distance, ([1.0, 2.0, 3.0],), "shape"),
        (aeb_core.decode_carla_depth, (bytes(8), 2, 2), "not a 2 x 2 image"),
        (aeb_core.encode_carla_depth, ([[math.nan]],), "NaN"),
        (aeb_core.estimate_closing, (math.inf, 5.0, 0.05), "finite"),
        (aeb_core.simulate_aeb_scenario, (12, 60, 5, 0), "dt must be more than 0"),
        (aeb_core.simulate_aeb_scenario, (math.nan,), "finite"),
    ],
)
def test_bad_input_is_refused_with_its_cause(function, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        function(*arguments)
