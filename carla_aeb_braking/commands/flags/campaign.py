"""The flags of ``carla-aeb campaign``."""

from __future__ import annotations

import argparse
import contextlib
from contextlib import AbstractContextManager
from pathlib import Path

from carla_aeb_braking.commands.flags.compare import add_tolerance_flags
from carla_aeb_braking.commands.flags.shared import add_playing_flags
from carla_aeb_braking.evaluation import output_files
from carla_sensor_sim.command_line.flags import EGO_SPEED_HELP
from carla_sensor_sim.command_line.output import claimed
from carla_sensor_sim.inputs.errors import InputError

SUMMARY = "put policies through test suites, and write a report"
OUT = Path("artifacts/campaign")


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "suites",
        nargs="+",
        metavar="SUITE",
        help="r152, fmvss127, ncap, nuisance, everyday, a suite file, a scene, an .xosc file or a folder",
    )
    add("--ego", metavar="NAME", help="the ego of .xosc files (default: Ego or hero)")
    add("--ego-speed", metavar="KPH", help=f"{EGO_SPEED_HELP}; a suite file sets its own, and refuses this")
    add(
        "--policy",
        action="append",
        help="a built-in name (default: predictive), package.module:Class, or ros for your node; "
        "repeat it to compare policies",
    )
    add(
        "--case",
        action="append",
        metavar="NAME",
        help="play only this case, family, or pattern such as '*-50kph' or 'r152/*_car'; repeatable",
    )
    add(
        "--seeds",
        metavar="N",
        help="play each case with this many seeds, counting up from --seed (default: 1)",
    )
    add("--seed", metavar="N", help="the first seed of the run-in and the sensors' noise (default: 0)")
    add(
        "--twins",
        action="store_true",
        help="also play every case without its target, as the built-in suites do, and fail a reaction there",
    )
    add("--record-failures", action="store_true", help="write a ROS 2 bag of each failure to DIR/bags")
    add("--list", action="store_true", help="name the planned runs, and play none")
    add(
        "--baseline",
        type=Path,
        metavar="OLD",
        help="an earlier campaign's folder or results.json; only what is worse than there fails",
    )
    add_playing_flags(parser, "campaign", "runs")
    add_tolerance_flags(parser)


def claim(arguments: argparse.Namespace) -> AbstractContextManager[None]:
    if arguments.list:
        return contextlib.nullcontext()
    baseline, out = getattr(arguments, "baseline", None), arguments.out.resolve()
    if baseline and baseline.resolve() in (out, out / output_files.JSON_NAME):
        raise InputError(f"--baseline: the campaign would replace {baseline}; choose another --out")
    return claimed(arguments.out, output_files.CAMPAIGN, arguments.resume or arguments.overwrite)
