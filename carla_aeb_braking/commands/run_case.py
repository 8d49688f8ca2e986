"""``carla-aeb run SUITE --case NAME``: one run of a campaign, through its code, but in this process."""

from __future__ import annotations

import argparse
import contextlib
import tempfile
from collections.abc import Generator
from dataclasses import dataclass, field, replace
from pathlib import Path

from carla_aeb_braking.commands.campaign import system_named
from carla_aeb_braking.evaluation.actor_log import ActorLog
from carla_aeb_braking.evaluation.campaign.bags import bag_task, warn_if_different
from carla_aeb_braking.evaluation.campaign.options import CampaignOptions
from carla_aeb_braking.evaluation.campaign.outcomes import Outcomes
from carla_aeb_braking.evaluation.campaign.plan import Plan
from carla_aeb_braking.evaluation.campaign.store import Store
from carla_aeb_braking.evaluation.campaign.task import SystemUnderTest, Task, Watch
from carla_aeb_braking.evaluation.campaign.worker import Deadline
from carla_aeb_braking.evaluation.campaign.worker_main import play_task
from carla_aeb_braking.evaluation.curves import Sample, write_csv, write_plot
from carla_aeb_braking.evaluation.output_files import (
    ACTORS_NAME,
    CASE,
    CASE_NATURE,
    PLOT_NAME,
    REPORT_NAME,
    SUMMARY_NAME,
    TRACE_NAME,
)
from carla_aeb_braking.evaluation.plain_text import printable
from carla_aeb_braking.evaluation.result import RunResult
from carla_aeb_braking.evaluation.summary import Summary
from carla_aeb_braking.evaluation.writers import write_json, write_page
from carla_aeb_braking.run_options import RunOptions
from carla_sensor_sim.bags.writing.destination import make_way
from carla_sensor_sim.command_line.exit_status import stopping_as_ctrl_c
from carla_sensor_sim.command_line.flags import read_options, refuse_flags
from carla_sensor_sim.command_line.output import staged
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.scenario.stage import Stage
from carla_sensor_sim.scenario.trace import TraceRow

_FOR_SCENES = ("town", "duration", "gap", "start_armed")
_MOST_NAMED = 3


@dataclass
class _Ticks:
    """What one run's CSV files and plot are made of."""

    samples: list[Sample] = field(default_factory=list)
    actors: ActorLog = field(default_factory=ActorLog)


@dataclass(frozen=True, kw_only=True)
class _Traced(SystemUnderTest):
    """Another system, whose ticks are kept by the seed of their run."""

    system: SystemUnderTest
    ticks: dict[int | None, _Ticks]

    def play(self, stage: Stage, task: Task, watch: Watch) -> Generator[TraceRow, None, None]:
        ticks = self.ticks[task.seed] = _Ticks()
        ticks.actors.add(*stage.entities.named_poses())
        with contextlib.closing(self.system.play(stage, replace(task, system=self.system), watch)) as rows:
            for row in rows:
                truth = row.truth
                ticks.samples.append(Sample.of(truth.time_s, truth.speed_mps, truth.gap_m, row.command))
                ticks.actors.add(*stage.entities.named_poses())
                yield row


def run_case(options: RunOptions, arguments: argparse.Namespace) -> int:
    refuse_flags(arguments, _FOR_SCENES, "is for a scene; a suite's case is played as its file lays it out")
    plan, out = _plan(options, arguments), arguments.out
    CASE.refuse_others_in(out)
    if bag := Path(options.record) if options.record else None:
        make_way(bag, options.overwrite)
    with stopping_as_ctrl_c():
        result, ticks = _play(plan, bag)
    assert isinstance(result.summary, Summary)
    sentence = f"{result.verdict.upper()}: {result.summary.sentence().partition(': ')[2]}"
    with staged(out) as folder:
        write_json({"verdict": result.verdict, **result.entry()}, folder / SUMMARY_NAME)
        write_csv(ticks.samples, folder / TRACE_NAME)
        ticks.actors.write(folder / ACTORS_NAME)
        thresholds, heading = plan.task(plan[0]).parameters.thresholds(), f"{result.name}\n{sentence}"
        write_plot(
            ticks.samples,
            thresholds,
            heading,
            folder / PLOT_NAME,
            plan[0].system.name,
            collision=result.summary.collision,
        )
        write_page([result], folder / REPORT_NAME, nature=CASE_NATURE)
    reasons = [f"  {reason}" for reason in result.reasons if reason not in result.summary.faults]
    print(printable("\n".join([str(result.name), *reasons, f"{sentence}. Report: {out / REPORT_NAME}"])))
    return result.verdict.exit_status


def _plan(options: RunOptions, arguments: argparse.Namespace) -> Plan:
    lists = {"suites": options.scenario, "case": options.case, "policy": options.policy}
    given = vars(arguments) | {name: value and [value] for name, value in lists.items()} | {"scene": None}
    chosen = read_options(CampaignOptions, argparse.Namespace(**given))
    plan = Plan(chosen, [system_named(chosen.configuration.policies[0], chosen)])
    if len(plan.systems) > 1:
        raise InputError("--set: `run` plays one value of a parameter; `carla-aeb campaign` sweeps several")
    if len(plan) > 1:
        names = ", ".join(plan[number].case.name for number in range(min(len(plan), _MOST_NAMED)))
        raise InputError(
            f"--case: must choose one case of {options.scenario}, and {len(plan)} are chosen, "
            f"such as {names}. `carla-aeb campaign` plays many, and with --list it names them."
        )
    return plan


def _play(plan: Plan, bag: Path | None) -> tuple[RunResult, _Ticks]:
    """With the repeats and twins on which its verdict depends. Nobody reads the deadline, so none applies."""
    run = plan[0]
    task = plan.task(run)
    traced = _Traced(run.system.name, run.system.rig, run.system.version, system=task.system, ticks={})
    repeats = tuple(replace(each, system=traced) for each in task.repeats)
    with tempfile.TemporaryFile() as memory, tempfile.TemporaryDirectory() as folder:
        deadline, store = Deadline(memory.fileno()), Store(Path(folder), plan, resume=False, overwrite=False)
        store.save(run, play_task(replace(task, system=traced, repeats=repeats, bag=bag), deadline))
        for twin in store.kept(run).twins:
            store.save_twin(run, twin, play_task(plan.twin_task(run, twin), deadline))
        kept, result = store.kept(run), Outcomes(plan, store)(run.number)
        if bag and ((decisive := bag_task(plan, run, kept, bag)).twin or decisive.seed != task.seed):
            warn_if_different(run, decisive, kept, play_task(decisive, deadline))
            print(f"The bag holds {'the twin' if decisive.twin else 'the repeat'} that decided the verdict.")
    return result, traced.ticks.get(kept.seed) or _Ticks()
