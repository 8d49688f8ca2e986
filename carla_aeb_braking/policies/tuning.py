"""A policy's own parameters: the fields of its ``tuning``."""

from __future__ import annotations

import dataclasses
import math
import types
import typing
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.expressions import Scalar
from carla_sensor_sim.inputs.settings import SettingError, Settings, read_settings
from carla_sensor_sim.inputs.yaml_file import Value

Tuned = TypeVar("Tuned")


class OwnParameter(NamedTuple):
    """A field of a tuning that a user can set."""

    kind: type
    meaning: str


def own_parameters(tuning: object) -> dict[str, OwnParameter]:
    """The fields that hold one number, text or truth value. What is no `Settings` has none."""
    if not isinstance(tuning, Settings):
        return {}
    try:
        hints = typing.get_type_hints(type(tuning))
    except NameError as error:
        raise InputError(f"{type(tuning).__name__}: the type of a field is unknown: {error}") from None
    found = {}
    for field in dataclasses.fields(tuning):
        hint = hints[field.name]
        is_union = typing.get_origin(hint) in (types.UnionType, typing.Union)
        kind, *others = set(typing.get_args(hint)) - {type(None)} if is_union else [hint]
        if field.init and not others and kind in (bool, int, float, str):
            rule = field.metadata.get("rule")
            found[field.name] = OwnParameter(kind, rule.meaning if rule else "")
    return found


def own_values(tuning: object) -> dict[str, Scalar | None]:
    """As a file can hold them. It has no infinity, so such a default reads as not set."""
    values = {}
    for name, (kind, _) in own_parameters(tuning).items():
        value = getattr(tuning, name)
        values[name] = None if value is None or (kind is float and not math.isfinite(value)) else kind(value)
    return values


def tuned(tuning: Tuned, values: Mapping[str, Any]) -> Tuned:
    """With those of the values that are its own, since a policy may pass its parameters to one inside it."""
    if not values:
        return tuning
    changes: dict[str, Scalar] = {
        name: read_settings(kind, _placed(name, values[name]))
        for name, (kind, _) in own_parameters(tuning).items()
        if name in values
    }
    if not changes:
        return tuning
    try:
        return dataclasses.replace(tuning, **changes)  # type: ignore[type-var]
    except SettingError as error:
        blamed = _placed(error.name, values[error.name]) if error.name in changes else None
        cause = error.cause if blamed else str(error)
    except (ValueError, AssertionError, ArithmeticError) as error:  # From the user's own `__post_init__`.
        blamed, cause = None, f"refused by {type(tuning).__name__}: {error}"
    last = list(changes)[-1]
    raise (blamed or _placed(last, values[last])).error(cause)


def _placed(name: str, value: Any) -> Value:
    return value if isinstance(value, Value) else Value.of(value, "", name)
