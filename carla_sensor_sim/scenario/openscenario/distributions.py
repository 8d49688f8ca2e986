"""The probability distributions of a variation file."""

from __future__ import annotations

import math

from carla_sensor_sim.inputs.distributions import (
    Choice,
    Distribution,
    Histogram,
    LogNormal,
    Normal,
    Poisson,
    Rounded,
    Uniform,
)
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.expressions import literal
from carla_sensor_sim.inputs.parameters import plain_number
from carla_sensor_sim.scenario.openscenario.nodes import Node


def read_range(holder: Node) -> tuple[float, float]:
    node = holder.one_of("Range")
    low, high = (node.number(name, low=-math.inf, high=math.inf) for name in ("lowerLimit", "upperLimit"))
    return low, high


def uniform(low: float, high: float, is_whole: bool) -> Distribution:
    if (
        is_whole and math.ceil(low) <= high
    ):  # Half a step more at each end makes the ends as likely as the rest.
        return Rounded(Uniform(math.ceil(low) - 0.499999, math.floor(high) + 0.499999))
    return Uniform(low, high)


def read_distribution(holder: Node, is_whole: bool) -> Distribution:
    """Of a ``<StochasticDistribution>``. With ``is_whole`` it gives whole numbers."""
    node = holder.one_of(
        *("ProbabilityDistributionSet", "UniformDistribution", "Histogram"),
        *("NormalDistribution", "LogNormalDistribution", "PoissonDistribution"),
    )
    try:
        if node.tag == "UniformDistribution":
            return uniform(*read_range(node), is_whole)
        if node.tag == "ProbabilityDistributionSet":
            return _choice(node.children("Element"))
        return Rounded(_of_numbers(node)) if is_whole else _of_numbers(node)
    except InputError:
        raise
    except ValueError as error:
        raise node.error(str(error)) from None


def _choice(elements: list[Node]) -> Choice:
    for element in elements:
        element.skip("value")  # It may be an expression of the scenario's parameters.
    values = (plain_number(literal(element.element.string("value"))) for element in elements)
    return Choice(tuple(values), tuple(element.number("weight") for element in elements))


def _of_numbers(node: Node) -> Distribution:
    if node.tag == "Histogram":
        bins = node.children("Bin")
        return Histogram(tuple(map(read_range, bins)), tuple(each.number("weight") for each in bins))
    mean, limits = node.number("expectedValue"), read_range(node) if node.child("Range") else ()
    if node.tag == "PoissonDistribution":
        return Poisson(mean, *limits)
    kind = Normal if node.tag == "NormalDistribution" else LogNormal
    return kind(mean, math.sqrt(node.number("variance", low=0)), *limits)
