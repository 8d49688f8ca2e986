"""Importance sampling: a proposal that leans towards failures, and the estimate that undoes the lean.

All of it is in standard normal space, where each parameter is the normal score of its share.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

Array = NDArray[np.float64]
CONFIDENCE = 0.95
# Of the samples. Those from the distributions themselves bound every weight by the inverse of their share.
_PLAIN, _WIDE, _NARROW, _SHIFTED = 0.15, 0.2, 0.2, 0.45
_WIDE_DEVIATION = 2.0
_UNSEEN_WEIGHT = 3.0
_LEAST_DEVIATION = 0.1
_LEAST_FAILURES, _LEAST_FAILED_SHARE = 12, 0.05


@dataclass(frozen=True)
class Proposal:
    """A mixture of normal distributions, of which the first is the standard one."""

    centres: Array
    """(count, dimensions), like the deviations."""
    deviations: Array
    shares: Array
    """Of each centre. They add up to 1."""

    @classmethod
    def plain(cls, dimensions: int) -> Proposal:
        return cls(np.zeros((1, dimensions)), np.ones((1, dimensions)), np.ones(1))

    @classmethod
    def about(cls, places: Array, weights: Array) -> Proposal:
        """With the mean and at least the spread of the weighted places.

        Where they spread wider than the distributions, each keeps a centre of its own, so that separate
        regions of failure are all sampled. A narrow part serves a small region in the midst of the space,
        and a wide one those that have not been seen.
        """
        shares = np.sqrt(weights) / np.sqrt(weights).sum()  # Tempered, or one place could have it all.
        mean = shares @ places
        variance = np.maximum(shares @ (places - mean) ** 2, _LEAST_DEVIATION**2)
        # A shift that chance could explain is dropped: along a parameter of no effect it only adds noise.
        shift = mean * np.maximum(1 - variance * (shares**2).sum() / np.maximum(mean**2, 1e-12), 0)
        own = shift + np.sqrt(np.maximum(1 - 1 / variance, 0)) * (places - mean)
        narrow = np.sqrt(np.minimum(2 * variance, 1))
        return cls(
            np.vstack([np.zeros((2, len(mean))), shift, own]),
            np.vstack([np.ones_like(mean), np.full_like(mean, _WIDE_DEVIATION), narrow, np.ones_like(own)]),
            np.r_[_PLAIN, _WIDE, _NARROW, _SHIFTED * shares],
        )

    @property
    def is_plain(self) -> bool:
        return len(self.shares) == 1

    def hedged(self) -> Proposal:
        """With half of the samples handed back to the distributions themselves."""
        return replace(self, shares=(self.shares + np.eye(len(self.shares))[0]) / 2)

    def sample(self, count: int, random: np.random.Generator) -> Array:
        parts = random.choice(len(self.shares), count, p=self.shares)
        return self.centres[parts] + self.deviations[parts] * random.standard_normal(
            self.centres[parts].shape
        )

    def weights(self, places: Array) -> Array:
        """How much likelier each place is under the distributions than under the proposal."""
        parts = [
            stats.norm.logpdf(places, *part).sum(axis=1)
            for part in zip(self.centres, self.deviations, strict=True)
        ]
        return np.exp(parts[0] - special.logsumexp(parts, b=self.shares[:, None], axis=0))


@dataclass(frozen=True)
class Estimate:
    """A probability with its confidence interval."""

    probability: float
    low: float
    high: float

    @classmethod
    def of(cls, proposal: Proposal, places: Array, failed: NDArray[np.bool_]) -> Estimate:
        """From independent samples, by the gamma interval of Fay and Feuer for a weighted count of events.

        Its upper end allows for one more failure. Where the proposal has found the failures, that weighs a
        few times the heaviest of them. Where it has not, it weighs as much as any place can.
        Plain samples have no weights, and get the exact binomial interval.
        """
        if not len(places):
            return cls(0.0, 0.0, 1.0)
        if proposal.is_plain:
            low, high = stats.binomtest(int(failed.sum()), len(failed)).proportion_ci(CONFIDENCE)
            return cls(float(failed.mean()), float(low), float(high))
        terms, tail = proposal.weights(places) * failed / len(places), (1 - CONFIDENCE) / 2
        mean, variance = terms.sum(), (terms**2).sum()
        is_found = failed.sum() >= max(_LEAST_FAILURES, _LEAST_FAILED_SHARE * len(places))
        more = min(_UNSEEN_WEIGHT * terms.max() if is_found else np.inf, 1 / proposal.shares[0] / len(places))
        low = _gamma_quantile(tail, mean, variance) if mean else 0.0
        high = _gamma_quantile(1 - tail, mean + more, variance + more**2)
        return cls(*(min(float(each), 1.0) for each in (mean, low, high)))

    def among(self, share: float) -> Estimate:
        """For only that share of all cases, which holds every failure."""
        return Estimate(*(min(each / share, 1.0) for each in (self.probability, self.low, self.high)))

    def __str__(self) -> str:
        if not self.probability:
            return f"at most {self.high:.3g} (the upper end of its {CONFIDENCE:.0%} interval)"
        return f"{self.probability:.3g} ({CONFIDENCE:.0%} interval {self.low:.3g} to {self.high:.3g})"


def _gamma_quantile(share: float, mean: float, variance: float) -> float:
    return float(stats.gamma.ppf(share, mean**2 / variance, scale=variance / mean))
