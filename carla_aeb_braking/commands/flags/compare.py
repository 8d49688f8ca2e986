"""The flags of ``carla-aeb compare``."""

from __future__ import annotations

import argparse
from contextlib import AbstractContextManager
from pathlib import Path

from carla_aeb_braking.evaluation import output_files
from carla_sensor_sim.command_line.output import claimed

SUMMARY = "list what changed between two results, and fail on a regression"
OUT = Path("artifacts/compare")


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("old", type=Path, metavar="OLD", help="a run's or a campaign's folder, results.json or summary.json")
    add("new", type=Path, metavar="NEW", help="the same, after your change")
    add_tolerance_flags(parser)


def add_tolerance_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("tolerances", "what may differ from the old results").add_argument
    add("--speed-tolerance", metavar="KPH", help="in an impact's speed, and in speed lost (default: 1)")
    add("--margin-tolerance", metavar="M", help="in the margin (default: 0.25)")
    add("--time-tolerance", metavar="S", help="in the times of warning and braking (default: 0.1)")
    add("--allow-missing", action="store_true", help="do not fail for runs that only the old results have")
    add(
        "--allow-other-conditions",
        action="store_true",
        help="do not fail for runs with another scene, vehicle, environment or sensor errors",
    )


def claim(arguments: argparse.Namespace) -> AbstractContextManager[None]:
    return claimed(arguments.out, output_files.COMPARISON)
