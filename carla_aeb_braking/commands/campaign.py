"""``carla-aeb campaign``."""

from __future__ import annotations

import argparse
import contextlib
import sys
from dataclasses import fields

from carla_aeb_braking.commands.campaign_table import table_lines
from carla_aeb_braking.commands.compare import conclude
from carla_aeb_braking.commands.doctor import require_ros
from carla_aeb_braking.evaluation.campaign.bags import record_failures
from carla_aeb_braking.evaluation.campaign.cluster import Cluster
from carla_aeb_braking.evaluation.campaign.digests import release
from carla_aeb_braking.evaluation.campaign.options import CampaignOptions, PlayingOptions
from carla_aeb_braking.evaluation.campaign.outcomes import Outcomes
from carla_aeb_braking.evaluation.campaign.plan import Plan
from carla_aeb_braking.evaluation.campaign.python_policy import PythonPolicy
from carla_aeb_braking.evaluation.campaign.runner import play_remaining
from carla_aeb_braking.evaluation.campaign.store import Store
from carla_aeb_braking.evaluation.campaign.task import SystemUnderTest
from carla_aeb_braking.evaluation.compare.baseline import compared, read_baseline, standings
from carla_aeb_braking.evaluation.compare.comparison import CompareOptions
from carla_aeb_braking.evaluation.compare.files import write_comparison
from carla_aeb_braking.evaluation.output_files import COMPARISON, REPORT_NAME
from carla_aeb_braking.evaluation.plain_text import printable
from carla_aeb_braking.evaluation.writers import ResultList
from carla_aeb_braking.policies.catalog import ROS_POLICY
from carla_sensor_sim.command_line.exit_status import stopping_as_ctrl_c
from carla_sensor_sim.command_line.flags import read_options, refuse_flags
from carla_sensor_sim.command_line.output import staged

_FOR_PLAYING = ("out", "resume", "overwrite", "jobs", "scheduler", "timeout", "record_failures", "baseline")


def system_named(name: str, options: PlayingOptions) -> SystemUnderTest:
    if name != ROS_POLICY:
        return PythonPolicy.load(name)
    require_ros("--policy ros")
    from carla_aeb_braking.ros.campaign.ros_policy import RosPolicy

    return RosPolicy.of(options)


def execute(arguments: argparse.Namespace) -> int:
    options = read_options(CampaignOptions, arguments)
    if arguments.list:
        refuse_flags(arguments, _FOR_PLAYING, "has no effect with --list, which plays and writes nothing")
    if not arguments.baseline:
        refuse_flags(arguments, (field.name for field in fields(CompareOptions)), "needs --baseline")
    tolerances = read_options(CompareOptions, arguments)
    plan = Plan(
        options, [system_named(name, options) for name in options.configuration.policies], arguments.list
    )
    if arguments.list:
        print("\n".join(run.name for run in plan))
        return 0
    baseline = read_baseline(arguments.baseline, plan) if arguments.baseline else None
    if baseline:
        COMPARISON.refuse_others_in(arguments.out)
    with stopping_as_ctrl_c(), contextlib.ExitStack() as stack:
        cluster = (
            stack.enter_context(contextlib.closing(Cluster(options.scheduler))) if options.scheduler else None
        )
        store = Store(arguments.out, plan, arguments.resume, arguments.overwrite)
        try:
            play_remaining(plan, store, cluster)
            if arguments.record_failures:
                record_failures(plan, store)
            results = ResultList(len(plan), Outcomes(plan, store))
            with staged(arguments.out) as folder:
                comparison = baseline and compared(baseline, results, str(arguments.out), folder, tolerances)
                results.write(folder, release(), standings(comparison) if comparison else {})
                if comparison:
                    write_comparison(comparison, folder)
        except BaseException:
            print(f"Stopped. The finished runs are in {arguments.out}; --resume goes on.", file=sys.stderr)
            raise
        lines = table_lines(plan, store, results, has_baseline=bool(baseline))
        print("\n".join(lines), f"Report: {arguments.out / REPORT_NAME}")
    if not comparison:
        return results.verdict.exit_status
    print(printable(f"\nAgainst the baseline {comparison.old.label}:"))
    return conclude(comparison, arguments.out)
