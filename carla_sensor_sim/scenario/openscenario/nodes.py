"""An element as one run reads it: with its parameters put in, and with a record of what has been read.

What is left unread at the end is refused if it could change the motion, and is otherwise named in a warning.
"""

from __future__ import annotations

import contextlib
import difflib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from carla_sensor_sim.inputs.errors import InputError, quoted, suggestion
from carla_sensor_sim.inputs.expressions import ExpressionError, Scalar, resolve, spelled
from carla_sensor_sim.inputs.spelling import meant_by
from carla_sensor_sim.inputs.xml_file import XmlElement
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.scenario.engine.conditions import RULES, Comparison
from carla_sensor_sim.scenario.openscenario.parameters import Assignment, Scope, bare_name, typed

MAX_ELEMENTS = 100_000
MAX_DEPTH = 80
LARGEST = 1e7
"""Of any number: ample for metres on a map of a country."""
MAX_LACKS_NAMED = 30
_REQUIRED: Any = object()
_NOTES = frozenset(
    ("name", "description", "comment", "Properties", "UserData", "Description", "Comment", "License")
)
"""Attributes and children that only describe, wherever they are."""
_DESCRIPTIONS = frozenset(
    (
        *("OpenSCENARIO", "OpenScenario", "CatalogLocations", "RoadNetwork", "ScenarioObject", "Vehicle"),
        *("Pedestrian", "MiscObject", "BoundingBox", "Performance", "Environment", "Weather"),
    )
)
"""In these, an unknown child is taken for description, unless it holds a part of a storyboard."""
_OTHER_WORDS = {
    **dict.fromkeys(("h", "hdg", "heading", "yaw"), "h"),
    "laneoffset": "offset",
    "offset": "laneOffset",
}
"""What people write for an optional attribute of a position, in lower case."""


class UnsupportedError(InputError):
    """A file asks for what cannot be played. Reading goes on, so that one message names all of it."""


@dataclass
class Tally:
    """What one run's reading has come across."""

    elements: int = 0
    warnings: dict[str, str] = field(default_factory=dict)
    """The first for each kind of element."""
    lacks: dict[str, str] = field(default_factory=dict)
    """The first message for each thing that is not supported."""

    def note_lack(self, error: InputError) -> None:
        self.lacks.setdefault(str(error).partition(": <")[2], str(error))

    def refusal(self) -> InputError:
        lacks = list(self.lacks.values())
        more = [f"and {len(lacks) - MAX_LACKS_NAMED} more"] if len(lacks) > MAX_LACKS_NAMED else []
        return InputError("\n  ".join([*lacks[:MAX_LACKS_NAMED], *more]))


