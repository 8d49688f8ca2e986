"""Looking for the values of a policy's parameters with which it does best on a suite's own cases."""

from __future__ import annotations

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

import yaml

from carla_aeb_braking.evaluation.campaign.plan import Plan
from carla_aeb_braking.evaluation.output_files import SEARCH_HEADING
from carla_aeb_braking.evaluation.search.dimensions import Dimension, Values, is_number, values_at
from carla_aeb_braking.evaluation.search.findings import BROKEN, FAR, summary_of
from carla_aeb_braking.evaluation.search.optimiser import Optimiser, spread_out
from carla_aeb_braking.evaluation.search.outcome import SearchOutcome, counted, findings_in, listing
from carla_aeb_braking.evaluation.search.space import Space, listed_runs
from carla_aeb_braking.evaluation.search.trials import Trial, Trials
from carla_aeb_braking.evaluation.summary import Verdict
from carla_aeb_braking.policies.assignments import assignment
from carla_aeb_braking.policies.catalog import ROS_POLICY
from carla_aeb_braking.policies.configuration import PolicyParameters, Setup
from carla_sensor_sim.inputs.errors import InputError, quoted, suggestion
from carla_sensor_sim.inputs.expressions import spelled
from carla_sensor_sim.inputs.yaml_file import Value

_FIRST_CANDIDATES = 6
_CANDIDATES_A_ROUND = 2
_ENOUGH_MARGIN_M = 1.0
_MOST_REFUSALS = 1000


@dataclass(frozen=True)
class Candidate:
    """One set of values, with its run of each case."""

    setup: Setup
    trials: list[Trial]

    @property
    def failures(self) -> int:
        return sum(trial.result.verdict is not Verdict.PASS for trial in self.trials)

    @property
    def cost(self) -> float:
        """Broken runs come first, and then failures. The rest is below 1, and grows as the margins shrink."""
        broken = sum(trial.kind == BROKEN for trial in self.trials)
        margins = (summary_of(trial.result).margin_m for trial in self.trials)
        lacks = [0.0 if margin is None else max(_ENOUGH_MARGIN_M - margin, 0.0) for margin in margins]
        return (
            broken * len(self.trials) + self.failures + statistics.fmean(lack / (1 + lack) for lack in lacks)
        )

    def sentence(self) -> str:
        values = {name: "unset" if value is None else value for name, value in self.setup.swept.items()}
        return f"{listing(values)} fails {self.failures} of {counted(len(self.trials), 'case')}"


class Tuner:
    """Checks its input when it is made, so that a bad one starts nothing."""

    def __init__(self, plan: Plan, dimensions: Sequence[Dimension], budget: int) -> None:
        self._start, self._dimensions = plan.options.configuration.setups[0], dimensions
        self._reader = PolicyParameters.of(self._start.policy)
        self._cases = [
            (replace(space, listed=run), run)
            for family, runs in listed_runs(plan)
            for space in [Space(family, runs[0], plan.options)]
            for run in runs
        ]
        if budget < 2 * len(self._cases):
            raise InputError(
                f"--budget: each set of values takes {counted(len(self._cases), 'run')}; "
                "give a multiple of that, or choose fewer cases with --case"
            )
        known = self._reader.names - {"format"}
        for each in dimensions:
            if each.name not in known and self._start.policy != ROS_POLICY:
                hint = suggestion(each.name, known)
                raise InputError(f"--vary: the policy has no parameter {quoted(each.name)}; {hint}")
        refusals = []
        for shares in spread_out(_MOST_REFUSALS, len(dimensions), [0]):
            try:
                self._setup(values_at(dimensions, shares))
                return
            except InputError as error:
                refusals.append(error)
        raise refusals[0]

    def tune(self, trials: Trials, seed: int) -> SearchOutcome:
        names = [each.name for each in self._dimensions]
        start = replace(self._start, swept={name: self._start.values.get(name) for name in names})
        played = self._played([start], trials, seed)
        optimiser, asked = (
            Optimiser(self._dimensions, [seed]),
            spread_out(_FIRST_CANDIDATES, len(names), [seed]),
        )
        idle = 0  # Values that are refused or were tried already take no run.
        while (room := trials.remaining // len(self._cases)) and idle < _MOST_REFUSALS // 10:
            setups = [
                self._valid_setup(values_at(self._dimensions, shares), trials) for shares in asked[:room]
            ]
            new = {key: each for each in setups if each and (key := each.suffix) not in played}
            played |= self._played(list(new.values()), trials, seed)
            idle = 0 if new else idle + 1
            for shares, setup in zip(asked, setups, strict=False):
                optimiser.tell(shares, played[setup.suffix].cost if setup else FAR)
            asked = [optimiser.ask() for _ in range(_CANDIDATES_A_ROUND)]
        first, best = played[start.suffix], min(played.values(), key=lambda candidate: candidate.cost)
        values = {name: value for name, value in best.setup.values.items() if value is not None}
        named = {} if start.policy == ROS_POLICY else {"policy": start.policy}
        tried = [
            {"values": each.setup.swept, "failures": each.failures, "cost": each.cost}
            for each in played.values()
        ]
        return SearchOutcome(
            f"The best of {counted(len(played), 'set')} of values: {best.sentence()}.",
            findings_in(
                each for each in trials.played if each.point.setup is best.setup or each.kind == BROKEN
            ),
            [
                f"At the start, {first.sentence()}.",
                "These cases chose the values, so judge them on other cases and seeds.",
            ],
            {"best": best.setup.swept, "candidates": tried},
            parameter_file=f"{SEARCH_HEADING}\n{yaml.safe_dump(named | values, sort_keys=False)}",
        )

    def _played(self, setups: list[Setup], trials: Trials, seed: int) -> dict[str, Candidate]:
        points = [
            replace(space.point(run.case.values, seed), setup=setup)
            for setup in setups
            for space, run in self._cases
        ]
        played = list(filter(None, trials.play(points)))
        return {each.suffix: Candidate(each, [t for t in played if t.point.setup is each]) for each in setups}

    def _valid_setup(self, values: Values, trials: Trials) -> Setup | None:
        try:
            return self._setup(values)
        except InputError as error:
            trials.refusals.append(str(error))
            return None

    def _setup(self, values: Values) -> Setup:
        start = {name: value for name, value in self._start.values.items() if value is not None}
        whole = {
            name for name, value in start.items() if type(value) is int and self._start.policy != ROS_POLICY
        }
        values = {n: round(float(v)) if n in whole and is_number(v) else v for n, v in values.items()}
        entries = {
            name: Value(spelled(value), "--vary", None, name) for name, value in (start | values).items()
        }
        setup = self._reader.setup(entries)
        kept = [word for word in self._start.assigned if word.partition("=")[0] not in values]
        swept = {name: setup.values[name] for name in values}
        return replace(setup, swept=swept, assigned=(*kept, *(assignment(*each) for each in swept.items())))
