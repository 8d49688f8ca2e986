"""The AEB's entries in a ROS 2 parameter file, or in a flat one."""

from __future__ import annotations

import difflib
import fnmatch
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from carla_aeb_braking.policies.parameters import BRIDGE_NODE, CONTROLLER_NODE
from carla_sensor_sim.inputs.yaml_file import Value, read_yaml

_AEB_NODES = (BRIDGE_NODE, CONTROLLER_NODE)
# ROS gives these to every node, and `ros2 param dump` writes them. They change nothing here.
_EVERY_NODES_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides")
# A name as like one of ours as this is a slip of the keyboard. Its values must not be dropped in silence.
_MISSPELT = 0.85
_PLAIN = re.compile(r"[\w.+-]+")


def read_parameter_file(path: Path) -> tuple[Value, list[tuple[str, Value]]]:
    """The one set of entries that both nodes get, and the sections of other nodes with their names."""
    document = read_yaml(path)
    merged: dict[str, Value] = {}
    other_nodes = []
    for node, section in _sections(document):
        if node and not fnmatch.filter(_AEB_NODES, node):
            if meant := difflib.get_close_matches(node.lower(), _AEB_NODES, 1, _MISSPELT):
                raise section.error(f"unknown node; did you mean '{meant[0]}'?")
            other_nodes.append((node, section))
            continue
        for name, value in section.entries().items():
            if name.partition(".")[0] in _EVERY_NODES_PARAMETERS:
                continue
            if name in merged and not _are_equal(merged[name], value):
                raise value.error(
                    f"differs from line {merged[name].line}; both nodes must have the same value"
                )
            merged[name] = value
    return replace(document, data=merged), other_nodes


def ros_entries(section: Value, prefix: str = "") -> Iterator[tuple[str, Value]]:
    """As ROS names them, with dots for nesting. An array becomes the text that ``--set`` would take."""
    for name, value in section.entries().items():
        if name.partition(".")[0] in _EVERY_NODES_PARAMETERS:
            continue
        if isinstance(value.data, dict):
            yield from ros_entries(value, f"{prefix}{name}.")
        elif isinstance(value.data, list):
            items = (item.text() for item in value.items())
            text = ", ".join(item if _PLAIN.fullmatch(item) else json.dumps(item) for item in items)
            yield prefix + name, replace(value, data=f"[{text}]")
        else:
            yield prefix + name, value


def _sections(level: Value, node: str = "") -> list[tuple[str, Value]]:
    """Each group of parameters with its node's name, under any nesting of namespaces."""
    sections, flat = [], {}
    for name, value in level.entries().items():
        if name == "ros__parameters":
            sections.append((node, value))
        elif _has_parameter_level(value) or name.startswith("/") or name in _AEB_NODES:
            sections += _sections(value, name.rpartition("/")[2])
        elif level.path:
            raise value.error("unknown key; did you mean to put it under 'ros__parameters'?")
        else:
            flat[name] = value
    return [("", replace(level, data=flat)), *sections]


def _has_parameter_level(level: Value) -> bool:
    return isinstance(level.data, dict) and (
        "ros__parameters" in level.data or any(map(_has_parameter_level, level.data.values()))
    )


def _are_equal(first: Value, second: Value) -> bool:
    """18 and 18.0 are."""
    try:
        return first.data == second.data or float(first.text()) == float(second.text())
    except ValueError:
        return False
