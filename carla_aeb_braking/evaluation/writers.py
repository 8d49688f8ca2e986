"""Results as files: JSON, CSV, JUnit XML and the report."""

from __future__ import annotations

import csv
import functools
import itertools
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree

from carla_aeb_braking.evaluation.curves import Sample, write_csv
from carla_aeb_braking.evaluation.output_files import (
    CSV_NAME,
    JSON_NAME,
    JUNIT_NAME,
    REPORT_NAME,
    SUMMARY_NAME,
    TRACE_NAME,
)
from carla_aeb_braking.evaluation.plain_text import csv_cell, printable
from carla_aeb_braking.evaluation.report import write_report
from carla_aeb_braking.evaluation.result import CONDITIONS, RunResult
from carla_aeb_braking.evaluation.summary import Verdict

RESULT_FORMAT = 1
_JUNIT_TAGS = {Verdict.FAIL: "failure", Verdict.ERROR: "error"}
_CSV_COLUMNS = (
    *("name", "verdict", "reasons", "suite", "family", "case", "speed_kph", "policy", "seed"),
    *("vehicle_preset", "collision", "collided_with", "impact_speed_kph", "min_gap_m"),
    *("warning_time_s", "brake_time_s", "duration_s", "ending", "warnings"),
    *CONDITIONS,
    *(
        "margin_m",
        "conflict",
        "threat_time_s",
        "latest_braking_s",
        "degraded",
        "ground_truth_sensors",
        "twin",
    ),
)
_REMARKS = ("degraded", "ground_truth_sensors")


class BaselineStanding(NamedTuple):
    """How a run stands against a baseline."""

    verdict: Verdict
    """A known failure passes."""
    word: str
    changes: list[str]
    is_played: bool

    def sentences(self, reasons: Sequence[str]) -> list[str]:
        """What the run's own ``reasons`` do not say."""
        changes = "; ".join(change.rstrip(".") for change in self.changes if change not in reasons)
        return [f"Against the baseline: {self.word}{changes and f' ({changes})'}."]


def write_run(result: RunResult, samples: Sequence[Sample], folder: Path, csv_name: str = TRACE_NAME) -> None:
    """The summary and the trace of a run that has the folder to itself."""
    write_json(result.document(), folder / SUMMARY_NAME)
    write_csv(samples, folder / csv_name)


def write_page(
    results: Iterable[RunResult],
    path: Path,
    standings: Mapping[str, BaselineStanding] | None = None,
    **heading: Any,
) -> None:
    """``heading`` is the title and the nature that `write_report` takes."""
    entries = (
        _entry(result, standings) | {"playback": result.playback, "twin_playback": result.twin_playback}
        for result in results
    )
    write_report(entries, lambda entry: entry["playback"], path, **heading)


def _entry(result: RunResult, standings: Mapping[str, BaselineStanding] | None) -> dict[str, Any]:
    return result.entry() | ({"baseline": standings[str(result.name)].word} if standings else {})


class ResultList:
    """Many runs, each loaded by its number when it is needed, so that memory does not grow with them."""

    def __init__(self, count: int, load: Callable[[int], RunResult]) -> None:
        self._numbers, self._load = range(count), load
        self.verdicts: Counter[Verdict] = Counter()
        self._measures: set[str] = set()
        self._values: set[str] = set()
        for result in self:
            self.verdicts[result.verdict] += 1
            self._measures.update(result.measures)
            self._values.update(result.values or ())
        self.verdict = max(self.verdicts, key=lambda verdict: verdict.exit_status)

    def __iter__(self) -> Iterator[RunResult]:
        return map(self._load, self._numbers)

    def write(
        self, folder: Path, release: str, standings: Mapping[str, BaselineStanding] | None = None, **page: Any
    ) -> None:
        """``standings`` are against a baseline, by the runs' names. ``page`` is for `write_report`."""
        counts = {verdict: self.verdicts[verdict] for verdict in Verdict}
        # The encoder asks for each run only as it comes to it.
        runs = [functools.partial(self._load, number) for number in self._numbers]
        document = {"release": release, "verdicts": counts, "runs": runs}
        write_json(document, folder / JSON_NAME, lambda load: _entry(load(), standings))
        self._write_csv(folder / CSV_NAME)
        _write_junit(self, standings or {}, folder / JUNIT_NAME)
        write_page(self, folder / REPORT_NAME, standings, **page)

    def _write_csv(self, path: Path) -> None:
        measures, values = sorted(self._measures - set(_CSV_COLUMNS)), sorted(self._values - {"speed_kph"})
        with path.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.writer(stream, lineterminator="\n")
            writer.writerow(
                map(csv_cell, [*_CSV_COLUMNS, *measures, *(f"values.{name}" for name in values), "repeat"])
            )
            for result in self:
                flat = result.settings | result.entry()
                flat |= {"reasons": " ".join(result.reasons), "warnings": "; ".join(result.warnings)}
                flat |= {name: "; ".join(flat[name]) for name in _REMARKS}
                flat["twin"] = result.twin and (result.twin["drew"] or "quiet")
                cells = [*map(flat.get, _CSV_COLUMNS), *map(result.measures.get, measures)]
                writer.writerow(map(csv_cell, [*cells, *map(flat["values"].get, values), result.repeat]))


