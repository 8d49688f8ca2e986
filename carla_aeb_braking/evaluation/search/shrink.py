"""Making a failing case simpler, for as long as it fails in the same way."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from dataclasses import replace

from carla_aeb_braking.evaluation.search.conditions import is_condition
from carla_aeb_braking.evaluation.search.dimensions import Dimension, Values
from carla_aeb_braking.evaluation.search.findings import summary_of
from carla_aeb_braking.evaluation.search.space import SearchPoint
from carla_aeb_braking.evaluation.search.trials import Trial, Trials
from carla_sensor_sim.inputs.parameters import plain_number

_Shrinking = Generator[SearchPoint, "Trial | None", Trial]


def runs_to_shrink(trial: Trial) -> int:
    """About how many it takes."""
    return 2 * len(trial.point.space.dimensions) + len(_bystanders(trial))


def shrunk(failures: list[Trial], trials: Trials) -> list[Trial]:
    """All are shrunk side by side. Once the budget is spent, each stays as simple as it has become."""
    simplest = list(failures)
    shrinkings = dict(enumerate(map(_shrinking, failures)))
    answers: dict[int, Trial | None] = dict.fromkeys(shrinkings)
    while answers:
        asked = {}
        for index, answer in answers.items():
            try:
                asked[index] = shrinkings[index].send(answer)
            except StopIteration as end:
                simplest[index] = end.value
        answers = dict(zip(asked, trials.play(list(asked.values())), strict=True))
    return simplest


def _shrinking(best: Trial) -> _Shrinking:
    """Takes out actors, then changed conditions, and then rounds one value after another."""
    for name in _bystanders(best):
        best = yield from _first_that_fails(best, [replace(best.point, without=(*best.point.without, name))])
    for dimension in sorted(best.point.space.dimensions, key=lambda each: not is_condition(each.name)):
        points = [replace(best.point, values=values) for values in _simpler(best.point.values, dimension)]
        best = yield from _first_that_fails(best, points)
    return best


def _first_that_fails(best: Trial, points: list[SearchPoint]) -> _Shrinking:
    for point in filter(SearchPoint.is_valid, points):
        if (trial := (yield point)) and trial.kind == best.kind:
            return trial
    return best


def _bystanders(trial: Trial) -> list[str]:
    scene, summary = trial.case.scene, summary_of(trial.result)
    involved = (scene.target, summary.collided_with, summary.conflict_with)
    return [actor.name for actor in scene.actors if actor.name not in involved and len(scene.actors) > 1]


def _simpler(values: Values, dimension: Dimension) -> Iterator[Values]:
    """The simplest first, and only those that are simpler than ``values``."""
    name = dimension.name
    if is_condition(name) and not dimension.listed:
        yield {key: value for key, value in values.items() if key != name}
    if not dimension.is_ordered or dimension.choices:
        return
    value, (low, high) = float(values[name]), dimension.ends
    listed = sorted(map(float, dimension.listed), key=lambda each: abs(each - value))[:1]
    rounded = (round(value, digits - dimension.decade) for digits in range(3))
    for simpler in dict.fromkeys([*listed, *(min(max(each, low), high) for each in rounded)]):
        if simpler == value:
            return
        if round(simpler, 2 - dimension.decade) == simpler:
            yield values | {name: plain_number(simpler)}
