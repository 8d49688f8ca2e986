"""The flags of ``carla-aeb search``."""

from __future__ import annotations

import argparse
from contextlib import AbstractContextManager
from pathlib import Path

from carla_aeb_braking.commands.flags.shared import add_playing_flags
from carla_aeb_braking.evaluation import output_files
from carla_sensor_sim.command_line.output import claimed

SUMMARY = "search between a suite's cases for failures, their boundary or their rate, or tune a policy"
OUT = Path("artifacts/search")


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "suites", nargs="+", metavar="SUITE", help="a built-in suite, a suite file, an .xosc file or a folder"
    )
    add(
        "--aim",
        help="falsify (the default) finds failures, boundary where pass turns to fail, rate how likely a "
        "failure is, and tune the policy's best values",
    )
    add("--budget", metavar="N", help="the most runs to play, shrinking included (default: 200)")
    add(
        "--vary",
        action="append",
        metavar="NAME=VALUES",
        help="LOW..HIGH, A,B,C, normal(MEAN,DEVIATION[,LOW,HIGH]) or lognormal(...), for a parameter of the "
        "suite, a key such as environment.friction, or with --aim tune a parameter of the policy; repeatable",
    )
    add("--over", action="append", metavar="NAME", help="a parameter of the boundary; give one or two")
    add(
        "--policy",
        action="append",
        help="a built-in name (default: predictive), package.module:Class, or ros for your node",
    )
    add("--case", action="append", metavar="NAME", help="only this family, case or pattern; repeatable")
    add("--ego", metavar="NAME", help="the ego of .xosc files (default: as in a campaign)")
    add("--seed", metavar="N", help="seeds the search and the sensors' noise (default: 0)")
    add_playing_flags(parser, "search", "runs")


def claim(arguments: argparse.Namespace) -> AbstractContextManager[None]:
    return claimed(arguments.out, output_files.SEARCH, arguments.resume or arguments.overwrite)
