"""Command-line options as checked settings."""

from __future__ import annotations

import argparse
from dataclasses import fields
from typing import TypeVar

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.settings import Settings, read_settings
from carla_sensor_sim.inputs.yaml_file import Value

Options = TypeVar("Options", bound=Settings)


def read_options(kind: type[Options], arguments: argparse.Namespace) -> Options:
    given = {field.name: getattr(arguments, field.name, None) for field in fields(kind)}
    if scene := getattr(arguments, "scene", None):
        if given["scenario"]:
            raise InputError("give the scene once: as SCENE or as --scenario")
        given["scenario"] = scene
    entries = {
        name: Value.of(value, "", "--" + name.replace("_", "-"))
        for name, value in given.items()
        if value is not None
    }
    return read_settings(kind, Value(entries, ""))
