"""The runs that a file stands for: a scenario's one, or a variation's one for each combination."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from carla_sensor_sim.inputs.errors import InputError, quoted, suggestion
from carla_sensor_sim.inputs.expressions import Scalar, literal, spelled
from carla_sensor_sim.inputs.names import plain_number, safe_name
from carla_sensor_sim.inputs.xml_file import XmlElement
from carla_sensor_sim.inputs.yaml_file import CHARACTERS_A_VALUE
from carla_sensor_sim.scenario.openscenario.documents import Documents, beside, shortest
from carla_sensor_sim.scenario.openscenario.nodes import Node
from carla_sensor_sim.scenario.openscenario.parameters import Assignment, bare_name
from carla_sensor_sim.scenario.openscenario.scenario import read_scenario
from carla_sensor_sim.scenario.story_scene import StoryScene

MAX_RUNS = 10_000
MAX_VALUES = 1_000_000
"""In all of a file's runs together. A long one counts as several, as in YAML."""
MAX_NAME_CHARACTERS = 140
Choices = list[dict[str, Assignment]]
"""One distribution: each choice sets one parameter, or several together."""


@dataclass(frozen=True)
class Variant:
    name: str
    """Unique in its file, and safe in a shell and as a file name."""
    document: XmlElement
    assigned: dict[str, Assignment]
    documents: Documents

    @property
    def values(self) -> dict[str, Scalar]:
        return {name: plain_number(literal(given.text)) for name, given in self.assigned.items()}

    def parameter(self, name: str) -> Scalar | None:
        """None if the scenario does not declare it."""
        scope = Node(self.document, assigned=self.assigned).scope
        return scope.value(name) if scope.declares(name) else None

    def scene(self, ego: str | None = None) -> StoryScene:
        try:
            return read_scenario(self.document, self.assigned, ego, self.documents)
        except InputError as error:
            raise InputError(f"{error} (in case {self.name})") if self.assigned else error from None


def variants_of(path: Path, documents: Documents | None = None) -> list[Variant]:
    documents = documents or Documents()
    document, stem = documents.root(path), safe_name(path.stem)
    if catalog := document.find("Catalog"):
        raise catalog.error("this file is a catalog, which scenarios use; it cannot be run itself")
    if document.find("ParameterValueDistribution") is None:
        return [Variant(stem, document, {}, documents)]
    root = Node(document)
    root.skip("FileHeader")
    variation = root.one_of("ParameterValueDistribution")
    scenario = _scenario(variation.one_of("ScenarioFile"), documents)
    distributions = list(_distributions(variation.one_of("Deterministic")))
    root.refuse_unread()
    combinations = [
        {name: given for choice in combination for name, given in choice.items()}
        for combination in itertools.product(*distributions)
    ]
    names = _names(stem, combinations)
    return [
        Variant(name, scenario, assigned, documents)
        for name, assigned in zip(names, combinations, strict=True)
    ]


def one_variant(path: Path, case: str | None) -> Variant:
    variants = {variant.name: variant for variant in variants_of(path)}
    if case is None and len(variants) > 1:
        first = next(iter(variants))
        raise InputError(f"{path}: holds {len(variants)} runs, so choose a case, such as {first}")
    if case is not None and case not in variants:
        raise InputError(f"{path}: has no case {quoted(case)}; {suggestion(case, variants)}")
    return variants[case or next(iter(variants))]


def _scenario(node: Node, documents: Documents) -> XmlElement:
    path = shortest(beside(node, "filepath"))
    try:
        path.stat()
    except OSError as error:
        raise node.error(f"{path}: cannot be read: {error.strerror}") from None
    document = documents.root(path)
    if document.find("Storyboard") is None:
        raise node.error(f"{path} is not a scenario: it has no <Storyboard>")
    return document


def _distributions(holder: Node) -> Iterator[Choices]:
    """The limits are checked before any combination is made."""
    count, values_a_run, taken = 1, 0.0, set[str]()
    for node in holder.any_of(
        "DeterministicSingleParameterDistribution", "DeterministicMultiParameterDistribution"
    ):
        if node.tag == "DeterministicMultiParameterDistribution":
            sets = node.one_of("ValueSetDistribution").children("ParameterValueSet")
            choices = [
                {
                    _name(given, "parameterRef"): _value(given)
                    for given in values.children("ParameterAssignment")
                }
                for values in sets
            ]
        else:
            name, source = _name(node, "parameterName"), node.one_of("DistributionSet", "DistributionRange")
            values = (
                _range(source)
                if source.tag == "DistributionRange"
                else map(_value, source.children("Element"))
            )
            choices = [{name: value} for value in values]
        if not choices:
            raise node.error("has no values")
        names = {name for choice in choices for name in choice}
        for name in sorted(names & taken):
            raise node.error(f"{quoted(name)} is already varied by an earlier distribution")
        count *= len(choices)
        taken |= names
        if count > MAX_RUNS:
            raise node.error(f"the combinations are more than the limit of {MAX_RUNS} runs")
        lengths = (len(name) + len(given.text) for choice in choices for name, given in choice.items())
        values_a_run += sum(1 + length // CHARACTERS_A_VALUE for length in lengths) / len(choices)
        if count * values_a_run > MAX_VALUES:
            raise node.error(f"all runs together set more values than the limit of {MAX_VALUES}")
        yield choices


def _name(node: Node, attribute: str) -> str:
    node.skip(attribute)
    return bare_name(node.element.string(attribute))


def _value(node: Node) -> Assignment:
    """It may be an expression of the scenario's parameters."""
    node.skip("value")
    return Assignment(node.element.string("value"), node.element)


def _range(node: Node) -> Iterator[Assignment]:
    limits = node.one_of("Range")
    low, high, step = (
        part.number(name, low=-math.inf, high=math.inf)
        for part, name in ((limits, "lowerLimit"), (limits, "upperLimit"), (node, "stepWidth"))
    )
    if step <= 0 or high < low:
        raise node.error(f"steps of {step:g} do not lead up from {low:g} to {high:g}")
    if (steps := (high - low) / step) >= MAX_RUNS:
        raise node.error(f"more values than the limit of {MAX_RUNS} runs")
    # Both guard against binary fractions: 0.3 to 0.5 by 0.1 ends on 0.5, and passes 0.4 exactly.
    for index in range(math.floor(steps + 1e-9) + 1):
        yield Assignment(spelled(plain_number(round(low + index * step, 10))), node.element)


def _names(stem: str, combinations: list[dict[str, Assignment]]) -> Iterator[str]:
    """The file's name, and just enough parameters to tell the runs apart, with the ego's speed first."""
    labels = [
        {name: _label(name, given.text) for name, given in assigned.items()} for assigned in combinations
    ]
    longest: dict[str, int] = {}
    for label in labels:
        longest |= {name: max(len(text), longest.get(name, 0)) for name, text in label.items()}
    names = [stem] * len(labels)
    for parameter in sorted(longest, key=lambda name: (not _is_ego_speed(name), longest[name] > 40)):
        longer = [
            f"{name}-{label[parameter]}" if parameter in label else name
            for name, label in zip(names, labels, strict=True)
        ]
        if len(set(longer)) > len(set(names)):
            names = longer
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


def _label(name: str, text: str) -> str:
    value = spelled(plain_number(literal(text)))
    if _is_ego_speed(name):
        return f"{value}kph"
    return f"{name}_{PurePosixPath(value).stem if value.lower().endswith('.xodr') else value}"
