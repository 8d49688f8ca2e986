"""The three ROS nodes in unpaced lockstep, beside the same ticks in one process plus four bare hops each."""

from __future__ import annotations

import os
import time
import uuid
from collections.abc import Iterator
from dataclasses import fields
from itertools import islice
from typing import Any, TypeVar

from benchmarks.bare_hops import bare_laps
from benchmarks.timing import Figure, Trial
from carla_aeb_braking.evaluation.closed_loop import play
from carla_aeb_braking.policies.hysteresis import HysteresisPolicy
from carla_aeb_braking.policies.parameters import AebParameters
from carla_aeb_braking.ros.processes import NodeProcesses
from carla_aeb_braking.run_options import LaunchOptions
from carla_sensor_sim.messages.json_messages import to_json
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.scenario.episode import Episode
from carla_sensor_sim.scenario.trace import TraceRow

Item = TypeVar("Item")
_WARM_UP, _TICKS = 50, 200


class _Stopwatch:
    """A wall clock that stands still while processes start, meet and stop."""

    def __init__(self) -> None:
        self._seconds = 0.0

    def __call__(self) -> float:
        return self._seconds

    def take(self, items: Iterator[Item], untimed: int, timed: int) -> list[Item]:
        list(islice(items, untimed))
        start = time.perf_counter()
        taken = list(islice(items, timed))
        self._seconds += time.perf_counter() - start
        if len(taken) < timed:
            raise OSError("a process ended before its last tick")
        return taken


class _Sizes:
    """As a run's recorder, it notes the bytes of the four hops."""

    def add_tick(self, episode: Episode) -> None:
        return

    def add_outcome(self, episode: Episode, *messages: object) -> None:
        for _, scan in episode.step.measurements:  # A scan that is late leaves a tick with none.
            self.sizes = [len(scan.to_bytes()), *(len(to_json(message)) for message in messages)]


_STOPWATCH = _Stopwatch()


def _trials(_: Map) -> Iterator[Trial]:
    os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 80)
    options = LaunchOptions(
        policy="hysteresis", real_time_factor=0, repeat=False, namespace=f"benchmark_{uuid.uuid4().hex}"
    )
    new_stage, hops = options.stage, _Sizes()
    recorder: Any = hops
    rows = islice(
        play(new_stage(), AebParameters(), HysteresisPolicy, recorder=recorder), _WARM_UP, _WARM_UP + _TICKS
    )
    expected = [to_json(TraceRow(*(getattr(row, each.name) for each in fields(TraceRow)))) for row in rows]

    def ours() -> list[str]:
        with NodeProcesses(options) as nodes:
            return _STOPWATCH.take(nodes.trace_lines(), _WARM_UP, _TICKS)

    def baseline() -> None:
        _STOPWATCH.take(play(new_stage(), AebParameters(), HysteresisPolicy), _WARM_UP, _TICKS)
        with bare_laps(hops.sizes, _WARM_UP) as lines:
            _STOPWATCH.take(lines, 1, _TICKS // _WARM_UP)

    yield Trial(ours, baseline, _TICKS, sum(a != b for a, b in zip(ours(), expected, strict=True)))


FIGURES = [Figure("nodes", f"{_TICKS} ticks, three ROS nodes", "loop + hops", 1 / 2, _trials, _STOPWATCH, 3)]
