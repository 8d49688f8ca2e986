"""A run's twin: the same drive without the target, in which a policy must neither warn nor brake.

Until it first intervenes, a policy gets the same ticks in both, but for what its sensors make of the target.
So one that intervenes without sensing the target does so in the twin too, and at the same time.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from carla_aeb_braking.evaluation.result import RunResult
from carla_aeb_braking.evaluation.suites.judge import RED, miss, score_measures
from carla_aeb_braking.evaluation.summary import Verdict
from carla_sensor_sim.inputs.errors import quoted
from carla_sensor_sim.scenario.scene import KPH
from carla_sensor_sim.scenario.trace import TraceRow

COASTED_KPH = 0.1
"""A policy that has cost the driver this much speed has braked. A little more lets a crossing target by."""
_AFTER_FAULT_S = 1.0


class Intervention:
    """A run's first warning or braking, of any strength."""

    def __init__(self) -> None:
        self.kind: str | None = None
        self.time_s: float | None = None
        self._fault_s, self._excused_mps = -math.inf, 0.0

    def add(self, row: TraceRow) -> None:
        time_s, lost = row.truth.time_s, row.truth.speed_lost_mps
        if row.command.faults:  # Then it is the fail-safe that lifts the throttle.
            self._fault_s = time_s
        self._excused_mps = lost if time_s <= self._fault_s + _AFTER_FAULT_S else min(self._excused_mps, lost)
        has_coasted = lost - self._excused_mps > COASTED_KPH * KPH
        if not self.kind and (row.intervention or has_coasted):
            self.kind, self.time_s = row.intervention or "braking", time_s


@dataclass(frozen=True)
class TwinRun:
    """The twin that a run needs and, once that has been played, what it drew."""

    seed: int
    without: list[str]
    duration_s: float
    marks: list[str] = field(default_factory=list)
    """For each second, a digest of all that a policy can be given until then. Empty once it is played."""
    drew: str | None = None
    time_s: float | None = None
    playback: str | None = None
    faults: list[str] = field(default_factory=list)

    @property
    def is_due(self) -> bool:
        return bool(self.marks)

    def after(self, played: RunResult) -> TwinRun:
        """``played`` is this twin or a longer one. It ended at its first intervention, or where it broke."""
        reached_s, drew = played.summary.duration_s, played.twin and played.twin["drew"]
        if played.verdict is Verdict.ERROR and reached_s < self.duration_s:
            return replace(self, faults=played.reasons)
        if drew and reached_s <= self.duration_s:
            return replace(self, marks=[], faults=[], drew=drew, time_s=reached_s, playback=played.playback)
        return replace(self, marks=[], faults=[])


@dataclass(frozen=True)
class CaseResult(RunResult):
    """A case's result by its criteria alone, and the twins on which its verdict also depends."""

    twins: tuple[TwinRun, ...] = ()
    missed: Sequence[dict[str, Any]] = ()
    """As in a `Judgement`."""
    bag: str | None = None
    """From the campaign's folder."""

    def entry(self) -> dict[str, Any]:
        missed = {"missed": list(self.missed)} if self.verdict is Verdict.FAIL else {}
        return super().entry() | missed | ({"bag": self.bag} if self.bag else {})

    def with_twins(self) -> CaseResult:
        """Shows the twin that broke or drew something, and else that of the run which is shown."""
        if not self.twins:
            return self
        twin = min(self.twins, key=lambda twin: (not twin.faults, not twin.drew, twin.seed != self.seed))
        if twin.faults:
            reasons = [f"in the twin, {fault}" for fault in twin.faults]
            return replace(self, verdict=Verdict.ERROR, reasons=reasons, measures={})
        shown = {name: getattr(twin, name) for name in ("without", "seed", "duration_s", "drew", "time_s")}
        result = replace(self, twin=shown, twin_playback=twin.playback)
        if not twin.drew:
            return result
        verb, without = (
            "Warned" if twin.drew == "warning" else "Braked",
            " or ".join(map(quoted, twin.without)),
        )
        reason = f"{verb} at {twin.time_s:.2f} s in the twin, which has no {without}."
        return result.unearned(f"twin_{twin.drew}", reason)

    def unearned(self, rule: str, reason: str) -> CaseResult:
        """Failed and with no points, since what went well did not come from sensing the target."""
        measures = self.measures | (score_measures(RED) if "colour" in self.measures else {})
        return replace(self.failed(rule, reason), measures=measures)

    def failed(self, rule: str, reason: str) -> CaseResult:
        reasons, missed = [*self.reasons, reason], [*self.missed, miss(rule)]
        return replace(self, verdict=Verdict.FAIL, reasons=reasons, missed=missed)


def shared(twins: Iterable[tuple[int, TwinRun]]) -> list[list[tuple[int, TwinRun]]]:
    """Groups one policy's numbered twins, so that playing a group's first plays the others too."""
    groups: list[list[tuple[int, TwinRun]]] = []
    by_mark: dict[str, list[tuple[int, TwinRun]]] = {}
    for number, twin in sorted(twins, key=lambda numbered: -numbered[1].duration_s):
        if twin.marks[-1] not in by_mark:
            groups.append([])
            by_mark.update({mark: groups[-1] for mark in twin.marks if mark not in by_mark})
        by_mark[twin.marks[-1]].append((number, twin))
    return groups