def write_json(document: dict[str, Any], path: Path, load: Callable[[Any], Any] | None = None) -> None:
    with path.open("w", encoding="utf-8") as stream:
        json.dump({"format": RESULT_FORMAT, **document}, stream, indent=2, default=load)
        stream.write("\n")


def _write_junit(results: Iterable[RunResult], standings: Mapping[str, BaselineStanding], path: Path) -> None:
    """Goes through ``results`` twice, since a suite's counts come before its cases."""
    tags: dict[str | None, Counter[str | None]] = defaultdict(Counter)
    for result in results:
        tags[result.suite][_junit_tag(result.verdict, standings.get(str(result.name)))] += 1
    missing = {name: standing for name, standing in standings.items() if not standing.is_played}
    missing_tags = Counter(_junit_tag(Verdict.FAIL, standing) for standing in missing.values())

    def write_suite(name: str, counts: Counter[str | None], cases: Iterable[Any]) -> None:
        xml.write("\n  ")
        with xml.element("testsuite", _suite_attributes(name, counts)):
            for case in cases:
                etree.indent(case, level=2)
                xml.write("\n    ", case)
            xml.write("\n  ")

    with path.open("wb") as stream:
        stream.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')  # lxml's own has other first bytes.
        with (
            etree.xmlfile(stream, encoding="utf-8") as xml,
            xml.element("testsuites", _suite_attributes("carla-aeb", sum(tags.values(), missing_tags))),
        ):
            for suite, runs in itertools.groupby(results, lambda result: result.suite):
                cases = (_test_case(result, standings.get(str(result.name))) for result in runs)
                write_suite(str(suite), tags[suite], cases)
            if missing:
                write_suite("baseline", missing_tags, itertools.starmap(_missing_case, missing.items()))
            xml.write("\n")
        stream.write(b"\n")


def _junit_tag(verdict: Verdict, standing: BaselineStanding | None) -> str | None:
    """A known failure is skipped, so that it is neither red nor green."""
    if standing and standing.verdict is Verdict.PASS and verdict is Verdict.FAIL:
        return "skipped"
    return _JUNIT_TAGS.get(standing.verdict if standing else verdict)


def _suite_attributes(name: str, tags: Counter[str | None]) -> dict[str, str]:
    counts = {
        "tests": tags.total(),
        "failures": tags["failure"],
        "errors": tags["error"],
        "skipped": tags["skipped"],
    }
    return {"name": name, **{key: str(count) for key, count in counts.items()}}


def _test_case(result: RunResult, standing: BaselineStanding | None) -> Any:
    name = printable(str(result.name).removeprefix(f"{result.suite}/"))
    family = f"{result.suite}.{result.family}"
    case = etree.Element("testcase", classname=family, name=name, time=f"{result.wall_time_s:.3f}")
    entry, properties = result.entry(), etree.SubElement(case, "properties")
    contact = None if (kph := hardest_impact_kph(entry)) is None else f"{kph:.1f} km/h"
    named = {name: result.settings.get(name) for name in CONDITIONS} | {"repeat": result.repeat}
    named |= {"contact": contact, "bag": entry.get("bag"), "baseline": standing and standing.word}
    for key, value in (named | {name: "; ".join(entry[name]) for name in _REMARKS}).items():
        if value:
            etree.SubElement(properties, "property", name=key, value=printable(value))
    if tag := _junit_tag(result.verdict, standing):
        reasons = [*standing.sentences(result.reasons), *result.reasons] if standing else result.reasons
        cause = etree.SubElement(case, tag, message=printable(" ".join(reasons)))
        cause.text = printable("\n".join([*reasons, f"To repeat it: {result.repeat}"]))
    if contact and result.verdict is Verdict.PASS:
        etree.SubElement(case, "system-out").text = f"Passed with a contact at {contact}."
    if warnings := "\n".join(f"warning: {warning}" for warning in result.warnings):
        etree.SubElement(case, "system-err").text = printable(warnings)
    return case


def _missing_case(name: str, standing: BaselineStanding) -> Any:
    case = etree.Element("testcase", classname="baseline.missing", name=printable(name), time="0")
    message = "The baseline has this run, and the campaign does not."
    etree.SubElement(case, str(_junit_tag(Verdict.FAIL, standing)), message=message)
    return case


def hardest_impact_kph(entry: Mapping[str, Any]) -> float | None:
    """Of a run as results.json lists it, and of its repeats. None with no contact."""
    played = (entry, *entry.get("repeats", ()))
    return max((each.get("impact_speed_kph", 0.0) for each in played if each.get("collision")), default=None)
