"""The flags of ``carla-aeb live``."""

from __future__ import annotations

import argparse
from contextlib import AbstractContextManager
from pathlib import Path

from carla_aeb_braking.commands.flags.shared import (
    add_one_scene_flags,
    add_server_flags,
    claimed_beside_bag,
)
from carla_aeb_braking.evaluation import output_files

SUMMARY = "play a scene on the three ROS 2 nodes"
OUT = Path("artifacts")


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_one_scene_flags(parser)
    add = parser.add_argument
    add(
        "--real-time-factor",
        metavar="X",
        help="simulated seconds for each wall-clock second; 0 is as fast as possible (default: 1)",
    )
    add("--repeat", action="store_true", help="repeat the scene until Ctrl-C")
    add("--respawn", action="store_true", help="start a node again if it dies")
    add("--namespace", metavar="NAME", help="puts every node, topic and service under this name")
    add_server_flags(parser)


def claim(arguments: argparse.Namespace) -> AbstractContextManager[None]:
    return claimed_beside_bag(arguments, output_files.LIVE)
