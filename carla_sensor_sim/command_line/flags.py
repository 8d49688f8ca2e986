"""Flags: parsed so that none is dropped in silence, and read as checked settings."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

from carla_sensor_sim.inputs.errors import InputError

if TYPE_CHECKING:
    from carla_sensor_sim.inputs.settings import Settings

Options = TypeVar("Options", bound="Settings")

SCENE_HELP = "a built-in scene, a scene file (.yaml) or an OpenSCENARIO file (.xosc)"
EGO_SPEED_HELP = "km/h at which the ego starts, in place of the scene's speed"
_MAY_BE_EMPTY = ("host", "namespace")
_GIVEN = "given_with_values"
# Whoever repeats one of these wants both values, as `campaign` or ROS would take them.
_NEVER_OVERRIDDEN = ("policy", "params_file", "case", "lidar", "radar")


class Parser(argparse.ArgumentParser):
    """Never drops the first of a flag's two values without a word. Nor do its subcommands."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.register("action", None, _StoreOnce)


class _StoreOnce(argparse.Action):
    """Stores a value, and notes that the user gave it."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, values: Any, flag: Any = None
    ) -> None:
        given = vars(namespace).setdefault(_GIVEN, set())
        if self.dest in given and values != getattr(namespace, self.dest):
            if self.dest in _NEVER_OVERRIDDEN:
                raise argparse.ArgumentError(self, "is given twice, and only one value can count")
            print(f"note: {flag} is given again, and the later value counts", file=sys.stderr)
        if flag:
            given.add(self.dest)
        setattr(namespace, self.dest, values)


class _PrintVersion(argparse.Action):
    """Looks the version up only when it is asked for, so that other commands start sooner."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(parser.prog, version("carla_aeb_braking"))
        parser.exit()


def add_version_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--version",
        action=_PrintVersion,
        nargs=0,
        default=argparse.SUPPRESS,
        help="show the version and exit",
    )


def given_flags(arguments: argparse.Namespace) -> set[str]:
    """By the names of their attributes: the switches that are on, and the flags that were given a value."""
    switches = {name for name, value in vars(arguments).items() if value is True}
    return switches | getattr(arguments, _GIVEN, set())


def refuse_flags(arguments: argparse.Namespace, names: Iterable[str], cause: str) -> None:
    """For those that would have no effect."""
    if idle := sorted(given_flags(arguments).intersection(names)):
        raise InputError(f"{_flag_of(idle[0])} {cause}")


def _flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_scene_flags(parser: argparse.ArgumentParser, default_errors: str = "typical") -> None:
    """One for each field of a `SceneConfig` but the scene itself."""
    add = parser.add_argument
    add("--ego", metavar="NAME", help="the ego of an .xosc file (default: Ego or hero)")
    add("--ego-speed", metavar="KPH", help=EGO_SPEED_HELP)
    add("--case", metavar="NAME", help="one run of an .xosc variation file")
    add(
        "--town",
        metavar="MAP",
        help="a built-in map, an .xodr file or a CARLA town, in place of the scene's map",
    )
    add(
        "--rig",
        help="a built-in rig (aeb, perception, predictive, predictive_camera, dataset, all, none), a rig "
        "file or an objects.json",
    )
    add("--seed", metavar="N", help="seeds the sensors' noise and errors, and the traffic (default: 0)")
    add("--duration", metavar="S", help="end after this many simulated seconds at the latest")
    add("--gap", metavar="M", help="start the scene's first actor this far ahead, from centre to centre")
    add_condition_flags(parser, default_errors)


def add_condition_flags(parser: argparse.ArgumentParser, default_errors: str = "typical") -> None:
    """One for each field of `Conditions`."""
    add = parser.add_argument
    add("--vehicle", metavar="FILE", help="van, truck or a vehicle file, in place of the scene's vehicle")
    add(
        "--vehicle-preset",
        metavar="NAME",
        help="the ego's brakes: road (as hard as grip allows) or carla (5.5 m/s2)",
    )
    add(
        "--environment",
        metavar="NAME",
        help="dry, wet, rain, fog, snow, night or a file (default: the scene's, else dry)",
    )
    add(
        "--errors",
        metavar="NAME",
        help=f"sensor errors: none, typical, harsh or a file (default: the scene's, else {default_errors})",
    )


def read_options(kind: type[Options], arguments: argparse.Namespace) -> Options:
    # `--help` and `doctor` must work without PyYAML.
    from carla_sensor_sim.inputs.settings import read_settings
    from carla_sensor_sim.inputs.yaml_file import Value

    given = {field.name: getattr(arguments, field.name, None) for field in fields(kind)}
    if (scene := getattr(arguments, "scene", None)) is not None:
        if given["scenario"] is not None:
            raise InputError("give the scene once: as SCENE or as --scenario")
        given["scenario"] = scene
    entries = {
        name: Value.of(value, "", _flag_of(name)) for name, value in given.items() if value is not None
    }
    for name, value in given.items():
        # As from a shell variable that is not set. It would read as a flag that was never given.
        words = value if isinstance(value, list) else [value]
        if name not in _MAY_BE_EMPTY and not all(str(word).strip() for word in words):
            raise entries[name].error("is empty")
    return read_settings(kind, Value(entries, ""))
