"""A search's findings as a suite file, which a campaign plays to the same ends."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from carla_aeb_braking.evaluation.output_files import SEARCH_HEADING
from carla_aeb_braking.evaluation.plain_text import printable
from carla_aeb_braking.evaluation.result import CONDITIONS
from carla_aeb_braking.evaluation.search.conditions import plain, written
from carla_aeb_braking.evaluation.search.outcome import Finding, listing
from carla_aeb_braking.evaluation.search.trials import Trial
from carla_aeb_braking.evaluation.suites import Criteria
from carla_aeb_braking.evaluation.suites.scenario_reference import REFERENCE_KEY
from carla_aeb_braking.evaluation.suites.suite_file import SUITE_FORMAT
from carla_sensor_sim.inputs.expressions import literal, spelled
from carla_sensor_sim.inputs.parameters import safe_name
from carla_sensor_sim.rig.rig_file import BUILT_IN_RIGS
from carla_sensor_sim.road.catalog import BUILT_IN
from carla_sensor_sim.scenario.scene import Scene, rig_of


def suite_text(findings: Sequence[Finding], rig: str | None, folder: Path) -> str:
    """Of a file in ``folder``, from where its paths start. ``rig`` is the user's."""
    families: dict[str, dict[str, Any]] = {}
    for finding in findings:
        trial = finding.example
        name = safe_name(f"{trial.point.space.name[:80]}-{finding.kind}")
        name += f"-{trial.number}" * (name.lower() in families)
        defaults = asdict(Criteria())
        families[name.lower()] = {
            "name": name,
            "title": printable(f"{finding.kind.capitalize()}: {listing(trial.point.values)}".rstrip(": ")),
            "seed": trial.point.seed,
            "criteria": {
                key: value for key, value in asdict(trial.case.criteria).items() if value != defaults[key]
            },
            "scene": _scene(trial, rig, folder),
        }
    entries = [{key: value for key, value in family.items() if value} for family in families.values()]
    document = {"format": SUITE_FORMAT, "title": "Failures that a search found", "families": entries}
    return f"{SEARCH_HEADING}\n" + yaml.safe_dump(
        document, sort_keys=False, default_flow_style=None, width=110
    )


def _scene(trial: Trial, rig: str | None, folder: Path) -> dict[str, Any]:
    scene, source = trial.case.scene, Path(trial.case.written.source).parent
    data = {key: value for key, value in plain(trial.case.written).items() if key not in CONDITIONS}
    for key in (REFERENCE_KEY, "map"):
        if data.get(key) and data[key] not in BUILT_IN and (source / data[key]).is_file():
            data[key] = _from(folder, source / data[key])
    if rig := rig or rig_of(scene):
        data["rig"] = (
            rig if rig in {path.stem for path in BUILT_IN_RIGS.glob("*.yaml")} else _from(folder, Path(rig))
        )
    if trial.point.without:
        data["actors"] = [each for each in data["actors"] if each["name"] not in trial.point.without]
    if scene.vehicle_preset != Scene.vehicle_preset or "vehicle_preset" in data:
        data["vehicle_preset"] = scene.vehicle_preset
    for key in CONDITIONS:
        if (preset := getattr(scene, key)) and (entries := written(preset)):
            data[key] = entries
    data.setdefault("errors", "none")
    return _typed({key: value for key, value in data.items() if value is not None})


def _from(folder: Path, path: Path) -> str:
    return os.path.relpath(path.resolve(), folder.resolve())


def _typed(data: Any) -> Any:
    """The reader keeps every value as text, which YAML would write in quotes."""
    if isinstance(data, dict):
        return {key: _typed(entry) for key, entry in data.items()}
    if isinstance(data, list):
        return [_typed(item) for item in data]
    return value if isinstance(data, str) and spelled(value := literal(data)) == data else data
