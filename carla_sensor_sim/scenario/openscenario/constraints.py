"""Which values a scenario's constraints allow, found without reading the rest of it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.xml_file import XmlElement
from carla_sensor_sim.scenario.openscenario.nodes import Node, broken_constraint
from carla_sensor_sim.scenario.openscenario.parameters import Assignment, Scope, bare_name

_REFERENCE = re.compile(r"\$(\w+)")


class OutsideConstraints(InputError):
    """The values are well formed, but the scenario does not allow them together."""


class Constraints:
    """Those of a scenario's global parameters. Each is worked out once for the values that it depends on."""

    def __init__(self, document: XmlElement, steps: Iterable[Mapping[str, Assignment]]) -> None:
        self._declarations = document.find_all("ParameterDeclarations/ParameterDeclaration")
        names = [bare_name(element.string("name")) for element in self._declarations]
        uses = {
            name: set(_REFERENCE.findall(element.string("value", "")))
            for name, element in zip(names, self._declarations, strict=True)
        }
        for name, given in (entry for step in steps for entry in step.items()):
            uses.setdefault(name, set()).update(_REFERENCE.findall(given.text))
        self._checks: list[tuple[XmlElement, list[str], dict[tuple, str | None]]] = []
        for name, element in zip(names, self._declarations, strict=True):
            if rules := element.find_all("ConstraintGroup/ValueConstraint"):
                found = {name, *_REFERENCE.findall(" ".join(rule.string("value", "") for rule in rules))}
                newest = found
                while newest := {used for each in newest for used in uses.get(each, ())} - found:
                    found = found | newest
                self._checks.append((element, sorted(found), {}))

    def broken_by(self, assigned: Mapping[str, Assignment]) -> str | None:
        """What is wrong with these values, if anything."""
        for element, names, known in self._checks:
            key = tuple(assigned[name].text if name in assigned else None for name in names)
            if key not in known:
                declaration = Node(element)
                declaration.scope = Scope(self._declarations, assigned)
                known[key] = broken_constraint(declaration)
            if known[key]:
                return known[key]
        return None
