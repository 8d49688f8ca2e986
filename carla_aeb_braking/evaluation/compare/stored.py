"""Reading the results that `run`, `live` or a campaign wrote, in this release or an earlier one."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from carla_aeb_braking.evaluation.output_files import JSON_NAME, RUN, SUMMARY_NAME
from carla_aeb_braking.evaluation.summary import Verdict
from carla_aeb_braking.evaluation.writers import RESULT_FORMAT
from carla_sensor_sim.command_line.output import SUPERSEDED
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.files import MEBIBYTE, read_limited

MAX_BYTES = 1024 * MEBIBYTE
MAX_DEPTH = 32
_OTHER_KINDS = {"km": "drive", "interventions": "replay", "aim": "search", "counts": "comparison"}
"""By a key that only their results have."""
_NUMBER, _NONE = (int, float), type(None)
_REQUIRED: dict[str, tuple[type, ...]] = {
    "verdict": (str,),
    "collision": (bool,),
    "impact_speed_kph": _NUMBER,
}
_FIGURES = ("min_gap_m", "margin_m", "warning_time_s", "brake_time_s", "seed", "speed_kph")
_OPTIONAL: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(_FIGURES, (*_NUMBER, _NONE)),
    **dict.fromkeys(("name", "suite", "case", "policy"), (str,)),
    **dict.fromkeys(("reasons", "faults", "failed_criteria", "ground_truth_sensors"), (list,)),
    **dict.fromkeys(("repeats", "missed"), (list,)),
    **dict.fromkeys(("settings", "measures", "values"), (dict,)),
    **dict.fromkeys(("twin", "collision_course"), (dict, _NONE)),
}


@dataclass(frozen=True)
class StoredRun:
    """One run, as its file lists it."""

    name: str
    entry: dict[str, Any]
    source: Path

    @property
    def verdict(self) -> Verdict:
        return Verdict(self.entry["verdict"])

    @property
    def settings(self) -> dict[str, Any]:
        return self.entry.get("settings", {})

    @property
    def policy(self) -> str:
        return str(self.entry.get("policy", self.settings.get("policy")))

    @property
    def reasons(self) -> list[str]:
        of_a_scene = [*self.entry.get("faults", ()), *self.entry.get("failed_criteria", ())]
        return [str(reason) for reason in self.entry.get("reasons", of_a_scene)]

    @property
    def names_its_rules(self) -> bool:
        """A scene's failure does not, nor one of an earlier release."""
        return len(self.entry.get("missed", ())) == len(self.reasons)

    @property
    def is_of_a_suite(self) -> bool:
        return "suite" in self.entry

    def figure(self, name: str, within: str | None = None) -> float | None:
        value = (self.entry.get(within) or {} if within else self.entry).get(name)
        return value if isinstance(value, _NUMBER) else None


@dataclass(frozen=True)
class StoredResults:
    """The runs of one side of a comparison."""

    label: str
    runs: list[StoredRun]
    release: str | None = None


def read_results(path: Path) -> StoredResults:
    """Of a results.json, a summary.json, or the folder that was given as ``--out``."""
    files = _files_in(path) if path.is_dir() else [path]
    documents = {file: _document(file) for file in files}
    runs = [run for file, document in documents.items() for run in _runs(document, file)]
    names: set[str] = set()
    for run in runs:
        if run.name in names:
            raise InputError(f"{run.source}: lists the run {run.name} twice")
        names.add(run.name)
    return StoredResults(str(path), runs, documents[files[0]].get("release"))


