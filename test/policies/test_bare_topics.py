"""The default policy from a distance and a speed alone, around a point mass whose brakes lag."""

import math
import random

import pytest

from carla_aeb_braking.policies import AebParameters
from carla_aeb_braking.policies.predictive import PredictivePolicy
from carla_aeb_braking.runtime.bare_topics import BareInputs, HeldAnswer
from carla_aeb_braking.runtime.supervisor import Supervisor
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.messages.lockstep import Controls, DataSheet, EgoVehicle, Tick


def drive(speed, gap, lead=0.0, slowing=0.0, hears_speed=True):
    """The least gap. The lead starts to slow after a second."""
    parameters, step_s = AebParameters(), 0.05
    supervisor, inputs = Supervisor(PredictivePolicy, parameters), BareInputs()
    least, braking = gap, 0.0
    for tick in range(200):
        distance, is_braking = min(max(gap, 0.0), 80.0), supervisor.decision.state == "braking"
        situation = inputs.situation(distance, speed if hears_speed else None, is_braking, parameters)
        decision = supervisor.decide(situation)
        braking += (8.8 * decision.brake - braking) * step_s / 0.15
        speed, lead = max(speed - braking * step_s, 0.0), max(lead - slowing * step_s * (tick > 20), 0.0)
        gap -= (speed - lead) * step_s
        least = min(least, gap)
    return least


@pytest.mark.parametrize("hears_speed", [True, False])
@pytest.mark.parametrize("speed", [8, 14, 22])
def test_it_stops_for_a_standing_obstacle(speed, hears_speed):
    assert drive(speed, 79, hears_speed=hears_speed) > 0.3


@pytest.mark.parametrize(("speed", "gap", "slowing"), [(14, 14, 6), (14, 20, 4), (22, 25, 4)])
def test_it_stops_behind_a_lead_that_brakes(speed, gap, slowing):
    assert drive(speed, gap, speed, slowing) > 0.3


@pytest.mark.parametrize("noise", ["gaussian", "bins"])
def test_noise_is_not_taken_for_a_lead_that_brakes(noise):
    draws = random.Random(0)
    readings = {"gaussian": lambda gap: gap + draws.gauss(0, 0.1), "bins": lambda gap: math.floor(gap) + 0.5}
    inputs, gaps = BareInputs(), [30 - 0.05 * tick for tick in range(400)]
    situations = [inputs.situation(readings[noise](gap), 25.0, False, AebParameters()) for gap in gaps]
    assert not any(situation.conflicts for situation in situations)


@pytest.mark.parametrize(
    ("period_s", "wall_period_s", "lead_mps"),
    [
        *[(0.01, 0.01, 0), (0.02, 0.02, 0), (0.1, 0.1, 0), (0.01, 0.01, 8), (0.05, 0.05, 8)],
        # A simulation with a time of its own, which runs faster or slower than the wall clock.
        *[(0.05, 0.001, 0), (0.05, 0.01, 0), (0.05, 0.2, 0), (0.05, 0.001, 8), (0.05, 0.2, 8)],
    ],
)
def test_the_closing_speed_is_right_at_any_rate_of_distances(period_s, wall_period_s, lead_mps):
    inputs, closing = BareInputs(), 14 - lead_mps
    for count in range(40):
        gap = 70 - closing * period_s * count
        situation = inputs.situation(gap, 14.0, False, AebParameters(), 100 + wall_period_s * count)
    assert (situation.closing_mps, situation.conflicts) == (pytest.approx(closing), ())


def held_decisions(*changes, driver=True):
    ego = EgoVehicle("hero", 2, 2, 2, 1.5, DataSheet(max_braking_mps2=8.0))
    held, tick = HeldAnswer(), Tick(1, 1, 0.05, ego, (), Controls(0.3) if driver else None)
    for change in changes:
        vars(held).update(change)
        decision = held.decision(tick, 0.55)
        yield decision.state, decision.throttle, round(decision.brake, 6)


def test_an_acceleration_holds_and_only_a_negative_one_demands_anything():
    changes = {}, {"acceleration_mps2": -6.0}, {}, {"acceleration_mps2": -20.0}, {"acceleration_mps2": 2.0}
    assert list(held_decisions(*changes, driver=False)) == [
        ("cruise", 0.55, 0),
        *[("braking", 0, 0.75)] * 2,
        ("braking", 0, 1),
        ("cruise", 0.55, 0),
    ]
    with pytest.raises(InputError, match="must be finite"):
        list(held_decisions({"acceleration_mps2": math.nan}))


def test_a_warning_limits_no_throttle_and_counts_even_if_it_comes_with_the_braking():
    changes = {"pedals": (0, 0, 0), "warns": True}, {"warns": False}, {"pedals": (0, 0, 1), "warns": True}, {}
    assert list(held_decisions(*changes)) == [
        ("warning", 1, 0),
        ("cruise", 0, 0),
        ("warning", 0, 1),
        ("braking", 0, 1),
    ]
