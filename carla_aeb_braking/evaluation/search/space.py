"""A family as a space of cases, of which the suite lists only some."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from scipy.stats import qmc

from carla_aeb_braking.evaluation.campaign.plan import Plan, PlannedRun
from carla_aeb_braking.evaluation.search.conditions import VariedConditions, is_condition
from carla_aeb_braking.evaluation.search.dimensions import Dimension, Values, is_number, values_at, vary_word
from carla_aeb_braking.evaluation.suites import Case
from carla_aeb_braking.evaluation.suites.suite import Family
from carla_aeb_braking.policies.configuration import Setup
from carla_sensor_sim.inputs.distributions import Choice, Uniform
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.expressions import Scalar
from carla_sensor_sim.scenario.config import Conditions

_UNIT = re.compile(r"_(m|s|kph|mps2?|deg|rad|kg|g|mm)$")
_PROBES = 256


@dataclass(frozen=True, eq=False)
class Space:
    """One family, with what varies in it and what does not."""

    family: Family
    listed: PlannedRun
    """The first of its cases that the user chose."""
    conditions: Conditions
    dimensions: tuple[Dimension, ...] = ()
    fixed: Values = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.family.name

    def point(self, values: Values, seed: int) -> SearchPoint:
        """``seed`` counts as a campaign's does."""
        return SearchPoint(self, self.fixed | values, (seed + self.family.seed) % 2**32)

    def __str__(self) -> str:
        return f"{self.name}: {'; '.join(map(str, self.dimensions)) or 'only the seed varies'}"


@dataclass(frozen=True, eq=False)
class SearchPoint:
    """All that decides one run of a search."""

    space: Space
    values: Values
    seed: int
    without: tuple[str, ...] = ()
    """Actors that shrinking has taken out."""
    setup: Setup | None = None
    """The policy's values, where those are what is searched."""

    def case(self) -> Case:
        """Raises `InputError` if the scene or a constraint refuses the values."""
        changes = {name: value for name, value in self.values.items() if self._is_condition(name)}
        parameters = {name: value for name, value in self.values.items() if name not in changes}
        conditions = VariedConditions(base=self.space.conditions, changes=changes)
        case = self.space.family.case(parameters, self.seed, conditions)
        if self.without:
            actors = tuple(actor for actor in case.scene.actors if actor.name not in self.without)
            case = replace(case, scene=replace(case.scene, actors=actors))
        # A twin is a run too. Only tuning could gain by a policy that reacts to nothing.
        criteria = case.criteria if self.setup else replace(case.criteria, twin=False)
        return replace(case, values=self.values, criteria=criteria)

    def is_valid(self) -> bool:
        try:
            self.case()
        except InputError:
            return False
        return True

    def _is_condition(self, name: str) -> bool:
        """A suite may have a parameter of its own that is called `vehicle`."""
        return is_condition(name) and name not in self.space.listed.case.values | self.space.listed.case.drawn


def listed_runs(plan: Plan) -> Iterator[tuple[Family, list[PlannedRun]]]:
    """The chosen cases, by family."""
    runs: dict[int, list[PlannedRun]] = defaultdict(list)
    for run in plan:
        runs[id(plan.suite_of(run.case).family_of(run.case))].append(run)
    for own in runs.values():
        yield plan.suite_of(own[0].case).family_of(own[0].case), own


def spaces_of(plan: Plan, varied: Sequence[Dimension]) -> list[Space]:
    """Raises `InputError` for a space that holds no case."""
    spaces = []
    for family, runs in listed_runs(plan):
        bare = Space(family, runs[0], plan.options)
        own = [*_swept(bare, runs, {each.name for each in varied}), *_drawn(bare, runs)]
        dimensions = {each.name: each for each in (*own, *varied)}.values()
        single = [each for each in dimensions if len(each.choices) == 1]
        free = tuple(each for each in dimensions if len(each.choices) != 1)
        spaces.append(replace(bare, dimensions=free, fixed=values_at(single, [0] * len(single))))
        _check(spaces[-1], varied)
    return spaces


