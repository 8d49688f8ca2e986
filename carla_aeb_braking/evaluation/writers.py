"""Results as files: JSON, CSV, JUnit XML and the report."""

from __future__ import annotations

import csv
import functools
import itertools
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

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
# XML 1.0 cannot hold these, a terminal would obey some, and UTF-8 has no surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def write_run(result: RunResult, samples: Sequence[Sample], folder: Path, csv_name: str = TRACE_NAME) -> None:
    """The summary and the trace of a run that has the folder to itself."""
    write_json(result.document(), folder / SUMMARY_NAME)
    write_csv(samples, folder / csv_name)


def write_page(results: Iterable[RunResult], path: Path, **heading: Any) -> None:
    """``heading`` is the title and the nature that `write_report` takes."""
    entries = (
        result.entry() | {"playback": result.playback, "twin_playback": result.twin_playback}
        for result in results
    )
    write_report(entries, lambda entry: entry["playback"], path, **heading)


class ResultList:
    """Many runs, each loaded by its number when it is needed, so that memory does not grow with them."""

    def __init__(self, count: int, load: Callable[[int], RunResult]) -> None:
        self._numbers, self._load = range(count), load
        self._by_suite: dict[str | None, Counter[Verdict]] = defaultdict(Counter)
        self._measures: set[str] = set()
        self._values: set[str] = set()
        for result in self:
            self._by_suite[result.suite][result.verdict] += 1
            self._measures.update(result.measures)
            self._values.update(result.values or ())
        self.verdicts = sum(self._by_suite.values(), Counter[Verdict]())
        self.verdict = max(self.verdicts, key=lambda verdict: verdict.exit_status)

    def __iter__(self) -> Iterator[RunResult]:
        return map(self._load, self._numbers)

    def write(self, folder: Path, release: str, **page: Any) -> None:
        """``page`` is for `write_report`."""
        counts = {verdict: self.verdicts[verdict] for verdict in Verdict}
        # The encoder asks for each run only as it comes to it.
        runs = [functools.partial(self._load, number) for number in self._numbers]
        document = {"release": release, "verdicts": counts, "runs": runs}
        write_json(document, folder / JSON_NAME, lambda load: load().entry())
        self._write_csv(folder / CSV_NAME)
        self._write_junit(folder / JUNIT_NAME)
        write_page(self, folder / REPORT_NAME, **page)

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

    def _write_junit(self, path: Path) -> None:
        with path.open("wb") as stream:
            stream.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')  # lxml's own has other first bytes.
            with (
                etree.xmlfile(stream, encoding="utf-8") as xml,
                xml.element("testsuites", _suite_attributes("carla-aeb", self.verdicts)),
            ):
                for suite, results in itertools.groupby(self, lambda result: result.suite):
                    xml.write("\n  ")
                    with xml.element("testsuite", _suite_attributes(str(suite), self._by_suite[suite])):
                        for result in results:
                            xml.write("\n    ", _test_case(result))
                        xml.write("\n  ")
                xml.write("\n")
            stream.write(b"\n")


def write_json(document: dict[str, Any], path: Path, load: Callable[[Any], Any] | None = None) -> None:
    with path.open("w", encoding="utf-8") as stream:
        json.dump({"format": RESULT_FORMAT, **document}, stream, indent=2, default=load)
        stream.write("\n")


def _suite_attributes(name: str, verdicts: Counter[Verdict]) -> dict[str, str]:
    counts = {
        "tests": verdicts.total(),
        "failures": verdicts[Verdict.FAIL],
        "errors": verdicts[Verdict.ERROR],
    }
    return {"name": name, **{key: str(count) for key, count in counts.items()}, "skipped": "0"}


def _test_case(result: RunResult) -> Any:
    name = printable(str(result.name).removeprefix(f"{result.suite}/"))
    family = f"{result.suite}.{result.family}"
    case = etree.Element("testcase", classname=family, name=name, time=f"{result.wall_time_s:.3f}")
    entry, properties = result.entry(), etree.SubElement(case, "properties")
    named = {name: result.settings.get(name) for name in CONDITIONS} | {"repeat": result.repeat}
    for key, value in (named | {name: "; ".join(entry[name]) for name in _REMARKS}).items():
        if value:
            etree.SubElement(properties, "property", name=key, value=printable(value))
    if tag := _JUNIT_TAGS.get(result.verdict):
        cause = etree.SubElement(case, tag, message=printable(" ".join(result.reasons)))
        cause.text = printable("\n".join([*result.reasons, f"To repeat it: {result.repeat}"]))
    if warnings := "\n".join(f"warning: {warning}" for warning in result.warnings):
        etree.SubElement(case, "system-err").text = printable(warnings)
    etree.indent(case, level=2)
    return case


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def csv_cell(value: object) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return round(value, 4) + 0.0
    if not isinstance(value, str):
        return value
    # A spreadsheet would run text that starts like a formula.
    return ("'" if value.lstrip().startswith(("=", "+", "-", "@")) else "") + printable(value)
