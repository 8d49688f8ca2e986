"""Earlier results that a campaign is held to, in place of passing every run."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

from carla_aeb_braking.evaluation.campaign.digests import release
from carla_aeb_braking.evaluation.campaign.plan import Plan
from carla_aeb_braking.evaluation.compare.comparison import CompareOptions, ResultComparison
from carla_aeb_braking.evaluation.compare.stored import StoredResults, StoredRun, read_results
from carla_aeb_braking.evaluation.output_files import JSON_NAME
from carla_aeb_braking.evaluation.writers import BaselineStanding, ResultList
from carla_sensor_sim.inputs.errors import InputError


def read_baseline(path: Path, plan: Plan) -> StoredResults:
    """With ``--case``, only of the chosen cases, since the others are not missing."""
    baseline = read_results(path)
    cases = {(run.case.suite, run.case.name) for run in plan}
    shared = [run for run in baseline.runs if (run.entry.get("suite"), run.entry.get("case")) in cases]
    if not shared:
        raise InputError(f"--baseline: {path} has none of this campaign's cases")
    if plan.options.case and len(shared) < len(baseline.runs):
        label = f"{baseline.label} ({len(shared)} of its {len(baseline.runs)} runs, as --case chose)"
        return replace(baseline, label=label, runs=shared)
    return baseline


def compared(
    baseline: StoredResults, results: ResultList, label: str, folder: Path, options: CompareOptions
) -> ResultComparison:
    """``folder`` is where the results' files are about to be written."""
    source = folder / JSON_NAME
    runs = [StoredRun(str(each.name), json.loads(json.dumps(each.entry())), source) for each in results]
    return ResultComparison(baseline, StoredResults(label, runs, release()), options)


def standings(comparison: ResultComparison) -> dict[str, BaselineStanding]:
    return {
        change.run.name: BaselineStanding(
            change.verdict,
            "known failure" if change.is_known_failure else change.kind.value,
            change.sentences(),
            is_played=change.new is not None,
        )
        for change in comparison.changes
    }
