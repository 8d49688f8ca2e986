"""The ``carla-aeb`` command line."""

from __future__ import annotations

import argparse
import contextlib
import importlib
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType

from carla_sensor_sim.command_line.exit_status import exit_status_of
from carla_sensor_sim.command_line.flags import Parser, add_version_flag
from carla_sensor_sim.command_line.program_import import import_program
from carla_sensor_sim.inputs.errors import InputError

_COMMANDS = (
    "run",
    "live",
    "campaign",
    "compare",
    "drive",
    "search",
    "replay",
    "demo",
    "doctor",
)
_FLAGS = {name: importlib.import_module(f"carla_aeb_braking.commands.flags.{name}") for name in _COMMANDS}


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="carla-aeb",
        description="Emergency braking on CARLA's sensors, with no GPU and no CARLA server.",
        epilog="Exit status: 0 passed, 1 a run failed its criteria, 2 bad input or a broken run.",
    )
    add_version_flag(parser)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, flags in _FLAGS.items():
        command = commands.add_parser(name, help=flags.SUMMARY, description=flags.SUMMARY, allow_abbrev=False)
        if flags.OUT:
            command.add_argument(
                "--out",
                metavar="DIR",
                type=Path,
                default=flags.OUT,
                help="the folder for the results (default: %(default)s)",
            )
        flags.add_flags(command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    try:
        arguments = build_parser().parse_args(argv)
    except SystemExit as ending:
        if ending.code:
            _supersede(argv)
        raise
    load = import_program if argv is None else importlib.import_module  # Else the process is a caller's.
    return exit_status_of("carla-aeb", lambda: _execute(arguments, load))


def _execute(arguments: argparse.Namespace, load: Callable[[str], ModuleType]) -> int:
    with _FLAGS[arguments.command].claim(arguments):  # First, since even an import may fail.
        command = load(f"carla_aeb_braking.commands.{arguments.command}")
        return int(command.execute(arguments))


def _supersede(argv: Sequence[str] | None) -> None:
    """For a command line that could not be parsed, which is a refused run like any other."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("command", nargs="?")
    parser.add_argument("--out", type=Path)
    for flag in ("--live", "--list", "--resume", "--overwrite"):
        parser.add_argument(flag, action="store_true")
    with contextlib.suppress(argparse.ArgumentError, InputError, OSError):
        arguments, _ = parser.parse_known_args(argv)
        if flags := _FLAGS.get(arguments.command):
            arguments.out = arguments.out or flags.OUT
            with flags.claim(arguments):
                pass
