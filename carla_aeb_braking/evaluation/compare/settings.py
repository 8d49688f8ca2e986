"""How the settings of two runs differ: in the test's conditions, or in what was put to the test."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from carla_aeb_braking.evaluation.compare.stored import StoredRun
from carla_aeb_braking.evaluation.result import CONDITIONS
from carla_aeb_braking.policies.catalog import ROS_POLICY

_OF_THE_TEST = (
    *("scenario", "case", "town", "ego", "ego_speed", "gap", "duration", "step_s", "vehicle_preset"),
    *("host", "ego_blueprint"),
)
_PATHS = ("scenario", "town")
# What every run had before results named their conditions.
_FIRST_CONDITIONS = {"vehicle": "default", "environment": "dry", "errors": "none"}
_DIGESTS = {"scene_digest": "the scene was edited", "criteria_digest": "the criteria were changed"}
_SPARSE = ("attributes", "roles")
_MOST_VALUES = 3


def other_conditions(old: StoredRun, new: StoredRun) -> list[str]:
    """What makes them different tests, so that neither says anything about the other."""
    before, after = _conditions(old), _conditions(new)
    found = [f"{key} {_arrow(before[key], after[key])}" for key in before if before[key] != after[key]]
    for name in CONDITIONS:
        labels = [run.settings.get(name) or _FIRST_CONDITIONS[name] for run in (old, new)]
        values = [_part(run.settings, "conditions", name) for run in (old, new)]
        edits = list(_differences(values[0], values[1], is_sparse=name == "vehicle")) if all(values) else None
        if labels[0] != labels[1] and edits != []:
            found.append(f"{name} {_arrow(*labels)}")
        elif edits:
            found.append(
                f"{name} {', '.join(edits[:_MOST_VALUES])}{', and more' * (len(edits) > _MOST_VALUES)}"
            )
    digests = {key: {str(run.settings[key]) for run in (old, new) if key in run.settings} for key in _DIGESTS}
    if not found:  # Else these may be only a consequence.
        found += [words for key, words in _DIGESTS.items() if len(digests[key]) > 1]
    truths = [run.entry.get("ground_truth_sensors") for run in (old, new)]
    if truths[0] == [] and truths[1] and old.verdict != "error":
        found.append("the rig now gives ground truth")
    return found


def other_system(old: StoredRun, new: StoredRun) -> Iterator[str]:
    """A change here is what a comparison is for, so it is only stated."""
    if old.policy != new.policy:
        yield f"policy {_arrow(old.policy, new.policy)}"
    if (rigs := [run.settings.get("rig") for run in (old, new)])[0] != rigs[1]:
        yield f"rig {_arrow(*rigs)}"
    before, after = (_part(run.settings, "parameters") | {"format": None} for run in (old, new))
    yield from _differences(
        before, after, is_sparse=old.settings.get("policy") == new.settings.get("policy") == ROS_POLICY
    )


def _conditions(run: StoredRun) -> dict[str, Any]:
    found = {key: run.settings.get(key) for key in _OF_THE_TEST}
    found |= {key: PurePath(str(found[key])).name for key in _PATHS if isinstance(found[key], str)}
    return found | {key: run.entry.get(key) for key in ("seed", "speed_kph", "values")}


def _part(settings: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        settings = settings.get(key) if isinstance(settings.get(key), dict) else {}
    return settings


def _differences(
    old: dict[str, Any], new: dict[str, Any], is_sparse: bool, prefix: str = ""
) -> Iterator[str]:
    """Unless the parts list only what was set, a key that one lacks is of another release or policy."""
    for key in dict.fromkeys([*old, *new]) if is_sparse else (key for key in old if key in new):
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            yield from _differences(before, after, is_sparse or key in _SPARSE, f"{prefix}{key}.")
        elif before != after:
            yield f"{prefix}{key} {_arrow(before, after)}"


def _arrow(old: object, new: object) -> str:
    return " -> ".join(_shown(value) for value in (old, new))


def _shown(value: object) -> str:
    text = "unset" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
    return text if len(text) <= 80 else f"{text[:77]}..."
