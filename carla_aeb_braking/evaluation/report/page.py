"""Writes the page, one run at a time."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import itertools
import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from carla_sensor_sim.inputs.errors import InputError

FORMAT = 1
_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = (
    "elements.js",
    "playback.js",
    "subject.js",
    "curves.js",
    "labels.js",
    "birds_eye.js",
    "player.js",
    "address.js",
    "totals.js",
    "grids.js",
    "space.js",
    "list.js",
    "findings.js",
    "run.js",
)
_SHOWN = (
    *("name", "verdict", "suite", "case", "family", "speed_kph", "values", "policy", "seed"),
    *("reasons", "measures", "repeat", "collision", "collided_with", "impact_speed_kph", "min_gap_m"),
    *("warning_time_s", "brake_time_s", "states", "faults", "duration_s", "ending", "warnings"),
    *("margin_m", "conflict", "conflict_with", "avoidable", "threat_time_s", "latest_braking_s"),
    *("system_delay_s", "degraded", "ground_truth_sensors", "drawn", "repeats", "twin", "twin_playback"),
    *("swept", "baseline", "bag", "change", "changes"),
)

Run = TypeVar("Run", bound=Mapping[str, Any])


def write_report(
    runs: Iterable[Run],
    playback_of: Callable[[Run], str | None],
    path: Path,
    title: str = "AEB test report",
    nature: str = "a simulation",
    *,
    drive: Mapping[str, Any] | None = None,
    comparison: Mapping[str, Any] | None = None,
    search: Mapping[str, Any] | None = None,
) -> None:
    """Goes through ``runs`` once and holds one at a time. A file at ``path`` stays until the new is whole.

    ``playback_of`` gives a run's `Recording.encoded`, and ``nature`` completes the page's "This is". For a
    ``drive`` the runs are its events, and its headline, table and lines stand in place of the totals.

    A ``comparison`` has a headline, lines and the labels ``old`` and ``new``. Each run then has a word for
    its ``change``, sentences as ``changes``, and as ``old`` the earlier run with its ``playback``. A
    ``search`` has the ``parameters`` to plot the runs over. It may have a headline, lines, a text for each
    ``marked`` run's name, and ``curves``, each with its suite, family, label, axes x and y, and paths.
    """
    import jinja2  # A worker that only records has no use for it.

    verdicts: Counter[str] = Counter()

    def entries() -> Iterator[str]:
        for run in runs:
            verdicts[run["verdict"]] += 1
            verdicts["warned"] += bool(run.get("warnings"))
            verdicts["touched"] += run["verdict"] == "pass" and any(
                each.get("collision") for each in (run, *(run.get("repeats") or ()))
            )
            shown = _shown(run, playback_of(run))
            if old := run.get("old"):
                shown["old"] = _shown(old, old.get("playback"))
            yield _script_json(shown)

    script, style = '"use strict";\n' + "\n".join(map(_asset, _SCRIPTS)), _asset("report.css")
    template = jinja2.Template(_asset("report.html"), autoescape=True, undefined=jinja2.StrictUndefined)
    pieces = template.generate(
        format=FORMAT,
        title=title,
        nature=nature,
        drive=drive,
        comparison=comparison,
        search=search,
        page=_script_json({"comparison": comparison, "search": search}),
        entries=entries(),
        verdicts=verdicts,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=style,
    )
    path = Path(path)
    unfinished = path.with_name(f".{path.name}.writing")
    try:
        stream = unfinished.open("w", encoding="utf-8", errors="replace", newline="\n")
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    try:
        with stream:
            stream.writelines(pieces)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def read_playbacks(path: Path) -> dict[str, str]:
    """By the run's name, the replays in a report of any release. A missing or foreign file has none."""
    playbacks = {}
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError), path.open(encoding="utf-8") as page:
        lines = itertools.dropwhile(lambda line: not line.startswith('<script id="data"'), page)
        next(lines, None)
        for run in map(json.loads, itertools.takewhile(lambda line: line.startswith("{"), lines)):
            if isinstance(run["playback"], str):
                playbacks[run["name"]] = run["playback"]
    return playbacks


def _shown(run: Mapping[str, Any], playback: str | None) -> dict[str, Any]:
    settings = {key: value for key, value in run.get("settings", {}).items() if not isinstance(value, dict)}
    return {key: run[key] for key in _SHOWN if key in run} | {"settings": settings, "playback": playback}


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _script_json(value: object) -> str:
    """With no ``<`` in it, no text can end the script element that holds it."""
    return json.dumps(_finite(value), separators=(",", ":"), default=str).replace("<", r"\u003c")


def _finite(value: object) -> object:
    """A browser's JSON has no NaN and no infinity."""
    if isinstance(value, Mapping):
        return {str(key): _finite(entry) for key, entry in value.items()}
    if isinstance(value, (list, tuple)):
        return [_finite(entry) for entry in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
