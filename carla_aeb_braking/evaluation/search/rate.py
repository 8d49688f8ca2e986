"""How often a family fails, when its parameters follow their distributions."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace

import numpy as np
from scipy.special import ndtr

from carla_aeb_braking.evaluation.search.dimensions import values_at
from carla_aeb_braking.evaluation.search.findings import distances, open_ways
from carla_aeb_braking.evaluation.search.importance import Array, Estimate, Proposal
from carla_aeb_braking.evaluation.search.outcome import SearchOutcome, counted, findings_in
from carla_aeb_braking.evaluation.search.space import SearchPoint, Space
from carla_aeb_braking.evaluation.search.trials import Trial, Trials
from carla_aeb_braking.evaluation.summary import Verdict
from carla_sensor_sim.inputs.errors import InputError

LEAST_RUNS = 20
_LEARNING_ROUNDS = 4
_ROUND_SHARE = 0.1
_ELITE_SHARE, _LEAST_ELITE = 0.3, 4
_MOST_CENTRES = 100
# Shares of runs that fail, and the least count that a share is believed on.
_COMMON, _REACHED, _FEW = 0.15, 0.08, 3
_CASES_FOR_VALIDITY = 2000
_MOST_POINTS_A_RUN = 50
Sample = tuple[bool, tuple[float, ...]]
"""Whether a run failed, and its `distances` from failing."""


def check_budget(spaces: list[Space], budget: int) -> None:
    if budget < (least := LEAST_RUNS * len(spaces)):
        raise InputError(f"--budget: a rate takes at least {LEAST_RUNS} runs a family, so {least} here")


def rate(spaces: list[Space], trials: Trials, seed: int) -> SearchOutcome:
    lines, figures = [], []
    for index, space in enumerate(spaces):
        random = np.random.default_rng([seed, index])
        failing, avoidable, runs = _rates(space, trials, trials.remaining // (len(spaces) - index), random)
        lines.append(f"{space.name} fails with a probability of {failing}.")
        if avoidable != failing:
            lines.append(f"{space.name}, without the contacts that nothing could avoid: {avoidable}.")
        where = {"suite": space.listed.case.suite, "family": space.name, "runs": runs}
        figures.append(where | asdict(failing) | {"without_unavoidable": asdict(avoidable)})
    headline = lines.pop(0) if len(spaces) == 1 else f"Estimated {counted(len(spaces), 'rate')} of failure."
    lines.append("Runs may be steered towards failures, so the share of them that failed is no rate.")
    return SearchOutcome(headline, findings_in(trials.played), lines, {"rates": figures})


def _rates(
    space: Space, trials: Trials, budget: int, random: np.random.Generator
) -> tuple[Estimate, Estimate, int]:
    def points(places: Array) -> list[SearchPoint]:
        seeds = random.integers(2**32, size=len(places)).tolist()
        shares = zip(ndtr(places), seeds, strict=True)
        return [space.point(values_at(space.dimensions, at, has_tails=True), seed) for at, seed in shares]

    def samples(places: Array) -> list[Sample | None]:
        played = trials.play(points(places))
        return [(_has_failed(each), distances(each.result, each.case)) if each else None for each in played]

    before, refusals = len(trials.played), len(trials.refusals)
    proposal = learned(len(space.dimensions), samples, budget, random)
    # Only runs from the final proposal count. They are independent, so the estimate has no bias.
    places, valid = np.empty((0, len(space.dimensions))), 1.0
    played: list[Trial | None] = []
    while (left := before + budget - len(trials.played)) and len(played) < _MOST_POINTS_A_RUN * budget:
        more = proposal.sample(left, random)  # A refused point takes no run.
        places, played = np.vstack([places, more]), played + trials.play(points(more))
    if proposal.is_plain:
        places, played = places[[bool(each) for each in played]], list(filter(None, played))
    elif len(trials.refusals) > refusals:  # The rate is among valid cases, and making one takes no run.
        cases = points(random.standard_normal((_CASES_FOR_VALIDITY, len(space.dimensions))))
        valid = max(sum(point.is_valid() for point in cases), 1) / len(cases)
    failed = np.array([bool(each and _has_failed(each)) for each in played])
    found = np.array([bool(each and each.kind) for each in played])
    failing, avoidable = (Estimate.of(proposal, places, each).among(valid) for each in (failed, found))
    return failing, replace(avoidable, high=min(avoidable.high, failing.high)), len(trials.played) - before


def _has_failed(trial: Trial) -> bool:
    return trial.result.verdict is not Verdict.PASS


def learned(
    dimensions: int,
    samples: Callable[[Array], Sequence[Sample | None]],
    budget: int,
    random: np.random.Generator,
) -> Proposal:
    """By the cross-entropy method. The distributions themselves serve where failures are common.

    Where the method has not got to the failures they take over half, which keeps the interval narrow.
    """
    proposal, count = Proposal.plain(dimensions), max(int(_ROUND_SHARE * budget), 1)
    elite_count = max(int(_ELITE_SHARE * count), _LEAST_ELITE)
    failures: list[int] = []
    known: list[tuple[Array, float, Sample]] = []
    for number in range(_LEARNING_ROUNDS if dimensions else 0):
        places = proposal.sample(count, random)
        weighed = zip(places, proposal.weights(places), samples(places), strict=True)
        known += [(place, weight, sample) for place, weight, sample in weighed if sample]
        failures = [index for index, (_, _, (has_failed, _)) in enumerate(known) if has_failed]
        if not known or (number == 0 and len(failures) >= max(_COMMON * count, _FEW)):
            return proposal
        found = [sample[1] for _, _, sample in known]
        ways = open_ways(found)
        ranked = [np.argsort([each[way] for each in found], kind="stable").tolist() for way in ways]
        nearest = itertools.chain.from_iterable(zip(*ranked, strict=True))
        elite = list(dict.fromkeys([*failures, *nearest]))[
            : max(elite_count, min(len(failures), _MOST_CENTRES))
        ]
        proposal = Proposal.about(
            np.array([known[i][0] for i in elite]), np.array([known[i][1] for i in elite])
        )
    late = sum(index >= len(known) / 2 for index in failures)
    return proposal if late >= max(_REACHED * len(known) / 2, _FEW) else proposal.hedged()
