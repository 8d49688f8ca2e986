"""What a search comes to, whatever its aim."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from carla_aeb_braking.evaluation.search.dimensions import Values
from carla_aeb_braking.evaluation.search.findings import BROKEN, summary_of
from carla_aeb_braking.evaluation.search.trials import Trial
from carla_aeb_braking.evaluation.summary import Verdict
from carla_sensor_sim.inputs.expressions import spelled


@dataclass(frozen=True)
class Finding:
    """The failures of one kind in one family."""

    trials: list[Trial]
    example: Trial

    @property
    def kind(self) -> str:
        return str(self.example.kind)

    def sentence(self) -> str:
        point = self.example.point
        varied = {name: value for name, value in point.values.items() if name not in point.space.fixed}
        place = ", ".join(filter(None, [listing(varied), *(f"no {name}" for name in point.without)]))
        where = f"{counted(len(self.trials), 'run')}, such as {place or f'seed {point.seed}'}"
        return f"{point.space.name}: {self.kind} in {where}. {self.example.reason}"


@dataclass(frozen=True)
class SearchOutcome:
    """An aim's answer, for people and for search.json."""

    headline: str
    findings: list[Finding]
    lines: list[str] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)
    curves: list[dict[str, Any]] = field(default_factory=list)
    """For the report's plots."""
    parameter_file: str | None = None

    @property
    def verdict(self) -> Verdict:
        kinds = {finding.kind for finding in self.findings}
        return Verdict.ERROR if BROKEN in kinds else Verdict.FAIL if kinds else Verdict.PASS


def findings_in(trials: Iterable[Trial]) -> list[Finding]:
    """In the order in which they were found. Each example is the failure with the least margin."""
    groups: dict[object, list[Trial]] = defaultdict(list)
    for trial in trials:
        if trial.kind:
            groups[id(trial.point.space.family), trial.kind].append(trial)
    return [Finding(group, min(group, key=_depth)) for group in groups.values()]


def _depth(trial: Trial) -> float:
    return min(summary_of(trial.result).margin_m or 0.0, 0.0)


def listing(values: Values) -> str:
    return ", ".join(f"{name}={spelled(value)}" for name, value in values.items())


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
