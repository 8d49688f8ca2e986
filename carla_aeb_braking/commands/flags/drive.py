"""The flags of ``carla-aeb drive``."""

from __future__ import annotations

import argparse
from contextlib import AbstractContextManager
from pathlib import Path

from carla_aeb_braking.commands.flags.shared import (
    add_playing_flags,
)
from carla_aeb_braking.evaluation import output_files
from carla_sensor_sim.command_line.output import claimed

SUMMARY = "drive through traffic, and count false brakings per 1,000 km"
OUT = Path("artifacts/drive")


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--km", metavar="N", help="the distance to drive, in all towns together (default: 10)")
    add(
        "--town",
        action="extend",
        nargs="+",
        metavar="MAP",
        help="built-in maps, .xodr files or CARLA towns (default: the scene's, else roundabout)",
    )
    add("--seed", metavar="N", help="seeds the starting places, the traffic and the sensors (default: 0)")
    add(
        "--policy",
        action="append",
        help="a built-in name (default: predictive), package.module:Class, or ros for your node",
    )
    add("--event", metavar="NAME", help="repeat only this event of the drive, such as 3-1")
    add_playing_flags(parser, "drive", "legs")
    add = parser.add_argument_group(
        "traffic", "a flag comes before the scene, and that before the default"
    ).add_argument
    add(
        "--scenario",
        metavar="SCENE",
        help="a scene file that gives the map, the traffic, the ego's vehicle, the rig and the conditions",
    )
    add("--vehicles-per-km", metavar="N", help="vehicles for each km of lane (default: 10)")
    add("--walkers-per-km", metavar="N", help="people for each km of sidewalk (default: 10)")
    add("--misbehaving-share", metavar="X", help="the share of them who break the rules (default: 0.1)")
    add("--reaction", metavar="S", help="the test driver's reaction time (default: 1)")
    add("--lapses-per-hour", metavar="N", help="how often the test driver looks away for 2 s (default: 60)")
    add = parser.add_argument_group(
        "limits", "the drive fails above one of these rates per 1,000 km"
    ).add_argument
    add("--max-false-brakings", metavar="RATE", help="brakings that were not needed (default: 2)")
    add("--max-false-warnings", metavar="RATE", help="warnings that were not needed (default: 100)")
    add(
        "--max-avoidable-contacts", metavar="RATE", help="contacts that the AEB missed or caused (default: 0)"
    )


def claim(arguments: argparse.Namespace) -> AbstractContextManager[None]:
    return claimed(arguments.out, output_files.DRIVE, arguments.resume or arguments.overwrite)
