"""The runs that a file stands for: a scenario's one, or a variation's one for each combination."""

from __future__ import annotations

import hashlib
import itertools
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from carla_sensor_sim.inputs.distributions import Distribution
from carla_sensor_sim.inputs.errors import InputError, quoted, suggestion
from carla_sensor_sim.inputs.expressions import ExpressionError, Scalar, spelled
from carla_sensor_sim.inputs.files import require_file
from carla_sensor_sim.inputs.parameters import MAX_RUNS, ParameterSpace, plain_number, safe_name, stepped
from carla_sensor_sim.inputs.xml_file import XmlElement
from carla_sensor_sim.inputs.yaml_file import CHARACTERS_A_VALUE
from carla_sensor_sim.scenario.openscenario.constraints import Constraints, OutsideConstraints
from carla_sensor_sim.scenario.openscenario.distributions import (
    read_distribution,
    read_range,
    uniform,
)
from carla_sensor_sim.scenario.openscenario.documents import Documents, beside, shortest
from carla_sensor_sim.scenario.openscenario.nodes import Node
from carla_sensor_sim.scenario.openscenario.parameters import Assignment, bare_name
from carla_sensor_sim.scenario.openscenario.scenario import read_scenario
from carla_sensor_sim.scenario.story_scene import StoryScene

MAX_VALUES = 3_000_000
"""In all of a file's runs together. A long one counts as several, as in YAML."""
MAX_NAME_CHARACTERS = 140
_WHOLE_TYPES = ("int", "integer", "unsignedInt", "unsignedShort")


@dataclass(frozen=True)
class Variant:
    """One run of a scenario, with the values that replace its parameters' own."""

    name: str
    """Unique in its file, and safe in a shell and as a file name."""
    document: XmlElement
    assigned: dict[str, Assignment]
    documents: Documents

    @property
    def values(self) -> dict[str, Scalar]:
        return {name: given.value for name, given in self.assigned.items()}

    def parameter(self, name: str) -> Scalar | None:
        """None if the scenario does not declare it."""
        scope = Node(self.document, assigned=self.assigned).scope
        return scope.value(name) if scope.declares(name) else None

    def scene(self, ego: str | None = None) -> StoryScene:
        try:
            return read_scenario(self.document, self.assigned, ego, self.documents)
        except InputError as error:
            raise InputError(f"{error} (in case {self.name})") if self.assigned else error from None


@dataclass(frozen=True)
class Variation:
    """A scenario, and the values that a file runs it with. A scenario's own file has no axis."""

    stem: str
    document: XmlElement
    space: ParameterSpace[Assignment]
    documents: Documents
    distributions: dict[str, Distribution] = field(default_factory=dict)
    """Of each parameter that is drawn, or that steps through a range."""
    is_stochastic: bool = False
    """Its one axis holds the runs that the file's seed draws."""

    def variants(self) -> list[Variant]:
        """Without the combinations that a constraint forbids."""
        allowed = [variant for variant, cause in self._combinations if cause is None]
        if not allowed:
            first, cause = self._combinations[0]
            raise self.document.error(
                f"its constraints allow no run of {self.stem}: in {first.name}, {cause}"
            )
        return allowed

    def skipped(self) -> dict[str, str]:
        """By its name, why each of the other combinations is forbidden."""
        return {variant.name: cause for variant, cause in self._combinations if cause}

    def at(self, values: Mapping[str, Scalar]) -> Variant:
        """The run with any values, listed or not. Its name holds them all. Raises `OutsideConstraints`."""
        assigned = {name: Assignment(spelled(value), self.document) for name, value in values.items()}
        if cause := Constraints(self.document, [assigned]).broken_by(assigned):
            raise OutsideConstraints(f"{self.document.source}: {cause}")
        name = "-".join([self.stem, *(_label(*entry) for entry in assigned.items())])
        return Variant(safe_name(name)[:MAX_NAME_CHARACTERS], self.document, assigned, self.documents)

    @cached_property
    def _combinations(self) -> list[tuple[Variant, str | None]]:
        if not self.space.axes:  # Reading the scenario says where its own values break a constraint.
            return [(Variant(self.stem[:MAX_NAME_CHARACTERS], self.document, {}, self.documents), None)]
        constraints = Constraints(self.document, (step for axis in self.space.axes for step in axis))
        stem, numbers = self.stem[: MAX_NAME_CHARACTERS - 12], range(1, len(self.space) + 1)
        names = (f"{stem}-draw_{n}" for n in numbers) if self.is_stochastic else _names(self.stem, self.space)
        return [
            (Variant(name, self.document, assigned, self.documents), constraints.broken_by(assigned))
            for name, assigned in zip(names, self.space, strict=True)
        ]


