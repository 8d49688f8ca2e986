"""The flags of ``carla-aeb run``."""

from __future__ import annotations

import argparse
from contextlib import AbstractContextManager
from pathlib import Path

from carla_aeb_braking.commands.flags.shared import (
    add_one_scene_flags,
    claimed_beside_bag,
)
from carla_aeb_braking.evaluation import output_files
from carla_sensor_sim.command_line.flags import SCENE_HELP

SUMMARY = "play a scene, or one case of a suite, in this process, as fast as it goes"
OUT = Path("artifacts")
ROS_FLAGS = ("ros_command", "namespace", "timeout", "accept_unrepeatable")


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_one_scene_flags(parser, f"{SCENE_HELP}; or a suite, with --case")
    parser.add_argument("--twins", action="store_true", help="judge it as `campaign --twins` does")
    add = parser.add_argument_group(
        "ROS", "for a suite's case with --policy ros, as in a campaign"
    ).add_argument
    add("--ros-command", metavar="CMD", help="starts your node or launch file")
    add("--namespace", metavar="NAME", help="puts the topics under this name")
    add(
        "--timeout",
        metavar="S",
        help="wall-clock seconds for your node to start, and for each tick (default: 20)",
    )
    add("--accept-unrepeatable", action="store_true", help="judges a node whose runs do not repeat")


def claim(arguments: argparse.Namespace) -> AbstractContextManager[None]:
    return claimed_beside_bag(arguments, output_files.RUN)
