"""The flags that several commands have."""

from __future__ import annotations

import argparse
import contextlib
from collections.abc import Iterator
from pathlib import Path

from carla_sensor_sim.command_line.flags import (
    SCENE_HELP,
    add_condition_flags,
    add_scene_flags,
)
from carla_sensor_sim.command_line.output import Outputs, claimed
from carla_sensor_sim.inputs.errors import InputError

POLICY_HELP = "a built-in policy or package.module:Class (default: the parameter file's, else predictive)"


def add_parameter_flags(parser: argparse.ArgumentParser, may_sweep: bool = False) -> None:
    add = parser.add_argument
    add(
        "--params-file",
        metavar="FILE",
        help="a parameter file for the AEB, such as a copy of config/aeb_params.yaml",
    )
    sweep = "; several values are played side by side" * may_sweep
    add(
        "--set",
        action="append",
        metavar="KEY=V[,V...]" if may_sweep else "KEY=V",
        help=f"a value for one of the policy's parameters, in place of the file's{sweep}; repeatable",
    )


def add_run_flags(parser: argparse.ArgumentParser, policy_help: str = POLICY_HELP) -> None:
    add_scene_flags(parser)
    add = parser.add_argument
    add("--policy", help=policy_help)
    add_parameter_flags(parser)
    add("--start-armed", metavar="BOOL", help="false: the AEB does not brake until it is armed")


def add_one_scene_flags(parser: argparse.ArgumentParser, scene_help: str = SCENE_HELP) -> None:
    add = parser.add_argument
    add("scene", nargs="?", metavar="SCENE", help=scene_help)
    add("--scenario", metavar="SCENE", help="the same as SCENE, named as the launch argument is")
    add_run_flags(parser)
    add("--record", metavar="BAG", help="write a ROS 2 bag of the run to this folder")
    add("--overwrite", action="store_true", help="let --record replace an earlier bag")


def add_server_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", help="play on this CARLA server (default: CARLA_HOST, else the embedded world)")
    add("--port", metavar="N", help="that server's port (default: CARLA_PORT, else 2000)")
    add(
        "--ego-blueprint",
        metavar="ID",
        help="the ego's blueprint on that server (default: CARLA_EGO_BP, else the scene's)",
    )


def add_playing_flags(parser: argparse.ArgumentParser, command: str, parts: str) -> None:
    add = parser.add_argument
    add("--rig", help="a rig in place of the scenes' and the policies'")
    add_condition_flags(parser)
    add_parameter_flags(parser, may_sweep=command == "campaign")
    add(
        "--timeout",
        metavar="S",
        help="wall-clock seconds that your own policy has to start, and for each tick (default: 20)",
    )
    add("--namespace", metavar="NAME", help="puts the topics of --policy ros under this name")
    add(
        "--ros-command",
        metavar="CMD",
        help="starts your node or launch file for --policy ros, in a ROS domain of its own for each job",
    )
    add(
        "--accept-unrepeatable",
        action="store_true",
        help="judges a ROS node whose runs do not repeat, and plays it in real time",
    )
    add("--jobs", metavar="N", help="local worker processes (default: one a core)")
    add("--scheduler", metavar="ADDRESS", help="play on the Dask cluster whose scheduler has this address")
    earlier = parser.add_mutually_exclusive_group()
    earlier.add_argument(
        "--resume", action="store_true", help=f"play only what DIR lacks, and {parts} that broke"
    )
    earlier.add_argument("--overwrite", action="store_true", help=f"replace the {command} in DIR")


@contextlib.contextmanager
def claimed_beside_bag(arguments: argparse.Namespace, outputs: Outputs) -> Iterator[None]:
    with claimed(arguments.out, outputs):
        if (bag := getattr(arguments, "record", None)) and arguments.out.resolve().is_relative_to(
            Path(bag).resolve()
        ):
            raise InputError(
                f"--record: a bag needs a folder of its own, and {bag} would also hold the results of --out; "
                f"try --record {arguments.out / 'bag'}"
            )
        yield
