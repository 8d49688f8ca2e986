"""The name of each file that a ``carla-aeb`` command writes, and the first bytes by which it is known."""

from __future__ import annotations

import json
import os
from pathlib import Path

from carla_sensor_sim.command_line.output import SUPERSEDED, Outputs, figure_signature, png_signature

SUMMARY_NAME, TRACE_NAME, PLOT_NAME, SCREENSHOT_NAME = "summary.json", "trace.csv", "plot.png", "brake.png"
ACTORS_NAME, BAGS_NAME = "actors.csv", "bags"
DEMO_TRACE_NAME, DEMO_PLOT_NAME = "aeb_live_data.csv", "aeb_live_curve.png"
DEMO_SCREENSHOT_NAME = "aeb_live_brake.png"
POINT_MASS_TRACE_NAME, POINT_MASS_PLOT_NAME = "aeb_offline_data.csv", "aeb_offline_curve.png"
JSON_NAME, CSV_NAME, JUNIT_NAME, REPORT_NAME = "results.json", "results.csv", "junit.xml", "report.html"
COMPARISON_JSON_NAME, COMPARISON_MARKDOWN_NAME = "comparison.json", "comparison.md"
COMPARISON_PAGE_NAME = "comparison.html"
CASE_NATURE, COMPARISON_NATURE = "one simulated case", "a comparison of simulations"
SEARCH_NAME, FAILURES_NAME, TUNED_NAME = "search.json", "failures.yaml", "tuned.yaml"
SEARCH_HEADING = "# Written by carla-aeb search."

_TRACE = rb"t,state,distance_m,speed_mps,closing_mps,throttle,brake,event[,\r\n]"
_PLOT = figure_signature(1100, 825)
_SCREENSHOT = png_signature(800, 450)


def _json(second_key: bytes) -> bytes:
    return rb'\{\s*"format":\s*\d+,\s*"%b":' % second_key


def _report(nature: bytes) -> bytes:
    return rb'<!DOCTYPE html>\s*<html lang="en" data-format=.*?<p class="notice">This is %b\.' % nature


def _case_folders(folder: Path) -> list[Path]:
    """A variation file's runs each have a folder that is named after their case."""
    return [entry for entry in folder.iterdir() if not entry.is_symlink() and _case_in(entry) == entry.name]


def _case_in(folder: Path) -> str | None:
    paths = (folder / name for name in (SUMMARY_NAME, SUMMARY_NAME + SUPERSEDED))
    try:
        return json.loads(next(filter(os.path.isfile, paths)).read_bytes())["settings"]["case"]
    except (StopIteration, OSError, ValueError, LookupError, TypeError):
        return None


# `run`, `live` and `demo --live` are one kind, since they share a summary and a default folder.
_RUN_FILES = {
    SUMMARY_NAME: _json(b"verdict"),
    ACTORS_NAME: rb"time_s,name,x_m,y_m,heading_rad,speed_mps[,\r\n]",
    **dict.fromkeys((TRACE_NAME, DEMO_TRACE_NAME), _TRACE),
    **dict.fromkeys((PLOT_NAME, DEMO_PLOT_NAME), _PLOT),
    **dict.fromkeys((SCREENSHOT_NAME, DEMO_SCREENSHOT_NAME), _SCREENSHOT),
    REPORT_NAME: _report(CASE_NATURE.encode()),
}


def _run_writing(*names: str) -> Outputs:
    written = {name: _RUN_FILES[name] for name in (SUMMARY_NAME, *names)}
    return Outputs("a result of a run", written, _RUN_FILES, _case_folders)


RUN = _run_writing(TRACE_NAME, ACTORS_NAME, PLOT_NAME)
CASE = _run_writing(TRACE_NAME, ACTORS_NAME, PLOT_NAME, REPORT_NAME)
LIVE = _run_writing(TRACE_NAME, ACTORS_NAME, PLOT_NAME, SCREENSHOT_NAME)
LIVE_DEMO = _run_writing(DEMO_TRACE_NAME, DEMO_PLOT_NAME, DEMO_SCREENSHOT_NAME)
POINT_MASS_DEMO = Outputs(
    "a result of the demo", {POINT_MASS_TRACE_NAME: _TRACE, POINT_MASS_PLOT_NAME: _PLOT}
)
REPLAY = Outputs(
    "a result of a replay",
    {SUMMARY_NAME: _json(b"error"), TRACE_NAME: _TRACE, PLOT_NAME: _PLOT, REPORT_NAME: _report(b"a replay")},
)
COMPARISON = Outputs(
    "a result of a comparison",
    {
        COMPARISON_JSON_NAME: _json(b"old"),
        COMPARISON_MARKDOWN_NAME: rb"## AEB comparison\n",
        COMPARISON_PAGE_NAME: _report(COMPARISON_NATURE.encode()),
    },
)
CAMPAIGN = Outputs(
    "a result of a campaign",
    {
        JSON_NAME: _json(b"release"),
        CSV_NAME: rb"name,verdict,reasons,",
        JUNIT_NAME: rb'<\?xml[^>]*>\s*<testsuites name="carla-aeb"',
        REPORT_NAME: _report(b"a simulation"),
    },
    related=COMPARISON.written,
)
DRIVE = Outputs("a result of a drive", {JSON_NAME: _json(b"km"), REPORT_NAME: _report(b"a simulated drive")})
SEARCH = Outputs(
    "a result of a search",
    {
        SEARCH_NAME: _json(b"aim"),
        **CAMPAIGN.written,
        **dict.fromkeys((FAILURES_NAME, TUNED_NAME), SEARCH_HEADING.encode()),
    },
)
