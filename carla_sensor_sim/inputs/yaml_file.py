"""YAML as a tree whose values know their place.

Scalars stay text until a setting's type is known. So ``1e3`` is a number where one is wanted, and
``no`` or ``01`` is a name where one is wanted.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from carla_sensor_sim.inputs.errors import InputError, located, quoted
from carla_sensor_sim.inputs.files import MEBIBYTE, read_limited
from carla_sensor_sim.inputs.yaml_errors import character_error, syntax_error

MAX_BYTES = MEBIBYTE
MAX_DEPTH = 32
MAX_VALUES = 200_000
CHARACTERS_A_VALUE = 100
"""A longer text counts as several values, since an alias repeats all of it."""
_LONGEST_PATH = 300
_NULLS = ("", "~", "null", "Null", "NULL")


@dataclass(unsafe_hash=True)  # Never changed. A frozen one takes too long to make for each tick's messages.
class Value:
    """Text, None, or a list or dict of values, with its place. Plain data may stand for any of them."""

    data: Any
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

    def part(self, key: str | int) -> Value:
        """An entry or an item. Plain data gets its place only here, since most of it never needs one."""
        data = self.data[key]
        if isinstance(data, Value):
            return data
        path = f"{self.path}[{key}]" if isinstance(key, int) else _key_path(self.path, key)
        return type(self)(data, self.source, self.line, path)

    def entries(self) -> dict[str, Value]:
        if self.data is None:
            return {}
        if not isinstance(self.data, dict):
            raise self.error(f"expected 'key: value' entries, not {self._described()}")
        return self.data

    def items(self) -> list[Value]:
        if self.data is None:
            return []
        if not isinstance(self.data, list):
            raise self.error(
                f"expected a list, as in [a, b] or with '- ' before each item, not {self._described()}"
            )
        return self.data

    def text(self) -> str:
        if not isinstance(self.data, str | int | float):
            raise self.error("has no value" if self.data is None else "expected a single value")
        return str(self.data)

    def _described(self) -> str:
        if isinstance(self.data, dict):
            return "'key: value' entries"
        return "a list" if isinstance(self.data, list) else quoted(str(self.data))


def read_yaml(path: Path) -> Value:
    """Reads JSON too, which is YAML."""
    return parse_yaml(read_limited(path, MAX_BYTES), str(path))


def parse_yaml(document: bytes | str, source: str) -> Value:
    try:
        roots = _documents(document, source)
    except yaml.MarkedYAMLError as error:
        raise syntax_error(error, document, source) from None
    except yaml.reader.ReaderError as error:
        raise character_error(error, document, source) from None
    except UnicodeError as error:  # In the %-escapes of a tag.
        raise located(source, None, "", f"not valid YAML: {error}") from None
    filled = [root for root in roots if root.data is not None]
    if len(filled) > 1:
        raise filled[1].error("a second YAML document; a file holds one")
    return (filled or roots or [Value(None, source)])[0]


def _documents(text: bytes | str, source: str) -> list[Value]:
    try:
        return _ValueBuilder(yaml.parse(text, yaml.CSafeLoader), source).documents()
    except yaml.MarkedYAMLError:
        # Stored files must keep opening, and only PyYAML's own parser takes {key:} or a surrogate pair.
        with contextlib.suppress(yaml.YAMLError, ValueError, OverflowError):
            return _ValueBuilder(yaml.parse(text, yaml.SafeLoader), source).documents()
        raise


def _joined(text: str) -> str:
    """JSON spells an emoji as two escapes, which PyYAML leaves as two halves that no file can hold."""
    return (
        text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    )


def _key_path(path: str, key: object) -> str:
    """Cut short, because every value beneath the key holds a copy."""
    whole = f"{path}.{key}" if path else str(key)
    return whole if len(whole) <= _LONGEST_PATH else "..." + whole[-_LONGEST_PATH:]


class _Anchor(NamedTuple):
    """What an alias repeats: the data, how many values it counts as, and how far it nests."""

    data: Any
    size: int
    levels: int


class _ValueBuilder:
    """Builds from events: ``yaml.compose`` refuses an anchor's name twice, and recurses with no limit."""

    def __init__(self, events: Iterator[Any], source: str) -> None:
        self._events = events
        self._source = source
        self._anchors: dict[str, _Anchor] = {}
        self._count = self._deepest = 0

    def documents(self) -> list[Value]:
        return [self._value(event, "", 0) for event in self._events if isinstance(event, yaml.NodeEvent)]

    def _value(self, event: Any, path: str, depth: int, key_line: int | None = None) -> Value:
        line = key_line or event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            if (anchor := self._anchors.get(event.anchor or "")) is None:
                raise located(self._source, line, path, f"*{event.anchor} names no finished anchor")
            self._admit(anchor.size, depth + anchor.levels, line)
            return Value(anchor.data, self._source, line, path)
        count_before, deepest_before, self._deepest = self._count, self._deepest, 0
        self._admit(1 + len(getattr(event, "value", "")) // CHARACTERS_A_VALUE, depth, line)
        data: Any
        if isinstance(event, yaml.ScalarEvent):
            data = None if not event.style and event.value in _NULLS else _joined(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            data = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                data.append(self._value(item, f"{path}[{len(data)}]", depth + 1))
        else:
            data = self._entries(path, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = _Anchor(data, self._count - count_before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_before)
        return Value(data, self._source, line, path)

    def _admit(self, count: int, depth: int, line: int) -> None:
        self._count += count
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise located(self._source, line, "", f"nested deeper than the limit of {MAX_DEPTH}")
        if self._count > MAX_VALUES:
            raise located(self._source, line, "", f"more values than the limit of {MAX_VALUES}")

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
