"""Distributions of a parameter's value. Each turns a share between 0 and 1 into a value."""

from __future__ import annotations

import abc
import bisect
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from carla_sensor_sim.inputs.expressions import Scalar

_MOST_EVENTS = 1e9


class Distribution(abc.ABC):
    """One whose figures make no sense raises `ValueError` when it is made."""

    @abc.abstractmethod
    def quantile(self, share: float) -> Scalar:
        """The value that this share of all draws does not exceed."""


@dataclass(frozen=True)
class Uniform(Distribution):
    """Every number between the two is equally likely."""

    low: float
    high: float

    def __post_init__(self) -> None:
        _check_limits(self.low, self.high)

    def quantile(self, share: float) -> float:
        return (1 - share) * self.low + share * self.high


@dataclass(frozen=True)
class Normal(Distribution):
    """A normal distribution, of which only the part between the limits is drawn."""

    mean: float
    deviation: float
    low: float = -math.inf
    high: float = math.inf

    def __post_init__(self) -> None:
        _check_limits(self.low, self.high)
        if self.deviation < 0:
            raise ValueError("the deviation must not be negative")

    def quantile(self, share: float) -> float:
        if self.deviation and self.low < self.high:
            from scipy.special import ndtr, ndtri  # A hundred times as fast as truncnorm, for one value.

            limits = [(limit - self.mean) / self.deviation for limit in (self.low, self.high)]
            first, last = map(ndtr, limits)
            if last - first > 1e-4:
                score = ndtri(first + share * (last - first))
            else:
                score = _stats().truncnorm.ppf(share, *limits)
            value = self.mean + self.deviation * float(score)
        else:
            value = self.mean
        return min(max(value, self.low), self.high)


@dataclass(frozen=True)
class LogNormal(Normal):
    """Its logarithm is normal. The mean and the deviation are those of the value, not of the logarithm."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.mean <= 0 or self.high <= 0:
            raise ValueError("the mean and the upper limit must be more than 0")

    def quantile(self, share: float) -> float:
        variance = 2 * math.log(math.hypot(1, self.deviation / self.mean))
        low = math.log(self.low) if self.low > 0 else -math.inf
        logarithm = Normal(math.log(self.mean) - variance / 2, math.sqrt(variance), low, math.log(self.high))
        return min(max(math.exp(logarithm.quantile(share)), self.low), self.high)


@dataclass(frozen=True)
class Poisson(Distribution):
    """A count of events, of which only those between the limits are drawn."""

    mean: float
    low: float = -math.inf
    high: float = math.inf

    def __post_init__(self) -> None:
        _check_limits(self.low, self.high)
        if not 0 < self.mean <= _MOST_EVENTS:
            raise ValueError(f"the mean must be more than 0, and at most {_MOST_EVENTS:g}")
        below, within = self._shares()
        if within <= below:
            raise ValueError("no count between the limits is likely enough to be drawn")

    def quantile(self, share: float) -> int:
        below, within = self._shares()
        share = min(below + share * (within - below), math.nextafter(1, 0))
        return max(int(_stats().poisson.ppf(share, self.mean)), math.ceil(max(self.low, 0)))

    def _shares(self) -> Any:
        return _stats().poisson.cdf([math.ceil(max(self.low, 0)) - 1, self.high], self.mean)


@dataclass(frozen=True)
class Histogram(Distribution):
    """A bin is chosen by its weight, and every number in it is then equally likely."""

    bins: tuple[tuple[float, float], ...]
    weights: tuple[float, ...]

    def __post_init__(self) -> None:
        _check_weights(self.weights)
        for low, high in self.bins:
            _check_limits(low, high)

    def quantile(self, share: float) -> float:
        index, within = _weighted(self.weights, share)
        return Uniform(*self.bins[index]).quantile(within)


@dataclass(frozen=True)
class Choice(Distribution):
    """One of some values. Without weights all are equally likely."""

    values: tuple[Scalar, ...]
    weights: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        _check_weights(self.weights or [1] * len(self.values))

    def quantile(self, share: float) -> Scalar:
        if self.weights:
            return self.values[_weighted(self.weights, share)[0]]
        return self.values[min(int(share * len(self.values)), len(self.values) - 1)]


@dataclass(frozen=True)
class Rounded(Distribution):
    """For a parameter whose type is a whole number."""

    inner: Distribution

    def quantile(self, share: float) -> int:
        return round(float(self.inner.quantile(share)))


def _stats() -> Any:
    import scipy.stats  # It is slow to import, and few files need it.

    return scipy.stats


def _check_limits(low: float, high: float) -> None:
    if low > high:
        raise ValueError(f"the lower limit, {low:g}, is above the upper, {high:g}")


def _check_weights(weights: Sequence[float]) -> None:
    if not 0 < sum(weights) < math.inf or min(weights) < 0:
        raise ValueError("it needs a value with a weight above 0, and no negative weight")


def _weighted(weights: Sequence[float], share: float) -> tuple[int, float]:
    """The index that the share falls to, and the share of that index's weight which lies below it."""
    ends = list(itertools.accumulate(weights))
    place = min(share * ends[-1], math.nextafter(ends[-1], 0))
    index = bisect.bisect_right(ends, place)
    return index, 1 - (ends[index] - place) / weights[index]