def _files_in(folder: Path) -> list[Path]:
    own = [path for name in (JSON_NAME, SUMMARY_NAME) if (path := folder / name).exists()]
    if len(own) > 1:
        raise InputError(f"{folder}: holds both {JSON_NAME} and {SUMMARY_NAME}; name the file to compare")
    places = [folder] if own else [folder, *sorted(RUN.subfolders(folder))]
    files = own or [place / SUMMARY_NAME for place in places[1:]]
    for stale in (place / (name + SUPERSEDED) for place in places for name in (JSON_NAME, SUMMARY_NAME)):
        if stale.exists() and not (stale.parent / stale.stem).exists() and not own:
            raise InputError(
                f"{stale.parent}: the last command here did not finish, and left only {stale.name}"
            )
    if not files:
        raise InputError(f"{folder}: holds no {JSON_NAME} or {SUMMARY_NAME} of a finished campaign or run")
    return files


def _document(path: Path) -> dict[str, Any]:
    data = read_limited(path, MAX_BYTES)
    try:
        document = json.loads(data, parse_float=_finite, parse_int=_whole, parse_constant=_finite)
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise InputError(f"{path}: cannot be read as a {JSON_NAME} or a {SUMMARY_NAME}: {cause}") from None
    if not isinstance(document, dict) or "format" not in document:
        raise InputError(f"{path}: is no result of carla-aeb, since it has no 'format'")
    if document["format"] != RESULT_FORMAT:
        raise InputError(f"{path}: has format {document['format']!r}, and this release reads {RESULT_FORMAT}")
    for key, kind in _OTHER_KINDS.items():
        if key in document:
            hint = f", such as the {JSON_NAME} beside it" * (kind == "search")
            raise InputError(f"{path}: is a {kind}'s result; only runs and campaigns can be compared{hint}")
    level: list[Any] = [document]
    for _ in range(MAX_DEPTH):
        inner = (each for outer in level for each in (outer.values() if isinstance(outer, dict) else outer))
        level = [each for each in inner if isinstance(each, dict | list)]
    if level:
        raise InputError(f"{path}: is nested more than {MAX_DEPTH} deep")
    return document


def _finite(text: str) -> float:
    """No comparison with NaN is true, so it would hide any change."""
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is not a finite number")
    return number


def _whole(text: str) -> int:
    _finite(text)
    return int(text)


def _runs(document: dict[str, Any], path: Path) -> list[StoredRun]:
    if "runs" not in document:
        _check(document, str(path))
        settings = document.get("settings", {})
        scene = settings.get("case") or Path(str(settings.get("scenario", "run"))).stem
        return [StoredRun(document.get("name", str(scene)), document, path)]
    if not isinstance(document["runs"], list) or not document["runs"]:
        raise InputError(f"{path}: 'runs' must be a list of at least one run")
    for number, entry in enumerate(document["runs"]):
        _check(entry, f"{path}: runs[{number}]", "name")
    return [StoredRun(entry["name"], entry, path) for entry in document["runs"]]


def _check(entry: object, place: str, *more_keys: str) -> None:
    if not isinstance(entry, dict):
        raise InputError(f"{place}: is not a run")
    for key in (*_REQUIRED, *more_keys):
        if key not in entry:
            raise InputError(f"{place}: has no '{key}'")
    for key, kinds in (_REQUIRED | _OPTIONAL).items():
        if key in entry and type(entry[key]) not in kinds:
            raise InputError(f"{place}: '{key}' cannot be {json.dumps(entry[key])[:40]}")
    if entry["verdict"] not in list(Verdict):
        raise InputError(f"{place}: 'verdict' must be pass, fail or error")
    for number, repeat in enumerate(entry.get("repeats", ())):
        if not (
            isinstance(repeat, dict)
            and isinstance(repeat.get("impact_speed_kph", 0), _NUMBER)
            and isinstance(repeat.get("margin_m") or 0, _NUMBER)
        ):
            raise InputError(f"{place}: repeats[{number}] is not a run")
    for number, miss in enumerate(entry.get("missed", ())):
        if not (isinstance(miss, dict) and type(miss.get("rule")) is str and type(miss.get("by")) in _NUMBER):
            raise InputError(f"{place}: missed[{number}] must have a 'rule' and a number 'by'")
