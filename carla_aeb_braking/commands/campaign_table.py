"""What a campaign prints when it is over."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from carla_aeb_braking.evaluation.campaign.plan import Plan, PlannedRun
from carla_aeb_braking.evaluation.campaign.store import Store
from carla_aeb_braking.evaluation.plain_text import printable
from carla_aeb_braking.evaluation.result import CONDITIONS, RunResult
from carla_aeb_braking.evaluation.summary import Summary, Verdict
from carla_aeb_braking.evaluation.writers import ResultList, hardest_impact_kph

_MOST_LISTED = 5


@dataclass
class _FamilyRow:
    """One family's runs with one policy."""

    verdicts: Counter[Verdict] = field(default_factory=Counter)
    margin_m: float | None = None
    impacts_kph: list[float] = field(default_factory=list)
    slowest_failure: tuple[float, str] | None = None

    def add(self, speed_kph: float, result: RunResult, summary: Summary) -> None:
        self.verdicts[result.verdict] += 1
        if (impact_kph := hardest_impact_kph(result.entry())) is not None:
            self.impacts_kph.append(impact_kph)
        if result.verdict is not Verdict.ERROR and (margin_m := summary.margin_m) is not None:
            self.margin_m = margin_m if self.margin_m is None else min(self.margin_m, margin_m)
        if result.verdict is Verdict.FAIL and not (
            self.slowest_failure and self.slowest_failure[0] <= speed_kph
        ):
            self.slowest_failure = speed_kph, result.reasons[0]

    def cells(self) -> tuple[str, ...]:
        margin = "-" if self.margin_m is None else f"{self.margin_m:.2f} m"
        failure = "{:g} km/h: {}".format(*self.slowest_failure) if self.slowest_failure else ""
        count = len(self.impacts_kph)
        contacts = (
            f"{count}{', up to' if count > 1 else ' at'} {max(self.impacts_kph):.1f} km/h" if count else "-"
        )
        return *(str(self.verdicts[verdict] or "-") for verdict in Verdict), margin, contacts, failure


@dataclass
class _PolicyTally:
    """What one policy's runs came to, beside their verdicts."""

    counts: Counter[str] = field(default_factory=Counter)
    ground_truth: set[str] = field(default_factory=set)

    def add(self, result: RunResult, summary: Summary) -> None:
        self.ground_truth.update(summary.ground_truth_sensors)
        is_harmless = summary.conflict is False
        has_contact = hardest_impact_kph(result.entry()) is not None
        self.counts.update(
            contacts=int(has_contact),
            allowed=int(has_contact and result.verdict is Verdict.PASS),
            avoidable=int(bool(summary.avoidable)),
            twins=int(result.twin is not None),
            drew=int(bool(result.twin and result.twin["drew"])),
            harmless=int(is_harmless),
            warnings=int(result.measures.get("warning_count", 0)) * is_harmless,
            degraded=int(bool(summary.degraded)),
        )

    def lines(self, policy: str) -> Iterator[str]:
        counts = self.counts
        parts = {
            "contacts": f"{_counted(counts['contacts'], 'contact')}, {counts['avoidable']} avoidable",
            "allowed": f"{_counted(counts['allowed'], 'run')} passed with a contact",
            "twins": f"{counts['drew']} of {_counted(counts['twins'], 'twin')} drew a warning or braking",
            "harmless": f"{_counted(counts['warnings'], 'warning')} in "
            f"{_counted(counts['harmless'], 'run')} with no conflict",
            "degraded": f"{_counted(counts['degraded'], 'run')} degraded by a sensor fault",
        }
        if said := [words for key, words in parts.items() if counts[key]]:
            yield f"{policy}: {'; '.join(said)}."
        if self.ground_truth:
            roles = ", ".join(sorted(self.ground_truth))
            yield f"{policy}: its rig gives ground truth, as no real sensor does ({roles})."


def table_lines(plan: Plan, store: Store, results: ResultList, has_baseline: bool = False) -> Iterator[str]:
    families: dict[tuple[str, str, str], _FamilyRow] = defaultdict(_FamilyRow)
    policies: dict[str, _PolicyTally] = defaultdict(_PolicyTally)
    conditions: dict[str, dict[str, None]] = {name: {} for name in CONDITIONS}
    errors: dict[tuple[str, str], tuple[PlannedRun, str | None]] = {}
    warned: dict[str, list[str]] = {}
    for run, result in zip(plan, results, strict=True):
        case, summary = run.case, result.summary
        assert isinstance(summary, Summary) and result.speed_kph is not None
        families[case.suite, case.family, run.system.label].add(result.speed_kph, result, summary)
        policies[run.system.label].add(result, summary)
        for name, labels in conditions.items():
            labels[result.settings[name]] = None
        if result.verdict is Verdict.ERROR and len(errors) < _MOST_LISTED:
            errors.setdefault((run.system.label, result.reasons[0]), (run, result.repeat))
        if result.warnings:
            warned.setdefault(f"{case.suite}/{case.name}", result.warnings)

    yield from _aligned(families)
    named = (
        f"{name.title()}: {' / '.join(list(labels)[:_MOST_LISTED])}." for name, labels in conditions.items()
    )
    yield printable("\n" + " ".join(named))
    for policy, tally in policies.items():
        yield from map(printable, tally.lines(policy))
    for name, warnings in itertools.islice(warned.items(), _MOST_LISTED):
        yield printable(f"\nWarning in {name}: {'; '.join(warnings)}")
    if len(warned) > _MOST_LISTED:
        yield f"\nThe report has warnings for {len(warned) - _MOST_LISTED} more of the cases."
    for (_, reason), (run, repeat) in errors.items():
        yield printable(f"\nError in {run.name}: {reason}\n  Repeat: {repeat}")
        if (log := store.log_path(run)).exists():
            yield printable(f"  Log: {log}")
    passes, fails, breaks = (results.verdicts[verdict] for verdict in Verdict)
    verdict = "" if has_baseline else f"{results.verdict.upper()}: "  # Then the comparison gives it.
    yield f"\n{verdict}{passes} of {len(plan)} runs passed, {fails} failed, {breaks} broke."


def _aligned(families: dict[tuple[str, str, str], _FamilyRow]) -> Iterator[str]:
    last = "Slowest failure" if any(row.slowest_failure for row in families.values()) else ""
    rows: list[tuple[str, ...]] = [
        ("Suite", "Family", "Policy", "Pass", "Fail", "Error", "Least margin", "Contacts", last)
    ]
    rows += [(*names, *row.cells()) for names, row in families.items()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for cells in rows:
        aligned = (
            f"{cell:{side}{width}}" for cell, side, width in zip(cells, "<<<>>>>><", widths, strict=True)
        )
        yield printable("  ".join(aligned).rstrip())


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
