"""Writes each package's kernels.json, from the kernels that a few sample runs call.

Run it after a change to the kernels that Python calls, or to their arguments' types.
"""

from __future__ import annotations

import argparse
import json
import multiprocessing
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numba import types
from numba.extending import is_jitted

from carla_aeb_braking.evaluation.closed_loop import play
from carla_aeb_braking.policies.catalog import load_policy
from carla_aeb_braking.policies.parameters import AebParameters
from carla_sensor_sim import (
    Location,
    SensorErrors,
    SensorManager,
    Stage,
    Transform,
    World,
    load_map,
    load_scene,
)
from carla_sensor_sim.rays.kernel_list import LIST_NAME

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ("carla_sensor_sim", "carla_aeb_braking")
TICKS = 10


def one_sensor(name: str, **attributes: str) -> None:
    world, sensors = World(load_map("straight")), SensorManager()
    library = world.get_blueprint_library()
    car = world.spawn_actor(library.find("vehicle.tesla.model3"), world.get_map().get_spawn_points()[0])
    blueprint = library.find(name)
    for attribute, value in attributes.items():
        blueprint.set_attribute(attribute, value)
    sensors.spawn_sensor(world, blueprint, Transform(Location(z=2.0)), car)
    sensors.tick(world)


def closed_loop(scene: str, policy: str, errors: str | None = None) -> None:
    played = replace(load_scene(scene), errors=SensorErrors.load(errors) if errors else None)
    policy_type = load_policy(policy)
    list(islice(play(Stage(played, None, 0, policy_type.rig), AebParameters(), policy_type), TICKS))


RUNS: dict[str, Callable[[], None]] = {
    "predictive": partial(closed_loop, "default", "predictive"),
    "errors": partial(closed_loop, "default", "predictive", "typical"),
    "hysteresis": partial(closed_loop, "default", "hysteresis"),
    "traffic": partial(closed_loop, "town_traffic", "hysteresis"),
    "lidar": partial(one_sensor, "sensor.lidar.ray_cast"),
    "depth": partial(one_sensor, "sensor.camera.depth"),
    "natural": partial(one_sensor, "sensor.camera.rgb", shading="natural"),
}


def kernels_of(run: str) -> list[tuple[str, list[Any]]] | None:
    """None if one was compiled, because those that it calls would then count too."""
    RUNS[run]()
    values = {
        f"{module_name}:{name}": value
        for module_name, module in sorted(sys.modules.items())
        if module_name.startswith(PACKAGES)
        for name, value in vars(module).items()
    }
    dtypes = {value: name for name, value in reversed(values.items()) if isinstance(value, np.dtype)}
    kernels = {f"{each.__module__}:{each.__name__}": each for each in values.values() if is_jitted(each)}
    if any(kernel.stats.cache_misses for kernel in kernels.values()):
        return None
    return [
        (name, [described(argument, dtypes) for argument in signature])
        for name, kernel in kernels.items()
        for signature in kernel.signatures
    ]


def described(kind: Any, dtypes: dict[np.dtype, str]) -> Any:
    """As `kernel_list` reads it."""
    if isinstance(kind, types.Array):
        flags = [] if kind.mutable else ["readonly"]
        return ["array", described(kind.dtype, dtypes), kind.ndim, kind.layout, *flags]
    if isinstance(kind, types.Record):
        return ["record", dtypes[kind.dtype]]
    if isinstance(kind, types.BaseTuple):
        named = getattr(kind, "instance_class", None)
        head = f"{named.__module__}:{named.__name__}" if named else "tuple"
        return [head, *(described(member, dtypes) for member in kind)]
    return "boolean" if kind == types.boolean else str(kind)


def in_new_process(run: str) -> list[tuple[str, list[Any]]] | None:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(kernels_of, run).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", nargs="?", type=Path, default=ROOT, help="the folder of the packages")
    out = parser.parse_args().out
    runs: dict[tuple[str, str], list[str]] = {}
    for run in RUNS:
        kernels = in_new_process(run) or in_new_process(run) or sys.exit("error: kernels cannot be cached")
        for name, arguments in kernels:
            runs.setdefault((name, json.dumps(arguments)), []).append(run)
    for package in PACKAGES:
        rows = [
            f"[{json.dumps(name)}, {json.dumps(called_in)}, {arguments}]"
            for (name, arguments), called_in in sorted(runs.items())
            if name.startswith(package)
        ]
        (out / package).mkdir(exist_ok=True)
        (out / package / LIST_NAME).write_text("[\n" + ",\n".join(rows) + "\n]\n", "utf-8")


if __name__ == "__main__":
    main()
