"""The flags of ``carla-aeb demo``."""

from __future__ import annotations

import argparse
from contextlib import AbstractContextManager
from pathlib import Path

from carla_aeb_braking.commands.flags.shared import (
    add_run_flags,
    add_server_flags,
)
from carla_aeb_braking.evaluation import output_files
from carla_sensor_sim.command_line.output import claimed

SUMMARY = "draw the point-mass braking curve, or with --live play the default scene"
OUT = Path("artifacts")


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--live", action="store_true", help="use the simulator and its lidar")
    add_run_flags(parser, "hysteresis, the only one that the demo runs")
    add_server_flags(parser)


def claim(arguments: argparse.Namespace) -> AbstractContextManager[None]:
    return claimed(arguments.out, output_files.LIVE_DEMO if arguments.live else output_files.POINT_MASS_DEMO)
