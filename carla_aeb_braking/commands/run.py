"""``carla-aeb run``."""

from __future__ import annotations

import argparse
import traceback
from pathlib import Path

from carla_aeb_braking.commands.options import read_options
from carla_aeb_braking.evaluation.closed_loop import PolicyError, play
from carla_aeb_braking.evaluation.run_files import CSV_NAME, PLOT_NAME, RunRecord, staged
from carla_aeb_braking.evaluation.summary import EXIT_STATUS
from carla_aeb_braking.policies.catalog import load_policy
from carla_aeb_braking.run_options import RunOptions


def run_in_process(
    options: RunOptions, out: Path, csv_name: str = CSV_NAME, plot_name: str = PLOT_NAME
) -> int:
    record = RunRecord(options.choice(), options.parameters(), options.policy)
    stage = options.stage_maker()()
    with staged(out) as folder:
        try:
            for row in play(stage, record.parameters, load_policy(options.policy)):
                record.add(row)
        except PolicyError as error:
            if error.__cause__:
                traceback.print_exception(error.__cause__)
            record.summary.faults.append(str(error))
        record.write(folder, csv_name, plot_name)
    print(f"{record.summary.sentence()}. Plot: {out / plot_name}")
    return EXIT_STATUS[record.summary.verdict]


def execute(arguments: argparse.Namespace) -> int:
    return run_in_process(read_options(RunOptions, arguments), arguments.out)
