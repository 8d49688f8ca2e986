"""YAML as a tree whose values know their place.

Scalars stay text until a setting's type is known. So ``1e3`` is a number where one is wanted, and
``no`` or ``01`` is a name where one is wanted.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from carla_sensor_sim.inputs.errors import InputError, located
from carla_sensor_sim.inputs.files import MEBIBYTE, read_limited

MAX_BYTES = MEBIBYTE
MAX_DEPTH = 32
MAX_VALUES = 200_000
CHARACTERS_A_VALUE = 100
"""A longer text counts as several values, since an alias repeats all of it."""
_LONGEST_PATH = 300
_NULLS = ("", "~", "null", "Null", "NULL")


@dataclass(frozen=True)
class Value:
    data: str | list[Value] | dict[str, Value] | None
    source: str
    line: int | None = None
    path: str = ""

    @classmethod
    def of(cls, data: Any, source: str, path: str = "") -> Value:
        """Wraps plain Python data, such as ROS parameters, to be checked as a file would be."""
        if isinstance(data, Mapping):
            entries = {str(key): cls.of(item, source, _key_path(path, key)) for key, item in data.items()}
            return cls(entries, source, None, path)
        if isinstance(data, list | tuple):
            items = [cls.of(item, source, f"{path}[{index}]") for index, item in enumerate(data)]
            return cls(items, source, None, path)
        return cls(None if data is None else str(data), source, None, path)

    def error(self, cause: str) -> InputError:
        return located(self.source, self.line, self.path, cause)

    def entries(self) -> dict[str, Value]:
        if self.data is None:
            return {}
        if not isinstance(self.data, dict):
            raise self.error("expected 'key: value' entries")
        return self.data

    def items(self) -> list[Value]:
        if self.data is None:
            return []
        if not isinstance(self.data, list):
            raise self.error("expected a list")
        return self.data

    def text(self) -> str:
        if not isinstance(self.data, str):
            raise self.error("has no value" if self.data is None else "expected a single value")
        return self.data


def read_yaml(path: Path) -> Value:
    """Reads JSON too, which is YAML but for allowing tabs between values."""
    document = read_limited(path, MAX_BYTES)
    return parse_yaml(
        document.replace(b"\t", b" ") if path.suffix.lower() == ".json" else document, str(path)
    )


def parse_yaml(document: bytes | str, source: str) -> Value:
    try:
        return _TreeBuilder(yaml.parse(document, yaml.SafeLoader), source).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        context = f" {error.context}" if error.context else ""
        raise located(source, line, "", f"not valid YAML: {error.problem}{context}") from None
    except yaml.reader.ReaderError as error:
        raise located(source, None, f"byte {error.position}", f"not UTF-8 text: {error.reason}") from None
    except InputError:
        raise
    except (ValueError, OverflowError) as error:  # PyYAML passes an escape such as \U99999999 on to chr().
        raise located(source, None, "", f"not valid YAML: {error}") from None


def _key_path(path: str, key: object) -> str:
    """Cut short, because every value beneath the key holds a copy."""
    whole = f"{path}.{key}" if path else str(key)
    return whole if len(whole) <= _LONGEST_PATH else "..." + whole[-_LONGEST_PATH:]


def _levels(value: Value) -> int:
    if not isinstance(value.data, list | dict):
        return 0
    inner = value.data.values() if isinstance(value.data, dict) else value.data
    return 1 + max(map(_levels, inner), default=-1)


class _Anchor(NamedTuple):
    value: Value
    size: int
    levels: int


class _TreeBuilder:
    """Builds from parser events, so that a limit stops a bad file before it takes time or memory."""

    def __init__(self, events: Iterator[yaml.Event], source: str) -> None:
        self._events = events
        self._source = source
        self._anchors: dict[str | None, _Anchor] = {}
        self._count = 0

    def document(self) -> Value:
        root = Value(None, self._source)
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                value = self._value(next(self._events), "", 0)
                if root.data is None:
                    root = value
                elif value.data is not None:
                    raise value.error("a second YAML document; a file holds one")
        return root

    def _value(self, event: Any, path: str, depth: int, key_line: int | None = None) -> Value:
        here = Value(None, self._source, key_line or event.start_mark.line + 1, path)
        self._check_depth(depth, here)
        count_before = self._count
        data: str | list[Value] | dict[str, Value] | None
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise here.error(f"*{event.anchor} names no finished anchor")
            anchor = self._anchors[event.anchor]
            data = anchor.value.data
            self._count += anchor.size
            self._check_depth(depth + anchor.levels, here)
        elif isinstance(event, yaml.ScalarEvent):
            data = None if not event.style and event.value in _NULLS else event.value
            self._count += len(event.value) // CHARACTERS_A_VALUE
        elif isinstance(event, yaml.SequenceStartEvent):
            data = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                data.append(self._value(item, f"{path}[{len(data)}]", depth + 1))
        else:
            data = self._entries(path, depth + 1)
        self._count += 1
        if self._count > MAX_VALUES:
            raise here.error(f"more values than the limit of {MAX_VALUES}")
        value = Value(data, self._source, here.line, path)
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self._anchors[event.anchor] = _Anchor(value, self._count - count_before, _levels(value))
        return value

    def _check_depth(self, depth: int, place: Value) -> None:
        if depth > MAX_DEPTH:
            raise located(self._source, place.line, "", f"nested deeper than the limit of {MAX_DEPTH}")

    def _entries(self, path: str, depth: int) -> dict[str, Value]:
        entries: dict[str, Value] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = self._value(event, path, depth)
            name = key.text()
            value = self._value(next(self._events), _key_path(path, name), depth, key.line)
            if name in entries:
                raise value.error(f"given twice; the first is on line {entries[name].line}")
            entries[name] = value
        if merged := entries.pop("<<", None):
            bases = merged.data if isinstance(merged.data, list) else [merged]
            layers = [*(base.entries() for base in reversed(bases)), entries]
            return {name: value for layer in layers for name, value in layer.items()}
        return entries
