"""Optuna's tree-structured Parzen estimator, over shares between 0 and 1."""

from __future__ import annotations

import warnings
from collections.abc import Sequence

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from scipy.stats import qmc

from carla_aeb_braking.evaluation.search.dimensions import Dimension

Shares = tuple[float, ...]
# Trouble gathers at the ends of a range, which the estimator would only ever approach. So it searches a
# little beyond them, and the first runs spread wider still. A share beyond an end is played at that end.
_BEYOND, _FIRST_BEYOND = 0.05, 0.2


class Optimiser:
    """Proposes places at which a score may be low. One seed and one history give one proposal."""

    def __init__(self, dimensions: Sequence[Dimension], seed: Sequence[int]) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._distributions = {str(index): _distribution(each) for index, each in enumerate(dimensions)}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            sampler = optuna.samplers.TPESampler(
                n_startup_trials=0, multivariate=True, seed=int(np.random.default_rng(seed).integers(2**32))
            )
        self._study = optuna.create_study(sampler=sampler)

    def ask(self) -> Shares:
        trial = self._study.ask(self._distributions)
        # Every result comes through `tell`, whoever proposed its place.
        self._study.tell(trial, state=optuna.trial.TrialState.FAIL)
        return tuple(trial.params[name] for name in self._distributions)

    def tell(self, shares: Shares, score: float) -> None:
        place = {
            name: each.choices[min(max(int(share * len(each.choices)), 0), len(each.choices) - 1)]
            if isinstance(each, CategoricalDistribution)
            else share
            for (name, each), share in zip(self._distributions.items(), shares, strict=True)
        }
        self._study.add_trial(
            optuna.create_trial(params=place, distributions=self._distributions, value=score)
        )


def spread_out(count: int, dimensions: int, seed: Sequence[int]) -> list[Shares]:
    """Places that cover the space evenly, for the runs before there is anything to learn from."""
    if not dimensions:
        return [()] * count
    places = qmc.LatinHypercube(dimensions, seed=np.random.default_rng(seed)).random(count)
    stretched = np.clip((1 + 2 * _FIRST_BEYOND) * places - _FIRST_BEYOND, -_BEYOND, 1 + _BEYOND)
    return list(map(tuple, stretched.tolist()))


def _distribution(dimension: Dimension) -> BaseDistribution:
    if dimension.is_ordered:
        return FloatDistribution(-_BEYOND, 1 + _BEYOND)
    count = len(dimension.choices)
    return CategoricalDistribution([(index + 0.5) / count for index in range(count)])
