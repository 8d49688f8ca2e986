"""The closed forms, against a simulation in steps of a millisecond."""

import itertools
import math

import numpy as np
import pytest

from carla_aeb_braking.policies import Conflict
from carla_aeb_braking.policies.predictive.kinematics import required_deceleration, time_to_collision

TIMES = np.arange(0, 40, 0.001)
CASES = [
    (Conflict(1, "ahead", gap, lead, slowing), speed)
    for gap, (speed, lead), slowing in itertools.product(
        (12, 40), ((14, 0), (22, 6), (22, 22), (14, 16)), (0, 1, 6)
    )
    if speed > lead or slowing
]


def gaps(conflict, speed, braking=0.0, lag=0.0):
    lead = np.maximum(conflict.speed_mps - conflict.deceleration_mps2 * TIMES, 0)
    ego = np.maximum(speed - braking * np.maximum(TIMES - lag, 0), 0)
    return conflict.gap_m + np.cumsum(lead - ego) * 0.001


@pytest.mark.parametrize(("conflict", "speed"), CASES)
def test_the_time_to_collision_is_when_the_gap_closes(conflict, speed):
    expected = TIMES[np.argmax(gaps(conflict, speed) <= 0)]
    assert time_to_collision(conflict, speed) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(("conflict", "speed"), CASES)
def test_the_required_deceleration_leaves_exactly_the_margin(conflict, speed):
    braking = required_deceleration(conflict, speed, 0.2, 1.0)
    assert gaps(conflict, speed, braking, 0.2).min() == pytest.approx(1.0, abs=0.03)


def test_a_lead_that_draws_away_needs_nothing_and_one_inside_the_margin_everything():
    away = Conflict(1, "ahead", 0.5, 11.0)
    assert (time_to_collision(away, 10), required_deceleration(away, 10, 0.2, 1.0)) == (math.inf, 0)
    assert required_deceleration(away, 12, 0.2, 1.0) == math.inf
