"""Plays other people's OpenSCENARIO files, and compares every entity's motion with esmini's.

``python -m benchmarks.esmini_files FOLDER...`` takes folders that each hold scenario files somewhere below
them, and ``positions/NAME.csv``: esmini's reference points, with the columns of ``actors.csv``.
"""

from __future__ import annotations

import argparse
import csv
import functools
import math
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.road.catalog import find_map, load_map
from carla_sensor_sim.scenario.openscenario.variations import one_variant
from carla_sensor_sim.scenario.stage import Stage

NEAR_M, NEAR_S, NEAR_RAD = 0.5, 0.11, 0.35
"""The time allows for an action that starts two ticks apart."""
_map = functools.cache(load_map)


class Agreement(NamedTuple):
    """How one run compares. The ego is left out, since esmini's has no dynamics."""

    poses: int
    """How many were compared before the run ended."""
    difference: str | None
    """The first one."""


def compare(folder: Path, name: str) -> Agreement:
    (path,) = (found for found in folder.rglob(f"{name}.xosc"))
    scene = one_variant(path, None).scene()
    stage = Stage(scene, _map(find_map(scene.map, path.parent).resolve()), rig="none")
    by_tick = defaultdict(list)
    with (folder / "positions" / f"{name}.csv").open(encoding="utf-8") as stream:
        for row in csv.DictReader(stream):
            by_tick[round(float(row["time_s"]) / scene.step_s)].append(row)
    poses, differences = 0, []
    for tick in range(max(by_tick) + 1):
        if tick and stage.step().ended:
            break
        ours = dict(zip(*stage.entities.named_poses()[1:], strict=True))
        for row in by_tick[tick]:
            if row["name"] != scene.ego_name:
                poses += 1
                differences.append(difference(ours.get(row["name"]), row))
    return Agreement(poses, next(filter(None, differences), None))


def difference(ours: list[float] | None, row: dict[str, str]) -> str | None:
    who = f"{row['name']} at {row['time_s']} s"
    if ours is None:
        return f"{who} is missing"
    x, y, heading, speed = (float(row[key]) for key in ("x_m", "y_m", "heading_rad", "speed_mps"))
    apart, turn = math.hypot(ours[0] - x, ours[1] - y), abs(math.remainder(ours[2] - heading, math.tau))
    is_near = apart <= NEAR_M + NEAR_S * abs(speed) and turn <= NEAR_RAD
    return None if is_near else f"{who} is {apart:.2f} m and {turn:.2f} rad away"


def names_in(folder: Path) -> list[str]:
    return sorted(path.stem for path in (folder / "positions").glob("*.csv"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    for folder in parser.parse_args().folders:
        names, played = names_in(folder), []
        for name in names:
            try:
                played.append(found := compare(folder, name))
                print(f"{name}: {found.difference or f'agrees in {found.poses} poses'}")
            except InputError as error:
                print(f"{name}: refused: {error}")
        agreeing = [found for found in played if not found.difference]
        alone = sum(not found.poses for found in agreeing)
        print(f"{folder}: of {len(names)} files, {len(played)} play and {len(agreeing)} agree")
        print(f"{alone} of those have nobody to compare but the ego")


if __name__ == "__main__":
    main()
