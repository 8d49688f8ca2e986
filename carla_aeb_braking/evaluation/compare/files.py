"""The files that a comparison leaves."""

from __future__ import annotations

import csv
import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from carla_aeb_braking.evaluation.compare.comparison import ResultComparison, RunChange
from carla_aeb_braking.evaluation.compare.stored import StoredRun
from carla_aeb_braking.evaluation.compare.tables import markdown
from carla_aeb_braking.evaluation.output_files import (
    ACTORS_NAME,
    COMPARISON_JSON_NAME,
    COMPARISON_MARKDOWN_NAME,
    COMPARISON_NATURE,
    COMPARISON_PAGE_NAME,
    JSON_NAME,
    REPORT_NAME,
    SUMMARY_NAME,
    TRACE_NAME,
)
from carla_aeb_braking.evaluation.report import Outline, RecordedTick, Recording, read_playbacks, write_report
from carla_aeb_braking.evaluation.writers import write_json


def write_comparison(comparison: ResultComparison, folder: Path) -> None:
    (folder / COMPARISON_MARKDOWN_NAME).write_text(markdown(comparison), encoding="utf-8")
    labels = {"old": comparison.old.label, "new": comparison.new.label}
    counts = {kind.value: count for kind, count in comparison.counts.items()}
    runs = [_listed(change) for change in comparison.listed()]
    document = {**labels, "verdict": comparison.verdict, "counts": counts, "runs": runs}
    write_json(document, folder / COMPARISON_JSON_NAME)

    playbacks = functools.cache(read_playbacks)

    def shown(run: StoredRun) -> dict[str, Any]:
        if run.source.name not in (JSON_NAME, SUMMARY_NAME):
            playback = None  # It is a copy, so the files beside it may be those of another version.
        elif run.is_of_a_suite:
            playback = playbacks(run.source.with_name(REPORT_NAME)).get(run.name)
        else:
            playback = _playback_of_scene(run)
        # A standing against a baseline is of another comparison.
        entry = {key: value for key, value in run.entry.items() if key != "baseline"}
        entry.setdefault("margin_m", entry.get("min_gap_m"))
        return entry | {"name": run.name, "policy": run.policy, "playback": playback}

    def entry(change: RunChange) -> dict[str, Any]:
        old = {"old": shown(change.old)} if change.old and change.new else {}
        return (
            shown(change.run) | old | {"change": change.kind.value, "changes": _typeset(change.sentences())}
        )

    lines = _typeset(comparison.notes())
    if not comparison.new.runs[0].is_of_a_suite:
        lines.append(
            "The files of a scene's run hold no roads and no sizes, so each actor is drawn as a point."
        )
    write_report(
        map(entry, comparison.changes if len(comparison.changes) == 1 else comparison.listed()),
        lambda run: run["playback"],
        folder / COMPARISON_PAGE_NAME,
        "AEB comparison",
        COMPARISON_NATURE,
        comparison={"headline": comparison.headline(), **labels, "lines": lines},
    )


def _typeset(sentences: Iterable[str]) -> list[str]:
    return [sentence.replace(" -> ", "\u00a0→\u00a0") for sentence in sentences]


def _listed(change: RunChange) -> dict[str, Any]:
    sides = zip(("old", "new"), (change.old, change.new), change.figures(), strict=True)
    figures = {
        side: run and {"verdict": run.verdict, **(own._asdict() if own else {})} for side, run, own in sides
    }
    about = {"name": change.run.name, "change": change.kind.value, "verdict": change.verdict}
    return about | figures | {"changes": change.sentences()}


def _playback_of_scene(run: StoredRun) -> str | None:
    """From the CSV files, if they were kept with the summary."""
    recording = Recording()
    try:
        places = _places(run.source.with_name(ACTORS_NAME))
        next(places)  # The trace begins after the first step.
        with run.source.with_name(TRACE_NAME).open(encoding="utf-8", newline="") as stream:
            for row, outlines in zip(csv.DictReader(stream), places, strict=False):
                recording.add(_tick(run, row, outlines))
    except (OSError, ValueError, KeyError, TypeError, csv.Error):
        return None
    return recording.encoded()


def _places(path: Path) -> Iterator[list[Outline]]:
    """For each tick, the ego first. Without the file, nobody's place is known."""
    if path.exists():
        with path.open(encoding="utf-8", newline="") as stream:
            for _, rows in itertools.groupby(csv.DictReader(stream), lambda row: row["time_s"]):
                yield [
                    Outline(
                        row["name"],
                        "object",
                        float(row["x_m"]),
                        float(row["y_m"]),
                        float(row["heading_rad"]),
                        0,
                        0,
                    )
                    for row in rows
                ]
    yield from itertools.repeat([Outline("ego", "object", math.nan, math.nan, 0, 0, 0)])


def _tick(run: StoredRun, row: dict[str, str], outlines: list[Outline]) -> RecordedTick:
    time_s, brake = float(row["t"]), float(row["brake"])
    measured, true = (float(row[key]) if row.get(key) else None for key in ("distance_m", "true_gap_m"))
    is_clear = measured == run.settings.get("parameters", {}).get("valid_max")
    is_last = math.isclose(time_s, run.entry["duration_s"], abs_tol=1e-4)
    return RecordedTick(
        time_s,
        outlines[0],
        outlines[1:],
        float(row["speed_mps"]),
        row["state"],
        demand=math.nan,
        brake=brake,
        measured_gap_m=None if is_clear else measured,
        true_gap_m=true,
        contact_with=run.entry.get("collided_with") if is_last else None,
    )