def read_variation(path: Path, documents: Documents | None = None) -> Variation:
    documents = documents or Documents()
    document, stem = documents.root(path), safe_name(path.stem)
    if catalog := document.find("Catalog"):
        raise catalog.error("this file is a catalog, which scenarios use; it cannot be run itself")
    if document.find("ParameterValueDistribution") is None:
        return Variation(stem, document, ParameterSpace(), documents)
    root = Node(document)
    root.skip("FileHeader")
    distribution = root.one_of("ParameterValueDistribution")
    scenario = _scenario(distribution.one_of("ScenarioFile"), documents)
    holder = distribution.one_of("Deterministic", "Stochastic")
    whole = {
        bare_name(declaration.string("name"))
        for declaration in scenario.find_all("ParameterDeclarations/ParameterDeclaration")
        if declaration.string("parameterType", "") in _WHOLE_TYPES
    }
    is_stochastic = holder.tag == "Stochastic"
    space, distributions = _draws(holder, whole) if is_stochastic else _space(holder, whole)
    root.refuse_unread()
    return Variation(stem, scenario, space, documents, distributions, is_stochastic)


def one_variant(path: Path, case: str | None) -> Variant:
    variation = read_variation(path)
    variants = {variant.name: variant for variant in variation.variants()}
    if case is None and len(variants) > 1:
        first = next(iter(variants))
        raise InputError(f"{path}: holds {len(variants)} runs, so choose a case, such as {first}")
    if case is not None and case not in variants:
        if cause := variation.skipped().get(case):
            raise OutsideConstraints(f"{path}: case {case} is outside a constraint: {cause}")
        raise InputError(f"{path}: has no case {quoted(case)}; {suggestion(case, variants)}")
    return variants[case or next(iter(variants))]


def print_skipped(skipped: Mapping[str, str], in_full: bool = False) -> None:
    most = len(skipped) if in_full else 10
    for name, cause in itertools.islice(skipped.items(), most):
        print(f"skipped {name}: {cause}", file=sys.stderr)
    if len(skipped) > most:
        print(f"skipped {len(skipped) - most} more, which `campaign --list` names", file=sys.stderr)


def _scenario(node: Node, documents: Documents) -> XmlElement:
    path = shortest(beside(node, "filepath"))
    try:
        require_file(path)
    except InputError as error:
        raise node.error(str(error)) from None
    document = documents.root(path)
    if document.find("Storyboard") is None:
        raise node.error(f"{path} is not a scenario: it has no <Storyboard>")
    return document


def _draws(holder: Node, whole: set[str]) -> tuple[ParameterSpace[Assignment], dict[str, Distribution]]:
    count, seed = holder.integer("numberOfTestRuns"), spelled(holder.typed("randomSeed", "double", 0.0))
    nodes = holder.children("StochasticDistribution")
    if not 1 <= count <= MAX_RUNS:
        raise holder.error(f"numberOfTestRuns: must be from 1 to the limit of {MAX_RUNS} runs, not {count}")
    if count * len(nodes) > MAX_VALUES:
        raise holder.error(f"all runs together set more values than the limit of {MAX_VALUES}")
    runs: list[dict[str, Assignment]] = [{} for _ in range(count)]
    distributions: dict[str, Distribution] = {}
    for node in nodes or [holder.one_of("StochasticDistribution")]:
        if (name := _name(node, "parameterName")) in distributions:
            raise node.error(f"{quoted(name)} is already varied by an earlier distribution")
        distributions[name] = read_distribution(node, name in whole)
        for number, run in enumerate(runs):
            # A hash, so that a draw is the same in every release and whatever else is drawn.
            digest = hashlib.sha256(f"{seed}/{name}/{number}".encode()).digest()
            value = distributions[name].quantile((int.from_bytes(digest[:6], "big") + 0.5) / 2**48)
            short = float(f"{value:.12g}") if isinstance(value, float) else value  # Alike on every platform.
            run[name] = Assignment(spelled(plain_number(short)), node.element)
    return ParameterSpace([runs]), distributions