def _swept(space: Space, runs: list[PlannedRun], varied: set[str]) -> Iterator[Dimension]:
    chosen, family = {entry for run in runs for entry in run.case.values.items()}, space.family
    for axis in family.space.axes:
        steps = [step for step in axis if chosen.issuperset(step.items())] or list(axis)
        names = list(dict.fromkeys(name for step in steps for name in step))
        has_distributions = family.distributions.keys() >= set(names)
        if names and has_distributions and (len(steps) == len(axis) or min(len(names), len(steps)) > 1):
            for name in names:
                listed = tuple(step[name] for step in steps) if len(names) == 1 else ()
                yield Dimension(name, family.distributions[name], listed)
        elif len(names) == 1 and all(steps):
            if names[0] not in varied:
                yield _between(space, names[0], tuple(step[names[0]] for step in steps), has_distributions)
        elif kept := [name for name in names if name not in varied]:
            sets = tuple({name: step[name] for name in kept if name in step} for step in steps)
            yield Dimension(", ".join(kept), Choice(tuple(range(len(sets)))), sets=sets)


def _between(space: Space, name: str, listed: tuple[Scalar, ...], is_range: bool) -> Dimension:
    """Listed numbers span a range, unless they stand for a side, a lane or the like."""
    as_listed = Dimension(name, Choice(listed), listed)
    # OpenSCENARIO itself tells a range from a set.
    if len(listed) == 1 or not all(map(is_number, listed)) or (space.family.is_fixed and not is_range):
        return as_listed
    numbers = sorted(map(float, listed))
    is_whole = all(isinstance(each, int) for each in listed)
    if is_whole and not _UNIT.search(name) and (numbers == [-1, 1] or numbers[-1] - numbers[0] == 1):
        return as_listed
    try:
        between = numbers[0] + (numbers[1] - numbers[0]) / 2**0.5
        space.point(space.listed.case.values | {name: between}, 0).case()
    except InputError:
        return Dimension(name, Choice(tuple(sorted(listed))), listed)
    return Dimension(name, Uniform(numbers[0], numbers[-1]), listed)


def _drawn(space: Space, runs: list[PlannedRun]) -> Iterator[Dimension]:
    """A draw whose limits depend on other values is left to the seed."""
    if space.family.is_fixed:
        return
    listed: list[Mapping[str, Scalar]] = [run.case.values for run in runs[:: max(len(runs) // 8, 1)]]
    listed += [runs[-1].case.values] * 3
    first, *others = (space.point(dict(values), seed).case() for seed, values in enumerate(listed))
    for name, distribution in first.drawn_from.items():
        if all(other.drawn_from.get(name) == distribution for other in others):
            yield Dimension(name, distribution)


def _check(space: Space, varied: Sequence[Dimension]) -> None:
    """Constraints may refuse a part of the space. A condition past its limit is a slip, though.

    So is a value that the user has listed, if no case has it.
    """
    for each in space.dimensions:
        if is_condition(each.name) and not each.listed and not each.sets:
            for value in each.choices or (each.within_ends(share)[each.name] for share in (0, 1)):
                space.point(space.listed.case.values | {each.name: value}, 0).case()
    _find_a_case(space, {})
    for each in varied:
        for value in each.choices:
            _find_a_case(space, {each.name: value})


def _find_a_case(space: Space, given: Values) -> None:
    refusals = []
    for shares in qmc.Halton(len(space.dimensions) + 1, seed=0).random(_PROBES):
        try:
            space.point(values_at(space.dimensions, shares[1:]) | given, 0).case()
        except InputError as error:
            refusals.append(error)
        else:
            return
    which = "".join(f" with {vary_word(*each)}" for each in given.items())
    raise InputError(f"the family '{space.name}' has no case to search{which}: {refusals[0]}")
