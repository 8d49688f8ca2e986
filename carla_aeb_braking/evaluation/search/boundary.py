"""Where pass turns to fail, and where a contact turns unavoidable: a coarse grid, and then bisection."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from carla_aeb_braking.evaluation.search.dimensions import Dimension, values_at
from carla_aeb_braking.evaluation.search.findings import is_unavoidable
from carla_aeb_braking.evaluation.search.optimiser import Shares
from carla_aeb_braking.evaluation.search.outcome import SearchOutcome, counted, findings_in, listing
from carla_aeb_braking.evaluation.search.space import Space
from carla_aeb_braking.evaluation.search.trials import Trial, Trials
from carla_aeb_braking.evaluation.summary import Verdict
from carla_sensor_sim.inputs.distributions import Uniform
from carla_sensor_sim.inputs.errors import InputError, quoted, suggestion

_SIDES: dict[str, Callable[[Trial], bool]] = {
    "pass turns to fail": lambda trial: trial.result.verdict is not Verdict.PASS,
    "physical limit": lambda trial: is_unavoidable(trial.result),
}
_GRID_SHARE = 0.4
_MOST_BISECTIONS = 8
_MOST_LISTED = 6
_SLACK = 1e-9


def planes_of(spaces: list[Space], over: Sequence[str], budget: int) -> list[Space]:
    """Each space with only the boundary's parameters free, and the others at their middle."""
    planes = []
    for space in spaces:
        ordered = {each.name: each for each in space.dimensions if each.is_ordered}
        drawn = space.listed.case.drawn
        names = list(dict.fromkeys(over)) or [name for name in ordered if name not in drawn] or list(ordered)
        for name in names:
            if name not in ordered:
                hint = suggestion(name, ordered) if ordered else "give it a range with --vary"
                raise InputError(f"--over: no number {quoted(name)} varies in '{space.name}'; {hint}")
        if not 1 <= len(names) <= 2:
            remedy = f"choose with --over among {', '.join(names)}" if names else "give a range with --vary"
            raise InputError(f"a boundary is over one or two parameters; for '{space.name}', {remedy}")
        others = [each for each in space.dimensions if each.name not in names]
        free = tuple(_evenly(ordered[name]) for name in names)
        planes.append(
            replace(space, dimensions=free, fixed=space.fixed | values_at(others, [0.5] * len(others)))
        )
    if budget < (least := len(planes) * max(2 ** len(plane.dimensions) for plane in planes)):
        raise InputError(f"--budget: the corners alone take {least} runs; raise it, or choose with --case")
    return planes


def _evenly(dimension: Dimension) -> Dimension:
    """How likely a value is does not matter to a boundary."""
    is_whole = dimension.choices or isinstance(dimension.distribution.quantile(0.5), int)
    return dimension if is_whole else replace(dimension, distribution=Uniform(*dimension.ends))


