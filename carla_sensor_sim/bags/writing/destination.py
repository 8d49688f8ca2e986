"""Where a new bag may go."""

from __future__ import annotations

import itertools
from pathlib import Path

from carla_sensor_sim.command_line.output import Outputs, vacate
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.yaml_file import read_yaml

METADATA_NAME = "metadata.yaml"
RESERVE_NAME = ".room-for-metadata"
FORMAT_KEY = "carla_sensor_sim_format"
BAG_FORMAT = 1
STORAGE_SUFFIXES = (".mcap", ".db3")
_ANY_BYTES = b""


def make_way(path: Path, overwrite: bool) -> None:
    """Removes an empty folder and, if asked, one that holds a bag of ours and nothing else."""
    refusal = "a bag is there already; choose another name, or replace it with --overwrite"
    files = dict.fromkeys(_names_of_our_bag(path), _ANY_BYTES)
    vacate(
        path,
        Outputs("part of a bag that this simulator recorded here", files),
        None if overwrite else refusal,
    )


def unused_name(path: Path) -> Path:
    """The path itself, or else ``NAME_2``, ``NAME_3`` and so on."""
    others = (path.resolve().with_name(f"{path.resolve().name}_{number}") for number in itertools.count(2))
    return next(candidate for candidate in itertools.chain([path], others) if not candidate.exists())


def unclosed_names(folder: Path) -> list[str]:
    """The files of a bag that is being written, or whose recorder was killed."""
    return [f"{folder.resolve().name}.mcap", RESERVE_NAME]


def _names_of_our_bag(folder: Path) -> list[str]:
    if (folder / RESERVE_NAME).is_file():
        return unclosed_names(folder)
    if not (folder / METADATA_NAME).is_file():
        return []
    try:
        bag = read_yaml(folder / METADATA_NAME).entries()["rosbag2_bagfile_information"].entries()
        listed = [Path(entry.text()).name for entry in bag["relative_file_paths"].items()]
        return [*listed, METADATA_NAME] if FORMAT_KEY in bag["custom_data"].entries() else []
    except (InputError, KeyError):
        return []
