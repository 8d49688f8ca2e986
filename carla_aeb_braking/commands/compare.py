"""``carla-aeb compare``."""

from __future__ import annotations

import argparse
from pathlib import Path

from carla_aeb_braking.evaluation.compare.comparison import CompareOptions, ResultComparison
from carla_aeb_braking.evaluation.compare.files import write_comparison
from carla_aeb_braking.evaluation.compare.stored import read_results
from carla_aeb_braking.evaluation.compare.tables import terminal_lines
from carla_aeb_braking.evaluation.output_files import COMPARISON_PAGE_NAME
from carla_sensor_sim.command_line.flags import read_options
from carla_sensor_sim.command_line.output import staged


def execute(arguments: argparse.Namespace) -> int:
    options = read_options(CompareOptions, arguments)
    comparison = ResultComparison(read_results(arguments.old), read_results(arguments.new), options)
    with staged(arguments.out) as folder:
        write_comparison(comparison, folder)
    return conclude(comparison, arguments.out)


def conclude(comparison: ResultComparison, out: Path) -> int:
    """Prints the table and the verdict, and gives its exit status."""
    print("\n".join(terminal_lines(comparison)))
    print(f"{comparison.headline()} Page: {out / COMPARISON_PAGE_NAME}")
    return comparison.verdict.exit_status