class Node:
    """An element whose attributes come resolved and typed, and which notes what has been read."""

    def __init__(
        self,
        element: XmlElement,
        outer: Node | None = None,
        assigned: Mapping[str, Assignment] | None = None,
    ) -> None:
        self.element, self.tag = element, element.tag
        self.tally: Tally = outer.tally if outer else Tally()
        self._outer = outer
        self._depth: int = outer._depth + 1 if outer else 0
        self.tally.elements += 1
        if self.tally.elements > MAX_ELEMENTS:
            raise self.error(
                f"with its catalog entries, a run has more than the limit of {MAX_ELEMENTS} elements"
            )
        if self._depth > MAX_DEPTH:
            raise self.error(f"with its catalog entries, a run nests deeper than the limit of {MAX_DEPTH}")
        self._asked: set[str] = set()
        self._read: dict[XmlElement, Node] = {}
        self._is_skipped = False
        declares = element.find("ParameterDeclarations") is not None
        self.scope: Scope = outer.scope if outer else Scope([], {})
        if declares or assigned:
            declarations = element.find_all("ParameterDeclarations/ParameterDeclaration")
            self.scope = Scope(declarations, assigned or {}, self.scope)
            for declaration in self.below("ParameterDeclarations", "ParameterDeclaration"):
                _check_declaration(declaration)

    @property
    def place(self) -> Value:
        return Value(None, self.element.source, self.element.line, f"<{self.tag}>")

    def error(self, cause: str) -> InputError:
        return self.element.error(cause)

    def unsupported(self, cause: str) -> UnsupportedError:
        return UnsupportedError(str(self.error(cause)))

    def lack(self, cause: str) -> None:
        """Reading goes on, and `refuse_unread` refuses it."""
        self.tally.note_lack(self.error(cause))
        self.skip_all()

    @contextlib.contextmanager
    def noting_lacks(self) -> Iterator[None]:
        """Leaves the block at what is not supported in this element. `refuse_unread` refuses it later."""
        try:
            yield
        except UnsupportedError as error:
            self.tally.note_lack(error)
            self.skip_all()

    def warn(self, cause: str) -> None:
        """Only of the first element of its kind."""
        self.tally.warnings.setdefault(self.tag, str(self.error(cause)))

    def warn_of_each(self, cause: str) -> None:
        """For what may be a mistake in the file, which has to be mended wherever it is."""
        key = f"{self.element.source}:{self.element.line} {self.tag}"
        self.tally.warnings.setdefault(key, str(self.error(cause)))

    def ignore(self, cause: str) -> None:
        """For an element that cannot change the outcome."""
        self.warn(f"ignored: {cause}")
        self.skip_all()

    def skip(self, *names: str) -> None:
        """Attributes and children that only describe."""
        self._asked.update(names)
        for name in names:
            for child in self.children(name):
                child.skip_all()

    def skip_all(self) -> None:
        self._is_skipped = True

    def has(self, name: str) -> bool:
        self._asked.add(name)
        return name in self.element.attributes

    def typed(self, name: str, kind: str, default: Any = _REQUIRED) -> Any:
        if not self.has(name) and default is not _REQUIRED:
            return default
        if name not in self.element.attributes:
            self._refuse_misspelt(name, self.element.attributes.keys() - self._asked)
        try:
            return typed(resolve(self.element.string(name), self.scope.value), kind)
        except ExpressionError as error:
            raise self.error(f"{name}: {error}") from None

    def text(self, name: str, default: str = _REQUIRED) -> str:
        return str(self.typed(name, "string", default))

    def name(self, attribute: str = "name") -> str:
        """Of an element of the storyboard. One that is no valid expression stands as it is written."""
        try:
            return self.text(attribute, "")
        except InputError:
            return self.element.string(attribute)

    def names_around(self, tags: Collection[str]) -> tuple[str, ...]:
        """Those of the elements with these tags that it lies in, from the outermost."""
        outer = self._outer.names_around(tags) if self._outer else ()
        return (*outer, self.name()) if self.tag in tags else outer

    def flag(self, name: str, default: bool = _REQUIRED) -> bool:
        return bool(self.typed(name, "boolean", default))

    def integer(self, name: str, default: int = _REQUIRED) -> int:
        return int(self.typed(name, "int", default))

    def number(
        self, name: str, default: float = _REQUIRED, low: float = -LARGEST, high: float = LARGEST
    ) -> float:
        value = float(self.typed(name, "double", default))
        if self.has(name) and not low <= value <= high:
            bound = f"at least {low:g}" if value < low else f"at most {high:g}"
            raise self.error(f"{name}: must be {bound}, not {value:g}")
        return value

    def choice(self, name: str, choices: Collection[str], default: str = _REQUIRED) -> str:
        value = self.text(name, default).strip()
        if self.has(name) and value not in choices:
            raise self.unsupported(f"{name}: {quoted(value)} is not supported; {suggestion(value, choices)}")
        return value

    def comparison(self, kind: str = "double") -> Comparison:
        return Comparison(self.choice("rule", RULES), self.typed("value", kind))

    def children(self, tag: str) -> list[Node]:
        self._asked.add(tag)
        return [self._node(element) for element in self.element.children if element.tag == tag]

    def below(self, tag: str, inner_tag: str) -> list[Node]:
        return [inner for child in self.children(tag) for inner in child.children(inner_tag)]

    def child(self, tag: str) -> Node | None:
        self._asked.add(tag)
        element = self.element.find(tag)
        return self._node(element) if element else None

    def any_of(self, *tags: str) -> list[Node]:
        """In the file's order."""
        self._asked.update(tags)
        return [self._node(element) for element in self.element.children if element.tag in tags]

    def one_of(self, *tags: str) -> Node:
        found = self.any_of(*tags)
        if len(found) > 1:
            raise found[1].error(f"<{self.tag}> already has a <{found[0].tag}>, and takes only one")
        if found:
            return found[0]
        others = [each for each in self.element.children if each not in self._read and each.tag not in _NOTES]
        for element in others:
            if len(tags) > 1 or len(others) == 1 or difflib.get_close_matches(element.tag, tags):
                raise self._refusal(element, tags)
        raise self.error(
            "has no " + " or ".join(f"<{tag}>" for tag in tags[:3]) + (", ..." * (len(tags) > 3))
        )

    def adopt(self, element: XmlElement, assigned: Mapping[str, Assignment]) -> Node:
        """A catalog's entry, in this element's place."""
        self._read[element] = Node(element, self, assigned)
        return self._read[element]

    def refuse_unread(self) -> None:
        """Raises one error that names all that the file lacks."""
        self._check_unread()
        if self.tally.lacks:
            raise self.tally.refusal()

    def _check_unread(self) -> None:
        if self._is_skipped:
            return
        for name in self.element.attributes:
            if name not in self._asked and name not in _NOTES and "}" not in name:  # A schema's have a }.
                self._check_unknown_attribute(name)
        tags = [asked for asked in self._asked if asked[0].isupper()]
        for element in self.element.children:
            if element in self._read or element.tag in _NOTES:
                continue
            may_matter = element.tag in tags or nearly(element.tag, tags, 0.8) or _holds_story(element)
            if self.tag in _DESCRIPTIONS and not may_matter:
                self._warn_of_unknown(element, "ignored", element.tag)
            else:
                self.tally.note_lack(self._refusal(element, tags))
        for node in self._read.values():
            node._check_unread()

    def _check_unknown_attribute(self, name: str) -> None:
        """It is refused if it may stand for one that is absent, whose default would then apply."""
        absent = [asked for asked in self._asked - self.element.attributes.keys() if asked[0].islower()]
        if meant := nearly(_OTHER_WORDS.get(name.lower(), name), absent, 0.8):
            self.tally.note_lack(
                self.error(f"attribute {quoted(name)} is not supported; did you mean '{meant}'?")
            )
        else:
            self._warn_of_unknown(self.element, f"attribute {quoted(name)} is ignored", name)

    def _warn_of_unknown(self, element: XmlElement, outcome: str, name: str) -> None:
        warning = element.error(f"{outcome}: it has no meaning in <{self.tag}>")
        self.tally.warnings.setdefault(f"{self.tag} {name}", str(warning))

    def _node(self, element: XmlElement) -> Node:
        if element not in self._read:
            self._read[element] = Node(element, self)
        return self._read[element]

    def _refusal(self, element: XmlElement, tags: Collection[str]) -> InputError:
        if element.tag in tags:
            return element.error(f"<{self.tag}> takes only one")
        hint = f"; did you mean <{meant}>?" if (meant := nearly(element.tag, tags)) else ""
        return UnsupportedError(str(element.error(f"is not supported in <{self.tag}>{hint}")))

    def _refuse_misspelt(self, name: str, unread: Collection[str]) -> None:
        for near in difflib.get_close_matches(name, sorted(unread), cutoff=0.8):
            if meant_by(near, [name]):
                raise self.error(f"attribute '{name}' is missing; is {quoted(near)} meant for it?")


