"""Two sets of results, run by run."""

from __future__ import annotations

import enum
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from carla_aeb_braking.evaluation.compare.figures import BETTER, WORSE, Figures, Move, Tolerances, moves
from carla_aeb_braking.evaluation.compare.settings import other_conditions, other_system
from carla_aeb_braking.evaluation.compare.stored import StoredResults, StoredRun
from carla_aeb_braking.evaluation.summary import Verdict
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.settings import setting

_MOST_STATED = 8


@dataclass(frozen=True)
class CompareOptions(Tolerances):
    """What may differ between two results with no regression."""

    allow_missing: bool = setting(False, "A run that only the old results have is no failure.")
    allow_other_conditions: bool = setting(False, "Runs under other conditions are judged by their figures.")


class ChangeKind(enum.Enum):
    """What became of a run, from worst to best."""

    WORSE = "worse"
    BROKE = "broke"
    MISSING = "missing"
    UNLIKE = "other conditions"
    NEW = "new"
    CHANGED = "changed"
    BETTER = "better"
    SAME = "same"


@dataclass(frozen=True)
class RunChange:
    """A run on both sides of a comparison, or on one."""

    old: StoredRun | None
    new: StoredRun | None
    kind: ChangeKind
    verdict: Verdict
    """Of the change, and not of the run: a known failure passes."""
    moves: list[Move] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)

    @property
    def run(self) -> StoredRun:
        run = self.new or self.old
        assert run
        return run

    @property
    def is_known_failure(self) -> bool:
        return self.verdict is Verdict.PASS and self.new is not None and self.new.verdict is Verdict.FAIL

    def figures(self) -> tuple[Figures | None, Figures | None]:
        """A run that broke has none."""

        def of(run: StoredRun | None, other: StoredRun | None) -> Figures | None:
            return Figures.of(run, other) if run and run.verdict is not Verdict.ERROR else None

        return of(self.old, self.new), of(self.new, self.old)

    def sentences(self) -> list[str]:
        return [
            *(move.text for move in self.moves),
            *(f"other conditions: {each}" for each in self.conditions),
        ]

    def rank(self) -> tuple[object, ...]:
        """Harder impacts come first, then lost verdicts, then lost margins and later warnings."""
        before, after = (each or Figures(None, None, None) for each in self.figures())
        harder = (after.impact_kph or 0.0) - (before.impact_kph or 0.0)
        has_failed = bool(self.old and self.old.verdict is Verdict.PASS and self.run.verdict is Verdict.FAIL)
        narrower, later = (
            0.0 if first is None or second is None else first - second
            for first, second in ((before.margin_m, after.margin_m), (after.warning_s, before.warning_s))
        )
        order = list(ChangeKind).index(self.kind)
        return self.verdict is Verdict.PASS, order, -harder, not has_failed, -narrower, -later


