"""Importance sampling: a proposal that leans towards failures, and the estimate that undoes the lean.

All of it is in standard normal space, where each parameter is the normal score of its share.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

Array = NDArray[np.float64]
CONFIDENCE = 0.95
PLAIN_SHARE = 0.2
"""So much is drawn from the distributions themselves, which bounds every weight by its inverse."""
_KEPT_SPREAD = 0.7
_LEAST_DEVIATION = 0.6


@dataclass(frozen=True)
class Proposal:
    """A mixture of the standard normal distribution and of normal ones about ``centres``."""

    centres: Array
    """(count, dimensions)."""
    deviations: Array
    shares: Array
    """Of each centre. They add up to 1."""

    @classmethod
    def plain(cls, dimensions: int) -> Proposal:
        return cls(np.zeros((1, dimensions)), np.ones(dimensions), np.ones(1))

    @classmethod
    def about(cls, places: Array, weights: Array) -> Proposal:
        """Each place keeps a centre of its own, so that separate regions of failure are all sampled."""
        shares = np.sqrt(weights) / np.sqrt(weights).sum()  # Tempered, or one place could have it all.
        mean = shares @ places
        spread = np.sqrt(shares @ (places - mean) ** 2)
        deviations = np.clip(spread, _LEAST_DEVIATION, 1.0)
        return cls(mean + _KEPT_SPREAD * (places - mean), deviations, shares)

    def sample(self, count: int, random: np.random.Generator) -> Array:
        plain = random.standard_normal((count, len(self.deviations)))
        leaning = (
            self.centres[random.choice(len(self.shares), count, p=self.shares)] + self.deviations * plain
        )
        return np.where(random.random((count, 1)) < PLAIN_SHARE, plain, leaning)

    def weights(self, places: Array) -> Array:
        """How much likelier each place is under the distributions than under the proposal."""
        plain = stats.norm.logpdf(places).sum(axis=1)
        about = stats.norm.logpdf(places[:, None], self.centres, self.deviations).sum(axis=2)
        leaning = special.logsumexp(about, b=self.shares, axis=1)
        return np.exp(-np.logaddexp(np.log(PLAIN_SHARE), np.log(1 - PLAIN_SHARE) + leaning - plain))


@dataclass(frozen=True)
class Estimate:
    """A probability with its confidence interval."""

    probability: float
    low: float
    high: float

    @classmethod
    def of(cls, weights: Array, failed: NDArray[np.bool_], heaviest: float) -> Estimate:
        """By the gamma interval of Fay and Feuer, since a weighted count of rare events is skewed.

        Its upper end allows for one more failure. That weighs as much as the heaviest that was seen, or,
        with none, as the ``heaviest`` that there could be.
        """
        terms, tail = weights * failed / len(weights), (1 - CONFIDENCE) / 2
        mean, variance = terms.sum(), (terms**2).sum()
        more = terms.max() or heaviest / len(weights)
        low = _gamma_quantile(tail, mean, variance) if mean else 0.0
        high = _gamma_quantile(1 - tail, mean + more, variance + more**2)
        return cls(*(min(float(each), 1.0) for each in (mean, low, high)))

    def __str__(self) -> str:
        return f"{self.probability:.3g} ({CONFIDENCE:.0%} interval {self.low:.3g} to {self.high:.3g})"


def _gamma_quantile(share: float, mean: float, variance: float) -> float:
    return float(stats.gamma.ppf(share, mean**2 / variance, scale=variance / mean))
