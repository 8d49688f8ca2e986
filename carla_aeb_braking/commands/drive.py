"""``carla-aeb drive``."""

from __future__ import annotations

import argparse
import contextlib
import sys
from collections import Counter

from carla_aeb_braking.commands.campaign import system_named
from carla_aeb_braking.evaluation.campaign.cluster import Cluster
from carla_aeb_braking.evaluation.campaign.runner import LocalWorkers
from carla_aeb_braking.evaluation.campaign.store import Store
from carla_aeb_braking.evaluation.drive.options import LongDriveOptions
from carla_aeb_braking.evaluation.drive.outcome import DriveOutcome, counts_of
from carla_aeb_braking.evaluation.drive.plan import DrivePlan
from carla_aeb_braking.evaluation.output_files import DRIVE, REPORT_NAME
from carla_aeb_braking.evaluation.plain_text import printable
from carla_aeb_braking.evaluation.result import RunResult
from carla_aeb_braking.evaluation.summary import Verdict
from carla_aeb_braking.policies.catalog import ROS_POLICY
from carla_sensor_sim.command_line.exit_status import stopping_as_ctrl_c
from carla_sensor_sim.command_line.flags import read_options
from carla_sensor_sim.command_line.output import staged
from carla_sensor_sim.command_line.progress import progress_bar

_MOST_REASONS = 10


def execute(arguments: argparse.Namespace) -> int:
    options = read_options(LongDriveOptions, arguments)
    plan = DrivePlan(options, system_named(options.configuration.policies[0], options))
    jobs = options.ros_jobs if plan.system.name == ROS_POLICY else options.jobs
    with (
        stopping_as_ctrl_c(),
        contextlib.closing(
            Cluster(options.scheduler) if options.scheduler else LocalWorkers(jobs)
        ) as workers,
    ):
        store = Store(arguments.out, plan, arguments.resume, arguments.overwrite, DRIVE, "drive")
        try:
            _drive_remaining(plan, store, workers)
        except BaseException:
            print(f"Stopped. The finished legs are in {arguments.out}; --resume goes on.", file=sys.stderr)
            raise
        outcome = DriveOutcome(plan, store)
        with staged(arguments.out) as folder:
            outcome.write(folder)
    lines = [_line(event) for event in outcome.events()] if options.event else _lines(outcome)
    lines += outcome.reasons[:_MOST_REASONS]
    print(
        *map(printable, lines),
        f"{printable(outcome.headline())} Report: {arguments.out / REPORT_NAME}",
        sep="\n",
    )
    return outcome.verdict.exit_status


def _drive_remaining(plan: DrivePlan, store: Store, workers: Cluster | LocalWorkers) -> None:
    """As in a campaign, a leg that broke is driven again, and so is each of a ROS node's."""
    tally: Counter[str] = Counter()

    def count(result: RunResult) -> None:
        counts = counts_of(result.measures.get("events", []))
        tally.update({name: counts[name] for name in ("false_brakings", "contacts")})

    remaining = []
    for number in plan.numbers:
        result = store.load(plan[number])
        if result and result.verdict is not Verdict.ERROR and plan.system.name != ROS_POLICY:
            count(result)
        else:
            remaining.append(number)
    with progress_bar(None, len(plan.numbers), "leg", len(plan.numbers) - len(remaining)) as bar:
        for number, played in workers.play((number, plan.task(number)) for number in remaining):
            store.save(plan[number], played)
            count(played)
            bar.set_postfix(tally, refresh=False)
            bar.update()


def _line(event: dict) -> str:
    what = f"{event['verdict']} {event['kind']} at {event['time_s']:.2f} s and {event['speed_kph']:.0f} km/h"
    return f"Event {event['name']}: {what}. {event['finding']}"


def _lines(outcome: DriveOutcome) -> list[str]:
    rows = outcome.table()
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    table = ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]
    return [*table, "", outcome.driver(), *outcome.notes()]
