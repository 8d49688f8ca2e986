"""A whole search: its input, its aim, and the files that it writes."""

from __future__ import annotations

import functools
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from carla_aeb_braking.evaluation.campaign.digests import release, value_digest
from carla_aeb_braking.evaluation.campaign.plan import Plan
from carla_aeb_braking.evaluation.campaign.task import SystemUnderTest
from carla_aeb_braking.evaluation.output_files import FAILURES_NAME, SEARCH_NAME, TUNED_NAME
from carla_aeb_braking.evaluation.search.boundary import boundary, planes_of
from carla_aeb_braking.evaluation.search.dimensions import read_vary
from carla_aeb_braking.evaluation.search.failure_suite import suite_text
from carla_aeb_braking.evaluation.search.falsify import falsify
from carla_aeb_braking.evaluation.search.findings import is_unavoidable
from carla_aeb_braking.evaluation.search.options import SearchOptions
from carla_aeb_braking.evaluation.search.outcome import Finding, SearchOutcome, counted
from carla_aeb_braking.evaluation.search.rate import check_budget, rate
from carla_aeb_braking.evaluation.search.space import listed_runs, spaces_of
from carla_aeb_braking.evaluation.search.trials import Trials
from carla_aeb_braking.evaluation.search.tune import Tuner
from carla_aeb_braking.evaluation.writers import ResultList, write_json

# The suite file holds all else that a repeated run needs.
_OF_THE_POLICY = (
    "--policy",
    "--params-file",
    "--set",
    "--timeout",
    "--namespace",
    "--ros-command",
    "--accept",
)


class Search:
    """Reads and checks all its input when it is made, so that a bad one starts nothing."""

    def __init__(self, options: SearchOptions, system: SystemUnderTest) -> None:
        varied = list(read_vary(options.vary))
        self._options, self.plan = options, Plan(options, [system], samples=options.aim != "tune")
        self.play: Callable[[Trials], SearchOutcome]
        if options.aim == "tune":
            self.play = functools.partial(Tuner(self.plan, varied, options.budget).tune, seed=options.seed)
            self.scope = [f"Tuning {'; '.join(map(str, varied))} on {counted(len(self.plan), 'case')}"]
            self._parameters = [each.name for each in varied]
            return
        spaces = spaces_of(self.plan, varied)
        if options.aim == "boundary":
            spaces = planes_of(spaces, options.over, options.budget)
        elif options.aim == "rate":
            check_budget(spaces, options.budget)
        aim = {"falsify": falsify, "boundary": boundary, "rate": rate}[options.aim]
        self.play = functools.partial(aim, spaces, seed=options.seed)
        self.scope = [f"Searching {space}" for space in spaces]
        names = (name for space in spaces for each in space.dimensions for name in each.name.split(", "))
        self._parameters = list(dict.fromkeys(names))

    @property
    def inputs(self) -> dict[str, str]:
        """The budget may change: a stored run is used again only if the search asks for the same one."""
        options = self._options
        return self.plan.inputs | {
            "--aim, --vary or --over": value_digest(options.aim, options.vary, options.over)
        }

    def write(self, outcome: SearchOutcome, trials: Trials, folder: Path, out: Path) -> list[str]:
        """The files go into ``folder``, and are meant for ``out``. Returns the lines for people."""
        lines = [
            *(finding.sentence() for finding in outcome.findings),
            *outcome.lines,
            *self._remarks(trials),
        ]
        if outcome.parameter_file:
            (folder / TUNED_NAME).write_text(outcome.parameter_file, encoding="utf-8")
            lines.append(f"To use the values: --params-file {shlex.quote(str(out / TUNED_NAME))}")
        elif outcome.findings:
            text = suite_text(outcome.findings, self._options.rig, out)
            (folder / FAILURES_NAME).write_text(text, encoding="utf-8")
            words = shlex.split(str(self.plan.labelled(self.plan[0], trials.played[0].result).repeat))
            own = [word for word in words if word.startswith(_OF_THE_POLICY)]
            lines.append(
                f"To play one of each kind: {shlex.join([*words[:2], str(out / FAILURES_NAME), *own])}"
            )
        findings = [_entry(finding, trials) for finding in outcome.findings]
        document: dict[str, Any] = {
            "aim": self._options.aim,
            "verdict": outcome.verdict,
            "headline": outcome.headline,
        }
        document |= {"budget": trials.budget, "runs": len(trials.played), "skipped": len(trials.refusals)}
        write_json(document | {"findings": findings} | outcome.figures, folder / SEARCH_NAME)
        page = {
            "headline": outcome.headline,
            "lines": lines,
            "parameters": self._parameters,
            "curves": outcome.curves,
            "marked": {each["example"]: each["kind"] for each in findings},
        }
        ResultList(len(trials.played), trials.labelled).write(
            folder, release(), title="AEB search", search=page
        )
        return lines

    def _remarks(self, trials: Trials) -> Iterator[str]:
        unavoidable = sum(is_unavoidable(trial.result) and not trial.kind for trial in trials.played)
        if unavoidable and self._options.aim == "falsify":
            yield f"Not counted: {counted(unavoidable, 'contact')} that no braking could have avoided."
        if trials.refusals:
            yield f"Skipped {counted(len(trials.refusals), 'invalid point')}. The first: {trials.refusals[0]}"
        reached = {id(trial.point.space.family) for trial in trials.played}
        if missed := sum(id(family) not in reached for family, _ in listed_runs(self.plan)):
            yield f"The budget did not reach {missed} of the families, which are untested."


def _entry(finding: Finding, trials: Trials) -> dict[str, Any]:
    example = trials.labelled(finding.example.number)
    return {
        "suite": example.suite,
        "family": example.family,
        "kind": finding.kind,
        "runs": len(finding.trials),
        "first_run": finding.trials[0].number + 1,
        "example": example.name,
        "values": example.values,
        "without": finding.example.point.without,
        "reasons": example.reasons,
    }
