"""The parts of a search that need no run: its space, its steering and its interval."""

import contextlib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import chi2, norm

from carla_aeb_braking.evaluation.campaign.plan import Plan
from carla_aeb_braking.evaluation.campaign.python_policy import PythonPolicy
from carla_aeb_braking.evaluation.campaign.twins import CaseResult
from carla_aeb_braking.evaluation.result import RunResult
from carla_aeb_braking.evaluation.search.dimensions import read_vary, values_at, vary_word
from carla_aeb_braking.evaluation.search.findings import FAR, failure_of
from carla_aeb_braking.evaluation.search.importance import Estimate, Proposal
from carla_aeb_braking.evaluation.search.options import SearchOptions
from carla_aeb_braking.evaluation.search.rate import learned
from carla_aeb_braking.evaluation.search.space import spaces_of
from carla_aeb_braking.evaluation.suites.judge import miss
from carla_aeb_braking.evaluation.summary import Summary, Verdict

with contextlib.suppress(ModuleNotFoundError):
    from carla_aeb_braking.evaluation.search.falsify import Descent

MIXED = """\
format: 1
families:
  - name: mixed
    sweep: {speed_kph: {from: 20, to: 60, step: 20}, side: [1, -1], lanes: [0, 2], weather: [dry, wet]}
    parameters: {gap_m: {draw: {from: 20, to: 30}}, right_m: {draw: {from: 0, to: "${$speed_kph / 60}"}}}
    scene:
      environment: $weather
      ego: {speed_kph: $speed_kph}
      actors: [{name: car, gap_m: $gap_m, right_m: "${$side * $right_m}", lanes_right: $lanes}]
"""


def space_of(suite, *vary, **options):
    plan = Plan(SearchOptions(suites=(suite,), policy=("none",), **options), [PythonPolicy.load("none")])
    [space] = spaces_of(plan, list(read_vary(vary)))
    return space


def test_ranges_and_draws_become_continuous_and_sides_and_lanes_do_not(folder):
    Path("mixed.yaml").write_text(MIXED)
    others = "side 1 or -1; lanes 0 or 2; weather dry or wet; gap_m 20 to 30"
    assert str(space_of("mixed.yaml")) == f"mixed: speed_kph 20 to 60; {others}"
    narrowed = space_of("mixed.yaml", case=("*-40kph-*",))
    assert (narrowed.fixed, narrowed.dimensions[0].name) == ({"speed_kph": 40}, "side")


def test_a_varied_value_changes_only_itself_in_the_users_conditions(folder):
    space = space_of("parked.yaml", "environment.friction=0.3..0.5", environment="rain")
    rain = space.point({"speed_kph": 20}, 0).case().scene.environment
    varied = space.point(values_at(space.dimensions, [0, 0.5]), 0).case().scene.environment
    assert rain.rain_mm_h > 0
    assert varied.as_data() == rain.as_data() | {"friction": 0.4}


@pytest.mark.parametrize("value", ["wet", "a,b", "x..y", "../car.yaml", "f(1)", "", -2.5, True])
def test_a_repeat_command_gives_the_very_value(value):
    [dimension] = read_vary([vary_word("name", value)])
    assert dimension.choices == (value,)


@pytest.mark.needs("optuna")
def test_a_descent_closes_in_on_low_margins_unless_they_are_unavoidable(folder):
    space = space_of("parked.yaml", "right_m=0..1")

    def share_near_the_least(avoidable):
        descent, distances = Descent(space, [0]), []
        while not descent.is_spent:
            for shares in descent.ask():
                distances.append(distance := float(np.hypot(shares[0] - 0.7, shares[1] - 0.3)))
                summary = Summary(margin_m=distance, conflict=True, avoidable=distance > 0.25 or avoidable)
                result = RunResult(Verdict.PASS, summary)
                descent.tell(shares, SimpleNamespace(kind=None, case=space.listed.case, result=result))
        return np.mean(np.array(distances[20:]) < 0.2)

    drawn_in = share_near_the_least(True)
    assert drawn_in > 3 * np.pi * 0.2**2  # Thrice what chance gives.
    assert share_near_the_least(False) < drawn_in / 2


def test_with_no_failure_in_sight_the_rate_is_sampled_mostly_plainly():
    def samples(places):
        return [(False, (margin, FAR, FAR)) for margin in 2 + np.tanh(places[:, 0])]

    assert learned(2, samples, 300, np.random.default_rng(0)).shares[0] > 0.5


def test_with_equal_weights_the_interval_is_the_exact_one_of_a_poisson_count():
    proposal = Proposal(np.zeros((2, 1)), np.ones((2, 1)), np.array([1.0, 0.0]))
    found = Estimate.of(proposal, np.zeros((1000, 1)), np.arange(1000) < 5)
    exact = chi2.ppf([0.025, 0.975], [10, 12]) / 2000
    assert (found.probability, found.low, found.high) == pytest.approx((0.005, *exact))


def test_plain_samples_get_the_exact_binomial_interval():
    found = Estimate.of(Proposal.plain(1), np.zeros((20, 1)), np.ones(20, bool))
    assert (found.probability, found.low, found.high) == pytest.approx((1, 0.025 ** (1 / 20), 1))


@pytest.mark.parametrize(
    ("rules", "kind"),
    [
        (["contact", "no_warning", "weak_demand_mps2"], None),
        (["contact", "braking_with_no_threat"], "needless braking"),
        (["no_warning"], "late or missing warning"),  # The criteria allow the contact.
    ],
)
def test_an_unavoidable_contact_excuses_only_what_comes_of_it(rules, kind):
    summary = Summary(collision=True, avoidable=False, threat_time_s=1.0)
    result = CaseResult(Verdict.FAIL, summary, rules, missed=list(map(miss, rules)))
    assert failure_of(result) == (kind and (kind, rules[-1]))


def test_the_interval_covers_a_rare_failure_on_two_sides():
    def samples(places):
        return [(margin < 0, (margin, FAR, FAR)) for margin in 3 - abs(places[:, 0])]

    truth, found = 2 * norm.cdf(-3), []
    for seed in range(40):
        random = np.random.default_rng(seed)
        proposal = learned(2, samples, 300, random)
        places = proposal.sample(180, random)
        found.append(Estimate.of(proposal, places, abs(places[:, 0]) > 3))
    assert sum(each.low < truth < each.high for each in found) >= 36
    assert np.mean([each.probability for each in found]) == pytest.approx(truth, rel=0.15)
    assert np.median([each.high for each in found]) < 4 * truth  # Plain sampling could not say under 0.012.
