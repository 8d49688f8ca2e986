"""A dataclass as one versioned JSON object."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import json
import math
import types
import typing
from collections.abc import Callable
from typing import Any, TypeVar

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.settings import check_format, read_settings
from carla_sensor_sim.inputs.yaml_file import Value

MESSAGE_FORMAT = 1
MAX_CHARACTERS = 1 << 20
Message = TypeVar("Message")
_ENCODER = json.JSONEncoder(default=vars, allow_nan=False)
_BOUNDS = {float: math.inf, int: 2**53}


def to_json(message: Any) -> str:
    return _ENCODER.encode({"format": MESSAGE_FORMAT, **vars(message)})


def from_json(kind: type[Message], text: str, source: str) -> Message:
    """Checks types and ranges. ``source`` names the topic in an `InputError`."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{source}: longer than the limit of {MAX_CHARACTERS} characters")
    # Knowing the place of each value takes longer than reading it, so only an odd message is read that way.
    with contextlib.suppress(ValueError, TypeError, KeyError, RecursionError):
        entries = _exactly(dict, json.loads(text))
        if _exactly(int, entries.pop("format")) == MESSAGE_FORMAT:
            return _exact_reader(kind)(entries)  # type: ignore[arg-type]
    try:
        document = Value.of(json.loads(text), source)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: not valid JSON: {error}") from None
    return read_settings(kind, check_format(document, "message", MESSAGE_FORMAT))


@functools.cache
def _exact_reader(kind: Any) -> Callable[[Any], Any]:
    """Reads what `to_json` writes, and raises on anything else."""
    container, arguments = typing.get_origin(kind), typing.get_args(kind)
    if container in (types.UnionType, typing.Union):
        read = _exact_reader(arguments[0])
        return lambda data: None if data is None else read(data)
    if container is tuple:
        read = _exact_reader(arguments[0])
        return lambda data: tuple(map(read, _exactly(list, data)))
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        readers = {name: _exact_reader(hint) for name, hint in typing.get_type_hints(kind).items()}
        return lambda data: kind(**{key: readers[key](item) for key, item in _exactly(dict, data).items()})
    return functools.partial(_exactly, kind)


def _exactly(kind: Any, data: Any) -> Any:
    if type(data) is not kind or (kind in _BOUNDS and not abs(data) < _BOUNDS[kind]):
        raise TypeError
    return data
