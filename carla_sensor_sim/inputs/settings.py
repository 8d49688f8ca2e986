"""Settings defined once, as frozen dataclasses that check their ranges and read themselves from files."""

from __future__ import annotations

import dataclasses
import functools
import math
import types
import typing
from collections.abc import Collection
from dataclasses import MISSING, dataclass
from typing import Any, TypeVar

from carla_sensor_sim.inputs.errors import InputError, quoted, suggestion
from carla_sensor_sim.inputs.yaml_file import Value

Read = TypeVar("Read")
_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True}
_BOOLEANS |= {"false": False, "no": False, "off": False, "0": False}


class SettingError(InputError):
    """One named setting is wrong. The reader adds the file and the line."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name = name
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"


@dataclass(frozen=True)
class Rule:
    """What a setting means, and the values that it may take."""

    meaning: str
    low: float | None = None
    high: float | None = None
    above: float | None = None
    choices: Collection[str] | None = None

    def objection(self, value: Any) -> str | None:
        if self.choices is not None and value not in self.choices:
            return f"unknown value {quoted(str(value))}; {suggestion(str(value), self.choices)}"
        if isinstance(value, float) and not math.isfinite(value):
            return f"must be a finite number, not {value}"
        if self.above is not None and value <= self.above:
            return f"must be more than {self.above:g}, not {value}"
        if self.low is not None and value < self.low:
            return f"must be at least {self.low:g}, not {value}"
        if self.high is not None and value > self.high:
            return f"must be at most {self.high:g}, not {value}"
        return None


def setting(default: Any, meaning: str, **limits: Any) -> Any:
    """A dataclass field with a `Rule`. A default of ``MISSING`` makes it required."""
    return dataclasses.field(default=default, metadata={"rule": Rule(meaning, **limits)})


def origin() -> Any:
    """A field that `read_settings` fills with the entry's place, for errors that show only later."""
    return dataclasses.field(default=Value(None, ""), compare=False, repr=False, metadata={"origin": True})


@dataclass(frozen=True)
class Settings:
    """A subclass adds checks across fields in ``__post_init__``, and raises `SettingError`."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            rule, value = field.metadata.get("rule"), getattr(self, field.name)
            if rule and value is not None and (objection := rule.objection(value)):
                raise SettingError(field.name, objection)


def check_format(document: Value, kind: str, newest: int) -> Value:
    """Checks a file's ``format`` version before its keys, and returns the rest of the file."""
    entries = dict(document.entries())
    if "format" not in entries:
        raise document.error(f"'format' is missing; a {kind} file starts with 'format: {newest}'")
    stated = entries.pop("format")
    if not 1 <= read_settings(int, stated) <= newest:
        raise stated.error(f"this release reads {kind} files up to format {newest}, not {stated.text()}")
    return dataclasses.replace(document, data=entries)


def read_settings(kind: type[Read], value: Value) -> Read:
    """Reads a dataclass, ``tuple[X, ...]``, ``dict[str, X]``, ``X | None``, a scalar or a raw `Value`."""
    return typing.cast(Read, _read(kind, value))


def _read(kind: Any, value: Value) -> Any:
    container, arguments = typing.get_origin(kind), typing.get_args(kind)
    if container in (types.UnionType, typing.Union):
        return None if value.data is None else _read(arguments[0], value)
    if container is tuple:
        return tuple(_read(arguments[0], item) for item in value.items())
    if container is dict:
        return {key: _read(arguments[1], item) for key, item in value.entries().items()}
    if kind is Value:
        return value
    if dataclasses.is_dataclass(kind):
        return _read_dataclass(kind, value)
    return _read_scalar(kind, value)


def _read_scalar(kind: type, value: Value) -> Any:
    text = value.text()
    if kind is str:
        return text
    if kind is bool:
        if text.strip().lower() not in _BOOLEANS:
            raise value.error(f"expected true or false, not {quoted(text)}")
        return _BOOLEANS[text.strip().lower()]
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise value.error(f"expected a finite number such as 12.5, not {quoted(text)}")
    if kind is int and not (number.is_integer() and abs(number) < 2**53):
        raise value.error(f"expected a whole number below 2^53, not {quoted(text)}")
    return kind(number)


@functools.cache
def _field_types(kind: Any) -> dict[str, Any]:
    return typing.get_type_hints(kind)


def _read_dataclass(kind: Any, value: Value) -> Any:
    entries = value.entries()
    arguments = {field.name: value for field in dataclasses.fields(kind) if "origin" in field.metadata}
    fields = {field.name: field for field in dataclasses.fields(kind) if field.name not in arguments}
    for key, entry in entries.items():
        if key not in fields:
            raise entry.error(f"unknown key; {suggestion(key, fields)}")
        arguments[key] = _read(_field_types(kind)[key], entry)
    for name, field in fields.items():
        if name not in entries and field.default is MISSING and field.default_factory is MISSING:
            raise value.error(f"'{name}' is missing")
    try:
        return kind(**arguments)
    except SettingError as error:
        if error.name in entries:
            raise entries[error.name].error(error.cause) from None
        raise value.error(str(error)) from None
