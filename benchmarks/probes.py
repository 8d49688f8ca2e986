"""Measurements that need a process of their own. Each prints one line of JSON. Memory needs Linux."""

from __future__ import annotations

import contextlib
import ctypes
import gc
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

_SETTLING_TICKS = 2000


def probe(function: Callable[..., object], *arguments: object, **environment: str) -> Any:
    """What one of this module's functions returns in a new process. The arguments reach it as text."""
    command = [sys.executable, "-m", __name__, function.__name__, *map(str, arguments)]
    run = subprocess.run(command, env=os.environ | environment, text=True, capture_output=True)
    if run.returncode:
        raise OSError(f"{function.__name__} failed:\n{run.stderr}")
    return json.loads(run.stdout)


def _megabytes(name: str) -> float:
    """``ru_maxrss`` will not do, as it starts from the parent's."""
    return int(dict(re.findall(r"(\w+):\s+(\d+)", Path("/proc/self/status").read_text()))[name]) * 1024 / 1e6


def _start_peak() -> float:
    """The megabytes in use. A small job would otherwise fit in what has been freed, and seem to take none."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Starts the peak anew.
    return _megabytes("VmRSS")


def default_run() -> float:
    """The peak megabytes of ``carla-aeb run``, with its plot."""
    from carla_aeb_braking.cli import main

    with tempfile.TemporaryDirectory() as out, contextlib.redirect_stdout(sys.stderr):
        if main(["run", "--out", out]):
            sys.exit("the default run did not pass")
    return _megabytes("VmHWM")


def long_run(ticks: str) -> tuple[float, float]:
    """Megabytes once settled and at the end, as the AEB loop drives round and round `bends`.

    The AEB perceives but is disarmed, since it would stop for good at the first guard rail.
    """
    from carla_aeb_braking.evaluation.closed_loop import play
    from carla_aeb_braking.evaluation.run_files import RunRecord
    from carla_aeb_braking.policies.hysteresis import HysteresisPolicy
    from carla_aeb_braking.run_options import RunOptions

    options = RunOptions(policy="hysteresis", scenario=str(Path(__file__).with_name("laps.yaml")))
    options = replace(options, duration=int(ticks) * options.scene().step_s)
    record = RunRecord(options)
    for row in play(options.stage(), replace(record.parameters, start_armed=False), HysteresisPolicy):
        record.add(row)
        if row.truth.frame == _SETTLING_TICKS:
            settled = _megabytes("VmRSS")
        if row.truth.frame % _SETTLING_TICKS == 0:
            print(f"tick {row.truth.frame}: {_megabytes('VmRSS'):.1f} MB", file=sys.stderr)
        if row.truth.ending == "duration":
            return settled, _megabytes("VmRSS")
    sys.exit(f"the run ended at tick {row.truth.frame}: {row.truth.ending}")


def load(path: str) -> tuple[float, float]:
    """The CPU seconds and peak megabytes that a map and its world add, once the kernels are loaded."""
    from carla_sensor_sim.road.catalog import load_map
    from carla_sensor_sim.world.world import World

    World(load_map("straight"))
    before, start = _start_peak(), time.process_time()
    World(load_map(path))
    return time.process_time() - start, _megabytes("VmHWM") - before


def traffic(path: str, times: str) -> tuple[float, float, float]:
    """For `town_traffic` with more road users: the CPU seconds of set-up and of a tick, and megabytes."""
    from carla_aeb_braking.evaluation.closed_loop import play
    from carla_aeb_braking.policies.parameters import AebParameters
    from carla_sensor_sim import Stage, load_map, load_scene

    scene, road_map = replace(load_scene("town_traffic"), duration_s=10.0), load_map(path)
    list(play(Stage(replace(scene, duration_s=0.5), road_map, rig="predictive"), AebParameters()))
    counts = {name: getattr(scene.traffic, name) * int(times) for name in ("vehicles", "walkers", "parked")}
    before, start = _start_peak(), time.process_time()
    stage = Stage(replace(scene, traffic=replace(scene.traffic, **counts)), road_map, rig="predictive")
    set_up = time.process_time()
    ticks = sum(1 for _ in play(stage, AebParameters()))
    return set_up - start, (time.process_time() - set_up) / ticks, _megabytes("VmHWM") - before


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