def _space(holder: Node, whole: set[str]) -> tuple[ParameterSpace[Assignment], dict[str, Distribution]]:
    distributions: dict[str, Distribution] = {}
    space, values_a_run, taken = ParameterSpace[Assignment](), 0.0, set[str]()
    for node in holder.any_of(
        "DeterministicSingleParameterDistribution", "DeterministicMultiParameterDistribution"
    ):
        if not (axis := _axis(node)):
            raise node.error("has no values")
        names = {name for step in axis for name in step}
        for name in sorted(names & taken):
            raise node.error(f"{quoted(name)} is already varied by an earlier distribution")
        space.add(axis)
        taken |= names
        if stepping := node.child("DistributionRange"):
            distributions |= {name: uniform(*read_range(stepping), name in whole) for name in names}
        if len(space) > MAX_RUNS:
            raise node.error(f"the combinations are more than the limit of {MAX_RUNS} runs")
        lengths = (len(name) + len(given.text) for step in axis for name, given in step.items())
        values_a_run += sum(1 + length // CHARACTERS_A_VALUE for length in lengths) / len(axis)
        if len(space) * values_a_run > MAX_VALUES:
            raise node.error(f"all runs together set more values than the limit of {MAX_VALUES}")
    return space, distributions


def _axis(node: Node) -> list[dict[str, Assignment]]:
    if node.tag == "DeterministicMultiParameterDistribution":
        return [
            {_name(given, "parameterRef"): _value(given) for given in values.children("ParameterAssignment")}
            for values in node.one_of("ValueSetDistribution").children("ParameterValueSet")
        ]
    name, source = _name(node, "parameterName"), node.one_of("DistributionSet", "DistributionRange")
    values = _range(source) if source.tag == "DistributionRange" else map(_value, source.children("Element"))
    return [{name: value} for value in values]


def _name(node: Node, attribute: str) -> str:
    node.skip(attribute)
    return bare_name(node.element.string(attribute))


def _value(node: Node) -> Assignment:
    """It may be an expression of the scenario's parameters."""
    node.skip("value")
    return Assignment(node.element.string("value"), node.element)


def _range(node: Node) -> list[Assignment]:
    (low, high), step = read_range(node), node.typed("stepWidth", "double")
    if step <= 0 or high < low:
        raise node.error(f"steps of {step:g} do not lead up from {low:g} to {high:g}")
    try:
        values = stepped(low, high, step, "runs", MAX_RUNS)
    except ExpressionError as error:
        raise node.error(str(error)) from None
    return [Assignment(spelled(value), node.element) for value in values]


def _names(stem: str, space: ParameterSpace[Assignment]) -> Iterator[str]:
    """The file's name, and just enough parameters to tell the runs apart, with the ego's speed first."""
    axes = [[{name: _label(name, step[name]) for name in step} for step in axis] for axis in space.axes]
    longest: dict[str, int] = {}
    for label in (label for axis in axes for label in axis):
        longest |= {name: max(len(text), longest.get(name, 0)) for name, text in label.items()}
    labels = list(ParameterSpace(axes))
    names, telling = [stem] * len(labels), []
    for parameter in sorted(longest, key=lambda name: (not _is_ego_speed(name), longest[name] > 40)):
        longer = [
            f"{name}-{label[parameter]}" if parameter in label else name
            for name, label in zip(names, labels, strict=True)
        ]
        if len(set(longer)) > len(set(names)):
            names = longer
            telling.append(parameter)
    if len({name[:MAX_NAME_CHARACTERS] for name in names}) < len(set(names)):  # The values alone must do.
        names = [
            "-".join([stem, *(label[each].removeprefix(f"{each}_") for each in telling if each in label)])
            for label in labels
        ]
    seen: Counter[str] = Counter()
    for name in (safe_name(name)[:MAX_NAME_CHARACTERS] for name in names):
        unique = name
        while seen[unique.lower()]:  # Some file systems do not tell capitals apart.
            seen[name.lower()] += 1
            unique = f"{name}-{seen[name.lower()]}"
        seen[unique.lower()] += 1
        yield unique


def _is_ego_speed(name: str) -> bool:
    return name.lower() == "ego_speed_kph"


def _label(name: str, given: Assignment) -> str:
    value = spelled(given.value)
    if _is_ego_speed(name):
        return f"{value}kph"
    return f"{name}_{PurePosixPath(value).stem if value.lower().endswith('.xodr') else value}"
