"""``carla-aeb search``."""

from __future__ import annotations

import argparse
import contextlib
import sys

from carla_aeb_braking.commands.campaign import system_named
from carla_aeb_braking.evaluation.campaign.cluster import Cluster
from carla_aeb_braking.evaluation.campaign.runner import LocalWorkers
from carla_aeb_braking.evaluation.campaign.store import Store
from carla_aeb_braking.evaluation.output_files import REPORT_NAME, SEARCH
from carla_aeb_braking.evaluation.plain_text import printable
from carla_aeb_braking.evaluation.search.options import SearchOptions
from carla_aeb_braking.evaluation.search.search import Search
from carla_aeb_braking.evaluation.search.trials import Trials
from carla_aeb_braking.policies.catalog import ROS_POLICY
from carla_sensor_sim.command_line.exit_status import stopping_as_ctrl_c
from carla_sensor_sim.command_line.flags import read_options
from carla_sensor_sim.command_line.output import staged
from carla_sensor_sim.command_line.progress import progress_bar


def execute(arguments: argparse.Namespace) -> int:
    options = read_options(SearchOptions, arguments)
    system = system_named(options.configuration.policies[0], options)
    search = Search(options, system)
    jobs = options.ros_jobs if system.name == ROS_POLICY else options.jobs
    with (
        stopping_as_ctrl_c(),
        contextlib.closing(
            Cluster(options.scheduler) if options.scheduler else LocalWorkers(jobs)
        ) as workers,
    ):
        store = Store(arguments.out, search, arguments.resume, arguments.overwrite, SEARCH, "search")
        print(*map(printable, search.scope), sep="\n", flush=True)
        try:
            with progress_bar(None, options.budget, "run") as bar:
                trials = Trials(search.plan, options.budget, store, workers.play, bar)
                outcome = search.play(trials)
            with staged(arguments.out) as folder:
                lines = search.write(outcome, trials, folder, arguments.out)
        except BaseException:
            print(f"Stopped. The finished runs are in {arguments.out}; --resume goes on.", file=sys.stderr)
            raise
    print(
        *map(printable, lines),
        f"{printable(outcome.headline)} Report: {arguments.out / REPORT_NAME}",
        sep="\n",
    )
    return outcome.verdict.exit_status
