"""Looking for failures, by steering each round of runs towards those that came nearest to one."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

from carla_aeb_braking.evaluation.search.dimensions import values_at
from carla_aeb_braking.evaluation.search.findings import FAR, distances, is_unavoidable, open_ways
from carla_aeb_braking.evaluation.search.optimiser import Optimiser, Shares, spread_out
from carla_aeb_braking.evaluation.search.outcome import SearchOutcome, counted, findings_in
from carla_aeb_braking.evaluation.search.shrink import runs_to_shrink, shrunk
from carla_aeb_braking.evaluation.search.space import Space
from carla_aeb_braking.evaluation.search.trials import Trial, Trials

# None of these depends on the number of jobs, or the result would.
_RUNS_A_DESCENT = 60
_FIRST_RUNS = 8
_RUNS_A_ROUND = 4
_MOST_DESCENTS = 64
_MOST_FOR_SHRINKING = 1 / 3
_MOST_REFUSALS_A_RUN = 50


class Descent:
    """One attempt on a space. Several short ones find more kinds of failure than a long one."""

    def __init__(self, space: Space, seed: Sequence[int]) -> None:
        self.space, self.is_spent = space, False
        self._first = spread_out(_FIRST_RUNS, len(space.dimensions), seed)
        self._optimisers = [Optimiser(space.dimensions, [*seed, way]) for way in range(3)]
        self._found: list[tuple[float, ...]] = []

    def ask(self) -> list[Shares]:
        if rest := self._first[len(self._found) :]:
            return rest
        ways = open_ways(self._found)
        if len(ways) == 3:  # Contacts matter most, and keep half of the runs.
            ways = [0, 1, 0, 2]
        return [self._optimisers[way].ask() for way in itertools.islice(itertools.cycle(ways), _RUNS_A_ROUND)]

    def tell(self, shares: Shares, trial: Trial | None) -> None:
        """It steers away from what nothing could avoid, and from what has been found already."""
        found = (FAR,) * 3
        if trial and not trial.kind and not is_unavoidable(trial.result):
            found = distances(trial.result, trial.case)
        self._found.append(found)
        for optimiser, distance in zip(self._optimisers, found, strict=True):
            optimiser.tell(shares, distance)
        self.is_spent |= len(self._found) >= _RUNS_A_DESCENT


def falsify(spaces: list[Space], trials: Trials, seed: int) -> SearchOutcome:
    _explore(spaces, trials, seed)
    explored, findings = len(trials.played), findings_in(trials.played)
    simplest = shrunk([finding.example for finding in findings], trials)
    examples = {(each.point.space, each.kind): each for each in simplest}
    findings = [  # Shrinking may come upon another kind.
        replace(each, example=examples.get((each.example.point.space, each.kind), each.example))
        for each in findings_in(trials.played)
    ]
    runs = counted(len(trials.played), "run")
    lines = []
    if explored <= _FIRST_RUNS * len(spaces) and any(space.dimensions for space in spaces):
        lines.append(f"No run was steered. Give --budget {_RUNS_A_DESCENT} or more for each family.")
    if not findings:
        return SearchOutcome(f"No failure was found in {runs}.", [], lines)
    shrinking = counted(len(trials.played) - explored, "run")
    first = min(finding.trials[0].number for finding in findings) + 1
    return SearchOutcome(
        f"Found {counted(len(findings), 'kind')} of failure in {runs}.",
        findings,
        [f"Run {first} was the first to fail. Shrinking took {shrinking}.", *lines],
    )


def _explore(spaces: list[Space], trials: Trials, seed: int) -> None:
    """Plays round after round, until what is left of the budget is needed for shrinking."""
    started, seeds, upcoming = itertools.count(), itertools.count(seed), itertools.cycle(spaces)
    count = len(spaces) * max(min(trials.budget // (2 * _RUNS_A_DESCENT), _MOST_DESCENTS) // len(spaces), 1)
    descents = [Descent(next(upcoming), [seed, next(started)]) for _ in range(count)]
    needs: dict[object, int] = {}
    while len(trials.refusals) < _MOST_REFUSALS_A_RUN * trials.budget:
        spare = trials.remaining - min(sum(needs.values()), int(_MOST_FOR_SHRINKING * trials.budget))
        if spare <= 0:
            return
        if not trials.played:  # With many families, the first round could leave nothing for shrinking.
            spare = max(spare - int(_MOST_FOR_SHRINKING * spare), len(descents))
        # Taken in turns, so that a round that is cut short is fair to every family.
        turns = itertools.zip_longest(*([(each, shares) for shares in each.ask()] for each in descents))
        asked = list(filter(None, itertools.chain.from_iterable(turns)))[:spare]
        points = [each.space.point(values_at(each.space.dimensions, at), next(seeds)) for each, at in asked]
        for (descent, shares), trial in zip(asked, trials.play(points), strict=True):
            descent.tell(shares, trial)
            if trial and trial.kind and (descent.space, trial.kind) not in needs:
                needs[descent.space, trial.kind], descent.is_spent = runs_to_shrink(trial), True
        descents = [
            Descent(each.space, [seed, next(started)]) if each.is_spent else each for each in descents
        ]
