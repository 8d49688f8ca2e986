"""``carla-aeb run``."""

from __future__ import annotations

import argparse
import traceback
from pathlib import Path

from carla_aeb_braking.commands.options import read_options
from carla_aeb_braking.evaluation.closed_loop import PolicyError, play
from carla_aeb_braking.evaluation.run_files import PLOT_NAME, RunRecord, staged
from carla_aeb_braking.evaluation.summary import EXIT_STATUS
from carla_aeb_braking.policies.catalog import load_policy
from carla_aeb_braking.run_options import RunOptions
from carla_sensor_sim.scenario.stage import Stage


def play_into(record: RunRecord, stage: Stage) -> None:
    try:
        for row in play(stage, record.parameters, load_policy(record.policy)):
            record.add(row)
    except PolicyError as error:
        if error.__cause__:
            traceback.print_exception(error.__cause__)
        record.summary.faults.append(str(error))


def run_in_process(options: RunOptions, out: Path) -> int:
    record = RunRecord(options.choice(), options.parameters(), options.policy)
    stage = options.stage_maker()()
    with staged(out) as folder:
        play_into(record, stage)
        record.write(folder)
    print(f"{record.summary.sentence()}. Plot: {out / PLOT_NAME}")
    return EXIT_STATUS[record.summary.verdict]


def execute(arguments: argparse.Namespace) -> int:
    return run_in_process(read_options(RunOptions, arguments), arguments.out)