class ResultComparison:
    """Every run's change, worst first, and the verdict that they come to."""

    def __init__(self, old: StoredResults, new: StoredResults, options: CompareOptions) -> None:
        self.old, self.new, self.options = old, new, options
        self.changes = sorted((self._change(*pair) for pair in _pairs(old, new)), key=RunChange.rank)
        self.counts = Counter(change.kind for change in self.changes)
        if self.counts[ChangeKind.MISSING] == len(old.runs) and options.allow_missing:
            raise InputError(f"{old.label} and {new.label} have no run in common, so nothing is compared")
        self.verdict = max((change.verdict for change in self.changes), key=lambda each: each.exit_status)

    def listed(self) -> list[RunChange]:
        return [change for change in self.changes if change.kind is not ChangeKind.SAME]

    def headline(self) -> str:
        words = {ChangeKind.UNLIKE: "under other conditions", ChangeKind.SAME: "the same"}
        kinds = [kind for kind in ChangeKind if self.counts[kind] or kind is ChangeKind.WORSE]
        counts = ", ".join(f"{self.counts[kind]} {words.get(kind, kind.value)}" for kind in kinds)
        return f"{self.verdict.upper()}: {counts}."

    def notes(self) -> Iterator[str]:
        """What holds for the whole comparison."""
        pairs = [(each.old, each.new) for each in self.changes if each.old and each.new]
        system = dict.fromkeys(words for pair in pairs for words in other_system(*pair))
        if self.old.release and self.new.release and self.old.release != self.new.release:
            system = {f"carla_aeb_braking {self.old.release} -> {self.new.release}": None} | system
        if system:
            yield f"Changed: {_first(list(system))}."
        if conditions := Counter(words for change in self.changes for words in change.conditions):
            stated = _first([f"{words} ({count} of {len(pairs)})" for words, count in conditions.items()])
            remedy = " Play both alike, or pass --allow-other-conditions."
            yield f"Other conditions: {stated}.{remedy * (not self.options.allow_other_conditions)}"
        if any("scene_digest" not in run.settings for pair in pairs for run in pair):
            yield "Results of an earlier release do not show whether a scene or its criteria were edited."
        if self.counts[ChangeKind.MISSING] and not self.options.allow_missing:
            yield "A missing run fails the comparison, unless you pass --allow-missing."
        failures, contacts = (
            " -> ".join(str(sum(map(counts, side.runs))) for side in (self.old, self.new))
            for counts in (_has_failed, _has_contact)
        )
        known = sum(change.is_known_failure for change in self.changes)
        yield f"Failures: {failures}{f', of which {known} known' * bool(known)}. Contacts: {contacts}."
        yield self.options.sentence()

    def _change(self, old: StoredRun | None, new: StoredRun | None) -> RunChange:
        if new is None:
            verdict = Verdict.PASS if self.options.allow_missing else Verdict.FAIL
            return RunChange(old, new, ChangeKind.MISSING, verdict)
        reasons = [Move(WORSE, reason) for reason in new.reasons]
        conditions = other_conditions(old, new) if old else []
        if new.verdict is Verdict.ERROR:
            return RunChange(old, new, ChangeKind.BROKE, Verdict.ERROR, reasons, conditions)
        if old is None:
            return RunChange(old, new, ChangeKind.NEW, new.verdict, reasons)
        if old.verdict is Verdict.ERROR:  # Nothing is known of it, so it is judged as a new one is.
            found = [Move(BETTER, "the old run broke, so it has no figures"), *reasons]
            kind, verdict = ChangeKind.NEW, new.verdict
        else:
            found = moves(old, new, self.options)
            kind = _kind_of(found)
            verdict = Verdict.FAIL if kind is ChangeKind.WORSE else Verdict.PASS
        if conditions and verdict is Verdict.PASS and not self.options.allow_other_conditions:
            kind, verdict = ChangeKind.UNLIKE, Verdict.FAIL
        return RunChange(old, new, kind, verdict, found, conditions)


def _kind_of(found: list[Move]) -> ChangeKind:
    directions = {move.direction for move in found}
    if WORSE in directions:
        return ChangeKind.WORSE
    return ChangeKind.BETTER if BETTER in directions else ChangeKind.CHANGED if found else ChangeKind.SAME


def _pairs(old: StoredResults, new: StoredResults) -> Iterator[tuple[StoredRun | None, StoredRun | None]]:
    """By name. If one policy has gone and one has come, the second takes the first's place."""
    kinds = [side.runs[0].is_of_a_suite for side in (old, new)]
    if kinds[0] != kinds[1]:
        suite, scene = (old, new) if kinds[0] else (new, old)
        raise InputError(
            f"{suite.label} holds a suite's cases and {scene.label} a scene, which is judged otherwise"
        )
    if not kinds[0] and len(old.runs) == len(new.runs) == 1:
        yield old.runs[0], new.runs[0]
        return
    before, after = ({run.policy for run in side.runs} for side in (old, new))
    gone, come = before - after, after - before
    renamed = {come.pop(): gone.pop()} if len(gone) == len(come) == 1 and kinds[0] else {}
    unpaired = {run.name: run for run in old.runs}
    for run in new.runs:
        start, found, end = run.name.rpartition(f"/{run.policy}/")
        name = f"{start}/{renamed[run.policy]}/{end}" if found and run.policy in renamed else run.name
        yield unpaired.pop(name, None), run
    yield from ((run, None) for run in unpaired.values())


def _has_failed(run: StoredRun) -> bool:
    return run.verdict is Verdict.FAIL


def _has_contact(run: StoredRun) -> bool:
    return Figures.of(run).impact_kph is not None


def _first(items: list[str]) -> str:
    rest = len(items) - _MOST_STATED
    return "; ".join(items[:_MOST_STATED]) + f"; and {rest} more" * (rest > 0)
