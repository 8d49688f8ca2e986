"""Constraints, probability distributions and large variation files."""

import math
import pickle
import statistics

import pytest
from pytest import approx

from carla_aeb_braking.cli import main
from carla_aeb_braking.evaluation.suites import load_suite
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.scenario.openscenario.constraints import OutsideConstraints
from carla_sensor_sim.scenario.openscenario.variations import one_variant, read_variation


@pytest.fixture
def constrained(x, write):
    """``b`` must be less than ``half``, which is half of ``a``."""

    def declared(name, value, inside="", kind="double"):
        return x.tag("ParameterDeclaration", inside, name=name, parameterType=kind, value=value)

    rule = x.tag("ConstraintGroup/ValueConstraint", rule="lessThan", value="$half")
    head = declared("a", 10) + declared("half", "${$a / 2}") + declared("b", 1, rule)
    head += declared("c", 0) + declared("n", 0, kind="int")
    write(
        x.scenario(
            head=x.tag("ParameterDeclarations", head), init=x.ego("$a") + x.start("Other", x.lane(-2, 99))
        )
    )
    return lambda distributions: write(x.variation(distributions), "sweep.xosc")


def test_a_combination_outside_a_constraint_is_skipped_by_name(x, constrained, capsys):
    path = constrained(x.sweep("a", 4, 8, 4) + x.sweep("b", 1, 3, 2))
    assert main(["campaign", str(path), "--list"]) == 0
    listed, told = capsys.readouterr()
    assert [line.split("/")[1] for line in listed.split()] == [
        "sweep-a_4-b_1",
        "sweep-a_8-b_1",
        "sweep-a_8-b_3",
    ]
    assert "skipped sweep-a_4-b_3: b: must be lessThan 2.0, not 3.0" in told
    with pytest.raises(OutsideConstraints, match="sweep-a_4-b_3 is outside a constraint"):
        one_variant(path, "sweep-a_4-b_3")
    with pytest.raises(OutsideConstraints):
        load_suite(path).families[0].case({"a": 5, "b": 2.6})
    with pytest.raises(InputError, match="allow no run"):
        load_suite(constrained(x.sweep("b", 5, 6, 1)))


def test_a_large_variation_reads_its_scenes_when_they_are_needed(x, constrained):
    cases = load_suite(constrained(x.sweep("a", 3, 42, 1) + x.sweep("c", 1, 300, 1))).cases
    assert len(cases) == 12_000
    assert sum(case.is_read for case in cases) < 400
    assert (cases[-1].name, cases[-1].is_read) == ("sweep-a_42-c_300", False)
    assert pickle.loads(pickle.dumps(cases[-1])).speed_kph == approx(42 * 3.6)
    assert cases[-2].values == {"a": 42, "c": 299}


def drawn(x, write, name, distribution, seed=7):
    inside = x.tag("StochasticDistribution", distribution, parameterName=name)
    inside = x.tag("ScenarioFile", filepath="mine.xosc") + x.tag(
        "Stochastic", inside, numberOfTestRuns=1500, randomSeed=seed
    )
    variation = read_variation(write(x.document(x.tag("ParameterValueDistribution", inside)), "drawn.xosc"))
    return [variant.values[name] for variant in variation.variants()]


def test_draws_have_the_moments_of_their_distribution(x, write, constrained):
    def limits(low, high):
        return x.tag("Range", lowerLimit=low, upperLimit=high)

    bins = x.tag("Bin", limits(0, 2), weight=3) + x.tag("Bin", limits(4, 6), weight=1)
    elements = x.tag("Element", value=1, weight=1) + x.tag("Element", value=5, weight=3)
    half_normal = x.tag("NormalDistribution", limits(0, 99), expectedValue=0, variance=4)
    for name, distribution, mean, variance in (
        ("c", x.tag("UniformDistribution", limits(2, 8)), 5, 3),
        ("n", x.tag("UniformDistribution", limits(1, 3)), 2, 2 / 3),
        ("c", x.tag("NormalDistribution", expectedValue=-3, variance=4), -3, 4),
        ("c", half_normal, 2 * math.sqrt(2 / math.pi), 4 * (1 - 2 / math.pi)),
        ("c", x.tag("LogNormalDistribution", expectedValue=10, variance=4), 10, 4),
        ("n", x.tag("PoissonDistribution", expectedValue=3), 3, 3),
        ("c", x.tag("Histogram", bins), 2, 3 + 1 / 3),
        ("c", x.tag("ProbabilityDistributionSet", elements), 4, 3),
    ):
        values = drawn(x, write, name, distribution)
        assert statistics.fmean(values) == approx(mean, abs=4 * math.sqrt(variance / 1500)), distribution
        assert statistics.pvariance(values) == approx(variance, rel=0.15), distribution
    assert values == drawn(x, write, name, distribution) != drawn(x, write, name, distribution, seed=8)
