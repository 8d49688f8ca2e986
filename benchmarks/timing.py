"""What a figure is, and how it is timed."""

from __future__ import annotations

import os
import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from carla_sensor_sim.road.map import Map

MAX_DIFFERING_SHARE = 1e-4
"""Embree works in float32, so a ray that grazes an edge may land on the other side of it."""


@dataclass(frozen=True)
class Trial:
    """One view, ready to run. Both sides have run once, and their results have been compared."""

    ours: Callable[[], object]
    baseline: Callable[[], object]
    compared: int
    differing: int


@dataclass(frozen=True)
class Figure:
    name: str
    work: str
    baseline: str
    target: float
    """The baseline's time over ours that the project aims for."""
    trials: Callable[[Map], Iterable[Trial]]
    clock: Callable[[], float] = time.process_time
    """By default the whole process's CPU time: other programs do not count, and a second thread would."""
    most_rounds: int | None = None
    """For a figure whose rounds take seconds."""


@dataclass(frozen=True)
class Reading:
    name: str
    work: str
    value: float
    unit: str
    limit: float | None = None
    """The most that the project allows itself."""


@dataclass(frozen=True)
class Gauge:
    """Numbers that have no baseline to take turns with, such as memory."""

    name: str
    readings: Callable[[Map], Iterable[Reading]]
    is_long: bool = False
    """It takes about as long as all the rest, and so goes last."""


@dataclass(frozen=True)
class Result:
    name: str
    work: str
    baseline: str
    ours_ms: float
    baseline_ms: float
    speedup: float
    target: float
    compared: int
    differing: int
    load_average: float
    """Of the last minute. A figure on the wall clock holds only if cores were idle."""

    @property
    def agrees(self) -> bool:
        return self.compared > 0 and self.differing <= MAX_DIFFERING_SHARE * self.compared


def measure(figure: Figure, road_map: Map, rounds: int) -> Result:
    """The two sides take turns. A time is the median of a trial's rounds, then the mean over the trials."""
    ours, baseline, compared, differing = [], [], 0, 0
    rounds = min(rounds, figure.most_rounds or rounds)
    for trial in figure.trials(road_map):
        times = [(_ms(trial.ours, figure.clock), _ms(trial.baseline, figure.clock)) for _ in range(rounds)]
        ours.append(statistics.median(pair[0] for pair in times))
        baseline.append(statistics.median(pair[1] for pair in times))
        compared += trial.compared
        differing += trial.differing
    ours_ms, baseline_ms = statistics.mean(ours), statistics.mean(baseline)
    return Result(
        name=figure.name,
        work=figure.work,
        baseline=figure.baseline,
        ours_ms=ours_ms,
        baseline_ms=baseline_ms,
        speedup=baseline_ms / ours_ms,
        target=figure.target,
        compared=compared,
        differing=differing,
        load_average=os.getloadavg()[0],
    )


def _ms(work: Callable[[], object], clock: Callable[[], float]) -> float:
    start = clock()
    work()
    return (clock() - start) * 1e3
