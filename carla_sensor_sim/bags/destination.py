"""Where a new bag may go."""

from __future__ import annotations

import itertools
from pathlib import Path

from carla_sensor_sim.inputs.errors import InputError

METADATA_NAME = "metadata.yaml"
RESERVE_NAME = ".room-for-metadata"
STORAGE_SUFFIXES = (".mcap", ".db3")


def make_way(path: Path, overwrite: bool) -> None:
    """Removes an empty folder and, if asked, a folder that holds a bag and nothing else."""
    if not path.exists():
        return
    entries = list(path.iterdir()) if path.is_dir() else []
    if not path.is_dir() or path.samefile(".") or not all(map(_is_part_of_bag, entries)):
        raise InputError(f"{path}: exists, and is not a bag's own folder; choose a new name for the bag")
    if entries and not overwrite:
        raise InputError(
            f"{path}: a bag is there already; choose another name, or replace it with --overwrite"
        )
    for entry in entries:
        entry.unlink()
    path.resolve().rmdir()


def unused_name(path: Path) -> Path:
    """The path itself, or else ``NAME_2``, ``NAME_3`` and so on."""
    others = (path.resolve().with_name(f"{path.resolve().name}_{number}") for number in itertools.count(2))
    return next(candidate for candidate in itertools.chain([path], others) if not candidate.exists())


def _is_part_of_bag(entry: Path) -> bool:
    # rosbag2 names its files after their folder. Any other is a recording of its own.
    is_storage = entry.suffix in STORAGE_SUFFIXES and (
        entry.stem.removesuffix("_0") == entry.parent.resolve().name
        or entry.with_name(METADATA_NAME).exists()
    )
    return entry.is_file() and (is_storage or entry.name in (METADATA_NAME, RESERVE_NAME))
