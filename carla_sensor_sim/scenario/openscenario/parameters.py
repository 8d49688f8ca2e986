"""Declared parameters, their types and their constraints."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from carla_sensor_sim.inputs.errors import quoted, suggestion
from carla_sensor_sim.inputs.expressions import ExpressionError, Scalar, literal, resolve, spelled
from carla_sensor_sim.inputs.parameters import Resolver, plain_number
from carla_sensor_sim.inputs.xml_file import XmlElement

_WHOLE_RANGES = {
    "int": (-(2**31), 2**31 - 1),
    "integer": (-(2**31), 2**31 - 1),
    "unsignedInt": (0, 2**32 - 1),
    "unsignedShort": (0, 2**16 - 1),
}
TYPES = (*_WHOLE_RANGES, "double", "boolean", "string", "dateTime")


@dataclass(frozen=True)
class Assignment:
    """A value in place of a parameter's own."""

    text: str
    element: XmlElement
    scope: Scope | None = None
    """Where its own parameters are looked up. Default: beside the one that it is for."""

    @property
    def value(self) -> Scalar:
        """As it is written, so an expression stays text."""
        return plain_number(literal(self.text))


def bare_name(text: str) -> str:
    """Files of version 1.0 often write the dollar sign where a name is declared."""
    return text.strip().removeprefix("$")


def typed(value: Scalar, kind: str) -> Scalar:
    """Raises `ExpressionError`."""
    if kind in ("string", "dateTime"):
        return spelled(value)
    given = literal(value.lower()) if isinstance(value, str) else value
    if kind == "boolean":
        if isinstance(given, str) or given not in (0, 1):
            raise ExpressionError(f"must be true or false, not {quoted(spelled(value))}")
        return bool(given)
    if isinstance(given, str | bool):
        raise ExpressionError(f"must be a finite number such as 12.5, not {quoted(spelled(value))}")
    if kind == "double":
        return float(given)
    low, high = _WHOLE_RANGES[kind]
    if given != int(given) or not low <= given <= high:
        raise ExpressionError(f"must be a whole number from {low} to {high}, not {spelled(value)}")
    return int(given)


class Scope(Resolver):
    """The parameters that one element declares, inside those of the elements around it."""

    def __init__(
        self, declarations: list[XmlElement], assigned: Mapping[str, Assignment], outer: Scope | None = None
    ) -> None:
        super().__init__({})
        self._outers: tuple[Scope, ...] = (outer, *outer._outers) if outer else ()
        self._assigned = assigned
        self._declared: dict[str, XmlElement] = {}
        for element in declarations:
            first = self._declared.setdefault(name := bare_name(element.string("name")), element)
            if first.attributes != element.attributes:
                raise element.error(f"{quoted(name)} is already declared in line {first.line}")
            if (kind := element.string("parameterType")) not in TYPES:
                raise element.error(f"unknown parameterType {quoted(kind)}; {suggestion(kind, TYPES)}")
        for name, assignment in assigned.items():
            if name not in self._declared:
                raise assignment.element.error(
                    f"no parameter {quoted(name)} is declared; {suggestion(name, self._declared)}"
                )

    def declaration(self, name: str) -> XmlElement:
        return self._owner(name)._declared[name]

    def depth_of(self, name: str) -> int:
        """How many scopes lie outside the one that declares it."""
        return len(self._owner(name)._outers)

    def declares(self, name: str) -> bool:
        return any(name in scope._declared for scope in (self, *self._outers))

    def value(self, name: str) -> Scalar:
        """Raises `ExpressionError` if there is no such parameter."""
        return Resolver.value(self._owner(name), name)

    def source(self, name: str) -> XmlElement:
        """The element that gives a parameter of this scope its value."""
        return self._assigned[name].element if name in self._assigned else self._declared[name]

    def _owner(self, name: str) -> Scope:
        # An inner parameter may take its value from an outer one of the same name.
        scopes = (*self._outers, self) if self._chain[-1:] == [name] else (self, *self._outers)
        for scope in scopes:
            if name in scope._declared:
                return scope
        names = {known for scope in scopes for known in scope._declared}
        raise ExpressionError(f"no parameter {quoted(name)} is declared; {suggestion(name, names)}")

    def _work_out(self, name: str) -> Scalar:
        declaration = self._declared[name]
        given = self._assigned.get(name) or Assignment(declaration.string("value"), declaration)
        try:
            value = resolve(given.text, (given.scope or self).value)
            return typed(value, declaration.string("parameterType"))
        except ExpressionError as error:
            raise given.element.error(f"{name}: {error}") from None
