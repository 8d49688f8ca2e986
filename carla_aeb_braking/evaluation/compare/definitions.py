"""Digests of a scene and its criteria, which show that a case was edited between two results."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection
from typing import Any

from carla_aeb_braking.evaluation.campaign.digests import value_digest
from carla_aeb_braking.evaluation.result import CONDITIONS
from carla_sensor_sim.scenario.scene import Scene

# The settings give these by name. Some are paths, which differ from one checkout to the next.
_STATED = ("title", "map", "rig", "duration_s", "step_s", "vehicle_preset", *CONDITIONS)
_LENGTH = 12


def scene_digest(scene: Scene) -> str:
    return value_digest(_chosen(scene, _STATED))[:_LENGTH]


def criteria_digest(*criteria: object) -> str:
    return value_digest(_chosen(criteria))[:_LENGTH]


def _chosen(value: Any, without: Collection[str] = ()) -> Any:
    """Leaves out defaults, so that a release may add keys, and last digits, which vary between machines."""
    if dataclasses.is_dataclass(value):
        given = {
            field.name: _chosen(own)
            for field in dataclasses.fields(value)
            if field.compare
            and field.name not in without
            and not _is_default(own := getattr(value, field.name), field)
        }
        return [type(value).__name__, dict(sorted(given.items()))]
    if isinstance(value, list | tuple):
        return [_chosen(each) for each in value]
    return round(float(value), 6) + 0.0 if isinstance(value, int | float) else value


def _is_default(value: object, field: dataclasses.Field[Any]) -> bool:
    default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
    return default is not dataclasses.MISSING and (value == default) is True
