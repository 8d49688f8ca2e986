"""Bags of a campaign's failures. Each is played again for its bag, so a run that passes costs nothing."""

from __future__ import annotations

import contextlib
import sys
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from carla_aeb_braking.evaluation.campaign.outcomes import Outcomes
from carla_aeb_braking.evaluation.campaign.plan import Plan, PlannedRun
from carla_aeb_braking.evaluation.campaign.runner import LocalWorkers
from carla_aeb_braking.evaluation.campaign.store import Store
from carla_aeb_braking.evaluation.campaign.task import Task
from carla_aeb_braking.evaluation.campaign.twins import CaseResult
from carla_aeb_braking.evaluation.plain_text import printable
from carla_aeb_braking.evaluation.result import RunResult
from carla_aeb_braking.evaluation.summary import Summary, Verdict
from carla_aeb_braking.policies.catalog import ROS_POLICY
from carla_sensor_sim.command_line.progress import progress_bar


def bag_task(plan: Plan, run: PlannedRun, kept: CaseResult, bag: Path) -> Task:
    """Records what decided the verdict: the run that the result shows, or else the twin that failed it."""
    failed = [twin for twin in kept.twins if twin.faults or twin.drew]
    if failed and kept.verdict is Verdict.PASS:
        return replace(plan.twin_task(run, failed[0]), bag=bag)
    task = plan.task(run)
    shown = next((each for each in task.repeats if each.seed == kept.seed), task)
    return replace(shown, repeats=(), passes_needed=1, bag=bag)


def warn_if_different(run: PlannedRun, task: Task, kept: CaseResult, again: RunResult) -> None:
    if task.twin:
        is_same = (task.twin.drew, bool(task.twin.faults)) == (
            again.twin and again.twin["drew"],
            again.verdict is Verdict.ERROR,
        )
    else:
        is_same = _course(again) == _course(kept)
    if not is_same:
        how = again.reasons[0] if again.verdict is Verdict.ERROR else "the policy does not repeat itself"
        tqdm.write(printable(f"warning: {run.name} went differently for its bag: {how}"), file=sys.stderr)


def _course(result: RunResult) -> tuple[object, ...]:
    summary = result.summary
    assert isinstance(summary, Summary)
    return result.verdict, summary.states, summary.duration_s, summary.margin_m, summary.brake_time_s


def record_failures(plan: Plan, store: Store) -> None:
    """On this machine, where the bags belong, even if a cluster played the campaign."""
    outcomes = Outcomes(plan, store)
    # A run whose process died has no duration, and would leave no whole bag.
    due = [
        run.number
        for run in plan
        if (result := outcomes(run.number)).verdict is not Verdict.PASS
        and result.summary.duration_s
        and not store.has_bag(run)
    ]
    if not due:
        return

    def task(run: PlannedRun) -> Task:
        return bag_task(plan, run, store.kept(run), store.bag_path(run).resolve())

    over_ros = any(plan[number].system.name == ROS_POLICY for number in due)
    jobs = plan.options.ros_jobs if over_ros else plan.options.jobs
    with contextlib.closing(LocalWorkers(jobs)) as workers, progress_bar(None, len(due), "bag") as bar:
        for number, again in workers.play((number, task(plan[number])) for number in due):
            run = plan[number]
            warn_if_different(run, task(run), store.kept(run), again)
            bar.update()
