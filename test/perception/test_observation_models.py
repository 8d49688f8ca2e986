"""Each sampler draws what its density scores."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from carla_aeb_braking.perception import (
    CarlaObservationModel,
    FactoredAgentObservationModel,
    GnssObservationModel,
    available_observation_models,
    build_observation_model,
    observation_models,
    register_observation_model,
)

DRAWS = 2000
# Two in plain sight, one behind the first, one out of range, and an empty slot.
AGENTS = np.array(
    [[1, 10, 0, 0.1, 3], [1, -8, 6, 3.1, 1], [1, 20, 0.5, 0, 2], [1, 0, -60, 0, 0], [0, 0, 0, 0, 0]], float
)


def drawn(model, clean):
    rng = np.random.default_rng(1)
    return np.array([model.perceive(clean, rng) for _ in range(DRAWS)])


@pytest.mark.parametrize("detect_prob", [0.5, 0.9])
def test_each_pattern_of_misses_is_as_frequent_as_the_density_says(detect_prob):
    model = FactoredAgentObservationModel(pose_std=0.7, detect_prob=detect_prob)
    flags = drawn(model, AGENTS.ravel()).reshape(DRAWS, 5, 5)[:, :, 0]
    counts, chances = [], []
    for pattern in itertools.product((0, 1), repeat=2):
        found = np.array([*pattern, 0, 0, 0])
        counts.append((flags == found).all(axis=1).sum())
        # A Gaussian integrates to its peak times sqrt(2 pi) std, and the density has left the 2 pi out.
        peak = math.exp(model.log_probability(AGENTS, AGENTS * found[:, None]))
        chances.append(peak * model.pose_std ** (4 * found.sum()))
    assert sum(counts) == DRAWS
    assert sum(chances) == pytest.approx(1)
    assert stats.chisquare(counts, DRAWS * np.array(chances)).pvalue > 0.01


def test_the_agents_noise_is_spread_as_the_density_says():
    model = FactoredAgentObservationModel(pose_std=0.7, detect_prob=0.8)
    both = [reading for reading in drawn(model, AGENTS.ravel()) if reading[0] == reading[5] == 1]
    peak = model.log_probability(AGENTS, model.render(AGENTS, noisy=False))
    drops = [2 * (peak - model.log_probability(AGENTS, reading)) for reading in both]
    assert stats.kstest(drops, stats.chi2(8).cdf).pvalue > 0.01


def test_the_gnss_noise_is_spread_as_the_density_says():
    model, clean = GnssObservationModel(2e-5), np.array([49.0, 8.0, 120.0])
    peak = model.log_probability(clean, clean)
    drops = [2 * (peak - model.log_probability(clean, reading)) for reading in drawn(model, clean)]
    assert stats.kstest(drops, stats.chi2(2).cdf).pvalue > 0.01


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_a_hidden_car_still_hides_others_in_any_slot_order(order):
    cars = np.array([[1, 10, 0, 0, 0], [1, 20, 2.5, 0, 0], [1, 30, 5, 0, 0]], float)[list(order)]
    model = FactoredAgentObservationModel(3, pose_std=1.0)
    rendered = model.render(cars.ravel(), noisy=False)
    assert [row[1] for row in rendered.reshape(3, 5) if row[0]] == [10]
    assert model.log_probability(cars.ravel(), rendered) == pytest.approx(math.log(0.95))


@pytest.mark.parametrize(
    ("model", "clean"),
    [(GnssObservationModel(), np.zeros(2)), (FactoredAgentObservationModel(), AGENTS.ravel())],
)
def test_a_sampler_follows_its_generator_or_else_the_global_seed(model, clean):
    def draw(global_seed, rng=None):
        np.random.seed(global_seed)  # noqa: NPY002
        return model.perceive(clean, rng).tolist()

    before = clean.copy()
    assert draw(1) == draw(1) != draw(2)
    assert draw(1, np.random.default_rng(7)) == draw(2, np.random.default_rng(7)) != draw(1)
    assert (clean == before).all()


@pytest.mark.parametrize("detect_prob", [0, 1])
def test_a_certain_outcome_costs_nothing_and_its_opposite_costs_the_floor(detect_prob):
    model = FactoredAgentObservationModel(1, pose_std=1.0, detect_prob=detect_prob)
    scores = [model.log_probability(AGENTS[0], AGENTS[0] * found) for found in (detect_prob, 1 - detect_prob)]
    assert scores == [0, -50]
    assert model.perceive(AGENTS[0], np.random.default_rng(0))[0] == detect_prob


def test_a_users_model_joins_the_catalog(monkeypatch):
    monkeypatch.setattr(observation_models, "_CATALOG", {})

    @register_observation_model("speed", "scaled")
    class Scaled(CarlaObservationModel):
        def __init__(self, factor):
            self.factor = factor

        def perceive(self, clean_channel):
            return clean_channel * self.factor

    model = build_observation_model("speed", "scaled", factor=2)
    assert available_observation_models("speed") == ["scaled"]
    assert (type(model), model.perceive(3), model.supports_density) == (Scaled, 6, False)
    with pytest.raises(NotImplementedError, match="Scaled"):
        model.log_probability(3, 6)
