"""How often the interval of `--aim rate` holds a probability that is known in closed form.

Run it with: python -m benchmarks.search_rate [REPEATS [BUDGET]]. A formula gives the margin.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable

import numpy as np
from scipy.special import ndtr

from carla_aeb_braking.evaluation.search.findings import FAR
from carla_aeb_braking.evaluation.search.importance import Array, Estimate
from carla_aeb_braking.evaluation.search.rate import learned

Margin = Callable[[Array], Array]
# Each has its dimensions, its margin at standard normal places, and the probability that this is negative.
PROBLEMS: dict[str, tuple[int, Margin, float]] = {
    "common": (2, lambda z: 0.5 - z[:, 0], ndtr(-0.5)),
    "one tail": (2, lambda z: 2.5 - z[:, 0], ndtr(-2.5)),
    "sum of six": (6, lambda z: 3 - z.sum(axis=1) / math.sqrt(6), ndtr(-3)),
    "far tail": (3, lambda z: 4 - z[:, 0], ndtr(-4)),
    "two tails": (3, lambda z: 2.8 - abs(z[:, 0]), 2 * ndtr(-2.8)),
    "corner of a box": (4, lambda z: ndtr(z[:, :3]).sum(axis=1) - 0.3, 0.3**3 / 6),
    "ball in a box": (
        4,
        lambda z: np.linalg.norm(ndtr(z[:, :3]) - 0.4, axis=1) - 0.1,
        4 / 3 * math.pi * 0.1**3,
    ),
    "band with no lead": (
        2,
        lambda z: np.where(abs(ndtr(z[:, 0]) - 0.3) < 0.005, -1, 3 + ndtr(z[:, 1])),
        0.01,
    ),
    # The method's settings were chosen on those above, and never on these.
    "either of three": (5, lambda z: 3 - z[:, :3].max(axis=1), 1 - ndtr(3) ** 3),
    "both of two": (4, lambda z: 1.5 - z[:, :2].min(axis=1), ndtr(-1.5) ** 2),
    "outside a circle": (3, lambda z: 3.3 - np.hypot(z[:, 0], z[:, 1]), math.exp(-(3.3**2) / 2)),
}


def estimate(dimensions: int, margin: Margin, budget: int, seed: int) -> Estimate:
    random, spent = np.random.default_rng(seed), []

    def samples(places: Array) -> list[tuple[bool, tuple[float, ...]]]:
        spent.append(len(places))
        return [(each < 0, (each, FAR, FAR)) for each in margin(places).tolist()]

    proposal = learned(dimensions, samples, budget, random)
    places = proposal.sample(budget - sum(spent), random)
    return Estimate.of(proposal, places, margin(places) < 0)


def main(repeats: int = 400, budget: int = 300) -> None:
    print(
        f"{repeats} estimates of {budget} runs each. The gain is the plain runs that are as precise, a run."
    )
    print(f"{'':18}{'truth':>9}{'mean':>9}{'covered':>9}{'high/low':>9}{'gain':>8}")
    for name, (dimensions, margin, truth) in PROBLEMS.items():
        found = [estimate(dimensions, margin, budget, seed) for seed in range(repeats)]
        values = np.array([each.probability for each in found])
        covered = np.mean([each.low <= truth <= each.high for each in found])
        width = np.median([each.high / each.low if each.low else math.inf for each in found])
        gain = truth * (1 - truth) / np.mean((values - truth) ** 2) / budget
        print(f"{name:18}{truth:9.2g}{values.mean():9.2g}{covered:9.1%}{width:9.1f}{gain:8.1f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
