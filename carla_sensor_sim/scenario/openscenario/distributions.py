"""The probability distributions of a variation file."""

from __future__ import annotations

import abc
import itertools
import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import TYPE_CHECKING

from carla_sensor_sim.inputs.expressions import Scalar, literal
from carla_sensor_sim.inputs.parameters import plain_number

if TYPE_CHECKING:
    from carla_sensor_sim.scenario.openscenario.nodes import Node

_LEAST_SHARE = 1e-12


class Distribution(abc.ABC):
    """How likely each value of one parameter is."""

    is_numeric = True

    @abc.abstractmethod
    def quantile(self, share: float) -> Scalar:
        """The value that this share of all draws lies at or before, for a share between 0 and 1."""


@dataclass(frozen=True)
class Histogram(Distribution):
    """Even within each of its ranges. One range makes it uniform."""

    ranges: tuple[tuple[float, float], ...]
    weights: tuple[float, ...] = (1.0,)

    def quantile(self, share: float) -> Scalar:
        index, within = _chosen(self.weights, share)
        low, high = self.ranges[index]
        return (1 - within) * low + within * high


@dataclass(frozen=True)
class WeightedSet(Distribution):
    """Listed values, each as likely as its weight."""

    values: tuple[Scalar, ...]
    weights: tuple[float, ...]
    is_numeric = False

    def quantile(self, share: float) -> Scalar:
        return self.values[_chosen(self.weights, share)[0]]


@dataclass(frozen=True)
class Normal(Distribution):
    """Cut off at its limits. With ``of_logarithm``, all four numbers are those of the value's logarithm."""

    mean: float
    deviation: float
    low: float
    high: float
    of_logarithm: bool = False

    def quantile(self, share: float) -> Scalar:
        from scipy.special import ndtr, ndtri  # Slow to import, and few files draw.

        value = self.mean
        if self.deviation:
            # Shares near 1 have few digits, so limits in the upper tail are mirrored into the lower.
            deviation = -self.deviation if self.low > self.mean else self.deviation
            first, last = (ndtr((limit - self.mean) / deviation) for limit in (self.low, self.high))
            value += deviation * float(ndtri(_between(first, last, share)))
        value = min(max(value, self.low), self.high) if math.isfinite(value) else self._nearest_limit
        return math.exp(value) if self.of_logarithm else value

    @property
    def _nearest_limit(self) -> float:
        return min(max(self.mean, self.low), self.high)


@dataclass(frozen=True)
class Poisson(Distribution):
    """Of the whole numbers from ``low`` to ``high``."""

    mean: float
    low: int
    high: int

    def quantile(self, share: float) -> Scalar:
        from scipy.special import pdtr

        wanted = _between(pdtr(self.low - 1, self.mean) if self.low else 0, pdtr(self.high, self.mean), share)
        return self.low + bisect_left(range(self.low, self.high), wanted, key=lambda k: pdtr(k, self.mean))


@dataclass(frozen=True)
class Rounded(Distribution):
    """For a parameter whose type is a whole number."""

    inner: Distribution

    def quantile(self, share: float) -> Scalar:
        return round(float(self.inner.quantile(share)))


def read_range(holder: Node) -> tuple[float, float]:
    node = holder.one_of("Range")
    low, high = (node.number(name, low=-math.inf, high=math.inf) for name in ("lowerLimit", "upperLimit"))
    return low, high


def uniform(low: float, high: float, is_whole: bool) -> Distribution:
    if is_whole:  # Half a step more at each end makes the ends as likely as the rest.
        return Rounded(Histogram(((math.ceil(low) - 0.499999, math.floor(high) + 0.499999),)))
    return Histogram(((low, high),))


def read_distribution(holder: Node, is_whole: bool) -> Distribution:
    """Of a ``<StochasticDistribution>``."""
    node = holder.one_of(
        *("ProbabilityDistributionSet", "UniformDistribution", "Histogram"),
        *("NormalDistribution", "LogNormalDistribution", "PoissonDistribution"),
    )
    if node.tag == "UniformDistribution":
        return uniform(*_limits(node), is_whole)
    if node.tag == "ProbabilityDistributionSet":
        elements = node.children("Element")
        for element in elements:
            element.skip("value")  # It may be an expression of the scenario's parameters.
        values = (plain_number(literal(element.element.string("value"))) for element in elements)
        return WeightedSet(tuple(values), _weights(node, elements))
    if node.tag == "Histogram":
        bins = node.children("Bin")
        found: Distribution = Histogram(tuple(map(_limits, bins)), _weights(node, bins))
    else:
        found = _about_a_mean(node)
    return Rounded(found) if is_whole else found


def _about_a_mean(node: Node) -> Distribution:
    low, high = _limits(node) if node.child("Range") else (-math.inf, math.inf)
    mean = node.number("expectedValue")
    if node.tag == "NormalDistribution":
        return Normal(mean, math.sqrt(node.number("variance", low=0)), low, high)
    if mean <= 0 or high <= 0:
        raise node.error("its expectedValue and its upper limit must be more than 0")
    if node.tag == "PoissonDistribution":
        first = math.ceil(max(low, 0))
        last = math.floor(min(high, first + mean + 40 * math.sqrt(mean) + 40))
        if last < first:
            raise node.error("its range holds no whole number")
        return Poisson(mean, first, last)
    variance = math.log1p(node.number("variance", low=0) / mean / mean)
    lowest = math.log(low) if low > 0 else -math.inf
    return Normal(math.log(mean) - variance / 2, math.sqrt(variance), lowest, math.log(high), True)


def _limits(node: Node) -> tuple[float, float]:
    low, high = read_range(node)
    if high < low:
        raise node.error(f"its upper limit {high:g} is below its lower limit {low:g}")
    return low, high


def _weights(node: Node, parts: list[Node]) -> tuple[float, ...]:
    if not any(weights := tuple(part.number("weight", low=0) for part in parts)):
        raise node.error("has nothing with a weight of more than 0")
    return weights


def _between(first: float, last: float, share: float) -> float:
    return first + (last - first) * min(max(share, _LEAST_SHARE), 1 - _LEAST_SHARE)


def _chosen(weights: tuple[float, ...], share: float) -> tuple[int, float]:
    """The index of the weight that the share falls in, and how far through it."""
    sums = list(itertools.accumulate(weights))
    index = bisect_left(sums, wanted := _between(0.0, sums[-1], share))
    return index, 1 - (sums[index] - wanted) / weights[index]
