"""A played campaign's results: each run's own, with its twins and with its category's share of failures."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace

from carla_aeb_braking.evaluation.campaign.plan import Plan, PlannedRun
from carla_aeb_braking.evaluation.campaign.store import Store
from carla_aeb_braking.evaluation.compare.definitions import criteria_digest, scene_digest
from carla_aeb_braking.evaluation.result import RunResult
from carla_aeb_braking.evaluation.suites import Case, Suite
from carla_aeb_braking.evaluation.summary import Verdict


class Outcomes:
    """Gives each run's final result by its number, and holds none."""

    def __init__(self, plan: Plan, store: Store) -> None:
        self._plan, self._store = plan, store
        self._verdicts: dict[tuple[object, ...], Counter[str]] = defaultdict(Counter)
        self._cases_missing: dict[tuple[object, ...], int] = {}
        self._digests: dict[tuple[str, str], dict[str, str]] = {}
        for run in plan:
            if plan.repeats_of(run.case):
                suite, key = plan.suite_of(run.case), self._key(run)
                if key not in self._cases_missing:
                    self._cases_missing[key] = sum(_category(suite, case) == key[1] for case in suite.cases)
                self._cases_missing[key] -= 1
                result = store.kept(run)
                self._verdicts[key].update(
                    [each["verdict"] for each in result.repeats or ()] or [result.verdict]
                )

    def __call__(self, number: int) -> RunResult:
        run = self._plan[number]
        result = self._store.kept(run).with_twins()
        if result.verdict is Verdict.PASS and (reason := self._too_many_failures(run, result)):
            result = result.failed("failed_share", reason)
        if self._store.has_bag(run):
            result = replace(result, bag=self._store.bag_path(run).relative_to(self._store.folder).as_posix())
        labelled = self._plan.labelled(run, result)
        return replace(labelled, settings=labelled.settings | self._digests_of(run.case))

    def _digests_of(self, case: Case) -> dict[str, str]:
        if (key := (case.suite, case.name)) not in self._digests:
            self._digests[key] = {
                "scene_digest": scene_digest(case.scene),
                "criteria_digest": criteria_digest(
                    case.criteria, self._plan.repeats_of(case), self._plan.options.twins
                ),
            }
        return self._digests[key]

    def _too_many_failures(self, run: PlannedRun, result: RunResult) -> str | None:
        """Then a second try counts for nothing. A part of a category tells nothing of the whole's share."""
        repeats, key = self._plan.repeats_of(run.case), self._key(run)
        failures = [each for each in result.repeats or () if each["verdict"] == Verdict.FAIL]
        if not (repeats and failures) or self._cases_missing[key]:
            return None
        failed, total = self._verdicts[key][Verdict.FAIL], self._verdicts[key].total()
        if 100 * failed <= repeats.max_failed_percent * total:
            return None
        return (
            f"Passed only by a retry, and {failed} of the {total} runs of the category '{key[1]}' failed; "
            f"the limit is {repeats.max_failed_percent:g}%."
        )

    def _key(self, run: PlannedRun) -> tuple[object, ...]:
        return run.case.suite, _category(self._plan.suite_of(run.case), run.case), run.system.label, run.seed


def _category(suite: Suite, case: Case) -> str | None:
    family = suite.family_of(case)
    return (family.repeats.category or family.name) if family.repeats else None