def boundary(planes: list[Space], trials: Trials, seed: int) -> SearchOutcome:
    figures: list[dict[str, Any]] = []
    lines, curves = [], []
    for index, plane in enumerate(planes):
        survey = _Survey(plane, trials, seed, trials.remaining // (len(planes) - index))
        lines += [f"{plane.name}: held at {listing(plane.fixed)}."] if plane.fixed else []
        for label, side_of in _SIDES.items():
            crossings = survey.crossings(side_of)
            names = [*(each.name for each in plane.dimensions), None]
            where = {"suite": plane.listed.case.suite, "family": plane.name, "label": label}
            pairs = [[_place(trial) for trial in pair] for pair in crossings]
            lines.append(f"{plane.name}, {label}: {_described(pairs, plane)}.")
            figures.append(where | {"parameters": names[:-1], "crossings": pairs})
            if crossings:
                curves.append(where | {"x": names[0], "y": names[1], "paths": survey.paths(side_of)})
    first = next(iter(_SIDES))
    crossed = sum(len(each["crossings"]) for each in figures if each["label"] == first)
    headline = f"Found {counted(crossed, 'place')} where {first}, in {counted(len(trials.played), 'run')}."
    return SearchOutcome(headline, findings_in(trials.played), lines, {"boundaries": figures}, curves)


class _Survey:
    """One plane, played with one seed so that only the parameters differ."""

    def __init__(self, plane: Space, trials: Trials, seed: int, budget: int) -> None:
        self._plane, self._trials, self._seed, self._until = plane, trials, seed, trials.remaining - budget
        self._played: dict[tuple[object, ...], Trial | None] = {}
        size = len(plane.dimensions)
        self._count = count = max(int((_GRID_SHARE * budget) ** (1 / size)), 2)
        grid = {
            at: tuple(step / (count - 1) for step in at)
            for at in itertools.product(range(count), repeat=size)
        }
        self._play(list(grid.values()))
        self._edges = [
            (grid[at], grid[beside])
            for at in grid
            for axis in range(size)
            if (beside := tuple(step + (axis == index) for index, step in enumerate(at))) in grid
        ]
        self._keep_crossed()
        for _ in range(_MOST_BISECTIONS):
            middles = [tuple(np.mean(edge, axis=0).tolist()) for edge in self._edges]
            self._play(middles)
            self._edges = [
                half
                for (first, last), middle in zip(self._edges, middles, strict=True)
                for half in ([(first, middle), (middle, last)] if self._at(middle) else [(first, last)])
            ]
            self._keep_crossed()

    def crossings(self, side_of: Callable[[Trial], bool]) -> list[tuple[Trial, Trial]]:
        """Pairs of neighbouring runs, with that on the better side first."""
        pairs = (sorted(filter(None, map(self._at, edge)), key=side_of) for edge in self._edges)
        return list(dict.fromkeys((good, bad) for good, bad in pairs if side_of(good) != side_of(bad)))

    def paths(self, side_of: Callable[[Trial], bool]) -> list[list[Any]]:
        """In each cell of the grid, lines join the crossings on its sides, the nearest two first."""
        cells: dict[tuple[int, ...], dict[Shares, list[float]]] = defaultdict(dict)
        for edge in self._edges:
            pair = list(filter(None, map(self._at, edge)))
            if side_of(pair[0]) != side_of(pair[1]):
                middle = np.mean(edge, axis=0) * (self._count - 1)
                beside = ({math.floor(each - _SLACK), math.floor(each + _SLACK)} for each in middle)
                for cell in itertools.product(*beside):
                    cells[cell][tuple(middle)] = np.mean(list(map(_place, pair)), axis=0).round(6).tolist()
        if len(self._plane.dimensions) == 1:
            return [[[*place, None]] for places in cells.values() for place in places.values()]
        paths = []
        for cell, places in cells.items():
            while len(places) > 1 and all(0 <= index < self._count - 1 for index in cell):
                nearest = min(itertools.combinations(places, 2), key=lambda ends: math.dist(*ends))
                paths.append([places.pop(end) for end in nearest])
        return paths

    def _key(self, shares: Shares) -> tuple[object, ...]:
        return tuple(values_at(self._plane.dimensions, shares).items())

    def _at(self, shares: Shares) -> Trial | None:
        return self._played.get(self._key(shares))

    def _play(self, places: list[Shares]) -> None:
        new = [key for key in dict.fromkeys(map(self._key, places)) if key not in self._played]
        new = new[: self._trials.remaining - self._until]
        points = [self._plane.point(dict(key), self._seed) for key in new]  # type: ignore[arg-type]
        self._played |= zip(new, self._trials.play(points), strict=True)

    def _keep_crossed(self) -> None:
        def is_crossed(edge: tuple[Shares, Shares]) -> bool:
            first, last = map(self._at, edge)
            return bool(first and last and any(side(first) != side(last) for side in _SIDES.values()))

        self._edges = list(filter(is_crossed, self._edges))


def _place(trial: Trial) -> list[float]:
    return [float(trial.point.values[each.name]) for each in trial.point.space.dimensions]


def _described(crossings: list[list[list[float]]], plane: Space) -> str:
    names, ordered = [each.name for each in plane.dimensions], sorted(crossings)
    if not ordered:
        return "not met in these ranges"
    if len(names) == 1 and len(ordered) <= _MOST_LISTED:
        return " and ".join(f"{names[0]} between {min(pair)[0]:g} and {max(pair)[0]:g}" for pair in ordered)
    first, last = (
        ", ".join(f"{name}={value:.3g}" for name, value in zip(names, np.mean(pair, axis=0), strict=True))
        for pair in (ordered[0], ordered[-1])
    )
    return f"{counted(len(ordered), 'crossing')}, from ({first}) to ({last})"