def _holds_story(element: XmlElement) -> bool:
    return element.tag.endswith(("Action", "Condition", "Trigger")) or any(
        map(_holds_story, element.children)
    )


def nearly(name: str, known: Collection[str], cutoff: float = 0.88) -> str | None:
    return meant_by(name, difflib.get_close_matches(name, sorted(known), cutoff=cutoff))


def _check_declaration(declaration: Node) -> None:
    if cause := broken_constraint(declaration):
        raise declaration.scope.source(bare_name(declaration.element.string("name"))).error(cause)


def broken_constraint(declaration: Node) -> str | None:
    """Why a parameter may not have its value, if it may not."""
    declaration.skip("name", "parameterType", "value")
    name, kind = bare_name(declaration.element.string("name")), declaration.element.string("parameterType")
    value: Scalar = declaration.scope.value(name)
    groups = [
        [
            constraint.comparison("double" if type(value) is int else kind)
            for constraint in group.children("ValueConstraint")
        ]
        for group in declaration.children("ConstraintGroup")
    ]
    if groups and not any(all(rule.holds_for(value) for rule in group) for group in groups):
        wanted = ", or ".join(" and ".join(f"{c.rule} {spelled(c.limit)}" for c in group) for group in groups)
        return f"{name}: must be {wanted}, not {spelled(value)}"
    return None
