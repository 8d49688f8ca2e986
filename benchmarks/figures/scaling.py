"""What more threads gain, and what more roads and road users cost."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import probes
from benchmarks.figures.lidar import LIDAR
from benchmarks.tiled_map import tiled
from benchmarks.timing import Figure, Gauge, Reading, Trial
from benchmarks.traffic import busy_worlds, mount
from carla_sensor_sim.road.catalog import load_map
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.sensors.manager import SensorManager
from carla_sensor_sim.wire.measurement import SensorMeasurement
from carla_sensor_sim.world.actors import Actor

_TIMES = 10
_LOAD_ROUNDS = 2


def _ticker(car: Actor, cameras: int, threads: int = 1) -> Callable[[], list[SensorMeasurement]]:
    manager = SensorManager(threads=threads)
    for number in range(cameras):
        mount(manager, car, "camera.rgb", {}, yaw=90.0 * number)
    mount(manager, car, "lidar.ray_cast", LIDAR)
    return partial(manager.tick, car.get_world())


def _same_bytes(
    ours: Callable[[], list[SensorMeasurement]], baseline: Callable[[], list[SensorMeasurement]]
) -> Trial:
    differing = [one != other for one, other in zip(ours(), baseline(), strict=True)]
    return Trial(ours, baseline, len(differing), sum(differing))


def _threads(road_map: Map) -> Iterator[Trial]:
    for (_, car), (_, twin) in zip(busy_worlds(road_map), busy_worlds(road_map), strict=True):
        yield _same_bytes(_ticker(car, 4, threads=2), _ticker(twin, 4))


def _roads(road_map: Map) -> Iterator[Trial]:
    """With no scenery, because each map sows its own and the views would differ."""
    large, points = Map("tiled", tiled(road_map, _TIMES)), road_map.get_spawn_points()
    worlds = (busy_worlds(each, points, scenery=False) for each in (large, road_map))
    for (_, car), (_, twin) in zip(*worlds, strict=True):
        ours, baseline = _ticker(car, 1), _ticker(twin, 1)
        differing = (ours()[0].pixels.bgra != baseline()[0].pixels.bgra).any(axis=2)
        yield Trial(ours, baseline, differing.size, int(differing.sum()))


def _first_load(path: Path) -> list[float]:
    with tempfile.TemporaryDirectory() as cache:
        return probes.probe(probes.load, path, XDG_CACHE_HOME=cache)


def _loading_again(road_map: Map) -> Iterator[Reading]:
    with tempfile.TemporaryDirectory() as cache:
        first, second = (
            probes.probe(probes.load, road_map.network.source, XDG_CACHE_HOME=cache)[0] for _ in range(2)
        )
    yield Reading(
        "load-again",
        f"in a second process: {second:.2f} against {first:.2f} s",
        100 * second / first,
        "%",
        20,
    )


def _loading(road_map: Map) -> Iterator[Reading]:
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "large.xodr"), Path(folder, "small.xodr")
        for path, copies in zip(paths, (_TIMES, 1), strict=True):
            path.write_text(tiled(road_map, copies), encoding="utf-8")
        rounds = [[_first_load(path) for path in paths] for _ in range(_LOAD_ROUNDS)]
    for (large, small), what, unit in zip(
        np.mean(rounds, axis=0).T.tolist(), ("time", "memory"), ("s", "MB"), strict=True
    ):
        work = f"10x the roads: {large:.1f} against {small:.1f} {unit}"
        yield Reading(f"load-{what}", work, large / small, "x", 12)


def _road_users(_: Map) -> Iterator[Reading]:
    """Both are on the same large map, since the small one has no room."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "large.xodr")).write_text(
            tiled(load_map("roundabout"), _TIMES), encoding="utf-8"
        )
        few, many = (probes.probe(probes.traffic, path, times) for times in (1, _TIMES))
    for small, large, what, unit in zip(
        few, many, ("set-up", "tick", "memory"), ("s", "s", "MB"), strict=True
    ):
        work = f"10x the road users: {large:.3g} against {small:.3g} {unit}"
        yield Reading(f"actors-{what}", work, large / small, "x", _TIMES)


FIGURES = [
    Figure("threads", "4 RGB cameras, lidar; 2 threads", "1 thread", 1.6, _threads, time.perf_counter),
    Figure("large-map", "RGB and lidar, 10x the roads", "the map", 1 / 1.3, _roads),
    Gauge("actors", _road_users),
    Gauge("load", _loading),
    Gauge("load-again", _loading_again),
]
